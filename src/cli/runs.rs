//! `kitchen runs`.

use chrono::Local;
use serde_json::json;

use super::session::{self, Session};
use super::{Context, Failure, output, report};
use crate::line::director::edited_item;
use crate::model::outcome::ItemStatus;
use crate::model::plan::{self, Tier};
use crate::model::protocol::Request;
use crate::model::protocol::runs::{self, Control};
use crate::model::report::Report;
use crate::model::{ItemId, PaneInfo, RunId};
use crate::system::disk;
use crate::system::text;
use crate::ui::editor;

/// List runs, or steer them and their items
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  kitchen runs --all\n  kitchen runs pause\n  kitchen runs retry 12 parse-dates --tier sonnet --note \"Use the existing parser\""
)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// List the runs of every repository
    #[arg(long)]
    all: bool,
    /// List at most this many, newest first
    #[arg(long, default_value_t = 20)]
    limit: usize,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Let what is running finish, and start nothing new
    Pause(OneRun),
    /// Carry on after a pause, a failed login or a limit, with your present settings
    Resume(OneRun),
    /// Stop all unfinished work; worktrees and ready items stay
    Cancel(OneRun),
    /// Give the deferred items back to the planner, once
    Replan(OneRun),
    /// Set an item going again with fresh tries, or restart a working one with a note
    Retry {
        #[command(flatten)]
        item: OneItem,
        /// What the worker should do differently
        #[arg(long, value_name = "TEXT")]
        note: Option<String>,
        /// The tier to work at
        #[arg(long, ignore_case = true)]
        tier: Option<Tier>,
    },
    /// Open an interactive agent in a capped or ready item's worktree
    Open(OneItem),
    /// Have an item's branch judged and reviewed as it now stands
    Recheck {
        #[command(flatten)]
        item: OneItem,
        /// First commit what you have edited in its worktree
        #[arg(long)]
        commit: bool,
    },
    /// Carry an item's work onto the target's new tip, as after a conflict
    Redo(OneItem),
    /// End one item's work, and keep its worktree
    Stop(OneItem),
    /// Amend an item and set it going again; with no option, in your editor
    Edit {
        #[command(flatten)]
        item: OneItem,
        #[command(flatten)]
        amendments: Amendments,
    },
    /// Raise a merge card that takes a landed item out again
    Revert(OneItem),
}

#[derive(Debug, Default, PartialEq, clap::Args)]
struct Amendments {
    /// Let it change this file too; can be repeated
    #[arg(long, value_name = "FILE")]
    add_file: Vec<String>,
    /// Replace its acceptance command
    #[arg(long, value_name = "COMMAND")]
    accept: Option<String>,
    /// Let its worker run this too; can be repeated
    #[arg(long, value_name = "COMMAND")]
    allow: Vec<String>,
}

#[derive(Debug, clap::Args)]
struct OneRun {
    /// By default, this repository's newest
    run: Option<RunId>,
}

#[derive(Debug, clap::Args)]
#[command(allow_missing_positional = true)]
struct OneItem {
    /// By default, this repository's newest
    run: Option<RunId>,
    /// The item's id
    item: ItemId,
}

