//! One station: a pane, the program in it, and what is known of its agent.

use std::convert::Infallible;
use std::os::unix::process::ExitStatusExt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use crossterm::event::KeyCode;
use tokio::sync::{broadcast, watch};
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::agents::station::{event, figures};
use crate::model::config::Home;
use crate::model::event::{EventKind, News};
use crate::model::protocol::Fault;
use crate::model::spend::PlanWindow;
use crate::model::station::{AgentEvent, AgentReport};
use crate::model::{Env, PaneInput, PaneState, StationName, Unseen};
use crate::server::herald::Herald;
use crate::server::panes::{Activity, Listener, Pane, Running, lock};
use crate::server::{Hub, blocking};
use crate::stations::station::saved::{Saved, Standing};
use crate::stations::station::{Account, Launch, Opening, Status};
use crate::system::process::Mark;
use crate::system::process::Program;
use crate::system::text;
use crate::usage;

/// Agents take an Enter that arrives with text for part of a paste.
const ENTER_DELAY: Duration = Duration::from_millis(300);
/// An agent writes its session file a moment after it reports.
const SESSION_FILE_DELAY: Duration = Duration::from_millis(300);
/// A subscriber this far behind is told that it lagged.
const REPORT_BACKLOG: usize = 64;

const WORDS_WIDTH: usize = 300;

pub struct Station {
    pub number: u32,
    pub pane: Pane,
    pub(super) saved: Mutex<Saved>,
    herald: Herald,
    status: watch::Sender<Status>,
    reports: broadcast::Sender<AgentReport>,
    /// The running program's mark, by which its hooks and commands are known, and its pid.
    pub(super) program: Mutex<Option<(Mark, u32)>>,
    /// The limits that the agent last reported.
    plan: Mutex<Vec<PlanWindow>>,
    /// Held through each start and stop, so that they happen one at a time.
    pub(super) life: tokio::sync::Mutex<Life>,
}

#[derive(Default)]
pub(super) struct Life {
    pub program: Option<(CancellationToken, JoinHandle<()>)>,
    /// That of the last start.
    pub env: Env,
    /// It started nothing, or lacks something, so the next start takes another.
    is_env_in_doubt: bool,
}

impl Station {
    /// A station with nothing running in it yet.
    pub(super) fn new(saved: Saved, pane: Pane, status: Status, herald: Herald) -> Arc<Self> {
        pane.update(|info| status.describe(info));
        Arc::new(Self {
            number: saved.number,
            pane,
            saved: Mutex::new(saved),
            status: watch::Sender::new(status),
            reports: broadcast::Sender::new(REPORT_BACKLOG),
            program: Mutex::default(),
            herald,
            plan: Mutex::default(),
            life: Default::default(),
        })
    }

    pub fn name(&self) -> StationName {
        lock(&self.saved).name.clone()
    }

    /// Its folder and command line, with its present size and conversation.
    pub fn saved(&self) -> Saved {
        let saved = lock(&self.saved).clone();
        let status = self.status();
        let standing = match (status.state(), status.exit_code) {
            // A machine that shuts down signals the programs and the server at the same moment.
            (_, Some(129 | 143)) if saved.launch.is_agent() || saved.launch.is_a_shell() => {
                saved.standing
            }
            (_, Some(code)) => Standing::Exited(code),
            (PaneState::Working | PaneState::Waiting, _) => Standing::MidTurn,
            (PaneState::Stopped, _) => saved.standing,
            _ => Standing::Live,
        };
        Saved { size: self.pane.size(), conversation: status.conversation, standing, ..saved }
    }

    pub fn status(&self) -> Status {
        self.status.borrow().clone()
    }

    pub fn watch(&self) -> watch::Receiver<Status> {
        self.status.subscribe()
    }

    /// Each report from now on, after the status has taken it in. It lasts through restarts.
    pub fn reports(&self) -> broadcast::Receiver<AgentReport> {
        self.reports.subscribe()
    }

