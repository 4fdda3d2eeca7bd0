//! Opening, reopening and closing stations, from any view.

use std::path::PathBuf;

use serde::Deserialize;

use super::layers::{Confirm, Form, Picker};
use super::pane::Extent;
use super::repos::name_of;
use super::state::Location;
use super::{State, crew, home, pane};
use crate::model::protocol::stations::{Open, Request, StationProgram};
use crate::model::protocol::{self, Fault};
use crate::model::splits::{Rearrangement, Side};
use crate::model::{PaneInfo, PaneKind, PaneState};
use crate::system::git::layout;
use crate::system::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Agent,
    Shell,
    Crew,
    ReopenAll,
}

pub fn act(state: &mut State, action: Action) {
    match action {
        Action::Agent => choose_checkout(state, "Open an agent in", StationProgram::DefaultAgent),
        Action::Shell => choose_checkout(state, "Open a shell in", StationProgram::Shell),
        Action::Crew => crew::show_plan(state),
        Action::ReopenAll => reopen_all(state),
    }
}

/// Asks for a station, and enters it once it is there. The reply must be a `PaneInfo`.
pub fn open_and_enter(state: &mut State, request: protocol::Request) {
    pane::opening::expect(state);
    state.request(request, |state, reply: Result<PaneInfo, Fault>| match reply {
        // Whatever the person has turned to since must keep the keyboard.
        Ok(opened) if state.typed_ahead.is_none() => state.say(format!("{} is open.", opened.name)),
        Ok(opened) => {
            pane::enter(state, opened, Extent::Tile);
            pane::opening::release(state);
        }
        Err(fault) => {
            state.typed_ahead = None;
            state.fail(fault);
        }
    });
}

/// Asks for a change whose result the server's own news will show.
fn change(state: &mut State, request: Request) {
    state.request(protocol::Request::Stations(request), |state, reply: Result<(), Fault>| {
        reply.unwrap_or_else(|fault| state.fail(fault));
    });
}

pub fn close(state: &mut State, pane: &PaneInfo) {
    change(state, Request::Close(pane.name.clone()));
}

pub fn rearrange(state: &mut State, how: Rearrangement) {
    change(state, Request::Rearrange(how));
}

pub fn split(state: &mut State, host: u32, side: Side) {
    open_and_enter(state, protocol::Request::Stations(Request::Split { host, side }));
}

pub fn ask_for_name(state: &mut State, pane: &PaneInfo) {
    let name = pane.name.clone();
    let submit = move |state: &mut State, values: &[&str]| {
        let to = values.concat().parse().map_err(|error| format!("{error}"))?;
        change(state, Request::Rename { name: name.clone(), to });
        Ok(())
    };
    state.open(Form::new(format!("Rename {}", pane.name), submit).field("Name", &pane.name));
}

pub fn ask_where_to_join(state: &mut State, pane: &PaneInfo) {
    let Some(station) = pane.number else { return };
    let mut picker = Picker::new(format!("Keep {}", pane.name));
    if state.server.splits.around(station).is_some() {
        picker = picker
            .choice("on its own", "", move |state| rearrange(state, Rearrangement::Part(station)));
    }
    for (side, word) in [(Side::Beside, "beside"), (Side::Below, "below")] {
        for other in &state.server.panes {
            let Some(host) = other.number.filter(|host| *host != station) else { continue };
            let join = move |state: &mut State| {
                rearrange(state, Rearrangement::Join { station, host, side })
            };
            picker = picker.choice(
                format!("{word} {}", other.name),
                state.location.home.abbreviate(&other.folder),
                join,
            );
        }
    }
    state.open(picker);
}

fn choose_checkout(state: &mut State, title: &'static str, program: StationProgram) {
    let is_home = state.view().section() == "home";
    let chosen = home::chosen(state).and_then(|station| station.folder).filter(|_| is_home);
    state.work(
        |location| checkouts(location, chosen),
        move |state, folders| {
            let picker = folders.into_iter().fold(Picker::new(title), |picker, folder| {
                let (name, path) = (name_of(&folder), state.location.home.abbreviate(&folder));
                let open = match program {
                    StationProgram::Shell => Open::shell_in(folder.clone()),
                    _ => Open::near(&name, folder.clone(), program.clone()),
                };
                let request = protocol::Request::Stations(Request::Open(open.into()));
                picker.choice(name, path, |state| open_and_enter(state, request))
            });
            state.open(picker);
        },
    );
}

/// The chosen station's folder, the dashboard's own, and then every checkout of its repository.
fn checkouts(location: &Location, chosen: Option<PathBuf>) -> Vec<PathBuf> {
    let others = location.repo().map(|repo| layout::checkouts(repo.common_dir(), repo.root()));
    let mut folders = Vec::new();
    for folder in
        chosen.into_iter().chain([location.folder.clone()]).chain(others.unwrap_or_default())
    {
        if folder.is_dir() && !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    folders
}

pub fn can_reopen(pane: &PaneInfo) -> bool {
    pane.kind == PaneKind::Station && !pane.state.is_live()
}

pub fn reopen(state: &mut State, pane: PaneInfo) {
    open_and_enter(state, protocol::Request::Stations(Request::Reopen(pane.name)));
}

fn reopen_all(state: &mut State) {
    let stopped = state.server.panes.iter().filter(|pane| pane.state == PaneState::Stopped);
    let names: Vec<String> = stopped.map(|pane| pane.name.clone()).collect();
    state.say(match names.len() {
        0 => "No station is stopped.".to_owned(),
        count => format!("Reopening {}.", text::plural(count, "station")),
    });
    for name in names {
        let request = protocol::Request::Stations(Request::Reopen(name.clone()));
        state.request(request, move |state, reply: Result<PaneInfo, Fault>| {
            if let Err(fault) = reply {
                state.fail(format!("{name}: {fault}"));
            }
        });
    }
}

pub fn ask_to_close(state: &mut State, pane: PaneInfo) {
    let doing = pane.foreground.as_ref().map_or(pane.state.to_string(), ToString::to_string);
    let detail = match pane.state.is_live() {
        true => format!("It is {doing}. Its program, and all that it started, are ended."),
        false => "What it printed is dropped.".to_owned(),
    };
    let question = format!("Close {}?", pane.name);
    let close = |state: &mut State| {
        let closed = format!("Closed {}.", pane.name);
        let request = protocol::Request::Stations(Request::Close(pane.name));
        state.request(request, |state, reply| state.report(reply.map(|()| closed)));
    };
    state.open(Confirm::new(question, "close", close).detail(detail).detail("Its files stay."));
}
