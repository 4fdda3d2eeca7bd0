//! Saving what a worktree holds as commits, and putting it back.
//!
//! git's own checks miss untracked files under `status.showUntrackedFiles=no`, and edits to files
//! marked `assume-unchanged` or `skip-worktree` under any setting. Nothing here does.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::{Git, GitError, Repo, fields, layout};
use crate::model::{Branch, Sha};
use crate::system::disk::At;

/// What a checkout holds. Paths start at its top.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    /// `None` before the first commit.
    pub head: Option<Sha>,
    pub branch: Option<Branch>,
    /// Files that are staged, changed, deleted or untracked.
    pub dirty: Vec<PathBuf>,
    /// Ignored files. An ignored folder stands for all that it holds.
    pub ignored: Vec<PathBuf>,
}

impl Status {
    /// Reads `status --porcelain=v2 --branch --no-renames -z`.
    fn parse(output: &[u8]) -> Self {
        let mut status = Self::default();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        for record in fields(output) {
            let path_after = |columns: usize| {
                let path = record.splitn(columns + 1, |byte| *byte == b' ').nth(columns)?;
                Some(PathBuf::from(OsStr::from_bytes(path.strip_suffix(b"/").unwrap_or(path))))
            };
            if let Some(id) = record.strip_prefix(b"# branch.oid ") {
                status.head = (id != b"(initial)").then(|| Sha::new(text(id)));
            } else if let Some(name) = record.strip_prefix(b"# branch.head ") {
                status.branch = (name != b"(detached)").then(|| Branch::new(text(name)));
            }
            match record.first() {
                Some(b'1') => status.dirty.extend(path_after(8)),
                Some(b'u') => status.dirty.extend(path_after(10)),
                Some(b'?') => status.dirty.extend(path_after(1)),
                Some(b'!') => status.ignored.extend(path_after(1)),
                _ => {}
            }
        }
        status
    }
}

/// Uncommitted work, as objects that one commit keeps alive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Uncommitted {
    /// Its tree is the files. Its parents are HEAD and `index`.
    pub files: Sha,
    /// Its tree is what was staged. An index with conflicts has none.
    pub index: Option<Sha>,
}

/// A checkout, with the git folder that is its own.
#[derive(Clone, Debug)]
pub struct Checkout<'a> {
    pub(super) repo: &'a Repo,
    pub path: PathBuf,
    pub git_dir: PathBuf,
}

impl Repo {
    /// The checkout whose top is `path`.
    pub fn checkout_at(&self, path: &Path) -> Result<Checkout<'_>, GitError> {
        let linked = self.common_dir().join("worktrees");
        let is_ours = |dir: &PathBuf| dir == self.common_dir() || dir.parent() == Some(&linked);
        match layout::git_dir_of(path).filter(is_ours) {
            Some(git_dir) => Ok(Checkout { repo: self, path: path.to_owned(), git_dir }),
            None => Err(GitError::NotACheckout(path.to_owned())),
        }
    }

    /// The worktree that git has on record at `path`, though its folder may be gone.
    pub fn registered_at(&self, path: &Path) -> Option<Checkout<'_>> {
        let git_dir = layout::linked_at(self.common_dir(), path)?.git_dir;
        Some(Checkout { repo: self, path: path.to_owned(), git_dir })
    }

    /// Creates a ref, unless one of that name exists.
    pub fn create_ref(&self, name: &str, commit: &Sha) -> Result<(), GitError> {
        self.git().without_hooks().args(["update-ref", name, commit.as_str(), ""]).run()
    }

    /// A commit that depends on nothing but its arguments: no identity, clock, hook or key.
    pub fn plain_commit(&self, tree: &str, parents: &[&Sha], why: &str) -> Result<Sha, GitError> {
        let mut git = self.git().args(["commit-tree", "--no-gpg-sign", "-m", why, tree]);
        for who in ["AUTHOR", "COMMITTER"] {
            git = git
                .env(&format!("GIT_{who}_NAME"), "kitchen")
                .env(&format!("GIT_{who}_EMAIL"), "kitchen@localhost")
                .env(&format!("GIT_{who}_DATE"), "2000-01-01T00:00:00Z");
        }
        git.args(parents.iter().flat_map(|parent| ["-p", parent.as_str()])).sha()
    }
}

