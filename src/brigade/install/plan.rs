//! Working out every change before any is made.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::change::{self, Change, contents};
use super::place::Place;
use super::receipt::{FORMAT, RECEIPT_FILE, Receipt};
use super::{InstallError, Settings, Wanted, surroundings};
use crate::brigade::digest;
use crate::brigade::hooks::registered::settings_file;
use crate::model::config::Home;
use crate::model::consent::Approved;

#[derive(Debug, Default)]
pub struct Changes {
    pub changes: Vec<Change>,
    /// Files that stay as the user has them.
    pub kept: Vec<Kept>,
    /// Variables in the settings that keep the user's own value.
    pub kept_variables: Vec<String>,
    /// To the copy of the settings as they were before kitchen, which is kitchen's own file.
    original: Option<Change>,
    /// Folders to remove if they end up empty, innermost first.
    vacated: Vec<PathBuf>,
}

#[derive(Debug, Serialize)]
pub struct Kept {
    pub path: PathBuf,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The user's own file, where one of ours would go or with the name of one of our helpers.
    NotOurs,
    /// Ours, edited by the user.
    Edited,
    /// Ours, edited by the user, and no longer part of the brigade.
    EditedLeftover,
}

impl Changes {
    /// The way to `wanted`. Of the files that the user edited, only those in `replace` are replaced.
    pub fn new(home: &Home, wanted: &Wanted, replace: &[PathBuf]) -> Result<Self, InstallError> {
        let receipt = Receipt::load(home)?.unwrap_or_default();
        let mut planner = Planner { home, wanted, receipt, plan: Self::default() };
        let helpers = surroundings::helpers(home.claude_dir());
        let places: BTreeSet<Place> =
            wanted.files.keys().chain(planner.receipt.files.keys()).cloned().collect();
        for place in &places {
            planner.file(place, &helpers, replace)?;
        }
        planner.settings()?;
        planner.finish()
    }
}

pub fn apply(plan: &Approved<Changes>) -> Result<(), InstallError> {
    let changes: Vec<Change> = plan.original.iter().chain(&plan.changes).cloned().collect();
    change::make_all(&changes)?;
    for folder in &plan.vacated {
        // This fails on a folder that holds anything, which is the point.
        let _ = fs::remove_dir(folder);
    }
    Ok(())
}

struct Planner<'a> {
    home: &'a Home,
    wanted: &'a Wanted,
    /// Starts as the old receipt, and ends as the new one.
    receipt: Receipt,
    plan: Changes,
}

