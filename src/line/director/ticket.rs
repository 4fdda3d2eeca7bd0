//! Telling the present step from those that it replaced.

use serde::{Deserialize, Serialize};

/// Names one step of a run. A result that comes back under an old ticket is ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Ticket(pub(super) u32);
