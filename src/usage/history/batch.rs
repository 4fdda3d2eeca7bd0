//! Writing to the history. A batch is stored whole or not at all, and storing it twice is harmless.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;

use rusqlite::{OptionalExtension, Params, ToSql, Transaction, TransactionBehavior, params};

use super::sums::Sums;
use super::waiting::Waiting;
use super::{History, Models, Prompt, columns};
use crate::agents::logs::{Bookmark, Counts, Entry, Key, LogFile, Millis, PlanReading, Thread};
use crate::usage::UsageError;

type Result<T> = std::result::Result<T, UsageError>;

pub struct Batch<'a> {
    pub(super) history: &'a History,
    pub(super) db: Transaction<'a>,
    pub(super) waiting: Waiting,
    pub(super) sums: Sums,
    pub(super) models: Models,
    /// False in a first scan, which then looks no request up.
    pub(super) has_requests: bool,
    /// Only Codex's logs make any, and looking for one would slow every new request.
    pub(super) has_aliases: bool,
    /// The conversations whose calls must be set against their logs again.
    pub(super) conversations: BTreeSet<String>,
}

impl History {
    pub(in crate::usage) fn write<T>(
        &self,
        fill: impl FnOnce(&mut Batch) -> Result<T>,
    ) -> Result<T> {
        let db = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?;
        db.prepare_cached("DELETE FROM answers")?.execute([])?;
        let has_aliases = db.prepare_cached("SELECT id FROM aliases")?.exists([])?;
        let has_requests = db.prepare_cached("SELECT id FROM requests")?.exists([])?;
        let (waiting, sums, models, conversations) = Default::default();
        let mut batch = Batch {
            history: self,
            db,
            waiting,
            sums,
            models,
            has_requests,
            has_aliases,
            conversations,
        };
        let value = fill(&mut batch)?;
        batch.settle()?;
        for conversation in std::mem::take(&mut batch.conversations) {
            batch.reconcile(&conversation)?;
        }
        batch.settle()?;
        batch.db.commit()?;
        Ok(value)
    }

    /// The files that have changed, each with where to go on reading it.
    pub(in crate::usage) fn unread(&self, files: Vec<LogFile>) -> Result<Vec<(LogFile, Bookmark)>> {
        let _one_view = self.db.unchecked_transaction()?;
        let sql = "SELECT iif(size = ?2 AND modified_nanos = ?3, NULL, bookmark) FROM files WHERE id = ?1";
        let (mut query, mut unread) = (self.db.prepare_cached(sql)?, Vec::new());
        for file in files {
            let values = params![file_key(&file), file.size as i64, file.modified_nanos];
            let found = query.query_row(values, |row| row.get::<_, Option<String>>(0));
            let bookmark = match found.optional()? {
                Some(changed) => changed.map(|it| serde_json::from_str(&it).unwrap_or_default()),
                None => Some(Bookmark::default()),
            };
            unread.extend(bookmark.map(|bookmark| (file, bookmark)));
        }
        Ok(unread)
    }
}

fn file_key(file: &LogFile) -> Key {
    Key::of([file.path.as_os_str().as_bytes()])
}

impl Batch<'_> {
    pub fn run(&self, sql: &str, values: impl Params) -> Result<()> {
        self.db.prepare_cached(sql)?.execute(values)?;
        Ok(())
    }

    /// Runs `sql` with `values` followed by the columns of `counts`.
    pub fn run_with(&self, sql: &str, values: &[&dyn ToSql], counts: &Counts) -> Result<()> {
        let columns = columns(counts);
        let all = values.iter().copied().chain(columns.iter().map(|count| count as &dyn ToSql));
        self.run(sql, rusqlite::params_from_iter(all))
    }

    pub fn bookmark(&self, file: &LogFile, bookmark: &Bookmark) -> Result<()> {
        let bookmark = serde_json::to_string(bookmark)?;
        let values = params![file_key(file), file.size as i64, file.modified_nanos, bookmark];
        self.run("REPLACE INTO files VALUES (?, ?, ?, ?)", values)
    }

    pub fn thread(&mut self, thread: &Thread, repo: Option<&str>) -> Result<()> {
        let Thread { conversation, subagent, subagent_type, folder } = thread;
        self.conversations.insert(conversation.clone());
        self.run(
            "INSERT INTO threads VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
             subagent_type = coalesce(subagent_type, excluded.subagent_type),
             repo = coalesce(repo, excluded.repo)",
            params![thread.key(), conversation, subagent, subagent_type, folder, repo],
        )
    }

    /// Remembers a worktree.
    pub fn place(&self, folder: &str, repo: &str, at: Millis) -> Result<()> {
        self.run("REPLACE INTO places VALUES (?, ?, ?)", params![folder, repo, at])
    }

    pub fn entries(&mut self, entries: Vec<Entry>) -> Result<()> {
        for entry in entries {
            match entry {
                Entry::Request(request) => self.request(request)?,
                Entry::Alias(key) => self.alias(key)?,
                Entry::Prompt { key, at, thread, author } => {
                    self.waiting.prompts.push((key, Prompt { at, thread, author }));
                }
                Entry::Bill { conversation, model, at, counts, usd } => self.run_with(
                    "REPLACE INTO bills SELECT ?1, ?2, ?3, ?4, ?, ?, ?, ?, ?, ? WHERE NOT EXISTS
                     (SELECT * FROM bills WHERE conversation = ?1 AND model = ?2 AND usd >= ?4)",
                    params![conversation, model, at, usd],
                    &counts,
                )?,
                Entry::Plan(reading) => self.plan_reading(&reading)?,
            }
            if self.waiting.is_full() {
                self.write_waiting()?;
            }
        }
        Ok(())
    }

    pub fn plan_reading(&self, reading: &PlanReading) -> Result<()> {
        let PlanReading { agent, window, used, resets_at, at } = reading;
        let resets_at = resets_at.map(|time| time.timestamp_millis());
        let values = params![agent, window.key(), at.timestamp_millis(), used, resets_at];
        self.run("REPLACE INTO plan_readings VALUES (?, ?, ?, ?, ?)", values)
    }

    pub(super) fn write_waiting(&mut self) -> rusqlite::Result<()> {
        let is_first = !std::mem::replace(&mut self.has_requests, true);
        std::mem::take(&mut self.waiting).write(&self.db, &mut self.sums, is_first)
    }

    /// Brings the tables up to all that the batch has been told.
    fn settle(&mut self) -> rusqlite::Result<()> {
        self.write_waiting()?;
        self.sums.write(&self.db)
    }
}
