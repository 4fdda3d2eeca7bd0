//! Reading the history back, as plain rows.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use chrono::DateTime;
use foldhash::{HashMap, HashMapExt};
use rusqlite::{Params, Row, params};

use super::{COUNTS, History, Models, QUARTER, SUMS, count, counts, stored};
use crate::agents::logs::{Author, Counts, Key, Millis, PlanReading, PlanWindow, Service, Thread};
use crate::model::spend::ModelUse;

type Result<T> = rusqlite::Result<T>;
pub type Span = Range<Millis>;

/// What one thread used of one model in a quarter of an hour.
#[derive(Debug)]
pub struct Quarter {
    pub start: Millis,
    pub thread: Key,
    pub model: Rc<str>,
    pub service: Service,
    pub logged_usd: Option<f64>,
    pub replies: u64,
    smallest_prompt: u64,
    pub largest_prompt: u64,
    pub counts: Counts,
    /// Milliseconds from `start`.
    offsets: Box<[u32]>,
}

impl Quarter {
    /// When each request came. A row that stands for several requests has no time.
    pub fn times(&self) -> impl Iterator<Item = Millis> {
        self.offsets.iter().map(|offset| self.start + Millis::from(*offset))
    }
}

/// The numbers in a `times` column. `str::parse` takes four times as long, for every request made.
fn offsets(times: &[u8]) -> impl Iterator<Item = u32> {
    let digit = |sum: u32, byte: &u8| sum.wrapping_mul(10).wrapping_add(u32::from(byte & 0xf));
    let numbers = times.split(|byte| *byte == b',').filter(|digits| !digits.is_empty());
    numbers.map(move |digits| digits.iter().fold(0, digit))
}

/// Requests that are priced alike.
#[derive(Debug)]
pub struct Requests {
    pub model: String,
    pub service: Service,
    pub prompt: u64,
    pub counts: Counts,
}

#[derive(Debug)]
pub struct ThreadRow {
    pub thread: Thread,
    pub repo: Option<String>,
    pub job: Option<JobRow>,
}

#[derive(Debug)]
pub struct JobRow {
    pub run: u32,
    pub item: Option<String>,
    pub repo: String,
}

/// What a CLI said that a conversation's use of one model cost.
#[derive(Clone, Debug)]
pub struct Bill {
    pub conversation: String,
    pub usd: f64,
    pub counts: Counts,
    /// Whether it tells the two kinds of cache write apart, as deriving rates needs.
    pub is_itemized: bool,
}

/// The start of a turn.
#[derive(Clone, Copy, Debug)]
pub struct Prompt {
    pub at: Millis,
    pub thread: Key,
    pub author: Author,
}

/// A launch by the director that left no log to time it by.
#[derive(Debug)]
pub struct UnloggedJob {
    pub thread: Key,
    pub ran: Span,
    pub model: Option<String>,
}

#[derive(Debug)]
pub struct Clear {
    pub at: Millis,
    pub repo: String,
    pub task: String,
    pub tokens: u64,
}

impl History {
    pub(super) fn all<T, C: FromIterator<T>>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<C> {
        self.db.prepare_cached(sql)?.query_map(values, read)?.collect()
    }

    /// Changes when another connection has written, or this one.
    pub(in crate::usage) fn revision(&self) -> Result<(i64, u64)> {
        let others = self.db.pragma_query_value(None, "data_version", |row| row.get(0))?;
        Ok((others, self.db.total_changes()))
    }

    pub(in crate::usage) fn has_thread(&self, key: Key) -> Result<bool> {
        self.db.prepare_cached("SELECT id FROM threads WHERE id = ?")?.exists([key])
    }

