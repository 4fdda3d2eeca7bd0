//! New rows wait in their batch, and are written many at a time in the order of their keys.
//!
//! Keys are hashes, so in the logs' order each row would go to another page of its table.

use indexmap::IndexMap;
use rusqlite::types::ValueRef::{self, Integer};
use rusqlite::{Connection, params_from_iter};

use super::Prompt;
use super::requests::RequestRow;
use super::sums::Sums;
use crate::agents::logs::Key;

/// How many rows may wait, which bounds memory.
const LIMIT: usize = 150_000;
/// From how many requests on it pays to make an index anew.
const BULK: usize = 1000;
/// How many rows go in one statement. Starting one costs as much as a row does.
const AT_ONCE: usize = 32;

#[derive(Default)]
pub struct Waiting {
    /// In the order of the logs, whose neighbours mostly share a sum.
    pub requests: IndexMap<Key, RequestRow, foldhash::fast::RandomState>,
    pub prompts: Vec<(Key, Prompt)>,
}

impl Waiting {
    pub fn is_full(&self) -> bool {
        self.requests.len() + self.prompts.len() >= LIMIT
    }

    /// `is_first` says that no request is stored yet.
    pub fn write(self, db: &Connection, sums: &mut Sums, is_first: bool) -> rusqlite::Result<()> {
        // In this order the times come at random, and indexing them afterwards takes half as long.
        let is_bulk = is_first && self.requests.len() >= BULK;
        if is_bulk {
            db.execute_batch("DROP INDEX requests_by_time")?;
        }
        self.requests.values().for_each(|row| sums.add(row));
        let requests = self.requests.iter().map(|(key, row)| (*key, row));
        insert(db, "INSERT INTO requests", requests.collect(), RequestRow::values)?;
        if is_bulk {
            // With leave to use a file, which this few rows never need, the sorter allocates in bulk.
            db.execute_batch(
                "PRAGMA temp_store = FILE; CREATE INDEX requests_by_time ON requests (at);
                 PRAGMA temp_store = MEMORY",
            )?;
        }
        let prompts = self.prompts.iter().map(|(key, prompt)| (*key, prompt));
        insert(db, "INSERT OR IGNORE INTO prompts", prompts.collect(), |prompt, key| {
            [key.into(), Integer(prompt.at), prompt.thread.into(), Integer(prompt.author as i64)]
        })
    }
}

/// Of rows with one key, the earlier is inserted first.
fn insert<'a, Row, const WIDTH: usize>(
    db: &Connection,
    into: &str,
    mut rows: Vec<(Key, &'a Row)>,
    values: impl Fn(&'a Row, Key) -> [ValueRef<'a>; WIDTH],
) -> rusqlite::Result<()> {
    rows.sort_by_key(|(key, _)| *key);
    // Two lengths of statement, so that both stay prepared.
    let (many, rest) = rows.split_at(rows.len() - rows.len() % AT_ONCE);
    for (rows, length) in [(many, AT_ONCE), (rest, 1)].into_iter().filter(|it| !it.0.is_empty()) {
        let marks = format!("({})", ["?"; WIDTH].join(","));
        let sql = format!("{into} VALUES {}", vec![marks; length].join(","));
        let mut statement = db.prepare_cached(&sql)?;
        for rows in rows.chunks(length) {
            // Gathered first, so that the waits for memory overlap.
            let rows: Vec<_> = rows.iter().map(|(key, row)| values(row, *key)).collect();
            statement.execute(params_from_iter(rows.as_flattened()))?;
        }
    }
    Ok(())
}
