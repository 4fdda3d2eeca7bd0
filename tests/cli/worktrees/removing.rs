//! The guarded removal, and `kitchen undo`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::{Scene, read};
use crate::support::{Terminal, write};

impl Scene {
    #[track_caller]
    pub(super) fn retire_and_undo(&self) {
        self.retire().ok();
        assert!(!self.job.exists());
        self.git(&["reflog", "expire", "--expire=now", "--all"]);
        self.git(&["gc", "--quiet", "--prune=now"]);
        self.kitchen(&["undo"]).ok();
    }

    /// Runs git in `job`, where it must stop on a conflict.
    pub(super) fn conflict(&self, args: &[&str]) {
        let output = self.sandbox.command("git", &self.job).args(args).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("CONFLICT"), "{output:?}");
    }

    #[track_caller]
    pub(super) fn refuses(&self, why: &str) {
        self.retire().exits(1).says(why);
        assert!(self.job.join("a.txt").exists());
    }
}

#[test]
fn everything_is_named_first_and_comes_back_with_undo() {
    let scene = Scene::new();
    let job = &scene.job;
    let head = scene.sandbox.commit(job, &[("c.txt", "committed\n")]);
    write(job.join("a.txt"), "staged\n");
    scene.git_in_job(&["add", "a.txt"]);
    write(job.join("a.txt"), "staged, then edited\n");
    fs::remove_file(job.join("b.txt")).unwrap();
    write(job.join("new é\nline.txt"), "untracked\n");
    write(job.join(".env"), "PORT=1\n");
    fs::set_permissions(job.join(".env"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink("../app", job.join("target")).unwrap();
    write(job.join(".claude/ledger.md"), "# Task ledger — job\n");
    write(job.join("node_modules/big.bin"), vec![1; 5 << 20]);
    let before = scene.git_in_job(&["status", "--porcelain"]);

    let asked = scene.kitchen(&["task", "retire", "job"]).exits(1).says("1 unmerged commit");
    asked.says("a.txt").says(".env").says("Not saved  1 large ignored path");
    assert!(job.join(".env").exists());
    scene.retire_and_undo();

    assert_eq!(scene.git_in_job(&["status", "--porcelain"]), before);
    assert_eq!(scene.git_in_job(&["rev-parse", "HEAD"]), head);
    assert_eq!(scene.git_in_job(&["branch", "--show-current"]), "job");
    assert_eq!(scene.git_in_job(&["show", ":a.txt"]), "staged");
    assert_eq!(read(job.join("a.txt")), "staged, then edited\n");
    assert_eq!(read(job.join(".env")), "PORT=1\n");
    assert_eq!(job.join(".env").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(job.join("target").is_symlink() && scene.repo.join("a.txt").exists());
    assert_eq!(read(job.join(".claude/ledger.md")), "# Task ledger — job\n");
    scene.kitchen(&["undo"]).exits(1).says("nothing to undo");
}

#[test]
fn a_ledger_comes_back_from_an_ignored_folder_that_was_too_large_to_save() {
    let scene = Scene::new();
    write(scene.repo.join(".git/info/exclude"), ".claude/\n");
    write(scene.job.join(".claude/ledger.md"), "# Task ledger — job\n");
    write(scene.job.join(".claude/big.bin"), vec![1; 5 << 20]);
    scene.retire_and_undo();
    assert_eq!(read(scene.job.join(".claude/ledger.md")), "# Task ledger — job\n");
}

#[test]
fn a_squash_merged_branch_is_deleted_even_after_its_lines_change_again() {
    for edited_later in [false, true] {
        let scene = Scene::new();
        scene.sandbox.commit(&scene.job, &[("a.txt", "first\n")]);
        let head = scene.sandbox.commit(&scene.job, &[("a.txt", "second\n")]);
        scene.squash_merge();
        if edited_later {
            scene.sandbox.commit(&scene.repo, &[("a.txt", "third\n")]);
        }
        scene.retire().ok().says("no unmerged commits");
        assert!(!scene.has_branch("job"));
        scene.kitchen(&["undo"]).ok();
        assert_eq!(scene.git(&["rev-parse", "job"]), head);
    }
}

#[test]
fn a_branch_not_known_to_be_merged_is_kept() {
    let scene = Scene::new();
    scene.sandbox.commit(&scene.job, &[("a.txt", "mine\n")]);
    let from_inside = scene.sandbox.kitchen(&scene.job, &["task", "retire", ".", "--yes"]).ok();
    from_inside.says("job is kept").says("This folder is gone");
    assert!(scene.has_branch("job"));
}

#[test]
fn a_merged_branch_that_another_worktree_is_on_is_kept() {
    for name in ["refs/heads/job", "refs/heads/alias"] {
        let scene = Scene::new();
        let other = scene.add("other");
        scene.git(&["symbolic-ref", "refs/heads/alias", "refs/heads/job"]);
        scene.sandbox.git(&other, &["symbolic-ref", "HEAD", name]);
        scene.kitchen(&["task", "retire", scene.job.to_str().unwrap(), "--yes"]).ok();
        assert!(scene.has_branch("job") && !scene.job.exists(), "{name}");
    }
}

#[test]
fn the_target_branch_outlives_its_worktree() {
    let scene = Scene::new();
    write(scene.repo.join(".claude/director.json"), r#"{"base": "job", "checks": {"A": "true"}}"#);
    scene.retire().ok();
    assert!(scene.has_branch("job"));
}

#[test]
fn a_new_branch_with_only_uncommitted_work_keeps_that_work() {
    let scene = Scene::new();
    write(scene.job.join("draft.txt"), "draft\n");
    scene.retire_and_undo();
    assert_eq!(scene.git_in_job(&["status", "--porcelain"]), "?? draft.txt");
}

#[test]
fn work_that_status_hides_is_named_and_saved() {
    let scene = Scene::new();
    scene.git(&["config", "status.showUntrackedFiles", "no"]);
    scene.git_in_job(&["update-index", "--assume-unchanged", "a.txt"]);
    scene.git_in_job(&["update-index", "--skip-worktree", "b.txt"]);
    let names = ["a.txt", "b.txt", "c.txt"];
    names.iter().for_each(|name| write(scene.job.join(name), "hidden\n"));
    assert_eq!(scene.git_in_job(&["status", "--porcelain"]), "");
    scene.kitchen(&["task", "retire", "job"]).says("3 uncommitted files");
    scene.retire_and_undo();
    names.iter().for_each(|name| assert_eq!(read(scene.job.join(name)), "hidden\n"));
}

#[test]
fn what_a_sparse_checkout_leaves_out_is_not_saved_as_deleted() {
    let scene = Scene::new();
    scene.sandbox.commit(&scene.job, &[("in/x", "x"), ("out/y", "y")]);
    scene.git_in_job(&["sparse-checkout", "set", "in"]);
    write(scene.job.join("in/x"), "edited");
    scene.retire_and_undo();
    assert_eq!(scene.git_in_job(&["status", "--porcelain"]), " M in/x");
}

#[test]
fn detached_commits_are_saved() {
    let scene = Scene::new();
    scene.git_in_job(&["checkout", "--quiet", "--detach"]);
    let head = scene.sandbox.commit(&scene.job, &[("c.txt", "loose\n")]);
    scene.retire_and_undo();
    assert_eq!(scene.git_in_job(&["rev-parse", "HEAD"]), head);
    assert_eq!(read(scene.job.join("c.txt")), "loose\n");
}

#[test]
fn a_worktree_before_its_first_commit_is_saved() {
    let scene = Scene::new();
    scene.git_in_job(&["switch", "--quiet", "--orphan", "fresh"]);
    write(scene.job.join("c.txt"), "first\n");
    scene.retire_and_undo();
    assert_eq!(scene.git_in_job(&["status", "--porcelain"]), "?? c.txt");
    assert_eq!(scene.git_in_job(&["branch", "--show-current"]), "fresh");
}

#[test]
fn a_conflict_left_by_a_stash_is_saved() {
    let scene = Scene::new();
    write(scene.job.join("a.txt"), "stashed\n");
    scene.git_in_job(&["stash", "--quiet"]);
    scene.sandbox.commit(&scene.job, &[("a.txt", "committed\n")]);
    scene.conflict(&["stash", "pop"]);
    let conflicted = read(scene.job.join("a.txt"));
    scene.retire_and_undo();
    assert_eq!(read(scene.job.join("a.txt")), conflicted);
}

#[test]
fn a_paused_rebase_or_merge_is_refused() {
    for operation in ["rebase", "merge"] {
        let scene = Scene::new();
        scene.sandbox.commit(&scene.repo, &[("a.txt", "theirs\n")]);
        scene.sandbox.commit(&scene.job, &[("a.txt", "ours\n")]);
        scene.conflict(&[operation, "main"]);
        scene.refuses(&format!("in the middle of a {operation}"));
    }
}

#[test]
fn a_nested_worktree_or_a_repository_with_no_remote_is_refused() {
    let scene = Scene::new();
    scene.sandbox.repo("job/vendor/lib", &[("x", "x")]);
    scene.refuses("vendor/lib is another repository");
    fs::remove_dir_all(scene.job.join("vendor")).unwrap();
    scene.add("job/build/inner");
    scene.refuses("build/inner is another repository");
}

#[test]
fn a_locked_worktree_and_the_main_checkout_are_refused() {
    let scene = Scene::new();
    scene.git(&["worktree", "lock", "../job"]);
    scene.refuses("is locked");
    scene.git(&["worktree", "unlock", "../job"]);
    scene.kitchen(&["task", "retire", "app", "--yes"]).exits(1).says("main checkout");
}

#[test]
fn a_worktree_that_lost_its_git_file_is_refused() {
    let scene = Scene::new();
    fs::remove_file(scene.job.join(".git")).unwrap();
    scene.refuses("no longer a checkout");
}

#[test]
fn a_missing_worktree_is_cleared_alone_and_its_index_saved() {
    let scene = Scene::new();
    let (other, away) = (scene.add("other"), scene.sandbox.root.join("away"));
    write(scene.job.join("a.txt"), "staged\n");
    scene.git_in_job(&["add", "a.txt"]);
    fs::rename(&other, &away).unwrap();
    fs::remove_dir_all(&scene.job).unwrap();
    scene.kitchen(&["task", "retire", "job"]).exits(1).says("a disk that is away");
    scene.retire().ok();
    scene.kitchen(&["undo"]).ok();
    assert_eq!(scene.git_in_job(&["status", "--porcelain"]), "M  a.txt");
    fs::rename(&away, &other).unwrap();
    assert_eq!(scene.sandbox.git(&other, &["branch", "--show-current"]), "other");
}

#[test]
fn undo_leaves_a_moved_branch_and_an_occupied_folder_alone() {
    let scene = Scene::new();
    let head = scene.sandbox.commit(&scene.job, &[("c.txt", "mine\n")]);
    scene.retire().ok();
    scene.git(&["branch", "--force", "job", "main"]);
    write(scene.job.join("theirs.txt"), "x");
    scene.kitchen(&["undo"]).exits(1).says("something else is there");
    fs::remove_file(scene.job.join("theirs.txt")).unwrap();
    scene.kitchen(&["undo"]).ok().says("detached");
    assert_eq!(scene.git_in_job(&["rev-parse", "HEAD"]), head);
    assert_eq!(scene.git(&["rev-parse", "job"]), scene.git(&["rev-parse", "main"]));
}

#[test]
fn an_undo_that_fails_can_be_tried_again() {
    let scene = Scene::new();
    write(scene.job.join("draft.txt"), "draft\n");
    scene.retire().ok();
    let broken = scene.sandbox.home.join("broken");
    write(&broken, "");
    scene.sandbox.wrap_git(|git| {
        format!(r#"case "$*" in *cat-file*) [ -e {broken:?} ] && exit 1; esac; exec {git}"#)
    });
    scene.kitchen(&["undo"]).exits(1).says("cannot restore");
    fs::remove_file(broken).unwrap();
    scene.kitchen(&["undo"]).ok();
    assert_eq!(scene.git_in_job(&["status", "--short", "--branch"]), "## job\n?? draft.txt");
}

#[test]
fn a_second_attempt_finishes_a_removal_that_was_killed() {
    // Each is the git call after which kitchen dies, and whether it has also let go of git's record.
    for (call, is_forgotten) in
        [("update-ref refs/kitchen", false), ("update-ref -d", false), ("update-ref -d", true)]
    {
        let scene = Scene::new();
        write(scene.job.join("draft.txt"), "draft\n");
        write(scene.job.join(".env"), "PORT=1\n");
        let link = scene.sandbox.root.join("bin/git");
        let git = fs::read_link(&link).unwrap();
        fs::remove_file(&link).unwrap();
        let dying = format!(
            r#"'{}' "$@" || exit; case "$*" in *"{call}"*) kill -9 $PPID; esac"#,
            git.display()
        );
        scene.sandbox.program("git", &dying);
        assert_eq!(scene.retire().code, None, "{call}");
        fs::remove_file(&link).unwrap();
        symlink(git, link).unwrap();
        if is_forgotten {
            let trash = fs::read_dir(&scene.sandbox.root).unwrap().map(|it| it.unwrap().path());
            for path in trash.filter(|it| it.to_string_lossy().contains(".kitchen-removing")) {
                fs::remove_dir_all(path).unwrap();
            }
            let common = std::path::PathBuf::from(scene.git(&["rev-parse", "--absolute-git-dir"]));
            fs::create_dir_all(common.join("kitchen/forgotten")).unwrap();
            fs::rename(common.join("worktrees/job"), common.join("kitchen/forgotten/1")).unwrap();
        }

        if scene.git(&["worktree", "list"]).contains("/job") {
            scene.retire().ok();
        }
        assert!(!scene.job.exists() && !scene.has_branch("job"), "{call}");
        let mut names = fs::read_dir(&scene.sandbox.root).unwrap().map(|e| e.unwrap().file_name());
        assert!(!names.any(|name| name.to_string_lossy().contains("removing")), "{call}");
        scene.kitchen(&["undo"]).ok();
        assert_eq!(read(scene.job.join("draft.txt")), "draft\n");
        assert_eq!(read(scene.job.join(".env")), "PORT=1\n");
    }
}

#[test]
fn a_change_after_the_question_voids_the_answer() {
    let scene = Scene::new();
    let changes: [&dyn Fn(); 3] = [
        &|| write(scene.job.join("late.txt"), "x"),
        &|| drop(scene.sandbox.commit(&scene.job, &[])),
        &|| write(scene.job.join("build/late.bin"), vec![1; 5 << 20]),
    ];
    for change in changes {
        let mut terminal =
            Terminal::open(&scene.sandbox, &scene.repo, &["task", "retire", "job"], (200, 24));
        terminal.shows("[y/N]");
        change();
        terminal.press("y\r");
        terminal.shows("changed after you were asked");
        assert_eq!(terminal.exit_code(), 1);
        assert!(scene.job.exists());
    }
}
