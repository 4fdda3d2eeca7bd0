//! Listed prices: the built-in table, an imported one over it, and the user's over both.

use std::collections::BTreeMap;
use std::path::PathBuf;

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Source;
use crate::agents::logs::{Counts, Service};
use crate::model::config::document;
use crate::model::config::usage::{Amount, Rates};
use crate::model::config::{Config, Home};
use crate::usage::UsageError;

pub const VERSION: u32 = 1;
const BUILT_IN: &str = include_str!("../../../assets/prices.toml");
pub const SEARCH_USD: f64 = 0.01;

/// A price table as it is stored.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Sheet {
    pub version: u32,
    #[schemars(with = "String")]
    pub date: NaiveDate,
    pub models: BTreeMap<String, Rates>,
}

pub fn built_in() -> Result<Sheet, UsageError> {
    Ok(document::parse(BUILT_IN, document::Toml, "the built-in price table")?)
}

pub fn imported_path(home: &Home) -> PathBuf {
    home.data_dir().join("prices.json")
}

#[derive(Clone, Debug)]
pub struct Table {
    /// The day of the newest sheet in it.
    pub date: NaiveDate,
    pub models: BTreeMap<String, (Rates, Source)>,
}

impl Table {
    pub fn load(home: &Home, config: &Config) -> Result<Self, UsageError> {
        let mut sheets = vec![(built_in()?, Source::BuiltIn)];
        let path = imported_path(home);
        if let Some(sheet) = document::read_if_present::<Sheet>(&path, document::Json)? {
            if sheet.version > VERSION {
                let file = path.display().to_string();
                return Err(UsageError::TooNew { file, found: sheet.version, known: VERSION });
            }
            sheets.push((sheet, Source::Imported));
        }
        // An upgrade's newer table comes before an old import.
        sheets.sort_by_key(|(sheet, _)| sheet.date);
        let mut table = Self { date: NaiveDate::MIN, models: BTreeMap::new() };
        for (sheet, source) in sheets {
            table.date = sheet.date;
            table.extend(&sheet.models, source);
        }
        table.extend(&config.usage.prices, Source::Config);
        Ok(table)
    }

    fn extend(&mut self, models: &BTreeMap<String, Rates>, source: Source) {
        let entries = models.iter().map(|(name, rates)| (name.to_lowercase(), (*rates, source)));
        let entries: BTreeMap<_, _> = entries.collect();
        // A dated id is found first, and would outrank this table's price for the model.
        self.models.retain(|name, _| !entries.contains_key(&plain_name(name)));
        self.models.extend(entries);
    }

    /// A model's rates. A model that only looks like a listed one has none.
    pub fn find(&self, model: &str) -> Option<&(Rates, Source)> {
        self.models.get(&model.to_lowercase()).or_else(|| self.models.get(&plain_name(model)))
    }

    /// The listed model with the highest version in the family that `model` names.
    pub fn newest_like(&self, model: &str) -> Option<&str> {
        let name = plain_name(model);
        let family = name.split('-').rfind(|word| word.starts_with(char::is_alphabetic))?;
        let version = |name: &&String| -> Vec<u32> {
            name.split(['-', '.']).filter_map(|part| part.parse().ok()).collect()
        };
        let relatives =
            self.models.keys().filter(|name| name.split('-').any(|word| word == family));
        relatives.max_by_key(version).map(String::as_str)
    }
}

/// A model's id as its maker writes it: without the host's prefix and revision, the release date or
/// the window's size, and in a Claude id with the family first and no dots.
pub fn plain_name(model: &str) -> String {
    let lower = model.to_lowercase();
    let mut name = lower.rsplit('/').next().unwrap_or(&lower);
    // As in `us.anthropic.`. Where a dot is part of a version, a digit comes before it.
    while let Some((host, rest)) = name.split_once('.')
        && !host.contains(char::is_numeric)
    {
        name = rest;
    }
    let name = name.split(['@', '[']).next().unwrap_or(name);
    let Some((_, claude)) = name.split_once("claude-") else { return undated(name).to_owned() };
    let is_revision = |ending: &str| ending.starts_with(char::is_numeric);
    let claude = claude.rsplit_once("-v").filter(|it| is_revision(it.1)).map_or(claude, |it| it.0);
    let mut words: Vec<&str> = undated(claude).split(['-', '.']).collect();
    // Ids before Claude 4 do have their version first.
    if words[0].parse::<u8>().is_ok_and(|version| version >= 4) {
        words.sort_by_key(|word| word.starts_with(char::is_numeric));
    }
    words.pop_if(|last| *last == "0");
    format!("claude-{}", words.join("-"))
}

