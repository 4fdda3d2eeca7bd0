//! Other programs: running them to a deadline, and finding and ending the ones that kitchen started.

mod leader;
mod mark;
mod run;
mod strangers;
mod table;
mod version;

pub use leader::Leader;
pub use mark::Mark;
pub use run::{Program, RunError, command, find_program, output};
pub use table::{
    Descent, descent, end_marked, end_marked_in, folder_of, is_alive, name_of, wait_for_marked,
};
pub use version::Version;
