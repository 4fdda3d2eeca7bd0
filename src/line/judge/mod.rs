//! Judging by plain code. A worker's word is never evidence: a verdict comes from git, and from the
//! exit of a process on a fresh checkout of one commit.

mod baseline;
mod checker;
mod commands;
mod flags;
mod junit;
mod memory;
mod round;
mod scope;

pub use baseline::Baseline;
pub use checker::{Checker, Flake};
pub use commands::{Colour, Commands, doubts_about};
pub use flags::{is_hidden_with_the_tests, is_test};
pub use memory::Memory;
pub use round::{Submission, judge};
pub use scope::Scope;
use serde::{Deserialize, Serialize};

use crate::model::Sha;
use crate::model::card::ChangedFile;
use crate::model::outcome::{Deferral, Rejection};

#[derive(Clone, Debug, PartialEq)]
pub struct Deferred {
    pub reason: Deferral,
    pub detail: String,
}

/// Why a commit does not pass.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub reason: Rejection,
    pub command: String,
    pub detail: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Judgment {
    Passed(Evidence),
    Rejected { commit: Option<Sha>, reason: Rejection, detail: String },
}

/// What is known of a commit that passed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Evidence {
    pub commit: Sha,
    pub files: Vec<ChangedFile>,
    /// Whether its tests were run without the rest of it.
    pub tests_fail_alone: bool,
    /// For the reviewer and the card: tests that vanished, and failures that were let through.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<String>,
    /// Files outside the item that the person changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by_hand: Vec<String>,
}
