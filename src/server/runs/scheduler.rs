//! Keeping the running jobs and the waiting cards equal to what the runs' states call for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use chrono::{Local, Utc};
use tokio_util::sync::CancellationToken;

use super::cards::HeldCard;
use super::error::ApplyError;
use super::job::{self, Resources};
use super::{Board, Hub, RECENT_RUNS, REMEMBERED};
use crate::line::director::{self, Asked, Event, Job, Run, Task, Ticket, World};
use crate::model::{CardId, Env, ItemId, RunId};
use crate::server::panes::{JobPane, Pane};
use crate::system::store::StoreError;
use crate::tasks;

#[derive(Default)]
pub struct Scheduler {
    runs: Board,
    resources: BTreeMap<RunId, Arc<Resources>>,
    running: BTreeMap<(RunId, Ticket), (Job, CancellationToken)>,
    /// Why the store will not take what these jobs have to tell it.
    stuck: BTreeMap<(RunId, Ticket), String>,
    cards: BTreeMap<(RunId, Asked), HeldCard>,
    /// One for each item in progress, and one for the run's own jobs.
    panes: BTreeMap<(RunId, Option<ItemId>), Pane>,
}

impl Scheduler {
    pub(super) fn resume(&mut self, hub: &Arc<Hub>, runs: Vec<Run>, envs: Vec<(RunId, Env)>) {
        self.resources = envs.iter().map(|(id, env)| (*id, Resources::new(env).into())).collect();
        self.runs = runs.into_iter().map(|run| (run.id, Arc::new(run))).collect();
        self.reconcile(hub);
    }

    /// Stores a new run, whose programs get `env`, and starts it.
    pub(super) fn open(&mut self, hub: &Arc<Hub>, run: Run, env: &Env) -> Result<(), StoreError> {
        let id = run.id;
        self.commit(hub, run)?;
        self.resources.insert(id, Resources::new(env).into());
        self.reconcile(hub);
        Ok(())
    }

    /// Their clients' environments, which are never stored.
    pub(super) fn environments(&self) -> Vec<(RunId, Env)> {
        self.resources.iter().map(|(id, resources)| (*id, resources.env.clone())).collect()
    }

    /// Brings back a run that may not be in memory. From now on its programs get `env`.
    pub fn take_up(&mut self, run: Arc<Run>, env: Option<&Env>) {
        if let Some(env) = env {
            let resources = self
                .resources
                .get(&run.id)
                .map_or_else(|| Resources::new(env), |resources| resources.with_env(env));
            self.resources.insert(run.id, resources.into());
        }
        self.runs.entry(run.id).or_insert(run);
    }

    /// Applies events, stores the result and acts on it. On an error, nothing has changed.
    ///
    /// Returns the first line that they added to the run's history.
    pub(super) fn apply(
        &mut self,
        hub: &Arc<Hub>,
        id: RunId,
        events: impl IntoIterator<Item = Event>,
    ) -> Result<Option<String>, ApplyError> {
        let story = self.change(hub, id, events)?;
        self.reconcile(hub);
        Ok(story)
    }

    /// As [`Self::apply`], for a job that tries again until the store takes its event.
    pub(super) fn apply_from(
        &mut self,
        hub: &Arc<Hub>,
        job: &Job,
        event: Event,
    ) -> Result<(), ApplyError> {
        let changed = self.change(hub, job.run, [event]);
        match &changed {
            Err(ApplyError::Store(error)) => {
                self.stuck.insert((job.run, job.ticket), error.to_string())
            }
            _ => self.stuck.remove(&(job.run, job.ticket)),
        };
        self.reconcile(hub);
        changed.map(drop)
    }

    /// Frees a job's place, so that the next can start.
    pub(super) fn end(&mut self, hub: &Arc<Hub>, job: &Job) {
        self.running.remove(&(job.run, job.ticket));
        self.reconcile(hub);
    }

    pub fn world(&self) -> World {
        World::of(self.runs.values().map(AsRef::as_ref), Local::now())
    }

    /// The card that now asks about the same plan or item as `asked` did.
    pub fn successor(&self, id: RunId, asked: &Asked) -> Option<CardId> {
        let is_alike = |other: &Asked| match (asked, other) {
            (Asked::Merge(item, _), Asked::Merge(other, _)) => item == other,
            pair => matches!(pair, (Asked::Plan(_), Asked::Plan(_))),
        };
        self.cards
            .iter()
            .find(|((run, other), _)| *run == id && is_alike(other))
            .map(|(_, card)| card.id)
    }

    /// What these cards of one run ask, if all of them still wait.
    pub(super) fn asked_by(&self, id: RunId, cards: &[CardId]) -> Option<Vec<Asked>> {
        let held = self.cards.iter().filter(|((run, _), _)| *run == id);
        let held: BTreeMap<CardId, &Asked> = held.map(|((_, asked), it)| (it.id, asked)).collect();
        cards.iter().map(|card| held.get(card).copied().cloned()).collect()
    }

    fn change(
        &mut self,
        hub: &Hub,
        id: RunId,
        events: impl IntoIterator<Item = Event>,
    ) -> Result<Option<String>, ApplyError> {
        let mut run = Run::clone(self.runs.get(&id).ok_or(ApplyError::Unknown(id))?);
        for event in events {
            run.apply(event, Utc::now())?;
        }
        let story = run.journal.first().map(|happening| happening.text.clone());
        self.commit(hub, run)?;
        Ok(story)
    }

