//! A change to one file, which can be shown first and reversed.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::InstallError;
use crate::system::disk::{self, At, DiskError};
use crate::system::git::texts;

/// `None` stands for no file.
#[derive(Clone, Debug)]
pub struct Change {
    pub path: PathBuf,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Create,
    Update,
    Remove,
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Update => "update",
            Self::Remove => "remove",
        }
    }
}

impl Change {
    /// The change that makes the file hold `after`, unless it already does.
    pub fn to(path: PathBuf, after: Option<Vec<u8>>) -> Result<Option<Self>, InstallError> {
        let before = contents(&path)?;
        Ok((before != after).then_some(Self { path, before, after }))
    }

    pub fn action(&self) -> Action {
        match (&self.before, &self.after) {
            (None, _) => Action::Create,
            (_, None) => Action::Remove,
            _ => Action::Update,
        }
    }

    pub fn diff(&self) -> String {
        let path = self.path.to_string_lossy();
        let name = |side: &Option<_>| if side.is_some() { &*path } else { "/dev/null" };
        let [before, after] = [&self.before, &self.after]
            .map(|side| String::from_utf8_lossy(side.as_deref().unwrap_or_default()));
        texts::unified((name(&self.before), &before), (name(&self.after), &after))
    }
}

/// Makes all of the changes, or none.
pub fn make_all(changes: &[Change]) -> Result<(), InstallError> {
    for change in changes {
        if contents(&change.path)? != change.before {
            return Err(InstallError::Changed(change.path.clone()));
        }
    }
    for (done, change) in changes.iter().enumerate() {
        if let Err(error) = put(&change.path, change.after.as_deref()) {
            for made in changes[..done].iter().rev() {
                // The first failure is the one to report.
                let _ = put(&made.path, made.before.as_deref());
            }
            return Err(error.into());
        }
    }
    Ok(())
}

pub(super) fn contents(path: &Path) -> Result<Option<Vec<u8>>, InstallError> {
    match fs::read(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Ok(Err(error).at("read", path)?),
        Err(_) if path.is_symlink() => Err(InstallError::DanglingLink(path.to_owned())),
        read => Ok(read.ok()),
    }
}

fn put(path: &Path, contents: Option<&[u8]>) -> Result<(), DiskError> {
    match contents {
        Some(bytes) => disk::write_atomic(path, bytes),
        None => fs::remove_file(path).at("remove", path),
    }
}
