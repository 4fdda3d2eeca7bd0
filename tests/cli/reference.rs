//! What is made from the command line's definition, the settings' types and the keymap.

use std::path::Path;
use std::process::Stdio;

use crate::support::{Outcome, Sandbox};

#[test]
fn the_published_schemas_are_current() {
    let sandbox = Sandbox::new();
    for name in ["config", "director", "plan", "verdict", "theme"] {
        let file = format!("assets/schemas/{name}.json");
        let published = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(&file));
        let printed = sandbox.kitchen(&sandbox.root, &["schema", name]).ok().stdout;
        assert!(
            published.is_ok_and(|it| it == printed),
            "run: cargo run -- schema {name} > {file}"
        );
    }
}

#[test]
fn completions_and_man_pages_know_the_commands() {
    let sandbox = Sandbox::new();
    let kitchen = |args: &[&str]| sandbox.kitchen(&sandbox.root, args).ok();
    for shell in ["bash", "zsh", "fish"] {
        kitchen(&["completions", shell]).says("prune-orphans");
    }
    kitchen(&["man"]).says(".TH kitchen 1").says(r"kitchen\-approve");
    kitchen(&["man", "--to", "pages"]);
    assert!(sandbox.root.join("pages/kitchen-runs-retry.1").exists());
    kitchen(&["--help"]).says("Runs:\n  run ").says("--json");
}

#[test]
fn output_to_a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new();
    for args in [&["completions", "bash"][..], &["man"], &["usage", "--json"], &["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.command("kitchen", &sandbox.root);
        let outcome = Outcome::from(
            command.args(args).stdout(writer).stderr(Stdio::piped()).output().unwrap(),
        );
        assert_eq!(outcome.ok().stderr, "", "{args:?}");
    }
}

#[test]
fn the_page_of_keys_is_the_keymap() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let first = "global move home station pane tile history card review run tasks worktrees usage";
    let files = std::fs::read_dir(root.join("assets/keymap")).unwrap().map(|it| it.unwrap().path());
    let mut sections: Vec<String> =
        files.map(|it| it.file_stem().unwrap().display().to_string()).collect();
    sections.sort_by_key(|name| {
        (first.split(' ').position(|it| it == name).unwrap_or(usize::MAX), name.clone())
    });
    let published = std::fs::read_to_string(root.join("docs/keys.md")).unwrap();
    let mut page = published.split("\n## ").next().unwrap().to_owned();
    for name in sections {
        let file =
            std::fs::read_to_string(root.join(format!("assets/keymap/{name}.json"))).unwrap();
        let section: serde_json::Value = serde_json::from_str(&file).unwrap();
        let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
        page += &format!(
            "\n## {}\n\n| Key | Does | In `[keys.{name}]` |\n|---|---|---|\n",
            text(&section["title"])
        );
        for entry in section["keys"].as_array().unwrap() {
            let keys = entry["on"].as_array().unwrap().iter().map(|key| format!("`{}`", text(key)));
            let scope = entry.get("anywhere").map_or("", |_| " (from any view)");
            let (keys, help) = (keys.collect::<Vec<_>>().join(" "), text(&entry["help"]));
            page += &format!("| {keys} | {help}{scope} | `{}` |\n", text(&entry["action"]));
        }
    }
    if std::env::var("INSTA_UPDATE").is_ok_and(|it| it == "always") {
        return std::fs::write(root.join("docs/keys.md"), page).unwrap();
    }
    assert!(published == page, "run: INSTA_UPDATE=always cargo test the_page_of_keys");
}
