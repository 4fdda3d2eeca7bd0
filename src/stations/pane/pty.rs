//! Starts a program on a pseudo-terminal, and reads and writes the other end without blocking.

use std::ffi::OsString;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};

use filedescriptor::FileDescriptor;
use portable_pty::{CommandBuilder, PtyPair, PtySize, native_pty_system};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, kill_process_group, waitpid};
use rustix::termios::{self, InputModes, OptionalActions, Winsize};
use tokio::io::unix::AsyncFd;
use tokio::signal::unix::{SignalKind, signal};

use crate::model::{Env, PaneSize};
use crate::system::process::{self, Program};

const ENV: &str = "/usr/bin/env";
/// These describe the terminal that the client sits in, which a pane's program must not address.
const OUTER_TERMINAL: [&str; 16] = [
    "COLUMNS",
    "LINES",
    "TERMCAP",
    "TERM_SESSION_ID",
    "TMUX",
    "TMUX_PANE",
    "STY",
    "ZELLIJ",
    "VTE_VERSION",
    "WT_SESSION",
    "KITTY_WINDOW_ID",
    "WEZTERM_PANE",
    "ITERM_SESSION_ID",
    "LC_TERMINAL",
    "ALACRITTY_WINDOW_ID",
    "KONSOLE_VERSION",
];

#[derive(Debug, thiserror::Error)]
pub enum PaneError {
    #[error("the folder {} does not exist", .0.display())]
    NoFolder(PathBuf),
    #[error("cannot find the program `{0}`; is it installed, and on PATH?")]
    NoProgram(String),
    #[error("cannot start `{program}`: {cause}")]
    NotStarted { program: String, cause: String },
    #[error("lost track of the program: {0}")]
    Lost(io::Error),
    #[error("the pane is closed")]
    Closed,
    #[error("nothing in the pane is taking input")]
    NoInput,
    #[error("the program is not reading its input, and too much of it is waiting")]
    InputFull,
}

impl Program {
    fn name(&self) -> String {
        self.argv.first().map(|name| name.to_string_lossy().into_owned()).unwrap_or_default()
    }

    /// Where the program is, if nothing that can be seen from here would keep it from starting.
    /// `portable_pty` would start in the home folder in place of a missing one.
    pub fn locate(&self) -> Result<PathBuf, PaneError> {
        if !self.folder.is_dir() {
            return Err(PaneError::NoFolder(self.folder.clone()));
        }
        let path = process::find_program(&self.name(), &self.folder, &self.env)
            .ok_or_else(|| PaneError::NoProgram(self.name()))?;
        match interpreter_of(&path).filter(|program| !self.folder.join(program).exists()) {
            Some(program) if program.ends_with('\r') => {
                Err(self.not_started("its lines end in CRLF; save it with LF endings"))
            }
            Some(program) => Err(self.not_started(format!("its interpreter, {program}, is gone"))),
            None => Ok(path),
        }
    }

    fn terminal_env(&self) -> Env {
        let env = self.env.clone().without(OUTER_TERMINAL);
        env.with("TERM", "xterm-256color")
            .with("COLORTERM", "truecolor")
            .with("TERM_PROGRAM", "kitchen")
            .with("TERM_PROGRAM_VERSION", env!("CARGO_PKG_VERSION"))
            .with("PWD", &self.folder)
    }

    fn not_started(&self, cause: impl Display) -> PaneError {
        PaneError::NotStarted { program: self.name(), cause: cause.to_string() }
    }
}

/// The program that a script's first line names.
fn interpreter_of(script: &Path) -> Option<String> {
    let mut start = Vec::new();
    File::open(script).ok()?.take(256).read_to_end(&mut start).ok()?;
    let line = std::str::from_utf8(start.strip_prefix(b"#!")?.split(|byte| *byte == b'\n').next()?);
    line.ok()?.split([' ', '\t']).find(|word| !word.is_empty()).map(String::from)
}

/// Our end. It is a copy of the descriptor, because `portable_pty`'s writer types Enter and
/// end-of-file into the program when it is dropped.
pub struct Pty(AsyncFd<OwnedFd>);

impl Pty {
    /// Starts a program that a person types into, in a session of its own.
    pub fn interactive(program: &Program, size: PaneSize) -> Result<(Self, Child), PaneError> {
        program.locate()?;
        let (pty, pair) = Self::open(size).map_err(|cause| program.not_started(cause))?;
        // `portable_pty` aborts in the child when the system refuses a program, where `env` says
        // why. It would take a name with `=` in it for a variable.
        let has_env = !program.name().contains('=') && Path::new(ENV).exists();
        let through = [ENV, "--"].into_iter().filter(|_| has_env).map(OsString::from);
        let mut command = CommandBuilder::from_argv(through.chain(program.argv.clone()).collect());
        command.cwd(&program.folder);
        command.env_clear();
        program.terminal_env().iter().for_each(|(name, value)| command.env(name, value));
        let child: Box<dyn portable_pty::Child> =
            pair.slave.spawn_command(command).map_err(|cause| program.not_started(cause))?;
        let id = child.process_id().and_then(Child::with_id);
        Ok((pty, id.ok_or_else(|| program.not_started("it has no process id"))?))
    }

