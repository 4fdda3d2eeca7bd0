//! The one door to git. Everything here blocks, so async code calls it on a blocking thread.
//!
//! git2 reads refs and history, with the `git` program behind it for repositories that it cannot
//! open. The `git` program does status and every write, so hooks, filters and signing work.

mod base;
mod command;
pub mod diff;
mod exact;
pub mod graph;
pub mod layout;
mod nested;
mod project;
mod refs;
pub mod replay;
mod repo;
pub mod rescue;
pub mod texts;
mod trees;
mod worktree;

use std::path::PathBuf;

pub use base::BaseName;
pub use command::{Git, REPOSITORY_VARIABLES, fields, path_list};
pub use repo::Repo;
pub use trees::{Conflicts, Merged};
pub use worktree::{Extent, Worktree};

use crate::system::disk::DiskError;
use crate::system::process::{RunError, Version};

/// The first with `merge-tree --write-tree`.
pub const OLDEST: Version = Version(2, 38, 0);

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error(transparent)]
    CouldNotRun(#[from] RunError),
    #[error(transparent)]
    Disk(#[from] DiskError),
    #[error("`git {command}` failed in {}: {message}", folder.display())]
    Failed { command: String, folder: PathBuf, message: String },
    #[error("{} is not in a git repository; go to one, or name it with -C", .0.display())]
    NotARepository(PathBuf),
    #[error("{} is no longer a checkout of this repository; was its .git file removed?", .0.display())]
    NotACheckout(PathBuf),
    #[error("{} is locked; if nothing needs it, run `git worktree unlock` on it first", .0.display())]
    Locked(PathBuf),
    #[error("git {0} is too old; install git {OLDEST} or later")]
    TooOld(Version),
}

impl Repo {
    /// An older git can do an item's work, and then not land it.
    pub fn check_version(&self) -> Result<(), GitError> {
        match Version::find(&self.git().arg("version").text()?) {
            Some(found) if found < OLDEST => Err(GitError::TooOld(found)),
            _ => Ok(()),
        }
    }
}