impl Planner<'_> {
    fn file(
        &mut self,
        place: &Place,
        helpers: &BTreeMap<String, PathBuf>,
        replace: &[PathBuf],
    ) -> Result<(), InstallError> {
        let path = place.path(self.home);
        let text = self.wanted.files.get(place);
        let present = contents(&path)?;
        let recorded = self.receipt.files.get(place);
        let is_as_wanted = present.as_deref() == text.map(String::as_bytes);
        let namesake = place.helper().and_then(|name| helpers.get(name)).filter(|_| text.is_some());
        match (&present, recorded, namesake) {
            (Some(_), None, _) if is_as_wanted => {}
            (Some(_), None, _) => self.keep(path, Reason::NotOurs),
            (None, _, Some(theirs)) => self.keep(theirs.clone(), Reason::NotOurs),
            (Some(bytes), Some(recorded), _) if !is_as_wanted && digest(bytes) != *recorded => {
                if text.is_none() {
                    self.receipt.files.remove(place);
                    self.keep(path, Reason::EditedLeftover);
                } else if replace.contains(&path) {
                    let copy = path.with_added_extension(format!("{}.bak", &digest(bytes)[..6]));
                    self.plan.changes.extend(Change::to(copy, present.clone())?);
                    self.own(place)?;
                } else {
                    self.keep(path, Reason::Edited);
                }
            }
            _ => self.own(place)?,
        }
        Ok(())
    }

    fn keep(&mut self, path: PathBuf, reason: Reason) {
        self.plan.kept.push(Kept { path, reason });
    }

    /// Makes a file of ours what it should be, which may be gone.
    fn own(&mut self, place: &Place) -> Result<(), InstallError> {
        let text = self.wanted.files.get(place);
        match text {
            Some(text) => self.receipt.files.insert(place.clone(), digest(text)),
            None => self.receipt.files.remove(place),
        };
        self.write(place, text.map(|text| text.clone().into_bytes()))
    }

    fn write(&mut self, place: &Place, after: Option<Vec<u8>>) -> Result<(), InstallError> {
        if after.is_some() {
            let missing = place.folders().filter(|folder| !folder.path(self.home).exists());
            self.receipt.created.extend(missing);
        }
        self.plan.changes.extend(Change::to(place.path(self.home), after)?);
        Ok(())
    }

    fn settings(&mut self) -> Result<(), InstallError> {
        let was_untouched = self.receipt.settings.is_empty();
        if was_untouched && self.wanted.entries.is_empty() {
            return Ok(());
        }
        let (place, path) = (Place::in_claude("settings.json"), settings_file(self.home));
        let present = contents(&path)?;
        let mut settings = Settings::parse(present.as_deref().unwrap_or_default(), &path)?;
        let before = settings.value.clone();
        settings.reconcile(&mut self.receipt.settings, &self.wanted.entries);
        self.plan.kept_variables = settings.overrides(&self.wanted.entries);

        let original = self.original_settings();
        let after = if self.receipt.settings.is_empty() {
            self.plan.original = Change::to(original.clone(), None)?;
            let was_created = self.receipt.created.remove(&place) && !path.is_symlink();
            restored(&settings, &original, was_created)?
        } else {
            if present.is_none() {
                self.receipt.created.insert(place.clone());
            } else if was_untouched {
                self.plan.original = Change::to(original, present)?;
            }
            Some(settings.render()?.into_bytes())
        };
        if settings.value == before { Ok(()) } else { self.write(&place, after) }
    }

    fn original_settings(&self) -> PathBuf {
        let folder = digest(self.home.claude_dir().as_os_str().as_bytes());
        self.home.data_dir().join(format!("settings-before-install-{}.json", &folder[..12]))
    }

    fn finish(mut self) -> Result<Changes, InstallError> {
        let place = Place::in_claude(RECEIPT_FILE);
        if self.wanted.parts.is_empty() {
            self.write(&place, None)?;
            let created = self.receipt.created.iter().rev();
            self.plan.vacated = created.map(|folder| folder.path(self.home)).collect();
            return Ok(self.plan);
        }
        self.receipt.format = FORMAT;
        self.receipt.edition = self.wanted.edition()?;
        self.receipt.parts.clone_from(&self.wanted.parts);
        self.receipt.launcher.clone_from(&self.wanted.launcher);
        self.receipt
            .created
            .extend(place.folders().filter(|folder| !folder.path(self.home).exists()));
        let text = serde_json::to_string_pretty(&self.receipt)? + "\n";
        // The receipt goes first, so that a crash leaves no file that it does not name.
        let receipt = Change::to(place.path(self.home), Some(text.into_bytes()))?;
        self.plan.changes.splice(..0, receipt);
        Ok(self.plan)
    }
}

/// The settings file once nothing of ours is in it: the original bytes, if they still say the same.
fn restored(
    settings: &Settings,
    original: &Path,
    was_created: bool,
) -> Result<Option<Vec<u8>>, InstallError> {
    if was_created && settings.value == serde_json::json!({}) {
        return Ok(None);
    }
    let says_the_same = |bytes: &Vec<u8>| {
        Settings::parse(bytes, original).is_ok_and(|original| original.value == settings.value)
    };
    match contents(original)?.filter(says_the_same) {
        Some(bytes) => Ok(Some(bytes)),
        None => Ok(Some(settings.render()?.into_bytes())),
    }
}