    pub(in crate::usage) fn thread(&self, key: Key) -> Result<ThreadRow> {
        let sql = "SELECT conversation, subagent, subagent_type, folder, threads.repo, run, item, jobs.repo
                   FROM threads LEFT JOIN jobs USING (conversation) WHERE id = ?";
        self.db.prepare_cached(sql)?.query_row([key], |row| {
            let thread = Thread {
                conversation: row.get(0)?,
                subagent: row.get(1)?,
                subagent_type: row.get(2)?,
                folder: row.get(3)?,
            };
            let job =
                |run| -> Result<_> { Ok(JobRow { run, item: row.get(6)?, repo: row.get(7)? }) };
            let job = row.get::<_, Option<u32>>(5)?.map(job).transpose()?;
            Ok(ThreadRow { thread, repo: row.get(4)?, job })
        })
    }

    /// Each worktree's repository, by folder. Where two have used one folder, the latest is first.
    pub(in crate::usage) fn places(&self) -> Result<HashMap<String, Vec<String>>> {
        let sql = "SELECT folder, repo FROM places ORDER BY at DESC";
        let rows: Vec<(String, String)> = self.all(sql, [], |row| row.try_into())?;
        let mut places = HashMap::<_, Vec<_>>::new();
        for (folder, repo) in rows {
            places.entry(folder).or_default().push(repo);
        }
        Ok(places)
    }

    /// What `take` makes of each, in order of time.
    pub(in crate::usage) fn quarters<T>(
        &self,
        span: &Span,
        mut take: impl FnMut(Quarter) -> Result<T>,
    ) -> Result<Vec<T>> {
        let sql = format!(
            "SELECT start, thread, model, fast, us_only, logged_usd, replies, largest_prompt, {COUNTS},
             times, smallest_prompt FROM quarters WHERE start >= ? AND start < ? ORDER BY start"
        );
        let (mut models, mut times) = (Models::default(), Vec::new());
        self.all(&sql, [span.start, span.end], |row| {
            times.clear();
            times.extend(offsets(row.get_ref(14)?.as_bytes_or_null()?.unwrap_or_default()));
            take(Quarter {
                start: row.get(0)?,
                thread: row.get(1)?,
                model: models.named(row.get_ref(2)?.as_str()?),
                service: Service { fast: row.get(3)?, us_only: row.get(4)? },
                logged_usd: row.get(5)?,
                replies: count(row, 6)?,
                largest_prompt: count(row, 7)?,
                counts: counts(row, 8)?,
                offsets: times.as_slice().into(),
                smallest_prompt: count(row, 15)?,
            })
        })
    }

    /// The first quarter of an hour with any use, from `at` on.
    pub(in crate::usage) fn next_use(&self, at: Millis) -> Result<Option<Millis>> {
        let mut query =
            self.db.prepare_cached("SELECT min(start) FROM quarters WHERE start >= ?")?;
        query.query_row([at], |row| row.get(0))
    }

    /// The part of `quarter` that came from prompts longer than `size`.
    pub(in crate::usage) fn above(&self, quarter: &Quarter, size: u32) -> Result<Counts> {
        if quarter.smallest_prompt > size.into() {
            return Ok(quarter.counts);
        }
        let sql = format!(
            "SELECT {SUMS} FROM requests WHERE at >= ?1 AND at < ?1 + {QUARTER} AND thread = ? AND model = ?
             AND fast = ? AND us_only = ? AND (logged_usd NOT NULL) = ? AND prompt > ? AND prompt <= ?"
        );
        let Quarter { start, thread, model, service, logged_usd, .. } = quarter;
        let values = params![
            start,
            thread,
            model,
            service.fast,
            service.us_only,
            logged_usd.is_some(),
            size,
            stored(quarter.largest_prompt)
        ];
        self.db.prepare_cached(&sql)?.query_row(values, |row| counts(row, 0))
    }

