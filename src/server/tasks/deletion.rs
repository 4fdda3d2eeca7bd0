//! Cards that delete: a worktree, or its build folders.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::model::CardId;
use crate::model::card::{Answer, Body, CardKind, Facts, Question};
use crate::model::consent::Person;
use crate::model::protocol::Fault;
use crate::server::stations::{self, Station};
use crate::server::{Caller, Hub, blocking};
use crate::system::disk::name_of;
use crate::system::git::Repo;
use crate::tasks;
use crate::tasks::worktrees::{self, prune, size};

pub async fn retire(
    hub: &Arc<Hub>,
    caller: &Caller,
    repo: PathBuf,
    worktree: PathBuf,
) -> Result<CardId, Fault> {
    let (repo, config, home) =
        (open(caller, repo).await?, super::config(hub).await?, hub.home.clone());
    let (repo, removal) = blocking(move || {
        tasks::retirement(&repo, &home, &config, &worktree).map(|removal| (repo, removal))
    })
    .await?;
    let closings = tasks::attendance::closings(&hub.panes.list(), &removal.path);
    let facts = Facts {
        rows: removal.facts(),
        warnings: closings.iter().map(|closing| format!("The {closing}.")).collect(),
        on_yes: "remove it; `kitchen undo` brings it back".into(),
        on_no: "keep it".into(),
    };
    let question = question(CardKind::Retire, "Retire", &repo, &removal.path, facts);
    let (subject, worker) = (format!("retire {:?}", removal.path), hub.clone());
    offer(hub, subject, question, async move |person| {
        let (home, approved) = (worker.home.clone(), person.approve(removal));
        let removed = blocking(move || worktrees::remove(&repo, &home, &approved)).await?;
        close_stations_in(&worker, &removed.removal.path).await;
        Ok(format!("retired {}; `kitchen undo` brings it back", removed.removal.name()))
    })
    .await
}

fn stations_in(hub: &Hub, worktree: &Path) -> Vec<Arc<Station>> {
    let mut all = hub.stations.all();
    all.retain(|station| station.saved().folder.starts_with(worktree));
    all
}

/// Forgets the stations of a worktree that has been removed.
pub async fn close_stations_in(hub: &Arc<Hub>, worktree: &Path) {
    for station in stations_in(hub, worktree) {
        stations::close(hub, &station).await;
    }
}

pub async fn prune(
    hub: &Arc<Hub>,
    caller: &Caller,
    repo: PathBuf,
    worktree: PathBuf,
) -> Result<CardId, Fault> {
    let (repo, names) = (open(caller, repo).await?, super::config(hub).await?.tasks.build_folders);
    let (repo, found) =
        blocking(move || prune::find(&repo, &worktree, &names).map(|found| (repo, found))).await?;
    if found.folders.is_empty() {
        return Err(Fault::refused(format!(
            "{} has no build folders to delete",
            name_of(&found.worktree)
        )));
    }
    let freed = size::show(found.bytes());
    let facts = Facts {
        rows: found.facts(),
        warnings: Vec::new(),
        on_yes: format!("delete them for good, and free {freed}"),
        on_no: "keep them".into(),
    };
    let question =
        question(CardKind::Prune, "Delete the build folders of", &repo, &found.worktree, facts);
    offer(hub, format!("prune {:?}", found.worktree), question, async move |person| {
        blocking(move || prune::prune(&repo, &person.approve(found))).await?;
        Ok(format!("freed {freed}"))
    })
    .await
}

async fn open(caller: &Caller, folder: PathBuf) -> Result<Repo, Fault> {
    let env = caller.env.clone();
    Ok(blocking(move || Repo::discover(&folder, &env)).await?)
}

fn question(kind: CardKind, verb: &str, repo: &Repo, worktree: &Path, facts: Facts) -> Question {
    let name = name_of(worktree);
    Question {
        kind,
        title: format!("{verb} {name}"),
        item: Some(name),
        repo: Some(repo.root().to_owned()),
        run: None,
        body: Body::Facts(facts),
    }
}

/// Raises a card that takes one answer, and runs `act` on a yes.
async fn offer<F: Future<Output = Result<String, Fault>> + Send>(
    hub: &Arc<Hub>,
    subject: String,
    question: Question,
    act: impl FnOnce(Person) -> F + Send + 'static,
) -> Result<CardId, Fault> {
    let mut card = super::raise(hub, question).await?;
    let (id, withdrawn) = (card.id, hub.tasks.take_over(subject));
    tokio::spawn(async move {
        let decision = withdrawn.run_until_cancelled(card.decision()).await;
        withdrawn.cancel();
        let Some(decision) = decision else { return };
        let outcome = match decision.answer {
            Answer::Approve => act(decision.person).await,
            _ => Ok("nothing was deleted".to_owned()),
        };
        drop(card);
        decision.conclude(outcome.map(Into::into));
    });
    Ok(id)
}
