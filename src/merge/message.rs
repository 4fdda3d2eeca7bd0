//! The message of an item's one commit.

use crate::model::plan;
use crate::text;

const WIDTH: usize = 72;
const BODY_LINES: usize = 30;

/// From the item's instructions, which the person and the reviewer have read. A worker's own
/// messages have had no such reader.
pub fn message_for(item: &plan::Item) -> String {
    let instructions = text::printable(item.instructions.trim());
    let line_end = instructions.find('\n').unwrap_or(instructions.len());
    let sentence_end = instructions[..line_end].find(". ").map_or(line_end, |dot| dot + 1);
    let (sentence, rest) = instructions.split_at(sentence_end);
    let (subject, rest) = if sentence.chars().count() <= WIDTH + 1 {
        (sentence.trim_end().trim_end_matches(['.', ':']).to_owned(), rest.trim())
    } else {
        (item.id.as_str().replace('-', " "), &*instructions)
    };
    let mut letters = subject.chars();
    let subject: String =
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    // What is now true says more in a log than the steps that made it so.
    let points: Vec<String> = item
        .acceptance
        .iter()
        .map(|point| wrap(&format!("- {}", text::one_line(point)), "  "))
        .collect();
    let body = if points.is_empty() {
        rest.lines().take(BODY_LINES).map(|line| wrap(line, "")).collect()
    } else {
        points
    };
    format!("{subject}\n\n{}", body.join("\n")).trim_end().to_owned()
}

fn wrap(line: &str, indent: &str) -> String {
    textwrap::fill(line, textwrap::Options::new(WIDTH).subsequent_indent(indent).break_words(false))
}
