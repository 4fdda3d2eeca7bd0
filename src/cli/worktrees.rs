//! `kitchen worktrees`.

use super::{Context, Failure};

/// List worktrees by size, and prune their build folders
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
