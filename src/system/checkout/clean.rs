//! A scratch checkout that holds one commit's tracked files, what `setup` makes for that commit,
//! and nothing else outside the folders that are kept.

use std::path::Path;
use std::time::Instant;

use super::pool::Loan;
use super::runner::{Job, Remote};
use super::scratch::Slot;
use super::survey::{PACKAGES, Survey};
use super::{Door, Exit, Guest, Scratch, Shell, Watch, WorkError, seed, setup};
use crate::model::Sha;
use crate::system::compose;
use crate::system::git::{Repo, fields};

/// What it takes to run a repository's commands.
#[derive(Clone, Copy)]
pub struct Checkouts<'a> {
    pub repo: &'a Repo,
    pub scratch: &'a Scratch,
    pub setup: Option<&'a str>,
    pub shell: &'a dyn Shell,
    door: &'a Door,
}

impl<'a> Checkouts<'a> {
    pub fn new(door: &'a Door, scratch: &'a Scratch, shell: &'a dyn Shell) -> Self {
        Self { repo: &door.repo, scratch, setup: door.terms.project.setup.as_deref(), shell, door }
    }

    /// A checkout of `commit`, set up and as warm as can be had.
    pub fn clean(self, commit: &Sha) -> Result<CleanCheckout<'a>, WorkError> {
        let (slot, loan) = self.scratch.take(self.repo, commit, self.shell)?;
        let mut checkout = CleanCheckout { checkouts: self, slot, loan: Some(loan) };
        checkout.switch_to(commit)?;
        Ok(checkout)
    }

    /// A checkout of `commit` for an agent to read. No command runs there, before or after.
    pub fn for_reading(self, commit: &Sha) -> Result<CleanCheckout<'a>, WorkError> {
        let slot = self.scratch.fresh(self.repo, commit)?;
        let mut checkout = CleanCheckout { checkouts: self, slot, loan: None };
        checkout.check_out(commit)?;
        Ok(checkout)
    }

    /// Seeds a worker's new worktree, and runs the setup there.
    pub fn set_up(self, folder: &Path) -> Result<(), WorkError> {
        let survey = self.survey(folder)?;
        let installed = seed::plant(&self.door.home, self.repo, &survey);
        self.run_setup(&self.setup_for(&survey, installed.as_deref()), folder)
    }

    /// How many commands could start now, side by side. Only a runner takes more than one.
    pub fn free_slots(self) -> usize {
        self.door.remote.as_ref().map_or(1, Remote::free_slots).max(1)
    }

    /// Warns of what a series of commands has changed outside its checkout.
    pub fn end_watch(self, series: Watch) -> Result<(), WorkError> {
        self.door.end_watch(self.shell, series)
    }

    fn survey(self, folder: &Path) -> Result<Survey, WorkError> {
        Ok(Survey::of(self.repo, folder, &self.door.terms.project)?)
    }

    /// The setup for a checkout whose kept folders were made for the dependencies `installed`.
    fn setup_for(self, survey: &Survey, installed: Option<&str>) -> String {
        let whole = self.setup.unwrap_or_default();
        let is_there = |path: &std::path::PathBuf| survey.top.join(path).is_dir();
        let is_installed = installed == Some(&survey.dependencies)
            && survey.beside("package.json", PACKAGES).iter().any(is_there);
        if is_installed { setup::after_install(whole, survey) } else { whole.to_owned() }
    }

    fn run_setup(self, setup: &str, folder: &Path) -> Result<(), WorkError> {
        if setup.is_empty() {
            return Ok(());
        }
        let exit = self.door.command(self.shell, Guest::Setup, setup, folder, None)?;
        if exit.ending.is_success() { Ok(()) } else { Err(WorkError::Setup(exit.describe(setup))) }
    }
}

pub struct CleanCheckout<'a> {
    checkouts: Checkouts<'a>,
    slot: Slot,
    /// `None` for a checkout that is not to be reused.
    loan: Option<Loan<'a, Slot>>,
}

