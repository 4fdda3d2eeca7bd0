//! Landing approved items: a commit each on the target's tip, checked there first.

mod base;
mod combine;
mod commit;
mod fast_forward;
mod github;
pub mod local;
mod message;
pub mod pull_request;
pub mod stack;
mod train;
pub mod watcher;

pub use base::{Base, BaseError};
pub use combine::Change;
pub use commit::signing;
pub use message::message_for;
use serde::{Deserialize, Serialize};
pub use stack::Stack;
pub use train::{Car, Fates, Purpose, Train};

use crate::line::judge::Commands;
use crate::model::card::CardKind;
use crate::model::config::project::Landing;
use crate::model::{Branch, Sha};
use crate::system::checkout::{WorkError, Workspace};
use crate::system::gh::Gh;
use crate::system::git::{GitError, Repo};

/// A merge, exactly as its card showed it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Order {
    #[serde(rename = "place")]
    pub workspace: Workspace,
    /// The commit that was judged and reviewed.
    pub commit: Sha,
    pub base: Base,
    pub message: String,
    pub commands: Commands,
    pub route: Route,
    #[serde(default)]
    pub stack: Stack,
    /// Whether the branch's own commits land, and not one in their place.
    #[serde(default)]
    pub keeps_commits: bool,
}

impl Order {
    fn root(&self) -> Base {
        self.stack.root_of(&self.base)
    }

    /// Fails unless the item's branch is still at the commit that was approved.
    fn confirm_unmoved(&self, repo: &Repo) -> Result<(), MergeError> {
        let branch = &self.workspace.branch;
        if repo.tip(branch)?.as_ref() == Some(&self.commit) {
            Ok(())
        } else {
            Err(Setback::BranchMoved(branch.clone()).into())
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Route {
    Local,
    PullRequest {
        remote: String,
        /// Whether merging it is left to people.
        #[serde(default)]
        only_opens: bool,
    },
}

impl Route {
    pub fn choose(repo: &Repo, base: &Base, landing: Landing) -> Result<Self, BaseError> {
        let remote = match (landing, base.remote.clone()) {
            (Landing::Merge, _) | (Landing::Auto, None) => return Ok(Self::Local),
            (_, None) => return Err(BaseError::NoRemote(base.name.clone())),
            (_, Some(remote)) => remote,
        };
        let gh = Gh::new(repo, &remote);
        if landing == Landing::Auto && !github::is_protected(&gh, &base.target) {
            return Ok(Self::Local);
        }
        gh.check_version()?;
        Ok(Self::PullRequest { remote, only_opens: landing == Landing::OpenPullRequest })
    }

    pub fn remote(&self) -> Option<&str> {
        match self {
            Self::Local => None,
            Self::PullRequest { remote, .. } => Some(remote),
        }
    }

    /// The commit to build on. A pull request cannot build on commits that were never pushed.
    pub fn pin(
        &self,
        repo: &Repo,
        base: Base,
        warnings: &mut Vec<String>,
    ) -> Result<Base, GitError> {
        if *self == Self::Local { base.on_local_target(repo, warnings) } else { Ok(base) }
    }

    pub fn card_kind(&self) -> CardKind {
        if *self == Self::Local { CardKind::Merge } else { CardKind::PullRequest }
    }

    /// What approving does, as a phrase.
    pub fn action(&self, target: &Branch) -> String {
        match self {
            Self::Local => format!("merge into {target}"),
            Self::PullRequest { only_opens: true, .. } => "push and open a pull request".to_owned(),
            Self::PullRequest { .. } => {
                "push and open a pull request, and merge it when green".to_owned()
            }
        }
    }
}

/// Why nothing landed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Setback {
    #[error(
        "the approval is void: {0} has moved since its review, and will be judged and reviewed again"
    )]
    BranchMoved(Branch),
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    RedTogether(String),
    /// Something outside the item is in the way, such as the person's own edits.
    #[error("{0}")]
    Blocked(String),
    #[error("it builds on {0}, which has not landed")]
    WaitsFor(String),
    #[error("{0}")]
    PullRequest(String),
    #[error("its pull request is behind the target, and is being brought up to date")]
    Behind,
    #[error("its pull request has red checks that are not required: {}", .0.join(", "))]
    Red(Vec<String>),
}

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error(transparent)]
    Setback(#[from] Setback),
    #[error(transparent)]
    Work(#[from] WorkError),
}

impl From<GitError> for MergeError {
    fn from(error: GitError) -> Self {
        Self::Work(error.into())
    }
}

/// Stores the commits that are about to land, so that a restart can tell whether they did.
pub type Remember<'a> = &'a dyn Fn(&Fates) -> Result<(), WorkError>;
