//! The adapters. All that kitchen knows of one agent is in that agent's folder: its command line,
//! events, failures, login, station and usage logs. Nothing outside asks which agent it is.
//!
//! To add one, give it a name in [`AgentKind`], an [`Adapter`] (for one that speaks the Agent Client
//! Protocol, an [`acp::Preset`]) and a line in [`adapter`].

mod acp;
mod adapter;
mod agent;
mod answer;
mod assignment;
pub mod claude;
mod codex;
mod command;
pub mod conventions;
mod copilot;
mod gemini;
mod launch;
mod leave;
pub mod logs;
mod opencode;
mod qwen;
pub mod ready;
pub mod station;
mod transcript;
mod trouble;

use adapter::Adapter;
pub use adapter::{Nature, Product};
pub use agent::Agent;
pub use assignment::{Assignment, Duty};
pub use launch::{Launch, Talk};
pub use leave::Leave;
pub use transcript::{Account, Next, Transcript};
pub use trouble::Interruption;

use crate::model::config::roles::{AgentKind, RoleSettings};

fn adapter(kind: AgentKind) -> &'static dyn Adapter {
    match kind {
        AgentKind::Claude => &claude::Claude,
        AgentKind::Codex => &codex::Codex,
        AgentKind::Opencode => &opencode::PRESET,
        AgentKind::Gemini => &gemini::PRESET,
        AgentKind::Qwen => &qwen::PRESET,
        AgentKind::Copilot => &copilot::PRESET,
        AgentKind::Acp => &acp::Any,
        AgentKind::Command => &command::Command,
    }
}

/// What the rest of kitchen may know of an agent.
pub fn nature(kind: AgentKind) -> Nature {
    adapter(kind).nature()
}

/// The maker's program, unless the person supplies one.
pub fn product(kind: AgentKind) -> Option<&'static Product> {
    adapter(kind).product()
}

/// The program that `settings` name, with the arguments that come before the agent's own.
pub fn launcher(settings: &RoleSettings) -> Vec<String> {
    match product(settings.agent) {
        Some(product) if settings.command.is_empty() => vec![product.program.to_owned()],
        _ => settings.command.clone(),
    }
}
