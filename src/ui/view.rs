//! What the frame asks of a view.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::action::{Action, Move};
use super::home::Station;
use super::{Canvas, State};
use crate::model::card::Card;

/// A view's data lives in [`State`], so each implementation is a unit struct.
pub trait View: Sync {
    /// The name of its section of the key map.
    fn section(&self) -> &'static str;

    fn title(&self) -> &'static str;

    /// Whether it has a tab. The view of an optional feature has none until that is set up.
    fn is_on(&self, _state: &State) -> bool {
        true
    }

    fn draw(&self, state: &State, canvas: &mut Canvas, area: Rect);

    /// Moves its selection, for a key, a click or the wheel.
    fn go(&self, state: &mut State, step: Move);

    /// Starts its feeds and drops what it knew. Called at launch, and again when the repository or
    /// the config changes, by which time the earlier feeds have been stopped.
    fn start(&self, _state: &mut State) {}

    /// Called when it comes to the front.
    fn shown(&self, _state: &mut State) {}

    /// Called when the server's cards, runs or list of panes changed, whichever view is in front.
    fn synced(&self, _state: &mut State) {}

    /// Which of its actions apply now. Others are left out of the hints and the palette.
    fn offers<'a>(&self, _state: &'a State) -> Offers<'a> {
        Box::new(|_| true)
    }

    /// Its one-line summary along the bottom of the home view, within `width` columns if it can.
    fn strip(&self, _state: &State, _width: u16) -> Option<Strip> {
        None
    }

    /// Adds what it knows to the home view's stations, or adds stations.
    fn enrich(&self, _state: &State, _stations: &mut Vec<Station>) {}

    /// Its panel about the home view's chosen station, wrapped to `width`.
    fn aside(&self, _state: &State, _station: &Station, _width: u16) -> Option<Aside> {
        None
    }

    /// A labelled row that it adds to a merge card's proof.
    fn proof(&self, _state: &State, _card: &Card) -> Option<(&'static str, Line<'static>)> {
        None
    }
}

pub struct Strip {
    pub title: String,
    pub line: Line<'static>,
}

pub struct Aside {
    pub title: String,
    pub rows: Vec<Line<'static>>,
}

/// Tells whether an action applies. It is asked of many at each frame, and looks at the state once.
pub type Offers<'a> = Box<dyn Fn(Action) -> bool + 'a>;
