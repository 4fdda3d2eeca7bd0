//! From approved merge cards to a train, and what becomes of its items.

use std::collections::HashMap;
use std::sync::Arc;

use super::Ticket;
use super::cards::Asked;
use super::event::{Delivery, Refusal};
use super::state::{Item, Phase, Rehearsal, Run, Step};
use crate::line::merge::pull_request::Pushed;
use crate::line::merge::watcher::Course;
use crate::line::merge::{Car, Order, Route, Setback};
use crate::model::card::Answer;
use crate::model::consent::Person;
use crate::model::outcome::Cap;
use crate::model::report::PullRequest;
use crate::model::{ItemId, Sha};

impl Item {
    /// Names its present step.
    pub fn ticket(&self) -> Ticket {
        self.ticket
    }

    pub fn has_landed(&self) -> bool {
        self.merged_as.is_some()
    }

    /// Its open pull request's branch.
    pub fn pushed(&self) -> Option<Pushed> {
        let Step::Watch { order, candidate, head, .. } = &self.step else { return None };
        let first = Pushed::first(order, candidate);
        Some(Pushed { head: head.clone().unwrap_or(first.head), ..first })
    }

    /// The branch of its pull request, while that is being brought up to date.
    pub fn catches_up(&self) -> Option<&Pushed> {
        let Step::Land { replaces, .. } = &self.step else { return None };
        replaces.as_ref()
    }

    /// The checks of its pull request that the person is asked about.
    pub fn red_checks(&self) -> Option<&[String]> {
        match &self.step {
            Step::Watch { course: Course::Asking(checks), .. } => Some(checks),
            _ => None,
        }
    }

    /// Whether its pull request is open, and is for people to merge.
    pub fn is_left_to_people(&self) -> bool {
        matches!(&self.step, Step::Watch { order, course: Course::Merge, .. }
            if matches!(order.route, Route::PullRequest { only_opens: true, .. }))
    }
}

impl Run {
    /// Exactly what the item's merge card offers.
    pub fn order_for(&self, item: &Item) -> Option<Order> {
        Some(Order {
            workspace: item.workspace.clone()?,
            commit: item.passed.clone()?,
            base: item.base.clone(),
            message: item.message.clone(),
            commands: item.commands.clone(),
            route: self.brief.route.clone(),
            stack: item.stack.clone(),
            keeps_commits: item.keeps_commits,
        })
    }

    /// The ready items that `is_chosen` takes, with what their cards offer.
    pub fn waiting_orders(&self, is_chosen: impl Fn(&ItemId) -> bool) -> Vec<(&Item, Order)> {
        let ready = self.items.iter().filter(|it| it.step == Step::Ready && is_chosen(&it.spec.id));
        ready.filter_map(|item| Some((&**item, self.order_for(item)?))).collect()
    }

    /// A train of these items, which are in the run's order.
    pub fn cars<'a>(&self, items: &[(&'a Item, &'a Order)]) -> Vec<Car<'a>> {
        let positions: HashMap<&ItemId, usize> =
            items.iter().map(|it| &it.0.spec.id).zip(0..).collect();
        let car = |(item, order): &(&'a Item, &'a Order)| {
            let ancestors = self.ancestors(item).into_iter();
            let builds_on =
                ancestors.filter_map(|it| positions.get(&it.spec.id).copied()).collect();
            Car { id: &item.spec.id, order, builds_on }
        };
        items.iter().map(car).collect()
    }

