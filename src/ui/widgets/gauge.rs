//! Small charts that fit in a line of text.

use ratatui::style::Style;
use ratatui::text::Span;

use crate::ui::look::Theme;

/// A bar of `width` columns, with `share` of it, from 0 to 1, filled in `style`.
///
/// Only nothing looks empty, and only all of it looks full.
pub fn bar(share: f64, width: usize, style: Style, theme: &Theme) -> [Span<'static>; 2] {
    let filled = match share {
        1.0.. => width,
        _ if share > 0.0 && width > 1 => ((share * width as f64) as usize).clamp(1, width - 1),
        _ => 0,
    };
    [Span::styled("■".repeat(filled), style), Span::styled("·".repeat(width - filled), theme.faint)]
}

/// A column for each value, scaled to the largest. Only zero has the lowest mark.
pub fn sparkline(values: &[f64]) -> String {
    const MARKS: [char; 7] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇'];
    let largest = values.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let top = MARKS.len() - 1;
    let mark = |value: &f64| MARKS[((value / largest * top as f64).ceil() as usize).min(top)];
    values.iter().map(mark).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_little_is_not_nothing_and_nearly_all_is_not_all() {
        let drawn =
            |share| bar(share, 4, Style::new(), &Theme::default()).map(|it| it.content).concat();
        assert_eq!(
            [0.0, 0.01, 0.99, 1.0, f64::NAN].map(drawn),
            ["····", "■···", "■■■·", "■■■■", "····"]
        );
        assert_eq!(sparkline(&[0.0, 0.01, 5.0, 10.0]), "▁▂▄▇");
        assert_eq!(sparkline(&[0.0, 0.0]), "▁▁");
    }
}
