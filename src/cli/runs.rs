//! `kitchen runs`.

use super::{Context, Failure};

/// List runs, or pause, resume, cancel and retry them
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
