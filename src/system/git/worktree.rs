//! Listing and adding worktrees.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::rescue::Checkout;
use super::{Git, GitError, Repo, fields, layout};
use crate::model::{Branch, Sha};
use crate::system::disk::{self, At};

/// git-crypt's folder of keys, which it looks for in each worktree's own git folder.
const KEYS: &str = "git-crypt";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Worktree {
    pub path: PathBuf,
    /// `None` before the first commit.
    pub head: Option<Sha>,
    /// `None` when detached, as it is during a rebase.
    pub branch: Option<Branch>,
    /// The branch that it will be on again once its rebase or bisect ends.
    pub interrupted: Option<Branch>,
    pub is_main: bool,
    pub is_locked: bool,
    /// Its folder is gone, or on a disk that is not mounted.
    pub is_missing: bool,
}

impl Worktree {
    /// Whether it is on `branch`, or will be again.
    pub fn holds(&self, branch: &Branch) -> bool {
        self.branch.as_ref().or(self.interrupted.as_ref()) == Some(branch)
    }
}

/// Which files a new worktree gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// Those that the person's own checkout has, which may be sparse.
    AsHere,
}

impl Repo {
    /// Every checkout, the main one first. A bare repository has no main one.
    pub fn worktrees(&self) -> Result<Vec<Worktree>, GitError> {
        // The list fails on a worktree that another process has half added.
        let _lock = self.lock()?;
        self.worktrees_under_lock()
    }

    /// As [`Self::worktrees`], for a caller that holds [`Self::lock`].
    pub fn worktrees_under_lock(&self) -> Result<Vec<Worktree>, GitError> {
        let listing = self.git().args(["worktree", "list", "--porcelain", "-z"]).bytes()?;
        let mut found: Vec<Worktree> = Vec::new();
        let mut is_main = true;
        for field in fields(&listing) {
            if let Some(path) = field.strip_prefix(b"worktree ") {
                // git lists a git folder that is kept elsewhere in place of the main checkout.
                let path = if is_main { self.root() } else { Path::new(OsStr::from_bytes(path)) };
                found.push(Worktree { path: path.to_owned(), is_main, ..Worktree::default() });
                is_main = false;
                continue;
            }
            let Some(worktree) = found.last_mut() else { continue };
            let field = String::from_utf8_lossy(field);
            match field.split_once(' ').unwrap_or((&field, "")) {
                ("HEAD", id) if id.bytes().any(|digit| digit != b'0') => {
                    worktree.head = Some(Sha::new(id))
                }
                ("branch", name) => worktree.branch = Branch::from_ref(name),
                ("detached", _) => {
                    let git_dir = layout::git_dir_of(&worktree.path);
                    worktree.interrupted = git_dir.and_then(|it| layout::interrupted_branch(&it));
                }
                ("locked", _) => worktree.is_locked = true,
                ("prunable", _) => worktree.is_missing = true,
                ("bare", _) => drop(found.pop()),
                _ => {}
            }
        }
        Ok(found)
    }

    /// Whether a checkout other than `own` is on `branch`, or will be again.
    pub fn is_held_beside(&self, own: &Checkout, branch: &Branch) -> Result<bool, GitError> {
        // The list looks into every worktree, which is slow for each of hundreds in turn.
        Ok(layout::may_be_held(self.common_dir(), branch, &own.git_dir)
            && self.worktrees()?.iter().any(|other| other.path != own.path && other.holds(branch)))
    }

    /// Drops git's record of the worktree at `path`, if its folder is gone. It can be repeated.
    ///
    /// `worktree remove` would read every other record, and let other commands meet half of this one.
    pub fn forget_worktree(&self, path: &Path) -> Result<(), GitError> {
        let _lock = self.lock()?;
        let bin = layout::state_dir(self.common_dir()).join("forgotten");
        // A folder that is back at that path is not ours to forget.
        let record = self.registered_at(path).filter(|_| path.symlink_metadata().is_err());
        if let Some(Checkout { git_dir, .. }) = record {
            if git_dir.join("locked").exists() {
                return Err(GitError::Locked(path.to_owned()));
            }
            fs::create_dir_all(&bin).at("create", &bin)?;
            let aside = bin.join(uuid::Uuid::new_v4().to_string());
            fs::rename(&git_dir, aside).at("remove", &git_dir)?;
            // As git does, once the last one has gone.
            let _ = fs::remove_dir(self.common_dir().join("worktrees"));
        }
        // What cannot be deleted, such as a container's files, is in nobody's way there.
        for aside in fs::read_dir(&bin).into_iter().flatten().flatten() {
            let _ = disk::remove_tree(&aside.path());
        }
        Ok(())
    }

