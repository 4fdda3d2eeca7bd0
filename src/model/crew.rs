//! The crew's plan: what it would take for the stations to match the config.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::StationName;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub station: StationName,
    /// Absent for a task, and for a station outside the crew.
    pub role: Option<String>,
    pub folder: PathBuf,
    pub finding: Finding,
    pub action: Action,
    /// The particulars, for the person.
    pub detail: String,
    /// Set once the step has been tried.
    pub outcome: Option<Outcome>,
}

impl Step {
    /// Whether it calls for something that has not been tried.
    pub fn is_pending(&self) -> bool {
        self.action != Action::Leave && self.outcome.is_none()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    Ok,
    Missing,
    Stopped,
    WrongModel,
    IdleForLong,
    OpenTask,
    /// Something that only the person can put right.
    Problem,
}

impl Finding {
    pub fn label(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Missing => "missing",
            Self::Stopped => "stopped",
            Self::WrongModel => "wrong model",
            Self::IdleForLong => "idle for long",
            Self::OpenTask => "open task",
            Self::Problem => "problem",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Leave,
    Start,
    Resume,
    /// Ends the agent and resumes its conversation with the configured settings.
    Restart,
    /// Ends the agent. The station can be reopened.
    Stop,
}

impl Action {
    pub fn label(self) -> &'static str {
        match self {
            Self::Leave => "leave",
            Self::Start => "start",
            Self::Resume => "resume",
            Self::Restart => "restart",
            Self::Stop => "stop",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "status", content = "reason")]
pub enum Outcome {
    Done,
    Failed(String),
}
