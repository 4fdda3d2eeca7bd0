//! What can happen to a run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chrono::{DateTime, Utc};

use super::Ticket;
use super::cards::Asked;
use super::conversation::Conversation;
use super::outlook::Outlook;
use super::state::{Ending, Phase, Run, Step};
use crate::agents::Interruption;
use crate::line::judge::{Deferred, Flake, Judgment};
use crate::line::merge::pull_request::Pushed;
use crate::line::merge::stack::Carried;
use crate::line::merge::{Base, Setback, Stack};
use crate::line::trial::Cases;
use crate::model::card::Answer;
use crate::model::config::director::Director;
use crate::model::config::project::Project;
use crate::model::config::roles::Roles;
use crate::model::config::runners::Runner;
use crate::model::consent::Person;
use crate::model::plan::{Plan, Verdict};
use crate::model::protocol::runs::{Adoption, Control};
use crate::model::report::PullRequest;
use crate::model::spend::{Call, ModelUse, PlanWindow, Role};
use crate::model::trial::Terms;
use crate::model::{ItemId, Sha};
use crate::system::checkout::Workspace;

#[derive(Clone, Debug)]
pub enum Event {
    /// The person brought a plan, so no planner is needed.
    Supplied(Plan),
    /// The person brought a finished branch.
    Adopted(Adoption),
    /// The person asked for a trial.
    Tried(Terms),
    Progressed(Ticket, Progress),
    Finished(Ticket, Outcome),
    /// An agent is about to start. Until it reports, its cost is unknown and not zero.
    Launched {
        item: Option<ItemId>,
        role: Role,
    },
    /// What that agent used. It counts even when its result no longer does.
    Spent {
        item: Option<ItemId>,
        models: BTreeMap<String, ModelUse>,
        windows: Vec<PlanWindow>,
    },
    /// Something to know about an item, or about the run. It stays whatever becomes of the job.
    Warned {
        item: Option<ItemId>,
        warnings: Vec<String>,
    },
    Flaked {
        item: Option<ItemId>,
        flakes: Vec<Flake>,
    },
    Answered(Asked, Answer, Person),
    /// Several merge cards, by one key.
    Approved(Vec<Asked>, Person),
    Controlled(Control),
    /// The person has looked at an item's stop, or at the run's end.
    Seen(Option<ItemId>),
    /// The user's settings as they now are, for a run that they are about to restart.
    Reconfigured(Box<Roles>, Director),
    /// The runner that they now name for the repository.
    RunnerChosen(Option<Runner>),
    /// The repository's settings as they now are, for items that are to start afresh.
    ProjectRead(Box<Project>),
    /// The clock or another run changed what this one may start.
    Observed(Outlook),
}

/// What a job stores before it goes on, so that it can be picked up after a crash.
#[derive(Clone, Debug)]
pub enum Progress {
    /// The item's branch and worktree have these names, though they may not exist yet.
    Placed(Workspace),
    /// The worktree is set up, and holds the item's work on its present base.
    Furnished,
    /// Files that the person has changed since the workers left its branch.
    ByHand(Vec<String>),
    /// The round starts from this commit.
    Began(Sha),
    /// The person has brought the branch onto this newer base.
    Rebased(Base),
    /// The commits that are about to land, by the tickets of their items.
    Candidates(Vec<(Ticket, Sha)>),
    PullRequest(PullRequest),
}

/// How a job ended.
#[derive(Clone, Debug)]
pub enum Outcome {
    Footed(Footing),
    Planned(Plan),
    Scouted(Cases),
    Graded {
        is_solved: bool,
        detail: String,
    },
    Baselined {
        deferred: BTreeMap<ItemId, Deferred>,
        compose_projects: BTreeSet<String>,
    },
    Worked(Stint),
    Judged(Judgment),
    /// A verdict, or why there is none.
    Reviewed(Result<Verdict, String>),
    /// The promoted panel passed it, so the reviewer was not asked.
    PassedByPanel,
    /// What became of each item of a train or a pull request.
    Delivered(Vec<(Ticket, Delivery)>),
    Rehearsed,
    /// With the reason, if the worktree had to stay.
    Retired {
        kept: Option<String>,
    },
    /// Or why what it builds on does not fit together.
    Stacked(Result<Restacked, String>),
    CleanedUp {
        warnings: Vec<String>,
    },
    /// The agent could not do its job, through no fault of the work. That costs no retry.
    Interrupted(Interruption),
    /// A fault of the machine, such as a full disk. The job is tried again until that clears.
    Held(String),
    /// kitchen itself could not do the job.
    Broke(String),
}

/// A run's base, pinned anew.
#[derive(Clone, Debug)]
pub struct Footing {
    pub base: Base,
    pub stack: Stack,
    pub warnings: Vec<String>,
}

/// An item's new base.
#[derive(Clone, Debug)]
pub struct Restacked {
    pub base: Base,
    pub stack: Stack,
    /// `None` if it has no work yet.
    pub carried: Option<Carried>,
    pub deferred: Option<Deferred>,
    pub compose_projects: BTreeSet<String>,
}

/// How a worker's launch ended.
#[derive(Clone, Debug, Default)]
pub struct Stint {
    pub failure: Option<String>,
    /// Its own words, if it said that it cannot go on.
    pub blocked: Option<String>,
    /// The commands that it was not allowed to run.
    pub denied: Vec<String>,
    pub conversation: Option<Conversation>,
}

#[derive(Clone, Debug)]
pub enum Delivery {
    Landed(Sha),
    Opened { pushed: Pushed, url: String },
    NotLanded(Setback),
}

/// Why an answer or a command does not apply to the run as it is.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub(super) String);

