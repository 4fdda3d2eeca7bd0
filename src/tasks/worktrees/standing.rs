//! How commits stand against a branch: how far apart, whether merged, and where they conflict.
//!
//! A list may hold hundreds, so git is asked about one alone only if both sides touch the same files.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::model::Sha;
use crate::system::git::Conflicts;
use crate::system::git::graph::{Commit, Touch};
use crate::system::git::{GitError, Repo};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Merged {
    /// The target has every commit.
    Yes,
    /// The target has the same change as other commits.
    Squashed,
    /// The target has touched none of the files that the change does, or there is no change yet.
    No,
    /// No test finds the change there, though it may have been edited on its way in.
    Unknown,
}

impl Merged {
    pub fn has_landed(self) -> bool {
        matches!(self, Self::Yes | Self::Squashed)
    }
}

/// How a commit stands against a target.
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    pub ahead: u32,
    pub behind: u32,
    pub merged: Merged,
    /// `None` where they share no history.
    pub conflicts: Option<Conflicts>,
}

impl Standing {
    /// One for each of `heads`, in their order.
    pub(super) fn of_each(repo: &Repo, tip: &Sha, heads: &[&Sha]) -> Result<Vec<Self>, GitError> {
        if heads.is_empty() {
            return Ok(Vec::new());
        }
        let graph = repo.graph(&[heads, &[tip]].concat())?;
        let pairs: Vec<[Vec<&Commit>; 2]> = heads.iter().map(|it| graph.apart(it, tip)).collect();
        let diverged = pairs.iter().filter(|sides| sides.iter().all(|side| !side.is_empty()));
        let commits: HashSet<&Sha> = diverged.flatten().flatten().map(|it| &it.id).collect();
        let touches = repo.touches(commits)?;
        let judge = |(head, sides): (&&Sha, &[Vec<&Commit>; 2])| {
            Self::of(repo, tip, head, sides.each_ref().map(|commits| Side::of(commits, &touches)))
        };
        heads.par_iter().zip(&pairs).map(judge).collect()
    }

    fn of(repo: &Repo, tip: &Sha, head: &Sha, [ours, theirs]: [Side; 2]) -> Result<Self, GitError> {
        let (ahead, behind) = (ours.commits, theirs.commits);
        let merged = if ahead == 0 { Merged::Yes } else { Merged::No };
        let clean = Self { ahead, behind, merged, conflicts: Some(Vec::new()) };
        if ahead == 0 || behind == 0 {
            return Ok(clean);
        }
        let overlap = !ours.paths.is_disjoint(&theirs.paths);
        let may_clash = ours.may_clash_with(&theirs) || theirs.may_clash_with(&ours);
        if !overlap && !may_clash && !ours.has_root {
            return Ok(clean);
        }
        let Some(fork) = repo.fork(tip, head)? else {
            return Ok(Self { merged: Merged::Unknown, conflicts: None, ..clean });
        };
        let merge = repo.merge(tip, head)?.clean();
        // Merging it again would change nothing. That stops holding once those lines are edited.
        if overlap && (merge == Ok(repo.tree_of(tip)?) || is_one_of(repo, tip, head, &fork)?) {
            return Ok(Self { merged: Merged::Squashed, ..clean });
        }
        let merged = if overlap { Merged::Unknown } else { Merged::No };
        Ok(Self { merged, conflicts: Some(merge.err().unwrap_or_default()), ..clean })
    }

    /// Takes in how the same commit stands against a local branch that has diverged from the base.
    pub(super) fn heed(&mut self, local: Self) {
        if self.merged.has_landed() {
            return;
        }
        if local.merged.has_landed() || self.conflicts == Some(Vec::new()) {
            self.conflicts = local.conflicts;
        }
        if local.merged != Merged::No {
            self.merged = local.merged;
        }
    }
}

/// Whether one of the target's commits makes the same change as the whole branch.
fn is_one_of(repo: &Repo, tip: &Sha, head: &Sha, fork: &Sha) -> Result<bool, GitError> {
    let squashed = repo.plain_commit(&format!("{head}^{{tree}}"), &[fork], "Squashed")?;
    Ok(repo.git().args(["cherry", tip.as_str(), squashed.as_str()]).text()?.starts_with('-'))
}

/// What the commits on one side of a fork did.
struct Side<'a> {
    commits: u32,
    /// One of them has no parent, so the sides may share no history.
    has_root: bool,
    paths: HashSet<&'a Path>,
    /// The folders of the files that were added, and of those that were deleted.
    grown: HashSet<&'a Path>,
    shrunk: HashSet<&'a Path>,
}

impl<'a> Side<'a> {
    fn of(commits: &[&Commit], touches: &'a HashMap<Sha, Vec<Touch>>) -> Self {
        let all = || commits.iter().filter_map(|commit| touches.get(&commit.id)).flatten();
        let folders = |touch: &'a Touch| touch.path.ancestors().skip(1);
        Self {
            commits: commits.len() as u32,
            has_root: commits.iter().any(|commit| commit.is_root),
            paths: all().map(|touch| touch.path.as_path()).collect(),
            grown: all().filter(|touch| touch.adds).flat_map(folders).collect(),
            shrunk: all().filter(|touch| touch.deletes).flat_map(folders).collect(),
        }
    }

    /// Whether a merge could conflict with no path in common: this side adds to a folder that the
    /// other may have renamed, or has as a file.
    fn may_clash_with(&self, other: &Self) -> bool {
        let mut folders = self.grown.iter().filter(|folder| folder.parent().is_some());
        folders.any(|folder| other.shrunk.contains(folder) || other.paths.contains(folder))
    }
}
