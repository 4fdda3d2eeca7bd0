//! `kitchen panel`.

mod board;
mod experts;
mod standing;

use clap::Subcommand;

use super::{Context, Failure};

const EXAMPLES: &str = "Examples:
  kitchen panel add groq-oss
  kitchen panel test
  kitchen panel
  kitchen panel show parse-dates --sent";

/// Show the shadow panel's scoreboard, and manage its experts
///
/// Free models taste each item's first review beside the senior reviewer. They decide nothing
/// until they have met the bar and you have promoted them.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, Subcommand)]
enum Command {
    Add(experts::Add),
    Remove(experts::Remove),
    Test(experts::Test),
    Show(board::Show),
    Calibrate(standing::Calibrate),
    MarkWrong(standing::MarkWrong),
    Promote(standing::Promote),
    Demote(standing::Demote),
}

pub fn run(args: Args, context: &Context) -> Result<(), Failure> {
    match args.command {
        None => board::scoreboard(context),
        Some(Command::Add(args)) => experts::add(args, context),
        Some(Command::Remove(args)) => experts::remove(&args, context),
        Some(Command::Test(args)) => experts::test(&args, context),
        Some(Command::Show(args)) => board::show(&args, context),
        Some(Command::Calibrate(args)) => standing::calibrate(&args, context),
        Some(Command::MarkWrong(args)) => standing::mark_wrong(args, context),
        Some(Command::Promote(args)) => standing::promote(&args, context),
        Some(Command::Demote(args)) => standing::demote(&args, context),
    }
}
