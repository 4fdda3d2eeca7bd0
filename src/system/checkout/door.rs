//! The one way in for others' code: agents, `setup`, checks and acceptance commands.
//!
//! The door gives a program its environment, confines it or else watches what it changes outside
//! its checkout, and tells a fault of the machine from a fault of the program.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use bytesize::ByteSize;

use super::environment::Environment;
use super::runner::Remote;
use super::surroundings::Surroundings;
use super::{Ending, Exit, Shell, WorkError};
use crate::model::access::{Access, Confined};
use crate::model::config::Home;
use crate::model::config::project::Project;
use crate::model::config::runners::Runner;
use crate::model::{Env, Sha};
use crate::system::git::Repo;
use crate::system::process::Program;
use crate::system::sandbox::{Cell, Inmate, Sandbox};
use crate::system::{disk, text};

/// With less room than this, a disk is full.
const NO_ROOM: ByteSize = ByteSize::kib(128);
/// With less than this, a program that complains of a full disk is believed. It may have cleaned up.
const LITTLE_ROOM: ByteSize = ByteSize::mib(512);

/// Whose code it is.
#[derive(Clone, Copy, Debug)]
pub enum Guest<'a> {
    Setup,
    Check,
    Worker(&'a Access),
    /// A planner or a reviewer: the person's own choice of program, with tools that only read.
    Reader,
}

/// What a door is made from. When any of it changes, a run needs a new one.
#[derive(Clone, Debug, PartialEq)]
pub struct Terms {
    pub project: Project,
    pub runner: Option<Runner>,
    /// The commit that the run starts from, if it has landed. Its builds can be trusted as seeds.
    pub base: Option<Sha>,
}

/// One look at the surroundings for a series of programs. It is taken when the first starts.
#[derive(Debug, Default)]
pub struct Watch(Option<Look>);

#[derive(Debug)]
struct Look {
    before: Surroundings,
    folder: PathBuf,
    guest: &'static str,
}

/// How one run's programs start.
#[derive(Debug)]
pub struct Door {
    pub terms: Terms,
    pub(super) home: Home,
    pub(super) repo: Repo,
    pub(super) remote: Option<Remote>,
    environment: Environment,
    sandbox: Option<Sandbox>,
    /// The most room, in bytes, that a worker has found too little. None is paid for again with that.
    too_little: AtomicU64,
}

impl Door {
    /// `env` is what the programs get. It fails where a sandbox is asked for and none can start.
    pub fn new(home: &Home, repo: &Repo, terms: Terms, env: &Env) -> Result<Self, WorkError> {
        let sandbox = terms.project.sandbox.as_ref().map(|it| Sandbox::new(home, repo, it));
        Self::with(home, repo, terms, env, sandbox.transpose()?)
    }

    /// The same door for a copy of the repository that is thrown away, and so seeds nothing.
    pub fn for_copy(&self, copy: &Repo, env: &Env) -> Result<Self, WorkError> {
        let sandbox = self.sandbox.as_ref().map(|it| it.for_copy(copy)).transpose()?;
        Self::with(&self.home, copy, Terms { base: None, ..self.terms.clone() }, env, sandbox)
    }

    fn with(
        home: &Home,
        repo: &Repo,
        terms: Terms,
        env: &Env,
        sandbox: Option<Sandbox>,
    ) -> Result<Self, WorkError> {
        Ok(Self {
            home: home.clone(),
            repo: repo.clone(),
            remote: terms.runner.as_ref().map(|runner| Remote::new(home, runner, repo.root(), env)),
            environment: Environment::new(repo, env)?,
            sandbox,
            too_little: AtomicU64::default(),
            terms,
        })
    }

    pub fn agent_env(&self, folder: &Path) -> Env {
        self.environment.for_agent(folder)
    }

    /// What a worker's agent needs to know of the sandbox, if there is one.
    pub fn confinement(&self, desk: &Path) -> Result<Option<Confined>, WorkError> {
        Ok(self.sandbox.as_ref().map(|sandbox| sandbox.for_agent(desk)).transpose()?)
    }

    pub fn lets_workers_commit(&self) -> bool {
        self.sandbox.as_ref().is_none_or(Sandbox::lets_workers_commit)
    }

    /// Runs a repository's or a planner's command in a checkout.
    pub(super) fn command(
        &self,
        shell: &dyn Shell,
        guest: Guest,
        command: &str,
        folder: &Path,
        series: Option<&mut Watch>,
    ) -> Result<Exit, WorkError> {
        shell.print(&format!("\x1b[1m$ {}\x1b[0m\n", text::printable(command)));
        let (argv, env) =
            (["sh", "-c", command].map(Into::into), self.environment.for_command(folder));
        let program = Program { argv: argv.into(), folder: folder.to_owned(), env };
        let exit = self.admit(shell, guest, program, series, |program| shell.run(program))?;
        shell.carry_on()?;
        if !exit.ending.is_success() {
            shell.print(&format!("\x1b[2m{}\x1b[0m\n", exit.ending));
        }
        Ok(exit)
    }

