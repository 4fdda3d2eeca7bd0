//! Runs the director: stores each change of state, then starts the jobs and raises the cards that it calls for.

mod cards;
mod error;
mod inspect;
mod job;
mod logs;
mod reporter;
mod scheduler;
mod start;
mod takeover;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use chrono::{TimeDelta, Utc};
pub(super) use job::calibrate;
pub use reporter::Reporter;
use scheduler::Scheduler;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio_util::task::TaskTracker;

use super::panes::lock;
use super::{Caller, Hub, Reply, blocking, reply};
use crate::line::director::{Event, Run};
use crate::model::config::{Config, Home};
use crate::model::protocol::Fault;
use crate::model::protocol::runs::{Control, Request};
use crate::model::report::Report;
use crate::model::{Env, RunId};
use crate::system::git::Repo;
use crate::system::process::Leader;
use crate::system::sandbox;
use crate::system::store::runs::StoredRun;

/// Finished runs that a dashboard is shown without asking.
const RECENT_RUNS: usize = 20;
/// Others stay in memory for this long, which covers today's spending in any time zone.
const REMEMBERED: TimeDelta = TimeDelta::days(2);
/// How often the clock is read while a run waits on it. A timer alone would oversleep a suspend.
const TICK: Duration = Duration::from_secs(1);

/// The open runs and the recent ones, as last stored.
pub type Board = BTreeMap<RunId, Arc<Run>>;

#[derive(Default)]
pub struct Runs {
    /// Held while a change is stored, so only blocking threads take it. Readers use `board`.
    scheduler: Mutex<Scheduler>,
    board: watch::Sender<Board>,
    jobs: TaskTracker,
    /// How many of those would lose work by being cut off.
    busy: watch::Sender<usize>,
    is_draining: AtomicBool,
    /// Those that have been passed over because they cannot be read.
    unreadable: Mutex<BTreeSet<RunId>>,
    /// Held from choosing an item's names until they exist, so that no other item chooses them.
    naming: Mutex<()>,
}

impl Runs {
    pub fn watch(&self) -> watch::Receiver<Board> {
        self.board.subscribe()
    }

    /// Starts no more jobs, and waits at most `patience` for those that run an agent or a check.
    pub async fn drain(&self, patience: Duration) {
        self.is_draining.store(true, Ordering::Relaxed);
        let mut busy = self.busy.subscribe();
        let _ = tokio::time::timeout(patience, busy.wait_for(|jobs| *jobs == 0)).await;
    }

    /// Each run as it stands, with no estimate in it, so that nothing is read from the disk.
    pub fn glance(&self, home: &Home) -> Vec<Report> {
        let board = self.board.borrow().clone();
        board.values().map(|run| run.report(home, &|_, _| None)).collect()
    }

    /// Waits for the jobs, which the server's stopping has called off.
    pub async fn wind_down(&self) {
        self.jobs.close();
        self.jobs.wait().await;
    }

    pub fn environments(&self) -> Vec<(RunId, Env)> {
        self.scheduler().environments()
    }

