//! Codex's rollouts.

use std::io;
use std::path::{Path, PathBuf};

use chrono::DateTime;
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agents::logs::lines::{self, Format};
use crate::agents::logs::{
    Author, Bookmark, Count, Counts, Entry, Findings, Identity, Key, LogFile, Millis, PlanReading,
    PlanWindow, Request, Service, Source, Thread, UNKNOWN_MODEL, User, parse_time,
};

#[derive(Debug)]
pub struct Logs;

impl Source for Logs {
    fn agent(&self) -> &'static str {
        "codex"
    }

    fn folders(&self, user: &User) -> Vec<PathBuf> {
        let home = user.folder("CODEX_HOME", ".codex");
        vec![home.join("sessions"), home.join("archived_sessions")]
    }

    fn is_log(&self, path: &Path) -> bool {
        lines::is_log(path)
    }

    /// A rollout's name starts with its time.
    fn rank(&self, _: &LogFile) -> (bool, i64) {
        (false, 0)
    }

    fn read(&self, file: &LogFile, bookmark: &Bookmark) -> io::Result<(Findings, Bookmark)> {
        lines::read(file, bookmark, &Rollout::new(file))
    }
}

#[derive(Deserialize)]
struct Line {
    timestamp: Option<String>,
    r#type: Option<String>,
    payload: Option<Payload>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    r#type: Option<String>,
    id: Option<String>,
    cwd: Option<String>,
    model: Option<String>,
    source: Value,
    forked_from_id: Option<String>,
    thread_settings: Option<Settings>,
    item: Option<Item>,
    info: Option<Info>,
    rate_limits: Value,
    response_id: Option<String>,
    usage: Option<Usage>,
}

#[derive(Deserialize)]
struct Settings {
    model: Option<String>,
    service_tier: Option<String>,
}

#[derive(Deserialize)]
struct Item {
    r#type: Option<String>,
}

#[derive(Deserialize)]
struct Info {
    total_token_usage: Option<Usage>,
    last_token_usage: Option<Usage>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Usage {
    /// Includes the cached and the written.
    input_tokens: Count,
    cached_input_tokens: Count,
    cache_write_input_tokens: Count,
    /// Includes reasoning.
    output_tokens: Count,
}

impl Usage {
    fn counts(self) -> Counts {
        let (read, written) = (self.cached_input_tokens.0, self.cache_write_input_tokens.0);
        Counts::with_prompt(self.input_tokens.0, read, written, self.output_tokens.0)
    }
}

/// The two kinds of line that report a request. Newer versions write both for most requests.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Report {
    Event,
    Record,
}

#[derive(Default, Serialize, Deserialize)]
struct Memory {
    id: Option<String>,
    parent: Option<String>,
    /// Set when another conversation started this one.
    subagent_type: Option<String>,
    is_interactive: bool,
    folder: String,
    model: Option<String>,
    is_priority: bool,
    running_sum: Counts,
    /// The latest request, until the other kind of line repeats it.
    unpaired: Option<(Report, Counts)>,
}

struct Rollout {
    modified: Millis,
    name: String,
    words: [Finder<'static>; 7],
}

impl Format for Rollout {
    type Record<'a> = Line;
    type Memory = Memory;

    fn may_matter(&self, line: &[u8]) -> bool {
        self.words.iter().any(|word| word.find(line).is_some())
    }

