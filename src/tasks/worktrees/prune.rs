//! Deleting a worktree's build folders, and nothing that a build cannot make again.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::WorktreeError;
use super::size::{self, Begun, KEPT, Size};
use super::survey::work_among;
use crate::model::consent::Approved;
use crate::system::disk;
use crate::system::disk::name_of;
use crate::system::git::rescue::Status;
use crate::system::git::{GitError, Repo, fields};

const BUILD_FOLDERS: [&str; 22] = [
    "target",
    "build",
    "dist",
    "out",
    "obj",
    "_build",
    ".build",
    "DerivedData",
    "coverage",
    "__pycache__",
    ".cxx",
    ".dart_tool",
    ".gradle",
    ".mypy_cache",
    ".next",
    ".nuxt",
    ".parcel-cache",
    ".pytest_cache",
    ".ruff_cache",
    ".svelte-kit",
    ".turbo",
    ".zig-cache",
];

/// What pruning one worktree would delete.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prune {
    pub worktree: PathBuf,
    /// Largest first.
    pub folders: Vec<BuildFolder>,
    pub kept: Vec<Kept>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BuildFolder {
    /// From the top of the worktree.
    pub path: PathBuf,
    pub bytes: u64,
}

/// A folder that is named like a build folder, and stays.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kept {
    pub path: PathBuf,
    pub reason: String,
}

impl Prune {
    pub fn bytes(&self) -> u64 {
        self.folders.iter().map(|folder| folder.bytes).sum()
    }

    /// Each folder that goes beside its size, then each that stays.
    pub fn facts(&self) -> Vec<(String, String)> {
        let going = self
            .folders
            .iter()
            .map(|folder| (size::show(folder.bytes), folder.path.display().to_string()));
        let staying = self
            .kept
            .iter()
            .map(|kept| ("Kept".into(), format!("{}: {}", kept.path.display(), kept.reason)));
        going.chain(staying).collect()
    }
}

/// Finds a worktree's build folders. `more_names` are their names besides the usual ones.
pub fn find(repo: &Repo, worktree: &Path, more_names: &[String]) -> Result<Prune, WorktreeError> {
    let status = repo.checkout_at(worktree)?.status()?;
    Ok(survey(repo, worktree, &status, begin_walk(worktree, more_names), more_names)?.0)
}

fn is_build_name(name: &OsStr, more_names: &[String]) -> bool {
    BUILD_FOLDERS.iter().any(|usual| name == *usual)
        || more_names.iter().any(|more| name == more.trim_matches('/'))
}

/// The part of a survey's walk that need not wait for git.
pub(super) fn begin_walk<'a>(worktree: &'a Path, more_names: &[String]) -> Begun<'a> {
    Begun::on(worktree, &|folder| {
        folder.file_name().is_some_and(|it| is_build_name(it, more_names))
    })
}

/// As [`find`], with the worktree's whole size from the same walk.
pub(super) fn survey(
    repo: &Repo,
    worktree: &Path,
    status: &Status,
    walk: Begun,
    more_names: &[String],
) -> Result<(Prune, Size), WorktreeError> {
    let is_build = |name: &OsStr| is_build_name(name, more_names);
    let named: BTreeSet<PathBuf> =
        status.ignored.iter().filter_map(|path| build_folder_around(path, is_build)).collect();
    let tracked = if named.is_empty() {
        Vec::new()
    } else {
        repo.git_in(worktree).args(["ls-files", "-z"]).bytes()?
    };
    let tracked = fields(&tracked).map(|path| Path::new(OsStr::from_bytes(path)));
    let is_in_named = |file: &&Path| !named.is_empty() && file.iter().any(is_build);
    let wanted: BTreeSet<&Path> =
        tracked.chain(status.dirty.iter().map(PathBuf::as_path)).filter(is_in_named).collect();
    let holds_wanted =
        |folder: &Path| wanted.range(folder..).next().is_some_and(|file| file.starts_with(folder));

    let mut prune = Prune { worktree: worktree.to_owned(), folders: Vec::new(), kept: Vec::new() };
    let mut candidates = Vec::new();
    for path in named {
        let Ok(kind) = worktree.join(&path).symlink_metadata() else { continue };
        if kind.is_symlink() {
            prune.kept.push(Kept { path, reason: "it is a link".into() });
        } else if holds_wanted(&path) {
            prune
                .kept
                .push(Kept { path, reason: "it holds files that git does not ignore".into() });
        } else if kind.is_dir() {
            candidates.push(path);
        }
    }
    let unignored = not_ignored(repo, worktree, status, &candidates)?;
    candidates.retain(|path| !unignored.contains(path));
    let keep = |path| Kept { path, reason: "git ignores its files, but not the folder".into() };
    prune.kept.extend(unignored.into_iter().map(keep));
    let (whole, sizes) = walk.finish(&candidates);
    for (path, size) in candidates.into_iter().zip(sizes) {
        match reason_to_keep(repo, &size) {
            Some(reason) => prune.kept.push(Kept { path, reason }),
            None => prune.folders.push(BuildFolder { path, bytes: size.bytes }),
        }
    }
    prune.folders.sort_by_key(|folder| std::cmp::Reverse(folder.bytes));
    Ok((prune, whole))
}

