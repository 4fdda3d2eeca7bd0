//! The dashboard's copies of the panes that it shows.

use std::collections::HashSet;

use super::canvas::Drawn;
use super::effect::Effect;
use super::layers::Kind;
use super::link::Link;
use super::{State, clipboard, pane, update};
use crate::model::PaneId;
use crate::model::protocol;
use crate::model::protocol::panes::{Event, Message};

impl State {
    pub fn tell_panes(&mut self, message: Message) {
        self.ask_for(Effect::TellPanes(message));
    }
}

pub fn link_changed(state: &mut State) {
    if state.server.link == Link::Up {
        // A new server numbers its panes afresh.
        state.server.panes.clear();
        state.server.screens.clear();
    } else {
        state.awaited = None;
        update::synced(state);
    }
}

/// Has the server send frames for the panes on the screen, and for no others.
pub fn watch_what_is_drawn(state: &mut State) {
    // Connecting clears the copies, and the server would not send a watched pane whole again.
    if state.server.link != Link::Up {
        return;
    }
    let drawn: HashSet<PaneId> = state.drawn.panes.iter().map(|(id, _)| *id).collect();
    let screens = &mut state.server.screens;
    if drawn.len() != screens.len() || drawn.iter().any(|id| !screens.contains_key(id)) {
        *screens = drawn.iter().map(|id| (*id, screens.remove(id).unwrap_or_default())).collect();
        state.tell_panes(Message::Watch(drawn.into_iter().collect()));
    }
}

/// Whether `drawn` is better kept back, as it has a pane that the server has yet to be asked for.
pub fn is_unfinished(state: &State, drawn: &Drawn) -> bool {
    let is_new = |(id, _): &(PaneId, _)| !state.server.screens.contains_key(id);
    // What is drawn of a card counts as read, so it must be shown.
    let is_asking = state.layers.iter().any(|opened| opened.layer.kind() == Kind::Question);
    state.server.link == Link::Up && !is_asking && drawn.panes.iter().any(is_new)
}

/// Whether `message` brings the first of something that is drawn, and so should not wait its turn.
pub fn fills_a_blank(state: &State, message: &update::Message) -> bool {
    let update::Message::Server(protocol::Event::Pane(event)) = message else { return false };
    match event {
        Event::List(_) => state.server.panes.is_empty(),
        Event::Frames(_) => state.server.screens.values().any(|screen| screen.rows.is_empty()),
        _ => false,
    }
}

pub fn hear(state: &mut State, event: Event) {
    match event {
        Event::List(panes) => {
            state.server.panes = panes;
            update::synced(state);
        }
        Event::Frames(frames) => {
            for (id, frame) in frames {
                state.server.screens.entry(id).and_modify(|screen| screen.apply(frame));
            }
            state.tell_panes(Message::Ack);
        }
        Event::History(id, rows) => pane::history::arrived(state, id, rows),
        Event::Copy(text) => clipboard::ask_the_terminal(state, &text),
        Event::Dropped(why) => state.fail(why),
    }
}
