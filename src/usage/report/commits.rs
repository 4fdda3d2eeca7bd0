//! The person's commits, read from each repository as it is now.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use chrono::NaiveDate;

use super::{Effort, Period, Reporter, Scope, Slice};
use crate::git::{Git, fields};

#[derive(Debug)]
pub struct Commit {
    pub day: NaiveDate,
    pub id: String,
    pub subject: String,
}

impl Reporter<'_> {
    pub(super) fn count_commits(
        &self,
        scope: &Scope,
        slices: &[Slice],
        efforts: &mut BTreeMap<String, Effort>,
    ) {
        for repo in self.repos(scope, slices) {
            if let Some(commits) = self.commits(&repo, scope.period) {
                let effort = efforts.entry(self.filing.client_of(&repo).to_owned()).or_default();
                *effort.commits.get_or_insert(0) += commits.len() as u64;
            }
        }
    }

    /// The repositories in `scope`: those configured, and any other that was worked in.
    pub(super) fn repos(&self, scope: &Scope, slices: &[Slice]) -> BTreeSet<String> {
        let configured =
            self.filing.configured().map(|(root, _)| root.to_string_lossy().into_owned());
        let configured = configured.filter(|repo| scope.has_client(self.filing.client_of(repo)));
        configured.chain(slices.iter().map(|slice| slice.filed.repo.clone())).collect()
    }

    /// The commits on any branch that the repository's `user.email` authored in `period`, oldest
    /// first and without merges. `None` if git cannot say.
    pub(super) fn commits(&self, repo: &str, period: Period) -> Option<Vec<Commit>> {
        // A mere folder would answer for whichever repository is above it.
        let repo = Some(Path::new(repo))
            .filter(|repo| repo.join(".git").exists() || repo.join("HEAD").is_file())?;
        let email = Git::new(repo, self.env).args(["config", "user.email"]).answer().ok()??;
        let log = Git::new(repo, self.env)
            .args(["log", "--branches", "--remotes", "--no-merges", "--no-show-signature", "-z"])
            .args(["--format=%at %h %s", "--fixed-strings", "--regexp-ignore-case"])
            .arg(format!("--author=<{email}>"))
            // A commit is never older than its authorship, so this only spares git a longer walk.
            .args(
                period.since.map(|_| format!("--max-age={}", (period.span().start / 1000).max(0))),
            )
            .bytes()
            .ok()?;
        // A rebased or picked copy keeps its author's time and its subject, and counts once.
        let mut commits = BTreeMap::new();
        for line in fields(&log).map(String::from_utf8_lossy) {
            let (seconds, rest) = line.split_once(' ')?;
            let (id, subject) = rest.split_once(' ')?;
            let at = seconds.parse::<i64>().ok()?.saturating_mul(1000);
            let commit =
                Commit { day: self.zone.day(at), id: id.to_owned(), subject: subject.to_owned() };
            if period.has(commit.day) {
                commits.entry((at, subject.to_owned())).or_insert(commit);
            }
        }
        Some(commits.into_values().collect())
    }
}
