//! `kitchen backup`.

use super::{Context, Failure};

/// Save your setup to a public mirror and a private hub
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
