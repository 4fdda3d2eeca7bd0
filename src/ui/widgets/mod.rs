//! The parts that every view is made of, so that all of them look and behave alike.

mod bands;
mod border;
mod empty;
mod field;
mod gauge;
mod scroll;
mod selection;
mod table;
mod wrap;

pub use bands::bands;
pub use border::{Border, dotted, popup};
pub use empty::Empty;
pub use field::Field;
pub use gauge::{bar, sparkline};
pub use scroll::Scroll;
pub use selection::{Keyed, Selection};
pub use table::{Column, Table};
pub use wrap::{hanging, labelled, wrap};
