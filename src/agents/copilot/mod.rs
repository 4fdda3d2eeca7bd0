//! GitHub's Copilot CLI.

pub(super) mod usage;

use serde_json::Value;

use super::acp::{Habits, Preset};
use super::adapter::Product;
use super::assignment::{Assignment, Duty};
use super::launch::{Arguments, folder_in};
use super::station::Grammar;
use crate::model::Env;
use crate::model::access::Access;
use crate::model::config::document;
use crate::system::disk;
use crate::system::process::Version;

const READING: [&str; 4] = ["view", "grep", "rg", "glob"];
const RUNNING: [&str; 3] = ["bash", "read_bash", "stop_bash"];
const EDITING: [&str; 3] = ["create", "edit", "apply_patch"];

#[rustfmt::skip]
const GRAMMAR: Grammar = Grammar {
    switches: &[
        "--continue", "--allow-all", "--allow-all-tools", "--allow-all-paths", "--allow-all-urls",
        "--yolo", "--autopilot", "--plan", "--experimental", "--banner", "--screen-reader",
    ],
    lists: &[
        "--allow-tool", "--deny-tool", "--allow-url", "--deny-url", "--available-tools",
        "--excluded-tools", "--secret-env-vars",
    ],
    once: &["--continue", "-i", "--interactive", "-r", "--resume", "--session-id", "--worktree"],
};

pub(super) const PRESET: Preset = Preset {
    product: Product {
        name: "Copilot CLI",
        program: "copilot",
        package: "@github/copilot",
        oldest: Version(1, 0, 102),
        login_fix: "run `copilot login`, or set a valid COPILOT_PROVIDER_API_KEY",
    },
    prepare,
    access,
    habits: Habits { counts_so_far: true, speaks_for_itself: true },
    grammar: GRAMMAR,
    prompt_option: "--interactive",
    nesting_variables: &["COPILOT_CLI"],
};

fn prepare(args: &mut Arguments, model: &str, job: &Assignment, env: Env) -> Env {
    args.add(["--acp", "--model", model, "--no-auto-update", "--no-remote-export"]);
    // Version 1.0.102 loads the folder's AGENTS.md all the same.
    args.add(["--no-custom-instructions", "--no-ask-user", "--disable-builtin-mcps"]);
    let servers = folder_in(&env, "COPILOT_HOME", ".copilot").join("mcp-config.json");
    let servers = disk::read_text(&servers, document::SIZE_LIMIT).unwrap_or_default();
    let servers: Value = serde_json::from_str(&servers).unwrap_or_default();
    let names = servers["mcpServers"].as_object().into_iter().flat_map(|servers| servers.keys());
    args.add(names.map(|name| format!("--disable-mcp-server={name}")));
    args.add(["--available-tools"]).add(READING);
    match job.duty {
        Duty::Work(_) => args.add(RUNNING).add(EDITING),
        Duty::Plan(_) => args.add(RUNNING),
        Duty::Review(_) => args,
    };
    env.without(["COPILOT_ALLOW_ALL"])
}

fn access(env: &Env) -> Access {
    let home = folder_in(env, "COPILOT_HOME", ".copilot");
    Access {
        read: vec![home.join("settings.json")],
        write: vec![home.join("session-state")],
        logins: vec![home.join("config.json")],
        nests: false,
    }
}
