//! The two screens and the history, which take text a run at a time.
//!
//! The grid finds its place and measures again for every character. Most of what programs print is
//! ASCII, so that is held until something else comes, and then copied along its rows.

use alacritty_terminal::Term;
use alacritty_terminal::grid::{Dimensions, Grid};
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi::Handler;

use super::history::History;
use super::replies::Replies;

const HELD_LIMIT: usize = 256;

pub struct Grids {
    term: Term<Replies>,
    pub history: History,
    /// Its first `held` bytes are printable ASCII that `term` has not had yet.
    text: [u8; HELD_LIMIT],
    held: usize,
}

impl Grids {
    pub fn new(mut term: Term<Replies>, history: usize) -> Self {
        let history = History::new(term.grid_mut(), history);
        Self { term, history, text: [0; HELD_LIMIT], held: 0 }
    }

    /// As of the last [`Self::settle`].
    pub fn shown(&self) -> &Term<Replies> {
        &self.term
    }

    /// With all that was printed in it.
    #[inline]
    pub fn settle(&mut self) -> &mut Term<Replies> {
        if self.held > 0 {
            self.write_held();
        }
        &mut self.term
    }

    /// Takes a byte from the space to the tilde.
    #[inline]
    pub fn print(&mut self, byte: u8) {
        if self.held >= HELD_LIMIT {
            self.write_held();
        }
        self.text[self.held] = byte;
        self.held += 1;
    }

    #[inline(never)]
    fn write_held(&mut self) {
        let mut rest = &self.text[..std::mem::take(&mut self.held)];
        loop {
            rest = &rest[copy_along(&mut self.term, rest)..];
            let Some((next, others)) = rest.split_first() else { return };
            self.term.input(char::from(*next));
            self.history.take_from(self.term.grid_mut());
            rest = others;
        }
    }

    pub fn resize(&mut self, size: impl Dimensions) {
        self.settle();
        self.on_main_grid(History::return_to);
        self.term.resize(size);
        self.on_main_grid(|history, grid| {
            history.reclaim_from(grid);
            mark_as_written(grid);
        });
        mark_as_written(self.term.grid_mut());
    }

    fn on_main_grid(&mut self, act: fn(&mut History, &mut Grid<Cell>)) {
        if !self.term.mode().contains(TermMode::ALT_SCREEN) {
            return act(&mut self.history, self.term.grid_mut());
        }
        // Only a swap reaches the hidden grid, and swapping back wipes the alternate one.
        let alternate = self.term.grid().clone();
        self.term.swap_alt();
        act(&mut self.history, self.term.grid_mut());
        self.term.swap_alt();
        *self.term.grid_mut() = alternate;
    }

    /// Follows whatever can push rows off the top of the screen.
    #[inline]
    pub fn keep_scrolled(&mut self) {
        self.history.take_from(self.term.grid_mut());
    }
}

/// Writes `text` at the cursor for as long as that changes nothing but its own cells, and returns
/// how far that was. The last column is left to the grid, which knows what follows it.
fn copy_along(term: &mut Term<Replies>, text: &[u8]) -> usize {
    let (last, cursor) = (term.last_column(), &term.grid().cursor);
    let Cell { fg, bg, flags, ref extra, .. } = cursor.template;
    if cursor.input_needs_wrap
        || extra.is_some()
        || cursor.charsets != Default::default()
        || term.mode().contains(TermMode::INSERT)
    {
        return 0;
    }
    let (point, grid) = (cursor.point, term.grid_mut());
    let end = Column(last.0.min(point.column.0 + text.len()));
    let mut count = 0;
    for (cell, byte) in grid[point.line][point.column..end].iter_mut().zip(text) {
        if cell.flags.intersects(Flags::WIDE_CHAR.union(Flags::WIDE_CHAR_SPACER))
            || cell.extra.is_some()
        {
            break;
        }
        (cell.c, cell.fg, cell.bg, cell.flags) = (char::from(*byte), fg, bg, flags);
        count += 1;
    }
    grid.cursor.point.column += count;
    count
}

/// A blank row that was widened keeps its old background when the grid clears it, unless each of
/// its cells counts as written. Borrowing them is what does that.
fn mark_as_written(grid: &mut Grid<Cell>) {
    for line in grid.topmost_line().0..=grid.bottommost_line().0 {
        let _ = &mut grid[Line(line)][..];
    }
}