    pub(super) fn is_behind(&self, env: &Env) -> bool {
        lock(&self.program).as_ref().is_some_and(|(mark, _)| mark.is_on(env))
    }

    pub(super) fn change(&self, change: impl FnOnce(&mut Status)) {
        self.status.send_if_modified(|status| {
            let before = status.clone();
            change(status);
            let changed = *status != before;
            if changed {
                self.pane.update(|info| {
                    status.describe(info);
                    info.unseen.take_if(|_| info.state == PaneState::Working);
                });
                if let Some((kind, what, words)) = status.news_since(&before) {
                    self.tell(kind, what, words);
                }
            }
            changed
        });
    }

    /// Tells whoever follows events, and keeps it for the person unless they are in the pane.
    fn tell(&self, kind: EventKind, what: &str, words: Option<String>) {
        let (Some(info), is_seen) = (self.pane.info(), self.pane.is_visited()) else { return };
        // A program may ring many times a second, and an agent rings for what it has just reported.
        if kind == EventKind::StationRang
            && (is_seen || info.unseen.is_some() || info.state == PaneState::Waiting)
        {
            return;
        }
        let words = words.map(|words| text::fit(&text::one_line(&words), WORDS_WIDTH).into_owned());
        let message = [Some(format!("{} {what}", info.name)), words.clone()];
        let message = message.into_iter().flatten().collect::<Vec<_>>().join(": ");
        let news = News::new(kind, message, info.repo);
        if !is_seen && kind != EventKind::StationWaiting {
            let unseen = Unseen { what: what.to_owned(), words, at: news.at };
            self.pane.update(|info| info.unseen = Some(unseen));
        }
        self.herald.tell(News { station: Some(info.name), calls: !is_seen, ..news });
    }

    pub(super) async fn hear(&self, hub: &Arc<Hub>, report: AgentReport) {
        let before = self.saved();
        self.change(|status| status.hear(&report));
        // A status line repeats its last reading, which must not pass for a new one.
        let plan = report.plan.clone();
        if !plan.is_empty() && std::mem::replace(&mut *lock(&self.plan), plan.clone()) != plan {
            let home = hub.home.clone();
            spawn_blocking(move || usage::note(&home, |history| history.record_plan(&plan)));
        }
        // Usually nobody has subscribed.
        let _ = self.reports.send(report);
        if self.saved() != before {
            super::save(hub).await;
        }
    }

    /// Types `text`, and then Enter if asked. An agent gets several lines as one paste.
    pub async fn type_in(&self, text: &str, enter: bool) -> Result<(), Fault> {
        let is_agent = lock(&self.saved).launch.is_agent();
        let was_waiting = self.status().state() == PaneState::Waiting;
        let input =
            if is_agent && text.contains('\n') { PaneInput::Paste } else { PaneInput::Text };
        self.pane.send(&input(text.to_owned()))?;
        if enter {
            if is_agent && !text.is_empty() {
                sleep(ENTER_DELAY).await;
            }
            if !was_waiting && self.status().state() == PaneState::Waiting {
                let name = self.name();
                return Err(Fault::refused(format!(
                    "{name} opened a dialog, so Enter was not pressed"
                )));
            }
            self.pane.send(&PaneInput::Key(KeyCode::Enter.into()))?;
        }
        Ok(())
    }

