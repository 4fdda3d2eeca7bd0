//! `kitchen clear-point`.

use super::{Context, Failure};

/// Ask to have this agent's context cleared
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
