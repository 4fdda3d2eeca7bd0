//! A run's report and metrics.

use std::path::PathBuf;

use super::Ticket;
use super::state::{Ending, Item, Phase, Run, Step};
use crate::agents::Agent;
use crate::line::judge::Flake;
use crate::model::config::Home;
use crate::model::outcome::{Hold, ItemStatus, Reason};
use crate::model::report::{ItemReport, Metrics, Report, Saving};
use crate::model::spend::Role;
use crate::model::{ItemId, Tokens};
use crate::system::text::some_of;

/// What some tokens would cost on a model, if it has a price.
pub type Yardstick<'a> = &'a dyn Fn(&str, &Tokens) -> Option<f64>;

impl Run {
    pub fn report(&self, home: &Home, yardstick: Yardstick) -> Report {
        let proposed = match &self.phase {
            Phase::Asking(plan) | Phase::Proposed(plan) => Some(plan),
            _ => None,
        };
        let drafts = proposed
            .iter()
            .flat_map(|plan| &plan.items)
            .filter(|spec| self.item(&spec.id).is_none());
        let drafts: Vec<Item> =
            drafts.map(|spec| self.item_for(spec.clone(), Ticket::default())).collect();
        let items = self.items.iter().map(AsRef::as_ref).chain(&drafts);
        let kept = self.opus_keep.iter().chain(proposed.iter().flat_map(|plan| &plan.opus_keep));
        let base = &self.brief.base;
        Report {
            run: self.id,
            repo: self.brief.repo.clone(),
            goal: self.brief.goal.clone(),
            status: self.status(),
            hold: self.hold(),
            needs_you: self.is_unseen
                || matches!(self.hold(), Some(Hold::Stopped { .. } | Hold::Machine { .. })),
            after: self.brief.after,
            next: self.ways_on().iter().map(|way| way.command(self.id)).collect(),
            error: match &self.ending {
                Some(Ending::Failed(why)) => Some(why.clone()),
                _ => None,
            },
            base: base.name.clone(),
            base_sha: base.sha.clone(),
            target: base.target.clone(),
            started: self.started,
            finished: self.finished,
            items: items.map(|item| self.report_on(item, home)).collect(),
            opus_keep: kept.cloned().collect(),
            warnings: self.all_warnings(),
            metrics: self.metrics(yardstick),
            // The server fills this in from the panel's record.
            jev_shadow: Default::default(),
            trial: self.trial_report(),
        }
    }

    fn report_on(&self, item: &Item, home: &Home) -> ItemReport {
        ItemReport {
            id: item.spec.id.clone(),
            title: item.title(),
            after: item.spec.after.clone(),
            proof: item.commands.proof,
            is_task: item.is_adopted(),
            status: item.status(),
            reason: match item.step {
                Step::Capped(cap) => Some(Reason::Capped(cap)),
                Step::Deferred(deferral) => Some(Reason::Deferred(deferral)),
                _ => None,
            },
            detail: item.detail.clone(),
            next: self.ways_on_for(item).iter().map(|way| way.command(self.id)).collect(),
            needs_you: item.is_unseen && !item.is_dismissed,
            tier: item.tier,
            branch: item.workspace.as_ref().map(|workspace| workspace.branch.clone()),
            worktree: item.workspace.as_ref().map(|workspace| workspace.worktree.clone()),
            commit: item.commit.clone(),
            merged_as: item.merged_as.clone(),
            pull_request: item.pull_request.clone(),
            rounds: item.rounds.clone(),
            reviews: item.reviews.clone(),
            warnings: self.warnings_of(item),
            spend: item.calls.iter().sum(),
            log: self.log(home, Some(&item.spec.id)),
        }
    }

    pub(super) fn all_warnings(&self) -> Vec<String> {
        let target = &self.brief.base.target;
        let elsewhere = self.brief.other_branch.iter().map(|branch| {
            format!("you are on {branch}, but this builds on {target} and lands there; `--base {branch}` uses yours")
        });
        let flakes = self.flakes.iter().map(|(item, flake)| self.describe(item.as_ref(), flake));
        self.warnings.iter().cloned().chain(elsewhere).chain(flakes).collect()
    }

