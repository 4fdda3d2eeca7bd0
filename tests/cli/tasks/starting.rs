//! `kitchen task new`.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use super::{LEDGER, start};
use crate::support::{Sandbox, wait_until, write};
use crate::worktrees::read;

#[test]
fn a_task_gets_its_branch_files_setup_and_a_ledger_that_is_never_committed() {
    let sandbox = Sandbox::new();
    let project = r#"{"checks": {"A": "true"}, "setup": "echo noise; cp .env ready.log"}"#;
    let repo = sandbox.repo(
        "my app",
        &[(".gitignore", ".env\n*.log\nkeys/\n"), (".claude/director.json", project)],
    );
    write(repo.join(".worktreeinclude"), "\u{feff}.env\r\n\r\n# local\r\nkeys/\r\n");
    for file in [".env", "keys/dev.pem", "other.log"] {
        write(repo.join(file), "mine");
    }
    let made = sandbox
        .kitchen(&repo, &["task", "new", "queue", "--goal", "Survive", "--json"])
        .ok()
        .json();
    let task = sandbox.root.join("my app-worktrees/queue");
    assert_eq!([&made["name"], &made["branch"]], ["queue", "task/queue"]);
    assert_eq!([&made["worktree"], &made["ledger"]], [&json!(task), &json!(task.join(LEDGER))]);
    assert_eq!([read(task.join("ready.log")), read(task.join("keys/dev.pem"))], ["mine", "mine"]);
    assert!(!task.join("other.log").exists());
    sandbox.git(&task, &["add", "--all"]);
    assert_eq!(sandbox.git(&task, &["status", "--porcelain"]), "");
    assert!(!read(repo.join(".git/config")).contains("task/queue"), "it has no upstream");
}

#[test]
fn a_failed_setup_leaves_the_task_and_says_so() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo(
        "app",
        &[(".claude/director.json", r#"{"checks": {"A": "true"}, "setup": "exit 3"}"#)],
    );
    sandbox
        .kitchen(&repo, &["task", "new", "queue", "--goal", "x"])
        .exits(1)
        .says("its setup failed");
    sandbox.kitchen(&repo, &["ledger"]).ok().says("queue");
}

#[test]
fn what_is_in_the_way_is_left_alone() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("app", &[(LEDGER, "# Task ledger — committed\n")]);
    let new = |name: &str| sandbox.kitchen(&repo, &["task", "new", name, "--goal", "x"]);
    sandbox.git(&repo, &["branch", "task"]);
    let task = start(&sandbox, &repo, "queue");
    assert_eq!(sandbox.git(&task, &["status", "--porcelain", "--branch"]), "## task-queue");
    assert!(read(task.join(LEDGER)).contains("Goal of queue"));
    new("queue").exits(1).says("the branch task-queue exists");
    write(sandbox.root.join("app-worktrees/taken/file"), "x");
    new("taken").exits(1).says("taken exists");
    assert_eq!(sandbox.git(&repo, &["branch", "--list", "*taken"]), "");
    new("../Up").exits(2).says("not a usable name");
    sandbox.git(&sandbox.root, &["init", "--quiet", "empty"]);
    let unborn = sandbox.kitchen(&sandbox.root.join("empty"), &["task", "new", "a", "--goal", "x"]);
    unborn.exits(1).says("make a first commit");
}

#[test]
fn a_bare_repository_can_hold_tasks() {
    let sandbox = Sandbox::new();
    sandbox.repo("source", &[("a", "a")]);
    sandbox.git(&sandbox.root, &["clone", "--quiet", "--bare", "source", "app.git"]);
    let bare = sandbox.root.join("app.git");
    let task = start(&sandbox, &bare, "queue");
    sandbox.kitchen(&bare, &["task", "next", "Stir", "--task", "queue"]).ok();
    sandbox.kitchen(&task, &["task", "retire", "queue", "--yes"]).ok();
    sandbox.kitchen(&bare, &["undo"]).ok();
    sandbox.kitchen(&bare, &["ledger"]).ok().says("Next  Stir");
    assert_eq!(
        sandbox.kitchen(&task, &["task", "versions", "--json"]).json().as_array().unwrap().len(),
        1
    );
}

