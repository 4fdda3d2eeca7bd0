//! The dashboard driven by keys and server events, with no terminal.

mod cards;
mod frame;
mod home;
mod run;
pub mod sample;
mod screens;