    /// What `take` makes of each, in order of time.
    pub(in crate::usage) fn prompts<T>(
        &self,
        span: &Span,
        mut take: impl FnMut(Prompt) -> Result<T>,
    ) -> Result<Vec<T>> {
        let sql = "SELECT at, thread, is_typed FROM prompts WHERE at >= ? AND at < ? ORDER BY at";
        self.all(sql, [span.start, span.end], |row| {
            let author = match row.get(2)? {
                0 => Author::Program,
                1 => Author::Person,
                _ => Author::Either,
            };
            take(Prompt { at: row.get(0)?, thread: row.get(1)?, author })
        })
    }

    /// A conversation's first request, or the prompt in the day before it.
    pub(in crate::usage) fn start_of(&self, conversation: &str) -> Result<Option<Millis>> {
        let sql = format!(
            "WITH own AS (SELECT id FROM threads WHERE conversation = ?),
             first (start) AS (SELECT min(start) FROM quarters WHERE thread IN own)
             SELECT min(at) FROM (
                 SELECT at FROM first, requests
                 WHERE at >= start AND at < start + {QUARTER} AND thread IN own
                 UNION ALL SELECT at FROM first, prompts
                 WHERE at >= start - 96 * {QUARTER} AND at < start + {QUARTER} AND thread IN own)"
        );
        self.db.prepare_cached(&sql)?.query_row([conversation], |row| row.get(0))
    }

    /// Those that ended in `span`.
    pub(in crate::usage) fn unlogged_jobs(&self, span: &Span) -> Result<Vec<UnloggedJob>> {
        let sql = "SELECT min(id), started, ended,
                   (SELECT model FROM calls WHERE conversation = jobs.conversation ORDER BY output DESC)
                   FROM jobs JOIN threads USING (conversation) WHERE ended >= ? AND ended < ? AND NOT EXISTS
                   (SELECT * FROM threads JOIN quarters ON thread = id
                    WHERE conversation = jobs.conversation AND replies > 0)
                   GROUP BY conversation";
        self.all(sql, [span.start, span.end], |row| {
            Ok(UnloggedJob {
                thread: row.get(0)?,
                ran: row.get(1)?..row.get(2)?,
                model: row.get(3)?,
            })
        })
    }

    /// The models that a CLI has logged a cost for.
    pub(in crate::usage) fn billed_models(&self) -> Result<Vec<String>> {
        self.all("SELECT model FROM bills UNION SELECT model FROM calls WHERE usd > 0", [], |row| {
            row.get(0)
        })
    }

    /// Newest first.
    pub(in crate::usage) fn bills(&self, model: &str) -> Result<Vec<Bill>> {
        let sql = format!(
            "SELECT at, conversation, usd, TRUE, {COUNTS} FROM bills WHERE model = ?1 UNION ALL
             SELECT max(at), conversation, sum(usd), sum(write_5m) = 0, {SUMS} FROM calls
             WHERE model = ?1 AND usd > 0 GROUP BY conversation ORDER BY 1 DESC, 2"
        );
        self.all(&sql, [model], |row| {
            Ok(Bill {
                conversation: row.get(1)?,
                usd: row.get(2)?,
                is_itemized: row.get(3)?,
                counts: counts(row, 4)?,
            })
        })
    }

    /// All that a conversation has used, by model.
    pub(in crate::usage) fn used_by(&self, conversation: &str) -> Result<Vec<(String, Counts)>> {
        let sql = format!(
            "SELECT model, {SUMS} FROM threads JOIN quarters ON thread = id WHERE conversation = ? GROUP BY model"
        );
        self.all(&sql, [conversation], |row| Ok((row.get(0)?, counts(row, 1)?)))
    }

    /// What a conversation has used from `since` on, by model, with its cost if all of that is logged.
    pub(in crate::usage) fn used_since(
        &self,
        conversation: &str,
        since: Millis,
    ) -> Result<BTreeMap<String, ModelUse>> {
        let sql = format!(
            "SELECT model, iif(count(logged_usd) = count(*), sum(logged_usd), NULL), {SUMS}
             FROM requests JOIN threads ON thread = threads.id
             WHERE conversation = ? AND at >= ? GROUP BY model"
        );
        self.all(&sql, params![conversation, since], |row| {
            Ok((row.get(0)?, ModelUse { tokens: counts(row, 2)?.tokens(), cost_usd: row.get(1)? }))
        })
    }

