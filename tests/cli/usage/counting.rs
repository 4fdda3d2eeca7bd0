//! Every token once, however the logs grow, break or repeat themselves.

use std::fs;

use serde_json::json;

use super::logs::{Chat, SONNET, append, column, counted, reply, report, usage, with};
use crate::support::{Sandbox, write};

#[test]
fn commands_at_the_same_time_double_nothing() {
    let sandbox = Sandbox::new();
    for number in 0..40 {
        Chat::new(&sandbox, &format!("c{number}"), "/w").reply("10:00", 1).reply("10:01", 2);
    }
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(counted(&sandbox), (120, 80)));
        }
    });
}

#[test]
fn a_log_scanned_as_it_grows_gives_what_one_scan_would() {
    let (whole, growing) = (Sandbox::new(), Sandbox::new());
    let chat = Chat::new(&whole, "c", "/w");
    for (time, id, output) in
        [("10:14", "a", 1), ("10:16", "a", 90), ("10:17", "b", 7), ("10:18", "a", 1)]
    {
        chat.prompt(time)
            .add(time, reply(id, SONNET, json!({"input_tokens": 5, "output_tokens": output})));
    }
    let log = fs::read(&chat.path).unwrap();
    for piece in log.chunks(97) {
        append(&Chat::new(&growing, "c", "/w").path, piece);
        usage(&growing, "").ok();
    }
    assert_eq!(counted(&growing), (97, 2));
    assert_eq!(report(&growing, "--by client"), report(&whole, "--by client"));
}

#[test]
fn links_to_logs_are_followed_and_links_in_a_circle_end() {
    let sandbox = Sandbox::new();
    let projects = sandbox.home.join(".claude/projects");
    let [here, there] = ["here", "there"].map(|name| sandbox.root.join(name));
    for (name, output, place) in [("a", 1, &here), ("b", 20, &there), ("c", 300, &sandbox.root)] {
        let chat = Chat::new(&sandbox, name, "/w");
        chat.reply("10:00", output);
        fs::create_dir_all(place).unwrap();
        fs::rename(&chat.path, place.join(format!("{name}.jsonl"))).unwrap();
    }
    for (target, link) in [
        (&here, projects.join("here")),
        (&there, here.join("there")),
        (&here, there.join("here")),
        (&projects, projects.join("p/up")),
        (&sandbox.root.join("c.jsonl"), projects.join("p/c.jsonl")),
        (&sandbox.root.join("gone"), projects.join("p/gone.jsonl")),
    ] {
        std::os::unix::fs::symlink(target, link).unwrap();
    }
    assert_eq!(usage(&sandbox, "").ok().stderr, "");
    assert_eq!(counted(&sandbox), (321, 3));
    let db = rusqlite::Connection::open(sandbox.kitchen_home.join("usage.db")).unwrap();
    assert_eq!(db.query_one("SELECT count(*) FROM files", [], |row| row.get(0)), Ok(3));
}

#[test]
fn a_large_first_scan_stores_what_many_small_ones_would() {
    let (whole, growing) = (Sandbox::new(), Sandbox::new());
    // Each conversation repeats 100 replies of the one before, with more output.
    for (conversation, name) in (0..).zip(["a", "b", "c", "d"]) {
        for sandbox in [&whole, &growing] {
            let chat = Chat::new(sandbox, name, "/w");
            for number in (conversation * 300..).take(400) {
                let time = format!("{:02}:{:02}", number / 60, number % 60);
                let used = json!({"output_tokens": 1 + conversation});
                chat.add(&time, reply(&format!("m{number}"), SONNET, used));
            }
        }
        usage(&growing, "").ok();
    }
    assert_eq!(counted(&whole), (300 * (1 + 2 + 3) + 400 * 4, 1300));
    assert_eq!(report(&whole, "--by session"), report(&growing, "--by session"));
    let schema = |sandbox: &Sandbox| -> String {
        let db = rusqlite::Connection::open(sandbox.kitchen_home.join("usage.db")).unwrap();
        let sql = "SELECT group_concat(sql ORDER BY name) FROM sqlite_schema";
        db.query_one(sql, [], |row| row.get(0)).unwrap()
    };
    assert_eq!(schema(&whole), schema(&growing));
}

#[test]
fn a_reply_counts_once_across_more_rows_than_may_wait_in_memory() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, "c", "/w");
    let sighting =
        |id, output| chat.add("10:00", reply(id, SONNET, json!({"output_tokens": output})));
    sighting("grows", 1);
    sighting("stays", 20);
    let prompt =
        |number| format!(r#"{{"type":"user","uuid":"{number}","message":{{"content":""}}}}"#);
    append(&chat.path, (0..150_000).map(|number| prompt(number) + "\n").collect::<String>());
    sighting("grows", 300);
    sighting("stays", 1);
    let totals = &report(&sandbox, "")["totals"];
    assert_eq!(
        [&totals["output_tokens"], &totals["replies"], &totals["prompts"]],
        [320, 2, 150_000]
    );
}

