//! Running a check on another machine, through a command that ends in a shell there.
//!
//! `job.sh` is the far side, [`session`] talks to it, and [`reply`] reads what it says. kitchen
//! schedules nothing itself: it only keeps to the runner's number of slots.

mod reply;
mod session;

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use session::{Failure, GLANCE};

use super::environment::{self, quoted};
use super::{Exit, Shell, WorkError};
use crate::model::Env;
use crate::model::config::Home;
use crate::model::config::runners::Runner;
use crate::system::disk::{self, At};
use crate::system::process::{self, Mark, Program};
use crate::system::text;

const SCRIPT: &str = include_str!("job.sh");
/// The pauses before the second and the third try.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
const ARCHIVE_LIMIT: Duration = Duration::from_mins(10);
/// What the runner's own command gets, by how the names start. Slurm passes all of it on.
const FOR_ANY_PROGRAM: [&str; 7] =
    ["PATH", "HOME", "USER", "LOGNAME", "KITCHEN_MARK", "SLURM_", "SRUN_"];
/// These too, but the far side drops them before anything runs.
const FOR_THE_WAY: [&str; 11] = [
    "SSH_AUTH_SOCK",
    "KRB5CCNAME",
    "KUBECONFIG",
    "DOCKER_HOST",
    "DOCKER_CONTEXT",
    "DOCKER_CONFIG",
    "DOCKER_CERT_PATH",
    "DOCKER_TLS_VERIFY",
    "AWS_PROFILE",
    "XDG_RUNTIME_DIR",
    "LD_LIBRARY_PATH",
];

/// One command, with what it needs around it.
pub(super) struct Job<'a> {
    /// The files to send. Results are written here.
    pub folder: &'a Path,
    pub setup: &'a str,
    /// Takes its place where the kept folders were made for these `dependencies`.
    pub setup_after_install: &'a str,
    pub dependencies: &'a str,
    pub command: &'a str,
    pub keep: Vec<PathBuf>,
    /// A glob of the files to bring back.
    pub results: Option<&'a str>,
}

/// One repository's use of a runner.
#[derive(Debug)]
pub(super) struct Remote {
    home: Home,
    runner: Runner,
    /// Tells this user's repository from all others on the far side's disk.
    store: String,
    env: Env,
}

impl Remote {
    pub fn new(home: &Home, runner: &Runner, root: &Path, env: &Env) -> Self {
        let host = sysinfo::System::host_name();
        let store = disk::short_hash(format!("{host:?} {} {root:?}", home.fingerprint()));
        Self { home: home.clone(), runner: runner.clone(), store, env: env.clone() }
    }

    pub fn free_slots(&self) -> usize {
        let taken = Slot::taken().iter().filter(|(name, _)| *name == self.runner.name).count();
        self.runner.slots.get().saturating_sub(taken)
    }

    /// How the command ended, and the files that it changed. A fault of the runner is an error.
    pub fn run(&self, job: &Job, shell: &dyn Shell) -> Result<(Exit, Vec<String>), WorkError> {
        let name = &self.runner.name;
        shell.print(&format!(
            "\x1b[1m{}\x1b[0m\n",
            text::printable(&format!("{name}$ {}", job.command))
        ));
        let (slot, archive) = (Slot::take(&self.runner, shell)?, self.archive(job.folder)?);
        let mut pauses = PAUSES.iter();
        loop {
            match (self.try_once(job, &slot, archive.path(), shell), pauses.next()) {
                (Ok(answer), _) => return Ok(answer),
                (Err(Failure::Work(error)), _) => return Err(error),
                (Err(Failure::Lost(why)), Some(pause)) => {
                    shell.say(&format!("{name} failed, and is tried again: {why}"));
                    std::thread::sleep(*pause);
                    shell.carry_on()?;
                }
                (Err(Failure::Lost(why) | Failure::Queued(why)), _) => {
                    return Err(WorkError::Machine(format!("the runner {name} failed: {why}")));
                }
            }
        }
    }

    fn try_once(
        &self,
        job: &Job,
        slot: &Slot,
        archive: &Path,
        shell: &dyn Shell,
    ) -> Result<(Exit, Vec<String>), Failure> {
        let archive = File::open(archive).at("read", archive).map_err(WorkError::from)?;
        let size = archive.metadata().map_or(0, |file| file.len());
        let (token, mark) = (uuid::Uuid::new_v4().simple().to_string(), Mark::fresh(&self.home));
        let program = Program {
            argv: self.runner.command.iter().map(Into::into).collect(),
            folder: self.home.user_dir().to_owned(),
            env: mark.apply(self.variables(|name| {
                FOR_THE_WAY.contains(&name)
                    || FOR_ANY_PROGRAM
                        .iter()
                        .any(|it| name == *it || (it.ends_with('_') && name.starts_with(it)))
            })),
        };
        let script = self.script(job, slot, &token, size);
        let session = session::Session::start(&self.home, &program, mark, script, archive)?;
        session.follow(reply::Reply::new(token, job), &self.runner, shell)
    }

