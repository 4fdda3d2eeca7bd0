//! One pane: its screen, its log, and the input that waits for its program.

use std::collections::VecDeque;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};
use std::time::Duration;

use chrono::Utc;
use regex::Regex;
use tokio::sync::{Notify, watch};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{Panes, lock};
use crate::model::{PaneId, PaneInfo, PaneInput, PaneSize, Row, Screen};
use crate::stations::pane::{Emulator, Log, PaneError, Pty};
use crate::system::text;

/// Input that may wait for a program that is not reading.
const INPUT_LIMIT: usize = 8 << 20;
/// A program that asks and never reads gets no more answers once this much waits.
const REPLY_LIMIT: usize = 64 << 10;
/// A size that follows another sooner than this waits, so that a drag redraws a program once.
const RESIZE_PAUSE: Duration = Duration::from_millis(120);
/// Undoes what a program may leave behind: an open sequence, colours, margins, mouse reports and
/// keyboard modes.
const RELEASE: &[u8] = b"\x18\x1b[!p\x1b[?1000;1002;1003;1004;2004l\x1b[<99u\x1b[>4m\x1b[0 q";
const MAIN_SCREEN: &[u8] = b"\x18\x1b[?1049l";

/// What passes between the person and an interactive program.
pub enum Activity<'a> {
    Input(&'a PaneInput),
    /// The body of an `OSC 7501` status report.
    Report(&'a str),
    Bell,
}

pub type Listener = Arc<dyn Fn(Activity<'_>) + Send + Sync>;

#[derive(Clone)]
pub struct Pane(pub(super) Arc<Shared>);

pub(super) struct Shared {
    id: PaneId,
    pub panes: Panes,
    inner: Mutex<Inner>,
    changed: watch::Sender<()>,
    /// What the program puts on the clipboard. Only a terminal that is in the pane listens.
    visitors: watch::Sender<String>,
    /// Input was queued that the PTY had no room for, or a size that has to wait.
    pub backlog: Notify,
    pub closed: CancellationToken,
}

pub(super) struct Inner {
    pub emulator: Emulator,
    log: Option<Log>,
    pub pty: Option<Arc<Pty>>,
    /// Present while a program that takes input runs.
    pub listener: Option<Listener>,
    last_output: Instant,
    pub unsent: VecDeque<u8>,
    /// The size that was last asked for, and until when the next has to wait.
    wanted: Option<(PaneSize, Instant)>,
}

impl Inner {
    /// Writes as much waiting input as the PTY takes, and says whether it took any.
    pub fn flush(&mut self) -> bool {
        let Some(pty) = &self.pty else { return false };
        let written = pty.write_now(self.unsent.as_slices().0);
        self.unsent.drain(..written);
        if self.unsent.is_empty() {
            self.unsent.shrink_to(1024);
        }
        written > 0
    }

    /// When to call [`Self::take_size`], if a size waits.
    pub fn resize_due(&self) -> Option<Instant> {
        self.wanted.filter(|(size, _)| *size != self.emulator.size()).map(|(_, due)| due)
    }

    pub fn take_size(&mut self) {
        if let Some((size, _)) = self.wanted.filter(|_| self.resize_due().is_some()) {
            self.emulator.resize(size);
            self.pty.iter().for_each(|pty| pty.resize(size));
        }
    }

    fn show(&mut self, output: &[u8]) {
        self.emulator.feed(output);
        self.last_output = Instant::now();
        if let Some(Err(error)) = self.log.as_mut().map(|log| log.append(output)) {
            tracing::warn!("{error}; the rest of this pane's output is not logged");
            self.log = None;
        }
    }
}

impl Pane {
    pub(super) fn new(id: PaneId, emulator: Emulator, panes: Panes) -> Self {
        let inner = Inner {
            emulator,
            log: None,
            pty: None,
            listener: None,
            last_output: Instant::now(),
            unsent: VecDeque::new(),
            wanted: None,
        };
        Self(Arc::new(Shared {
            id,
            inner: Mutex::new(inner),
            changed: watch::Sender::default(),
            visitors: watch::Sender::default(),
            backlog: Notify::new(),
            closed: panes.0.closing.child_token(),
            panes,
        }))
    }

    pub(super) fn inner(&self) -> MutexGuard<'_, Inner> {
        lock(&self.0.inner)
    }

    /// `None` once the pane is closed.
    pub fn info(&self) -> Option<PaneInfo> {
        self.0.panes.0.list.borrow().iter().find(|info| info.id == self.0.id).cloned()
    }

    /// Changes what lists show of this pane. A new state sets `since`.
    pub fn update(&self, change: impl FnOnce(&mut PaneInfo)) {
        self.0.panes.0.list.send_if_modified(|list| {
            let Some(info) = list.iter_mut().find(|info| info.id == self.0.id) else {
                return false;
            };
            let before = info.clone();
            change(info);
            if info.state != before.state {
                info.since = Utc::now();
            }
            *info != before
        });
    }

    /// Shows what `path` holds, and appends to it from now on.
    pub(super) fn continue_log(&self, path: &Path) {
        if let Ok(earlier) = std::fs::read(path) {
            self.show(&earlier);
            self.tidy();
        }
        match Log::open(path) {
            Ok(log) => self.inner().log = Some(log),
            Err(error) => self.print(&format!("{error}; this output is not logged\n")),
        }
    }

    /// Shows kitchen's own text. Colours (SGR) and new lines work; other controls become visible.
    pub fn print(&self, text: &str) {
        static COLOUR: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("\x1b\\[[0-9;:]*m").expect("the pattern is valid"));
        let mut safe = String::new();
        let mut done = 0;
        for colour in COLOUR.find_iter(text) {
            safe += &text::printable(&text[done..colour.start()]);
            safe += colour.as_str();
            done = colour.end();
        }
        safe += &text::printable(&text[done..]);
        self.show(safe.replace('\n', "\r\n").as_bytes());
    }

    pub fn show(&self, output: &[u8]) {
        self.change(|inner| inner.show(output));
    }

    /// Leaves the pane as a new program expects it, at the start of a line.
    pub(super) fn tidy(&self) {
        self.change(|inner| {
            inner.show(MAIN_SCREEN);
            inner.show(RELEASE);
            if inner.emulator.cursor().column > 0 {
                inner.show(b"\r\n");
            }
        });
    }

    /// Writes how the program ended below all that it left, on whichever screen that is.
    pub fn conclude(&self, how: &str) {
        self.show(RELEASE);
        let used = self.screen().text().lines().count();
        let below = if used == 0 { "\x1b[H".to_owned() } else { format!("\x1b[{used}H\r\n") };
        self.show(format!("{below}\x1b[?25l").as_bytes());
        self.print(&format!("\x1b[2m[{how}]\x1b[0m"));
    }

    /// Changes the screen, answers any queries that came of it, and wakes those who watch.
    pub(super) fn change(&self, act: impl FnOnce(&mut Inner)) {
        let mut inner = self.inner();
        act(&mut inner);
        let replies = inner.emulator.take_replies();
        if !replies.is_empty() && inner.listener.is_some() && inner.unsent.len() < REPLY_LIMIT {
            self.queue(&mut inner, replies);
        }
        if let Some(text) = inner.emulator.take_copy() {
            // With nobody in the pane, it goes nowhere.
            let _ = self.0.visitors.send(text);
        }
        let report = inner.emulator.take_report().and_then(|r| Some((r, inner.listener.clone()?)));
        let rung = inner.emulator.take_bell().then(|| inner.listener.clone()).flatten();
        drop(inner);
        rung.inspect(|listener| listener(Activity::Bell));
        if let Some((report, listener)) = report {
            listener(Activity::Report(&report));
        }
        // With nobody watching there is nobody to wake.
        let _ = self.0.changed.send(());
    }

    pub fn send(&self, input: &PaneInput) -> Result<(), PaneError> {
        // The listener hears first, so that it has the key before any hook that the key sets off.
        let listener = self.inner().listener.clone().ok_or(PaneError::NoInput)?;
        listener(Activity::Input(input));
        // What is typed is meant for the size that the person sees.
        if !matches!(input, PaneInput::Focus(_)) && self.inner().resize_due().is_some() {
            self.change(Inner::take_size);
        }
        let mut inner = self.inner();
        let bytes = inner.emulator.encode(input);
        if inner.unsent.len() + bytes.len() > INPUT_LIMIT {
            return Err(PaneError::InputFull);
        }
        self.queue(&mut inner, bytes);
        Ok(())
    }

    fn queue(&self, inner: &mut Inner, bytes: Vec<u8>) {
        inner.unsent.extend(bytes);
        inner.flush();
        if !inner.unsent.is_empty() {
            self.0.backlog.notify_one();
        }
    }

    pub fn resize(&self, size: PaneSize) {
        self.change(|inner| {
            let now = Instant::now();
            let before = inner.wanted.replace((size, now + RESIZE_PAUSE));
            if inner.pty.is_none() || before.is_none_or(|(_, due)| due <= now) {
                inner.take_size();
            }
        });
        self.0.backlog.notify_one();
    }

    /// The person is in the pane for as long as this lives. It hears of each clipboard write.
    pub(super) fn visit(&self) -> watch::Receiver<String> {
        let copies = self.0.visitors.subscribe();
        self.update(|info| info.unseen = None);
        copies
    }

    pub fn is_visited(&self) -> bool {
        self.0.visitors.receiver_count() > 0
    }

    /// Output that shows its history again. `None` while a full-screen program hides that.
    pub fn replay_rows(&self) -> Option<String> {
        self.inner().emulator.replay_rows()
    }

    /// All that another server needs to go on with it, once nothing here reads its terminal.
    pub fn hand_over(&self) -> (String, Vec<u8>, Option<OwnedFd>) {
        let mut inner = self.inner();
        let terminal = inner.pty.take().and_then(|pty| pty.copy().ok());
        inner.listener = None;
        (inner.emulator.replay_all(), std::mem::take(&mut inner.unsent).into(), terminal)
    }

    pub fn size(&self) -> PaneSize {
        self.inner().emulator.size()
    }

    pub fn foreground(&self) -> Option<u32> {
        self.inner().pty.as_ref()?.foreground()
    }

    pub fn last_output(&self) -> Instant {
        self.inner().last_output
    }

    pub fn screen(&self) -> Screen {
        self.inner().emulator.screen()
    }

    /// The history and then the screen, oldest row first.
    pub fn history(&self) -> Vec<Row> {
        self.inner().emulator.history()
    }

    /// Fires whenever the screen may have changed.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.0.changed.subscribe()
    }

    /// Takes the pane off the list and ends its program. Its log stays.
    pub fn close(&self) {
        self.0.closed.cancel();
        self.0.panes.remove(self.0.id);
    }
}
