//! The Tasks view: each ledger's goal and progress. It also puts tasks on the home view.

mod base;
mod draw;
mod finish;
mod new;
#[cfg(test)]
pub mod tests;
mod watch;

use std::path::{Path, PathBuf};

pub use base::show_diff;
use ratatui::layout::Rect;
use serde::Deserialize;

use super::action::{self, Move};
use super::home::{self, Station};
use super::layers::Pager;
use super::mark::Mark;
use super::view::{Aside, Offers};
use super::widgets::{Keyed, Selection};
use super::{Canvas, State, View, cards, run, worktrees};
use crate::model::protocol::stations::{self, Open, StationProgram};
use crate::model::protocol::{Fault, Request, tasks};
use crate::model::{CardId, PaneInfo, PaneKind, PaneState};
use crate::system::disk::name_of;
use crate::tasks::Manner;
use crate::tasks::ledger::{self, Current, Found};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    New,
    FromKept,
    Ledger,
    Agent,
    Diff,
    Sync,
    ClearPoint,
    Run,
    Finish,
    FinishOtherwise,
    Retire,
    Everywhere,
}

#[derive(Default)]
pub struct Tasks {
    /// Newest first.
    pub ledgers: Vec<Found>,
    /// The repository's setup command, which the form for a new task shows.
    setup: Option<String>,
    /// Whether this view and Worktrees show all repositories.
    pub is_everywhere: bool,
    selection: Selection,
}

pub struct TasksView;

impl View for TasksView {
    fn section(&self) -> &'static str {
        "tasks"
    }

    fn title(&self) -> &'static str {
        "Tasks"
    }

    fn draw(&self, state: &State, canvas: &mut Canvas, area: Rect) {
        draw::draw(state, canvas, area);
    }

    fn go(&self, state: &mut State, step: Move) {
        let mut selection = state.views.tasks.selection.clone();
        selection.go(step, &listed(state));
        state.views.tasks.selection = selection;
    }

    fn start(&self, state: &mut State) {
        let is_everywhere = state.views.tasks.is_everywhere;
        state.views.tasks = Tasks { is_everywhere, ..Tasks::default() };
        watch::start(state);
    }

    fn shown(&self, state: &mut State) {
        worktrees::read(state);
    }

    fn offers<'a>(&self, state: &'a State) -> Offers<'a> {
        Box::new(move |action| match action {
            action::Action::Tasks(action) => applies(state, action),
            _ => true,
        })
    }

    fn enrich(&self, state: &State, stations: &mut Vec<Station>) {
        let checkouts: Vec<_> = stations.iter().map(|it| checkout_of(state, it)).collect();
        let progress = |task: &Found| Some(task.ledger.progress()).filter(|it| !it.is_empty());
        for (station, checkout) in stations.iter_mut().zip(&checkouts) {
            station.step = checkout.and_then(|it| ledger_of(state, it)).and_then(progress);
        }
        let all = state.views.tasks.ledgers.iter();
        let unattended = all.filter(|task| !checkouts.contains(&Some(&task.checkout)));
        stations.extend(unattended.map(|task| Station {
            repo: worktrees::repo_of(state, &task.checkout).map(Path::to_owned),
            folder: Some(task.checkout.clone()),
            step: progress(task),
            on_open: Some(Action::Agent.into()),
            on_remove: Some(Action::Retire.into()),
            ..Station::new(&task.ledger.slug, Mark::Dormant, "no agent")
        }));
    }

    fn aside(&self, state: &State, station: &Station, width: u16) -> Option<Aside> {
        let task = ledger_of(state, checkout_of(state, station)?)?;
        let rows = draw::summary(task, width, state.theme());
        Some(Aside { title: format!("Ledger · {}", task.ledger.slug), rows })
    }
}

impl Keyed for Found {
    fn key(&self) -> String {
        self.checkout.to_string_lossy().into_owned()
    }
}

fn listed(state: &State) -> Vec<&Found> {
    let all = state.views.tasks.ledgers.iter();
    all.filter(|task| {
        let name = worktrees::qualified(state, &task.checkout, &task.ledger.slug);
        state.filter.admits(&[&name, &task.ledger.goal, &task.ledger.next])
    })
    .collect()
}

pub fn ledger_of<'s>(state: &'s State, checkout: &Path) -> Option<&'s Found> {
    state.views.tasks.ledgers.iter().find(|task| task.checkout == checkout)
}

fn checkout_of<'s>(state: &'s State, station: &Station) -> Option<&'s Path> {
    worktrees::around(state, station.folder.as_deref()?)
}

/// The live station in a checkout, an agent before a shell.
fn pane_in<'s>(state: &'s State, checkout: &Path) -> Option<&'s PaneInfo> {
    let panes = state
        .server
        .panes
        .iter()
        .filter(|pane| pane.kind == PaneKind::Station && pane.state.is_live());
    let below = panes.filter(|pane| pane.folder.starts_with(checkout));
    let there = below.filter(|pane| worktrees::around(state, &pane.folder) == Some(checkout));
    there.max_by_key(|pane| pane.state != PaneState::Running)
}

