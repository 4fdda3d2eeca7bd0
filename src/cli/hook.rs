//! `kitchen hook`: one file per hook.

mod retry_read;

use serde::de::DeserializeOwned;

use super::{Context, Failure};
use crate::hooks::Payload;

/// Answer one of an agent's hooks, given its JSON on stdin
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  kitchen hook retry-read < payload.json")]
pub struct Args {
    #[command(subcommand)]
    hook: Hook,
}

#[derive(Debug, clap::Subcommand)]
enum Hook {
    /// Let the agent try a denied read-only call once more
    RetryRead,
}

pub fn run(args: Args, context: &Context) -> Result<(), Failure> {
    match args.hook {
        Hook::RetryRead => retry_read::run(context),
    }
}

/// The hook's input. A failure exits 1, which Claude Code reports and then carries on.
fn payload<D: DeserializeOwned>() -> Result<Payload<D>, Failure> {
    Ok(Payload::read(std::io::stdin().lock())?)
}
