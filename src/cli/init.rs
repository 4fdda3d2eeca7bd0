//! `kitchen init`.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::Duration;

use clap::ValueEnum;
use regex::Regex;
use serde_json::json;

use super::{Context, Failure, output, session};
use crate::agents::Agent;
use crate::line::init::{self, Proven};
use crate::line::merge::Base;
use crate::model::config::project::{self, Project};
use crate::model::config::{self, Class, Config};
use crate::model::{RunId, Sha};
use crate::system::checkout::{Checkouts, Door, Ending, Exit, Scratch, Shell, Terms, WorkError};
use crate::system::disk::{self, At};
use crate::system::git::{Repo, layout};
use crate::system::process::{self, Mark, Program};
use crate::system::text;

/// No run has this number, so its scratch checkouts are this command's.
const NO_RUN: RunId = RunId(0);
/// How long a command's output may stay open once the command has ended.
const DRAIN_LIMIT: Duration = Duration::from_secs(1);
/// Bytes kept from the end of a command's output.
const TAIL: usize = 16 << 10;

/// Set up this repository: find its checks and prove them green
///
/// Writes .claude/director.json here, and the repository's class to your config.toml.
#[derive(Debug, Default, clap::Args)]
#[command(
    after_help = "Examples:\n  kitchen init\n  kitchen init --yes --class private --check \"sh test.sh\""
)]
pub struct Args {
    /// Use this check instead of the proposed ones; can be repeated
    #[arg(long = "check", value_name = "COMMAND")]
    checks: Vec<String>,
    /// Use this setup command instead of the proposed one
    #[arg(long, value_name = "COMMAND")]
    setup: Option<String>,
    /// Whose the repository is
    #[arg(long, ignore_case = true)]
    class: Option<Class>,
    /// Whom its usage is filed under
    #[arg(long, value_name = "NAME")]
    client: Option<String>,
    /// Run the proposed commands and ask nothing; without --class it counts as a client's
    #[arg(long, short)]
    yes: bool,
    /// Leave the sandbox off, without trying the checks inside it
    #[arg(long)]
    no_sandbox: bool,
    /// Replace an existing .claude/director.json
    #[arg(long)]
    force: bool,
}

/// Offers to set up the repository around the current folder, until the person once says no.
/// Returns whether it asked.
pub fn offer(context: &Context) -> Result<bool, Failure> {
    let is_set_up = |checkout: &Path| checkout.join(project::FILE).exists();
    // The usual case is settled without git, since the dashboard's first frame waits for this.
    if layout::checkout_around(&context.folder).is_some_and(is_set_up) {
        return Ok(false);
    }
    let Ok(repo) = context.repo() else { return Ok(false) };
    let declined = context.home.data_dir().join("init-declined");
    if is_set_up(repo.root()) || declined.exists() {
        return Ok(false);
    }
    let question = format!("{} is not set up for runs yet. Run `kitchen init` now?", repo.name());
    if output::confirm(&question)? {
        return run(Args::default(), context).map(|()| true);
    }
    output::note("You will not be asked again. Runs need it; stations and tasks do not.");
    disk::write_atomic(&declined, "")?;
    Ok(true)
}

pub fn run(args: Args, context: &Context) -> Result<(), Failure> {
    let (repo, config) = (context.repo()?, context.config()?);
    repo.check_version().map_err(Failure::usage)?;
    let file = repo.here().join(project::FILE);
    if file.exists() && !args.force {
        return Err(Failure::refused(format!("{} exists already", file.display()))
            .hint("edit it, or replace it with --force"));
    }
    let mut warnings = Vec::new();
    let base = Base::find(&repo, None, &mut warnings)
        .map_err(Failure::usage)?
        .on_local_target(&repo, &mut warnings)?;
    warnings.extend(
        Agent::check_ready(&Agent::all(&config.roles), repo.here(), &context.env)
            .err()
            .map(|it| format!("no run can start yet: {it}")),
    );
    warnings.iter().for_each(|warning| output::note(format!("warning: {warning}")));

    let mut project = proposal(&args, &repo)?;
    output::note(describe(&project));
    if !args.yes
        && !output::confirm(&format!("Run these on a scratch checkout of {}?", base.name))
            .map_err(needs_yes)?
    {
        return Err(Failure::refused("nothing was run or written")
            .hint("name your own with --check and --setup"));
    }
    // Asked first, since ctrl+c no longer ends a prompt once a command has run.
    let whose = whose(&args, &repo, &config, context)?;
    prove(&mut project, &args, &repo, &base.sha, &config, context)?;
    if let Some((class, client)) = &whose {
        config::edit(&context.home, |settings| {
            config::set_repo(settings, &context.home, repo.root(), *class, client.as_deref())
        })?;
    }
    let known = config.repo(&context.home, repo.root()).map(|entry| entry.class);
    let class = whose.map(|it| it.0).or(known).unwrap_or(Class::Client);
    disk::write_atomic(&file, serde_json::to_string_pretty(&project)? + "\n")?;
    context.print(&json!({ "path": file, "class": class, "config": project }), |_| {
        format!(
            "Wrote {}. Open `kitchen` and press g, or try `kitchen run \"your goal\"`.",
            context.home.abbreviate(&file)
        )
    })
}