    /// Adds a whole worktree at `path` on a new branch that starts at `start` and tracks nothing.
    ///
    /// An existing branch or folder is an error, and is left as it was.
    pub fn add_worktree(&self, path: &Path, branch: &Branch, start: &Sha) -> Result<(), GitError> {
        let _lock = self.lock()?;
        self.create_branch(branch, start)?;
        self.check_out(path, branch, Extent::Whole, false).or_else(|error| {
            self.delete_branch(branch, start)?;
            Err(error)
        })
    }

    /// Adds a worktree on a branch that exists, and that no other worktree has.
    pub fn add_worktree_on(
        &self,
        path: &Path,
        branch: &Branch,
        extent: Extent,
    ) -> Result<(), GitError> {
        let _lock = self.lock()?;
        self.check_out(path, branch, extent, false)
    }

    /// Makes a whole worktree again whose folder is gone, in place of git's record of it.
    pub fn readd_worktree(&self, path: &Path, branch: &Branch) -> Result<(), GitError> {
        let _lock = self.lock()?;
        self.check_out(path, branch, Extent::Whole, true)
    }

    /// Adds a detached worktree with no files in it yet. No hook runs.
    pub fn register_worktree(&self, path: &Path, commit: &Sha) -> Result<(), GitError> {
        let _lock = self.lock()?;
        self.register_under_lock(path, commit)
    }

    /// As [`Self::register_worktree`], for a caller that holds [`Self::lock`].
    pub fn register_under_lock(&self, path: &Path, commit: &Sha) -> Result<(), GitError> {
        let git = self.worktree_add(Extent::Whole).without_hooks();
        git.args(["--detach", "--no-checkout", "--"]).arg(path).arg(commit.as_str()).run()?;
        self.equip(path, Extent::Whole)
    }

    fn check_out(
        &self,
        path: &Path,
        branch: &Branch,
        extent: Extent,
        replaces: bool,
    ) -> Result<(), GitError> {
        let (was_there, is_encrypted) = (path.join(".git").exists(), self.has_keys());
        let git = self.worktree_add(extent).args(replaces.then_some("--force"));
        let git = git.args(is_encrypted.then_some("--no-checkout"));
        let added = git.arg("--").arg(path).arg(branch.as_str()).run();
        // A failing post-checkout hook fails the command, yet the worktree is there.
        if added.is_err() && (was_there || self.confirm_checkout(path).is_err()) {
            return added;
        }
        let filled = self.equip(path, extent).and_then(|()| match is_encrypted {
            true => self.fill_with_keys(path),
            false => Ok(()),
        });
        filled.inspect_err(|_| {
            // The first error is the one to report.
            let _ = self.git().args(["worktree", "remove", "--force", "--"]).arg(path).run();
        })
    }

    /// git copies the sparse patterns of the checkout that it runs in.
    fn worktree_add(&self, extent: Extent) -> Git {
        let git = match extent {
            Extent::Whole => self.git().setting("core.sparseCheckout=false"),
            Extent::AsHere => self.git_in(self.here()),
        };
        git.args(["worktree", "add", "--quiet"])
    }

    fn has_keys(&self) -> bool {
        self.common_dir().join(KEYS).is_dir()
    }

    /// Gives a new worktree what git leaves out, and takes back what it copies needlessly.
    fn equip(&self, path: &Path, extent: Extent) -> Result<(), GitError> {
        let git_dir = self.checkout_at(path)?.git_dir;
        if self.has_keys() {
            symlink(Path::new("../..").join(KEYS), git_dir.join(KEYS))
                .at("link keys in", &git_dir)?;
        }
        let settings = git_dir.join("config.worktree");
        if extent == Extent::Whole && settings.exists() {
            let git = self.git().args(["config", "--file"]).arg(settings);
            git.args(["core.sparseCheckout", "false"]).run()?;
        }
        // A repository that others cannot read gets no copy that they can.
        let mode = |folder: &Path| fs::metadata(folder).map(|it| it.permissions().mode());
        let closed = !mode(self.root()).at("read", self.root())? & 0o077;
        let own = mode(path).at("read", path)?;
        if own & closed != 0 {
            fs::set_permissions(path, fs::Permissions::from_mode(own & !closed))
                .at("close", path)?;
        }
        Ok(())
    }

    /// What `worktree add` does after it has made the folder.
    fn fill_with_keys(&self, path: &Path) -> Result<(), GitError> {
        let git = || self.git_in(path);
        git().args(["reset", "--quiet", "--hard", "--no-recurse-submodules"]).run()?;
        let head = git().args(["rev-parse", "HEAD"]).text()?;
        let hook = git().args(["hook", "run", "--ignore-missing", "post-checkout", "--"]);
        hook.args([&"0".repeat(head.len()), &head, "1"]).output().map(drop)
    }
}
