//! What a panel says when it has nothing to show: why, and what to press.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::wrap;
use crate::ui::action::Action;
use crate::ui::canvas::{Canvas, columns};

/// Prose reads badly in longer lines.
const MEASURE: u16 = 64;

#[must_use]
pub struct Empty {
    headline: String,
    detail: Option<String>,
    offers: Vec<(Action, String)>,
}

impl Empty {
    pub fn new(headline: impl Into<String>) -> Self {
        Self { headline: headline.into(), detail: None, offers: Vec::new() }
    }

    pub fn detail(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }

    /// Adds a line with the action's key and what it does.
    pub fn offer(mut self, action: impl Into<Action>, does: impl Into<String>) -> Self {
        self.offers.push((action.into(), does.into()));
        self
    }

    pub fn draw(self, canvas: &mut Canvas, area: Rect) {
        let (theme, width) = (canvas.theme, area.width.min(MEASURE));
        let mut prose = wrap(Line::styled(self.headline, theme.strong), width);
        prose.extend(
            self.detail.into_iter().flat_map(|it| wrap(Line::styled(it, theme.muted), width)),
        );
        if !self.offers.is_empty() {
            prose.push(Line::default());
        }
        let spare = usize::from(area.height).saturating_sub(prose.len() + self.offers.len());
        let mut rows = area.rows().skip(spare / 2);
        for (line, row) in prose.into_iter().zip(&mut rows) {
            canvas.line(row, line.centered());
        }
        let keys: Vec<Span> = self.offers.iter().map(|(action, _)| canvas.key(*action)).collect();
        let key_width = keys.iter().map(Span::width).max().unwrap_or(0);
        let offer = |(key, (_, does)): (Span<'static>, &(Action, String))| {
            let gap = " ".repeat(key_width - key.width() + 2);
            Line::from(vec![key, gap.into(), does.clone().into()])
        };
        let offers: Vec<Line> = keys.into_iter().zip(&self.offers).map(offer).collect();
        let width = offers.iter().map(columns).max().unwrap_or(0).min(area.width);
        for ((line, (action, _)), row) in offers.into_iter().zip(self.offers).zip(rows) {
            let row = Rect { x: row.x + (row.width - width) / 2, width, ..row };
            canvas.line(row, line);
            canvas.on_click(row, action);
        }
    }
}
