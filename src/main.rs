//! kitchen runs coding agents from a terminal dashboard. `docs/architecture.md` is the map.

mod backup;
mod brigade;
mod agent;
mod demo;
mod init;
mod checkout;
mod cli;
mod compose;
mod director;
mod judge;
mod merge;
mod client;
mod config;
mod consent;
mod crew;
mod disk;
mod doctor;
mod drift;
mod git;
mod hooks;
mod install;
mod ledger;
mod model;
mod notes;
mod pane;
mod panel;
mod privacy;
mod process;
mod protocol;
mod server;
mod shell;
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
