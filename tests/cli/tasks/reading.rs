//! `kitchen ledger`.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::{LEDGER, start};
use crate::support::{Sandbox, write};

#[test]
fn ledgers_read_as_a_person_reads_them_however_they_were_saved() {
    let sandbox = Sandbox::new();
    let fixtures =
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/ledgers")).unwrap();
    let mut cases: Vec<_> = fixtures.map(|entry| entry.unwrap().path()).collect();
    cases.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    assert_eq!(cases.len(), 8);
    let repo = sandbox.repo("app", &[]);
    for case in cases {
        let expected: Value =
            serde_json::from_slice(&fs::read(case.with_extension("expected.json")).unwrap())
                .unwrap();
        let text = fs::read_to_string(&case).unwrap();
        let windows = format!("\u{feff}{}", text.replace("\r\n", "\n").replace('\n', "\r\n"));
        let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), windows.as_bytes(), &wide] {
            write(repo.join(LEDGER), bytes);
            let read = &sandbox.kitchen(&repo, &["ledger", "--json"]).ok().json()[0];
            for field in ["slug", "goal", "current", "next"] {
                assert_eq!(read[field], expected[field], "{field} of {case:?}");
            }
        }
    }
}

#[test]
fn every_worktrees_ledger_is_listed_newest_first_and_found_by_part_of_its_name() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("app", &[]);
    sandbox.kitchen(&repo, &["ledger"]).ok().says("No ledgers");
    let (older, newer) = (start(&sandbox, &repo, "a-queue"), start(&sandbox, &repo, "b-theme"));
    let yesterday = SystemTime::now() - Duration::from_secs(86_400);
    File::open(older.join(LEDGER)).unwrap().set_modified(yesterday).unwrap();
    write(newer.join(LEDGER), "## Goal\nUntitled \x1b[31m\n");

    let all = sandbox.kitchen(&older, &["ledger", "--json"]).ok().json();
    assert_eq!([&all[0]["slug"], &all[1]["slug"]], ["b-theme", "a-queue"]);
    assert_eq!(all[1]["path"], json!(older.join(LEDGER)));
    assert!(!sandbox.kitchen(&repo, &["ledger"]).ok().stdout.contains('\x1b'));
    let one = sandbox.kitchen(&repo, &["ledger", "QUEUE"]).ok().says("Goal  Goal of a-queue");
    assert!(!one.stdout.contains("b-theme"));
    let none = sandbox.kitchen(&repo, &["ledger", "soup", "--json"]).ok().says("No ledger matches");
    assert_eq!(none.json(), json!([]));
}

#[test]
fn a_ledger_that_cannot_be_read_says_why_and_hides_no_other() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("app", &[]);
    let fine = start(&sandbox, &repo, "fine");
    write(repo.join(LEDGER), b"## Goal\ncaf\xe9\n");
    sandbox.kitchen(&repo, &["ledger"]).ok().says("save it as UTF-8").says("Goal of fine");
    sandbox.kitchen(&repo, &["ledger", "--full"]).ok().says("as UTF-8").says("Goal of fine");
    sandbox.kitchen(&repo, &["task", "next", "x"]).exits(1).says("save it as UTF-8");
    fs::copy(repo.join(LEDGER), fine.join(LEDGER)).unwrap();
    sandbox.kitchen(&repo, &["worktrees"]).ok().says("unreadable");
}