#[test]
fn included_folders_keep_their_modes_and_links_go_on_working_or_are_named() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("app", &[(".worktreeinclude", "pgdata/\n.env\n")]);
    write(sandbox.root.join("shared.env"), "A=1");
    symlink("../shared.env", repo.join(".env")).unwrap();
    symlink("../shared.env", repo.join("tracked.env")).unwrap();
    sandbox.git(&repo, &["add", "tracked.env"]);
    sandbox.commit(&repo, &[]);
    write(repo.join("pgdata/base/VERSION"), "17");
    fs::create_dir(repo.join("pgdata/empty")).unwrap();
    fs::set_permissions(repo.join("pgdata"), Permissions::from_mode(0o700)).unwrap();

    sandbox
        .kitchen(&repo, &["task", "new", "a"])
        .ok()
        .says("leads nowhere in the task: tracked.env");
    let task = sandbox.root.join("app-worktrees/a");
    assert_eq!(read(task.join(".env")), "A=1");
    let picture = crate::worktrees::exactly::picture;
    assert_eq!(picture(&task.join("pgdata")), picture(&repo.join("pgdata")));
}

#[test]
fn a_task_needs_no_goal_and_has_ports_of_its_own_in_its_setup_and_its_stations() {
    let sandbox = Sandbox::new();
    let project = r#"{"checks": {"A": "true"}, "setup": "echo $KITCHEN_PORT >set-up"}"#;
    let repos =
        ["app", "shop"].map(|name| sandbox.repo(name, &[(".claude/director.json", project)]));
    let [one, two] = repos.each_ref().map(|repo| {
        sandbox.kitchen(repo, &["task", "new", "job", "--json"]).ok().json()["ports"].clone()
    });
    assert!(one["last"].as_u64() < two["first"].as_u64());
    let task = sandbox.root.join("shop-worktrees/job");
    let path = sandbox.kitchen(&repos[1], &["task", "path", "job"]).ok().stdout;
    assert_eq!(path, format!("{}\n", task.display()));
    let port = format!("{}\n", two["first"]);
    assert_eq!(read(task.join("set-up")), port);
    let script = "echo $KITCHEN_PORT >served";
    sandbox.kitchen(&task, &["station", "open", "dev", "--", "sh", "-c", script]).ok();
    wait_until("the port", || fs::read_to_string(task.join("served")).is_ok_and(|it| it == port));

    assert_eq!(sandbox.kitchen(&task, &["ledger", "--json"]).ok().json()[0]["goal"], "");
    sandbox.kitchen(&task, &["task", "goal", "Serve"]).ok().says("Goal  Serve");
    sandbox.kitchen(&repos[1], &["task", "retire", "job", "--yes"]).ok();
    sandbox.kitchen(&repos[1], &["task", "new", "other"]).ok();
    sandbox.kitchen(&repos[1], &["undo"]).ok();
    assert_eq!(sandbox.kitchen(&task, &["task", "path", "--json"]).ok().json()["ports"], two);
}

#[test]
fn a_ledger_behind_a_linked_folder_is_never_replaced() {
    let sandbox = Sandbox::new();
    let (repo, shared) = (sandbox.repo("app", &[("README", "")]), sandbox.root.join("shared"));
    write(shared.join("ledger.md"), "# Task ledger — other\n");
    std::os::unix::fs::symlink(&shared, repo.join(".claude")).unwrap();
    sandbox.git(&repo, &["add", ".claude"]);
    sandbox.git(&repo, &["commit", "--message", "Share the settings"]);
    sandbox
        .kitchen(&repo, &["task", "new", "pantry"])
        .exits(1)
        .says("ledger")
        .says("`kitchen task retire pantry`");
    sandbox.kitchen(&repo, &["task", "retire", "pantry", "--yes"]).ok();
    assert!(!sandbox.root.join("app-worktrees/pantry").exists());
    assert_eq!(read(shared.join("ledger.md")), "# Task ledger — other\n");
}
