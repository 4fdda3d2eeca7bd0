//! The real binary in a PTY, with an emulator to read its screen.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use alacritty_terminal::event::{Event, EventListener};
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::cell::Flags;
use alacritty_terminal::term::test::TermSize;
use alacritty_terminal::term::{Config, Term, TermMode};
use alacritty_terminal::vte::ansi::Processor;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::sandbox::KITCHEN;
use super::{PATIENCE, Sandbox, wait_for};

/// The PTY's input, which takes both keys and the answers to terminal queries.
#[derive(Clone)]
struct Input(Arc<Mutex<Box<dyn Write + Send>>>);

impl EventListener for Input {
    fn send_event(&self, event: Event) {
        if let Event::PtyWrite(answer) = event {
            let _ = self.0.lock().unwrap().write_all(answer.as_bytes());
        }
    }
}

pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    input: Input,
    emulator: Arc<Mutex<Term<Input>>>,
    received: Arc<Mutex<Vec<u8>>>,
}

impl Terminal {
    /// Starts kitchen in a terminal of `(columns, rows)`.
    pub fn open(sandbox: &Sandbox, folder: &Path, args: &[&str], (cols, rows): (u16, u16)) -> Self {
        let pty =
            native_pty_system().openpty(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new(KITCHEN);
        command.args(args);
        command.cwd(folder);
        command.env_clear();
        for (name, value) in &sandbox.env {
            command.env(name, value);
        }
        let child = pty.slave.spawn_command(command).unwrap();
        let input = Input(Arc::new(Mutex::new(pty.master.take_writer().unwrap())));
        let size = TermSize::new(cols.into(), rows.into());
        let config = Config { kitty_keyboard: true, ..Config::default() };
        let emulator = Arc::new(Mutex::new(Term::new(config, &size, input.clone())));
        let received = Arc::new(Mutex::new(Vec::new()));
        let mut reader = pty.master.try_clone_reader().unwrap();
        let (screen, log) = (emulator.clone(), received.clone());
        std::thread::spawn(move || {
            let (mut parser, mut buffer): (Processor, _) = (Processor::new(), [0; 16384]);
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                log.lock().unwrap().extend(&buffer[..count]);
                parser.advance(&mut *screen.lock().unwrap(), &buffer[..count]);
            }
        });
        Self { child, master: pty.master, input, emulator, received }
    }

    pub fn press(&self, keys: &str) {
        self.input.0.lock().unwrap().write_all(keys.as_bytes()).unwrap();
    }

    pub fn resize(&self, (cols, rows): (u16, u16)) {
        self.emulator.lock().unwrap().resize(TermSize::new(cols.into(), rows.into()));
        self.master.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
    }

    pub fn screen(&self) -> String {
        let emulator = self.emulator.lock().unwrap();
        let row = |line| {
            let cells = (0..emulator.columns()).map(|x| &emulator.grid()[Line(line)][Column(x)]);
            let drawn = cells.filter(|cell| !cell.flags.contains(Flags::WIDE_CHAR_SPACER));
            drawn.map(|cell| cell.c).collect::<String>().trim_end().to_owned()
        };
        (0..emulator.screen_lines() as i32).map(row).collect::<Vec<_>>().join("\n")
    }

    /// Every byte that the program has written.
    pub fn received(&self) -> Vec<u8> {
        self.received.lock().unwrap().clone()
    }

    pub fn mode(&self) -> TermMode {
        *self.emulator.lock().unwrap().mode()
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    /// Waits until the screen shows `text`, and returns the screen.
    #[track_caller]
    pub fn shows(&self, text: &str) -> String {
        self.until(text, |screen| screen.contains(text))
    }

    #[track_caller]
    pub fn until(&self, what: &str, holds: impl Fn(&str) -> bool) -> String {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let screen = self.screen();
            if holds(&screen) {
                return screen;
            }
            assert!(Instant::now() < deadline, "gave up waiting for {what:?} on:\n{screen}");
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    #[track_caller]
    pub fn exit_code(&mut self) -> u32 {
        wait_for("the program to exit", || self.child.try_wait().unwrap()).exit_code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}
