//! `kitchen tray`.

use super::{Context, Failure};

/// Talk to the OpenClaw tray on Windows
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
