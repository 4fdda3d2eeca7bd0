//! Stations: panes that the person opened.

mod crew;
mod foreground;
mod history;
mod permission;
pub mod revival;
mod station;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use chrono::Utc;
use tokio::sync::watch;

pub(super) use self::station::Station;
use super::panes::{Pane, lock};
use super::{Caller, Hub, Reply, blocking, reply};
use crate::model::config::stations::Background;
use crate::model::config::{Config, Home, document};
use crate::model::protocol::Fault;
use crate::model::protocol::stations::{Open, Permit, Request, StationProgram};
use crate::model::splits::{Rearrangement, Splits};
use crate::model::station::{AgentEvent, AgentReport};
use crate::model::{Env, PaneInfo, PaneKind, PaneState, Row, StationName};
use crate::stations::pane::Settings;
use crate::stations::station::saved::{self, Saved, Standing};
use crate::stations::station::{Launch, Opening, Status};
use crate::system::disk;
use crate::system::git::Repo;
use crate::system::process::Program;

const STATION_LIMIT: usize = 200;

pub struct Stations {
    /// Histories are written out one at a time, since the allocator keeps the room that each took.
    storing: tokio::sync::Mutex<()>,
    open: Mutex<Vec<Arc<Station>>>,
    pub(super) splits: watch::Sender<Splits>,
    /// Held while the file is written, so that the last write has the newest state.
    saving: Mutex<()>,
    /// This program, found at the start: once it is upgraded, the system no longer gives its path.
    pub(super) kitchen: PathBuf,
}

impl Default for Stations {
    fn default() -> Self {
        let kitchen = std::env::current_exe().unwrap_or_else(|_| "kitchen".into());
        Self {
            storing: Default::default(),
            open: Mutex::default(),
            splits: Default::default(),
            saving: Mutex::default(),
            kitchen,
        }
    }
}

impl Stations {
    /// Oldest first, ended ones included.
    pub(super) fn all(&self) -> Vec<Arc<Station>> {
        lock(&self.open).clone()
    }

    /// The station that a hook or a command runs in.
    pub(super) fn of(&self, caller: &Caller) -> Option<Arc<Station>> {
        self.all().into_iter().find(|station| station.is_behind(&caller.env))
    }

    pub(super) fn named(&self, name: &str) -> Result<Arc<Station>, Fault> {
        let all = self.all();
        all.iter().find(|station| station.name().as_str() == name).cloned().ok_or_else(|| {
            let advice = match all.is_empty() {
                true => "`kitchen station open` opens one".to_owned(),
                false => {
                    let names: Vec<_> = all.iter().map(|station| station.name()).collect();
                    document::advise(name, names.iter().map(StationName::as_str))
                }
            };
            Fault::refused(format!("there is no station named {name:?}; {advice}"))
        })
    }
}

pub(super) async fn handle(hub: &Arc<Hub>, caller: &Caller, request: Request) -> Reply {
    match request {
        Request::Open(request) => reply(open(hub, &caller.env, *request).await?.pane.info()),
        Request::List => reply(hub.panes.list()),
        Request::Attach(name) => match hub.stations.of(caller) {
            Some(own) if own.name().as_str() == name => Err(Fault::refused(format!(
                "this is {name}, and a pane cannot show itself; attach from another terminal"
            ))),
            _ => reply(pane_named(hub, &name)?.info()),
        },
        Request::Send { name, text, enter } => {
            let station = hub.stations.named(&name)?;
            match station.status().state() {
                // Keys would answer its permission request, which no agent may do for another.
                PaneState::Waiting => drop(caller.person(hub)?),
                state if !state.is_live() => {
                    return Err(Fault::refused(format!("{name} has {state}")));
                }
                _ => {}
            }
            reply(station.type_in(&text, enter).await?)
        }
        Request::Capture { name, history } => {
            let pane = pane_named(hub, &name)?;
            reply(if history { Row::unwrapped(&pane.history()) } else { pane.screen().text() })
        }
        Request::Close(name) => {
            close(hub, &hub.stations.named(&name)?).await;
            reply(())
        }
        Request::Reopen(name) => {
            let station = hub.stations.named(&name)?;
            station.start(hub, &caller.env, None, station.saved().reopening(None)).await?;
            reply(station.pane.info())
        }
        Request::Rename { name, to } => reply(rename(hub, &name, to).await?),
        Request::Rearrange(change) => {
            rearrange(hub, change).await;
            reply(())
        }
        Request::Split { host, side } => {
            let all = hub.stations.all();
            let beside = all.iter().find(|it| it.number == host);
            let beside = beside.ok_or_else(|| Fault::refused("that station has been closed"))?;
            // Under its account, which may not be that of the dashboard.
            let env =
                Some(beside.life.lock().await.env.clone()).filter(|it| it.iter().next().is_some());
            let Saved { folder, last_folder, .. } = beside.saved();
            let shell = Open::shell_in(last_folder.filter(|it| it.is_dir()).unwrap_or(folder));
            let station = open(hub, env.as_ref().unwrap_or(&caller.env), shell).await?;
            rearrange(hub, Rearrangement::Join { station: station.number, host, side }).await;
            reply(station.pane.info())
        }
        Request::Wait { name, until } => {
            let station = hub.stations.named(&name)?;
            let is_over = |it: &Status| until.contains(&it.state()) || !it.state().is_live();
            let mut status = station.watch();
            let state = status.wait_for(is_over).await?.state();
            let info =
                station.pane.info().ok_or_else(|| Fault::refused(format!("{name} was closed")))?;
            reply(PaneInfo { state, ..info })
        }
        Request::Report(report) => reply(hear(hub, caller, *report).await?),
        Request::PlanCrew => reply(crew::plan(hub).await?),
        Request::ApplyCrew(steps) => reply(crew::apply(hub, &caller.env, steps).await?),
    }
}

