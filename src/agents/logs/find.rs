//! Where the logs are.

use std::fs::{self, DirEntry, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use rayon::prelude::*;

use super::{Bookmark, Findings, Millis, SOURCES, Source};
use crate::model::Env;
use crate::system::disk::{At, DiskError};

/// No agent keeps its logs a quarter as deep.
const DEPTH_LIMIT: usize = 32;

#[derive(Clone, Debug)]
pub struct LogFile {
    pub path: PathBuf,
    source: &'static dyn Source,
    pub size: u64,
    pub modified_nanos: i64,
    pub created_nanos: i64,
}

impl LogFile {
    fn of(
        path: &Path,
        metadata: &Metadata,
        source: &'static dyn Source,
    ) -> io::Result<Option<Self>> {
        let nanos = |time: SystemTime| {
            time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
        };
        let mut modified_nanos = nanos(metadata.modified()?);
        // What is written to a database stays in its journal for a while.
        if path.extension().is_some_and(|ending| ending == "db")
            && let Ok(journal) = fs::metadata(path.with_extension("db-wal"))
        {
            modified_nanos = modified_nanos.max(nanos(journal.modified()?));
        }
        // A copy is born later than the changes that it carries.
        let created_nanos = metadata.created().map_or(i64::MAX, nanos).min(modified_nanos);
        let (path, size) = (path.to_owned(), metadata.len());
        Ok(metadata.is_file().then_some(Self { path, source, size, modified_nanos, created_nanos }))
    }

    /// The time given to a record that has none.
    pub fn modified(&self) -> Millis {
        self.modified_nanos / 1_000_000
    }

    /// The file's name without its endings.
    pub fn stem(&self) -> String {
        self.path.file_prefix().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The order to read files in.
    pub fn precedence(&self) -> impl Ord + use<> {
        (self.source.rank(self), self.stem())
    }

    /// Reads what follows `bookmark`, and returns it with the bookmark for next time.
    pub fn read(&self, bookmark: &Bookmark) -> io::Result<(Findings, Bookmark)> {
        self.source.read(self, bookmark)
    }
}

/// Whoever starts an agent, as far as that decides where it logs.
pub struct User<'a> {
    pub home: PathBuf,
    pub env: &'a Env,
}

impl User<'_> {
    /// The folder that `variable` names, or else `usual` in the home folder.
    pub fn folder(&self, variable: &str, usual: &str) -> PathBuf {
        self.env.get(variable).map_or_else(|| self.home.join(usual), |path| self.expand(path))
    }

    /// A path from a variable, where no shell may have filled in the `~`.
    pub fn expand(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        match path.strip_prefix("~") {
            Ok(rest) => self.home.join(rest),
            Err(_) => std::path::absolute(path).unwrap_or_else(|_| path.to_owned()),
        }
    }
}

/// A folder that an agent logs to.
#[derive(Clone, Debug)]
pub struct Root {
    pub folder: PathBuf,
    pub source: &'static dyn Source,
}

type Found = Vec<Result<LogFile, DiskError>>;

impl Root {
    /// The logs that a change at or below `start` may concern. One that vanishes meanwhile is no error.
    fn logs_in(&self, start: &Path) -> Found {
        let (start, depth) =
            if self.source.is_flat() { (&*self.folder, 1) } else { (start, DEPTH_LIMIT) };
        let mut found = self.follow(start, depth, &[]);
        found.retain(|found| !found.as_ref().is_err_and(DiskError::is_not_found));
        found
    }

    /// What `path` leads to, down to `depth` folders. `left` are the real paths of the folders that
    /// links have led out of, and a link back to one of those hides nothing.
    fn follow(&self, path: &Path, depth: usize, left: &[PathBuf]) -> Found {
        let is_loop = |real: PathBuf| left.iter().any(|folder| folder.starts_with(&real));
        match fs::metadata(path).at("list", path) {
            Ok(metadata) if !metadata.is_dir() => self.log(path, || Ok(metadata)),
            Ok(_) if path.canonicalize().is_ok_and(is_loop) => Vec::new(),
            Ok(_) => self.walk(path, depth, left),
            Err(problem) => vec![Err(problem)],
        }
    }

    /// Side by side, as this is much of a scan that finds nothing new.
    fn walk(&self, folder: &Path, depth: usize, left: &[PathBuf]) -> Found {
        let Some(depth) = depth.checked_sub(1) else { return Vec::new() };
        let listing = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let visit = |entry: &DirEntry| match (entry.path(), entry.file_type()) {
            (path, Ok(kind)) if kind.is_dir() => self.walk(&path, depth, left),
            (path, Ok(kind)) if !kind.is_symlink() => self.log(&path, || entry.metadata()),
            (path, _) => {
                self.follow(&path, depth, &[left, folder.canonicalize().ok().as_slice()].concat())
            }
        };
        match listing.at("list", folder) {
            Ok(entries) => entries.par_iter().flat_map_iter(visit).collect(),
            Err(problem) => vec![Err(problem)],
        }
    }

    /// The file at `path`, if it is a log.
    fn log(&self, path: &Path, metadata: impl FnOnce() -> io::Result<Metadata>) -> Found {
        if !path.strip_prefix(&self.folder).is_ok_and(|it| self.source.is_log(it)) {
            return Vec::new();
        }
        let file = metadata().and_then(|metadata| LogFile::of(path, &metadata, self.source));
        file.at("read", path).transpose().into_iter().collect()
    }
}

/// The folders that the agents log to, each once. Some may not exist.
#[derive(Clone, Debug, Default)]
pub struct Roots(Vec<Root>);

impl Roots {
    /// Those of the agents that are started with `env`.
    pub fn of(env: &Env) -> Self {
        let mut roots = Self::default();
        let Some(home) = env.get("HOME").map(PathBuf::from).or_else(std::env::home_dir) else {
            return roots;
        };
        let user = User { home, env };
        for source in SOURCES {
            source.folders(&user).into_iter().for_each(|folder| roots.add(source.agent(), folder));
        }
        roots
    }

    /// Passes over an agent that this version does not know.
    pub fn add(&mut self, agent: &str, folder: PathBuf) {
        // File watchers report resolved paths.
        let folder = folder.canonicalize().unwrap_or(folder);
        let source = SOURCES.into_iter().find(|source| source.agent() == agent);
        if !self.iter().any(|root| root.folder == folder && root.source.agent() == agent) {
            self.0.extend(source.map(|source| Root { folder, source }));
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Root> {
        self.0.iter()
    }

    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.iter().map(|root| root.folder.as_path())
    }

    /// The logs that a change at or below `start` may concern.
    pub fn logs_in(&self, start: &Path) -> Found {
        let around = self.iter().filter(|root| start.starts_with(&root.folder));
        around.flat_map(|root| root.logs_in(start)).collect()
    }
}
