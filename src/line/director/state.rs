//! Everything that a run remembers. This is a stored format: a change to it needs a migration.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::Ticket;
use super::contest::{Entry, Trial};
use super::conversation::Conversation;
use super::costs::Costs;
use super::outlook::{Outlook, Raises};
use crate::line::judge::{Commands, Evidence, Flake};
use crate::line::merge::pull_request::Pushed;
use crate::line::merge::watcher::Course;
use crate::line::merge::{Base, Order, Route, Stack};
use crate::model::config::director::Director;
use crate::model::config::project::Project;
use crate::model::config::roles::Roles;
use crate::model::config::runners::Runner;
use crate::model::consent::Approved;
use crate::model::outcome::{Cap, Deferral, Hold, RunStatus};
use crate::model::plan::{self, Plan, Proof, Tier, Verdict};
use crate::model::report::{Happening, PullRequest, Round};
use crate::model::spend::{Call, PlanWindow};
use crate::model::{Branch, ItemId, RunId, Sha};
use crate::system::checkout::Workspace;

/// What a run was given. Commands are read once, here, and never from a worker's checkout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Brief {
    /// The repository's root.
    pub repo: PathBuf,
    /// The checkout that the run was started from.
    pub origin: PathBuf,
    pub goal: String,
    pub base: Base,
    pub route: Route,
    pub project: Project,
    pub roles: Roles,
    pub settings: Director,
    /// What items have cost in this repository.
    #[serde(default)]
    pub costs: Costs,
    pub yes: Option<Approved<FirstPlan>>,
    /// The run that it waits for, and whose ready items it builds on.
    #[serde(default)]
    pub after: Option<RunId>,
    /// What `base` holds that the target does not.
    #[serde(default)]
    pub stack: Stack,
    /// The branch that the person is on, where that is not the target.
    #[serde(default)]
    pub other_branch: Option<Branch>,
    /// Their uncommitted files, which no agent sees.
    #[serde(default)]
    pub unseen: Vec<String>,
    /// Where its checks run, unless that is here.
    #[serde(default)]
    pub runner: Option<Runner>,
}

/// All that the person's `--yes` covers. It has braces because a unit is stored as null, which
/// loads as no approval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FirstPlan {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Run {
    pub id: RunId,
    pub brief: Arc<Brief>,
    pub started: DateTime<Utc>,
    /// The time of the latest event.
    pub updated: DateTime<Utc>,
    pub(super) finished: Option<DateTime<Utc>>,
    pub(super) phase: Phase,
    /// The ticket of the phase's own job or card.
    pub(super) ticket: Ticket,
    pub(super) last_ticket: Ticket,
    /// Stored apart, and shared between copies, so that a step costs the same however many there are.
    #[serde(skip)]
    pub items: Vec<Arc<Item>>,
    pub(super) opus_keep: Vec<String>,
    /// The planner's.
    pub(super) calls: Vec<Call>,
    pub(super) ending: Option<Ending>,
    pub(super) paused: bool,
    pub(super) outlook: Outlook,
    /// Waits in a row for a busy service.
    pub(super) backoffs: u32,
    pub(super) raises: Raises,
    /// The plan's windows as an agent last reported them, and when.
    pub(super) windows: Option<(DateTime<Utc>, Vec<PlanWindow>)>,
    pub(super) replanned: bool,
    /// Named in its commands. Cleanup prunes their networks.
    pub compose_projects: BTreeSet<String>,
    pub(super) warnings: Vec<String>,
    /// How kitchen ordered the items of the latest plan.
    #[serde(default)]
    pub(super) orderings: Vec<String>,
    /// The repository's settings as they now are, until a plan's approval puts them in force.
    #[serde(default)]
    pub(super) next_project: Option<Box<Project>>,
    /// Each with the item that was being judged, if one was.
    #[serde(default)]
    pub(super) flakes: Vec<(Option<ItemId>, Flake)>,
    #[serde(default)]
    pub(super) rehearsal: Option<Rehearsal>,
    /// Whether it has ended with nothing to approve, and the person has not looked since.
    #[serde(default)]
    pub(super) is_unseen: bool,
    /// The tiers that the planner chose, which the evidence may have overruled.
    #[serde(default)]
    pub(super) labels: BTreeMap<ItemId, Tier>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trial: Option<Arc<Trial>>,
    /// What has happened since it was last stored.
    #[serde(skip)]
    pub journal: Vec<Happening>,
}

