//! Cards: everything that waits for the person's key, and the answers to them.
//!
//! What a card asks never changes. When its subject does, it gives way to a card with a new id.

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::outcome::Deferral;
use super::plan::{Item, Plan, Proof, Verdict};
use super::report::Round;
use super::spend::Spend;
use super::{Branch, CardId, ItemId, RunId, Sha, graph};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub id: CardId,
    pub raised: DateTime<Utc>,
    #[serde(flatten)]
    pub question: Question,
}

/// A card before it has joined the queue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub kind: CardKind,
    /// The item, station or task that it is about.
    pub item: Option<String>,
    /// What it is about, in a line.
    pub title: String,
    /// The repository's root.
    pub repo: Option<PathBuf>,
    pub run: Option<RunId>,
    pub body: Body,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CardKind {
    Plan,
    Merge,
    PullRequest,
    Budget,
    Clear,
    Permission,
    Promote,
    Prune,
    Retire,
    /// The planner or a worker needs words from the person.
    Question,
    /// Something inside a pane asks for what only the person may do.
    Request,
    /// Stations that a crash or a reboot stopped.
    Reopen,
}

impl CardKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Merge => "merge",
            Self::PullRequest => "pull_request",
            Self::Budget => "budget",
            Self::Clear => "clear",
            Self::Permission => "permission",
            Self::Promote => "promote",
            Self::Prune => "prune",
            Self::Retire => "retire",
            Self::Question => "question",
            Self::Request => "request",
            Self::Reopen => "reopen",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    Plan(Box<PlanCard>),
    Merge(Box<MergeCard>),
    /// A yes-or-no question that needs no layout of its own.
    Facts(Facts),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    /// Labels and their values.
    pub rows: Vec<(String, String)>,
    pub warnings: Vec<String>,
    /// What approving does, as a phrase: "clear the context".
    pub on_yes: String,
    /// What declining does.
    pub on_no: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlanCard {
    pub goal: String,
    pub base: String,
    pub base_sha: Sha,
    pub target: Branch,
    pub setup: Option<String>,
    /// What workers may run besides their check and acceptance command.
    pub allow: Vec<String>,
    pub items: Vec<PlannedItem>,
    pub opus_keep: Vec<String>,
    pub warnings: Vec<String>,
    /// An estimate from this repository's earlier runs, when there are some.
    pub likely_cost_usd: Option<f64>,
    /// What is in force, such as the sandbox, and how kitchen has ordered the items.
    #[serde(default)]
    pub notices: Vec<String>,
    /// The branch that the person is on, where that is not the target.
    #[serde(default)]
    pub other_branch: Option<Branch>,
}

impl PlanCard {
    pub fn outline(&self) -> Option<String> {
        graph::outline(self.items.iter().map(|it| it.item.link()))
    }

    /// The plan itself, for editing.
    pub fn plan(&self) -> Plan {
        let items = self.items.iter().map(|planned| planned.item.clone()).collect();
        Plan { items, opus_keep: self.opus_keep.clone(), questions: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlannedItem {
    pub item: Item,
    /// The command behind its check's name.
    pub check_cmd: Option<String>,
    /// Why it will not be started, and the particulars.
    pub deferred: Option<(Deferral, String)>,
    pub warnings: Vec<String>,
}

/// A card is raised only for a commit that passed, so each command here is green on `commit`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MergeCard {
    /// What approving does, as a phrase: "merge into main", "push and open a pull request".
    pub action: String,
    pub branch: Branch,
    pub target: Branch,
    pub base_sha: Sha,
    pub commit: Sha,
    pub message: String,
    /// `None` for a task's own branch, which has no baseline.
    #[serde(default)]
    pub proof: Option<Proof>,
    /// The items that must land before it, or with it.
    #[serde(default)]
    pub after: Vec<String>,
    /// Its place in the plan.
    #[serde(default)]
    pub position: usize,
    /// What was in force, such as the sandbox.
    #[serde(default)]
    pub notices: Vec<String>,
    pub checks: Vec<String>,
    pub accept_cmd: Option<String>,
    /// Whether the item's tests were run without the rest of it, and failed as they should.
    pub tests_fail_alone: bool,
    /// The planned paths and globs. Every file is inside them.
    pub scope: Vec<String>,
    pub files: Vec<ChangedFile>,
    pub rounds: Vec<Round>,
    /// The last one is the pass.
    pub reviews: Vec<Verdict>,
    pub spend: Spend,
    /// Things to know that block nothing, such as a target that will be caught up.
    pub warnings: Vec<String>,
    /// Why the last attempt to land it did not go through.
    pub setback: Option<String>,
}

impl MergeCard {
    /// How the checks went, and how the acceptance command did.
    pub fn stories(&self) -> (&'static str, &'static str) {
        const STAYED: &str = "green at base, green now";
        const TURNED: &str = "red at base, green now";
        const IS: &str = "green now";
        match self.proof {
            Some(Proof::Accept) => (STAYED, TURNED),
            Some(Proof::Check) => (STAYED, IS),
            Some(Proof::Repair) => (TURNED, IS),
            None => (IS, IS),
        }
    }

    /// The warnings and the flagged files: all that must have been seen before it is approved.
    pub fn cautions(&self) -> Vec<String> {
        let flag = |file: &ChangedFile| Some(format!("{}: {}", file.path, file.flag.as_ref()?));
        self.warnings.iter().cloned().chain(self.files.iter().filter_map(flag)).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ChangedFile {
    pub path: String,
    /// `added`, `changed` or `deleted`, with the modes when they changed.
    pub change: String,
    /// Lines added and removed. `None` for a binary file.
    pub lines: Option<(u64, u64)>,
    /// Why it deserves a second look: an existing test, a check script, runner config.
    pub flag: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Approve,
    /// Approves a merge card together with these others of its run, to land as one train.
    ApproveWith(Vec<CardId>),
    Decline,
    /// Sends a plan back to the planner, or an item back to a worker, with a note. It is also how a
    /// question is answered.
    SendBack(String),
    /// Moves a plan to the branch that its card offers.
    SwitchBranch,
    /// Takes one item out of a plan.
    DropItem(ItemId),
    /// Replaces a plan with this JSON, as it came from the person's editor.
    EditPlan(String),
    /// Replaces a merge's commit message.
    EditMessage(String),
}

/// What came of an answer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Answered {
    pub message: String,
    /// The card that took its place, after an edit.
    pub next: Option<CardId>,
}

impl From<String> for Answered {
    fn from(message: String) -> Self {
        Self { message, next: None }
    }
}
