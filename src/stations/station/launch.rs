//! A station's command line, for a first start and for each one after it.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::StationError;
use crate::agents::station::{self, Opening, Seat};
use crate::agents::{self, Nature};
use crate::brigade::hooks;
use crate::model::Env;
use crate::model::config::Home;
use crate::model::config::roles::{AgentKind, Effort, RoleSettings};

/// What a station runs. It is stored, so that the station can be reopened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub agent: AgentKind,
    /// The program, with the arguments that come before the agent's own.
    launcher: Vec<String>,
    /// The agent's own arguments, as the person gave them.
    arguments: Vec<String>,
    pub model: Option<String>,
    pub effort: Option<Effort>,
}

pub fn is_shell(program: &str) -> bool {
    const SHELLS: [&str; 9] = ["sh", "bash", "zsh", "fish", "dash", "ksh", "tcsh", "nu", "xonsh"];
    SHELLS.iter().any(|it| Path::new(program).ends_with(it))
}

impl Launch {
    pub fn of_role(role: RoleSettings) -> Result<Self, StationError> {
        let launcher = agents::launcher(&role);
        let RoleSettings { agent, model, effort, .. } = role;
        if launcher.is_empty() {
            return Err(StationError::NoCommand(agent));
        }
        Ok(Self { agent, launcher, arguments: Vec::new(), model, effort })
    }

    pub fn of_command(mut launcher: Vec<String>) -> Result<Self, StationError> {
        let program = launcher.first().ok_or(StationError::NoCommand(AgentKind::Command))?;
        let agent = station::recognise(Path::new(program));
        let arguments = launcher.split_off(1);
        Ok(Self { agent, launcher, arguments, model: None, effort: None })
    }

    pub fn nature(&self) -> Nature {
        agents::nature(self.agent)
    }

    pub fn is_agent(&self) -> bool {
        !self.nature().is_script
    }

    pub fn words(&self) -> Vec<&str> {
        self.launcher.iter().chain(&self.arguments).map(String::as_str).collect()
    }

    /// Whether it is a shell that waits for what the person types, and not one that runs a script.
    pub fn is_a_shell(&self) -> bool {
        let mut words = self.launcher.iter().chain(&self.arguments);
        words.next().is_some_and(|program| is_shell(program))
            && words.all(|word| word.starts_with('-'))
    }

    /// The whole command line, and its environment. It reads the user's settings, so it blocks.
    pub fn command(
        &self,
        opening: &Opening,
        folder: &Path,
        home: &Home,
        kitchen: &Path,
        env: Env,
    ) -> Result<(Vec<String>, Env), StationError> {
        let seat = Seat {
            arguments: &self.arguments,
            model: self.model.as_deref(),
            effort: self.effort,
            opening,
            folder,
            home,
            kitchen,
            is_installed: hooks::is_installed,
        };
        let (arguments, env) = seat.take(self.agent, env)?;
        Ok(([self.launcher.clone(), arguments].concat(), env))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The command line without kitchen's own `--settings`.
    fn line(command: &str, opening: Opening) -> String {
        let nowhere = Path::new("/nonexistent");
        let home = Home::from_env(&Env::default().with("HOME", nowhere)).unwrap();
        let launch = Launch::of_command(shlex::split(command).unwrap()).unwrap();
        let (mut argv, _) =
            launch.command(&opening, nowhere, &home, Path::new("kitchen"), Env::default()).unwrap();
        argv.retain(|word| word != "--settings" && !word.starts_with('{'));
        argv.join(" ")
    }

    #[test]
    fn resuming_keeps_options_and_drops_the_prompt_and_the_old_conversation() {
        let resume = || Opening::Resume("new".into());
        let claude = "claude -r old --add-dir a b --model=opus --verbose 'fix it'";
        assert_eq!(line(claude, Opening::AsGiven(None)), claude.replace('\'', ""));
        assert_eq!(
            line(claude, resume()),
            "claude --resume new --add-dir a b --model=opus --verbose"
        );
        assert_eq!(
            line("codex resume --last -m x go", resume()),
            "codex resume new --no-daemon -m x"
        );
        assert_eq!(line("vim -c q file", resume()), "vim -c q file");
    }

    #[test]
    fn a_prompt_is_never_read_as_an_option() {
        let fresh = Opening::Fresh(Some("--help".into()));
        assert_eq!(line("claude -c --add-dir a -- old", fresh), "claude --add-dir a -- --help");
        let fresh = || Opening::Fresh(Some("--help".into()));
        assert_eq!(line("opencode -c -m a/b", fresh()), "opencode -m a/b --prompt=--help");
        assert_eq!(
            line("gemini -y old -m g", fresh()),
            "gemini -y -m g --prompt-interactive=--help"
        );
    }
}
