//! Local days, and the ways that people type them.

use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, Datelike, Days, FixedOffset, Local, Months, NaiveDate, NaiveTime};
use serde::Serialize;

use crate::agents::logs::Millis;
use crate::model::Env;
use crate::model::config::Config;
use crate::model::config::usage::ZoneName;
use crate::usage::history::Span;

const DAY: Millis = 24 * 60 * 60 * 1000;

#[derive(Clone, Debug)]
pub enum Zone {
    Named(ZoneName),
    System,
}

impl Zone {
    /// The config's zone, else that of `TZ`, else the system's.
    pub fn of(config: &Config, env: &Env) -> Self {
        let configured = config.usage.timezone.clone();
        configured.or_else(|| ZoneName::find(env.text("TZ")?)).map_or(Self::System, Self::Named)
    }

    /// Bytes that change when its rules do. `None` where `TZ` may lead to any file.
    pub fn rules(&self, env: &Env) -> Option<Vec<u8>> {
        match self {
            Self::Named(zone) => Some(format!("{zone:?}").into_bytes()),
            Self::System if env.get("TZ").is_some() => None,
            Self::System => Some(std::fs::read("/etc/localtime").unwrap_or_default()),
        }
    }

    pub fn time(&self, at: Millis) -> DateTime<FixedOffset> {
        let utc = DateTime::from_timestamp_millis(at).unwrap_or_default();
        match self {
            Self::Named(zone) => zone
                .offset_at(utc.timestamp())
                .map_or(utc.fixed_offset(), |offset| utc.with_timezone(&offset)),
            Self::System => utc.with_timezone(&Local).fixed_offset(),
        }
    }

    pub fn day(&self, at: Millis) -> NaiveDate {
        self.time(at).date_naive()
    }
}

/// Local days, with both ends included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Period {
    pub since: Option<NaiveDate>,
    pub until: Option<NaiveDate>,
}

impl Period {
    pub fn between(since: NaiveDate, until: NaiveDate) -> Self {
        Self { since: Some(since), until: Some(until) }
    }

    pub fn has(&self, day: NaiveDate) -> bool {
        self.since.is_none_or(|since| since <= day) && self.until.is_none_or(|until| day <= until)
    }

    /// A span that holds the period in every zone, with hours to spare.
    pub(super) fn span(&self) -> Span {
        let midnight = |day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc().timestamp_millis();
        let start = self.since.map_or(Millis::MIN, |since| midnight(since) - DAY);
        start..self.until.map_or(Millis::MAX, |until| midnight(until) + 2 * DAY)
    }
}

/// One end of a period, as typed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Day {
    On(NaiveDate),
    In(MonthName),
    Ago(u16),
}

impl Day {
    /// The days that it names.
    pub fn period(self, today: NaiveDate) -> Period {
        match self {
            Self::On(day) => Period::between(day, day),
            Self::In(month) => month.on(today).period(),
            Self::Ago(days) => Self::On(today - Days::new(days.into())).period(today),
        }
    }
}

impl FromStr for Day {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_lowercase();
        let ago = match text.as_str() {
            "today" => Some(0),
            "yesterday" => Some(1),
            other => other.strip_suffix('d').and_then(|days| days.parse().ok()),
        };
        let day = ago.map(Self::Ago).or_else(|| date(&text).map(Self::On));
        day.or_else(|| text.parse().ok().map(Self::In))
            .ok_or("write a day as 2026-09-14, 2026-09, today, yesterday, last-month or 7d (seven days ago)")
    }
}

/// A date with its year first, the one order that cannot be misread.
fn date(text: &str) -> Option<NaiveDate> {
    let text = text.replace(['/', '.'], "-");
    let form = match text.find('-') {
        Some(4) => "%Y-%m-%d",
        None if text.len() == 8 => "%Y%m%d",
        _ => return None,
    };
    NaiveDate::parse_from_str(&text, form).ok()
}

/// A month, held as its first day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Month(NaiveDate);

impl Month {
    pub fn of(day: NaiveDate) -> Self {
        Self(day - Days::new(day.day0().into()))
    }

    pub fn period(self) -> Period {
        Period::between(self.0, self.0 + Months::new(1) - Days::new(1))
    }
}

impl fmt::Display for Month {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.format("%Y-%m").fmt(f)
    }
}

/// A month, as typed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MonthName {
    Fixed(Month),
    Ago(u16),
}

impl MonthName {
    pub fn on(self, today: NaiveDate) -> Month {
        match self {
            Self::Fixed(month) => month,
            Self::Ago(months) => Month(Month::of(today).0 - Months::new(months.into())),
        }
    }
}

impl FromStr for MonthName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().to_lowercase().replace([' ', '_'], "-").as_str() {
            "this-month" => Ok(Self::Ago(0)),
            "last-month" => Ok(Self::Ago(1)),
            month => date(&format!("{month}-01"))
                .map(|first| Self::Fixed(Month(first)))
                .ok_or("write a month as 2026-09, this-month or last-month"),
        }
    }
}

/// A period, counted back from whichever day it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stretch {
    LastDays(u16),
    /// A calendar month. 0 is the one under way.
    MonthsAgo(u16),
}

impl Stretch {
    /// It ends today at the latest.
    pub(super) fn period(self, today: NaiveDate) -> Period {
        match self {
            Self::LastDays(count) => {
                Period::between(today - Days::new(count.saturating_sub(1).into()), today)
            }
            Self::MonthsAgo(months) => {
                let month = MonthName::Ago(months).on(today).period();
                Period { until: month.until.min(Some(today)), ..month }
            }
        }
    }

    /// Such as `last 30 days` or `September 2026`.
    pub(super) fn name(self, today: NaiveDate) -> String {
        match self {
            Self::LastDays(count) => format!("last {count} days"),
            Self::MonthsAgo(months) => {
                MonthName::Ago(months).on(today).0.format("%B %Y").to_string()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn days(typed: &str) -> Option<String> {
        let today = NaiveDate::from_ymd_opt(2028, 3, 2)?;
        let period = typed.parse::<Day>().ok()?.period(today);
        Some(format!("{} {}", period.since?, period.until?))
    }

    #[test]
    fn days_are_read_as_people_type_them() {
        for typed in ["2028-03-01", "20280301", "2028/3/1", " Yesterday", "1d"] {
            assert_eq!(days(typed).unwrap(), "2028-03-01 2028-03-01", "{typed}");
        }
        for typed in ["2028-02", "last-month", "Last Month"] {
            assert_eq!(days(typed).unwrap(), "2028-02-01 2028-02-29", "{typed}");
        }
    }

    #[test]
    fn a_day_that_could_be_misread_is_refused() {
        for typed in ["01/02/2028", "01-02-03", "202811", "2028", "2027-02-29", "2028-13", ""] {
            assert_eq!(days(typed), None, "{typed}");
        }
    }
}