/// Checking the train that the waiting cards would make, so that approving it lands at once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Rehearsal {
    /// Changes with the set of items that wait.
    pub ticket: Ticket,
    pub commits: Vec<Sha>,
    pub is_done: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(super) enum Phase {
    /// Pins the base anew, after the run that it builds on has ended. With the plan, if there is one.
    Footing(Option<Plan>),
    /// With the plan that was sent back and the person's note, if that is why.
    Planning {
        sent_back: Option<(Plan, String)>,
    },
    /// The plan has questions for the person.
    Asking(Plan),
    Proposed(Plan),
    /// A trial looks for its cases.
    Scouting,
    /// A trial waits for the key.
    Offering,
    Baseline,
    Cooking,
    Cleanup,
    Resting,
}

/// How a run ended, when not by finishing its items.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(super) enum Ending {
    Declined,
    Cancelled,
    Failed(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Item {
    pub spec: plan::Item,
    pub commands: Commands,
    /// What its own change is measured from: the run's base, or the work that it builds on.
    pub base: Base,
    #[serde(default)]
    pub stack: Stack,
    /// The reviewed commits of the items in `after`, as `base` holds them or is about to.
    #[serde(default)]
    pub(super) on: Vec<Sha>,
    /// Set until its base has been made anew.
    #[serde(default)]
    pub restack: Option<Restack>,
    /// Its work on its new base, until the worktree has been moved there.
    #[serde(default)]
    pub carried: Option<Sha>,
    /// Files that were carried with conflicts, for a worker to resolve.
    #[serde(default)]
    pub conflicted: Vec<String>,
    /// Where the workers left its branch, once the person has had it judged again.
    #[serde(default)]
    pub left_at: Option<Sha>,
    /// Files that may stray, because the person changed them.
    #[serde(default)]
    pub by_hand: Vec<String>,
    /// What its last worker was not allowed to run.
    #[serde(default)]
    pub(super) denied: Vec<String>,
    /// Its last worker's.
    #[serde(default)]
    pub(super) conversation: Option<Conversation>,
    /// Whether the person has declined the card that its stop raised.
    #[serde(default)]
    pub(super) is_dismissed: bool,
    /// Whether it has stopped by itself, and the person has not looked since.
    #[serde(default)]
    pub(super) is_unseen: bool,
    /// Whether it takes a landed item out again.
    #[serde(default)]
    pub is_revert: bool,
    #[serde(default)]
    pub skips_review: bool,
    #[serde(default)]
    pub keeps_commits: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) entry: Option<Entry>,
    pub tier: Tier,
    pub step: Step,
    pub(super) ticket: Ticket,
    pub(super) tries: Tries,
    #[serde(rename = "place")]
    pub workspace: Option<Workspace>,
    /// Whether its worktree exists and the setup has run there.
    pub is_furnished: bool,
    /// The newest commit that was judged.
    pub commit: Option<Sha>,
    /// The newest commit that passed judging, with the evidence.
    #[serde(rename = "proof")]
    pub evidence: Option<Evidence>,
    /// The commit that the reviewer passed.
    pub passed: Option<Sha>,
    /// The commit that was sent back. It is no answer to send it again.
    pub sent_back: Option<Sha>,
    pub rounds: Vec<Round>,
    pub reviews: Vec<Verdict>,
    /// The person's. They count as part of the instructions.
    pub notes: Vec<String>,
    /// What the next worker is told about the last attempt.
    pub(super) feedback: Option<String>,
    /// What the person is told about the present step.
    pub(super) detail: Option<String>,
    pub(super) warnings: Vec<String>,
    /// In the person's own worktree, the only ignored paths that may go unsaved once it lands.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expendable: Option<Vec<String>>,
    pub(super) calls: Vec<Call>,
    pub(super) budget_raise: f64,
    pub message: String,
    /// Changes whenever its merge card would ask something else.
    pub(super) offer: Ticket,
    pub merged_as: Option<Sha>,
    pub pull_request: Option<PullRequest>,
}

