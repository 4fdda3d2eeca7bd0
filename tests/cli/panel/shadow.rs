//! The panel in shadow: what is sent, to whom, and how it is scored.

use std::fs;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::line::{BAD, GOOD, Line, sharp};
use super::service::{Reply, Service, verdict};
use crate::privacy::random;
use crate::support::wait_until;

const KEY: &str = "a-key-for-tests";

fn with_jev(line: &mut Line, jev: &Service) {
    line.sandbox.set_env("TYPESAFE_API_KEY", KEY);
    line.sandbox.set_env("TYPESAFE_BASE_URL", &jev.url);
}

fn fields<const N: usize>(tally: &Value, names: [&str; N]) -> [u64; N] {
    names.map(|name| tally[name].as_u64().unwrap())
}

fn ollama(show: Reply) -> Service {
    let chat = Reply::ok(json!({"message": {"content": verdict(true).to_string()}, "done": true}));
    Service::new(
        move |request| if request.path == "/api/show" { show.clone() } else { chat.clone() },
    )
}

#[test]
fn first_reviews_are_tasted_and_scored_and_nothing_is_decided() {
    let (sharp, lax) = (sharp(), Service::replying([Reply::chat(verdict(true))]));
    let broken = Service::replying([Reply::new(401, json!({"error": format!("bad key {KEY}")}))]);
    let jev = Service::new(|request| {
        let is_exact = request.json()["questions"].to_string().contains("= 3");
        Reply::probability(if is_exact { 0.5 } else { 0.9 })
    });
    let mut line = Line::new();
    with_jev(&mut line, &jev);
    let keyed = "key_env = 'TYPESAFE_API_KEY'";
    let experts = [("sharp", &sharp), ("lax", &lax), ("broken", &broken)];
    line.configure("public", &experts.map(|(name, it)| it.expert(name, "openai", keyed)).concat());
    let report = line.run(&[("good", GOOD), ("bad", BAD)]);
    assert_eq!((line.senior_reviews("good"), line.senior_reviews("bad")), (1, 2));

    let board = line.board();
    let names = ["scored", "agreed", "known_wrong", "false_passes", "no_answers", "tokens"];
    assert_eq!(fields(&board, names), [2, 2, 1, 0, 0, 56], "a tie objects");
    assert_eq!(fields(&board["experts"][1], names), [2, 1, 1, 1, 0, 28]);
    assert_eq!(fields(&board["experts"][2], names), [0, 0, 0, 0, 2, 0]);
    assert_eq!(board["eligible"], false);
    assert_eq!((sharp.received().len(), jev.received().len()), (2, 4));
    let report = line.kitchen(&["report", &report["run"].to_string(), "--json"]).ok().json();
    assert_eq!(report["jev_shadow"], json!({"scored": 2, "agreed": 1}));
    let tasting = line.tasting("bad");
    assert_eq!(
        (&tasting["jev"]["lowest"], &tasting["jev"]["scores"][1]["yes"]),
        (&json!(0.5), &json!(0.9))
    );
    line.kitchen(&["panel", "show", "bad"]).ok().says("a.py:1: wrong value");
    wait_until("the tokens in the usage history", || {
        line.kitchen(&["usage", "--by", "client", "--json"])
            .ok()
            .stdout
            .contains(r#""panel_tokens": 584"#)
    });

    line.kitchen(&["server", "stop"]).ok();
    let files = walkdir::WalkDir::new(&line.sandbox.root).into_iter().flatten();
    for file in files.filter(|file| file.file_type().is_file()) {
        let bytes = fs::read(file.path()).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains(KEY), "the key is in {file:?}");
    }
}

#[test]
fn what_is_sent_is_redacted_and_is_exactly_what_the_record_shows() {
    let (expert, jev) = (sharp(), Service::replying([Reply::probability(1.0)]));
    let mut line = Line::new();
    with_jev(&mut line, &jev);
    line.configure(
        "private",
        &format!(
            "[privacy]\nnames = ['Acme']\n{}",
            expert.expert("e", "openai", "sees = 'private'")
        ),
    );
    let code = format!("{GOOD}AcmeOwner = 'pat@corp.example'\n{}", "# filler é\n".repeat(5500));
    line.run_with(&[("acme-limit", &code)], |item| {
        item["instructions"] = "Write to pat@corp.example for ACME.".into();
        item["jev_checks"] = json!(["Does it add `AcmeOwner`?"]);
    });
    let tasting = line.tasting("acme-limit");
    let received = [expert.received(), jev.received()].concat();
    assert_eq!((received.len(), tasting["sent"].as_array().unwrap().len()), (2, 2));
    for request in &received {
        let body = request.body.to_lowercase();
        assert!(!body.contains("acme") && !body.contains("corp.example"));
        assert!(request.body.contains("+[NAME_1]Owner = '[EMAIL_1]'"));
        let is_it = |sent: &&Value| sent["body"] == request.body.as_str();
        let sent = tasting["sent"].as_array().unwrap().iter().find(is_it).unwrap();
        assert!(sent["to"].as_str().unwrap().ends_with(&request.path));
    }
    let asked = received[1].json();
    assert_eq!(asked["questions"]["q0"]["instructions"], "Does it add `[NAME_1]Owner`?");
    let state = asked["state"].as_str().unwrap();
    assert!(state.chars().count() == 60_000 && state.ends_with("the rest is not shown.]"));
    assert_eq!(tasting["jev"]["cut"], true);
}

