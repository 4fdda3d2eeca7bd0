//! Usage as a table, with one row for each day, client, model and so on.

use std::collections::BTreeMap;

use chrono::{SecondsFormat, Weekday};
use serde::Serialize;

use super::filing::task_name;
use super::totals::group;
use super::{Effort, Month, Pricing, Reporter, Scope, Slice, Totals};
use crate::usage::UsageError;
use crate::usage::history::Span;
use crate::usage::logs::Millis;

const HOUR: Millis = 60 * 60 * 1000;
const BLOCK: Millis = 5 * HOUR;
/// The key of usage that belongs to no task, or to no run.
const NONE: &str = "none";

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum By {
    #[default]
    Day,
    /// From Monday
    Week,
    Month,
    /// With your time, agent time, commits and the panel's tokens
    Client,
    #[value(alias = "repository")]
    Repo,
    /// A task, an item of a run, or any other linked worktree
    Task,
    Run,
    Model,
    /// A conversation, with its subagents
    #[value(alias = "conversation")]
    Session,
    /// Five hours from the hour of a first reply
    Block,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Row {
    pub key: String,
    #[serde(flatten)]
    pub totals: Totals,
    /// Only by client.
    #[serde(flatten)]
    pub effort: Option<Effort>,
    /// Only by session: where most of it happened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repo: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub by: By,
    pub rows: Vec<Row>,
    pub totals: Totals,
    #[serde(flatten)]
    pub pricing: Pricing,
}

impl Reporter<'_> {
    pub fn report(&self, scope: &Scope, by: By) -> Result<Report, UsageError> {
        let slices = self.slices(scope)?;
        let rows = if by == By::Client {
            let mut efforts = self.efforts(scope)?;
            self.count_commits(scope, &slices, &mut efforts);
            self.client_rows(&slices, efforts)?
        } else {
            self.rows(&slices, by)?
        };
        Ok(Report { by, rows, totals: Totals::of(&slices), pricing: self.pricing(&slices) })
    }

    pub(super) fn client_rows(
        &self,
        slices: &[Slice],
        mut efforts: BTreeMap<String, Effort>,
    ) -> Result<Vec<Row>, UsageError> {
        let mut rows = self.rows(slices, By::Client)?;
        for row in &mut rows {
            row.effort = Some(efforts.remove(&row.key).unwrap_or_default());
        }
        // A client may have had your time or the panel's tokens, and no agent's reply.
        let rest = efforts.into_iter().filter(|(_, effort)| !effort.is_nothing());
        rows.extend(rest.map(|(key, effort)| Row {
            key,
            totals: Totals::of([]),
            effort: Some(effort),
            repo: None,
        }));
        Ok(rows)
    }

    /// Times and runs come in order, and the rest dearest first.
    pub(super) fn rows(&self, slices: &[Slice], by: By) -> Result<Vec<Row>, UsageError> {
        let blocks = if by == By::Block { self.blocks()? } else { Vec::new() };
        let key = |slice: &Slice| -> (i64, String) {
            let filed = &slice.filed;
            match by {
                By::Day => (0, slice.day.to_string()),
                By::Week => (0, slice.day.week(Weekday::Mon).first_day().to_string()),
                By::Month => (0, Month::of(slice.day).to_string()),
                By::Client => (0, filed.client.clone()),
                By::Repo => (0, filed.repo.clone()),
                By::Model => (0, slice.used.model.clone()),
                By::Session => (0, filed.thread.conversation.clone()),
                By::Task => (
                    0,
                    filed
                        .task
                        .as_ref()
                        .map_or(NONE.to_owned(), |task| task_name(&filed.repo, task)),
                ),
                By::Run => filed.job.as_ref().map_or((i64::MAX, NONE.to_owned()), |job| {
                    (job.run.into(), job.run.to_string())
                }),
                By::Block => {
                    let start =
                        blocks[blocks.partition_point(|block| block.end <= slice.used.start)].start;
                    (start, self.zone.time(start).to_rfc3339_opts(SecondsFormat::Secs, true))
                }
            }
        };
        let row = |((_, key), slices): (_, Vec<&Slice>)| {
            let largest = slices.iter().max_by_key(|slice| slice.used.counts.tokens().total());
            let repo = largest.filter(|_| by == By::Session).map(|slice| slice.filed.repo.clone());
            Row { key, totals: Totals::of(slices), effort: None, repo }
        };
        let mut rows: Vec<Row> =
            group(slices, |slice| Some(key(slice))).into_iter().map(row).collect();
        if matches!(by, By::Client | By::Repo | By::Task | By::Model | By::Session) {
            rows.sort_by(|a, b| a.totals.dearest_first(&b.totals));
        }
        Ok(rows)
    }

    /// Every five-hour block. They are the account's, so no filter moves them.
    pub(super) fn blocks(&self) -> rusqlite::Result<Vec<Span>> {
        let mut blocks: Vec<Span> = Vec::new();
        while let Some(first) =
            self.history.next_use(blocks.last().map_or(Millis::MIN, |last| last.end))?
        {
            let start = first - first.rem_euclid(HOUR);
            blocks.push(start..start + BLOCK);
        }
        Ok(blocks)
    }
}
