//! The Worktrees view: disk use and git state, largest first. Figures fill in as they arrive.

mod draw;
mod refresh;
mod seeds;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ratatui::layout::Rect;
pub use refresh::{begin, cached, read, saw};
use serde::Deserialize;

use super::action::{self, Move};
use super::home::Station;
use super::view::Offers;
use super::widgets::{Keyed, Selection};
use super::{Canvas, State, View, tasks};
use crate::model::card::CardKind;
use crate::model::protocol::tasks::Request;
use crate::system::checkout::seed::Seed;
use crate::system::disk::name_of;
use crate::system::git::Repo;
use crate::system::text::some_of;
use crate::tasks::worktrees::listing::Entry;
use crate::tasks::worktrees::pull_requests::PullRequests;
use crate::tasks::worktrees::removals;
use crate::tasks::worktrees::usage::{DiskUse, Sizes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Agent,
    Diff,
    Sync,
    Everywhere,
    Ledger,
    Prune,
    PruneSeeds,
    Retire,
    Undo,
    Refresh,
}

/// A linked worktree, as the watcher finds it.
#[derive(Clone, Debug)]
pub struct Linked {
    /// The root of its repository.
    pub repo: PathBuf,
    /// When git last wrote its index.
    pub stamp: Option<SystemTime>,
}

#[derive(Default)]
pub struct Worktrees {
    /// The roots of the repositories that are shown.
    repos: Vec<PathBuf>,
    linked: BTreeMap<PathBuf, Linked>,
    sizes: Sizes,
    entries: BTreeMap<PathBuf, Entry>,
    /// By repository, once GitHub has been asked.
    pulls: BTreeMap<PathBuf, PullRequests>,
    /// The names on the prune cards that wait.
    pruning: Vec<String>,
    seeds: Vec<Seed>,
    jobs: refresh::Jobs,
    selection: Selection,
}

pub struct WorktreesView;

impl View for WorktreesView {
    fn section(&self) -> &'static str {
        "worktrees"
    }

    fn title(&self) -> &'static str {
        "Worktrees"
    }

    fn draw(&self, state: &State, canvas: &mut Canvas, area: Rect) {
        draw::draw(state, canvas, area);
    }

    fn go(&self, state: &mut State, step: Move) {
        let mut selection = state.views.worktrees.selection.clone();
        selection.go(step, &listed(state));
        state.views.worktrees.selection = selection;
    }

    fn start(&self, state: &mut State) {
        state.views.worktrees = Worktrees::default();
    }

    fn shown(&self, state: &mut State) {
        refresh::all(state, refresh::WHEN_SHOWN);
        seeds::read(state);
    }

    fn synced(&self, state: &mut State) {
        let cards = state.server.cards.iter().filter(|card| card.question.kind == CardKind::Prune);
        let waiting: Vec<String> = cards.filter_map(|card| card.question.item.clone()).collect();
        let mut answered = std::mem::replace(&mut state.views.worktrees.pruning, waiting);
        answered.retain(|name| !state.views.worktrees.pruning.contains(name));
        refresh::measure(state, |path, _| answered.contains(&name_of(path)));
    }

    fn offers<'a>(&self, state: &'a State) -> Offers<'a> {
        Box::new(move |action| match action {
            action::Action::Worktrees(Action::Ledger) => {
                tasks::applies(state, tasks::Action::Ledger)
            }
            action::Action::Worktrees(
                Action::Agent | Action::Diff | Action::Sync | Action::Prune | Action::Retire,
            ) => chosen(state).is_some(),
            action::Action::Worktrees(Action::PruneSeeds) => {
                !state.views.worktrees.seeds.is_empty()
            }
            _ => true,
        })
    }

    fn enrich(&self, state: &State, stations: &mut Vec<Station>) {
        for station in stations {
            let checkout = station.folder.as_deref().and_then(|folder| around(state, folder));
            station.disk = checkout.and_then(|it| size_of(state, it));
        }
    }
}

impl Keyed for PathBuf {
    fn key(&self) -> String {
        self.to_string_lossy().into_owned()
    }
}

/// The checkout that holds `folder`, among those of the repositories that are shown.
pub fn around<'s>(state: &'s State, folder: &Path) -> Option<&'s Path> {
    let linked = &state.views.worktrees.linked;
    folder.ancestors().find_map(|top| {
        linked.get_key_value(top).map(|(path, _)| path.as_path()).or_else(|| repo_of(state, top))
    })
}

