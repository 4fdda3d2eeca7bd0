//! Requests about stations.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::config::roles::RoleSettings;
use crate::model::crew::Step;
use crate::model::splits::{Rearrangement, Side};
use crate::model::station::AgentReport;
use crate::model::{PaneSize, PaneState, StationName};

/// Each variant's comment names its reply.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// `PaneInfo`.
    Open(Box<Open>),
    /// `Vec<PaneInfo>`, oldest first, with the director's panes.
    List,
    /// `PaneInfo`, of the pane with this name, unless the caller runs in it.
    Attach(String),
    /// `()`.
    Send { name: String, text: String, enter: bool },
    /// `String`: the screen, after the history if asked.
    Capture { name: String, history: bool },
    /// `()`, once the program and its children have ended.
    Close(String),
    /// `PaneInfo`. Starts an ended station again, in its newest conversation.
    Reopen(String),
    /// `()`.
    Rename { name: String, to: StationName },
    /// `()`.
    Rearrange(Rearrangement),
    /// `PaneInfo`, of a shell in the folder of the station with this number, and on `side` of it.
    Split { host: u32, side: Side },
    /// `PaneInfo`, once the station is in one of these states, or has ended.
    Wait { name: String, until: Vec<PaneState> },
    /// `Option<Permit>`, from a hook of the station that the caller runs in. A permission
    /// request's reply waits for its card, and is `None` if the person answers in the pane.
    Report(Box<AgentReport>),
    /// `Vec<Step>`.
    PlanCrew,
    /// `Vec<Step>`, each with its outcome. Only steps that are still called for are taken.
    ApplyCrew(Vec<Step>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Open {
    pub name: StationName,
    /// If the name is in use, number it instead of refusing.
    pub renumber: bool,
    pub folder: PathBuf,
    pub program: StationProgram,
    /// An agent's first message.
    pub prompt: Option<String>,
    pub size: PaneSize,
}

impl Open {
    /// A shell that is named after its folder.
    pub fn shell_in(folder: PathBuf) -> Self {
        let name = format!("{}-shell", folder.file_name().unwrap_or_default().display());
        Self::near(&name, folder, StationProgram::Shell)
    }

    /// `program` in `folder`, under a free name like `name`.
    pub fn near(name: &str, folder: PathBuf, program: StationProgram) -> Self {
        let (name, size) = (StationName::like(name), PaneSize::default());
        Self { name, renumber: true, folder, program, prompt: None, size }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum StationProgram {
    /// The caller's `SHELL`.
    Shell,
    /// The agent of `[stations.default]`.
    DefaultAgent,
    Role(RoleSettings),
    /// A command line. `claude` and `codex` are known by their names.
    Command(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Permit {
    Allow,
    /// With what the agent is told.
    Deny(String),
}
