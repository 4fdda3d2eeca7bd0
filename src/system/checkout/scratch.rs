//! One run's scratch checkouts: detached worktrees that are reused, so that builds stay warm.
//!
//! They sit beside the repository, where relative paths to its neighbours still work. Their names
//! hold the home's fingerprint, so nothing of the user's can be taken for one.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::pool::{Loan, Pool};
use super::{Shell, WorkError};
use crate::model::config::Home;
use crate::model::{RunId, Sha};
use crate::system::disk::{self, At};
use crate::system::git::Repo;

#[derive(Debug)]
pub struct Scratch {
    /// The path of each checkout starts with this.
    stem: PathBuf,
    /// Where the files of one of them wait for the merges to come, out of git's sight.
    parking: PathBuf,
    parked: Mutex<Option<Slot>>,
    made: AtomicUsize,
    pool: Pool<Slot>,
}

#[derive(Debug, Default)]
pub(super) struct Slot {
    pub path: PathBuf,
    /// The commit whose files it holds. `None` until the first checkout.
    pub commit: Option<Sha>,
    /// The dependencies that its kept folders were last set up for.
    pub installed: Option<String>,
    /// Whether it has ever held another commit than the run's base.
    pub has_left_base: bool,
    /// Whether a command has run to its end since it was last looked at for a seed.
    pub has_new_build: bool,
    /// Whether an earlier job has used it.
    pub is_warm: bool,
}

impl Scratch {
    pub fn new(repo: &Repo, home: &Home, run: RunId) -> Self {
        let name = format!("scratch-{:.6}-{run}", home.fingerprint());
        Self {
            stem: repo.beside(format!("{}-{name}-", repo.name())),
            parking: repo.common_dir().join(format!("kitchen-{name}")),
            parked: Mutex::default(),
            made: AtomicUsize::default(),
            pool: Pool::default(),
        }
    }

    /// The warmest checkout that is free or soon will be, or else a new one.
    pub(super) fn take(
        &self,
        repo: &Repo,
        commit: &Sha,
        shell: &dyn Shell,
    ) -> Result<(Slot, Loan<'_, Slot>), WorkError> {
        let (idle, loan) = self.pool.borrow(shell)?;
        if let Some(slot) = idle {
            return Ok((slot, loan));
        }
        let parked = self.parked().take();
        let slot = match parked {
            Some(slot) => self.unpark(repo, slot)?,
            None => self.fresh(repo, commit)?,
        };
        Ok((slot, loan))
    }

    /// A checkout with no files in it yet. It is not reused unless it is given back.
    pub(super) fn fresh(&self, repo: &Repo, commit: &Sha) -> Result<Slot, WorkError> {
        let mut path = self.stem.clone().into_os_string();
        path.push((self.made.fetch_add(1, Ordering::Relaxed) + 1).to_string());
        let slot = Slot { path: path.into(), ..Slot::default() };
        register(repo, &slot.path, commit)?;
        Ok(slot)
    }

    /// The paths of all that exist, those left by an earlier server included.
    pub fn paths(&self, repo: &Repo) -> Result<BTreeSet<PathBuf>, WorkError> {
        let beside = self.stem.parent().unwrap_or(&self.stem);
        let is_ours = |path: &PathBuf| {
            let number = path.as_os_str().as_bytes().strip_prefix(self.stem.as_os_str().as_bytes());
            number.is_some_and(|number| number.iter().all(u8::is_ascii_digit))
        };
        // A crash can leave a folder that git has no record of, or a record with no folder.
        let folders = fs::read_dir(beside).at("list", beside)?.flatten().map(|entry| entry.path());
        let records = repo.worktrees()?.into_iter().map(|worktree| worktree.path);
        Ok(folders.chain(records).filter(is_ours).collect())
    }

    /// Removes them all. With `keep_warm`, the files of one are parked for later use.
    pub fn clear(&self, repo: &Repo, keep_warm: bool) -> Result<(), WorkError> {
        let mut parked = self.parked();
        // A submodule's git folder does not survive parking.
        let can_park = |slot: &Slot| keep_warm && !slot.path.join(".gitmodules").exists();
        let warmest = self.pool.take_idle().pop().filter(can_park);
        if !keep_warm || parked.is_none() {
            disk::remove_tree(&self.parking)?;
            // It cannot move to another disk, and is then just removed.
            *parked = warmest.filter(|slot| fs::rename(&slot.path, &self.parking).is_ok());
        }
        Ok(self.paths(repo)?.iter().try_for_each(|path| repo.discard(path))?)
    }

    /// Brings the parked files back to the path that they were built at.
    fn unpark(&self, repo: &Repo, slot: Slot) -> Result<Slot, WorkError> {
        let commit = slot.commit.as_ref().ok_or(WorkError::CalledOff)?;
        register(repo, &slot.path, commit)?;
        for entry in fs::read_dir(&self.parking).at("list", &self.parking)?.flatten() {
            if entry.file_name() != ".git" {
                fs::rename(entry.path(), slot.path.join(entry.file_name()))
                    .at("move", &entry.path())?;
            }
        }
        disk::remove_tree(&self.parking)?;
        repo.git_in(&slot.path).without_hooks().args(["reset", "--quiet", "--refresh"]).run()?;
        Ok(slot)
    }

    fn parked(&self) -> MutexGuard<'_, Option<Slot>> {
        self.parked.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn register(repo: &Repo, path: &Path, commit: &Sha) -> Result<(), WorkError> {
    // What an earlier server left here is in an unknown state.
    repo.discard(path)?;
    Ok(repo.register_worktree(path, commit)?)
}

/// Whether `path` is a scratch checkout of any run.
pub(super) fn is_scratch(path: &Path) -> bool {
    let name = disk::name_of(path);
    name.rsplit('-').nth(3) == Some("scratch")
}
