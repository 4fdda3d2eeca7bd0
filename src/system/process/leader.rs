//! The first process of each job, on record for as long as it runs.
//!
//! A mark cannot be read on every program: macOS hides the environment of its own shells, and any
//! program can drop it. The record finds those, and their process group, even after a crash.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use super::{Mark, table};
use crate::model::config::Home;

/// A started program that leads a process group.
#[derive(Debug)]
pub struct Leader {
    pid: u32,
    since: Instant,
    record: PathBuf,
}

impl Leader {
    pub fn record(home: &Home, pid: u32) -> Self {
        let (since, started) = (Instant::now(), table::start_time(pid).unwrap_or_default());
        let record = folder(home).join(format!("{pid}-{started}"));
        // Without its record it is still found by its mark, as nearly all programs are.
        let _ = fs::create_dir_all(folder(home)).and_then(|()| fs::write(&record, ""));
        Self { pid, since, record }
    }

    /// Ends its group and all that carries `mark`, asking first, and waits until they are gone.
    pub fn end(&self, mark: &Mark) {
        if !table::has_left_nothing(self.pid, self.since, mark) {
            table::end_groups(&[self.pid], Some(mark));
        }
    }

    /// Ends the groups whose leaders outlived the server that started them.
    pub fn end_those_left(home: &Home) {
        let still_running = |record: fs::DirEntry| {
            let name = record.file_name().into_string().ok()?;
            let (pid, started) = name.split_once('-')?;
            let pid = pid.parse().ok()?;
            (table::start_time(pid)? == started.parse::<u64>().ok()?).then_some(pid)
        };
        let records = fs::read_dir(folder(home)).into_iter().flatten().flatten();
        table::end_groups(&records.filter_map(still_running).collect::<Vec<_>>(), None);
        let _ = fs::remove_dir_all(folder(home));
    }
}

impl Drop for Leader {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.record);
    }
}

fn folder(home: &Home) -> PathBuf {
    home.data_dir().join("leaders-1")
}
