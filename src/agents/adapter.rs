//! What each agent's folder supplies.

use std::path::Path;
use std::time::SystemTime;

use super::Agent;
use super::assignment::Assignment;
use super::launch::Launch;
use super::ready::{Login, Probe};
use super::station::{Seat, SeatError};
use crate::model::Env;
use crate::model::config::Home;
use crate::model::station::AgentReport;
use crate::system::disk::DiskError;
use crate::system::process::Version;

pub(super) trait Adapter: Sync {
    fn nature(&self) -> Nature;

    fn product(&self) -> Option<&Product> {
        None
    }

    /// Asks whether the agent is logged in, at no cost.
    fn login(&self, _probe: &Probe) -> Login {
        Login::Untold
    }

    /// How to start it for a job. The arguments follow the launcher's own.
    fn launch(&self, agent: &Agent, job: &Assignment, env: Env) -> Result<Launch, DiskError>;

    /// The arguments and the environment of an interactive conversation.
    fn seat(&self, seat: &Seat, env: Env) -> Result<(Vec<String>, Env), SeatError>;

    /// Variables that it sets for its commands, by which another one would take itself for a child.
    fn nesting_variables(&self) -> &'static [&'static str] {
        &[]
    }

    /// What its files say of the conversation in `folder` that began since `started`, for an agent
    /// that does not report that itself. The conversations in `taken` are other stations'.
    fn figures(
        &self,
        _home: &Home,
        _folder: &Path,
        _started: SystemTime,
        _taken: &[String],
    ) -> Option<AgentReport> {
        None
    }
}

/// The ways in which agents differ that matter outside their adapters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nature {
    pub(super) default_model: DefaultModel,
    /// Whether it is told to commit its work. If not, kitchen commits what it leaves.
    pub commits: bool,
    /// A program of the person's own, which need not be a model: it starts an interrupted round
    /// again, reviews in the item's worktree, and reports no state as a station.
    pub is_script: bool,
    /// Whether it draws on the subscription whose windows kitchen watches.
    pub spends_plan: bool,
    /// Whether its station reports through hooks, which give the conversation and each request for
    /// permission, and confirm a cleared context.
    pub has_hooks: bool,
    /// Whether it takes the start of a prompt apart, so that launches share it in the cache.
    pub caches_preamble: bool,
}

impl Nature {
    /// An agent of which nothing more is known than that a model drives it.
    pub(super) const PLAIN: Self = Self {
        default_model: DefaultModel::Refused,
        commits: false,
        is_script: false,
        spends_plan: false,
        has_hooks: false,
        caches_preamble: false,
    };
}

/// What a role gets that names no model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum DefaultModel {
    /// `opus`, `sonnet` or `haiku`.
    OfTheRole,
    OfTheAgent,
    /// The agent's own default may be a free service that keeps what it is sent.
    Refused,
}

/// A maker's program.
#[derive(Debug)]
pub struct Product {
    pub name: &'static str,
    pub program: &'static str,
    /// On npm.
    pub package: &'static str,
    pub oldest: Version,
    /// What to do about a failed login.
    pub login_fix: &'static str,
}

impl Product {
    pub fn install(&self) -> String {
        format!("`npm install -g {}`", self.package)
    }
}
