//! `kitchen usage`.

mod tables;

use std::fs::File;
use std::io::{self, BufReader, BufWriter};
use std::path::PathBuf;

use chrono::{NaiveDate, Utc};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::{Context, Failure, output};
use crate::model::config::Config;
use crate::model::config::usage::ZoneName;
use crate::system::disk::At;
use crate::system::text;
use crate::usage::report::{Budget, Day, Grouping, MonthName, Period, Reporter, Scope};
use crate::usage::{self, History, Prices, Progress, UsageError};

/// Report tokens, cost and time from the agents' logs
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  kitchen usage --since 7d
  kitchen usage --by client,day --since last-month --until last-month --csv
  kitchen usage summary last-month")]
pub struct Args {
    /// What each row is: day, week, month, client, repo, task, run, model, session or block. Or two of them
    #[arg(long, default_value_t, value_name = "KEY[,KEY]")]
    by: Grouping,
    #[command(flatten)]
    days: Days,
    #[command(flatten)]
    whose: Whose,
    /// Print CSV, with exact counts
    #[arg(long)]
    csv: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, clap::Args)]
struct Days {
    /// The first day: 2026-09-14, 2026-09, today, yesterday, this-month, last-month, or 7d for seven days ago
    #[arg(long, value_name = "DAY")]
    since: Option<Day>,
    /// The last day, which is included
    #[arg(long, value_name = "DAY")]
    until: Option<Day>,
}

#[derive(Debug, clap::Args)]
struct Whose {
    /// Only this client of `[[repos]]`, or "unassigned"
    #[arg(long, value_name = "NAME")]
    client: Option<String>,
    /// The zone whose midnight starts a day, such as Europe/Paris
    #[arg(long, value_name = "ZONE")]
    timezone: Option<ZoneName>,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Show what drives the bill
    #[command(after_help = "Example:\n  kitchen usage drivers --since 30d")]
    Drivers {
        #[command(flatten)]
        days: Days,
        #[command(flatten)]
        whose: Whose,
    },
    /// Write a month's summary for each client, in Markdown, to a private folder
    #[command(after_help = "Example:\n  kitchen usage summary 2026-09 --client Acme")]
    Summary {
        /// Such as 2026-09, or last-month
        month: MonthName,
        #[command(flatten)]
        whose: Whose,
        /// The folder to write to, in place of `usage.summary_dir`
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// List each model's prices, or refresh them from LiteLLM's price file
    #[command(
        after_help = "Example:\n  kitchen usage prices --import model_prices_and_context_window.json"
    )]
    Prices {
        /// A copy of LiteLLM's model_prices_and_context_window.json
        #[arg(long, value_name = "FILE")]
        import: Option<PathBuf>,
    },
    /// Print the whole history as JSON lines
    #[command(after_help = "Example:\n  kitchen usage export > usage.jsonl")]
    Export,
    /// Add an exported history to this one, counting once what both hold
    #[command(after_help = "Example:\n  kitchen usage import usage.jsonl")]
    Import { file: PathBuf },
}

