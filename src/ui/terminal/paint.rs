//! The bytes that turn one frame into the next.
//!
//! A pane's cell says how wide it is, and nothing measures it again. Terminals still disagree about
//! emoji and rare scripts, so after such a glyph the cursor is placed anew: a difference of opinion
//! can spoil that glyph, and never shifts the row.

use std::fmt::Write;

use ratatui::buffer::{Buffer, Cell, CellDiffOption, CellWidth};
use ratatui::layout::{Position, Rect};
use ratatui::style::{Color, Modifier};

const MODIFIERS: [(Modifier, u8); 7] = [
    (Modifier::BOLD, 1),
    (Modifier::DIM, 2),
    (Modifier::ITALIC, 3),
    (Modifier::UNDERLINED, 4),
    (Modifier::REVERSED, 7),
    (Modifier::HIDDEN, 8),
    (Modifier::CROSSED_OUT, 9),
];

/// The whole terminal.
#[derive(Default)]
pub struct Frame {
    pub cells: Buffer,
    /// Parts of rows in panes, and where they lead.
    pub links: Vec<(Rect, String)>,
}

impl Frame {
    fn row(&self, y: u16) -> &[Cell] {
        let width = usize::from(self.cells.area.width);
        &self.cells.content[usize::from(y) * width..][..width]
    }

    fn link_at(&self, at: Position) -> Option<&str> {
        let (_, link) = self.links.iter().find(|(area, _)| area.contains(at))?;
        // Whatever was drawn over a pane since has taken the cell's width away.
        (self.cells[at].diff_option != CellDiffOption::None).then_some(link)
    }

    /// The output that turns `shown`, which has the same area, into this frame. `None` is a screen
    /// that has been cleared.
    pub fn changes_from(&self, shown: Option<&Self>) -> String {
        let mut painter = Painter::default();
        let area = self.cells.area;
        let blank = vec![Cell::EMPTY; area.width.into()];
        for y in 0..area.height {
            let (row, old_row) = (self.row(y), shown.map_or(&*blank, |shown| shown.row(y)));
            // Cells left of this may have been spoiled by what was drawn before them.
            let (mut x, mut spoiled) = (0, 0);
            while x < area.width {
                let at = Position::new(x, y);
                let (cell, old) = (&row[usize::from(x)], &old_row[usize::from(x)]);
                let (width, link) = (cell.cell_width().max(1), self.link_at(at));
                if x < spoiled || cell != old || link != shown.and_then(|it| it.link_at(at)) {
                    painter.draw(at, cell, width, link);
                    spoiled = spoiled.max(x.saturating_add(reach(cell).max(reach(old))));
                }
                x += width;
            }
        }
        painter.finish()
    }
}

/// Whether every terminal gives the glyph the columns that we do.
fn is_sure(symbol: &str) -> bool {
    matches!(symbol.as_bytes(), [b' '..=b'~'])
        || matches!(
            symbol.parse(),
            Ok(
                '\u{ae}'..='\u{2ff}'
                | '\u{400}'..='\u{482}'
                | '\u{2500}'..='\u{259f}'
                | '\u{3041}'..='\u{3096}'
                | '\u{4e00}'..='\u{9fa5}'
                | '\u{ac00}'..='\u{d7a3}',
            )
        )
}

/// The most columns that a terminal might give the cell.
fn reach(cell: &Cell) -> u16 {
    match cell.symbol() {
        " " => 1,
        symbol if is_sure(symbol) => cell.cell_width(),
        symbol => 2 * symbol.chars().take(16).count() as u16,
    }
}

#[derive(Default)]
struct Painter<'a> {
    output: String,
    /// Where the terminal's cursor is, if that is known.
    cursor: Option<Position>,
    style: (Color, Color, Modifier),
    link: Option<&'a str>,
}

// Writing to a string cannot fail.
impl<'a> Painter<'a> {
    fn draw(&mut self, at: Position, cell: &Cell, width: u16, link: Option<&'a str>) {
        self.go_to(at);
        self.set_style((cell.fg, cell.bg, cell.modifier));
        self.set_link(link);
        let is_sure = is_sure(cell.symbol());
        if !is_sure && width > 1 {
            // A terminal that draws it narrow would leave the old text in its second column.
            self.output += "  ";
            self.cursor = None;
            self.go_to(at);
        }
        self.output += cell.symbol();
        self.cursor = is_sure.then_some(Position { x: at.x + width, ..at });
    }

    fn go_to(&mut self, at: Position) {
        if self.cursor != Some(at) {
            let _ = write!(self.output, "\x1b[{};{}H", at.y + 1, at.x + 1);
        }
    }

    fn set_style(&mut self, style @ (foreground, background, modifier): (Color, Color, Modifier)) {
        let mut old = std::mem::replace(&mut self.style, style);
        if !modifier.contains(old.2) {
            self.output += "\x1b[m";
            old = Default::default();
        }
        for (_, code) in MODIFIERS.iter().filter(|(it, _)| (modifier - old.2).contains(*it)) {
            let _ = write!(self.output, "\x1b[{code}m");
        }
        if foreground != old.0 {
            self.set_colour(30, foreground);
        }
        if background != old.1 {
            self.set_colour(40, background);
        }
    }

    fn set_colour(&mut self, base: u8, colour: Color) {
        use Color::*;
        const NAMED: [Color; 16] = [
            Black,
            Red,
            Green,
            Yellow,
            Blue,
            Magenta,
            Cyan,
            Gray,
            DarkGray,
            LightRed,
            LightGreen,
            LightYellow,
            LightBlue,
            LightMagenta,
            LightCyan,
            White,
        ];
        let _ = match (colour, NAMED.iter().position(|named| *named == colour)) {
            (Rgb(red, green, blue), _) => {
                write!(self.output, "\x1b[{};2;{red};{green};{blue}m", base + 8)
            }
            (Indexed(index), _) => write!(self.output, "\x1b[{};5;{index}m", base + 8),
            (_, Some(index)) => write!(self.output, "\x1b[{};5;{index}m", base + 8),
            (_, None) => write!(self.output, "\x1b[{}m", base + 9),
        };
    }

    fn set_link(&mut self, link: Option<&'a str>) {
        if std::mem::replace(&mut self.link, link) != link {
            let _ = write!(self.output, "\x1b]8;;{}\x1b\\", link.unwrap_or_default());
        }
    }

    fn finish(mut self) -> String {
        self.set_style(Default::default());
        self.set_link(None);
        self.output
    }
}
