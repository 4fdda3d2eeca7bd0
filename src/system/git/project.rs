//! A repository's `director.json`, wherever its layout keeps it.

use std::path::Path;

use super::Repo;
use crate::model::config::project::{FILE, Project};
use crate::model::config::{ConfigError, document};

impl Repo {
    /// The settings of the first of `checkouts` that has any, on the disk or left out by a sparse
    /// checkout. The root of a bare repository stands for the worktree of its default branch.
    pub fn project(&self, checkouts: &[&Path]) -> Result<Option<Project>, ConfigError> {
        for checkout in checkouts {
            let is_root = *checkout == self.root();
            let leading = is_root.then(|| self.leading_checkout().ok()?).flatten();
            let checkout = leading.as_deref().unwrap_or(checkout);
            if let Some(project) = Project::load(&[checkout])? {
                return Ok(Some(project));
            }
            if let Some(text) = self.left_out(checkout) {
                let file = checkout.join(FILE).display().to_string();
                let text = text.trim_start_matches('\u{feff}');
                return document::parse(text, document::Json, &file).map(Some);
            }
        }
        Ok(None)
    }

    fn left_out(&self, checkout: &Path) -> Option<String> {
        let git = || self.git_in(checkout);
        let entry = git().args(["ls-files", "-t", "--", FILE]).text().ok()?;
        let blob = git().args(["cat-file", "blob", &format!(":{FILE}")]);
        entry.starts_with('S').then(|| blob.text().ok())?
    }
}
