//! `kitchen approvals`.

use super::{Context, Failure};

/// List the cards that wait for you, oldest first
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
