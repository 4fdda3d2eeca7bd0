//! What the person can ask about a run's items before answering a card. Nothing here changes a run.

use super::{Caller, job};
use crate::line::director::{Item, Run};
use crate::line::judge::Scope;
use crate::line::merge::{Change, Purpose, Route, Setback, Train, local};
use crate::model::protocol::Fault;
use crate::model::protocol::runs::Forecast;
use crate::model::{ItemId, Sha};
use crate::system::git::Repo;
use crate::system::text::some_of;

pub fn item<'a>(run: &'a Run, id: &ItemId) -> Result<&'a Item, Fault> {
    let unknown = || Fault::refused(format!("run {} has no item `{id}`", run.id));
    run.item(id).map(AsRef::as_ref).ok_or_else(unknown)
}

/// With `since`, only what the item has changed after that commit, whatever became of its base.
pub fn diff(
    run: &Run,
    id: &ItemId,
    since: Option<&Sha>,
    context: u32,
    caller: &Caller,
) -> Result<String, Fault> {
    let item = item(run, id)?;
    let unjudged = || Fault::refused(format!("{id} has no judged commit yet"));
    let (commit, base) = (item.commit.as_ref().ok_or_else(unjudged)?, &item.base.sha);
    let repo = Repo::discover(&run.brief.repo, &caller.env)?;
    let from = match since.map(|seen| Ok::<_, Fault>((seen, repo.fork(seen, base)?))).transpose()? {
        Some((seen, Some(fork))) if fork == *base => seen.clone(),
        Some((seen, Some(fork))) => {
            let shared = Scope::new(&run.brief.project.shared);
            let carried = Change { from: &fork, to: seen }.onto(&repo, base, &shared)?;
            repo.plain_commit(&carried.tree, &[base], "What was seen, on the new base")?
        }
        _ => base.clone(),
    };
    job::within_diff_limit(repo.patch_with(&from, commit, context)?).map_err(Fault::refused)
}

/// What would go wrong for each of these ready items, if they were approved together now.
///
/// One item is also tried after all the others that wait, to find a conflict with a sibling.
pub fn forecast(run: &Run, ids: &[ItemId], caller: &Caller) -> Result<Forecast, Fault> {
    let repo = &Repo::discover(&run.brief.repo, &caller.env)?;
    let mut problems = Forecast::new();
    let mut orders = run.waiting_orders(|id| ids.len() == 1 || ids.contains(id));
    for (item, order) in orders.iter().filter(|(item, _)| ids.contains(&item.spec.id)) {
        if let edits @ [_, ..] = &order.workspace.uncommitted(repo).unwrap_or_default()[..] {
            let (id, edits) = (&item.spec.id, some_of(edits));
            problems.entry(id.clone()).or_default().push(format!(
                "its worktree has edits that this leaves out: {edits}; `kitchen runs recheck --commit {} {id}` takes them in",
                run.id
            ));
        }
    }
    if let [id] = ids {
        let follows = |item: &Item| run.ancestors(item).iter().any(|it| it.spec.id == *id);
        orders.retain(|(item, _)| !follows(item));
        orders.sort_by_key(|(item, _)| item.spec.id == *id);
    }
    let cars = &run.cars(&orders.iter().map(|(item, order)| (*item, order)).collect::<Vec<_>>());
    let Some(first) = cars.first() else { return Ok(problems) };
    let parent = match &run.brief.route {
        Route::Local => local::parent(repo, cars).ok(),
        Route::PullRequest { remote, .. } => repo.remote_tip(remote, &first.order.base.target)?,
    };
    let shared = &Scope::new(&run.brief.project.shared);
    let train = Train { repo, cars, shared, purpose: Purpose::Rehearsal };
    let fates = parent.map(|parent| train.couple(&parent)).transpose()?.unwrap_or_default();
    for (car, fate) in cars.iter().zip(fates).filter(|(car, _)| ids.contains(car.id)) {
        let problem = match fate {
            Ok(_) => continue,
            Err(Setback::BranchMoved(branch)) => {
                format!(
                    "{branch} has commits that were not reviewed; approving has them judged first"
                )
            }
            Err(setback) => setback.to_string(),
        };
        problems.entry(car.id.clone()).or_default().push(problem);
    }
    Ok(problems)
}
