//! The commit that an item starts from when it builds on work that has not landed, and carrying its
//! own work there.

use serde::{Deserialize, Serialize};

use super::Base;
use super::combine::{self, Change};
use crate::line::judge::Scope;
use crate::model::{ItemId, RunId, Sha};
use crate::system::git::{GitError, Repo};
use crate::system::text::some_of;

/// What lies between the target and a base.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Stack {
    /// The target's commit at the bottom. `None` where that is the base itself.
    pub root: Option<Sha>,
    /// Items of earlier runs that it holds, oldest first. They must land before what is built on it.
    pub borrowed: Vec<(RunId, ItemId)>,
}

impl Stack {
    /// The part of `base` that is on the target.
    pub fn root_of(&self, base: &Base) -> Base {
        Base { sha: self.root.as_ref().unwrap_or(&base.sha).clone(), ..base.clone() }
    }
}

/// One item's reviewed change.
pub struct Layer<'a> {
    pub id: &'a ItemId,
    pub change: Change<'a>,
}

/// `start` with each layer on top, or why they do not fit together.
///
/// A layer that was made on what lies under it keeps its own commit, so a chain has its real history.
pub fn pile(
    repo: &Repo,
    start: &Sha,
    layers: &[Layer],
    shared: &Scope,
) -> Result<Result<Sha, String>, GitError> {
    let mut top = start.clone();
    for Layer { id, change } in layers {
        if *change.from == top {
            top = change.to.clone();
            continue;
        }
        let merged = change.onto(repo, &top, shared)?;
        if !merged.conflicts.is_empty() {
            let files = some_of(&combine::names(&merged.conflicts));
            return Ok(Err(format!(
                "{id}, which it builds on, conflicts in {files}; redo {id} first"
            )));
        }
        top = repo.plain_commit(&merged.tree, &[&top], &format!("Take in {id}"))?;
    }
    Ok(Ok(top))
}

/// An item's work on its new base.
#[derive(Clone, Debug, PartialEq)]
pub struct Carried {
    pub commit: Sha,
    /// Files that hold conflict markers, or that git could not merge at all.
    pub conflicts: Vec<String>,
    /// Whether it changes the same lines as before, so that a review of it still holds.
    pub is_same: bool,
}

pub fn carry(repo: &Repo, work: Change, onto: &Sha, shared: &Scope) -> Result<Carried, GitError> {
    // A revert's work lies before its base.
    if work.from == onto && repo.contains(work.to, onto)? {
        return Ok(Carried { commit: work.to.clone(), conflicts: Vec::new(), is_same: true });
    }
    let merged = work.onto(repo, onto, shared)?;
    let commit = repo.plain_commit(&merged.tree, &[onto], "The work so far, on its new base")?;
    let outline = |from, to| -> Result<Vec<_>, GitError> {
        Ok(repo.changes(from, to)?.into_iter().map(|it| (it.path, it.new_mode, it.lines)).collect())
    };
    let is_same =
        merged.conflicts.is_empty() && outline(work.from, work.to)? == outline(onto, &commit)?;
    Ok(Carried { commit, conflicts: combine::names(&merged.conflicts), is_same })
}
