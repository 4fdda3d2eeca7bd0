//! What a backup takes, refuses and pushes.

use std::fs;
use std::sync::Arc;

use serde_json::{Value, json};
use tiny_http::{Response, Server};

use super::{CONFIG, Machine, made_up_token, text};
use crate::support::{Sandbox, Terminal, write};

#[test]
fn it_is_off_until_configured() {
    let sandbox = Sandbox::new();
    sandbox.kitchen(&sandbox.root, &["backup"]).exits(2).says("[backup]");
    sandbox.kitchen(&sandbox.root, &["restore"]).exits(2).says("name the hub");
    sandbox.configure("[backup]\nhub = \"~/hub\"\nprivate = [\"~/.claude/hooks/mine\"]");
    sandbox.kitchen(&sandbox.root, &["backup"]).exits(2).says("start inside the config folder");
}

#[test]
fn each_file_goes_to_its_half_and_keys_go_to_neither() {
    let machine = Machine::new();
    for file in [
        "skills/pdf/SKILL.md",
        "skills/pdf/.env",
        "scripts/deploy.pem",
        "hooks/billing.sh",
        "workflows/acme-release.js",
        "agents/runner.md.1a2b3c.bak",
        "plans/today.md",
        "projects/-code-app/memory/MEMORY.md",
        "projects/-code-app/chat.jsonl",
        ".credentials.json",
        "history.jsonl",
    ] {
        write(machine.claude.join(file), "text\n");
    }
    write(machine.claude.join("skills/pdf/logo.png"), b"\x89PNG\0");
    for file in ["archive/app-1/x/ledger.md", "archive/app-1/x/ignored/notes.txt", "groq.key"] {
        write(machine.sandbox.kitchen_home.join(file), "text\n");
    }
    machine.backup(&["--dry-run"]).ok().says("2 files would change");
    assert!(machine.tracked(&machine.public).is_empty());

    machine.backup(&[]).ok().says(".env: it holds keys").says("logo.png: it is not text");
    assert_eq!(machine.tracked(&machine.public), ["rules/style.md", "skills/pdf/SKILL.md"]);
    let hub = [
        ".gitignore",
        "claude-config/hooks/billing.sh",
        "claude-config/plans/today.md",
        "claude-config/projects/-code-app/memory/MEMORY.md",
        "claude-config/workflows/acme-release.js",
        "kitchen-config/config.toml",
        "kitchen-data/archive/app-1/x/ledger.md",
        "kitchen-data/usage.jsonl",
        "manifest.json",
    ];
    assert_eq!(machine.tracked(&machine.hub), hub);
    assert_eq!(machine.backup(&[]).ok().stdout.matches("nothing new").count(), 2);

    fs::remove_dir_all(machine.claude.join("skills")).unwrap();
    machine.backup(&[]).ok();
    assert_eq!(machine.tracked(&machine.public), ["rules/style.md"]);
    assert_eq!(machine.sandbox.git(&machine.public, &["status", "--porcelain"]), "");
}

#[test]
fn the_settings_are_cleaned_for_each_half() {
    let machine = Machine::new();
    write(machine.claude.join("hooks/billing.sh"), "true\n");
    let hook = |file: &str| json!({"type": "command", "command": format!("{}/hooks/{file}", text(&machine.claude))});
    let settings = json!({
        "model": "opus",
        "apiKeyHelper": "pass show work",
        "env": {"MAX_MCP_OUTPUT_TOKENS": "10000", "SHOP_PASSWORD": "1234", "AWS_PROFILE": "work", "X": made_up_token()},
        "permissions": {"allow": ["Bash(ls)", "Bash(acme-cli *)", "Read(//home/pat/notes)"]},
        "hooks": {"Stop": [{"hooks": [hook("tidy.sh"), hook("billing.sh")]}], "PreToolUse": [{"matcher": "Bash", "hooks": [hook("billing.sh")]}]},
    });
    write(machine.claude.join("settings.json"), settings.to_string());
    machine.backup(&[]).ok();

    let read = |path| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap();
    let public = json!({
        "model": "opus",
        "env": {"MAX_MCP_OUTPUT_TOKENS": "10000"},
        "permissions": {"allow": ["Bash(ls)"]},
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "$HOME/.claude/hooks/tidy.sh"}]}]},
    });
    assert_eq!(read(machine.public.join("settings.json")), public);
    let mut private = settings;
    private["env"] = json!({"MAX_MCP_OUTPUT_TOKENS": "10000", "AWS_PROFILE": "work"});
    assert_eq!(read(machine.hub.join("claude-config/settings.json")), private);
    assert_eq!(
        read(machine.hub.join("manifest.json"))["recreate"],
        json!(["env.SHOP_PASSWORD in settings.json", "env.X in settings.json"])
    );
}

