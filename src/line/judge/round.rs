//! Judging what a worker left on its branch.

use std::collections::HashSet;
use std::path::PathBuf;

use super::commands::Colour;
use super::{Checker, Commands, Evidence, Judgment, Scope, flags};
use crate::model::Sha;
use crate::model::outcome::Rejection;
use crate::model::plan::{self, Proof};
use crate::system::checkout::{WorkError, Workspace};
use crate::system::git::diff::Change;
use crate::system::git::{GitError, Repo, fields};
use crate::system::text::some_of;

pub struct Submission<'a> {
    pub spec: &'a plan::Item,
    pub commands: &'a Commands,
    pub workspace: &'a Workspace,
    pub base: &'a Sha,
    /// A commit that was sent back, and so does not count as new.
    pub sent_back: Option<&'a Sha>,
    /// Whether it is the person's own branch, with no plan behind it.
    pub is_adopted: bool,
    /// Files that may stray, because the person changed them.
    pub by_hand: &'a [String],
    /// Files that were given to the worker with conflict markers in them.
    pub conflicted: &'a [String],
}

/// Ends the judging early.
enum Stop {
    Reject(Rejection, String),
    Broke(WorkError),
}

impl<E: Into<WorkError>> From<E> for Stop {
    fn from(error: E) -> Self {
        match error.into() {
            error @ WorkError::Setup(_) => Self::Reject(Rejection::CouldNotRun, error.to_string()),
            error => Self::Broke(error),
        }
    }
}

/// Tries the reasons for rejection in their order. The branch is read once; from there on only that
/// commit counts.
pub fn judge(checker: &mut Checker, submission: &Submission) -> Result<Judgment, WorkError> {
    let commit = match submission.workspace.head(checker.checkouts.repo, submission.base)? {
        Ok(commit) => commit,
        Err(detail) => {
            return Ok(Judgment::Rejected {
                commit: None,
                reason: Rejection::HistoryRewritten,
                detail,
            });
        }
    };
    match submission.prove(checker, &commit) {
        Ok(evidence) => Ok(Judgment::Passed(evidence)),
        Err(Stop::Broke(error)) => Err(error),
        Err(Stop::Reject(reason, detail)) => Ok(Judgment::Rejected {
            commit: Some(commit).filter(|it| it != submission.base),
            reason,
            detail,
        }),
    }
}

