//! Checks on everything that kitchen leans on. They read and ask, and change nothing.

mod running;
mod setup;
mod tools;
mod wsl;

use std::path::Path;
use std::thread;
use std::time::Duration;

use serde::Serialize;

use crate::model::Env;
use crate::model::config::project::Project;
use crate::model::config::{Config, Home};
use crate::system::git::layout;
use crate::system::process::{self, RunError};
use crate::system::text;

/// `gh` asks GitHub, and a stuck Docker daemon never answers.
const TIME_LIMIT: Duration = Duration::from_secs(15);

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: String,
    pub status: Status,
    pub detail: String,
    /// Set for every problem.
    pub fix: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    Problem,
    Unknown,
}

impl Check {
    fn ok(name: &str, detail: impl ToString) -> Self {
        Self { name: name.into(), status: Status::Ok, detail: detail.to_string(), fix: None }
    }

    fn problem(name: &str, detail: impl ToString, fix: impl ToString) -> Self {
        Self { status: Status::Problem, fix: Some(fix.to_string()), ..Self::ok(name, detail) }
    }

    /// What is wrong with something that this user does not rely on is no problem.
    fn if_used(self, is_used: bool) -> Self {
        match self.status {
            Status::Problem if !is_used => {
                Self::ok(&self.name, format!("{}; nothing here uses it", self.detail))
            }
            _ => self,
        }
    }

    fn unknown(name: &str, why: impl ToString) -> Self {
        Self { status: Status::Unknown, ..Self::ok(name, why) }
    }
}

/// The user's own settings that would keep an install from working.
pub fn obstacles(home: &Home, env: &Env, folder: &Path) -> Vec<Check> {
    let machine = &Machine { home, env, folder, config: None };
    let checks = setup::hooks_off(machine).into_iter().chain([setup::force(machine)]);
    checks.filter(|check| check.status == Status::Problem).collect()
}

/// Every check, in a fixed order. The slow ones run side by side.
pub fn examine(home: &Home, env: &Env, folder: &Path) -> Vec<Check> {
    let loaded = Config::load(home);
    let machine = &Machine { home, env, folder, config: loaded.as_ref().ok() };
    let config = match &loaded {
        Ok(_) => Check::ok("config", home.abbreviate(&home.config_file())),
        Err(error) => Check::problem("config", error, "correct the file"),
    };
    let groups = [
        tools::git,
        tools::agents,
        tools::docker,
        tools::gh,
        running::sandbox,
        running::runners,
        running::stored_runs,
        setup::all,
        wsl::all,
    ];
    thread::scope(|scope| {
        let running = groups.map(|group| scope.spawn(move || group(machine)));
        let crashed = |_| vec![Check::unknown("doctor", "a check crashed")];
        let checks = running.into_iter().flat_map(|group| group.join().unwrap_or_else(crashed));
        std::iter::once(config).chain(checks).collect()
    })
}

struct Machine<'a> {
    home: &'a Home,
    env: &'a Env,
    folder: &'a Path,
    /// `None` when it cannot be read.
    config: Option<&'a Config>,
}

/// How a program answered.
struct Printed {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Printed {
    fn succeeded(&self) -> bool {
        self.code == Some(0)
    }

    /// The first line that it printed.
    fn gist(&self) -> String {
        text::gist(&self.stdout, &self.stderr)
    }
}

impl Machine<'_> {
    /// The settings of the repository around the folder, if there are any.
    fn project(&self) -> Option<Project> {
        Project::load(&[layout::checkout_around(self.folder)?]).ok()?
    }

    fn has(&self, program: &str) -> bool {
        process::find_program(program, self.folder, self.env).is_some()
    }

    fn ask(&self, program: &str, args: &[&str]) -> Result<Printed, RunError> {
        let env =
            self.env.clone().with("GH_PROMPT_DISABLED", "1").with("GH_NO_UPDATE_NOTIFIER", "1");
        let output = process::output(
            process::command(program, self.folder, &env).args(args),
            &[],
            TIME_LIMIT,
        )?;
        let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
        Ok(Printed {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        })
    }

    /// A check on a program's answer. One that `judge` cannot read, or none at all, is unknown.
    fn check(
        &self,
        name: &str,
        program: &str,
        args: &[&str],
        judge: impl FnOnce(&Printed) -> Option<Check>,
    ) -> Check {
        match self.ask(program, args) {
            Ok(answer) => judge(&answer).unwrap_or_else(|| {
                Check::unknown(name, format!("`{program} {}`: {}", args.join(" "), answer.gist()))
            }),
            Err(error) => Check::unknown(name, error),
        }
    }
}