impl Run {
    /// Applies one event. After a refusal the run must be thrown away: callers work on a copy.
    pub fn apply(&mut self, event: Event, now: DateTime<Utc>) -> Result<(), Refusal> {
        self.updated = now;
        match event {
            Event::Supplied(plan) => match &mut self.phase {
                Phase::Footing(waiting) => *waiting = Some(plan),
                _ => self.take_plan(plan),
            },
            Event::Adopted(adoption) => self.adopt(adoption),
            Event::Tried(terms) => self.open_trial(terms),
            Event::Progressed(ticket, progress) => self.progress(ticket, progress)?,
            Event::Finished(ticket, outcome) => self.advance(ticket, outcome),
            Event::Launched { item, role } => {
                self.calls_of(item.as_ref()).push(Call { role, at: now, models: BTreeMap::new() });
            }
            Event::Spent { item, models, windows } => {
                self.note_unpriced(&models);
                if let Some(call) = self.calls_of(item.as_ref()).last_mut() {
                    (call.at, call.models) = (now, models);
                }
                if !windows.is_empty() {
                    self.windows = Some((now, windows));
                }
            }
            Event::Warned { item, warnings } => match item.and_then(|id| self.index_of(&id)) {
                Some(index) => add_new(&mut self.item_mut(index).warnings, warnings),
                None => add_new(&mut self.warnings, warnings),
            },
            Event::Flaked { item, flakes } => {
                add_new(&mut self.flakes, flakes.into_iter().map(|flake| (item.clone(), flake)));
            }
            Event::Approved(cards, person) => self.approve_merges(&cards, person)?,
            Event::Answered(asked, answer, person) => self.answer(asked, answer, person)?,
            Event::Seen(item) => match item.and_then(|id| self.index_of(&id)) {
                Some(index) => self.item_mut(index).is_unseen = false,
                None => self.is_unseen = false,
            },
            Event::Controlled(control) => self.control(control)?,
            Event::Reconfigured(roles, settings) => {
                let brief = Arc::make_mut(&mut self.brief);
                (brief.roles, brief.settings) = (*roles, settings);
                // They may have been another agent's.
                (0..self.items.len()).for_each(|index| self.item_mut(index).conversation = None);
            }
            Event::RunnerChosen(runner) => Arc::make_mut(&mut self.brief).runner = runner,
            Event::ProjectRead(project) => {
                self.next_project = Some(project).filter(|new| **new != self.brief.project);
            }
            Event::Observed(outlook) => self.observe(outlook),
        }
        self.settle();
        Ok(())
    }

    fn calls_of(&mut self, item: Option<&ItemId>) -> &mut Vec<Call> {
        match item.and_then(|id| self.index_of(id)) {
            Some(index) => &mut self.item_mut(index).calls,
            None => &mut self.calls,
        }
    }

    fn progress(&mut self, ticket: Ticket, progress: Progress) -> Result<(), Refusal> {
        let index =
            self.holder_of(ticket).ok_or_else(|| Refusal("the step was called off".into()))?;
        let now = self.updated;
        let item = self.item_mut(index);
        match (progress, &mut item.step) {
            (Progress::Placed(workspace), Step::Work { is_running, .. }) => {
                (item.workspace, *is_running) = (Some(workspace), true);
            }
            (Progress::Placed(workspace), Step::Rejudge) => item.workspace = Some(workspace),
            (Progress::Furnished, Step::Work { .. } | Step::Rejudge) => {
                (item.is_furnished, item.carried) = (true, None);
            }
            (Progress::Began(commit), Step::Work { start, is_running }) => {
                (*start, *is_running) = (Some(commit), true);
                item.entry.iter_mut().for_each(|entry| entry.begin(now));
            }
            (Progress::Rebased(base), Step::Judge { recheck: true }) => {
                (item.base, item.stack, item.passed) = (base, Stack::default(), None);
            }
            (Progress::ByHand(files), _) => add_new(&mut item.by_hand, files),
            (Progress::Candidates(commits), Step::Land { .. }) => self.note_candidates(commits),
            (Progress::PullRequest(seen), Step::Watch { .. }) => self.note_request(index, &seen),
            (progress, step) => return Err(Refusal(format!("{progress:?} does not fit {step:?}"))),
        }
        Ok(())
    }

    /// The item whose present step this is.
    pub(super) fn holder_of(&self, ticket: Ticket) -> Option<usize> {
        self.items.iter().position(|item| item.ticket == ticket)
    }

    /// Moves between cooking, cleanup and rest, as the items require.
    fn settle(&mut self) {
        self.follow_graph();
        let is_cooking = self.items.iter().any(|item| item.step.is_cooking());
        let is_landing = |step: &Step| step.is_landing() && !matches!(step, Step::Watch { .. });
        let is_busy = is_cooking || self.items.iter().any(|item| is_landing(&item.step));
        match self.phase {
            Phase::Cooking if !is_busy => self.enter(Phase::Cleanup),
            Phase::Resting if is_busy => self.enter(Phase::Cooking),
            _ => {}
        }
        if is_cooking || !matches!(self.phase, Phase::Cooking | Phase::Cleanup | Phase::Resting) {
            (self.finished, self.is_unseen) = (None, false);
        } else if self.phase == Phase::Resting && self.finished.is_none() {
            self.finished = Some(self.updated);
            self.is_unseen = match self.ending {
                Some(Ending::Failed(_)) => true,
                Some(Ending::Declined | Ending::Cancelled) => false,
                None => self.items.is_empty(),
            };
            self.paused = false;
            self.outlook = Outlook::default();
            self.record(None, format!("the run is over: {}", self.status().words().1));
        }
        self.plan_rehearsal();
    }
}

pub(super) fn add_new<T: PartialEq>(list: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for entry in more {
        if !list.contains(&entry) {
            list.push(entry);
        }
    }
}
