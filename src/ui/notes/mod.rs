//! The Notes view: the notes from and to the second assistant that were checked or drafted.

mod draw;
#[cfg(test)]
mod tests;

use std::time::Duration;

use ratatui::layout::Rect;
use serde::Deserialize;

use super::action::Move;
use super::feed::{Changes, Feed};
use super::layers::Pager;
use super::view::Offers;
use super::widgets::{Keyed, Selection};
use super::{Canvas, State, View};
use crate::house::notes::log::{self, Note};
use crate::system::disk;

const SETTLE: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Open,
}

#[derive(Default)]
pub struct Notes {
    /// Newest first. `None` until the record has been read.
    record: Option<Result<Vec<Note>, String>>,
    selection: Selection,
}

pub struct NotesView;

impl View for NotesView {
    fn section(&self) -> &'static str {
        "notes"
    }

    fn title(&self) -> &'static str {
        "Notes"
    }

    fn is_on(&self, state: &State) -> bool {
        state.location.config.notes.is_some()
    }

    fn draw(&self, state: &State, canvas: &mut Canvas, area: Rect) {
        draw::draw(state, canvas, area);
    }

    fn go(&self, state: &mut State, step: Move) {
        let mut selection = state.views.notes.selection.clone();
        selection.go(step, &listed(state));
        state.views.notes.selection = selection;
    }

    fn start(&self, state: &mut State) {
        state.views.notes = Notes::default();
        if self.is_on(state) {
            state.feed(follow);
        }
    }

    fn offers<'a>(&self, state: &'a State) -> Offers<'a> {
        Box::new(move |action| action != Action::Open.into() || chosen(state).is_some())
    }
}

impl Keyed for Note {
    fn key(&self) -> String {
        self.id.clone().unwrap_or_else(|| self.at.to_rfc3339())
    }
}

pub fn act(state: &mut State, Action::Open: Action) {
    let (Some(note), Some(settings)) =
        (chosen(state).cloned(), state.location.config.notes.clone())
    else {
        return;
    };
    let title = draw::title(&note).to_owned();
    state.open(Pager::new(title, move |width, theme| draw::rows(&note, &settings, width, theme)));
}

fn listed(state: &State) -> Vec<&Note> {
    let all = state.views.notes.record.iter().flatten().flatten();
    all.filter(|it| state.filter.admits(&[it.status.name(), &it.summary(), &it.text])).collect()
}

fn chosen(state: &State) -> Option<&Note> {
    state.views.notes.selection.of(&listed(state)).copied()
}

async fn follow(feed: Feed) {
    // A folder that cannot be made holds no notes either, and the view then shows none.
    let _ = feed.work(|location| disk::create_private_dir(&log::folder(&location.home))).await;
    let mut changes = Changes::new(|_| true);
    changes.watch(&log::folder(&feed.location.home));
    loop {
        let record =
            feed.work(|location| log::read(&location.home).map_err(|it| it.to_string())).await;
        feed.post(|state| state.views.notes.record = Some(record)).await;
        changes.next(SETTLE).await;
    }
}
