//! The Run view: one run's items and their rounds, the runs before it, and every control.

mod control;
mod draw;
mod pipeline;
mod story;

pub use control::{ask_for_goal, ask_for_goal_in, edit_item, show_diff, take_over, turn_to};
pub use pipeline::draw_pipeline;
use ratatui::layout::Rect;
use serde::Deserialize;
pub use story::{progress, story, tiers};

use super::action::{self, Move};
use super::layers::Pager;
use super::view::Offers;
use super::widgets::{Keyed, Selection};
use super::{Canvas, State, View, cards};
use crate::model::outcome::RunStatus;
use crate::model::protocol::{Request, runs};
use crate::model::report::{ItemReport, Report};
use crate::model::{ItemId, RunId};

/// How many earlier runs are fetched.
const HISTORY: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Open,
    Diff,
    Retry,
    Escalate,
    TakeOver,
    Recheck,
    Redo,
    Edit,
    Stop,
    Revert,
    Land,
    Replan,
    Pause,
    Resume,
    Cancel,
    Log,
    History,
    Older,
    Newer,
    Choose,
    #[serde(skip)]
    Click(RunId),
}

#[derive(Default)]
pub struct Runs {
    /// `None` follows the newest.
    shown: Option<RunId>,
    selection: Selection,
}

pub struct RunView;

impl View for RunView {
    fn section(&self) -> &'static str {
        "run"
    }

    fn title(&self) -> &'static str {
        "Run"
    }

    fn draw(&self, state: &State, canvas: &mut Canvas, area: Rect) {
        draw::draw(state, canvas, area);
    }

    fn go(&self, state: &mut State, step: Move) {
        let mut selection = state.views.run.selection.clone();
        selection.go(step, &items(state));
        state.views.run.selection = selection;
    }

    fn start(&self, state: &mut State) {
        state.views.run = Runs::default();
    }

    fn shown(&self, state: &mut State) {
        if state.server.link != super::link::Link::Up || state.location.root.is_none() {
            return;
        }
        let list = runs::Request::List { repo: state.location.root.clone(), limit: HISTORY };
        state.request(Request::Runs(list), |state, reply: Result<Vec<Report>, _>| match reply {
            // A run that the server keeps us told of may have moved on since this reply.
            Ok(reports) => {
                reports.into_iter().for_each(|it| _ = state.server.runs.entry(it.run).or_insert(it))
            }
            Err(fault) => state.fail(fault),
        });
    }

    fn offers<'a>(&self, state: &'a State) -> Offers<'a> {
        Box::new(move |action| match action {
            action::Action::Run(action) => control::applies(state, action),
            _ => true,
        })
    }
}

impl Keyed for ItemReport {
    fn key(&self) -> String {
        self.id.to_string()
    }
}

pub fn act(state: &mut State, action: Action) {
    if control::applies(state, action) {
        control::perform(state, action);
    } else {
        state.say("That does not apply here just now.");
    }
}

/// The runs of the repository in front, newest first.
fn runs_here(state: &State) -> impl Iterator<Item = &Report> {
    state.server.runs.values().rev().filter(|report| state.location.is_in(&report.repo))
}

pub fn newest(state: &State) -> Option<&Report> {
    runs_here(state).next()
}

/// Whether its own pane, and not its items', is where things happen.
pub fn is_preparing(report: &Report) -> bool {
    matches!(report.status, RunStatus::Planning | RunStatus::Proposed | RunStatus::Baseline)
}

pub fn item<'s>(state: &'s State, run: RunId, item: &ItemId) -> Option<&'s ItemReport> {
    state.server.runs.get(&run)?.items.iter().find(|found| found.id == *item)
}

pub fn shown(state: &State) -> Option<&Report> {
    state.views.run.shown.and_then(|run| state.server.runs.get(&run)).or_else(|| newest(state))
}

fn items(state: &State) -> Vec<&ItemReport> {
    let items = shown(state).into_iter().flat_map(|report| &report.items);
    items
        .filter(|it| state.filter.admits(&[it.id.as_str(), &it.title, it.status.words().0]))
        .collect()
}

/// The item that keys act on in this view.
pub fn chosen(state: &State) -> Option<(&Report, &ItemReport)> {
    shown(state).zip(state.views.run.selection.of(&items(state)).copied())
}

/// Shows a run, or one of its items, in this view.
pub fn visit(state: &mut State, run: RunId, item: Option<ItemId>) {
    control::turn_to(state, Some(run));
    item.iter().for_each(|item| state.views.run.selection.choose(item.as_str()));
    state.show(&RunView);
    see(state, run, item);
}

/// Takes it out of what needs the person.
fn see(state: &mut State, run: RunId, id: Option<ItemId>) {
    let is_unseen = match &id {
        Some(id) => item(state, run, id).is_some_and(|it| it.needs_you),
        None => state.server.runs.get(&run).is_some_and(|it| it.needs_you),
    };
    if is_unseen {
        let seen = Request::Runs(runs::Request::Seen { run, item: id });
        state.request(seen, |state, reply| reply.unwrap_or_else(|fault| state.fail(fault)));
    }
}

/// Opens an item's card if one waits. Otherwise shows the item in this view, and there its story.
pub fn open_item(state: &mut State, run: RunId, id: &ItemId) {
    let mut cards = state.server.cards.iter().filter(|card| card.question.run == Some(run));
    if let Some(card) = cards.find(|card| card.question.item.as_deref() == Some(id.as_str())) {
        return cards::open(state, card.id);
    }
    if state.view().section() != RunView.section() {
        visit(state, run, Some(id.clone()));
    } else if let Some(item) = item(state, run, id).cloned() {
        see(state, run, Some(id.clone()));
        let home = state.location.home.clone();
        state.open(Pager::new(id.as_str(), move |width, theme| {
            story::in_full(&item, &home, width, theme)
        }));
    }
}