impl Submission<'_> {
    fn prove(&self, checker: &mut Checker, commit: &Sha) -> Result<Evidence, Stop> {
        let checkouts = checker.checkouts;
        let uncommitted = self.workspace.uncommitted(checkouts.repo)?;
        if !uncommitted.is_empty() {
            return Err(Stop::Reject(
                Rejection::Dirty,
                format!("commit or remove {}", some_of(&uncommitted)),
            ));
        }
        if commit == self.base || Some(commit) == self.sent_back {
            let detail = format!("{} is still at {}", self.workspace.branch, commit.short());
            return Err(Stop::Reject(Rejection::NoCommit, detail));
        }
        let changes = checkouts.repo.changes(self.base, commit)?;
        if changes.is_empty() {
            let detail = format!("{} has the same files as the base", commit.short());
            return Err(Stop::Reject(Rejection::EmptyDiff, detail));
        }
        let (repo, scope) = (checkouts.repo, Scope::of(self.spec));
        let by_hand = self.keep_to_scope(checker, commit, &changes, &scope)?;
        self.refuse_markers(repo, commit)?;

        checkouts.shell.say(&format!("judging {} on a fresh checkout", commit.short()));
        if let Some(fault) = checker.fault(self.commands, commit, self.base, &scope)? {
            return Err(Stop::Reject(fault.reason, fault.detail));
        }
        let files = flags::describe(&changes, self.commands, repo, checker.clean(commit)?.path())?;
        let mut doubts = Vec::new();
        for check in &self.commands.checks {
            doubts.extend(checker.doubts(check, commit, self.base)?);
        }
        // A diff too large to read is refused by the review.
        if self.commands.proof != Proof::Accept
            && let Ok(patch) = repo.patch(self.base, commit)
            && let weakened @ [_, ..] = &flags::lose_assertions(&patch)[..]
        {
            doubts.push(format!("assertions were changed or removed in {}", some_of(weakened)));
        }
        let tests_fail_alone = self.try_tests_alone(checker, &changes, &scope)?;
        Ok(Evidence { commit: commit.clone(), files, tests_fail_alone, doubts, by_hand })
    }

    /// Rejects a worker's changes outside the item, and returns the files of the person's.
    fn keep_to_scope(
        &self,
        checker: &Checker,
        commit: &Sha,
        changes: &[Change],
        scope: &Scope,
    ) -> Result<Vec<String>, Stop> {
        let (repo, shared) = (checker.checkouts.repo, Scope::new(&checker.project().shared));
        let the_persons: HashSet<PathBuf> = self.by_hand.iter().map(PathBuf::from).collect();
        let (mut strays, mut by_hand) = (Vec::new(), Vec::new());
        for change in changes {
            let path = change.path.display();
            let stray = match self.stray(change, scope) {
                Some(_) if shared.covers(&change.path) && change.special_kind().is_none() => {
                    let only_adds = self.only_adds(repo, commit, change)?;
                    (!only_adds).then(|| format!("{path} (shared, so lines may only be added)"))
                }
                stray => stray,
            };
            match stray {
                Some(_) if the_persons.contains(&change.path) => by_hand.push(path.to_string()),
                stray => strays.extend(stray),
            }
        }
        if strays.is_empty() {
            return Ok(by_hand);
        }
        let detail =
            format!("{}; put them back as they are in {}", some_of(&strays), self.base.short());
        Err(Stop::Reject(Rejection::OutOfScope, detail))
    }

    fn only_adds(&self, repo: &Repo, commit: &Sha, change: &Change) -> Result<bool, GitError> {
        if change.is_deleted() || !(change.is_added() || change.old_mode == change.new_mode) {
            return Ok(false);
        }
        // Adding to a last line that has no newline counts as removing it.
        let last_line_stays = || {
            let text = |commit| {
                let bytes = repo.file_at(commit, &change.path)?.unwrap_or_default();
                Ok::<_, GitError>(String::from_utf8_lossy(&bytes).into_owned())
            };
            let (old, new) = (text(self.base)?, text(commit)?);
            let mut new = new.lines();
            Ok(old.lines().all(|line| new.any(|other| other == line)))
        };
        match change.lines {
            Some((_, 0)) => Ok(true),
            Some((_, 1)) => last_line_stays(),
            _ => Ok(false),
        }
    }

    fn refuse_markers(&self, repo: &Repo, commit: &Sha) -> Result<(), Stop> {
        if self.conflicted.is_empty() {
            return Ok(());
        }
        let git = repo.git().env("GIT_LITERAL_PATHSPECS", "1").args(["grep", "-l", "-z", "-E"]);
        let git = git.args(["^(<{7,}|>{7,}) [0-9a-f]{40}", commit.as_str(), "--"]);
        let Some(listing) = git.args(self.conflicted).answer()? else { return Ok(()) };
        let files = fields(listing.as_bytes()).map(String::from_utf8_lossy);
        let files: Vec<String> =
            files.map(|it| it.replacen(&format!("{commit}:"), "", 1)).collect();
        Err(Stop::Reject(Rejection::Unresolved, format!("resolve {}", some_of(&files))))
    }

    /// A change that the item does not allow, in words.
    fn stray(&self, change: &Change, scope: &Scope) -> Option<String> {
        let path = change.path.display();
        if !scope.covers(&change.path) {
            return Some(path.to_string());
        }
        let kind = change.special_kind()?;
        let is_asked_for = change.old_mode == change.new_mode
            || self.spec.instructions.to_lowercase().contains(kind);
        let is_planned = self.is_adopted || (scope.names(&change.path) && is_asked_for);
        (!is_planned).then(|| format!("{path} (an unplanned {kind})"))
    }

    /// The base plus only the item's tests must not pass, or they prove nothing.
    fn try_tests_alone(
        &self,
        checker: &mut Checker,
        changes: &[Change],
        scope: &Scope,
    ) -> Result<bool, Stop> {
        let has_tests = self.commands.proof == Proof::Accept && !self.spec.test_files.is_empty();
        let Some(accept) = self.commands.accept.as_ref().filter(|_| has_tests) else {
            return Ok(false);
        };
        let tests = Scope::new(&self.spec.test_files);
        let only_tests: Vec<&Change> =
            changes.iter().filter(|change| tests.covers(&change.path)).collect();
        checker.checkouts.shell.say("the tests alone, on the base: this must fail");
        let commit = checker.checkouts.repo.commit_with_only(self.base, &only_tests)?;
        match checker.accept(accept, &commit, scope)? {
            Colour::Red(_) => Ok(true),
            Colour::CouldNotRun(detail) => {
                Err(Stop::Reject(Rejection::CouldNotRun, format!("with only the tests, {detail}")))
            }
            Colour::Green(_) => {
                let tests = some_of(&self.spec.test_files);
                let detail = format!(
                    "`{accept}` passes on the base plus only {tests}; write tests that need the change"
                );
                Err(Stop::Reject(Rejection::HollowTest, detail))
            }
        }
    }
}
