//! Bringing the history up to date with the logs.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use chrono::Utc;
use rayon::prelude::*;

use super::history::Batch;
use super::locate::{Location, Locator};
use super::{History, UsageError};
use crate::agents::logs::{Bookmark, Findings, LogFile, Roots};
use crate::model::Env;
use crate::model::config::Config;
use crate::system::disk::{At, DiskError};

/// How much of the logs is read at a time, which bounds memory.
const BATCH_BYTES: u64 = 32 << 20;
/// A scan of more than this is worth showing.
const LONG_BYTES: u64 = 128 << 20;
/// Keys are hashes, so each commit writes most of the file again, and batches share one for this
/// long, and then write what waits. It bounds another writer's wait, and what an interruption loses.
const TRANSACTION_LIMIT: Duration = Duration::from_secs(1);

/// How far a scan has come, in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    pub done: u64,
    pub total: u64,
}

impl Progress {
    /// Whether the scan lasts long enough for its progress to be worth showing.
    pub fn is_long(self) -> bool {
        self.total > LONG_BYTES
    }
}

type Unread = (LogFile, Bookmark);
type Reading<'a> = (&'a LogFile, Result<(Findings, Bookmark), DiskError>);

impl History {
    /// Reads whatever is new in the agents' logs. Returns the errors of those that could not be
    /// read, which the next scan tries again.
    pub fn refresh(
        &self,
        config: &Config,
        env: &Env,
        progress: impl FnMut(Progress),
    ) -> Result<Vec<DiskError>, UsageError> {
        let roots = self.roots(env)?;
        let starts: Vec<PathBuf> = roots.folders().map(Path::to_owned).collect();
        self.refresh_only(&roots, &starts, config, env, progress)
    }

    /// As [`Self::refresh`], for the logs at or below `starts`.
    pub(super) fn refresh_only(
        &self,
        roots: &Roots,
        starts: &[PathBuf],
        config: &Config,
        env: &Env,
        mut progress: impl FnMut(Progress),
    ) -> Result<Vec<DiskError>, UsageError> {
        // Two scans at once would count nothing twice, but the second would repeat the first's work.
        let path = self.home.data_dir().join("usage.lock");
        let turn = File::create(&path).at("create", &path)?;
        turn.lock().at("lock", &path)?;

        let (unread, mut problems) = self.find_unread(roots, starts)?;
        if unread.is_empty() {
            return Ok(problems);
        }
        let mut so_far = Progress { done: 0, total: unread.iter().map(size).sum() };
        progress(so_far);
        let mut locator = Locator::new(&self.home, config, env);
        let (sender, batches) = mpsc::sync_channel(1);
        thread::scope(|scope| {
            // Reading runs a little ahead of storing, and stops when storing does.
            scope.spawn(|| {
                let sender = sender;
                in_batches(&unread).try_for_each(|files| sender.send((files, read_all(files))).ok())
            });
            let (batches, mut waiting) = (batches, None);
            while let Some(first) = waiting.take().or_else(|| batches.recv().ok()) {
                // Outside the transaction, so that no other writer waits on git.
                self.new_folders(&first.1)?.into_iter().for_each(|it| locator.locate(it));
                let (deadline, mut next) = (Instant::now() + TRANSACTION_LIMIT, Some(first));
                self.write(|batch| {
                    while let Some((files, readings)) = next.take() {
                        if !self.new_folders(&readings)?.iter().all(|it| locator.recall(it)) {
                            waiting = Some((files, readings));
                            break;
                        }
                        problems.extend(store(batch, readings, &locator)?);
                        so_far.done += files.iter().map(size).sum::<u64>();
                        let left = deadline.checked_duration_since(Instant::now());
                        next = left.and_then(|left| batches.recv_timeout(left).ok());
                    }
                    Ok(())
                })?;
                progress(so_far);
            }
            Ok(problems)
        })
    }

    fn find_unread(
        &self,
        roots: &Roots,
        starts: &[PathBuf],
    ) -> Result<(Vec<Unread>, Vec<DiskError>), UsageError> {
        let (mut files, mut problems) = (Vec::new(), Vec::new());
        for found in starts.iter().flat_map(|start| roots.logs_in(start)) {
            match found {
                Ok(file) => files.push(file),
                Err(problem) => problems.push(problem),
            }
        }
        let mut unread = self.unread(files)?;
        unread.sort_by_cached_key(|(file, _)| file.precedence());
        Ok((unread, problems))
    }

    /// The folders of the threads that the history does not have yet.
    fn new_folders<'a>(&self, readings: &'a [Reading]) -> Result<Vec<&'a str>, UsageError> {
        let mut folders = Vec::new();
        for (found, _) in readings.iter().filter_map(|(_, reading)| reading.as_ref().ok()) {
            for (key, thread) in &found.threads {
                folders.extend((!self.has_thread(*key)?).then_some(thread.folder.as_str()));
            }
        }
        Ok(folders)
    }
}

fn store(
    batch: &mut Batch,
    readings: Vec<Reading>,
    locator: &Locator,
) -> Result<Vec<DiskError>, UsageError> {
    let mut problems = Vec::new();
    for (file, reading) in readings {
        let (found, bookmark) = match reading {
            Ok(read) => read,
            Err(problem) => {
                problems.extend(Some(problem).filter(|problem| !problem.is_not_found()));
                continue;
            }
        };
        for thread in found.threads.values() {
            let location = locator.located(&thread.folder);
            batch.thread(thread, location.map(|location| location.repo.as_str()))?;
            if let Some(Location { repo, worktree: Some(worktree) }) = location {
                batch.place(worktree, repo, Utc::now().timestamp_millis())?;
            }
        }
        batch.entries(found.entries)?;
        // With no bookmark, every scan warns again, and a later version can count them.
        match all_understood(file, found.misread) {
            Ok(()) => batch.bookmark(file, &bookmark)?,
            Err(problem) => problems.push(problem),
        }
    }
    Ok(problems)
}

fn all_understood(file: &LogFile, misread: usize) -> Result<(), DiskError> {
    if misread == 0 {
        return Ok(());
    }
    let problem =
        format!("this version of kitchen does not know the form of {misread} of its replies");
    Err(io::Error::other(problem)).at("read all of", &file.path)
}

/// How much of a file is new.
fn size((file, bookmark): &Unread) -> u64 {
    file.size.checked_sub(bookmark.offset).unwrap_or(file.size)
}

fn in_batches(mut files: &[Unread]) -> impl Iterator<Item = &[Unread]> {
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let is_full = |file: &Unread| {
            bytes += size(file);
            bytes >= BATCH_BYTES
        };
        let length = files.iter().position(is_full).map_or(files.len(), |last| last + 1);
        files.split_off(..length).filter(|batch| !batch.is_empty())
    })
}

fn read_all(files: &[Unread]) -> Vec<Reading<'_>> {
    files.par_iter().map(|(file, from)| (file, file.read(from).at("read", &file.path))).collect()
}