    fn variables(&self, is_wanted: impl Fn(&str) -> bool) -> Env {
        let wanted = self.env.iter().filter(|(name, _)| name.to_str().is_some_and(&is_wanted));
        wanted.fold(Env::default(), |env, (name, value)| env.with(name, value))
    }

    fn script(&self, job: &Job, slot: &Slot, token: &str, size: u64) -> String {
        let ours = FOR_THE_WAY.iter().filter_map(|name| Some((name, self.env.text(name)?)));
        // The far side keeps a value of its own. These are paths and names, not secrets.
        let dropped = ours.map(|(name, value)| {
            format!("test \"${name}\" != {} || unset {name}\n", quoted(value))
        });
        let listed = self.runner.env.iter();
        let listed =
            listed.filter_map(|name| Some((name.as_str(), self.env.text(name)?.to_owned())));
        let exported = listed.chain(environment::own_variables(job.folder));
        let exported = exported.map(|(name, value)| format!("export {name}={}\n", quoted(&value)));
        let arguments = [
            token,
            &format!("{}-{}", self.store, slot.0.1),
            &format!("{:016x}", fastrand::u64(..)),
            &size.to_string(),
            job.setup,
            job.setup_after_install,
            job.dependencies,
            job.command,
            &job.results.map(reply::find_pattern).unwrap_or_default(),
        ];
        let keep = job.keep.iter().map(|path| quoted(&format!("./{}", path.display())));
        let arguments: Vec<String> = arguments.map(quoted).into_iter().chain(keep).collect();
        let variables: String = dropped.chain(exported).collect();
        format!("{SCRIPT}{variables}k_job {}\n", arguments.join(" "))
    }

    fn archive(&self, folder: &Path) -> Result<tempfile::NamedTempFile, WorkError> {
        let desks = self.home.desks_dir();
        disk::create_private_dir(&desks)?;
        let file = tempfile::NamedTempFile::new_in(&desks).at("create a file in", &desks)?;
        // macOS's tar would add a file of attributes beside each one.
        let env = self.variables(|name| name == "PATH").with("COPYFILE_DISABLE", "1");
        let mut tar = process::command("tar", folder, &env);
        tar.arg("-cf").arg(file.path()).args(["--exclude=.git", "."]);
        let why = match process::output(&mut tar, &[], ARCHIVE_LIMIT) {
            Ok(output) if output.status.success() => return Ok(file),
            Ok(output) => text::one_line(&String::from_utf8_lossy(&output.stderr)),
            Err(error) => error.to_string(),
        };
        Err(WorkError::Machine(format!("the files cannot be packed for the runner: {why}")))
    }
}

/// Sends an empty job through a runner, once.
pub fn try_out(home: &Home, runner: &Runner, env: &Env, limit: Duration) -> Result<(), String> {
    struct Unseen(Duration);
    impl Shell for Unseen {
        fn run(&self, _: Program) -> Result<Exit, WorkError> {
            Err(WorkError::CalledOff)
        }
        fn time_limit(&self) -> Duration {
            self.0
        }
        fn print(&self, _: &str) {}
        fn warn(&self, _: Vec<String>) -> Result<(), WorkError> {
            Ok(())
        }
    }
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    let runner = Runner { queue_timeout: limit, ..runner.clone() };
    let (remote, shell) = (Remote::new(home, &runner, Path::new(""), env), &Unseen(limit));
    let job = Job {
        folder: folder.path(),
        setup: "",
        setup_after_install: "",
        dependencies: "",
        command: "true",
        keep: Vec::new(),
        results: None,
    };
    let tried = || {
        let (slot, archive) = (Slot::take(&runner, shell)?, remote.archive(job.folder)?);
        remote.try_once(&job, &slot, archive.path(), shell)
    };
    match tried() {
        Ok((exit, _)) if exit.ending.is_success() => Ok(()),
        Ok((exit, _)) => Err(exit.describe(job.command)),
        Err(Failure::Lost(why) | Failure::Queued(why)) => Err(why),
        Err(Failure::Work(error)) => Err(error.to_string()),
    }
}

/// One of a runner's places, by its name and number. Each has its own warm folders on the far side.
struct Slot((String, usize));

impl Slot {
    fn take(runner: &Runner, shell: &dyn Shell) -> Result<Self, WorkError> {
        let all = || (1..=runner.slots.get()).map(|number| (runner.name.clone(), number));
        let mut has_said = false;
        loop {
            if let Some(free) = all().find(|slot| Self::taken().insert(slot.clone())) {
                return Ok(Self(free));
            }
            if !std::mem::replace(&mut has_said, true) {
                shell.say(&format!("waiting for one of {}'s slots", runner.name));
            }
            shell.carry_on()?;
            std::thread::sleep(GLANCE);
        }
    }

    fn taken() -> MutexGuard<'static, BTreeSet<(String, usize)>> {
        static TAKEN: Mutex<BTreeSet<(String, usize)>> = Mutex::new(BTreeSet::new());
        TAKEN.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        Self::taken().remove(&self.0);
    }
}
