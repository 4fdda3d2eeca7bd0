//! What follows from a finished job: the rounds, the escalation and the caps.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::TimeDelta;

use super::Ticket;
use super::event::{Delivery, Footing, Outcome, Stint, add_new};
use super::state::{Ending, Item, Phase, Run, Step, Tries};
use crate::agents::Interruption;
use crate::line::judge::{Deferred, Judgment};
use crate::line::merge::Setback;
use crate::model::ItemId;
use crate::model::outcome::{Cap, Hold, Rejection};
use crate::model::plan::{Plan, Tier, Verdict};
use crate::model::report::Round;

pub(super) const TRIES_PER_TIER: u32 = 2;
pub(super) const ROUND_LIMIT: u32 = 5;
const REVISION_LIMIT: u32 = 2;
/// A reviewer that gives no verdict is asked once more.
const SILENCE_LIMIT: u32 = 2;
const BACKOFF_DOUBLINGS: u32 = 5;
const MACHINE_RETRY: TimeDelta = TimeDelta::seconds(3);

impl Run {
    pub(super) fn advance(&mut self, ticket: Ticket, outcome: Outcome) {
        if let Some(rehearsal) = self.rehearsal.as_mut().filter(|it| it.ticket == ticket) {
            // However it ended, a landing checks whatever is not known to pass.
            rehearsal.is_done = true;
        } else if ticket == self.ticket {
            self.advance_phase(outcome);
        } else if let Some(index) = self.holder_of(ticket) {
            self.advance_item(index, outcome);
        }
    }

    fn advance_phase(&mut self, outcome: Outcome) {
        match (&self.phase, outcome) {
            (Phase::Footing(plan), Outcome::Footed(footing)) => self.footed(plan.clone(), footing),
            (Phase::Scouting, Outcome::Scouted(cases)) => self.scouted(cases),
            (Phase::Planning { .. }, Outcome::Planned(plan)) if self.trial.is_some() => {
                self.drafted(plan)
            }
            // The drafts so far have been paid for.
            (Phase::Planning { .. }, Outcome::Broke(why)) if self.trial.is_some() => {
                self.record(None, format!("the planner failed on a case: {why}"));
                self.drafted(Plan::default())
            }
            (Phase::Planning { .. }, Outcome::Planned(plan)) => {
                let plan = self.order_overlaps(plan);
                let plan = self.choose_tiers(plan);
                self.take_plan(plan);
            }
            (Phase::Planning { .. }, Outcome::Interrupted(why)) => self.interrupt(why),
            (_, Outcome::Held(cause)) => self.hold_for_the_machine(self.ticket, cause),
            (Phase::Baseline, Outcome::Baselined { deferred, compose_projects }) => {
                self.compose_projects.extend(compose_projects);
                self.start_cooking(deferred);
            }
            (Phase::Cleanup, Outcome::CleanedUp { warnings }) => self.rest(warnings),
            (Phase::Cleanup, Outcome::Broke(why)) => {
                self.rest(vec![format!("cleanup failed: {why}")])
            }
            (_, Outcome::Broke(why)) => self.fail(why),
            (phase, outcome) => self.fail(format!("{outcome:?} does not fit {phase:?}")),
        }
    }

    fn footed(&mut self, plan: Option<Plan>, Footing { base, stack, warnings }: Footing) {
        self.record(None, format!("building on {}", base.sha.short()));
        let brief = Arc::make_mut(&mut self.brief);
        (brief.base, brief.stack) = (base, stack);
        add_new(&mut self.warnings, warnings);
        match plan {
            Some(plan) => self.take_plan(plan),
            None => self.enter(Phase::Planning { sent_back: None }),
        }
    }

    fn start_cooking(&mut self, mut deferred: BTreeMap<ItemId, Deferred>) {
        for index in 0..self.items.len() {
            if self.items[index].step == Step::Planned {
                let why_not = deferred.remove(&self.items[index].spec.id);
                self.dispatch(index, why_not);
            }
        }
        self.enter(Phase::Cooking);
    }

