//! The parts of the brigade.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    /// Rules: plan, delegate, review, keep a ledger
    #[value(alias = "rules")]
    Contract,
    /// Nine subagents, each pinned to a model
    #[value(alias = "agents")]
    Helpers,
    /// /ledger, /worktrees, /task, /ledger-update, /director
    Commands,
    /// Ledger hooks, guards and start-up warnings
    Hooks,
    /// Cheaper subagents, output caps, deny rules for key files
    Settings,
    /// The hook and the deny rules that keep mail from being sent
    MailGuard,
    /// The hook that keeps each worktree's Xcode builds apart; for macOS
    XcodeGuard,
    /// An implementer and a reviewer that use Codex
    Codex,
    /// A helper that tests apps through the argent MCP server
    Devices,
    /// Notes to a second assistant; needs [notes] in the config
    Notes,
}

pub type Parts = BTreeSet<Part>;

impl Part {
    /// What a first install has unless told otherwise.
    pub const USUAL: [Self; 7] = [
        Self::Contract,
        Self::Helpers,
        Self::Commands,
        Self::Hooks,
        Self::Settings,
        Self::MailGuard,
        Self::XcodeGuard,
    ];

    /// Whether it has any use on this system. If not, it is installed only when named.
    pub fn applies_here(self) -> bool {
        self != Self::XcodeGuard || cfg!(target_os = "macos")
    }

    /// Its folder in the assets, and where the files go in Claude Code's.
    pub(super) fn folders(self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::Contract => Some(("rules", "rules")),
            Self::Helpers => Some(("agents", "agents")),
            Self::Commands => Some(("commands", "commands")),
            Self::Codex => Some(("codex", "agents")),
            Self::Devices => Some(("devices", "agents")),
            Self::Notes => Some(("notes", "skills/agent-notes")),
            Self::Hooks | Self::Settings | Self::MailGuard | Self::XcodeGuard => None,
        }
    }
}
