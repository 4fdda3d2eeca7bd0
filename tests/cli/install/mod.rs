//! The brigade: installing it, its hooks, the drift check and the doctor.

mod doctor;
mod drift;
mod files;
mod guards;
mod real_agent;
mod settings;
mod texts;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Outcome, Sandbox, write};

const LEDGER: &str = "# Task ledger — retry\n\n## Goal\nUploads survive a dropped connection\n\n\
    ## Decisions\n- Back off, because the server limits the rate\n\n## Next step\nWrite the test\n";

pub fn install(sandbox: &Sandbox, options: &[&str]) -> Outcome {
    sandbox.kitchen(&sandbox.root, &[&["install", "--yes"], options].concat())
}

fn uninstall(sandbox: &Sandbox) -> Outcome {
    sandbox.kitchen(&sandbox.root, &["uninstall", "--yes"])
}

fn claude_file(sandbox: &Sandbox, path: &str) -> PathBuf {
    sandbox.home.join(".claude").join(path)
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn edit_json(path: &Path, edit: impl FnOnce(&mut Value)) {
    let mut value = read_json(path);
    edit(&mut value);
    write(path, format!("{value:#}\n"));
}

/// Every file, link and folder under `root`, with what it holds.
pub fn tree(root: &Path) -> BTreeMap<PathBuf, String> {
    let entries = walkdir::WalkDir::new(root).into_iter().map(Result::unwrap);
    let describe = |path: &Path| match (fs::read_link(path), fs::read(path)) {
        (Ok(target), _) => format!("link to {}", target.display()),
        (_, Ok(bytes)) => bytes.escape_ascii().to_string(),
        _ => "folder".to_owned(),
    };
    entries
        .map(|entry| (entry.path().strip_prefix(root).unwrap().to_owned(), describe(entry.path())))
        .collect()
}

/// A repository, and a linked worktree with a ledger.
fn repo_with_task(sandbox: &Sandbox) -> (PathBuf, PathBuf) {
    let repo = sandbox.repo("app", &[("src/main.c", ""), (".gitignore", ".claude/ledger.md\n")]);
    let worktree = sandbox.root.join("trees/retry");
    sandbox.git(&repo, &["worktree", "add", "--quiet", "-b", "retry", worktree.to_str().unwrap()]);
    write(worktree.join(".claude/ledger.md"), LEDGER);
    (repo, worktree)
}
