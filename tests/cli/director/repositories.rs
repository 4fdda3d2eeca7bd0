//! Repositories as they really come.

use serde_json::json;

use super::line::{Line, assert_holds, fate, item, item_with, of, rounds};
use crate::support::{Sandbox, write};

#[test]
fn trunk_no_remote_an_odd_path_and_a_tag_with_the_branchs_name_just_work() {
    let line = Line::inside(Sandbox::new(), "my кафе\napp");
    line.git(&["branch", "-m", "trunk"]);
    line.git(&["tag", "trunk"]);
    let tip = line.commit(&[("newer", "")]);
    let report = line.run(&[item("soup")]).ok().json();
    assert_eq!((&report["base"], &report["base_sha"]), (&json!("trunk"), &json!(tip)));
    line.approve("soup").ok();
    assert!(line.repo.join("soup.txt").exists());
    assert_eq!(line.git(&["worktree", "list", "--porcelain"]).matches("\nHEAD ").count(), 1);
}

#[test]
fn a_run_builds_on_earlier_merges_sets_no_upstream_and_only_warns_offline() {
    let line = Line::new();
    let remote = line.with_remote();
    line.git(&["config", "branch.autoSetupMerge", "always"]);
    line.run(&[item("soup")]).ok();
    assert_eq!(line.git(&["for-each-ref", "--format=%(upstream)", "refs/heads/wf"]), "");
    line.approve("soup").ok();
    std::fs::remove_dir_all(remote).unwrap();

    let report = line.run(&[item("pie")]).ok().json();

    assert_eq!(
        (&report["base"], &report["base_sha"]),
        (&json!("origin/main"), &json!(line.git(&["rev-parse", "main"])))
    );
    assert_holds(&report["warnings"], "may be out of date");
    assert_holds(&report["warnings"], "1 commit of main not yet pushed");
}

#[test]
fn names_that_are_taken_are_left_as_they_are() {
    let line = Line::new();
    let tip = line.git(&["rev-parse", "main"]);
    line.git(&["branch", "wf/soup"]);
    line.git(&["branch", "wf/tea/green"]);
    write(line.worktree("pie").join("mine"), "");
    let report = line.run(&[item("soup"), item("pie"), item("tea")]).ok().json();
    for id in ["soup", "pie", "tea"] {
        assert_eq!(of(&report, id)["branch"], format!("wf/{id}-2"));
    }
    assert_eq!(line.git(&["rev-parse", "wf/soup"]), tip);
    assert_eq!(std::fs::read_dir(line.worktree("pie")).unwrap().count(), 1);

    let line = Line::new();
    line.git(&["branch", "wf"]);
    assert_eq!(of(&line.run(&[item("soup")]).ok().json(), "soup")["branch"], "wf-soup");
}

#[test]
fn an_unborn_head_or_an_unknown_base_is_refused_with_the_fix() {
    let line = Line::new();
    line.project(json!({"base": "origin/main", "checks": {"CHECK_SUITE": "true"}}));
    line.run(&[item("soup")]).exits(2).says("`origin/main` is not a branch");
    line.project(json!({"checks": {"CHECK_SUITE": "true"}}));
    line.git(&["update-ref", "-d", "HEAD"]);
    line.run(&[item("soup")]).exits(2).says("make a first commit");
}

#[test]
fn a_bare_repository_with_worktrees_works() {
    let mut line = Line::new();
    let (bare, main) = (line.sandbox.root.join("shop.git"), line.sandbox.root.join("shop-main"));
    line.git(&["clone", "--quiet", "--bare", ".", bare.to_str().unwrap()]);
    line.sandbox.git(&bare, &["worktree", "add", "--quiet", main.to_str().unwrap(), "main"]);
    line.repo = main;
    line.run(&[item("soup")]).ok();
    line.approve("soup").ok();
    assert!(line.repo.join("soup.txt").exists());
    assert_eq!(line.git(&["worktree", "list"]).lines().count(), 2);
}

#[test]
fn a_bare_repository_in_a_hidden_folder_gets_worktrees_in_plain_sight() {
    let mut line = Line::new();
    let shop = line.sandbox.root.join("shop");
    line.git(&["clone", "--quiet", "--bare", ".", "../shop/.bare"]);
    line.sandbox.git(&shop.join(".bare"), &["worktree", "add", "--quiet", "../main", "main"]);
    line.repo = shop.join("main");
    line.run(&[item("soup")]).ok();
    assert!(shop.join("shop-wf-soup/soup.txt").exists());
}

