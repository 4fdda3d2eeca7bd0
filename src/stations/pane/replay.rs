//! Output that brings a fresh emulator to another's state.
//!
//! It is plain terminal output, so any version of kitchen can read what any other wrote.

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::term::TermMode;

use super::{Emulator, rows};
use crate::model::{Effects, Ink, Pen, Row};

const EFFECTS: [(Effects, &str); 7] = [
    (Effects::BOLD, ";1"),
    (Effects::DIM, ";2"),
    (Effects::ITALIC, ";3"),
    (Effects::UNDERLINE, ";4"),
    (Effects::INVERSE, ";7"),
    (Effects::HIDDEN, ";8"),
    (Effects::STRIKE, ";9"),
];
const PRIVATE_MODES: [(TermMode, u16); 11] = [
    (TermMode::APP_CURSOR, 1),
    (TermMode::LINE_WRAP, 7),
    (TermMode::SHOW_CURSOR, 25),
    (TermMode::MOUSE_REPORT_CLICK, 1000),
    (TermMode::MOUSE_DRAG, 1002),
    (TermMode::MOUSE_MOTION, 1003),
    (TermMode::FOCUS_IN_OUT, 1004),
    (TermMode::UTF8_MOUSE, 1005),
    (TermMode::SGR_MOUSE, 1006),
    (TermMode::ALTERNATE_SCROLL, 1007),
    (TermMode::BRACKETED_PASTE, 2004),
];

impl Emulator {
    /// The history and the screen. `None` while a full-screen program hides them.
    pub fn replay_rows(&self) -> Option<String> {
        let terminal = &self.terminal;
        let older = terminal.grids.history.rows(self.size().columns().into());
        let newer = self.rows_from(terminal.grids.shown().topmost_line().0);
        (!terminal.is_alternate()).then(|| written(older.chain(newer)))
    }

    /// Both screens, the history and the modes. It leaves this emulator on its main screen.
    pub fn replay_all(&mut self) -> String {
        self.end_sync();
        let (modes, is_alternate) = (self.modes(), self.terminal.is_alternate());
        let alternate = is_alternate.then(|| written(self.rows_from(0)) + &self.keyboard());
        if is_alternate {
            self.feed(b"\x18\x1b[?1049l");
        }
        let main = self.replay_rows().unwrap_or_default() + &self.keyboard() + &self.position();
        main + &alternate.map(|it| format!("\x1b[?1049h\x1b[H{it}")).unwrap_or_default() + &modes
    }

    fn keyboard(&self) -> String {
        let stack = &self.terminal.keyboard[usize::from(self.terminal.is_alternate())];
        stack.iter().map(|flags| format!("\x1b[>{}u", flags.bits())).collect()
    }

    fn position(&self) -> String {
        let cursor = self.cursor();
        format!("\x1b[{};{}H", cursor.row + 1, cursor.column + 1)
    }

    fn modes(&self) -> String {
        let (terminal, mode) = (&self.terminal, self.terminal.grids.shown().mode());
        let switch = |flag| if mode.contains(flag) { 'h' } else { 'l' };
        let private = PRIVATE_MODES.map(|(flag, number)| format!("\x1b[?{number}{}", switch(flag)));
        let margins = terminal.margins.map(|(top, bottom)| format!("\x1b[{top};{bottom}r"));
        let keypad = if mode.contains(TermMode::APP_KEYPAD) { '=' } else { '>' };
        [
            private.concat(),
            margins.unwrap_or_default(),
            format!("\x1b{keypad}\x1b[4{}", switch(TermMode::INSERT)),
            format!("\x1b[>4;{}m\x1b[{} q", terminal.modify_other_keys, self.cursor().shape),
            self.position(),
            colours(rows::pen(&terminal.grids.shown().grid().cursor.template)),
        ]
        .concat()
    }
}

/// A row that ran over is followed by no line end, so that it wraps again.
fn written(rows: impl Iterator<Item = Row>) -> String {
    let (mut output, mut has_ended) = (String::new(), false);
    for row in rows {
        if has_ended {
            output += "\r\n";
        }
        let (mut pen, mut link) = (Pen::default(), None);
        let blank = crate::model::Glyph { symbol: "", wide: false, pen, link };
        for glyph in row.glyphs().chain([blank]) {
            if std::mem::replace(&mut pen, glyph.pen) != pen {
                output += &colours(pen);
            }
            if std::mem::replace(&mut link, glyph.link) != link {
                output += &format!("\x1b]8;;{}\x1b\\", link.unwrap_or_default());
            }
            output += glyph.symbol;
        }
        has_ended = !row.wrapped;
    }
    output
}

fn colours(pen: Pen) -> String {
    let ink = |ink, lead: u8| match ink {
        Ink::Default => String::new(),
        Ink::Indexed(index) => format!(";{lead};5;{index}"),
        Ink::Rgb(red, green, blue) => format!(";{lead};2;{red};{green};{blue}"),
    };
    let effects = EFFECTS.iter().filter(|(effect, _)| pen.effects.contains(*effect));
    let effects: String = effects.map(|(_, code)| *code).collect();
    format!("\x1b[0{effects}{}{}m", ink(pen.foreground, 38), ink(pen.background, 48))
}

#[cfg(test)]
mod tests {
    use crossterm::event::KeyCode;

    use super::*;
    use crate::model::{PaneInput, PaneSize};
    use crate::stations::pane::Settings;

    #[test]
    fn a_replayed_emulator_shows_and_goes_on_as_the_first_would() {
        let pieces = [
            "text ",
            "a line that runs over its row ",
            "\r\n",
            "\r\n\r\n\r\n",
            "\x1b[1;31m",
            "\x1b[m",
            "漢字",
            "\x1b[48;2;1;2;3m",
            "\x1b]8;;https://a.example\x1b\\link\x1b]8;;\x1b\\",
            "\x1b[?1049h",
            "\x1b[?1h",
            "\x1b[?1002;1006;2004h",
            "\x1b[>1u",
            "\x1b[?25l",
            "\x1b[5 q",
        ];
        for seed in 0..300 {
            let mut dice = fastrand::Rng::with_seed(seed);
            let output: String =
                (0..dice.usize(..40)).map(|_| pieces[dice.usize(..pieces.len())]).collect();
            let fed = |output: &str| {
                let mut emulator = Emulator::new(PaneSize::new(20, 5), Settings::default());
                emulator.feed(output.as_bytes());
                emulator
            };
            let output = output + "\r";
            let mut both = [fed(&output), fed(&fed(&output).replay_all())];
            for more in ["", "next", "\x1b[?1049l"] {
                let [first, second] = both.each_mut().map(|it| {
                    it.feed(more.as_bytes());
                    let inputs =
                        [PaneInput::Key(KeyCode::Up.into()), PaneInput::Key(KeyCode::Esc.into())];
                    (it.screen(), it.history(), inputs.map(|key| it.encode(&key)))
                });
                assert_eq!(first, second, "{output:?} and then {more:?}");
            }
        }
    }
}
