//! Reports. Usage is filed and priced here, and not when it is stored, so a change to `[[repos]]` or to a
//! price applies to all of the past.

mod answers;
mod budget;
mod calendar;
mod commits;
mod drivers;
mod facts;
mod filing;
mod grouping;
mod overview;
mod rows;
mod summary;
mod time;
mod totals;

use std::collections::BTreeSet;
use std::rc::Rc;

pub use budget::Budget;
use calendar::Zone;
pub use calendar::{Day, Month, MonthName, Period, Stretch};
use chrono::{DateTime, NaiveDate, Utc};
pub use drivers::{Burn, Drivers, PlanChange};
pub use facts::Sheet;
use filing::{Filed, Filing};
pub use grouping::{By, Grouping};
pub use overview::{Glance, Review};
pub use rows::{Extras, Origin, Report, Row};
use serde::Serialize;
use time::Stint;
pub use time::{Time, hours};
pub use totals::Totals;

use super::history::Quarter;
use super::price::{Cost, Pricer, Source};
use super::{History, Prices, UsageError};
use crate::model::Env;
use crate::model::config::Config;

/// What a report covers.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub period: Period,
    /// As [`Reporter::client`] spells it.
    pub client: Option<String>,
}

impl Scope {
    fn has(&self, day: NaiveDate, filed: &Filed) -> bool {
        self.period.has(day) && self.has_client(&filed.client)
    }

    fn has_client(&self, client: &str) -> bool {
        self.client.as_ref().is_none_or(|only| only == client)
    }
}

/// A quarter of an hour's use, filed and priced.
struct Slice {
    pub used: Quarter,
    pub day: NaiveDate,
    pub filed: Rc<Filed>,
    pub cost: Option<Cost>,
}

/// The tokens and the time in some scope.
struct Work {
    slices: Vec<Slice>,
    stints: Vec<Stint>,
}

impl Work {
    fn repos(&self) -> impl Iterator<Item = &str> {
        let filed =
            self.slices.iter().map(|it| &it.filed).chain(self.stints.iter().map(|it| &it.filed));
        filed.map(|filed| filed.repo.as_str())
    }
}

/// What a reader must know about a report's costs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Pricing {
    pub unpriced_models: BTreeSet<String>,
    pub logged_models: BTreeSet<String>,
    pub derived_models: BTreeSet<String>,
    cost_basis: &'static str,
    pub prices_date: NaiveDate,
}

impl Pricing {
    /// The sentences that go under a table of costs.
    pub fn notes(&self) -> Vec<String> {
        let listed = [
            ("At the CLI's own logged cost", &self.logged_models),
            ("At rates derived from the CLI's logged costs", &self.derived_models),
            ("Unpriced, and left out of the costs marked +", &self.unpriced_models),
        ];
        let listed =
            listed.into_iter().filter(|(_, models)| !models.is_empty()).map(|(what, models)| {
                format!(
                    "{what}: {}.",
                    models.iter().map(String::as_str).collect::<Vec<_>>().join(", ")
                )
            });
        let basis = format!("Costs are API-equivalent, at the prices of {}.", self.prices_date);
        std::iter::once(basis).chain(listed).collect()
    }
}

/// One consistent view of the history, as of `now`.
pub struct Reporter<'a> {
    history: &'a History,
    config: &'a Config,
    env: &'a Env,
    prices: Prices,
    filing: Filing<'a>,
    zone: Zone,
    now: DateTime<Utc>,
    one_view: rusqlite::Transaction<'a>,
}

impl<'a> Reporter<'a> {
    pub fn new(
        history: &'a History,
        config: &'a Config,
        env: &'a Env,
        now: DateTime<Utc>,
    ) -> Result<Self, UsageError> {
        Ok(Self {
            one_view: history.db.unchecked_transaction()?,
            prices: Prices::with_history(history, config)?,
            filing: Filing::new(history, config)?,
            zone: Zone::of(config, env),
            history,
            config,
            env,
            now,
        })
    }

    pub fn today(&self) -> NaiveDate {
        self.zone.day(self.now.timestamp_millis())
    }

    /// A client's name as the config spells it.
    pub fn client(&self, typed: &str) -> Result<String, UsageError> {
        self.filing.client_named(typed)
    }

    fn work(&self, scope: &Scope) -> Result<Work, UsageError> {
        let all = self.unpriced(scope.period)?;
        Ok(Work { stints: self.stints(scope, &all)?, slices: self.price(scope, all)? })
    }

    /// In order of time.
    fn slices(&self, scope: &Scope) -> Result<Vec<Slice>, UsageError> {
        self.price(scope, self.unpriced(scope.period)?)
    }

    /// Every client's, in the period and some hours around it.
    fn unpriced(&self, period: Period) -> rusqlite::Result<Vec<Slice>> {
        self.history.quarters(&period.span(), |used| {
            let (day, filed) = (self.zone.day(used.start), self.filing.thread(used.thread)?);
            Ok(Slice { used, day, filed, cost: None })
        })
    }

    fn price(&self, scope: &Scope, mut slices: Vec<Slice>) -> Result<Vec<Slice>, UsageError> {
        slices.retain(|slice| scope.has(slice.day, &slice.filed));
        let mut pricer = Pricer::new(&self.prices, self.history);
        for Slice { used, filed, cost, .. } in &mut slices {
            *cost = pricer.cost(used, &filed.thread.conversation)?;
        }
        Ok(slices)
    }

    fn pricing(&self, slices: &[Slice]) -> Pricing {
        let models = |holds: fn(&Option<Cost>) -> bool| {
            slices
                .iter()
                .filter(|slice| holds(&slice.cost))
                .map(|slice| slice.used.model.to_string())
                .collect()
        };
        Pricing {
            unpriced_models: models(|cost| cost.is_none_or(|cost| cost.coverage < 1.0)),
            logged_models: models(|cost| cost.is_some_and(|cost| cost.source == Source::Logged)),
            derived_models: models(|cost| cost.is_some_and(|cost| cost.source == Source::Derived)),
            cost_basis: "api_equivalent",
            prices_date: self.prices.date(),
        }
    }
}
