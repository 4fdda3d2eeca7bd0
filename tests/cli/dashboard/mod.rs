//! The dashboard, driven by keys in a PTY.

mod settings;
mod terminal;

use std::path::PathBuf;

use crate::support::{Sandbox, Terminal};

const SIZE: (u16, u16) = (100, 30);

/// A repository that is set up for kitchen, whose check passes.
fn repo(sandbox: &Sandbox, name: &str) -> PathBuf {
    let config = r#"{"checks": {"CHECK_SUITE": "test -f README"}}"#;
    sandbox.repo(name, &[("README", "menu\n"), (".claude/director.json", config)])
}

/// The dashboard on a new repository, once it has reached the server.
fn open(sandbox: &Sandbox) -> Terminal {
    let terminal = Terminal::open(sandbox, &repo(sandbox, "app"), &[], SIZE);
    terminal.shows("Nothing is cooking");
    terminal
}

fn has_sent(terminal: &Terminal, text: &str) -> bool {
    String::from_utf8_lossy(&terminal.received()).contains(text)
}
