//! `kitchen undo`.

use super::{Context, Failure};

/// Bring back the worktree that was removed last
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
