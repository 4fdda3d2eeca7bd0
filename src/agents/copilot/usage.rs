//! Copilot CLI's events: `session-state/SESSION/events.jsonl`.
//!
//! Each request has a record. The totals at a session's end only repeat those, and a record's
//! `cost` counts premium requests, not dollars.

use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::agents::logs::lines::{self, Format};
use crate::agents::logs::{
    Author, Bookmark, Count, Counts, Findings, Key, LogFile, Millis, Request, Source, Thread, User,
    parse_time,
};

const RECORD: &str = "session.usage_record";

#[derive(Debug)]
pub struct Logs;

impl Source for Logs {
    fn agent(&self) -> &'static str {
        "copilot"
    }

    fn folders(&self, user: &User) -> Vec<PathBuf> {
        vec![user.folder("COPILOT_HOME", ".copilot").join("session-state")]
    }

    fn is_log(&self, path: &Path) -> bool {
        path.iter().skip(1).eq(["events.jsonl"])
    }

    fn read(&self, file: &LogFile, bookmark: &Bookmark) -> io::Result<(Findings, Bookmark)> {
        let session = file.path.parent().and_then(Path::file_name).unwrap_or_default();
        let session = session.to_string_lossy().into_owned();
        lines::read(file, bookmark, &Events { modified: file.modified(), session })
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    r#type: String,
    id: String,
    timestamp: Option<String>,
    /// Only a subagent's events have it.
    agent_id: Option<String>,
    data: Data,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Data {
    context: Value,
    cwd: Option<String>,
    /// What injected a message, such as a skill.
    source: Value,
    usage: Option<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Usage {
    model: Option<String>,
    /// Includes the cached and the written.
    input_tokens: Count,
    cache_read_tokens: Count,
    cache_write_tokens: Count,
    /// Includes reasoning.
    output_tokens: Count,
    accounting: Option<Accounting>,
}

/// Where a request was first counted.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Accounting {
    source_session_id: String,
    sequence: u64,
    usage_id: Option<String>,
}

struct Events {
    modified: Millis,
    session: String,
}

impl Format for Events {
    type Record<'a> = Line;
    /// The session's folder.
    type Memory = String;

    fn take(&self, line: Line, _: &str, folder: &mut String, found: &mut Findings) {
        let Line { r#type, id, timestamp, agent_id, data } = line;
        let at = parse_time(timestamp.as_deref()).unwrap_or(self.modified);
        let mut thread = |subagent| {
            let (conversation, folder) = (self.session.clone(), folder.clone());
            found.thread(Thread { conversation, subagent, subagent_type: None, folder })
        };
        match (r#type.as_str(), data.usage) {
            (RECORD, Some(usage)) => {
                let key = usage.accounting.map_or(Key::of(["copilot", &id]), |first| {
                    let usage_id = first.usage_id.unwrap_or_default();
                    Key::of(["copilot", &first.source_session_id, &usage_id]).and(first.sequence)
                });
                let (read, written) = (usage.cache_read_tokens.0, usage.cache_write_tokens.0);
                let counts =
                    Counts::with_prompt(usage.input_tokens.0, read, written, usage.output_tokens.0);
                let thread = thread(agent_id.unwrap_or_default());
                found.reply(Request::reply(key, at, thread, usage.model, counts));
            }
            ("user.message", _)
                if agent_id.is_none() && (data.source.is_null() || data.source == "user") =>
            {
                let thread = thread(String::new());
                found.prompt(&id, at, thread, Author::Either);
            }
            ("session.start" | "session.resume" | "session.context_changed", _) => {
                if let Some(cwd) = data.context["cwd"].as_str().or(data.cwd.as_deref()) {
                    cwd.clone_into(folder);
                }
            }
            _ => {}
        }
    }

    fn reports_tokens(line: &Value) -> bool {
        line["type"] == RECORD
    }
}
