//! Tasks: a branch, a worktree and a ledger that start and end together.

pub mod attendance;
mod branch;
pub mod clear_point;
pub mod diff;
mod finish;
mod include;
pub mod ledger;
mod on_branch;
pub mod push;
pub mod roster;
pub mod runs;
mod start;
pub mod sync;
pub mod worktrees;

use std::path::{Path, PathBuf};

pub use branch::On;
pub use finish::{Finish, Manner};
pub use start::{NewTask, Task, setup_command, start, start_here};

use self::on_branch::OnBranch;
use crate::model::config::{Config, ConfigError, Home};
use crate::model::{Branch, ItemId};
use crate::system::disk::DiskError;
use crate::system::git::{GitError, Repo};
use crate::tasks::ledger::LedgerError;
use crate::tasks::worktrees::xcode::DerivedData;
use crate::tasks::worktrees::{Removal, WorktreeError};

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
        "the branch {0} exists; choose another name, go on with it through `--branch {0}`, or bring a retired task back with `kitchen undo`"
    )]
    BranchTaken(Branch),
    #[error("{0:?} cannot be the name of a branch")]
    BadBranch(String),
    #[error("{branch} is checked out in {}; work there, or switch that to another branch", path.display())]
    BranchInUse { branch: Branch, path: PathBuf },
    #[error("{0} is the task's base, and cannot be its branch too")]
    OwnBase(Branch),
    #[error("this repository has no remote; add one with `git remote add`")]
    NoRemote,
    #[error("{remote} has no pull request {number}")]
    UnknownPullRequest { number: u32, remote: String },
    #[error("{0} is a copy of a pull request whose own branch is elsewhere; push to that by hand")]
    NotOurs(Branch),
    #[error("{} exists; choose another name", .0.display())]
    FolderTaken(PathBuf),
    #[error("{cause}\nthe worktree was made, and stays; `kitchen task retire {name}` removes it")]
    HalfMade { name: ItemId, cause: Box<Self> },
    #[error("{} is the main checkout; only a task with a worktree of its own can be finished", .0.display())]
    InMainCheckout(PathBuf),
    #[error("{} is on no branch; check one out first", .0.display())]
    Detached(PathBuf),
    #[error("the task has {0}; commit or discard that first")]
    Uncommitted(String),
    #[error("there is no branch for the task to land on; set `base` in .claude/director.json")]
    NoTarget,
    #[error(
        "{branch} has nothing that {base} lacks; commit the work, or end the task with `kitchen task retire`"
    )]
    NothingToLand { branch: Branch, base: String },
    #[error(
        "{branch} conflicts with {base} in {paths}; settle that with `kitchen task sync`, and finish again"
    )]
    Conflicts { branch: Branch, base: String, paths: String },
    #[error("{branch} shares no history with {base}")]
    Unrelated { branch: Branch, base: String },
    #[error("{base} adds a file where the task has the ignored {}; move that first", path.display())]
    InTheWay { path: PathBuf, base: String },
    #[error("{} has conflicts that are not settled yet; settle them first", .0.display())]
    Unmerged(PathBuf),
    #[error("the agent {0} is working there; wait for it, or ask it to run `kitchen task sync`")]
    AgentAtWork(String),
}

/// What retiring the task in `worktree` would remove, its Xcode build folders included.
pub fn retirement(
    repo: &Repo,
    home: &Home,
    config: &Config,
    worktree: &Path,
) -> Result<Removal, TaskError> {
    let removal = worktrees::inspect(repo, worktree)?;
    Ok(DerivedData::locate(&config.tasks, home, repo.env()).add_to(removal)?)
}
