//! What the person can do to one item: retry, recheck, redo, stop, edit or revert it.

use std::path::Path;

use super::event::Refusal;
use super::state::{Item, Phase, Restack, Run, Step, Tries};
use crate::line::judge::Commands;
use crate::line::merge;
use crate::line::merge::watcher::Course;
use crate::model::ItemId;
use crate::model::config::document;
use crate::model::outcome::Cap;
use crate::model::plan::{self, Plan, Proof, Tier};

/// What the person's editor made of an item's JSON.
pub fn edited_item(original: &plan::Item, text: &str) -> Result<plan::Item, String> {
    let edited: plan::Item =
        document::parse(text, document::Json, "the edited item").map_err(|it| it.to_string())?;
    if edited.id != original.id {
        Err(format!("the edited item: `id` must stay `{}`", original.id))
    } else if edited == *original {
        Err("the item was not changed; `kitchen runs retry` sets it going as it is".into())
    } else {
        Ok(edited)
    }
}

impl Run {
    pub(super) fn retry(
        &mut self,
        index: usize,
        note: Option<String>,
        tier: Option<Tier>,
    ) -> Result<(), Refusal> {
        let note = note.filter(|note| !note.trim().is_empty());
        let item = &self.items[index];
        if item.step.is_cooking() && note.is_none() && tier.is_none() {
            let (id, status) = (&item.spec.id, item.status());
            return Err(Refusal(format!("{id} is {status}; a note or a tier restarts it")));
        }
        self.may_change(index)?;
        let item = self.item_mut(index);
        if note.is_some() || tier.is_some() {
            item.want_a_worker();
        }
        item.notes.extend(note);
        item.tier = tier.unwrap_or(item.tier);
        if matches!(item.step, Step::Deferred(_)) {
            return self.start_afresh(index);
        }
        let story = format!("going back to a worker at tier {}", item.tier.name());
        self.reopen(index, &story);
        self.hand_back(index);
        Ok(())
    }

    /// Gives an item to a worker, with fresh tries.
    fn hand_back(&mut self, index: usize) {
        let item = self.item_mut(index);
        if item.step == Step::Ready {
            item.sent_back = item.commit.clone();
        }
        // A review passed the item as it was asked for then.
        (item.passed, item.tries) = (None, Tries::default());
        if let (Step::Capped(cap), Some(detail)) = (&item.step, &item.detail) {
            item.feedback = Some(format!("Work stopped because {}: {detail}", cap.words().1));
        }
        match item.step.clone() {
            Step::Planned => {}
            Step::Work { start, .. } => {
                self.move_to(index, Step::Work { start, is_running: false }, None)
            }
            // Only an item that has begun is known to have passed its baseline.
            _ if item.is_furnished && item.restack.is_none() => {
                self.move_to(index, Step::WORK, None)
            }
            step => self.restack(index, Restack { is_pinned: step.is_cooking(), is_whole: false }),
        }
    }

    /// Sets a deferred item going on the target's new tip, under the repository's present settings.
    fn start_afresh(&mut self, index: usize) -> Result<(), Refusal> {
        let mut plan = Plan { items: vec![self.items[index].spec.clone()], ..Plan::default() };
        let links = self.missing_links(&plan);
        plan.items[0].after.extend(links.into_iter().map(|(_, earlier, _)| earlier));
        if let Some(unknown) = self.unknown_check(&plan.items[0]) {
            let fix = "add it to .claude/director.json, or name another with `kitchen runs edit`";
            return Err(Refusal(format!("{}; {fix}", unknown.detail)));
        }
        let is_deferred = self.items[index].is_deferred();
        if is_deferred && self.next_project.is_some() && self.brief.yes.is_none() {
            self.may_take_a_plan()?;
            self.reopen(
                index,
                "the repository's settings have changed, so a card shows them first",
            );
            self.enter(Phase::Footing(Some(plan)));
            return Ok(());
        }
        self.reopen(index, "starting it on the target's tip");
        if is_deferred && self.may_take_a_plan().is_ok() {
            self.adopt_next_project();
        }
        self.take_up(index, plan.items.remove(0));
        self.sort_items().map_err(Refusal)
    }

    /// Has a deferred item go on as `spec`, with its notes and whatever work it has done.
    pub(super) fn take_up(&mut self, index: usize, spec: plan::Item) {
        let commands = self.commands_for(&spec);
        let item = self.item_mut(index);
        item.respecify(spec);
        item.commands = commands;
        let is_whole = item.restack.is_some_and(|it| it.is_whole);
        item.passed.take_if(|_| !is_whole);
        let is_pinned = !item.is_deferred();
        self.restack(index, Restack { is_pinned, is_whole });
    }