/// The root of the repository that has `checkout`.
pub fn repo_of<'s>(state: &'s State, checkout: &Path) -> Option<&'s Path> {
    let view = &state.views.worktrees;
    let mut roots = view.repos.iter().chain(&state.location.root);
    // Paths compare part by part, which is slow for every station's folders at every frame.
    let main = || roots.find(|root| root.as_os_str() == checkout.as_os_str());
    view.linked.get(checkout).map(|linked| &linked.repo).or_else(main).map(PathBuf::as_path)
}

/// `name`, after its repository's while all of those are shown.
pub fn qualified(state: &State, checkout: &Path, name: &str) -> String {
    match repo_of(state, checkout).filter(|_| state.views.tasks.is_everywhere) {
        Some(root) => format!("{}/{name}", state.repo_name(root)),
        None => name.to_owned(),
    }
}

pub fn heading(state: &State, title: &str) -> String {
    let extent = if state.views.tasks.is_everywhere { " · all repositories" } else { "" };
    format!("{title}{extent}")
}

/// Where a worktree conflicts with its base, if it is known to.
pub fn conflicts(state: &State, worktree: &Path) -> Option<String> {
    let history = &state.views.worktrees.entries.get(worktree)?.history;
    let paths = history.conflicts.as_ref().filter(|paths| !paths.is_empty())?;
    Some(format!("conflicts with {} in {}", history.base.as_ref()?, some_of(paths)))
}

fn pulls_of<'s>(state: &'s State, worktree: &Path) -> Option<&'s PullRequests> {
    state.views.worktrees.pulls.get(repo_of(state, worktree)?)
}

pub fn size_of(state: &State, worktree: &Path) -> Option<DiskUse> {
    state.views.worktrees.sizes.get(worktree).copied()
}

fn listed(state: &State) -> Vec<&PathBuf> {
    let view = &state.views.worktrees;
    let admits = |path: &&PathBuf| {
        let branch = view.entries.get(*path).and_then(|entry| entry.branch.as_ref());
        let name = qualified(state, path, &name_of(path));
        state.filter.admits(&[&name, branch.map_or("", |branch| branch.as_str())])
    };
    let mut paths: Vec<&PathBuf> = view.linked.keys().filter(admits).collect();
    paths.sort_by_key(|path| Reverse(view.sizes.get(*path).map(|size| size.bytes)));
    paths
}

pub fn chosen(state: &State) -> Option<PathBuf> {
    state.views.worktrees.selection.of(&listed(state)).map(|path| (*path).clone())
}

pub fn act(state: &mut State, action: Action) {
    match action {
        Action::Agent => tasks::act(state, tasks::Action::Agent),
        Action::Ledger => tasks::act(state, tasks::Action::Ledger),
        Action::Diff => tasks::act(state, tasks::Action::Diff),
        Action::Sync => tasks::act(state, tasks::Action::Sync),
        Action::Everywhere => tasks::act(state, tasks::Action::Everywhere),
        Action::Retire => tasks::act(state, tasks::Action::Retire),
        Action::Prune => {
            if let Some(worktree) = chosen(state)
                && let Some(repo) = repo_of(state, &worktree).map(Path::to_owned)
            {
                tasks::raise(state, Request::Prune { repo, worktree });
            }
        }
        Action::PruneSeeds if state.views.worktrees.seeds.is_empty() => {
            state.say("No seed is kept.")
        }
        Action::PruneSeeds => seeds::ask_to_delete(state),
        Action::Undo => undo(state),
        Action::Refresh => refresh::all(state, chrono::TimeDelta::zero()),
    }
}

/// Reverses the newest removal in any repository that is shown.
fn undo(state: &mut State) {
    let roots = state.views.worktrees.repos.clone();
    state.work(
        move |location| {
            let repos = roots.iter().flat_map(|root| Repo::discover(root, &location.env));
            let last =
                |repo: &Repo| removals(repo, &location.home).next().map(|removed| removed.at);
            let repo = repos.max_by_key(last).map_or_else(|| location.repo(), Ok)?;
            crate::tasks::worktrees::undo(&repo, &location.home, None)
        },
        |state, restored| state.report(restored.map(|restored| restored.describe())),
    );
}
