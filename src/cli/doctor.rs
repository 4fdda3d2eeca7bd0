//! `kitchen doctor`.

use super::{Context, Failure};

/// Check this machine's setup, changing nothing
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
