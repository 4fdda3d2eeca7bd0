//! Which jobs a run wants, and which of all runs' jobs may start now.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Ticket;
use super::state::{Item, Phase, Run, Step};
use crate::line::merge::watcher::Course;
use crate::model::{ItemId, RunId};

/// How many of a run's worktrees are removed at once. Each takes a thread and a dozen git commands.
const REMOVALS: usize = 4;

#[derive(Clone, Debug)]
pub struct Job {
    pub run: RunId,
    pub ticket: Ticket,
    pub task: Task,
    /// The item as it was when the job was asked for. `None` for the run's own jobs.
    pub item: Option<Arc<Item>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    Footing,
    Plan,
    Baseline,
    Scout,
    Grade,
    Work,
    Judge,
    Review,
    Stack,
    Rehearse,
    Land,
    Watch,
    Retire,
    Cleanup,
}

impl Task {
    pub(super) fn needs_agent(self) -> bool {
        matches!(self, Self::Plan | Self::Work | Self::Review)
    }

    /// Whether it takes one of the places that `workers` counts.
    fn takes_a_worker(self) -> bool {
        use Task::{Grade, Judge, Rehearse, Review, Stack, Work};
        matches!(self, Work | Judge | Review | Stack | Rehearse | Grade)
    }

    /// What the person has approved goes ahead during a pause.
    pub(super) fn can_be_paused(self) -> bool {
        self.takes_a_worker() || matches!(self, Self::Plan | Self::Baseline | Self::Scout)
    }
}

impl Job {
    pub fn item_id(&self) -> Option<&ItemId> {
        self.item.as_ref().map(|item| &item.spec.id)
    }

    fn is_first_round(&self) -> bool {
        self.task == Task::Work && self.item.as_ref().is_some_and(|item| item.workspace.is_none())
    }
}

impl Run {
    /// Every job that should be running or waiting its turn. Any other should be stopped.
    pub fn jobs(&self) -> Vec<Job> {
        let own = match self.phase {
            Phase::Footing(_) => Some(Task::Footing),
            Phase::Planning { .. } => Some(Task::Plan),
            Phase::Baseline => Some(Task::Baseline),
            Phase::Cleanup => Some(Task::Cleanup),
            Phase::Scouting => Some(Task::Scout),
            Phase::Asking(_)
            | Phase::Proposed(_)
            | Phase::Offering
            | Phase::Cooking
            | Phase::Resting => None,
        };
        let rehearsal = self.rehearsal.as_ref().filter(|it| !it.is_done);
        let own = own.map(|task| (self.ticket, task)).into_iter();
        let own = own.chain(rehearsal.map(|it| (it.ticket, Task::Rehearse)));
        let own = own.map(|(ticket, task)| Job { run: self.id, ticket, task, item: None });
        // A train or a pull request has one job, under the ticket of its first item.
        let landing = self.items.iter().filter(|item| matches!(item.step, Step::Land { .. }));
        let engine = landing.map(|item| item.ticket).min();
        let mut heads = BTreeSet::new();
        let items = self.items.iter().filter_map(|item| {
            let task = match &item.step {
                Step::Work { .. } => Task::Work,
                Step::Judge { .. } | Step::Rejudge => Task::Judge,
                Step::Review { .. } => Task::Review,
                Step::Stack => Task::Stack,
                Step::Grade => Task::Grade,
                Step::Land { .. } if engine == Some(item.ticket) => Task::Land,
                Step::Watch { course: Course::Asking(_), .. } => return None,
                Step::Watch { candidate, .. } if heads.insert(candidate) => Task::Watch,
                Step::Retire { .. } => Task::Retire,
                _ => return None,
            };
            Some(Job { run: self.id, ticket: item.ticket, task, item: Some(item.clone()) })
        });
        own.chain(items).collect()
    }
}

/// The jobs to start now. `running` includes jobs that were told to stop and have not yet.
pub fn admit(runs: &BTreeMap<RunId, Arc<Run>>, mut running: Vec<Job>, workers: usize) -> Vec<Job> {
    let already = running.len();
    let started: BTreeSet<(RunId, Ticket)> =
        running.iter().map(|job| (job.run, job.ticket)).collect();
    let mut waiting = Vec::new();
    for run in runs.values().filter(|run| run.is_open()) {
        let cost = run.cost();
        let mut jobs = run.jobs();
        jobs.retain(|job| {
            !started.contains(&(job.run, job.ticket)) && run.hold_for(job, cost).is_none()
        });
        // Tickets are in the order that steps were reached, so merges go in the order approved.
        jobs.sort_by_key(|job| (job.is_first_round(), job.ticket));
        // A rehearsal that has not begun by now would only keep the landing waiting.
        let is_landing = jobs.iter().any(|job| job.task == Task::Land);
        jobs.retain(|job| !(is_landing && job.task == Task::Rehearse));
        let head_start = running.iter().filter(|job| job.run == run.id).count();
        waiting.extend(jobs.into_iter().zip(head_start..));
    }
    // An item that has begun goes on before a new one begins, and runs take turns.
    waiting.sort_by_key(|(job, turn)| (job.task == Task::Rehearse, job.is_first_round(), *turn));
    for (job, _) in waiting {
        let queue = Queue::of(&job, runs);
        let ahead = running.iter().filter(|other| Queue::of(other, runs) == queue).count();
        let must_wait = queue.is_some_and(|queue| ahead >= queue.places(workers));
        if !must_wait && !running.iter().any(|other| excludes(other, &job, runs)) {
            running.push(job);
        }
    }
    running.split_off(already)
}

/// The places that jobs compete for.
#[derive(Clone, Copy, PartialEq)]
enum Queue<'a> {
    Workers,
    Runner { name: &'a str, slots: usize },
    Removals(RunId),
}

impl<'a> Queue<'a> {
    fn of(job: &Job, runs: &'a BTreeMap<RunId, Arc<Run>>) -> Option<Self> {
        match (job.task, runs.get(&job.run).and_then(|run| run.brief.runner.as_ref())) {
            (Task::Judge | Task::Rehearse | Task::Grade, Some(runner)) => {
                Some(Self::Runner { name: &runner.name, slots: runner.slots.get() })
            }
            (Task::Retire, _) => Some(Self::Removals(job.run)),
            (task, _) => task.takes_a_worker().then_some(Self::Workers),
        }
    }

    fn places(self, workers: usize) -> usize {
        match self {
            Self::Workers => workers,
            Self::Runner { slots, .. } => slots,
            Self::Removals(_) => REMOVALS,
        }
    }
}

/// Whether two jobs must not run at the same time.
fn excludes(one: &Job, other: &Job, runs: &BTreeMap<RunId, Arc<Run>>) -> bool {
    let repo = |job: &Job| runs.get(&job.run).map(|run| &run.brief.repo);
    match (one.task, other.task) {
        (Task::Land, Task::Land) => repo(one) == repo(other),
        _ if one.run != other.run => false,
        // Both remove the scratch checkouts, which only a pull request's watcher does not use.
        (Task::Cleanup | Task::Rehearse, task) | (task, Task::Cleanup | Task::Rehearse) => {
            task != Task::Watch
        }
        _ => one.item_id() == other.item_id(),
    }
}
