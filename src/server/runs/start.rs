//! Starting a run. Everything that can be found wrong is found before anything is created.

use std::sync::Arc;

use chrono::Utc;

use super::{Caller, Hub, load_all};
use crate::agent::Agent;
use crate::config::Config;
use crate::config::project::{self, Project};
use crate::config::roles::Roles;
use crate::director::{self, Brief, Event, Run};
use crate::git::Repo;
use crate::merge::{Base, Route};
use crate::model::RunId;
use crate::model::plan::Tier;
use crate::protocol::Fault;
use crate::protocol::runs::{Start, Work};

const GOAL_LIMIT: usize = 256 * 1024;
/// How many of the repository's runs the likely cost is drawn from.
const COST_HISTORY: usize = 20;

pub(super) fn start(
    hub: &Arc<Hub>,
    caller: &Caller,
    Start { folder, work, yes }: Start,
) -> Result<RunId, Fault> {
    let config = Config::load(&hub.home)?;
    let repo = Repo::discover(&folder, &caller.env).map_err(Fault::usage)?;
    let project = Project::load(&[repo.here(), repo.root()])?.ok_or_else(|| {
        Fault::usage(format!(
            "{} has no {}; run `kitchen init` to make one",
            repo.name(),
            project::FILE
        ))
    })?;
    let agents = agents_for(&work, &config.roles);
    let (goal, opening) = opening(work)?;
    Agent::check_ready(&agents, repo.here(), &caller.env).map_err(Fault::usage)?;

    let mut warnings = Vec::new();
    let base = Base::find(&repo, project.base.as_deref(), &mut warnings).map_err(Fault::usage)?;
    let route = Route::choose(&repo, &base, project.land).map_err(Fault::usage)?;
    let base = route.pin(&repo, base, &mut warnings)?;
    let person = yes.then(|| caller.person(hub)).transpose().unwrap_or_else(|_| {
        warnings.push(
            "`--yes` came from inside one of kitchen's panes, so it approves nothing".to_owned(),
        );
        None
    });
    let brief = Brief {
        repo: repo.root().to_owned(),
        origin: repo.here().to_owned(),
        usual_costs: director::usual_costs(&load_all(
            &hub.store.latest_runs(Some(repo.root()), COST_HISTORY)?,
        )?),
        yes: person.map(|person| person.approve(())),
        roles: config.roles,
        settings: config.director,
        goal,
        base,
        route,
        project,
    };

    let mut floor = hub.runs.floor();
    let (id, now) = (hub.store.next_run_id()?, Utc::now());
    let mut run = Run::new(id, brief, warnings, now);
    if let Some(event) = opening {
        run.apply(event, now)?;
    }
    floor.open(hub, run, &caller.env)?;
    Ok(id)
}

/// The run's goal, and the event that takes the planner's place, if one does.
fn opening(work: Work) -> Result<(String, Option<Event>), Fault> {
    match work {
        Work::Goal(goal) if goal.trim().is_empty() => {
            Err(Fault::usage("the goal is blank; say what should change"))
        }
        Work::Goal(goal) if goal.len() > GOAL_LIMIT => Err(Fault::usage(
            "the goal is over 256 KiB; put the detail in a file of the repository, and name that",
        )),
        Work::Goal(goal) => Ok((goal, None)),
        Work::Plan { plan, source } => {
            plan.validate().map_err(|problem| Fault::usage(format!("{source}: {problem}")))?;
            Ok((format!("the plan in {source}"), Some(Event::Supplied(plan))))
        }
        Work::Branch(adoption) => Ok((adoption.goal.clone(), Some(Event::Adopted(adoption)))),
    }
}

fn agents_for(work: &Work, roles: &Roles) -> Vec<Agent> {
    let (needs_planner, lowest_tier) = match work {
        Work::Goal(_) => (true, Some(Tier::Haiku)),
        Work::Plan { plan, .. } => (false, plan.items.iter().map(|item| item.tier).min()),
        Work::Branch(_) => (false, None),
    };
    let tiers = [Tier::Haiku, Tier::Sonnet]
        .into_iter()
        .filter(|tier| lowest_tier.is_some_and(|lowest| *tier >= lowest));
    let planner = needs_planner.then(|| Agent::planner(roles));
    planner
        .into_iter()
        .chain(tiers.map(|tier| Agent::worker(roles, tier)))
        .chain([Agent::reviewer(roles)])
        .collect()
}