    fn take(&self, line: Line, _: &str, memory: &mut Memory, found: &mut Findings) {
        let (Some(kind), Some(payload)) = (line.r#type, line.payload) else { return };
        let at = parse_time(line.timestamp.as_deref()).unwrap_or(self.modified);
        let item = payload.item.as_ref().and_then(|item| item.r#type.as_deref());
        match (kind.as_str(), payload.r#type.as_deref(), item) {
            // A fork replays its parent's `session_meta` after its own.
            ("session_meta", ..) if memory.id.is_none() => memory.begin(payload),
            ("turn_context", ..) => {
                memory.model = payload.model.or(memory.model.take());
                if let Some(folder) = payload.cwd {
                    memory.folder = folder;
                }
            }
            ("event_msg", Some("thread_settings_applied"), _) => {
                let Some(settings) = payload.thread_settings else { return };
                memory.model = settings.model.or(memory.model.take());
                memory.is_priority =
                    matches!(settings.service_tier.as_deref(), Some("priority" | "fast"));
            }
            ("event_msg", Some("token_count"), _) => self.take_event(&payload, at, memory, found),
            ("token_usage_record", ..) => self.take_record(payload, at, memory, found),
            ("event_msg", Some("user_message"), _)
            | ("event_msg", Some("item_completed"), Some("UserMessage")) => {
                let key = Key::of(["prompt", self.id(memory)]).and(at as u64);
                let thread = self.thread(memory, found);
                let author = if memory.is_interactive { Author::Person } else { Author::Program };
                found.entries.push(Entry::Prompt { key, at, thread, author });
            }
            _ => {}
        }
    }

    fn reports_tokens(line: &Value) -> bool {
        line["type"] == "token_usage_record" || line["payload"]["type"] == "token_count"
    }
}

impl Memory {
    fn begin(&mut self, meta: Payload) {
        let subagent = &meta.source["subagent"];
        let spawn = &subagent["thread_spawn"];
        let spawned_by = spawn["parent_thread_id"].as_str().map(str::to_owned);
        let role = spawn["agent_role"].as_str().unwrap_or("subagent");
        self.subagent_type = spawned_by.is_some().then(|| role.to_owned());
        self.parent = spawned_by.or(meta.forked_from_id);
        self.is_interactive =
            subagent.is_null() && !matches!(meta.source.as_str(), Some("exec" | "mcp"));
        self.folder = meta.cwd.unwrap_or_default();
        self.id = meta.id;
    }
}

impl Rollout {
    fn new(file: &LogFile) -> Self {
        let words = [
            r#""token_count""#,
            r#""token_usage_record""#,
            r#""turn_context""#,
            r#""session_meta""#,
            r#""thread_settings_applied""#,
            r#""user_message""#,
            r#""UserMessage""#,
        ];
        Self { modified: file.modified(), name: file.stem(), words: words.map(Finder::new) }
    }

    fn take_event(&self, event: &Payload, at: Millis, memory: &mut Memory, found: &mut Findings) {
        let Some(info) = &event.info else { return };
        let last = info.last_token_usage.map(Usage::counts);
        let before = memory.running_sum;
        match info.total_token_usage {
            Some(sum) => memory.running_sum = sum.counts(),
            None => memory.running_sum += last.unwrap_or_default(),
        }
        let sum = memory.running_sum;
        if sum == before {
            return;
        }
        // A replay has new timestamps and the same sums, so the sum identifies the request.
        let key_in = |id: &str| {
            [sum.input, sum.output, sum.write_5m, sum.read]
                .into_iter()
                .fold(Key::of(["event", id]), Key::and)
        };
        let parent = memory.parent.as_deref();
        let request = Request {
            key: key_in(self.id(memory)),
            at,
            counts: last.unwrap_or_else(|| sum.beyond(&before)),
            identity: parent
                .map_or(Identity::Certain, |id| Identity::Forked { in_parent: key_in(id) }),
            ..Request::default()
        };
        self.take_request(Report::Event, request, memory, found);
        // A replayed reading would pass for a new one.
        if memory.parent.is_none() {
            let windows = ["primary", "secondary"].iter().map(|name| &event.rate_limits[name]);
            found
                .entries
                .extend(windows.filter_map(|window| plan_reading(window, at)).map(Entry::Plan));
        }
    }

    fn take_record(&self, record: Payload, at: Millis, memory: &mut Memory, found: &mut Findings) {
        let (Some(id), Some(usage)) = (record.response_id, record.usage) else { return };
        let request = Request {
            key: Key::of(["response", &id]),
            at,
            model: record.model.unwrap_or_default(),
            counts: usage.counts(),
            ..Request::default()
        };
        self.take_request(Report::Record, request, memory, found);
    }

    fn take_request(
        &self,
        by: Report,
        mut request: Request,
        memory: &mut Memory,
        found: &mut Findings,
    ) {
        if request.counts.is_empty() {
            return;
        }
        if memory
            .unpaired
            .take()
            .is_some_and(|(first, counts)| first != by && counts == request.counts)
        {
            found.entries.push(Entry::Alias(request.key));
            return;
        }
        memory.unpaired = Some((by, request.counts));
        if request.model.is_empty() {
            request.model = memory.model.as_deref().unwrap_or(UNKNOWN_MODEL).to_owned();
        }
        let (thread, service) =
            (self.thread(memory, found), Service { fast: memory.is_priority, us_only: false });
        found.entries.push(Entry::Request(Request { thread, service, is_reply: true, ..request }));
    }

    fn id<'a>(&'a self, memory: &'a Memory) -> &'a str {
        memory.id.as_deref().unwrap_or(&self.name)
    }

    fn thread(&self, memory: &Memory, found: &mut Findings) -> Key {
        let id = self.id(memory).to_owned();
        let (conversation, subagent) = match (&memory.parent, &memory.subagent_type) {
            (Some(parent), Some(_)) => (parent.clone(), id),
            _ => (id, String::new()),
        };
        let (subagent_type, folder) = (memory.subagent_type.clone(), memory.folder.clone());
        found.thread(Thread { conversation, subagent, subagent_type, folder })
    }
}

fn plan_reading(window: &Value, at: Millis) -> Option<PlanReading> {
    Some(PlanReading {
        agent: "codex".to_owned(),
        window: match window["window_minutes"].as_u64()? {
            295..=305 => PlanWindow::FiveHour,
            10_000..=10_100 => PlanWindow::Weekly,
            _ => return None,
        },
        used: window["used_percent"].as_f64()? / 100.0,
        resets_at: window["resets_at"].as_i64().and_then(DateTime::from_timestamp_secs),
        at: DateTime::from_timestamp_millis(at)?,
    })
}
