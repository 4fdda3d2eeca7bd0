//! `/`: narrowing the view's rows to those that hold some words.

use crossterm::event::Event;
use ratatui::layout::Rect;
use ratatui::text::Span;
use ratatui::widgets::{Clear, Widget};

use super::{Fate, Kind, Layer, Prompt};
use crate::ui::action::{Action, Move};
use crate::ui::widgets::Field;
use crate::ui::{Canvas, State};

#[derive(Debug, Default)]
pub struct Filter(Field);

impl Filter {
    pub fn text(&self) -> &str {
        self.0.text().trim()
    }

    /// Whether every word of the filter is in one of `texts`, in any letter case.
    pub fn admits(&self, texts: &[&str]) -> bool {
        self.text()
            .split_whitespace()
            .map(str::to_lowercase)
            .all(|word| texts.iter().any(|text| text.to_lowercase().contains(&word)))
    }
}

/// Takes the filter's words on the bottom line, while the view follows them.
pub struct FilterPrompt;

impl Layer for FilterPrompt {
    fn sections(&self) -> &'static [&'static str] {
        &["prompt"]
    }

    fn draw(&self, state: &State, canvas: &mut Canvas, area: Rect) {
        let row = Rect { y: area.bottom(), height: 1, ..area }.intersection(canvas.buffer.area);
        Clear.render(row, canvas.buffer);
        canvas.line(row, Span::styled(" /", canvas.theme.key));
        let typed = Rect { x: row.x + 3, width: row.width.saturating_sub(3), ..row };
        state.filter.0.draw(canvas, typed, "words to look for", true);
    }

    fn act(&mut self, state: &mut State, action: Action) -> Fate {
        match action {
            Action::Prompt(Prompt::Submit) => return Fate::Close,
            Action::Prompt(Prompt::Cancel) => {
                state.filter = Filter::default();
                return Fate::Close;
            }
            Action::Prompt(Prompt::Next) => state.view().go(state, Move::Down),
            Action::Prompt(Prompt::Previous) => state.view().go(state, Move::Up),
            _ => {}
        }
        Fate::Stay
    }

    fn input(&mut self, state: &mut State, event: Event) -> Fate {
        state.filter.0.edit(&event);
        Fate::Stay
    }

    fn hint(&self, _state: &State, _action: Action, _usual: &str) -> Option<String> {
        None
    }

    fn kind(&self) -> Kind {
        Kind::Inline
    }
}
