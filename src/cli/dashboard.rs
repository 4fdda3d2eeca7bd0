//! `kitchen`, with no command.

use std::io::{self, IsTerminal};
use std::time::Duration;

use super::{Context, Failure, session};
use crate::client::{Client, ConnectError};
use crate::ui::{self, Launch};

/// A server that is slower to greet is left to the dashboard, whose first frame must not wait for it.
const GLANCE: Duration = Duration::from_millis(100);

pub fn run(context: &Context) -> Result<(), Failure> {
    require_terminal(context)?;
    context.config()?;
    let (home, env, folder) = (context.home.clone(), context.env.clone(), context.folder.clone());
    let runtime = session::runtime()?;
    let glance = async { tokio::time::timeout(GLANCE, Client::connect_if_up(&home, &env)).await };
    let connection = match runtime.block_on(glance) {
        Ok(Ok(connection)) => Some(connection),
        Ok(Err(ConnectError::OtherVersion { theirs, .. })) => {
            super::server::offer_restart(context, &theirs)?;
            None
        }
        _ => None,
    };
    // While a question waits, the server may be stopped.
    let has_asked = super::init::offer(context)?;
    let connection = connection.filter(|_| !has_asked);
    let launch = Launch { home, env, folder, banner: None, attach: None };
    Ok(ui::run(launch, runtime, connection)?)
}

pub fn has_terminal(context: &Context) -> bool {
    !context.json && io::stdin().is_terminal() && io::stdout().is_terminal()
}

pub fn require_terminal(context: &Context) -> Result<(), Failure> {
    if !has_terminal(context) {
        let hint = "scripts can use `kitchen run`, `kitchen report --json` and the rest of `kitchen --help`";
        return Err(Failure::usage("the dashboard needs a terminal").hint(hint));
    }
    Ok(())
}
