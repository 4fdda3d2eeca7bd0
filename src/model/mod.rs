//! Ids and states that several parts of kitchen share. Plain data: nothing here does I/O.

pub mod access;
pub mod card;
pub mod config;
pub mod consent;
pub mod crew;
mod env;
pub mod event;
pub mod graph;
mod ids;
mod keystroke;
pub mod needs;
pub mod outcome;
mod pane;
pub mod panel;
pub mod plan;
pub mod protocol;
mod repo_names;
pub mod report;
mod screen;
pub mod spend;
pub mod splits;
pub mod station;
mod tokens;
pub mod trial;

pub use env::Env;
pub use ids::{Branch, CardId, ItemId, RunId, Sha};
pub use keystroke::{Held, Keycap, Keystroke};
pub use pane::{ContextUse, Foreground, PaneId, PaneInfo, PaneInput, PaneKind, PaneState, Unseen};
pub use repo_names::RepoNames;
pub use screen::{Cursor, Effects, Glyph, Ink, PaneSize, Pen, Row, Screen, ScreenFrame, Wants};
pub use station::StationName;
pub use tokens::Tokens;
