//! The emulator: bytes in; a screen, history and answers out.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use alacritty_terminal::Term;
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::Line;
use alacritty_terminal::term::{Config, TermMode};
use alacritty_terminal::vte::ansi::{CursorShape, CursorStyle, Processor};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;

use super::grids::Grids;
use super::handler::Terminal;
use super::modes::Modes;
use super::replies::Replies;
use super::sieve::{Piece, Sieve};
use super::{input, rows};
use crate::model::{Cursor, PaneInput, PaneSize, Row, Screen, Wants};

const VERSION_REPLY: &str = concat!("\x1bP>|kitchen ", env!("CARGO_PKG_VERSION"), "\x1b\\");
/// No program can ask for a hollow cursor, so it stands for "whatever the outer terminal has".
const UNSET_CURSOR: CursorStyle = CursorStyle { shape: CursorShape::HollowBlock, blinking: false };
const CREDIT_PER_BYTE: usize = 64;
/// More than a synchronized update can hold back.
const CREDIT_LIMIT: usize = 4 << 20;
const HISTORY_BYTES: usize = 48 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Rows kept above the screen.
    pub history: usize,
    /// Whether programs that ask are told of a light background.
    pub light: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { history: 2000, light: false }
    }
}

pub struct Emulator {
    pub(super) terminal: Terminal,
    parser: Processor,
    sieve: Sieve,
    size: PaneSize,
    settings: Settings,
    /// The newest `OSC 7501` report, by which Codex tells what it is doing.
    report: Option<String>,
    /// The text that the program last asked to have put on the clipboard.
    copy: Option<String>,
}

impl Emulator {
    pub fn new(size: PaneSize, settings: Settings) -> Self {
        let config = Config {
            scrolling_history: settings.history,
            default_cursor_style: UNSET_CURSOR,
            ..Config::default()
        };
        let replies = Replies::default();
        let grids = Grids::new(Term::new(config, &Extent(size), replies.clone()), settings.history);
        let terminal = Terminal::new(grids, replies, settings.light);
        Self {
            terminal,
            parser: Processor::new(),
            sieve: Sieve::default(),
            size,
            settings,
            report: None,
            copy: None,
        }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.guarded(|emulator| emulator.feed_unguarded(bytes));
    }

