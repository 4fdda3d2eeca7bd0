//! `kitchen server`.

use super::{Context, Failure};

/// Show or stop the background server
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