#[test]
fn the_lines_of_one_reply_count_on_the_day_that_first_had_its_largest_output() {
    let (whole, growing) = (Sandbox::new(), Sandbox::new());
    for (day, output) in [(1, 1), (2, 90), (3, 90), (4, 1)] {
        for sandbox in [&whole, &growing] {
            let line = reply("a", SONNET, json!({"output_tokens": output}));
            Chat::new(sandbox, "c", "/w").add(&format!("2026-09-0{day}T10:00:00Z"), line);
        }
        usage(&growing, "").ok();
    }
    for sandbox in [&whole, &growing] {
        assert_eq!(column(sandbox, "--by day", "output_tokens"), json!({"2026-09-02": 90}));
    }
}

#[test]
fn a_rewritten_log_is_read_again_and_the_old_one_is_kept() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, "c", "/w");
    chat.reply("10:00", 1);
    assert_eq!(counted(&sandbox), (1, 1));
    fs::remove_file(&chat.path).unwrap();
    chat.reply("11:00", 2).reply("11:01", 40);
    assert_eq!(counted(&sandbox), (43, 3));
}

#[test]
fn odd_bytes_and_odd_fields_lose_no_reply() {
    let sandbox = Sandbox::new();
    let path = Chat::new(&sandbox, "c", "/w").path;
    let line = |id: &str, output: u64| {
        let mut line = reply(
            id,
            SONNET,
            json!({"input_tokens": null, "output_tokens": output, "cache_creation": null}),
        );
        line["message"]["content"] = "TEXT".into();
        line.to_string()
    };
    append(&path, format!("\u{feff}{}\r\n\r\n", line("marked", 1)));
    append(&path, line("half a pair", 2).replace("TEXT", r"\ud83d") + "\n");
    append(
        &path,
        line("not unicode", 4)
            .replace("TEXT", "\x01")
            .bytes()
            .map(|byte| if byte == 1 { 0xff } else { byte })
            .collect::<Vec<_>>(),
    );
    append(&path, "\n[\"usage\"]\n{\"usage\":\n\0\0\0");
    append(&path, line("long", 8).replace("TEXT", &"x".repeat(600_000)) + "\n");
    append(&path, line("spaced, with no newline", 16).replace("\":", "\": "));
    assert_eq!(counted(&sandbox), (31, 5));
}

#[test]
fn compaction_adds_tokens_under_its_model_and_no_reply() {
    let sandbox = Sandbox::new();
    let mut calls = Chat::new(&sandbox, "c", "/w");
    calls.reply("10:00", 1);
    calls.path = calls.path.with_extension("").join("subagents/model-calls/calls.jsonl.record");
    let half = |half| json!({"type": "attachment", "attachment": with(json!({"type": "model_call", "source": "compact"}), half)});
    calls.add("10:01", half(json!({"sent": {"model": "claude-opus-5"}})));
    assert_eq!(counted(&sandbox), (1, 1));
    calls.add("10:02", half(json!({"came": {"requestId": "r", "usage": {"output_tokens": 50}}})));
    assert_eq!(counted(&sandbox), (51, 1));
    assert_eq!(
        column(&sandbox, "--by model", "output_tokens"),
        json!({SONNET: 1, "claude-opus-5": 50})
    );
}

#[test]
fn a_subagent_counts_once_under_the_model_that_it_ran_on() {
    let sandbox = Sandbox::new();
    let said = |id| reply(id, "claude-haiku-4-5", json!({"output_tokens": 10}));
    let mut chat = Chat::new(&sandbox, "c", "/w");
    for id in ["also in its own log", "only here"] {
        chat.add(
            "10:00",
            json!({"type": "progress", "data": {"agentId": "a1", "message": said(id)}}),
        );
    }
    chat.path = chat.path.with_extension("").join("subagents/agent-a1.jsonl");
    chat.add(
        "10:00",
        with(said("also in its own log"), json!({"isSidechain": true, "agentId": "a1"})),
    );
    write(chat.path.with_extension("meta.json"), r#"{"agentType": "Explore", "model": "opus"}"#);
    assert_eq!(counted(&sandbox), (20, 2));
    let found = &report(&sandbox, "drivers")["subagents"][0];
    assert_eq!(
        json!([found["agent"], found["model"], found["count"]]),
        json!(["Explore", "claude-haiku-4-5", 1])
    );
}

#[test]
fn a_relay_s_unfinished_reply_is_raised_and_the_next_is_new() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, "c", "/w");
    for (input, output, stop) in
        [(0, 1, None), (100, 10, Some("end_turn")), (0, 1, None), (200, 20, Some("end_turn"))]
    {
        let mut line =
            reply("relay", SONNET, json!({"input_tokens": input, "output_tokens": output}));
        (line["requestId"], line["message"]["stop_reason"]) = (json!(""), json!(stop));
        chat.add(&format!("10:{:02}", input / 100 + output), line);
    }
    assert_eq!(counted(&sandbox), (30, 2));
    // A copy has the same lines, and so adds nothing.
    fs::copy(&chat.path, chat.path.with_file_name("copy.jsonl")).unwrap();
    assert_eq!(counted(&sandbox), (30, 2));
}

