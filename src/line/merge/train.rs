//! Several items as one line of commits, checked once at its tip and split when that is red.
//!
//! Nothing here touches a checkout of the person's.

use super::combine::{self, Change};
use super::{MergeError, Order, Setback, commit};
use crate::line::judge::{Checker, Fault, Flake, Scope};
use crate::model::outcome::Rejection;
use crate::model::plan::Proof;
use crate::model::{ItemId, Sha};
use crate::system::checkout::WorkError;
use crate::system::git::Repo;
use crate::system::git::replay::Replay;
use crate::system::text::some_of;

/// One item of a train.
#[derive(Clone, Debug)]
pub struct Car<'a> {
    pub id: &'a ItemId,
    pub order: &'a Order,
    /// The positions of all the cars that it builds on. They come before it.
    pub builds_on: Vec<usize>,
}

/// What became of each car: its commit, or why it was left behind.
pub type Fates = Vec<Result<Sha, Setback>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The commits go through the person's hook and key.
    Landing,
    /// Only the trees matter.
    Rehearsal,
}

pub struct Train<'a> {
    pub repo: &'a Repo,
    pub cars: &'a [Car<'a>],
    pub shared: &'a Scope,
    pub purpose: Purpose,
}

/// A fault, and the car whose acceptance command it is in.
type Red = (Fault, Option<usize>);