    pub(super) fn feed_unguarded(&mut self, bytes: &[u8]) {
        let Self { terminal, parser, sieve, report, copy, .. } = self;
        terminal.credit = (terminal.credit + bytes.len() * CREDIT_PER_BYTE).min(CREDIT_LIMIT);
        let mut take = |piece: Piece<'_>| match piece {
            Piece::Output(bytes) => parser.advance(terminal, bytes),
            Piece::VersionQuery => terminal.replies.push(VERSION_REPLY),
            Piece::SoftReset => {
                parser.stop_sync(terminal);
                terminal.soft_reset();
            }
            Piece::Osc(body) => {
                if let Some(body) = body.strip_prefix(b"7501;") {
                    *report = Some(String::from_utf8_lossy(body).into_owned());
                } else if let Some(text) = body.strip_prefix(b"52;").and_then(copied) {
                    *copy = Some(text);
                }
            }
        };
        // The parser can lose the character after one that two reads split, unless it gets the
        // end of that one alone.
        let split = bytes.iter().take(3).take_while(|byte| matches!(byte, 0x80..0xc0)).count();
        sieve.sift(&bytes[..split], &mut take);
        sieve.sift(&bytes[split..], &mut take);
        terminal.grids.settle();
    }

    /// Rewraps the screen and its history.
    pub fn resize(&mut self, size: PaneSize) {
        self.guarded(|emulator| emulator.resize_unguarded(size));
    }

    pub(super) fn resize_unguarded(&mut self, size: PaneSize) {
        self.size = size;
        self.terminal.resize(Extent(size));
    }

    /// When to call [`Self::end_sync`], if the program is holding back an update.
    pub fn sync_deadline(&self) -> Option<Instant> {
        self.parser.sync_timeout().sync_timeout()
    }

    /// Shows a synchronized update that the program did not finish.
    pub fn end_sync(&mut self) {
        self.guarded(|emulator| {
            emulator.parser.stop_sync(&mut emulator.terminal);
            emulator.terminal.grids.settle();
        });
    }

    /// A fault in the emulator costs this pane its screen, and nothing else.
    fn guarded(&mut self, act: impl FnOnce(&mut Self)) {
        if catch_unwind(AssertUnwindSafe(|| act(self))).is_err() {
            tracing::error!("a pane's emulator failed and was reset");
            *self = Self::new(self.size, self.settings);
        }
    }

    /// What the program is owed in answer to its queries.
    pub fn take_replies(&mut self) -> Vec<u8> {
        self.terminal.replies.take()
    }

    pub fn take_report(&mut self) -> Option<String> {
        self.report.take()
    }

    pub fn take_copy(&mut self) -> Option<String> {
        self.copy.take()
    }

    pub fn take_bell(&mut self) -> bool {
        std::mem::take(&mut self.terminal.has_rung)
    }

    pub fn size(&self) -> PaneSize {
        self.size
    }

    /// The bytes by which the program expects to hear of `input`.
    pub fn encode(&self, input: &PaneInput) -> Vec<u8> {
        let modes = Modes {
            term: *self.terminal.grids.shown().mode(),
            kitty: self.terminal.keyboard_flags(),
            modify_other_keys: self.terminal.modify_other_keys,
        };
        input::encode(input, modes)
    }

    pub fn screen(&self) -> Screen {
        let mode = self.terminal.grids.shown().mode();
        let wants = Wants {
            mouse: mode.intersects(TermMode::MOUSE_MODE),
            alternate_screen: self.terminal.is_alternate(),
        };
        Screen { size: self.size, rows: self.rows_from(0).collect(), cursor: self.cursor(), wants }
    }

    /// The history and then the screen, oldest row first: as much as one message can carry.
    pub fn history(&self) -> Vec<Row> {
        let mut room = HISTORY_BYTES;
        let fits = |row: &Row| room.checked_sub(row.weight()).map(|left| room = left).is_some();
        let older = self.terminal.grids.history.rows(self.size.columns().into());
        let older = older.filter(|_| !self.terminal.is_alternate());
        let newer = self.rows_from(self.terminal.grids.shown().topmost_line().0);
        let newest_first = older.chain(newer).rev();
        let mut rows: Vec<Row> = newest_first.take_while(fits).collect();
        rows.reverse();
        rows
    }

    pub(super) fn rows_from(&self, first: i32) -> impl DoubleEndedIterator<Item = Row> {
        let grid = self.terminal.grids.shown().grid();
        (first..self.size.rows().into()).map(|line| rows::row(&grid[Line(line)][..]))
    }

    pub fn cursor(&self) -> Cursor {
        let term = self.terminal.grids.shown();
        let style = term.cursor_style();
        let steady = u8::from(!style.blinking);
        Cursor {
            column: term.grid().cursor.point.column.0 as u16,
            row: term.grid().cursor.point.line.0 as u16,
            visible: term.mode().contains(TermMode::SHOW_CURSOR),
            shape: match style.shape {
                CursorShape::Block => 1 + steady,
                CursorShape::Underline => 3 + steady,
                CursorShape::Beam => 5 + steady,
                CursorShape::HollowBlock | CursorShape::Hidden => 0,
            },
        }
    }
}

/// The text of an `OSC 52`, after its number. A `?`, which asks to read, is no base64.
fn copied(body: &[u8]) -> Option<String> {
    let encoded = body.splitn(2, |byte| *byte == b';').nth(1).filter(|text| !text.is_empty())?;
    String::from_utf8(STANDARD_PAD_INDIFFERENT.decode(encoded.trim_ascii()).ok()?).ok()
}

pub(super) struct Extent(pub PaneSize);

impl Dimensions for Extent {
    fn total_lines(&self) -> usize {
        self.screen_lines()
    }

    fn screen_lines(&self) -> usize {
        self.0.rows().into()
    }

    fn columns(&self) -> usize {
        self.0.columns().into()
    }
}
