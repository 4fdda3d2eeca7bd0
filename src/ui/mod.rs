//! The dashboard.

pub mod pane;
