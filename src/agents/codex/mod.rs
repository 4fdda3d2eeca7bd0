//! The Codex CLI: `codex exec` for a run, and its own screen in a station.

pub(super) mod events;
mod station;
pub(super) mod usage;

use std::path::Path;
use std::time::SystemTime;

use events::Events;
use serde_json::{Value, json};

use super::Agent;
use super::adapter::{Adapter, DefaultModel, Nature, Product};
use super::assignment::{Assignment, Duty};
use super::launch::{Arguments, Launch, Talk, folder_in};
use super::ready::{Login, Probe, gist};
use super::station::{Seat, SeatError};
use super::trouble::Speaker;
use crate::model::Env;
use crate::model::access::Access;
use crate::model::config::roles::Effort;
use crate::model::config::{Home, document};
use crate::model::station::AgentReport;
use crate::system::disk::{self, DiskError};
use crate::system::process::Version;

const PRODUCT: Product = Product {
    name: "Codex",
    program: "codex",
    package: "@openai/codex",
    // The oldest on which `--no-daemon` and each of `SETTINGS` were tried.
    oldest: Version(0, 156, 1),
    login_fix: "run `codex login`",
};
const SPEAKER: Speaker = Speaker { name: PRODUCT.name, login_fix: PRODUCT.login_fix };
const SETTINGS: [&str; 11] = [
    "approval_policy=\"never\"",
    // The folder's AGENTS.md and skills may be a worker's. The prompt has the base's conventions.
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    // These run outside its sandbox.
    "features.hooks=false",
    "features.plugins=false",
    "features.apps=false",
    // No job needs these, and their descriptions go out with every request.
    "agents.enabled=false",
    "features.multi_agent=false",
    "features.goals=false",
    "features.image_generation=false",
    "web_search=\"disabled\"",
];

pub(super) struct Codex;

impl Adapter for Codex {
    /// Its sandbox keeps it out of a linked worktree's git folder, so it cannot commit.
    fn nature(&self) -> Nature {
        Nature { default_model: DefaultModel::OfTheAgent, ..Nature::PLAIN }
    }

    fn product(&self) -> Option<&Product> {
        Some(&PRODUCT)
    }

    fn login(&self, probe: &Probe) -> Login {
        let config = config(probe.env);
        let provider = config.get("model_provider").and_then(toml::Value::as_str);
        // It says "Not logged in" even where it has another way to reach a model.
        if provider.is_some_and(|provider| provider != "openai")
            || config.contains_key("openai_base_url")
            || probe.arguments.iter().any(|word| word.starts_with('-'))
            || probe.env.get("CODEX_API_KEY").is_some()
        {
            return Login::Untold;
        }
        match probe.ask(&["login", "status"]) {
            // Its answer quotes part of the key.
            Ok(answer) if answer.status.success() => Login::In,
            Ok(answer) if String::from_utf8_lossy(&answer.stderr).contains("Not logged in") => {
                Login::Out
            }
            Ok(answer) => Login::Unclear(format!("`codex login status`: {}", gist(&answer))),
            Err(why) => Login::Unclear(why),
        }
    }

    fn launch(&self, agent: &Agent, job: &Assignment, env: Env) -> Result<Launch, DiskError> {
        let mut args = Arguments::default();
        args.add(["exec", "--json"]).add(SETTINGS.into_iter().flat_map(|setting| ["-c", setting]));
        args.option("-c", mcp_servers_off(&config(&env)));
        args.option("-m", agent.model.as_ref()).option("-c", agent.effort.map(effort_setting));
        // Inside kitchen's sandbox, its own is needed only to keep commands off the network.
        let is_free = job.confined.as_ref().is_some_and(|it| it.offline_shell.is_none());
        match &job.duty {
            Duty::Plan(form) | Duty::Review(form) => {
                let schema = job.write("schema.json", &strict(form.schema.clone()).to_string())?;
                // A reviewer's folder has no repository, so that it cannot read the worker's commits.
                args.add(["-s", "read-only", "--skip-git-repo-check"]);
                args.option("--output-schema", Some(schema))
            }
            Duty::Work(_) if is_free => args.add(["-s", "danger-full-access"]),
            Duty::Work(_) => args.add(["-s", "workspace-write"]),
        };
        args.option("resume", job.resume).add(["-"]);
        let home = folder_in(&env, "CODEX_HOME", ".codex");
        let access = Access {
            read: vec![home.join("config.toml")],
            write: vec![home.join("sessions")],
            logins: vec![home.join("auth.json")],
            nests: true,
        };
        let events = Events::new(job.prompt, agent.label(), job.resume.is_some());
        Ok(Launch { argv: args.0, env, access, talk: Talk::Pipes(Box::new(events)) })
    }

    fn seat(&self, seat: &Seat, env: Env) -> Result<(Vec<String>, Env), SeatError> {
        Ok((station::arguments(seat), env))
    }

    fn nesting_variables(&self) -> &'static [&'static str] {
        &["CODEX_THREAD_ID"]
    }

    fn figures(
        &self,
        home: &Home,
        folder: &Path,
        started: SystemTime,
        taken: &[String],
    ) -> Option<AgentReport> {
        station::figures(home.codex_dir(), folder, started, taken)
    }
}

fn effort_setting(effort: Effort) -> String {
    format!("model_reasoning_effort=\"{}\"", effort.name())
}

/// The user's settings. If they cannot be read, Codex says so itself.
fn config(env: &Env) -> toml::Table {
    let file = folder_in(env, "CODEX_HOME", ".codex").join("config.toml");
    let text = disk::read_text(&file, document::SIZE_LIMIT).unwrap_or_default();
    text.parse().unwrap_or_default()
}

/// The setting that switches off each MCP server. An empty table would be merged, and change nothing.
fn mcp_servers_off(config: &toml::Table) -> Option<String> {
    let names = config.get("mcp_servers")?.as_table()?.keys();
    let off: Vec<String> = names.map(|name| format!("{}={{enabled=false}}", json!(name))).collect();
    Some(format!("mcp_servers={{{}}}", off.join(",")))
}

/// A schema as OpenAI's strict mode wants it: every field required, no others allowed, no defaults.
fn strict(mut schema: Value) -> Value {
    if let Some(items) = schema.get_mut("items") {
        *items = strict(items.take());
    }
    if let Some(fields) = schema.get_mut("properties").and_then(Value::as_object_mut) {
        fields.values_mut().for_each(|field| *field = strict(field.take()));
        schema["required"] = json!(fields.keys().collect::<Vec<_>>());
        schema["additionalProperties"] = false.into();
    }
    if let Some(keywords) = schema.as_object_mut() {
        keywords.remove("default");
    }
    schema
}
