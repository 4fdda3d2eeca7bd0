//! A table is printed again only while it would come out the same.

use std::fs;

use rusqlite::Connection;
use serde_json::json;

use super::logs::{Chat, SONNET, entry, usage};
use crate::support::{Sandbox, write};

const KEPT: &str = "the answer that was kept";
const TABLE: &str = "--by client,day --json";

fn history(sandbox: &Sandbox) -> Connection {
    Connection::open(sandbox.kitchen_home.join("usage.db")).unwrap()
}

/// Whether `args` now prints the answer that was kept for them before `change`.
fn outlives(sandbox: &mut Sandbox, args: &str, change: impl FnOnce(&mut Sandbox)) -> bool {
    usage(sandbox, args).ok();
    history(sandbox).execute("UPDATE answers SET printed = ?", [KEPT.as_bytes()]).unwrap();
    change(sandbox);
    let is_kept = usage(sandbox, args).ok().stdout == KEPT;
    history(sandbox).execute("DELETE FROM answers", []).unwrap();
    is_kept
}

fn with_a_reply() -> Sandbox {
    let sandbox = Sandbox::new();
    Chat::new(&sandbox, "c", "/w").prompt("23:29").reply("23:30", 5);
    sandbox
}

#[test]
fn each_question_has_an_answer_of_its_own() {
    let sandbox = with_a_reply();
    sandbox.configure(&entry("/elsewhere", "Acme"));
    let questions = [
        "",
        "--json",
        "--csv",
        "--by model",
        "--by model,day",
        "--since 2026-09-15",
        "--client Acme --json",
        "--timezone Asia/Tokyo",
    ];
    let ask = || questions.map(|args| usage(&sandbox, args).ok().stdout);
    let first = ask();
    assert!(first.iter().all(|one| first.iter().filter(|other| *other == one).count() == 1));
    assert_eq!(ask(), first);
    let kept = history(&sandbox).query_one("SELECT count(*) FROM answers", [], |row| row.get(0));
    assert_eq!(kept, Ok(8));
}

#[test]
fn an_answer_ends_with_any_change_to_what_it_follows_from() {
    let sandbox = &mut with_a_reply();
    assert!(outlives(sandbox, TABLE, |_| ()));
    assert!(!outlives(sandbox, "--by client", |_| ()), "it counts commits");

    assert!(!outlives(sandbox, TABLE, |it| _ = Chat::new(it, "c", "/w").reply("23:31", 7)));
    let export = usage(&with_a_reply(), "export").ok().stdout;
    write(sandbox.root.join("export"), export);
    assert!(!outlives(sandbox, TABLE, |it| _ = usage(it, "import export").ok()));

    let prices = json!({SONNET: {"input_cost_per_token": 2e-6, "output_cost_per_token": 1e-5}});
    write(sandbox.root.join("prices.json"), prices.to_string());
    assert!(!outlives(sandbox, TABLE, |it| _ = usage(it, "prices --import prices.json").ok()));
    for zone in ["Asia/Tokyo", "AAA-3", "AAA-4", "Europe/Paris"] {
        assert!(!outlives(sandbox, TABLE, |it| it.set_env("TZ", zone)), "{zone}");
    }
    assert!(outlives(sandbox, TABLE, |_| ()));
    let link = sandbox.root.join("link");
    for config in [
        format!("[usage.prices.{SONNET:?}]\ninput = 7\noutput = 9"),
        "[usage]\nidle_gap = '1m'".to_owned(),
        "[usage]\nidle_gap = '2m'".to_owned(),
        entry(&link, "Acme"),
        entry(&link, "Zenith"),
        entry(&link, "Zenith") + "rate = 120",
    ] {
        assert!(!outlives(sandbox, TABLE, |it| it.configure(&config)), "{config}");
    }
    assert!(!outlives(sandbox, TABLE, |it| std::os::unix::fs::symlink(&it.home, &link).unwrap()));
}

#[test]
fn a_scan_by_an_older_kitchen_ends_an_answer_too() {
    let bookmark = |sandbox: &mut Sandbox| {
        history(sandbox).execute("REPLACE INTO files VALUES (1, 0, 0, '{}')", []).unwrap();
    };
    assert!(!outlives(&mut with_a_reply(), TABLE, bookmark));
}

#[test]
fn a_table_is_printed_and_not_kept_while_another_program_writes() {
    let sandbox = with_a_reply();
    usage(&sandbox, "--by client").ok();
    fs::remove_dir_all(sandbox.home.join(".claude/projects")).unwrap();
    let other = history(&sandbox);
    other.execute_batch("BEGIN IMMEDIATE; UPDATE quarters SET output = 6").unwrap();
    assert_eq!(usage(&sandbox, TABLE).ok().json()["totals"]["output_tokens"], 5);
    other.execute_batch("COMMIT").unwrap();
    assert_eq!(usage(&sandbox, TABLE).ok().json()["totals"]["output_tokens"], 6);
}