pub fn run(args: Args, context: &Context) -> Result<(), Failure> {
    if args.csv && context.json {
        return Err(Failure::usage("--csv and --json cannot be used together"));
    }
    if args.command.is_some() && args.shapes_the_table() {
        return Err(Failure::usage("a subcommand's options go after its name"));
    }
    let config = context.config()?;
    let history = &History::open(&context.home)?;
    refresh(history, &config, context)?;
    match args.command {
        None => with_reporter(history, config, context, args.whose, |reporter, client| {
            let scope = Scope { period: args.days.period(reporter.today())?, client };
            let style = (args.csv, context.json);
            output::raw(reporter.printed(&scope, args.by, style, |report| match style {
                (true, _) => tables::csv(report),
                (_, true) => Ok(output::as_json(report)?.into()),
                _ => Ok(output::as_lines(tables::report(report, &context.home)).into()),
            })?)
        }),
        Some(Command::Drivers { days, whose }) => {
            with_reporter(history, config, context, whose, |reporter, client| {
                let scope = Scope { period: days.period(reporter.today())?, client };
                context.print(&reporter.drivers(&scope)?, tables::drivers)
            })
        }
        Some(Command::Summary { month, whose, out }) => {
            with_reporter(history, config, context, whose, |reporter, client| {
                let month = month.on(reporter.today());
                let folder = out.map(|out| context.folder.join(out));
                let files = reporter.write_summaries(month, client, folder.as_deref())?;
                let files: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
                context.print(&json!({ "month": month.to_string(), "files": files }), |_| {
                    match files.is_empty() {
                        true => format!("Nothing was used in {month}, so no summary was written."),
                        false => files.join("\n"),
                    }
                })
            })
        }
        Some(Command::Prices { import }) => prices(history, &config, context, import),
        Some(Command::Export) => match history.export(BufWriter::new(io::stdout().lock())) {
            Err(UsageError::Export(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            other => Ok(other.map(drop)?),
        },
        Some(Command::Import { file }) => {
            let file = context.folder.join(file);
            let rows = history.import(BufReader::new(File::open(&file).at("read", &file)?))?;
            context.print(&json!({ "rows": rows }), |_| {
                format!("Read {}.", text::plural(rows as usize, "row"))
            })
        }
    }
}

impl Args {
    fn shapes_the_table(&self) -> bool {
        let Self { by, days, whose, csv, .. } = self;
        let is_filtered = days.since.or(days.until).is_some() || whose.client.is_some();
        *by != Grouping::default() || *csv || is_filtered || whose.timezone.is_some()
    }
}

impl Days {
    fn period(&self, today: NaiveDate) -> Result<Period, Failure> {
        let since = self.since.and_then(|day| day.period(today).since);
        let until = self.until.and_then(|day| day.period(today).until);
        match since.zip(until) {
            Some((since, until)) if since > until => {
                Err(Failure::usage(format!("--since {since} is after --until {until}")))
            }
            _ => Ok(Period { since, until }),
        }
    }
}

/// Calls `report` with a reporter in the chosen zone, and the chosen client as the config spells it.
/// Then warns of that client's budget, or of all.
fn with_reporter(
    history: &History,
    mut config: Config,
    context: &Context,
    whose: Whose,
    report: impl FnOnce(Reporter, Option<String>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    config.usage.timezone = whose.timezone.clone().or(config.usage.timezone);
    let reporter = Reporter::new(history, &config, &context.env, Utc::now())?;
    let client = whose.client.map(|name| reporter.client(&name)).transpose();
    let client = client.map_err(Failure::usage)?;
    let budgets = reporter.budgets(client.as_deref())?;
    report(reporter, client)?;
    for warning in budgets.iter().filter_map(Budget::warning) {
        output::note(format!("warning: {warning}"));
    }
    Ok(())
}

fn refresh(history: &History, config: &Config, context: &Context) -> Result<(), Failure> {
    let style = ProgressStyle::with_template(
        "Reading the agents' logs {wide_bar} {decimal_bytes}/{decimal_total_bytes}",
    )?;
    // It draws on stderr, and only if that is a terminal.
    let mut bar = None;
    let problems = history.refresh(config, &context.env, |progress @ Progress { done, total }| {
        if progress.is_long() {
            bar.get_or_insert_with(|| ProgressBar::new(total).with_style(style.clone()))
                .set_position(done);
        }
    });
    bar.inspect(ProgressBar::finish_and_clear);
    for problem in problems? {
        output::note(format!(
            "warning: {problem}; what was not read is missing from these figures"
        ));
    }
    Ok(())
}

fn prices(
    history: &History,
    config: &Config,
    context: &Context,
    import: Option<PathBuf>,
) -> Result<(), Failure> {
    if let Some(file) = import {
        let count = usage::import_litellm(
            &context.home,
            &context.folder.join(file),
            Utc::now().date_naive(),
        )?;
        let said = format!("Imported the prices of {}.", text::plural(count, "model"));
        return context.print(&json!({ "imported": count }), |_| said);
    }
    let prices = Prices::with_history(history, config)?;
    let (date, models) = (prices.date(), prices.listings());
    context.print(&json!({ "date": date, "models": models }), |_| tables::prices(&models, date))
}
