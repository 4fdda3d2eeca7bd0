//! What a run remembers of its holds and budgets.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::Ticket;
use crate::model::outcome::Hold;

/// How the world stands for one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Outlook {
    /// Holds every agent.
    pub(super) wait: Option<Hold>,
    /// Holds new workers.
    pub(super) window: Option<Hold>,
    /// The day whose budget is used up, and how far that budget stood.
    pub(super) day_reached: Option<(NaiveDate, f64)>,
    /// Holds every job.
    #[serde(default)]
    pub(super) machine: Option<Hold>,
    /// The job that the machine last held.
    #[serde(default)]
    pub(super) held: Option<Ticket>,
}

/// What the person has allowed beyond the settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Raises {
    pub run: f64,
    pub day: Option<(NaiveDate, f64)>,
    pub ignores_window: bool,
    /// Each model that has used tokens with no known price, and whether it may go on so.
    #[serde(default)]
    pub unpriced: BTreeMap<String, bool>,
}
