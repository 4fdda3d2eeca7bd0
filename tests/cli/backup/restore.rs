//! Restoring onto another machine.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{CONFIG, Machine, text};
use crate::install::{install, tree};
use crate::support::{Outcome, Sandbox, write};

fn restore(sandbox: &Sandbox, hub: &Path, options: &[&str]) -> Outcome {
    sandbox.kitchen(&sandbox.root, &[&["restore", text(hub)], options].concat())
}

/// A hub that was written by hand.
fn hub_with(sandbox: &Sandbox, repositories: Value, files: &[(&str, &str)]) -> PathBuf {
    let manifest = json!({"format": 1, "home": "/home/old", "workspace": "~/code", "repositories": repositories, "recreate": []});
    sandbox.repo("hand-made", &[&[("manifest.json", &*manifest.to_string())], files].concat())
}

/// Gives the panel one item on which it agreed, and one on which it did not.
fn seed_panel(sandbox: &Sandbox) {
    let lineup = sandbox.kitchen(&sandbox.root, &["panel", "--json"]).ok().json()["edition"].take();
    let tasting = |run: u32, senior: &str| {
        let answer = json!({"state": "given", "verdict": "pass", "blocking": []});
        let tokens = json!({"input_tokens": 1, "output_tokens": 1, "cache_creation_tokens": 0, "cache_read_tokens": 0});
        let seat = |name, answer| json!({"name": name, "model": "m", "edition": "e", "answer": answer, "latency_ms": 1, "tokens": tokens});
        json!({
            "repo": "/code/app", "run": run, "item": "dates", "commit": "a".repeat(40), "at": "2026-09-14T10:00:00Z",
            "lineup": lineup, "quorum": 1, "experts": [seat("local", answer)], "jev": seat("jev", json!({"state": "not_asked", "reason": "off"})),
            "senior": {"verdict": senior, "blocking": []}, "decided": false, "marked_wrong": false,
        })
    };
    let record = json!({"format": 1, "tastings": [tasting(1, "pass"), tasting(2, "revise")], "appointments": []});
    let hub = hub_with(sandbox, json!([]), &[("kitchen-data/panel.json", &record.to_string())]);
    restore(sandbox, &hub, &["--yes"]).ok();
}

fn project(home: &Path) -> PathBuf {
    let name = text(&home.join("code/app")).replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    home.join(".claude/projects").join(name)
}

#[test]
fn an_empty_home_gets_the_same_files_usage_and_scoreboard() {
    let machine = Machine::new();
    let (old, new) = (&machine.sandbox, Sandbox::new());
    install(old, &[]).ok();
    let expert = "[[experts]]\nname = \"local\"\nprovider = \"ollama\"\nmodel = \"m\"\nkey_env = \"LOCAL_KEY\"\n";
    old.configure(&format!("{CONFIG}{expert}"));
    seed_panel(old);
    for file in ["hooks/billing.sh", "scripts/tidy.sh", "plans/today.md", "skills/pdf/SKILL.md"] {
        write(machine.claude.join(file), format!("{file}\r\n"));
    }
    fs::set_permissions(machine.claude.join("scripts/tidy.sh"), fs::Permissions::from_mode(0o755))
        .unwrap();
    let records = ["config.toml", "archive/app-1/x/ledger.md", "summaries/2026-09/Acme.md"];
    records[1..].iter().for_each(|file| write(old.kitchen_home.join(file), file));
    write(project(&old.home).join("memory/MEMORY.md"), "Remember");
    let usage = json!({"input_tokens": 1200, "output_tokens": 34});
    let message = json!({"id": "m1", "model": "claude-sonnet-4-6", "stop_reason": "end_turn", "usage": usage});
    let reply = json!({"type": "assistant", "timestamp": "2026-09-14T10:00:00Z", "sessionId": "s", "requestId": "r1", "cwd": "/code/app", "message": message});
    write(project(&old.home).join("s.jsonl"), format!("{reply}\n"));

    let upstream = old.repo("upstream", &[("main.c", "int main;")]);
    old.git(
        &old.root,
        &["clone", "--quiet", text(&upstream), text(&old.home.join("code/team/app"))],
    );
    old.git(
        &old.home.join("code/team/app"),
        &["remote", "add", "fork", "https://me:hunter2@git.invalid/app"],
    );
    write(old.home.join("code/team/app/.env"), "A=1");
    old.repo("home/code/sketch", &[]);
    machine.backup(&["--yes"]).ok().says("local-only sketch");

    let empty = tree(&new.root);
    restore(&new, &machine.remote("hub"), &["--dry-run"])
        .ok()
        .says("create ~/.claude/plans/today.md");
    restore(&new, &machine.remote("hub"), &[]).exits(2).says("--yes");
    assert_eq!(tree(&new.root), empty);
    let said = restore(&new, &machine.remote("hub"), &["--yes"])
        .ok()
        .says("sketch (it is local-only")
        .stdout;
    let by_hand = said.split_once("Recreate these by hand").unwrap().1;
    assert!(
        ["claude auth login", "LOCAL_KEY", "~/code/team/app/.env"]
            .iter()
            .all(|key| by_hand.contains(key)),
        "{by_hand}"
    );

    let config_of = |home: &Path| {
        Vec::from_iter(
            tree(&home.join(".claude"))
                .into_iter()
                .filter(|(path, _)| !path.starts_with("projects")),
        )
    };
    assert_eq!(config_of(&new.home), config_of(&old.home));
    assert_eq!(fs::read(project(&new.home).join("memory/MEMORY.md")).unwrap(), b"Remember");
    assert_ne!(
        new.home.join(".claude/scripts/tidy.sh").metadata().unwrap().permissions().mode() & 0o100,
        0
    );
    for file in records {
        assert_eq!(
            fs::read(new.kitchen_home.join(file)).unwrap(),
            fs::read(old.kitchen_home.join(file)).unwrap()
        );
    }
    assert!(new.home.join("code/team/app/main.c").exists());
    assert_eq!(
        new.git(&new.home.join("code/team/app"), &["remote", "get-url", "fork"]),
        "https://git.invalid/app"
    );
    let ask = |sandbox: &Sandbox, command| {
        sandbox.kitchen(&sandbox.root, &[command, "--json"]).ok().json()
    };
    assert_eq!(ask(&new, "usage")["totals"], ask(old, "usage")["totals"]);
    assert_eq!(ask(&new, "panel"), ask(old, "panel"));
    assert_eq!(ask(&new, "panel")["scored"], 2);

    let again = new.kitchen(&new.root, &["restore", "--yes", "--json"]).ok().json();
    assert_eq!((&again["changes"], &again["clones"]), (&json!([]), &json!([])));
    assert_eq!(ask(&new, "usage")["totals"]["input_tokens"], 1200);
    install(&new, &[]).ok();
    new.kitchen(&new.root, &["backup", "--yes"]).ok();
}

