//! `kitchen panel`.

use super::{Context, Failure};

/// Show the shadow panel's scoreboard, and manage its experts
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