    /// Hands an item to a worker, unless its baseline says otherwise.
    pub(super) fn dispatch(&mut self, index: usize, deferred: Option<Deferred>) {
        let Some(Deferred { reason, detail }) = deferred else {
            return self.move_to(index, Step::WORK, None);
        };
        self.record(Some(index), format!("deferred: {}", reason.words().1));
        self.move_to(index, Step::Deferred(reason), Some(detail));
    }

    fn rest(&mut self, warnings: Vec<String>) {
        add_new(&mut self.warnings, warnings);
        self.enter(Phase::Resting);
    }

    /// Ends the planning or the baseline. Items from an earlier plan go on.
    pub(super) fn fail(&mut self, why: String) {
        for index in 0..self.items.len() {
            if self.items[index].step == Step::Planned {
                self.cap(index, Cap::Error, why.clone());
            }
        }
        self.record(None, why.clone());
        self.ending = Some(Ending::Failed(why));
        self.enter(Phase::Cooking);
    }

    fn advance_item(&mut self, index: usize, outcome: Outcome) {
        match (self.items[index].step.clone(), outcome) {
            (_, Outcome::Interrupted(why)) => {
                self.item_mut(index).lay_down();
                self.interrupt(why);
            }
            (_, Outcome::Held(cause)) => {
                self.item_mut(index).lay_down();
                self.hold_for_the_machine(self.items[index].ticket, cause);
            }
            (Step::Stack, Outcome::Stacked(Ok(restacked))) => self.stacked(index, restacked),
            (Step::Stack, Outcome::Stacked(Err(why))) => self.cap(index, Cap::Conflict, why),
            (Step::Work { .. }, Outcome::Worked(stint)) => self.worked(index, stint),
            (step @ (Step::Judge { .. } | Step::Rejudge), Outcome::Judged(judgment)) => {
                self.judged(index, &step, judgment)
            }
            (Step::Grade, Outcome::Graded { is_solved, detail }) => {
                self.graded(index, is_solved, detail)
            }
            (Step::Review { .. }, Outcome::PassedByPanel) => self.passed_by_panel(index),
            (Step::Review { recheck, .. }, Outcome::Reviewed(Ok(verdict))) => {
                self.reviewed(index, recheck, verdict)
            }
            (Step::Review { recheck, silences }, Outcome::Reviewed(Err(why))) => {
                if silences + 1 < SILENCE_LIMIT {
                    self.record(Some(index), "the reviewer gave no verdict; asking again");
                    self.move_to(
                        index,
                        Step::Review { recheck, silences: silences + 1 },
                        Some(why),
                    );
                } else {
                    self.cap(index, Cap::NoReview, why);
                }
            }
            (Step::Land { .. } | Step::Watch { .. }, Outcome::Delivered(fates)) => {
                let job = self.items[index].ticket;
                fates.into_iter().for_each(|(ticket, fate)| self.delivered(job, ticket, fate));
            }
            (Step::Land { .. }, Outcome::Broke(why)) => {
                let ticket = self.items[index].ticket;
                self.delivered(ticket, ticket, Delivery::NotLanded(Setback::Blocked(why)));
            }
            (Step::Retire { .. }, Outcome::Retired { kept }) => self.merged(index, kept),
            (Step::Retire { .. }, Outcome::Broke(why)) => self.merged(index, Some(why)),
            (_, Outcome::Broke(why)) => self.cap(index, Cap::Error, why),
            (step, outcome) => {
                self.cap(index, Cap::Error, format!("{outcome:?} does not fit {step:?}"))
            }
        }
    }

