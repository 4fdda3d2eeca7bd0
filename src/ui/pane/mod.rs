//! Panes on the client's side: drawing a screen.

mod view;

pub use view::ScreenView;
