//! A trial as people and scripts see it: who was tried on which commits, and what that shows.

use std::collections::BTreeMap;
use std::str::FromStr;

use chrono::{DateTime, Utc};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::config::roles::{AgentKind, RoleSettings};
use super::plan::Tier;
use super::{RunId, Sha};
use crate::system::text;

pub const CASE_LIMIT: usize = 100;
pub const CONTESTANT_LIMIT: usize = 10;
/// With fewer cases than this, one more solved would move a rate by over five points.
const ENOUGH_CASES: usize = 20;
/// The normal quantile of a 95% interval.
const Z: f64 = 1.96;

/// What the person asks for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Terms {
    pub commits: usize,
    pub contestants: Vec<Contestant>,
    pub has_planner: bool,
}

/// A tier, or an agent that stands in for the builder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Contestant {
    pub name: String,
    pub tier: Tier,
    pub role: Option<RoleSettings>,
}

impl Contestant {
    /// Whether it is the strong model alone, with no planner or reviewer.
    pub fn is_baseline(&self) -> bool {
        self.tier == Tier::Opus
    }
}

impl FromStr for Contestant {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let typed = typed.trim();
        if let Ok(tier) = <Tier as ValueEnum>::from_str(typed, true) {
            return Ok(Self { name: tier.name().to_owned(), tier, role: None });
        }
        let (agent, rest) = typed.split_once(':').unwrap_or((typed, ""));
        let agent = AgentKind::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(agent));
        let agent = agent.filter(|_| !rest.is_empty()).ok_or(
            "give haiku, sonnet or opus; AGENT:MODEL, such as codex:gpt-5; or command:PROGRAM",
        )?;
        let role = match agent {
            AgentKind::Command | AgentKind::Acp => {
                let command = shlex::split(rest).ok_or("a quote is not closed")?;
                RoleSettings { agent, command, ..RoleSettings::default() }
            }
            _ => RoleSettings { agent, model: Some(rest.to_owned()), ..RoleSettings::default() },
        };
        Ok(Self { name: typed.to_owned(), tier: Tier::Sonnet, role: Some(role) })
    }
}

/// This is the JSON of `kitchen trial`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrialReport {
    pub run: RunId,
    pub started: DateTime<Utc>,
    /// One for each commit and contestant.
    pub cases: Vec<Attempt>,
    pub tiers: BTreeMap<String, Score>,
    /// How many commits were no case, by the reason.
    pub passed_over: BTreeMap<String, usize>,
    /// How many cases the planner wrote no item for.
    pub unplanned: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub commit: Sha,
    pub subject: String,
    /// The contestant's name.
    pub tier: String,
    /// `None` where it was cut short by something else than its own work.
    pub solved: Option<bool>,
    /// With the whole of the case's planning, as if this contestant had been the only one.
    pub cost_usd: Option<f64>,
    pub seconds: Option<i64>,
    pub reviewer_passed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub model: String,
    /// Those with a result.
    pub cases: usize,
    pub solved: usize,
    /// Wilson's 95% interval for the share solved.
    pub interval: Option<[f64; 2]>,
    pub cost_usd: Option<f64>,
    pub cost_per_solved_usd: Option<f64>,
    /// For a case, on average.
    pub seconds: Option<i64>,
    pub reviewer_passed: usize,
    /// Of those, the changes that the commit's own tests failed.
    pub reviewer_passed_wrong: usize,
    /// For each solved case, against the baseline.
    pub saving_percent: Option<f64>,
}

