//! Landing several items with one key and one check.

use std::process::Stdio;

use serde_json::{Value, json};

use super::line::{Line, after, fate, item, item_with};
use crate::support::{wait_until, write};

/// A line whose check notes the text files that it saw, and is red for `bad.txt` beside `trap`.
fn counting(settings: &str) -> Line {
    let line = Line::new();
    line.configure(&format!("[director]\n{settings}\n"));
    line.commit(&[("check.sh", "echo *.txt >>\"$DESK/checks\"\n! test -e bad.txt -a -e trap\n")]);
    line
}

#[test]
fn a_train_is_checked_once_and_lands_a_commit_for_each_item() {
    let line = counting("check_ahead = false");
    let message = "feat: pie\r\n\r\nBecause.";
    line.run(&[item("soup"), item_with("pie", json!({"commit_message": message})), item("tea")])
        .ok();
    let before = line.noted("checks").len();
    line.kitchen(&["approve", "--run", "1"]).ok();
    assert_eq!(line.noted("checks")[before..], ["pie.txt soup.txt tea.txt"]);
    assert_eq!(line.log(3), ["Cook soup", "feat: pie", "Cook tea"]);
    line.assert_tidy();
    line.kitchen(&["approve", "--run", "1"]).exits(1).says("no merge card");
}

#[test]
fn a_long_trains_worktrees_are_removed_four_at_a_time() {
    let line = Line::new();
    line.sandbox.wrap_git(|git| {
        let desk = line.desk.display();
        format!(
            r#"case "$*" in *"update-ref -d refs/heads/wf/"*)
                echo >>'{desk}/begun'
                until test -e '{desk}/go' -o ! -d '{desk}'; do sleep 0.02; done
            esac
            exec {git}"#
        )
    });
    let items: Vec<Value> = (0..7).map(|number| item(&format!("i{number}"))).collect();
    line.run(&items).ok();
    let mut approve = line.sandbox.command("kitchen", &line.repo);
    let mut approval =
        approve.args(["approve", "--run", "1"]).stdout(Stdio::null()).spawn().unwrap();
    wait_until("four removals", || line.noted("begun").len() >= 4);
    // Any others would have begun with these, and get on while the server is asked.
    assert!((0..7).all(|number| fate(&line.report(), &format!("i{number}")) == "merging"));
    let left = (0..7).filter(|number| line.worktree(&format!("i{number}")).exists()).count();
    write(line.desk.join("go"), "");
    assert!(approval.wait().unwrap().success());
    assert_eq!(left, 3);
    line.assert_tidy();
}

#[test]
fn the_likely_train_is_checked_while_its_cards_wait() {
    let line = counting("");
    line.run(&[item("soup"), item("pie")]).ok();
    let times = || line.noted("checks").iter().filter(|it| *it == "pie.txt soup.txt").count();
    wait_until("the check ahead", || times() == 1);
    line.kitchen(&["approve", "--run", "1"]).ok();
    assert_eq!(times(), 1);
    line.assert_tidy();
}

#[test]
fn one_bad_item_in_sixteen_is_found_within_eight_checks_and_the_rest_lands() {
    let line = counting("check_ahead = false");
    let mut items: Vec<Value> = (0..14).map(|number| item(&format!("i{number}"))).collect();
    items.insert(5, item("bad"));
    items.push(after("worse", &["bad"]));
    line.run(&items).ok();
    line.commit(&[("trap", "")]);
    let before = line.noted("checks").len();
    line.kitchen(&["approve", "--run", "1"])
        .exits(1)
        .says("bad was not merged: it is red together");
    assert!(line.noted("checks").len() - before <= 8, "{:?}", &line.noted("checks")[before..]);
    let report = line.report();
    assert_eq!(
        [fate(&report, "bad"), fate(&report, "worse")],
        ["capped red_together", "deferred after"]
    );
    assert!((0..14).all(|number| fate(&report, &format!("i{number}")) == "merged"));
}

#[test]
fn a_suite_that_flakes_while_the_train_is_split_costs_no_item_its_place() {
    let line = counting("check_ahead = false");
    let check = r#"echo '<testsuite name="a"><testcase name="b"/></testsuite>' >out.log
        test -e trap -a -e soup.txt || exit 0
        test -e bad.txt && exit 1
        ! mkdir "$DESK/flaked""#;
    line.project(json!({"checks": {"CHECK_SUITE": check}, "junit": {"CHECK_SUITE": "out.log"}}));
    line.run(&["soup", "pie", "bad"].map(item)).ok();
    line.commit(&[("trap", "")]);
    line.kitchen(&["approve", "--run", "1"]).exits(1);
    let report = line.report();
    let fates = ["soup", "pie", "bad"].map(|id| fate(&report, id));
    assert_eq!(fates, ["merged", "merged", "capped red_together"]);
    assert!(line.desk.join("flaked").exists());
}

#[test]
fn an_item_that_breaks_anothers_acceptance_stays_behind() {
    let line = Line::new();
    let alone = item_with("soup", json!({"accept_cmd": "test -e soup.txt -a ! -e pie.txt"}));
    line.run(&[alone, item("pie"), item("tea")]).ok();
    line.kitchen(&["approve", "--run", "1"]).exits(1);
    let report = line.report();
    assert_eq!(
        ["soup", "pie", "tea"].map(|id| fate(&report, id)),
        ["merged", "capped red_together", "merged"]
    );
}

#[test]
fn a_target_that_is_red_by_itself_blames_no_item() {
    let line = Line::new();
    line.run(&[item("soup"), item("pie")]).ok();
    line.commit(&[("mine.txt", "BROKEN")]);
    line.kitchen(&["approve", "--run", "1"]).exits(1).says("main fails by itself");
    assert_eq!(line.cards().len(), 2);
}

#[test]
fn a_conflict_is_on_the_card_and_redo_launches_a_worker_only_for_that() {
    let line = Line::new();
    line.run(&[item("soup"), item("pie")]).ok();
    line.commit(&[("soup.txt", "mine\n")]);
    line.show("soup").says("it has a conflict with main in soup.txt");
    assert_eq!(fate(&line.steer(&["redo", "pie"]), "pie"), "ready");
    assert_eq!((line.launches("worker-pie"), line.launches("reviewer-pie")), (1, 1));

    line.script("worker-soup-2", "echo >>soup.txt && commit");
    let report = line.steer(&["redo", "soup"]);
    assert_eq!(super::line::rounds(&report, "soup"), ["haiku ok", "haiku unresolved", "haiku ok"]);
    line.kitchen(&["approve", "--run", "1"]).ok();
}