    fn scheduler(&self) -> MutexGuard<'_, Scheduler> {
        // A run is replaced whole or not at all, so a panic leaves none half changed.
        self.scheduler.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Loads what the last server was doing, and carries on with it.
pub(super) async fn resume(hub: &Arc<Hub>, envs: Vec<(RunId, Env)>) -> Result<(), Fault> {
    let loader = hub.clone();
    blocking(move || {
        Leader::end_those_left(&loader.home);
        sandbox::recover(&loader.home);
        job::clear_desks(&loader.home);
        let mut stored = loader.store.live_runs(Utc::now() - REMEMBERED)?;
        stored.extend(loader.store.latest_runs(None, RECENT_RUNS)?);
        let runs = load_all(&loader, &stored);
        // Every job reads the config, so a typo in it would cap all that the runs were doing.
        if runs.iter().any(|run| !run.jobs().is_empty()) {
            Config::load(&loader.home)?;
        }
        loader.runs.scheduler().resume(&loader, runs, envs);
        Ok::<_, Fault>(())
    })
    .await?;
    tokio::spawn(keep_time(hub.clone()));
    tokio::spawn(logs::keep_pruned(hub.clone()));
    Ok(())
}

/// Lets holds run out, and tries again what a full or locked store refused. Otherwise it sleeps.
async fn keep_time(hub: Arc<Hub>) {
    let (mut board, mut trouble) = (hub.runs.watch(), hub.trouble.subscribe());
    loop {
        tokio::select! {
            _ = async { board.wait_for(|runs| runs.values().any(|run| run.is_waiting_on_the_clock())).await.map(drop) } => {}
            _ = async { trouble.wait_for(Option::is_some).await.map(drop) } => {}
        }
        tokio::time::sleep(TICK).await;
        let hub = hub.clone();
        blocking(move || hub.runs.scheduler().reconcile(&hub)).await;
    }
}

pub(super) async fn handle(hub: &Arc<Hub>, caller: &Caller, request: Request) -> Reply {
    let (hub, caller) = (hub.clone(), caller.clone());
    blocking(move || match request {
        Request::Start(start) => reply(start::start(&hub, &caller, start)?),
        Request::List { repo, limit } => {
            let runs = load_all(&hub, &hub.store.latest_runs(repo.as_deref(), limit)?);
            let reporter = Reporter::new(hub.clone());
            reply(runs.iter().map(|run| reporter.report(run)).collect::<Vec<_>>())
        }
        Request::Trials(repo) => {
            let runs = load_all(&hub, &hub.store.trials(&repo)?);
            let reports =
                runs.iter().filter_map(Run::trial_report).filter(|it| !it.cases.is_empty());
            reply(reports.collect::<Vec<_>>())
        }
        Request::Unreadable => reply(&*lock(&hub.runs.unreadable)),
        Request::Report(id) => reply(Reporter::new(hub.clone()).report(&*find(&hub, id)?)),
        Request::History(id) => reply(hub.store.history(find(&hub, id)?.id)?),
        Request::Diff { run, item, since, context } => {
            reply(inspect::diff(&*find(&hub, run)?, &item, since.as_ref(), context, &caller)?)
        }
        Request::Spec { run, item } => reply(&inspect::item(&*find(&hub, run)?, &item)?.spec),
        Request::Forecast { run, items } => {
            reply(inspect::forecast(&*find(&hub, run)?, &items, &caller)?)
        }
        Request::Open { run, item } => reply(Handle::current().block_on(takeover::open(
            &hub,
            &caller,
            &*find(&hub, run)?,
            &item,
        ))?),
        Request::Seen { run, item } => {
            let (found, mut scheduler) = (find(&hub, run)?, hub.runs.scheduler());
            scheduler.take_up(found, None);
            reply(scheduler.apply(&hub, run, [Event::Seen(item)]).map(drop)?)
        }
        Request::Control { run, control: order } => reply(control(&hub, &caller, run, order)?),
    })
    .await
}

fn control(hub: &Arc<Hub>, caller: &Caller, id: RunId, control: Control) -> Result<String, Fault> {
    let run = find(hub, id)?;
    let mut events = Vec::new();
    let starts_agents = !matches!(control, Control::Pause | Control::Cancel | Control::Stop { .. });
    if starts_agents {
        // What stopped the run may since have been mended, in the config or in the environment.
        let config = Config::load(&hub.home)?;
        events.push(Event::RunnerChosen(config.runner_of(&hub.home, &run.brief.repo).cloned()));
        events.push(Event::Reconfigured(config.roles.into(), config.director));
    }
    // No card shows an environment, so a request that came by one lends none.
    let own_env = caller.backer.is_none().then_some(&caller.env);
    let env = own_env.unwrap_or(&hub.env);
    let repo = || Repo::discover(&run.brief.repo, env);
    if run.starts_afresh(&control)
        && let Some(project) = repo()?.project(&[&run.brief.origin, &run.brief.repo])?
    {
        events.push(Event::ProjectRead(project.into()));
    }
    if let Control::Amend { item } = &control
        && let Some(workspace) = &run.with_the_person(item)?.0.workspace
    {
        workspace.commit_all(&repo()?, env, "Edit by hand")?;
    }
    events.push(Event::Controlled(control));
    let mut scheduler = hub.runs.scheduler();
    scheduler.take_up(run, own_env.filter(|_| starts_agents));
    Ok(scheduler.apply(hub, id, events)?.unwrap_or_default())
}

pub(super) fn find(hub: &Hub, id: RunId) -> Result<Arc<Run>, Fault> {
    if let Some(run) = hub.runs.board.borrow().get(&id) {
        return Ok(run.clone());
    }
    let stored = hub
        .store
        .run(id)?
        .ok_or_else(|| Fault::refused(format!("there is no run {id}; see `kitchen runs`")))?;
    Ok(load(&stored)?.into())
}

fn load(stored: &StoredRun) -> Result<Run, Fault> {
    Run::load(stored).map_err(|error| {
        Fault::refused(format!("run {} cannot be read: {error}; see `kitchen doctor`", stored.id))
    })
}

/// One run that cannot be read must not hide the others.
fn load_all(hub: &Hub, stored: &[StoredRun]) -> Vec<Run> {
    let pass_over = |id, fault: &Fault| {
        if lock(&hub.runs.unreadable).insert(id) {
            tracing::warn!("{fault}");
        }
    };
    stored
        .iter()
        .filter_map(|it| load(it).inspect_err(|fault| pass_over(it.id, fault)).ok())
        .collect()
}
