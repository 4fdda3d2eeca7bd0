//! The chosen row of a list whose rows come, go and change places.

use std::cell::Cell;

use crate::ui::action::Move;

/// A row that can be told from the others wherever it moves.
pub trait Keyed {
    fn key(&self) -> String;
}

impl<T: Keyed> Keyed for &T {
    fn key(&self) -> String {
        T::key(self)
    }
}

/// Follows its row when the list is sorted again. When the row goes, its neighbour is chosen.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    key: Option<String>,
    index: usize,
    /// The first row in view and the number of rows at the last drawing.
    window: Cell<(usize, usize)>,
}

impl Selection {
    pub fn index<T: Keyed>(&self, rows: &[T]) -> Option<usize> {
        let found = self.key.as_ref().and_then(|key| rows.iter().position(|row| row.key() == *key));
        Some(found.unwrap_or(self.index.min(rows.len().checked_sub(1)?)))
    }

    pub fn of<'r, T: Keyed>(&self, rows: &'r [T]) -> Option<&'r T> {
        rows.get(self.index(rows)?)
    }

    pub fn go<T: Keyed>(&mut self, step: Move, rows: &[T]) {
        if let Some(index) = self.index(rows) {
            self.index = step.from(index, rows.len(), self.window.get().1);
            self.key = Some(rows[self.index].key());
        }
    }

    /// Chooses the row with this key, now or as soon as there is one.
    pub fn choose(&mut self, key: impl Into<String>) {
        self.key = Some(key.into());
    }

    /// The first row to draw, moved no further than it takes to keep `index` in view.
    pub(super) fn scroll_to(&self, index: usize, total: usize, height: usize) -> usize {
        let top = self.window.get().0.min(total.saturating_sub(height));
        let top = top.max((index + 1).saturating_sub(height)).min(index);
        self.window.set((top, height));
        top
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Keyed for char {
        fn key(&self) -> String {
            self.to_string()
        }
    }

    #[test]
    fn follows_its_row_then_falls_to_a_neighbour() {
        let mut selection = Selection::default();
        selection.go(Move::Last, &['a', 'b', 'c']);
        assert_eq!(selection.of(&['c', 'a', 'b']), Some(&'c'));
        assert_eq!(selection.of(&['a', 'b']), Some(&'b'));
        assert_eq!(selection.of::<char>(&[]), None);
    }
}
