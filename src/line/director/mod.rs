//! The director: what a run does next, as pure functions of its state.
//!
//! An [`Event`] changes a [`Run`]. The state alone then says which [`Job`]s should be running and which
//! cards should be waiting, and the server makes that so. A restart is therefore no special case: the
//! server loads the state and asks again. Nothing here reads a clock, a file or a process.

mod advance;
mod answer;
mod budget;
mod cards;
mod contest;
mod control;
mod conversation;
mod costs;
mod event;
mod graph;
mod hints;
mod in_force;
mod jobs;
mod landing;
mod outlook;
pub mod prompt;
mod proposal;
mod questions;
mod report;
mod screen;
mod state;
mod steering;
mod storage;
#[cfg(test)]
mod tests;
mod ticket;
mod tiers;
mod trial;

pub use budget::World;
pub use cards::Asked;
pub use conversation::Conversation;
pub use costs::Costs;
pub use event::{Delivery, Event, Footing, Outcome, Progress, Refusal, Restacked, Stint};
pub use jobs::{Job, Task, admit};
pub use state::{Brief, FirstPlan, Item, Run, Step};
pub use steering::edited_item;
pub use ticket::Ticket;
