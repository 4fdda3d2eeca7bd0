//! Doing one of the director's jobs. Each has a thread of its own, so its steps read top to bottom.
//!
//! Any job can be cut off by a crash and started again, and must then come to the same end.

mod agent;
mod calibration;
mod checks;
mod console;
mod landing;
mod resources;
mod roles;
mod stacking;
mod stream;
mod strikes;
mod tasting;
mod trial;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

pub use agent::clear_desks;
pub(in crate::server) use calibration::calibrate;
pub use resources::Resources;
use resources::Tools;
pub use roles::within_diff_limit;
use strikes::Strike;
use tokio_util::sync::CancellationToken;

use super::Hub;
use super::error::ApplyError;
use crate::line::director::{Event, Item, Job, Outcome, Progress, Run, Task};
use crate::line::judge::Checker;
use crate::server::panes::Pane;
use crate::system::checkout::{Checkouts, WorkError};

/// How long to wait before trying a full or locked store again.
const STORE_RETRY: Duration = Duration::from_secs(1);

pub(super) fn spawn(
    hub: Arc<Hub>,
    resources: Arc<Resources>,
    run: Arc<Run>,
    job: Job,
    stop: CancellationToken,
) {
    hub.runs.jobs.clone().spawn_blocking(move || {
        let work = || {
            let _strike = Strike::against(&hub.home, &job)?;
            let item = job.item.as_deref();
            let tools = match run.case_of(item) {
                Some(case) => resources.tools_for_case(
                    &hub.home,
                    &run,
                    case,
                    &trial::folder_for(&hub.home, &run, case, item),
                )?,
                None => resources.tools(&hub.home, &run)?,
            };
            let at_case = run.at_case(item);
            let run = at_case.as_ref().unwrap_or(&run);
            let active =
                ActiveJob { hub: &hub, tools, run, job: &job, stop: &stop, own_pane: None };
            let door = &active.tools.door;
            // These two make room.
            if !matches!(job.task, Task::Cleanup | Task::Retire) {
                door.check_disks()?;
            }
            // A full disk shows as many errors, in many languages.
            active.work().map_err(|error| door.check_disks().err().unwrap_or(error))
        };
        let outcome = match catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(outcome)) => Some(outcome),
            // Whatever failed after the job was called off failed because of that.
            Ok(Err(_)) if stop.is_cancelled() => None,
            Ok(Err(error)) if error.is_the_machines() => Some(Outcome::Held(error.to_string())),
            Ok(Err(error)) => Some(Outcome::Broke(error.to_string())),
            Err(_) => {
                Some(Outcome::Broke("kitchen hit a bug; the server's log has the details".into()))
            }
        };
        if let Some(outcome) = outcome {
            // If the server stops before this is stored, the next one does the job again.
            let _ = record(&hub, &job, &Event::Finished(job.ticket, outcome));
        }
        hub.runs.scheduler().end(&hub, &job);
    });
}

/// Stores an event, waiting out a full disk or a lock: what an agent was paid for must not be lost.
fn record(hub: &Arc<Hub>, job: &Job, event: &Event) -> Result<(), WorkError> {
    loop {
        let applied = hub.runs.scheduler().apply_from(hub, job, event.clone());
        match applied {
            Ok(()) => return Ok(()),
            Err(ApplyError::Store(_)) if !hub.stopping.is_cancelled() => {
                std::thread::sleep(STORE_RETRY);
            }
            Err(_) => return Err(WorkError::CalledOff),
        }
    }
}

/// One job in progress.
struct ActiveJob<'a> {
    hub: &'a Arc<Hub>,
    tools: Arc<Tools>,
    /// As it was when the job started.
    run: &'a Run,
    job: &'a Job,
    stop: &'a CancellationToken,
    /// For work that the director did not ask for, and so keeps no pane for.
    own_pane: Option<Pane>,
}

impl ActiveJob<'_> {
    fn work(&self) -> Result<Outcome, WorkError> {
        match (self.job.task, self.job.item.as_deref()) {
            (Task::Footing, _) => self.find_footing(),
            (Task::Rehearse, _) => self.rehearse(),
            (Task::Plan, _) => self.plan(),
            (Task::Baseline, _) => self.baseline(),
            (Task::Scout, _) => self.scout(),
            (Task::Grade, Some(item)) => self.grade(item),
            (Task::Cleanup, _) => self.clean_up(),
            (Task::Work, Some(item)) => self.cook(item),
            (Task::Judge, Some(item)) => self.judge(item),
            (Task::Review, Some(item)) => self.review_with_panel(item),
            (Task::Stack, Some(item)) => self.restack(item),
            (Task::Land | Task::Watch | Task::Retire, Some(item)) => self.deliver(item),
            (task, None) => Err(WorkError::CannotStart(format!("{task:?} needs an item"))),
        }
    }

    fn checkouts(&self) -> Checkouts<'_> {
        Checkouts::new(&self.tools.door, &self.tools.scratch, self)
    }

    fn checker(&self) -> Checker<'_> {
        let mut checker =
            Checker::new(self.checkouts(), &self.run.brief.project, &self.tools.memory);
        checker.retries = self.run.brief.settings.check_retries;
        checker
    }

    /// Lends a checker to `work`, and stores the flakes that it met, however the work ends.
    fn checking<T, E: From<WorkError>>(
        &self,
        work: impl FnOnce(&mut Checker) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut checker = self.checker();
        let result = work(&mut checker);
        if !checker.flakes.is_empty() {
            let item = self.job.item_id().filter(|_| self.job.task == Task::Judge).cloned();
            self.record(Event::Flaked { item, flakes: std::mem::take(&mut checker.flakes) })?;
        }
        result
    }

    fn pane(&self) -> Pane {
        let of_the_job = || self.hub.runs.scheduler().pane(self.hub, self.run, self.job.item_id());
        self.own_pane.clone().unwrap_or_else(of_the_job)
    }

    fn record(&self, event: Event) -> Result<(), WorkError> {
        record(self.hub, self.job, &event)
    }

    fn progress(&self, progress: Progress) -> Result<(), WorkError> {
        self.record(Event::Progressed(self.job.ticket, progress))
    }
}

/// The branch and worktree of an item that is past its first round's start.
fn workspace_of(item: &Item) -> Result<&crate::system::checkout::Workspace, WorkError> {
    item.workspace
        .as_ref()
        .ok_or_else(|| WorkError::CannotStart(format!("{} has no worktree", item.spec.id)))
}
