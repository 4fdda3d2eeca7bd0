//! `kitchen uninstall`.

use super::{Context, Failure};

/// Take out what `install` put in
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
