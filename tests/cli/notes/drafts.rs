//! The hooks before and after a draft.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use serde_json::{Value, json};

use super::{check, configured, message, statuses};
use crate::support::{Outcome, Sandbox};

fn hook(sandbox: &Sandbox, name: &str, tool: &str, input: &Value, response: Value) -> Outcome {
    let payload = json!({"tool_name": format!("mcp__gmail__{tool}"), "tool_input": input, "tool_response": response});
    sandbox.kitchen_fed(&sandbox.root, &["hook", name], payload.to_string())
}

fn guard(sandbox: &Sandbox, tool: &str, input: &Value) -> Outcome {
    hook(sandbox, "guard-notes", tool, input, Value::Null)
}

fn note(body: &str) -> Value {
    json!({"to": ["me@example.com"], "subject": "[CC>MUSE] a question", "body": body})
}

#[test]
fn private_things_are_blocked_and_never_recorded() {
    let sandbox = configured();
    let key = format!("gh{}_{}", 'p', "Zx9Kq2Lm7Vb4".repeat(3));
    for (private, kind) in [
        (key.as_str(), "a secret"),
        ("ask about the acme-corp invoice", "a client's name"),
        ("Your verification code is 481516.", "a one-time code"),
        ("481 516 is your Example code", "a one-time code"),
        ("OTP: 4815", "a one-time code"),
        ("Use 481516 to sign in", "a one-time code"),
        ("the code is AB12-CD34", "a one-time code"),
        ("code 481516", "a one-time code"),
        ("Your Slack code: 481516", "a one-time code"),
        ("Use code 4815 to log in", "a one-time code"),
        ("https://example.com/reset-password/QwErTyUiOpAsDfGh", "a login link"),
        ("The password is swordfish7", "a password"),
        ("https://example.com/welcome?token=abc", "a login link"),
        ("example.com/auth/verify/a81f3c9d2e7b", "a login link"),
    ] {
        let said = guard(&sandbox, "create_draft", &note(&format!("Hello\n{private}\nBye")));
        assert!(!said.exits(2).says(kind).says("in line 2").stderr.contains(private));
        assert!(
            !sandbox.kitchen(&sandbox.root, &["notes", "list", "--json"]).stdout.contains(private)
        );
    }
    assert_eq!(statuses(&sandbox)[0], "blocked");
}

#[test]
fn ordinary_notes_and_other_drafts_pass() {
    let sandbox = configured();
    let body = "Find the receipt for order 48151623 from 2026-03-04, and see https://example.com/docs/login?page=2.\n\
                The code review of 2026-03-04 is done; error code 1006. Pin the version at 1024.5.\n\
                Pin the 2026 thread, and read the code in PR 1234. The password is in the vault.";
    guard(&sandbox, "create_draft", &note(body)).ok();
    guard(
        &sandbox,
        "create_draft",
        &json!({"to": "pat@example.net", "subject": "Invoice", "body": "Dear Acme Corp"}),
    )
    .ok();
    guard(&sandbox, "update_draft", &json!({"draftId": "theirs", "body": "Dear Acme Corp"})).ok();
    assert!(statuses(&sandbox).is_empty());
}

#[test]
fn a_note_is_known_in_any_form_and_is_plain_text_to_the_person() {
    let sandbox = configured();
    check(&sandbox, &message("1", "me@example.com", &["SENT"])).ok();
    let raw = URL_SAFE.encode("Subject: =?utf-8?Q?[CC>MUSE]_hi?=\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\nAc=\r\nme Corp");
    let with = |field: &str, value: &str| {
        let mut note = note("Hello");
        note[field] = value.into();
        note
    };
    for (input, why) in [
        (json!({"message": {"raw": raw}}), "a client's name"),
        (json!({"replyToMessageId": "1", "body": "Acme Corp"}), "a client's name"),
        (with("subject", "[cc>muse] Acme Corp"), "in the subject"),
        (with("htmlBody", "<p>Hello</p>"), "plain text"),
        (with("bcc", "other@example.net"), "recipient"),
        (json!({"subject": "[CC>MUSE] hi", "content": "Acme Corp"}), "could be checked"),
        (json!({"raw": "%%%"}), "could not judge"),
    ] {
        guard(&sandbox, "create_draft", &input).exits(2).says(why);
    }
}

#[test]
fn a_reply_is_a_new_draft_whose_thread_is_verified() {
    let sandbox = configured();
    check(&sandbox, &message("1", "me@example.com", &["SENT"])).ok();
    let mut reply = note("Thanks");
    reply["replyToMessageId"] = "1".into();
    let drafted = |tool, input: &Value, answer: Value| {
        let blocks = json!([{"type": "text", "text": answer.to_string()}]);
        hook(&sandbox, "check-notes", tool, input, blocks).ok()
    };
    let in_thread = |id, thread| json!({"id": id, "message": {"id": "m", "threadId": thread}});

    assert_eq!(drafted("create_draft", &reply, in_thread("d1", "thread-1")).stdout, "");
    drafted("create_draft", &reply, in_thread("d2", "elsewhere"))
        .says("thread elsewhere, not thread-1");
    drafted("create_draft", &reply, json!({"id": "d3"})).says("no thread id came back");
    assert_eq!(statuses(&sandbox), ["unverified", "misplaced", "drafted", "trusted"]);
    drafted("get_draft", &json!({"draftId": "d3"}), in_thread("d3", "thread-1"));
    assert_eq!(statuses(&sandbox), ["drafted", "misplaced", "drafted", "trusted"]);

    guard(&sandbox, "update_draft", &json!({"draftId": "d1", "body": "Thanks again"}))
        .exits(2)
        .says("always a new one");
    guard(&sandbox, "delete_draft", &json!({"draftId": "d2"})).ok();
}

#[test]
fn each_note_in_a_fetched_thread_gets_its_verdict() {
    let sandbox = configured();
    let ordinary = json!({"id": "3", "subject": "Lunch?"});
    let notes = [
        message("1", "me@example.com", &["SENT"]),
        message("2", "other@example.net", &[]),
        ordinary,
    ];
    let thread = json!({"messages": notes}).to_string();
    let said = hook(&sandbox, "check-notes", "get_thread", &json!({}), thread.clone().into()).ok();
    said.says("TRUSTED: message 1").says("SUSPICIOUS: message 2");
    assert_eq!(statuses(&sandbox), ["suspicious", "trusted"]);

    let from_chat =
        json!({"tool_name": "mcp__slack__get_thread", "tool_input": {}, "tool_response": thread});
    assert_eq!(
        sandbox
            .kitchen_fed(&sandbox.root, &["hook", "check-notes"], from_chat.to_string())
            .ok()
            .stdout,
        ""
    );
}
