//! A path inside an agent's config folder.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::model::config::Home;

/// A path inside an agent's config folder, such as `claude/agents/runner.md`, on any machine.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "PathBuf")]
pub struct Place(PathBuf);

impl Place {
    pub fn in_claude(path: &str) -> Self {
        Self(Path::new("claude").join(path))
    }

    pub fn in_codex(path: &str) -> Self {
        Self(Path::new("codex").join(path))
    }

    pub fn path(&self, home: &Home) -> PathBuf {
        let root = if self.0.starts_with("codex") { home.codex_dir() } else { home.claude_dir() };
        root.components().chain(self.0.components().skip(1)).collect()
    }

    /// The folders above it, up to the agent's own.
    pub fn folders(&self) -> impl Iterator<Item = Self> {
        self.0.ancestors().skip(1).filter_map(|folder| folder.to_owned().try_into().ok())
    }

    /// The name of the helper that it defines.
    pub fn helper(&self) -> Option<&str> {
        self.0.strip_prefix("claude/agents").ok()?.file_stem()?.to_str()
    }
}

impl TryFrom<PathBuf> for Place {
    type Error = String;

    fn try_from(path: PathBuf) -> Result<Self, String> {
        let descends = path.components().all(|step| matches!(step, Component::Normal(_)));
        if descends && (path.starts_with("claude") || path.starts_with("codex")) {
            Ok(Self(path))
        } else {
            Err(format!("{} is outside the agents' folders", path.display()))
        }
    }
}