impl Train<'_> {
    /// A commit for each car on top of `parent`, with nothing checked.
    pub fn couple(&self, parent: &Sha) -> Result<Fates, WorkError> {
        self.couple_from(parent, Vec::new())
    }

    /// As [`Self::couple`], but the last commit is green: a car that breaks that is left behind.
    pub fn prove(&self, checker: &mut Checker, parent: &Sha) -> Result<Fates, WorkError> {
        let mut fates = self.couple(parent)?;
        // How many cars at the front are known to be green together.
        let mut green = 0;
        loop {
            let coupled: Vec<(usize, &Sha)> = fates
                .iter()
                .enumerate()
                .filter_map(|(at, it)| Some((at, it.as_ref().ok()?)))
                .collect();
            if coupled.len() == green {
                return Ok(fates);
            }
            let Some(red) = self.fault(checker, parent, &coupled)? else { return Ok(fates) };
            let (count, red) = self.first_red(checker, parent, &coupled, green, red)?;
            if count == 1 && coupled.len() > 1 && self.was_red(checker, parent, &red)? {
                let target = &self.cars[0].order.base.target;
                let why =
                    format!("{target} fails by itself, so nothing can land: {}", red.0.detail);
                return Ok(self.cars.iter().map(|_| Err(Setback::Blocked(why.clone()))).collect());
            }
            let culprit = coupled[count - 1].0;
            fates.truncate(culprit);
            fates.push(Err(self.blame(culprit, red)));
            (fates, green) = (self.couple_from(parent, fates)?, count - 1);
        }
    }

    /// Goes on from the cars whose fates are settled.
    fn couple_from(&self, parent: &Sha, mut fates: Fates) -> Result<Fates, WorkError> {
        for car in &self.cars[fates.len()..] {
            let coupled = match car.builds_on.iter().find(|at| fates[**at].is_err()) {
                Some(at) => Err(Setback::WaitsFor(self.cars[*at].id.to_string()).into()),
                None => self.commit(car.order, parent, tip_of(&fates).unwrap_or(parent)),
            };
            fates.push(match coupled {
                Ok(commit) => Ok(commit),
                Err(MergeError::Setback(setback)) => Err(setback),
                Err(MergeError::Work(error)) => return Err(error),
            });
        }
        Ok(fates)
    }

    /// The item as one commit on `tip`. It is `tip` if that already has the change.
    ///
    /// Only the reviewed diff may land. So it is built from the trees, and nothing that the worker
    /// added and removed again, or took in from the target, is in its history.
    fn commit(&self, order: &Order, parent: &Sha, tip: &Sha) -> Result<Sha, MergeError> {
        let (repo, target, root) = (self.repo, &order.base.target, order.root().sha);
        order.confirm_unmoved(repo)?;
        if !repo.contains(parent, &root)? {
            let root = root.short();
            let why = format!(
                "{target} does not hold {root}, which this was built on; bring that into {target}, or redo the item"
            );
            return Err(Setback::Blocked(why).into());
        }
        let change = Change { from: &order.base.sha, to: &order.commit };
        let merged = change.onto(repo, tip, self.shared)?;
        if !merged.conflicts.is_empty() {
            let with_target = tip == parent || self.conflicts_alone(order, parent)?;
            let with = if with_target { target.as_str() } else { "an item that lands before it" };
            let files = some_of(&combine::names(&merged.conflicts));
            return Err(
                Setback::Conflict(format!("it has a conflict with {with} in {files}")).into()
            );
        }
        if merged.tree == repo.tree_of(tip)? {
            return Ok(tip.clone());
        }
        match self.purpose {
            Purpose::Rehearsal => Ok(repo.plain_commit(&merged.tree, &[tip], "A rehearsal")?),
            Purpose::Landing if !order.keeps_commits => {
                commit::create(repo, &merged.tree, tip, &order.message)
            }
            Purpose::Landing if repo.contains(&order.commit, tip)? => Ok(order.commit.clone()),
            Purpose::Landing => {
                let how = Replay::Rebase { after: &order.base.sha };
                repo.replay(&order.commit, tip, how)?.map_err(|files| {
                    let why = format!(
                        "one of its commits conflicts with {target} in {}",
                        some_of(&files)
                    );
                    Setback::Conflict(why).into()
                })
            }
        }
    }

    /// Whether the target is to blame. A stacked item cannot be tried without what it builds on.
    fn conflicts_alone(&self, order: &Order, parent: &Sha) -> Result<bool, MergeError> {
        let change = Change { from: &order.base.sha, to: &order.commit };
        let touched = self.repo.changes(&order.root().sha, parent)?;
        let conflicts = change.onto(self.repo, parent, self.shared)?.conflicts;
        Ok(touched.iter().any(|it| conflicts.contains(&it.path)))
    }

    /// Runs each check of these cars once, and each acceptance command, on the last one's commit.
    fn fault(
        &self,
        checker: &mut Checker,
        parent: &Sha,
        coupled: &[(usize, &Sha)],
    ) -> Result<Option<Red>, WorkError> {
        let Some((last, tip)) = coupled.last() else { return Ok(None) };
        let commands = || coupled.iter().map(|(at, _)| (*at, &self.cars[*at].order.commands));
        let (last, target) = (&self.cars[*last], &self.cars[0].order.base.target);
        checker.heading = Some(format!("checking {target} with all up to {}", last.id));
        let mut checks: Vec<&String> = commands().flat_map(|(_, it)| &it.checks).collect();
        checks.sort();
        checks.dedup();
        for check in checks {
            let is_repaired =
                commands().any(|(_, it)| it.proof == Proof::Repair && it.checks.contains(check));
            let colour = checker.check(check, tip, Some(parent).filter(|_| !is_repaired))?;
            if let Some(fault) = colour.fault(Rejection::CheckRed, check) {
                return Ok(Some((fault, None)));
            }
        }
        let (owners, accepts): (Vec<usize>, Vec<&str>) =
            commands().filter_map(|(at, it)| Some((at, it.accept.as_deref()?))).unzip();
        Ok(checker.first_refusal(&accepts, tip)?.map(|(at, fault)| (fault, Some(owners[at]))))
    }

    /// How many cars it takes to be red, given that `green` of them are not and that all are.
    ///
    /// Only the answer is run again to tell a flake, which keeps one in sixteen within eight checks.
    fn first_red(
        &self,
        checker: &mut Checker,
        parent: &Sha,
        coupled: &[(usize, &Sha)],
        mut green: usize,
        whole: Red,
    ) -> Result<(usize, Red), WorkError> {
        let retries = checker.retries;
        let fault = |checker: &mut Checker, count: usize, tries: u8| {
            checker.retries = tries;
            let fault = self.fault(checker, parent, &coupled[..count]);
            checker.retries = retries;
            fault
        };
        loop {
            let (mut count, mut red) = (coupled.len(), whole.clone());
            while count - green > 1 {
                // In halves here, and in as many parts as a runner has room for.
                let parts = (checker.checkouts.free_slots() + 1).min(count - green);
                let cuts: Vec<_> =
                    (1..parts).map(|at| green + (count - green) * at / parts).collect();
                let faults = checker.side_by_side(&cuts, |checker, cut| fault(checker, *cut, 0))?;
                for (cut, found) in cuts.into_iter().zip(faults) {
                    if let Some(found) = found {
                        (count, red) = (cut, found);
                        break;
                    }
                    green = cut;
                }
            }
            if count == coupled.len() || retries == 0 || red.0.reason != Rejection::CheckRed {
                return Ok((count, red));
            }
            let commit = coupled[count - 1].1.clone();
            checker.forget(&red.0.command, &commit)?;
            if fault(checker, count, retries - 1)?.is_some() {
                return Ok((count, red));
            }
            checker.flakes.push(Flake { command: red.0.command, commit, is_base: false });
            green = count;
        }
    }

    /// Whether the check that failed fails without any car, so that splitting would blame each in turn.
    fn was_red(&self, checker: &mut Checker, parent: &Sha, red: &Red) -> Result<bool, WorkError> {
        let is_repair = |car: &Car| car.order.commands.proof == Proof::Repair;
        if red.1.is_some() || self.cars.iter().any(is_repair) {
            return Ok(false);
        }
        Ok(!checker.check(&red.0.command, parent, Some(parent))?.is_green())
    }

    fn blame(&self, culprit: usize, (fault, owner): Red) -> Setback {
        let (car, detail) = (&self.cars[culprit], fault.detail);
        match owner.filter(|owner| car.builds_on.contains(owner)) {
            _ if fault.reason == Rejection::CouldNotRun => {
                Setback::Blocked(format!("a command could not run: {detail}"))
            }
            // A later step may mean to undo what an earlier one proved. That is for the person to say.
            Some(owner) => Setback::Blocked(format!(
                "it breaks the acceptance command of {}, which it builds on; if it should, approve it again: {detail}",
                self.cars[owner].id
            )),
            None => {
                let target = &car.order.base.target;
                Setback::RedTogether(format!("it is red together with {target}: {detail}"))
            }
        }
    }
}

/// The last commit, if any car has one.
pub fn tip_of(fates: &Fates) -> Option<&Sha> {
    fates.iter().flatten().last()
}
