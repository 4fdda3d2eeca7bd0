//! A terminal for one program: the PTY, the emulator, and the encoding of keys and the mouse.
//!
//! Only this module knows `alacritty_terminal` and `portable_pty`. What a program prints is
//! untrusted: it comes out as rows of printable text, in bounded memory.

mod emulator;
mod grids;
mod handler;
mod history;
mod input;
mod keys;
mod log;
mod modes;
mod packed;
mod palette;
mod pty;
mod replay;
mod replies;
mod rows;
mod sieve;
mod tail;
#[cfg(test)]
pub mod tests;
mod widths;

pub use emulator::{Emulator, Settings};
pub use log::Log;
pub use pty::{Child, PaneError, Pty};
pub use tail::Tail;
