//! What a worktree holds right now, and whether anything in it forbids its removal.

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use super::files::is_there;
use super::{WorktreeError, size};
use crate::system::git::rescue::{Checkout, Status};
use crate::system::git::{GitError, Repo, Worktree, layout};
use crate::tasks::ledger;

/// An ignored path or a nested repository is set aside if it is no larger than this.
const SMALL: ByteSize = ByteSize::mib(4);
/// The most that is set aside from one worktree, smallest first.
const SET_ASIDE_LIMIT: ByteSize = ByteSize::mib(64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ignored {
    pub path: String,
    pub bytes: u64,
    /// Whether `kitchen undo` can bring it back.
    pub set_aside: bool,
    /// A submodule or a clone that git does not ignore.
    #[serde(default)]
    pub is_repository: bool,
}

pub(super) struct Survey<'a> {
    pub checkout: Checkout<'a>,
    pub is_missing: bool,
    /// It leaves out the ledger, which is archived by itself.
    pub status: Status,
    /// What is saved only if it is small: ignored paths, then nested repositories.
    pub ignored: Vec<Ignored>,
    /// The exact path of each of those.
    paths: Vec<PathBuf>,
}

impl<'a> Survey<'a> {
    pub fn take(repo: &'a Repo, path: &Path) -> Result<Self, WorktreeError> {
        if path == repo.root() {
            return Err(WorktreeError::MainCheckout(path.to_owned()));
        }
        let unknown = || WorktreeError::NotAWorktree(path.to_owned());
        let checkout = repo.registered_at(path).ok_or_else(unknown)?;
        if is_there(path) {
            if repo.leading_checkout()?.as_deref() == Some(path) {
                return Err(WorktreeError::DefaultCheckout(path.to_owned()));
            }
            return Self::of(repo, repo.checkout_at(path)?);
        }
        let listed = repo.worktrees()?.into_iter().find(|worktree| worktree.path == path);
        let Worktree { head, branch, .. } = listed.ok_or_else(unknown)?;
        refuse_if_held(&checkout)?;
        refuse_work_in_modules(&checkout)?;
        let status = Status { head, branch, ..Status::default() };
        Ok(Self { checkout, is_missing: true, status, ignored: Vec::new(), paths: Vec::new() })
    }

    pub fn of(repo: &Repo, checkout: Checkout<'a>) -> Result<Self, WorktreeError> {
        refuse_if_held(&checkout)?;
        let mut status = checkout.status()?;
        for paths in [&mut status.ignored, &mut status.dirty] {
            paths.retain(|path| path != Path::new(ledger::FILE));
        }
        let (whole, parts) = size::measure_checkout(&checkout.path, &status.ignored);
        if let Some(folder) = whole.unreadable {
            return Err(WorktreeError::Unreadable(folder));
        }
        if let Some((path, why)) = work_among(repo, &whole.repositories)? {
            return Err(WorktreeError::Nested { path, why });
        }
        refuse_work_in_modules(&checkout)?;

        let mut paths = status.ignored.clone();
        let sizes = paths.iter().zip(parts);
        let mut ignored: Vec<Ignored> = sizes.map(|(path, it)| extra(path, it.bytes)).collect();
        let mut repositories = whole.repositories;
        repositories.sort();
        for top in repositories {
            let Ok(path) = top.strip_prefix(&checkout.path) else { continue };
            let module = module_of(&checkout, &top);
            // Any other repository has the worktree's own files in it, and is saved whole.
            let stands_alone = module.is_some() || status.dirty.iter().any(|dirty| dirty == path);
            if stands_alone && !paths.iter().any(|outer| path.starts_with(outer)) {
                let bytes = module.iter().chain([&top]).map(|part| size::measure(part).bytes).sum();
                ignored.push(Ignored { is_repository: true, ..extra(path, bytes) });
                paths.push(path.to_owned());
            }
        }
        choose_small(&mut ignored);
        Ok(Self { checkout, is_missing: false, status, ignored, paths })
    }

    pub fn dirty(&self) -> Vec<String> {
        self.status.dirty.iter().map(|path| path.display().to_string()).collect()
    }

    pub fn extras(&self) -> impl Iterator<Item = (&Path, &Ignored)> {
        self.paths.iter().map(PathBuf::as_path).zip(&self.ignored)
    }

    /// The git folders of the submodules that are set aside.
    pub fn modules_set_aside(&self) -> Vec<PathBuf> {
        let kept = self.extras().filter(|(_, extra)| extra.is_repository && extra.set_aside);
        let top = &self.checkout.path;
        kept.filter_map(|(path, _)| module_of(&self.checkout, &top.join(path))).collect()
    }
}

/// One of `repositories` that holds work, and what work.
pub(super) fn work_among(
    repo: &Repo,
    repositories: &[PathBuf],
) -> Result<Option<(PathBuf, &'static str)>, WorktreeError> {
    // Inner ones first: git looks into those as it looks at an outer one.
    let mut repositories = Vec::from_iter(repositories);
    repositories.sort_by(|a, b| b.cmp(a));
    for path in repositories {
        if let Some(why) = repo.work_at(path)? {
            return Ok(Some((path.clone(), why)));
        }
    }
    Ok(None)
}

/// The git folder of the repository at `top`, if it lies inside the checkout's own.
fn module_of(checkout: &Checkout, top: &Path) -> Option<PathBuf> {
    layout::git_dir_of(top).filter(|git_dir| git_dir.starts_with(checkout.git_dir.join("modules")))
}

fn refuse_if_held(checkout: &Checkout) -> Result<(), WorktreeError> {
    let path = checkout.path.clone();
    if checkout.git_dir.join("locked").exists() {
        Err(GitError::Locked(path).into())
    } else if let Some(operation) = checkout.paused_operation()? {
        Err(WorktreeError::Paused { path, operation })
    } else {
        Ok(())
    }
}

fn refuse_work_in_modules(checkout: &Checkout) -> Result<(), WorktreeError> {
    let found = checkout.work_in_modules()?;
    found.map_or(Ok(()), |(path, why)| Err(WorktreeError::Nested { path, why }))
}

fn extra(path: &Path, bytes: u64) -> Ignored {
    Ignored { path: path.display().to_string(), bytes, set_aside: false, is_repository: false }
}

fn choose_small(extras: &mut [Ignored]) {
    let mut smallest_first: Vec<&mut Ignored> = extras.iter_mut().collect();
    smallest_first.sort_by_key(|entry| entry.bytes);
    let mut total = 0;
    for entry in smallest_first {
        total += entry.bytes;
        entry.set_aside = entry.bytes <= SMALL.as_u64() && total <= SET_ASIDE_LIMIT.as_u64();
    }
}
