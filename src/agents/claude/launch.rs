//! Claude Code's command line, settings and environment for a job.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::events::Events;
use super::hook_line;
use crate::agents::Agent;
use crate::agents::Leave;
use crate::agents::assignment::{Assignment, Duty};
use crate::agents::launch::{Arguments, Launch, Talk, folder_in};
use crate::model::Env;
use crate::model::access::Access;
use crate::model::config::document;
use crate::model::config::roles::Effort;
use crate::system::disk::{self, DiskError};

const TURN_LIMIT: &str = "200";
/// What a worker needs in order to commit, and to take back a change.
const GIT_COMMANDS: [&str; 5] =
    ["git add *", "git commit *", "git rm *", "git mv *", "git restore *"];
/// The user's settings by which Claude Code logs in, or reaches a company's gateway.
#[rustfmt::skip]
const LOGIN_SETTINGS: [&str; 7] = [
    "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper",
    "forceLoginMethod", "forceLoginOrgUUID",
];
/// It would beat `--effort`.
const EFFORT_VARIABLE: &str = "CLAUDE_CODE_EFFORT_LEVEL";
/// A longer folder name is cut, and given a hash that only Claude Code can work out.
const PROJECT_NAME_LIMIT: usize = 200;

pub fn of(agent: &Agent, job: &Assignment, env: Env) -> Result<Launch, DiskError> {
    let config = folder_in(&env, "CLAUDE_CONFIG_DIR", ".claude");
    let ours = variables(job);
    let is_ours = |name: &str| {
        ours.iter().any(|(ours, _)| *ours == name)
            || ["KITCHEN_", "GIT_CONFIG", EFFORT_VARIABLE].iter().any(|it| name.starts_with(it))
    };
    let mut settings = login_settings(&config.join("settings.json"), is_ours);

    let mut args = Arguments::default();
    args.add(["-p", "--output-format", "stream-json", "--verbose", "--model", agent.label()]);
    args.option("--effort", agent.effort.map(Effort::name)).option("--resume", job.resume);
    // Rounded up, so that an agent that stops here has really reached the budget.
    let allowance = format!("{:.6}", job.allowance.max(0.0) + 1e-6);
    args.add(["--max-turns", TURN_LIMIT, "--max-budget-usd", &allowance]);
    // With no settings loaded, no hook of the repository's runs and no rule of the user's widens this.
    args.add(["--setting-sources", "", "--strict-mcp-config"]);
    // Every worktree then has the same system prompt, which the cache keeps.
    args.add(["--exclude-dynamic-system-prompt-sections"]);
    let preamble = job.preamble.map(|text| job.write("preamble.md", text)).transpose()?;
    args.option("--append-system-prompt-file", preamble);
    match &job.duty {
        // `dontAsk` still lets Bash run what only reads, such as `git log`, which a reviewer must not.
        Duty::Plan(_) => {
            args.add(["--permission-mode", "dontAsk", "--tools", "Read,Glob,Grep,Bash"])
        }
        Duty::Review(_) => args.add(["--permission-mode", "dontAsk", "--tools", "Read,Glob,Grep"]),
        Duty::Work(commands) => {
            settings.extend(worker_settings(job, commands)?);
            args.add(["--permission-mode", "acceptEdits", "--permission-prompts", "none"]);
            args.add(["--tools", "Bash,Read,Edit,Write,Glob,Grep"]);
            args.add(["--disallowedTools", "Bash(git push *)"])
        }
    };
    args.option("--json-schema", job.duty.form().map(|form| form.schema.to_string()));
    // In a file, since anyone can read a command line and these may hold a key.
    args.option(
        "--settings",
        Some(job.write("settings.json", &Value::from(settings).to_string())?),
    );

    let access = access(&config, &env, job);
    let env = env.without([EFFORT_VARIABLE]);
    let env = ours.into_iter().fold(env, |env, (name, value)| env.with(name, value));
    Ok(Launch { argv: args.0, env, access, talk: Talk::Pipes(Box::new(Events::new(job.prompt))) })
}

