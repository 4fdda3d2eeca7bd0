//! `kitchen restore`.

use super::{Context, Failure};

/// Rebuild your setup on a new machine
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
