//! The git and checking side of a trial: finding cases, keeping their answers out of reach, and grading.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::judge::{Checker, Colour, is_hidden_with_the_tests, is_test};
use crate::model::{Env, Sha};
use crate::system::checkout::WorkError;
use crate::system::disk::{self, At};
use crate::system::git::diff::Change;
use crate::system::git::{Git, GitError, Repo};

/// How far back it looks: this many commits for each case that is wanted, and at least [`LEAST_SEARCHED`].
const SEARCHED_PER_CASE: usize = 20;
const LEAST_SEARCHED: usize = 200;
/// How much of the log a contestant gets.
const DEPTH: &str = "--depth=50";

/// A commit whose tests fail on its parent, and pass on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Case {
    pub commit: Sha,
    pub parent: Sha,
    pub message: String,
}

impl Case {
    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    /// What the commit does to the tests, as a diff.
    pub fn tests(&self, repo: &Repo) -> Result<String, GitError> {
        let changes = repo.changes(&self.parent, &self.commit)?;
        repo.patch(&self.parent, &repo.commit_with_only(&self.parent, &tests_among(&changes))?)
    }

    /// A repository at `path` that holds nothing later than the parent. One that is there is kept.
    pub fn isolate(&self, origin: &Repo, path: &Path, env: &Env) -> Result<Repo, WorkError> {
        if !path.exists() {
            // Made under another name, so that one that a crash cut short is never taken for whole.
            let draft = &path.with_extension("draft");
            let _ = std::fs::remove_dir_all(draft);
            disk::create_private_dir(draft)?;
            let format = origin.git().args(["rev-parse", "--show-object-format"]).text()?;
            let git = || Git::new(draft, env).without_hooks();
            let init = git().args(["init", "--quiet", "--template=", "--initial-branch=main"]);
            init.arg(format!("--object-format={format}")).run()?;
            fetch(git(), origin, &self.parent)?;
            git().args(["reset", "--quiet", "--hard", self.parent.as_str()]).run()?;
            std::fs::rename(draft, path).at("rename", draft)?;
        }
        Ok(Repo::discover(path, env)?)
    }

    /// How the checks end on `attempt`, with the tests put back as the commit has them.
    ///
    /// `checker` works in the isolated repository, which holds the answer from here on.
    pub fn grade(
        &self,
        checker: &mut Checker,
        origin: &Repo,
        attempt: &Sha,
    ) -> Result<Colour, WorkError> {
        let repo = checker.checkouts.repo;
        fetch(repo.git(), origin, &self.commit)?;
        let changes = repo.changes(attempt, &self.commit)?;
        let checks: Vec<&String> = checker.project().checks.values().collect();
        let is_hidden =
            |it: &&Change| is_hidden_with_the_tests(&it.path.to_string_lossy(), &checks);
        let hidden: Vec<&Change> = changes.iter().filter(is_hidden).collect();
        colour(checker, &repo.commit_with_only(attempt, &hidden)?, &self.commit)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Cases {
    /// Newest first.
    pub found: Vec<Case>,
    pub passed_over: BTreeMap<String, usize>,
}

/// The newest `wanted` cases under `tip`.
pub fn scout(checker: &mut Checker, tip: &Sha, wanted: usize) -> Result<Cases, WorkError> {
    let (repo, mut cases) = (checker.checkouts.repo, Cases::default());
    let most = format!("--max-count={}", (wanted * SEARCHED_PER_CASE).max(LEAST_SEARCHED));
    let log = repo.git().args(["rev-list", "--parents", &most, tip.as_str(), "--"]).text()?;
    for line in log.lines() {
        let ids: Vec<Sha> = line.split(' ').map(Sha::new).collect();
        let verdict = match &ids[..] {
            [commit, parent] => examine(checker, commit, parent)?,
            [_] => Err("it has no parent"),
            _ => Err("it is a merge"),
        };
        match verdict {
            Ok(case) => cases.found.push(case),
            Err(why) => *cases.passed_over.entry(why.to_owned()).or_default() += 1,
        }
        if cases.found.len() == wanted {
            break;
        }
    }
    Ok(cases)
}

fn examine(
    checker: &mut Checker,
    commit: &Sha,
    parent: &Sha,
) -> Result<Result<Case, &'static str>, WorkError> {
    let repo = checker.checkouts.repo;
    let changes = repo.changes(parent, commit)?;
    let tests = tests_among(&changes);
    if tests.is_empty() {
        return Ok(Err("it changes no test file"));
    } else if tests.len() == changes.len() {
        return Ok(Err("it changes only tests"));
    }
    checker.checkouts.shell.say(&format!("{}: its tests alone, on its parent", commit.short()));
    match colour(checker, &repo.commit_with_only(parent, &tests)?, commit)? {
        Colour::Red(_) => {}
        Colour::Green(_) => return Ok(Err("its tests pass without it")),
        Colour::CouldNotRun(_) => return Ok(Err("the checks cannot run on it")),
    }
    if !colour(checker, commit, parent)?.is_green() {
        return Ok(Err("the checks fail on it today"));
    }
    let show = ["show", "--no-patch", "--no-show-signature", "--format=%B", commit.as_str(), "--"];
    let message = repo.git().args(show).text()?.trim().to_owned();
    Ok(Ok(Case { commit: commit.clone(), parent: parent.clone(), message }))
}

fn tests_among(changes: &[Change]) -> Vec<&Change> {
    changes.iter().filter(|change| is_test(&change.path.to_string_lossy())).collect()
}

/// Of the first check that is not green. Named tests that fail on `excuse` too do not count.
fn colour(checker: &mut Checker, commit: &Sha, excuse: &Sha) -> Result<Colour, WorkError> {
    for command in checker.project().checks.values() {
        let colour = checker.check(command, commit, Some(excuse))?;
        if !colour.is_green() {
            return Ok(colour);
        }
    }
    Ok(Colour::Green(String::new()))
}

/// Leaves no word of where it came from.
fn fetch(git: Git, origin: &Repo, commit: &Sha) -> Result<(), GitError> {
    let git = git.setting("protocol.version=2").setting("protocol.file.allow=always");
    let git = git.args(["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc"]);
    git.args(["--no-recurse-submodules", DEPTH]).arg(origin.common_dir()).arg(commit.as_str()).run()
}
