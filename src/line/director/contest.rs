//! What a run that is a trial remembers.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::line::trial::Cases;
use crate::model::plan;
use crate::model::trial::Terms;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Trial {
    pub terms: Terms,
    pub cases: Cases,
    /// The planner's, for the first so many cases.
    pub(super) drafts: Vec<Draft>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Draft {
    pub(super) items: Vec<plan::Item>,
    /// How many of the run's planner calls had been made when it was done.
    pub(super) calls: usize,
}

/// An item's place in its trial.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Entry {
    pub(super) case: usize,
    pub(super) contestant: usize,
    pub(super) began: Option<DateTime<Utc>>,
    pub(super) ended: Option<DateTime<Utc>>,
}

impl Entry {
    pub(super) fn begin(&mut self, now: DateTime<Utc>) {
        self.began.get_or_insert(now);
    }
}
