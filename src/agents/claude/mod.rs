//! Claude Code: in print mode for a run, and with hooks in a station.

pub(super) mod events;
pub mod hook;
mod launch;
mod station;
pub(super) mod usage;

pub use launch::project_name;
use serde_json::Value;

use super::Agent;
use super::adapter::{Adapter, DefaultModel, Nature, Product};
use super::assignment::Assignment;
use super::launch::Launch;
use super::ready::{Login, Probe, gist};
use super::station::{Seat, SeatError};
use super::trouble::Speaker;
use crate::model::Env;
use crate::system::disk::DiskError;
use crate::system::process::Version;

const PRODUCT: Product = Product {
    name: "Claude Code",
    program: "claude",
    package: "@anthropic-ai/claude-code",
    // The first with `--permission-prompts`.
    oldest: Version(2, 1, 259),
    login_fix: "run `claude auth login`, or set a valid ANTHROPIC_API_KEY",
};
const SPEAKER: Speaker = Speaker { name: PRODUCT.name, login_fix: PRODUCT.login_fix };

pub(super) struct Claude;

impl Adapter for Claude {
    fn nature(&self) -> Nature {
        Nature {
            default_model: DefaultModel::OfTheRole,
            commits: true,
            is_script: false,
            spends_plan: true,
            has_hooks: true,
            caches_preamble: true,
        }
    }

    fn product(&self) -> Option<&Product> {
        Some(&PRODUCT)
    }

    fn login(&self, probe: &Probe) -> Login {
        probe.ask(&["auth", "status"]).map_or_else(Login::Unclear, |answer| {
            let status: Value = serde_json::from_slice(&answer.stdout).unwrap_or_default();
            match status["loggedIn"].as_bool() {
                Some(true) => Login::In,
                Some(false) => Login::Out,
                None => Login::Unclear(format!("`claude auth status`: {}", gist(&answer))),
            }
        })
    }

    fn launch(&self, agent: &Agent, job: &Assignment, env: Env) -> Result<Launch, DiskError> {
        launch::of(agent, job, env)
    }

    fn seat(&self, seat: &Seat, env: Env) -> Result<(Vec<String>, Env), SeatError> {
        Ok((station::arguments(seat)?, env))
    }

    /// A conversation that inherits these saves no transcript, and reports to its parent.
    fn nesting_variables(&self) -> &'static [&'static str] {
        &[
            "CLAUDECODE",
            "CLAUDE_CODE_ENTRYPOINT",
            "CLAUDE_CODE_CHILD_SESSION",
            "CLAUDE_CODE_SESSION_ID",
            "CLAUDE_CODE_MESSAGING_SOCKET",
            "CLAUDE_CODE_MESSAGING_TOKEN",
            "CLAUDE_EFFORT",
            "CLAUDE_PID",
        ]
    }
}

/// The command line of `kitchen hook ARGUMENTS`.
fn hook_line(kitchen: &std::path::Path, arguments: &[&str]) -> String {
    let kitchen = kitchen.to_string_lossy();
    let words = [&*kitchen, "hook"].into_iter().chain(arguments.iter().copied());
    // Only a NUL cannot be quoted, and no command could hold one.
    shlex::try_join(words).unwrap_or_default()
}
