//! What git knows about each linked worktree. Whatever it cannot tell is `None`, never zero.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::standing::Standing;
use super::{Merged, Origin, Target, WorktreeError};
use crate::model::{Branch, Sha};
use crate::system::disk::name_of;
use crate::system::git::Conflicts;
use crate::system::git::rescue::Status;
use crate::system::git::{Repo, Worktree};

/// How a branch's reflog entries start when it moves and gains no commit of its own.
const ONLY_MOVES: [&str; 2] = ["rebase", "reset:"];

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Entry {
    pub name: String,
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    pub branch: Option<Branch>,
    pub is_locked: bool,
    pub is_missing: bool,
    /// The operation that it is in the middle of, such as `rebase`.
    pub paused: Option<&'static str>,
    pub changed_files: Option<usize>,
    #[serde(flatten)]
    pub history: History,
}

/// The part of an entry that only a moved commit or target can change.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct History {
    pub last_commit: Option<Commit>,
    /// What `ahead`, `behind` and `merged` are measured against.
    pub base: Option<String>,
    pub ahead: Option<u32>,
    pub behind: Option<u32>,
    pub merged: Option<Merged>,
    /// The paths that conflict with the base.
    pub conflicts: Option<Conflicts>,
    #[serde(skip)]
    against: Option<Target>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Commit {
    pub id: Sha,
    pub at: DateTime<Utc>,
    pub subject: String,
}

fn lossy<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

/// A worktree's status, unless it is missing or git fails there.
pub fn status(repo: &Repo, worktree: &Path) -> Option<Status> {
    repo.checkout_at(worktree).ok()?.glance().ok()
}

/// An entry for each linked worktree, with no count of changed files yet: that alone takes a
/// process for each. A history in `before` is reused if it still holds.
pub fn entries(
    repo: &Repo,
    before: &BTreeMap<PathBuf, Entry>,
) -> Result<Vec<Entry>, WorktreeError> {
    let subjects = subjects(repo)?;
    let earlier = |subject: &Subject| {
        let history = &before.get(&subject.worktree.path)?.history;
        let commit = history.last_commit.as_ref().map(|commit| &commit.id);
        (commit == subject.worktree.head.as_ref() && history.against == subject.target)
            .then_some(history)
    };
    let mut fresh = histories(repo, subjects.iter().filter(|it| earlier(it).is_none()).collect());
    let entry = |subject: &Subject| {
        let Worktree { path, branch, is_locked, .. } = &subject.worktree;
        Entry {
            name: name_of(path),
            path: path.clone(),
            branch: branch.clone(),
            is_locked: *is_locked,
            is_missing: !path.exists(),
            paused: repo.checkout_at(path).and_then(|it| it.paused_operation()).ok().flatten(),
            changed_files: None,
            history: fresh.remove(path).or_else(|| earlier(subject).cloned()).unwrap_or_default(),
        }
    };
    Ok(subjects.iter().map(entry).collect())
}

/// A linked worktree. One in the middle of a rebase or bisect stands as its branch does.
struct Subject {
    worktree: Worktree,
    origin: Option<Origin>,
    target: Option<Target>,
}

fn subjects(repo: &Repo) -> Result<Vec<Subject>, WorktreeError> {
    let mut subjects = Vec::new();
    for mut worktree in repo.worktrees()?.into_iter().filter(|worktree| !worktree.is_main) {
        if let Some(branch) = worktree.interrupted.take()
            && let Some(tip) = repo.tip(&branch)?
        {
            (worktree.branch, worktree.head) = (Some(branch), Some(tip));
        }
        subjects.push(Subject { origin: Origin::of(&worktree.path), worktree, target: None });
    }
    let usual = if subjects.is_empty() { None } else { Target::of_repo(repo)? };
    let mut bases: HashMap<String, Option<Target>> = HashMap::new();
    for subject in &mut subjects {
        let own = subject.origin.as_ref().and_then(|origin| {
            let find = || Target::named(repo, &origin.base).ok().flatten();
            let own = bases.entry(origin.base.clone()).or_insert_with(find);
            own.clone().filter(|own| own.still_serves(origin))
        });
        subject.target = own.or_else(|| usual.clone());
    }
    Ok(subjects)
}

