//! `kitchen notes`.

use super::{Context, Failure};

/// Check and list notes to and from a second assistant
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