fn variables(job: &Assignment) -> Vec<(&'static str, String)> {
    let switches = [
        // Memory is shared by all of a repository's worktrees, and git instructions quote recent commits.
        "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
        "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS",
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS",
        // Otherwise `@path` in a diff or a check's output sends that file, from anywhere on the disk.
        "CLAUDE_CODE_DISABLE_ATTACHMENTS",
    ];
    let patience = job.command_limit.as_millis().to_string();
    let limits =
        ["BASH_DEFAULT_TIMEOUT_MS", "BASH_MAX_TIMEOUT_MS"].map(|it| (it, patience.clone()));
    let offline = job.confined.as_ref().and_then(|confined| confined.offline_shell.as_ref());
    let offline = offline.map(|shell| ("CLAUDE_CODE_SHELL_PREFIX", shell.display().to_string()));
    switches.map(|name| (name, "1".to_owned())).into_iter().chain(limits).chain(offline).collect()
}

/// What the user's settings say about logging in. One field of the wrong type would void all of
/// ours, so only text is passed on. Claude Code ignores a file that it cannot read, and so does this.
fn login_settings(file: &Path, is_ours: impl Fn(&str) -> bool) -> Map<String, Value> {
    let text = disk::read_text(file, document::SIZE_LIMIT).unwrap_or_default();
    let theirs: Value = serde_json::from_str(&text).unwrap_or_default();
    let texts = |field: &str| -> Map<String, Value> {
        let as_text = |(name, value): (&String, &Value)| match value {
            Value::String(_) => Some((name.clone(), value.clone())),
            Value::Number(_) | Value::Bool(_) => Some((name.clone(), value.to_string().into())),
            _ => None,
        };
        let entries = theirs[field].as_object().into_iter().flatten();
        entries.filter(|(name, _)| !is_ours(name)).filter_map(as_text).collect()
    };
    let logins = LOGIN_SETTINGS.into_iter().filter(|name| theirs[name].is_string());
    let logins = logins.map(|name| (name.to_owned(), theirs[name].clone()));
    logins.chain(["env", "modelOverrides"].map(|it| (it.to_owned(), texts(it).into()))).collect()
}

/// Rules allow the item's own commands. Whatever else would prompt goes to `kitchen hook permit`,
/// which alone can allow a subshell, or a file that Claude Code protects.
///
/// The rules are not left to the hook, since a company's policy can switch hooks off.
fn worker_settings(
    job: &Assignment,
    commands: &[String],
) -> Result<[(String, Value); 2], DiskError> {
    let allow: Vec<String> = if job.confined.is_some() {
        vec!["Bash".to_owned()]
    } else {
        let commands = commands.iter().flat_map(|command| parts(command));
        GIT_COMMANDS.into_iter().chain(commands).map(rule).collect()
    };
    let leave = job.write("leave.json", &json!(Leave::of(job)).to_string())?;
    let command = hook_line(job.kitchen, &["permit", &leave.to_string_lossy()]);
    let hooks =
        json!({"PermissionRequest": [{"hooks": [{"type": "command", "command": command}]}]});
    Ok([("permissions".to_owned(), json!({"allow": allow})), ("hooks".to_owned(), hooks)])
}

/// A command line and each command in it, since each must be allowed by itself.
fn parts(line: &str) -> impl Iterator<Item = &str> {
    let parts = line.split("&&").flat_map(|part| part.split([';', '|', '\n'])).map(str::trim);
    std::iter::once(line).chain(parts.filter(move |part| !part.is_empty() && *part != line))
}

/// An allow rule, which an unescaped parenthesis would end early.
fn rule(command: &str) -> String {
    format!("Bash({})", command.replace('\\', "\\\\").replace('(', "\\(").replace(')', "\\)"))
}

/// The name that Claude Code gives a folder under `projects`.
pub fn project_name(folder: &Path) -> String {
    folder.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}

fn access(config: &Path, env: &Env, job: &Assignment) -> Access {
    let project = project_name(job.folder);
    let transcripts =
        (project.len() <= PROJECT_NAME_LIMIT).then(|| config.join("projects").join(project));
    let state = folder_in(env, "CLAUDE_CONFIG_DIR", "").join(".claude.json");
    Access {
        read: vec![job.kitchen.to_owned(), state],
        write: transcripts.into_iter().collect(),
        logins: vec![config.join(".credentials.json")],
        nests: job.confined.as_ref().is_some_and(|it| it.offline_shell.is_some()),
    }
}
