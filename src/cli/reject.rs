//! `kitchen reject`.

use super::{Context, Failure};

/// Decline a card, or send it back with a note
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