    pub(super) fn warnings_of(&self, item: &Item) -> Vec<String> {
        let mut warnings = item.warnings.clone();
        if let Some(evidence) = &item.evidence {
            warnings.extend(evidence.doubts.iter().cloned());
            let strays = Some(&evidence.by_hand).filter(|files| !files.is_empty());
            warnings
                .extend(strays.map(|it| format!("you changed files outside it: {}", some_of(it))));
        }
        // A flake on the base, or in a train, is about every item with that check.
        let is_its = |(of, flake): &&(Option<ItemId>, Flake)| match of {
            Some(id) if !flake.is_base => *id == item.spec.id,
            _ => item.commands.checks.contains(&flake.command),
        };
        let flakes = self.flakes.iter().filter(is_its);
        warnings.extend(flakes.map(|(of, flake)| self.describe(of.as_ref(), flake)));
        warnings
    }

    fn describe(
        &self,
        item: Option<&ItemId>,
        Flake { command, commit, is_base }: &Flake,
    ) -> String {
        let story =
            format!("`{command}` is flaky: it was red and then green on {}", commit.short());
        let on_the_base = |(_, other): &(_, Flake)| other.is_base && other.command == *command;
        let change = item.map_or("one of the items", ItemId::as_str);
        match (is_base, self.flakes.iter().any(on_the_base)) {
            (true, _) => format!("{story}, the base"),
            (_, true) => format!("{story}, as on the base"),
            _ => format!("{story}. The base NEVER flaked, so {change} may be the cause"),
        }
    }

    /// Where an item's pane, or the run's own, is logged.
    pub fn log(&self, home: &Home, item: Option<&ItemId>) -> PathBuf {
        // No item's id starts with an underscore.
        home.logs_dir().join(format!("run-{}/{}.log", self.id, item.map_or("_run", ItemId::as_str)))
    }

    fn metrics(&self, yardstick: Yardstick) -> Metrics {
        let mut metrics = Metrics { spend: self.all_calls().sum(), ..Metrics::default() };
        for item in &self.items {
            if let Some(first) = item.rounds.first() {
                metrics.first_pass.entry(first.tier).or_default().count(first.rejected.is_none());
            }
            if let Some(first) = item.reviews.first() {
                metrics.first_review_pass.count(first.passes());
            }
            metrics.escalations += usize::from(item.tier > item.spec.tier && item.entry.is_none());
            metrics.capped += usize::from(matches!(item.step, Step::Capped(_)));
        }
        for role in [Role::Planner, Role::Mechanical, Role::Builder, Role::Reviewer] {
            metrics.by_role.insert(role, self.all_calls().filter(|call| call.role == role).sum());
        }
        metrics.estimated_saving = self.saving(yardstick);
        metrics
    }

    /// Over the calls whose cost is known. The planner's model is its own yardstick.
    fn saving(&self, yardstick: Yardstick) -> Option<Saving> {
        let most_used = self
            .calls
            .iter()
            .flat_map(|call| &call.models)
            .max_by_key(|(_, used)| used.tokens.total());
        let planner =
            most_used.map(|(model, _)| model.clone()).or(Agent::planner(&self.brief.roles).model)?;
        let (mut paid, mut instead) = (0.0, 0.0);
        for (model, used) in self.all_calls().flat_map(|call| &call.models) {
            let cost = used.cost_usd?;
            paid += cost;
            instead += if *model == planner { cost } else { yardstick(&planner, &used.tokens)? };
        }
        let saved_usd = instead - paid;
        (instead > 0.0).then(|| Saving {
            at_planner_prices_usd: instead,
            saved_usd,
            percent: saved_usd / instead * 100.0,
        })
    }
}

impl Item {
    pub fn status(&self) -> ItemStatus {
        match self.step {
            Step::Planned => ItemStatus::Planned,
            Step::Wait | Step::Stack | Step::Work { is_running: false, .. } => ItemStatus::Queued,
            Step::Work { is_running: true, .. } => ItemStatus::Working,
            Step::Judge { .. } | Step::Rejudge | Step::Grade => ItemStatus::Judging,
            Step::Graded { is_solved: true } => ItemStatus::Solved,
            Step::Graded { is_solved: false } => ItemStatus::Unsolved,
            Step::Review { .. } => ItemStatus::Reviewing,
            Step::Ready => ItemStatus::Ready,
            Step::Land { .. } | Step::Watch { .. } | Step::Retire { .. } => ItemStatus::Merging,
            Step::Merged => ItemStatus::Merged,
            Step::Rejected => ItemStatus::Rejected,
            Step::Capped(_) => ItemStatus::Capped,
            Step::Deferred(_) => ItemStatus::Deferred,
        }
    }

    /// More about its status, for the person.
    pub fn detail(&self) -> Option<&str> {
        self.detail.as_deref()
    }
}
