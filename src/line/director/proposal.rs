//! From a plan to items: its way to the person, and what approving it starts.

use std::sync::Arc;

use super::Ticket;
use super::state::{Item, Phase, Restack, Run, Step, Tries};
use crate::line::judge::{Commands, Scope};
use crate::line::merge;
use crate::model::outcome::Deferral;
use crate::model::plan::{self, Plan, Proof};
use crate::model::protocol::runs::Adoption;
use crate::model::{ItemId, graph};
use crate::system::checkout::Workspace;
use crate::system::text;

impl Run {
    /// Takes a plan that the person has not seen. `--yes` covers a run's first, and no question.
    pub(super) fn take_plan(&mut self, mut plan: Plan) {
        if let Err(problem) = self.arrange(&mut plan) {
            self.fail(format!("the plan cannot be used: {problem}"));
        } else if !plan.questions.is_empty() {
            self.record(
                None,
                format!("{} for you", text::plural(plan.questions.len(), "question")),
            );
            self.enter(Phase::Asking(plan));
        } else if self.brief.yes.is_some() && self.items.is_empty() {
            self.accept(plan);
        } else {
            self.propose(plan);
        }
    }

    /// Gives a plan's items ids of their own and the graph's order. The error names the field.
    pub(super) fn arrange(&self, plan: &mut Plan) -> Result<(), String> {
        self.rename_clashes(plan);
        let is_replaced = |id: &ItemId| plan.items.iter().any(|spec| spec.id == *id);
        let staying = self.items.iter().map(|item| &item.spec).filter(|it| !is_replaced(&it.id));
        let staying: Vec<&plan::Item> = staying.collect();
        plan.validate_beside(&staying)?;
        let all: Vec<&plan::Item> = staying.iter().copied().chain(&plan.items).collect();
        let order = graph::order(all.iter().map(|it| it.link()))?;
        let order = order.into_iter().filter(|at| *at >= staying.len());
        plan.items = order.map(|at| all[at].clone()).collect();
        Ok(())
    }

    /// Puts a plan on a card, unless nothing in it would run. An item that waits goes on by itself.
    pub(super) fn propose(&mut self, plan: Plan) {
        let stopped = self.screen(&plan).into_values().filter(|it| it.reason != Deferral::After);
        if stopped.count() == plan.items.len() {
            // No card has shown their commands.
            self.next_project = None;
            return self.accept(plan);
        }
        let size = text::plural(plan.items.len(), "item");
        self.record(None, format!("a plan of {size} waits for you"));
        self.enter(Phase::Proposed(plan));
    }

    pub(super) fn accept(&mut self, plan: Plan) {
        self.adopt_next_project();
        let mut deferrals = self.screen(&plan);
        for work in plan.opus_keep {
            self.opus_keep.retain(|kept| *kept != work);
            self.opus_keep.push(work);
        }
        for spec in plan.items {
            let deferred = deferrals.remove(&spec.id).filter(|it| it.reason != Deferral::After);
            // Only an item that was deferred can have the same id, and this is its second draft.
            let first_draft = self.index_of(&spec.id);
            if let Some(index) = first_draft.filter(|index| !self.items[*index].is_deferred()) {
                self.record(Some(index), "it has been set going, so its new draft is left out");
                continue;
            }
            let has_history = |index: &usize| {
                let draft = &self.items[*index];
                draft.workspace.is_some()
                    || !draft.calls.is_empty()
                    || !draft.notes.is_empty()
                    || draft.tier != draft.spec.tier
            };
            if let Some(index) = first_draft.filter(has_history) {
                self.take_up(index, spec);
                if deferred.is_some() {
                    self.dispatch(index, deferred);
                }
                continue;
            }
            if let Some(index) = first_draft {
                self.items.remove(index);
            }
            let index = self.add(spec);
            if deferred.is_some() {
                self.dispatch(index, deferred);
            } else if !self.items[index].spec.after.is_empty() {
                self.restack(index, Restack { is_pinned: true, is_whole: false });
            }
        }
        if let Err(problem) = self.sort_items() {
            self.fail(problem);
        } else if self.items.iter().any(|item| item.step == Step::Planned) {
            self.record(None, "checking the base");
            self.enter(Phase::Baseline);
        } else {
            self.enter(Phase::Cooking);
        }
    }

    pub(super) fn adopt_next_project(&mut self) {
        if let Some(project) = self.next_project.take() {
            Arc::make_mut(&mut self.brief).project = *project;
        }
    }

    /// Takes a finished branch as the run's one item. Every check must pass on it.
    pub(super) fn adopt(&mut self, adoption: Adoption) {
        let Adoption { name, goal, branch, worktree, warnings, expendable, .. } = adoption;
        let index = self.add(plan::Item::new(name, goal, vec![Scope::EVERYTHING.to_owned()]));
        let checks = self.brief.project.checks.values().cloned().collect();
        let item = self.item_mut(index);
        item.commands = Commands { checks, accept: None, proof: Proof::Accept };
        (item.warnings, item.expendable) = (warnings, Some(expendable));
        (item.keeps_commits, item.skips_review) = (adoption.keeps_commits, adoption.skips_review);
        (item.workspace, item.is_furnished) = (Some(Workspace { branch, worktree }), true);
        self.move_to(index, Step::Judge { recheck: true }, None);
        self.enter(Phase::Cooking);
    }

    pub(super) fn add(&mut self, spec: plan::Item) -> usize {
        let ticket = self.new_ticket();
        self.items.push(Arc::new(self.item_for(spec, ticket)));
        self.items.len() - 1
    }

    pub(super) fn commands_for(&self, spec: &plan::Item) -> Commands {
        let checks = self.brief.project.check(&spec.check).map(str::to_owned).into_iter().collect();
        Commands { checks, accept: spec.accept().map(str::to_owned), proof: spec.proof }
    }

    pub(super) fn item_for(&self, spec: plan::Item, ticket: Ticket) -> Item {
        Item {
            commands: self.commands_for(&spec),
            base: self.brief.base.clone(),
            stack: self.brief.stack.clone(),
            on: Vec::new(),
            restack: None,
            carried: None,
            conflicted: Vec::new(),
            left_at: None,
            by_hand: Vec::new(),
            denied: Vec::new(),
            conversation: None,
            is_dismissed: false,
            is_unseen: false,
            is_revert: false,
            skips_review: false,
            keeps_commits: false,
            entry: None,
            tier: spec.tier,
            step: Step::Planned,
            ticket,
            tries: Tries::default(),
            workspace: None,
            is_furnished: false,
            commit: None,
            evidence: None,
            passed: None,
            sent_back: None,
            rounds: Vec::new(),
            reviews: Vec::new(),
            notes: Vec::new(),
            feedback: None,
            detail: None,
            warnings: Vec::new(),
            expendable: None,
            calls: Vec::new(),
            budget_raise: 0.0,
            message: merge::message_for(&spec),
            offer: ticket,
            merged_as: None,
            pull_request: None,
            spec,
        }
    }
}
