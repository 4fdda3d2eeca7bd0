//! Keeping each item on the reviewed commits of those that it builds on.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::event::Restacked;
use super::state::{Item, Restack, Run, Step, Tries};
use crate::model::outcome::Deferral;
use crate::model::{ItemId, Sha, graph};
use crate::system::text::some_of;

/// How the items in one item's `after` stand.
enum Predecessors {
    Ready(Vec<Sha>),
    Busy,
    Stopped(ItemId),
}

impl Run {
    /// Starts what can now start, and calls back what stands on a commit that no longer counts.
    ///
    /// The items are in the graph's order, so one pass carries a change to the end of a chain.
    pub(super) fn follow_graph(&mut self) {
        let is_involved = |item: &Arc<Item>| !item.spec.after.is_empty() || item.step == Step::Wait;
        if !self.items.iter().any(is_involved) {
            return;
        }
        let ids = self.items.iter().map(|item| item.spec.id.clone());
        let positions: HashMap<ItemId, usize> = ids.zip(0..).collect();
        for index in 0..self.items.len() {
            if is_involved(&self.items[index]) {
                self.follow(index, self.predecessors(index, &positions));
            }
        }
    }

    fn predecessors(&self, index: usize, positions: &HashMap<ItemId, usize>) -> Predecessors {
        let after = &self.items[index].spec.after;
        let items = || after.iter().filter_map(|id| positions.get(id)).map(|at| &self.items[*at]);
        match items().find(|item| item.offered().is_none() && !item.step.is_cooking()) {
            Some(stopped) => Predecessors::Stopped(stopped.spec.id.clone()),
            None => {
                let commits: Option<Vec<Sha>> = items().map(|it| it.offered().cloned()).collect();
                commits.map_or(Predecessors::Busy, Predecessors::Ready)
            }
        }
    }

    fn follow(&mut self, index: usize, predecessors: Predecessors) {
        let item = &self.items[index];
        let is_current = matches!(&predecessors, Predecessors::Ready(on) if *on == item.on);
        let is_whole = match item.step {
            Step::Wait | Step::Deferred(Deferral::After) => None,
            _ if is_current => return,
            // A round that is being paid for is finished first, and then carried.
            Step::Stack | Step::Work { is_running: false, .. } => Some(false),
            Step::Judge { .. } | Step::Rejudge | Step::Review { .. } | Step::Ready => Some(true),
            _ => return,
        };
        if let Some(is_whole) = is_whole {
            self.item_mut(index).restack.get_or_insert(Restack { is_pinned: true, is_whole });
        }
        let (step, detail) = match predecessors {
            Predecessors::Ready(on) => {
                self.item_mut(index).on = on;
                return self.move_to(index, Step::Stack, None);
            }
            Predecessors::Busy => (Step::Wait, None),
            Predecessors::Stopped(id) => {
                let detail = format!("it builds on {id}, and goes on by itself once that is ready");
                (Step::Deferred(Deferral::After), Some(detail))
            }
        };
        if (&self.items[index].step, &self.items[index].detail) != (&step, &detail) {
            let story = detail.clone().unwrap_or_else(|| "waiting for what it builds on".into());
            self.record(Some(index), story);
            self.move_to(index, step, detail);
        }
    }

    /// Has an item's base made anew, as soon as what it builds on is ready.
    pub(super) fn restack(&mut self, index: usize, restack: Restack) {
        let item = self.item_mut(index);
        let is_pinned = restack.is_pinned && item.restack.is_none_or(|it| it.is_pinned);
        item.restack = Some(Restack { is_pinned, ..restack });
        self.move_to(index, Step::Wait, None);
    }

    pub(super) fn stacked(&mut self, index: usize, restacked: Restacked) {
        let Restacked { base, stack, carried, deferred, compose_projects } = restacked;
        self.record(Some(index), format!("its base is {}", base.sha.short()));
        self.compose_projects.extend(compose_projects);
        let item = self.item_mut(index);
        let restack = item.restack.take().unwrap_or_default();
        if !restack.is_pinned {
            item.tries = Tries::default();
        }
        let has_moved = base.sha != item.base.sha || item.carried.is_some();
        (item.base, item.stack) = (base, stack);
        if has_moved {
            let commit = carried.as_ref().map(|it| it.commit.clone());
            let is_same = carried.as_ref().is_some_and(|it| it.is_same);
            let follow = |mark: &Option<Sha>| mark.as_ref().and(commit.clone());
            item.passed = follow(&item.passed).filter(|_| is_same);
            (item.sent_back, item.left_at) = (follow(&item.sent_back), follow(&item.left_at));
            (item.commit, item.carried, item.is_furnished) = (commit.clone(), commit, false);
        }
        match carried {
            Some(carried) if !carried.conflicts.is_empty() => {
                let files = some_of(&carried.conflicts);
                (item.conflicted, item.sent_back) = (carried.conflicts, Some(carried.commit));
                self.mend(index, format!(
                    "Its base has changed. The last commit holds the work so far, with conflicts in {files}. Resolve those, keeping what both sides meant, and change nothing else."
                ));
            }
            Some(_) if restack.is_whole => {
                item.sent_back = None;
                self.move_to(index, Step::Rejudge, None);
            }
            _ => self.move_to(index, Step::WORK, None),
        }
        // What it was about to do is kept for when it is retried.
        if deferred.is_some() {
            let is_whole = self.items[index].step == Step::Rejudge;
            self.item_mut(index).restack = Some(Restack { is_whole, ..restack });
            self.dispatch(index, deferred);
        }
    }

    /// Everything that `item` builds on, directly or not, in the graph's order.
    pub fn ancestors(&self, item: &Item) -> Vec<&Arc<Item>> {
        let mut wanted: BTreeSet<&ItemId> = item.spec.after.iter().collect();
        let mut found = Vec::new();
        for other in self.items.iter().rev() {
            if wanted.remove(&other.spec.id) {
                wanted.extend(&other.spec.after);
                found.push(other);
            }
        }
        found.reverse();
        found
    }

    /// Puts each item after those that it builds on. The error names a cycle or an unknown id.
    pub(super) fn sort_items(&mut self) -> Result<(), String> {
        let order = graph::order(self.items.iter().map(|item| item.spec.link()))?;
        self.items = order.into_iter().map(|at| self.items[at].clone()).collect();
        Ok(())
    }
}
