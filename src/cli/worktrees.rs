//! `kitchen worktrees`.

mod list;
mod prune;
mod xcode;

use super::{Context, Failure};

/// List worktrees, largest first, and reclaim their disk space
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  kitchen worktrees\n  kitchen worktrees prune offline-queue --yes"
)]
pub struct Args {
    /// Use the sizes that were last measured, where there are any
    #[arg(long)]
    cached: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Prune(prune::Args),
    #[command(flatten)]
    Xcode(xcode::Command),
}

pub fn run(args: Args, context: &Context) -> Result<(), Failure> {
    match args.command {
        None => list::run(args.cached, context),
        Some(Command::Prune(args)) => prune::run(args, context),
        Some(Command::Xcode(command)) => xcode::run(command, context),
    }
}