    fn worked(&mut self, index: usize, stint: Stint) {
        let Stint { failure, blocked, denied, conversation } = stint;
        self.backoffs = 0;
        let item = self.item_mut(index);
        // What a worker has touched is no longer the person's own, nor only what code made.
        (item.denied, item.left_at, item.skips_review) = (denied, None, false);
        item.conversation = conversation;
        match (blocked, failure) {
            // It did as it was asked, so that costs no try.
            (Some(words), _) => {
                let (rejected, detail) = (Some(Rejection::Blocked), Some(words.clone()));
                item.rounds.push(Round { tier: item.tier, rejected, detail });
                self.cap(index, Cap::Blocked, words);
            }
            (None, Some(detail)) => self.reject(index, Rejection::AgentFailed, detail),
            (None, None) => self.move_to(index, Step::Judge { recheck: false }, None),
        }
    }

    fn judged(&mut self, index: usize, step: &Step, judgment: Judgment) {
        let recheck = *step == Step::Judge { recheck: true };
        let evidence = match judgment {
            Judgment::Passed(evidence) => evidence,
            Judgment::Rejected { commit, reason, detail } => {
                self.item_mut(index).commit = commit;
                let why = format!("{}: {detail}", reason.words().1);
                return match step {
                    Step::Rejudge => {
                        self.mend(index, format!("On the base that it has now, {why}"))
                    }
                    _ if recheck => self.cap(index, Cap::Recheck, why),
                    _ => self.reject(index, reason, detail),
                };
            }
        };
        self.record(Some(index), format!("{} passed its checks", evidence.commit.short()));
        if *step == (Step::Judge { recheck: false }) {
            self.end_round(index, None);
        }
        let is_baseline = self.contestant_of(&self.items[index]).is_some_and(|it| it.is_baseline());
        let item = self.item_mut(index);
        (item.commit, item.by_hand) = (Some(evidence.commit.clone()), evidence.by_hand.clone());
        (item.evidence, item.conflicted) = (Some(evidence), Vec::new());
        if is_baseline || item.skips_review || item.passed == item.commit {
            item.passed = item.commit.clone();
            self.offer(index);
        } else {
            self.move_to(index, Step::Review { recheck, silences: 0 }, None);
        }
    }

    /// Has a worker mend what a new base broke. That is not the work's fault, so its tries are fresh.
    pub(super) fn mend(&mut self, index: usize, feedback: String) {
        self.record(Some(index), "it needs a worker again on its new base");
        let item = self.item_mut(index);
        (item.tries, item.passed, item.feedback) = (Tries::default(), None, Some(feedback));
        self.move_to(index, Step::WORK, None);
    }

    fn end_round(&mut self, index: usize, rejection: Option<(Rejection, String)>) {
        let item = self.item_mut(index);
        let (rejected, detail) = rejection.unzip();
        item.rounds.push(Round { tier: item.tier, rejected, detail });
        item.tries.rounds += 1;
        item.tries.failures += u32::from(rejected.is_some());
        item.feedback = None;
    }

    fn reject(&mut self, index: usize, reason: Rejection, detail: String) {
        let why = format!("{}: {detail}", reason.words().1);
        self.end_round(index, Some((reason, detail)));
        self.record(
            Some(index),
            format!("round {} rejected: {}", self.items[index].rounds.len(), reason.words().1),
        );
        let item = self.item_mut(index);
        item.feedback = Some(format!("It was rejected as `{reason}`, because {why}"));
        let tier_is_spent = item.tries.failures >= TRIES_PER_TIER;
        if tier_is_spent && (item.tier != Tier::Haiku || item.entry.is_some()) {
            return self.cap(index, Cap::Retries, why);
        }
        if item.tries.rounds >= ROUND_LIMIT {
            return self.cap(index, Cap::Rounds, why);
        }
        if tier_is_spent {
            (item.tier, item.tries.failures) = (Tier::Sonnet, 0);
            self.record(Some(index), "passed up from haiku to sonnet");
        }
        self.move_to(index, Step::WORK, None);
    }

