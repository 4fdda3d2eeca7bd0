//! Stands between the parser and the grid: bounds what could grow, and adds what is missing.

use alacritty_terminal::Term;
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line, Point};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::Flags;
use alacritty_terminal::vte::ansi::{
    Attr, CharsetIndex, ClearMode, CursorShape, CursorStyle, Handler, Hyperlink, KeyboardModes,
    KeyboardModesApplyBehavior, LineClearMode, Mode, ModifyOtherKeys, NamedMode, NamedPrivateMode,
    PrivateMode, Rgb, StandardCharset, TabulationClearMode,
};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::grids::Grids;
use super::replies::Replies;
use super::{palette, widths};

/// Characters in one cell after its first. The longest emoji need nine.
pub const MARKS_LIMIT: usize = 10;
const KEYBOARD_STACK_LIMIT: usize = 16;
/// A link of any other kind could have the person's terminal start a program.
const LINK_SCHEMES: [&str; 4] = ["https://", "http://", "file://", "mailto:"];
const LINK_LIMIT: usize = 2048;
const JOINER: char = '\u{200d}';
const EMOJI_STYLE: char = '\u{fe0f}';

/// The grid with the state kept beside it. Titles and the clipboard have no handler here, so a
/// program can read neither.
pub struct Terminal {
    pub grids: Grids,
    pub replies: Replies,
    pub modify_other_keys: u8,
    pub has_rung: bool,
    /// The scrolling region as it was asked for, which the grid does not tell.
    pub margins: Option<(usize, usize)>,
    /// Characters that may still be printed. Eight bytes can ask for 65,535 repeats, so the
    /// emulator grants these in proportion to the bytes it is fed.
    pub credit: usize,
    /// Kitty keyboard flags for the main and the alternate screen. The grid's own stack panics
    /// when it is full.
    pub keyboard: [Vec<KeyboardModes>; 2],
    after_joiner: bool,
    light: bool,
}

impl Terminal {
    pub fn new(grids: Grids, replies: Replies, light: bool) -> Self {
        let keyboard = Default::default();
        Self {
            grids,
            replies,
            modify_other_keys: 0,
            has_rung: false,
            margins: None,
            credit: 0,
            keyboard,
            after_joiner: false,
            light,
        }
    }

    #[inline]
    fn term(&mut self) -> &mut Term<Replies> {
        self.grids.settle()
    }

    pub fn is_alternate(&self) -> bool {
        self.grids.shown().mode().contains(TermMode::ALT_SCREEN)
    }

    pub fn keyboard_flags(&self) -> KeyboardModes {
        self.keyboard[usize::from(self.is_alternate())].last().copied().unwrap_or_default()
    }

    fn keyboard_stack(&mut self) -> &mut Vec<KeyboardModes> {
        &mut self.keyboard[usize::from(self.is_alternate())]
    }

    pub fn resize(&mut self, size: impl Dimensions) {
        self.grids.resize(size);
        self.margins = None;
    }

    pub fn soft_reset(&mut self) {
        let point = self.term().grid().cursor.point;
        self.term().unset_private_mode(NamedPrivateMode::Origin.into());
        self.term().unset_private_mode(NamedPrivateMode::CursorKeys.into());
        self.term().set_private_mode(NamedPrivateMode::ShowCursor.into());
        self.term().set_private_mode(NamedPrivateMode::LineWrap.into());
        self.term().unset_mode(NamedMode::Insert.into());
        self.term().unset_keypad_application_mode();
        self.set_scrolling_region(1, None);
        self.term().set_active_charset(CharsetIndex::G0);
        self.term().grid_mut().cursor = Default::default();
        self.term().grid_mut().cursor.point = point;
    }

    /// The cell that the last character went to.
    fn last_cell(&mut self) -> Point {
        let cursor = &self.term().grid().cursor;
        let mut point = cursor.point;
        if !cursor.input_needs_wrap {
            point.column.0 = point.column.saturating_sub(1);
        }
        if self.term().grid()[point].flags.contains(Flags::WIDE_CHAR_SPACER) {
            point.column.0 = point.column.saturating_sub(1);
        }
        point
    }

