//! Reading and writing whole files, with errors that name the path.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use rustix::fs::{Mode, OFlags};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

/// A file operation that failed.
#[derive(Debug, thiserror::Error)]
#[error("cannot {action} {}: {cause}", path.display())]
pub struct DiskError {
    action: &'static str,
    path: PathBuf,
    cause: io::Error,
}

impl DiskError {
    pub fn is_not_found(&self) -> bool {
        self.cause.kind() == io::ErrorKind::NotFound
    }
}

/// Names the action and the path of a failed file operation.
pub trait At<T> {
    /// `action` is a verb that completes "cannot …".
    fn at(self, action: &'static str, path: &Path) -> Result<T, DiskError>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, action: &'static str, path: &Path) -> Result<T, DiskError> {
        self.map_err(|cause| DiskError { action, path: path.to_owned(), cause })
    }
}

/// Reads text as editors save it: UTF-8, or whatever a byte-order mark says.
pub fn read_text(path: &Path, limit: ByteSize) -> Result<String, DiskError> {
    File::open(path).and_then(|file| text_from(file, limit)).at("read", path)
}

/// As [`read_text`], where a missing file is no error, and a pipe or a device is one.
pub fn read_text_if_present(path: &Path, limit: ByteSize) -> Result<Option<String>, DiskError> {
    match open_regular(path).and_then(|file| text_from(file, limit)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some).at("read", path),
    }
}

/// Opens a file that another program may have replaced by a pipe, on which a plain open would hang.
pub fn open_regular(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    // A config that is linked to /dev/null is a way of having none.
    match file.metadata()?.is_file() || path.canonicalize()? == Path::new("/dev/null") {
        true => Ok(file),
        false => Err(io::Error::other("it is not a regular file")),
    }
}

/// As [`read_text`], from a stream.
pub fn text_from(source: impl Read, limit: ByteSize) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.take(limit.as_u64() + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit.as_u64() {
        return Err(io::Error::other(format!("it is over the limit of {limit}")));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(io::Error::other("it is not UTF-8 text; save it as UTF-8")),
    }
}

/// Replaces a file in one step, so that neither a reader nor a crash meets half of it.
///
/// A symlink stays a symlink and an existing file keeps its mode. A new file is private to its
/// owner, and missing folders above it are made.
pub fn write_atomic(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), DiskError> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let write = || {
        let folder = target.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(contents.as_ref())?;
        if let Ok(old) = fs::metadata(&target) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.as_file().sync_all()?;
        file.persist(&target)?;
        Ok(())
    };
    write().at("write", path)
}

/// The last part of a path, as text.
pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Makes a folder, and any missing above it, that only its owner can enter.
pub fn create_private_dir(path: &Path) -> Result<(), DiskError> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).at("create", path)
}

/// Removes whatever is at `path`, read-only folders and all. Nothing there is no error.
pub fn remove_tree(path: &Path) -> Result<(), DiskError> {
    let removed = match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            open_up(path);
            fs::remove_dir_all(path)
        }),
        Ok(_) => fs::remove_file(path),
        Err(error) => Err(error),
    };
    match removed {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other.at("remove", path),
    }
}

/// Gives the owner every right on a folder and those below it, as far as that can be done.
fn open_up(top: &Path) {
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        let _ = fs::set_permissions(&folder, fs::Permissions::from_mode(0o700));
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        let inner = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.extend(inner.map(|entry| entry.path()));
    }
}

/// Copies a folder with its files' modes and times, by reflink where the disk has it.
///
/// What `is_wanted` refuses is left out, with all below it, and so are pipes and sockets.
pub fn copy_tree(from: &Path, to: &Path, is_wanted: fn(&Path) -> bool) -> Result<(), DiskError> {
    for entry in WalkDir::new(from).into_iter().filter_entry(|entry| is_wanted(entry.path())) {
        let entry = entry.map_err(io::Error::from).at("list", from)?;
        let (source, kind) = (entry.path(), entry.file_type());
        let target = to.join(source.strip_prefix(from).unwrap_or(source));
        let copy = || {
            if kind.is_dir() {
                fs::create_dir_all(&target)?;
            } else if kind.is_symlink() {
                symlink(fs::read_link(source)?, &target)?;
            } else if kind.is_file() {
                fs::copy(source, &target)?;
                File::open(&target)?.set_modified(entry.metadata()?.modified()?)?;
            }
            Ok(())
        };
        copy().at("copy", source)?;
    }
    Ok(())
}

/// The room that is left on the disk that holds `path`, if that can be told.
pub fn room(path: &Path) -> Option<ByteSize> {
    let disk = path.ancestors().find_map(|folder| rustix::fs::statvfs(folder).ok())?;
    // The blocks that are held back are root's to use.
    let blocks = if rustix::process::geteuid().is_root() { disk.f_bfree } else { disk.f_bavail };
    let is_out_of_files = disk.f_files > 0 && disk.f_ffree < 16;
    let bytes = if is_out_of_files { 0 } else { blocks.saturating_mul(disk.f_frsize) };
    (disk.f_blocks > 0).then_some(ByteSize::b(bytes))
}

/// A name for a file or folder that stands for `subject`.
pub fn short_hash(subject: impl AsRef<[u8]>) -> String {
    hash(subject, 8)
}

/// The first `bytes` of a SHA-256, in hex.
pub fn hash(subject: impl AsRef<[u8]>, bytes: usize) -> String {
    Sha256::digest(subject).iter().take(bytes).map(|byte| format!("{byte:02x}")).collect()
}
