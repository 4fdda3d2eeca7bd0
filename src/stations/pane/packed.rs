//! A row of cells in about the space of its text, with nothing lost.

use alacritty_terminal::term::cell::{Cell, Flags, Hyperlink};
use alacritty_terminal::vte::ansi::{Color, NamedColor};

use super::rows::LINK_BYTES;

/// In the text, each of these says something of the character after it. No cell holds them, since
/// the parser takes them for commands.
const WIDE: char = '\x01';
const SECOND_HALF: char = '\x02';
const MARK: char = '\x03';
/// Two of these enclose the link, or the lack of one, of the cells from there on.
const LINK: char = '\x04';
/// These change from cell to cell, so they go in the text and start no run.
const WIDTH: Flags = Flags::WIDE_CHAR.union(Flags::WIDE_CHAR_SPACER);

/// The plain blanks at the row's end are left out.
pub struct Packed {
    /// UTF-8.
    text: Box<[u8]>,
    /// Each column where the look changes, from the plain one at the start.
    runs: Box<[(u16, Look)]>,
}

#[derive(Clone, Copy, PartialEq)]
struct Look {
    flags: Flags,
    foreground: Color,
    background: Color,
}

impl Look {
    fn of(cell: &Cell) -> Self {
        Self { flags: cell.flags - WIDTH, foreground: cell.fg, background: cell.bg }
    }
}

/// Every row that scrolls away is packed, so the room to do it in is kept.
#[derive(Default)]
pub struct Packer {
    text: String,
    runs: Vec<(u16, Look)>,
}

impl Packer {
    pub fn pack(&mut self, cells: &[Cell]) -> Packed {
        let is_used = |cell: &Cell| cell.c != ' ' || !is_plain(cell);
        let used = cells.iter().rposition(is_used).map_or(0, |last| last + 1);
        let cells = &cells[..used];
        if cells.iter().all(|cell| cell.c.is_ascii() && is_plain(cell)) {
            let text = cells.iter().map(|cell| cell.c as u8).collect();
            return Packed { text, runs: Box::default() };
        }
        let Self { text, runs } = self;
        text.clear();
        runs.clear();
        let mut look = Look::of(&Cell::default());
        let (mut link, mut link_room) = (None, LINK_BYTES);
        for (column, cell) in (0..).zip(cells) {
            if (cell.extra.is_some() || link.is_some()) && cell.hyperlink() != link {
                link = cell.hyperlink().filter(|link| link.uri().len() <= link_room);
                let uri = link.as_ref().map_or("", Hyperlink::uri);
                link_room -= uri.len();
                text.extend([LINK].into_iter().chain(uri.chars()).chain([LINK]));
            }
            if Look::of(cell) != look {
                look = Look::of(cell);
                runs.push((column, look));
            }
            if cell.flags.contains(Flags::WIDE_CHAR) {
                text.push(WIDE);
            }
            if cell.flags.contains(Flags::WIDE_CHAR_SPACER) {
                text.push(SECOND_HALF);
            }
            for mark in cell.zerowidth().unwrap_or_default() {
                text.push(MARK);
                text.push(*mark);
            }
            text.push(cell.c);
        }
        Packed { text: text.as_bytes().into(), runs: runs.as_slice().into() }
    }
}

/// True of most cells, and quicker to tell than whether two looks are alike.
#[inline]
fn is_plain(cell: &Cell) -> bool {
    matches!(cell.fg, Color::Named(NamedColor::Foreground))
        && matches!(cell.bg, Color::Named(NamedColor::Background))
        && cell.flags.is_empty()
        && cell.extra.is_none()
}

impl Packed {
    /// Writes the row over blank `cells`, as many as it was packed from.
    pub fn unpack(&self, cells: &mut [Cell]) {
        let text = String::from_utf8_lossy(&self.text);
        let (mut text, mut runs) = (text.chars(), self.runs.iter().peekable());
        let mut look = Look::of(&Cell::default());
        let mut link = None;
        for (column, cell) in (0..).zip(cells) {
            look = runs.next_if(|(start, _)| *start == column).map_or(look, |(_, look)| *look);
            let mut flags = look.flags;
            cell.c = loop {
                match text.next() {
                    Some(WIDE) => flags |= Flags::WIDE_CHAR,
                    Some(SECOND_HALF) => flags |= Flags::WIDE_CHAR_SPACER,
                    Some(MARK) => {
                        text.next().into_iter().for_each(|mark| cell.push_zerowidth(mark))
                    }
                    Some(LINK) => {
                        let uri: String = text.by_ref().take_while(|c| *c != LINK).collect();
                        link = (!uri.is_empty()).then(|| Hyperlink::new(Some(""), uri));
                    }
                    Some(character) => break character,
                    None => return,
                }
            };
            (cell.flags, cell.fg, cell.bg) = (flags, look.foreground, look.background);
            if link.is_some() {
                cell.set_hyperlink(link.clone());
            }
        }
    }
}
