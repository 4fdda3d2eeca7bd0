//! `kitchen station`.

use std::path::PathBuf;
use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::json;

use super::session::Session;
use super::{Context, Failure, output};
use crate::model::config::Home;
use crate::model::protocol::Request::Stations;
use crate::model::protocol::stations::{Open, Request, StationProgram};
use crate::model::{Foreground, PaneInfo, PaneKind, PaneSize, PaneState, StationName, Unseen};
use crate::system::text;

/// Open, list, type into, read and close panes
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  kitchen station open chef -- claude --model opus\n  kitchen attach chef"
)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

impl Args {
    pub const LIST: Self = Self { command: Command::List { all: false } };
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Open a pane in the current folder
    #[command(after_help = "Example:\n  kitchen station open tests --size 100x30 -- cargo test")]
    Open(OpenArgs),
    /// List the stations and what each is doing
    #[command(after_help = "Example:\n  kitchen station list --json")]
    #[command(visible_alias = "ls")]
    List {
        /// Include the director's panes
        #[arg(long)]
        all: bool,
    },
    /// Type into a station
    #[command(after_help = "Example:\n  kitchen station send chef 'run the tests' --enter")]
    Send {
        name: String,
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// Press Enter afterwards
        #[arg(long)]
        enter: bool,
    },
    /// Print a pane's screen as plain text
    #[command(after_help = "Example:\n  kitchen station capture tests --history")]
    Capture {
        name: String,
        /// Start with what has scrolled away, and join wrapped lines
        #[arg(long)]
        history: bool,
    },
    /// End a station's program and all that it started, and forget the station
    #[command(after_help = "Example:\n  kitchen station close tests")]
    Close { name: String },
    /// Give a station another name
    #[command(after_help = "Example:\n  kitchen station rename shell-2 tests")]
    Rename { name: String, to: StationName },
    /// Wait until a station is in a state; exit 1 at the timeout, or if it ends first
    #[command(
        after_help = "Example:\n  kitchen station wait chef --until idle,waiting --timeout 10m"
    )]
    Wait {
        name: String,
        #[arg(
            long,
            required = true,
            value_delimiter = ',',
            ignore_case = true,
            value_name = "STATE",
            hide_possible_values = true
        )]
        until: Vec<PaneState>,
        #[arg(long, value_parser = humantime::parse_duration)]
        timeout: Option<Duration>,
    },
    /// Start an ended station again; an agent resumes its newest conversation
    #[command(after_help = "Example:\n  kitchen station reopen --all")]
    Reopen {
        #[arg(required_unless_present = "all")]
        name: Option<String>,
        /// Every stopped station
        #[arg(long, conflicts_with = "name")]
        all: bool,
    },
}

#[derive(Debug, clap::Args)]
struct OpenArgs {
    name: StationName,
    /// Columns and rows, until a terminal that enters the pane sets them
    #[arg(long, default_value_t, value_name = "COLUMNSxROWS")]
    size: PaneSize,
    /// Run the agent of `[stations.default]` in the config
    #[arg(long, conflicts_with = "command")]
    agent: bool,
    /// That agent's first message
    #[arg(long, requires = "agent", conflicts_with = "command")]
    prompt: Option<String>,
    /// The program and its arguments; your shell by default
    #[arg(last = true)]
    command: Vec<String>,
}

pub fn run(args: Args, context: &Context) -> Result<(), Failure> {
    let session = Session::open(context)?;
    match args.command {
        Command::Open(args) => {
            let pane: PaneInfo =
                session.call(Stations(Request::Open(args.request(context).into())))?;
            context.print(&Listed::from(pane), |Listed { name, .. }| {
                format!("Opened {name}. `kitchen attach {name}` shows it.")
            })
        }
        Command::List { all } => {
            let panes: Vec<PaneInfo> = session.call(Stations(Request::List))?;
            let panes = panes.into_iter().filter(|pane| all || pane.kind == PaneKind::Station);
            context.print(&panes.map(Listed::from).collect(), |listed: &Vec<_>| {
                table(listed, &context.home)
            })
        }
        Command::Send { name, text, enter } => {
            session.call(Stations(Request::Send { name, text, enter }))
        }
        Command::Capture { name, history } => {
            let text: String =
                session.call(Stations(Request::Capture { name: name.clone(), history }))?;
            context.print(&json!({"name": name, "text": text}), |_| text)
        }
        Command::Close { name } => {
            session.call::<()>(Stations(Request::Close(name.clone())))?;
            context.print(&json!({"name": name}), |_| format!("Closed {name}."))
        }
        Command::Rename { name, to } => {
            session.call::<()>(Stations(Request::Rename { name: name.clone(), to: to.clone() }))?;
            context.print(&json!({"name": to}), |_| format!("{name} is now {to}."))
        }
        Command::Wait { name, until, timeout } => {
            let pane = wait(session, context, &name, &until, timeout)?;
            let is_reached = until.contains(&pane.state);
            context.print(&Listed::from(pane), |it| format!("{name} is {}.", it.state))?;
            if is_reached { Ok(()) } else { Err(Failure::silent(1)) }
        }
        Command::Reopen { name, .. } => reopen(name, &session, context),
    }
}

