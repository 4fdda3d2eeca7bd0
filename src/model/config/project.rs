//! `.claude/director.json`: how one repository is set up and checked.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ConfigError, document};
use crate::model::plan::stays_inside;

/// Where the file lives, from the root of a checkout.
pub const FILE: &str = ".claude/director.json";

/// kitchen's settings for one repository.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Project {
    /// Where editors find this file's schema.
    #[serde(rename = "$schema", default, skip_serializing)]
    pub schema: Option<String>,
    /// The branch that work starts from. By default `origin/HEAD`, else the current branch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// Shell commands by name. Each must pass on the base.
    pub checks: BTreeMap<String, String>,
    /// A shell command that runs in each new checkout.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup: Option<String>,
    /// What a worker may run besides its check, its acceptance command and committing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allow: Vec<String>,
    /// How an approved item reaches the target branch.
    #[serde(default, skip_serializing_if = "Landing::is_auto")]
    pub land: Landing,
    /// Files that every item may add lines to, such as a changelog.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shared: Vec<String>,
    /// For a check's name, the JUnit XML that it writes: a path or a glob.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub junit: BTreeMap<String, String>,
    /// Ignored folders that survive from one commit's checks to the next, and seed new checkouts.
    /// By default Cargo's `target`, `node_modules` and uv's `.venv`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keep: Option<Vec<String>>,
    /// Confines workers, `setup` and checks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<Openings>,
}

/// What a repository's sandbox lets through.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Openings {
    /// Whether checks and workers' commands reach the network. `setup` and the agent itself do.
    pub network: bool,
    /// More paths to read. `~` is your home folder, and others start at the main checkout.
    pub read: Vec<PathBuf>,
    /// More paths to read and write.
    pub write: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Landing {
    /// A pull request where GitHub protects the target, else a local merge.
    #[default]
    Auto,
    /// Always a local merge.
    Merge,
    /// Always a pull request.
    PullRequest,
    /// Always a pull request, which people merge.
    OpenPullRequest,
}

impl Landing {
    fn is_auto(&self) -> bool {
        *self == Self::Auto
    }
}

impl Project {
    /// The setup, and then the checks.
    pub fn commands(&self) -> Vec<String> {
        self.setup.iter().chain(self.checks.values()).cloned().collect()
    }

    /// Reads the file of the first of `checkouts` that has one.
    pub fn load(checkouts: &[&Path]) -> Result<Option<Self>, ConfigError> {
        for path in checkouts.iter().map(|checkout| checkout.join(FILE)) {
            if let Some(project) = document::read_if_present::<Self>(&path, document::Json)? {
                let file = path.display().to_string();
                project.validate().map_err(|problem| ConfigError::Invalid { file, problem })?;
                return Ok(Some(project));
            }
        }
        Ok(None)
    }

    /// The command of the check called `name`, in any letter case.
    pub fn check(&self, name: &str) -> Option<&str> {
        named(&self.checks, name)
    }

    /// Where `command` writes its JUnit results, if it is a check that does.
    pub fn results_of(&self, command: &str) -> Option<&str> {
        let checks = self.checks.iter().filter(|(_, known)| *known == command);
        checks.filter_map(|(name, _)| named(&self.junit, name)).next()
    }

    fn validate(&self) -> Result<(), String> {
        if self.checks.is_empty() {
            return Err(r#"`checks` is empty; add one, such as {"CHECK_SUITE": "npm test"}"#.into());
        }
        if let Some(name) = self.junit.keys().find(|name| self.check(name).is_none()) {
            return Err(format!("`junit.{name}` is not the name of one of `checks`"));
        }
        let kept = || self.keep.iter().flatten();
        if let Some(path) = kept().find(|path| Path::new(path).file_name().is_none()) {
            return Err(format!("`keep` takes folders inside the checkout, and {path:?} is none"));
        }
        let mut paths = self.shared.iter().chain(self.junit.values()).chain(kept());
        if let Some(path) = paths.find(|path| !stays_inside(path)) {
            return Err(format!("{path:?} is not a path inside the repository"));
        }
        match self.checks.iter().find(|(_, command)| command.trim().is_empty()) {
            Some((name, _)) => Err(format!("`checks.{name}` is blank, so it could never fail")),
            None => Ok(()),
        }
    }
}

fn named<'a>(entries: &'a BTreeMap<String, String>, name: &str) -> Option<&'a str> {
    let loosely = || entries.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
    entries.get_key_value(name).or_else(loosely).map(|(_, value)| value.as_str())
}