#[test]
fn reading_the_main_checkout_never_takes_its_index_lock() {
    let line = Line::new();
    let index = || std::fs::read(line.repo.join(".git/index")).unwrap();
    // A plain `git status` would now lock the index, to store this file's new time.
    let readme = std::fs::File::options().write(true).open(line.repo.join("README")).unwrap();
    readme.set_modified(std::time::UNIX_EPOCH).unwrap();
    let before = index();
    line.run(&[item("soup")]).ok();
    line.kitchen(&["worktrees"]).ok();
    assert_eq!(index(), before);
    line.git(&["status"]);
    assert_ne!(index(), before);
}

#[test]
fn an_acceptance_command_that_reads_the_main_checkout_never_turns_green() {
    let mut line = Line::new();
    line.sandbox.set_env("INSTALLED", line.repo.clone());
    let accept = r#"grep -qs done "$INSTALLED/soup.txt""#;
    let soup = item_with("soup", json!({"tier": "sonnet", "accept_cmd": accept}));
    assert_eq!(rounds(&line.run(&[soup]).exits(1).json(), "soup"), ["sonnet accept_red"; 2]);
}

#[test]
fn empty_submodules_are_named_as_the_likely_cause_and_a_setup_fills_them() {
    let line = Line::new();
    let spices = line.sandbox.repo("spices", &[("salt", "")]);
    line.git(&["config", "--global", "protocol.file.allow", "always"]);
    line.git(&["submodule", "--quiet", "add", spices.to_str().unwrap(), "spices"]);
    let checks = json!({"CHECK_SUITE": "test -e spices/salt"});
    line.project(json!({"checks": checks}));
    let report = line.run(&[item("soup")]).exits(1).json();
    assert_eq!(fate(&report, "soup"), "deferred base_red");
    assert_holds(&of(&report, "soup")["detail"], "git submodule update --init");

    line.project(json!({"checks": checks, "setup": "git submodule --quiet update --init"}));
    line.run(&[item("soup")]).ok();
    line.approve("soup").ok();
    assert!(line.repo.join("soup.txt").exists() && line.repo.join("spices/salt").exists());
}

#[test]
fn a_failing_checkout_hook_and_gits_variables_in_the_environment_do_no_harm() {
    let mut line = Line::new();
    let hook = line.sandbox.program("post-checkout", "exit 1");
    std::fs::create_dir_all(line.repo.join(".git/hooks")).unwrap();
    std::os::unix::fs::symlink(hook, line.repo.join(".git/hooks/post-checkout")).unwrap();
    let base = line.git(&["rev-parse", "main"]);
    line.sandbox.set_env("GIT_DIR", line.repo.join(".git"));
    line.sandbox.set_env("GIT_INDEX_FILE", line.repo.join(".git/index"));
    line.run(&[item("soup")]).ok();
    assert_eq!(
        (line.git(&["rev-parse", "main"]), line.git(&["status", "--porcelain"])),
        (base, String::new())
    );
}

#[test]
fn a_worktree_that_lost_its_git_file_is_never_taken_for_the_checkout_around_it() {
    let line = Line::new();
    line.sandbox.git(&line.sandbox.root, &["init", "--quiet"]);
    line.script("worker", "cook; rm .git");
    assert_eq!(fate(&line.run(&[item("soup")]).exits(1).json(), "soup"), "capped error");
    assert_eq!(line.sandbox.git(&line.sandbox.root, &["ls-files"]), "");
    assert!(line.worktree("soup").join("soup.txt").exists());
}

#[test]
fn checks_get_a_git_identity_when_there_is_none_and_a_merge_asks_for_the_persons() {
    let line = Line::new();
    line.project(json!({"checks": {"CHECK_SUITE": "git var GIT_AUTHOR_IDENT"}}));
    write(line.sandbox.home.join(".gitconfig"), "[user]\nuseConfigOnly = true\n");
    line.run(&[item("soup")]).ok();
    line.approve("soup").exits(1).says("user.email");
    line.git(&["config", "user.name", "Test"]);
    line.git(&["config", "user.email", "test@example.com"]);
    line.approve("soup").ok();
}

#[test]
fn the_commit_that_is_made_for_codex_needs_no_identity_and_no_signing_key() {
    let line = Line::new();
    let codex =
        line.sandbox.program("codex", r#"echo done > soup.txt; echo '{"type": "turn.completed"}'"#);
    line.configure(&format!("[roles.mechanical]\nagent = \"codex\"\ncommand = [{codex:?}]"));
    let settings =
        "[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n[gpg]\nprogram = false\n";
    write(line.sandbox.home.join(".gitconfig"), settings);
    assert_eq!(rounds(&line.run(&[item("soup")]).ok().json(), "soup"), ["haiku ok"]);
}
