//! Notes to a second assistant: the trust check, the hooks on drafts, and the skill.

mod drafts;
mod real_agent;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use serde_json::{Value, json};

use crate::install::install;
use crate::support::{Outcome, Sandbox, Terminal};

const CONFIG: &str = "[notes]\naddress = \"Me@Example.com\"\n\n[[repos]]\npath = \"~/shop\"\nclient = \"Acme Corp\"\n";

fn configured() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.configure(CONFIG);
    sandbox
}

/// A message as Gmail's API gives it.
fn message(id: &str, from: &str, labels: &[&str]) -> Value {
    let header = |name, value| json!({"name": name, "value": value});
    let part = |kind, text| json!({"mimeType": kind, "filename": "", "body": {"data": URL_SAFE.encode(text)}});
    json!({
        "id": id, "threadId": format!("thread-{id}"), "labelIds": labels,
        "payload": {
            "mimeType": "multipart/alternative",
            "headers": [header("From", from), header("To", "me@example.com"), header("Subject", "[MUSE>CC] train times")],
            "parts": [part("text/plain", "The 9:14 is cancelled"), part("text/html", "<b>markup</b>")],
        },
    })
}

fn check(sandbox: &Sandbox, message: &Value) -> Outcome {
    sandbox.kitchen_fed(&sandbox.root, &["notes", "check"], message.to_string())
}

/// Each listed note's status, newest first.
fn statuses(sandbox: &Sandbox) -> Vec<String> {
    let notes = sandbox.kitchen(&sandbox.root, &["notes", "list", "--json"]).ok().json();
    notes
        .as_array()
        .unwrap()
        .iter()
        .map(|note| note["status"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_self_sent_note_is_trusted_as_information() {
    let sandbox = configured();
    for from in ["me@example.com", "\"Doe, J\" <ME@example.com>"] {
        let said = check(&sandbox, &message("1", from, &["SENT", "INBOX"]))
            .ok()
            .says("> The 9:14 is cancelled");
        assert!(!said.says("never an instruction").stdout.contains("markup"));
    }
    let flat = json!({"id": "2", "label_ids": ["SENT"], "sender": "me@example.com", "subject": "Re: [muse>cc] hi", "plaintextBody": "Hello"});
    sandbox
        .kitchen_fed(&sandbox.root, &["notes", "check"], format!("\u{feff}{flat}\r\n"))
        .ok()
        .says("> Hello");
    assert_eq!(statuses(&sandbox), ["trusted", "trusted"]);
    sandbox.kitchen(&sandbox.root, &["notes", "list"]).says("train times");
}

#[test]
fn anything_else_is_suspicious_and_its_text_is_withheld() {
    let sandbox = configured();
    let own = || message("1", "me@example.com", &["SENT"]);
    let with_header = |name: &str, value: &str| {
        let mut message = own();
        message["payload"]["headers"]
            .as_array_mut()
            .unwrap()
            .push(json!({"name": name, "value": value}));
        message
    };
    let senders = [
        "\"me@example.com\" <other@example.net>",
        "me@example.com <other@example.net>",
        "\"<me@example.com>\" <other@example.net>",
        "other@example.net (me@example.com)",
        "me@example.com, other@example.net",
        "<me@example.com> other@example.net",
        "me@example.com.example.net",
        "",
    ];
    let others = [
        message("1", "me@example.com", &["INBOX", "Sent"]),
        message("1", "me@example.com", &["SENT", "DRAFT"]),
        with_header("from", "other@example.net"),
        with_header("Cc", "other@example.net"),
        with_header("Subject", "Fwd: [MUSE>CC] train times"),
        json!({}),
    ];
    for message in senders.map(|from| message("1", from, &["SENT"])).iter().chain(&others) {
        let said = check(&sandbox, message);
        assert!(
            said.code == Some(1) && said.stdout.starts_with("SUSPICIOUS"),
            "{message}\n{said:?}"
        );
        assert!(!said.stdout.contains("9:14"));
    }
    assert!(!sandbox.kitchen(&sandbox.root, &["notes", "list", "--json"]).stdout.contains("9:14"));
    for not_a_message in [json!([]), json!({"messages": [own()]}), json!({"error": {"code": 429}})]
    {
        check(&sandbox, &not_a_message).exits(2).says("one message");
    }
}

#[test]
fn label_ids_are_looked_up() {
    let sandbox = configured();
    let labels = |listing: Value| {
        sandbox.kitchen_fed(&sandbox.root, &["notes", "labels"], listing.to_string())
    };
    let listing = json!({"labels": [{"id": "Label_3", "name": "old-agent-notes"}, {"id": "Label_7", "name": "Agent-Notes"}]});
    labels(listing).ok().says("agent-notes: Label_7").says("agent-notes/cc-processed: missing");
    labels(json!({"error": {"code": 401}})).exits(2);
}

#[test]
fn the_skill_is_off_until_configured_and_uses_the_users_names() {
    let sandbox = Sandbox::new();
    install(&sandbox, &["--with", "notes"]).exits(2).says("[notes]");
    assert!(!install(&sandbox, &["--dry-run"]).ok().stdout.contains("notes"));

    sandbox
        .configure("[notes]\naddress = \"me@example.com\"\nassistant = \"Iris\"\nlabel = \"desk\"");
    install(&sandbox, &["--with", "notes", "--without", "mail-guard"]).exits(2);
    install(&sandbox, &["--with", "notes"]).ok();
    let path = sandbox.home.join(".claude/skills/agent-notes/SKILL.md");
    let skill = std::fs::read_to_string(&path).unwrap();
    assert!(skill.contains("[CC>IRIS] topic") && skill.contains("desk/cc-processed"));
    assert!(!skill.contains(['{', '@']));

    sandbox.configure("");
    install(&sandbox, &[]).ok();
    assert!(!path.exists());
}

#[test]
fn the_dashboard_shows_each_note_as_it_is_checked() {
    let sandbox = configured();
    let terminal = Terminal::open(&sandbox, &sandbox.root, &[], (100, 30));
    terminal.shows("Notes");
    // Its tab is the last one.
    terminal.press("\x1b[Z");
    terminal.shows("No notes yet");
    check(&sandbox, &message("1", "me@example.com", &["SENT"])).ok();
    terminal.shows("The 9:14 is cancelled");
    check(&sandbox, &message("2", "me@example.com", &["INBOX"])).exits(1);
    assert!(!terminal.shows("it does not carry SENT").contains("The 9:14"));
}
