//! `kitchen`, with no command.

use super::{Context, Failure};

pub fn run(_context: &Context) -> Result<(), Failure> {
    Err(Failure::usage("not built yet"))
}
