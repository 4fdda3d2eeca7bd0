//! The crew: the stations that the config and the open tasks call for, against those that run.

mod plan;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use plan::{Present, plan};

use crate::model::StationName;
use crate::model::config::roles::{AgentKind, RoleSettings};
use crate::model::config::stations::CrewMember;
use crate::model::config::{Config, ConfigError, Home};
use crate::system::disk;
use crate::system::git::layout;
use crate::tasks::ledger::{self, Current, Found};

/// A station that should be open.
#[derive(Clone, Debug)]
pub struct Wanted {
    pub name: StationName,
    /// `None` for an open task, which any agent in its worktree covers.
    pub role: Option<String>,
    pub folder: PathBuf,
    pub folder_exists: bool,
    pub settings: RoleSettings,
    pub prompt: Option<String>,
}

/// The crew, and then the open tasks of its repositories and of `[[repos]]`. It blocks.
pub fn wanted(config: &Config, home: &Home) -> Result<Vec<Wanted>, ConfigError> {
    let mut wanted: Vec<Wanted> = Vec::new();
    for (index, member) in config.crew.iter().enumerate() {
        let station = of_member(member, home);
        let invalid = |problem| ConfigError::Invalid {
            file: home.config_file().display().to_string(),
            problem: format!("crew[{index}]: {problem}"),
        };
        if wanted.iter().any(|other| other.name == station.name) {
            return Err(invalid(format!(
                "{} is in the crew twice; give one a `name`",
                station.name
            )));
        }
        if member.agent == AgentKind::Command && member.command.is_empty() {
            return Err(invalid("`agent = \"command\"` needs a `command` to run".to_owned()));
        }
        wanted.push(station);
    }
    let listed = config.repos.iter().map(|entry| entry.root(home));
    let folders: Vec<PathBuf> = wanted.iter().map(|it| it.folder.clone()).chain(listed).collect();
    wanted.extend(open_tasks(&folders).into_iter().map(|task| of_task(task, config)));
    Ok(wanted)
}

/// What to tell someone whose plan is empty.
pub fn how_to_start(home: &Home) -> String {
    let file = home.abbreviate(&home.config_file());
    format!(
        "There is no crew. Add one to {file}:\n\n[[crew]]\nrole = \"head-chef\"\nrepo = \"~/code/app\"\nmodel = \"opus\""
    )
}

/// The unfinished ledgers in every checkout of the repositories around `folders`, newest first.
fn open_tasks(folders: &[PathBuf]) -> Vec<Found> {
    let around = |folder| {
        let checkout = layout::checkout_around(folder)?;
        Some(layout::checkouts(&layout::common_dir_of(checkout)?, checkout))
    };
    let checkouts: BTreeSet<PathBuf> =
        folders.iter().map(PathBuf::as_path).filter_map(around).flatten().collect();
    let mut tasks = ledger::all(&Vec::from_iter(checkouts));
    tasks.retain(|task| task.ledger.current() != Current::AllDone);
    tasks
}

/// It gets no prompt: the ledger reaches it by a hook, and no tokens are spent unasked.
fn of_task(task: Found, config: &Config) -> Wanted {
    Wanted {
        name: StationName::like(&task.ledger.slug),
        role: None,
        folder: task.checkout,
        folder_exists: true,
        settings: config.stations.default.clone(),
        prompt: None,
    }
}

fn of_member(member: &CrewMember, home: &Home) -> Wanted {
    let folder = home.expand(&member.repo);
    let place = disk::name_of(&folder);
    let name = member.name.clone();
    let name = name.unwrap_or_else(|| StationName::like(&format!("{place}-{}", member.role)));
    Wanted {
        name,
        role: Some(member.role.clone()),
        folder_exists: folder.is_dir(),
        folder: folder.canonicalize().unwrap_or(folder),
        settings: member.settings(),
        prompt: member.prompt.clone(),
    }
}
