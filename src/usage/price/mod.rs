//! The price book. Every cost is what the tokens would cost through the API.
//!
//! A listed price comes first. For any other model, the cost that its CLI logged is used where there
//! is one, then rates derived from such costs. What remains is unpriced, which is never free.

mod derive;
mod litellm;
mod table;

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use chrono::NaiveDate;
use derive::Derived;
pub use litellm::import_litellm;
use serde::Serialize;
use table::Table;
pub(super) use table::plain_name;

use super::history::{Bill, Quarter, Requests};
use super::{History, UsageError};
use crate::agents::logs::{Counts, Service};
use crate::model::Tokens;
use crate::model::config::usage::Rates;
use crate::model::config::{Config, Home};

/// The usual ratios between the rates. They only spread a logged cost over its conversation's days.
/// Not every bill tells the two kinds of cache write apart, so neither does this.
const SPREAD: [f64; 5] = [1.0, 5.0, 1.25, 1.25, 0.1];

/// Where a price comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    BuiltIn,
    Imported,
    Config,
    /// The CLI's own figure for that conversation.
    Logged,
    /// Worked out from the CLI's figures for other conversations.
    Derived,
}

impl Source {
    pub fn name(self) -> &'static str {
        match self {
            Self::BuiltIn => "built in",
            Self::Imported => "imported",
            Self::Config => "config",
            Self::Logged => "logged",
            Self::Derived => "derived",
        }
    }
}

/// One model's rates in dollars per million tokens. A derived model may have only some.
#[derive(Clone, Debug, Serialize)]
pub struct Listing {
    pub model: String,
    pub source: Source,
    pub input: Option<f64>,
    pub output: Option<f64>,
    pub cache_write: Option<f64>,
    pub cache_write_1h: Option<f64>,
    pub cache_read: Option<f64>,
}

/// What some usage cost.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub usd: f64,
    pub source: Source,
    /// The part that was for reading the cache, where that rate is known.
    pub reread_usd: Option<f64>,
    /// The share of the tokens that `usd` pays for: under 1 once a conversation outgrows its bill.
    pub coverage: f64,
}

/// What the CLI's own figures say about an unlisted model.
#[derive(Clone, Debug)]
struct Learned {
    derived: Option<Derived>,
    /// Each conversation's largest bill.
    bills: HashMap<String, Bill>,
}

#[derive(Clone, Debug)]
pub struct Prices {
    table: Table,
    learned: BTreeMap<String, Learned>,
}

impl Prices {
    pub fn load(home: &Home, config: &Config) -> Result<Self, UsageError> {
        Self::with_history(&History::open(home)?, config)
    }

    pub fn with_history(history: &History, config: &Config) -> Result<Self, UsageError> {
        let table = Table::load(&history.home, config)?;
        let mut bills = BTreeMap::<String, Vec<Bill>>::new();
        for model in history.billed_models()?.iter().filter(|model| table.find(model).is_none()) {
            bills.entry(plain_name(model)).or_default().extend(history.bills(model)?);
        }
        let learned =
            bills.into_iter().map(|(model, bills)| (model, Learned::from(bills))).collect();
        Ok(Self { table, learned })
    }

    /// The prices that do not come from the history.
    pub(super) fn listed(&self) -> &impl std::fmt::Debug {
        &self.table
    }

    /// The day that the listed prices are from.
    pub fn date(&self) -> NaiveDate {
        self.table.date
    }

    /// The cost in dollars of a whole agent call's token sums, or `None` if `model` is unpriced.
    ///
    /// Sums do not show how long each prompt was, so no long-context rate applies.
    pub fn cost(&self, model: &str, tokens: &Tokens) -> Option<f64> {
        self.cost_of(model, &Counts::split(tokens, 0))
    }

    pub(super) fn cost_of(&self, model: &str, counts: &Counts) -> Option<f64> {
        match self.table.find(model) {
            Some((rates, _)) => Some(table::cost(rates, counts, Service::default(), false)),
            None => self.derived(model)?.cost(counts),
        }
    }

    /// As [`Self::cost`], with the surcharges that only a log shows.
    pub(super) fn cost_of_requests(&self, requests: &Requests) -> Option<f64> {
        let Requests { model, service, prompt, counts } = requests;
        let Some((rates, _)) = self.table.find(model) else { return self.cost_of(model, counts) };
        let is_long = rates.long_context.is_some_and(|tier| *prompt > tier.above.into());
        Some(table::cost(rates, counts, *service, is_long))
    }

    /// The model whose prices stand for `model` in an estimate, which must then name it.
    ///
    /// That is `model` itself if it has a price for every kind of token, and otherwise the newest
    /// listed one of its family. An alias such as `opus` names a family.
    pub fn yardstick<'a>(&'a self, model: &'a str) -> Option<&'a str> {
        let is_derived =
            self.derived(model).is_some_and(|derived| !derived.per_million().contains(&None));
        if is_derived || self.table.find(model).is_some() {
            Some(model)
        } else {
            self.table.newest_like(model)
        }
    }

