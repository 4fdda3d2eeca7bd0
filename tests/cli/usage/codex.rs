//! Codex's rollouts.

use std::fs;
use std::path::PathBuf;

use chrono::Utc;
use serde_json::{Value, json};

use super::logs::{append, assert_near, column, counted, report, stamp, usage, with};
use crate::support::{Sandbox, write};

/// Writes a rollout whose lines all carry `time`.
fn rollout(sandbox: &Sandbox, time: &str, meta: Value, lines: &[(&str, Value)]) -> PathBuf {
    let name =
        format!(".codex/sessions/2026/rollout-{time}-{}.jsonl", meta["id"].as_str().unwrap());
    let path = sandbox.home.join(name);
    let start =
        [("session_meta", meta), ("turn_context", json!({"cwd": "/w", "model": "gpt-5.4"}))];
    for (kind, payload) in start.iter().chain(lines) {
        append(
            &path,
            format!("{}\n", json!({"timestamp": stamp(time), "type": kind, "payload": payload})),
        );
    }
    path
}

fn tokens(output: u64) -> Value {
    json!({"input_tokens": output * 10, "output_tokens": output})
}

/// An event that gives only the running sum.
fn sum(output: u64) -> (&'static str, Value) {
    ("event_msg", json!({"type": "token_count", "info": {"total_token_usage": tokens(output)}}))
}

fn record(id: &str, output: u64) -> (&'static str, Value) {
    ("token_usage_record", json!({"response_id": id, "usage": tokens(output)}))
}

#[test]
fn a_fork_adds_only_what_follows_its_replay() {
    let sandbox = Sandbox::new();
    rollout(&sandbox, "10:00", json!({"id": "a"}), &[record("r1", 1), sum(1), sum(3)]);
    rollout(
        &sandbox,
        "11:00",
        json!({"id": "b", "forked_from_id": "a"}),
        &[sum(1), sum(3), sum(13)],
    );
    let spawned =
        json!({"id": "c", "source": {"subagent": {"thread_spawn": {"parent_thread_id": "b"}}}});
    rollout(&sandbox, "12:00", spawned, &[record("r1", 1), sum(1), sum(3), sum(13), sum(113)]);
    rollout(&sandbox, "13:00", json!({"id": "unrelated"}), &[sum(1)]);
    assert_eq!(
        column(&sandbox, "--by session", "output_tokens"),
        json!({"a": 3, "b": 110, "unrelated": 1})
    );
}

#[test]
fn a_request_in_no_event_still_counts() {
    let sandbox = Sandbox::new();
    let lines = [record("r1", 5), sum(5), record("compaction", 100), record("r2", 5), sum(10)];
    rollout(&sandbox, "10:00", json!({"id": "a"}), &lines);
    assert_eq!(counted(&sandbox).0, 110);
}

#[test]
fn a_request_in_an_unknown_form_is_warned_of() {
    let sandbox = Sandbox::new();
    let odd = ("token_usage_record", json!({"response_id": ["r2"], "usage": tokens(7)}));
    rollout(&sandbox, "10:00", json!({"id": "a"}), &[record("r1", 5), odd]);
    usage(&sandbox, "--json").ok().says("1 of its replies");
}

#[test]
fn an_archived_and_compressed_copy_counts_once() {
    let sandbox = Sandbox::new();
    let path = rollout(&sandbox, "10:00", json!({"id": "a"}), &[sum(1)]);
    assert_eq!(counted(&sandbox), (1, 1));
    append(
        &path,
        json!({"timestamp": stamp("10:01"), "type": "event_msg", "payload": sum(3).1}).to_string(),
    );
    let packed = zstd::encode_all(fs::File::open(&path).unwrap(), 1).unwrap();
    write(sandbox.home.join(".codex/archived_sessions/rollout-a.jsonl.zst"), packed);
    fs::remove_file(path).unwrap();
    assert_eq!(counted(&sandbox), (3, 2));
}

#[test]
fn the_priority_tier_and_a_long_prompt_raise_the_price() {
    let sandbox = Sandbox::new();
    let priority =
        json!({"type": "thread_settings_applied", "thread_settings": {"service_tier": "priority"}});
    rollout(
        &sandbox,
        "10:00",
        json!({"id": "a"}),
        &[sum(30_000), ("event_msg", priority), sum(31_000)],
    );
    let long = 0.3 * 2.5 * 2.0 + 0.03 * 15.0 * 1.5;
    assert_near(
        &report(&sandbox, "")["totals"]["cost_usd"],
        long + (0.01 * 2.5 + 0.001 * 15.0) * 2.0,
    );
}

#[test]
fn only_an_interactive_prompt_is_the_person_s() {
    let sandbox = Sandbox::new();
    for (time, source) in [("10:00", "cli"), ("11:00", "exec")] {
        let lines = [("event_msg", json!({"type": "user_message"})), sum(1)];
        rollout(&sandbox, time, json!({"id": source, "source": source}), &lines);
    }
    assert_eq!(column(&sandbox, "--by client", "prompts"), json!({"unassigned": 1}));
}

#[test]
fn a_plan_window_shows_until_it_resets() {
    let sandbox = Sandbox::new();
    let now = Utc::now();
    let window = |minutes, resets_in: i64| json!({"used_percent": 40.0, "window_minutes": minutes, "resets_at": now.timestamp() + resets_in});
    let limits =
        json!({"rate_limits": {"primary": window(300, -1), "secondary": window(10_080, 9000)}});
    rollout(
        &sandbox,
        &now.to_rfc3339(),
        json!({"id": "a"}),
        &[("event_msg", with(sum(1).1, limits))],
    );
    let plan = &report(&sandbox, "drivers")["plan"];
    assert_eq!(json!([plan[0]["window"], plan[0]["used"], plan[1]]), json!(["weekly", 0.4, null]));
}
