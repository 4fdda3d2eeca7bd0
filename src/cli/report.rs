//! `kitchen report`.

use super::{Context, Failure};

/// Show what a run did and what it cost
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
