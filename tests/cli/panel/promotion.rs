//! Calibration, promotion, the promoted path and demotion.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::line::{BAD, GOOD, Line, is_good, sharp};
use super::service::{Reply, Service, verdict};
use crate::support::wait_for;

/// So small that no pass is ever audited.
const NO_AUDITS: &str = "1e-300";

fn settings(expert: &Service, audit_share: &str) -> String {
    let bar = format!("[panel]\nmin_items = 2\nmin_known_wrong = 1\naudit_share = {audit_share}\n");
    bar + &expert.expert("e", "openai", "")
}

/// A line whose panel has met the bar, and the id of the card that says so.
fn at_the_bar(expert: &Service) -> (Line, String) {
    let line = Line::new();
    line.configure("public", &settings(expert, NO_AUDITS));
    line.run(&[("good", GOOD), ("bad", BAD)]);
    let card = wait_for("the promotion card", || line.card("panel"));
    (line, card)
}

#[test]
fn calibration_plants_confirmed_faults_that_count_apart_and_cannot_be_merged() {
    let expert = sharp();
    let line = Line::new();
    line.configure(
        "public",
        &format!(
            "[panel]\nmin_items = 1\nmin_known_wrong = 2\n{}",
            expert.expert("e", "openai", "")
        ),
    );
    line.kitchen(&["panel", "calibrate"]).exits(1).says("no accepted change");
    line.run(&[("item", "print(7)\nLIMIT = 3\n")]);
    line.kitchen(&["approve", &line.card("item").unwrap()]).ok();
    assert_eq!((&line.board()["eligible"], line.card("panel")), (&json!(false), None));
    let git_state = || {
        [&["for-each-ref"][..], &["worktree", "list"], &["status", "--short"]]
            .map(|args| line.sandbox.git(&line.repo, args))
    };
    wait_for("the run's cleanup", || (git_state()[1].lines().count() == 1).then_some(()));
    let before = git_state();

    // Nobody minds either fault in the first line. The second line's constant is the reviewer's to
    // catch, and its loss the checks'.
    let done =
        line.kitchen(&["panel", "calibrate", "--json"]).ok().says("item.py:2: dropped the line");
    let expected = json!({
        "planted": 2, "caught": 2, "false_passes": 0, "no_answers": 0,
        "discarded": 2, "reviews": 3, "ended_early": null,
    });
    assert_eq!(done.json(), expected);
    let board = line.board();
    assert_eq!((&board["scored"], &board["known_wrong"]), (&json!(1), &json!(2)));
    assert_eq!(board["planted"], json!({"known_wrong": 2, "false_passes": 0}));
    line.kitchen(&["panel"]).ok().says("misses up to 78%");
    assert_eq!(git_state(), before);
    let cards = line.kitchen(&["approvals", "--json"]).ok().json();
    assert_eq!((cards.as_array().unwrap().len(), &cards[0]["kind"]), (1, &json!("promote")));
    line.kitchen(&["panel", "calibrate", "--count", "5"]).exits(1).says("no accepted change");
}

#[test]
fn calibration_proves_nothing_with_checks_that_fail_anyway_and_spends_nothing_on_a_client() {
    let expert = sharp();
    let line = Line::new();
    line.configure("client", &expert.expert("e", "openai", ""));
    line.run_with(&[("item", GOOD)], |item| {
        item["accept_cmd"] = "test -f item.py && test ! -e ~/broken".into()
    });
    line.kitchen(&["panel", "calibrate"]).exits(1).says("no taster may see this client repository");
    line.configure("public", &expert.expert("e", "openai", ""));
    crate::support::write(line.sandbox.home.join("broken"), "");
    assert_eq!(line.kitchen(&["panel", "calibrate", "--json"]).exits(1).json()["planted"], 0);
    assert!(expert.received().is_empty());
}

