//! What drives the bill.

use std::collections::BTreeSet;

use chrono::{DateTime, FixedOffset};
use serde::Serialize;

use super::totals::group;
use super::{Budget, Origin, Pricing, Reporter, Scope, Slice, Stretch, Totals};
use crate::model::RunId;
use crate::usage::history::{Clear, QUARTER};
use crate::usage::{History, PlanReading, PlanWindow, UsageError};

/// How many conversations, runs and clears are listed.
const LISTED: usize = 10;
const AGENTS: [&str; 2] = ["claude", "codex"];
const WINDOWS: [PlanWindow; 2] = [PlanWindow::FiveHour, PlanWindow::Weekly];

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Drivers {
    pub totals: Totals,
    /// Cache reads as a share of the cost, over the usage whose rates are known.
    pub reread_cost_share: Option<f64>,
    pub read_per_written: Option<f64>,
    /// The dearest.
    pub conversations: Vec<Conversation>,
    pub subagents: Vec<Subagent>,
    pub merged: Vec<Merged>,
    pub saving: Option<Saving>,
    /// The latest, newest first.
    pub runs: Vec<Run>,
    /// The latest reading of each window that has not reset since.
    pub plan: Vec<PlanReading>,
    pub burn: Burn,
    /// This month's, whatever the period.
    pub budgets: Vec<Budget>,
    pub cleared_tokens: u64,
    /// The latest, newest first.
    pub clears: Vec<Cleared>,
    #[serde(flatten)]
    pub pricing: Pricing,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Conversation {
    pub session: String,
    #[serde(flatten)]
    pub origin: Origin,
    pub largest_prompt_tokens: u64,
    #[serde(flatten)]
    pub totals: Totals,
}

/// The subagents of one type that ran on one model.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Subagent {
    pub agent: String,
    pub model: String,
    pub count: usize,
    #[serde(flatten)]
    pub totals: Totals,
}

/// The merged items that ended on one tier, with all their rounds and reviews.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Merged {
    pub tier: String,
    pub items: usize,
    /// `None` if any of their tokens is unpriced.
    pub cost_per_item_usd: Option<f64>,
    #[serde(flatten)]
    pub totals: Totals,
}

/// An estimate: the runs' priced tokens, had they all been Opus's.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Saving {
    /// Whose prices stand for Opus's.
    pub model: String,
    pub cost_usd: f64,
    pub all_opus_usd: f64,
    pub share: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Run {
    pub run: u32,
    #[serde(flatten)]
    pub totals: Totals,
    pub plan: Vec<PlanChange>,
}

/// How full a plan's window was around a run. Anything else running at the time is in it too.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PlanChange {
    pub agent: String,
    pub window: PlanWindow,
    pub before: f64,
    pub after: f64,
}