#[test]
fn the_class_picks_the_experts() {
    for (class, expected) in [
        ("public", [1, 1, 1, 1, 2]),
        ("private", [0, 1, 0, 1, 2]),
        ("client", [0, 0, 0, 1, 0]),
        ("", [0, 0, 0, 1, 0]),
    ] {
        let services =
            [sharp(), sharp(), sharp(), sharp(), Service::replying([Reply::probability(1.0)])];
        let mut line = Line::new();
        with_jev(&mut line, &services[4]);
        let experts = [
            services[0].expert("trains", "openai", ""),
            services[1].expert("discreet", "openai", "sees = 'private'"),
            services[2].expert("hosted", "gemini", "sees = 'any'"),
            services[3].expert("local", "openai", "sees = 'any'"),
        ];
        line.configure(class, &experts.concat());
        line.run(&[("item", GOOD)]);
        assert_eq!(line.board()["scored"], 1, "{class}");
        assert_eq!(services.each_ref().map(|it| it.received().len()), expected, "{class}");
    }
}

#[test]
fn a_clients_code_goes_to_no_ollama_that_relays_or_will_not_say() {
    let services = [
        ollama(Reply::ok(json!({"details": {}}))),
        ollama(Reply::ok(json!({"remote_host": "https://cloud.example"}))),
        ollama(Reply::new(404, json!({"error": "not found"}))),
    ];
    let line = Line::new();
    let experts = ["a", "b", "c"]
        .iter()
        .zip(&services)
        .map(|(name, it)| it.expert(name, "ollama", "sees = 'any'"));
    line.configure("client", &experts.collect::<String>());
    line.run(&[("item", GOOD)]);
    line.board();
    let saw_code =
        |it: &Service| it.received().iter().any(|request| request.body.contains("LIMIT"));
    assert_eq!(services.each_ref().map(saw_code), [true, false, false]);
    line.kitchen(&["panel", "show", "item"]).ok().says("relays").says("cannot tell");
}

#[test]
fn a_secret_anywhere_sends_nothing_and_the_review_goes_on() {
    let (expert, jev) = (sharp(), Service::replying([Reply::probability(1.0)]));
    let mut line = Line::new();
    with_jev(&mut line, &jev);
    line.configure("public", &expert.expert("e", "openai", ""));
    let secret = format!("ghp_{}", random(36));
    line.sandbox.commit(&line.repo, &[("removed.py", &format!("{secret}\n"))]);
    line.run_with(
        &[("removed", GOOD), ("spec", GOOD), ("questions", GOOD)],
        |item| match item["id"].as_str().unwrap() {
            "spec" => item["acceptance"] = json!([secret]),
            "questions" => item["jev_checks"] = json!([format!("Does it add {secret}?")]),
            _ => {}
        },
    );
    for (item, place) in [
        ("removed", "line 6 of the diff"),
        ("spec", "line 4 of the spec"),
        ("questions", "line 1 of the questions"),
    ] {
        let tasting = line.tasting(item).to_string();
        assert!(
            tasting.contains(&format!("github-token at {place}")) && !tasting.contains(&secret),
            "{tasting}"
        );
    }
    assert!(expert.received().is_empty() && jev.received().is_empty());
}

#[test]
fn a_silent_expert_delays_nothing_and_a_restart_gives_up_on_it() {
    let hold = Arc::new(Mutex::new(()));
    let (_held, waiting) = (hold.lock().unwrap(), hold.clone());
    let silent = Service::new(move |_| {
        drop(waiting.lock());
        Reply::chat(verdict(false))
    });
    let line = Line::new();
    line.configure("public", &silent.expert("e", "openai", "timeout = '1h'"));
    assert_eq!(line.run(&[("item", GOOD)])["items"][0]["status"], "ready");
    wait_until("the request", || !silent.received().is_empty());
    line.kitchen(&["server", "stop"]).ok();
    assert!(line.card("item").is_some());
    assert_eq!(line.tasting("item")["experts"][0]["answer"]["state"], "no_answer");
    assert_eq!(silent.received().len(), 1);
}

#[test]
fn a_record_that_cannot_be_opened_changes_no_review() {
    let expert = sharp();
    let line = Line::new();
    line.configure("public", &expert.expert("e", "openai", ""));
    fs::write(
        line.sandbox.kitchen_home.join("panel.db"),
        "not a database, but long enough to look at",
    )
    .unwrap();
    assert_eq!(line.run(&[("item", GOOD)])["items"][0]["status"], "ready");
    assert!(expert.received().is_empty(), "nothing leaves unrecorded");
}
