//! The record of each removal, beside the files that were set aside.
//!
//! A record is written once everything is saved and before anything is deleted. So a folder
//! without one stands for nothing, and a removal with one can always be finished.

use std::path::{Path, PathBuf};
use std::{fs, io};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::Removal;
use super::files::{hash, key, plain};
use super::snapshot::Snapshot;
use crate::model::config::Home;
use crate::system::disk::name_of;
use crate::system::disk::{self, At, DiskError};
use crate::system::git::Repo;
use crate::system::git::rescue::Uncommitted;

const RECORD: &str = "removal.json";
/// Format 1 has `ignored/` and `state/` in place of a snapshot.
const FORMAT: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Saved,
    Removed,
    Restored,
}

/// A worktree that was removed, and where its work went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Removed {
    format: u32,
    /// Unique, and safe in a ref's name. It starts with the time, so ids sort by age.
    pub id: String,
    pub at: DateTime<Utc>,
    pub stage: Stage,
    pub removal: Removal,
    /// `None` when there was neither a commit nor a file to save.
    pub rescue_ref: Option<String>,
    pub uncommitted: Option<Uncommitted>,
    /// The folder with the ledger and the snapshot.
    pub archive: PathBuf,
}

impl Removed {
    pub(super) fn begin(repo: &Repo, home: &Home, removal: Removal) -> Result<Self, DiskError> {
        let at = Utc::now();
        let id = format!("{}-{}", at.format("%Y%m%d-%H%M%S-%6f"), plain(&removal.name()));
        let archive = shelf(repo, home).join(&id);
        disk::create_private_dir(&archive)?;
        let (rescue_ref, uncommitted) = (None, None);
        Ok(Self {
            format: FORMAT,
            id,
            at,
            stage: Stage::Saved,
            removal,
            rescue_ref,
            uncommitted,
            archive,
        })
    }

    pub(super) fn record(&mut self, stage: Stage) -> Result<(), DiskError> {
        self.stage = stage;
        let path = self.archive.join(RECORD);
        let json = serde_json::to_vec_pretty(self).map_err(io::Error::from).at("write", &path)?;
        disk::write_atomic(&path, json)
    }

    pub fn ledger(&self) -> PathBuf {
        self.archive.join("ledger.md")
    }

    /// `None` for a removal in format 1.
    pub(super) fn snapshot(&self) -> Option<Snapshot<'_>> {
        (self.format > 1).then_some(Snapshot(&self.archive))
    }

    /// Where the worktree's folder waits while it is deleted: beside it, so on the same disk.
    pub(super) fn trash(&self) -> PathBuf {
        self.removal.path.with_file_name(format!(".kitchen-removing-{}", self.id))
    }
}

/// A repository's removals that have not been undone, newest first.
pub fn removals(repo: &Repo, home: &Home) -> impl Iterator<Item = Removed> + use<> {
    let inside = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    // What a repository is called depends on whether its main checkout is known.
    let ending = format!("-{}", hash(repo.common_dir()));
    let shelves = inside(archives(home)).map(|shelf| shelf.path());
    let shelves = shelves.filter(|shelf| name_of(shelf).ends_with(&ending));
    let mut folders: Vec<PathBuf> = shelves.flat_map(inside).map(|entry| entry.path()).collect();
    folders.sort_by_cached_key(|folder| name_of(folder));
    let records = folders.into_iter().rev().filter_map(|folder| read(&folder));
    records.filter(|removed| removed.stage != Stage::Restored)
}

fn read(folder: &Path) -> Option<Removed> {
    let removed: Removed = serde_json::from_slice(&fs::read(folder.join(RECORD)).ok()?).ok()?;
    (removed.format <= FORMAT).then(|| Removed { archive: folder.to_owned(), ..removed })
}

/// The folder that holds one repository's archives.
fn shelf(repo: &Repo, home: &Home) -> PathBuf {
    archives(home).join(key(&repo.name(), repo.common_dir()))
}

fn archives(home: &Home) -> PathBuf {
    home.data_dir().join("archive")
}
