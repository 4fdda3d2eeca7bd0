//! OpenCode's database. It holds logins too, so it is opened read-only and only its messages and
//! sessions are asked for.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, Row};
use serde::Deserialize;

use crate::agents::logs::{
    Author, Bookmark, Count, Counts, Findings, Key, LogFile, Millis, Request, Source, Thread, User,
};

const BUSY_LIMIT: Duration = Duration::from_secs(2);
/// How far before the latest change a scan starts again. Several OpenCodes share the database, and
/// each stamps a row before it has its turn to write.
const OVERLAP: Millis = 60_000;

/// In the order written, so that a reply comes before a fork's copy of it.
const MESSAGES: &str = "
    WITH RECURSIVE family (id, top) AS (
        SELECT id, id FROM session WHERE coalesce(parent_id, '') NOT IN (SELECT id FROM session)
        UNION SELECT session.id, top FROM session JOIN family ON parent_id = family.id)
    SELECT message.time_updated, data, top, session_id, directory
    FROM message JOIN session ON session.id = session_id JOIN family ON family.id = session_id
    WHERE message.time_updated >= ? ORDER BY message.time_updated, message.id";

#[derive(Debug)]
pub struct Logs;

impl Source for Logs {
    fn agent(&self) -> &'static str {
        "opencode"
    }

    fn folders(&self, user: &User) -> Vec<PathBuf> {
        vec![user.folder("XDG_DATA_HOME", ".local/share").join("opencode")]
    }

    fn is_flat(&self) -> bool {
        true
    }

    /// Each release channel has its own, such as `opencode-dev.db`.
    fn is_log(&self, path: &Path) -> bool {
        path.to_str().is_some_and(|name| name.starts_with("opencode") && name.ends_with(".db"))
    }

    fn read(&self, file: &LogFile, bookmark: &Bookmark) -> io::Result<(Findings, Bookmark)> {
        let since = bookmark.memory().as_i64().unwrap_or(0);
        let (found, latest) = read_since(&file.path, since).map_err(io::Error::other)?;
        // A row from a clock that ran ahead must not hide those that follow it.
        Ok((found, Bookmark::at_end(file.size, latest.min(file.modified()).into())))
    }
}

#[derive(Deserialize)]
struct Message {
    role: String,
    time: Times,
    agent: Option<String>,
    #[serde(rename = "modelID")]
    model: Option<String>,
    cost: Option<f64>,
    tokens: Option<Usage>,
}

#[derive(Deserialize)]
struct Times {
    created: Millis,
    completed: Option<Millis>,
}

/// No count includes another.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input: Count,
    output: Count,
    reasoning: Count,
    cache: Cache,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cache {
    read: Count,
    write: Count,
}

/// What has changed, and the time of the latest change.
fn read_since(path: &Path, since: Millis) -> rusqlite::Result<(Findings, Millis)> {
    let db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    db.busy_timeout(BUSY_LIMIT)?;
    let (mut found, mut latest) = (Findings::default(), since);
    let mut query = db.prepare(MESSAGES)?;
    let mut rows = query.query([since - OVERLAP])?;
    while let Some(row) = rows.next()? {
        latest = latest.max(row.get(0)?);
        match serde_json::from_slice(row.get_ref(1)?.as_bytes()?) {
            Ok(message) => take(message, thread_of(row)?, &mut found),
            Err(_) => found.misread += 1,
        }
    }
    Ok((found, latest))
}

/// A subagent has a session of its own, and counts under the one at the top.
fn thread_of(row: &Row) -> rusqlite::Result<Thread> {
    let (conversation, session): (String, String) = (row.get(2)?, row.get(3)?);
    let subagent = if session == conversation { String::new() } else { session };
    Ok(Thread { conversation, subagent, subagent_type: None, folder: row.get(4)? })
}

/// A fork copies messages under new ids, so one is known by when and where it began, and its size.
fn take(message: Message, thread: Thread, found: &mut Findings) {
    let Message { role, time, agent, model, cost, tokens } = message;
    let (id, is_main) = (format!("{} {}", time.created, thread.folder), thread.subagent.is_empty());
    let thread = found.thread(Thread { subagent_type: agent.filter(|_| !is_main), ..thread });
    match (role.as_str(), tokens) {
        ("assistant", Some(Usage { input, output, reasoning, cache })) => {
            let counts = Counts {
                input: input.0,
                output: output.0 + reasoning.0,
                write_5m: cache.write.0,
                read: cache.read.0,
                ..Counts::default()
            };
            let key = Key::of(["opencode", &id]).and(counts.prompt()).and(counts.output);
            let reply =
                Request::reply(key, time.completed.unwrap_or(time.created), thread, model, counts);
            // It writes 0 for a model whose price it does not know.
            found.reply(Request { logged_usd: cost.filter(|usd| *usd > 0.0), ..reply });
        }
        ("user", _) if is_main => found.prompt(&id, time.created, thread, Author::Either),
        _ => {}
    }
}
