//! Landing through a pull request, with a real bare remote and a stand-in `gh`.

use std::path::PathBuf;

use serde_json::json;

use super::line::{Line, fate, item, of};
use crate::support::{wait_until, write};

/// A line whose `soup` is ready, after GitHub's answer in `file` has said that `main` is protected.
fn protected(file: &str, answer: &str) -> (Line, PathBuf) {
    let mut line = Line::new();
    let remote = line.with_remote();
    line.sandbox.set_env("ORIGIN", &remote);
    line.sandbox.program("gh", include_str!("gh.sh"));
    line.configure("[director]\npull_request_poll = \"50ms\"");
    write(line.desk.join(file), answer);
    set_check(&line, "pending");
    line.run(&[item("soup")]).ok();
    (line, remote)
}

fn set_check(line: &Line, bucket: &str) {
    write(line.desk.join("bucket.new"), bucket);
    std::fs::rename(line.desk.join("bucket.new"), line.desk.join("bucket")).unwrap();
}

fn calls(line: &Line, start: &str) -> usize {
    line.noted("gh").iter().filter(|call| call.starts_with(start)).count()
}

fn wait_for_pending_check(line: &Line) {
    let checks = json!([{"name": "ci", "bucket": "pending"}]);
    line.until("the checks", |report| of(report, "soup")["pull_request"]["checks"] == checks);
}

#[test]
fn it_pushes_on_the_key_shows_the_checks_and_cleans_up_only_once_really_merged() {
    let (line, remote) = protected("branch", r#"{"protected": true}"#);
    let branches = || line.sandbox.git(&remote, &["branch", "--format=%(refname:short)"]);
    line.show("pull_request").says("push and open a pull request");
    assert_eq!(branches(), "main");
    write(line.desk.join("queue-is-slow"), "");

    std::thread::scope(|scope| {
        let approval = scope.spawn(|| line.approve("soup"));
        wait_for_pending_check(&line);
        assert_eq!(calls(&line, "pr merge"), 0);
        set_check(&line, "pass");
        wait_until("the request to merge", || calls(&line, "pr merge") == 1);
        let looks = calls(&line, "pr view");
        wait_until("more looks", || calls(&line, "pr view") > looks + 2);
        assert_eq!(fate(&line.report(), "soup"), "merging");
        assert!(line.worktree("soup").exists());
        std::fs::remove_file(line.desk.join("queue-is-slow")).unwrap();
        approval.join().unwrap().ok();
    });

    assert_eq!(line.sandbox.git(&remote, &["show", "main:soup.txt"]), "done 1");
    assert_eq!(of(&line.report(), "soup")["merged_as"], line.git(&["rev-parse", "origin/main"]));
    assert_eq!(branches(), "main");
    line.assert_tidy();
}

#[test]
fn a_failed_or_cancelled_check_merges_nothing_though_gh_exits_0() {
    for (bucket, said) in [("fail", "ci failed"), ("cancel", "ci was cancelled")] {
        let (line, _) = protected("rules", r#"[{"type": "pull_request"}]"#);
        set_check(&line, bucket);
        line.approve("soup").exits(1).says(said);
        assert_eq!(
            (&*fate(&line.report(), "soup"), calls(&line, "pr merge")),
            ("capped pull_request", 0)
        );
        assert!(line.worktree("soup").exists());
    }
}

#[test]
fn a_head_that_someone_moved_is_not_merged() {
    let (line, remote) = protected("branch", r#"{"protected": true}"#);
    std::thread::scope(|scope| {
        let approval = scope.spawn(|| line.approve("soup"));
        wait_for_pending_check(&line);
        line.sandbox.git(&remote, &["branch", "--force", &line.noted("head")[0], "main"]);
        approval.join().unwrap().exits(1).says("not the commit that you approved");
    });
    assert_eq!(calls(&line, "pr merge"), 0);
}

#[test]
fn a_crash_while_it_waits_opens_no_second_pull_request() {
    let (line, _) = protected("branch", r#"{"protected": true}"#);
    std::thread::scope(|scope| {
        scope.spawn(|| line.approve("soup"));
        wait_for_pending_check(&line);
        line.crash();
    });
    set_check(&line, "pass");
    line.until("the merge", |report| fate(report, "soup") == "merged");
    assert_eq!((calls(&line, "pr create"), calls(&line, "pr merge")), (1, 1));
}

#[test]
fn the_config_can_ask_for_one_and_a_signed_out_gh_brings_the_card_back() {
    let line = Line::new();
    line.project(json!({"checks": {"CHECK_SUITE": "true"}, "land": "pull_request"}));
    line.run(&[item("soup")]).exits(2).says("need a base on a remote");
    line.with_remote();
    line.sandbox.program("gh", "exit 4");
    line.run(&[item("soup")]).ok();
    line.approve("pull_request").exits(1).says("gh auth login");
    line.show("soup").says("Last try");
}
