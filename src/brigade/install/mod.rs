//! Putting the brigade into the agent's config folder, and taking it out again.
//!
//! Both are one operation: a [`Changes`] takes the folder from what the receipt says was put there to
//! what is wanted now, which for an uninstall is nothing. Whatever the receipt does not name is the
//! user's, and is never replaced or removed.

mod change;
mod entries;
mod parts;
mod place;
mod plan;
mod receipt;
mod settings;
mod surroundings;
mod wanted;

use std::path::PathBuf;

pub use change::{Action, Change, make_all};
pub use parts::{Part, Parts};
pub use plan::{Changes, Kept, Reason, apply};
pub use receipt::{RECEIPT_FILE, Receipt};
pub use settings::Settings;
pub use surroundings::{has_argent, is_our_helper, launcher};
pub use wanted::Wanted;

use crate::model::config::ConfigError;
use crate::system::disk::DiskError;

#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    #[error(transparent)]
    Disk(#[from] DiskError),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("{} changed while you were deciding; nothing was written, so run the command again", .0.display())]
    Changed(PathBuf),
    #[error("{} is a link to nothing; mend or remove it", .0.display())]
    DanglingLink(PathBuf),
}
