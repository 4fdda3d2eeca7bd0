//! Running an item's commands on a commit: reruns for flakes, known failures, and what is remembered.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::resume_unwind;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::commands::{self, Colour};
use super::junit::Results;
use super::memory::{Key, Memory, Suite};
use super::{Commands, Fault, Scope};
use crate::model::Sha;
use crate::model::config::project::Project;
use crate::model::outcome::Rejection;
use crate::model::plan::Proof;
use crate::system::checkout::{Checkouts, CleanCheckout, Watch, WorkError};
use crate::system::text::some_of;

/// A check that was red and then green on one commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Flake {
    pub command: String,
    pub commit: Sha,
    /// Whether the commit holds none of the work that is being judged.
    pub is_base: bool,
}

/// One job's use of a scratch checkout, which it takes only once something has to run.
pub struct Checker<'a> {
    pub checkouts: Checkouts<'a>,
    project: &'a Project,
    memory: &'a Memory,
    /// How often a red check is run again.
    pub retries: u8,
    /// Whether a tree that has passed a command is spared it.
    pub trusts_memory: bool,
    pub flakes: Vec<Flake>,
    /// Said before the next command runs, if one has to.
    pub heading: Option<String>,
    checkout: Option<CleanCheckout<'a>>,
    /// What the checkout holds, unless that is in doubt.
    at: Option<Sha>,
    trees: HashMap<Sha, String>,
}

/// One run of one command.
struct Attempt {
    colour: Colour,
    suite: Option<Arc<Suite>>,
}

impl<'a> Checker<'a> {
    pub fn new(checkouts: Checkouts<'a>, project: &'a Project, memory: &'a Memory) -> Self {
        Self {
            checkouts,
            project,
            memory,
            retries: 0,
            trusts_memory: true,
            flakes: Vec::new(),
            heading: None,
            checkout: None,
            at: None,
            trees: HashMap::new(),
        }
    }

