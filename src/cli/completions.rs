//! `kitchen completions`.

use clap_complete::Shell;

use super::{Failure, help, output};

/// Print a shell's completions
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  kitchen completions bash > ~/.local/share/bash-completion/completions/kitchen
  kitchen completions fish > ~/.config/fish/completions/kitchen.fish
  kitchen completions zsh > ~/.zfunc/_kitchen")]
pub struct Args {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut help::definition(), "kitchen", &mut script);
    output::raw(script)
}
