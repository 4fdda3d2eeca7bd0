//! Finishing a task: handing its branch to the director, to be checked, reviewed and landed.

use std::path::Path;

use super::{OnBranch, TaskError, attendance, retirement};
use crate::model::config::{Config, Home};
use crate::model::protocol::runs::{Adoption, Start, Work};
use crate::model::{ItemId, PaneInfo};
use crate::system::disk::name_of;
use crate::system::git::Repo;
use crate::system::text::some_of;
use crate::tasks::ledger::{self, Ledger};
use crate::tasks::worktrees::{Removal, Target, files, size};

/// How many large ignored paths the merge card names.
const NAMED: usize = 10;

/// How a finish departs from the usual: one reviewed commit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Manner {
    pub keeps_commits: bool,
    pub skips_review: bool,
}

/// A task that is fit to be finished.
#[derive(Clone, Debug)]
pub struct Finish {
    pub adoption: Adoption,
}

impl Finish {
    /// Finds whatever is wrong with the task in `worktree` before a review is paid for.
    pub fn of(
        repo: &Repo,
        home: &Home,
        config: &Config,
        worktree: &Path,
        manner: Manner,
    ) -> Result<Self, TaskError> {
        if worktree == repo.root() {
            return Err(TaskError::InMainCheckout(worktree.to_owned()));
        }
        let ledger = Ledger::parse(&ledger::read_text(worktree)?, &name_of(worktree));
        let OnBranch { branch, head, .. } = OnBranch::committed(repo, worktree)?;
        // The run fetches too, and reports a failure.
        let target =
            Target::fetched(repo, worktree, &mut Vec::new())?.ok_or(TaskError::NoTarget)?;
        let standing = target.standing(repo, &head)?;
        if standing.merged.has_landed() {
            return Err(TaskError::NothingToLand { branch, base: target.base });
        }
        if let Some(paths) = standing.conflicts.filter(|paths| !paths.is_empty()) {
            return Err(TaskError::Conflicts { branch, base: target.base, paths: some_of(&paths) });
        }
        let name = item_name(&ledger.slug);
        let removal = retirement(repo, home, config, worktree);
        let lost = removal.iter().flat_map(Removal::lost);
        let mut adoption = Adoption {
            goal: if ledger.goal.is_empty() { format!("Finish {name}") } else { ledger.goal },
            name,
            branch,
            base: target.base,
            worktree: worktree.to_owned(),
            expendable: lost.map(|entry| entry.path.clone()).collect(),
            warnings: retirement_warnings(removal, home),
            keeps_commits: manner.keeps_commits,
            skips_review: manner.skips_review,
            commands: Vec::new(),
        };
        let project = repo.project(&adoption.settings_from(repo.root()))?.unwrap_or_default();
        adoption.commands = project.commands();
        Ok(Self { adoption })
    }

    /// The merge card names those of `panes` that landing will end.
    pub fn start(mut self, panes: &[PaneInfo]) -> Start {
        let closings = attendance::closings(panes, &self.adoption.worktree);
        self.adoption.warnings.extend(closings.iter().map(|closing| format!("the {closing}")));
        Start::new(self.adoption.worktree.clone(), Work::Branch(self.adoption.into()))
    }
}

/// The merge card is also the approval of the retirement, so it says what that takes.
fn retirement_warnings(removal: Result<Removal, TaskError>, home: &Home) -> Vec<String> {
    let removal = match removal {
        Ok(removal) => removal,
        Err(error) => return vec![format!("the task cannot be retired once it lands: {error}")],
    };
    let ignored = removal.lost().map(|it| format!("{} ({})", it.path, size::show(it.bytes)));
    let builds = removal.build_folders.iter().map(|folder| home.abbreviate(folder));
    let mut lost: Vec<String> = ignored.chain(builds).collect();
    if lost.len() > NAMED {
        let rest = lost.drain(NAMED..).count();
        lost.push(format!("{rest} more"));
    }
    let retired = "once it lands, the task is retired and its stations are closed".to_owned();
    let unsaved = (!lost.is_empty())
        .then(|| format!("`kitchen undo` will not bring back {}", lost.join(", ")));
    std::iter::once(retired).chain(unsaved).collect()
}

/// A ledger that was written by hand can have any slug.
fn item_name(slug: &str) -> ItemId {
    let name = files::plain(slug).to_ascii_lowercase();
    let named = |name: &str| name.trim_matches('-').parse().ok();
    named(&name).or_else(|| named("task")).expect("`task` is a usable name")
}
