//! `kitchen ledger`.

use std::collections::BTreeMap;

use chrono::Utc;
use serde::Serialize;

use super::{Context, Failure, output};
use crate::system::git::Conflicts;
use crate::system::git::{Repo, layout};
use crate::system::text;
use crate::system::text::some_of;
use crate::tasks::ledger::{self, Found};
use crate::tasks::worktrees::listing;

/// Show each task's goal, current step and next step, newest first
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  kitchen ledger\n  kitchen ledger queue --full")]
pub struct Args {
    /// Part of a task's name, in any letter case
    name: Option<String>,
    /// Print the whole of each ledger
    #[arg(long, conflicts_with = "json")]
    full: bool,
    /// Show those of every repository that has a task or is in the config
    #[arg(long)]
    all: bool,
}

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    found: &'a Found,
    conflicts: Option<Conflicts>,
}

pub fn run(args: Args, context: &Context) -> Result<(), Failure> {
    let repos = super::worktrees::repositories(args.all, context)?;
    let checkouts = |repo: &Repo| layout::checkouts(repo.common_dir(), repo.here());
    let all = ledger::all(&Vec::from_iter(repos.iter().flat_map(checkouts)));
    let name = args.name.as_deref().unwrap_or_default();
    let chosen: Vec<&Found> = all.iter().filter(|found| found.matches(name)).collect();
    if chosen.is_empty() {
        let why = nothing_found(&all, name);
        if context.json {
            output::note(&why);
        }
        return context.print(&chosen, |_| why);
    }
    if args.full {
        return chosen.iter().try_for_each(|found| {
            output::say(ledger::read_text(&found.checkout).unwrap_or_else(|why| why.to_string()))
        });
    }
    let entries = repos.iter().flat_map(|repo| listing::entries(repo, &BTreeMap::new())).flatten();
    let mut conflicts: BTreeMap<_, _> = entries.map(|it| (it.path, it.history.conflicts)).collect();
    let listed = chosen
        .into_iter()
        .map(|found| Listed { found, conflicts: conflicts.remove(&found.checkout).flatten() });
    let describe = |Listed { found, conflicts }: &Listed| {
        let paths = conflicts.as_deref().filter(|paths| !paths.is_empty()).map(some_of);
        let mark = paths.map(|paths| format!("\n  Base  conflicts in {paths}"));
        describe(found, context) + &mark.unwrap_or_default()
    };
    context.print(&listed.collect::<Vec<_>>(), |listed| {
        listed.iter().map(describe).collect::<Vec<_>>().join("\n\n")
    })
}

fn nothing_found(all: &[Found], name: &str) -> String {
    let slugs: Vec<&str> = all.iter().map(|found| found.ledger.slug.as_str()).collect();
    match slugs[..] {
        [] => {
            "No ledgers in this repository. Start a task: kitchen task new NAME --goal TEXT".into()
        }
        _ => format!("No ledger matches {name:?}. There are: {}", slugs.join(", ")),
    }
}

pub(super) fn describe(found: &Found, context: &Context) -> String {
    let ledger = &found.ledger;
    let age = text::age(Utc::now() - found.modified);
    let facts =
        [ledger.slug.clone(), ledger.progress(), age, context.home.abbreviate(&found.checkout)];
    let facts: Vec<String> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
    let body = match &found.problem {
        Some(problem) => format!("  {problem}"),
        None => format!(
            "  Goal  {}\n  Now   {}\n  Next  {}",
            ledger.goal,
            ledger.current(),
            ledger.next
        ),
    };
    format!("{}\n{body}", facts.join("  "))
}
