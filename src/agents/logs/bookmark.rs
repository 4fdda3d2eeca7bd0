//! Where the next read of a log goes on.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Key;

/// How far a file has been read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Bookmark {
    /// Always the start of a line.
    pub offset: u64,
    pub(super) seal: Key,
    /// What the format remembers of the lines before `offset`.
    pub(super) memory: Value,
}

impl Bookmark {
    /// For a log that is no file of lines, where `memory` alone says how far it has been read.
    pub fn at_end(size: u64, memory: Value) -> Self {
        Self { offset: size, seal: Key::default(), memory }
    }

    pub fn memory(&self) -> &Value {
        &self.memory
    }
}