    /// Approves the items of these cards. One whose predecessor stays behind keeps its card.
    pub(super) fn approve_merges(
        &mut self,
        cards: &[Asked],
        person: Person,
    ) -> Result<(), Refusal> {
        let waiting = self.questions();
        if !cards.iter().all(|card| matches!(card, Asked::Merge(..)) && waiting.contains(card)) {
            return Err(Refusal::void());
        }
        let (batch, mut is_any_taken, mut refusal) = (Some(self.new_ticket()), false, None);
        for index in 0..self.items.len() {
            let item = self.items[index].clone();
            if !cards.contains(&Asked::Merge(item.spec.id.clone(), item.offer)) {
                continue;
            }
            let goes_first = |other: &Item| match other.step {
                // Pull requests land in no order of kitchen's.
                Step::Land { batch: its, .. } => its == batch || self.brief.route == Route::Local,
                _ => other.has_landed(),
            };
            let mut before = item.spec.after.iter().filter_map(|id| self.item(id));
            if let Some(behind) = before.find(|other| !goes_first(other)) {
                let why = Setback::WaitsFor(behind.spec.id.to_string()).to_string();
                refusal = Some(format!("{} was not merged: {why}; approve both", item.spec.id));
                self.item_mut(index).detail = Some(why);
                continue;
            }
            let order = self.order_for(&item).ok_or_else(Refusal::void)?;
            self.record(Some(index), format!("you approved {}", order.commit.short()));
            let order = person.approve(order);
            self.move_to(index, Step::Land { order, candidate: None, batch, replaces: None }, None);
            is_any_taken = true;
        }
        refusal.filter(|_| !is_any_taken).map_or(Ok(()), |why| Err(Refusal(why)))
    }

    /// The items that go together with `first`: those of its train, or of its pull request.
    pub fn companions(&self, first: &Item) -> Vec<&Arc<Item>> {
        let goes_along = |item: &&Arc<Item>| match (&first.step, &item.step) {
            (Step::Land { batch, .. }, Step::Land { batch: its, .. }) => {
                let is_of_the_batch = batch.is_some() && batch == its;
                item.ticket == first.ticket || is_of_the_batch || self.brief.route == Route::Local
            }
            (Step::Watch { candidate, .. }, Step::Watch { candidate: its, .. }) => candidate == its,
            _ => false,
        };
        self.items.iter().filter(goes_along).collect()
    }

    pub(super) fn note_candidates(&mut self, commits: Vec<(Ticket, Sha)>) {
        for (ticket, commit) in commits {
            if let Some(index) = self.holder_of(ticket)
                && let Step::Land { candidate, .. } = &mut self.item_mut(index).step
            {
                *candidate = Some(commit);
            }
        }
    }

    pub(super) fn note_request(&mut self, index: usize, seen: &PullRequest) {
        let tickets: Vec<Ticket> =
            self.companions(&self.items[index]).iter().map(|item| item.ticket).collect();
        for item in self.items.iter_mut().filter(|item| tickets.contains(&item.ticket)) {
            Arc::make_mut(item).pull_request = Some(seen.clone());
        }
    }

    /// `job` is the ticket of the train or the pull request that it was part of.
    pub(super) fn delivered(&mut self, job: Ticket, ticket: Ticket, delivery: Delivery) {
        let Some(index) = self.holder_of(ticket) else { return };
        let (Step::Land { order, .. } | Step::Watch { order, .. }) = self.items[index].step.clone()
        else {
            return;
        };
        match delivery {
            Delivery::Opened { pushed: Pushed { head, commit }, url } => {
                self.record(Some(index), format!("opened {url}"));
                self.item_mut(index).pull_request = Some(PullRequest { url, checks: Vec::new() });
                let (head, course) = (Some(head), Course::Merge);
                self.move_to(index, Step::Watch { order, candidate: commit, head, course }, None);
            }
            Delivery::Landed(commit) => {
                let target = &order.base.target;
                self.record(Some(index), format!("merged into {target} as {}", commit.short()));
                self.item_mut(index).merged_as = Some(commit);
                self.move_to(index, Step::Retire { order }, None);
            }
            Delivery::NotLanded(setback) => self.set_back(job, index, setback),
        }
    }

