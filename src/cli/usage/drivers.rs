//! `kitchen usage drivers`, for people to read.

use std::path::Path;

use crate::cli::output;
use crate::config::Home;
use crate::text;
use crate::usage::report::{Drivers, Totals};

pub fn describe(drivers: &Drivers, home: &Home) -> String {
    let facts = drivers.facts().into_iter().map(|(name, fact)| format!("{name:<11} {fact}"));
    let conversations = drivers.conversations.iter().map(|found| {
        let task = found.task.as_ref().map(|task| format!(" ({task})")).unwrap_or_default();
        let place = home.abbreviate(Path::new(&found.repo)) + &task;
        sized(
            [
                found.session.chars().take(13).collect(),
                place,
                text::tokens(found.largest_prompt_tokens),
            ],
            &found.totals,
        )
    });
    let subagents = drivers.subagents.iter();
    let subagents = subagents.map(|found| {
        sized([found.agent.clone(), found.model.clone(), found.count.to_string()], &found.totals)
    });
    let merged = drivers.merged.iter().map(|found| {
        let each = found.cost_per_item_usd.map_or("unpriced".to_owned(), text::dollars);
        sized([found.tier.clone(), found.items.to_string(), each], &found.totals)
    });
    let runs = drivers.runs.iter().map(|run| {
        let plan: Vec<String> = run.plan.iter().map(ToString::to_string).collect();
        let plan = if plan.is_empty() { "not reported".to_owned() } else { plan.join(", ") };
        sized([run.run.to_string(), plan], &run.totals)
    });
    let parts = [
        Some(facts.collect::<Vec<_>>().join("\n")),
        table(&["conversation", "where", ">largest prompt"], conversations),
        table(&["subagent", "ran on", ">count"], subagents),
        table(&["merged on tier", ">items", ">per item"], merged),
        table(&["run", "plan limits, before and after"], runs),
        Some(drivers.pricing.notes().join("\n")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

/// A row that ends in tokens and cost.
fn sized<const N: usize>(cells: [String; N], totals: &Totals) -> Vec<String> {
    cells.into_iter().chain([text::tokens(totals.tokens.total()), totals.cost()]).collect()
}

/// A table of [`sized`] rows, unless there are none.
fn table(headings: &[&str], rows: impl ExactSizeIterator<Item = Vec<String>>) -> Option<String> {
    (rows.len() > 0).then(|| output::table(&[headings, &[">tokens", ">cost"]].concat(), rows))
}
