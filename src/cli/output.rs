//! What commands print. Text is made printable here, and a closed pipe ends the command quietly.

use std::fmt::Display;
use std::io::{self, BufRead, IsTerminal, Write};

use serde::Serialize;

use super::Failure;
use crate::system::text;

/// Writes bytes to stdout as they are.
pub fn raw(bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(Failure::silent(0)),
        other => Ok(other?),
    }
}

/// Prints text and a newline to stdout.
pub fn say(text: impl Display) -> Result<(), Failure> {
    raw(as_lines(text))
}

/// What [`say`] prints.
pub fn as_lines(text: impl Display) -> String {
    format!("{}\n", text::printable(&text.to_string()))
}

/// Prints progress or a warning to stderr, which stays free for it under `--json`.
pub fn note(text: impl Display) {
    // Nobody is left to tell when stderr is closed.
    let _ = writeln!(io::stderr(), "{}", text::printable(&text.to_string()));
}

pub fn json(value: &impl Serialize) -> Result<(), Failure> {
    raw(as_json(value)?)
}

pub fn as_json(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

/// Whether someone is there to answer a question.
pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks on stderr and returns the line typed, trimmed. End of input is an error, not an answer.
pub fn ask(question: &str) -> Result<String, Failure> {
    write!(io::stderr(), "{} ", text::printable(question))?;
    match io::stdin().lock().lines().next() {
        Some(line) => Ok(line?.trim().to_owned()),
        None => Err(Failure::refused("no answer was given")),
    }
}

/// Asks a question whose default answer is no.
pub fn confirm(question: &str) -> Result<bool, Failure> {
    let answer = ask(&format!("{question} [y/N]"))?.to_lowercase();
    Ok(answer == "y" || answer == "yes")
}

/// Aligned columns under a heading. A heading that starts with `>` is aligned to the right.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let heading = headings.iter().map(|name| name.trim_start_matches('>').to_uppercase()).collect();
    let clean = |row: Vec<String>| row.iter().map(|cell| text::one_line(cell)).collect();
    let rows: Vec<Vec<String>> =
        std::iter::once(heading).chain(rows.into_iter().map(clean)).collect();
    let lines = text::columns(headings, &rows);
    lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n")
}