    /// Prints a character that may continue the last glyph. The grid alone would give an emoji
    /// sequence one or four columns, where agents and today's terminals count two.
    #[inline(never)]
    fn input_unicode(&mut self, c: char) {
        let after_joiner = std::mem::replace(&mut self.after_joiner, c == JOINER);
        if let Some(columns) = widths::corrected(c) {
            // The grid makes room for a character that it measures rightly.
            self.term().input(if columns == 1 { ' ' } else { '\u{3000}' });
            let point = self.last_cell();
            return self.term().grid_mut()[point].c = c;
        }
        let is_mark = c.width() == Some(0);
        let is_tone = matches!(c, '\u{1f3fb}'..='\u{1f3ff}');
        if !(is_mark || is_tone || is_flag_letter(c) || after_joiner) {
            return self.term().input(c);
        }
        let point = self.last_cell();
        let cell = &mut self.term().grid_mut()[point];
        let marks = cell.zerowidth().unwrap_or_default();
        let is_full = marks.len() >= MARKS_LIMIT;
        let is_wide = cell.flags.contains(Flags::WIDE_CHAR);
        let is_emoji = match c {
            _ if is_flag_letter(c) => is_flag_letter(cell.c) && marks.is_empty(),
            _ if c == EMOJI_STYLE || is_tone || (is_wide && !is_mark) => {
                [cell.c].iter().chain(marks).chain([&c]).collect::<String>().width() == 2
            }
            _ => false,
        };
        if !is_mark && !is_emoji {
            return self.term().input(c);
        }
        if !is_full {
            cell.push_zerowidth(c);
            if is_emoji && !is_wide {
                self.widen(point);
            }
        }
    }

    /// Gives the glyph just before the cursor a second column, if the row has one left.
    fn widen(&mut self, point: Point) {
        let next = Point::new(point.line, point.column + 1);
        if self.term().grid().cursor.point == next {
            self.term().input(' ');
            self.term().grid_mut()[next].flags.insert(Flags::WIDE_CHAR_SPACER);
            self.term().grid_mut()[point].flags.insert(Flags::WIDE_CHAR);
        }
    }
}

/// Two of these make a country's flag.
fn is_flag_letter(c: char) -> bool {
    matches!(c, '\u{1f1e6}'..='\u{1f1ff}')
}

/// Modes 47 and 1047 are older names for the alternate screen.
fn modern(mode: PrivateMode) -> PrivateMode {
    match mode.raw() {
        47 | 1047 => NamedPrivateMode::SwapScreenAndSetRestoreCursor.into(),
        _ => mode,
    }
}

macro_rules! pass_on {
    ($($name:ident($($argument:ident: $type:ty),*) $(then $after:ident)?;)*) => {
        $(
            #[inline]
            fn $name(&mut self, $($argument: $type),*) {
                Handler::$name(self.term(), $($argument),*);
                $(self.grids.$after();)?
            }
        )*
    };
}

impl Handler for Terminal {
    #[inline]
    fn input(&mut self, c: char) {
        let Some(credit) = self.credit.checked_sub(1) else { return };
        self.credit = credit;
        if matches!(c, ' '..='~') {
            self.after_joiner = false;
            self.grids.print(c as u8);
        } else {
            self.input_unicode(c);
            self.grids.keep_scrolled();
        }
    }

    fn terminal_attribute(&mut self, attribute: Attr) {
        // Underline colours are not drawn, and would cost each cell an allocation.
        if !matches!(attribute, Attr::UnderlineColor(_)) {
            self.term().terminal_attribute(attribute);
        }
    }

    fn set_hyperlink(&mut self, link: Option<Hyperlink>) {
        let is_safe = |uri: &String| {
            LINK_SCHEMES.iter().any(|scheme| uri.starts_with(scheme))
                && uri.len() <= LINK_LIMIT
                && !uri.contains(char::is_control)
        };
        let uri = link.map(|link| link.uri).filter(is_safe);
        self.term().set_hyperlink(uri.map(|uri| Hyperlink { id: Some(String::new()), uri }));
    }

    fn delete_chars(&mut self, count: usize) {
        // Given more than remain, the grid also erases to the left of the cursor.
        let remaining = self.term().columns() - self.term().grid().cursor.point.column.0;
        self.term().delete_chars(count.min(remaining));
    }

    fn clear_screen(&mut self, mode: ClearMode) {
        // The grid leaves the first row when the cursor is on the second.
        if matches!(mode, ClearMode::Above) && self.term().grid().cursor.point.line == 1 {
            self.term().grid_mut().reset_region(..Line(1));
        }
        let is_saved = matches!(mode, ClearMode::Saved) && !self.is_alternate();
        self.term().clear_screen(mode);
        if is_saved {
            self.grids.history.clear();
        }
        self.grids.keep_scrolled();
    }

    fn move_backward_tabs(&mut self, count: u16) {
        let columns = self.term().grid().cursor.point.column.min(Column(count.into()));
        self.term().move_backward_tabs(columns.0 as u16);
    }

