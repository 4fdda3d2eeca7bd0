//! Launching an agent, and accounting for it.

use std::path::Path;

use tempfile::TempDir;

use super::{ActiveJob, stream};
use crate::agents::{Account, Agent, Assignment, Duty, Interruption, Launch, Talk, Transcript};
use crate::line::director::Event;
use crate::line::director::prompt::Prompt;
use crate::model::config::Home;
use crate::system::checkout::{Exit, Guest, Shell, WorkError};
use crate::system::disk::{self, At};
use crate::system::process::Program;
use crate::usage::{self, Tab};

pub(super) struct Launched {
    pub end: End,
    pub account: Account,
}

/// How a launch ended.
pub(super) enum End {
    Done,
    Failed(String),
    Interrupted(Interruption),
}

pub(super) struct Briefing<'a> {
    pub agent: &'a Agent,
    pub duty: Duty,
    pub prompt: &'a Prompt,
    /// The conversation to go on with.
    pub resume: Option<&'a str>,
    pub round: usize,
    pub folder: &'a Path,
}

/// Removes the prompts and copies that a killed server left.
pub fn clear_desks(home: &Home) {
    // As a rule there are none, and any that stay do no harm.
    let _ = std::fs::remove_dir_all(home.desks_dir());
}

impl ActiveJob<'_> {
    /// A private folder that goes when it is dropped.
    pub(super) fn desk(&self) -> Result<TempDir, WorkError> {
        let desks = self.hub.home.desks_dir();
        disk::create_private_dir(&desks)?;
        Ok(tempfile::Builder::new()
            .prefix("desk-")
            .tempdir_in(&desks)
            .at("create a folder in", &desks)?)
    }

    pub(super) fn launch(&self, briefing: Briefing) -> Result<Launched, WorkError> {
        let Briefing { agent, duty, prompt, resume, round, folder } = briefing;
        let (desk, item, door) = (self.desk()?, self.job.item.as_deref(), &self.tools.door);
        let allowance = self.run.allowance(item, &self.hub.runs.scheduler().world());
        let is_worker = matches!(duty, Duty::Work(_));
        let (preamble, prompt) = prompt.for_agent(agent);
        let case = self.run.case_of(item).and_then(|case| case.commit.short().parse().ok());
        let assignment = Assignment {
            duty,
            preamble,
            prompt,
            resume,
            item: case.as_ref().or(self.job.item_id()),
            files: item.iter().flat_map(|item| item.spec.files.clone()).collect(),
            round,
            folder,
            desk: desk.path(),
            allowance,
            command_limit: self.time_limit(),
            confined: door.confinement(desk.path())?.filter(|_| is_worker),
            kitchen: &self.hub.stations.kitchen,
        };
        let Launch { argv, env, mut access, talk } =
            agent.launch(&assignment, door.agent_env(folder))?;
        access.write.push(desk.path().to_owned());
        let guest = if is_worker { Guest::Worker(&access) } else { Guest::Reader };
        usage::catch_up(&self.hub.home, &env);
        self.carry_on()?;

        let (item, limit) = (self.job.item_id(), self.run.brief.settings.agent_timeout);
        self.record(Event::Launched { item: item.cloned(), role: agent.role })?;
        let mut tab = Tab::open(&self.hub.home, &self.run.brief.repo, self.run.id, item);
        let mut account = Account::default();
        let program = Program { argv, folder: folder.to_owned(), env: env.clone() };
        // What it spent is recorded whatever the door makes of its end.
        let exit = door.admit(self, guest, program, None, |program| {
            let exit;
            (exit, account) = match talk {
                Talk::Terminal(read) => (self.in_pane(program, limit)?, read(agent, desk.path())),
                Talk::Pipes(dialogue) => {
                    let (home, pane, stop) =
                        (self.hub.home.clone(), self.pane(), self.stop.clone());
                    let stream = stream::Stream { program, home, limit, pane, stop };
                    let hear = |it: &Account| tab.hear(it.conversation.as_deref(), &it.windows);
                    self.tools
                        .runtime
                        .block_on(stream.follow(Transcript::new(dialogue, folder), hear))?
                }
            };
            Ok(exit)
        });
        account.models = tab.close(&account, &env, &self.tools.config);
        let (models, windows) = (account.models.clone(), account.windows.clone());
        self.record(Event::Spent { item: item.cloned(), models, windows })?;
        self.carry_on()?;
        Ok(Launched { end: conclude(agent, &exit?, &account, allowance), account })
    }
}

fn conclude(agent: &Agent, exit: &Exit, account: &Account, allowance: f64) -> End {
    let spent: f64 = account.models.values().filter_map(|used| used.cost_usd).sum();
    // A budget stop that no budget of ours accounts for raises no card, and would repeat for ever.
    let interruption = account
        .interruption
        .clone()
        .filter(|why| *why != Interruption::Budget || spent >= allowance);
    let ended = exit.describe(agent.role.name());
    match (interruption, account.failure.clone()) {
        (Some(why), _) => End::Interrupted(why),
        (None, _) if account.never_began => {
            let fix = format!("the {} did not start: {ended}", agent.role.name());
            End::Interrupted(Interruption::Stop { fix })
        }
        (None, Some(said)) if exit.ending.is_success() => End::Failed(said),
        (None, Some(said)) => End::Failed(format!("{said}; {ended}")),
        (None, None) if exit.ending.is_success() => End::Done,
        (None, None) => End::Failed(ended),
    }
}
