//! `kitchen gate`.

use super::{Context, Failure};

/// Pass stdin through the privacy gate
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