/// The outermost build folder on the way to an ignored path, unless a kept folder comes first.
fn build_folder_around(ignored: &Path, is_build: impl Fn(&OsStr) -> bool) -> Option<PathBuf> {
    let mut allowed = ignored.iter().take_while(|name| !KEPT.iter().any(|kept| name == kept));
    Some(ignored.iter().take(allowed.position(is_build)? + 1).collect())
}

/// Those of `folders` in which git would see a new file. An `out` that holds only an `.env` is one.
fn not_ignored(
    repo: &Repo,
    worktree: &Path,
    status: &Status,
    folders: &[PathBuf],
) -> Result<BTreeSet<PathBuf>, GitError> {
    let listed: BTreeSet<&PathBuf> = status.ignored.iter().collect();
    let mut doubtful: BTreeSet<PathBuf> =
        folders.iter().filter(|folder| !listed.contains(folder)).cloned().collect();
    if doubtful.is_empty() {
        return Ok(doubtful);
    }
    let probe = |folder: &PathBuf| [b"./", folder.as_os_str().as_bytes(), b"/new\0"].concat();
    let probes: Vec<u8> = doubtful.iter().flat_map(probe).collect();
    let check = repo.git_in(worktree).args(["check-ignore", "-z", "--stdin"]).input(probes);
    for probe in check.answer()?.unwrap_or_default().split('\0') {
        let folder = probe.strip_prefix("./").and_then(|probe| probe.strip_suffix("/new"));
        doubtful.remove(Path::new(folder.unwrap_or_default()));
    }
    Ok(doubtful)
}

fn reason_to_keep(repo: &Repo, size: &Size) -> Option<String> {
    let work = work_among(repo, &size.repositories).map(|found| found.map(|(_, why)| why));
    if let Some(why) = work.unwrap_or(Some("cannot be read")) {
        Some(format!("it holds a repository that {why}"))
    } else if size.unreadable.is_some() {
        Some("part of it cannot be read".into())
    } else {
        size.kept.as_ref().map(|kept| format!("it holds {}", name_of(kept)))
    }
}

/// Deletes the approved folders, if each of them is still safe to delete.
pub fn prune(repo: &Repo, approved: &Approved<Prune>) -> Result<(), WorktreeError> {
    let worktree = &approved.worktree;
    let names: BTreeSet<String> =
        approved.folders.iter().map(|folder| name_of(&folder.path)).collect();
    let now = find(repo, worktree, &Vec::from_iter(names))?;
    let safe: BTreeSet<&PathBuf> = now.folders.iter().map(|folder| &folder.path).collect();
    for folder in approved.folders.iter().filter(|folder| !safe.contains(&folder.path)) {
        let path = worktree.join(&folder.path);
        if path.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(WorktreeError::Changed { path, what: "what it holds" });
        }
    }
    for folder in approved.folders.iter().filter(|folder| safe.contains(&folder.path)) {
        disk::remove_tree(&worktree.join(&folder.path))?;
    }
    Ok(())
}
