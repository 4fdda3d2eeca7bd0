//! Interactive agents: how one is launched and resumed, and how its status is read.

mod account;
mod draft;
mod launch;
pub mod saved;
mod status;

use std::path::PathBuf;

pub use account::Account;
pub use launch::{Launch, is_shell};
pub use status::{Conversation, Status};

pub use crate::agents::station::Opening;
use crate::agents::station::SeatError;
use crate::model::config::roles::AgentKind;
use crate::system::disk::DiskError;

#[derive(Debug, thiserror::Error)]
pub enum StationError {
    #[error(transparent)]
    Disk(#[from] DiskError),
    #[error("`agent = \"{}\"` needs a `command` to run", .0.name())]
    NoCommand(AgentKind),
    #[error(transparent)]
    Seat(#[from] SeatError),
    #[error("cannot read the stations in {}: {problem}", path.display())]
    BadFile { path: PathBuf, problem: String },
}
