//! A row of cells in about the space of its text, with nothing lost.

use alacritty_terminal::term::cell::{Cell, Flags, Hyperlink};
use alacritty_terminal::vte::ansi::{Color, NamedColor, Rgb};

use super::rows::LINK_BYTES;

/// In the text, each of these says something of the character after it. No cell holds them, since
/// the parser takes them for commands.
const WIDE: u8 = 1;
const SECOND_HALF: u8 = 2;
const MARK: u8 = 3;
/// Two of these enclose the link, or the lack of one, of the cells from there on.
const LINK: u8 = 4;
/// The bytes after each of these hold for the cells from there on.
const FLAGS: u8 = 5;
const FOREGROUND: u8 = 6;
const BACKGROUND: u8 = 7;
/// These change from cell to cell, so they are no part of a look.
const WIDTH: Flags = Flags::WIDE_CHAR.union(Flags::WIDE_CHAR_SPACER);

/// A colour is its place here, or one of the two bytes below and then its value. These are all the
/// names that a program can give a cell.
#[rustfmt::skip]
const NAMED: [NamedColor; 18] = {
    use NamedColor::*;
    [
        Black, Red, Green, Yellow, Blue, Magenta, Cyan, White, BrightBlack, BrightRed, BrightGreen,
        BrightYellow, BrightBlue, BrightMagenta, BrightCyan, BrightWhite, Foreground, Background,
    ]
};
const INDEXED: u8 = 254;
const RGB: u8 = 255;

/// UTF-8, with the bytes above among it. The plain blanks at the row's end are left out.
pub struct Packed(Box<[u8]>);

/// Every row that scrolls away is packed, so the room to do it in is kept.
#[derive(Default)]
pub struct Packer(Vec<u8>);

impl Packer {
    pub fn pack(&mut self, cells: &[Cell]) -> Packed {
        let is_used = |cell: &Cell| cell.c != ' ' || !is_plain(cell);
        let used = cells.iter().rposition(is_used).map_or(0, |last| last + 1);
        // Most rows are plain ASCII from end to end, which takes one byte for each cell.
        self.0.resize(used, 0);
        let is_simple = |(_, cell): &(_, &Cell)| cell.c.is_ascii() && is_plain(cell);
        let simple = self.0.iter_mut().zip(cells).take_while(is_simple);
        let simple = simple.map(|(byte, cell)| *byte = cell.c as u8).count();
        self.0.truncate(simple);
        let Cell { mut fg, mut bg, mut flags, .. } = Cell::default();
        let (mut link, mut link_room) = (None, LINK_BYTES);
        for cell in &cells[simple..used] {
            if cell.fg != fg {
                fg = cell.fg;
                self.colour(FOREGROUND, fg);
            }
            if cell.bg != bg {
                bg = cell.bg;
                self.colour(BACKGROUND, bg);
            }
            if cell.flags != flags {
                if cell.flags - WIDTH != flags {
                    flags = cell.flags - WIDTH;
                    let [low, high] = flags.bits().to_le_bytes();
                    self.0.extend([FLAGS, low, high]);
                }
                self.0.extend(cell.flags.contains(Flags::WIDE_CHAR).then_some(WIDE));
                self.0.extend(cell.flags.contains(Flags::WIDE_CHAR_SPACER).then_some(SECOND_HALF));
            }
            if cell.extra.is_some() || link.is_some() {
                if cell.hyperlink() != link {
                    link = cell.hyperlink().filter(|link| link.uri().len() <= link_room);
                    let uri = link.as_ref().map_or("", Hyperlink::uri);
                    link_room -= uri.len();
                    self.0.extend([LINK].into_iter().chain(uri.bytes()).chain([LINK]));
                }
                for mark in cell.zerowidth().unwrap_or_default() {
                    self.0.push(MARK);
                    self.character(*mark);
                }
            }
            self.character(cell.c);
        }
        Packed(self.0.as_slice().into())
    }

    #[inline]
    fn character(&mut self, c: char) {
        match c.is_ascii() {
            true => self.0.push(c as u8),
            false => c.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| self.0.push(byte)),
        }
    }

    #[inline]
    fn colour(&mut self, side: u8, colour: Color) {
        match colour {
            Color::Named(NamedColor::Foreground) => self.0.extend([side, 16]),
            Color::Named(NamedColor::Background) => self.0.extend([side, 17]),
            Color::Named(name) => self.0.extend([side, name as u8]),
            Color::Indexed(index) => self.0.extend([side, INDEXED, index]),
            Color::Spec(Rgb { r, g, b }) => self.0.extend([side, RGB, r, g, b]),
        }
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
        let (mut rest, mut look) = (Rest(&self.0), Cell::default());
        cells.iter_mut().try_for_each(|cell| rest.fill(cell, &mut look));
    }
}

/// What is still to be unpacked. Each of its methods gives `None` at the end.
struct Rest<'a>(&'a [u8]);

impl Rest<'_> {
    /// `look` has the colours, flags and link that are in force.
    fn fill(&mut self, cell: &mut Cell, look: &mut Cell) -> Option<()> {
        let (mut width, mut marks) = (Flags::empty(), Vec::new());
        while let Some(code @ WIDE..=BACKGROUND) = self.0.first().copied() {
            self.byte()?;
            match code {
                WIDE => width |= Flags::WIDE_CHAR,
                SECOND_HALF => width |= Flags::WIDE_CHAR_SPACER,
                MARK => marks.push(self.character()?),
                LINK => {
                    let uri = self.text(memchr::memchr(LINK, self.0)?)?.to_owned();
                    look.set_hyperlink((!uri.is_empty()).then(|| Hyperlink::new(Some(""), uri)));
                    self.byte()?;
                }
                FLAGS => {
                    let bits = u16::from_le_bytes([self.byte()?, self.byte()?]);
                    look.flags = Flags::from_bits_retain(bits);
                }
                FOREGROUND => look.fg = self.colour()?,
                _ => look.bg = self.colour()?,
            }
        }
        *cell = Cell { c: self.character()?, flags: look.flags | width, ..look.clone() };
        marks.into_iter().for_each(|mark| cell.push_zerowidth(mark));
        Some(())
    }

    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn text(&mut self, length: usize) -> Option<&str> {
        str::from_utf8(self.0.split_off(..length)?).ok()
    }

    fn character(&mut self) -> Option<char> {
        let length = self.0.first()?.leading_ones().max(1);
        self.text(length as usize)?.chars().next()
    }

    fn colour(&mut self) -> Option<Color> {
        Some(match self.byte()? {
            INDEXED => Color::Indexed(self.byte()?),
            RGB => Color::Spec(Rgb { r: self.byte()?, g: self.byte()?, b: self.byte()? }),
            place => Color::Named(*NAMED.get(usize::from(place))?),
        })
    }
}
