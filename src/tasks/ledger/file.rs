//! Ledgers on disk: finding them, writing them, and keeping their earlier versions.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use chrono::{DateTime, Utc};
use rayon::prelude::*;
use serde::{Serialize, Serializer};

use super::{Edit, FILE, Ledger, LedgerError};
use crate::system::disk::{self, At, DiskError};
use crate::system::git::layout;

pub const SIZE_LIMIT: ByteSize = ByteSize::mib(8);
const VERSIONS_KEPT: usize = 100;
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A checkout's ledger.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub checkout: PathBuf,
    pub modified: DateTime<Utc>,
    pub ledger: Ledger,
    /// Why it could not be read. It is then empty but for its slug.
    pub problem: Option<String>,
}

impl Found {
    pub fn path(&self) -> PathBuf {
        self.checkout.join(FILE)
    }

    /// Its progress, or why it has none.
    pub fn standing(&self) -> String {
        match &self.problem {
            Some(_) => "unreadable".into(),
            None if self.ledger.steps.is_empty() => "no plan".into(),
            None => self.ledger.progress(),
        }
    }

    /// Whether `part` is part of its slug or of its folder's name, in any case.
    pub fn matches(&self, part: &str) -> bool {
        let part = part.trim().to_lowercase();
        [&self.ledger.slug, &disk::name_of(&self.checkout)]
            .iter()
            .any(|name| name.to_lowercase().contains(&part))
    }
}

impl Serialize for Found {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let ledger = &self.ledger;
        let shown = serde_json::json!({
            "slug": ledger.slug,
            "path": self.path().to_string_lossy(),
            "goal": ledger.goal,
            "current": ledger.current(),
            "next": ledger.next,
            "worktree": self.checkout.to_string_lossy(),
            "steps": ledger.steps.len(),
            "finished": ledger.finished(),
            "modified": self.modified,
            "problem": self.problem,
        });
        shown.serialize(serializer)
    }
}

pub fn read_text(checkout: &Path) -> Result<String, LedgerError> {
    let path = checkout.join(FILE);
    if !path.is_file() {
        return Err(LedgerError::Missing(checkout.to_owned()));
    }
    Ok(disk::read_text(&path, SIZE_LIMIT)?)
}

pub fn load(checkout: &Path) -> Option<Found> {
    let modified = checkout.join(FILE).metadata().ok()?.modified().ok()?.into();
    let slug = disk::name_of(checkout);
    let (ledger, problem) = match read_text(checkout) {
        Ok(text) => (Ledger::parse(&text, &slug), None),
        Err(LedgerError::Missing(_)) => return None,
        Err(error) => (Ledger { slug, ..Ledger::default() }, Some(error.to_string())),
    };
    Some(Found { checkout: checkout.to_owned(), modified, ledger, problem })
}

/// The ledgers of those `checkouts` that have one, newest first.
pub fn all(checkouts: &[PathBuf]) -> Vec<Found> {
    let mut found: Vec<Found> =
        checkouts.par_iter().filter_map(|checkout| load(checkout)).collect();
    found.sort_by_key(|found| Reverse(found.modified));
    found
}

pub fn create(checkout: &Path, text: &str) -> Result<(), LedgerError> {
    let _turn = take_turn(checkout)?;
    let path = checkout.join(FILE);
    if path.symlink_metadata().is_ok() {
        return Err(LedgerError::Exists(checkout.to_owned()));
    }
    Ok(disk::write_atomic(&path, text)?)
}

/// Changes a ledger in one step, keeping the version before.
pub fn edit(checkout: &Path, edit: &Edit) -> Result<(), LedgerError> {
    let _turn = take_turn(checkout)?;
    let before = read_text(checkout)?;
    let after = edit.apply(&before)?;
    // Saying the same again still shows that the ledger is current, unless a run says it.
    if after == before && matches!(edit, Edit::Run { .. }) {
        return Ok(());
    }
    if after.len() as u64 > SIZE_LIMIT.as_u64() {
        return Err(LedgerError::TooLarge);
    }
    keep_version(checkout)?;
    let path = checkout.join(FILE);
    let mut start = [0; BYTE_ORDER_MARK.len()];
    let is_marked = File::open(&path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == BYTE_ORDER_MARK.as_bytes();
    let mark = if is_marked { BYTE_ORDER_MARK } else { "" };
    Ok(disk::write_atomic(&path, format!("{mark}{after}"))?)
}

/// Agents and their helpers edit at the same time, and none may undo another's change.
fn take_turn(checkout: &Path) -> Result<File, DiskError> {
    let folder = File::open(checkout).at("open", checkout)?;
    folder.lock().at("lock", checkout)?;
    Ok(folder)
}

/// In the git folder, where no commit, `git clean` or file tool reaches.
fn versions_dir(checkout: &Path) -> Option<PathBuf> {
    Some(layout::state_dir(&layout::git_dir_of(checkout)?).join("ledger-versions"))
}

/// The files that hold a ledger's earlier versions, newest first.
pub fn versions(checkout: &Path) -> Vec<PathBuf> {
    let entries = versions_dir(checkout).and_then(|folder| fs::read_dir(folder).ok());
    let mut files: Vec<PathBuf> =
        entries.into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    files.sort_by(|a, b| b.cmp(a));
    files
}

/// Adds the ledger as it is now to its earlier versions, unless it is the newest of them.
pub fn keep_version(checkout: &Path) -> Result<(), DiskError> {
    let Some(folder) = versions_dir(checkout) else { return Ok(()) };
    let (path, earlier) = (checkout.join(FILE), versions(checkout));
    let now = fs::read(&path).at("read", &path)?;
    if earlier.first().is_some_and(|newest| fs::read(newest).is_ok_and(|kept| kept == now)) {
        return Ok(());
    }
    disk::create_private_dir(&folder)?;
    let copy = folder.join(Utc::now().format("%Y%m%dT%H%M%S%.6fZ.md").to_string());
    fs::write(&copy, now).at("write", &copy)?;
    earlier
        .iter()
        .skip(VERSIONS_KEPT - 1)
        .try_for_each(|old| fs::remove_file(old).at("delete", old))
}
