//! The folders that a run works in, and the programs that run there. Everything here blocks.
//!
//! A worker gets a worktree of its own, a [`Workspace`]. Commands that judge get a [`CleanCheckout`], which no
//! worker has touched. Agents and commands alike start through the [`Door`].

mod clean;
mod door;
mod environment;
mod pool;
pub mod runner;
mod scratch;
pub mod seed;
mod setup;
mod shell;
mod surroundings;
mod survey;
mod workspace;

pub use clean::{Checkouts, CleanCheckout};
pub use door::{Door, Guest, Terms, Watch, tells_of_no_room};
pub use environment::compose_project;
pub use scratch::Scratch;
pub use shell::{Activity, Ending, Exit, Shell};
pub use workspace::Workspace;

use crate::system::disk::DiskError;
use crate::system::git::GitError;
use crate::system::sandbox::SandboxError;

/// Why a job could not be carried through. None of these says anything about the work itself.
#[derive(Debug, thiserror::Error)]
pub enum WorkError {
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Disk(#[from] DiskError),
    #[error(transparent)]
    Sandbox(#[from] SandboxError),
    /// A full disk, or a runner that does not answer.
    #[error("{0}")]
    Machine(String),
    #[error("the setup failed: {0}")]
    Setup(String),
    #[error("{0}")]
    CannotStart(String),
    #[error("it was called off")]
    CalledOff,
}

impl WorkError {
    /// Whether the same job may go through later, with nothing changed but the machine.
    pub fn is_the_machines(&self) -> bool {
        match self {
            Self::Machine(_) | Self::Sandbox(SandboxError::Unavailable { .. }) => true,
            Self::Git(_) | Self::Disk(_) | Self::Sandbox(_) => tells_of_no_room(&self.to_string()),
            Self::Setup(_) | Self::CannotStart(_) | Self::CalledOff => false,
        }
    }
}
