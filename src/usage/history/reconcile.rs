//! Counting a director's agent once, though both its output and its log report what it used.
//!
//! The log is the better witness, with a time and a prompt size for each request. So the output
//! adds only what the log lacks, as one row per model that shrinks as the log catches up.

use std::collections::BTreeMap;

use super::requests::RequestRow;
use super::{Batch, SUMS, counts};
use crate::agents::logs::{Counts, Key};
use crate::usage::UsageError;
use crate::usage::price::plain_name;

impl Batch<'_> {
    pub(super) fn reconcile(&mut self, conversation: &str) -> Result<(), UsageError> {
        let calls = "SELECT id FROM calls WHERE conversation = ?";
        if !self.db.prepare_cached(calls)?.exists([conversation])? {
            return Ok(());
        }
        let key = |request: &RequestRow| Key::of(["unlogged", conversation, &request.model]);
        let mut reported = self.reported(conversation)?;
        for request in &reported {
            self.remove(key(request))?;
        }
        self.sums.write(&self.db)?;
        let mut logged = self.logged(conversation)?;
        for request in &mut reported {
            if let Some(logged) = logged.get_mut(&plain_name(&request.model)) {
                cancel(&mut request.counts, logged);
            }
        }
        // Codex's output names no model, and an alias is not the name in the log.
        logged.retain(|model, _| {
            !reported.iter().any(|request| plain_name(&request.model) == *model)
        });
        for mut request in reported {
            logged.values_mut().for_each(|logged| cancel(&mut request.counts, logged));
            if !request.counts.is_empty() {
                self.waiting.requests.insert(key(&request), request);
            }
        }
        Ok(())
    }

    fn reported(&self, conversation: &str) -> rusqlite::Result<Vec<RequestRow>> {
        let sql = format!(
            "SELECT model, max(at), thread, {SUMS} FROM calls WHERE conversation = ? GROUP BY model"
        );
        let mut query = self.db.prepare_cached(&sql)?;
        let rows = query.query_map([conversation], |row| {
            Ok(RequestRow {
                model: row.get(0)?,
                at: row.get(1)?,
                thread: row.get(2)?,
                counts: counts(row, 3)?,
                ..RequestRow::default()
            })
        })?;
        rows.collect()
    }

    /// A conversation's counts by model, with all cache writes as one kind, as a call reports them.
    fn logged(&self, conversation: &str) -> rusqlite::Result<BTreeMap<String, Counts>> {
        let mut logged = BTreeMap::<String, Counts>::new();
        for (model, counts) in self.history.used_by(conversation)? {
            *logged.entry(plain_name(&model)).or_default() += Counts::split(&counts.tokens(), 0);
        }
        Ok(logged)
    }
}

/// Takes from both what they have in common.
fn cancel(reported: &mut Counts, logged: &mut Counts) {
    (*reported, *logged) = (reported.beyond(logged), logged.beyond(reported));
}
