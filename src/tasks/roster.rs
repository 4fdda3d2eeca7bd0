//! The tasks of all repositories, each holding a range of ports for as long as its folder exists.
//!
//! An entry is a link to the task's worktree, named after its first port.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::model::Env;
use crate::model::config::{Config, Home};
use crate::system::disk::name_of;
use crate::system::disk::{self, At, DiskError};
use crate::system::git::{Repo, layout};
use crate::tasks::worktrees::{Origin, files};

/// The ranges end where those of checks and workers begin.
const FIRST_PORT: u16 = 10_000;
const PORTS_EACH: u16 = 20;
const RANGES: u16 = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Ports {
    pub first: u16,
    pub last: u16,
}

impl Ports {
    /// Those of the task whose worktree this is. `None` for any other checkout, or with all taken.
    pub fn of(home: &Home, worktree: &Path) -> Result<Option<Self>, DiskError> {
        if Origin::of(worktree).is_none() {
            return Ok(None);
        }
        let first = claim(home, &files::resolve(worktree))?;
        Ok(first.map(|first| Self { first, last: first + PORTS_EACH - 1 }))
    }

    pub fn added_to(self, env: Env) -> Env {
        env.with("KITCHEN_PORT", self.first.to_string())
            .with("KITCHEN_PORT_LAST", self.last.to_string())
    }
}

/// `env`, with the ports of the task around `folder` if there is one.
pub fn with_ports(home: &Home, folder: &Path, env: Env) -> Result<Env, DiskError> {
    let ports = layout::checkout_around(folder).map(|top| Ports::of(home, top)).transpose()?;
    Ok(ports.flatten().into_iter().fold(env, |env, ports| ports.added_to(env)))
}

/// Each repository once, in the order of their paths: those around `folders`, those in the config,
/// and those that have a task.
pub fn repositories(home: &Home, config: &Config, env: &Env, folders: Vec<PathBuf>) -> Vec<Repo> {
    let configured = config.repos.iter().map(|entry| entry.root(home));
    let mut found: BTreeMap<PathBuf, Repo> = BTreeMap::new();
    for folder in folders.into_iter().chain(configured).chain(entries(home).into_values()) {
        let is_known = layout::common_dir_of(&folder).is_some_and(|it| found.contains_key(&it));
        if !is_known && let Ok(repo) = Repo::discover(&folder, env) {
            found.entry(repo.common_dir().to_owned()).or_insert(repo);
        }
    }
    found.into_values().collect()
}

fn claim(home: &Home, worktree: &Path) -> Result<Option<u16>, DiskError> {
    let folder = folder(home);
    disk::create_private_dir(&folder)?;
    let turn = File::open(&folder).at("open", &folder)?;
    turn.lock().at("lock", &folder)?;
    let holders = entries(home);
    if let Some((first, _)) = holders.iter().find(|(_, holder)| *holder == worktree) {
        return Ok(Some(*first));
    }
    // A retired task's range goes last, so that it is still there after an undo.
    let all = || (0..RANGES).map(|range| FIRST_PORT + range * PORTS_EACH);
    let unused = all().find(|first| !holders.contains_key(first));
    let Some(first) = unused.or_else(|| all().find(|first| !holders[first].exists())) else {
        return Ok(None);
    };
    let link = folder.join(first.to_string());
    if unused.is_none() {
        fs::remove_file(&link).at("replace", &link)?;
    }
    symlink(worktree, &link).at("create", &link)?;
    Ok(Some(first))
}

fn entries(home: &Home) -> BTreeMap<u16, PathBuf> {
    let links = fs::read_dir(folder(home)).into_iter().flatten().flatten().map(|it| it.path());
    let entry = |link: PathBuf| Some((name_of(&link).parse().ok()?, link.read_link().ok()?));
    links.filter_map(entry).collect()
}

/// The format's version is in the name.
fn folder(home: &Home) -> PathBuf {
    home.data_dir().join("tasks-v1")
}
