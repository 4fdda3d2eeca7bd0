//! Tasks and worktrees in the dashboard.

use super::LEDGER;
use super::clear_points::Cook;
use super::finishing::Pantry;
use crate::support::{Sandbox, Terminal, wait_until, write};
use crate::worktrees::read;

/// Presses keys, and waits for what they lead to.
fn command(terminal: &Terminal, key: &str, then: &str) -> String {
    terminal.press(key);
    terminal.shows(then)
}

fn turn_to(terminal: &Terminal, view: &str, then: &str) {
    command(terminal, &format!(":Go to {view}\r"), then);
}

#[test]
fn a_task_is_started_followed_pruned_retired_and_restored_by_keys() {
    let sandbox = Sandbox::new();
    let project = r#"{"checks": {"A": "true"}, "setup": "mkdir target && head -c 3000000 /dev/urandom > target/app"}"#;
    let repo =
        sandbox.repo("app", &[(".gitignore", "target\n"), (".claude/director.json", project)]);
    let task = sandbox.root.join("app-worktrees/queue");
    let terminal = Terminal::open(&sandbox, &repo, &[], (140, 36));
    terminal.shows("Nothing is cooking");
    // The form offers the setup once the dashboard has read the repository.
    wait_until("the setup", || {
        let is_offered = command(&terminal, "n", "esc cancel").contains("Run the setup? mkdir");
        terminal.press("\x1b[27u");
        terminal.until("the form to close", |screen| !screen.contains("esc cancel"));
        is_offered
    });
    command(&terminal, "n", "Run the setup? mkdir target");
    command(&terminal, "queue\rItems survive\r\r\rno\r\r", "Started queue");
    terminal.shows("Goal  Items survive");

    sandbox.kitchen(&task, &["task", "plan", "Write the test", "Pass it"]).ok();
    sandbox.kitchen(&task, &["task", "step", "1", "done"]).ok();
    terminal.shows("step 1/2");
    turn_to(&terminal, "Tasks", "for all of it");
    write(task.join(LEDGER), "## Goal\nEdited by hand\n");
    terminal.shows("Edited by hand");
    command(&terminal, "\r", "## Goal");
    command(&terminal, "q", "for all of it");

    turn_to(&terminal, "Worktrees", "measured ");
    command(&terminal, "r", "3.0 MB reclaimable");
    command(&terminal, "p", "delete them for good");
    command(&terminal, "y", "0 B reclaimable");
    command(&terminal, "x", "is archived");
    command(&terminal, "y", "No linked worktrees");
    assert!(!task.exists());
    command(&terminal, "u", "Edited by hand");
}

#[test]
fn a_clear_card_can_ask_for_the_ledger_first_and_then_clears_on_one_key() {
    let cook = Cook::new("");
    let terminal = Terminal::open(&cook.sandbox, &cook.task, &[], (80, 24));
    cook.prompt("cycle");
    terminal.shows("clear  pantry");
    command(&terminal, "a", "update ledger");
    command(&terminal, "r", "asked pantry to update its ledger");
    wait_until("the request", || {
        cook.log("turns").concat().contains("Bring the ledger up to date")
    });
    cook.sandbox.kitchen(&cook.task, &["clear-point"]).ok();
    terminal.shows("clear  pantry");
    command(&terminal, "a", "clear the context");
    command(&terminal, "y", "cleared pantry");
}

#[test]
fn keys_run_a_goal_in_a_task_make_a_task_of_what_was_kept_and_finish_one() {
    let Pantry { sandbox, repo, task } = &Pantry::new();
    let terminal = Terminal::open(sandbox, repo, &[], (140, 36));
    terminal.shows("Goal of pantry");
    turn_to(&terminal, "Tasks", "for all of it");
    command(&terminal, "r", "New goal in pantry");
    terminal.press("Add jam\r");
    wait_until("the plan", || sandbox.kitchen(repo, &["approvals"]).stdout.contains("plan"));
    sandbox.kitchen(repo, &["reject", "1"]).ok();
    wait_until("the result", || read(task.join(LEDGER)).contains("is declined"));

    command(&terminal, "m", "$ test ! -f broken.txt");
    terminal.press("n");
    terminal.until("the question to go", |screen| !screen.contains("Confirm"));
    command(&terminal, "T", "choose-the-lids");
    command(&terminal, "\r\r\r\rno\r", "Started choose-the-lids");
    terminal.shows("Goal  Choose the lids");

    command(&terminal, "G", "Goal  Goal of pantry");
    command(&terminal, "m", "offer to land it on main");
    command(&terminal, "y", "a approvals");
    assert!(command(&terminal, "a", "y merge").contains("the task is retired"));
    command(&terminal, "y", "merged into main");
    assert!(!task.exists());
}

#[test]
fn the_demo_has_a_task_whose_agent_carries_on_after_a_clear() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::open(&sandbox, &sandbox.root, &["demo"], (140, 40));
    terminal.shows("Clear point. The ledger is up to date.");
    terminal.shows("Needs you 2");
    let first = command(&terminal, "a", "card ");
    if !first.contains("122k tokens") {
        command(&terminal, "\t", "122k tokens");
    }
    command(&terminal, "y", "cleared receipts, dropping 122k tokens");
    terminal.press("q");
    assert_eq!(terminal.exit_code(), 0);
}

#[test]
fn keys_show_every_repository_and_mark_sync_and_retire_a_task_of_another() {
    let sandbox = Sandbox::new();
    let here = sandbox.repo("app", &[crate::support::SET_UP]);
    let there = sandbox.repo("shop", &[("a.txt", "one\n")]);
    super::start(&sandbox, &here, "near");
    let far = super::start(&sandbox, &there, "far");
    sandbox.commit(&far, &[("a.txt", "ours\n")]);
    sandbox.commit(&there, &[("a.txt", "theirs\n")]);
    let terminal = Terminal::open(&sandbox, &here, &[], (140, 36));
    terminal.shows("Goal of near");
    turn_to(&terminal, "Tasks", "for all of it");
    command(&terminal, "*", "shop/far");
    terminal.shows("conflicts with main in a.txt");
    command(&terminal, "b", "Hand the conflict to the task's agent?");
    terminal.press("n");
    terminal.until("the question to go", |screen| !screen.contains("Confirm"));
    sandbox.commit(&there, &[("a.txt", "one\n"), ("b.txt", "new\n")]);
    command(&terminal, "b", "Rebased task/far onto main");
    assert!(far.join("b.txt").exists());
    command(&terminal, "x", "is archived");
    command(&terminal, "y", "retired far");
    turn_to(&terminal, "Worktrees", "Worktrees · all repositories");
    command(&terminal, "u", "shop/far");
    terminal.press("*");
    terminal.until("one repository", |screen| !screen.contains("shop/far"));
}

#[test]
fn comments_on_all_that_a_task_has_changed_reach_its_agent() {
    let cook = Cook::new("");
    cook.sandbox.commit(&cook.task, &[("a.txt", "ask @../secret\n")]);
    write(cook.task.join("b.txt"), "never added\n");
    let terminal = Terminal::open(&cook.sandbox, &cook.task, &[], (120, 36));
    terminal.shows("Stock it");
    assert!(command(&terminal, "d", "never added").contains("ask @../secret"));
    command(&terminal, "/secret\rc", "esc cancel");
    command(&terminal, "Label this\r", "send");
    command(&terminal, "r", "esc cancel");
    command(&terminal, "\r", "sent it to pantry");
    wait_until("the prompt", || cook.log("prompts").concat().contains("Label this"));
    assert!(!cook.log("prompts").concat().contains(" @../secret"));
}
