//! What the dashboard has to tell the person, shown just above the bottom line.

use std::collections::VecDeque;
use std::fmt::Display;

use chrono::{DateTime, TimeDelta, Utc};
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};

use super::action::Global;
use super::layers::Pager;
use super::look::Theme;
use super::widgets::hanging;
use super::{Canvas, State};

const SHOWN_FOR: TimeDelta = TimeDelta::seconds(5);
const KEPT: usize = 100;
const MOST_ROWS: usize = 6;

#[derive(Clone)]
struct Notice {
    at: DateTime<Utc>,
    text: String,
    is_failure: bool,
}

#[derive(Default)]
pub struct Notices {
    /// Newest first.
    recent: VecDeque<Notice>,
    showing: bool,
}

impl Notices {
    pub fn dismiss(&mut self) {
        self.showing = false;
    }

    fn add(&mut self, notice: Notice) {
        self.recent.truncate(KEPT - 1);
        self.recent.push_front(notice);
        self.showing = true;
    }
}

impl State {
    /// Shows news for a few seconds.
    pub fn say(&mut self, text: impl Display) {
        self.notices.add(Notice { at: self.now, text: text.to_string(), is_failure: false });
    }

    /// Shows a failure until the next key.
    pub fn fail(&mut self, error: impl Display) {
        self.notices.add(Notice { at: self.now, text: error.to_string(), is_failure: true });
    }

    pub fn report(&mut self, outcome: Result<String, impl Display>) {
        match outcome {
            Ok(text) => self.say(text),
            Err(error) => self.fail(error),
        }
    }
}

impl Notice {
    fn rows(&self, lead: &str, width: u16, theme: &Theme) -> Vec<Line<'static>> {
        let mark = if self.is_failure {
            Span::styled("✗ ", theme.bad)
        } else {
            Span::styled("› ", theme.accent)
        };
        hanging(
            vec![Span::styled(lead.to_owned(), theme.muted), mark],
            Span::raw(self.text.trim()),
            width,
        )
    }
}

/// The rows of the newest notice, while it is to be shown.
pub fn rows(state: &State, canvas: &mut Canvas, width: u16) -> Vec<Line<'static>> {
    let lasts = |notice: &&Notice| notice.is_failure || state.now < notice.at + SHOWN_FOR;
    let newest = state.notices.recent.front().filter(|_| state.notices.showing);
    let Some(notice) = newest.filter(lasts) else { return Vec::new() };
    if !notice.is_failure {
        canvas.redraw_at(notice.at + SHOWN_FOR);
    }
    let mut rows = notice.rows("", width.saturating_sub(2), canvas.theme);
    if rows.len() > MOST_ROWS {
        rows.truncate(MOST_ROWS - 1);
        let key = canvas.key(Global::Messages);
        rows.push(vec![Span::styled("  … the rest is under ", canvas.theme.muted), key].into());
    }
    rows
}

pub fn draw(canvas: &mut Canvas, band: Rect, rows: Vec<Line>) {
    Clear.render(band, canvas.buffer);
    canvas.paint(band, canvas.theme.selection);
    canvas.lines(band.inner(Margin::new(1, 0)), rows);
}

pub fn show_recent(state: &mut State) {
    let (recent, local) = (state.notices.recent.clone(), state.local);
    state.open(Pager::new("Messages", move |width, theme| {
        if recent.is_empty() {
            return vec![Line::styled("None yet.", theme.muted)];
        }
        let time = |notice: &Notice| local(notice.at).format("%H:%M ").to_string();
        recent.iter().flat_map(|notice| notice.rows(&time(notice), width, theme)).collect()
    }));
}
