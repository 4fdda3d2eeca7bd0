//! One line of text being typed.

use crossterm::cursor::SetCursorStyle;
use crossterm::event::Event;
use ratatui::layout::{Position, Rect};
use ratatui::text::Span;
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;
use unicode_width::UnicodeWidthChar;

use crate::ui::canvas::Canvas;
use crate::ui::terminal::Cursor;

#[derive(Clone, Debug, Default)]
pub struct Field(Input);

impl Field {
    pub fn new(text: impl Into<String>) -> Self {
        Self(Input::new(text.into()))
    }

    pub fn text(&self) -> &str {
        self.0.value()
    }

    /// Applies a key or a paste. A pasted line break is kept as text and submits nothing.
    pub fn edit(&mut self, event: &Event) {
        let Event::Paste(pasted) = event else {
            self.0.handle_event(event);
            return;
        };
        let pasted = pasted.replace("\r\n", "\n").replace('\r', "\n");
        let mut letters = self.0.value().chars();
        let before: String = letters.by_ref().take(self.0.cursor()).chain(pasted.chars()).collect();
        let cursor = before.chars().count();
        self.0 = Input::new(before + letters.as_str()).with_cursor(cursor);
    }

    /// Draws the text over the rows of `area`, scrolled to the cursor, or else `placeholder`.
    pub fn draw(&self, canvas: &mut Canvas, area: Rect, placeholder: &str, focused: bool) {
        if area.is_empty() {
            return;
        }
        let (rows, (column, row)) = self.rows(area.width);
        let first = (row + 1).saturating_sub(area.height.into());
        canvas.lines(area, rows.into_iter().skip(first).map(Into::into));
        if self.text().is_empty() {
            canvas.line(area, Span::styled(placeholder, canvas.theme.faint));
        }
        if focused {
            let at = Position::new(area.x + column, area.y + (row - first) as u16);
            canvas.drawn.cursor = Some(Cursor { at, shape: SetCursorStyle::SteadyBar });
        }
    }

    pub fn height(&self, width: u16) -> usize {
        self.rows(width).0.len()
    }

    /// The text broken into rows, and the cursor's column and row.
    fn rows(&self, width: u16) -> (Vec<String>, (u16, usize)) {
        let (mut rows, mut row, mut used, mut cursor) = (Vec::new(), String::new(), 0, (0, 0));
        // The final space gives the cursor a cell when it is at the end.
        for (index, letter) in self.text().chars().chain([' ']).enumerate() {
            let columns = letter.width().unwrap_or(1) as u16;
            if used > 0 && used + columns > width {
                rows.push(std::mem::take(&mut row));
                used = 0;
            }
            if index == self.0.cursor() {
                cursor = (used, rows.len());
            }
            row.push(if letter == '\n' { '⏎' } else { letter });
            used += columns;
        }
        rows.push(row);
        (rows, cursor)
    }
}
