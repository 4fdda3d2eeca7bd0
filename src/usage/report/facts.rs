//! The drivers' headline figures in words, as both the command line and the dashboard show them.

use std::fmt;

use super::{Burn, Drivers, PlanChange};
use crate::text;

impl Drivers {
    /// A label and a phrase for each figure that is known.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let used = format!(
            "{} for {} tokens",
            self.totals.cost(),
            text::tokens(self.totals.tokens.total())
        );
        let block = self.burn.block.as_ref().map(|block| {
            let pace =
                block.projected_usd.map(|usd| format!(", heading for {}", text::dollars(usd)));
            format!(
                "{}{} by {}",
                block.totals.cost(),
                pace.unwrap_or_default(),
                block.ends.format("%H:%M")
            )
        });
        let saving = self.saving.as_ref().map(|saving| {
            let side = if saving.share < 0.0 { "over" } else { "under" };
            format!("est. {} {side} all-Opus ({})", percent(saving.share.abs()), saving.model)
        });
        let cleared = self
            .clears
            .first()
            .map(|_| format!("dropped {} tokens", text::tokens(self.cleared_tokens)));
        let facts = [
            ("Total", Some(used)),
            ("Burn rate", Some(self.burn.to_string())),
            ("5h block", block),
            (
                "Re-reading",
                self.reread_cost_share.map(|share| format!("{} of the cost", percent(share))),
            ),
            (
                "Read",
                self.read_per_written.map(|read| format!("{read:.0} tokens per token written")),
            ),
            ("Runs", saving),
            ("Clears", cleared),
        ];
        let plan = self.plan.iter().map(|reading| {
            (
                "Plan",
                format!(
                    "{} {} {} used",
                    reading.agent,
                    reading.window.name(),
                    percent(reading.used)
                ),
            )
        });
        facts.into_iter().filter_map(|(name, fact)| Some((name, fact?))).chain(plan).collect()
    }
}

impl fmt::Display for Burn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tokens = text::tokens(self.tokens_per_hour);
        match self.usd_per_hour {
            _ if self.tokens_per_hour == 0 => write!(f, "nothing in the last hour"),
            Some(usd) => write!(f, "{}/h, {tokens} tokens/h", text::dollars(usd)),
            None => write!(f, "{tokens} tokens/h, unpriced"),
        }
    }
}

impl fmt::Display for PlanChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {} {} → {}",
            self.agent,
            self.window.name(),
            percent(self.before),
            percent(self.after)
        )
    }
}

fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}
