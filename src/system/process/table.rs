//! Questions put to the system's process table. All of these block.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind,
};

use super::mark::MARK_VARIABLE;
use super::{Mark, strangers};
use crate::model::Env;

/// How long a program has to end its own children before it is killed.
const GRACE: Duration = Duration::from_secs(2);
/// A process stuck in the kernel cannot be killed; after this long it is left.
const PATIENCE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(10);

/// Ends every process that carries `mark`, with its descendants, and waits until they are gone.
pub fn end_marked(mark: &Mark) {
    end(|process| carries(process, mark));
}

/// As [`end_marked`], for those at work in `folder`. The caller and its ancestors are spared.
///
/// Returns whether there were any.
pub fn end_marked_in(mark: &Mark, folder: &Path) -> bool {
    end(|process| {
        carries(process, mark) && process.cwd().is_some_and(|cwd| cwd.starts_with(folder))
    })
}

/// As [`end_marked`], and also for the process groups that `leaders` lead.
pub(super) fn end_groups(leaders: &[u32], mark: Option<&Mark>) {
    end(|process| belongs(process, leaders, mark));
}

/// Whether the system shows, with no look at older processes, that [`end_groups`] would find nothing.
/// `mark` was made for `leader`, which began at `started`.
pub(super) fn has_left_nothing(leader: u32, started: Instant, mark: &Mark) -> bool {
    let Some(pids) = strangers::numbered_from(leader, started) else { return false };
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), true, details());
    !system.processes().values().any(|process| belongs(process, &[leader], Some(mark)))
}

fn belongs(process: &Process, leaders: &[u32], mark: Option<&Mark>) -> bool {
    let group = || {
        // The kernel's own threads have no session and no group, and rustix panics on that.
        process.session_id().filter(|session| session.as_u32() > 0)?;
        let pid = rustix::process::Pid::from_raw(process.pid().as_u32().try_into().ok()?)?;
        u32::try_from(rustix::process::getpgid(Some(pid)).ok()?.as_raw_pid()).ok()
    };
    mark.is_some_and(|mark| carries(process, mark))
        || group().is_some_and(|group| leaders.contains(&group))
}

/// Where a process comes from.
#[derive(Clone, Debug)]
pub enum Descent {
    Outside,
    /// From something that kitchen started. This holds the marks that were found, if any was.
    Inside(Env),
    /// It has gone, or cannot be seen from here.
    Unknown,
}

/// Looks for `mark` on `pid` and its ancestors. What descends from the asking process, or shares a
/// session that it leads, is inside too, whatever it has done to its environment.
pub fn descent(pid: u32, mark: &Mark) -> Descent {
    let (asked, own) = (Pid::from_u32(pid), Pid::from_u32(std::process::id()));
    let (mut system, mut next, mut is_ours) = (System::new(), Some(asked), false);
    while let Some(pid) = next.filter(|pid| system.process(*pid).is_none()) {
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, details());
        let Some(process) = system.process(pid) else { break };
        if let Some(marks) = marks_of(process).filter(|_| carries(process, mark)) {
            return Descent::Inside(Env::default().with(MARK_VARIABLE, marks));
        }
        is_ours |= asked != own && (pid == own || process.session_id() == Some(own));
        next = process.parent();
    }
    match system.process(asked).filter(|process| process.status() != ProcessStatus::Zombie) {
        None => Descent::Unknown,
        Some(_) if is_ours => Descent::Inside(Env::default()),
        Some(_) => Descent::Outside,
    }
}

/// Gives the processes that carry `mark` a few seconds to end by themselves.
pub fn wait_for_marked(mark: &Mark) {
    let started = Instant::now();
    let is_busy =
        |process: &Process| process.status() != ProcessStatus::Zombie && carries(process, mark);
    while started.elapsed() < PATIENCE && everything().processes().values().any(is_busy) {
        std::thread::sleep(POLL);
    }
}

/// The folder that a process is in.
pub fn folder_of(pid: u32) -> Option<PathBuf> {
    look_up(pid, details(), |process| Some(process.cwd()?.to_owned()))
}

/// The short name of a process's program.
pub fn name_of(pid: u32) -> Option<String> {
    look_up(pid, basics(), |process| Some(process.name().to_string_lossy().into_owned()))
}

