//! One start of a runner's command, and the end of its job however that comes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use super::reply::{Reply, Stage};
use crate::model::config::Home;
use crate::model::config::runners::Runner;
use crate::system::checkout::{Ending, Exit, Shell, WorkError};
use crate::system::process::{self, Leader, Mark, Program};
use crate::system::text;

const LINE_LIMIT: u64 = 64 << 10;
/// Lines that may wait to be read. Past that, the far side waits.
const BACKLOG: usize = 256;
/// How soon a wait notices that it was called off.
pub const GLANCE: Duration = Duration::from_millis(25);
/// A shorter wait in the queue is not worth a word.
const NOTICEABLE: Duration = Duration::from_secs(1);
/// How long the far side gets to end its command and clear up, before the runner is ended.
const FAREWELL: Duration = Duration::from_secs(5);

pub enum Failure {
    /// The runner is down, or lost the job. Another try may go through.
    Lost(String),
    /// The job was not started in time.
    Queued(String),
    Work(WorkError),
}

impl From<WorkError> for Failure {
    fn from(error: WorkError) -> Self {
        Self::Work(error)
    }
}

enum Line {
    Out(Vec<u8>),
    Error(Vec<u8>),
}

pub struct Session {
    child: Child,
    leader: Leader,
    mark: Mark,
    /// Ends the runner if kitchen dies, which takes a job that has not started out of the queue.
    watchdog: Option<Child>,
    lines: Receiver<Line>,
    /// A message sends the files. Dropping it closes the far side's stdin, which ends the job.
    lifeline: Option<SyncSender<()>>,
    has_started: bool,
}

impl Session {
    pub fn start(
        home: &Home,
        program: &Program,
        mark: Mark,
        script: String,
        mut archive: File,
    ) -> Result<Self, Failure> {
        let mut command = program.command();
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0);
        let mut child = command.spawn().map_err(|cause| {
            Failure::Lost(format!("cannot run `{}`: {cause}", command.get_program().display()))
        })?;
        let mut watchdog = process::command("/bin/sh", Path::new("/"), &program.env);
        watchdog.args(["-c", r#"read -r _; kill -TERM "-$0""#, &child.id().to_string()]);
        let watchdog =
            watchdog.stdin(Stdio::piped()).stderr(Stdio::null()).process_group(0).spawn();
        let ((sender, lines), (lifeline, orders)) =
            (mpsc::sync_channel(BACKLOG), mpsc::sync_channel(1));
        forward(child.stdout.take(), Line::Out, sender.clone());
        forward(child.stderr.take(), Line::Error, sender);
        if let Some(mut stdin) = child.stdin.take() {
            // A shell reads ahead in its stdin, so the files wait until it has read the script.
            thread::spawn(move || -> io::Result<()> {
                stdin.write_all(script.as_bytes())?;
                orders.iter().try_for_each(|()| io::copy(&mut archive, &mut stdin).map(drop))
            });
        }
        let (leader, lifeline) = (Leader::record(home, child.id()), Some(lifeline));
        Ok(Self {
            child,
            leader,
            mark,
            watchdog: watchdog.ok(),
            lines,
            lifeline,
            has_started: false,
        })
    }

    pub fn follow(
        mut self,
        mut reply: Reply,
        runner: &Runner,
        shell: &dyn Shell,
    ) -> Result<(Exit, Vec<String>), Failure> {
        let (mut since, mut has_said) = (Instant::now(), false);
        loop {
            shell.carry_on()?;
            let before = reply.stage;
            let shown = match self.lines.recv_timeout(GLANCE) {
                Ok(Line::Out(line)) => reply.read(&line),
                Ok(Line::Error(line)) => reply.note(&String::from_utf8_lossy(&line)),
                // A shared ssh connection holds the pipes open after its first user has gone.
                Err(RecvTimeoutError::Timeout) if !self.has_ended() => None,
                Err(_) => return Err(self.loss(&mut reply)),
            };
            shown.iter().for_each(|text| shell.print(text));
            let waited = since.elapsed();
            if reply.stage != before {
                since = Instant::now();
            }
            match (before, reply.stage) {
                (_, Stage::Exited(code)) => return Ok(reply.conclude(code)?),
                (_, Stage::SetupFailed(code)) => {
                    return Err(
                        WorkError::Setup(reply.exit(Ending::Code(code)).describe("setup")).into()
                    );
                }
                (_, Stage::Queued) if waited > runner.queue_timeout => {
                    let limit = humantime::format_duration(runner.queue_timeout);
                    return Err(Failure::Queued(format!(
                        "it started no job within {limit}{}",
                        last_words(&reply)
                    )));
                }
                (_, Stage::Queued) if waited > NOTICEABLE && !has_said => {
                    has_said = true;
                    shell.say(&format!("waiting in {}'s queue", runner.name));
                }
                (_, Stage::Queued) => {}
                (Stage::Queued, _) => {
                    self.has_started = self.lifeline.as_ref().is_some_and(|it| it.send(()).is_ok());
                    if has_said {
                        shell.say(&format!("started after {}s in the queue", waited.as_secs()));
                    }
                }
                _ if since.elapsed() <= shell.time_limit() => {}
                (_, Stage::SettingUp | Stage::Running) => {
                    return Ok((reply.exit(Ending::TimedOut(shell.time_limit())), Vec::new()));
                }
                _ => return Err(Failure::Lost("it fell silent after the check".to_owned())),
            }
        }
    }

    fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    fn loss(&mut self, reply: &mut Reply) -> Failure {
        while let Ok(Line::Out(line) | Line::Error(line)) = self.lines.recv_timeout(GLANCE) {
            reply.read(&line);
        }
        let ending = self.child.try_wait().ok().flatten().map(Ending::from);
        let ending = ending.map_or("hung up".to_owned(), |ending| ending.to_string());
        Failure::Lost(format!("it {ending} before the check had ended{}", last_words(reply)))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.lifeline = None;
        let since = Instant::now();
        while self.has_started && !self.has_ended() && since.elapsed() < FAREWELL {
            // Its last output must not be what holds it up.
            self.lines.try_iter().take(BACKLOG).for_each(drop);
            thread::sleep(Duration::from_millis(2));
        }
        if let Some(watchdog) = &mut self.watchdog {
            let _ = watchdog.kill().and_then(|()| watchdog.wait());
        }
        self.leader.end(&self.mark);
        let _ = self.child.try_wait();
    }
}

fn last_words(reply: &Reply) -> String {
    match text::one_line(text::last_lines(&reply.exit(Ending::Code(0)).output, 3)) {
        words if words.is_empty() => words,
        words => format!(": {}", text::fit(&words, 300)),
    }
}

fn forward(
    pipe: Option<impl Read + Send + 'static>,
    kind: fn(Vec<u8>) -> Line,
    to: SyncSender<Line>,
) {
    let Some(mut pipe) = pipe.map(BufReader::new) else { return };
    thread::spawn(move || {
        let mut line = Vec::new();
        while let Ok(1..) = pipe.by_ref().take(LINE_LIMIT).read_until(b'\n', &mut line)
            && to.send(kind(std::mem::take(&mut line))).is_ok()
        {}
    });
}
