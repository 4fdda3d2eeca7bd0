//! What agents cost.

use std::collections::BTreeMap;
use std::fmt;
use std::iter::Sum;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::Tokens;
use crate::system::text;

/// A job in a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Planner,
    Mechanical,
    Builder,
    Reviewer,
}

impl Role {
    pub fn is_a_worker(self) -> bool {
        matches!(self, Self::Mechanical | Self::Builder)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Planner => "planner",
            Self::Mechanical => "mechanical",
            Self::Builder => "builder",
            Self::Reviewer => "reviewer",
        }
    }
}

/// One model's share of an agent call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ModelUse {
    #[serde(flatten)]
    pub tokens: Tokens,
    /// `None` when the model has no price.
    pub cost_usd: Option<f64>,
}

/// One launch of an agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Call {
    pub role: Role,
    pub at: DateTime<Utc>,
    /// By model id. Empty when the agent reported nothing.
    pub models: BTreeMap<String, ModelUse>,
}

/// A sum over agent calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spend {
    #[serde(flatten)]
    pub tokens: Tokens,
    /// API-equivalent, over the calls whose cost is known. `None` when there is no such call.
    pub cost_usd: Option<f64>,
    pub calls: usize,
    /// Calls whose cost is not known, or not all of it.
    pub unpriced_calls: usize,
}

impl<'a> Sum<&'a Call> for Spend {
    fn sum<I: Iterator<Item = &'a Call>>(calls: I) -> Self {
        let mut spend = Self::default();
        for call in calls {
            let priced =
                !call.models.is_empty() && call.models.values().all(|used| used.cost_usd.is_some());
            spend.calls += 1;
            spend.unpriced_calls += usize::from(!priced);
            for used in call.models.values() {
                spend.tokens += used.tokens;
                if let Some(cost) = used.cost_usd {
                    *spend.cost_usd.get_or_insert(0.0) += cost;
                }
            }
        }
        spend
    }
}

impl Spend {
    /// The cost, with a `+` when part of it is unknown.
    pub fn cost(&self) -> String {
        match self.cost_usd {
            Some(cost) if self.unpriced_calls > 0 => format!("{}+", text::dollars(cost)),
            Some(cost) => text::dollars(cost),
            None if self.calls == 0 => "none".to_owned(),
            None => "unknown".to_owned(),
        }
    }
}

impl fmt::Display for Spend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tokens.total() {
            0 => f.write_str(&self.cost()),
            total if self.cost_usd.is_none() => write!(f, "{} tok · no price", text::tokens(total)),
            total => write!(f, "{} tok · {}", text::tokens(total), self.cost()),
        }
    }
}

/// How much of one of a subscription's windows is used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PlanWindow {
    /// `five_hour` or `seven_day`.
    pub name: String,
    /// From 0 to 1.
    pub used: f64,
    pub resets: DateTime<Utc>,
}