pub fn is_alive(pid: u32) -> bool {
    start_time(pid).is_some()
}

/// When a living process started, which tells it from a later one with the same pid.
pub(super) fn start_time(pid: u32) -> Option<u64> {
    look_up(pid, basics(), |it| (it.status() != ProcessStatus::Zombie).then(|| it.start_time()))
}

fn look_up<T>(
    pid: u32,
    what: ProcessRefreshKind,
    read: impl FnOnce(&Process) -> Option<T>,
) -> Option<T> {
    let (mut system, pid) = (System::new(), Pid::from_u32(pid));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, what);
    read(system.process(pid)?)
}

/// Every process that could be kitchen's, and perhaps others.
fn everything() -> System {
    let mut system = System::new();
    let Some(unknown) = strangers::the_rest() else {
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details());
        return system;
    };
    let pids: Vec<Pid> = unknown.iter().map(|(pid, _)| *pid).collect();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), true, details());
    let own = Pid::from_u32(std::process::id());
    let may_be_ours = |process: &Process| {
        process.pid() == own || process.session_id() == Some(own) || marks_of(process).is_some()
    };
    // One that has just started may be between its fork and the program that will have the mark.
    let is_settled = |pid: Pid| system.process(pid).is_some_and(|process| process.run_time() > 1);
    let is_stranger = |pid: Pid| is_settled(pid) && !lineage(&system, pid).any(may_be_ours);
    strangers::note(unknown.into_iter().filter(|(pid, _)| is_stranger(*pid)));
    system
}

/// Returns whether any process was chosen.
fn end(chosen: impl Fn(&Process) -> bool) -> bool {
    let (started, mut has_found) = (Instant::now(), false);
    // Start times tell a process that was asked to end from a later one with the same pid.
    let mut asked: HashSet<(Pid, u64)> = HashSet::new();
    let identity = |process: &Process| (process.pid(), process.start_time());
    while started.elapsed() < PATIENCE {
        let system = everything();
        let ours: HashSet<Pid> =
            lineage(&system, Pid::from_u32(std::process::id())).map(Process::pid).collect();
        let is_doomed = |process: &Process| {
            lineage(&system, process.pid())
                .take_while(|process| !ours.contains(&process.pid()))
                .any(|process| chosen(process) || asked.contains(&identity(process)))
        };
        let living = system.processes().values().filter(|p| p.status() != ProcessStatus::Zombie);
        let doomed: Vec<&Process> = living.filter(|process| is_doomed(process)).collect();
        if doomed.is_empty() {
            break;
        }
        has_found = true;
        for process in doomed {
            if started.elapsed() > GRACE {
                process.kill_with(Signal::Kill);
            } else if asked.insert(identity(process)) && process.name() != "bwrap" {
                // A sandbox that is asked kills its program outright, so only the program is asked.
                // Interactive shells ignore TERM, and `nohup` ignores HUP.
                process.kill_with(Signal::Term);
                process.kill_with(Signal::Hangup);
            }
        }
        std::thread::sleep(POLL);
    }
    has_found
}

/// A process, then its ancestors.
fn lineage(system: &System, pid: Pid) -> impl Iterator<Item = &Process> {
    let parent = |process: &&Process| system.process(process.parent()?);
    // The table is not read in one instant, so a reused pid could close a loop.
    std::iter::successors(system.process(pid), parent).take(system.processes().len())
}

fn carries(process: &Process, mark: &Mark) -> bool {
    process.environ().iter().filter_map(|entry| entry.to_str()).any(|entry| mark.is_in(entry))
}

/// Its marks, whichever kitchen's they are.
fn marks_of(process: &Process) -> Option<&str> {
    let mut entries = process.environ().iter().filter_map(|entry| entry.to_str());
    entries.find_map(|entry| entry.strip_prefix(MARK_VARIABLE)?.strip_prefix('='))
}

fn basics() -> ProcessRefreshKind {
    ProcessRefreshKind::nothing().without_tasks()
}

fn details() -> ProcessRefreshKind {
    basics().with_environ(UpdateKind::Always).with_cwd(UpdateKind::Always)
}
