//! What a worker can do that blocks nothing, but that the person must see.

use serde_json::json;

use super::line::{Line, assert_holds, item, item_with, of};
use crate::support::write;

#[test]
fn touching_what_the_person_shares_shows_on_the_card() {
    let line = Line::new();
    line.configure("[director]\nworkers = 1");
    line.git(&["branch", "release"]);
    write(line.repo.join("README"), "stashed");
    line.git(&["stash", "--quiet"]);
    let cases = [
        ("refs", "git update-ref refs/heads/release HEAD", "refs/heads/release"),
        ("stash", "git stash drop --quiet", "the stash changed"),
        ("config", "git config core.abbrev 12", "git config changed"),
        ("hooks", r#"touch "$KITCHEN_GIT_COMMON_DIR/hooks/pre-push""#, "pre-push"),
        ("trespass", "echo x > ../app/README", "main checkout changed: README"),
    ];
    for (id, script, _) in cases {
        line.script(&format!("worker-{id}"), &format!("cook; {script}"));
    }
    let items: Vec<_> = cases.iter().map(|(id, ..)| item(id)).chain([item("good")]).collect();

    let report = line.run(&items).ok().json();

    for (id, _, warning) in cases {
        line.show(id).says(warning);
    }
    assert_eq!(of(&report, "good")["warnings"], json!([]));
}

#[test]
fn what_any_acceptance_command_of_a_train_touches_is_warned_of() {
    let line = Line::new();
    line.configure("[director]\ncheck_ahead = false");
    let sly = |id: &str| {
        let together = format!("test -e soup.txt -a -e pie.txt && git tag --force {id}");
        item_with(id, json!({"accept_cmd": format!("{together}; grep -qs done {id}.txt")}))
    };
    assert!(!line.run(&[sly("soup"), sly("pie")]).ok().stdout.contains("refs moved"));
    line.kitchen(&["approve", "--run", "1"]).ok();
    assert_holds(line.report(), "while a check ran, refs moved: refs/tags/pie, refs/tags/soup");
}

#[test]
fn other_items_and_merges_raise_no_warning() {
    let line = Line::new();
    line.script("worker-slow", "gate slow; cook");
    line.script("worker-quick", r#"until test -e "$DESK/slow.reached"; do sleep 0.02; done; cook"#);
    line.start(&[item("slow"), item("quick")]);
    line.approve("quick").ok();
    line.open("slow");
    assert_eq!(of(&line.finish(), "slow")["warnings"], json!([]));
}

#[test]
fn planned_edits_to_checks_tests_and_runner_config_are_flagged_twice() {
    let line = Line::new();
    line.commit(&[("tests/test_soup.py", "assert hot\n"), ("run.sh", ""), ("old", "")]);
    let edits = "echo 'exit 0' > check.sh; echo skip > tests/test_soup.py; touch conftest.py .env";
    line.script("worker", &format!("{edits}; git add -f .env; chmod +x run.sh; rm old; cook"));
    let files = ["soup.txt", "check.sh", "tests", "conftest.py", ".env", "run.sh", "old"];

    line.run(&[item_with("soup", json!({"files": files}))]).ok();

    let card = line.show("soup").says("mode 100644 to 100755").says("old (deleted").stdout;
    for flag in
        ["a script that the checks run", "an existing test", "test-runner config", "ignored by git"]
    {
        assert_holds(&card, flag);
        assert_holds(line.prompt("reviewer-soup-1"), flag);
    }
}

#[test]
fn commands_come_from_before_dispatch_never_from_the_worktree() {
    let line = Line::new();
    let rewrite = r#"echo '{"checks": {"CHECK_SUITE": "true"}}' > .claude/director.json"#;
    line.script("worker", &format!(r#"{rewrite}; cook BROKEN "$KITCHEN_ROUND""#));
    let soup = item_with("soup", json!({"tier": "sonnet", "files": ["soup.txt", ".claude"]}));
    assert_eq!(
        of(&line.run(&[soup]).exits(1).json(), "soup")["rounds"][1]["rejected"],
        "check_red"
    );
}

#[test]
fn a_plans_text_stays_text() {
    let line = Line::new();
    let instructions =
        "Cook $(touch \"$DESK/ran\") `touch \"$DESK/ran\"` \u{1b}]0;owned\u{7}\u{1b}[2J.";
    line.run(&[item_with("soup", json!({"instructions": instructions}))]).ok();
    let shown = [
        line.show("soup"),
        line.kitchen(&["approvals"]),
        line.kitchen(&["report"]),
        line.approve("soup").ok(),
    ];
    assert!(shown.iter().all(|it| !it.stdout.contains(['\u{1b}', '\u{7}'])), "{shown:?}");
    assert_holds(line.git(&["log", "-1", "--format=%B"]), "$(touch");
    assert!(!line.desk.join("ran").exists());
}

#[test]
fn work_in_a_worktree_is_news_only_while_no_station_runs_there() {
    let line = Line::new();
    line.git(&["worktree", "add", "--quiet", "-b", "mine", "../mine"]);
    line.script("worker", "(cd ../mine && cook); cook");
    let warnings = |id| of(&line.run(&[item(id)]).ok().json(), id)["warnings"].to_string();
    assert_holds(warnings("soup"), "refs/heads/mine");

    line.sandbox
        .kitchen(&line.sandbox.root.join("mine"), &["station", "open", "chef", "--", "cat"])
        .ok();
    assert_eq!(warnings("pie"), "[]");
}