fn undated(name: &str) -> &str {
    let undated = [("-%Y%m%d", 9), ("-%Y-%m-%d", 11)].iter().find_map(|(form, length)| {
        let (rest, date) = name.split_at_checked(name.len().checked_sub(*length)?)?;
        NaiveDate::parse_from_str(date, form).is_ok().then_some(rest)
    });
    undated.unwrap_or(name)
}

/// Dollars per million tokens, in the order of [`Counts::by_kind`].
pub fn per_million(rates: &Rates) -> [f64; 5] {
    let write = rates.cache_write.unwrap_or(rates.input);
    let write_1h = rates.cache_write_1h.unwrap_or(write);
    [rates.input, rates.output, write, write_1h, rates.cache_read.unwrap_or(rates.input)]
        .map(Amount::get)
}

/// What `counts` cost. `is_long` says that every request in them had a long prompt.
pub fn cost(rates: &Rates, counts: &Counts, service: Service, is_long: bool) -> f64 {
    let factor =
        |applies, factor: Option<Amount>| factor.filter(|_| applies).map_or(1.0, Amount::get);
    let input = factor(is_long, rates.long_context.map(|long| long.input));
    let output = factor(is_long, rates.long_context.map(|long| long.output));
    let tiers = [input, output, input, input, input];
    let kinds = counts.by_kind().into_iter().zip(per_million(rates)).zip(tiers);
    let tokens: f64 = kinds.map(|((count, rate), tier)| count * rate * tier).sum();
    let service = factor(service.fast, rates.fast) * factor(service.us_only, rates.us_only);
    tokens * service / 1e6 + counts.searches as f64 * SEARCH_USD
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Env;

    fn table() -> Table {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::from_env(&Env::default().with("HOME", folder.path())).unwrap();
        Table::load(&home, &Config::default()).unwrap()
    }

    #[test]
    fn hosts_dress_a_name_without_changing_its_price() {
        let table = table();
        for name in [
            "claude-haiku-4-5-20251001",
            "Claude-Haiku-4-5[1m]",
            "anthropic/claude-haiku-4-5",
            "us.anthropic.claude-haiku-4-5-20251001-v1:0",
            "claude-haiku-4-5@20251001",
            "vertex_ai/claude-haiku-4-5@default",
            "global.anthropic.claude-haiku-4-5-v1",
            "aws.claude-haiku-4-5",
            "databricks-claude-haiku-4-5",
            "claude-haiku-4.5",
            "anthropic/claude-4.5-haiku-20251001",
        ] {
            assert_eq!(table.find(name), table.models.get("claude-haiku-4-5"), "{name}");
        }
        for name in
            ["gpt-5-2025-08-07", "openai.gpt-5.4", "claude-opus-4-0", "models/gemini-2.5-pro"]
        {
            assert!(table.find(name).is_some(), "{name}");
        }
        for name in [
            "claude-opus-5-9",
            "gpt-5-pro",
            "gpt-5-4",
            "claude-opus-4.6-fast",
            "gpt-5:free",
            "claude-",
        ] {
            assert!(table.find(name).is_none(), "{name}");
        }
    }

    #[test]
    fn a_family_has_a_newest_member() {
        let table = table();
        assert_eq!(table.newest_like("opus"), Some("claude-opus-5-6"));
        assert_eq!(table.newest_like("claude-sonnet-9-1[1m]"), Some("claude-sonnet-5-6"));
        assert_eq!(table.newest_like("gpt-9-astra"), Some("gpt-6.3-astra"));
        assert_eq!(table.newest_like("llama3"), None);
    }
}
