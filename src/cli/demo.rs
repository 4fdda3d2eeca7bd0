//! `kitchen demo`.

use super::{Context, Failure};

/// Try kitchen on a sample repository, with scripted cooks
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
