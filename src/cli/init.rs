//! `kitchen init`.

use super::{Context, Failure};

/// Set up this repository: find its checks and prove them green
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
