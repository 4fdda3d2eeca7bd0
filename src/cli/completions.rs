//! `kitchen completions`.

use super::{Context, Failure};

/// Print shell completions or the man page
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
