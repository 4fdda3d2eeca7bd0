//! Requests about stations.

use serde::{Deserialize, Serialize};

/// Each variant's comment names its reply.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {}
