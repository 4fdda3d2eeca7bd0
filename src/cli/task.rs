//! `kitchen task`.

mod edit;
mod finish;
mod new;
mod retire;

use super::{Context, Failure};

/// Start, update, finish and retire tasks
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  kitchen task new offline-queue --goal 'Queued items survive a kill'
  kitchen task plan 'Write the failing test' 'Write before acknowledging'
  kitchen task step 1 done
  kitchen task next 'Make the queue test pass'")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    New(new::Args),
    #[command(flatten)]
    Edit(edit::Command),
    Finish(finish::Args),
    Retire(retire::Args),
}

pub fn run(args: Args, context: &Context) -> Result<(), Failure> {
    match args.command {
        Command::New(args) => new::run(args, context),
        Command::Edit(command) => edit::run(command, context),
        Command::Finish(args) => finish::run(args, context),
        Command::Retire(args) => retire::run(args, context),
    }
}
