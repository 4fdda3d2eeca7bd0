//! Tasks: a branch, a worktree and a ledger that start and end together.

pub mod clear_point;
mod start;

use std::path::{Path, PathBuf};

pub use start::{NewTask, Task, setup_command, start, start_here};

use crate::config::{Config, ConfigError, Home};
use crate::disk::DiskError;
use crate::git::{GitError, Repo};
use crate::ledger::{self, LedgerError};
use crate::model::{Branch, ItemId};
use crate::protocol::runs::{Adoption, Start, Work};
use crate::text;
use crate::worktrees::xcode::DerivedData;
use crate::worktrees::{self, Removal, WorktreeError, files};

#[derive(Debug, thiserror::Error)]
pub enum TaskError {
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Disk(#[from] DiskError),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Ledger(#[from] LedgerError),
    #[error(transparent)]
    Worktree(#[from] WorktreeError),
    #[error("there is no branch to start from; make a first commit, or name one with --base")]
    NoBase,
    #[error("there is no branch {0} to start from")]
    UnknownBase(String),
    #[error(
        "the branch {0} exists; choose another name, or bring a retired task back with `kitchen undo`"
    )]
    BranchTaken(Branch),
    #[error("{} exists; choose another name", .0.display())]
    FolderTaken(PathBuf),
    #[error("{} is the main checkout; only a task with a worktree of its own can be finished", .0.display())]
    InMainCheckout(PathBuf),
    #[error("{} is on no branch; check one out first", .0.display())]
    Detached(PathBuf),
    #[error("the task has {0}; commit or discard that first")]
    Uncommitted(String),
}

/// What retiring the task in `worktree` would remove, its Xcode build folders included.
pub fn retirement(
    repo: &Repo,
    home: &Home,
    config: &Config,
    worktree: &Path,
) -> Result<Removal, TaskError> {
    let removal = worktrees::inspect(repo, worktree)?;
    let derived_data = DerivedData::locate(&config.tasks, home, repo.env());
    Ok(Removal { build_folders: derived_data.folders_of(&removal.path)?, ..removal })
}

/// The run that checks and reviews the task in `worktree`, and then offers to land it.
pub fn finishing(repo: &Repo, worktree: &Path) -> Result<Start, TaskError> {
    if worktree == repo.root() {
        return Err(TaskError::InMainCheckout(worktree.to_owned()));
    }
    let ledger = ledger::Ledger::parse(&ledger::read_text(worktree)?, &files::name_of(worktree));
    let status = repo.checkout_at(worktree)?.status()?;
    if let Some(first) = status.dirty.first() {
        let count = text::plural(status.dirty.len(), "uncommitted file");
        return Err(TaskError::Uncommitted(format!("{count}, such as {}", first.display())));
    }
    let adoption = Adoption {
        name: item_name(&ledger.slug),
        goal: ledger.goal,
        branch: status.branch.ok_or_else(|| TaskError::Detached(worktree.to_owned()))?,
        worktree: worktree.to_owned(),
    };
    Ok(Start { folder: worktree.to_owned(), work: Work::Branch(adoption), yes: false })
}

/// A ledger that was written by hand can have any slug.
fn item_name(slug: &str) -> ItemId {
    let name = files::plain(slug).to_ascii_lowercase();
    let named = |name: &str| name.trim_matches('-').parse().ok();
    named(&name).or_else(|| named("task")).expect("`task` is a usable name")
}