/// The pace of the last hour, and where it takes the five-hour block.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Burn {
    /// `None` if all of it is unpriced.
    pub usd_per_hour: Option<f64>,
    /// Some of it is unpriced, so `usd_per_hour` is a lower bound.
    pub is_partial: bool,
    pub tokens_per_hour: u64,
    pub block: Option<Block>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Block {
    pub ends: DateTime<FixedOffset>,
    #[serde(flatten)]
    pub totals: Totals,
    pub projected_usd: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cleared {
    pub at: DateTime<FixedOffset>,
    pub task: String,
    pub tokens: u64,
}

impl Reporter<'_> {
    pub fn drivers(&self, scope: &Scope) -> Result<Drivers, UsageError> {
        self.drivers_of(scope, &self.slices(scope)?)
    }

    pub(super) fn drivers_of(
        &self,
        scope: &Scope,
        slices: &[Slice],
    ) -> Result<Drivers, UsageError> {
        let totals = Totals::of(slices);
        let written = totals.tokens.output_tokens;
        let costs =
            slices.iter().filter_map(|slice| Some((slice.cost?.reread_usd?, slice.cost?.usd)));
        let (reread, whole) = costs.fold((0.0, 0.0), |sum, cost| (sum.0 + cost.0, sum.1 + cost.1));
        let mut clears = self.clears(scope)?;
        let cleared_tokens = clears.iter().map(|clear| clear.tokens).sum();
        clears.truncate(LISTED);
        // The pace is that of now, whichever period is shown.
        let lately = Scope { period: Stretch::LastDays(2).period(self.today()), ..scope.clone() };
        Ok(Drivers {
            reread_cost_share: ratio(reread, whole),
            read_per_written: ratio((totals.tokens.total() - written) as f64, written as f64),
            conversations: self.conversations(slices)?,
            subagents: subagents(slices),
            merged: self.merged(slices)?,
            saving: self.saving(slices),
            runs: self.runs(slices)?,
            plan: self.plan()?,
            burn: self.burn(&self.slices(&lately)?)?,
            budgets: self.budgets(scope.client.as_deref())?,
            pricing: self.pricing(slices),
            totals,
            cleared_tokens,
            clears,
        })
    }

    fn conversations(&self, slices: &[Slice]) -> Result<Vec<Conversation>, UsageError> {
        let groups = group(slices, |slice| Some(&slice.filed.thread.conversation)).into_values();
        let mut dearest: Vec<_> = groups
            .filter_map(|slices| {
                let largest = *slices.iter().max_by_key(|slice| slice.used.largest_prompt)?;
                Some((Totals::of(slices), largest))
            })
            .collect();
        dearest.sort_by(|a, b| a.0.dearest_first(&b.0));
        let names = self.filing.names(slices.iter().map(|slice| slice.filed.repo.as_str()));
        let conversation = |(totals, largest): (_, &Slice)| {
            Ok(Conversation {
                session: largest.filed.thread.conversation.clone(),
                origin: self.origin(&largest.filed, &names)?,
                largest_prompt_tokens: largest.used.largest_prompt,
                totals,
            })
        };
        dearest.into_iter().take(LISTED).map(conversation).collect()
    }

    fn merged(&self, slices: &[Slice]) -> Result<Vec<Merged>, UsageError> {
        let merges = self.history.merges()?;
        let item = |slice: &Slice| {
            slice.filed.job.as_ref().and_then(|job| Some((job.run, job.item.clone()?)))
        };
        let tiers =
            group(slices, |slice| merges.get(&item(slice)?)).into_iter().map(|(tier, slices)| {
                let items = slices.iter().map(|slice| item(slice)).collect::<BTreeSet<_>>().len();
                let totals = Totals::of(slices);
                let whole = totals.cost_usd.filter(|_| totals.unpriced_tokens == 0);
                Merged {
                    tier: tier.clone(),
                    items,
                    cost_per_item_usd: whole.map(|usd| usd / items as f64),
                    totals,
                }
            });
        Ok(tiers.collect())
    }

    fn saving(&self, slices: &[Slice]) -> Option<Saving> {
        let is_opus = |slice: &&Slice| slice.used.model.contains("opus");
        let in_runs = || slices.iter().filter(|slice| slice.filed.job.is_some());
        let model = self
            .prices
            .yardstick(in_runs().rfind(is_opus).map_or("opus", |slice| &slice.used.model))?;
        let (mut cost_usd, mut all_opus_usd) = (0.0, 0.0);
        for slice in in_runs() {
            let Some(cost) = slice.cost else { continue };
            cost_usd += cost.usd;
            all_opus_usd += match is_opus(&slice) {
                true => cost.usd,
                false => self.prices.cost_of(model, &slice.used.counts)? * cost.coverage,
            };
        }
        let share = 1.0 - ratio(cost_usd, all_opus_usd)?;
        Some(Saving { model: model.to_owned(), cost_usd, all_opus_usd, share })
    }

    fn runs(&self, slices: &[Slice]) -> Result<Vec<Run>, UsageError> {
        let runs = group(slices, |slice| Some(slice.filed.job.as_ref()?.run));
        let run = |(run, slices)| {
            Ok(Run {
                run,
                totals: Totals::of(slices),
                plan: self.history.plan_changes(RunId(run))?,
            })
        };
        runs.into_iter().rev().take(LISTED).map(run).collect()
    }

    pub(super) fn plan(&self) -> Result<Vec<PlanReading>, UsageError> {
        let now = self.now.timestamp_millis();
        let mut latest = Vec::new();
        for (agent, window) in windows() {
            latest.extend(self.history.plan_readings(agent, window, &(now..now))?.pop());
        }
        latest.retain(|reading| reading.holds_at(self.now));
        Ok(latest)
    }

    pub(super) fn burn(&self, slices: &[Slice]) -> Result<Burn, UsageError> {
        let now = self.now.timestamp_millis();
        let since = |start| {
            Totals::of(slices.iter().filter(|slice| (start..=now).contains(&slice.used.start)))
        };
        // The quarter under way and the three before it.
        let start = now - now.rem_euclid(QUARTER) - 3 * QUARTER;
        let hours = |millis: i64| millis as f64 / (4 * QUARTER) as f64;
        let (recent, elapsed) = (since(start), hours(now - start));
        let usd_per_hour = recent.cost_usd.map(|usd| usd / elapsed);
        let block = self.blocks()?.into_iter().rfind(|block| block.contains(&now)).map(|block| {
            let totals = since(block.start);
            let projected_usd = totals
                .cost_usd
                .zip(usd_per_hour)
                .map(|(usd, pace)| usd + pace * hours(block.end - now));
            Block { ends: self.zone.time(block.end), totals, projected_usd }
        });
        Ok(Burn {
            usd_per_hour,
            is_partial: recent.unpriced_tokens > 0,
            tokens_per_hour: (recent.tokens.total() as f64 / elapsed) as u64,
            block,
        })
    }

    fn clears(&self, scope: &Scope) -> Result<Vec<Cleared>, UsageError> {
        let is_in_scope = |clear: &Clear| {
            scope.period.has(self.zone.day(clear.at))
                && scope.has_client(self.filing.client_of(&clear.repo))
        };
        let mut clears = self.history.clears(&scope.period.span())?;
        clears.retain(is_in_scope);
        let names = self.filing.names(clears.iter().map(|clear| clear.repo.as_str()));
        let cleared = |Clear { at, repo, task, tokens }| Cleared {
            at: self.zone.time(at),
            task: names.place(&repo, Some(&task)),
            tokens,
        };
        Ok(clears.into_iter().map(cleared).collect())
    }
}

