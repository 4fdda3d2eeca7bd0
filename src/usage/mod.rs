//! The usage ledger: every token counted once, filed under its client, and priced when reported.

mod counts;
mod price;

pub use price::Prices;

use crate::config::ConfigError;
use crate::disk::DiskError;

#[derive(Debug, thiserror::Error)]
pub enum UsageError {
    #[error(transparent)]
    Disk(#[from] DiskError),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("{file} has format {found}, and this kitchen reads up to {known}; upgrade kitchen")]
    TooNew { file: String, found: u32, known: u32 },
}
