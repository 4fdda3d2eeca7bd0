//! Which cards a run wants, and what they show.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Ticket;
use super::budget::{self, Budget};
use super::state::{Item, Phase, Run, Step};
use crate::line::judge;
use crate::model::card::{Body, CardKind, Facts, MergeCard, PlanCard, PlannedItem, Question};
use crate::model::plan::Plan;
use crate::model::{Branch, ItemId};
use crate::system::text;

/// One of a run's cards. Two are equal only if they ask the same thing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Asked {
    /// A plan, or its questions.
    Plan(Ticket),
    Merge(ItemId, Ticket),
    /// A worker's or a reviewer's words to the person.
    Stop(ItemId, Ticket),
    /// Whether to merge the pull request that this is the first item of.
    RedChecks(ItemId, Ticket),
    /// With the amount that was reached, in millionths of a dollar.
    Budget(Budget, u64),
}

impl Run {
    /// Every card that may be waiting.
    pub fn questions(&self) -> BTreeSet<Asked> {
        self.questions_while(|_| false)
    }

    /// Every card that should be waiting. Any other should be withdrawn.
    ///
    /// A job that is running asks for no budget: its cost arrives a moment before its result, and
    /// its card would come and go.
    pub fn questions_while(&self, is_running: impl Fn(Ticket) -> bool) -> BTreeSet<Asked> {
        let plan = matches!(self.phase, Phase::Asking(_) | Phase::Proposed(_) | Phase::Offering);
        let plan = plan.then_some(Asked::Plan(self.ticket));
        let ready = self.items.iter().filter(|item| item.step == Step::Ready);
        let merges = ready.map(|item| Asked::Merge(item.spec.id.clone(), item.offer));
        let stopped = self.items.iter().filter(|item| item.asks_the_person());
        let stops = stopped.map(|item| Asked::Stop(item.spec.id.clone(), item.ticket));
        let is_first = |item: &&Arc<Item>| self.companions(item)[0].ticket == item.ticket;
        let red = self.items.iter().filter(|item| item.red_checks().is_some()).filter(is_first);
        let stops =
            stops.chain(red.map(|item| Asked::RedChecks(item.spec.id.clone(), item.ticket)));
        let cost = self.cost();
        let waiting = self.jobs().into_iter().filter(|job| !is_running(job.ticket));
        let reached = waiting.filter_map(|job| self.budget_reached(&job, cost));
        let budgets =
            reached.map(|(budget, amount)| Asked::Budget(budget, (amount * 1e6).round() as u64));
        plan.into_iter().chain(merges).chain(stops).chain(budgets).collect()
    }

    /// The name under which a card keeps its number across restarts.
    pub fn card_key(&self, asked: &Asked) -> String {
        let subject = match asked {
            Asked::Plan(ticket)
            | Asked::Merge(_, ticket)
            | Asked::Stop(_, ticket)
            | Asked::RedChecks(_, ticket) => {
                format!("step/{}", ticket.0)
            }
            Asked::Budget(Budget::Item(id), amount) => format!("item-budget/{id}/{amount}"),
            Asked::Budget(Budget::Run, amount) => format!("run-budget/{amount}"),
            Asked::Budget(Budget::Day(day), amount) => format!("day-budget/{day}/{amount}"),
            Asked::Budget(Budget::Unpriced(model), _) => format!("unpriced/{model}"),
        };
        format!("run/{}/{subject}", self.id)
    }

