//! `kitchen init`.

use serde_json::json;

use crate::support::{Sandbox, Terminal};

#[test]
fn it_proposes_from_the_projects_files_and_leaves_out_a_red_check() {
    let sandbox = Sandbox::new();
    for tool in ["cargo", "go", "python3", "make"] {
        sandbox.program(tool, "true");
    }
    sandbox.program("npm", r#"[ "$2" != lint ] || { echo 3 problems; exit 1; }"#);
    let package = json!({"scripts": {"test": "vitest", "lint": "eslint"}, "devDependencies": {"vitest": "1"}});
    let package = package.to_string();
    for (files, check) in [
        (vec![("Cargo.toml", "[workspace]")], "cargo test --workspace"),
        (vec![("package.json", &*package), ("package-lock.json", "{}")], "npm test"),
        (vec![("tests/test_a.py", "")], "python3 -m pytest -q"),
        (vec![("go.mod", "module a")], "go test ./..."),
        (vec![("Makefile", "build:\n\tcc a.c\ntest: build\n\t./a.out\n")], "make test"),
    ] {
        let repo = sandbox.repo(&format!("my {}", files[0].0.replace('/', "-")), &files);
        let outcome = sandbox.kitchen(&repo, &["init", "--yes", "--json"]).ok();
        let written: serde_json::Value =
            serde_json::from_slice(&std::fs::read(repo.join(".claude/director.json")).unwrap())
                .unwrap();
        assert_eq!(written["checks"], json!({"CHECK_SUITE": check}));
        assert_eq!(outcome.json()["class"], "client");
        assert_eq!(sandbox.git(&repo, &["worktree", "list"]).lines().count(), 1);
        if check == "npm test" {
            outcome.says("left out CHECK_LINT").says("3 problems");
            assert_eq!(written["setup"], "npm ci --ignore-scripts");
            assert!(written["allow"].as_array().unwrap().contains(&json!("npx vitest *")));
        }
    }
}

#[test]
fn it_writes_nothing_without_a_green_check_and_replaces_nothing_unasked() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("app", &[("README", "")]);
    let init = |args: &[&str]| sandbox.kitchen(&repo, &[&["init"], args].concat());
    init(&["--yes"]).exits(1).says("--check");
    init(&["--yes", "--check", "false"]).exits(1).says("no check is green");
    init(&["--check", "true"]).says("--yes");
    assert!(!repo.join(".claude").exists());
    init(&["--yes", "--check", "true"]).ok();
    init(&["--yes", "--check", "true"]).exits(1).says("--force");
}

#[test]
fn the_dashboard_offers_it_and_it_asks_whose_the_repository_is() {
    let sandbox = Sandbox::new();
    sandbox.program("make", "true");
    sandbox.configure("# mine\n");
    let repo = sandbox.repo("app", &[("Makefile", "test:\n")]);
    let terminal = Terminal::open(&sandbox, &repo, &[], (100, 30));
    for (question, answer) in [
        ("Run `kitchen init` now?", "y\r"),
        ("Run these on a scratch checkout", "y\r"),
        ("public, private or a client's", "Client\r"),
        ("The client's name", "Acme\r"),
    ] {
        terminal.shows(question);
        terminal.press(answer);
    }
    terminal.shows("Nothing is cooking");
    let config = std::fs::read_to_string(sandbox.kitchen_home.join("config.toml")).unwrap();
    assert!(config.contains("# mine") && config.contains(r#"client = "Acme""#), "{config}");
}
