//! Reading the agents' logs. Neither format is a documented interface, so whatever is not understood
//! is passed over, and no line can end a file early.

mod claude;
mod codex;
mod find;
mod lines;

use std::collections::HashMap;
use std::io;

use chrono::DateTime;
use serde::Deserialize;

pub use find::{LogFile, Roots};
pub use lines::Bookmark;

use super::counts::{Counts, Service};
use super::key::Key;
use super::record::PlanReading;

/// Milliseconds since 1970, in UTC.
pub type Millis = i64;

/// The name given to a model that a log leaves out.
pub const UNKNOWN_MODEL: &str = "unknown";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agent {
    Claude,
    Codex,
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
    /// The advisors that it consulted, by model.
    pub advice: Vec<(String, Counts)>,
}

impl Request {
    /// Becomes what the history would keep of itself and `later`, if that replaces it outright.
    fn absorb(&mut self, later: &mut Self) -> bool {
        let is_replaced = (self.key, self.thread) == (later.key, later.thread)
            && [self.identity, later.identity] == [Identity::Certain; 2]
            && self.advice.is_empty()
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
        is_typed: bool,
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
    fn thread(&mut self, thread: Thread) -> Key {
        let key = thread.key();
        self.threads.entry(key).or_insert(thread);
        key
    }

    /// A reply is logged once for each block of its content, and storing is a scan's slowest part.
    fn reply(&mut self, mut request: Request) {
        if let Some(Entry::Request(last)) = self.entries.last_mut()
            && last.absorb(&mut request)
        {
            return;
        }
        self.entries.push(Entry::Request(request));
    }
}

/// Reads what follows `bookmark`, and returns it with the bookmark for next time.
pub fn read(file: &LogFile, bookmark: &Bookmark) -> io::Result<(Findings, Bookmark)> {
    match file.agent {
        Agent::Claude => lines::read(file, bookmark, &claude::Transcript::new(file)),
        Agent::Codex => lines::read(file, bookmark, &codex::Rollout::new(file)),
    }
}

/// A logged count. Null is 0, and a cap far above any real request keeps sums from overflowing.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(from = "Option<f64>")]
struct Count(u64);

impl From<Option<f64>> for Count {
    fn from(number: Option<f64>) -> Self {
        Self(number.unwrap_or(0.0).clamp(0.0, 1e12) as u64)
    }
}

fn parse_time(timestamp: Option<&str>) -> Option<Millis> {
    Some(DateTime::parse_from_rfc3339(timestamp?).ok()?.timestamp_millis())
}
