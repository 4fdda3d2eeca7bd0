//! What the person's answer to a card does.

use std::sync::Arc;

use super::cards::Asked;
use super::event::Refusal;
use super::state::{Ending, Phase, Run, Step};
use crate::line::merge::{Base, Route};
use crate::model::ItemId;
use crate::model::card::Answer;
use crate::model::config::document;
use crate::model::consent::Person;
use crate::model::graph::Ancestry;
use crate::model::plan::{MESSAGE_LIMIT, Plan};

impl Refusal {
    pub(super) fn void() -> Self {
        Self("what that card asked has changed, so the answer is void".into())
    }

    pub(super) fn unfit(card: &str) -> Self {
        Self(format!("that is not an answer to {card} card"))
    }
}

impl Run {
    pub(super) fn answer(
        &mut self,
        asked: Asked,
        answer: Answer,
        person: Person,
    ) -> Result<(), Refusal> {
        if !self.questions().contains(&asked) {
            return Err(Refusal::void());
        }
        let index_of = |id| self.index_of(id).ok_or_else(Refusal::void);
        match (&asked, &self.phase) {
            (Asked::Plan(_), Phase::Proposed(plan)) => self.answer_plan(plan.clone(), answer),
            (Asked::Plan(_), Phase::Asking(plan)) => self.answer_planner(plan.clone(), answer),
            (Asked::Plan(_), Phase::Offering) => self.answer_trial(&answer),
            (Asked::Plan(_), _) => Err(Refusal::void()),
            (Asked::Merge(..), _) if answer == Answer::Approve => {
                self.approve_merges(&[asked], person)
            }
            (Asked::Merge(id, _), _) => self.answer_merge(index_of(id)?, answer),
            (Asked::RedChecks(id, _), _) => self.answer_red_checks(index_of(id)?, &answer),
            (Asked::Stop(id, _), _) => self.answer_stop(index_of(id)?, answer),
            (Asked::Budget(budget, _), _) => match answer {
                Answer::Approve | Answer::Decline => {
                    self.settle_budget(budget, answer == Answer::Approve);
                    Ok(())
                }
                _ => Err(Refusal::unfit("a budget")),
            },
        }
    }

    fn answer_plan(&mut self, plan: Plan, answer: Answer) -> Result<(), Refusal> {
        match answer {
            Answer::Approve => {
                self.record(None, "you approved the plan");
                self.accept(plan);
            }
            Answer::Decline => self.decline(plan),
            Answer::SendBack(note) => {
                self.record(None, format!("you sent the plan back: {note}"));
                self.enter(Phase::Planning { sent_back: Some((plan, note)) });
            }
            Answer::DropItem(id) => self.drop_item(plan, &id)?,
            Answer::EditPlan(text) => {
                let file = "the edited plan";
                let mut plan: Plan = document::parse(&text, document::Json, file)
                    .map_err(|it| Refusal(it.to_string()))?;
                plan.questions.clear();
                self.arrange(&mut plan).map_err(|problem| Refusal(format!("{file}: {problem}")))?;
                self.record(None, "you edited the plan");
                self.orderings.clear();
                self.propose(plan);
            }
            Answer::SwitchBranch => self.switch_branch(plan)?,
            Answer::EditMessage(_) | Answer::ApproveWith(_) => {
                return Err(Refusal::unfit("a plan"));
            }
        }
        Ok(())
    }

    /// What builds on it goes too.
    fn drop_item(&mut self, mut plan: Plan, id: &ItemId) -> Result<(), Refusal> {
        let ancestry = Ancestry::of(plan.items.iter().map(|item| item.link()));
        let goes = |spec: &mut crate::model::plan::Item| {
            spec.id == *id || ancestry.builds_on(&spec.id, id)
        };
        if plan.items.iter().all(|spec| spec.id != *id) {
            return Err(Refusal(format!("the plan has no item `{id}`")));
        }
        let gone: Vec<String> =
            plan.items.extract_if(.., goes).map(|it| it.id.to_string()).collect();
        self.record(None, format!("you dropped {} from the plan", gone.join(", ")));
        self.arrange(&mut plan).map_err(Refusal)?;
        self.propose(plan);
        Ok(())
    }

    fn switch_branch(&mut self, plan: Plan) -> Result<(), Refusal> {
        let branch = self.offered_branch().cloned();
        let target = branch.ok_or_else(|| Refusal("the card offers no other branch".into()))?;
        self.record(None, format!("you moved the plan to {target}"));
        let brief = Arc::make_mut(&mut self.brief);
        brief.base = Base { name: target.full_ref(), target, remote: None, ..brief.base.clone() };
        (brief.route, brief.other_branch) = (Route::Local, None);
        // They were about the base that it had.
        self.warnings.clear();
        self.enter(Phase::Footing(Some(plan)));
        Ok(())
    }

    pub(super) fn decline(&mut self, plan: Plan) {
        self.record(None, "you declined the plan");
        self.next_project = None;
        if self.items.is_empty() {
            self.ending = Some(Ending::Declined);
            self.opus_keep = plan.opus_keep;
            for spec in plan.items {
                let index = self.add(spec);
                self.move_to(index, Step::Rejected, None);
            }
        }
        self.enter(Phase::Cooking);
    }

    fn answer_merge(&mut self, index: usize, answer: Answer) -> Result<(), Refusal> {
        match answer {
            Answer::Decline => {
                self.record(Some(index), "you declined it; its worktree stays");
                self.move_to(index, Step::Rejected, None);
                self.follow_graph();
                // The warm checkout is kept only for merges to come.
                if self.phase == Phase::Resting && !self.has_merges_to_come() {
                    self.enter(Phase::Cleanup);
                }
            }
            Answer::SendBack(note) => self.retry(index, Some(note), None)?,
            Answer::EditMessage(message) => {
                let message = message.replace("\r\n", "\n").trim().to_owned();
                if message.is_empty() || message.len() > MESSAGE_LIMIT || message.contains('\0') {
                    return Err(Refusal(
                        "a commit message must be text, neither blank nor over 64 KiB".into(),
                    ));
                }
                self.item_mut(index).message = message;
                self.record(Some(index), "you edited the commit message");
                self.offer(index);
            }
            _ => return Err(Refusal::unfit("a merge")),
        }
        Ok(())
    }
}