#[test]
fn what_it_replaces_is_kept_and_can_be_put_back() {
    let sandbox = Sandbox::new();
    let files = [
        ("claude-config/settings.json", r#"{"apiKeyHelper": "/home/old/key.sh"}"#),
        ("claude-config/rules/a.md", "theirs"),
        ("claude-config/rules/b.md", "theirs"),
    ];
    let hub = hub_with(&sandbox, json!([]), &files);
    let claude = sandbox.home.join(".claude");
    write(claude.join("settings.json"), "{}");

    let copies = restore(&sandbox, &hub, &["--yes", "--json"]).ok().json()["copies"].take();
    assert_eq!(
        fs::read(Path::new(copies.as_str().unwrap()).join(".claude/settings.json")).unwrap(),
        b"{}"
    );
    assert!(
        fs::read_to_string(claude.join("settings.json"))
            .unwrap()
            .contains(text(&sandbox.home.join("key.sh")))
    );

    write(claude.join("rules/b.md"), "edited since");
    sandbox
        .kitchen(&sandbox.root, &["restore", "--undo", "--yes"])
        .ok()
        .says("keep   ~/.claude/rules/b.md");
    assert_eq!(fs::read(claude.join("settings.json")).unwrap(), b"{}");
    assert!(!claude.join("rules/a.md").exists() && claude.join("rules/b.md").exists());
    sandbox.kitchen(&sandbox.root, &["restore", "--undo", "--yes"]).exits(1);
}

#[test]
fn it_writes_nowhere_outside_its_targets() {
    let sandbox = Sandbox::new();
    let outside = sandbox.root.join("outside");
    write(outside.join("kept"), "");
    let upstream = sandbox.repo("upstream", &[]);
    symlink(&outside, upstream.join("link")).unwrap();
    sandbox.git(&upstream, &["add", "link"]);
    sandbox.commit(&upstream, &[]);
    let at = |path: &str, url: &Path| json!({"path": path, "remotes": {"origin": url}, "local_only": false});
    let paths = [
        "../../outside/a",
        text(&outside.join("b")),
        "app",
        "app/link/c",
        "app/.git/hooks",
        "taken",
    ]
    .map(|path| at(path, &upstream));
    let repositories =
        Value::from_iter([at("absent", &sandbox.root.join("absent"))].into_iter().chain(paths));
    let hub = hub_with(
        &sandbox,
        repositories,
        &[("claude-config/agents/a.md", ""), ("claude-config/.credentials.json", "")],
    );
    write(sandbox.home.join("code/taken/mine"), "");
    fs::create_dir(sandbox.home.join(".claude")).unwrap();
    symlink(&outside, sandbox.home.join(".claude/agents")).unwrap();

    let before = tree(&outside);
    let report = restore(&sandbox, &hub, &["--yes", "--json"]).exits(1).json();
    assert_eq!(tree(&outside), before);
    assert_eq!(
        (report["skipped"].as_array().unwrap().len(), report["failed"].as_array().unwrap().len()),
        (6, 2),
        "{report:#}"
    );
    assert!(
        sandbox.home.join("code/app/.git").exists()
            && !sandbox.home.join(".claude/.credentials.json").exists()
    );

    let manifest = fs::read_to_string(hub.join("manifest.json")).unwrap();
    sandbox.commit(&hub, &[("manifest.json", &manifest.replace("~/code", text(&outside)))]);
    restore(&sandbox, &hub, &["--yes"]).exits(1).says("--workspace");
}

#[test]
fn a_public_half_that_never_left_the_old_machine_does_not_stop_the_rest() {
    let (machine, new) = (Machine::new(), Sandbox::new());
    machine.sandbox.git(&machine.public, &["remote", "remove", "origin"]);
    write(machine.claude.join("plans/today.md"), "Ship.");
    machine.backup(&["--yes"]).ok();
    restore(&new, &machine.remote("hub"), &["--yes"]).ok().says("agent-config (it is local-only");
    assert_eq!(fs::read_to_string(new.home.join(".claude/plans/today.md")).unwrap(), "Ship.");
}
