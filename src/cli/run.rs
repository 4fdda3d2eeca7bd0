//! `kitchen run`.

use super::{Context, Failure};

/// Turn a goal or a plan into checked, reviewed commits
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
