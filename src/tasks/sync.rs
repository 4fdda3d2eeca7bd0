//! Catching a task up with its base. A sync either succeeds or changes nothing.

use std::path::{Path, PathBuf};

use chrono::Utc;
use serde::Serialize;

use super::{OnBranch, TaskError};
use crate::model::{Branch, Sha};
use crate::system::disk::name_of;
use crate::system::git::Conflicts;
use crate::system::git::replay::{Obstacle, Replay};
use crate::system::git::{GitError, Repo};
use crate::system::text::some_of;
use crate::tasks::worktrees::{Merged, Origin, Target, files};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    Rebase,
    Merge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    UpToDate,
    Synced,
    /// Nothing was changed.
    Conflicts,
}

#[derive(Clone, Debug, Serialize)]
pub struct Synced {
    pub worktree: PathBuf,
    pub branch: Branch,
    pub base: String,
    pub method: Method,
    pub outcome: Outcome,
    /// The branch's commit before, and now.
    pub before: Sha,
    pub head: Sha,
    pub conflicts: Conflicts,
    /// Holds the uncommitted files as they were, if the base changed any of them too.
    pub rescue_ref: Option<String>,
    pub warnings: Vec<String>,
    /// What git is given to do the same by hand.
    #[serde(skip)]
    arguments: String,
}

/// Fetches the base and takes it in. With no `method`, it rebases unless that would rewrite
/// commits that were pushed, or drop a merge.
pub fn sync(repo: &Repo, worktree: &Path, method: Option<Method>) -> Result<Synced, TaskError> {
    let mut warnings = Vec::new();
    let target = Target::fetched(repo, worktree, &mut warnings)?.ok_or(TaskError::NoTarget)?;
    let OnBranch { checkout, status, branch, head } = OnBranch::at(repo, worktree)?;
    let Target { base, tip, .. } = &target;
    if target.fork(repo, &head)?.is_none() {
        return Err(TaskError::Unrelated { branch, base: target.base });
    }
    if target.tips().count() > 1 && branch != target.branch {
        warnings.push(format!("{} and {base} have diverged; this follows {base}", target.branch));
    }
    let origin = Origin::read(&checkout.git_dir);
    let method = method.map_or_else(|| fitting_method(repo, &target, &head), Ok)?;
    let after = own_work_starts_after(repo, &target, origin.as_ref(), &head)?;
    let message = format!("Merge {base} into {branch}");
    let (how, arguments) = match method {
        Method::Rebase if after == *tip => {
            (Replay::Rebase { after: tip }, format!("rebase --autostash {tip}"))
        }
        Method::Rebase => {
            (Replay::Rebase { after: &after }, format!("rebase --autostash --onto {tip} {after}"))
        }
        Method::Merge => (Replay::Merge { message: &message }, format!("merge --autostash {tip}")),
    };
    let unchanged = Synced {
        worktree: worktree.to_owned(),
        branch,
        base: base.clone(),
        method,
        outcome: Outcome::UpToDate,
        before: head.clone(),
        head: head.clone(),
        conflicts: Vec::new(),
        rescue_ref: None,
        warnings,
        arguments,
    };
    if repo.contains(&head, tip)? {
        return Ok(unchanged);
    }
    let replayed =
        if repo.contains(tip, &head)? { Ok(tip.clone()) } else { repo.replay(&head, tip, how)? };
    let new = match replayed {
        Ok(new) => new,
        Err(conflicts) => {
            return Ok(Synced { outcome: Outcome::Conflicts, conflicts, ..unchanged });
        }
    };
    let (time, name) = (Utc::now().format("%Y%m%d-%H%M%S-%6f"), name_of(worktree));
    let rescue = format!("refs/kitchen/rescue/{time}-sync-{}", files::plain(&name));
    let why = format!("rebase (kitchen task sync): onto {base}");
    let rescue_ref = match checkout.advance(&status, (&head, &new), &why, &rescue)? {
        Ok(was_saved) => was_saved.then_some(rescue),
        Err(Obstacle::Conflicts(conflicts)) => {
            return Ok(Synced { outcome: Outcome::Conflicts, conflicts, ..unchanged });
        }
        Err(Obstacle::Ignored(path)) => {
            return Err(TaskError::InTheWay { path, base: target.base });
        }
        Err(Obstacle::Unmerged) => return Err(TaskError::Unmerged(worktree.to_owned())),
    };
    if let Some(mut origin) = origin {
        (origin.base, origin.start) =
            (base.clone(), Some(tip.clone()).filter(|_| !origin.is_adopted));
        origin.write(&checkout.git_dir)?;
    }
    Ok(Synced { outcome: Outcome::Synced, head: new, rescue_ref, ..unchanged })
}

fn fitting_method(repo: &Repo, target: &Target, head: &Sha) -> Result<Method, GitError> {
    let range = format!("{}..{head}", target.tip);
    let count =
        |which: &[&str]| repo.git().args(["rev-list", "--count", &range]).args(which).text();
    let is_private = count(&[])? == count(&["--no-merges", "--not", "--remotes"])?;
    Ok(if is_private { Method::Rebase } else { Method::Merge })
}

/// The commit whose history a rebase leaves behind.
///
/// As a rule that is the base. But the base may have been rewritten since the task left it, or
/// have been another task, which has landed as one commit.
fn own_work_starts_after(
    repo: &Repo,
    target: &Target,
    origin: Option<&Origin>,
    head: &Sha,
) -> Result<Sha, GitError> {
    if target.has(repo, head)? == Merged::Squashed {
        return Ok(head.clone());
    }
    if let Some(Origin { base, start: Some(start), .. }) = origin
        && repo.resolve(start.as_str())?.is_some()
        && repo.contains(head, start)?
        && target.fork(repo, start)?.as_ref() != Some(start)
        && (*base == target.base || target.has(repo, start)?.has_landed())
    {
        return Ok(start.clone());
    }
    Ok(target.tip.clone())
}

impl Synced {
    pub fn describe(&self) -> String {
        let Self { branch, base, .. } = self;
        match (self.outcome, self.method) {
            (Outcome::UpToDate, _) => format!("{branch} already has all of {base}"),
            (Outcome::Synced, Method::Rebase) => format!("Rebased {branch} onto {base}"),
            (Outcome::Synced, Method::Merge) => format!("Merged {base} into {branch}"),
            (Outcome::Conflicts, _) => {
                let paths = some_of(&self.conflicts);
                format!("{branch} conflicts with {base} in {paths}; nothing was changed")
            }
        }
    }

    /// The command that stops at the conflicts, for someone to settle them.
    pub fn by_hand(&self) -> String {
        format!("git {}", self.arguments)
    }

    /// It names no file and no branch: those are others' text, and git tells the agent.
    pub fn prompt(&self) -> String {
        format!(
            "This branch conflicts with its base. Run `{}`, settle each conflict so that both \
             sides keep their intent, finish what git began, and run the tests. Keep all \
             uncommitted work, and push nothing.",
            self.by_hand()
        )
    }
}
