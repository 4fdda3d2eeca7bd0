//! `kitchen hook`: one file per hook.

mod pre_compact;
mod retry_read;
mod session_start;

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
    /// Put the ledger into a fresh conversation
    SessionStart,
    /// Protect the ledger through compaction
    PreCompact,
    /// Let the agent try a denied read-only call once more
    RetryRead,
}

pub fn run(args: Args, context: &Context) -> Result<(), Failure> {
    match args.hook {
        Hook::SessionStart => session_start::run(context),
        Hook::PreCompact => pre_compact::run(context),
        Hook::RetryRead => retry_read::run(context),
    }
}

/// The hook's input. A failure exits 1, which Claude Code reports and then carries on.
fn payload<D: DeserializeOwned>() -> Result<Payload<D>, Failure> {
    Ok(Payload::read(std::io::stdin().lock())?)
}
