//! What removing a worktree would take, frozen so that the person can approve exactly that.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::files::resolve;
use super::survey::{Ignored, Survey};
use super::{Origin, Target, WorktreeError, size};
use crate::model::{Branch, Sha};
use crate::system::disk::name_of;
use crate::system::git::rescue::Status;
use crate::system::git::{GitError, Repo};
use crate::system::text;
use crate::tasks::ledger;

/// How many of each kind a description names before it counts the rest.
const NAMED: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Removal {
    pub path: PathBuf,
    pub head: Option<Sha>,
    pub branch: Option<Branch>,
    /// Only a branch that is known to be merged, and is no older than its task, goes with it.
    pub deletes_branch: bool,
    /// The folder is gone, or on a disk that is not mounted.
    pub is_missing: bool,
    /// Commits that the target lacks, newest first, each as its short id and subject.
    pub unmerged: Vec<String>,
    pub dirty: Vec<String>,
    /// Ignored paths, and nested repositories that hold no work.
    pub ignored: Vec<Ignored>,
    pub has_ledger: bool,
    /// Xcode's folders for this worktree, which are elsewhere and go with it.
    pub build_folders: Vec<PathBuf>,
}

/// Describes the removal of the worktree at `path`, or says why it must stay.
pub fn inspect(repo: &Repo, path: &Path) -> Result<Removal, WorktreeError> {
    describe(repo, path, None)
}

/// As [`inspect`], for a caller that knows that `merged` and its ancestors need not be kept.
///
/// If the worktree is still at that commit, its branch is deleted with no search for the change.
pub fn inspect_merged(repo: &Repo, path: &Path, merged: &Sha) -> Result<Removal, WorktreeError> {
    describe(repo, path, Some(merged))
}

fn describe(repo: &Repo, path: &Path, merged: Option<&Sha>) -> Result<Removal, WorktreeError> {
    let path = resolve(path);
    let survey = Survey::take(repo, &path)?;
    let Status { head, branch, .. } = &survey.status;
    let (unmerged, is_target) = match head {
        Some(head) if merged == Some(head) => (Vec::new(), false),
        Some(head) => {
            let target = Target::of_checkout(repo, &path)?;
            let is_target = target.as_ref().map(|target| &target.branch) == branch.as_ref();
            (unmerged(repo, head, target.as_ref(), merged)?, is_target)
        }
        None => (Vec::new(), false),
    };
    let is_spent = head.is_some() && unmerged.is_empty() && !is_target;
    let is_its_own = |branch: &&Branch| {
        Origin::read(&survey.checkout.git_dir).is_none_or(|origin| origin.made(branch))
    };
    let deletes_branch = match branch.as_ref().filter(|_| is_spent).filter(is_its_own) {
        Some(branch) => !repo.is_held_beside(&survey.checkout, branch)?,
        None => false,
    };
    Ok(Removal {
        head: head.clone(),
        branch: branch.clone(),
        deletes_branch,
        is_missing: survey.is_missing,
        unmerged,
        dirty: survey.dirty(),
        ignored: survey.ignored,
        has_ledger: path.join(ledger::FILE).is_file(),
        build_folders: Vec::new(),
        path,
    })
}

fn unmerged(
    repo: &Repo,
    head: &Sha,
    target: Option<&Target>,
    merged: Option<&Sha>,
) -> Result<Vec<String>, GitError> {
    if let Some(target) = target
        && target.has(repo, head)?.has_landed()
    {
        return Ok(Vec::new());
    }
    let known = target.into_iter().flat_map(Target::tips).chain(merged);
    let log = repo.git().args(["log", "--no-show-signature", "--format=%h %s", head.as_str()]);
    let log = log.args(known.map(|commit| format!("^{commit}"))).arg("--").text()?;
    Ok(log.lines().map(str::to_owned).collect())
}

impl Removal {
    pub fn name(&self) -> String {
        name_of(&self.path)
    }

    /// The ignored paths and nested repositories that are too large to set aside.
    pub fn lost(&self) -> impl Iterator<Item = &Ignored> {
        self.ignored.iter().filter(|entry| !entry.set_aside)
    }

    /// All that the person should know before agreeing, as labels and their values.
    pub fn facts(&self) -> Vec<(String, String)> {
        let missing = "is missing. If it is on a disk that is away, say no.";
        let branch = match &self.branch {
            Some(branch) if self.deletes_branch => {
                format!("{branch} has no unmerged commits, and is deleted")
            }
            Some(branch) => format!("{branch} is kept"),
            None => "none: it is detached".into(),
        };
        let sized = |entry: &Ignored| format!("{} ({})", entry.path, size::show(entry.bytes));
        let extras = |set_aside: bool, is_repository: bool| {
            let all = self.ignored.iter();
            all.filter(move |it| (it.set_aside, it.is_repository) == (set_aside, is_repository))
        };
        let named = |entry: &Ignored| entry.path.clone();
        let builds = self.build_folders.iter().map(|folder| folder.display().to_string());
        let rows = [
            ("Worktree", Some(self.path.display().to_string())),
            ("Folder", self.is_missing.then(|| missing.into())),
            ("Branch", Some(branch)),
            ("Ledger", self.has_ledger.then(|| "is archived".into())),
            ("Saved", listing("unmerged commit", self.unmerged.iter().cloned())),
            ("Saved", listing("uncommitted file", self.dirty.iter().cloned())),
            ("Set aside", listing("ignored path", extras(true, false).map(named))),
            ("Set aside", listing("clean nested checkout", extras(true, true).map(named))),
            ("Not saved", listing("large ignored path", extras(false, false).map(sized))),
            ("Not saved", listing("large, clean nested checkout", extras(false, true).map(sized))),
            ("Not saved", listing("Xcode build folder", builds)),
        ];
        rows.into_iter().filter_map(|(label, value)| Some((label.to_owned(), value?))).collect()
    }
}

/// A count, then the first names, a line each.
fn listing(noun: &str, mut names: impl Iterator<Item = String>) -> Option<String> {
    let named: Vec<String> = names.by_ref().take(NAMED).map(|name| text::one_line(&name)).collect();
    let more = names.count();
    let rest = if more > 0 { format!("\nand {more} more") } else { String::new() };
    let count = text::plural(named.len() + more, noun);
    (!named.is_empty()).then(|| format!("{count}:\n{}{rest}", named.join("\n")))
}