fn needs_yes(failure: Failure) -> Failure {
    failure.hint("without a terminal, pass --yes")
}

fn proposal(args: &Args, repo: &Repo) -> Result<Project, Failure> {
    let mut project = init::propose(repo.here());
    let mut own = args.checks.clone();
    if own.is_empty() && project.checks.is_empty() && !args.yes && output::is_interactive() {
        own.push(output::ask("No test suite was recognised. Which command runs your tests?")?);
    }
    own.retain(|check| !check.trim().is_empty());
    if !own.is_empty() {
        let name =
            |number| if number == 1 { "CHECK_SUITE".to_owned() } else { format!("CHECK_{number}") };
        project.checks = (1..).map(name).zip(own).collect();
        project.junit.clear();
    }
    project.setup = args.setup.clone().or(project.setup);
    if project.checks.is_empty() {
        let hint = "name the command that runs your tests: kitchen init --check \"sh test.sh\"";
        return Err(Failure::refused("no test suite that kitchen knows was found").hint(hint));
    }
    Ok(project)
}

fn describe(project: &Project) -> String {
    let setup = project.setup.iter().map(|setup| vec!["setup".to_owned(), setup.clone()]);
    let checks = project.checks.iter().map(|(name, command)| vec![name.clone(), command.clone()]);
    let allow =
        project.allow.iter().map(|pattern| vec!["workers may run".to_owned(), pattern.clone()]);
    let shared =
        project.shared.iter().map(|file| vec!["any item may add to".to_owned(), file.clone()]);
    output::table(&["proposed", "command"], setup.chain(checks).chain(allow).chain(shared))
}

fn prove(
    project: &mut Project,
    args: &Args,
    repo: &Repo,
    base: &Sha,
    config: &Config,
    context: &Context,
) -> Result<(), Failure> {
    let (home, limit) = (&context.home, config.director.command_timeout);
    let shell = &Foreground { context, limit, runtime: session::runtime()? };
    let env = config.env_in(home, repo.root(), context.env.clone()).without(config.key_variables());
    let try_checks = |project: &Project| {
        let runner = config.runner_of(home, repo.root()).cloned();
        let terms =
            Terms { project: config.director.in_force(project), runner, base: Some(base.clone()) };
        let (door, scratch) =
            (Door::new(home, repo, terms, &env)?, Scratch::new(repo, home, NO_RUN));
        shell.say(if door.terms.project.sandbox.is_some() {
            "in the sandbox"
        } else {
            "with no sandbox"
        });
        let proven = init::prove(project, Checkouts::new(&door, &scratch, shell), base);
        scratch.clear(repo, false)?;
        proven
    };
    let (Proven { failing, failed_tests }, why_not) = match args.no_sandbox {
        true => (try_checks(project)?, None),
        false => init::choose_sandbox(project, repo.here(), try_checks)?,
    };
    let usable = project.checks.len() - failing.len();
    init::set_aside(project, failing).into_iter().for_each(output::note);
    if project.checks.is_empty() {
        let hint =
            "commit a fix for one, or name another with --check; only committed files are checked";
        return Err(
            Failure::refused("no check could run on the base, so nothing was written").hint(hint)
        );
    }
    let known = match failed_tests.len() {
        0 => String::new(),
        count => format!(", but for {} that runs will excuse", text::plural(count, "failing test")),
    };
    output::note(format!("{} green on the base{known}.", text::plural(usable, "check")));
    match why_not {
        Some(why) => output::note(format!("The sandbox is off: {why}.")),
        None if project.sandbox.is_some() => {
            output::note(
                "The sandbox is on: workers and checks can write only their own checkout.",
            );
        }
        None => {}
    }
    Ok(())
}

