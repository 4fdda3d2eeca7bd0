//! Claude Code's transcripts.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use memchr::arch::all::packedpair::HeuristicFrequencyRank;
use memchr::memmem::{Finder, FinderBuilder};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::agents::logs::lines::{self, Format};
use crate::agents::logs::{
    Author, Bookmark, Count, Counts, Entry, Findings, Identity, Key, LogFile, Millis, Request,
    Service, Source, Thread, UNKNOWN_MODEL, User, parse_time,
};
use crate::model::Tokens;
use crate::system::disk;

/// How the text that the CLI itself puts in a `user` line starts.
const INJECTED: [&str; 6] = [
    "<command-name>",
    "<local-command-",
    "<bash-std",
    "<task-notification>",
    "<system-reminder>",
    "[Request interrupted",
];

#[derive(Debug)]
pub struct Logs;

impl Source for Logs {
    fn agent(&self) -> &'static str {
        "claude"
    }

    fn folders(&self, user: &User) -> Vec<PathBuf> {
        let mut configs = vec![user.folder("CLAUDE_CONFIG_DIR", ".claude")];
        if configs[0] == user.home.join(".claude") {
            configs.push(user.home.join(".config/claude"));
        }
        // Claude Code takes the value as one folder, but people list several for their usage tools.
        let listed = user.env.text("CLAUDE_CONFIG_DIR").unwrap_or_default().split(',');
        configs.extend(listed.map(str::trim).filter(|it| !it.is_empty()).map(|it| user.expand(it)));
        configs.iter().map(|config| config.join("projects")).collect()
    }

    fn is_log(&self, path: &Path) -> bool {
        lines::is_log(path)
    }

    /// A side question copies replies too.
    fn rank(&self, file: &LogFile) -> (bool, i64) {
        (file.stem().starts_with("agent-"), file.created_nanos)
    }

    fn read(&self, file: &LogFile, bookmark: &Bookmark) -> io::Result<(Findings, Bookmark)> {
        lines::read(file, bookmark, &Transcript::new(file))
    }
}

/// A string that is borrowed from its line unless it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

fn text<'a>(field: &'a Option<Text<'_>>) -> Option<&'a str> {
    field.as_ref().map(|text| &*text.0).filter(|text| !text.is_empty())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Line<'a> {
    r#type: Option<Text<'a>>,
    uuid: Option<Text<'a>>,
    timestamp: Option<Text<'a>>,
    session_id: Option<Text<'a>>,
    cwd: Option<Text<'a>>,
    agent_id: Option<Text<'a>>,
    is_sidechain: Option<bool>,
    attribution_agent: Option<Text<'a>>,
    request_id: Option<Text<'a>>,
    message: Option<Message<'a>>,
    #[serde(rename = "costUSD")]
    cost_usd: Option<f64>,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    prompt_source: Option<Text<'a>>,
    origin: Option<Origin>,
    entrypoint: Option<Text<'a>>,
    data: Option<Box<Progress<'a>>>,
    attachment: Option<Box<Attachment<'a>>>,
    model_usage: Option<BTreeMap<String, ModelBill>>,
    has_unknown_model_cost: Option<bool>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    id: Option<Text<'a>>,
    model: Option<Text<'a>>,
    stop_reason: Option<Text<'a>>,
    usage: Option<Box<Usage<'a>>>,
}

/// A prompt's line, read again for its words. Keeping those of every reply takes a third longer.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Said<'a> {
    message: Content<'a>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Content<'a> {
    content: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Origin {
    kind: Option<String>,
}

/// A subagent's line, repeated in its parent's transcript.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Progress<'a> {
    agent_id: Option<Text<'a>>,
    message: Option<Line<'a>>,
}

