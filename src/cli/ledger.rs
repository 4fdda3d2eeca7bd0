//! `kitchen ledger`.

use super::{Context, Failure};

/// Show each task's goal, current step and next step
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