    /// What a card shows, or `None` if it is no longer wanted.
    pub fn question(&self, asked: &Asked) -> Option<Question> {
        let (kind, item, title, body) = match (asked, &self.phase) {
            (Asked::Plan(_), Phase::Proposed(plan)) => (
                CardKind::Plan,
                None,
                text::one_line(&self.brief.goal),
                Body::Plan(self.plan_card(plan).into()),
            ),
            (Asked::Plan(_), Phase::Asking(plan)) => {
                let (title, facts) = self.planner_card(plan);
                (CardKind::Question, None, title, Body::Facts(facts))
            }
            (Asked::Plan(_), Phase::Offering) => {
                (CardKind::Plan, None, self.brief.goal.clone(), Body::Facts(self.trial_card()?))
            }
            (Asked::Plan(_), _) => return None,
            (Asked::Stop(id, _), _) => {
                let (title, facts) = self.stop_card(self.item(id)?);
                (CardKind::Question, Some(id), title, Body::Facts(facts))
            }
            (Asked::RedChecks(id, _), _) => {
                let title = format!("{id}'s pull request has red checks");
                (CardKind::PullRequest, Some(id), title, Body::Facts(self.item(id)?.red_facts()?))
            }
            (Asked::Merge(id, _), _) => {
                let index = self.index_of(id)?;
                let title = self.items[index].title();
                (
                    self.brief.route.card_kind(),
                    Some(id),
                    title,
                    Body::Merge(self.merge_card(index)?.into()),
                )
            }
            (Asked::Budget(budget, amount), _) => {
                let (item, title, facts) = self.budget_card(budget, *amount as f64 / 1e6);
                (CardKind::Budget, item, title, Body::Facts(facts))
            }
        };
        let (item, repo) = (item.map(ToString::to_string), Some(self.brief.repo.clone()));
        Some(Question { kind, item, title, repo, run: Some(self.id), body })
    }

    fn plan_card(&self, plan: &Plan) -> PlanCard {
        let (brief, project) = (&self.brief, self.planning_project());
        let mut deferrals = self.screen(plan);
        let planned = plan.items.iter().map(|item| PlannedItem {
            check_cmd: project.check(&item.check).map(str::to_owned),
            deferred: deferrals.remove(&item.id).map(|it| (it.reason, it.detail)),
            warnings: judge::doubts_about(&item.accept_cmd),
            item: item.clone(),
        });
        let items: Vec<PlannedItem> = planned.collect();
        let running = items.iter().filter(|planned| planned.deferred.is_none());
        let likely =
            |spec: &crate::model::plan::Item| brief.costs.likely(self.label_of(spec), spec.tier);
        let doubtful_checks = items.iter().filter_map(|planned| planned.check_cmd.as_deref());
        let doubts: BTreeSet<String> = doubtful_checks
            .collect::<BTreeSet<_>>()
            .into_iter()
            .flat_map(judge::doubts_about)
            .collect();
        let unseen = (!brief.unseen.is_empty()).then(|| {
            format!(
                "agents will not see what is uncommitted: {}",
                crate::system::text::some_of(&brief.unseen)
            )
        });
        PlanCard {
            goal: brief.goal.clone(),
            base: brief.base.name.clone(),
            base_sha: brief.base.sha.clone(),
            target: brief.base.target.clone(),
            setup: project.setup.clone(),
            allow: project.allow.clone(),
            opus_keep: plan.opus_keep.clone(),
            warnings: self.all_warnings().into_iter().chain(unseen).chain(doubts).collect(),
            notices: [
                self.brief.in_force_and_on_offer(),
                self.orderings.clone(),
                self.tier_notices(plan),
            ]
            .concat(),
            other_branch: self.offered_branch().cloned(),
            likely_cost_usd: running.map(|planned| likely(&planned.item)).sum(),
            items,
        }
    }

    /// The person's own branch, while the run can still be moved there.
    pub(super) fn offered_branch(&self) -> Option<&Branch> {
        let is_free = self.items.is_empty() && self.brief.after.is_none();
        self.brief.other_branch.as_ref().filter(|_| is_free)
    }

