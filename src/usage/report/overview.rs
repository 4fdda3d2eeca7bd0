//! What the dashboard shows.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use chrono::{Days, NaiveDate, Timelike};

use super::totals::group;
use super::{Burn, By, Drivers, Period, Reporter, Row, Scope, Slice, Totals};
use crate::usage::{PlanReading, UsageError};

/// How many days a station's figures go back.
const STATION_DAYS: u16 = 30;

/// For the home view.
#[derive(Clone, Debug, PartialEq)]
pub struct Glance {
    pub today: Totals,
    /// Tokens in each hour of today so far.
    pub hours: Vec<u64>,
    pub person_seconds: u64,
    pub agent_seconds: u64,
    pub burn: Burn,
    pub plan: Vec<PlanReading>,
    worktrees: HashMap<PathBuf, Totals>,
}

impl Glance {
    /// What has been used lately in a linked worktree, if anything.
    pub fn of_worktree(&self, folder: &Path) -> Option<Totals> {
        self.worktrees.get(folder).copied()
    }
}

/// For the Usage view.
#[derive(Clone, Debug, PartialEq)]
pub struct Review {
    /// Every day of the period, with use or without.
    pub days: Vec<(NaiveDate, Totals)>,
    pub models: Vec<Row>,
    /// Without commits, so that showing it runs no git.
    pub clients: Vec<Row>,
    pub drivers: Drivers,
}

impl Reporter<'_> {
    /// The `count` days that end today.
    fn last_days(&self, count: u16) -> Scope {
        let first = self.today() - Days::new(count.saturating_sub(1).into());
        Scope { period: Period::between(first, self.today()), client: None }
    }

    pub fn glance(&self) -> Result<Glance, UsageError> {
        let (slices, today) = (self.slices(&self.last_days(STATION_DAYS))?, self.today());
        let todays = || slices.iter().filter(|slice| slice.day == today);
        let hour = |at| self.zone.time(at).hour() as usize;
        let mut hours = vec![0; hour(self.now.timestamp_millis()) + 1];
        for Slice { used, .. } in todays() {
            if let Some(sum) = hours.get_mut(hour(used.start)) {
                *sum += used.counts.tokens().total();
            }
        }
        let efforts = self.efforts(&self.last_days(1))?;
        let worktrees = group(&slices, |slice| slice.filed.worktree.as_ref()).into_iter();
        Ok(Glance {
            today: Totals::of(todays()),
            hours,
            person_seconds: efforts.values().map(|effort| effort.person_seconds).sum(),
            agent_seconds: efforts.values().map(|effort| effort.agent_seconds).sum(),
            burn: self.burn(&slices)?,
            plan: self.plan()?,
            worktrees: worktrees
                .map(|(folder, slices)| (folder.into(), Totals::of(slices)))
                .collect(),
        })
    }

    pub fn review(&self, days: u16) -> Result<Review, UsageError> {
        let scope = self.last_days(days);
        let slices = self.slices(&scope)?;
        let mut by_day = group(&slices, |slice| Some(slice.day));
        let each_day = scope.period.since.iter().flat_map(NaiveDate::iter_days).take(days.into());
        Ok(Review {
            days: each_day
                .map(|day| (day, Totals::of(by_day.remove(&day).unwrap_or_default())))
                .collect(),
            models: self.rows(&slices, By::Model)?,
            clients: self.client_rows(&slices, self.efforts(&scope)?)?,
            drivers: self.drivers_of(&scope, &slices)?,
        })
    }
}
