//! `kitchen worktrees prune`.

use std::os::unix::fs::symlink;

use super::Scene;
use crate::support::write;

#[test]
fn build_folders_are_listed_first_and_deleted_only_with_yes() {
    let scene = Scene::new();
    scene.sandbox.configure("[tasks]\nbuild_folders = ['vendor']");
    write(scene.job.join(".pytest_cache/.gitignore"), "*");
    let going = ["target/app", "web/build/app.js", ".pytest_cache/v", "vendor/lib"];
    let staying =
        [".env", ".claude/ledger.md", "node_modules/x/build/a", "Pods/build/a", ".claude/build/a"];
    going.iter().chain(&staying).for_each(|file| write(scene.job.join(file), "x"));

    scene
        .kitchen(&["worktrees", "prune", "job"])
        .ok()
        .says("web/build")
        .says("Nothing was deleted");
    assert!(going.iter().all(|file| scene.job.join(file).exists()));
    scene.kitchen(&["worktrees", "prune", "job", "--yes"]).ok().says("Freed");
    going.iter().for_each(|file| assert!(!scene.job.join(file).exists(), "{file}"));
    staying.iter().for_each(|file| assert!(scene.job.join(file).exists(), "{file}"));
}

#[test]
fn a_folder_with_tracked_files_or_handwork_is_kept() {
    let scene = Scene::new();
    let files = ["build/script.sh", "build/made.o", "dist/handwork.txt", "deploy/out/.env"];
    files.iter().for_each(|file| write(scene.job.join(file), "x"));
    scene.git_in_job(&["add", "--force", "build/script.sh"]);
    scene.git_in_job(&["commit", "--quiet", "-m", "Add a script"]);
    scene.kitchen(&["worktrees", "prune", "job", "--yes"]).ok().says("No build folders");
    files.iter().for_each(|file| assert!(scene.job.join(file).exists(), "{file}"));
}

#[test]
fn links_targets_and_whatever_is_nested_are_kept() {
    let scene = Scene::new();
    let outside = scene.sandbox.root.join("outside");
    write(outside.join("precious"), "x");
    symlink(&outside, scene.job.join("target")).unwrap();
    write(scene.job.join("a/build/made.o"), "x");
    symlink(&outside, scene.job.join("a/build/link")).unwrap();
    let nested = scene.sandbox.repo("job/b/build/clone", &[("x", "x")]);
    write(scene.job.join("c/build/node_modules/x"), "x");

    let pruned = scene.kitchen(&["worktrees", "prune", "job", "--yes"]).ok();
    pruned.says("target: it is a link").says("it holds a repository").says("it holds node_modules");
    assert!(!scene.job.join("a/build").exists());
    assert!(outside.join("precious").exists() && nested.join("x").exists());
}
