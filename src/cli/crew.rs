//! `kitchen crew`.

use super::{Context, Failure};

/// Compare the configured crew with what runs
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
