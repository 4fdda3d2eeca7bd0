//! The loop: it takes messages, runs effects, draws when something changed, and otherwise sleeps.

use std::io;
use std::time::Duration;

use chrono::Utc;
use crossterm::event::MouseEventKind;
use futures_util::FutureExt;
use tokio::runtime::Runtime;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::effect::Effect;
use super::feed::Feed;
use super::state::Location;
use super::terminal::{self, Frame, Input, Signals, Terminal};
use super::update::{Message, update};
use super::{Launch, State, chrome, editor, link, screens, settings};
use crate::client::{Client, Events};
use crate::model::PaneInput;
use crate::model::protocol::{Fault, Request, panes};

/// The least time between frames, unless a key has been pressed since the last.
const FRAME: Duration = Duration::from_millis(16);
/// Feeds start git and read stores. At launch they wait this long, to leave the first frames the CPU.
const HEAD_START: Duration = Duration::from_millis(50);
/// How long the keyboard must rest before a question appears: longer than key repeat or a roll.
const QUIET: Duration = Duration::from_millis(120);
/// Senders wait when the loop is this far behind.
const INBOX: usize = 64;
/// Past this many, messages to a server that has stalled are dropped, and the person is told.
const PANE_QUEUE: usize = 4096;

#[derive(Debug, thiserror::Error)]
pub enum UiError {
    #[error("cannot use the terminal: {0}")]
    Terminal(#[from] io::Error),
    #[error("the dashboard failed in the background; runs and stations carry on")]
    Panicked,
}

/// Shows the dashboard until the person detaches or a signal ends it.
///
/// `connection` is one that the caller has made on `runtime`, and spares the first frame another.
pub fn run(
    launch: Launch,
    runtime: Runtime,
    connection: Option<(Client, Events)>,
) -> Result<(), UiError> {
    let (state, config_text) = launch.into_state(terminal::area()?);
    let chores = TaskTracker::new();
    let ended = runtime.block_on(async {
        let ended = Loop::start(state, config_text, connection, chores.clone())?.run().await;
        // Work such as removing a worktree must not be cut off halfway.
        chores.close();
        let mut signals = Signals::catch()?;
        let explain = async {
            tokio::time::sleep(Duration::from_secs(1)).await;
            eprintln!("Waiting for work that the dashboard began; ctrl+c cuts it off.");
            std::future::pending().await
        };
        tokio::select! {
            () = explain => {}
            () = chores.wait() => {}
            () = signals.received() => {}
        }
        ended
    });
    runtime.shutdown_background();
    ended
}

/// The terminal with its input. The reader goes first, so that it takes no other program's keys.
struct Console {
    input: Input,
    resizes: Signal,
    terminal: Terminal,
}

impl Console {
    fn take(state: &State) -> io::Result<Self> {
        let terminal = Terminal::take(state.location.config.dashboard.mouse)?;
        Ok(Self { input: Input::open()?, resizes: signal(SignalKind::window_change())?, terminal })
    }
}

struct Loop {
    state: State,
    signals: Signals,
    inbox: mpsc::Receiver<Message>,
    sender: mpsc::Sender<Message>,
    client: link::Current,
    to_panes: mpsc::Sender<panes::Message>,
    feeds: CancellationToken,
    feeds_begin: Instant,
    chores: TaskTracker,
    /// Whether the state has changed since the last drawing.
    dirty: bool,
    /// The last drawing, or an older one.
    frame: Frame,
    /// Whether the last drawing was not shown.
    is_held_back: bool,
    next_frame: Instant,
    last_key: Instant,
}

impl Loop {
    fn start(
        state: State,
        config_text: Option<String>,
        connection: Option<(Client, Events)>,
        chores: TaskTracker,
    ) -> io::Result<Self> {
        let (sender, inbox) = mpsc::channel(INBOX);
        let (connected, client) = watch::channel(None);
        let (to_panes, for_panes) = mpsc::channel(PANE_QUEUE);
        let location = state.location.clone();
        let (home, env) = (location.home.clone(), location.env.clone());
        tokio::spawn(link::keep(home, env, connection, connected, sender.clone()));
        tokio::spawn(link::tell_panes(client.clone(), for_panes));
        let feeds_begin = Instant::now() + HEAD_START;
        let feed = Feed { location, inbox: sender.clone(), stopped: CancellationToken::new() };
        tokio::spawn(at(Some(feeds_begin)).then(|()| settings::follow(feed, config_text)));
        Ok(Self {
            state,
            signals: Signals::catch()?,
            inbox,
            sender,
            client,
            to_panes,
            feeds: CancellationToken::new(),
            feeds_begin,
            chores,
            dirty: true,
            frame: Frame::default(),
            is_held_back: false,
            // A running server answers within this, so that the first frame is not an empty one.
            next_frame: Instant::now() + FRAME,
            last_key: Instant::now(),
        })
    }

    async fn run(mut self) -> Result<(), UiError> {
        let mut console = Console::take(&self.state)?;
        loop {
            if terminal::was_restored() {
                return Err(UiError::Panicked);
            }
            let effects = self.state.take_effects();
            let settled = effects.is_empty();
            for effect in effects {
                match self.perform(effect, console).await? {
                    Some(kept) => console = kept,
                    None => return Ok(()),
                }
            }
            if settled && self.wait(&mut console).await?.is_none() {
                return Ok(());
            }
        }
    }