fn histories(repo: &Repo, subjects: Vec<&Subject>) -> HashMap<PathBuf, History> {
    let commits = commits(repo, subjects.iter().filter_map(|it| it.worktree.head.as_ref()));
    let mut groups: HashMap<&Target, Vec<&Sha>> = HashMap::new();
    for Subject { worktree, target, .. } in &subjects {
        // One commit that git cannot read must not cost the others their figures.
        let head = worktree.head.as_ref().filter(|head| commits.contains_key(head));
        if let Some((target, head)) = target.as_ref().zip(head) {
            groups.entry(target).or_default().push(head);
        }
    }
    let mut standings: HashMap<(&Target, &Sha), Standing> = HashMap::new();
    for (target, heads) in groups {
        let found = target.standings(repo, &heads).unwrap_or_default();
        standings.extend(heads.into_iter().map(|head| (target, head)).zip(found));
    }
    let untouched = untouched(repo, subjects.iter().filter_map(|it| it.worktree.branch.as_ref()));
    let history = |Subject { worktree, origin, target }: &&Subject| {
        let head = worktree.head.as_ref();
        let standing = target.as_ref().zip(head).and_then(|key| standings.get(&key));
        let is_untouched = |branch| {
            untouched.contains(branch) && target.as_ref().is_none_or(|it| it.branch != *branch)
        };
        let is_new = match origin {
            Some(origin) if origin.is_adopted => false,
            Some(origin) if origin.start.as_ref() == head => true,
            _ => worktree.branch.as_ref().is_some_and(is_untouched),
        };
        let history = History {
            last_commit: head.and_then(|head| commits.get(head)).cloned(),
            base: target.as_ref().map(|target| target.base.clone()),
            ahead: standing.map(|standing| standing.ahead),
            behind: standing.map(|standing| standing.behind),
            merged: standing.map(|it| if is_new && it.ahead == 0 { Merged::No } else { it.merged }),
            conflicts: standing.and_then(|standing| standing.conflicts.clone()),
            against: target.clone(),
        };
        (worktree.path.clone(), history)
    };
    subjects.iter().map(history).collect()
}

/// Those of `branches` that never had a commit of their own. Only the reflog tells a new branch
/// from one that was merged by a fast-forward.
fn untouched<'a>(repo: &Repo, branches: impl Iterator<Item = &'a Branch>) -> HashSet<Branch> {
    let names: String = branches.map(|branch| branch.full_ref() + "\n").collect();
    if names.is_empty() {
        return HashSet::new();
    }
    let log = repo.git().args(["log", "--walk-reflogs", "--ignore-missing", "--no-show-signature"]);
    let log = log.args(["--format=%gD %gs", "--stdin"]).input(names).text().unwrap_or_default();
    let (mut created, mut worked_on) = (HashSet::new(), HashSet::new());
    for (entry, why) in log.lines().filter_map(|line| line.split_once(' ')) {
        let name = entry.rsplit_once("@{").map_or(entry, |(name, _)| name);
        let branch = Branch::from_ref(name).unwrap_or_else(|| Branch::new(name));
        // One that was made from a remote's branch of its name came with commits.
        if why.starts_with("branch: Created from") && !why.ends_with(&format!("/{branch}")) {
            created.insert(branch);
        } else if !why.ends_with(": Fast-forward")
            && !ONLY_MOVES.iter().any(|it| why.starts_with(it))
        {
            worked_on.insert(branch);
        }
    }
    &created - &worked_on
}

impl Entry {
    pub fn count_changes(&mut self, status: Option<Status>) {
        self.changed_files = status.map(|status| status.dirty.len());
    }

    pub fn has_conflicts(&self) -> bool {
        self.history.conflicts.as_ref().is_some_and(|paths| !paths.is_empty())
    }

    pub fn changed(&self) -> String {
        self.changed_files.map_or("?".into(), |count| count.to_string())
    }

    /// Commits ahead and behind, such as `+2 -5`.
    pub fn drift(&self) -> String {
        match (self.history.ahead, self.history.behind) {
            (Some(ahead), Some(behind)) => format!("+{ahead} -{behind}"),
            _ => "?".into(),
        }
    }

    pub fn merged(&self) -> &'static str {
        match self.history.merged {
            _ if self.has_conflicts() => "conflicts",
            Some(Merged::Yes) => "yes",
            Some(Merged::Squashed) => "squashed",
            Some(Merged::No) => "no",
            Some(Merged::Unknown) => "unknown",
            None => "?",
        }
    }

    /// Its name, and what is unusual about it.
    pub fn title(&self) -> String {
        match (self.is_missing, self.paused, self.is_locked) {
            (true, ..) => format!("{} (missing)", self.name),
            (_, Some(operation), _) => format!("{} (in a {operation})", self.name),
            (.., true) => format!("{} (locked)", self.name),
            _ => self.name.clone(),
        }
    }
}

fn commits<'a>(repo: &Repo, ids: impl Iterator<Item = &'a Sha>) -> HashMap<Sha, Commit> {
    let ids: String = ids.map(|id| format!("{id}\n")).collect();
    if ids.is_empty() {
        return HashMap::new();
    }
    let log = repo.git().args(["log", "--no-walk", "--ignore-missing", "--no-show-signature"]);
    let log = log.args(["--format=%H %ct %s", "--stdin"]).input(ids).text().unwrap_or_default();
    let commit = |line: &str| {
        let mut columns = line.splitn(3, ' ');
        let id = Sha::new(columns.next()?);
        let at = DateTime::from_timestamp(columns.next()?.parse().ok()?, 0)?;
        Some((id.clone(), Commit { id, at, subject: columns.next()?.to_owned() }))
    };
    log.lines().filter_map(commit).collect()
}
