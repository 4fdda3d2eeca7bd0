//! A pane as lists and titles show it, and what can be sent into one.

use std::fmt;
use std::path::PathBuf;

use chrono::{DateTime, Utc};
use crossterm::event::{KeyEvent, MouseEvent};
use serde::{Deserialize, Serialize};

use super::{ItemId, Keystroke, RunId};

/// A pane of the running server, which never uses a number twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PaneId(pub u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PaneInfo {
    pub id: PaneId,
    pub name: String,
    /// The main checkout of the repository around `folder`, if there is one.
    pub repo: Option<PathBuf>,
    pub folder: PathBuf,
    pub kind: PaneKind,
    pub state: PaneState,
    /// When `state` last changed.
    pub since: DateTime<Utc>,
    /// What a waiting agent asks, or why one is limited or failed.
    pub question: Option<String>,
    /// The model that the agent reports, which may not be the one asked for.
    pub model: Option<String>,
    pub context: Option<ContextUse>,
    pub background_jobs: u32,
    /// As a shell gives it: 128 plus the number of a fatal signal.
    pub exit_code: Option<i32>,
    /// A station's, which it keeps until it is closed.
    #[serde(default)]
    pub number: Option<u32>,
    #[serde(default)]
    pub is_shell: bool,
    /// What has a shell's terminal, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub foreground: Option<Foreground>,
    #[serde(default)]
    pub unseen: Option<Unseen>,
}

/// What happened in a pane while nobody was in it. It stays until someone is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unseen {
    /// `done`, `failed`, `limited`, `exited` or `rang`.
    pub what: String,
    pub words: Option<String>,
    pub at: DateTime<Utc>,
}

impl PaneInfo {
    /// A pane whose program has just started. The registry gives it its id.
    pub fn new(name: String, kind: PaneKind, folder: PathBuf, now: DateTime<Utc>) -> Self {
        Self {
            id: PaneId(0),
            name,
            repo: None,
            folder,
            kind,
            state: PaneState::Running,
            since: now,
            question: None,
            model: None,
            context: None,
            background_jobs: 0,
            exit_code: None,
            number: None,
            is_shell: false,
            foreground: None,
            unseen: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Foreground {
    Prompt,
    /// The program's name.
    Command(String),
}

impl fmt::Display for Foreground {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Prompt => f.write_str("at its prompt"),
            Self::Command(name) => write!(f, "running {name}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PaneKind {
    /// An agent or a shell that the person opened.
    Station,
    /// The director's programs for one item, or for the run itself. It takes no keys.
    Job { run: RunId, item: Option<ItemId> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum PaneState {
    /// A live program that is no agent, so there is no more to tell.
    Running,
    Working,
    Waiting,
    Idle,
    Limited,
    Failed,
    /// An agent that has not said what it is doing.
    Unknown,
    Exited,
    /// A station that ended with an earlier server, and can be reopened.
    Stopped,
}

impl PaneState {
    pub fn is_live(self) -> bool {
        !matches!(self, Self::Exited | Self::Stopped)
    }
}

impl fmt::Display for PaneState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Running => "running",
            Self::Working => "working",
            Self::Waiting => "waiting",
            Self::Idle => "idle",
            Self::Limited => "limited",
            Self::Failed => "failed",
            Self::Unknown => "unknown",
            Self::Exited => "exited",
            Self::Stopped => "stopped",
        })
    }
}

/// How full an agent's context window is, in tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ContextUse {
    pub tokens: u64,
    pub window: u64,
}

impl ContextUse {
    pub fn percent(self) -> u64 {
        self.tokens.saturating_mul(100) / self.window.max(1)
    }
}

/// Something the person did. The server encodes it, since it knows what the program asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PaneInput {
    Key(Keystroke),
    /// At a cell of the pane's own screen.
    Mouse(MouseEvent),
    Paste(String),
    Focus(bool),
    /// Sent as it is, as if typed.
    Text(String),
}

impl PaneInput {
    /// The key by name, if it is a key and has one.
    pub fn key(&self) -> Option<KeyEvent> {
        match self {
            Self::Key(stroke) => stroke.event(),
            _ => None,
        }
    }
}
