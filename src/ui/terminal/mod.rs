//! The user's terminal: taken over, drawn on, and given back however the program ends.

mod decode;
mod input;
mod paint;

use std::io::{self, Write};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::cursor::{Hide, MoveTo, SetCursorStyle, Show};
use crossterm::event::{
    DisableBracketedPaste, DisableFocusChange, DisableMouseCapture, EnableBracketedPaste,
    EnableFocusChange, EnableMouseCapture, KeyboardEnhancementFlags, PopKeyboardEnhancementFlags,
    PushKeyboardEnhancementFlags,
};
use crossterm::style::ResetColor;
use crossterm::terminal::{
    self, BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate, EnterAlternateScreen,
    LeaveAlternateScreen,
};
use crossterm::{execute, queue};
pub use input::Input;
pub use paint::Frame;
use ratatui::layout::{Position, Rect};
use tokio::signal::unix::{Signal, SignalKind, signal};

/// Saves the title, asks xterm and tmux to report chords that they otherwise cannot, and stops a
/// glyph that is drawn too wide from wrapping.
const PREPARE: &str = "\x1b[22;0t\x1b[>4;2m\x1b[?7l";
const UNDO: &str = "\x1b[?7h\x1b[>4m\x1b[23;0t";

static TAKEN: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub at: Position,
    pub shape: SetCursorStyle,
}

/// The terminal in raw mode on the alternate screen, reporting kitty keys, pastes and focus.
///
/// Dropping it gives the terminal back, and so does a panic.
pub struct Terminal {
    shown: Frame,
    cursor: Option<Cursor>,
}

impl Terminal {
    pub fn take(mouse: bool) -> io::Result<Self> {
        restore_on_panic();
        terminal::enable_raw_mode()?;
        TAKEN.store(true, Ordering::SeqCst);
        let taken = Self { shown: Frame::default(), cursor: None };
        // Pushed without asking first: asking costs a round trip, and other terminals ignore it.
        let kitty = KeyboardEnhancementFlags::DISAMBIGUATE_ESCAPE_CODES
            | KeyboardEnhancementFlags::REPORT_ALTERNATE_KEYS;
        let mut bytes = PREPARE.as_bytes().to_vec();
        queue!(bytes, EnterAlternateScreen, PushKeyboardEnhancementFlags(kitty))?;
        queue!(bytes, EnableBracketedPaste, EnableFocusChange, Hide)?;
        if mouse {
            queue!(bytes, EnableMouseCapture)?;
        }
        taken.write(&bytes)?;
        Ok(taken)
    }

    /// Sends what differs from the last frame, in one write, and returns whether anything did.
    /// `frame` may be left with an older one, whose memory serves for the next.
    pub fn show(&mut self, frame: &mut Frame, cursor: Option<Cursor>) -> io::Result<bool> {
        let mut bytes = Vec::new();
        queue!(bytes, BeginSynchronizedUpdate, Hide)?;
        let resized = frame.cells.area != self.shown.cells.area;
        if resized {
            queue!(bytes, Clear(ClearType::All))?;
        }
        let changes = frame.changes_from((!resized).then_some(&self.shown));
        if changes.is_empty() && cursor == self.cursor && !resized {
            return Ok(false);
        }
        bytes.extend(changes.bytes());
        if let Some(Cursor { at, shape }) = cursor {
            // Setting a shape restarts the blink, so it is sent only when it changes.
            if self.cursor.is_none_or(|shown| shown.shape != shape) {
                queue!(bytes, shape)?;
            }
            queue!(bytes, MoveTo(at.x, at.y), Show)?;
        }
        queue!(bytes, EndSynchronizedUpdate)?;
        std::mem::swap(&mut self.shown, frame);
        self.cursor = cursor;
        self.write(&bytes).map(|()| true)
    }

    /// Makes the next frame a whole one, for when something else has changed the screen.
    pub fn forget(&mut self) {
        self.shown = Frame::default();
    }

    /// Sends a control sequence. Others' text in it must already be printable.
    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        let mut stdout = io::stdout().lock();
        stdout.write_all(bytes).and_then(|()| stdout.flush())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}

pub fn area() -> io::Result<Rect> {
    terminal::size().map(|(columns, rows)| Rect::new(0, 0, columns, rows))
}

fn restore() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        // These fail only when the terminal is gone, and then there is nothing to restore.
        let _ = execute!(
            io::stdout(),
            EndSynchronizedUpdate,
            DisableMouseCapture,
            DisableFocusChange,
            DisableBracketedPaste,
            PopKeyboardEnhancementFlags,
            ResetColor,
            SetCursorStyle::DefaultUserShape,
            // After a resize, tmux would move part of what is left here into its history.
            Clear(ClearType::All),
            LeaveAlternateScreen,
            Show,
            crossterm::style::Print(UNDO),
        );
        let _ = terminal::disable_raw_mode();
    }
}

/// Restores the terminal before a panic is printed, or the message would go with the screen.
fn restore_on_panic() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let print = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            print(panic);
        }));
    });
}

/// Whether a panic on some other thread has given the terminal back.
pub fn was_restored() -> bool {
    !TAKEN.load(Ordering::SeqCst)
}

/// The signals that ask a program to end. Caught, they let it give the terminal back first.
pub struct Signals {
    terminate: Signal,
    hangup: Signal,
    interrupt: Signal,
    quit: Signal,
}

impl Signals {
    pub fn catch() -> io::Result<Self> {
        Ok(Self {
            terminate: signal(SignalKind::terminate())?,
            hangup: signal(SignalKind::hangup())?,
            interrupt: signal(SignalKind::interrupt())?,
            quit: signal(SignalKind::quit())?,
        })
    }

    pub async fn received(&mut self) {
        tokio::select! {
            _ = self.terminate.recv() => {}
            _ = self.hangup.recv() => {}
            _ = self.interrupt.recv() => {}
            _ = self.quit.recv() => {}
        }
    }

    /// Forgets the signals that keys sent while another program had the terminal.
    pub fn forget_typed(&mut self) -> io::Result<()> {
        self.interrupt = signal(SignalKind::interrupt())?;
        self.quit = signal(SignalKind::quit())?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    use super::*;

    /// Runs itself in a PTY, where it takes the terminal and panics.
    #[test]
    fn a_panic_is_printed_on_the_restored_terminal() {
        const IN_PTY: &str = "KITCHEN_TEST_IN_PTY";
        if std::env::var_os(IN_PTY).is_some() {
            let _taken = Terminal::take(true).unwrap();
            panic!("boiled\nover");
        }
        let pty = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
        command.args(["a_panic_is_printed_on_the_restored_terminal", "--nocapture"]);
        command.env(IN_PTY, "1");
        let mut child = pty.slave.spawn_command(command).unwrap();
        drop(pty.slave);
        let mut output = Vec::new();
        pty.master.try_clone_reader().unwrap().read_to_end(&mut output).unwrap();
        child.wait().unwrap();
        let output = String::from_utf8_lossy(&output);
        let (_, on_main_screen) = output.split_once("\x1b[?1049l").unwrap();
        // The carriage return shows that raw mode is off again.
        assert!(on_main_screen.contains("boiled\r\nover"), "{output:?}");
    }
}