impl Score {
    pub fn of<'a>(model: String, attempts: impl Iterator<Item = &'a Attempt>) -> Self {
        let ended: Vec<&Attempt> = attempts.filter(|it| it.solved.is_some()).collect();
        let count = |holds: fn(&Attempt) -> bool| ended.iter().filter(|it| holds(it)).count();
        let (cases, solved) = (ended.len(), count(|it| it.solved == Some(true)));
        let cost_usd =
            ended.iter().map(|it| it.cost_usd).sum::<Option<f64>>().filter(|_| cases > 0);
        let seconds: Option<i64> = ended.iter().map(|it| it.seconds).sum();
        Self {
            model,
            cases,
            solved,
            interval: (cases > 0).then(|| wilson(solved, cases)),
            cost_usd,
            cost_per_solved_usd: cost_usd.filter(|_| solved > 0).map(|cost| cost / solved as f64),
            seconds: seconds.and_then(|all| all.checked_div(cases as i64)),
            reviewer_passed: count(|it| it.reviewer_passed),
            reviewer_passed_wrong: count(|it| it.reviewer_passed && it.solved == Some(false)),
            saving_percent: None,
        }
    }

    /// Under [`TrialReport::HEADINGS`].
    pub fn cells(&self, name: &str) -> Vec<String> {
        let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "-".to_owned());
        let range = |[low, high]: [f64; 2]| format!("{:.0}-{:.0}%", low * 100.0, high * 100.0);
        let reviewed = self.reviewer_passed > 0;
        vec![
            name.to_owned(),
            format!("{}/{}", self.solved, self.cases),
            or_dash(self.interval.map(range)),
            or_dash(self.cost_per_solved_usd.map(text::dollars)),
            or_dash(self.saving_percent.map(|saved| format!("{saved:.0}%"))),
            or_dash(self.seconds.map(|seconds| format!("{seconds}s"))),
            or_dash(
                reviewed
                    .then(|| format!("{}/{}", self.reviewer_passed_wrong, self.reviewer_passed)),
            ),
        ]
    }
}

impl TrialReport {
    pub const HEADINGS: [&str; 7] =
        ["tier", ">solved", ">95%", ">$/solved", ">saving", ">time", ">passed wrong"];

    /// Sets each contestant beside the baseline, if that was tried.
    pub fn with_savings(mut self) -> Self {
        let baseline = self.tiers.get(Tier::Opus.name()).and_then(|it| it.cost_per_solved_usd);
        for (_, score) in self.tiers.iter_mut().filter(|(name, _)| *name != Tier::Opus.name()) {
            let costs = score.cost_per_solved_usd.zip(baseline.filter(|cost| *cost > 0.0));
            score.saving_percent = costs.map(|(own, baseline)| (1.0 - own / baseline) * 100.0);
        }
        self
    }

    /// What the figures cannot say.
    pub fn cautions(&self) -> Vec<String> {
        let fewest = self.tiers.values().map(|score| score.cases).min().unwrap_or(0);
        let unknown = self.cases.iter().filter(|it| it.solved.is_none()).count();
        let cautions = [
            (fewest < ENOUGH_CASES).then(|| {
                format!(
                    "The sample is too small to choose by: {}, and it takes about {ENOUGH_CASES}.",
                    text::plural(fewest, "case")
                )
            }),
            (unknown > 0).then(|| {
                format!("Left out for having no result: {}.", text::plural(unknown, "attempt"))
            }),
            (self.unplanned > 0).then(|| {
                let cases = text::plural(self.unplanned, "case");
                format!("The planner wrote no item for {cases}, so the message stood in.")
            }),
            (!self.tiers.contains_key(Tier::Opus.name())).then(|| {
                "No saving was measured: add opus to the tiers, as the baseline.".to_owned()
            }),
        ];
        cautions.into_iter().flatten().collect()
    }
}

/// Such as `3: it changes no test; 1: it is a merge`.
pub fn reasons(passed_over: &BTreeMap<String, usize>) -> String {
    let reasons: Vec<String> =
        passed_over.iter().map(|(why, count)| format!("{count}: {why}")).collect();
    if reasons.is_empty() { "none".to_owned() } else { reasons.join("; ") }
}

fn wilson(successes: usize, trials: usize) -> [f64; 2] {
    let (rate, spread) = (successes as f64 / trials as f64, Z * Z / trials as f64);
    let half = (rate * (1.0 - rate) * spread + spread * spread / 4.0).sqrt();
    [-half, half].map(|side| ((rate + spread / 2.0 + side) / (1.0 + spread)).clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_match_the_textbook() {
        let percent = |solved, of| wilson(solved, of).map(|end| (end * 100.0).round());
        assert_eq!(
            [percent(0, 10), percent(5, 10), percent(81, 263)],
            [[0.0, 28.0], [24.0, 76.0], [26.0, 37.0]]
        );
    }

    #[test]
    fn a_contestant_is_a_tier_or_an_agent_with_its_model() {
        let parse = |typed: &str| typed.parse::<Contestant>();
        assert_eq!(parse(" Haiku").unwrap().name, "haiku");
        let role = parse("opencode:ollama/qwen3:8b").unwrap().role.unwrap();
        assert_eq!(role.model.unwrap(), "ollama/qwen3:8b");
        assert!(parse("codex").is_err() && parse("sonet").is_err());
    }
}
