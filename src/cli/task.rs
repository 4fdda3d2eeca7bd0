//! `kitchen task`.

use super::{Context, Failure};

/// Start, update, finish and retire tasks
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