fn mark(state: &State, task: &Found) -> Mark {
    match pane_in(state, &task.checkout) {
        _ if task.problem.is_some() => Mark::Warning,
        Some(pane) => pane.state.into(),
        None if worktrees::conflicts(state, &task.checkout).is_some() => Mark::Warning,
        None if task.ledger.current() == Current::AllDone => Mark::Good,
        None => Mark::Dormant,
    }
}

/// The checkout that keys act on, in whichever view is in front.
fn chosen(state: &State) -> Option<PathBuf> {
    match state.view().section() {
        "tasks" => state.views.tasks.selection.of(&listed(state)).map(|task| task.checkout.clone()),
        "worktrees" => worktrees::chosen(state),
        "home" => checkout_of(state, &home::chosen(state)?).map(Path::to_owned),
        _ => None,
    }
}

pub fn applies(state: &State, action: Action) -> bool {
    let checkout = || chosen(state);
    let task = || checkout().filter(|checkout| ledger_of(state, checkout).is_some());
    let is_linked = |checkout: PathBuf| worktrees::repo_of(state, &checkout) != Some(&checkout);
    match action {
        Action::Everywhere => true,
        Action::New => state.location.root.is_some(),
        Action::FromKept => !kept(state).is_empty(),
        Action::Agent | Action::Diff | Action::Sync => checkout().is_some(),
        Action::Ledger | Action::Run => task().is_some(),
        Action::ClearPoint => task().is_some_and(|checkout| pane_in(state, &checkout).is_some()),
        Action::Finish | Action::FinishOtherwise => task().is_some_and(is_linked),
        Action::Retire => checkout().is_some_and(is_linked),
    }
}

/// What the planner kept for a strong model, in the run in view.
fn kept(state: &State) -> &[String] {
    let shown =
        run::chosen(state).map(|(report, _)| report).filter(|_| state.view().section() == "run");
    shown.or_else(|| run::newest(state)).map_or(&[], |report| &report.opus_keep)
}

pub fn act(state: &mut State, action: Action) {
    let checkout = chosen(state);
    let repo = checkout.as_ref().and_then(|it| worktrees::repo_of(state, it)).map(Path::to_owned);
    match (action, checkout, repo.or(state.location.root.clone())) {
        (Action::Everywhere, ..) => {
            state.views.tasks.is_everywhere ^= true;
            state.restart();
        }
        (_, _, None) => state.say("Tasks need a git repository."),
        (Action::New, ..) => new::ask(state, ""),
        (Action::FromKept, ..) => new::from_kept(state, kept(state).to_vec()),
        (_, None, _) => state.say("Choose a task first."),
        (Action::Ledger, Some(checkout), _) => show_ledger(state, checkout),
        (Action::Agent, Some(checkout), _) => match pane_in(state, &checkout) {
            Some(pane) => super::pane::enter(state, pane.clone(), super::pane::Extent::Tile),
            None => open_agent(state, checkout),
        },
        (Action::ClearPoint, Some(checkout), _) => {
            let station = pane_in(state, &checkout).map(|pane| pane.name.clone());
            raise(state, tasks::Request::ClearPoint { checkout, station });
        }
        (Action::Run, Some(checkout), _) => {
            let title = format!("New goal in {}", name_of(&checkout));
            run::ask_for_goal_in(state, title, checkout);
        }
        (Action::Diff, Some(checkout), _) => show_diff(state, checkout, None),
        (Action::Sync, Some(checkout), _) => base::sync(state, checkout),
        (Action::Finish, Some(checkout), _) => finish::ask(state, checkout, Manner::default()),
        (Action::FinishOtherwise, Some(checkout), _) => finish::choose(state, checkout),
        (Action::Retire, Some(worktree), Some(repo)) => {
            raise(state, tasks::Request::Retire { repo, worktree })
        }
    }
}

/// Has the server raise a card, and opens it.
pub fn raise(state: &mut State, request: tasks::Request) {
    state.request(Request::Tasks(request), |state, reply: Result<CardId, Fault>| match reply {
        Ok(card) => cards::open_when_listed(state, card),
        Err(fault) => state.fail(fault),
    });
}

fn show_ledger(state: &mut State, checkout: PathBuf) {
    let title = state.location.home.abbreviate(&checkout.join(ledger::FILE));
    state.work(
        move |_| ledger::read_text(&checkout),
        |state, text| match text {
            Ok(text) => {
                state.open(Pager::new(title, move |width, theme| draw::source(&text, width, theme)))
            }
            Err(error) => state.fail(error),
        },
    );
}

fn open_agent(state: &mut State, checkout: PathBuf) {
    let name = name_of(&checkout);
    let open =
        stations::Request::Open(Open::near(&name, checkout, StationProgram::DefaultAgent).into());
    super::stations::open_and_enter(state, Request::Stations(open));
}