    /// Waits for one thing to happen and deals with it. `None` ends the dashboard.
    async fn wait(&mut self, console: &mut Console) -> io::Result<Option<()>> {
        let veiled = self.state.layers.iter().any(|opened| opened.veiled);
        let stale_in = self.state.drawn.stale_at.map(|time| time - Utc::now());
        let stale_at = stale_in.map(|wait| Instant::now() + wait.to_std().unwrap_or_default());
        tokio::select! {
            biased;
            () = self.signals.received() => return Ok(None),
            inputs = console.input.next() => match inputs {
                Some(inputs) => self.take_input(inputs),
                // The terminal is gone.
                None => return Ok(None),
            },
            // Shrinking and growing again between two frames would leave the screen cut.
            _ = console.resizes.recv() => {
                console.terminal.forget();
                self.dirty = true;
            }
            () = at(veiled.then_some(self.last_key + QUIET)) => self.update(Message::Quiet),
            () = at(self.dirty.then_some(self.next_frame)) => self.draw(&mut console.terminal)?,
            Some(message) = self.inbox.recv() => {
                self.update(message);
                for _ in 0..self.inbox.len() {
                    self.inbox.try_recv().into_iter().for_each(|message| self.update(message));
                }
            }
            () = at(stale_at.filter(|_| !self.dirty)) => self.dirty = true,
        }
        Ok(Some(()))
    }

    fn take_input(&mut self, inputs: Vec<PaneInput>) {
        let burst = inputs.iter().filter(|input| matches!(input, PaneInput::Key(_))).count() > 1;
        for input in inputs {
            let hovers = matches!(input, PaneInput::Mouse(it) if it.kind == MouseEventKind::Moved);
            let was_dirty = self.dirty;
            self.update(Message::Input { input, burst });
            if hovers {
                self.dirty = was_dirty;
            } else {
                (self.last_key, self.next_frame) = (Instant::now(), Instant::now());
            }
        }
    }

    fn update(&mut self, message: Message) {
        let layers = self.state.layers.len();
        if screens::fills_a_blank(&self.state, &message) {
            self.next_frame = Instant::now();
        }
        self.state.now = Utc::now();
        update(&mut self.state, message);
        if self.state.layers.len() > layers {
            // A question that a reply opened waits as long as one that a key opened.
            self.last_key = Instant::now();
        }
        self.dirty = true;
    }

    fn draw(&mut self, terminal: &mut Terminal) -> io::Result<()> {
        self.state.now = Utc::now();
        let area = terminal::area()?;
        if area != self.state.area {
            update(&mut self.state, Message::Resized(area));
        }
        let mut drawn = chrome::render(&self.state, area, &mut self.frame.cells);
        self.frame.links = std::mem::take(&mut drawn.links);
        let (cursor, is_unfinished) = (drawn.cursor, screens::is_unfinished(&self.state, &drawn));
        update(&mut self.state, Message::Drawn(drawn));
        // What the new tiles hold is a moment away. They are shown blank only if it is late.
        self.is_held_back = is_unfinished && !self.is_held_back;
        self.dirty = self.is_held_back;
        if !self.is_held_back {
            self.state.look.finish(&mut self.frame.cells);
            if !terminal.show(&mut self.frame, cursor)? {
                return Ok(());
            }
        }
        self.next_frame = Instant::now() + FRAME;
        Ok(())
    }

    /// Returns the console, which an editor borrows, or `None` to end the dashboard.
    async fn perform(
        &mut self,
        effect: Effect,
        mut console: Console,
    ) -> io::Result<Option<Console>> {
        let inbox = self.sender.clone();
        match effect {
            Effect::Work(job) => {
                self.chores.spawn_blocking(move || inbox.blocking_send(Message::Then(job())).ok());
            }
            Effect::Request(request, then) => {
                let reply =
                    call(self.client.borrow().clone(), self.state.location.clone(), request);
                tokio::spawn(async move {
                    let reply = reply.await;
                    inbox.send(Message::Then(Box::new(|state, ()| then(state, reply)))).await.ok()
                });
            }
            Effect::TellPanes(message) => {
                if self.to_panes.try_send(message).is_err() {
                    self.state.fail("the server is not keeping up, and some input was dropped");
                }
            }
            Effect::StartFeed(task) => {
                let (location, stopped) = (self.state.location.clone(), self.feeds.clone());
                let task = task(Feed { location, inbox, stopped: stopped.clone() });
                let task = at(Some(self.feeds_begin)).then(|()| task);
                tokio::spawn(stopped.run_until_cancelled_owned(task));
            }
            Effect::StopFeeds => std::mem::take(&mut self.feeds).cancel(),
            Effect::Edit { file_name, text, then } => {
                let env = self.state.location.env.clone();
                let job = async move { editor::edit(&env, file_name, &text).await };
                self.state.lend_terminal(job, then);
            }
            Effect::Lend(job) => {
                drop(console);
                let then = job.await;
                self.signals.forget_typed()?;
                console = Console::take(&self.state)?;
                self.state.summons.forget_title();
                self.update(Message::Then(then));
            }
            Effect::Emit(sequence) => console.terminal.write(sequence.as_bytes())?,
            Effect::Redraw => console.terminal.forget(),
            Effect::Quit => return Ok(None),
        }
        Ok(Some(console))
    }
}

async fn call(
    client: Option<Client>,
    location: Location,
    request: Request,
) -> Result<serde_json::Value, Fault> {
    match client {
        Some(client) => client.call(request).await,
        None => Client::connect(&location.home, &location.env).await?.0.call(request).await,
    }
}

/// Completes at `time`, or never. A time that has passed does not wait for the timer's next tick.
async fn at(time: Option<Instant>) {
    match time {
        Some(time) if time <= Instant::now() => {}
        Some(time) => sleep_until(time).await,
        None => std::future::pending().await,
    }
}