impl History {
    /// The plan's windows before and after a run, where an agent reported them during it.
    fn plan_changes(&self, run: RunId) -> Result<Vec<PlanChange>, UsageError> {
        let Some(span) = self.span_of_run(run.0)? else { return Ok(Vec::new()) };
        let start = DateTime::from_timestamp_millis(span.start).unwrap_or_default();
        let mut changes = Vec::new();
        for (agent, window) in windows() {
            let mut readings = self.plan_readings(agent, window, &span)?;
            readings.retain(|reading| reading.at >= start || reading.is_fresh_at(start));
            if let (Some(first), Some(last)) = (readings.first(), readings.last())
                && last.at >= start
            {
                changes.push(PlanChange {
                    agent: agent.to_owned(),
                    window,
                    before: first.used,
                    after: last.used,
                });
            }
        }
        Ok(changes)
    }
}

fn windows() -> impl Iterator<Item = (&'static str, PlanWindow)> {
    AGENTS.into_iter().flat_map(|agent| WINDOWS.map(|window| (agent, window)))
}

fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

fn subagents(slices: &[Slice]) -> Vec<Subagent> {
    let groups = group(slices, |slice| {
        let thread = Some(&slice.filed.thread).filter(|thread| !thread.subagent.is_empty())?;
        Some((thread.subagent_type.as_deref().unwrap_or("unnamed"), &*slice.used.model))
    });
    let subagent = |((agent, model), slices): ((&str, &str), Vec<&Slice>)| {
        let threads = slices.iter().map(|slice| &slice.filed.thread);
        let count = threads
            .map(|thread| (&thread.conversation, &thread.subagent))
            .collect::<BTreeSet<_>>()
            .len();
        Subagent {
            agent: agent.to_owned(),
            model: model.to_owned(),
            count,
            totals: Totals::of(slices),
        }
    };
    let mut subagents: Vec<_> = groups.into_iter().map(subagent).collect();
    subagents.sort_by(|a, b| a.totals.dearest_first(&b.totals));
    subagents
}