/// Opens a station, whose program gets `env`. One of that name that has ended makes way.
pub(super) async fn open(hub: &Arc<Hub>, env: &Env, request: Open) -> Result<Arc<Station>, Fault> {
    let Open { name, renumber, folder, program: wanted, prompt, size } = request;
    let config = config(hub).await?;
    let launch = match wanted {
        StationProgram::Shell => Launch::of_command(vec![env.text("SHELL").unwrap_or("sh").into()]),
        StationProgram::DefaultAgent => Launch::of_role(config.stations.default.clone()),
        StationProgram::Role(role) => Launch::of_role(role),
        StationProgram::Command(argv) => Launch::of_command(argv),
    };
    let (place, git_env) = (folder.clone(), env.clone());
    let repo = blocking(move || Some(Repo::discover(&place, &git_env).ok()?.root().into())).await;
    let saved = Saved {
        name,
        folder,
        repo,
        launch: launch.map_err(Fault::usage)?,
        size,
        conversation: None,
        number: 0,
        account: None,
        last_folder: None,
        standing: Standing::Stopped,
    };
    let opening = Opening::AsGiven(prompt);
    // Tried first, so that a command that cannot start displaces nothing.
    program(hub, saved.clone(), opening.clone(), env.clone()).await?;
    let station = enlist(hub, saved, renumber, &config)?;
    if let Err(fault) = station.start(hub, env, None, opening).await {
        close(hub, &station).await;
        return Err(fault);
    }
    Ok(station)
}

fn enlist(
    hub: &Hub,
    mut saved: Saved,
    renumber: bool,
    config: &Config,
) -> Result<Arc<Station>, Fault> {
    let mut open = lock(&hub.stations.open);
    let position = |name: &_| open.iter().position(|station| station.name() == *name);
    let free = saved.name.numbered().find(|name| renumber && position(name).is_none());
    saved.name = free.unwrap_or(saved.name);
    match position(&saved.name) {
        Some(index) if open[index].status().state().is_live() => {
            let name = saved.name;
            return Err(Fault::refused(format!(
                "{name} is already open; `kitchen attach {name}` shows it, and `kitchen station close {name}` ends it"
            )));
        }
        Some(index) => {
            let ended = open.remove(index);
            ended.pane.close();
            saved.number = ended.number;
        }
        None if open.len() >= STATION_LIMIT => {
            return Err(Fault::refused(format!(
                "{STATION_LIMIT} stations are open; close one first"
            )));
        }
        None => saved.number = free_number(&open),
    }
    let mut status = Status::started(saved.launch.agent, None);
    status.end(None);
    let station = add_pane(hub, saved, status, config);
    open.push(station.clone());
    Ok(station)
}

fn free_number(open: &[Arc<Station>]) -> u32 {
    (1..).find(|number| open.iter().all(|it| it.number != *number)).unwrap_or_default()
}

