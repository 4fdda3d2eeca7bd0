//! Pausing, cancelling, retrying, and several runs at once.

use serde_json::json;

use super::line::{Line, assert_holds, fate, is_alive, item, item_with, of, rounds};
use crate::support::wait_until;

#[test]
fn a_pause_lets_the_running_agent_finish_and_starts_nothing_new() {
    let line = Line::new();
    line.configure("[director]\nworkers = 1");
    line.script("worker-soup", "gate soup; cook");
    line.start(&[item("soup"), item("pie")]);
    line.reached("soup");

    line.kitchen(&["runs", "pause"]).ok();
    line.open("soup");
    let report = line.until("the worker's end", |report| fate(report, "soup") == "judging");
    assert_eq!((&report["hold"]["kind"], &*fate(&report, "pie")), (&json!("paused"), "queued"));

    line.kitchen(&["runs", "resume"]).ok();
    line.kitchen(&["report", "--wait"]).ok().says("pie: ready");
    line.kitchen(&["runs", "pause"]).exits(1).says("already over");
}

#[test]
fn cancelling_ends_the_agents_and_keeps_their_work_and_the_ready_cards() {
    let line = Line::new();
    line.script("worker-soup-1", "echo half > soup.txt; gate soup");
    line.start(&[item("soup"), item("pie")]);
    let (worker, card) = (line.reached("soup"), line.card("pie"));

    line.kitchen(&["runs", "cancel"]).ok().says("worktrees and ready items stay");

    let report = line.finish();
    assert_eq!(
        (&report["status"], &*fate(&report, "soup")),
        (&json!("cancelled"), "capped cancelled")
    );
    assert!(!is_alive(worker) && line.worktree("soup").join("soup.txt").exists());
    line.kitchen(&["approve", &card]).ok();
}

#[test]
fn a_capped_item_is_retried_with_a_note_at_a_higher_tier() {
    let line = Line::new();
    line.script("worker", "exit 1");
    line.script("worker-soup-3", "cook");
    line.run(&[item_with("soup", json!({"tier": "sonnet"}))]).exits(1);

    line.kitchen(&["runs", "retry", "1", "soup", "--tier", "opus", "--note", "Use less salt"]).ok();

    assert_eq!(rounds(&line.finish(), "soup")[2], "opus ok");
    assert_eq!(line.noted("launches")[2], "worker-soup-3 opus");
    assert_holds(line.prompt("worker-soup-3"), "Use less salt");
    assert_holds(line.prompt("reviewer-soup-1"), "Use less salt");
    line.kitchen(&["runs", "retry", "nope"]).exits(1).says("no item `nope`");
}

#[test]
fn the_persons_own_fix_is_judged_and_reviewed_before_it_gets_a_card() {
    let line = Line::new();
    line.script("worker", "exit 1");
    line.run(&[item_with("soup", json!({"tier": "sonnet"}))]).exits(1);
    let fix = |text| {
        line.sandbox.commit(&line.worktree("soup"), &[("soup.txt", text)]);
        line.kitchen(&["runs", "recheck", "soup"]).ok();
        fate(&line.finish(), "soup")
    };
    assert_eq!(fix("done BROKEN"), "capped recheck");
    assert_eq!(fix("done by hand"), "ready");
    assert_holds(line.prompt("reviewer-soup-1"), "+done by hand");
}

#[test]
fn a_ready_item_goes_back_with_a_note_and_returns_on_a_new_card() {
    let line = Line::new();
    line.run(&[item("soup")]).ok();
    let first = line.card("soup");
    line.kitchen(&["reject", &first, "--note", "More pepper"]).ok();
    assert_ne!(line.card("soup"), first);
    assert_holds(line.prompt("worker-soup-2"), "More pepper");
    assert_eq!(of(&line.finish(), "soup")["reviews"].as_array().unwrap().len(), 2);
}

#[test]
fn runs_in_several_repositories_share_one_limit_on_workers() {
    let line = Line::new();
    line.configure("[director]\nworkers = 2");
    line.script("worker", r#"gate "$KITCHEN_ITEM"; cook"#);
    let other = line.another_repo("shop");
    line.start(&[item("a"), item("b")]);
    let _ = (line.reached("a"), line.reached("b"));
    line.start_in(&other, &["--plan", &line.plan_file(&[item("c")]), "--yes"]);
    let second = || line.sandbox.kitchen(&other, &["report", "--json"]).ok().json();
    wait_until("its baseline", || fate(&second(), "c") == "queued");
    assert_eq!(line.noted("launches").len(), 2);

    line.open("a");
    line.reached("c");
    line.open("b");
    line.open("c");
    line.approve("c").ok();

    assert!(other.join("c.txt").exists());
    line.kitchen(&["runs", "--all"]).ok().says("shop").says("app");
    assert_eq!(line.kitchen(&["runs", "--json"]).ok().json().as_array().unwrap().len(), 1);
    line.kitchen(&["report", "2", "--history"]).ok().says("merged into main");
}