/// The class and the client to record, unless they are known already or nobody can be asked.
fn whose(
    args: &Args,
    repo: &Repo,
    config: &Config,
    context: &Context,
) -> Result<Option<(Class, Option<String>)>, Failure> {
    let known = config.repo(&context.home, repo.root()).map(|entry| entry.class);
    let whose = match (args.class, known) {
        (None, _) if args.client.is_some() => (known.unwrap_or_default(), args.client.clone()),
        (Some(class), _) => (class, args.client.clone()),
        (None, None) if !args.yes => ask_whose().map_err(needs_yes)?,
        (None, _) => return Ok(None),
    };
    // The class decides who may see the code, so no agent gets to choose it.
    context.person()?;
    Ok(Some(whose))
}

fn ask_whose() -> Result<(Class, Option<String>), Failure> {
    output::note(
        "Its class decides which free reviewers may see its code; a client's stays on this machine.",
    );
    let class = loop {
        let answer = output::ask("Is this repository public, private or a client's? [client]")?;
        let word = answer.trim_start_matches("a ").trim_end_matches("'s");
        if let Ok(class) = Class::from_str(if word.is_empty() { "client" } else { word }, true) {
            break class;
        }
    };
    let client = (class == Class::Client)
        .then(|| output::ask("The client's name, for usage reports (optional):"))
        .transpose()?;
    Ok((class, client.filter(|name| !name.is_empty())))
}

/// Runs commands with their output on this terminal.
struct Foreground<'a> {
    context: &'a Context,
    limit: Duration,
    runtime: tokio::runtime::Runtime,
}

impl Shell for Foreground<'_> {
    fn run(&self, program: Program) -> Result<Exit, WorkError> {
        let (mark, folder) = (Mark::fresh(&self.context.home), &program.folder);
        let (reader, writer) = io::pipe().at("run a shell in", folder)?;
        let mut shell = tokio::process::Command::from(program.command());
        shell.envs(mark.apply(program.env.clone()).iter()).stdin(Stdio::null());
        shell.stdout(writer.try_clone().at("run a shell in", folder)?).stderr(writer);
        let (sender, shown) = std::sync::mpsc::sync_channel(1);
        std::thread::spawn(move || sender.send(show(reader)));
        let ending = self.runtime.block_on(async move {
            tokio::select! {
                status = shell.status() => Ok(status.at("run a shell in", folder)?.into()),
                () = tokio::time::sleep(self.limit) => Ok(Ending::TimedOut(self.limit)),
                () = session::interrupted() => Err(WorkError::CalledOff),
            }
        });
        process::end_marked(&mark);
        Ok(Exit { ending: ending?, output: shown.recv_timeout(DRAIN_LIMIT).unwrap_or_default() })
    }

    fn time_limit(&self) -> Duration {
        self.limit
    }

    fn print(&self, text: &str) {
        print_plainly(text);
    }

    fn warn(&self, warnings: Vec<String>) -> Result<(), WorkError> {
        warnings.iter().for_each(|warning| output::note(format!("warning: {warning}")));
        Ok(())
    }
}

fn print_plainly(text: &str) {
    static STYLE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*m").ok());
    let plain = STYLE.as_ref().map_or(text.into(), |style| style.replace_all(text, ""));
    output::note(plain.trim_end());
}

/// Passes a command's output on to this terminal, and returns the end of it.
fn show(output: impl Read) -> String {
    let (mut output, mut tail) = (BufReader::new(output), Vec::new());
    while let Ok(size @ 1..) = output.by_ref().take(TAIL as u64).read_until(b'\n', &mut tail) {
        print_plainly(&String::from_utf8_lossy(&tail[tail.len() - size..]));
        tail.drain(..tail.len().saturating_sub(TAIL));
    }
    String::from_utf8_lossy(&tail).into_owned()
}