#[test]
fn an_unreadable_log_is_named_and_the_rest_still_count() {
    let sandbox = Sandbox::new();
    Chat::new(&sandbox, "c", "/w").reply("10:00", 5);
    write(sandbox.home.join(".codex/sessions/rollout-1.jsonl.zst"), "not zstd");
    let outcome = usage(&sandbox, "--json")
        .ok()
        .says("rollout-1.jsonl.zst")
        .says("is missing from these figures");
    assert_eq!(outcome.json()["totals"]["output_tokens"], 5);
}

#[test]
fn a_reply_in_an_unknown_form_is_warned_of_each_time_and_doubles_nothing() {
    let sandbox = Sandbox::new();
    let odd = reply("odd", SONNET, json!({"output_tokens": {"text": 7}}));
    Chat::new(&sandbox, "c", "/w").reply("10:00", 5).add("10:01", odd).reply("10:02", 20);
    for _ in 0..2 {
        let outcome = usage(&sandbox, "--json").ok().says("c.jsonl").says("1 of its replies");
        assert_eq!(outcome.json()["totals"]["output_tokens"], 25);
    }
}

#[test]
fn an_export_restores_the_history_and_merges_without_doubling() {
    let (old, new) = (Sandbox::new(), Sandbox::new());
    Chat::new(&old, "both", "/w").prompt("09:59").reply("10:00", 1);
    Chat::new(&old, "old", "/v").prompt("10:59").reply("11:00", 2);
    let export = usage(&old, "export").ok().stdout;

    write(new.root.join("cut"), &export[..export.trim_end().rfind('\n').unwrap()]);
    usage(&new, "import cut").exits(1).says("nothing was imported");
    assert_eq!(counted(&new), (0, 0));

    write(new.root.join("whole"), format!("\u{feff}{}", export.replace('\n', "\r\n")));
    Chat::new(&new, "both", "/w").prompt("09:59").reply("10:00", 1);
    for _ in 0..2 {
        usage(&new, "import whole").ok();
        assert_eq!(report(&new, "--by client"), report(&old, "--by client"));
    }
    assert_eq!(usage(&new, "export").ok().stdout, export);
}

#[test]
fn the_steps_of_a_reply_are_no_long_prompt_and_a_compaction_among_them_counts() {
    let sandbox = Sandbox::new();
    let step = json!({"type": "message", "cache_read_input_tokens": 150_000});
    let compaction = json!({"type": "compaction", "input_tokens": 100_000});
    let usage = json!({"cache_read_input_tokens": 300_000, "iterations": [step, compaction, step]});
    Chat::new(&sandbox, "c", "/w").used("10:00", "claude-sonnet-4-5", usage);
    let drivers = report(&sandbox, "drivers");
    assert_eq!(drivers["conversations"][0]["largest_prompt_tokens"], 150_000);
    assert_eq!(drivers["totals"]["replies"], 1);
    super::logs::assert_near(&drivers["totals"]["cost_usd"], 0.09 + 0.3);
}

#[test]
fn the_start_of_a_conversation_saves_the_logs_that_it_will_delete() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, "c", "/w");
    chat.reply("10:00", 7);
    let start = || {
        sandbox.kitchen_fed(&sandbox.root, &["hook", "session-start"], r#"{"source": "resume"}"#)
    };
    // A start waits only so long, which on a busy machine may not be enough.
    crate::support::wait_until("the reply in the history", || {
        assert_eq!(start().ok().stdout, "");
        let db = rusqlite::Connection::open(sandbox.kitchen_home.join("usage.db"));
        db.and_then(|db| db.query_one("SELECT output FROM requests", [], |row| row.get(0))) == Ok(7)
    });
    fs::remove_file(&chat.path).unwrap();
    assert_eq!(counted(&sandbox), (7, 1));
}

#[test]
fn a_history_of_format_1_gives_the_same_figures_once_its_logs_are_gone() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, "c", "/w");
    chat.prompt("10:10").reply("10:12", 1).reply("10:16", 2);
    chat.used("10:17", "claude-sonnet-4-5", json!({"input_tokens": 250_000}));
    chat.used("10:18", "claude-sonnet-4-5", json!({"input_tokens": 100}));
    let before = report(&sandbox, "--by model");
    assert_eq!(before["totals"]["agent_seconds"], 8 * 60);
    fs::remove_file(&chat.path).unwrap();

    let (path, new) = (sandbox.kitchen_home.join("usage.db"), sandbox.root.join("new.db"));
    fs::rename(&path, &new).unwrap();
    let old = rusqlite::Connection::open(&path).unwrap();
    old.execute_batch(include_str!("../../../src/usage/history/format-1.sql")).unwrap();
    old.execute("ATTACH ? AS new", [new.to_str()]).unwrap();
    for table in ["threads", "requests", "prompts"] {
        old.execute(&format!("INSERT INTO main.{table} SELECT * FROM new.{table}"), []).unwrap();
    }
    old.pragma_update(None, "user_version", 1).unwrap();
    drop(old);
    assert_eq!(report(&sandbox, "--by model"), before);
}
