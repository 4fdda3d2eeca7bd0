//! What is made from the command line's definition and the settings' types.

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
