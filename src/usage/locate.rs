//! Asking git whose a folder is, while git can still say.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::model::Env;
use crate::model::config::{Config, Home};
use crate::system::git::Repo;

pub struct Location {
    pub repo: String,
    /// Set in a linked worktree.
    pub worktree: Option<String>,
}

impl Location {
    fn new(root: &Path, checkout: Option<&Path>) -> Self {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        Self { repo: text(root), worktree: checkout.filter(|checkout| *checkout != root).map(text) }
    }
}

/// Remembers its answers for the length of one scan.
pub struct Locator<'a> {
    home: &'a Home,
    config: &'a Config,
    env: &'a Env,
    answers: HashMap<String, Option<Location>>,
    /// The configured repositories' linked worktrees, each with its main checkout.
    worktrees: OnceCell<Vec<(PathBuf, PathBuf)>>,
}

impl<'a> Locator<'a> {
    pub fn new(home: &'a Home, config: &'a Config, env: &'a Env) -> Self {
        Self { home, config, env, answers: HashMap::new(), worktrees: OnceCell::new() }
    }

    pub fn locate(&mut self, folder: &str) {
        if !self.answers.contains_key(folder) {
            self.answers.insert(folder.to_owned(), self.ask(Path::new(folder)));
        }
    }

    /// As [`Self::locate`] where that needs no git, and returns whether it did not.
    pub fn recall(&mut self, folder: &str) -> bool {
        let is_quick = self.answers.contains_key(folder)
            || (self.worktrees.get().is_some() && !Path::new(folder).is_dir());
        if is_quick {
            self.locate(folder);
        }
        is_quick
    }

    /// What [`Self::locate`] found.
    pub fn located(&self, folder: &str) -> Option<&Location> {
        self.answers.get(folder)?.as_ref()
    }

    fn ask(&self, folder: &Path) -> Option<Location> {
        if folder.is_absolute() && folder.is_dir() {
            let repo = Repo::discover(folder, self.env).ok()?;
            return Some(Location::new(repo.root(), repo.checkout()));
        }
        // git lists a deleted worktree until it is pruned.
        let mut worktrees = self.worktrees.get_or_init(|| self.list_worktrees()).iter();
        let (worktree, root) = worktrees.find(|(worktree, _)| folder.starts_with(worktree))?;
        Some(Location::new(root, Some(worktree)))
    }

    fn list_worktrees(&self) -> Vec<(PathBuf, PathBuf)> {
        let repos = self
            .config
            .repos
            .iter()
            .flat_map(|entry| Repo::discover(&entry.root(self.home), self.env));
        let linked = |repo: Repo| {
            let worktrees = repo
                .worktrees()
                .unwrap_or_default()
                .into_iter()
                .filter(|worktree| !worktree.is_main);
            worktrees.map(move |worktree| (worktree.path, repo.root().to_owned()))
        };
        repos.flat_map(linked).collect()
    }
}
