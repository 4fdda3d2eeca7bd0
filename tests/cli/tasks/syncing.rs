//! A task against its base: `task diff` and `task sync`.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use super::branches::Cloned;
use crate::support::{wait_until, write};
use crate::worktrees::exactly::picture;
use crate::worktrees::read;

const LONG: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

/// A task called `job` with one commit, which changes `deep/ours.txt`.
fn begun() -> (Cloned, PathBuf) {
    let files = [
        ("deep/ours.txt", "old\n"),
        ("long.txt", LONG),
        ("gone.txt", "x\n"),
        (".gitignore", ".env\n"),
    ];
    let clone = Cloned::new(&files);
    clone.task(&["new", "job"]).ok();
    let task = clone.worktree("job");
    clone.sandbox.commit(&task, &[("deep/ours.txt", "ours\n")]);
    (clone, task)
}

#[test]
fn the_diff_holds_commits_edits_and_untracked_files_and_nothing_of_the_base() {
    let (clone, task) = begun();
    let Cloned { sandbox, repo, .. } = &clone;
    sandbox.git(repo, &["config", "diff.noprefix", "true"]);
    sandbox.git(repo, &["config", "diff.external", "false"]);
    sandbox.commit(repo, &[("later.txt", "theirs\n")]);
    write(task.join("long.txt"), "edited\n");
    write(task.join("new é.txt"), "untracked\r\n");
    write(task.join(".env"), "secret\n");
    fs::remove_file(task.join("gone.txt")).unwrap();
    let status = sandbox.git(&task, &["status", "--porcelain"]);

    let patch = clone.task(&["diff", "job"]).ok().stdout;
    assert_eq!(patch.matches("diff --git a/").count(), 4, "{patch}");
    assert_eq!(sandbox.git(&task, &["status", "--porcelain"]), status);
    write(sandbox.root.join("patch"), patch);
    sandbox.git(repo, &["apply", "../patch"]);
    assert_eq!(read(repo.join("new é.txt")), "untracked\r\n");
    assert_eq!(read(repo.join("deep/ours.txt")), "ours\n");
    assert!(!repo.join("gone.txt").exists());
}

#[test]
fn a_sync_fetches_and_rebases_and_keeps_what_is_staged_edited_and_untracked() {
    let (clone, task) = begun();
    let Cloned { sandbox, origin, .. } = &clone;
    let tip = sandbox.commit(origin, &[("long.txt", &LONG.replace('9', "theirs")), ("new/n", "n")]);
    write(task.join("long.txt"), LONG.replace('1', "staged"));
    sandbox.git(&task, &["add", "long.txt"]);
    write(task.join("long.txt"), LONG.replace('1', "staged").replace('5', "edited"));
    write(task.join("draft.txt"), "draft\r\n");
    fs::remove_file(task.join("gone.txt")).unwrap();
    let status = sandbox.git(&task, &["status", "--porcelain"]);

    clone.task(&["sync", "job"]).ok().says("Rebased task/job onto origin/main");
    assert_eq!(sandbox.git(&task, &["rev-parse", "HEAD~"]), tip);
    assert_eq!(sandbox.git(&task, &["status", "--porcelain"]), status);
    assert_eq!(read(task.join("long.txt")), "staged\n2\n3\n4\nedited\n6\n7\n8\ntheirs\n");
    assert_eq!(sandbox.git(&task, &["show", ":long.txt"]), "staged\n2\n3\n4\n5\n6\n7\n8\ntheirs");
    assert_eq!(sandbox.git(&task, &["stash", "list"]), "");
    assert_eq!(sandbox.git(&task, &["worktree", "list"]).lines().count(), 2);
    clone.task(&["sync", "job"]).ok().says("already has all of origin/main");
}