    fn set_private_mode(&mut self, mode: PrivateMode) {
        self.term().set_private_mode(modern(mode));
    }

    fn unset_private_mode(&mut self, mode: PrivateMode) {
        self.term().unset_private_mode(modern(mode));
    }

    fn reset_state(&mut self) {
        self.keyboard = Default::default();
        (self.modify_other_keys, self.margins) = (0, None);
        self.term().reset_state();
        self.grids.history.clear();
    }

    fn identify_terminal(&mut self, intermediate: Option<char>) {
        match intermediate {
            None => self.replies.push("\x1b[?62;22c"),
            Some('>') => self.replies.push("\x1b[>1;10;0c"),
            Some(_) => {}
        }
    }

    fn dynamic_color_sequence(&mut self, prefix: String, index: usize, end: &str) {
        let Rgb { r, g, b } =
            self.term().colors()[index].unwrap_or_else(|| palette::colour(index, self.light));
        self.replies
            .push(&format!("\x1b]{prefix};rgb:{r:02x}{r:02x}/{g:02x}{g:02x}/{b:02x}{b:02x}{end}"));
    }

    fn text_area_size_pixels(&mut self) {
        // A pane has no pixels; programs that wait for an answer get a usual cell size.
        let (height, width) = (self.term().screen_lines() * 16, self.term().columns() * 8);
        self.replies.push(&format!("\x1b[4;{height};{width}t"));
    }

    fn report_keyboard_mode(&mut self) {
        self.replies.push(&format!("\x1b[?{}u", self.keyboard_flags().bits()));
    }

    fn push_keyboard_mode(&mut self, flags: KeyboardModes) {
        let stack = self.keyboard_stack();
        if stack.len() == KEYBOARD_STACK_LIMIT {
            stack.remove(0);
        }
        stack.push(flags);
    }

    fn pop_keyboard_modes(&mut self, count: u16) {
        let stack = self.keyboard_stack();
        stack.truncate(stack.len().saturating_sub(count.into()));
    }

    fn set_keyboard_mode(&mut self, flags: KeyboardModes, how: KeyboardModesApplyBehavior) {
        let old = self.keyboard_stack().pop().unwrap_or_default();
        self.keyboard_stack().push(match how {
            KeyboardModesApplyBehavior::Replace => flags,
            KeyboardModesApplyBehavior::Union => old | flags,
            KeyboardModesApplyBehavior::Difference => old - flags,
        });
    }

    fn set_modify_other_keys(&mut self, mode: ModifyOtherKeys) {
        self.modify_other_keys = mode as u8;
    }

    fn bell(&mut self) {
        self.has_rung = true;
    }

    fn set_scrolling_region(&mut self, top: usize, bottom: Option<usize>) {
        self.margins = Some((top, bottom.unwrap_or(self.term().screen_lines())));
        self.term().set_scrolling_region(top, bottom);
    }

    fn report_modify_other_keys(&mut self) {
        self.replies.push(&format!("\x1b[>4;{}m", self.modify_other_keys));
    }

    pass_on! {
        set_cursor_style(style: Option<CursorStyle>);
        set_cursor_shape(shape: CursorShape);
        goto(line: i32, column: usize);
        goto_line(line: i32);
        goto_col(column: usize);
        insert_blank(count: usize);
        move_up(count: usize);
        move_down(count: usize);
        device_status(query: usize);
        move_forward(count: usize);
        move_backward(count: usize);
        move_down_and_cr(count: usize);
        move_up_and_cr(count: usize);
        put_tab(count: u16) then keep_scrolled;
        backspace();
        carriage_return();
        linefeed() then keep_scrolled;
        newline() then keep_scrolled;
        set_horizontal_tabstop();
        scroll_up(count: usize) then keep_scrolled;
        scroll_down(count: usize);
        insert_blank_lines(count: usize);
        delete_lines(count: usize) then keep_scrolled;
        erase_chars(count: usize);
        move_forward_tabs(count: u16);
        save_cursor_position();
        restore_cursor_position();
        clear_line(mode: LineClearMode);
        clear_tabs(mode: TabulationClearMode);
        reverse_index();
        set_mode(mode: Mode);
        unset_mode(mode: Mode);
        report_mode(mode: Mode);
        report_private_mode(mode: PrivateMode);
        set_keypad_application_mode();
        unset_keypad_application_mode();
        set_active_charset(index: CharsetIndex);
        configure_charset(index: CharsetIndex, charset: StandardCharset);
        set_color(index: usize, colour: Rgb);
        reset_color(index: usize);
        decaln();
        text_area_size_chars();
    }
}
