//! `kitchen run`.

use std::path::PathBuf;

use serde_json::json;

use super::follow::{self, Answering};
use super::session::Session;
use super::{Context, Failure, output, story};
use crate::model::RunId;
use crate::model::config::document;
use crate::model::protocol::Request;
use crate::model::protocol::runs::{self, Start, Work};
use crate::system::disk;

/// Turn a goal or a plan into checked, reviewed commits
///
/// Follows the run to its report, without waiting for merges. Interrupting this stops nothing.
/// Exits 0 if there are items and all of them are ready or merged.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  kitchen run \"Add a --quiet flag, with tests\"\n  kitchen run --plan plan.json --yes --json\n  kitchen run --file next.md --after 12 --yes --detach"
)]
pub struct Args {
    /// What should change, for the planner; `-` reads it from stdin
    #[arg(required_unless_present_any = ["plan", "file"])]
    goal: Vec<String>,
    /// Read the goal from this file
    #[arg(long, conflicts_with_all = ["goal", "plan"])]
    file: Option<PathBuf>,
    /// Use this plan instead of asking the planner
    #[arg(long, value_name = "FILE", conflicts_with = "goal")]
    plan: Option<PathBuf>,
    /// Approve the plan, and nothing else
    #[arg(long, short)]
    yes: bool,
    /// Start from this branch, and land on it
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    /// Wait for that run to end, and build on its ready items
    #[arg(long, value_name = "RUN", conflicts_with = "base")]
    after: Option<RunId>,
    /// Return as soon as the run exists
    #[arg(long)]
    detach: bool,
}

pub fn run(args: Args, context: &Context) -> Result<(), Failure> {
    let repo = context.repo()?;
    let work = match &args.plan {
        Some(file) => {
            let plan = document::read(&context.folder.join(file), document::Json)?;
            Work::Plan { plan, source: file.display().to_string() }
        }
        None => Work::Goal(goal(&args, context).map_err(Failure::usage)?),
    };
    let mut session = Session::open(context)?;
    let start = Start::new(repo.here().to_owned(), work);
    let start = Start { yes: args.yes, base: args.base, after: args.after, ..start };
    let run = session.call(Request::Runs(runs::Request::Start(start)))?;
    if args.detach {
        return context.print(&json!({ "run": run }), |_| {
            let card = if args.yes { "" } else { " Its plan will wait for your key." };
            format!("Run {run} has started.{card} `kitchen report {run} --wait` follows it.")
        });
    }
    let may_ask = output::is_interactive() && context.is_the_persons();
    let report = follow::to_rest(
        &mut session,
        context,
        run,
        if may_ask { Answering::Here } else { Answering::Elsewhere },
    )?;
    context.print(&report, |report| story::report(report, &context.home))?;
    if report.succeeded() { Ok(()) } else { Err(Failure::silent(1)) }
}

fn goal(args: &Args, context: &Context) -> Result<String, String> {
    let text = match (&args.file, &args.goal[..]) {
        (Some(file), _) => disk::read_text(&context.folder.join(file), document::SIZE_LIMIT)
            .map_err(|error| error.to_string())?,
        (None, [dash]) if dash == "-" => disk::text_from(std::io::stdin(), document::SIZE_LIMIT)
            .map_err(|error| format!("cannot read the goal from stdin: {error}"))?,
        (None, words) => return Ok(words.join(" ")),
    };
    Ok(text.replace("\r\n", "\n").trim().to_owned())
}