/// Why an item's base is made anew, and what follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Restack {
    /// Whether it stays on its commit of the target, and does not move to the new tip.
    pub is_pinned: bool,
    /// Whether its work is finished, and needs a worker only if it no longer passes.
    pub is_whole: bool,
}

/// What an item has used of its allowance. The person's retry starts it afresh.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Tries {
    pub rounds: u32,
    /// Rejections at the present tier.
    pub failures: u32,
    pub revisions: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// Waits for the baseline.
    Planned,
    /// Waits for the items that it builds on.
    Wait,
    /// Makes its base, takes the baseline there, and carries its work onto it.
    #[serde(alias = "redo")]
    Stack,
    /// `start` is the commit that the round began at. Finding it set means the round was interrupted.
    Work {
        start: Option<Sha>,
        is_running: bool,
    },
    /// `recheck` is for work that no worker of this run did. It uses no round, and gets none on failing.
    Judge {
        recheck: bool,
    },
    /// Judges work that was carried. It uses no round, and gets fresh tries on failing.
    Rejudge,
    Review {
        recheck: bool,
        silences: u32,
    },
    Ready,
    /// In a trial, the commit's own tests judge it.
    Grade,
    Graded {
        is_solved: bool,
    },
    /// `candidate` is stored before it is landed, so that a restart can tell whether it was.
    Land {
        order: Approved<Order>,
        candidate: Option<Sha>,
        /// The same for all items that were approved by one key.
        #[serde(default)]
        batch: Option<Ticket>,
        /// Its pull request, if that has fallen behind.
        #[serde(default)]
        replaces: Option<Pushed>,
    },
    /// Its pull request is open, with `candidate` as its head. Other items may share it.
    Watch {
        order: Approved<Order>,
        candidate: Sha,
        /// The branch on the remote. `None` if that is named after `candidate`.
        #[serde(default)]
        head: Option<Branch>,
        #[serde(default)]
        course: Course,
    },
    Retire {
        order: Approved<Order>,
    },
    Merged,
    Rejected,
    Capped(Cap),
    Deferred(Deferral),
}

impl Step {
    pub(super) const WORK: Self = Self::Work { start: None, is_running: false };

    /// Whether it is on its way to being ready.
    pub(super) fn is_cooking(&self) -> bool {
        matches!(
            self,
            Self::Planned
                | Self::Wait
                | Self::Stack
                | Self::Work { .. }
                | Self::Judge { .. }
                | Self::Rejudge
                | Self::Review { .. }
                | Self::Grade
        )
    }

    pub fn is_landing(&self) -> bool {
        matches!(self, Self::Land { .. } | Self::Watch { .. } | Self::Retire { .. })
    }
}

impl Item {
    /// Its reviewed commit, for as long as others may build on that.
    pub fn offered(&self) -> Option<&Sha> {
        let stands = matches!(self.step, Step::Ready | Step::Merged) || self.step.is_landing();
        self.passed.as_ref().filter(|_| stands)
    }

    pub fn conversation_to_continue(&self, now: DateTime<Utc>) -> Option<&str> {
        let spoke = self.calls.iter().rfind(|call| call.role.is_a_worker())?.at;
        self.conversation.as_ref()?.to_continue(self.tier, &self.base.sha, now - spoke)
    }

    /// Whether it is the person's own branch, with no plan or baseline behind it.
    pub fn is_adopted(&self) -> bool {
        self.commands.proof == Proof::Accept && self.commands.accept.is_none()
    }

    /// Whether it was kept from starting by something of its own.
    pub(super) fn is_deferred(&self) -> bool {
        matches!(self.step, Step::Deferred(why) if why != Deferral::After)
    }
}

impl Run {
    /// A run that starts by planning, once any run that it builds on has ended.
    pub fn new(id: RunId, brief: Brief, warnings: Vec<String>, now: DateTime<Utc>) -> Self {
        let phase =
            brief.after.map_or(Phase::Planning { sent_back: None }, |_| Phase::Footing(None));
        Self {
            id,
            brief: Arc::new(brief),
            started: now,
            updated: now,
            finished: None,
            phase,
            ticket: Ticket::default(),
            last_ticket: Ticket::default(),
            items: Vec::new(),
            opus_keep: Vec::new(),
            calls: Vec::new(),
            ending: None,
            paused: false,
            outlook: Outlook::default(),
            backoffs: 0,
            raises: Raises::default(),
            windows: None,
            replanned: false,
            compose_projects: BTreeSet::new(),
            warnings,
            orderings: Vec::new(),
            next_project: None,
            flakes: Vec::new(),
            rehearsal: None,
            is_unseen: false,
            labels: BTreeMap::new(),
            trial: None,
            journal: Vec::new(),
        }
    }

