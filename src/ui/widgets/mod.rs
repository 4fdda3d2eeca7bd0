//! The parts that every view is made of, so that all of them look and behave alike.

mod empty;
mod field;
mod gauge;
mod panel;
mod scroll;
mod selection;
mod table;
mod wrap;

pub use empty::Empty;
pub use field::Field;
pub use gauge::{bar, sparkline};
pub use panel::{Panel, dotted, popup};
pub use scroll::Scroll;
pub use selection::{Keyed, Selection};
pub use table::{Column, Table};
pub use wrap::{hanging, labelled, wrap};
