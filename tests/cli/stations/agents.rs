//! An agent's status, its permission requests and its conversation, through its hooks.

use serde_json::{Value, json};

use super::{Kitchen, recorded};
use crate::support::{wait_for, wait_until, write};

/// A kitchen with an idle Claude Code named `chef`, and the settings that it was given.
fn with_chef(arguments: &[&str]) -> (Kitchen, Value) {
    let kitchen = Kitchen::new();
    let line = json!({"statusLine": {"type": "command", "command": "echo 'mine:' $(wc -c)", "padding": 2}});
    write(kitchen.sandbox.home.join(".claude/settings.json"), line.to_string());
    kitchen.open("chef", &[&["claude"], arguments].concat());
    let settings = serde_json::from_str(&kitchen.arguments("chef")[1]).unwrap();
    assert_eq!(kitchen.listed("chef")["state"], "unknown");
    kitchen.fire("chef", &recorded("SessionStart-startup"));
    (kitchen, settings)
}

fn cards(kitchen: &Kitchen) -> Vec<Value> {
    kitchen.run(&["approvals", "--json"]).ok().json().as_array().unwrap().clone()
}

fn ask_permission(kitchen: &Kitchen) -> String {
    kitchen.start_hook("chef", "kitchen hook station", &recorded("PermissionRequest"));
    let card = wait_for("a card", || cards(kitchen).pop());
    assert_eq!((&card["kind"], &card["item"]), (&json!("permission"), &json!("chef")));
    card["id"].to_string()
}

#[test]
fn hooks_move_the_state_and_esc_ends_a_turn_without_one() {
    let (kitchen, _) = with_chef(&[]);
    assert_eq!(kitchen.listed("chef")["state"], "idle");
    kitchen.fire("chef", &recorded("Stop-background"));
    let listed = kitchen.listed("chef");
    assert_eq!(
        (&listed["model"], &listed["background_jobs"]),
        (&json!("claude-sonnet-5-6"), &json!(1))
    );
    kitchen.fire("chef", &recorded("StopFailure"));
    assert!(kitchen.reaches("chef", "failed")["question"].as_str().unwrap().contains("529"));
    kitchen.fire("chef", &recorded("UserPromptSubmit"));
    assert_eq!(kitchen.listed("chef")["state"], "working");
    kitchen.run(&["station", "send", "chef", "\x1b"]).ok();
    kitchen.reaches("chef", "idle");
}

#[test]
fn the_users_own_status_line_and_settings_keep_working() {
    let theirs = r#"{"model": "opus", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}"#;
    let (kitchen, settings) = with_chef(&["--settings", theirs]);
    assert_eq!(
        (&settings["model"], &settings["statusLine"]["padding"]),
        (&json!("opus"), &json!(2))
    );
    assert_eq!(settings["hooks"]["Stop"].as_array().unwrap().len(), 2);
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 600});
    let input = json!({
        "session_id": recorded("SessionStart-startup")["session_id"],
        "model": {"id": "claude-opus-5-6"},
        "context_window": {"context_window_size": 1000, "current_usage": usage},
    });
    kitchen.start_hook("chef", settings["statusLine"]["command"].as_str().unwrap(), &input);
    assert_eq!(kitchen.answer("chef"), format!("mine: {}\n", input.to_string().len()));
    let listed = kitchen.listed("chef");
    assert_eq!(
        (&listed["model"], &listed["context_percent"]),
        (&json!("claude-opus-5-6"), &json!(61))
    );
}

#[test]
fn a_permission_request_is_answered_from_the_queue() {
    let (kitchen, _) = with_chef(&[]);
    for (command, behavior) in [("approve", "allow"), ("reject", "deny")] {
        let card = ask_permission(&kitchen);
        assert_eq!(kitchen.reaches("chef", "waiting")["question"], "Bash: python3 -c 1");
        kitchen.run(&[command, &card]).ok();
        let answer: Value = serde_json::from_str(&kitchen.answer("chef")).unwrap();
        assert_eq!(answer["hookSpecificOutput"]["decision"]["behavior"], behavior);
        assert_eq!(kitchen.listed("chef")["state"], "working");
    }
}

#[test]
fn a_key_in_the_pane_withdraws_the_card_but_no_other_pane_may_send_one() {
    let (kitchen, _) = with_chef(&[]);
    ask_permission(&kitchen);
    kitchen.script("other", "kitchen station send chef 1");
    kitchen.shows("other", "only the person");
    assert_eq!(cards(&kitchen).len(), 1);
    kitchen.run(&["station", "send", "chef", "1"]).ok();
    assert_eq!(kitchen.answer("chef"), "");
    wait_until("the card to go", || cards(&kitchen).is_empty());
}

#[test]
fn a_hook_with_no_server_is_silent_and_starts_none() {
    let kitchen = Kitchen::new();
    let payload = recorded("PermissionRequest").to_string();
    let hook = kitchen.sandbox.kitchen_fed(&kitchen.repo, &["hook", "station"], payload).ok();
    assert_eq!(hook.stdout + &hook.stderr, "");
    kitchen.run(&["server", "status"]).exits(1);
}

#[test]
fn reopening_resumes_the_newest_conversation_and_does_not_repeat_the_prompt() {
    let (kitchen, _) = with_chef(&["--model", "opus", "fix the build"]);
    let mut stop = recorded("Stop");
    stop["session_id"] = recorded("SessionStart-clear")["session_id"].clone();
    kitchen.fire("chef", &recorded("SessionStart-clear"));
    kitchen.fire("chef", &stop);
    kitchen.run(&["server", "stop"]).ok();
    kitchen.run(&["station", "reopen", "chef"]).ok();
    let newest = stop["session_id"].as_str().unwrap();
    assert_eq!(kitchen.arguments("chef")[2..], ["--resume", newest, "--model", "opus"]);
}

#[test]
fn codex_is_followed_by_its_terminal_reports_and_its_session_file() {
    let kitchen = Kitchen::new();
    kitchen.open("sous", &["codex"]);
    kitchen.arguments("sous");
    let report = |state| kitchen.inside("sous", &format!(r"printf '\033]7501;state={state}\007'"));
    report("working");
    kitchen.reaches("sous", "working");
    let info = json!({"last_token_usage": {"total_tokens": 250}, "model_context_window": 1000});
    let lines = [
        json!({"type": "session_meta", "payload": {"id": "t-1", "cwd": kitchen.repo, "source": "cli"}}),
        json!({"type": "turn_context", "payload": {"model": "gpt-6"}}),
        json!({"type": "event_msg", "payload": {"type": "token_count", "info": info}}),
    ];
    let session = kitchen.sandbox.home.join(".codex/sessions/2026/12/25/rollout-t-1.jsonl");
    write(session, lines.map(|line| line.to_string()).join("\n"));
    report("done");
    wait_until("its figures", || kitchen.listed("sous")["context_percent"] == 25);
    assert_eq!(kitchen.reaches("sous", "idle")["model"], "gpt-6");
    kitchen.inside("sous", "exit");
    kitchen.reaches("sous", "exited");
    kitchen.run(&["station", "reopen", "sous"]).ok();
    assert_eq!(kitchen.arguments("sous")[..2], ["resume", "t-1"]);
}
