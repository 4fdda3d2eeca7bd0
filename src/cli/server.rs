//! `kitchen server`.

use std::time::Duration;

use serde_json::json;

use super::session::Session;
use super::{Context, Failure, output, session};
use crate::client::{self, ConnectError};
use crate::model::protocol::{Greeting, Request, stations};
use crate::model::{PaneInfo, PaneKind};
use crate::server;

const RESTART_WAIT: &str = "10s";
/// The first protocol whose server can hand over.
const HANDS_OVER: u32 = 2;

/// Show, restart or stop the background server
///
/// Other commands start it when they need it. Stopping it ends every pane; runs carry on from where
/// they were when it next starts.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  kitchen server status --json")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Show its pid, or exit 1 when it is down
    Status,
    /// Stop it, and wait until it has ended
    Stop,
    /// Replace it by this program, with every pane alive
    Restart(Restart),
    #[command(hide = true)]
    Serve,
    #[command(hide = true)]
    Inherit,
    #[command(hide = true)]
    Probe { format: u32 },
}

#[derive(Debug, clap::Args)]
struct Restart {
    /// How long a run's agents and checks get to finish; the rest start again, at no cost in tries
    #[arg(long, default_value = RESTART_WAIT, value_parser = humantime::parse_duration)]
    wait: Duration,
    /// End the stations of a server that is too old to hand them over, without asking
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: Args, context: &Context) -> Result<(), Failure> {
    let home = &context.home;
    let (found, state) = match args.action {
        Action::Serve => return Ok(server::serve(home.clone(), context.env.clone(), false)?),
        Action::Inherit => return Ok(server::serve(home.clone(), context.env.clone(), true)?),
        Action::Probe { format } => return output::say(server::answer_probe(home, format)?),
        Action::Restart(ref args) => (Ok(restart(args, context)?), "has restarted"),
        Action::Status => {
            (session::runtime()?.block_on(client::status(home)).map(|it| it.pid), "is running")
        }
        Action::Stop => (session::runtime()?.block_on(client::stop(home)), "has stopped"),
    };
    match found {
        Ok(pid) => {
            context.print(&json!({ "pid": pid }), |_| format!("The server {state} (pid {pid})."))
        }
        Err(ConnectError::Down) => {
            context.print(&json!({ "pid": null }), |_| "The server is not running.".to_owned())?;
            if matches!(args.action, Action::Stop) { Ok(()) } else { Err(Failure::silent(1)) }
        }
        Err(error) => Err(error.into()),
    }
}

/// Asks the person whether to replace a server of another version, if one runs.
pub fn offer_restart(context: &Context, theirs: &Greeting) -> Result<(), Failure> {
    let question =
        format!("The running server is kitchen {}, and not this one. Restart it?", theirs.version);
    if !output::confirm(&question)? {
        return Ok(());
    }
    restart(&Restart { wait: humantime::parse_duration(RESTART_WAIT)?, yes: false }, context)
        .map(drop)
}

fn restart(args: &Restart, context: &Context) -> Result<u32, Failure> {
    let (home, runtime) = (&context.home, session::runtime()?);
    match runtime.block_on(client::status(home)) {
        Ok(theirs) if theirs.protocol < HANDS_OVER => {
            confirm_ending(args, context)?;
            runtime.block_on(client::stop(home))?;
        }
        Ok(_) => {
            let request = Request::Restart { program: std::env::current_exe()?, wait: args.wait };
            match Session::open_with_any(context)?.ask::<()>(request) {
                // It may hand over before its reply is out.
                Err(fault) if fault != client::lost() => return Err(fault.into()),
                _ => {}
            }
        }
        Err(ConnectError::Down) => {}
        Err(error) => return Err(error.into()),
    }
    Session::open(context)?;
    Ok(runtime.block_on(client::status(home))?.pid)
}

fn confirm_ending(args: &Restart, context: &Context) -> Result<(), Failure> {
    let list = Request::Stations(stations::Request::List);
    let mut panes: Vec<PaneInfo> = Session::open_with_any(context)?.call(list)?;
    panes.retain(|pane| pane.kind == PaneKind::Station && pane.state.is_live());
    if panes.is_empty() {
        return Ok(());
    }
    let names: Vec<String> = panes.iter().map(|it| format!("{} ({})", it.name, it.state)).collect();
    output::note(format!(
        "The running server is too old to hand over, so these stations will end: {}.\n\
         `kitchen station reopen --all` starts them again, and runs carry on by themselves.",
        names.join(", ")
    ));
    if args.yes || (output::is_interactive() && output::confirm("End them?")?) {
        return Ok(());
    }
    Err(Failure::refused("nothing was restarted").hint("--yes ends them"))
}