    fn reviewed(&mut self, index: usize, recheck: bool, verdict: Verdict) {
        self.backoffs = 0;
        let findings: Vec<String> = verdict.blocking.iter().map(ToString::to_string).collect();
        let (passes, objection) = (verdict.passes(), verdict.objection().map(str::to_owned));
        self.record(
            Some(index),
            if passes { "the reviewer passed it" } else { "the reviewer sent it back" },
        );
        let item = self.item_mut(index);
        item.reviews.push(verdict);
        if passes {
            (item.passed, item.sent_back) = (item.commit.clone(), None);
            return self.offer(index);
        }
        item.sent_back = item.commit.clone();
        if let Some(words) = objection {
            return self.cap(index, Cap::Objection, words);
        }
        item.tries.revisions += 1;
        if recheck || item.tries.revisions >= REVISION_LIMIT {
            self.cap(index, Cap::Review, findings.join("\n"));
        } else if item.tries.rounds >= ROUND_LIMIT {
            self.cap(index, Cap::Rounds, findings.join("\n"));
        } else {
            self.move_to(index, Step::WORK, None);
        }
    }

    fn passed_by_panel(&mut self, index: usize) {
        let story = "the promoted panel passed it; the senior reviewer did not see it";
        self.record(Some(index), story);
        let item = self.item_mut(index);
        item.warnings.push(story.to_owned());
        item.reviews.push(Verdict::bare(true));
        (item.passed, item.sent_back) = (item.commit.clone(), None);
        self.offer(index);
    }

    /// Raises a new merge card for the item.
    pub(super) fn offer(&mut self, index: usize) {
        if self.trial.is_some() {
            return self.move_to(index, Step::Grade, None);
        }
        self.move_to(index, Step::Ready, None);
        let item = self.item_mut(index);
        item.offer = item.ticket;
    }

    fn merged(&mut self, index: usize, kept: Option<String>) {
        self.move_to(index, Step::Merged, kept.map(|why| format!("its worktree was kept: {why}")));
    }

    pub(super) fn cap(&mut self, index: usize, cap: Cap, detail: String) {
        if self.trial.is_some() && cap.is_the_works() {
            return self.graded(index, false, detail);
        }
        self.record(Some(index), format!("capped: {}", cap.words().1));
        self.move_to(index, Step::Capped(cap), Some(detail).filter(|detail| !detail.is_empty()));
    }

    /// The job keeps its ticket, so it is simply started again once the hold is over.
    fn interrupt(&mut self, why: Interruption) {
        let hold = match why {
            Interruption::Limit { resets: Some(until) } if until > self.updated => {
                Hold::Limit { until }
            }
            Interruption::Limit { .. } => Hold::Limit { until: self.back_off() },
            Interruption::Overload => Hold::Overload { until: self.back_off() },
            Interruption::Stop { fix } => Hold::Stopped { fix },
            // What it spent has reached a budget, and that raises the card.
            Interruption::Budget => return,
        };
        self.hold_on(hold);
    }

    fn hold_for_the_machine(&mut self, job: Ticket, cause: String) {
        let hold = Hold::Machine { cause, until: self.updated + MACHINE_RETRY };
        if !self.is_retrying() {
            self.record(None, hold.to_string());
        }
        (self.outlook.machine, self.outlook.held) = (Some(hold), Some(job));
    }

    fn back_off(&mut self) -> chrono::DateTime<chrono::Utc> {
        let wait =
            self.brief.settings.backoff.saturating_mul(1 << self.backoffs.min(BACKOFF_DOUBLINGS));
        // Workers that fail together are one failure.
        self.backoffs += u32::from(self.outlook.wait.is_none());
        self.updated + TimeDelta::from_std(wait).unwrap_or(TimeDelta::MAX).min(TimeDelta::days(1))
    }
}

impl Item {
    /// Its job has ended with no result, and will be started again.
    fn lay_down(&mut self) {
        if let Step::Work { is_running, .. } = &mut self.step {
            *is_running = false;
        }
    }
}
