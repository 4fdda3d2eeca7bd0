//! `kitchen station`.

use super::{Context, Failure};

/// Open, list, type into, read and close panes
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