    fn merge_card(&self, index: usize) -> Option<MergeCard> {
        let item = &self.items[index];
        let (order, evidence) = (self.order_for(item)?, item.evidence.as_ref()?);
        let catch_up = item.stack.root_of(&item.base).catch_up_notice();
        let unchecked =
            item.commands.checks.is_empty().then(|| {
                "nothing was checked: the repository has no .claude/director.json".to_owned()
            });
        let before = item.spec.after.iter().filter_map(|id| self.item(id));
        let before = before.filter(|it| !it.has_landed()).map(|it| it.spec.id.to_string());
        let borrowed = item.stack.borrowed.iter().map(|(run, id)| format!("{id} of run {run}"));
        Some(MergeCard {
            action: order.route.action(&order.base.target),
            warnings: catch_up.into_iter().chain(unchecked).chain(self.warnings_of(item)).collect(),
            proof: (!item.is_adopted() && !item.is_revert).then_some(item.commands.proof),
            after: borrowed.chain(before).collect(),
            position: index,
            notices: (item
                .keeps_commits
                .then(|| "its commits land as they are".into())
                .into_iter())
            .chain(self.brief.in_force())
            .collect(),
            branch: order.workspace.branch,
            target: order.base.target,
            base_sha: order.base.sha,
            commit: order.commit,
            message: order.message,
            checks: order.commands.checks,
            accept_cmd: order.commands.accept,
            tests_fail_alone: evidence.tests_fail_alone,
            scope: item.spec.files.clone(),
            files: evidence.files.clone(),
            rounds: item.rounds.clone(),
            reviews: item.reviews.clone(),
            spend: item.calls.iter().sum(),
            setback: item.detail.clone(),
        })
    }

    fn budget_card<'a>(
        &self,
        budget: &'a Budget,
        amount: f64,
    ) -> (Option<&'a ItemId>, String, Facts) {
        let settings = &self.brief.settings;
        let (item, whose, key, more) = match budget {
            Budget::Item(id) => {
                (Some(id), id.to_string(), "item_budget_usd", settings.item_budget_usd)
            }
            Budget::Run => {
                (None, format!("run {}", self.id), "run_budget_usd", settings.run_budget_usd)
            }
            Budget::Day(_) => (None, "today".to_owned(), "day_budget_usd", settings.day_budget_usd),
            Budget::Unpriced(model) => {
                return (None, format!("{model} has no price"), self.unpriced_facts(model));
            }
        };
        let spent =
            item.and_then(|id| self.item(id)).map_or(self.cost(), |item| budget::cost(&item.calls));
        let spender = if item.is_some() { "This item" } else { "This run" };
        let facts = Facts {
            rows: vec![
                ("Goal".into(), self.brief.goal.clone()),
                ("Budget".into(), format!("{} (director.{key})", text::dollars(amount))),
                (spender.into(), format!("{} so far, API-equivalent", text::dollars(spent))),
            ],
            warnings: Vec::new(),
            on_yes: format!("allow another {}", text::dollars(more)),
            on_no: if item.is_some() { "cap the item" } else { "cancel the run" }.into(),
        };
        (item, format!("{whose} has reached its budget of {}", text::dollars(amount)), facts)
    }

    fn unpriced_facts(&self, model: &str) -> Facts {
        let used = self.all_calls().filter_map(|call| call.models.get(model));
        let tokens = text::tokens(used.map(|used| used.tokens.total()).sum());
        Facts {
            rows: vec![
                ("Goal".into(), self.brief.goal.clone()),
                ("Used".into(), format!("{tokens} tokens so far")),
                ("To price it".into(), "add it to prices.toml; 0 for a model that is free".into()),
            ],
            warnings: vec![format!("no budget can stop {model} while it has no price")],
            on_yes: "go on, and do not ask again in this run".into(),
            on_no: "cancel the run".into(),
        }
    }
}

impl Item {
    fn red_facts(&self) -> Option<Facts> {
        let request = self.pull_request.as_ref()?;
        let checks = request.checks.iter().map(|it| (it.bucket.clone(), it.name.clone()));
        let warning = |name| format!("{name} is red; GitHub does not require it");
        Some(Facts {
            rows: [("Address".to_owned(), request.url.clone())].into_iter().chain(checks).collect(),
            warnings: self.red_checks()?.iter().map(warning).collect(),
            on_yes: "merge it all the same".into(),
            on_no: "withdraw the pull request".into(),
        })
    }

    pub(super) fn title(&self) -> String {
        text::one_line(self.message.lines().next().unwrap_or_default())
    }
}
