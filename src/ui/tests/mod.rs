//! The dashboard driven by keys and server events, with no terminal.

mod cards;
mod sample;
mod screens;
