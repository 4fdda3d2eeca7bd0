//! Panes on the client's side: drawing a screen, typing into it, and reading its history.

mod bar;
pub mod history;
mod live;
mod reader;
#[cfg(test)]
mod tests;
mod transcript;
mod view;

use serde::Deserialize;

pub use live::{attach, enter};
pub use reader::Reader;
pub use view::ScreenView;

/// The few keys that a pane's program does not get.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    History,
    Leave,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reading {
    Search,
    Older,
    Newer,
    Select,
    SelectLines,
    Left,
    Right,
    PreviousWord,
    NextWord,
    WordEnd,
    LineStart,
    LineEnd,
    Top,
    PageUp,
    PageDown,
    Copy,
    Close,
}