    /// Has `attend` run `program`, as the door has made it ready. By the time that `attend`
    /// returns, all that the program started must have ended.
    ///
    /// What it changes outside its checkout is told at once, or in a `series` by [`Self::end_watch`].
    pub fn admit(
        &self,
        shell: &dyn Shell,
        guest: Guest,
        program: Program,
        series: Option<&mut Watch>,
        attend: impl FnOnce(Program) -> Result<Exit, WorkError>,
    ) -> Result<Exit, WorkError> {
        shell.carry_on()?;
        let folder = program.folder.clone();
        self.ensure_room(&folder, NO_ROOM)?;
        let exit = match self.sandbox.as_ref().zip(guest.inmate()) {
            Some((sandbox, inmate)) => confine(sandbox, inmate, shell, program, attend),
            None => self.watch(shell, guest, program, series, attend),
        };
        // A check that passes may well print the name of a test about full disks.
        let is_content =
            |exit: &Exit| exit.ending.is_success() && !matches!(guest, Guest::Worker(_));
        let complains =
            exit.as_ref().is_ok_and(|it| !is_content(it) && tells_of_no_room(&it.output));
        let room = self.ensure_room(&folder, if complains { LITTLE_ROOM } else { NO_ROOM });
        if let (Err(_), Guest::Worker(_), Some((left, _))) = (&room, guest, self.fullest(&folder)) {
            self.too_little.store(left.min(LITTLE_ROOM).as_u64(), Ordering::Relaxed);
        }
        room.and(exit)
    }

    /// Fails if a disk that the work needs is full.
    pub fn check_disks(&self) -> Result<(), WorkError> {
        let least = NO_ROOM + ByteSize::b(self.too_little.load(Ordering::Relaxed));
        self.ensure_room(self.repo.root(), least)
    }

    /// Of the disks that work in `folder` needs, the one with the least room.
    fn fullest<'a>(&'a self, folder: &'a Path) -> Option<(ByteSize, &'a Path)> {
        let temporary = self.repo.env().get("TMPDIR").map_or(Path::new("/tmp"), Path::new);
        let needed = [self.repo.common_dir(), folder, self.home.data_dir(), temporary];
        let rooms = needed.into_iter().filter_map(|it| Some((disk::room(it)?, it)));
        rooms.min_by_key(|(room, _)| *room)
    }

    fn ensure_room(&self, folder: &Path, least: ByteSize) -> Result<(), WorkError> {
        match self.fullest(folder).filter(|(room, _)| *room < least) {
            Some((_, full)) => Err(WorkError::Machine(format!(
                "the disk that holds {} is full; free some space",
                self.home.abbreviate(full)
            ))),
            None => Ok(()),
        }
    }

    fn watch(
        &self,
        shell: &dyn Shell,
        guest: Guest,
        program: Program,
        series: Option<&mut Watch>,
        attend: impl FnOnce(Program) -> Result<Exit, WorkError>,
    ) -> Result<Exit, WorkError> {
        let mut own = Watch::default();
        let Watch(look) = series.unwrap_or(&mut own);
        if look.is_none() {
            let before = Surroundings::of(&self.repo, &program.folder, shell)?;
            *look = Some(Look { before, folder: program.folder.clone(), guest: guest.name() });
        }
        let exit = attend(program);
        self.end_watch(shell, own)?;
        exit
    }

    /// Warns of what has changed since `watch` began, if it has.
    pub(super) fn end_watch(&self, shell: &dyn Shell, watch: Watch) -> Result<(), WorkError> {
        let Watch(Some(Look { before, folder, guest })) = watch else { return Ok(()) };
        let changes = match Surroundings::of(&self.repo, &folder, shell) {
            Ok(after) => after.changes_since(&before),
            Err(error) => vec![format!("the repository became unreadable: {error}")],
        };
        let warning = |change| format!("while {guest} ran, {change} (that may have been you)");
        if !changes.is_empty() {
            shell.warn(changes.into_iter().map(warning).collect())?;
        }
        Ok(())
    }
}

fn confine(
    sandbox: &Sandbox,
    inmate: Inmate,
    shell: &dyn Shell,
    program: Program,
    attend: impl FnOnce(Program) -> Result<Exit, WorkError>,
) -> Result<Exit, WorkError> {
    let mut cell = Cell::new(sandbox, inmate, &program)?;
    let exit = attend(cell.wrap(program.argv));
    let started = match &exit {
        Ok(Exit { ending: Ending::Code(1), output }) => cell.confirm_start(output),
        _ => Ok(()),
    };
    let closed = cell.close();
    started.and(closed)?;
    let mut exit = exit?;
    if let Some(hint) = cell.explain(&exit.output).filter(|_| !exit.ending.is_success()) {
        shell.say(&hint);
        exit.output = format!("{}\nkitchen: {hint}", exit.output.trim_end());
    }
    Ok(exit)
}

impl<'a> Guest<'a> {
    fn inmate(self) -> Option<Inmate<'a>> {
        match self {
            Self::Setup => Some(Inmate::Setup),
            Self::Check => Some(Inmate::Check),
            Self::Worker(access) => Some(Inmate::Worker(access)),
            Self::Reader => None,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Setup => "the setup",
            Self::Check => "a check",
            Self::Worker(_) => "a worker",
            Self::Reader => "a planner or a reviewer",
        }
    }
}

pub fn tells_of_no_room(said: &str) -> bool {
    let said = said.to_lowercase();
    ["no space left on device", "enospc", "quota exceeded"].iter().any(|it| said.contains(it))
}
