//! kitchen runs coding agents from a terminal dashboard. `docs/architecture.md` is the map.

mod agent;
mod backup;
mod brigade;
mod checkout;
mod cli;
mod client;
mod compose;
mod config;
mod consent;
mod crew;
mod demo;
mod director;
mod disk;
mod doctor;
mod drift;
mod git;
mod hooks;
mod init;
mod install;
mod judge;
mod ledger;
mod merge;
mod model;
mod notes;
mod pane;
mod panel;
mod privacy;
mod process;
mod protocol;
mod server;
mod shell;
mod station;
mod store;
mod tasks;
mod text;
mod tray;
mod ui;
mod usage;
mod worktrees;

fn main() -> std::process::ExitCode {
    cli::main()
}