/// Half of a call that the CLI made for itself, such as compaction.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Attachment<'a> {
    source: Option<String>,
    sent: Option<CallHalf<'a>>,
    came: Option<CallHalf<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct CallHalf<'a> {
    model: Option<String>,
    request_id: Option<String>,
    usage: Option<Usage<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Usage<'a> {
    input_tokens: Count,
    output_tokens: Count,
    cache_creation_input_tokens: Count,
    cache_read_input_tokens: Count,
    cache_creation: Option<CacheWrites>,
    server_tool_use: Option<ServerTools>,
    speed: Option<Text<'a>>,
    inference_geo: Option<Text<'a>>,
    iterations: Option<Vec<Option<Usage<'a>>>>,
    /// Only an iteration has this and `model`.
    r#type: Option<Text<'a>>,
    model: Option<Text<'a>>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct CacheWrites {
    ephemeral_5m_input_tokens: Count,
    ephemeral_1h_input_tokens: Count,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct ServerTools {
    web_search_requests: Count,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ModelBill {
    input_tokens: Count,
    output_tokens: Count,
    cache_creation_input_tokens: Count,
    cache_creation_ephemeral1h_input_tokens: Count,
    cache_read_input_tokens: Count,
    web_search_requests: Count,
    #[serde(rename = "costUSD")]
    cost_usd: Option<f64>,
}

impl Usage<'_> {
    fn counts(&self) -> Counts {
        let writes = self.cache_creation.unwrap_or_default();
        let (short, long) =
            (writes.ephemeral_5m_input_tokens.0, writes.ephemeral_1h_input_tokens.0);
        let tokens = Tokens {
            input_tokens: self.input_tokens.0,
            output_tokens: self.output_tokens.0,
            cache_creation_tokens: match self.cache_creation_input_tokens.0 {
                0 => short + long,
                sum => sum,
            },
            cache_read_tokens: self.cache_read_input_tokens.0,
        };
        let searches = self.server_tool_use.unwrap_or_default().web_search_requests.0;
        Counts { searches, ..Counts::split(&tokens, long) }
    }

    /// A request with these counts. The caller says which one it is.
    fn request(&self, model: Option<&str>) -> Request {
        let steps = |kind: &'static str| {
            let iterations = self.iterations.iter().flatten().flatten();
            iterations.filter(move |step| text(&step.r#type) == Some(kind))
        };
        // Only the messages are in the sum above the iterations.
        let advice = steps("advisor_message").map(|step| (text(&step.model), step));
        let compactions = steps("compaction").map(|step| (text(&step.model).or(model), step));
        let name = |model: Option<&str>| model.unwrap_or(UNKNOWN_MODEL).to_owned();
        Request {
            model: name(model),
            counts: self.counts(),
            service: Service {
                fast: text(&self.speed) == Some("fast"),
                us_only: text(&self.inference_geo) == Some("us"),
            },
            longest_prompt: steps("message")
                .map(|step| step.counts().prompt())
                .filter(|size| *size > 0)
                .max(),
            asides: advice.chain(compactions).map(|(by, step)| (name(by), step.counts())).collect(),
            ..Request::default()
        }
    }
}

impl ModelBill {
    fn counts(&self) -> Counts {
        let tokens = Tokens {
            input_tokens: self.input_tokens.0,
            output_tokens: self.output_tokens.0,
            cache_creation_tokens: self.cache_creation_input_tokens.0,
            cache_read_tokens: self.cache_read_input_tokens.0,
        };
        let counts = Counts::split(&tokens, self.cache_creation_ephemeral1h_input_tokens.0);
        Counts { searches: self.web_search_requests.0, ..counts }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Memory {
    /// The model last asked for each kind of call that the CLI makes for itself.
    asked: BTreeMap<String, String>,
    /// The latest thread and its key, which nearly every line shares with the one before.
    #[serde(skip)]
    thread: Option<(Thread, Key)>,
    /// The same for a reply's id, as a reply has a line for each block of its content.
    #[serde(skip)]
    reply: (String, Option<Key>),
}

impl Memory {
    fn reply_key(&mut self, id: &str) -> Key {
        let (last, key) = &mut self.reply;
        if last != id {
            id.clone_into(last);
            *key = None;
        }
        *key.get_or_insert_with(|| Key::of(["reply", id]))
    }
}

/// Has a search for `usage"` look first for its two ends. Most of a log is the inside of strings, where
/// quotes are few, and hardly any other key has a `u` at that distance from its end.
struct BothEnds;

impl HeuristicFrequencyRank for BothEnds {
    fn rank(&self, byte: u8) -> u8 {
        if matches!(byte, b'u' | b'"') { 0 } else { u8::MAX }
    }
}

struct Transcript {
    modified: Millis,
    name: String,
    subagent_type: Option<String>,
    usage: Finder<'static>,
    tool_result: Finder<'static>,
    others: [Finder<'static>; 3],
}

impl Format for Transcript {
    type Record<'a> = Line<'a>;
    type Memory = Memory;

    fn may_matter(&self, line: &[u8]) -> bool {
        // Inside a JSON string a quote is escaped, so a tool's output matches none of these.
        let has = |word: &Finder| word.find(line).is_some();
        has(&self.usage) || (!has(&self.tool_result) && self.others.iter().any(has))
    }

    fn take(&self, mut line: Line<'_>, json: &str, memory: &mut Memory, found: &mut Findings) {
        match text(&line.r#type) {
            Some("assistant") => self.take_reply(&line, memory, found),
            Some("user") => self.take_prompt(&line, json, memory, found),
            Some("attachment") => self.take_own_call(&line, memory, found),
            Some("cost-state") => self.take_bills(&line, found),
            Some("progress") => {
                let Some(data) = line.data.take() else { return };
                let Some(inner) = data.message else { return };
                let reply = Line {
                    agent_id: data.agent_id.or(inner.agent_id),
                    is_sidechain: Some(true),
                    timestamp: inner.timestamp.or(line.timestamp),
                    request_id: inner.request_id,
                    message: inner.message,
                    ..line
                };
                self.take_reply(&reply, memory, found);
            }
            _ => {}
        }
    }

    fn reports_tokens(line: &serde_json::Value) -> bool {
        line["type"] == "assistant" && line["message"]["usage"].is_object()
    }
}

impl Transcript {
    fn new(file: &LogFile) -> Self {
        let name = file.stem();
        Self {
            modified: file.modified(),
            subagent_type: name.starts_with("agent-").then(|| subagent_type(file)).flatten(),
            name,
            usage: FinderBuilder::new().build_forward_with_ranker(BothEnds, r#"usage""#),
            tool_result: Finder::new(r#""tool_result""#),
            others: [r#""user""#, r#""cost-state""#, r#""model_call""#].map(Finder::new),
        }
    }

    fn take_reply(&self, line: &Line, memory: &mut Memory, found: &mut Findings) {
        let Some(message @ Message { usage: Some(usage), .. }) = &line.message else { return };
        let request = usage.request(text(&message.model));
        if request.model == "<synthetic>"
            || (request.counts.is_empty() && request.asides.is_empty())
        {
            return;
        }
        let request_id = text(&line.request_id);
        let id = text(&message.id).or(request_id).or(text(&line.uuid)).unwrap_or_default();
        let reply = Request {
            key: memory.reply_key(id),
            at: self.time(line),
            thread: self.thread(line, memory, found),
            is_reply: true,
            logged_usd: line.cost_usd.filter(|usd| *usd > 0.0),
            identity: match request_id {
                Some(_) => Identity::Certain,
                None => Identity::Relayed { is_finished: text(&message.stop_reason).is_some() },
            },
            ..request
        };
        found.reply(reply);
    }

    fn take_prompt(&self, line: &Line, json: &str, memory: &mut Memory, found: &mut Findings) {
        if [line.is_sidechain, line.is_meta, line.is_compact_summary].contains(&Some(true)) {
            return;
        }
        let content = serde_json::from_str(json).ok().and_then(|said: Said| said.message.content);
        let is_prompt = |content: &&str| self.tool_result.find(content.as_bytes()).is_none();
        let Some(content) = content.map(RawValue::get).filter(is_prompt) else { return };
        let Some(id) = text(&line.uuid).or(text(&line.timestamp)) else { return };
        let author = if is_typed(line, content) { Author::Person } else { Author::Program };
        let thread = self.thread(line, memory, found);
        found.prompt(id, self.time(line), thread, author);
    }

    fn take_own_call(&self, line: &Line, memory: &mut Memory, found: &mut Findings) {
        let Some(call) = &line.attachment else { return };
        let source = call.source.as_deref().unwrap_or("model call");
        if let Some(model) = call.sent.as_ref().and_then(|sent| sent.model.clone()) {
            memory.asked.insert(source.to_owned(), model);
        }
        let Some(came @ CallHalf { usage: Some(usage), .. }) = &call.came else { return };
        let model = came.model.as_ref().or(memory.asked.get(source));
        let request = usage.request(model.map(String::as_str));
        let id = came.request_id.as_deref().filter(|id| !id.is_empty()).or(text(&line.uuid));
        let Some(id) = id.or(text(&line.timestamp)).filter(|_| !request.counts.is_empty()) else {
            return;
        };
        let thread = found.thread(Thread {
            conversation: self.conversation(line).to_owned(),
            subagent: source.to_owned(),
            subagent_type: Some(source.to_owned()),
            folder: text(&line.cwd).unwrap_or_default().to_owned(),
        });
        let (key, at) = (Key::of(["call", id]), self.time(line));
        found.entries.push(Entry::Request(Request { key, at, thread, ..request }));
    }

    fn take_bills(&self, line: &Line, found: &mut Findings) {
        // The CLI has then guessed at a price, and does not say for which model.
        if line.has_unknown_model_cost == Some(true) {
            return;
        }
        for (model, bill) in line.model_usage.iter().flatten() {
            let Some(usd) = bill.cost_usd.filter(|usd| *usd > 0.0) else { continue };
            let (conversation, model) = (self.conversation(line).to_owned(), model.clone());
            let (at, counts) = (self.time(line), bill.counts());
            found.entries.push(Entry::Bill { conversation, model, at, counts, usd });
        }
    }

    fn time(&self, line: &Line) -> Millis {
        parse_time(text(&line.timestamp)).unwrap_or(self.modified)
    }

    fn conversation<'a>(&'a self, line: &'a Line) -> &'a str {
        text(&line.session_id).unwrap_or(&self.name)
    }

    fn thread(&self, line: &Line, memory: &mut Memory, found: &mut Findings) -> Key {
        let conversation = self.conversation(line);
        let unnamed = if line.is_sidechain == Some(true) { "sidechain" } else { "" };
        let subagent = text(&line.agent_id).unwrap_or(unnamed);
        let folder = text(&line.cwd).unwrap_or_default();
        if let Some((last, key)) = &memory.thread
            && (&*last.conversation, &*last.subagent, &*last.folder)
                == (conversation, subagent, folder)
        {
            return *key;
        }
        let named = text(&line.attribution_agent).map(str::to_owned);
        let thread = Thread {
            conversation: conversation.to_owned(),
            subagent: subagent.to_owned(),
            subagent_type: self.subagent_type.clone().or(named),
            folder: folder.to_owned(),
        };
        let key = found.thread(thread.clone());
        memory.thread = Some((thread, key));
        key
    }
}

/// Whether a person typed a prompt. Newer versions say so, and older ones leave it to be inferred.
fn is_typed(line: &Line, content: &str) -> bool {
    if let Some(source) = text(&line.prompt_source) {
        return matches!(source, "typed" | "queued");
    }
    if let Some(kind) = line.origin.as_ref().and_then(|origin| origin.kind.as_deref()) {
        return kind == "human";
    }
    let in_block = || content.split_once(r#""text":"#)?.1.trim_start().strip_prefix('"');
    let words = content.strip_prefix('"').or_else(in_block).unwrap_or_default();
    let is_scripted = text(&line.entrypoint).is_some_and(|entry| entry.starts_with("sdk"));
    !is_scripted && !INJECTED.iter().any(|start| words.starts_with(start))
}

fn subagent_type(file: &LogFile) -> Option<String> {
    let meta = disk::read_text(&file.path.with_extension("meta.json"), ByteSize::mib(1)).ok()?;
    let meta: serde_json::Value = serde_json::from_str(&meta).ok()?;
    Some(meta["agentType"].as_str()?.to_owned())
}
