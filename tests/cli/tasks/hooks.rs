//! `kitchen hook session-start` and `pre-compact`.

use std::path::Path;

use serde_json::json;

use super::{LEDGER, long_ledger, start};
use crate::support::{Outcome, Sandbox, write};
use crate::worktrees::read;

fn hook(sandbox: &Sandbox, name: &str, cwd: &Path, source: &str) -> Outcome {
    let payload =
        json!({"session_id": "s", "cwd": cwd, "source": source, "custom_instructions": null});
    sandbox.kitchen_fed(&sandbox.root, &["hook", name], payload.to_string()).ok()
}

#[test]
fn a_fresh_conversation_gets_its_own_ledger_or_a_list() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("app", &[("src/lib.rs", "")]);
    let begin = |cwd: &Path, source| hook(&sandbox, "session-start", cwd, source);
    assert_eq!(begin(&repo, "startup").stdout, "");
    assert_eq!(begin(&sandbox.home, "startup").stdout, "");
    let queue = start(&sandbox, &repo, "queue");
    begin(&repo, "startup").says("in another worktree").says("Goal of queue");
    start(&sandbox, &repo, "theme");
    begin(&repo, "startup").says("2 tasks are open").says("Goal of queue").says("Goal of theme");
    for source in ["startup", "clear", "compact"] {
        let own = begin(&queue.join("src"), source).says(&read(queue.join(LEDGER)));
        assert!(!own.stdout.contains("theme"));
    }
    assert_eq!(begin(&queue, "resume").stdout, "");
    assert!(!sandbox.kitchen_home.join("socket").exists(), "no server was started");
}

#[test]
fn a_long_ledger_is_cut_to_what_arrives_and_keeps_what_matters() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("app", &[]);
    let all_open = long_ledger().replace("| done |", "| todo |");
    for (ledger, kept) in [(long_ledger(), "Decision 3000"), (all_open, "1 · Finished work 1")] {
        write(repo.join(LEDGER), ledger);
        let told = hook(&sandbox, "session-start", &repo, "clear");
        assert!(told.stdout.encode_utf16().count() <= 9_800);
        told.says("Ship the pantry.").says("Count the jars.").says(kept).says(" more)");
    }
}

#[test]
fn compaction_keeps_a_version_and_tells_the_summary_about_the_ledger() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("app", &[]);
    let task = start(&sandbox, &repo, "queue");
    assert_eq!(hook(&sandbox, "pre-compact", &repo, "").stdout, "");
    hook(&sandbox, "pre-compact", &task, "").says("queue/.claude/ledger.md").says("Goal of queue");
    let versions = sandbox.kitchen(&task, &["task", "versions", "--json"]).ok().json();
    assert_eq!(read(versions[0].as_str().unwrap()), read(task.join(LEDGER)));
    // Exit 2 would cancel the compaction.
    sandbox.kitchen_fed(&task, &["hook", "pre-compact"], "not JSON").exits(1);
}
