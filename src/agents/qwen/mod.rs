//! Qwen Code.

pub(super) mod usage;

use std::path::Path;

use super::acp::{Habits, Preset};
use super::adapter::Product;
use super::assignment::{Assignment, Duty};
use super::launch::{Arguments, folder_in};
use super::station::Grammar;
use crate::model::Env;
use crate::model::access::Access;
use crate::system::process::Version;

/// Tools that no job needs, whose descriptions go out with every request.
const SPARE_TOOLS: &str = "agent,ask_user_question,enter_plan_mode,exit_plan_mode,get_goal,\
    list_agents,notebook_edit,skill,tool_call,tool_search,update_goal,web_fetch";

/// A suggestion for what to type next sends the whole conversation again, and is in no log.
const DEFAULTS: &str = r#"{"ui": {"enableFollowupSuggestions": false}}"#;
const DEFAULTS_VARIABLE: &str = "QWEN_CODE_SYSTEM_DEFAULTS_PATH";
const DEFAULTS_FILE: &str = "/etc/qwen-code/system-defaults.json";

#[rustfmt::skip]
const GRAMMAR: Grammar = Grammar {
    switches: &[
        "-c", "--continue", "--fork-session", "-d", "--debug", "-s", "--sandbox", "-y", "--yolo",
        "--bare", "--safe-mode", "--screen-reader",
    ],
    lists: &[
        "-e", "--extensions", "--allowed-mcp-server-names", "--allowed-tools", "--core-tools",
        "--exclude-tools", "--include-directories", "--add-dir", "--fallback-model",
    ],
    once: &[
        "-c", "--continue", "--fork-session", "-i", "--prompt-interactive", "-r", "--resume",
        "--session-id", "--worktree",
    ],
};

pub(super) const PRESET: Preset = Preset {
    product: Product {
        name: "Qwen Code",
        program: "qwen",
        package: "@qwen-code/qwen-code",
        oldest: Version(0, 24, 4),
        login_fix: "run `qwen` and sign in, or set OPENAI_API_KEY and OPENAI_BASE_URL",
    },
    prepare,
    access,
    habits: Habits::USUAL,
    grammar: GRAMMAR,
    prompt_option: "--prompt-interactive",
    nesting_variables: &["QWEN_CODE"],
};

fn prepare(args: &mut Arguments, model: &str, job: &Assignment, env: Env) -> Env {
    // Safe mode loads no context files, hooks, extensions, skills or MCP servers.
    args.add(["--acp", "--model", model, "--approval-mode", "default", "--safe-mode"]);
    let withheld = match job.duty {
        Duty::Work(_) => "",
        Duty::Plan(_) => ",edit,write_file",
        Duty::Review(_) => ",edit,write_file,run_shell_command",
    };
    args.option("--exclude-tools", Some(format!("{SPARE_TOOLS}{withheld}")));
    // It takes the other two OPENAI variables for a login only beside this one.
    let env = env.with("OPENAI_MODEL", model);
    // A company's own defaults are not to be displaced.
    let has_defaults = env.get(DEFAULTS_VARIABLE).is_some() || Path::new(DEFAULTS_FILE).exists();
    match job.write("defaults.json", DEFAULTS) {
        Ok(file) if !has_defaults => env.with(DEFAULTS_VARIABLE, file),
        _ => env,
    }
}

fn access(env: &Env) -> Access {
    let home = folder_in(env, "QWEN_HOME", ".qwen");
    let within = |names: &[&str]| names.iter().map(|name| home.join(name)).collect();
    Access {
        read: within(&["settings.json", ".env"]),
        write: within(&["projects"]),
        logins: within(&["oauth_creds.json"]),
        nests: false,
    }
}
