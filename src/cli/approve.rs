//! `kitchen approve`.

use super::{Context, Failure};

/// Approve a card, and wait until its action is over
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