async fn rename(hub: &Arc<Hub>, name: &str, to: StationName) -> Result<(), Fault> {
    let station = hub.stations.named(name)?;
    {
        let open = lock(&hub.stations.open);
        if open.iter().any(|other| other.name() == to && other.number != station.number) {
            return Err(Fault::refused(format!("a station is already named {to}")));
        }
        station.pane.update(|info| info.name = to.to_string());
        lock(&station.saved).name = to;
    }
    save(hub).await;
    Ok(())
}

async fn rearrange(hub: &Arc<Hub>, change: Rearrangement) {
    hub.stations.splits.send_modify(|splits| splits.apply(change));
    save(hub).await;
}

fn add_pane(hub: &Hub, saved: Saved, status: Status, config: &Config) -> Arc<Station> {
    let info =
        PaneInfo::new(saved.name.to_string(), PaneKind::Station, saved.folder.clone(), Utc::now());
    let is_light_theme = config.dashboard.theme.to_lowercase().contains("light");
    let light = config.stations.background.map_or(is_light_theme, |it| it == Background::Light);
    let settings = Settings { history: config.stations.history, light };
    let (number, is_shell) = (Some(saved.number), saved.launch.is_a_shell());
    let info = PaneInfo { repo: saved.repo.clone(), number, is_shell, ..info };
    let pane = hub.panes.open(info, saved.size, settings);
    Station::new(saved, pane, status, hub.herald.clone())
}

/// Ends a station's program with its children, and forgets the station.
pub(super) async fn close(hub: &Arc<Hub>, station: &Arc<Station>) {
    lock(&hub.stations.open).retain(|other| !Arc::ptr_eq(other, station));
    hub.stations.splits.send_modify(|splits| splits.apply(Rearrangement::Part(station.number)));
    let _ = disk::remove_tree(&saved::history_path(&hub.home, station.number));
    station.close().await;
    save(hub).await;
}

/// A station's pane, or else the director's newest of that name.
fn pane_named(hub: &Hub, name: &str) -> Result<Pane, Fault> {
    hub.stations.named(name).map(|station| station.pane.clone()).or_else(|fault| {
        let job = hub.panes.list().into_iter().rfind(|info| info.name == name);
        job.and_then(|info| hub.panes.get(info.id)).ok_or(fault)
    })
}

async fn hear(
    hub: &Arc<Hub>,
    caller: &Caller,
    report: AgentReport,
) -> Result<Option<Permit>, Fault> {
    let Some(station) = hub.stations.of(caller) else { return Ok(None) };
    station.hear(hub, report.clone()).await;
    super::tasks::suggest(hub, &station).await;
    match report.event {
        AgentEvent::Permission(call) => permission::ask(hub, &station, caller, call).await,
        _ => Ok(None),
    }
}

/// What to run for a station, checked as far as it can be without running it.
async fn program(
    hub: &Arc<Hub>,
    saved: Saved,
    opening: Opening,
    env: Env,
) -> Result<Program, Fault> {
    let hub = hub.clone();
    blocking(move || {
        let Saved { name, folder, last_folder, launch, .. } = saved;
        let env = crate::tasks::roster::with_ports(&hub.home, &folder, env)?;
        // The agent reads the settings that its own environment names, which may not be the server's.
        let home = Home::from_env(&env)?;
        let mut env = env.with("KITCHEN_STATION", name.as_str());
        if env.get("KITCHEN_HOME").is_some() {
            // It may be relative, and hooks run in other folders.
            env = env.with("KITCHEN_HOME", hub.home.data_dir());
        }
        let (argv, env) = launch.command(&opening, &folder, &home, &hub.stations.kitchen, env)?;
        let folder = last_folder.filter(|it| it.is_dir()).unwrap_or(folder);
        let program = Program { argv: argv.into_iter().map(Into::into).collect(), folder, env };
        program.locate()?;
        Ok(program)
    })
    .await
}

async fn config(hub: &Hub) -> Result<Config, Fault> {
    let home = hub.home.clone();
    Ok(blocking(move || Config::load(&home)).await?)
}

/// A station that cannot be saved still runs, so a failure is only logged.
async fn save(hub: &Arc<Hub>) {
    let hub = hub.clone();
    let stored = blocking(move || {
        let _saving = lock(&hub.stations.saving);
        let stations: Vec<Saved> =
            hub.stations.all().iter().map(|station| station.saved()).collect();
        let splits = hub.stations.splits.borrow().clone();
        saved::store(&hub.home, &stations, splits)
    });
    if let Err(error) = stored.await {
        tracing::warn!("{error}; stations may not reopen after a restart");
    }
}
