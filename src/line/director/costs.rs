//! What an item is expected to cost by the tier that it starts at, from a repository's runs and trials.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::plan::Tier;

/// With fewer items than this at either tier, the planner's choice stands.
const ENOUGH_ITEMS: usize = 8;
const TIERS: [Tier; 2] = [Tier::Haiku, Tier::Sonnet];

/// One tier's rounds on one item, with their reviews.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    /// What the planner took the item for. Haiku's record on easy items says little of hard ones.
    pub label: Option<Tier>,
    pub tier: Tier,
    pub usd: f64,
    pub is_done: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Tally {
    items: usize,
    failed: usize,
    usd: f64,
}

impl Tally {
    fn mean(self) -> Option<f64> {
        (self.items > 0).then(|| self.usd / self.items as f64)
    }
}

/// By the planner's label, and then by the tier that did the work.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Costs(BTreeMap<Tier, BTreeMap<Tier, Tally>>);

impl Costs {
    pub(super) fn add(&mut self, Sample { label, tier, usd, is_done }: Sample) {
        // Sonnet's cost on any item is a fair guess, and haiku's failures are mostly harder ones.
        let counts = |of: &Tier| tier == Tier::Sonnet || label.is_none_or(|label| label == *of);
        for label in TIERS.into_iter().filter(counts) {
            let tally = self.0.entry(label).or_default().entry(tier).or_default();
            *tally = Tally {
                items: tally.items + 1,
                failed: tally.failed + usize::from(!is_done),
                usd: tally.usd + usd,
            };
        }
    }

    fn tallies(&self, label: Tier) -> [Tally; 2] {
        TIERS.map(|tier| {
            self.0.get(&label).and_then(|it| it.get(&tier)).copied().unwrap_or_default()
        })
    }

    /// From haiku and from sonnet. What haiku fails at is passed up, and is paid for twice.
    fn expected(&self, label: Tier) -> [Option<f64>; 2] {
        let [haiku, sonnet] = self.tallies(label);
        let passed_up = haiku.failed as f64 / haiku.items as f64 * sonnet.mean().unwrap_or(0.0);
        [haiku.mean().map(|own| own + passed_up), sonnet.mean()]
    }

    /// Where its tier has no history, any other is a better guess than none.
    pub(super) fn likely(&self, label: Tier, tier: Tier) -> Option<f64> {
        let [haiku, sonnet] = self.expected(label);
        let own = if tier == Tier::Haiku { haiku } else { sonnet };
        own.or(sonnet).or(self.expected(Tier::Haiku)[0])
    }

    /// The tier to start at, and the cost from each, if there is history enough.
    pub(super) fn cheapest(&self, label: Tier) -> Option<(Tier, [f64; 2])> {
        let [haiku, sonnet] = self.expected(label);
        let is_enough = self.tallies(label).iter().all(|tally| tally.items >= ENOUGH_ITEMS);
        let (haiku, sonnet) = haiku.zip(sonnet).filter(|_| is_enough)?;
        Some((if haiku <= sonnet { Tier::Haiku } else { Tier::Sonnet }, [haiku, sonnet]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPOSITORIES: u64 = 200;
    const ITEMS: usize = 100;

    /// The mean cost of an item where a round of haiku passes with `chance`, and costs a third of sonnet's.
    fn simulate(chance: f64, choose: impl Fn(&Costs) -> Tier) -> f64 {
        (0..REPOSITORIES).map(|seed| one_repository(seed, chance, &choose)).sum::<f64>()
            / REPOSITORIES as f64
    }

    fn one_repository(seed: u64, chance: f64, choose: impl Fn(&Costs) -> Tier) -> f64 {
        let (mut dice, mut costs, mut paid) =
            (fastrand::Rng::with_seed(seed), Costs::default(), 0.0);
        let mut work = |tier| {
            let (price, chance) = if tier == Tier::Haiku { (0.10, chance) } else { (0.30, 0.9) };
            let rounds = (1..=2).find(|_| dice.f64() < chance);
            let usd = price * f64::from(rounds.unwrap_or(2)) + rounds.map_or(0.0, |_| 0.15);
            Sample { label: Some(Tier::Haiku), tier, usd, is_done: rounds.is_some() }
        };
        // As a trial of ten commits would leave.
        (0..10).for_each(|_| TIERS.into_iter().for_each(|tier| costs.add(work(tier))));
        for _ in 0..ITEMS {
            let first = work(choose(&costs));
            let second = (!first.is_done && first.tier == Tier::Haiku).then(|| work(Tier::Sonnet));
            for sample in [first].into_iter().chain(second) {
                paid += sample.usd;
                costs.add(sample);
            }
        }
        paid / ITEMS as f64
    }

    #[test]
    fn in_simulation_evidence_follows_the_cheaper_fixed_choice() {
        let by_evidence = |costs: &Costs| costs.cheapest(Tier::Haiku).unwrap().0;
        let row = |chance| {
            let [haiku, sonnet] = TIERS.map(|tier| simulate(chance, |_| tier));
            let evidence = simulate(chance, by_evidence);
            assert!(evidence < haiku.min(sonnet) * 1.1, "at {chance}");
            format!("{chance} {haiku:.2} {sonnet:.2} {evidence:.2}")
        };
        insta::assert_snapshot!([0.1, 0.3, 0.5, 0.9].map(row).join("\n"), @r"
        0.1 0.61 0.48 0.48
        0.3 0.48 0.48 0.48
        0.5 0.38 0.48 0.39
        0.9 0.26 0.48 0.26
        ");
    }

    #[test]
    fn haiku_gets_a_hard_item_only_for_its_record_on_hard_ones() {
        let mut costs = Costs::default();
        for (tier, usd) in [(Tier::Haiku, 0.1), (Tier::Sonnet, 0.5)].repeat(ENOUGH_ITEMS) {
            assert_eq!(costs.cheapest(Tier::Haiku), None);
            costs.add(Sample { label: Some(tier), tier, usd, is_done: true });
        }
        assert_eq!(costs.cheapest(Tier::Haiku).unwrap().0, Tier::Haiku);
        assert_eq!(costs.cheapest(Tier::Sonnet), None);
    }
}