    /// Starts a program that prints to a terminal but can read from none, so that a prompt or a
    /// pager fails or passes instead of waiting for ever.
    pub fn unattended(program: &Program, size: PaneSize) -> Result<(Self, Child), PaneError> {
        let path = program.locate()?;
        let start = || {
            let (pty, pair) = Self::open(size)?;
            let name = pair.master.tty_name().ok_or(io::ErrorKind::NotFound)?;
            let flags = OFlags::WRONLY | OFlags::NOCTTY | OFlags::CLOEXEC;
            let terminal = rustix::fs::open(name, flags, Mode::empty())?;
            let env = program.terminal_env().with("PAGER", "cat").with("GIT_PAGER", "cat");
            let mut command = process::command(path, &program.folder, &env);
            command.arg0(program.name()).args(program.argv.iter().skip(1)).process_group(0);
            command.stdin(Stdio::null()).stdout(terminal.try_clone()?).stderr(terminal);
            io::Result::Ok((pty, Child { pid: Pid::from_child(&command.spawn()?), status: None }))
        };
        start().map_err(|cause| program.not_started(cause))
    }

    fn open(size: PaneSize) -> io::Result<(Self, PtyPair)> {
        let size = PtySize { cols: size.columns(), rows: size.rows(), ..PtySize::default() };
        let pair = native_pty_system().openpty(size).map_err(io::Error::other)?;
        let master = pair.master.as_raw_fd().ok_or(io::ErrorKind::Unsupported)?;
        let master = FileDescriptor::dup(&master).map_err(io::Error::other)?;
        rustix::io::ioctl_fionbio(&master, true)?;
        // Without this, Backspace at a plain prompt takes one byte of a character.
        let mut settings = termios::tcgetattr(&master)?;
        settings.input_modes |= InputModes::IUTF8;
        termios::tcsetattr(&master, OptionalActions::Now, &settings)?;
        Ok((Self::around(master.as_fd().try_clone_to_owned()?)?, pair))
    }

    /// Takes over our end of a terminal, which is set not to block.
    pub fn around(master: OwnedFd) -> io::Result<Self> {
        #[expect(
            deprecated,
            reason = "its successor is unsafe; this owns the descriptor, so is sound"
        )]
        Ok(Self(AsyncFd::new(master)?))
    }

    /// A copy of our end, which keeps the terminal open when this is gone.
    pub fn copy(&self) -> io::Result<OwnedFd> {
        self.0.get_ref().try_clone()
    }

    /// Waits for output. `None` means that nothing holds the other end any more.
    pub async fn read(&self, buffer: &mut [u8]) -> Option<usize> {
        loop {
            let mut ready = self.0.readable().await.ok()?;
            match rustix::io::read(self.0.get_ref(), &mut *buffer) {
                Err(Errno::AGAIN) if !ready.ready().is_read_closed() => ready.clear_ready(),
                Err(Errno::INTR) => {}
                other => return other.ok().filter(|count| *count > 0),
            }
        }
    }

    /// Output that is already there.
    pub fn read_now(&self, buffer: &mut [u8]) -> Option<usize> {
        rustix::io::read(self.0.get_ref(), buffer).ok().filter(|count| *count > 0)
    }

    /// Writes what fits now, and returns how much that was.
    pub fn write_now(&self, bytes: &[u8]) -> usize {
        rustix::io::write(self.0.get_ref(), bytes).unwrap_or(0)
    }

    /// Waits until there may be room for input, and then calls `write`, which says whether it
    /// made any progress.
    pub async fn when_writable(&self, write: impl FnOnce() -> bool) {
        match self.0.writable().await {
            Ok(mut ready) if !ready.ready().is_write_closed() => {
                if !write() {
                    ready.clear_ready();
                }
            }
            _ => std::future::pending().await,
        }
    }

    /// The leader of the process group that has the terminal.
    pub fn foreground(&self) -> Option<u32> {
        Some(termios::tcgetpgrp(self.0.get_ref()).ok()?.as_raw_pid().unsigned_abs())
    }

    pub fn resize(&self, size: PaneSize) {
        let size =
            Winsize { ws_row: size.rows(), ws_col: size.columns(), ws_xpixel: 0, ws_ypixel: 0 };
        // This fails only once the program has gone.
        let _ = termios::tcsetwinsize(self.0.get_ref(), size);
    }
}

/// A started program, which leads its own process group.
///
/// It is known by its id alone, so that a server that takes this one's place can wait for it too.
pub struct Child {
    pid: Pid,
    status: Option<ExitStatus>,
}

impl Child {
    pub fn with_id(id: u32) -> Option<Self> {
        Some(Self { pid: Pid::from_raw(id.try_into().ok()?)?, status: None })
    }

    pub fn id(&self) -> u32 {
        self.pid.as_raw_pid().unsigned_abs()
    }

    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        let mut exits = signal(SignalKind::child())?;
        loop {
            if let Some(status) = self.status {
                return Ok(status);
            }
            match waitpid(Some(self.pid), WaitOptions::NOHANG)? {
                Some((_, status)) => self.status = Some(ExitStatus::from_raw(status.as_raw())),
                None => drop(exits.recv().await),
            }
        }
    }

    /// A way to signal the group that does not borrow the child.
    pub fn group(&self) -> impl Fn(Signal) + Send + 'static {
        let group = self.pid;
        // A group that is gone is no error.
        move |signal| _ = kill_process_group(group, signal)
    }
}
