//! The update step: from a message to a changed state and the effects that it asks for.

use crossterm::event::{KeyCode, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use super::action::{self, Action, Move};
use super::canvas::Drawn;
use super::effect::Then;
use super::keys::Binding;
use super::layers::{Fate, Kind, Layer};
use super::link::Link;
use super::{State, VIEWS, cards, pane, screens, summons};
use crate::model::{PaneInput, protocol};

/// How many lines of a layer's text one notch of the wheel moves.
const WHEEL_LINES: usize = 3;

pub enum Message {
    Input {
        input: PaneInput,
        /// Whether it came in one piece with other keys, as typing does not and pasting may.
        burst: bool,
    },
    /// No key has been pressed for a moment.
    Quiet,
    Resized(Rect),
    Drawn(Drawn),
    Link(Link),
    Server(protocol::Event),
    Then(Then<()>),
}

pub fn update(state: &mut State, message: Message) {
    match message {
        Message::Input { input, burst } => {
            let input = pane::history::hold(state, input);
            let input = input.and_then(|input| pane::opening::hold(state, input));
            if let Some(input) = input.and_then(|input| pane::send_leave_key(state, input)) {
                take(state, input, burst);
            }
        }
        Message::Resized(area) => {
            state.area = area;
            for index in 0..state.layers.len() {
                with_layer(state, index, |layer, state| {
                    layer.resized(state);
                    Fate::Stay
                });
            }
        }
        Message::Quiet => state.layers.iter_mut().for_each(|opened| opened.veiled = false),
        Message::Drawn(drawn) => {
            state.drawn = drawn;
            screens::watch_what_is_drawn(state);
            if let Some(top) = state.layers.len().checked_sub(1) {
                with_layer(state, top, |layer, state| {
                    layer.drawn(state);
                    Fate::Stay
                });
            }
        }
        Message::Link(link) => {
            state.server.link = link;
            screens::link_changed(state);
        }
        Message::Server(event) => hear(state, event),
        Message::Then(then) => then(state, ()),
    }
    summons::keep_title(state);
}

fn hear(state: &mut State, event: protocol::Event) {
    match event {
        protocol::Event::Cards(cards) => {
            state.server.cards = cards;
            cards::synced(state);
        }
        protocol::Event::Runs(runs) => {
            state.server.runs.extend(runs.into_iter().map(|report| (report.run, report)));
        }
        protocol::Event::Trouble(trouble) => state.server.trouble = trouble,
        protocol::Event::Splits(splits) => state.server.splits = splits,
        protocol::Event::News(news) => return summons::hear(state, &news),
        protocol::Event::Pane(event) => return screens::hear(state, event),
    }
    synced(state);
}

/// Lets the layers and views react to what the server now reports.
pub fn synced(state: &mut State) {
    for index in (0..state.layers.len()).rev() {
        with_layer(state, index, |layer, state| layer.synced(state));
    }
    for view in VIEWS {
        view.synced(state);
    }
}

/// The bindings that a key is looked up in now.
pub fn active_bindings(state: &State) -> Vec<&Binding> {
    match state.layers.last() {
        Some(top) => state.keymap.of(top.layer.sections()),
        None => state.keymap.in_view(state.view().section()),
    }
}

fn take(state: &mut State, input: PaneInput, burst: bool) {
    let top = state.layers.last().map(|top| (top.layer.kind(), top.veiled));
    match (input.key(), &input, top) {
        (Some(key), _, Some((_, true))) if key.code == KeyCode::Esc => drop(state.layers.pop()),
        (_, _, Some((_, true))) => {}
        (Some(key), ..) => {
            state.notices.dismiss();
            let action = active_bindings(state).iter().find_map(|it| it.action_for(key.into()));
            let may_be_pasted = burst && top.is_some_and(|(kind, _)| kind == Kind::Question);
            match action {
                Some(action @ Action::Move(_)) => dispatch(state, action),
                Some(_) if may_be_pasted && key.code != KeyCode::Esc => {}
                Some(action) => dispatch(state, action),
                None => to_top_layer(state, input),
            }
        }
        (_, PaneInput::Mouse(_), Some((Kind::Inline | Kind::Screen, _))) => {
            to_top_layer(state, input)
        }
        (_, PaneInput::Mouse(mouse), _) => point(state, *mouse),
        _ => to_top_layer(state, input),
    }
}

fn point(state: &mut State, mouse: MouseEvent) {
    let step = match mouse.kind {
        MouseEventKind::Down(MouseButton::Left) => {
            let clicked = state.drawn.click_at(Position::new(mouse.column, mouse.row));
            return clicked.into_iter().for_each(|action| dispatch(state, action));
        }
        MouseEventKind::ScrollUp => Move::Up,
        MouseEventKind::ScrollDown => Move::Down,
        _ => return,
    };
    let reading = state.layers.last().is_some_and(|top| top.layer.sections().contains(&"move"));
    for _ in 0..if reading { WHEEL_LINES } else { 1 } {
        dispatch(state, step.into());
    }
}

fn dispatch(state: &mut State, action: Action) {
    match state.layers.len().checked_sub(1) {
        Some(top) => with_layer(state, top, |layer, state| layer.act(state, action)),
        None => action::perform(state, action),
    }
}

fn to_top_layer(state: &mut State, input: PaneInput) {
    if let Some(top) = state.layers.len().checked_sub(1) {
        with_layer(state, top, |layer, state| layer.take(state, input));
    }
}

/// Lends a layer the state. It returns to its place, under any that it opened.
fn with_layer(
    state: &mut State,
    index: usize,
    step: impl FnOnce(&mut dyn Layer, &mut State) -> Fate,
) {
    let mut opened = state.layers.remove(index);
    if step(opened.layer.as_mut(), state) == Fate::Stay {
        state.layers.insert(index.min(state.layers.len()), opened);
    }
}
