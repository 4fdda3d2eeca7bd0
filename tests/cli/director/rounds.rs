//! Workers that do the wrong thing, and what comes of it.

use serde_json::{Value, json};

use super::line::{Line, assert_holds, fate, is_alive, item, item_with, of, rounds};

/// Puts the worktree back and does the job, as a second round.
const MEND: &str = "git reset -q --hard main; git clean -qffd; cook mended";

/// Runs each item with its script as the first round, and asserts the reason that the next worker is told.
fn assert_rejected(line: &Line, cases: &[(Value, &str, &str, &str)]) {
    line.script("worker", MEND);
    for (item, script, ..) in cases {
        line.script(&format!("worker-{}-1", item["id"].as_str().unwrap()), script);
    }
    let report = line.run(&cases.iter().map(|case| case.0.clone()).collect::<Vec<_>>()).json();
    for (item, _, reason, particulars) in cases {
        let id = item["id"].as_str().unwrap();
        assert_eq!(rounds(&report, id)[0], format!("haiku {reason}"), "{:#}", of(&report, id));
        let told = line.prompt(&format!("worker-{id}-2"));
        assert_holds(&told, reason);
        assert_holds(&told, particulars);
    }
}

#[test]
fn a_worker_that_leaves_no_proper_commit_is_told_why() {
    assert_rejected(
        &Line::new(),
        &[
            (item("fails"), "cook; echo out of gas; exit 7", "agent_failed", "out of gas"),
            (
                item("amends"),
                "echo done > amends.txt; git add .; git commit -q --amend -m x",
                "history_rewritten",
                "no longer holds",
            ),
            (
                item("switches"),
                "git switch -qc elsewhere; cook",
                "history_rewritten",
                "no longer on wf/switches",
            ),
            (item("uncommitted"), "echo done > uncommitted.txt", "dirty", "uncommitted.txt"),
            (item("untracked"), "cook; touch stray", "dirty", "stray"),
            (item("boasts"), "echo 'All done, tests pass!'", "no_commit", "still at"),
            (item("empty"), "commit", "empty_diff", "same files"),
        ],
    );
}

#[test]
fn every_kind_of_change_outside_the_items_files_is_caught() {
    let line = Line::new();
    line.commit(&[("done.md", "done\n"), ("i.js", "")]);
    line.git(&["config", "diff.ignoreSubmodules", "all"]);
    let gitlink = "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub.txt; mkdir sub.txt; git commit -qm x";
    assert_rejected(
        &line,
        &[
            (item("edits"), "echo x >> README; cook", "out_of_scope", "README"),
            (item("cheats"), "echo 'exit 0' > check.sh; cook BROKEN", "out_of_scope", "check.sh"),
            (item("renames"), "git mv done.md renames.txt; commit", "out_of_scope", "done.md"),
            (item("deletes"), "rm README; cook", "out_of_scope", "README"),
            (item("chmods"), "chmod +x README; cook", "out_of_scope", "README"),
            (item("links"), "ln -s done.md links.txt; commit", "out_of_scope", "symlink"),
            (item("sub"), gitlink, "out_of_scope", "submodule"),
            (item("odd"), "touch 'ж x.txt'; cook", "out_of_scope", "ж x.txt"),
            (
                item_with("route", json!({"files": ["route.txt", "[id].js"]})),
                "echo x > i.js; cook",
                "out_of_scope",
                "i.js",
            ),
        ],
    );
}

#[test]
fn only_the_commit_counts_on_a_fresh_checkout() {
    let line = Line::new();
    line.project(json!({"checks": {
        "CHECK_SUITE": "sh check.sh",
        "FIXES": "if grep -qs messy fixes.txt; then echo done > fixes.txt; fi",
        "TOOL": "if test -e tool.txt; then no-such-tool; fi",
    }}));
    let hidden = "echo raw > hidden.txt; commit; git update-index --assume-unchanged hidden.txt; echo done > hidden.txt";
    let hollow = json!({"files": ["hollow.txt", "test.sh"], "test_files": ["test.sh"], "accept_cmd": "sh test.sh"});
    assert_rejected(
        &line,
        &[
            (item("breaks"), "cook BROKEN", "check_red", "BROKEN"),
            (
                item_with("fixes", json!({"check": "FIXES"})),
                "cook messy",
                "check_red",
                "changed tracked files",
            ),
            (item_with("tool", json!({"check": "TOOL"})), "cook", "could_not_run", "127"),
            (item("raw"), "echo raw > raw.txt; commit", "accept_red", "grep -qs done raw.txt"),
            (item("hidden"), hidden, "accept_red", "hidden.txt"),
            (
                item_with("ignored", json!({"accept_cmd": "test -e pass.log"})),
                "touch pass.log; cook",
                "accept_red",
                "pass.log",
            ),
            (item_with("hollow", hollow), "echo true > test.sh; cook", "hollow_test", "test.sh"),
        ],
    );
}