impl OpenArgs {
    fn request(self, context: &Context) -> Open {
        let Self { name, size, agent, prompt, command } = self;
        let program = match command.is_empty() {
            true if agent => StationProgram::DefaultAgent,
            true => StationProgram::Shell,
            false => StationProgram::Command(command),
        };
        Open { name, renumber: false, folder: context.folder.clone(), program, prompt, size }
    }
}

fn wait(
    mut session: Session,
    context: &Context,
    name: &str,
    until: &[PaneState],
    timeout: Option<Duration>,
) -> Result<PaneInfo, Failure> {
    let started = std::time::Instant::now();
    loop {
        // Even with no time to wait, a station that is there already must get to say so.
        let left = timeout.unwrap_or(Duration::MAX).saturating_sub(started.elapsed());
        let request = Request::Wait { name: name.to_owned(), until: until.to_vec() };
        match session.call_within(left.max(Duration::from_millis(100)), Stations(request)) {
            Some(Err(fault)) if fault == crate::client::lost() => {
                session = Session::open_if_up(context)?.ok_or(fault)?;
            }
            Some(reply) => return Ok(reply?),
            None => {
                return Err(Failure::refused(format!("the time ran out while waiting for {name}")));
            }
        }
    }
}

/// One that fails does not hold up the rest.
fn reopen(name: Option<String>, session: &Session, context: &Context) -> Result<(), Failure> {
    let names = match name {
        Some(name) => vec![name],
        None => {
            let panes: Vec<PaneInfo> = session.call(Stations(Request::List))?;
            let stopped = panes.into_iter().filter(|pane| pane.state == PaneState::Stopped);
            stopped.map(|pane| pane.name).collect()
        }
    };
    let (mut reopened, mut outcome) = (Vec::new(), Ok(()));
    for name in names {
        match session.call::<PaneInfo>(Stations(Request::Reopen(name))) {
            Ok(pane) => reopened.push(Listed::from(pane)),
            Err(failure) => {
                failure.report();
                outcome = Err(Failure::silent(1));
            }
        }
    }
    context.print(&reopened, |all| format!("Reopened {}.", text::plural(all.len(), "station")))?;
    outcome
}

#[derive(Serialize)]
struct Listed {
    name: String,
    number: Option<u32>,
    unseen: Option<Unseen>,
    state: PaneState,
    foreground: Option<Foreground>,
    since: DateTime<Utc>,
    question: Option<String>,
    model: Option<String>,
    context_tokens: Option<u64>,
    context_percent: Option<u64>,
    background_jobs: u32,
    exit_code: Option<i32>,
    folder: PathBuf,
    repo: Option<PathBuf>,
}

impl From<PaneInfo> for Listed {
    fn from(pane: PaneInfo) -> Self {
        Self {
            name: pane.name,
            number: pane.number,
            unseen: pane.unseen,
            state: pane.state,
            foreground: pane.foreground,
            since: pane.since,
            question: pane.question,
            model: pane.model,
            context_tokens: pane.context.map(|context| context.tokens),
            context_percent: pane.context.map(|context| context.percent()),
            background_jobs: pane.background_jobs,
            exit_code: pane.exit_code,
            folder: pane.folder,
            repo: pane.repo,
        }
    }
}

fn table(panes: &[Listed], home: &Home) -> String {
    if panes.is_empty() {
        return "No stations. `kitchen station open NAME` opens one.".to_owned();
    }
    let row = |pane: &Listed| {
        let jobs = (pane.background_jobs > 0)
            .then(|| text::plural(pane.background_jobs as usize, "background job"));
        let code = pane.exit_code.map(|code| format!("code {code}"));
        let unseen = pane.unseen.as_ref().map(|it| it.words.clone().unwrap_or(it.what.clone()));
        let doing = pane.foreground.as_ref().map(Foreground::to_string);
        let note = pane.question.clone().or(code).or(unseen).or(jobs).or(doing);
        vec![
            pane.name.clone(),
            pane.state.to_string(),
            text::age(Utc::now() - pane.since),
            pane.model.clone().unwrap_or_default(),
            pane.context_percent.map(|percent| format!("{percent}%")).unwrap_or_default(),
            home.abbreviate(&pane.folder),
            text::fit(&note.unwrap_or_default(), 60).into_owned(),
        ]
    };
    let headings = ["name", "state", ">for", "model", ">context", "folder", "note"];
    output::table(&headings, panes.iter().map(row))
}
