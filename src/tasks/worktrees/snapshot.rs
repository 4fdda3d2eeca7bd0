//! A worktree's files and git folder, saved so that the same bytes and modes come back.
//!
//! A manifest names every folder, link and file. A file whose very bytes are a blob of the rescue
//! commit is left to that blob, and anything else is copied. So restoring needs no filter and no
//! setting, but for unchanged files past [`COPY_LIMIT`], such as those of Git LFS.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bytesize::ByteSize;
use walkdir::WalkDir;

use super::files::{self, is_there};
use crate::model::Sha;
use crate::system::disk::name_of;
use crate::system::disk::{self, At, DiskError};
use crate::system::git::rescue::Checkout;
use crate::system::git::{GitError, Repo, fields};

/// How much is copied, smallest first, of unchanged files that a checkout would make again.
const COPY_LIMIT: ByteSize = ByteSize::mib(16);
/// What ties a git folder to its place. git writes these anew.
const TIES: [&str; 2] = ["gitdir", "commondir"];

/// Where an entry comes back from.
#[derive(Clone, Debug, PartialEq)]
enum Source {
    Folder,
    Link,
    Copy,
    Blob(Sha),
    /// A checkout, through the filters. The id is of the bytes that this must give.
    Filtered(Sha),
}

#[derive(Clone, Debug, PartialEq)]
struct Entry {
    source: Source,
    mode: u32,
    /// From the top of the worktree, which itself has the empty path.
    path: PathBuf,
}

/// What to save of a worktree's files.
pub(super) struct Selection<'a> {
    /// The commit that the rescue ref keeps.
    pub commit: Option<&'a Sha>,
    pub left_out: HashSet<&'a Path>,
    /// Those of `left_out` that stay as empty folders, as a submodule does before it is initialised.
    pub emptied: HashSet<&'a Path>,
    /// Whether a filter's own store, such as that of Git LFS, will go on holding this file.
    pub is_settled: &'a dyn Fn(&Path) -> bool,
}

/// The part of an archive that holds a snapshot.
pub(super) struct Snapshot<'a>(pub &'a Path);