    pub fn listings(&self) -> Vec<Listing> {
        let listed = self.table.models.iter();
        let listed = listed
            .map(|(model, (rates, source))| (model, *source, table::per_million(rates).map(Some)));
        let learned = self.learned.iter().map(|(model, learned)| {
            match learned.derived.as_ref().map(Derived::per_million) {
                Some(rates) if rates != [None; 5] => (model, Source::Derived, rates),
                _ => (model, Source::Logged, [None; 5]),
            }
        });
        let listing = |(model, source, rates): (&String, _, [Option<f64>; 5])| {
            let [input, output, cache_write, cache_write_1h, cache_read] =
                rates.map(|rate| rate.map(|rate| (rate * 1e4).round() / 1e4));
            Listing {
                model: model.clone(),
                source,
                input,
                output,
                cache_write,
                cache_write_1h,
                cache_read,
            }
        };
        listed.chain(learned).map(listing).collect()
    }

    fn derived(&self, model: &str) -> Option<&Derived> {
        self.learned.get(&plain_name(model))?.derived.as_ref()
    }
}

impl From<Vec<Bill>> for Learned {
    fn from(mut bills: Vec<Bill>) -> Self {
        let itemized = bills.iter().filter(|bill| bill.is_itemized);
        let derived =
            Derived::from_bills(&itemized.map(|bill| (bill.counts, bill.usd)).collect::<Vec<_>>());
        bills.sort_by(|a, b| a.usd.total_cmp(&b.usd));
        Self {
            derived,
            bills: bills.into_iter().map(|bill| (bill.conversation.clone(), bill)).collect(),
        }
    }
}

/// Prices the quarters of one report, remembering what it has looked up.
pub(super) struct Pricer<'a> {
    prices: &'a Prices,
    history: &'a History,
    listed: BTreeMap<Rc<str>, Option<&'a (Rates, Source)>>,
    /// All that a conversation has used, by model.
    used: HashMap<String, Vec<(String, Counts)>>,
}

impl<'a> Pricer<'a> {
    pub fn new(prices: &'a Prices, history: &'a History) -> Self {
        Self { prices, history, listed: BTreeMap::new(), used: HashMap::new() }
    }

    pub fn cost(
        &mut self,
        quarter: &Quarter,
        conversation: &str,
    ) -> rusqlite::Result<Option<Cost>> {
        let listed = self.listed.entry(quarter.model.clone());
        if let Some((rates, source)) =
            *listed.or_insert_with_key(|model| self.prices.table.find(model))
        {
            return self.listed_cost(quarter, rates, *source).map(Some);
        }
        let derived = self.prices.derived(&quarter.model);
        let reread_usd = derived.and_then(|derived| derived.cost(&rereads(&quarter.counts)));
        let cost = |source, (usd, coverage)| Cost { usd, source, reread_usd, coverage };
        let logged = match quarter.logged_usd {
            Some(usd) => Some((usd, 1.0)),
            None => self.share_of_bill(quarter, conversation)?,
        };
        // Bills say nothing of surcharges, so derived rates hold only without them.
        let derived = derived.filter(|_| quarter.service == Service::default());
        Ok(match (logged, derived.and_then(|derived| derived.cost(&quarter.counts))) {
            (Some(logged @ (_, 1.0..)), _) | (Some(logged), None) => {
                Some(cost(Source::Logged, logged))
            }
            (_, derived) => derived.map(|usd| cost(Source::Derived, (usd, 1.0))),
        })
    }

    fn listed_cost(
        &self,
        quarter: &Quarter,
        rates: &Rates,
        source: Source,
    ) -> rusqlite::Result<Cost> {
        let long = match rates.long_context {
            Some(tier) if quarter.largest_prompt > tier.above.into() => {
                self.history.above(quarter, tier.above)?
            }
            _ => Counts::default(),
        };
        let usual = quarter.counts.beyond(&long);
        let cost = |usual, long| {
            table::cost(rates, &usual, quarter.service, false)
                + table::cost(rates, &long, quarter.service, true)
        };
        let reread_usd = Some(cost(rereads(&usual), rereads(&long)));
        Ok(Cost { usd: cost(usual, long), source, reread_usd, coverage: 1.0 })
    }

    /// A quarter's part of its conversation's bill, and how much of the quarter that covers.
    ///
    /// A fork's bill includes its parent's tokens, so the fork takes only its own share of it.
    fn share_of_bill(
        &mut self,
        quarter: &Quarter,
        conversation: &str,
    ) -> rusqlite::Result<Option<(f64, f64)>> {
        let model = plain_name(&quarter.model);
        let bill =
            self.prices.learned.get(&model).and_then(|learned| learned.bills.get(conversation));
        let Some(bill) = bill else { return Ok(None) };
        if !self.used.contains_key(conversation) {
            self.used.insert(conversation.to_owned(), self.history.used_by(conversation)?);
        }
        let mut used = Counts::default();
        for (_, counts) in
            self.used[conversation].iter().filter(|(name, _)| plain_name(name) == model)
        {
            used += *counts;
        }
        let weight = |counts: &Counts| -> f64 {
            counts.by_kind().iter().zip(SPREAD).map(|(count, weight)| count * weight).sum()
        };
        let (billed, used) = (weight(&bill.counts), weight(&used));
        let whole = billed.max(used);
        Ok((billed > 0.0).then(|| (bill.usd * weight(&quarter.counts) / whole, billed / whole)))
    }
}

fn rereads(counts: &Counts) -> Counts {
    Counts { read: counts.read, ..Counts::default() }
}
