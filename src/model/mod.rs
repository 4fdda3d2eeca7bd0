//! Ids and states that several parts of kitchen share. Plain data: nothing here does I/O.

pub mod card;
mod env;
mod ids;
pub mod outcome;
pub mod plan;
pub mod report;
pub mod spend;
mod tokens;

pub use env::Env;
pub use ids::{BadName, Branch, CardId, ItemId, RunId, Sha};
pub use tokens::Tokens;