    /// Starts the program of a station that has none running. `launch` replaces the saved one.
    ///
    /// It comes back under the account that it had, whoever asks.
    pub(super) async fn start(
        self: &Arc<Self>,
        hub: &Arc<Hub>,
        env: &Env,
        launch: Option<Launch>,
        opening: Opening,
    ) -> Result<(), Fault> {
        let mut life = self.life.lock().await;
        if self.status().state().is_live() {
            return Err(Fault::refused(format!("{} is already open", self.name())));
        }
        let mut lacking = Vec::new();
        if life.is_env_in_doubt || life.env.iter().next().is_none() {
            life.is_env_in_doubt = true;
            let (saved, config) = (self.saved(), super::config(hub).await?);
            let with_repos =
                |env| saved.repo.iter().fold(env, |env, root| config.env_in(&hub.home, root, env));
            let account =
                saved.account.clone().unwrap_or_else(|| Account::of(&with_repos(env.clone())));
            let restored;
            (restored, lacking) = account.restore(with_repos(env.clone()));
            (life.env, lock(&self.saved).account) = (with_repos(restored), Some(account));
        }
        self.replace(hub, &mut life, launch, opening).await?;
        life.is_env_in_doubt = !lacking.is_empty();
        if !lacking.is_empty() {
            let names = lacking.join(", ");
            self.pane.print(&format!("kitchen: left unset, since they are not as they were and are never stored: {names}\n"));
        }
        Ok(())
    }

    /// Ends the agent and starts it again in the same pane, unless it is busy.
    pub(in crate::server) async fn restart(
        self: &Arc<Self>,
        hub: &Arc<Hub>,
        launch: Option<Launch>,
        opening: Opening,
    ) -> Result<(), Fault> {
        let mut life = self.life.lock().await;
        if life.program.is_none() {
            return Err(Fault::refused(format!("{} is not running", self.name())));
        }
        self.replace(hub, &mut life, launch, opening).await
    }

    /// Ends the agent, unless it is busy. The station can be reopened.
    pub(super) async fn stop(&self) -> Result<(), Fault> {
        let mut life = self.life.lock().await;
        self.ensure_free()?;
        life.end().await;
        lock(&self.saved).standing = Standing::Stopped;
        self.change(|status| status.end(None));
        self.pane.conclude("stopped");
        Ok(())
    }

    /// Ends the program whatever it is doing, and takes the pane away.
    pub(super) async fn close(&self) {
        self.pane.close();
        self.life.lock().await.end().await;
        self.change(|status| status.end(None));
    }

    fn ensure_free(&self) -> Result<(), Fault> {
        match self.status().busy_with() {
            Some(why) => {
                Err(Fault::refused(format!("{} {why}, so it was left alone", self.name())))
            }
            None => Ok(()),
        }
    }

    async fn replace(
        self: &Arc<Self>,
        hub: &Arc<Hub>,
        life: &mut Life,
        launch: Option<Launch>,
        opening: Opening,
    ) -> Result<(), Fault> {
        let saved = self.saved();
        let launch = launch.unwrap_or(saved.launch.clone());
        let conversation =
            saved.conversation.clone().filter(|_| matches!(opening, Opening::Resume(_)));
        let wanted = Saved { launch: launch.clone(), ..saved };
        // Everything that can be checked is, before the old program is ended.
        let program = super::program(hub, wanted, opening, life.env.clone()).await?;
        if launch.is_agent() {
            let (home, env) = (hub.home.clone(), life.env.clone());
            blocking(move || usage::catch_up(&home, &env)).await;
        }
        self.ensure_free()?;
        life.end().await;
        self.change(|status| *status = Status::started(launch.agent, conversation));
        let running =
            self.spawn(program).inspect_err(|_| self.change(|status| status.end(None)))?;
        let mut saved = self.saved();
        (saved.launch, saved.standing) = (launch, Standing::Live);
        *lock(&self.saved) = saved;
        self.pane.update(|info| info.unseen = None);
        self.attend(hub, life, running);
        super::save(hub).await;
        Ok(())
    }

    pub(super) fn attend(self: &Arc<Self>, hub: &Arc<Hub>, life: &mut Life, running: Running) {
        let stop = CancellationToken::new();
        let task = tokio::spawn(self.clone().supervise(
            hub.clone(),
            running,
            life.env.clone(),
            stop.clone(),
        ));
        life.program = Some((stop, task));
    }

