//! Starting a task.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Serialize;

use super::branch::{Choice, Standing};
use super::include::Included;
use super::roster::Ports;
use super::{On, TaskError};
use crate::model::config::Home;
use crate::model::config::tasks::Tasks;
use crate::model::{Branch, Env, ItemId};
use crate::system::checkout::seed;
use crate::system::disk::At;
use crate::system::git::{Extent, REPOSITORY_VARIABLES, Repo};
use crate::system::process;
use crate::tasks::ledger;
use crate::tasks::worktrees::files::{self, is_there};
use crate::tasks::worktrees::{Origin, Target};
use crate::usage;

#[derive(Clone, Debug, PartialEq)]
pub struct NewTask {
    pub name: ItemId,
    pub goal: Option<String>,
    /// The branch to start from and land on, in place of the repository's base.
    pub base: Option<String>,
    pub on: On,
}

#[derive(Clone, Debug, Serialize)]
pub struct Task {
    pub name: ItemId,
    pub branch: Option<Branch>,
    pub base: Option<String>,
    pub worktree: PathBuf,
    pub ledger: PathBuf,
    pub ports: Option<Ports>,
    /// How many files `.worktreeinclude` brought.
    pub copied: usize,
    /// Its commits may be a stranger's, so nothing is to be run there unasked.
    pub is_foreign: bool,
    pub warnings: Vec<String>,
}

impl Task {
    /// Why `setup` is not run, if it would run a stranger's code.
    pub fn held_back(&self, setup: &str) -> Option<String> {
        let why =
            || format!("this may be a fork's code; read it, then run `{setup}` there yourself");
        self.is_foreign.then(why)
    }

    /// The environment of its setup.
    pub fn environment(&self, env: &Env) -> Env {
        self.ports.into_iter().fold(env.clone(), |env, ports| ports.added_to(env))
    }
}

/// Makes a task's branch, worktree and ledger. Running the setup is left to the caller.
pub fn start(repo: &Repo, home: &Home, settings: &Tasks, new: &NewTask) -> Result<Task, TaskError> {
    let choice = Choice::of(repo, &new.on, &settings.branch_prefix, &new.name)?;
    let text = ledger::blank(new.name.as_str(), new.goal.as_deref().or(choice.goal.as_deref()))?;
    let base = new.base.as_deref().or(choice.base.as_deref());
    let target = target(repo, base)?;
    let worktree = files::resolve(&folder_for(repo, home, settings).join(new.name.as_str()));
    if is_there(&worktree) {
        return Err(TaskError::FolderTaken(worktree));
    }
    let included = Included::find(repo)?;
    check_out(repo, &choice, &target, &worktree)?;
    usage::note(home, |history| history.record_worktree(&worktree, repo.root()));
    let mut origin = Origin::new(target.base.clone(), choice.branch.clone());
    origin.has_usual_base = base.is_none();
    origin.is_adopted = choice.standing != Standing::New;
    origin.start = (!origin.is_adopted).then_some(target.tip);
    origin.write(&repo.checkout_at(&worktree)?.git_dir)?;
    let half_made = |cause| TaskError::HalfMade { name: new.name.clone(), cause: Box::new(cause) };
    let mut task =
        furnish(repo, home, &worktree, &new.name, &text, &included).map_err(half_made)?;
    task.warnings.extend(choice.warnings.into_iter().chain(included.shortfalls(repo, &worktree)?));
    Ok(Task { base: Some(target.base), is_foreign: choice.is_foreign, ..task })
}

/// Gives a new worktree its ledger, the included files, its seeds and its ports.
fn furnish(
    repo: &Repo,
    home: &Home,
    worktree: &Path,
    name: &ItemId,
    ledger: &str,
    included: &Included,
) -> Result<Task, TaskError> {
    let committed = worktree.join(ledger::FILE);
    // Another task's ledger was committed to the base. This one takes its place unnoticed. One that
    // git does not know lies behind a link, and is not ours to remove.
    let hide = repo.git_in(worktree).args(["update-index", "--skip-worktree", ledger::FILE]);
    if is_there(&committed) && hide.run().is_ok() {
        fs::remove_file(&committed).at("replace", &committed)?;
    }
    let task = open_ledger(repo, worktree, name, ledger)?;
    included.copy_to(worktree)?;
    seed::plant_in(home, repo, worktree)?;
    Ok(Task { ports: Ports::of(home, worktree)?, copied: included.count(), ..task })
}