#[test]
fn a_finding_names_its_file_and_line_and_stops_both_commits() {
    let machine = Machine::new();
    let token = made_up_token();
    for (file, line, problem) in [
        ("commands/ship.md", "Ship it to ACME", "a client's name"),
        ("commands/ship.md", "cd /Users/pat/code", "a personal path"),
        ("commands/ship.md", r"cd C:\Users\pat", "a personal path"),
        ("commands/ship.md", text(&machine.claude), "a personal path"),
        ("commands/ship.md", &token, "a secret"),
        ("plans/today.md", &token, "a secret"),
    ] {
        write(machine.claude.join(file), format!("First\n{line}\n"));
        let said = machine.backup(&["--yes"]).exits(1).says(&format!("{file}:2: {problem}"));
        assert!(!said.stderr.contains(&token));
        assert!(
            machine.tracked(&machine.public).is_empty() && machine.tracked(&machine.hub).is_empty()
        );
        assert!(!machine.public.join("commands").exists());
        fs::remove_file(machine.claude.join(file)).unwrap();
    }
    write(
        machine.claude.join("commands/ship.md"),
        "See /home/you/code, src/home/page and https://example.com/home/x",
    );
    machine.backup(&[]).ok();

    machine.sandbox.configure(&format!("{CONFIG}\n[privacy]\ngitleaks = true"));
    machine.sandbox.program("gitleaks", "exit 2");
    machine.backup(&[]).exits(1).says("the secret scan could not run");
}

#[test]
fn what_was_staged_or_committed_by_hand_is_checked_too() {
    let machine = Machine::new();
    let git = |args: &[&str]| machine.sandbox.git(&machine.public, args);
    write(machine.public.join("README.md"), made_up_token());
    write(machine.public.join("stray.txt"), "");
    git(&["add", "."]);
    write(machine.public.join("README.md"), "Clean, and not staged");
    machine.backup(&["check"]).exits(1).says("README.md:1: a secret").says("stray.txt: outside");
    machine.backup(&["--yes"]).exits(1).says("README.md:1: a secret");

    git(&["rm", "--quiet", "--force", "stray.txt"]);
    git(&["commit", "--quiet", "-m", "Add a README"]);
    git(&["commit", "--quiet", "-am", "Take the token out"]);
    machine.backup(&["check"]).ok();
    machine.backup(&["--yes"]).exits(1).says("in a commit that is not pushed yet");
    assert!(!machine.has_pushed("agent-config"));
}

#[test]
fn it_replaces_neither_an_edit_in_the_checkout_nor_the_live_settings() {
    let machine = Machine::new();
    machine.backup(&[]).ok();
    write(machine.public.join("rules/style.md"), "Edited here");
    write(machine.claude.join("rules/style.md"), "Edited there");
    machine.backup(&[]).exits(1).says("commit or discard");
    assert_eq!(fs::read_to_string(machine.public.join("rules/style.md")).unwrap(), "Edited here");

    for (settings, why) in [
        ("public = \"~/.claude\"", "live settings"),
        ("public = \"~/x\"\nhub = \"~/x/hub\"", "must be outside"),
    ] {
        machine.sandbox.configure(&format!("[backup]\n{settings}"));
        machine.backup(&[]).exits(2).says(why);
    }
}

#[test]
fn a_push_needs_an_approval() {
    let machine = Machine::new();
    assert_eq!(machine.backup(&["--json"]).ok().json()["repositories"][0]["push"], "not_approved");
    assert!(!machine.has_pushed("agent-config") && !machine.has_pushed("hub"));

    let mut terminal =
        Terminal::open(&machine.sandbox, &machine.sandbox.root, &["backup"], (120, 24));
    terminal.shows("public: push 1 commit");
    terminal.press("n\r");
    terminal.shows("hub: push 1 commit");
    terminal.press("y\r");
    assert_eq!(terminal.exit_code(), 0);
    assert!(!machine.has_pushed("agent-config") && machine.has_pushed("hub"));
    machine.backup(&["--yes"]).ok().says("; pushed").says("its remote is up to date");
}

#[test]
fn a_hub_that_is_or_may_be_public_is_not_pushed() {
    let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
    let listener = server.clone();
    std::thread::spawn(move || {
        for request in listener.incoming_requests() {
            let status: u16 = request.url()[1..4].parse().unwrap();
            request.respond(Response::empty(status)).unwrap();
        }
    });
    let machine = Machine::new();
    // The address is the one that is judged, while pushes still reach the scratch remote.
    let with_address = |address: &str| {
        let rule = format!("url.{}.insteadOf", text(&machine.remote("hub")));
        machine.sandbox.git(&machine.hub, &["config", &rule, address]);
        machine.sandbox.git(&machine.hub, &["config", "remote.origin.url", address]);
        machine.backup(&["--yes"])
    };
    let answering = |status| format!("http://{}/{status}/hub.git", server.server_addr());
    machine.sandbox.program("gh", r#"echo '{"visibility": "PUBLIC"}'"#);
    for public in
        [&answering(200), "git@github.invalid:me/hub.git", text(&machine.remote("agent-config"))]
    {
        with_address(public).exits(1).says("is public");
        assert!(machine.tracked(&machine.hub).is_empty());
    }
    with_address(&answering(500)).exits(1).says("cannot tell");
    assert!(!machine.has_pushed("hub"));

    with_address(&answering(401)).ok();
    assert!(machine.has_pushed("hub"));
    machine.sandbox.configure(&format!("{CONFIG}hub_is_private = true"));
    with_address(&answering(500)).ok();
    with_address(&answering(200)).exits(1);
    server.unblock();
}
