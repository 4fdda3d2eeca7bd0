//! Linked worktrees: measuring them, pruning them, and the one guarded path that removes them.
//!
//! Everything here blocks, and works without the server.

mod archive;
pub mod files;
mod find;
mod inspect;
pub mod listing;
mod origin;
pub mod prune;
pub mod pull_requests;
mod remove;
pub mod size;
mod snapshot;
mod standing;
mod survey;
mod target;
mod undo;
pub mod usage;
pub mod xcode;

use std::path::PathBuf;

pub use archive::{Removed, removals};
pub use find::find;
pub use inspect::{Removal, inspect, inspect_merged};
pub use origin::Origin;
pub use remove::{finish_begun, remove};
pub use standing::Merged;
pub use target::Target;
pub use undo::{Restored, undo};

use crate::model::config::ConfigError;
use crate::system::disk::DiskError;
use crate::system::git::GitError;

#[derive(Debug, thiserror::Error)]
pub enum WorktreeError {
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Disk(#[from] DiskError),
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// After a removal, this means that nothing is left to do.
    #[error("{} is not a worktree of this repository", .0.display())]
    NotAWorktree(PathBuf),
    #[error("no worktree is called {0}; `kitchen worktrees` lists them")]
    NoSuchName(String),
    #[error("several worktrees are called {name}; give the path of one: {paths}")]
    Ambiguous { name: String, paths: String },
    #[error("{} is the main checkout, which is never removed", .0.display())]
    MainCheckout(PathBuf),
    #[error(
        "{} holds the default branch of a bare repository, and stands for its main checkout, which is never removed",
        .0.display()
    )]
    DefaultCheckout(PathBuf),
    #[error("{} is in the middle of a {operation}; finish or abort that first", path.display())]
    Paused { path: PathBuf, operation: &'static str },
    #[error(
        "{} is another repository, and {why}; commit and push its work, or move or remove it first",
        path.display()
    )]
    Nested { path: PathBuf, why: &'static str },
    #[error("{} cannot be read, so what it holds is unknown; check its permissions", .0.display())]
    Unreadable(PathBuf),
    #[error("{} was kept, because {what} changed after you were asked; look again", path.display())]
    Changed { path: PathBuf, what: &'static str },
    #[error("nothing to undo: kitchen has no removed worktree of this repository{0}")]
    NothingToUndo(String),
    #[error("cannot restore {}, because something else is there now; move it first", .0.display())]
    Occupied(PathBuf),
}
