//! The row below a pane that fills the terminal.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Clear, Widget};

use crate::ui::canvas::columns;
use crate::ui::{Canvas, State, chrome};

/// The room above the bar, and the bar's.
pub fn split(area: Rect) -> [Rect; 2] {
    let height = area.height.saturating_sub(1);
    [Rect { height, ..area }, Rect { y: area.y + height, height: area.height - height, ..area }]
}

/// Draws `status` at the left, and at the right as many hints as leave it room to be read.
pub fn draw(state: &State, canvas: &mut Canvas, row: Rect, status: Line) {
    Clear.render(row, canvas.buffer);
    canvas.paint(row, canvas.theme.selection);
    let room = row.width.saturating_sub(columns(&status).min(row.width / 2) + 2);
    let hints = chrome::fitting_hints(state, room);
    let widths = [Constraint::Fill(1), Constraint::Length(chrome::width_of(&hints))];
    let [left, right] = Layout::horizontal(widths).areas(row);
    canvas.line(Rect { x: left.x + 1, width: left.width.saturating_sub(1), ..left }, status);
    chrome::draw_hints(canvas, right, hints);
}