    pub(super) fn listener(self: &Arc<Self>) -> Listener {
        let station = self.clone();
        Arc::new(move |activity: Activity<'_>| match activity {
            Activity::Bell => station.tell(EventKind::StationRang, "rang", None),
            Activity::Input(input) => station.change(|status| status.see(input)),
            Activity::Report(report) => {
                if let Some(event) = event(report) {
                    let report = AgentReport { event, ..AgentReport::default() };
                    station.change(|status| status.hear(&report));
                    let _ = station.reports.send(report);
                }
            }
        })
    }

    fn spawn(self: &Arc<Self>, program: Program) -> Result<Running, Fault> {
        // Held across the start, so that the program's first hook cannot arrive before its mark.
        let mut known = lock(&self.program);
        let running = self.pane.start_interactive(program, self.listener())?;
        *known = Some((running.mark().clone(), running.pid()));
        Ok(running)
    }

    async fn supervise(
        self: Arc<Self>,
        hub: Arc<Hub>,
        running: Running,
        env: Env,
        stop: CancellationToken,
    ) {
        let pid = running.pid();
        let ended = tokio::select! {
            ended = running.finish(&stop, |_| {}) => ended,
            never = self.notice_stillness() => match never {},
            never = self.keep_history(&hub) => match never {},
            never = self.follow_files(&hub, &env) => match never {},
            never = self.follow_foreground(pid) => match never {},
        };
        self.pane.update(|info| info.foreground = None);
        *lock(&self.program) = None;
        let is_handing_over = hub.successor.borrow().is_some();
        if stop.is_cancelled() || (hub.stopping.is_cancelled() && !is_handing_over) {
            return;
        }
        let code = ended
            .as_ref()
            .ok()
            .and_then(|end| end.code().or(end.signal().map(|signal| 128 + signal)));
        self.pane.conclude(&match (ended, code) {
            (Err(error), _) => error.to_string(),
            (Ok(_), Some(code)) => format!("exited with code {code}"),
            (Ok(_), None) => "exited".to_owned(),
        });
        self.change(|status| status.end(code));
        super::save(&hub).await;
        self.store_history(&hub).await;
    }

    /// Tells the status when neither it nor the screen has changed for as long as it asks.
    async fn notice_stillness(&self) -> Infallible {
        let mut status = self.watch();
        let mut changed_at = Instant::now();
        loop {
            let limit = status.borrow_and_update().stillness();
            let still = async {
                let due = || Some(changed_at.max(self.pane.last_output()) + limit?);
                while due()? > Instant::now() {
                    sleep_until(due()?).await;
                }
                Some(())
            };
            tokio::select! {
                biased;
                _ = status.changed() => changed_at = Instant::now(),
                Some(()) = still => self.change(Status::went_still),
            }
        }
    }

    /// Reads the session file of an agent that has no hooks, after each turn.
    async fn follow_files(&self, hub: &Arc<Hub>, env: &Env) -> Infallible {
        let (saved, started, mut reports) = (self.saved(), SystemTime::now(), self.reports());
        if saved.launch.nature().has_hooks {
            return std::future::pending().await;
        }
        // Its own environment says where it logs.
        let home = Home::from_env(env).unwrap_or_else(|_| hub.home.clone());
        loop {
            if reports.recv().await.is_ok_and(|report| report.event == AgentEvent::Figures) {
                continue;
            }
            sleep(SESSION_FILE_DELAY).await;
            reports = reports.resubscribe();
            let others = hub.stations.all().into_iter().filter(|other| other.number != self.number);
            let taken: Vec<_> =
                others.filter_map(|other| Some(other.status().conversation?.id)).collect();
            let (agent, home, folder) = (saved.launch.agent, home.clone(), saved.folder.clone());
            if let Some(report) =
                blocking(move || figures(agent, &home, &folder, started, &taken)).await
            {
                self.hear(hub, report).await;
            }
        }
    }
}

impl Life {
    async fn end(&mut self) {
        if let Some((stop, task)) = self.program.take() {
            stop.cancel();
            if let Err(error) = task.await {
                tracing::error!("a station's supervisor failed: {error}");
            }
        }
    }
}