    pub(super) fn ask_for_recheck(&mut self, id: &ItemId) -> Result<(), Refusal> {
        self.with_the_person(id)?;
        let index = self.find(id)?;
        self.reopen(index, "checking its branch as it now stands");
        self.recheck(index, None);
        Ok(())
    }

    pub(super) fn recheck(&mut self, index: usize, detail: Option<String>) {
        let item = self.item_mut(index);
        let left_at = item.commit.as_ref().unwrap_or(&item.base.sha).clone();
        item.left_at.get_or_insert(left_at);
        item.sent_back = None;
        if item.restack.is_none() && self.stands_on_its_predecessors(index) {
            self.move_to(index, Step::Judge { recheck: true }, detail);
        } else {
            self.restack(index, Restack { is_pinned: true, is_whole: true });
        }
    }

    fn stands_on_its_predecessors(&self, index: usize) -> bool {
        let item = &self.items[index];
        let offered = item.spec.after.iter().map(|id| self.item(id)?.offered());
        offered.eq(item.on.iter().map(Some))
    }

    pub(super) fn redo(&mut self, id: &ItemId) -> Result<(), Refusal> {
        let index = self.stopped_item(id)?;
        self.may_change(index)?;
        self.reopen(index, "carrying it onto the target's tip");
        let item = &self.items[index];
        let checked = item.evidence.as_ref().map(|evidence| &evidence.commit);
        let awaits_review = checked.is_some()
            && checked == item.commit.as_ref()
            && checked != item.sent_back.as_ref();
        let is_whole =
            item.passed.is_some() || awaits_review || item.restack.is_some_and(|it| it.is_whole);
        self.restack(index, Restack { is_pinned: false, is_whole });
        Ok(())
    }

    pub(super) fn stop(&mut self, index: usize) -> Result<(), Refusal> {
        if self.items[index].catches_up().is_some() {
            self.call_off_catching_up();
        }
        let item = &self.items[index];
        if item.pushed().is_some() {
            self.steer_request(index, Course::Withdraw);
            return Ok(());
        }
        if !item.step.is_cooking() {
            let (id, status) = (&item.spec.id, item.status());
            return Err(Refusal(format!("{id} is {status}, so there is no work to stop")));
        }
        self.halt(index, Cap::Stopped);
        Ok(())
    }

    pub(super) fn edit(&mut self, spec: plan::Item) -> Result<(), Refusal> {
        let index = self.find(&spec.id)?;
        self.may_change(index)?;
        let others: Vec<&plan::Item> = self.items.iter().map(|item| &item.spec).collect();
        let plan = Plan { items: vec![spec.clone()], ..Plan::default() };
        plan.validate_beside(&others)
            .map_err(|problem| Refusal(problem.replace("items[0].", "")))?;
        let commands = self.commands_for(&spec);
        let item = self.item_mut(index);
        let old = item.respecify(spec.clone());
        if matches!(item.step, Step::Deferred(_)) {
            return self.start_afresh(index);
        }
        if old.check != spec.check {
            self.unknown_check(&spec).map_or(Ok(()), |unknown| Err(Refusal(unknown.detail)))?;
            self.item_mut(index).commands.checks = commands.checks;
        }
        self.reopen(index, "you amended it");
        let item = self.item_mut(index);
        (item.commands.accept, item.commands.proof) = (commands.accept, commands.proof);
        // Work that only the old rules stood against may pass as it is, which spares a launch.
        let is_whole = old.instructions == spec.instructions
            && matches!(
                item.step,
                Step::Ready | Step::Capped(Cap::Retries | Cap::Rounds | Cap::Recheck)
            );
        let is_pinned = item.is_furnished;
        self.hand_back(index);
        self.restack(index, Restack { is_pinned, is_whole });
        self.sort_items().map_err(Refusal)
    }

