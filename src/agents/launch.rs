//! Turning a job into an agent's command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::transcript::Dialogue;
use super::{Account, Agent, Assignment, adapter};
use crate::model::access::Access;
use crate::model::config::roles::AgentKind;
use crate::model::{Env, ItemId};
use crate::system::disk::DiskError;

pub struct Launch {
    pub argv: Vec<OsString>,
    pub env: Env,
    pub access: Access,
    pub talk: Talk,
}

/// How kitchen learns what an agent did.
pub enum Talk {
    /// It prints events, and may be answered on its stdin.
    Pipes(Box<dyn Dialogue>),
    /// It gets a terminal, and afterwards this reads what it left on its desk.
    Terminal(fn(&Agent, &Path) -> Account),
}

/// A command line in the making.
#[derive(Default)]
pub(super) struct Arguments(pub Vec<OsString>);

impl Arguments {
    pub fn add<S: Into<OsString>>(&mut self, words: impl IntoIterator<Item = S>) -> &mut Self {
        self.0.extend(words.into_iter().map(Into::into));
        self
    }

    /// Adds `option` and its value, if there is one.
    pub fn option(&mut self, option: &str, value: Option<impl Into<OsString>>) -> &mut Self {
        self.add(value.into_iter().flat_map(|value| [option.into(), value.into()]))
    }
}

impl Agent {
    pub fn launch(&self, job: &Assignment, env: Env) -> Result<Launch, DiskError> {
        let env = unnested(env)
            .with("KITCHEN_ROLE", self.role.name())
            .with("KITCHEN_ITEM", job.item.map_or("", ItemId::as_str))
            .with("KITCHEN_ROUND", job.round.to_string())
            .with("KITCHEN_MODEL", self.model.as_deref().unwrap_or_default());
        let mut launch = adapter(self.kind).launch(self, job, env)?;
        launch.argv.splice(..0, self.command.iter().map(Into::into));
        Ok(launch)
    }
}

/// `env` without the traces of any agent from inside which kitchen was called.
pub(super) fn unnested(env: Env) -> Env {
    env.without(AgentKind::ALL.into_iter().flat_map(|kind| adapter(kind).nesting_variables()))
}

/// The folder that `variable` names, or else `usual` in the home folder of `env`.
pub(super) fn folder_in(env: &Env, variable: &str, usual: &str) -> PathBuf {
    let home = || env.get("HOME").map(PathBuf::from).or_else(std::env::home_dir);
    env.get(variable).map_or_else(|| home().unwrap_or_default().join(usual), PathBuf::from)
}