pub fn run(args: Args, context: &Context) -> Result<(), Failure> {
    let session = Session::open(context)?;
    // The editor's file is gone, so this is the only copy of what they wrote.
    let mut draft = None;
    let (run, control) = match args.action {
        None => return list(&session, context, args.all, args.limit),
        Some(Action::Pause(OneRun { run })) => (run, Control::Pause),
        Some(Action::Resume(OneRun { run })) => (run, Control::Resume),
        Some(Action::Cancel(OneRun { run })) => (run, Control::Cancel),
        Some(Action::Replan(OneRun { run })) => (run, Control::Replan),
        Some(Action::Retry { item: OneItem { run, item }, note, tier }) => {
            (run, Control::Retry { item, note, tier })
        }
        Some(Action::Open(item)) => return open(&session, context, item),
        Some(Action::Recheck { item: OneItem { run, item }, commit }) => {
            (run, if commit { Control::Amend { item } } else { Control::Recheck { item } })
        }
        Some(Action::Stop(OneItem { run, item })) => (run, Control::Stop { item }),
        Some(Action::Revert(OneItem { run, item })) => (run, Control::Revert { item }),
        Some(Action::Edit { item: OneItem { run, item }, amendments }) => {
            let run = run.map_or_else(|| report::newest(&session, context), Ok)?;
            let spec = session.call(Request::Runs(runs::Request::Spec { run, item }))?;
            let is_written = amendments == Amendments::default();
            let spec = amend(spec, amendments, context)?;
            draft = is_written.then(|| serde_json::to_string_pretty(&spec)).transpose()?;
            (Some(run), Control::Edit(spec.into()))
        }
        Some(Action::Redo(OneItem { run, item })) => (run, Control::Redo { item }),
    };
    let run = run.map_or_else(|| report::newest(&session, context), Ok)?;
    let steer = Request::Runs(runs::Request::Control { run, control });
    let message: String =
        session.call(steer).inspect_err(|_| draft.iter().for_each(output::note))?;
    context.print(&json!({ "run": run, "message": message }), |_| format!("Run {run}: {message}."))
}

fn amend(
    mut spec: plan::Item,
    changes: Amendments,
    context: &Context,
) -> Result<plan::Item, Failure> {
    if changes == Amendments::default() {
        let text = serde_json::to_string_pretty(&spec)?;
        let edited =
            session::runtime()?.block_on(editor::edit(&context.env, "item.json", &text))?;
        return edited_item(&spec, &edited).map_err(|problem| {
            output::note(&edited);
            Failure::usage(problem)
        });
    }
    spec.files.extend(changes.add_file);
    spec.allow.extend(changes.allow);
    spec.accept_cmd = changes.accept.unwrap_or(spec.accept_cmd);
    Ok(spec)
}

fn open(session: &Session, context: &Context, one: OneItem) -> Result<(), Failure> {
    let (run, item) = (one.run.map_or_else(|| report::newest(session, context), Ok)?, one.item);
    let request = Request::Runs(runs::Request::Open { run, item: item.clone() });
    let PaneInfo { name, folder, .. } = session.call(request)?;
    context.print(&json!({"run": run, "station": name, "worktree": folder}), |_| {
        format!(
            "An agent is open in {}. `kitchen attach {name}` shows it.\n\
             Once its work is committed, `kitchen runs recheck {run} {item}` has it judged and reviewed.",
            context.home.abbreviate(&folder)
        )
    })
}

fn list(session: &Session, context: &Context, all: bool, limit: usize) -> Result<(), Failure> {
    // Outside a repository, all of them is the only sensible answer.
    let repo = context.repo().ok().filter(|_| !all).map(|repo| repo.root().to_owned());
    let reports: Vec<Report> = session.call(Request::Runs(runs::Request::List { repo, limit }))?;
    context.print(&reports, |reports| match &reports[..] {
        [] => "No runs yet. Start one with `kitchen run GOAL`.".to_owned(),
        _ => output::table(
            &[">run", "started", "repo", "status", ">merged", ">cost", "goal"],
            reports.iter().map(row),
        ),
    })
}

fn row(report: &Report) -> Vec<String> {
    let merged = report.items.iter().filter(|item| item.status == ItemStatus::Merged).count();
    vec![
        report.run.to_string(),
        report.started.with_timezone(&Local).format("%b %d %H:%M").to_string(),
        disk::name_of(&report.repo),
        if report.hold.is_some() { "on hold".to_owned() } else { report.status.to_string() },
        format!("{merged}/{}", report.items.len()),
        report.metrics.spend.cost(),
        text::fit(&text::one_line(&report.goal), 40).into_owned(),
    ]
}
