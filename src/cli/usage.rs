//! `kitchen usage`.

use super::{Context, Failure};

/// Report tokens, cost and time
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
