//! The dashboard.
//!
//! [`State`] is changed only by `update`, which does no I/O: it asks for effects, and `event_loop`
//! runs them. Drawing reads the state and names theme roles and actions, never colours or keys.
//!
//! # Adding a view
//!
//! A view is a file or folder with its state, its `Action` enum, an `act` function and a unit struct
//! that implements [`View`]. `run/` is an example. Its keys go in `assets/keymap/<section>.json`.
//! Then add a `mod` line and an entry in [`VIEWS`] here, a field in `state.rs`, and a line in the
//! table in `action.rs`. The same trait puts a strip, a side panel or figures on the home view.
//!
//! | To | Use |
//! |---|---|
//! | Run git or read files | `state.work(\|location\| …, \|state, result\| …)` |
//! | Ask the server | `state.request(request, \|state, reply\| …)` |
//! | Keep data current | `state.feed(\|feed\| async move { … })` in [`View::start`], with [`feed::Changes`] |
//! | Edit text in `$EDITOR` | `state.edit` |
//! | Tell the person | `state.say`, `state.fail`, `state.report` |
//! | Ask the person | `state.open` with a `Form`, `Confirm`, `Picker` or `Pager` from `layers` |
//! | Draw | `canvas.line` and `widgets`: `Border`, `Table`, `Empty`, `Scroll`, `labelled`, `bar`, `sparkline` |
//! | Honour `/` | `state.filter.admits` |
//! | Test | `snapshot::state()`, `snapshot::press` and `assert_screens!` |

#[cfg(test)]
#[macro_use]
mod snapshot;

mod action;
mod canvas;
mod cards;
mod chrome;
mod clipboard;
mod crew;
pub mod editor;
mod effect;
mod event_loop;
mod feed;
mod home;
mod keys;
mod launch;
mod layers;
mod link;
mod look;
mod mark;
mod notes;
mod notice;
pub mod pane;
mod panel;
mod repos;
mod review;
mod run;
mod screens;
mod settings;
mod state;
mod stations;
mod summons;
mod tasks;
pub mod terminal;
#[cfg(test)]
mod tests;
mod update;
mod usage;
mod view;
mod widgets;
mod worktrees;

use canvas::Canvas;
pub use event_loop::run;
pub use launch::Launch;
pub use look::ThemeFile;
use state::State;
use view::View;

/// The views, in the order of their tabs.
#[rustfmt::skip]
const VIEWS: &[&dyn View] = &[
    &home::HomeView,
    &run::RunView,
    &tasks::TasksView,
    &worktrees::WorktreesView,
    &usage::UsageView,
    &panel::PanelView,
    &notes::NotesView,
];
