//! An item's own branch and worktree.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::WorkError;
use crate::model::{Branch, Env, ItemId, Sha};
use crate::system::git::{Git, GitError, Repo, fields};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Workspace {
    pub branch: Branch,
    pub worktree: PathBuf,
}

impl Workspace {
    /// `wf/<id>` in `../<repo>-wf-<id>`, numbered when either is taken. Nothing is created.
    pub fn choose(repo: &Repo, id: &ItemId) -> Result<Self, GitError> {
        // A branch called `wf` leaves no room for any `wf/…`.
        let separator = if repo.tip(&Branch::new("wf"))?.is_some() { '-' } else { '/' };
        let mut number = 1;
        loop {
            let name = if number == 1 { id.to_string() } else { format!("{id}-{number}") };
            let branch = Branch::new(format!("wf{separator}{name}"));
            let worktree = repo.beside(format!("{}-wf-{name}", repo.name()));
            // The pattern also matches branches below this one, which would block it.
            let clashes =
                || repo.git().args(["for-each-ref", "--count=1", &branch.full_ref()]).bytes();
            let is_free =
                worktree.symlink_metadata().is_err() && repo.registered_at(&worktree).is_none();
            if is_free && clashes()?.is_empty() {
                return Ok(Self { branch, worktree });
            }
            number += 1;
        }
    }

    /// Makes whatever is missing of it, and says whether the worktree is new.
    pub fn make(&self, repo: &Repo, base: &Sha) -> Result<bool, GitError> {
        if self.worktree.exists() {
            return repo.checkout_at(&self.worktree).map(|_| false);
        }
        if repo.tip(&self.branch)?.is_none() {
            return repo.add_worktree(&self.worktree, &self.branch, base).map(|()| true);
        }
        repo.readd_worktree(&self.worktree, &self.branch).map(|()| true)
    }

    /// The commit that it is at, if it is on its branch and that still holds `base`.
    pub fn head(&self, repo: &Repo, base: &Sha) -> Result<Result<Sha, String>, GitError> {
        repo.checkout_at(&self.worktree)?;
        if repo.branch_in(&self.worktree)?.as_ref() != Some(&self.branch) {
            return Ok(Err(format!("the worktree is no longer on {}", self.branch)));
        }
        Ok(match repo.tip(&self.branch)? {
            Some(tip) if repo.contains(&tip, base)? => Ok(tip),
            _ => Err(format!("{} no longer holds the base commit {}", self.branch, base.short())),
        })
    }

    /// Files that are changed, or untracked and not ignored.
    pub fn uncommitted(&self, repo: &Repo) -> Result<Vec<String>, GitError> {
        let git = repo.git_in(&self.worktree).args(["status", "--porcelain", "-z", "--no-renames"]);
        let listing = git.args(["--untracked-files=all", "--ignore-submodules=none"]).bytes()?;
        Ok(fields(&listing)
            .map(|entry| String::from_utf8_lossy(entry.get(3..).unwrap_or(entry)).into_owned())
            .collect())
    }

    /// Puts it back on its branch, at `commit`, with nothing else in it but ignored files.
    ///
    /// Whatever that drops is saved first, under the refs that are returned.
    pub fn reset(&self, repo: &Repo, commit: &Sha) -> Result<Vec<String>, WorkError> {
        let checkout = repo.checkout_at(&self.worktree)?;
        let status = checkout.status()?;
        let files =
            (!status.dirty.is_empty()).then(|| checkout.save(status.head.as_ref())).transpose()?;
        let mut saved = Vec::new();
        for work in [files.map(|it| it.files).or(status.head), repo.tip(&self.branch)?]
            .into_iter()
            .flatten()
        {
            let folder = self.branch.as_str().replace('/', "-");
            let name = format!("refs/kitchen/rescue/{folder}-{}", work.short());
            if !repo.contains(commit, &work)? && repo.resolve(&name)?.is_none() {
                repo.create_ref(&name, &work)?;
                saved.push(name);
            }
        }
        let git = || repo.git_in(&self.worktree).without_hooks();
        // `-B` reads every worktree's record, and fails on one that is half added.
        let lock = repo.lock()?;
        git()
            .args([
                "checkout",
                "--quiet",
                "--force",
                "--no-track",
                "--no-recurse-submodules",
                "-B",
                self.branch.as_str(),
                commit.as_str(),
            ])
            .run()?;
        drop(lock);
        git().args(["clean", "--quiet", "--force", "-d"]).run()?;
        Ok(saved)
    }

    /// Takes back what the setup did to tracked files. A lock file that it rewrote would otherwise
    /// count against the worker.
    pub fn undo_edits(&self, repo: &Repo) -> Result<(), GitError> {
        repo.checkout_at(&self.worktree)?;
        let git = repo.git_in(&self.worktree).without_hooks();
        git.args(["reset", "--quiet", "--hard", "--no-recurse-submodules"]).run()
    }

    /// Removes the lock files that a git killed here would leave. Nothing may be running in it.
    pub fn clear_locks(&self, repo: &Repo) -> Result<(), GitError> {
        let git_dir = repo.checkout_at(&self.worktree)?.git_dir;
        let branch_lock = repo.common_dir().join(format!("{}.lock", self.branch.full_ref()));
        for lock in [git_dir.join("index.lock"), git_dir.join("HEAD.lock"), branch_lock] {
            // As a rule it is not there, and if it stays, git says so.
            let _ = fs::remove_file(lock);
        }
        Ok(())
    }

    /// Commits for an agent that cannot, in its `env`, which has an identity and asks for no signature.
    ///
    /// No hook runs: a hooks folder that is tracked holds whatever the worker has put there.
    pub fn commit_all(&self, repo: &Repo, env: &Env, message: &str) -> Result<(), GitError> {
        repo.checkout_at(&self.worktree)?;
        if self.uncommitted(repo)?.is_empty() {
            return Ok(());
        }
        repo.git_in(&self.worktree).without_hooks().args(["add", "--all"]).run()?;
        Git::new(&self.worktree, env)
            .without_hooks()
            .args(["commit", "--quiet", "--file=-"])
            .input(message)
            .run()
    }
}
