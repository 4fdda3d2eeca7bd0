//! Gemini CLI's recorded chats: `tmp/PROJECT/chats/session-*.jsonl`, with each subagent's in a
//! folder that is named after its parent.

use std::io;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use serde::Deserialize;
use serde_json::Value;

use crate::agents::logs::lines::{self, Format};
use crate::agents::logs::{
    Author, Bookmark, Count, Counts, Findings, Key, LogFile, Millis, Request, Source, Thread, User,
    parse_time,
};
use crate::system::disk;

const CHATS: &str = "chats";

#[derive(Debug)]
pub struct Logs;

impl Source for Logs {
    fn agent(&self) -> &'static str {
        "gemini"
    }

    fn folders(&self, user: &User) -> Vec<PathBuf> {
        vec![user.folder("GEMINI_CLI_HOME", "").join(".gemini/tmp")]
    }

    fn is_log(&self, path: &Path) -> bool {
        path.iter().nth(1).is_some_and(|name| name == CHATS) && lines::is_log(path)
    }

    fn read(&self, file: &LogFile, bookmark: &Bookmark) -> io::Result<(Findings, Bookmark)> {
        lines::read(file, bookmark, &Chat::new(file))
    }
}

/// The heading of a chat, or one of its messages.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    session_id: Option<String>,
    id: Option<String>,
    timestamp: Option<String>,
    r#type: Option<String>,
    content: Value,
    model: Option<String>,
    tokens: Option<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    /// Includes the cached.
    input: Count,
    cached: Count,
    /// What the server's own tools added to the prompt.
    tool: Count,
    /// Leaves out the thoughts.
    output: Count,
    thoughts: Count,
}

struct Chat {
    modified: Millis,
    name: String,
    /// The conversation that started this one.
    parent: Option<String>,
    folder: String,
}

impl Chat {
    fn new(file: &LogFile) -> Self {
        let project =
            file.path.ancestors().find(|above| above.ends_with(CHATS)).and_then(Path::parent);
        let root = project
            .and_then(|it| disk::read_text(&it.join(".project_root"), ByteSize::kib(8)).ok());
        let parent = file.path.parent().and_then(Path::file_name).filter(|name| *name != CHATS);
        Self {
            modified: file.modified(),
            name: file.stem(),
            parent: parent.map(|name| name.to_string_lossy().into_owned()),
            folder: root.unwrap_or_default().trim().to_owned(),
        }
    }

    fn thread(&self, session: Option<&str>, found: &mut Findings) -> Key {
        let (own, folder) = (session.unwrap_or(&self.name).to_owned(), self.folder.clone());
        found.thread(match self.parent.clone() {
            Some(conversation) => {
                Thread { conversation, subagent: own, subagent_type: None, folder }
            }
            None => Thread { conversation: own, folder, ..Thread::default() },
        })
    }
}

impl Format for Chat {
    type Record<'a> = Line;
    /// The session's id.
    type Memory = Option<String>;

    fn take(&self, line: Line, _: &str, session: &mut Option<String>, found: &mut Findings) {
        *session = line.session_id.or(session.take());
        let Some(id) = &line.id else { return };
        let at = parse_time(line.timestamp.as_deref()).unwrap_or(self.modified);
        match (line.r#type.as_deref(), line.tokens) {
            // A reply is written again, under the same id, as each of its tool calls moves on.
            (Some("gemini"), Some(Usage { input, cached, tool, output, thoughts })) => {
                let thread = self.thread(session.as_deref(), found);
                let counts =
                    Counts::with_prompt(input.0 + tool.0, cached.0, 0, output.0 + thoughts.0);
                found.reply(Request::reply(
                    Key::of(["gemini", id]),
                    at,
                    thread,
                    line.model,
                    counts,
                ));
            }
            (Some("user"), _) if self.parent.is_none() && is_prompt(&line.content) => {
                let thread = self.thread(session.as_deref(), found);
                found.prompt(id, at, thread, Author::Either);
            }
            _ => {}
        }
    }

    fn reports_tokens(line: &Value) -> bool {
        line["type"] == "gemini" && !line["tokens"].is_null()
    }
}

/// A tool's result has no text, and what the CLI adds for itself starts with a tag.
fn is_prompt(content: &Value) -> bool {
    content.as_str().or(content[0]["text"].as_str()).is_some_and(|text| !text.starts_with('<'))
}
