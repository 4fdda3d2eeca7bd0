//! For tests: a dashboard with no terminal, server or clock.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use crossterm::event::KeyEvent;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::effect::Effect;
use super::keys::Key;
use super::link::Link;
use super::repos::Head;
use super::state::Location;
use super::update::{Message, update};
use super::{State, chrome};
use crate::model::config::Home;
use crate::model::{Branch, Env, PaneInput, Sha};

pub const ROOT: &str = "/home/dev/code/app";

/// Snapshots the state at 80x24 and 200x50, and checks that it draws at sizes down to 1x1.
macro_rules! assert_screens {
    ($name:expr, $state:expr) => {{
        let state: &$crate::ui::State = $state;
        for (columns, rows) in [(80, 24), (200, 50)] {
            let screen = $crate::ui::snapshot::body(state, columns, rows);
            insta::assert_snapshot!(format!("{}_{columns}x{rows}", $name), screen, "");
        }
        $crate::ui::snapshot::draw_small(state);
    }};
}

pub fn now() -> DateTime<Utc> {
    "2026-03-04T12:00:00Z".parse().unwrap()
}

/// Connected, in the repository at [`ROOT`], with nothing running.
pub fn state() -> State {
    let env = Env::default().with("HOME", "/home/dev").with("COLORTERM", "truecolor");
    let home = Home::from_env(&env).unwrap();
    let location = Location {
        home,
        env,
        config: Arc::default(),
        folder: ROOT.into(),
        root: Some(ROOT.into()),
    };
    let look = super::look::Look::plain(&location.env);
    let mut state = State::new(location, look, now());
    state.head =
        Some(Head { branch: Some(Branch::new("main")), commit: Some(Sha::new("3f2a1c9e")) });
    state.local = |time| time.naive_utc();
    state.server.link = Link::Up;
    state
}

pub fn key(name: &str) -> PaneInput {
    PaneInput::Key(KeyEvent::from(name.parse::<Key>().unwrap()).into())
}

/// Presses keys, named as in the key map and parted by spaces, pausing for a frame after each.
/// Returns the effects that they asked for.
pub fn press(state: &mut State, keys: &str) -> Vec<Effect> {
    for name in keys.split_whitespace() {
        update(state, Message::Input { input: key(name), burst: false });
        settle(state);
    }
    state.take_effects()
}

/// Lets the keyboard go quiet, and draws a frame at 80x24.
pub fn settle(state: &mut State) {
    update(state, Message::Quiet);
    let (_, drawn) = render(state, 80, 24);
    update(state, Message::Drawn(drawn));
}

pub fn screen(state: &State, columns: u16, rows: u16) -> String {
    text_of(&render(state, columns, rows).0)
}

/// The screen less its tabs and hints, which change whenever any view is added.
pub fn body(state: &State, columns: u16, rows: u16) -> String {
    let screen = screen(state, columns, rows);
    screen.lines().take(usize::from(rows) - 1).skip(1).collect::<Vec<_>>().join("\n")
}

pub fn text_of(frame: &Buffer) -> String {
    let row = |cells: &[ratatui::buffer::Cell]| {
        let (mut text, mut at) = (String::new(), 0);
        while let Some(cell) = cells.get(at) {
            text.push_str(cell.symbol());
            at += cell.symbol().width().max(1);
        }
        text.trim_end().to_owned()
    };
    frame.content.chunks(frame.area.width.into()).map(row).collect::<Vec<_>>().join("\n")
}

pub fn draw_small(state: &State) {
    for columns in [0, 1, 2, 3, 4, 5, 7, 12, 33, 61] {
        for rows in [0, 1, 2, 3, 4, 5, 8, 19] {
            render(state, columns, rows);
        }
    }
}

pub fn render(state: &State, columns: u16, rows: u16) -> (Buffer, super::canvas::Drawn) {
    let mut buffer = Buffer::default();
    let drawn = chrome::render(state, Rect::new(0, 0, columns, rows), &mut buffer);
    state.look.finish(&mut buffer);
    (buffer, drawn)
}
