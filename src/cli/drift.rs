//! `kitchen drift`.

use super::{Context, Failure};

/// Tell whether Claude Code's built-in Explore prompt has changed
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