impl Snapshot<'_> {
    fn manifest(&self) -> PathBuf {
        self.0.join("manifest.zst")
    }

    fn copies(&self) -> PathBuf {
        self.0.join("files")
    }

    fn git_dir(&self) -> PathBuf {
        self.0.join("git")
    }

    pub fn save_files(
        &self,
        repo: &Repo,
        checkout: &Checkout,
        selection: &Selection,
    ) -> Result<(), GitError> {
        let top = &checkout.path;
        let mut entries = walk(top, selection)?;
        if let Some(commit) = selection.commit {
            let blobs = repo.blobs_of(commit)?;
            let is_known =
                |it: &&mut Entry| it.source == Source::Copy && blobs.contains_key(&it.path);
            let known: Vec<&mut Entry> = entries.iter_mut().filter(is_known).collect();
            let ids = repo.ids_of(&Vec::from_iter(known.iter().map(|it| top.join(&it.path))))?;
            let mut differing = Vec::new();
            for (entry, id) in known.into_iter().zip(ids) {
                if blobs[&entry.path] == id {
                    entry.source = Source::Blob(id);
                } else if (selection.is_settled)(&entry.path) {
                    differing.push((entry, id));
                }
            }
            self.leave_to_filters(repo, checkout, commit, differing)?;
        }
        for entry in entries.iter().filter(|it| matches!(it.source, Source::Copy | Source::Link)) {
            files::copy(&top.join(&entry.path), &self.copies().join(&entry.path))?;
        }
        let records: Vec<u8> = entries.iter().flat_map(Entry::record).collect();
        let packed = zstd::encode_all(&records[..], 1).at("write", &self.manifest())?;
        Ok(disk::write_atomic(&self.manifest(), packed)?)
    }

    /// Of the files past the limit, marks those that a checkout is seen to give back exactly.
    fn leave_to_filters(
        &self,
        repo: &Repo,
        checkout: &Checkout,
        commit: &Sha,
        mut files: Vec<(&mut Entry, Sha)>,
    ) -> Result<(), GitError> {
        let size =
            |entry: &Entry| checkout.path.join(&entry.path).metadata().map_or(0, |it| it.len());
        files.sort_by_cached_key(|(entry, _)| size(entry));
        let mut total = 0;
        files.retain(|(entry, _)| {
            total += size(entry);
            total > COPY_LIMIT.as_u64()
        });
        if files.is_empty() {
            return Ok(());
        }
        let trial = tempfile::tempdir_in(self.0).at("create a folder in", self.0)?;
        let paths = || files.iter().map(|(entry, _)| entry.path.as_path());
        // Where a filter fails now, it cannot be relied on later, and the files are copied.
        if checkout.smudge(commit, paths(), trial.path()).is_ok() {
            let made = repo.ids_of(&Vec::from_iter(paths().map(|path| trial.path().join(path))))?;
            for ((entry, id), made) in files.into_iter().zip(made) {
                if id == made {
                    entry.source = Source::Filtered(id);
                }
            }
        }
        Ok(())
    }

    /// Saves the worktree's own git folder. Of its submodules' git folders, it saves `modules`.
    pub fn save_git_dir(&self, checkout: &Checkout, modules: &[PathBuf]) -> Result<(), DiskError> {
        let is_state = |path: &PathBuf| {
            !path.ends_with("modules") && path.extension().is_none_or(|kind| kind != "lock")
        };
        let state = untied(&checkout.git_dir)?.into_iter().filter(is_state);
        for path in state.chain(modules.iter().cloned()) {
            let inside = path.strip_prefix(&checkout.git_dir).unwrap_or(&path);
            files::copy(&path, &self.git_dir().join(inside))?;
        }
        Ok(())
    }

    /// Gives a new, empty worktree the saved one's HEAD, index, settings, reflog and refs.
    pub fn restore_git_dir(&self, checkout: &Checkout) -> Result<(), DiskError> {
        for path in untied(&checkout.git_dir)? {
            match path.symlink_metadata().at("read", &path)?.is_dir() {
                true => disk::remove_tree(&path)?,
                false => fs::remove_file(&path).at("delete", &path)?,
            }
        }
        files::copy(&self.git_dir(), &checkout.git_dir)
    }

    pub fn has_files(&self) -> bool {
        is_there(&self.manifest())
    }

    /// Returns the files that a filter gave back with other bytes than they had.
    pub fn restore_files(
        &self,
        repo: &Repo,
        checkout: &Checkout,
        commit: &Sha,
    ) -> Result<Vec<PathBuf>, GitError> {
        let (top, entries) = (&checkout.path, self.entries()?);
        // Until each file has its own mode, nobody else may look.
        files::set_mode(top, 0o700)?;
        let (mut blobs, mut filtered) = (Vec::new(), HashMap::new());
        for Entry { source, path, .. } in &entries {
            let place = top.join(path);
            match source {
                Source::Folder => fs::create_dir_all(&place).at("create", &place)?,
                Source::Link | Source::Copy => files::copy(&self.copies().join(path), &place)?,
                Source::Blob(id) => blobs.push((id, place)),
                Source::Filtered(id) => drop(filtered.insert(path.as_path(), id)),
            }
        }
        repo.write_blobs(blobs.into_iter())?;
        let mut altered = Vec::new();
        if !filtered.is_empty() {
            checkout.smudge(commit, filtered.keys().copied(), top)?;
            let made = repo.ids_of(&Vec::from_iter(filtered.keys().map(|path| top.join(path))))?;
            let differing = filtered.iter().zip(made).filter(|((_, id), made)| **id != made);
            altered.extend(differing.map(|((path, _), _)| path.to_path_buf()));
        }
        for entry in entries.iter().filter(|entry| entry.path.parent() != Some(Path::new(""))) {
            if entry.source == Source::Copy && entry.path.ends_with(".git") {
                relink_submodule(&top.join(&entry.path), &checkout.git_dir)?;
            }
        }
        // From the inside out, since a folder may be read-only.
        for entry in entries.iter().rev().filter(|entry| entry.source != Source::Link) {
            files::set_mode(&top.join(&entry.path), entry.mode)?;
        }
        altered.sort();
        Ok(altered)
    }

    fn entries(&self) -> Result<Vec<Entry>, DiskError> {
        let read = || {
            let records = zstd::decode_all(fs::File::open(self.manifest())?)?;
            let entries: Option<Vec<Entry>> = fields(&records).map(Entry::parse).collect();
            entries.ok_or_else(|| io::Error::other("it is damaged"))
        };
        read().at("read", &self.manifest())
    }
}

