//! Finding out, before any money is spent, whether an agent can do a job.

use std::path::{Path, PathBuf};
use std::process::Output;
use std::thread;
use std::time::Duration;

use super::adapter::DefaultModel;
use super::{Agent, Product, adapter, product};
use crate::model::Env;
use crate::model::config::roles::AgentKind;
use crate::model::spend::Role;
use crate::system::process::{self, Version};
use crate::system::text;

const ANSWER_LIMIT: Duration = Duration::from_secs(20);

#[derive(Debug, thiserror::Error)]
pub enum NotReady {
    #[error("config.toml: `roles.{}.command` is missing, and `agent = \"{}\"` needs it", .0.name(), .1.name())]
    NoCommand(Role, AgentKind),
    #[error("config.toml: `roles.{}.model` is missing; `agent = \"{}\"` needs one, so that your code never goes to an agent's free default", .0.name(), .1.name())]
    NoModel(Role, AgentKind),
    #[error("`{program}` is not on your PATH; {fix}")]
    Missing { program: String, fix: String },
    #[error("{} {found} is too old; kitchen needs {} or later, which {} installs", product.name, product.oldest, product.install())]
    TooOld { product: &'static Product, found: Version },
    #[error("`{}` is not logged in; {}", .0.program, .0.login_fix)]
    LoggedOut(&'static Product),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Login {
    /// The key itself was not tried.
    In,
    Out,
    /// It said something else, or nothing.
    Unclear(String),
    /// There is nothing to ask, or no need to.
    Untold,
}

/// An agent's program, found and ready for questions.
pub struct Probe<'a> {
    kind: AgentKind,
    program: PathBuf,
    /// What a launcher of the person's puts before the agent's own arguments.
    pub(super) arguments: &'a [String],
    folder: &'a Path,
    pub(super) env: &'a Env,
}

impl<'a> Probe<'a> {
    pub fn find(
        kind: AgentKind,
        launcher: &'a [String],
        folder: &'a Path,
        env: &'a Env,
    ) -> Option<Self> {
        let (program, arguments) = launcher.split_first()?;
        let program = process::find_program(program, folder, env)?;
        Some(Self { kind, program, arguments, folder, env })
    }

    /// What it says of its version, or else what went wrong.
    pub fn version(&self) -> Result<String, String> {
        let answer = self.ask(&["--version"])?;
        if answer.status.success() { Ok(gist(&answer)) } else { Err(gist(&answer)) }
    }

    pub fn login(&self) -> Login {
        adapter(self.kind).login(self)
    }

    pub(super) fn ask(&self, question: &[&str]) -> Result<Output, String> {
        let mut command = process::command(&self.program, self.folder, self.env);
        process::output(command.args(self.arguments).args(question), &[], ANSWER_LIMIT)
            .map_err(|error| error.to_string())
    }
}

pub(super) fn gist(answer: &Output) -> String {
    text::gist(&String::from_utf8_lossy(&answer.stdout), &String::from_utf8_lossy(&answer.stderr))
}

impl Agent {
    /// Checks that each of `agents` can be started from `folder`, is recent enough and is logged in.
    ///
    /// Only a plain no stops a run. Where an answer is unclear, the first launch will tell.
    pub fn check_ready(agents: &[Self], folder: &Path, env: &Env) -> Result<(), NotReady> {
        agents.iter().try_for_each(Self::check_settings)?;
        let is_first = |(index, agent): &(usize, &Self)| {
            !agents[..*index]
                .iter()
                .any(|it| (it.kind, &it.command) == (agent.kind, &agent.command))
        };
        // Some take seconds to say their version.
        thread::scope(|scope| {
            let checks: Vec<_> = (agents.iter().enumerate().filter(is_first))
                .map(|(_, agent)| scope.spawn(|| agent.check_program(folder, env)))
                .collect();
            checks.into_iter().try_for_each(|check| check.join().unwrap_or(Ok(())))
        })
    }

    /// What is wrong with its role's settings, if anything.
    pub fn check_settings(&self) -> Result<(), NotReady> {
        if self.command.is_empty() {
            Err(NotReady::NoCommand(self.role, self.kind))
        } else if self.model.is_none() && self.nature().default_model == DefaultModel::Refused {
            Err(NotReady::NoModel(self.role, self.kind))
        } else {
            Ok(())
        }
    }

    fn check_program(&self, folder: &Path, env: &Env) -> Result<(), NotReady> {
        let Some(probe) = Probe::find(self.kind, &self.command, folder, env) else {
            let program = self.command.first().cloned().unwrap_or_default();
            let fix = match product(self.kind).filter(|product| product.program == program) {
                Some(it) => format!("install it with {}, or try `kitchen demo`", it.install()),
                None => format!("correct `roles.{}.command` in config.toml", self.role.name()),
            };
            return Err(NotReady::Missing { program, fix });
        };
        let Some(product) = product(self.kind) else { return Ok(()) };
        match probe.version().ok().as_deref().and_then(Version::find) {
            Some(found) if found < product.oldest => Err(NotReady::TooOld { product, found }),
            _ if probe.login() == Login::Out => Err(NotReady::LoggedOut(product)),
            _ => Ok(()),
        }
    }
}