    /// The same use, in the parts that have one price each.
    pub(in crate::usage) fn requests_since(
        &self,
        conversation: &str,
        since: Millis,
    ) -> Result<Vec<Requests>> {
        let sql = format!(
            "SELECT model, fast, us_only, prompt, {SUMS}
             FROM requests JOIN threads ON thread = threads.id
             WHERE conversation = ? AND at >= ? GROUP BY model, fast, us_only, prompt"
        );
        self.all(&sql, params![conversation, since], |row| {
            let service = Service { fast: row.get(1)?, us_only: row.get(2)? };
            Ok(Requests {
                model: row.get(0)?,
                service,
                prompt: count(row, 3)?,
                counts: counts(row, 4)?,
            })
        })
    }

    pub(in crate::usage) fn last_run(&self) -> Result<u32> {
        self.db.query_row("SELECT coalesce(max(run), 0) FROM jobs", [], |row| row.get(0))
    }

    /// The tier that each merged item ended on, by run and item.
    pub(in crate::usage) fn merges(&self) -> Result<HashMap<(u32, String), String>> {
        self.all("SELECT run, item, tier FROM merges", [], |row| {
            Ok(((row.get(0)?, row.get(1)?), row.get(2)?))
        })
    }

    /// From the start of a run's first agent to the end of its last.
    pub(in crate::usage) fn span_of_run(&self, run: u32) -> Result<Option<Span>> {
        let mut query =
            self.db.prepare_cached("SELECT min(started), max(ended) FROM jobs WHERE run = ?")?;
        let (start, end): (Option<_>, Option<_>) = query.query_row([run], |row| row.try_into())?;
        Ok(start.zip(end).map(|(start, end)| start..end))
    }

    /// Each call's time, repository and tokens.
    pub(in crate::usage) fn panel_calls(&self, span: &Span) -> Result<Vec<(Millis, String, u64)>> {
        let sql = "SELECT at, repo, tokens FROM panel_calls WHERE at >= ? AND at < ?";
        self.all(sql, [span.start, span.end], |row| Ok((row.get(0)?, row.get(1)?, count(row, 2)?)))
    }

    /// Newest first.
    pub(in crate::usage) fn clears(&self, span: &Span) -> Result<Vec<Clear>> {
        let sql =
            "SELECT at, repo, task, tokens FROM clears WHERE at >= ? AND at < ? ORDER BY at DESC";
        self.all(sql, [span.start, span.end], |row| {
            Ok(Clear {
                at: row.get(0)?,
                repo: row.get(1)?,
                task: row.get(2)?,
                tokens: count(row, 3)?,
            })
        })
    }

    /// The readings of one window, oldest first: the last one up to `span`, and those inside it.
    pub(in crate::usage) fn plan_readings(
        &self,
        agent: &str,
        window: PlanWindow,
        span: &Span,
    ) -> Result<Vec<PlanReading>> {
        let sql = "SELECT at, used, resets_at FROM plan_readings WHERE agent = ?1 AND span = ?2 AND at <= ?4
                   AND at >= coalesce(
                       (SELECT max(at) FROM plan_readings WHERE agent = ?1 AND span = ?2 AND at <= ?3), ?3)
                   ORDER BY at";
        self.all(sql, params![agent, window.key(), span.start, span.end], |row| {
            Ok(PlanReading {
                agent: agent.to_owned(),
                window,
                at: DateTime::from_timestamp_millis(row.get(0)?).unwrap_or_default(),
                used: row.get(1)?,
                resets_at: row.get::<_, Option<_>>(2)?.and_then(DateTime::from_timestamp_millis),
            })
        })
    }
}
