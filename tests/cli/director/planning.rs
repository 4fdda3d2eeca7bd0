//! From a goal to an approved plan.

use serde_json::json;

use super::line::{Line, assert_holds, fate, item, item_with};
use crate::support::write;

#[test]
fn a_goal_waits_on_a_card_that_shows_every_command_and_nothing_runs_before_it() {
    let line = Line::new();
    line.commit(&[("CLAUDE.md", "Salt to taste.")]);
    line.project(json!({
        "checks": {"CHECK_SUITE": r#"echo check >> "$DESK/ran""#},
        "setup": r#"echo setup >> "$DESK/ran""#,
        "allow": ["make *"],
    }));
    line.plans("planner", &[item("soup"), item_with("pie", json!({"accept_cmd": "! true | cat"}))]);
    line.start_in(&line.repo, &["Make dinner"]);

    let card = line.show("plan").says("echo check").says("echo setup").says("make *");
    card.says("grep -qs done soup.txt").says("a pipe exits").says("`!` turns any failure");
    assert!(line.noted("ran").is_empty());
    assert_eq!(line.noted("launches"), ["planner-1 opus"]);
    for part in ["Make dinner", "Salt to taste.", "CHECK_SUITE"] {
        assert_holds(line.prompt("planner-1"), part);
    }

    let first = line.card("plan");
    line.kitchen(&["reject", &first, "--item", "pie"]).ok();
    line.kitchen(&["approve", &first]).exits(1);
    line.approve("plan").ok();
    let report = line.finish();
    assert_eq!(report["items"].as_array().unwrap().len(), 1);
    assert_eq!(fate(&report, "soup"), "ready");
    assert_holds(line.prompt("worker-soup-1"), "Salt to taste.");
}

#[test]
fn a_plan_goes_back_with_a_note_and_a_declined_one_starts_nothing() {
    let line = Line::new();
    line.plans("planner-1", &[item("soup")]);
    line.plans("planner-2", &[item("salad")]);
    line.start_in(&line.repo, &["Make dinner"]);
    line.kitchen(&["reject", &line.card("plan"), "--note", "Nothing hot"]).ok();
    line.show("plan").says("salad");
    assert_holds(line.prompt("planner-2"), "Nothing hot");

    line.kitchen(&["reject", &line.card("plan")]).ok();
    let report = line.finish();
    assert_eq!(
        (report["status"].as_str(), &*fate(&report, "salad")),
        (Some("declined"), "rejected")
    );
    assert_eq!(line.noted("launches").len(), 2);
    line.assert_tidy();
}

#[test]
fn a_plan_with_only_kept_work_is_reported_and_exits_1() {
    let line = Line::new();
    line.script("planner", r#"answer '{"items": [], "opus_keep": ["Choose the wine"]}'"#);
    let report = line.kitchen(&["run", "Dinner", "--yes", "--json"]).exits(1).json();
    assert_eq!(report["opus_keep"], json!(["Choose the wine"]));
}

#[test]
fn a_planners_broken_answer_fails_the_run_and_names_the_field() {
    let line = Line::new();
    line.plans("planner", &[item_with("soup", json!({"tier": "chef"}))]);
    line.kitchen(&["run", "Dinner", "--yes"]).exits(1).says("result.json").says("items[0].tier");
    line.script("planner", "exit 3");
    line.kitchen(&["run", "Dinner", "--yes"]).exits(1).says("exited with 3");
    line.assert_tidy();
}

#[test]
fn a_broken_plan_names_its_file_and_field() {
    let line = Line::new();
    for (change, field) in [
        (json!({"id": "-x"}), "items[0].id"),
        (json!({"id": "a/b"}), "items[0].id"),
        (json!({"id": "é"}), "items[0].id"),
        (json!({"files": []}), "items[0].files"),
        (json!({"files": ["../outside"]}), "items[0].files"),
        (json!({"files": [".git/config"]}), "items[0].files"),
        (json!({"accept_cmd": " "}), "items[0].accept_cmd"),
        (json!({"acept_cmd": "true"}), "did you mean `accept_cmd`"),
    ] {
        line.run(&[item_with("soup", change)]).exits(2).says("plan.json").says(field);
    }
    line.run(&[item("soup"), item("soup")]).exits(2).says("items[1].id");
    let many: Vec<_> = (0..1001).map(|number| item(&format!("i{number}"))).collect();
    line.run(&many).exits(2).says("over 1000");
    assert_eq!(line.kitchen(&["runs", "--json"]).ok().json(), json!([]));
}

#[test]
fn broken_settings_name_their_file_and_field() {
    let line = Line::new();
    for (project, field) in [
        (json!({"checks": {}}), "`checks`"),
        (json!({"checks": {"A": 1}}), "checks.A"),
        (json!({"checks": {"A": "true"}, "setpu": "x"}), "did you mean `setup`"),
    ] {
        line.project(project);
        line.run(&[item("soup")]).exits(2).says("director.json").says(field);
    }
    line.configure("[director]\nworkers = 0");
    line.run(&[item("soup")]).exits(2).says("config.toml").says("director.workers");
}

#[test]
fn files_as_windows_saves_them_run_the_same() {
    let line = Line::new();
    let saved = |value| format!("\u{feff}{value:#}\n\n").replace('\n', "\r\n");
    line.commit(&[(
        ".claude/director.json",
        &saved(json!({"Checks": {"CHECK_SUITE": "sh check.sh"}})),
    )]);
    let soup = item_with("soup", json!({"tier": "Haiku", "check": "check_suite"}));
    write(line.desk.join("saved.json"), saved(json!({"items": [soup]})));
    line.kitchen(&["run", "--plan", "../desk/saved.json", "--yes"]).ok();
}

#[test]
fn a_missing_or_logged_out_claude_is_one_message_before_anything_is_created() {
    let mut line = Line::new();
    line.sandbox.configure("");
    line.sandbox.set_env("PATH", line.sandbox.root.join("bin"));
    line.kitchen(&["run", "Dinner", "--yes"]).exits(2).says("`claude` is not on your PATH");
    line.sandbox.set_env("PATH", format!("{}/bin:/usr/bin:/bin", line.sandbox.root.display()));
    line.sandbox.program("claude", r#"echo '{"loggedIn": false}'; exit 1"#);
    line.kitchen(&["run", "Dinner", "--yes"]).exits(2).says("claude auth login");
    assert_eq!(line.kitchen(&["runs", "--json"]).ok().json(), json!([]));
    line.assert_tidy();
}
