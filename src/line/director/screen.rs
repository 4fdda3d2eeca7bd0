//! What a plan alone shows: which items overlap, and which cannot start.

use std::collections::{BTreeMap, HashSet};

use super::state::{Item, Run, Step};
use crate::line::judge::{Deferred, Scope};
use crate::model::ItemId;
use crate::model::graph::{self, Ancestry};
use crate::model::outcome::Deferral;
use crate::model::plan::{self, Plan};

/// An item of a plan, or one that the run already has.
struct Entry<'a> {
    spec: &'a plan::Item,
    /// The files that no unordered item may share. Empty once it has landed or been given up.
    scope: Scope,
    is_new: bool,
}

impl Run {
    /// Makes each of a planner's items follow the earlier ones that it shares a file with.
    pub(super) fn order_overlaps(&mut self, mut plan: Plan) -> Plan {
        self.rename_clashes(&mut plan);
        let links = self.missing_links(&plan);
        self.orderings.clear();
        for (later, earlier, file) in links {
            self.orderings.push(format!("{later} was put after {earlier}: both change `{file}`"));
            let spec = plan.items.iter_mut().find(|spec| spec.id == later);
            spec.into_iter().for_each(|spec| spec.after.push(earlier.clone()));
        }
        plan
    }

    /// Each of the plan's items with an earlier one that it must follow and does not, and the file.
    pub(super) fn missing_links(&self, plan: &Plan) -> Vec<(ItemId, ItemId, String)> {
        let (entries, mut ancestry, mut links) =
            (self.entries(plan), Ancestry::default(), Vec::new());
        for (at, Entry { spec, scope, is_new }) in entries.iter().enumerate() {
            spec.after.iter().for_each(|earlier| ancestry.link(&spec.id, earlier));
            // The nearest first, since that may follow the others already.
            for earlier in entries[..at].iter().rev().filter(|_| *is_new) {
                if !ancestry.builds_on(&spec.id, &earlier.spec.id)
                    && let Some(file) = scope.overlap(&earlier.scope)
                {
                    ancestry.link(&spec.id, &earlier.spec.id);
                    links.push((spec.id.clone(), earlier.spec.id.clone(), file));
                }
            }
        }
        links
    }

    /// Why items of a plan cannot be started.
    pub(super) fn screen(&self, plan: &Plan) -> BTreeMap<ItemId, Deferred> {
        let entries = self.entries(plan);
        let ancestry = Ancestry::of(entries.iter().map(|entry| entry.spec.link()));
        let mut deferred = BTreeMap::new();
        for (at, Entry { spec, scope, .. }) in entries.iter().enumerate().filter(|it| it.1.is_new) {
            let waits = || {
                let earlier = spec.after.iter().find(|id| deferred.contains_key(*id))?;
                Some(Deferred {
                    reason: Deferral::After,
                    detail: format!("it builds on {earlier}"),
                })
            };
            let overlaps = |other: &Entry| {
                let owner = &other.spec.id;
                let is_rival =
                    !deferred.contains_key(owner) && !ancestry.builds_on(&spec.id, owner);
                let file = is_rival.then(|| scope.overlap(&other.scope))??;
                let detail =
                    format!("`{file}` overlaps the files of {owner}, and it is not `after` that");
                Some(Deferred { reason: Deferral::SharedFile, detail })
            };
            let why = self.unknown_check(spec).or_else(|| entries[..at].iter().find_map(overlaps));
            deferred.extend(why.or_else(waits).map(|why| (spec.id.clone(), why)));
        }
        deferred
    }

    pub(super) fn unknown_check(&self, spec: &plan::Item) -> Option<Deferred> {
        let project = self.planning_project();
        project.check(&spec.check).is_none().then(|| {
            let known: Vec<&str> = project.checks.keys().map(String::as_str).collect();
            let detail = format!("`{}` is not one of the checks: {}", spec.check, known.join(", "));
            Deferred { reason: Deferral::UnknownCheck, detail }
        })
    }

    /// The run's items, less those that `plan` replaces, and the plan's: all in the graph's order.
    fn entries<'a>(&'a self, plan: &'a Plan) -> Vec<Entry<'a>> {
        let shared = Scope::new(&self.planning_project().shared);
        let entry = |spec, holds_files: bool, is_new| {
            let scope = if holds_files { Scope::of(spec).without(&shared) } else { Scope::new([]) };
            Some(Entry { spec, scope, is_new })
        };
        let new: HashSet<&ItemId> = plan.items.iter().map(|spec| &spec.id).collect();
        let staying = self.items.iter().filter(|item| !new.contains(&item.spec.id));
        let staying = staying.map(|item| entry(&item.spec, item.holds_its_files(), false));
        let mut entries: Vec<Option<Entry>> =
            staying.chain(plan.items.iter().map(|spec| entry(spec, true, true))).collect();
        let links = entries.iter().flatten().map(|entry| entry.spec.link());
        // A plan whose graph is broken is refused by name, just after this.
        let order = graph::order(links).unwrap_or_default();
        order.into_iter().filter_map(|at| entries[at].take()).collect()
    }

    /// A second plan may reuse the id of an item that is already under way.
    pub(super) fn rename_clashes(&self, plan: &mut Plan) {
        let is_live = |id: &ItemId| self.item(id).is_some_and(|item| !item.is_deferred());
        for id in plan.items.iter().map(|spec| spec.id.clone()).filter(is_live).collect::<Vec<_>>()
        {
            let spare = self.spare_id(id.as_str(), &plan.items);
            let mentions =
                plan.items.iter_mut().flat_map(|it| it.after.iter_mut().chain([&mut it.id]));
            mentions.filter(|other| **other == id).for_each(|other| *other = spare.clone());
        }
    }

    /// An id like `name` that neither the run nor `others` has.
    pub(super) fn spare_id(&self, name: &str, others: &[plan::Item]) -> ItemId {
        let is_free = |id: &ItemId| self.item(id).is_none() && others.iter().all(|it| it.id != *id);
        let numbered = (2..).map(|number| format!("{name:.56}-{number}"));
        let mut ids =
            std::iter::once(name.to_owned()).chain(numbered).filter_map(|it| it.parse().ok());
        ids.find(is_free).expect("there are more numbers than items")
    }
}

impl Item {
    /// Whether an item that shares a file with it must be ordered against it.
    pub(super) fn holds_its_files(&self) -> bool {
        !(self.has_landed() || self.is_deferred() || self.step == Step::Rejected)
    }
}
