//! The one path that removes a worktree: recheck, end our processes, save, and only then delete.
//!
//! The folder leaves in one rename, after the record is written. So whenever the process dies, the
//! worktree is either whole, or gone with a record from which a second attempt finishes the job.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::archive::{Removed, Stage, removals};
use super::files::{self, is_there};
use super::snapshot::{Selection, Snapshot};
use super::survey::Survey;
use super::{Removal, WorktreeError};
use crate::model::Sha;
use crate::model::config::Home;
use crate::model::consent::Approved;
use crate::system::disk::{self, At};
use crate::system::git::{GitError, Repo};
use crate::system::process::{self, Mark};
use crate::tasks::ledger;
use crate::usage;

/// Removes a worktree so that `kitchen undo` can bring it back.
///
/// After a crash, call it again with the same removal or with a freshly inspected one.
pub fn remove(
    repo: &Repo,
    home: &Home,
    approved: &Approved<Removal>,
) -> Result<Removed, WorktreeError> {
    let path = &approved.path;
    if let Some(removed) = finish_begun(repo, home, path)? {
        return Ok(removed);
    }
    let mut survey = Survey::take(repo, path)?;
    recheck(approved, &survey)?;
    if survey.dirty() != approved.dirty {
        return Err(changed(approved, "its list of uncommitted files"));
    }
    if !survey.is_missing && process::end_marked_in(&Mark::any(home), path) {
        // A program can write as it ends. That is saved with the rest.
        survey = Survey::of(repo, survey.checkout)?;
        recheck(approved, &survey)?;
    }
    let removed = save(repo, home, approved, &survey)?;
    usage::note(home, |history| history.record_worktree(path, repo.root()));
    if !survey.is_missing {
        fs::rename(path, removed.trash()).at("remove", path)?;
    }
    finish(repo, removed)
}

/// Completes the removal that took the folder at `path` away, if one did.
///
/// It needs no new approval: the folder left under one, and what it held is saved.
pub fn finish_begun(
    repo: &Repo,
    home: &Home,
    path: &Path,
) -> Result<Option<Removed>, WorktreeError> {
    if is_there(path) {
        return Ok(None);
    }
    let path = files::resolve(path);
    let last = removals(repo, home).find(|earlier| earlier.removal.path == path);
    // Otherwise the record is of an earlier worktree at the same path.
    let begun = last.filter(|it| it.stage == Stage::Saved || repo.registered_at(&path).is_none());
    begun.map(|begun| finish(repo, begun)).transpose()
}

fn recheck(approved: &Removal, now: &Survey) -> Result<(), WorktreeError> {
    let named: HashSet<&str> = approved.lost().map(|entry| entry.path.as_str()).collect();
    if now.is_missing != approved.is_missing {
        Err(changed(approved, "its folder"))
    } else if now.status.head != approved.head || now.status.branch != approved.branch {
        Err(changed(approved, "its commit or branch"))
    } else if now.ignored.iter().any(|entry| !entry.set_aside && !named.contains(&*entry.path)) {
        Err(changed(approved, "its list of ignored files"))
    } else {
        Ok(())
    }
}

fn changed(removal: &Removal, what: &'static str) -> WorktreeError {
    WorktreeError::Changed { path: removal.path.clone(), what }
}

fn save(
    repo: &Repo,
    home: &Home,
    approved: &Removal,
    survey: &Survey,
) -> Result<Removed, WorktreeError> {
    let (checkout, head) = (&survey.checkout, approved.head.as_ref());
    let ledger = checkout.path.join(ledger::FILE);
    let removal = Removal {
        dirty: survey.dirty(),
        ignored: survey.ignored.clone(),
        has_ledger: ledger.is_file(),
        ..approved.clone()
    };
    let mut removed = Removed::begin(repo, home, removal)?;
    if survey.is_missing {
        removed.uncommitted = checkout.save_index(head)?;
    } else if !survey.status.dirty.is_empty() {
        // The snapshot copies whatever git will not take, such as a repository with no commits.
        removed.uncommitted =
            checkout.save(head).map(Some).or_else(|_| checkout.save_index(head))?;
    }
    let commit = removed.uncommitted.as_ref().map(|work| &work.files).or(head);
    let save_the_rest = || -> Result<Option<String>, WorktreeError> {
        if removed.removal.has_ledger {
            files::copy_and_verify(&ledger, &removed.ledger())?;
        }
        save_snapshot(repo, &removed, survey, commit)?;
        repo.create_ref(&format!("refs/kitchen/state/{}", removed.id), &checkout.anchor()?)?;
        let name = format!("refs/kitchen/rescue/{}", removed.id);
        Ok(commit.map(|commit| repo.create_ref(&name, commit).map(|()| name)).transpose()?)
    };
    removed.rescue_ref = save_the_rest().inspect_err(|_| {
        // A full disk is the likely cause, and half an archive stands for nothing.
        let _ = disk::remove_tree(&removed.archive);
    })?;
    removed.record(Stage::Saved)?;
    Ok(removed)
}

fn save_snapshot(
    repo: &Repo,
    removed: &Removed,
    survey: &Survey,
    commit: Option<&Sha>,
) -> Result<(), GitError> {
    let (snapshot, removal) = (Snapshot(&removed.archive), &removed.removal);
    snapshot.save_git_dir(&survey.checkout, &survey.modules_set_aside())?;
    if survey.is_missing {
        return Ok(());
    }
    let dirty: HashSet<&Path> = survey.status.dirty.iter().map(PathBuf::as_path).collect();
    // Git LFS prunes what only a rescue ref refers to.
    let is_on_a_branch = removal.branch.is_some() || removal.unmerged.is_empty();
    let lost = || survey.extras().filter(|(_, extra)| !extra.set_aside);
    let selection = Selection {
        commit,
        left_out: lost().map(|(path, _)| path).collect(),
        emptied: lost().filter(|(_, extra)| extra.is_repository).map(|(path, _)| path).collect(),
        is_settled: &|path| is_on_a_branch && !dirty.contains(path),
    };
    snapshot.save_files(repo, &survey.checkout, &selection)
}

/// Everything after the folder has left. Each step can be repeated.
///
/// git's entry goes last, so the worktree can be found and inspected while any work is left.
pub(super) fn finish(repo: &Repo, mut removed: Removed) -> Result<Removed, WorktreeError> {
    if removed.stage != Stage::Saved {
        return Ok(removed);
    }
    let removal = &removed.removal;
    if let (true, Some(branch), Some(head)) =
        (removal.deletes_branch, &removal.branch, &removal.head)
        && repo.tip(branch)?.as_ref() == Some(head)
    {
        repo.delete_branch(branch, head)?;
    }
    disk::remove_tree(&removed.trash())?;
    for folder in &removal.build_folders {
        disk::remove_tree(folder)?;
    }
    repo.forget_worktree(&removal.path)?;
    removed.record(Stage::Removed)?;
    Ok(removed)
}
