//! Which worktree a name means.

use std::path::{Path, PathBuf};

use super::WorktreeError;
use super::files::resolve;
use crate::model::Branch;
use crate::system::disk::name_of;
use crate::system::git::{Repo, Worktree};
use crate::tasks::ledger;

/// The checkout whose folder, branch or task is called `name`, or that is at that path from `folder`.
///
/// What follows may be a removal, so a part of a name is not enough.
pub fn find(repo: &Repo, folder: &Path, name: &str) -> Result<PathBuf, WorktreeError> {
    let all = repo.worktrees()?;
    let is_name = |other: &str| other.to_lowercase() == name.to_lowercase();
    let path = resolve(&folder.join(name));
    let tests: [&dyn Fn(&Worktree) -> bool; 5] = [
        &|one| !one.is_main && is_name(&name_of(&one.path)),
        &|one| one.holds(&Branch::new(name)),
        &|one| ledger::load(&one.path).is_some_and(|found| is_name(&found.ledger.slug)),
        &|one| one.is_main && is_name(&name_of(&one.path)),
        &|one| !name.is_empty() && one.path == path,
    ];
    for test in tests {
        match all.iter().filter(|one| test(one)).collect::<Vec<_>>()[..] {
            [] => {}
            [only] => return Ok(only.path.clone()),
            ref several => {
                let paths: Vec<_> = several.iter().map(|one| one.path.to_string_lossy()).collect();
                return Err(WorktreeError::Ambiguous {
                    name: name.into(),
                    paths: paths.join(", "),
                });
            }
        }
    }
    Err(WorktreeError::NoSuchName(name.to_owned()))
}