/// Gives a checkout that already exists a ledger.
pub fn start_here(repo: &Repo, checkout: &Path, new: &NewTask) -> Result<Task, TaskError> {
    open_ledger(repo, checkout, &new.name, &ledger::blank(new.name.as_str(), new.goal.as_deref())?)
}

fn target(repo: &Repo, base: Option<&str>) -> Result<Target, TaskError> {
    let Some(base) = base else {
        repo.follow_renamed_default()?;
        return Target::of_repo(repo)?.ok_or(TaskError::NoBase);
    };
    let target = repo.find_base(Some(base))?.map(|name| Target::fetched_if_new(repo, name));
    target.transpose()?.flatten().ok_or_else(|| TaskError::UnknownBase(base.to_owned()))
}

fn check_out(repo: &Repo, choice: &Choice, target: &Target, path: &Path) -> Result<(), TaskError> {
    let branch = &choice.branch;
    if let Some(holder) = repo.worktrees()?.into_iter().find(|one| one.holds(branch)) {
        return Err(TaskError::BranchInUse { branch: branch.clone(), path: holder.path });
    }
    if *branch == target.branch {
        return Err(TaskError::OwnBase(branch.clone()));
    }
    let made = choice.make(repo, &target.tip)?;
    if let Err(error) = repo.add_worktree_on(path, branch, Extent::AsHere) {
        made.iter().try_for_each(|start| repo.delete_branch(branch, start))?;
        return Err(error.into());
    }
    Ok(choice.track(repo)?)
}

/// The repository's setup command, ready to run in a new worktree.
pub fn setup_command(setup: &str, worktree: &Path, env: &Env) -> Command {
    let mut command = process::command("sh", worktree, &env.clone().without(REPOSITORY_VARIABLES));
    command.args(["-c", setup]);
    command
}

fn open_ledger(repo: &Repo, checkout: &Path, name: &ItemId, text: &str) -> Result<Task, TaskError> {
    exclude_ledgers(repo)?;
    ledger::create(checkout, text)?;
    let unseen = repo.git_in(checkout).args(["status", "--porcelain", "-uall", "--", ledger::FILE]);
    let warning = format!("a .gitignore rule lets {} into commits; remove that rule", ledger::FILE);
    Ok(Task {
        name: name.clone(),
        branch: repo.branch_in(checkout)?,
        base: None,
        worktree: checkout.to_owned(),
        ledger: checkout.join(ledger::FILE),
        ports: None,
        copied: 0,
        is_foreign: false,
        warnings: Vec::from_iter((!unseen.bytes()?.is_empty()).then_some(warning)),
    })
}

/// Keeps ledgers out of commits, through a file that is itself never committed.
fn exclude_ledgers(repo: &Repo) -> Result<(), TaskError> {
    let _lock = repo.lock()?;
    let (folder, rule) = (repo.common_dir().join("info"), format!("/{}", ledger::FILE));
    let path = folder.join("exclude");
    let rules = fs::read(&path).unwrap_or_default();
    if rules.split(|byte| *byte == b'\n').any(|line| line.trim_ascii() == rule.as_bytes()) {
        return Ok(());
    }
    let gap = if rules.is_empty() || rules.ends_with(b"\n") { "" } else { "\n" };
    let append = || {
        fs::create_dir_all(&folder)?;
        writeln!(fs::File::options().create(true).append(true).open(&path)?, "{gap}{rule}")
    };
    Ok(append().at("write", &path)?)
}

fn folder_for(repo: &Repo, home: &Home, settings: &Tasks) -> PathBuf {
    match &settings.worktrees_dir {
        Some(folder) => home.expand(folder).join(repo.name()),
        None => repo.beside(format!("{}-worktrees", repo.name())),
    }
}