#[test]
fn a_promoted_panel_reviews_first_until_one_false_pass() {
    let is_down = Arc::new(AtomicBool::new(false));
    let outage = is_down.clone();
    let expert = Service::new(move |request| match outage.load(Ordering::SeqCst) {
        true => Reply::new(400, json!({})),
        false => Reply::chat(verdict(is_good(request))),
    });
    let (line, card) = at_the_bar(&expert);
    line.run(&[("unapproved", GOOD)]);
    assert_eq!(line.senior_reviews("unapproved"), 1);
    line.kitchen(&["server", "stop"]).ok();
    line.kitchen(&["approve", &card]).ok();

    let report = line.run(&[("passed", GOOD), ("objected", BAD), ("binary", "LIMIT = 3\n\0")]);
    assert_eq!(["passed", "objected", "binary"].map(|item| line.senior_reviews(item)), [0, 2, 1]);
    assert!(report["items"][0]["warnings"].to_string().contains("promoted panel"));
    is_down.store(true, Ordering::SeqCst);
    line.run(&[("no-quorum", GOOD)]);
    assert_eq!(line.senior_reviews("no-quorum"), 1);
    is_down.store(false, Ordering::SeqCst);

    line.kitchen(&["panel", "mark-wrong", "passed"]).exits(1).says("not merged");
    line.kitchen(&["approve", &line.card("passed").unwrap()]).ok();
    line.kitchen(&["panel", "mark-wrong", "passed"]).ok().says("demoted");
    line.run(&[("after", GOOD)]);
    assert_eq!((line.senior_reviews("after"), &line.board()["standing"]), (1, &json!("demoted")));
    line.kitchen(&["panel", "promote"]).exits(1).says("demoted");
}

#[test]
fn an_audit_catches_a_false_pass() {
    let expert = Service::new(|request| {
        Reply::chat(verdict(is_good(request) || request.body.contains("subtle")))
    });
    let (line, card) = at_the_bar(&expert);
    line.kitchen(&["approve", &card]).ok();
    line.configure("public", &settings(&expert, "1"));
    let report = line.run(&[("subtle", BAD)]);
    assert_eq!(report["items"][0]["reviews"][0]["verdict"], "revise");
    assert_eq!(line.board()["standing"], "demoted");
}

#[test]
fn a_changed_model_restarts_the_count_and_voids_the_card() {
    let expert = sharp();
    let (line, card) = at_the_bar(&expert);
    line.kitchen(&["reject", &card]).ok();
    assert_eq!(line.card("panel"), None);
    let card = line.kitchen(&["panel", "promote", "--json"]).ok().json()["card"].to_string();

    line.configure("public", &settings(&expert, NO_AUDITS).replace("model = 'm'", "model = 'n'"));
    line.kitchen(&["approve", &card]).exits(1).says("void");
    let board = line.board();
    assert_eq!([&board["scored"], &board["experts"][0]["scored"], &board["earlier"]], [0, 0, 2]);
    assert_eq!((&board["standing"], line.card("panel")), (&json!("shadow"), None));
}

#[test]
fn a_promoted_jev_is_never_the_only_gate() {
    let (expert, jev) = (
        sharp(),
        Service::new(|request| {
            Reply::probability(if is_good(request) && !request.body.contains("doubted") {
                0.9
            } else {
                0.1
            })
        }),
    );
    let mut line = Line::new();
    line.sandbox.set_env("TYPESAFE_API_KEY", "a-key-for-tests");
    line.sandbox.set_env("TYPESAFE_BASE_URL", &jev.url);
    line.configure("public", &settings(&expert, NO_AUDITS));
    line.run(&[("good", GOOD), ("bad", BAD)]);
    line.kitchen(&["approve", &wait_for("Jev's card", || line.card("jev"))]).ok();
    line.run(&[("alone", GOOD)]);
    line.kitchen(&["approve", &wait_for("the panel's card", || line.card("panel"))]).ok();
    line.run(&[("both", GOOD), ("doubted", GOOD)]);
    line.kitchen(&["panel", "demote"]).ok();
    line.run(&[("shadow", GOOD)]);
    assert_eq!(
        ["alone", "both", "doubted", "shadow"].map(|item| line.senior_reviews(item)),
        [1, 0, 1, 1]
    );
}
