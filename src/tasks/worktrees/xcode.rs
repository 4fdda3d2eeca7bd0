//! Xcode's DerivedData: whose each build folder is, and which have outlived their project.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::files::{self, is_there, resolve};
use super::{Removal, WorktreeError, size};
use crate::model::Env;
use crate::model::config::Home;
use crate::model::config::tasks::Tasks;
use crate::model::consent::Approved;
use crate::system::disk::name_of;
use crate::system::disk::{self, At, DiskError};
use crate::system::git::Worktree;
use crate::system::process;

/// Where systems mount removable and network disks.
const MOUNT_FOLDERS: [&str; 5] = ["/Volumes", "/media", "/run/media", "/mnt", "/net"];

/// Where a build folder's project is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    MainCheckout,
    LinkedWorktree,
    Elsewhere,
    Gone,
    DiskNotConnected,
    /// The project's folder cannot be looked into.
    Unknown,
    /// A cache that all projects share, or a folder that records none.
    NoProject,
}

impl Place {
    pub fn title(self) -> &'static str {
        match self {
            Self::MainCheckout => "Main checkout",
            Self::LinkedWorktree => "Linked worktree",
            Self::Elsewhere => "Elsewhere",
            Self::Gone => "Gone",
            Self::DiskNotConnected => "Disk not connected",
            Self::Unknown => "Cannot tell",
            Self::NoProject => "Shared, or no recorded project",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BuildFolder {
    pub path: PathBuf,
    pub project: Option<PathBuf>,
    pub place: Place,
    pub bytes: u64,
}

/// The folder that holds Xcode's build folders.
#[derive(Clone, Debug)]
pub struct DerivedData(pub PathBuf);

impl DerivedData {
    /// The configured one, else the one set in Xcode, else Xcode's default.
    pub fn locate(settings: &Tasks, home: &Home, env: &Env) -> Self {
        let chosen = settings.derived_data.clone().or_else(|| set_in_xcode(home, env));
        Self(home.expand(&chosen.unwrap_or_else(|| "Library/Developer/Xcode/DerivedData".into())))
    }

    /// The folder to give `xcodebuild -derivedDataPath` in one checkout.
    pub fn own_folder(&self, checkout: &Path) -> PathBuf {
        self.0.join(format!("kitchen-{}", files::key(&name_of(checkout), checkout)))
    }

    /// Has a removal take the worktree's build folders: its own, and those of the projects in it.
    pub fn add_to(&self, removal: Removal) -> Result<Removal, DiskError> {
        let checkout = &removal.path;
        let own = self.own_folder(checkout);
        let is_its = |folder: &PathBuf| {
            *folder == own
                || project_of(folder).is_some_and(|project| resolve(&project).starts_with(checkout))
        };
        let build_folders = self.folders()?.into_iter().filter(is_its).collect();
        Ok(Removal { build_folders, ..removal })
    }

    /// The folders whose place is `wanted`, by place and then largest first.
    pub fn survey(
        &self,
        checkouts: &[Worktree],
        wanted: impl Fn(Place) -> bool,
    ) -> Result<Vec<BuildFolder>, DiskError> {
        let describe = |path: PathBuf| {
            let project = project_of(&path);
            let place =
                project.as_ref().map_or(Place::NoProject, |project| place_of(project, checkouts));
            wanted(place).then(|| BuildFolder {
                bytes: size::measure(&path).bytes,
                path,
                project,
                place,
            })
        };
        let mut folders: Vec<BuildFolder> =
            self.folders()?.into_iter().filter_map(describe).collect();
        folders.sort_by_key(|folder| (folder.place, std::cmp::Reverse(folder.bytes)));
        Ok(folders)
    }

    /// Real folders only: a link is never followed.
    fn folders(&self) -> Result<Vec<PathBuf>, DiskError> {
        let entries = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            other => other.at("read", &self.0)?.flatten(),
        };
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let mut folders: Vec<PathBuf> = folders.map(|entry| entry.path()).collect();
        folders.sort();
        Ok(folders)
    }
}

/// Deletes the approved folders, if the project of each is still gone.
pub fn delete_orphans(approved: &Approved<Vec<BuildFolder>>) -> Result<(), WorktreeError> {
    for folder in approved.iter().filter(|folder| is_there(&folder.path)) {
        if project_of(&folder.path).is_none_or(|project| place_of(&project, &[]) != Place::Gone) {
            return Err(WorktreeError::Changed { path: folder.path.clone(), what: "its project" });
        }
        disk::remove_tree(&folder.path)?;
    }
    Ok(())
}

fn set_in_xcode(home: &Home, env: &Env) -> Option<PathBuf> {
    if !cfg!(target_os = "macos") {
        return None;
    }
    let mut defaults = process::command("defaults", home.user_dir(), env);
    defaults.args(["read", "com.apple.dt.Xcode", "IDECustomDerivedDataLocation"]);
    let output = process::output(&mut defaults, &[], Duration::from_secs(5)).ok()?;
    // A relative one is inside each project, and goes with it.
    Some(PathBuf::from(String::from_utf8_lossy(&output.stdout).trim()))
        .filter(|path| path.is_absolute())
}

fn project_of(folder: &Path) -> Option<PathBuf> {
    let name = name_of(folder);
    if name.ends_with(".noindex") || name == "SDKExplicitPrecompiledModules" {
        return None;
    }
    let info = plist::Value::from_file(folder.join("info.plist")).ok()?;
    let project = PathBuf::from(info.as_dictionary()?.get("WorkspacePath")?.as_string()?);
    project.is_absolute().then_some(project)
}

fn place_of(project: &Path, checkouts: &[Worktree]) -> Place {
    match project.metadata().map_err(|error| error.kind()) {
        Err(ErrorKind::NotFound) if is_away(project) => Place::DiskNotConnected,
        Err(ErrorKind::NotFound) => Place::Gone,
        Err(_) => Place::Unknown,
        Ok(_) => {
            let project = resolve(project);
            let around = checkouts.iter().filter(|checkout| project.starts_with(&checkout.path));
            match around.max_by_key(|checkout| checkout.path.as_os_str().len()) {
                Some(checkout) if checkout.is_main => Place::MainCheckout,
                Some(_) => Place::LinkedWorktree,
                None => Place::Elsewhere,
            }
        }
    }
}

/// Whether a missing path may only be on a disk that is not mounted.
fn is_away(missing: &Path) -> bool {
    let device = |path: &Path| path.metadata().ok().map(|found| found.dev());
    let missing = resolve(missing);
    let Some(nearest) = missing.ancestors().find(|path| is_there(path)) else { return true };
    // A link that leads nowhere often leads to such a disk.
    let Some(on) = device(nearest) else { return true };
    let mut mounts =
        MOUNT_FOLDERS.iter().map(Path::new).filter(|mounts| missing.starts_with(mounts));
    mounts.any(|mounts| device(mounts).is_none_or(|holder| holder == on))
}
