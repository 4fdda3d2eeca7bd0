//! OpenCode, which reaches almost any provider and any local server.

pub(super) mod usage;

use serde_json::{Value, json};

use super::acp::{Habits, Preset};
use super::adapter::Product;
use super::assignment::{Assignment, Duty};
use super::launch::{Arguments, folder_in};
use super::station::Grammar;
use crate::model::Env;
use crate::model::access::Access;
use crate::system::process::Version;

const CONFIG_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";
/// An agent of our own, so that nothing set for the user's `build` agent widens a job.
const AGENT: &str = "kitchen";

pub(super) const PRESET: Preset = Preset {
    product: Product {
        name: "OpenCode",
        program: "opencode",
        package: "opencode-ai",
        oldest: Version(1, 19, 5),
        login_fix: "run `opencode auth login`, or set the provider's key",
    },
    prepare,
    access,
    habits: Habits::USUAL,
    grammar: Grammar {
        switches: &["-c", "--continue", "--fork", "--auto", "--mini", "--pure", "--print-logs"],
        lists: &[],
        once: &["-c", "--continue", "-s", "--session", "--fork", "--prompt"],
    },
    prompt_option: "--prompt",
    nesting_variables: &["OPENCODE", "OPENCODE_PID"],
};

fn prepare(args: &mut Arguments, model: &str, job: &Assignment, env: Env) -> Env {
    args.add(["acp"]);
    // It never asks unless told to, and leaves a denied tool out of its requests.
    let (edit, bash) = match job.duty {
        Duty::Work(_) => ("ask", "ask"),
        Duty::Plan(_) => ("deny", "ask"),
        Duty::Review(_) => ("deny", "deny"),
    };
    let permission = json!({
        "*": "deny", "read": "allow", "glob": "allow", "grep": "allow", "edit": edit, "bash": bash,
    });
    let theirs = env.text(CONFIG_VARIABLE).and_then(|text| serde_json::from_str(text).ok());
    let mut config = Value::Object(theirs.unwrap_or_default());
    // Titles and summaries would otherwise go to a small model of its own choosing.
    (config["model"], config["small_model"]) = (model.into(), model.into());
    (config["default_agent"], config["share"]) = (AGENT.into(), "disabled".into());
    config["agent"] = json!({
        AGENT: {"mode": "primary", "model": model, "permission": permission},
        "title": {"disable": true},
    });
    let patience = job.command_limit.as_millis().to_string();
    env.with(CONFIG_VARIABLE, config.to_string())
        // The folder's settings, plugins and AGENTS.md may be a worker's.
        .with("OPENCODE_DISABLE_PROJECT_CONFIG", "1")
        .with("OPENCODE_DISABLE_CLAUDE_CODE", "1")
        .with("OPENCODE_DISABLE_AUTOUPDATE", "1")
        .with("OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS", patience)
}

fn access(env: &Env) -> Access {
    let its = |variable, usual| folder_in(env, variable, usual).join("opencode");
    let config = its("XDG_CONFIG_HOME", ".config");
    let files = ["opencode.json", "opencode.jsonc", "config.json"].map(|name| config.join(name));
    Access {
        read: files.into_iter().chain(env.get("OPENCODE_CONFIG").map(Into::into)).collect(),
        // One database holds its logins and all of its conversations.
        write: vec![its("XDG_DATA_HOME", ".local/share")],
        ..Access::default()
    }
}
