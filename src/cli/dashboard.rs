//! `kitchen`, with no command.

use std::io::{self, IsTerminal};

use super::{Context, Failure};
use crate::ui::{self, Launch};

pub fn run(context: &Context) -> Result<(), Failure> {
    require_terminal(context)?;
    let (home, env, folder) = (context.home.clone(), context.env.clone(), context.folder.clone());
    let dashboard = Launch { home, env, folder, banner: None, attach: None }.prepare();
    context.config()?;
    super::server::offer_restart(context)?;
    super::init::offer(context)?;
    Ok(ui::run(dashboard)?)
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
