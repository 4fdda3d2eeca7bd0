//! Watching panes and typing into them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Message {}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Event {}
