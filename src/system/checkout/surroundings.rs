//! What an unconfined program shares with the person: refs, the stash, config, hooks, the main
//! checkout and the other worktrees.
//!
//! A change to these while it runs may be the person's own, so it is reported and blocks nothing.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Activity, Shell, Workspace, scratch};
use crate::system::git::{GitError, Repo, fields, layout};
use crate::system::text::some_of;

/// The look is taken around every program, so it covers only the top of the newest worktrees.
const SIBLINGS: usize = 8;
const FILES_EACH: usize = 200;
/// How often, and how long, a look waits for a landing to finish moving the main checkout.
const LOOKS: usize = 10;
const PAUSE: Duration = Duration::from_millis(20);

/// Each thing's name, and a value that changes when it does.
type Marks = BTreeMap<String, String>;

#[derive(Debug)]
pub struct Surroundings {
    activity: Activity,
    refs: Marks,
    attended_refs: Vec<String>,
    stash: String,
    config: Vec<String>,
    hooks: Marks,
    /// `None` while a landing is changing it.
    main_checkout: Option<Marks>,
    siblings: BTreeMap<PathBuf, Marks>,
}

impl Surroundings {
    /// As seen by a program that runs in `own`.
    pub fn of(repo: &Repo, own: &Path, shell: &dyn Shell) -> Result<Self, GitError> {
        let git_dir = repo.common_dir();
        let (mut refs, attended_refs) =
            (refs(repo)?, branches_around(repo, &shell.activity().attended));
        let stash = refs.remove("refs/stash").unwrap_or_default()
            + &stamp(&git_dir.join("logs/refs/stash"));
        let hooks = fs::read_dir(git_dir.join("hooks")).into_iter().flatten().flatten();
        let hooks = hooks
            .map(|hook| (hook.file_name().to_string_lossy().into_owned(), stamp(&hook.path())))
            .collect();
        let (main_checkout, siblings) = (settled(repo, shell)?, siblings(repo, own, shell));
        // Last, so that it accounts for all that was seen.
        let activity = shell.activity();
        Ok(Self {
            activity,
            refs,
            attended_refs,
            stash,
            config: config(git_dir),
            hooks,
            main_checkout,
            siblings,
        })
    }

    /// What has changed since `before`, and not by kitchen's doing.
    pub fn changes_since(&self, before: &Self) -> Vec<String> {
        let (now, then) = (&self.activity, &before.activity);
        let rested = |workspace: &&Workspace| {
            now.resting.contains(workspace) && then.resting.contains(workspace)
        };
        let workspaces = [&now.busy, &now.resting, &then.busy, &then.resting].into_iter().flatten();
        let worked_in: Vec<&Workspace> =
            workspaces.filter(|workspace| !rested(workspace)).collect();
        let mut refs = differing(&before.refs, &self.refs);
        refs.retain(|name| {
            let is_landed = |(target, commit): &(String, String)| {
                target == name && self.refs.get(*name) == Some(commit)
            };
            !now.landings.iter().any(is_landed)
                && !self.attended_refs.iter().chain(&before.attended_refs).any(|it| it == name)
                && worked_in.iter().all(|workspace| workspace.branch.full_ref() != *name)
        });
        let listed = |what: &str, names: &[&str]| {
            (!names.is_empty()).then(|| format!("{what}: {}", some_of(names)))
        };
        let in_main = before.main_checkout.as_ref().zip(self.main_checkout.as_ref());
        let changes = [
            listed("refs moved", &refs),
            (self.stash != before.stash).then(|| "the stash changed".to_owned()),
            (self.config != before.config)
                .then(|| "the repository's git config changed".to_owned()),
            listed("git hooks changed", &differing(&before.hooks, &self.hooks)),
            in_main.and_then(|(then, now)| {
                listed("files in the main checkout changed", &differing(then, now))
            }),
        ];
        let at_rest = |path: &Path| {
            worked_in.iter().all(|workspace| workspace.worktree != path)
                && !now.attended.iter().chain(&then.attended).any(|it| it.starts_with(path))
        };
        let in_siblings = self.siblings.iter().filter(|(path, _)| at_rest(path));
        let in_siblings = in_siblings.filter_map(|(path, now)| {
            let what = format!("files in the worktree {} changed", path.file_name()?.display());
            listed(&what, &differing(before.siblings.get(path)?, now))
        });
        changes.into_iter().flatten().chain(in_siblings).collect()
    }
}

