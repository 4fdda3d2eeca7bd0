//! Ids and states that several parts of kitchen share. Plain data: nothing here does I/O.

mod env;
mod ids;
mod tokens;

pub use env::Env;
pub use ids::{BadName, Branch, CardId, ItemId, RunId, Sha};
pub use tokens::Tokens;
