//! The price book. Every cost is what the tokens would cost through the API.

mod table;

use serde::Serialize;

use super::UsageError;
use super::counts::{Counts, Service};
use crate::config::{Config, Home};
use crate::model::Tokens;
use table::Table;

/// Where a price comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    BuiltIn,
    Imported,
    Config,
}

#[derive(Clone, Debug)]
pub struct Prices {
    table: Table,
}

impl Prices {
    pub fn load(home: &Home, config: &Config) -> Result<Self, UsageError> {
        Ok(Self { table: Table::load(home, config)? })
    }

    /// The cost in dollars of a whole agent call's token sums, or `None` if `model` is unpriced.
    ///
    /// Sums do not show how long each prompt was, so no long-context rate applies.
    pub fn cost(&self, model: &str, tokens: &Tokens) -> Option<f64> {
        let (rates, _) = self.table.find(model)?;
        Some(table::cost(rates, &Counts::split(tokens, 0), Service::default(), false))
    }

    /// The model whose prices stand for `model` in an estimate, which must then name it.
    ///
    /// That is `model` itself if it has a price for every kind of token, and otherwise the newest
    /// listed one of its family. An alias such as `opus` names a family.
    pub fn yardstick<'a>(&'a self, model: &'a str) -> Option<&'a str> {
        self.table.find(model).map(|_| model).or_else(|| self.table.newest_like(model))
    }
}
