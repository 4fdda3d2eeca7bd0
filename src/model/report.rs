//! A run as people and scripts see it. This is the JSON of `kitchen report`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::outcome::{Hold, ItemStatus, Reason, Rejection, RunStatus};
use super::panel::JevShadow;
use super::plan::{Proof, Tier, Verdict};
use super::spend::{Role, Spend};
use super::trial::TrialReport;
use super::{Branch, ItemId, RunId, Sha};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub run: RunId,
    /// The repository's root.
    pub repo: PathBuf,
    pub goal: String,
    pub status: RunStatus,
    pub hold: Option<Hold>,
    /// The run whose ready items it builds on.
    #[serde(default)]
    pub after: Option<RunId>,
    /// The commands that take it on from where it has stopped.
    #[serde(default)]
    pub next: Vec<String>,
    /// Whether it is held, has failed or left only `opus_keep`, and the person has yet to look.
    #[serde(default)]
    pub needs_you: bool,
    /// Why it failed, when it did.
    pub error: Option<String>,
    /// The base by name, such as `origin/main`.
    pub base: String,
    pub base_sha: Sha,
    pub target: Branch,
    pub started: DateTime<Utc>,
    /// When its last item ended. Merges can still follow.
    pub finished: Option<DateTime<Utc>>,
    pub items: Vec<ItemReport>,
    pub opus_keep: Vec<String>,
    pub warnings: Vec<String>,
    pub metrics: Metrics,
    pub jev_shadow: JevShadow,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trial: Option<TrialReport>,
}

impl Report {
    /// Whether waiting for it is pointless until the person acts.
    pub fn is_at_rest(&self) -> bool {
        self.finished.is_some() || matches!(self.hold, Some(Hold::Stopped { .. }))
    }

    /// Whether there are items, and all of them passed.
    pub fn succeeded(&self) -> bool {
        let passed = |item: &ItemReport| {
            matches!(item.status, ItemStatus::Ready | ItemStatus::Merging | ItemStatus::Merged)
        };
        !self.items.is_empty() && self.items.iter().all(passed)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ItemReport {
    pub id: ItemId,
    /// The subject of the commit that it makes.
    pub title: String,
    /// The items that it builds on.
    #[serde(default)]
    pub after: Vec<ItemId>,
    #[serde(default)]
    pub proof: Proof,
    /// Whether it is a task's own branch, which no worker made.
    #[serde(default)]
    pub is_task: bool,
    pub status: ItemStatus,
    pub reason: Option<Reason>,
    /// More about the status, such as the output of a failing command.
    pub detail: Option<String>,
    /// The commands that take it on from where it has stopped.
    #[serde(default)]
    pub next: Vec<String>,
    /// Whether it has stopped by itself, and the person has yet to look.
    #[serde(default)]
    pub needs_you: bool,
    /// The tier that has it now.
    pub tier: Tier,
    pub branch: Option<Branch>,
    pub worktree: Option<PathBuf>,
    /// The newest commit that was judged.
    pub commit: Option<Sha>,
    /// The commit on the target, once it has landed.
    pub merged_as: Option<Sha>,
    pub pull_request: Option<PullRequest>,
    pub rounds: Vec<Round>,
    pub reviews: Vec<Verdict>,
    pub warnings: Vec<String>,
    pub spend: Spend,
    /// What its pane showed.
    pub log: PathBuf,
}

/// One worker's turn at an item, once it has been judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Round {
    pub tier: Tier,
    pub rejected: Option<Rejection>,
    /// Exactly why it was rejected, as the next worker was told.
    pub detail: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PullRequest {
    pub url: String,
    /// The required checks, as last seen.
    pub checks: Vec<RemoteCheck>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RemoteCheck {
    pub name: String,
    /// `pass`, `fail`, `pending`, `skipping` or `cancel`.
    pub bucket: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metrics {
    /// Items whose first round passed judging, by the tier that they were planned for.
    pub first_pass: BTreeMap<Tier, Rate>,
    pub escalations: usize,
    pub capped: usize,
    /// Items that passed their first review.
    pub first_review_pass: Rate,
    pub spend: Spend,
    pub by_role: BTreeMap<Role, Spend>,
    /// `None` when a price or a token count is unknown.
    pub estimated_saving: Option<Saving>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rate {
    pub passed: usize,
    pub of: usize,
    /// `None` out of nothing.
    pub rate: Option<f64>,
}

impl Rate {
    pub fn count(&mut self, passed: bool) {
        self.passed += usize::from(passed);
        self.of += 1;
        self.rate = Some(self.passed as f64 / self.of as f64);
    }
}

/// The run beside the same tokens at the planner's prices. The planner would have used other
/// tokens, so this is an estimate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saving {
    pub at_planner_prices_usd: f64,
    pub saved_usd: f64,
    pub percent: f64,
}

/// One line of a run's history, for people.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Happening {
    pub at: DateTime<Utc>,
    pub item: Option<ItemId>,
    pub text: String,
}
