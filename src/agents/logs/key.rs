//! Row ids that follow from what a row is, so that storing a thing twice changes nothing.

use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The first 64 bits of a SHA-256. Stored keys depend on every detail of how it is made.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Key(i64);

impl Key {
    pub fn of<Part: AsRef<[u8]>>(parts: impl IntoIterator<Item = Part>) -> Self {
        let mut hash = Sha256::new();
        for part in parts {
            hash.update(part);
            hash.update([0]);
        }
        let mut first = [0; 8];
        first.copy_from_slice(&hash.finalize()[..8]);
        Self(i64::from_be_bytes(first))
    }

    /// The key of something that `number` tells apart within this one.
    #[must_use]
    pub fn and(self, number: u64) -> Self {
        Self::of([self.0.to_be_bytes(), number.to_be_bytes()])
    }

    /// The key of an event that has no identity of its own.
    pub fn fresh() -> Self {
        Self::of([uuid::Uuid::new_v4()])
    }
}

impl ToSql for Key {
    fn to_sql(&self, place: Assign) -> rusqlite::Result<()> {
        self.0.to_sql(place)
    }
}

impl From<Key> for ValueRef<'_> {
    fn from(key: Key) -> Self {
        Self::Integer(key.0)
    }
}

impl FromSql for Key {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_i64().map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_never_change() {
        // printf 'reply\0msg_1\0' | sha256sum
        assert_eq!(format!("{:016x}", Key::of(["reply", "msg_1"]).0), "4989ece4448e6d2b");
    }
}
