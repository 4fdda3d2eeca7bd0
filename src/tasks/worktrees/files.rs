//! Naming and copying trees of files. Copies never follow a symlink.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::system::disk::{self, At, DiskError};

/// Whether anything is at `path`, a broken symlink included.
pub fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Resolves symlinks in as much of `path` as exists, which is how git records it.
pub fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolve(parent).join(name),
        _ => path.to_owned(),
    })
}

/// `name` as letters, digits and dashes, which are safe in a file's name and a ref's.
pub fn plain(name: &str) -> String {
    name.chars().take(64).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect()
}

/// A readable file name that stands for `path` and no other.
pub fn key(name: &str, path: &Path) -> String {
    format!("{}-{}", plain(name), hash(path))
}

/// The part of a [`key`] that does not depend on the name.
pub fn hash(path: &Path) -> String {
    disk::hash(path.as_os_str().as_bytes(), 4)
}

/// Copies a file, a symlink or a folder with their modes, leaving alone whatever is already there.
///
/// Sockets and pipes hold nothing, and are left out.
pub fn copy(from: &Path, to: &Path) -> Result<(), DiskError> {
    if let Some(folder) = to.parent() {
        fs::create_dir_all(folder).at("create", folder)?;
    }
    let mut folders = Vec::new();
    for entry in WalkDir::new(from).follow_root_links(false) {
        let entry = entry.map_err(io::Error::from).at("read", from)?;
        let (source, kind) = (entry.path(), entry.file_type());
        let target =
            source.iter().skip(from.iter().count()).fold(to.to_owned(), |to, part| to.join(part));
        if is_there(&target) {
            continue;
        }
        if kind.is_dir() {
            disk::create_private_dir(&target)?;
            folders.push((target, mode_of(source)?));
        } else if kind.is_symlink() {
            fs::read_link(source).and_then(|link| symlink(link, &target)).at("copy", source)?;
        } else if kind.is_file() {
            copy_file(source, &target).at("copy", source)?;
        }
    }
    // Last and from the inside out, since a folder may be read-only.
    folders.iter().rev().try_for_each(|(folder, mode)| set_mode(folder, *mode))
}

/// git compares the times of files with that of its index, so a copy keeps its time.
fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    fs::copy(from, to)?;
    File::open(to)?.set_modified(from.metadata()?.modified()?)
}

pub fn mode_of(path: &Path) -> Result<u32, DiskError> {
    Ok(path.symlink_metadata().at("read", path)?.permissions().mode() & 0o7777)
}

pub fn set_mode(path: &Path, mode: u32) -> Result<(), DiskError> {
    fs::set_permissions(path, Permissions::from_mode(mode)).at("set the mode of", path)
}

/// Copies a file's contents, and makes sure that they reached the disk unchanged.
pub fn copy_and_verify(from: &Path, to: &Path) -> Result<(), DiskError> {
    fs::copy(from, to).and_then(|_| File::open(to)?.sync_all()).at("copy", from)?;
    if fs::read(from).at("read", from)? == fs::read(to).at("read", to)? {
        return Ok(());
    }
    Err(io::Error::other("the copy differs from the original")).at("copy", from)
}
