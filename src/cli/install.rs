//! `kitchen install`.

use super::{Context, Failure};

/// Set Claude Code up to work the kitchen's way
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
