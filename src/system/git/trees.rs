//! Reading and combining commits' files, with no checkout.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{GitError, Repo, fields};
use crate::model::Sha;
use crate::system::disk::At;

/// The paths that could not be merged.
pub type Conflicts = Vec<String>;

/// What a three-way merge gave. Where it conflicts, the tree's files have markers in them.
#[derive(Debug)]
pub struct Merged {
    pub tree: String,
    pub conflicts: Vec<PathBuf>,
}

impl Merged {
    /// Its tree, or else the paths that conflict.
    pub fn clean(self) -> Result<String, Conflicts> {
        let paths = self.conflicts.iter().map(|path| path.display().to_string());
        if self.conflicts.is_empty() { Ok(self.tree) } else { Err(paths.collect()) }
    }
}

impl Repo {
    pub fn tree_of(&self, commit: &Sha) -> Result<String, GitError> {
        let by_library = || {
            let id = commit.as_str().parse().ok()?;
            Some(self.library()?.find_commit(id).ok()?.tree_id().to_string())
        };
        let by_git = || self.git().args(["rev-parse", &format!("{commit}^{{tree}}")]).text();
        by_library().map_or_else(by_git, Ok)
    }

    /// A file's bytes as they are stored, or `None` if the commit has no such file.
    pub fn file_at(&self, commit: &Sha, path: &Path) -> Result<Option<Vec<u8>>, GitError> {
        let mut name = OsString::from(format!("{commit}:"));
        name.push(path);
        let output = self.git().args(["cat-file", "blob"]).arg(name).output()?;
        Ok(output.status.success().then_some(output.stdout))
    }

    /// The files of `onto` with the change from `from` to `to`, whatever history the three have.
    pub fn apply_change(&self, from: &Sha, to: &Sha, onto: &Sha) -> Result<Merged, GitError> {
        if self.tree_of(from)? == self.tree_of(onto)? {
            return Ok(Merged { tree: self.tree_of(to)?, conflicts: Vec::new() });
        }
        // Before 2.40 git takes no merge base, so the sides are made to part at `from`.
        let side = |commit| self.plain_commit(&self.tree_of(commit)?, &[from], "One side");
        let to = if self.contains(to, from)? { to.clone() } else { side(to)? };
        self.merge(&side(onto)?, &to)
    }

    /// What merging two commits gives.
    pub fn merge(&self, one: &Sha, other: &Sha) -> Result<Merged, GitError> {
        let git = self.git().args(["merge-tree", "--write-tree", "--name-only", "--no-messages"]);
        let git = git.args(["-z", one.as_str(), other.as_str()]);
        let output = git.output()?;
        let mut printed = fields(&output.stdout);
        // A bad ref also exits 1, but prints no tree.
        match (output.status.code(), printed.next()) {
            (Some(0 | 1), Some(tree)) => {
                let mut conflicts: Vec<PathBuf> =
                    printed.map(|path| OsStr::from_bytes(path).into()).collect();
                // Some conflicts, such as a folder that was split, are about no one file.
                if conflicts.is_empty() && !output.status.success() {
                    conflicts.push(".".into());
                }
                Ok(Merged { tree: String::from_utf8_lossy(tree).into_owned(), conflicts })
            }
            _ => Err(git.failure(&output)),
        }
    }

    /// `tree` with other contents in one of its files.
    pub fn with_file(&self, tree: &str, path: &Path, contents: &[u8]) -> Result<String, GitError> {
        let folder = tempfile::tempdir().at("create a folder in", &std::env::temp_dir())?;
        let git = || self.git().env("GIT_INDEX_FILE", folder.path().join("index"));
        let blob = git().args(["hash-object", "-w", "--stdin"]).input(contents).text()?;
        git().args(["read-tree", tree]).run()?;
        let listing = git().args(["ls-tree", "--format=%(objectmode)", tree, "--"]);
        let mode = listing.arg(path).text()?;
        git().args(["update-index", "--cacheinfo", &mode, &blob]).arg(path).run()?;
        git().arg("write-tree").text()
    }
}
