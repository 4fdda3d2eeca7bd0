//! Other people's text, made safe and short enough for a screen.

use std::borrow::Cow;

use chrono::TimeDelta;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Replaces whatever a terminal would obey with a visible stand-in, keeping newlines and tabs.
///
/// Direction overrides count: they can make a command read differently from how it runs.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_obeyed) {
        return Cow::Borrowed(text);
    }
    let shown = |c: char| match c {
        // Unicode has a picture for each C0 control.
        '\0'..='\x1f' if is_obeyed(c) => char::from_u32(0x2400 + u32::from(c)).unwrap_or('?'),
        _ if is_obeyed(c) => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.replace("\r\n", "\n").chars().map(shown).collect()
}

fn is_obeyed(c: char) -> bool {
    reorders(c) || (c.is_control() && c != '\n' && c != '\t')
}

/// A direction override reaches past its own text, to the rest of the terminal's row.
pub fn reorders(c: char) -> bool {
    matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Each row as aligned columns. One whose heading starts with `>` is aligned to the right.
pub fn columns(headings: &[&str], rows: &[Vec<String>]) -> Vec<String> {
    let width = |at: usize| rows.iter().filter_map(|row| Some(row.get(at)?.width())).max();
    let widths: Vec<usize> = (0..headings.len()).filter_map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).zip(headings).map(|((cell, width), heading)| {
            let gap = " ".repeat(width - cell.width());
            if heading.starts_with('>') { gap + cell } else { format!("{cell}{gap}") }
        });
        cells.collect::<Vec<_>>().join("  ")
    };
    rows.iter().map(line).collect()
}

/// The first line that a program printed.
pub fn gist(stdout: &str, stderr: &str) -> String {
    let mut lines = stdout.lines().chain(stderr.lines());
    one_line(lines.find(|line| !line.trim().is_empty()).unwrap_or("it said nothing"))
}

/// [`printable`] text on one line, with each run of white space as one space.
pub fn one_line(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    printable(&words.join(" ")).into_owned()
}

/// Cuts `text` to `width` columns, ending in an ellipsis when something was cut.
pub fn fit(text: &str, width: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return Cow::Borrowed(text);
    }
    if width == 0 {
        return Cow::Borrowed("");
    }
    let mut used = 0;
    let fits = |grapheme: &&str| {
        used += grapheme.width();
        used < width
    };
    text.graphemes(true).take_while(fits).chain(["…"]).collect()
}

/// The last `count` lines of `text`.
pub fn last_lines(text: &str, count: usize) -> &str {
    let text = text.trim_end();
    let start = text.rmatch_indices('\n').nth(count.saturating_sub(1));
    start.map_or(text, |(at, _)| &text[at + 1..])
}

/// A count with its noun: `1 item`, `3 items`.
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A token count in at most five columns: `950`, `38k`, `2.1M`.
pub fn tokens(count: u64) -> String {
    match count {
        0..1_000 => count.to_string(),
        1_000..1_000_000 => format!("{}k", count / 1_000),
        1_000_000..100_000_000 => format!("{:.1}M", count as f64 / 1e6),
        100_000_000..1_000_000_000 => format!("{}M", count / 1_000_000),
        _ => format!("{:.1}B", count as f64 / 1e9),
    }
}

/// A sum in US dollars. One too small to show does not read as free.
pub fn dollars(sum: f64) -> String {
    if sum > 0.0 && sum < 0.005 { "<$0.01".to_owned() } else { format!("${sum:.2}") }
}

/// How long something has lasted, to the minute: `now`, `4m`, `1h10`, `3d`.
pub fn age(span: TimeDelta) -> String {
    match span.num_minutes() {
        ..1 => "now".to_owned(),
        minutes @ 1..60 => format!("{minutes}m"),
        minutes @ 60..2880 => format!("{}h{:02}", minutes / 60, minutes % 60),
        _ => format!("{}d", span.num_days()),
    }
}

/// A list that stays readable however long it is.
pub fn some_of<T: AsRef<str>>(names: &[T]) -> String {
    const SHOWN: usize = 20;
    let shown = names.iter().take(SHOWN).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    match names.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_sequences_become_visible() {
        assert_eq!(printable("a\x1b]0;x\x07\u{9b}\u{202e}\r\n\tb\r"), "a␛]0;x␇��\n\tb␍");
    }

    #[test]
    fn fitting_counts_columns() {
        assert_eq!(fit("日本語です", 6), "日本…");
        assert_eq!(fit("short", 5), "short");
        assert_eq!(fit("short", 0), "");
    }

    #[test]
    fn last_lines_ignores_the_final_newline() {
        assert_eq!(last_lines("a\nb\nc\n", 2), "b\nc");
        assert_eq!(last_lines("a\nb", 5), "a\nb");
    }
}