impl Entry {
    /// `KIND MODE ID PATH`, ended by NUL.
    fn record(&self) -> Vec<u8> {
        let (kind, id) = match &self.source {
            Source::Folder => ("folder", "-"),
            Source::Link => ("link", "-"),
            Source::Copy => ("copy", "-"),
            Source::Blob(id) => ("blob", id.as_str()),
            Source::Filtered(id) => ("filtered", id.as_str()),
        };
        let columns = format!("{kind} {:o} {id} ", self.mode);
        [columns.as_bytes(), self.path.as_os_str().as_bytes(), b"\0"].concat()
    }

    fn parse(record: &[u8]) -> Option<Self> {
        let mut columns = record.splitn(4, |byte| *byte == b' ');
        let mut word = || str::from_utf8(columns.next()?).ok();
        let (kind, mode, id) = (word()?, u32::from_str_radix(word()?, 8).ok()?, Sha::new(word()?));
        let source = match kind {
            "folder" => Source::Folder,
            "link" => Source::Link,
            "copy" => Source::Copy,
            "blob" => Source::Blob(id),
            "filtered" => Source::Filtered(id),
            _ => return None,
        };
        Some(Self { source, mode, path: OsStr::from_bytes(columns.next()?).into() })
    }
}

/// Each folder before what it holds, with every file as a copy. Sockets and pipes hold nothing.
fn walk(top: &Path, selection: &Selection) -> Result<Vec<Entry>, DiskError> {
    let (mut entries, mut walk) = (Vec::new(), WalkDir::new(top).into_iter());
    while let Some(found) = walk.next() {
        let found = found.map_err(io::Error::from).at("read", top)?;
        let (path, kind) =
            (found.path().strip_prefix(top).unwrap_or(found.path()), found.file_type());
        let is_left_out = path == Path::new(".git") || selection.left_out.contains(path);
        if is_left_out && kind.is_dir() {
            walk.skip_current_dir();
        }
        let source = match kind {
            _ if is_left_out && !selection.emptied.contains(path) => continue,
            _ if kind.is_dir() => Source::Folder,
            _ if kind.is_symlink() => Source::Link,
            _ if kind.is_file() => Source::Copy,
            _ => continue,
        };
        entries.push(Entry { source, mode: files::mode_of(found.path())?, path: path.to_owned() });
    }
    Ok(entries)
}

fn untied(git_dir: &Path) -> Result<Vec<PathBuf>, DiskError> {
    let paths = fs::read_dir(git_dir).and_then(|all| all.map(|it| Ok(it?.path())).collect());
    let mut paths: Vec<PathBuf> = paths.at("list", git_dir)?;
    paths.retain(|path| !TIES.iter().any(|tie| path.ends_with(tie)));
    Ok(paths)
}

/// A submodule's `.git` file names the worktree's git folder, whose name another may have taken.
fn relink_submodule(link: &Path, git_dir: &Path) -> Result<(), DiskError> {
    let text = fs::read_to_string(link).unwrap_or_default();
    let parts = text.rsplit_once("/worktrees/").and_then(|(before, rest)| {
        let (old, module) = rest.split_once("/modules/")?;
        Some((before, old, module))
    });
    let name = name_of(git_dir);
    match parts {
        Some((before, old, module))
            if old != name && git_dir.join("modules").join(module.trim_end()).is_dir() =>
        {
            disk::write_atomic(link, format!("{before}/worktrees/{name}/modules/{module}"))
        }
        _ => Ok(()),
    }
}
