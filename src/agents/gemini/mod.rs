//! Gemini CLI.

pub(super) mod usage;

use super::acp::{Habits, Preset};
use super::adapter::Product;
use super::assignment::Assignment;
use super::launch::{Arguments, folder_in};
use super::station::Grammar;
use crate::model::Env;
use crate::model::access::Access;
use crate::system::process::Version;

#[rustfmt::skip]
const GRAMMAR: Grammar = Grammar {
    switches: &["-d", "--debug", "-s", "--sandbox", "-y", "--yolo", "--skip-trust", "--screen-reader"],
    lists: &[
        "-e", "--extensions", "--policy", "--admin-policy", "--allowed-mcp-server-names",
        "--allowed-tools", "--include-directories",
    ],
    once: &[
        "-i", "--prompt-interactive", "-r", "--resume", "--session-id", "--session-file", "-w",
        "--worktree",
    ],
};

pub(super) const PRESET: Preset = Preset {
    product: Product {
        name: "Gemini CLI",
        program: "gemini",
        package: "@google/gemini-cli",
        oldest: Version(0, 72, 0),
        login_fix: "run `gemini` and sign in, or set a valid GEMINI_API_KEY",
    },
    prepare,
    access,
    habits: Habits::USUAL,
    grammar: GRAMMAR,
    prompt_option: "--prompt-interactive",
    nesting_variables: &["GEMINI_CLI"],
};

fn prepare(args: &mut Arguments, model: &str, _: &Assignment, env: Env) -> Env {
    args.add(["--acp", "--model", model, "--approval-mode", "default", "--extensions", "none"]);
    // In a folder that it does not trust, it loads no settings, hooks, GEMINI.md or MCP servers.
    env.with("GEMINI_CLI_TRUST_WORKSPACE", "false")
}

fn access(env: &Env) -> Access {
    let home = folder_in(env, "GEMINI_CLI_HOME", "").join(".gemini");
    let within = |names: &[&str]| names.iter().map(|name| home.join(name)).collect();
    Access {
        read: within(&["settings.json", ".env"]),
        write: within(&["tmp"]),
        logins: within(&["oauth_creds.json", "google_accounts.json"]),
        nests: false,
    }
}
