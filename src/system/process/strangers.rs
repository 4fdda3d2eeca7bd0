//! Leaving out of each look at the process table those that kitchen has nothing to do with.
//!
//! Every program's end takes such a look, and reading a process costs far more than listing it.

use std::collections::BTreeSet;
use std::os::unix::fs::DirEntryExt;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use sysinfo::Pid;

/// A pid, and the number of its folder in `/proc`, which a later process with that pid won't have.
type Entry = (Pid, u64);

/// Pids do not come round again in this time.
const BRIEF: Duration = Duration::from_secs(1);
/// Trying more pids than this takes longer than listing the processes.
const FEW: u32 = 100;

static KNOWN: Mutex<BTreeSet<Entry>> = Mutex::new(BTreeSet::new());

/// The processes that are not known to be strangers, on a system that can list them cheaply.
pub fn the_rest() -> Option<Vec<Entry>> {
    let folders = cfg!(target_os = "linux").then(|| std::fs::read_dir("/proc").ok())??;
    let entry = |it: std::fs::DirEntry| Some((it.file_name().to_str()?.parse().ok()?, it.ino()));
    let all: BTreeSet<Entry> = folders.flatten().filter_map(entry).collect();
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    known.retain(|entry| all.contains(entry));
    Some(all.difference(&known).copied().collect())
}

/// The pids that Linux has given out from `first` on, which began at `started`, if they are few.
pub fn numbered_from(first: u32, started: Instant) -> Option<Vec<Pid>> {
    let last = std::fs::read_to_string("/proc/sys/kernel/ns_last_pid").ok()?;
    let last: u32 = last.trim().parse().ok()?;
    let is_few = last.checked_sub(first)? < FEW && started.elapsed() < BRIEF;
    is_few.then(|| (first..=last).map(Pid::from_u32).collect())
}

pub fn note(strangers: impl IntoIterator<Item = Entry>) {
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner).extend(strangers);
}