impl Checkout<'_> {
    pub(super) fn git(&self) -> Git {
        // A file monitor that missed an event would hide an edit.
        self.repo.git_in(&self.path).setting("core.fsmonitor=false")
    }

    /// A command on its git folder alone, which works though the checkout's folder is gone.
    pub(super) fn git_on_record(&self) -> Git {
        let git = self.repo.git_in(&self.git_dir).setting("core.fsmonitor=false");
        git.env("GIT_DIR", &self.git_dir).env("GIT_WORK_TREE", &self.git_dir)
    }

    /// The operation that is paused here, if any.
    pub fn paused_operation(&self) -> Result<Option<&'static str>, GitError> {
        const FILES: [(&str, &str); 6] = [
            ("rebase-apply/applying", "run of `git am`"),
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase"),
            ("MERGE_HEAD", "merge"),
            ("sequencer", "cherry-pick or revert"),
            ("BISECT_LOG", "bisect"),
        ];
        const REFS: [(&str, &str); 2] =
            [("CHERRY_PICK_HEAD", "cherry-pick"), ("REVERT_HEAD", "revert")];
        let has = |file: &str| self.git_dir.join(file).exists();
        if let Some((_, operation)) = FILES.iter().chain(&REFS).find(|(file, _)| has(file)) {
            return Ok(Some(operation));
        }
        // In a reftable, those two are no files.
        for (name, operation) in REFS.iter().filter(|_| has("reftable")) {
            let git = self.git_on_record().args(["rev-parse", "--quiet", "--verify", name]);
            if git.answer()?.is_some() {
                return Ok(Some(operation));
            }
        }
        Ok(None)
    }

    pub fn status(&self) -> Result<Status, GitError> {
        self.status_showing(&self.hidden_files()?)
    }

    /// As [`Self::status`] in half the processes, for lists. Nothing is deleted on its word.
    pub fn glance(&self) -> Result<Status, GitError> {
        let may_hide = |entry: git2::IndexEntry| {
            git2::IndexEntryFlag::from_bits_truncate(entry.flags).is_valid()
                || git2::IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended)
                    .is_skip_worktree()
        };
        match git2::Index::open(&self.git_dir.join("index")) {
            Ok(index) if !index.iter().any(may_hide) => self.status_showing(&[]),
            _ => self.status(),
        }
    }

    fn status_showing(&self, hidden: &[u8]) -> Result<Status, GitError> {
        let copy = (!hidden.is_empty()).then(|| self.copy_index(hidden)).transpose()?;
        let git = copy.as_ref().map_or_else(|| self.git(), |copy| copy.lend(self.git()));
        let git = git.args(["status", "--porcelain=v2", "--branch", "--no-ahead-behind", "-z"]);
        let git = git.args(["--no-renames", "--untracked-files=all", "--ignored=matching"]);
        Ok(Status::parse(&git.bytes()?))
    }

    /// A unified diff from `start` to the files as they are, untracked ones included but for `except`.
    ///
    /// Nothing is stored, so a large untracked file costs the repository no space.
    pub fn patch_since(
        &self,
        start: &str,
        context: u32,
        except: &str,
    ) -> Result<Vec<u8>, GitError> {
        let copy = self.copy_index(&self.hidden_files()?)?;
        let add = copy.lend(self.git()).args(["add", "--intent-to-add", "--all", "--sparse"]);
        // 1 says that it passed over something, such as a repository with no commits.
        add.arg("--ignore-errors").answer()?;
        let git = copy.lend(self.git()).setting("core.quotePath=false");
        let git = git.setting("core.bigFileThreshold=8m").setting("core.safecrlf=false");
        let git = git.args(["diff-index", "--patch", "--find-renames", "--textconv"]);
        let git = git.args(["--no-ext-diff", "--no-color", &format!("--unified={context}")]);
        git.args([start, "--", &format!(":(exclude,literal){except}")]).bytes()
    }

    /// Commits the index and every file that is not ignored, and changes neither.
    ///
    /// The files pass through git's filters, so the commit need not hold their very bytes.
    pub fn save(&self, head: Option<&Sha>) -> Result<Uncommitted, GitError> {
        let index = self.commit_index(head)?;
        let copy = self.copy_index(&self.hidden_files()?)?;
        copy.lend(self.git())
            .setting("core.safecrlf=false")
            .args(["add", "--all", "--sparse"])
            .run()?;
        let tree = copy.lend(self.git()).arg("write-tree").text()?;
        let parents: Vec<&Sha> = head.into_iter().chain(&index).collect();
        let files = self.repo.plain_commit(&tree, &parents, "Uncommitted work")?;
        Ok(Uncommitted { files, index })
    }

    /// As [`Self::save`] for the index alone, which is all that is left of a folder that is gone.
    pub fn save_index(&self, head: Option<&Sha>) -> Result<Option<Uncommitted>, GitError> {
        if !self.git_dir.join("index").exists() {
            return Ok(None);
        }
        let index = self.commit_index(head)?;
        Ok(index.map(|index| Uncommitted { files: index.clone(), index: Some(index) }))
    }

    pub(super) fn commit_index(&self, head: Option<&Sha>) -> Result<Option<Sha>, GitError> {
        let copy = self.copy_index(&[])?;
        let git = || copy.lend(self.git_on_record());
        if !git().args(["ls-files", "--unmerged"]).bytes()?.is_empty() {
            return Ok(None);
        }
        let tree = git().arg("write-tree").text()?;
        self.repo.plain_commit(&tree, head.as_slice(), "Staged work").map(Some)
    }

    /// The files whose edits the index hides, each followed by NUL.
    fn hidden_files(&self) -> Result<Vec<u8>, GitError> {
        let listing = self.git().args(["ls-files", "-v", "-z"]).bytes()?;
        let hidden = fields(&listing).filter_map(|record| {
            let (tag, name) = (record.first()?, record.get(2..)?);
            // What a sparse checkout leaves out is absent, not deleted.
            let is_here = || self.path.join(OsStr::from_bytes(name)).symlink_metadata().is_ok();
            (*tag == b'h' || (tag.eq_ignore_ascii_case(&b's') && is_here())).then_some(name)
        });
        Ok(hidden.flat_map(|name| name.iter().chain(&[0])).copied().collect())
    }

    /// A copy of the index that hides nothing about the `hidden` files.
    pub(super) fn copy_index(&self, hidden: &[u8]) -> Result<IndexCopy, GitError> {
        let real = self.git_dir.join("index");
        let copy = IndexCopy(TempDir::new().at("copy", &real)?);
        if let Ok(written) = fs::metadata(&real).and_then(|file| file.modified()) {
            fs::copy(&real, copy.path()).at("copy", &real)?;
            // git rereads a file that is as new as the index, so the copy must not look newer.
            File::open(copy.path())
                .and_then(|file| file.set_modified(written))
                .at("copy", &real)?;
        }
        if !hidden.is_empty() {
            for flag in ["--no-assume-unchanged", "--no-skip-worktree"] {
                let git = copy.lend(self.git()).args(["update-index", flag, "-z", "--stdin"]);
                git.input(hidden).run()?;
            }
        }
        Ok(copy)
    }

    /// Fills a worktree that has no files yet, through git's filters. HEAD is left as it is.
    pub fn fill(&self, files: &Sha, staged: Option<&Sha>) -> Result<(), GitError> {
        let read = || self.git().args(["read-tree", "--no-recurse-submodules"]);
        read().args(["--reset", "-u", files.as_str()]).run()?;
        match staged {
            Some(staged) if staged == files => Ok(()),
            Some(staged) => read().args(["--reset", staged.as_str()]).run(),
            None => read().arg("--empty").run(),
        }
    }
}

pub(super) struct IndexCopy(TempDir);

impl IndexCopy {
    fn path(&self) -> PathBuf {
        self.0.path().join("index")
    }

    pub(super) fn lend(&self, git: Git) -> Git {
        // A split copy would write its other half into the git folder, and expire older ones there.
        git.setting("core.splitIndex=false").env("GIT_INDEX_FILE", self.path())
    }
}
