//! The home view: what needs the person, every station, and a live tile for each pane.

mod draw;
mod needs;
mod station;
mod tiles;

use std::cell::{Cell, LazyCell};
use std::collections::HashSet;

use ratatui::layout::Rect;
use serde::Deserialize;
pub use station::Station;

use super::action::{self, Move};
use super::pane::Extent;
use super::view::Offers;
use super::widgets::{Keyed, Selection};
use super::{Canvas, State, View, pane, run, stations, summons};
use crate::model::{PaneId, PaneState};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Open,
    Zoom,
    Diff,
    History,
    Reopen,
    Pin,
    NextPage,
    PreviousPage,
    Remove,
    Rename,
    Join,
    /// A click on a row of what needs the person.
    #[serde(skip)]
    Visit(usize),
}

#[derive(Default)]
pub struct Home {
    selection: Selection,
    /// Whether the chosen station fills the view.
    pub zoomed: bool,
    /// The keys of the stations that are on every page.
    pinned: HashSet<String>,
    /// How many tiles fitted at the last drawing.
    capacity: Cell<usize>,
}

pub struct HomeView;

impl View for HomeView {
    fn section(&self) -> &'static str {
        "home"
    }

    fn title(&self) -> &'static str {
        "Home"
    }

    fn draw(&self, state: &State, canvas: &mut Canvas, area: Rect) {
        draw::draw(state, canvas, area);
    }

    fn go(&self, state: &mut State, step: Move) {
        let stations = station::all(state);
        let step = match step {
            Move::Numbered(place) => {
                stations.iter().position(|it| it.number() == Some(place as u32 + 1)).map(Move::To)
            }
            step => Some(step),
        };
        step.into_iter().for_each(|step| state.views.home.selection.go(step, &stations));
    }

    fn offers<'a>(&self, state: &'a State) -> Offers<'a> {
        let stations = LazyCell::new(|| station::all(state));
        Box::new(move |action| match action {
            action::Action::Home(action) => applies(state, &stations, action),
            _ => true,
        })
    }
}

fn applies(state: &State, stations: &[Station], action: Action) -> bool {
    let Some(station) = state.views.home.selection.of(stations) else { return false };
    match action {
        Action::Open => {
            station.on_open.is_some() || station.pane.is_some() || station.item.is_some()
        }
        Action::Diff => match &station.item {
            Some((run, item)) => run::item(state, *run, item).is_some_and(|it| it.commit.is_some()),
            None => station.repo.is_some() && station.folder.is_some(),
        },
        Action::NextPage | Action::PreviousPage => tiles::Pages::of(state, stations).count() > 1,
        Action::History => station.pane.is_some(),
        Action::Reopen => station.pane.as_ref().is_some_and(stations::can_reopen),
        Action::Rename | Action::Join => station.own_pane().is_some(),
        Action::Remove => station.on_remove.is_some() || station.own_pane().is_some(),
        _ => true,
    }
}

/// The station that keys act on.
pub fn chosen(state: &State) -> Option<Station> {
    state.views.home.selection.of(&station::all(state)).cloned()
}

/// Brings the home view to the front with this pane chosen, now or once the server lists it.
pub fn choose_pane(state: &mut State, pane: PaneId) {
    state.views.home.zoomed = false;
    state.show(&HomeView);
    state.views.home.selection.choose(format!("pane {}", pane.0));
}

pub fn act(state: &mut State, action: Action) {
    match (action, chosen(state)) {
        (Action::Visit(place), _) => summons::visit(state, place),
        (_, None) => {}
        (Action::Open, Some(station)) => open(state, station),
        (Action::Zoom, Some(Station { pane: Some(pane), item: None, .. })) => {
            pane::enter(state, pane, Extent::FullScreen)
        }
        (Action::Zoom, Some(station)) => {
            state.views.home.selection.choose(station.key());
            state.views.home.zoomed ^= true;
        }
        (Action::Diff, Some(station)) => show_diff(state, station),
        (Action::History, Some(Station { pane: Some(pane), .. })) => {
            pane::history::read_history(state, &pane);
        }
        (Action::Reopen, Some(Station { pane: Some(pane), .. })) if stations::can_reopen(&pane) => {
            stations::reopen(state, pane);
        }
        (Action::Rename, Some(Station { pane: Some(pane), .. })) if pane.number.is_some() => {
            stations::ask_for_name(state, &pane)
        }
        (Action::Join, Some(Station { pane: Some(pane), .. })) if pane.number.is_some() => {
            stations::ask_where_to_join(state, &pane)
        }
        (Action::History | Action::Reopen | Action::Rename | Action::Join, _) => {
            state.say("That does not apply here just now.")
        }
        (Action::Pin, Some(station)) => {
            let pinned = &mut state.views.home.pinned;
            if !pinned.remove(&station.key()) {
                pinned.insert(station.key());
            }
        }
        (Action::NextPage, _) => turn_page(state, 1),
        (Action::PreviousPage, _) => turn_page(state, -1),
        (Action::Remove, Some(station)) => match (station.on_remove, station.own_pane()) {
            (Some(remove), _) => action::perform(state, remove),
            (None, Some(pane)) => stations::ask_to_close(state, pane.clone()),
            (None, None) => state.say(format!("{} cannot be removed from here.", station.name)),
        },
    }
}

fn open(state: &mut State, station: Station) {
    state.views.home.selection.choose(station.key());
    match (station.on_open, station.item, station.pane) {
        (Some(open), ..) => action::perform(state, open),
        (None, Some((run, item)), _) => run::open_item(state, run, &item),
        (None, None, Some(pane)) if pane.state == PaneState::Stopped => {
            stations::reopen(state, pane)
        }
        (None, None, Some(pane)) => pane::enter(state, pane, Extent::Tile),
        (None, None, None) => state.views.home.zoomed = true,
    }
}

fn turn_page(state: &mut State, pages: isize) {
    let stations = station::all(state);
    if let Some(first) = tiles::Pages::of(state, &stations).first_after_turning(pages) {
        state.views.home.selection.go(Move::To(first), &stations);
    }
}

/// Undoes a zoom, or leaves another view for this one.
pub fn come_back(state: &mut State) {
    state.views.home.zoomed = false;
    state.show(&HomeView);
}

fn show_diff(state: &mut State, station: Station) {
    match (station.item, station.folder) {
        (Some((run, item)), _) => run::show_diff(state, run, item),
        (None, Some(folder)) => super::tasks::show_diff(state, folder, Some(station.name)),
        (None, None) => {}
    }
}
