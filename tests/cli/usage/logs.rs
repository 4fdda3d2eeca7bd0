//! Made-up agent logs, and the ways of asking about them.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Outcome, Sandbox};

/// $3 in, $15 out, $3.75 and $6 to write, $0.30 to read.
pub const SONNET: &str = "claude-sonnet-4-6";

/// One Claude Code conversation.
pub struct Chat {
    pub path: PathBuf,
    id: String,
    folder: PathBuf,
}

impl Chat {
    pub fn new(sandbox: &Sandbox, id: &str, folder: impl AsRef<Path>) -> Self {
        let path = sandbox.home.join(format!(".claude/projects/p/{id}.jsonl"));
        Self { path, id: id.to_owned(), folder: folder.as_ref().to_owned() }
    }

    /// Appends `line`, with the fields that every line has. A bare time is on 14 September 2026.
    pub fn add(&self, time: &str, mut line: Value) -> &Self {
        line["timestamp"] = stamp(time).into();
        line["uuid"] = format!("{}-{time}", self.id).into();
        line["sessionId"] = self.id.as_str().into();
        line["cwd"] = json!(self.folder);
        append(&self.path, format!("{line}\n"));
        self
    }

    pub fn prompt(&self, time: &str) -> &Self {
        self.add(time, prompt("Run the tests."))
    }

    /// A reply from Sonnet that reads 1,000 tokens.
    pub fn reply(&self, time: &str, output: u64) -> &Self {
        self.used(time, SONNET, json!({"input_tokens": 1000, "output_tokens": output}))
    }

    pub fn used(&self, time: &str, model: &str, usage: Value) -> &Self {
        self.add(time, reply(&format!("{}-{time}", self.id), model, usage))
    }
}

pub fn stamp(time: &str) -> String {
    if time.contains('T') { time.to_owned() } else { format!("2026-09-14T{time}:00Z") }
}

pub fn prompt(content: impl Into<Value>) -> Value {
    json!({"type": "user", "message": {"role": "user", "content": content.into()}})
}

pub fn reply(id: &str, model: &str, usage: Value) -> Value {
    let message = json!({"id": id, "model": model, "stop_reason": "end_turn", "usage": usage});
    json!({"type": "assistant", "requestId": format!("req-{id}"), "message": message})
}

/// `line` with more fields.
pub fn with(mut line: Value, more: Value) -> Value {
    line.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    line
}

pub fn append(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut file = OpenOptions::new().create(true).append(true).open(path).unwrap();
    file.write_all(bytes.as_ref()).unwrap();
}

/// Runs `kitchen usage` with arguments that hold no spaces.
pub fn usage(sandbox: &Sandbox, args: &str) -> Outcome {
    let args: Vec<&str> = ["usage"].into_iter().chain(args.split_whitespace()).collect();
    sandbox.kitchen(&sandbox.root, &args)
}

#[track_caller]
pub fn report(sandbox: &Sandbox, args: &str) -> Value {
    usage(sandbox, &format!("{args} --json")).ok().json()
}

/// One field of each row, by key.
#[track_caller]
pub fn column(sandbox: &Sandbox, args: &str, field: &str) -> Value {
    let report = report(sandbox, args);
    let rows = report["rows"].as_array().unwrap().iter();
    rows.map(|row| (row["key"].as_str().unwrap(), row[field].clone())).collect()
}

/// The total of output tokens, and of replies.
#[track_caller]
pub fn counted(sandbox: &Sandbox) -> (u64, u64) {
    let totals = &report(sandbox, "")["totals"];
    (totals["output_tokens"].as_u64().unwrap(), totals["replies"].as_u64().unwrap())
}

#[track_caller]
pub fn assert_near(found: &Value, expected: f64) {
    assert!(
        found.as_f64().is_some_and(|found| (found - expected).abs() < 1e-6),
        "{found} is not {expected}"
    );
}

/// A `[[repos]]` entry.
pub fn entry(path: impl AsRef<Path>, client: &str) -> String {
    format!("[[repos]]\npath = {}\nclient = {}\n", json!(path.as_ref()), json!(client))
}
