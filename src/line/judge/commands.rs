//! An item's commands, and their three outcomes.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Fault, Scope};
use crate::model::outcome::Rejection;
use crate::model::plan::Proof;
use crate::system::checkout::{CleanCheckout, Ending, Exit, Watch, WorkError};
use crate::system::shell;
use crate::system::text::some_of;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Commands {
    pub checks: Vec<String>,
    pub accept: Option<String>,
    #[serde(default)]
    pub proof: Proof,
}

/// "Could not run" is neither of the other two. Each holds what to tell a person or a worker.
#[derive(Clone, Debug, PartialEq)]
pub enum Colour {
    Green(String),
    Red(String),
    CouldNotRun(String),
}

impl Commands {
    pub fn all(&self) -> impl Iterator<Item = &String> {
        self.checks.iter().chain(&self.accept)
    }
}

impl Colour {
    pub fn is_green(&self) -> bool {
        matches!(self, Self::Green(_))
    }

    pub fn fault(self, when_red: Rejection, command: &str) -> Option<Fault> {
        let (reason, detail) = match self {
            Self::Green(_) => return None,
            Self::Red(detail) => (when_red, detail),
            Self::CouldNotRun(detail) => (Rejection::CouldNotRun, detail),
        };
        Some(Fault { reason, command: command.to_owned(), detail })
    }
}

/// Runs one command. With `to_be_made`, it is red when it fails for lack of a file in that scope.
///
/// Its ending is given where that alone decided the colour.
pub(super) fn run(
    checkout: &mut CleanCheckout,
    command: &str,
    to_be_made: Option<&Scope>,
    series: Option<&mut Watch>,
) -> Result<(Colour, Option<Ending>), WorkError> {
    let (exit, changed) = checkout.run(command, series)?;
    let detail = exit.describe(command);
    let awaits_its_script =
        || to_be_made.is_some_and(|scope| lacks_own_file(command, &exit, scope, checkout.path()));
    let colour = if !exit.ending.is_an_answer() && !awaits_its_script() {
        Colour::CouldNotRun(detail)
    } else if !exit.ending.is_success() {
        Colour::Red(detail)
    } else if !changed.is_empty() {
        Colour::Red(format!("`{command}` changed tracked files: {}", some_of(&changed)))
    } else {
        Colour::Green(detail)
    };
    Ok((colour, (exit.ending.is_an_answer() && changed.is_empty()).then_some(exit.ending)))
}

/// Whether the shell complained of a script that the item is to write or make runnable.
fn lacks_own_file(command: &str, exit: &Exit, scope: &Scope, checkout: &Path) -> bool {
    let commands = shell::parse(command).map(|script| script.commands).unwrap_or_default();
    let is_the_items = |word: &str| {
        let path = Path::new(word.trim_start_matches("./"));
        let is_a_path = word.contains(['/', '.']) || scope.names(path);
        let is_lacking = exit.ending == Ending::Code(126) || !checkout.join(path).exists();
        is_a_path && is_lacking && scope.covers(path) && exit.output.contains(word)
    };
    matches!(exit.ending, Ending::Code(126 | 127))
        && commands.iter().flat_map(|command| &command.words).any(|word| is_the_items(&word.text))
}

/// Ways in which `command` could exit 0 though something in it failed.
pub fn doubts_about(command: &str) -> Vec<String> {
    let Ok(script) = shell::parse(command) else { return Vec::new() };
    let doubts = [
        (script.has_pipeline, "a pipe exits as its last command does, which can hide a failure"),
        (script.has_negation, "`!` turns any failure into a pass, even a missing program"),
    ];
    doubts
        .iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, doubt)| format!("in `{command}`, {doubt}"))
        .collect()
}
