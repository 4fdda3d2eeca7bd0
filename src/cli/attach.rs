//! `kitchen attach`.

use super::session::{self, Session};
use super::{Context, Failure, dashboard};
use crate::model::PaneInfo;
use crate::model::protocol::Request::Stations;
use crate::model::protocol::stations::Request;
use crate::ui::{self, Launch};

/// Show one pane full screen, until Ctrl+]
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  kitchen station open chef -- claude\n  kitchen attach chef")]
pub struct Args {
    /// A station, or an item of a live run
    name: String,
}

pub fn run(Args { name }: Args, context: &Context) -> Result<(), Failure> {
    if !dashboard::has_terminal(context) {
        let hint = "scripts can use `kitchen station send` and `kitchen station capture`";
        return Err(Failure::usage("attaching needs a terminal").hint(hint));
    }
    context.config()?;
    let find = || Stations(Request::Attach(name.clone()));
    let pane: PaneInfo = Session::open(context)?.call(find())?;
    let Context { home, env, folder, .. } = context;
    let launch = Launch {
        home: home.clone(),
        env: env.clone(),
        folder: folder.clone(),
        banner: None,
        attach: Some(pane),
    };
    ui::run(launch, session::runtime()?, None)?;
    let Some(session) = Session::open_if_up(context)? else {
        return Err(crate::client::lost().into());
    };
    context.print(&(), |()| match session.call::<PaneInfo>(find()) {
        Ok(pane) => format!("Left {name} ({}).", pane.state),
        Err(_) => format!("{name} was closed."),
    })
}
