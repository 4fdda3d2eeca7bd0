//! `kitchen hook`.

use super::{Context, Failure};

/// Answer one of an agent's hooks
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