impl CleanCheckout<'_> {
    pub fn path(&self) -> &Path {
        &self.slot.path
    }

    /// Makes it a checkout of `commit` in which no command has run, but for the folders that are kept.
    pub fn switch_to(&mut self, commit: &Sha) -> Result<(), WorkError> {
        let checkouts = self.checkouts;
        let Door { home, terms, remote, .. } = checkouts.door;
        self.save_seed();
        let is_new = self.slot.commit.is_none() && !self.slot.is_warm;
        self.slot.has_left_base |= Some(commit) != terms.base.as_ref();
        self.check_out(commit)?;
        let survey = checkouts.survey(self.path())?;
        survey.sweep()?;
        let mut installed = self.slot.installed.take();
        let setup = match remote {
            // A runner has no git, so it is sent the submodules' files with the rest.
            Some(_) => setup::split_submodules(checkouts.setup.unwrap_or_default()).0,
            None => {
                if is_new {
                    installed = seed::plant(home, checkouts.repo, &survey);
                }
                checkouts.setup_for(&survey, installed.as_deref())
            }
        };
        let started = Instant::now();
        checkouts.run_setup(&setup, self.path())?;
        // By one name, since a warm checkout leaves steps out.
        self.note_step("setup", started);
        if !setup.is_empty() {
            // A setup that rewrites a lock file must not change what is judged.
            self.check_out(commit)?;
        }
        self.slot.installed = Some(survey.dependencies);
        Ok(())
    }

    /// Runs a command, and returns how it ended and the tracked files that it changed.
    pub fn run(
        &mut self,
        command: &str,
        series: Option<&mut Watch>,
    ) -> Result<(Exit, Vec<String>), WorkError> {
        let Checkouts { repo, shell, door, .. } = self.checkouts;
        let commit = self.slot.commit.clone().ok_or(WorkError::CalledOff)?;
        compose::supply_env_files(command, self.path(), repo.env(), |_| true)?;
        if let Some(remote) = &door.remote {
            return self.run_on(remote, command);
        }
        let started = Instant::now();
        self.slot.has_new_build = false;
        let exit = door.command(shell, Guest::Check, command, self.path(), series)?;
        if exit.ending.is_an_answer() {
            self.note_step(command, started);
            self.slot.has_new_build = true;
        }
        repo.checkout_at(self.path())?;
        let git = repo.git_in(self.path()).without_hooks().setting("core.fsmonitor=false");
        let git = git.setting("diff.autoRefreshIndex=true").args([
            "diff",
            "--name-only",
            "-z",
            "--no-renames",
        ]);
        let listing = git.args(["--ignore-submodules=all", commit.as_str(), "--"]).bytes()?;
        let changed: Vec<String> =
            fields(&listing).map(|path| String::from_utf8_lossy(path).into_owned()).collect();
        if !changed.is_empty() {
            self.check_out(&commit)?;
        }
        Ok((exit, changed))
    }

    fn run_on(&self, remote: &Remote, command: &str) -> Result<(Exit, Vec<String>), WorkError> {
        let survey = self.checkouts.survey(self.path())?;
        let setup = setup::split_submodules(self.checkouts.setup.unwrap_or_default()).1;
        let job = Job {
            folder: self.path(),
            setup_after_install: &setup::after_install(&setup, &survey),
            setup: &setup,
            dependencies: &survey.dependencies,
            command,
            keep: survey.movable().cloned().collect(),
            results: self.checkouts.door.terms.project.results_of(command),
        };
        remote.run(&job, self.checkouts.shell)
    }

    /// Whatever is run here next may be a worker's, so this is the last moment for it.
    fn save_seed(&mut self) {
        let Checkouts { repo, door, .. } = self.checkouts;
        if std::mem::take(&mut self.slot.has_new_build) && !self.slot.has_left_base {
            let survey = self.checkouts.survey(self.path());
            if let Err(error) = survey.and_then(|survey| seed::save(&door.home, repo, &survey)) {
                tracing::warn!("no seed was saved: {error}");
            }
        }
    }

    /// Whether a file that git is told to store with LF was committed with CRLF.
    pub fn has_stray_line_endings(&self) -> bool {
        let git = self.checkouts.repo.git_in(self.path()).args(["ls-files", "--eol", "-z"]);
        fields(&git.bytes().unwrap_or_default()).any(|entry| {
            let entry = String::from_utf8_lossy(entry);
            matches!(
                entry.split_whitespace().take(3).collect::<Vec<_>>()[..],
                ["i/crlf" | "i/mixed", _, "attr/text"]
            )
        })
    }

    fn note_step(&self, name: &str, started: Instant) {
        if let Some(loan) = &self.loan {
            loan.note_step(name, started.elapsed(), self.slot.is_warm);
        }
    }

    fn check_out(&mut self, commit: &Sha) -> Result<(), WorkError> {
        self.slot.commit = None;
        let repo = self.checkouts.repo;
        repo.checkout_at(self.path())?;
        let git = repo.git_in(self.path()).without_hooks().setting("core.sparseCheckout=false");
        let git =
            git.args(["checkout", "--quiet", "--force", "--detach", "--no-recurse-submodules"]);
        git.arg(commit.as_str()).run()?;
        self.slot.commit = Some(commit.clone());
        Ok(())
    }
}

impl Drop for CleanCheckout<'_> {
    fn drop(&mut self) {
        self.save_seed();
        let repo = self.checkouts.repo;
        if let Some(loan) = &self.loan
            && self.slot.commit.is_some()
            && repo.checkout_at(self.path()).is_ok()
        {
            loan.give_back(Slot { is_warm: true, ..std::mem::take(&mut self.slot) });
        } else if let Err(error) = repo.discard(self.path()) {
            tracing::warn!("left a scratch checkout for the cleanup: {error}");
        }
    }
}
