//! Text to read, of any length.

use std::cell::RefCell;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Fate, Layer, Reading};
use crate::ui::action::{Action, Move};
use crate::ui::look::Theme;
use crate::ui::widgets::{Panel, Scroll, popup, wrap};
use crate::ui::{Canvas, State};

/// The rows of a text at one width.
#[derive(Default)]
pub struct Page {
    pub rows: Vec<Line<'static>>,
    /// The rows that start a part, such as a file of a diff, each with the part's name.
    pub parts: Vec<(usize, String)>,
}

type Layout = dyn Fn(u16, &Theme) -> Page + Send;

#[must_use]
pub struct Pager {
    title: String,
    width: u16,
    layout: Box<Layout>,
    /// Laid out again only for another width or theme: a diff can be very long.
    page: RefCell<(Option<(u16, Theme)>, Page)>,
    scroll: Scroll,
}

impl Pager {
    /// `layout` gives the rows for a width, as [`wrap`] and its kin make them.
    pub fn new(
        title: impl Into<String>,
        layout: impl Fn(u16, &Theme) -> Vec<Line<'static>> + Send + 'static,
    ) -> Self {
        let page =
            move |width, theme: &Theme| Page { rows: layout(width, theme), parts: Vec::new() };
        Self { width: 100, ..Self::in_parts(title, page) }
    }

    pub fn text(title: impl Into<String>, text: impl Into<String>) -> Self {
        let text = text.into();
        Self::new(title, move |width, _| wrap(Span::raw(text.trim_end()), width))
    }

    /// A pager as wide as the view, with keys that jump between parts.
    pub(super) fn in_parts(
        title: impl Into<String>,
        layout: impl Fn(u16, &Theme) -> Page + Send + 'static,
    ) -> Self {
        let (title, layout) = (title.into(), Box::new(layout));
        Self { title, width: u16::MAX, layout, page: RefCell::default(), scroll: Scroll::default() }
    }

    fn jump(&mut self, direction: Reading) {
        let top = self.scroll.top();
        let mut starts = self.page.get_mut().1.parts.iter().map(|(row, _)| *row);
        let row = match direction {
            Reading::NextPart => starts.find(|row| *row > top),
            _ => starts.rfind(|row| *row < top),
        };
        self.scroll.go(Move::To(row.unwrap_or(top)));
    }
}

impl Layer for Pager {
    fn sections(&self) -> &'static [&'static str] {
        &["pager", "move"]
    }

    fn draw(&self, _state: &State, canvas: &mut Canvas, area: Rect) {
        let shape = (self.width.min(area.width).saturating_sub(4), canvas.theme.clone());
        let (laid_out, page) = &mut *self.page.borrow_mut();
        if laid_out.as_ref() != Some(&shape) {
            *page = (self.layout)(shape.0, &shape.1);
            *laid_out = Some(shape);
        }
        let top = self.scroll.top();
        let part = page.parts.iter().rfind(|(row, _)| *row < top).map(|(_, name)| name.as_str());
        let height = if page.parts.is_empty() { page.rows.len() + 2 } else { usize::MAX };
        let panel = Panel::new(self.title.as_str()).corner(part.unwrap_or_default()).active(true);
        let inside = panel.draw(canvas, popup(area, self.width, height));
        self.scroll.draw(canvas, inside, &page.rows);
    }

    fn act(&mut self, _state: &mut State, action: Action) -> Fate {
        match action {
            Action::Pager(Reading::Close) => return Fate::Close,
            Action::Pager(direction) => self.jump(direction),
            Action::Move(step) => self.scroll.go(step),
            _ => {}
        }
        Fate::Stay
    }

    fn hint(&self, _state: &State, action: Action, usual: &str) -> Option<String> {
        let applies = action == Reading::Close.into() || self.page.borrow().1.parts.len() > 1;
        applies.then(|| usual.to_owned())
    }
}
