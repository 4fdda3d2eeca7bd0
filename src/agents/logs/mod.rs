//! Reading the agents' logs of their own use. No format is a documented interface, so whatever is
//! not understood is passed over, and no line can end a file early.
//!
//! Each adapter's `usage.rs` is a [`Source`]. What they find is put in the terms of this module.

mod bookmark;
mod counts;
mod find;
mod key;
pub(super) mod lines;
mod plan;

use std::collections::HashMap;
use std::fmt::Debug;
use std::io;
use std::path::{Path, PathBuf};

pub use bookmark::Bookmark;
use chrono::DateTime;
pub use counts::{Counts, Service};
pub use find::{LogFile, Root, Roots, User};
pub use key::Key;
pub use plan::{PlanReading, PlanWindow};
use serde::Deserialize;

use super::{claude, codex, copilot, gemini, opencode, qwen};

const SOURCES: [&dyn Source; 6] = [
    &claude::usage::Logs,
    &codex::usage::Logs,
    &opencode::usage::Logs,
    &gemini::usage::Logs,
    &qwen::usage::Logs,
    &copilot::usage::Logs,
];

/// Milliseconds since 1970, in UTC.
pub type Millis = i64;

/// The name given to a model that a log leaves out.
pub const UNKNOWN_MODEL: &str = "unknown";

/// One agent's logs: where they are, and how to read them.
pub trait Source: Debug + Sync {
    /// The agent's name, which the history stores beside the folders that it remembers.
    fn agent(&self) -> &'static str;

    /// The folders that the agent logs to when `user` starts it. Some may not exist.
    fn folders(&self, user: &User) -> Vec<PathBuf>;

    /// Whether the logs lie directly in those folders, beside large trees that hold none.
    fn is_flat(&self) -> bool {
        false
    }

    /// Whether the file at `path`, from the top of such a folder, is a log.
    fn is_log(&self, path: &Path) -> bool;

    /// Of two logs that hold one reply the lower ranked owns it, so an original must rank below
    /// its forks. Names settle a tie.
    fn rank(&self, file: &LogFile) -> (bool, i64) {
        (false, file.created_nanos)
    }

    /// Reads what follows `bookmark`, and returns it with the bookmark for next time.
    fn read(&self, file: &LogFile, bookmark: &Bookmark) -> io::Result<(Findings, Bookmark)>;
}

/// The part of a conversation that one agent or subagent had in one folder.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Thread {
    pub conversation: String,
    /// Empty for the main agent.
    pub subagent: String,
    /// The subagent's type, such as `Explore`.
    pub subagent_type: Option<String>,
    pub folder: String,
}

impl Thread {
    pub fn key(&self) -> Key {
        Key::of([&self.conversation, &self.subagent, &self.folder])
    }
}

/// One sighting of a request to a model. The history decides whether it is new.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub key: Key,
    pub at: Millis,
    pub thread: Key,
    pub model: String,
    pub counts: Counts,
    pub service: Service,
    /// Compaction and advice cost tokens, and are no reply.
    pub is_reply: bool,
    /// The cost that the CLI wrote beside it.
    pub logged_usd: Option<f64>,
    pub identity: Identity,
    /// Set when `counts` sums several steps, each with a prompt of its own.
    pub longest_prompt: Option<u64>,
    /// What it had done for it on the way, such as advice or compaction, by model.
    pub asides: Vec<(String, Counts)>,
}

impl Request {
    /// A reply whose key is its own.
    pub(super) fn reply(
        key: Key,
        at: Millis,
        thread: Key,
        model: Option<String>,
        counts: Counts,
    ) -> Self {
        let model = model.unwrap_or_else(|| UNKNOWN_MODEL.to_owned());
        Self { key, at, thread, model, counts, is_reply: true, ..Self::default() }
    }

    /// Becomes what the history would keep of itself and `later`, if that replaces it outright.
    fn absorb(&mut self, later: &mut Self) -> bool {
        let is_replaced = (self.key, self.thread) == (later.key, later.thread)
            && [self.identity, later.identity] == [Identity::Certain; 2]
            && self.asides.is_empty()
            && self.counts.output <= later.counts.output;
        if is_replaced {
            let at = if self.counts.output == later.counts.output { self.at } else { later.at };
            *self = Self { at, ..std::mem::take(later) };
        }
        is_replaced
    }
}

/// How far a request's key can be trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Identity {
    #[default]
    Certain,
    /// It has no request id, so a relay may have given other replies the same key.
    Relayed { is_finished: bool },
    /// It is in a Codex fork, and is a replay if the parent has a request with this key.
    Forked { in_parent: Key },
}

/// Who wrote a prompt. The history stores these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    Program = 0,
    Person = 1,
    /// The log does not tell the two apart.
    Either = 2,
}

#[derive(Clone, Debug)]
pub enum Entry {
    Request(Request),
    /// Another key for a request that is already counted.
    Alias(Key),
    /// The start of a turn.
    Prompt {
        key: Key,
        at: Millis,
        thread: Key,
        author: Author,
    },
    /// The CLI's own running total for one model in a conversation.
    Bill {
        conversation: String,
        model: String,
        at: Millis,
        counts: Counts,
        usd: f64,
    },
    Plan(PlanReading),
}

/// What was new in one file.
#[derive(Debug, Default)]
pub struct Findings {
    pub threads: HashMap<Key, Thread>,
    pub entries: Vec<Entry>,
    /// Undamaged lines that report tokens in an unknown form, as after a change of format.
    pub misread: usize,
}

impl Findings {
    pub(super) fn thread(&mut self, thread: Thread) -> Key {
        let key = thread.key();
        self.threads.entry(key).or_insert(thread);
        key
    }

    /// A reply is logged once for each block of its content, and only one line need reach the history.
    pub(super) fn reply(&mut self, mut request: Request) {
        if request.counts.is_empty() && request.asides.is_empty() {
            return;
        }
        if let Some(Entry::Request(last)) = self.entries.last_mut()
            && last.absorb(&mut request)
        {
            return;
        }
        self.entries.push(Entry::Request(request));
    }

    pub(super) fn prompt(&mut self, id: &str, at: Millis, thread: Key, author: Author) {
        self.entries.push(Entry::Prompt { key: Key::of(["prompt", id]), at, thread, author });
    }
}

/// A logged count. Null is 0, and a cap far above any real request keeps sums from overflowing.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(from = "Option<f64>")]
pub(super) struct Count(pub u64);

impl From<Option<f64>> for Count {
    fn from(number: Option<f64>) -> Self {
        Self(number.unwrap_or(0.0).clamp(0.0, 1e12) as u64)
    }
}

pub(super) fn parse_time(timestamp: Option<&str>) -> Option<Millis> {
    Some(DateTime::parse_from_rfc3339(timestamp?).ok()?.timestamp_millis())
}