    /// Adds an item whose work is a landed one's change, backwards.
    pub(super) fn revert(&mut self, index: usize) -> Result<(), Refusal> {
        let landed = self.items[index].clone();
        let id = &landed.spec.id;
        let (Some(merged_as), Some(reviewed), Some(evidence)) =
            (&landed.merged_as, &landed.passed, &landed.evidence)
        else {
            return Err(Refusal(format!(
                "{id} is {}, and only what has landed can be reverted",
                landed.status()
            )));
        };
        let message = format!("Revert \"{}\"\n\nThis reverts commit {merged_as}.", landed.title());
        let is_under_way = |it: &&std::sync::Arc<Item>| {
            it.spec.commit_message.as_ref() == Some(&message) && it.step != Step::Rejected
        };
        if let Some(other) = self.items.iter().find(is_under_way) {
            return Err(Refusal(format!(
                "{} already reverts it, and is {}",
                other.spec.id,
                other.status()
            )));
        }
        let instructions = format!(
            "Take commit {merged_as} out again, keeping what has been built since. It was: {}",
            landed.title()
        );
        let files = evidence.files.iter().map(|file| file.path.clone()).collect();
        let spec =
            plan::Item::new(self.spare_id(&format!("revert-{id:.56}"), &[]), instructions, files);
        let (check, commit_message) = (landed.spec.check.clone(), Some(message));
        let index = self.add(plan::Item { check, proof: Proof::Check, commit_message, ..spec });
        let item = self.item_mut(index);
        let checks = landed.commands.checks.clone();
        item.commands = Commands { checks, accept: None, proof: Proof::Check };
        (item.base, item.stack) = (landed.base.clone(), Default::default());
        (item.base.sha, item.carried) = (reviewed.clone(), Some(landed.base.sha.clone()));
        (item.is_revert, item.skips_review) = (true, true);
        let story = format!("{} takes {id} out again; its card comes once it passes", item.spec.id);
        self.reopen(index, &story);
        self.restack(index, Restack { is_pinned: false, is_whole: true });
        Ok(())
    }

    fn reopen(&mut self, index: usize, story: &str) {
        self.ending = None;
        self.record(Some(index), story);
    }

    /// An item that no worker has, with its worktree.
    pub fn with_the_person(&self, id: &ItemId) -> Result<(&Item, &Path), Refusal> {
        let item = &self.items[self.stopped_item(id)?];
        match item.workspace.as_ref().filter(|_| item.is_furnished) {
            Some(workspace) => Ok((item, &workspace.worktree)),
            None => Err(Refusal(format!("{id} has no worktree; retry it instead"))),
        }
    }

    pub(super) fn find(&self, id: &ItemId) -> Result<usize, Refusal> {
        self.index_of(id).ok_or_else(|| Refusal(format!("run {} has no item `{id}`", self.id)))
    }

    /// Fails unless a worker may be given the item.
    fn may_change(&self, index: usize) -> Result<(), Refusal> {
        let item = &self.items[index];
        let id = &item.spec.id;
        if item.is_adopted() {
            Err(Refusal(format!(
                "{id} is your own branch, so no worker takes it; change it or `kitchen task sync` it, then finish it again"
            )))
        } else if item.step.is_cooking() || matches!(item.step, Step::Deferred(_)) {
            Ok(())
        } else {
            self.stopped_item(id).map(drop)
        }
    }

    /// An item that waits for the person, and whose commands they have approved.
    fn stopped_item(&self, id: &ItemId) -> Result<usize, Refusal> {
        let index = self.find(id)?;
        let item = &self.items[index];
        match item.step {
            Step::Capped(_) | Step::Ready => Ok(index),
            Step::Rejected if item.workspace.is_some() => Ok(index),
            Step::Deferred(_) if item.is_deferred() => Err(Refusal(format!(
                "{id} is deferred; `kitchen runs retry {} {id}` starts it",
                self.id
            ))),
            _ => Err(Refusal(format!(
                "{id} is {}, and this needs an item that is capped, ready or rejected",
                item.status()
            ))),
        }
    }
}

impl Item {
    /// Returns the old one. A message or a tier that the person chose stays, if it can.
    fn respecify(&mut self, spec: plan::Item) -> plan::Item {
        if self.message == merge::message_for(&self.spec) {
            self.message = merge::message_for(&spec);
        }
        if self.spec.tier != spec.tier {
            self.tier = spec.tier;
        }
        if self.spec.instructions != spec.instructions {
            self.want_a_worker();
        }
        // A review passed the item as it was asked for then.
        if self.spec != (plan::Item { after: self.spec.after.clone(), ..spec.clone() }) {
            self.passed = None;
        }
        std::mem::replace(&mut self.spec, spec)
    }

    /// What is asked of it has changed, so the work that waits to be carried is not the whole.
    fn want_a_worker(&mut self) {
        self.restack.iter_mut().for_each(|restack| restack.is_whole = false);
    }
}