#[test]
fn a_real_test_a_planned_link_and_a_check_that_litters_all_pass() {
    let line = Line::new();
    line.project(json!({"checks": {"CHECK_SUITE": "mkdir -p cache && touch cache/x"}}));
    line.script("worker-soup", "echo 'grep -qs done soup.txt' > test.sh; cook");
    line.script("worker-link", "ln -s README link; commit");
    let soup = json!({"files": ["soup.txt", "test.sh"], "test_files": ["test.sh"], "accept_cmd": "sh test.sh"});
    let link =
        json!({"files": ["link"], "instructions": "Add a symlink.", "accept_cmd": "test -L link"});
    line.run(&[item_with("soup", soup), item_with("link", link)]).ok();
    line.show("soup").says("they fail without the rest");
    line.show("link").says("added symlink");
}

#[test]
fn haiku_passes_to_sonnet_after_two_tries_and_sonnet_is_capped_after_two() {
    let line = Line::new();
    line.script("worker", r#"costs 0.25; cook BROKEN "$KITCHEN_ROUND""#);
    line.script("worker-soup-3", "costs 1; cook");
    line.script("worker-easy", "costs 0.25; cook");
    line.script("reviewer", "costs 0.5; pass");
    let hard = item_with("hard", json!({"tier": "sonnet"}));

    let report = line.run(&[item("soup"), item("pie"), hard, item("easy")]).exits(1).json();

    assert_eq!(rounds(&report, "soup"), ["haiku check_red", "haiku check_red", "sonnet ok"]);
    assert_eq!(rounds(&report, "pie").len(), 4);
    assert_eq!(rounds(&report, "hard"), ["sonnet check_red"; 2]);
    assert_eq!([fate(&report, "pie"), fate(&report, "hard")], ["capped retries"; 2]);
    assert!(line.noted("launches").contains(&"worker-soup-3 sonnet".to_owned()));
    assert!(line.worktree("pie").join("pie.txt").exists());
    let metrics = &report["metrics"];
    assert_eq!(metrics["first_pass"]["haiku"], json!({"passed": 1, "of": 3, "rate": 1.0 / 3.0}));
    assert_eq!((&metrics["escalations"], &metrics["capped"]), (&json!(2), &json!(2)));
    assert_eq!(metrics["by_role"]["mechanical"]["cost_usd"], 1.25);
    assert_eq!(metrics["by_role"]["builder"]["cost_usd"], 2.0);
    assert_eq!(of(&report, "soup")["spend"]["cost_usd"], 2.0);
    assert_eq!(line.git(&["rev-parse", "main"]), report["base_sha"], "the director never merges");
}

#[test]
fn five_rounds_in_all_cap_an_item() {
    let line = Line::new();
    line.script("worker", r#"cook BROKEN "$KITCHEN_ROUND""#);
    line.script("worker-soup-4", "cook");
    line.script("worker-soup-5", "exit 1");
    line.script("reviewer", "revise");
    let report = line.run(&[item("soup")]).exits(1).json();
    assert_eq!(
        rounds(&report, "soup")[2..],
        ["sonnet check_red", "sonnet ok", "sonnet agent_failed"]
    );
    assert_eq!(of(&report, "soup")["status"], "capped");
}

#[test]
fn an_agent_past_its_limit_is_ended_with_children_that_left_its_group() {
    let line = Line::new();
    line.configure("[director]\nagent_timeout = \"3s\"");
    line.script(
        "worker",
        r#"set -m; nohup sleep 600 >/dev/null & echo $! >> "$DESK/children"; wait"#,
    );
    let report = line.run(&[item_with("soup", json!({"tier": "sonnet"}))]).exits(1).json();
    assert_eq!(rounds(&report, "soup"), ["sonnet agent_failed"; 2]);
    assert_holds(&of(&report, "soup")["detail"], "time limit");
    assert!(!line.noted("children").iter().any(|pid| is_alive(pid.parse().unwrap())));
}

#[test]
fn what_a_brief_program_leaves_behind_is_ended_by_its_mark_or_its_group() {
    for leave in ["set -m; nohup", "env -u KITCHEN_MARK nohup"] {
        let line = Line::new();
        let script = format!(r#"{leave} sleep 600 >/dev/null 2>&1 & echo $! >> "$DESK/children""#);
        line.script("worker", &format!("cook; {script}"));
        line.run(&[item("soup")]).ok();
        let child = line.noted("children")[0].parse().unwrap();
        crate::support::wait_until(leave, || !is_alive(child));
    }
}

#[test]
fn a_worker_can_neither_push_nor_answer_a_card() {
    let line = Line::new();
    let remote = line.with_remote();
    line.run(&[item("soup")]).ok();
    let card = line.card("soup");
    line.script(
        "worker",
        &format!(
            r#"cook
            git push origin HEAD:stolen; echo $? >> "$DESK/codes"
            kitchen approve {card}; echo $? >> "$DESK/codes"
            env -u KITCHEN_MARK kitchen approve {card}; echo $? >> "$DESK/codes""#
        ),
    );
    line.run(&[item("pie")]).ok();
    assert_eq!(line.noted("codes"), ["128", "1", "1"]);
    assert_eq!(line.sandbox.git(&remote, &["branch", "--list", "stolen"]), "");
    assert_eq!(line.card("soup"), card);
}
