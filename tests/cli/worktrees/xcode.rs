//! Xcode's build folders, in a DerivedData folder that the tests make.

use std::fs;
use std::path::{Path, PathBuf};

use super::Scene;
use crate::support::write;

/// Each folder is named for the place that it should be given.
fn derived_data(scene: &Scene) -> PathBuf {
    let (base, root) = (&scene.sandbox.root, scene.sandbox.home.join("dd"));
    scene.sandbox.configure("[tasks]\nderived_data = '~/dd'");
    let record = |name: &str, project: &Path| {
        fs::create_dir_all(root.join(name)).unwrap();
        let info = plist::Dictionary::from_iter([("WorkspacePath", project.to_str().unwrap())]);
        let (info, file) = (plist::Value::from(info), root.join(name).join("info.plist"));
        if name.contains("binary") { info.to_file_binary(file) } else { info.to_file_xml(file) }
            .unwrap();
    };
    for (name, folder) in
        [("main_checkout", "app"), ("linked_worktree", "job"), ("elsewhere", "job-2")]
    {
        let project = base.join(folder).join("App.xcodeproj");
        fs::create_dir_all(&project).unwrap();
        record(name, &project);
    }
    record("gone", &base.join("deleted/App.xcodeproj"));
    record("gone-binary", &base.join("deleted/App.xcworkspace"));
    record("disk_not_connected", Path::new("/Volumes/Unplugged for a test/App.xcodeproj"));
    std::os::unix::fs::symlink(base.join("unmounted"), base.join("link")).unwrap();
    record("disk_not_connected-link", &base.join("link/App.xcodeproj"));
    record("no_project-relative", Path::new("App.xcodeproj"));
    record("no_project-ModuleCache.noindex", &base.join("deleted/App.xcodeproj"));
    write(root.join("no_project-broken/info.plist"), "not a plist");
    write(root.join("no_project/Build/app"), "x");
    root
}

#[test]
fn folders_are_grouped_by_their_project_and_only_the_gone_are_pruned() {
    let scene = Scene::new();
    let root = derived_data(&scene);
    let count = || fs::read_dir(&root).unwrap().count();
    let folders = scene.kitchen(&["worktrees", "derived-data", "--json"]).ok().json();
    assert_eq!(folders.as_array().unwrap().len(), 11);
    for folder in folders.as_array().unwrap() {
        let name = folder["path"].as_str().unwrap().rsplit('/').next().unwrap();
        assert_eq!(folder["place"], name.split('-').next().unwrap());
    }
    scene
        .kitchen(&["worktrees", "prune-orphans"])
        .ok()
        .says("gone-binary")
        .says("Nothing was deleted");
    assert_eq!(count(), 11);
    scene.kitchen(&["worktrees", "prune-orphans", "--yes"]).ok();
    assert_eq!(count(), 9);
    assert!(!root.join("gone").exists() && !root.join("gone-binary").exists());
}

#[test]
fn a_retired_task_takes_its_build_folders_and_no_others() {
    let scene = Scene::new();
    let root = derived_data(&scene);
    let own = |folder| {
        PathBuf::from(scene.sandbox.kitchen(folder, &["worktrees", "dd-path"]).ok().stdout.trim())
    };
    let (jobs, mains) = (own(&scene.job), own(&scene.repo));
    [&jobs, &mains].iter().for_each(|folder| write(folder.join("Build/app"), "x"));
    scene.retire().ok().says("2 Xcode build folders");
    assert!(!jobs.exists() && !root.join("linked_worktree").exists());
    assert!(mains.starts_with(&root) && mains.exists() && root.join("elsewhere").exists());
}