    fn set_back(&mut self, job: Ticket, index: usize, setback: Setback) {
        let why = setback.to_string();
        match setback {
            // Approving it again would open a second one.
            Setback::Blocked(_) if self.items[index].catches_up().is_some() => {
                let why = format!("it is still open, and could not be brought up to date: {why}");
                self.cap(index, Cap::PullRequest, why);
            }
            // Nothing about the item has changed, so the same card comes back.
            Setback::Blocked(_) | Setback::WaitsFor(_) => {
                self.record(Some(index), format!("not merged: {why}"));
                self.move_to(index, Step::Ready, Some(why));
            }
            Setback::BranchMoved(_) => {
                self.record(Some(index), why.clone());
                self.recheck(index, Some(why));
            }
            Setback::Conflict(_) => self.cap(index, Cap::Conflict, why),
            Setback::RedTogether(_) => self.cap(index, Cap::RedTogether, why),
            Setback::PullRequest(_) => self.cap(index, Cap::PullRequest, why),
            Setback::Red(checks) => self.set_course(index, Course::Asking(checks), Some(why)),
            Setback::Behind => {
                let item = &self.items[index];
                let (Step::Watch { order, .. }, replaces) = (item.step.clone(), item.pushed())
                else {
                    return;
                };
                self.record(Some(index), why);
                self.move_to(
                    index,
                    Step::Land { order, candidate: None, batch: Some(job), replaces },
                    None,
                );
            }
        }
    }

    /// Goes back to following each pull request that is being brought up to date.
    pub(super) fn call_off_catching_up(&mut self) {
        for index in 0..self.items.len() {
            if let Step::Land { order, replaces: Some(old), .. } = self.items[index].step.clone() {
                let (candidate, head, course) = (old.commit, Some(old.head), Course::Merge);
                self.move_to(index, Step::Watch { order, candidate, head, course }, None);
            }
        }
    }

    fn set_course(&mut self, index: usize, new: Course, detail: Option<String>) {
        if let Step::Watch { order, candidate, head, .. } = self.items[index].step.clone() {
            self.move_to(index, Step::Watch { order, candidate, head, course: new }, detail);
        }
    }

    /// Gives the person's word to the whole of an item's pull request.
    pub(super) fn steer_request(&mut self, index: usize, course: Course) {
        let story = match course {
            Course::Withdraw => "withdrawing its pull request",
            _ => "merging over the red checks",
        };
        let companions = self.companions(&self.items[index]).into_iter();
        for index in companions.filter_map(|it| self.holder_of(it.ticket)).collect::<Vec<_>>() {
            self.record(Some(index), story);
            self.set_course(index, course.clone(), None);
        }
    }

    pub(super) fn answer_red_checks(
        &mut self,
        index: usize,
        answer: &Answer,
    ) -> Result<(), Refusal> {
        let red = self.items[index].red_checks().ok_or_else(Refusal::void)?.to_vec();
        match answer {
            Answer::Approve => self.steer_request(index, Course::MergeOver(red)),
            Answer::Decline => self.steer_request(index, Course::Withdraw),
            _ => return Err(Refusal::unfit("this")),
        }
        Ok(())
    }

    /// Asks for a new rehearsal when other commits wait than the last one had.
    ///
    /// One that is under way goes on if all of it is approved, since the landing needs its answer.
    pub(super) fn plan_rehearsal(&mut self) {
        let commits_at = |is_at: fn(&Step) -> bool| -> Vec<Sha> {
            let items = self.items.iter().filter(|item| is_at(&item.step));
            items.filter_map(|item| item.passed.clone()).collect()
        };
        let is_of =
            |commits: &[Sha]| self.rehearsal.as_ref().is_some_and(|it| it.commits == commits);
        if self.phase != Phase::Resting {
            if self.rehearsal.is_some() && !is_of(&commits_at(|it| matches!(it, Step::Land { .. })))
            {
                self.rehearsal = None;
            }
            return;
        }
        let commits = commits_at(|step| *step == Step::Ready);
        let is_wanted = self.brief.settings.check_ahead && self.brief.route == Route::Local;
        if !is_wanted || commits.is_empty() {
            self.rehearsal = None;
        } else if !is_of(&commits) {
            self.rehearsal = Some(Rehearsal { ticket: self.new_ticket(), commits, is_done: false });
        }
    }
}