#[test]
fn a_fetch_that_meets_a_half_added_worktree_is_made_again() {
    let (clone, task) = begun();
    let tip = clone.sandbox.commit(&clone.origin, &[("new/n", "n")]);
    let common = clone.sandbox.git(&task, &["rev-parse", "--git-common-dir"]);
    let met = clone.sandbox.root.join("met");
    clone.sandbox.wrap_git(|git| {
        format!(
            r#"case "$*" in *" fetch "*) mkdir {met:?} 2>/dev/null || exec {git} ;; *) exec {git} ;; esac
            half={common:?}/worktrees/half && mkdir "$half" && echo /nowhere/.git >"$half/gitdir"
            touch "$half/commondir" "$half/HEAD"; {git}; code=$?; rm -r "$half"; exit $code"#
        )
    });
    let synced = clone.task(&["sync", "job"]).ok();
    assert!(met.exists() && !synced.stderr.contains("out of date"), "{}", synced.stderr);
    assert_eq!(clone.sandbox.git(&task, &["rev-parse", "HEAD~"]), tip);
}

#[test]
fn a_pushed_branch_is_merged_and_not_rewritten() {
    let (clone, task) = begun();
    let pushed = clone.task(&["finish", "job", "--push", "--json"]).ok().json();
    clone.sandbox.commit(&clone.origin, &[("b", "b")]);
    clone.task(&["sync", "job"]).ok().says("Merged origin/main into task/job");
    assert_eq!(clone.sandbox.git(&task, &["rev-parse", "HEAD^1"]), pushed["commit"]);
    assert!(task.join("b").exists());
}

#[test]
fn a_sync_that_cannot_go_through_changes_nothing() {
    let obstacles = [
        ("deep/ours.txt", "conflicts with origin/main in deep/ours.txt"),
        ("long.txt", "conflicts with origin/main in long.txt"),
        ("draft.txt", "conflicts with origin/main in draft.txt"),
        (".env", "where the task has the ignored .env"),
    ];
    for (path, why) in obstacles {
        let (clone, task) = begun();
        let Cloned { sandbox, origin, .. } = &clone;
        ["long.txt", "draft.txt", ".env"].iter().for_each(|name| write(task.join(name), "mine\n"));
        write(origin.join(path), "theirs\n");
        sandbox.git(origin, &["add", "--force", path]);
        sandbox.commit(origin, &[("harmless", "")]);
        let state = || (picture(&task), sandbox.git(&task, &["status", "--porcelain=v2", "-b"]));
        let before = state();
        for method in ["--rebase", "--merge"] {
            clone.task(&["sync", "job", method]).exits(1).says(why);
            assert_eq!(state(), before);
        }
    }
}

#[test]
fn a_conflict_goes_to_an_agent_and_never_to_a_shell() {
    let (clone, task) = begun();
    let Cloned { sandbox, origin, .. } = &clone;
    sandbox.program("agent", r#"printf %s "$KITCHEN_PROMPT" >"$HOME/asked"; exec cat"#);
    sandbox.configure("[stations.default]\nagent = 'command'\ncommand = ['agent']\n");
    sandbox.kitchen(&task, &["station", "open", "shell", "--", "cat"]).ok();
    let tip = sandbox.commit(origin, &[("deep/ours.txt", "theirs\n")]);
    let synced =
        clone.task(&["sync", "job", "--agent", "--json"]).exits(1).says("opened the agent");
    assert_eq!(synced.json()["conflicts"], json!(["deep/ours.txt"]));
    let asked = || fs::read_to_string(sandbox.home.join("asked")).unwrap_or_default();
    wait_until("the prompt", || asked().contains(&format!("git rebase --autostash {tip}")));
    assert_eq!(sandbox.kitchen(&task, &["station", "capture", "shell"]).ok().stdout.trim(), "");
}

#[test]
fn a_task_on_top_of_one_that_landed_keeps_only_its_own_commits() {
    let (clone, task) = begun();
    let Cloned { sandbox, repo, .. } = &clone;
    sandbox.commit(&task, &[("deep/ours.txt", "ours again\n")]);
    clone.task(&["new", "top", "--base", "task/job"]).ok();
    let top = clone.worktree("top");
    sandbox.commit(&top, &[("top.txt", "")]);
    sandbox.git(repo, &["merge", "--quiet", "--squash", "task/job"]);
    let tip = sandbox.commit(repo, &[]);
    clone.task(&["retire", "job", "--yes"]).ok();
    clone.task(&["sync", "top"]).ok();
    assert_eq!(sandbox.git(&top, &["rev-parse", "HEAD~"]), tip);
    assert!(top.join("top.txt").exists());
}