    fn commit(&mut self, hub: &Hub, mut run: Run) -> Result<(), StoreError> {
        hub.store.save_run(&run.change_since(self.runs.get(&run.id).map(AsRef::as_ref))?)?;
        tell_task(hub, &run);
        run.journal.clear();
        self.runs.insert(run.id, run.into());
        Ok(())
    }

    pub(super) fn reconcile(&mut self, hub: &Arc<Hub>) {
        let failure = self.observe(hub).and_then(|()| Ok(self.raise_cards(hub)?)).err();
        let trouble = failure.map(|it| it.to_string()).or(self.stuck.values().next().cloned());
        let wanted: Vec<Job> = self.open_runs().flat_map(|run| run.jobs()).collect();
        self.call_off_all_but(&wanted);
        // Without its budgets up to date and its cards up, a run must not spend.
        let is_ending = hub.stopping.is_cancelled() || hub.runs.is_draining.load(Ordering::Relaxed);
        if trouble.is_none() && !is_ending {
            self.start_jobs(hub);
        }
        self.resources.retain(|id, _| self.runs.get(id).is_some_and(|run| run.is_open()));
        self.forget_old_runs();
        let only_waits =
            |job: &Job| matches!(job.task, Task::Watch | Task::Footing | Task::Rehearse);
        hub.runs
            .busy
            .send_replace(self.running.values().filter(|(job, _)| !only_waits(job)).count());
        // Last, so that whoever sees a ready item finds its card in the queue.
        hub.runs.board.send_replace(self.runs.clone());
        hub.trouble.send_if_modified(|shown| std::mem::replace(shown, trouble.clone()) != trouble);
    }

    /// They are read from the store again when they are asked for.
    fn forget_old_runs(&mut self) {
        let Some(oldest_recent) = self.runs.keys().rev().nth(RECENT_RUNS - 1).copied() else {
            return;
        };
        let since = Utc::now() - REMEMBERED;
        self.runs.retain(|id, run| *id >= oldest_recent || run.updated >= since || run.is_open());
    }

    fn open_runs(&self) -> impl Iterator<Item = &Arc<Run>> {
        self.runs.values().filter(|run| run.is_open())
    }

    fn observe(&mut self, hub: &Hub) -> Result<(), ApplyError> {
        let world = self.world();
        let changed: Vec<_> =
            self.open_runs().filter_map(|run| Some((run.id, run.new_outlook(&world)?))).collect();
        changed.into_iter().try_for_each(|(id, outlook)| {
            self.change(hub, id, [Event::Observed(outlook)]).map(drop)
        })
    }

    fn raise_cards(&mut self, hub: &Arc<Hub>) -> Result<(), StoreError> {
        let asks = |run: &Arc<Run>| {
            let is_running = |ticket| self.running.contains_key(&(run.id, ticket));
            std::iter::repeat(run.id).zip(run.questions_while(is_running))
        };
        let wanted: BTreeSet<(RunId, Asked)> = self.open_runs().flat_map(asks).collect();
        self.cards.retain(|key, _| wanted.contains(key));
        for key in wanted {
            if !self.cards.contains_key(&key)
                && let Some(card) = HeldCard::raise(hub, &self.runs[&key.0], &key.1)?
            {
                self.cards.insert(key, card);
            }
        }
        Ok(())
    }

    /// Stops the jobs that are no longer wanted, and closes the panes that nothing is coming for.
    fn call_off_all_but(&mut self, wanted: &[Job]) {
        for (job, stop) in self.running.values() {
            if !wanted.iter().any(|other| (other.run, other.ticket) == (job.run, job.ticket)) {
                stop.cancel();
            }
        }
        let jobs = || wanted.iter().chain(self.running.values().map(|(job, _)| job));
        self.panes.retain(|(run, item), pane| {
            let is_needed = jobs().any(|job| job.run == *run && job.item_id() == item.as_ref());
            if !is_needed {
                pane.close();
            }
            is_needed
        });
    }

    fn start_jobs(&mut self, hub: &Arc<Hub>) {
        // The limit spans all runs, so it is the newest setting that counts.
        let Some(workers) = self.open_runs().last().map(|run| run.brief.settings.workers.get())
        else {
            return;
        };
        let running = self.running.values().map(|(job, _)| job.clone()).collect();
        for job in director::admit(&self.runs, running, workers) {
            let run = self.runs[&job.run].clone();
            let resources = self
                .resources
                .entry(run.id)
                .or_insert_with(|| Resources::new(&hub.env).into())
                .clone();
            let stop = hub.stopping.child_token();
            self.running.insert((job.run, job.ticket), (job.clone(), stop.clone()));
            job::spawn(hub.clone(), resources, run, job, stop);
        }
    }

    /// The pane of a running job's item, or of its run.
    pub(super) fn pane(&mut self, hub: &Hub, run: &Run, item: Option<&ItemId>) -> Pane {
        let open = || {
            hub.panes.open_job(JobPane {
                name: item.map_or_else(|| format!("run {}", run.id), ToString::to_string),
                repo: run.brief.repo.clone(),
                run: run.id,
                item: item.cloned(),
                log: run.log(&hub.home, item),
            })
        };
        self.panes.entry((run.id, item.cloned())).or_insert_with(open).clone()
    }
}

/// Keeps the run's result in the ledger of the task that it was started from, if it was.
fn tell_task(hub: &Hub, run: &Run) {
    let checkout = &run.brief.origin;
    if tasks::runs::has_ledger(checkout)
        && let Err(error) = tasks::runs::record(checkout, &run.report(&hub.home, &|_, _| None))
    {
        tracing::warn!("run {} is missing from its task's ledger: {error}", run.id);
    }
}
