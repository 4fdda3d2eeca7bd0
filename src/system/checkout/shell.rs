//! Running a repository's or a planner's command, and how it ended.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use super::{WorkError, Workspace};
use crate::system::process::Program;
use crate::system::text;

const SHOWN_LINES: usize = 60;
const SHOWN_COLUMNS: usize = 400;

/// Where commands run and are seen. The server's is a pane.
pub trait Shell: Sync {
    /// Runs a command that the door has made ready, to the time limit, and ends all that it started.
    fn run(&self, program: Program) -> Result<Exit, WorkError>;

    /// How long one command may take.
    fn time_limit(&self) -> Duration;

    /// Shows output.
    fn print(&self, text: &str);

    /// Tells whoever is watching what happens next.
    fn say(&self, heading: &str) {
        self.print(&format!("\x1b[35m── {}\x1b[0m\n", text::one_line(heading)));
    }

    /// Makes sure that the person gets to see these, whatever becomes of the job.
    fn warn(&self, warnings: Vec<String>) -> Result<(), WorkError>;

    /// What kitchen itself is doing to the repository just now.
    fn activity(&self) -> Activity {
        Activity::default()
    }

    /// Fails if the work has been called off.
    fn carry_on(&self) -> Result<(), WorkError> {
        Ok(())
    }
}

/// What kitchen itself is doing to a repository.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Activity {
    /// Those of the items that are in progress, or are being cleared away.
    pub busy: Vec<Workspace>,
    /// Those of the items that wait for the person.
    pub resting: Vec<Workspace>,
    /// The folders of the running stations. A task's agent changes its worktree all day.
    pub attended: Vec<PathBuf>,
    /// Each target's full ref, with a commit that it has been moved to or is about to be.
    pub landings: Vec<(String, String)>,
    /// Whether a target is about to move.
    pub is_landing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Code(i32),
    Signal(i32),
    TimedOut(Duration),
}

impl From<ExitStatus> for Ending {
    fn from(status: ExitStatus) -> Self {
        status.code().map_or_else(|| Self::Signal(status.signal().unwrap_or_default()), Self::Code)
    }
}

impl Ending {
    pub fn is_success(self) -> bool {
        self == Self::Code(0)
    }

    /// Whether the command gave an answer of its own. The codes here are a shell's or `timeout`'s
    /// for a missing program, one that cannot be run, and one that was ended from outside. A crash,
    /// such as a failed C `assert`, is an answer, whether or not a shell is left to report it.
    pub fn is_an_answer(self) -> bool {
        match self {
            Self::Code(code) => !matches!(code, 124 | 126 | 127 | 129 | 130 | 137 | 143),
            Self::Signal(signal) => Self::Code(128 + signal).is_an_answer(),
            Self::TimedOut(_) => false,
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with {code}"),
            Self::Signal(signal) => write!(f, "was killed by signal {signal}"),
            Self::TimedOut(limit) => {
                write!(f, "passed its time limit of {}", humantime::format_duration(*limit))
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exit {
    pub ending: Ending,
    /// The end of what it printed.
    pub output: String,
}

impl Exit {
    /// How `what` ended and the last of its output, for a person or a worker.
    pub fn describe(&self, what: &str) -> String {
        let lines = text::last_lines(&self.output, SHOWN_LINES).lines();
        let output: String =
            lines.map(|line| format!("\n{}", text::fit(line, SHOWN_COLUMNS))).collect();
        format!("`{what}` {}{output}", self.ending)
    }
}
