//! `kitchen task`.

use super::{Context, Failure, output};
use crate::worktrees;

/// Start, update, finish and retire tasks
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Remove a task's worktree, saving its work first
    Retire {
        name: String,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
}

pub fn run(args: Args, context: &Context) -> Result<(), Failure> {
    let Command::Retire { name, yes } = args.command;
    let repo = context.repo()?;
    let found = repo.worktrees()?.into_iter().find(|worktree| worktree.path.ends_with(&name));
    let found = found.ok_or_else(|| Failure::refused(format!("no worktree is called {name}")))?;
    let removal = worktrees::inspect(&repo, &found.path)?;
    output::note(removal.describe().join("\n"));
    if !yes {
        return Err(Failure::refused("nothing was removed").hint("add --yes"));
    }
    let removed = worktrees::remove(&repo, &context.home, &context.person()?.approve(removal))?;
    context.print(&removed, |_| format!("Retired {name}. `kitchen undo` brings it back."))
}
