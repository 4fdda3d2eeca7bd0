//! Qwen Code's transcripts: `projects/PROJECT/chats/SESSION.jsonl`.
//!
//! Their telemetry lines count, since only those cover subagents and the memory's requests. The
//! monthly files in `usage/` repeat the same requests, and name no folder.

use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::agents::logs::lines::{self, Format};
use crate::agents::logs::{
    Author, Bookmark, Count, Counts, Findings, Key, LogFile, Millis, Request, Source, Thread, User,
    parse_time,
};

const RESPONSE: &str = "qwen-code.api_response";

#[derive(Debug)]
pub struct Logs;

impl Source for Logs {
    fn agent(&self) -> &'static str {
        "qwen"
    }

    fn folders(&self, user: &User) -> Vec<PathBuf> {
        let runtime = user.env.get("QWEN_RUNTIME_DIR").map(|folder| user.expand(folder));
        vec![runtime.unwrap_or_else(|| user.folder("QWEN_HOME", ".qwen")).join("projects")]
    }

    fn is_log(&self, path: &Path) -> bool {
        path.iter().nth(1).is_some_and(|name| name == "chats") && lines::is_log(path)
    }

    fn read(&self, file: &LogFile, bookmark: &Bookmark) -> io::Result<(Findings, Bookmark)> {
        lines::read(file, bookmark, &Transcript { modified: file.modified(), name: file.stem() })
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    uuid: Option<String>,
    session_id: Option<String>,
    timestamp: Option<String>,
    r#type: Option<String>,
    provenance: Option<String>,
    cwd: Option<String>,
    system_payload: Option<Payload>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Payload {
    ui_event: Option<Event>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    #[serde(rename = "event.name")]
    name: String,
    #[serde(rename = "event.timestamp")]
    timestamp: String,
    response_id: Option<String>,
    model: Option<String>,
    /// Includes the cached.
    input_token_count: Count,
    cached_content_token_count: Count,
    output_token_count: Count,
    total_token_count: Count,
    subagent_id: Option<String>,
    subagent_name: Option<String>,
}

impl Event {
    fn counts(&self) -> Counts {
        let prompt = self.input_token_count.0;
        // Some providers leave the thoughts out of the output, and none out of the total.
        let output = self.output_token_count.0.max(self.total_token_count.0.saturating_sub(prompt));
        Counts::with_prompt(prompt, self.cached_content_token_count.0, 0, output)
    }
}

struct Transcript {
    modified: Millis,
    name: String,
}

impl Format for Transcript {
    type Record<'a> = Line;
    type Memory = ();

    fn take(&self, line: Line, _: &str, (): &mut (), found: &mut Findings) {
        let at = parse_time(line.timestamp.as_deref()).unwrap_or(self.modified);
        let main = Thread {
            conversation: line.session_id.unwrap_or_else(|| self.name.clone()),
            folder: line.cwd.unwrap_or_default(),
            ..Thread::default()
        };
        let event = line.system_payload.and_then(|payload| payload.ui_event);
        if let Some(event) = event.filter(|event| event.name == RESPONSE) {
            let counts = event.counts();
            // A fork copies the event whole, and a local server may give every response one id.
            let key = Key::of(["qwen", &event.response_id.unwrap_or_default(), &event.timestamp]);
            let subagent = event.subagent_id.or(event.subagent_name.clone()).unwrap_or_default();
            let thread =
                found.thread(Thread { subagent, subagent_type: event.subagent_name, ..main });
            found.reply(Request::reply(key, at, thread, event.model, counts));
        } else if let (Some("user"), None | Some("real_user"), Some(id)) =
            (line.r#type.as_deref(), line.provenance.as_deref(), line.uuid)
        {
            let thread = found.thread(main);
            found.prompt(&id, at, thread, Author::Either);
        }
    }

    fn reports_tokens(line: &Value) -> bool {
        line["systemPayload"]["uiEvent"]["event.name"] == RESPONSE
    }
}
