//! The command line: one file per command. Messages, hints and exit codes are decided here.

mod answer;
mod approvals;
mod approve;
mod attach;
mod backup;
mod card_text;
mod clear_point;
mod completions;
mod context;
mod crew;
mod dashboard;
mod demo;
mod doctor;
mod drift;
mod events;
mod failure;
mod follow;
mod gate;
mod help;
mod hook;
mod init;
mod install;
mod ledger;
mod man;
mod notes;
mod output;
mod panel;
mod reject;
mod report;
mod restore;
mod run;
mod runs;
mod schema;
mod server;
mod session;
mod station;
mod status;
mod story;
mod task;
mod tray;
mod trial;
mod undo;
mod uninstall;
mod usage;
mod worktrees;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{FromArgMatches, Parser, Subcommand};
use context::Context;
use failure::Failure;

/// Runs coding agents: a strong model plans and reviews, cheap ones work, code checks, and you
/// merge. With no command, opens the dashboard.
#[derive(Debug, Default, Parser)]
#[command(name = "kitchen", version, max_term_width = 100)]
struct Cli {
    /// Act as if started in this folder
    #[arg(short = 'C', global = true, value_name = "DIR", display_order = 900)]
    folder: Option<PathBuf>,
    /// Print JSON, and nothing else, on stdout
    #[arg(long, global = true, display_order = 901)]
    json: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, Subcommand)]
enum Command {
    Init(init::Args),
    Demo(demo::Args),
    Run(run::Args),
    Runs(runs::Args),
    Report(report::Args),
    Trial(trial::Args),
    Approvals(approvals::Args),
    Approve(approve::Args),
    Reject(reject::Args),
    Answer(answer::Args),
    Status(status::Args),
    Events(events::Args),
    Station(station::Args),
    /// List the stations, as `station list` does
    #[command(after_help = "Example:\n  kitchen ls")]
    Ls,
    Attach(attach::Args),
    Crew(crew::Args),
    Task(task::Args),
    Ledger(ledger::Args),
    ClearPoint(clear_point::Args),
    Worktrees(worktrees::Args),
    Undo(undo::Args),
    Usage(usage::Args),
    Gate(gate::Args),
    Panel(panel::Args),
    Install(install::Args),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    Drift(drift::Args),
    Hook(hook::Args),
    Notes(notes::Args),
    Tray(tray::Args),
    Backup(backup::Args),
    Restore(restore::Args),
    Server(server::Args),
    Completions(completions::Args),
    Man(man::Args),
    Schema(schema::Args),
}

pub fn main() -> ExitCode {
    // The dashboard's first frame does not wait for every command to be defined.
    let cli = match std::env::args_os().len() {
        1 => Ok(Cli::default()),
        _ => Cli::from_arg_matches(&help::definition().get_matches()),
    };
    dispatch(cli.unwrap_or_else(|error| error.exit()))
        .map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn dispatch(cli: Cli) -> Result<(), Failure> {
    let context = &Context::new(cli.folder, cli.json)?;
    let Some(command) = cli.command else { return dashboard::run(context) };
    match command {
        Command::Init(args) => init::run(args, context),
        Command::Demo(args) => demo::run(args, context),
        Command::Run(args) => run::run(args, context),
        Command::Runs(args) => runs::run(args, context),
        Command::Report(args) => report::run(args, context),
        Command::Trial(args) => trial::run(args, context),
        Command::Approvals(args) => approvals::run(args, context),
        Command::Approve(args) => approve::run(args, context),
        Command::Reject(args) => reject::run(args, context),
        Command::Answer(args) => answer::run(args, context),
        Command::Status(args) => status::run(args, context),
        Command::Events(args) => events::run(args, context),
        Command::Station(args) => station::run(args, context),
        Command::Ls => station::run(station::Args::LIST, context),
        Command::Attach(args) => attach::run(args, context),
        Command::Crew(args) => crew::run(args, context),
        Command::Task(args) => task::run(args, context),
        Command::Ledger(args) => ledger::run(args, context),
        Command::ClearPoint(args) => clear_point::run(args, context),
        Command::Worktrees(args) => worktrees::run(args, context),
        Command::Undo(args) => undo::run(args, context),
        Command::Usage(args) => usage::run(args, context),
        Command::Gate(args) => gate::run(args, context),
        Command::Panel(args) => panel::run(args, context),
        Command::Install(args) => install::run(args, context),
        Command::Uninstall(args) => uninstall::run(args, context),
        Command::Doctor(args) => doctor::run(args, context),
        Command::Drift(args) => drift::run(args, context),
        Command::Hook(args) => hook::run(args, context),
        Command::Notes(args) => notes::run(args, context),
        Command::Tray(args) => tray::run(args, context),
        Command::Backup(args) => backup::run(args, context),
        Command::Restore(args) => restore::run(args, context),
        Command::Server(args) => server::run(args, context),
        Command::Completions(args) => completions::run(args),
        Command::Man(args) => man::run(args, context),
        Command::Schema(args) => schema::run(args),
    }
}
