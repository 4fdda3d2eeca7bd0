//! `kitchen server`.

use serde_json::json;

use super::{Context, Failure, session};
use crate::client::{self, ConnectError};
use crate::server;

/// Show or stop the background server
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
    #[command(hide = true)]
    Serve,
}

pub fn run(args: Args, context: &Context) -> Result<(), Failure> {
    let home = &context.home;
    let (found, state) = match args.action {
        Action::Serve => return Ok(server::serve(home.clone(), context.env.clone())?),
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
