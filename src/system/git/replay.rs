//! Merging and rebasing away from the person's files, and then moving a checkout to the result.
//!
//! Every conflict is found before anything of theirs is touched, so there is nothing to put back.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::command::path_list;
use super::rescue::{Checkout, Status};
use super::trees::{Conflicts, Merged};
use super::{Git, GitError, Repo, fields, layout};
use crate::model::Sha;
use crate::system::disk::{self, At};

/// Sparse patterns for the files at the top alone. git adds any other that it has to merge.
const ONLY_THE_TOP: &str = "/*\n!/*/\n";

/// How a branch takes in a newer commit.
#[derive(Clone, Copy, Debug)]
pub enum Replay<'a> {
    /// Its commits since `after` are made again on top.
    Rebase {
        after: &'a Sha,
    },
    Merge {
        message: &'a str,
    },
}

/// Why a checkout was left where it was.
#[derive(Debug)]
pub enum Obstacle {
    /// Uncommitted changes conflict in these paths.
    Conflicts(Conflicts),
    /// This ignored file would be overwritten.
    Ignored(PathBuf),
    /// The index holds conflicts from earlier.
    Unmerged,
}

impl Repo {
    /// What `head` becomes when it takes in `onto`. No branch moves, and no hook runs.
    pub fn replay(
        &self,
        head: &Sha,
        onto: &Sha,
        how: Replay,
    ) -> Result<Result<Sha, Conflicts>, GitError> {
        // One at a time, so that the next attempt can clear what a killed one left.
        let shelter = layout::state_dir(self.common_dir()).join("replay");
        disk::create_private_dir(&shelter)?;
        let turn = fs::File::open(&shelter).at("open", &shelter)?;
        turn.lock().at("lock", &shelter)?;
        let folder = shelter.join("kitchen-sync");
        self.discard(&folder)?;
        self.register_worktree(&folder, head)?;
        let outcome = self.replay_in(&folder, onto, how);
        self.discard(&folder)?;
        outcome
    }

    fn replay_in(
        &self,
        folder: &Path,
        onto: &Sha,
        how: Replay,
    ) -> Result<Result<Sha, Conflicts>, GitError> {
        let checkout = self.checkout_at(folder)?;
        disk::write_atomic(&checkout.git_dir.join("info/sparse-checkout"), ONLY_THE_TOP)?;
        let settings = [
            "core.sparseCheckout=true",
            "core.sparseCheckoutCone=true",
            "submodule.recurse=false",
            "rerere.enabled=false",
            "maintenance.auto=false",
        ];
        let quiet = || checkout.git().without_prompts().without_hooks();
        let git = || settings.into_iter().fold(quiet(), Git::setting);
        git().args(["reset", "--quiet", "--hard"]).run()?;
        let done = match how {
            Replay::Rebase { after } => git()
                .args(["rebase", "--quiet", "--merge", "--no-autosquash", "--no-update-refs"])
                .args(["--onto", onto.as_str(), after.as_str()]),
            Replay::Merge { message } => {
                git().args(["merge", "--quiet", "--ff", "--no-edit", "-m", message, onto.as_str()])
            }
        };
        let Err(error) = done.run() else { return git().args(["rev-parse", "HEAD"]).sha().map(Ok) };
        let unmerged =
            git().args(["diff-files", "--name-only", "--diff-filter=U", "-z"]).bytes()?;
        let paths: Conflicts =
            fields(&unmerged).map(|it| String::from_utf8_lossy(it).into()).collect();
        if paths.is_empty() { Err(error) } else { Ok(Err(paths)) }
    }

    /// Removes one checkout and git's record of it, in whatever state they are. Nothing else is pruned.
    pub fn discard(&self, folder: &Path) -> Result<(), GitError> {
        if let Some(checkout) = self.registered_at(folder) {
            let _lock = self.lock()?;
            disk::remove_tree(&checkout.git_dir)?;
        }
        Ok(disk::remove_tree(folder)?)
    }
}

impl Checkout<'_> {
    /// Moves HEAD's branch from `head` to `new`, with what is staged still staged and what is not
    /// still not. Only files that differ between the two commits are written.
    ///
    /// Edited files among those are merged. They are first saved under `rescue`, and the answer
    /// says whether there were any.
    pub fn advance(
        &self,
        status: &Status,
        (head, new): (&Sha, &Sha),
        why: &str,
        rescue: &str,
    ) -> Result<Result<bool, Obstacle>, GitError> {
        let repo = self.repo;
        let Some(staged) = self.commit_index(Some(head))? else {
            return Ok(Err(Obstacle::Unmerged));
        };
        let changes = repo.changes(head, new)?;
        let added = changes.iter().filter(|change| change.is_added());
        if let Some(path) = added.map(|it| &it.path).find(|path| self.is_ignored_at(path, status)) {
            return Ok(Err(Obstacle::Ignored(path.clone())));
        }
        let dirty: HashSet<&PathBuf> = status.dirty.iter().collect();
        let shared = path_list(changes.iter().map(|it| &it.path).filter(|it| dirty.contains(it)));
        let stage_shared = |git: Git| {
            let git = git.args(["update-index", "--add", "--remove", "-z", "--stdin"]);
            git.setting("core.safecrlf=false").input(shared.clone()).run()
        };
        let copy = self.copy_index(&[])?;
        stage_shared(copy.lend(self.git()))?;
        let tree = copy.lend(self.git()).arg("write-tree").text()?;
        let edited = repo.plain_commit(&tree, &[head, &staged], "Uncommitted work")?;
        let moved = |work: &Sha| repo.apply_change(head, work, new).map(Merged::clean);
        let merged = (moved(&edited)?, moved(&staged)?);
        let (new_files, new_index) = match merged {
            (Ok(files), Ok(index)) => (files, index),
            (Err(paths), _) | (_, Err(paths)) => return Ok(Err(Obstacle::Conflicts(paths))),
        };

        if !shared.is_empty() {
            repo.create_ref(rescue, &edited)?;
            stage_shared(self.git())?;
        }
        self.refresh();
        let read = self.git().args(["read-tree", "-m", "-u", "--no-recurse-submodules"]);
        let moved = read.args([&tree, &new_files]).run();
        if !shared.is_empty() {
            let index = if moved.is_ok() { &new_index } else { staged.as_str() };
            let reset = self.git().env("GIT_LITERAL_PATHSPECS", "1").args(["reset", "--quiet"]);
            let reset = reset.args(["--pathspec-from-file=-", "--pathspec-file-nul", index]);
            reset.input(shared.clone()).run()?;
        }
        moved?;
        self.git().args(["update-ref", "-m", why, "HEAD", new.as_str(), head.as_str()]).run()?;
        Ok(Ok(!shared.is_empty()))
    }

    /// Whether a new file at `path` would replace something ignored, which git does without a word.
    fn is_ignored_at(&self, path: &Path, status: &Status) -> bool {
        let kind = |path: &Path| self.path.join(path).symlink_metadata().ok();
        let is_in_the_way =
            |above: &Path| kind(above).is_some_and(|it| above == path || !it.is_dir());
        status.ignored.iter().any(|ignored| {
            ignored.starts_with(path)
                || path.starts_with(ignored) && path.ancestors().any(is_in_the_way)
        })
    }
}
