//! Running a program for its output, with no terminal and a deadline.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

use crate::model::Env;

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("cannot run `{program}`: {cause}")]
    NotStarted { program: String, cause: io::Error },
    #[error("`{program}` did not finish within {}", humantime::format_duration(*limit))]
    TimedOut { program: String, limit: Duration },
}

/// A command that runs in `folder` with exactly `env`.
pub fn command(program: impl AsRef<OsStr>, folder: &Path, env: &Env) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).env_clear().envs(env.iter());
    command
}

/// Runs `command` with `input` on its stdin. Past `limit`, its whole process group is killed.
pub fn output(command: &mut Command, input: &[u8], limit: Duration) -> Result<Output, RunError> {
    let program = command.get_program().to_string_lossy().into_owned();
    let not_started = |cause| RunError::NotStarted { program: program.clone(), cause };
    let stdin = if input.is_empty() { Stdio::null() } else { Stdio::piped() };
    command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let mut child = command.spawn().map_err(not_started)?;
    let group = Pid::from_child(&child);
    if let Some(mut stdin) = child.stdin.take() {
        let input = input.to_vec();
        // A program that stops reading says why in its exit status.
        thread::spawn(move || stdin.write_all(&input));
    }
    let (sender, finished) = mpsc::sync_channel(1);
    thread::spawn(move || sender.send(child.wait_with_output()));
    match finished.recv_timeout(limit) {
        Ok(output) => output.map_err(not_started),
        Err(_) => {
            // TERM first, on which git removes its lock files. A group that is gone is no error.
            let _ = kill_process_group(group, Signal::TERM);
            let _ = finished.recv_timeout(Duration::from_secs(1));
            let _ = kill_process_group(group, Signal::KILL);
            Err(RunError::TimedOut { program, limit })
        }
    }
}

/// Where a shell in `folder` with `env` would find `program`.
pub fn find_program(program: &str, folder: &Path, env: &Env) -> Option<PathBuf> {
    let runnable = |path: &PathBuf| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    if program.contains('/') {
        return Some(folder.join(program)).filter(runnable);
    }
    std::env::split_paths(env.get("PATH")?).map(|dir| folder.join(dir).join(program)).find(runnable)
}