/// Remote-tracking refs are left out: they move with every fetch.
fn refs(repo: &Repo) -> Result<Marks, GitError> {
    let git = repo.git().args(["for-each-ref", "--format=%(refname) %(objectname)"]);
    let listing = git
        .args(["refs/heads", "refs/tags", "refs/notes", "refs/replace", "refs/stash"])
        .bytes()?;
    let listing = String::from_utf8_lossy(&listing);
    let marks = listing.lines().filter_map(|line| line.split_once(' '));
    Ok(marks.map(|(name, id)| (name.to_owned(), id.to_owned())).collect())
}

/// The branches of the linked worktrees that hold these folders.
///
/// Each is asked by itself, since git cannot list them all while another job adds one.
fn branches_around(repo: &Repo, folders: &[PathBuf]) -> Vec<String> {
    let checkouts = folders.iter().filter_map(|folder| layout::checkout_around(folder));
    let is_linked = |checkout: &&Path| {
        *checkout != repo.root()
            && layout::common_dir_of(checkout).as_deref() == Some(repo.common_dir())
    };
    let branch = |checkout| Some(repo.branch_in(checkout).ok()??.full_ref());
    checkouts.filter(is_linked).collect::<BTreeSet<_>>().into_iter().filter_map(branch).collect()
}

/// Its lines, but for the records that filling submodules and pushing a branch leave there.
fn config(git_dir: &Path) -> Vec<String> {
    let bytes = fs::read(git_dir.join("config")).unwrap_or_default();
    let is_routine = |line: &&str| {
        ["[submodule ", "[branch ", "active = ", "merge = ", "remote = "]
            .iter()
            .any(|start| line.trim_start().starts_with(start))
    };
    let (text, mut section) = (String::from_utf8_lossy(&bytes), "");
    let lines = text.lines().filter(|line| {
        section = if line.starts_with('[') { line } else { section };
        !(section.starts_with("[submodule ") && line.trim_start().starts_with("url = "))
    });
    lines.filter(|line| !is_routine(line)).map(str::to_owned).collect()
}

/// The main checkout at a moment when no landing is halfway through it.
fn settled(repo: &Repo, shell: &dyn Shell) -> Result<Option<Marks>, GitError> {
    for _ in 0..LOOKS {
        let before = shell.activity();
        if !before.is_landing {
            let marks = main_checkout(repo)?;
            if shell.activity().landings == before.landings {
                return Ok(Some(marks));
            }
        }
        std::thread::sleep(PAUSE);
    }
    Ok(None)
}

/// The files that differ from the main checkout's commit. A merge by kitchen changes none of them.
fn main_checkout(repo: &Repo) -> Result<Marks, GitError> {
    let Some(top) = repo.main_checkout() else { return Ok(Marks::new()) };
    let git =
        repo.git().args(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]);
    let listing = git.bytes()?;
    let paths = fields(&listing).filter_map(|entry| entry.get(3..)).map(OsStr::from_bytes);
    Ok(paths.map(|path| (path.to_string_lossy().into_owned(), stamp(&top.join(path)))).collect())
}

fn siblings(repo: &Repo, own: &Path, shell: &dyn Shell) -> BTreeMap<PathBuf, Marks> {
    let busy = shell.activity().busy;
    let mut paths: Vec<PathBuf> = layout::linked(repo.common_dir()).map(|it| it.path).collect();
    paths.retain(|path| {
        path != own && !scratch::is_scratch(path) && busy.iter().all(|it| it.worktree != *path)
    });
    paths.sort_by_cached_key(|path| path.join(".git").metadata().map(|it| it.mtime()).ok());
    let newest = paths.into_iter().rev().take(SIBLINGS);
    newest.map(|path| (path.clone(), top_files(&path))).collect()
}

/// The files nearest to the top of a folder.
fn top_files(top: &Path) -> Marks {
    let (mut marks, mut folders, mut seen) = (Marks::new(), VecDeque::from([top.to_owned()]), 0);
    while let Some(folder) = folders.pop_front().filter(|_| seen < FILES_EACH) {
        let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries.into_iter().take(FILES_EACH - seen) {
            let path = entry.path();
            seen += 1;
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push_back(path);
            } else if let Ok(name) = path.strip_prefix(top) {
                marks.insert(name.to_string_lossy().into_owned(), stamp(&path));
            }
        }
    }
    marks
}

fn stamp(path: &Path) -> String {
    let stamp =
        |file: fs::Metadata| format!("{} {} {}", file.len(), file.ctime(), file.ctime_nsec());
    path.symlink_metadata().map(stamp).unwrap_or_default()
}

fn differing<'a>(before: &'a Marks, after: &'a Marks) -> Vec<&'a str> {
    let changed =
        before.iter().filter(|(name, mark)| after.get(*name) != Some(mark)).map(|(name, _)| name);
    changed
        .chain(after.keys().filter(|name| !before.contains_key(*name)))
        .map(String::as_str)
        .collect()
}
