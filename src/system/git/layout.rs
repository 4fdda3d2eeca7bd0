//! Finding checkouts from git's files alone, for hooks and watchers that cannot wait for git.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::model::Branch;
use crate::system::disk;

/// In the state folder: the path of the main checkout, which git does not record for a git folder
/// that is kept elsewhere.
const MAIN_NOTE: &str = "main-checkout-1";

/// The top of the checkout that holds `folder`.
pub fn checkout_around(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|top| git_dir_of(top).is_some())
}

/// The main checkout of the repository that holds `folder`, in the usual layout. For any other,
/// git has to be asked.
pub fn main_checkout_around(folder: &Path) -> Option<PathBuf> {
    let has_head = |git_dir: &Path| git_dir.join("HEAD").is_file();
    let top = folder.ancestors().find(|top| top.join(".git").exists() || has_head(top))?;
    let common_dir = common_dir_of(top).filter(|it| it.ends_with(".git") && has_head(it))?;
    main_checkout(&common_dir).filter(|top| top.join(".git") == common_dir)
}

/// The git folder that belongs to the checkout whose top is `path`.
pub fn git_dir_of(path: &Path) -> Option<PathBuf> {
    let link = path.join(".git");
    if link.is_dir() {
        return link.canonicalize().ok();
    }
    let contents = fs::read(link).ok()?;
    path.join(line_as_path(contents.strip_prefix(b"gitdir: ")?)).canonicalize().ok()
}

/// kitchen's folder inside a checkout's git folder. It is archived with the worktree.
pub fn state_dir(git_dir: &Path) -> PathBuf {
    git_dir.join("kitchen")
}

/// The git folder that the checkout at `path` shares with the others.
pub fn common_dir_of(path: &Path) -> Option<PathBuf> {
    let git_dir = git_dir_of(path)?;
    match fs::read(git_dir.join("commondir")) {
        Ok(line) => git_dir.join(line_as_path(&line)).canonicalize().ok(),
        Err(_) => Some(git_dir),
    }
}

/// A linked worktree as git has it on record. Its folder may be gone.
#[derive(Clone, Debug)]
pub struct Linked {
    pub path: PathBuf,
    pub git_dir: PathBuf,
}

pub fn linked(common_dir: &Path) -> impl Iterator<Item = Linked> + use<> {
    let entries = fs::read_dir(common_dir.join("worktrees")).into_iter().flatten().flatten();
    entries.filter_map(|entry| record(entry.path()))
}

/// The worktree on record at `path`.
pub fn linked_at(common_dir: &Path, path: &Path) -> Option<Linked> {
    // git names a record after its folder where it can, so the others need seldom be read.
    let namesake =
        path.file_name().and_then(|name| record(common_dir.join("worktrees").join(name)));
    let is_it = |found: &Linked| found.path == path;
    namesake.filter(is_it).or_else(|| linked(common_dir).find(is_it))
}

fn record(git_dir: PathBuf) -> Option<Linked> {
    let line = fs::read(git_dir.join("gitdir")).ok()?;
    let path = without_dots(&git_dir.join(line_as_path(&line))).parent()?.to_owned();
    Some(Linked { path, git_dir })
}

/// False if the files show that no checkout but the one with the git folder `own` holds `branch`.
pub(super) fn may_be_held(common_dir: &Path, branch: &Branch, own: &Path) -> bool {
    let linked = fs::read_dir(common_dir.join("worktrees")).into_iter().flatten().flatten();
    let git_dirs = linked.map(|entry| entry.path()).chain([common_dir.to_owned()]);
    let target = |file: &Path| {
        Some(fs::read_to_string(file).ok()?.strip_prefix("ref: ")?.trim_end().to_owned())
    };
    let may_hold = |git_dir: PathBuf| {
        let head = git_dir.join("HEAD");
        match target(&head) {
            _ if !head.symlink_metadata().is_ok_and(|it| it.is_file()) => true,
            // A branch can be another's alias.
            Some(name) => name == branch.full_ref() || target(&common_dir.join(name)).is_some(),
            None => interrupted_branch(&git_dir).as_ref() == Some(branch),
        }
    };
    common_dir.join("reftable").exists() || git_dirs.filter(|it| it != own).any(may_hold)
}

/// The main checkout, where it is noted or else holds the git folder.
pub(super) fn main_checkout(common_dir: &Path) -> Option<PathBuf> {
    let note = fs::read(state_dir(common_dir).join(MAIN_NOTE));
    let noted = note.ok().map(|line| line_as_path(&line).to_owned());
    let mut candidates = noted.into_iter().chain(common_dir.parent().map(Path::to_owned));
    candidates.find(|top| git_dir_of(top).as_deref() == Some(common_dir))
}

/// Lets the linked worktrees find `top`, if nothing else would.
pub(super) fn note_main_checkout(common_dir: &Path, top: &Path) {
    if main_checkout(common_dir).as_deref() != Some(top) {
        let line = [top.as_os_str().as_bytes(), b"\n"].concat();
        // A git folder that cannot be written gets no new worktree either.
        let _ = disk::write_atomic(&state_dir(common_dir).join(MAIN_NOTE), line);
    }
}

/// The tops of all of a repository's checkouts, with `known` among them.
pub fn checkouts(common_dir: &Path, known: &Path) -> Vec<PathBuf> {
    let mut all: Vec<PathBuf> = linked(common_dir).map(|worktree| worktree.path).collect();
    all.extend(main_checkout(common_dir).into_iter().chain([known.to_owned()]));
    all.sort();
    all.dedup();
    all
}

/// The branch that a detached checkout will go back to when its rebase or bisect ends.
///
/// git has no command that tells, and keeps these two as files under either format of refs.
pub(super) fn interrupted_branch(git_dir: &Path) -> Option<Branch> {
    let read = |file: &str| fs::read_to_string(git_dir.join(file)).ok();
    match read("rebase-merge/head-name").or_else(|| read("rebase-apply/head-name")) {
        Some(name) => Branch::from_ref(name.trim_end()),
        None => read("BISECT_START").map(|name| Branch::new(name.trim_end())),
    }
}

fn line_as_path(line: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(line.strip_suffix(b"\n").unwrap_or(line)))
}

/// Resolves `..` by the text alone, for a path that may not exist.
fn without_dots(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in path {
        if part == ".." {
            resolved.pop();
        } else {
            resolved.push(part);
        }
    }
    resolved
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_usual_layout_is_settled_without_git() {
        let home = tempfile::tempdir().unwrap();
        let home = home.path().canonicalize().unwrap();
        for (file, text) in [
            (".git/HEAD", ""),
            ("src/file", ""),
            ("bare.git/HEAD", ""),
            ("app/.bare/HEAD", ""),
            ("app/.git", "gitdir: .bare\n"),
        ] {
            disk::write_atomic(&home.join(file), text).unwrap();
        }
        let around = |folder| main_checkout_around(&home.join(folder));
        assert_eq!(["src", "bare.git", "app"].map(around), [Some(home.clone()), None, None]);
    }
}
