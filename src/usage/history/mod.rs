//! The usage database. It holds counts, times, ids and folder names, and none of what was said.

mod batch;
mod read;
mod reconcile;
mod requests;
mod roots;
mod sums;
mod transfer;
mod waiting;

use std::collections::BTreeSet;
use std::rc::Rc;

pub(super) use batch::Batch;
pub(super) use read::{
    Bill, Clear, JobRow, Prompt, Quarter, Requests, Span, ThreadRow, UnloggedJob,
};
use rusqlite::{Connection, Row};

use super::UsageError;
use crate::agents::logs::{Counts, Millis};
use crate::model::config::Home;
use crate::system::store::database;

const MIGRATIONS: [&str; 3] =
    [include_str!("format-1.sql"), include_str!("format-2.sql"), include_str!("format-3.sql")];
pub(super) const QUARTER: Millis = 15 * 60 * 1000;

/// The columns of [`Counts`], in the order that every table and query has them.
const COUNTS: &str = "input, output, write_5m, write_1h, read, searches";
const SUMS: &str =
    "sum(input), sum(output), sum(write_5m), sum(write_1h), sum(read), sum(searches)";

/// One user's usage history. Any number of processes may have it open.
#[derive(Debug)]
pub struct History {
    pub(super) home: Home,
    pub(super) db: Connection,
}

impl History {
    pub fn open(home: &Home) -> Result<Self, UsageError> {
        let db = database::open(&home.data_dir().join("usage.db"), &MIGRATIONS)?;
        // A statement that inserts many rows keeps a journal of its own, which need not be a file.
        db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY")?;
        // Keys are hashes, so a scan writes all over the file: 16 MB of cache keeps it quick.
        db.execute_batch("PRAGMA cache_size = -16000")?;
        // Each batch of that scan would end in a checkpoint, which waits for the disk twice.
        db.execute_batch("PRAGMA wal_autocheckpoint = 16000; PRAGMA journal_size_limit = 4000000")?;
        db.set_prepared_statement_cache_capacity(48);
        Ok(Self { home: home.clone(), db })
    }
}

/// The names of models, each kept once for the many rows that have it.
#[derive(Default)]
struct Models(BTreeSet<Rc<str>>);

impl Models {
    fn named(&mut self, name: &str) -> Rc<str> {
        self.0.get(name).cloned().unwrap_or_else(|| {
            let model = Rc::<str>::from(name);
            self.0.insert(model.clone());
            model
        })
    }
}

fn count(row: &Row, column: usize) -> rusqlite::Result<u64> {
    Ok(row.get::<_, Option<i64>>(column)?.unwrap_or(0).max(0) as u64)
}

/// The [`COUNTS`] that start at column `first`.
fn counts(row: &Row, first: usize) -> rusqlite::Result<Counts> {
    Ok(Counts {
        input: count(row, first)?,
        output: count(row, first + 1)?,
        write_5m: count(row, first + 2)?,
        write_1h: count(row, first + 3)?,
        read: count(row, first + 4)?,
        searches: count(row, first + 5)?,
    })
}

/// A count as SQLite stores it, small enough that no sum overflows.
pub(super) fn stored(count: u64) -> i64 {
    count.min(1 << 42) as i64
}

fn columns(counts: &Counts) -> [i64; 6] {
    let Counts { input, output, write_5m, write_1h, read, searches } = *counts;
    [input, output, write_5m, write_1h, read, searches].map(stored)
}
