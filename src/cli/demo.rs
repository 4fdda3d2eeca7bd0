//! `kitchen demo`.

use super::{Context, Failure, dashboard, output, session, story};
use crate::client::{self, Client, ConnectError, Events};
use crate::house::demo::{self, Demo};
use crate::model::card::{Answer, Answered, Card, CardKind};
use crate::model::protocol::runs::{self, Start, Work};
use crate::model::protocol::{Event, Request, stations};
use crate::model::report::Report;
use crate::model::{PaneInfo, RunId};
use crate::ui::{self, Launch};

/// Try kitchen on a sample repository, with scripted cooks
///
/// It needs no account, key or network, touches nothing of yours, and leaves nothing behind.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  kitchen demo\n  kitchen demo --headless --json")]
pub struct Args {
    /// Approve the sample's cards without a dashboard, and print the report
    #[arg(long)]
    headless: bool,
}

pub fn run(args: Args, context: &Context) -> Result<(), Failure> {
    if !args.headless {
        dashboard::require_terminal(context)
            .map_err(|it| it.hint("`kitchen demo --headless` needs none"))?;
    }
    let demo = Demo::lay_out(&context.env, u32::from(!args.headless))?;
    let shown = if args.headless { headless(&demo, context) } else { on_screen(&demo) };
    match session::runtime()?.block_on(client::stop(&demo.home)) {
        Ok(_) | Err(ConnectError::Down) => shown,
        Err(error) => Err(error.into()),
    }
}

fn on_screen(demo: &Demo) -> Result<(), Failure> {
    demo.make_up_usage()?;
    let agent = Request::Stations(stations::Request::Open(demo.start_task()?.into()));
    unless_interrupted(async {
        let (client, _events, _) = start(demo, false).await?;
        Ok(client.call::<PaneInfo>(agent).await?)
    })?;
    let banner = Some(demo::NOTICE.to_owned());
    let launch = Launch {
        home: demo.home.clone(),
        env: demo.env.clone(),
        folder: demo.repo.clone(),
        banner,
        attach: None,
    };
    Ok(ui::run(launch, session::runtime()?, None)?)
}

fn headless(demo: &Demo, context: &Context) -> Result<(), Failure> {
    output::note(demo::NOTICE);
    let report = unless_interrupted(cook_and_merge(demo))?;
    context.print(&report, |report| story::report(report, &demo.home))?;
    if report.error.is_some() { Err(Failure::silent(1)) } else { Ok(()) }
}

/// A signal becomes an error, so that the demo is still cleared away.
fn unless_interrupted<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    session::runtime()?.block_on(async {
        tokio::select! {
            biased;
            () = session::interrupted() => Err(Failure::refused("interrupted")),
            done = work => done,
        }
    })
}

async fn start(demo: &Demo, yes: bool) -> Result<(Client, Events, RunId), Failure> {
    let (client, events) = Client::connect(&demo.home, &demo.env).await?;
    let start = Start { yes, ..Start::new(demo.repo.clone(), Work::Goal(demo::GOAL.to_owned())) };
    let run = client.call(Request::Runs(runs::Request::Start(start))).await?;
    Ok((client, events, run))
}

async fn cook_and_merge(demo: &Demo) -> Result<Report, Failure> {
    let (client, mut events, run) = start(demo, true).await?;
    client.watch().await?;
    let is_the_end = |event| matches!(event, Event::Runs(runs) if runs.iter().any(|it| it.run == run && it.is_at_rest()));
    while !is_the_end(events.recv().await.ok_or_else(client::lost)?) {}
    drop(events);
    let cards: Vec<Card> = client.call(Request::Cards).await?;
    for card in cards.iter().filter(|card| card.question.kind == CardKind::Merge) {
        client.call::<Answered>(Request::Answer { card: card.id, answer: Answer::Approve }).await?;
    }
    Ok(client.call(Request::Runs(runs::Request::Report(run))).await?)
}
