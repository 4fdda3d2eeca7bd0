//! `kitchen attach`.

use super::{Context, Failure};

/// Show one pane full screen
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
