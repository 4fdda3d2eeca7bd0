//! Whether Claude Code's built-in Explore prompt has changed since our override was checked against it.
//!
//! The prompt is the vendor's, so kitchen ships only its digest. The text comes from the user's own
//! CLI, once for each version.

mod probe;

use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::brigade::digest;
use crate::model::Env;
use crate::model::config::{Home, document};
use crate::system::disk::{self, DiskError};
use crate::system::git::texts;
use crate::system::process::{self, RunError};

/// The CLI version that `assets/brigade/agents/Explore.md` was checked against, and its prompt's digest.
const SHIPPED: (&str, &str) =
    ("2.1.358", "225673a7dbc8487ef8c39c5673d894a69ffa6ca5199fd16f222055b07de04b4d");
const FORMAT: u32 = 1;
const VERSION_LIMIT: Duration = Duration::from_secs(10);
/// A probe that fails may do so slowly, so the start of a conversation seldom repeats it.
const RETRY_AFTER: TimeDelta = TimeDelta::days(1);

#[derive(Debug, thiserror::Error)]
pub enum DriftError {
    #[error(transparent)]
    CouldNotRun(#[from] RunError),
    #[error(transparent)]
    Disk(#[from] DiskError),
    #[error("`claude --version` gave no version")]
    NoVersion,
    #[error("cannot start the stand-in for the model: {0}")]
    NoServer(String),
    #[error("Claude Code did not start its Explore agent: {0}")]
    NoPrompt(String),
    #[error("{} is not in a format that this kitchen reads; `kitchen drift seed` replaces it", .0.display())]
    Unreadable(PathBuf),
    #[error("the last try failed, and `kitchen drift check` tries again: {0}")]
    FailedRecently(String),
}

/// The built-in prompt of one CLI version.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snapshot {
    pub cli_version: String,
    prompt: String,
}

#[derive(Serialize, Deserialize)]
struct Failed {
    cli_version: String,
    at: DateTime<Utc>,
    reason: String,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    #[serde(flatten)]
    record: T,
}

#[derive(Debug)]
pub struct Comparison {
    pub current: Snapshot,
    /// `None` while this machine has seen no prompt that the override was checked against.
    baseline: Option<Snapshot>,
}

impl Comparison {
    pub fn has_changed(&self) -> bool {
        self.baseline.as_ref().is_none_or(|baseline| baseline.prompt != self.current.prompt)
    }

    pub fn baseline_version(&self) -> &str {
        self.baseline.as_ref().map_or(SHIPPED.0, |baseline| &baseline.cli_version)
    }

    /// With no earlier text to compare with, the whole prompt shows as new.
    pub fn diff(&self) -> String {
        let before = self.baseline.as_ref().map_or("", |baseline| &baseline.prompt);
        let now = &self.current;
        texts::unified((self.baseline_version(), before), (&now.cli_version, &now.prompt))
    }
}

/// What to do when the last probe of this CLI version failed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Retry {
    Now,
    Daily,
}

pub fn compare(home: &Home, env: &Env, retry: Retry) -> Result<Comparison, DriftError> {
    let current = current(home, env, retry)?;
    let path = file(home, "baseline");
    if digest(&current.prompt) == SHIPPED.1 && !path.exists() {
        save(&path, &current)?;
    }
    Ok(Comparison { current, baseline: load(&path)? })
}

/// Records that the override has been checked against today's prompt.
pub fn seed(home: &Home, env: &Env) -> Result<Snapshot, DriftError> {
    let current = current(home, env, Retry::Now)?;
    save(&file(home, "baseline"), &current)?;
    Ok(current)
}

fn current(home: &Home, env: &Env, retry: Retry) -> Result<Snapshot, DriftError> {
    let cli_version = cli_version(env)?;
    let (cache, failure) = (file(home, "current"), file(home, "failed"));
    // A cache that cannot be read is only a miss.
    if let Ok(Some::<Snapshot>(cached)) = load(&cache)
        && cached.cli_version == cli_version
    {
        return Ok(cached);
    }
    if let Ok(Some::<Failed>(failed)) = load(&failure)
        && retry == Retry::Daily
        && failed.cli_version == cli_version
        && Utc::now() - failed.at < RETRY_AFTER
    {
        return Err(DriftError::FailedRecently(failed.reason));
    }
    match probe::explore_prompt(env) {
        Ok(prompt) => {
            let snapshot = Snapshot { cli_version, prompt };
            save(&cache, &snapshot)?;
            Ok(snapshot)
        }
        Err(error) => {
            save(&failure, &Failed { cli_version, at: Utc::now(), reason: error.to_string() })?;
            Err(error)
        }
    }
}

fn cli_version(env: &Env) -> Result<String, DriftError> {
    let mut command = process::command("claude", Path::new("/"), env);
    let output = process::output(command.arg("--version"), &[], VERSION_LIMIT)?;
    let said = String::from_utf8_lossy(&output.stdout);
    let version =
        said.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    version.filter(|_| output.status.success()).map(str::to_owned).ok_or(DriftError::NoVersion)
}

fn file(home: &Home, name: &str) -> PathBuf {
    home.data_dir().join(format!("drift/{name}.json"))
}

fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, DriftError> {
    let Some(text) = disk::read_text_if_present(path, document::SIZE_LIMIT)? else {
        return Ok(None);
    };
    match serde_json::from_str(&text) {
        Ok(Stored { format: FORMAT, record }) => Ok(Some(record)),
        _ => Err(DriftError::Unreadable(path.to_owned())),
    }
}

fn save(path: &Path, record: &impl Serialize) -> Result<(), DiskError> {
    disk::write_atomic(path, serde_json::json!(Stored { format: FORMAT, record }).to_string())
}