    pub fn project(&self) -> &'a Project {
        self.project
    }

    /// Whether it has had to take a checkout.
    pub fn has_run(&self) -> bool {
        self.checkout.is_some()
    }

    /// Does `work` for each of `subjects` at once, each with a checkout of its own.
    pub fn side_by_side<S: Sync, T: Send>(
        &mut self,
        subjects: &[S],
        work: impl Fn(&mut Checker, &S) -> Result<T, WorkError> + Sync,
    ) -> Result<Vec<T>, WorkError> {
        let Some((first, others)) = subjects.split_first() else { return Ok(Vec::new()) };
        let (checkouts, project, memory) = (self.checkouts, self.project, self.memory);
        let apart = |subject| work(&mut Checker::new(checkouts, project, memory), subject);
        std::thread::scope(|scope| {
            let running: Vec<_> = others.iter().map(|it| scope.spawn(move || apart(it))).collect();
            let own = work(self, first);
            let joined =
                running.into_iter().map(|it| it.join().unwrap_or_else(|it| resume_unwind(it)));
            [own].into_iter().chain(joined).collect()
        })
    }

    /// A checkout of `commit`.
    pub(super) fn clean(&mut self, commit: &Sha) -> Result<&mut CleanCheckout<'a>, WorkError> {
        let is_there = self.at.take().as_ref() == Some(commit);
        let checkout = match self.checkout.take() {
            Some(checkout) if is_there => checkout,
            Some(mut checkout) => checkout.switch_to(commit).map(|()| checkout)?,
            None => self.checkouts.clean(commit)?,
        };
        self.at = Some(commit.clone());
        Ok(self.checkout.insert(checkout))
    }

    /// Runs them all, and gives the first reason that applies for which they are not all green.
    ///
    /// `base` is the commit that `commit` was made on, whose failing tests it may share.
    pub fn fault(
        &mut self,
        commands: &Commands,
        commit: &Sha,
        base: &Sha,
        scope: &Scope,
    ) -> Result<Option<Fault>, WorkError> {
        let excuse = Some(base).filter(|_| commands.proof != Proof::Repair);
        let mut faults = Vec::new();
        for command in &commands.checks {
            let colour = self.check(command, commit, excuse)?;
            faults.extend(colour.fault(Rejection::CheckRed, command));
        }
        if let Some(command) = &commands.accept {
            let colour = self.accept(command, commit, scope)?;
            faults.extend(colour.fault(Rejection::AcceptRed, command));
        }
        Ok(faults.into_iter().min_by_key(|fault| fault.reason as u8))
    }

    /// With `base`, a suite that writes results is green if only tests that fail there fail.
    pub fn check(
        &mut self,
        command: &str,
        commit: &Sha,
        base: Option<&Sha>,
    ) -> Result<Colour, WorkError> {
        let first = match self.recall(command, commit)? {
            Some(attempt) => attempt,
            None => self.attempt(command, commit, None, None)?,
        };
        let mut colour = self.excuse(first, command, base)?;
        for _ in 0..self.retries {
            if !matches!(colour, Colour::Red(_)) {
                break;
            }
            self.prepare_rerun();
            let again = self.attempt(command, commit, None, None)?;
            colour = self.excuse(again, command, base)?;
            if colour.is_green() {
                self.note_flake(command, commit, false);
            }
        }
        Ok(colour)
    }

    /// Has a red check run anew the next time that it is asked for.
    pub fn forget(&mut self, command: &str, commit: &Sha) -> Result<(), WorkError> {
        let key = self.key(command, commit)?;
        self.memory.note(key, false, None);
        self.prepare_rerun();
        Ok(())
    }

    /// An acceptance command is about the change itself, so it gets no second chance.
    pub fn accept(
        &mut self,
        command: &str,
        commit: &Sha,
        scope: &Scope,
    ) -> Result<Colour, WorkError> {
        self.accept_in(None, command, commit, scope)
    }

    /// The position and the fault of the first of these acceptance commands that is not green.
    ///
    /// They share one look at the surroundings, which takes longer the more worktrees there are.
    pub fn first_refusal(
        &mut self,
        commands: &[&str],
        commit: &Sha,
    ) -> Result<Option<(usize, Fault)>, WorkError> {
        let (mut series, no_files) = (Watch::default(), Scope::new([]));
        let refusal = |(at, command): (usize, &&str)| {
            let colour = self.accept_in(Some(&mut series), command, commit, &no_files);
            colour.map(|it| Some((at, it.fault(Rejection::AcceptRed, command)?))).transpose()
        };
        let first = commands.iter().enumerate().find_map(refusal).transpose();
        self.checkouts.end_watch(series)?;
        first
    }

    fn accept_in(
        &mut self,
        series: Option<&mut Watch>,
        command: &str,
        commit: &Sha,
        scope: &Scope,
    ) -> Result<Colour, WorkError> {
        match self.recall(command, commit)? {
            Some(attempt) => Ok(attempt.colour),
            None => Ok(self.attempt(command, commit, Some(scope), series)?.colour),
        }
    }

    /// A check on a commit with none of the work in it, and whether its failures are known by name.
    pub(super) fn check_base(
        &mut self,
        command: &str,
        base: &Sha,
    ) -> Result<(Colour, bool), WorkError> {
        let Attempt { colour, suite } = self.best_attempt(command, base)?;
        Ok((colour, suite.is_some_and(|suite| !suite.results.failing().is_empty())))
    }

    /// The tests that fail on a base, if the check writes results.
    pub fn known_failures(&mut self, command: &str, base: &Sha) -> Result<Vec<String>, WorkError> {
        let key = self.key(command, base)?;
        let suite = self.memory.suite(&key);
        Ok(suite.iter().flat_map(|it| it.results.failing()).map(|it| it.to_string()).collect())
    }

    /// What the results of a commit that passed should make a reviewer wonder about.
    pub(super) fn doubts(
        &mut self,
        command: &str,
        commit: &Sha,
        base: &Sha,
    ) -> Result<Vec<String>, WorkError> {
        let key = self.key(command, commit)?;
        let Some(now) = self.memory.suite(&key) else { return Ok(Vec::new()) };
        let before = self.best_attempt(command, base)?.suite;
        let mut doubts = before.map_or_else(Vec::new, |it| now.results.losses_since(&it.results));
        if let failing @ [_, ..] = &now.results.failing()[..] {
            doubts.push(format!("tests that fail, as they do on the base: {}", some_of(failing)));
        }
        Ok(doubts)
    }

    /// Of a base's tries, the one with the fewest failures, so that a flake excuses nothing.
    fn best_attempt(&mut self, command: &str, base: &Sha) -> Result<Attempt, WorkError> {
        let key = self.key(command, base)?;
        if let Some(known) = self.remembered(&key) {
            return Ok(known);
        }
        let failures = |attempt: &Attempt| match (&attempt.colour, &attempt.suite) {
            (Colour::Green(_), _) => 0,
            (_, Some(suite)) => suite.results.failing().len().max(1),
            (_, None) => usize::MAX,
        };
        let mut best = self.attempt(command, base, None, None)?;
        for _ in 0..self.retries {
            if !matches!(best.colour, Colour::Red(_)) {
                break;
            }
            self.prepare_rerun();
            let again = self.attempt(command, base, None, None)?;
            if failures(&again) < failures(&best) {
                self.note_flake(command, base, true);
                best = again;
            }
        }
        self.memory.note(key, best.colour.is_green(), best.suite.clone());
        Ok(best)
    }

    fn excuse(
        &mut self,
        attempt: Attempt,
        command: &str,
        base: Option<&Sha>,
    ) -> Result<Colour, WorkError> {
        let (Colour::Red(detail), Some(suite), Some(base)) =
            (&attempt.colour, &attempt.suite, base)
        else {
            return Ok(attempt.colour);
        };
        let Some(before) = self.best_attempt(command, base)?.suite else {
            return Ok(attempt.colour);
        };
        Ok(match suite.results.failures_since(&before.results) {
            Some(failures) => Colour::Red(format!("in `{command}`, {failures}")),
            // Another exit means that something else went wrong, such as a run that broke off.
            None if suite.results.failing().is_empty() || suite.ending != before.ending => {
                Colour::Red(format!(
                    "no test newly fails, yet `{command}` {}\n{detail}",
                    suite.ending
                ))
            }
            None => Colour::Green(format!("`{command}` fails only as it does on the base")),
        })
    }

    fn attempt(
        &mut self,
        command: &str,
        commit: &Sha,
        to_be_made: Option<&Scope>,
        series: Option<&mut Watch>,
    ) -> Result<Attempt, WorkError> {
        self.heading.take().inspect(|heading| self.checkouts.shell.say(heading));
        // Here the setup is part of making the checkout, and on a runner it is part of the command.
        match self.run(command, commit, to_be_made, series) {
            Err(error @ WorkError::Setup(_)) => {
                Ok(Attempt { colour: Colour::CouldNotRun(error.to_string()), suite: None })
            }
            attempt => attempt,
        }
    }

    fn run(
        &mut self,
        command: &str,
        commit: &Sha,
        to_be_made: Option<&Scope>,
        series: Option<&mut Watch>,
    ) -> Result<Attempt, WorkError> {
        let pattern = self.project.results_of(command);
        let checkout = self.clean(commit)?;
        pattern.map(|pattern| Results::clear(checkout.path(), pattern)).transpose()?;
        let (colour, ending) = commands::run(checkout, command, to_be_made, series)?;
        let attempt = match (pattern.zip(ending), colour) {
            (Some((pattern, ending)), Colour::Green(log) | Colour::Red(log)) => {
                match Results::read(checkout.path(), pattern) {
                    Ok(results) => Attempt::of(command, Suite { ending, results }.into(), log),
                    Err(why) => {
                        Attempt { colour: Colour::Red(format!("{why}: {log}")), suite: None }
                    }
                }
            }
            (_, colour) => Attempt { colour, suite: None },
        };
        let key = self.key(command, commit)?;
        self.memory.note(key, attempt.colour.is_green(), attempt.suite.clone());
        Ok(attempt)
    }

    fn recall(&mut self, command: &str, commit: &Sha) -> Result<Option<Attempt>, WorkError> {
        let key = self.key(command, commit)?;
        Ok(self.remembered(&key).filter(|_| self.trusts_memory))
    }

    fn remembered(&self, key: &Key) -> Option<Attempt> {
        let log = format!("`{}` has run on these files before", key.command);
        match self.memory.suite(key) {
            Some(suite) => Some(Attempt::of(&key.command, suite, log)),
            None if self.project.results_of(&key.command).is_some() => None,
            None => self
                .memory
                .is_green(key)
                .then_some(Attempt { colour: Colour::Green(log), suite: None }),
        }
    }

    fn key(&mut self, command: &str, commit: &Sha) -> Result<Key, WorkError> {
        if !self.trees.contains_key(commit) {
            self.trees.insert(commit.clone(), self.checkouts.repo.tree_of(commit)?);
        }
        let mut settings = DefaultHasher::new();
        serde_json::to_string(self.project).ok().hash(&mut settings);
        let (tree, command) = (self.trees[commit].clone(), command.to_owned());
        Ok(Key { tree, command, settings: settings.finish() })
    }

    /// What the red run left behind must not be what turns the next one green.
    fn prepare_rerun(&mut self) {
        self.checkouts.shell.say("red; running it again, to tell a flake");
        self.at = None;
    }

    fn note_flake(&mut self, command: &str, commit: &Sha, is_base: bool) {
        self.flakes.push(Flake { command: command.to_owned(), commit: commit.clone(), is_base });
    }
}

impl Attempt {
    /// A runner that swallows its exit status is still red for a failed test.
    fn of(command: &str, suite: Arc<Suite>, log: String) -> Self {
        let colour = match suite.results.failures_since(&Results::default()) {
            Some(failures) => Colour::Red(format!("in `{command}`, {failures}")),
            None if suite.ending.is_success() => Colour::Green(log),
            None => Colour::Red(log),
        };
        Self { colour, suite: Some(suite) }
    }
}