    pub fn item(&self, id: &ItemId) -> Option<&Arc<Item>> {
        self.items.iter().find(|item| item.spec.id == *id)
    }

    /// Whether it has work to do or a card to show, and so must be loaded after a restart.
    pub fn is_open(&self) -> bool {
        self.phase != Phase::Resting
            || self.has_merges_to_come()
            || self.items.iter().any(|it| it.step.is_landing() || it.asks_the_person())
    }

    pub fn is_finished(&self) -> bool {
        self.finished.is_some()
    }

    /// The settings that a plan made now would run under.
    pub fn planning_project(&self) -> &Project {
        self.next_project.as_deref().unwrap_or(&self.brief.project)
    }

    pub fn has_merges_to_come(&self) -> bool {
        self.items.iter().any(|item| item.step == Step::Ready)
    }

    pub fn status(&self) -> RunStatus {
        match (&self.phase, &self.ending) {
            (Phase::Footing(_), _) if self.brief.after.is_some() => RunStatus::Queued,
            (Phase::Footing(_) | Phase::Planning { .. }, _) => RunStatus::Planning,
            (Phase::Asking(_) | Phase::Proposed(_) | Phase::Offering, _) => RunStatus::Proposed,
            (Phase::Baseline | Phase::Scouting, _) => RunStatus::Baseline,
            (Phase::Cooking, _) if self.finished.is_none() => RunStatus::Working,
            (Phase::Cleanup, _) if self.finished.is_none() => RunStatus::Cleanup,
            (_, Some(Ending::Declined)) => RunStatus::Declined,
            (_, Some(Ending::Cancelled)) => RunStatus::Cancelled,
            (_, Some(Ending::Failed(_))) => RunStatus::Failed,
            (_, None) => RunStatus::Done,
        }
    }

    /// How often the planner has been launched.
    pub fn plans_made(&self) -> usize {
        self.calls.len()
    }

    pub fn is_cleaning_up(&self) -> bool {
        self.phase == Phase::Cleanup
    }

    pub(super) fn new_ticket(&mut self) -> Ticket {
        self.last_ticket.0 += 1;
        self.last_ticket
    }

    pub(super) fn enter(&mut self, phase: Phase) {
        self.phase = phase;
        self.ticket = self.new_ticket();
    }

    /// Moves an item to its next step, which voids whatever was under way for the last one.
    pub(super) fn move_to(&mut self, index: usize, step: Step, detail: Option<String>) {
        let ticket = self.new_ticket();
        let item = self.item_mut(index);
        item.is_unseen = match step {
            Step::Capped(cap) => !matches!(cap, Cap::Stopped | Cap::Cancelled | Cap::Budget),
            Step::Deferred(why) => why != Deferral::After,
            _ => false,
        };
        (item.step, item.ticket, item.detail, item.is_dismissed) = (step, ticket, detail, false);
    }

    pub(super) fn item_mut(&mut self, index: usize) -> &mut Item {
        Arc::make_mut(&mut self.items[index])
    }

    pub(super) fn index_of(&self, id: &ItemId) -> Option<usize> {
        self.items.iter().position(|item| item.spec.id == *id)
    }

    pub(super) fn record(&mut self, index: Option<usize>, text: impl Into<String>) {
        let item = index.map(|index| self.items[index].spec.id.clone());
        self.journal.push(Happening { at: self.updated, item, text: text.into() });
    }

    pub(super) fn hold_on(&mut self, hold: Hold) {
        self.record(None, hold.to_string());
        // Only the person ends a stop, and of two waits the longer holds.
        let outlasts = |old: &Hold| match (old.until(), hold.until()) {
            (Some(old), Some(new)) => old >= new,
            (old, _) => old.is_none(),
        };
        if !self.outlook.wait.as_ref().is_some_and(outlasts) {
            self.outlook.wait = Some(hold);
        }
    }
}
