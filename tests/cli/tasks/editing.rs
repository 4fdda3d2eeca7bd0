//! The `kitchen task` commands that change a ledger.

use super::{LEDGER, start};
use crate::support::{Sandbox, write};
use crate::worktrees::read;

#[test]
fn a_ledger_is_kept_by_commands_alone() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("app", &[("src/lib.rs", "")]);
    let task = start(&sandbox, &repo, "queue");
    let run = |args: &[&str]| sandbox.kitchen(&task.join("src"), &[&["task"], args].concat());
    sandbox.kitchen_fed(&task, &["task", "plan"], "Write a test\r\n\r\nGuess\r\n").ok();
    run(&["step", "1", "done"]).ok();
    run(&["plan", "Write a test", "Parse `a|b`"]).ok();
    run(&["plan", "--add", "Document it"]).ok();
    run(&["step", "2", "in", "progress"]).ok();
    run(&["decide", "Keep the file", "--because", "it is simple"]).ok();
    run(&["decide", "No cache", "--because", "it is fast enough"]).ok();
    run(&["goal", "Items survive a kill"]).ok();
    sandbox.kitchen(&repo, &["task", "next", "Make it pass", "--task", "queue"]).ok().says("1/3");
    assert_eq!(
        read(task.join(LEDGER)),
        "# Task ledger — queue\n\n## Goal\nItems survive a kill\n\n## Plan\n| # | step | status |\n\
         |---|------|--------|\n| 1 | Write a test | done |\n| 2 | Parse `a\\|b` | in progress |\n\
         | 3 | Document it | todo |\n\n## Decisions\n- Keep the file, because it is simple\n\
         - No cache, because it is fast enough\n\n## Next step\nMake it pass\n"
    );
    run(&["step", "9", "done"]).exits(1).says("its steps are 1, 2, 3");
    run(&["next", " "]).exits(1).says("the next step is empty");
    sandbox.kitchen(&repo, &["task", "next", "x"]).exits(1).says("has no ledger");
}

#[test]
fn an_edit_keeps_every_other_byte_and_the_version_before() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("app", &[]);
    let fixture = include_str!("../../fixtures/ledgers/extra-columns.md");
    let before = format!("\u{feff}<!-- mine -->\n{fixture}").replace('\n', "\r\n");
    write(repo.join(LEDGER), &before);
    sandbox.kitchen(&repo, &["task", "step", "p1-2", "done"]).ok();
    sandbox.kitchen(&repo, &["task", "next", "One\n\nTwo"]).ok();
    let after = before.replace("IN_PROGRESS", "done");
    let after = after.replace("Finish P1-2, then run the totals test.", "One\r\n\r\nTwo");
    assert_eq!(read(repo.join(LEDGER)), after);
    let versions = sandbox.kitchen(&repo, &["task", "versions", "--json"]).ok().json();
    assert_eq!(read(versions[1].as_str().unwrap()), before);
}

#[test]
fn edits_at_the_same_time_all_arrive() {
    let sandbox = Sandbox::new();
    let task = start(&sandbox, &sandbox.repo("app", &[]), "queue");
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| sandbox.kitchen(&task, &["task", "decide", "A", "--because", "B"]).ok());
        }
    });
    assert_eq!(read(task.join(LEDGER)).matches("- A, because B").count(), 8);
}
