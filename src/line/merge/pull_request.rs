//! Pushing a train, and opening its pull request.

use serde::{Deserialize, Serialize};

use super::train::{self, Fates, Train};
use super::{MergeError, Order, Remember, Setback, github};
use crate::line::judge::Checker;
use crate::model::consent::Approved;
use crate::model::{Branch, Sha};
use crate::system::gh::Gh;

/// A pull request's branch on the remote, and what kitchen put there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Pushed {
    pub head: Branch,
    pub commit: Sha,
}

impl Pushed {
    /// Named after its first commit, so that it takes no one else's place.
    pub fn first(order: &Order, commit: &Sha) -> Self {
        let head = Branch::new(format!("{}-{}", order.workspace.branch, commit.short()));
        Self { head, commit: commit.clone() }
    }

    /// Lets a push replace this commit, and none that someone has added.
    pub(super) fn lease(&self) -> String {
        format!("--force-with-lease={}:{}", self.head.full_ref(), self.commit)
    }
}

/// A train as one branch on the remote.
pub struct Opened {
    pub fates: Fates,
    /// The pull request's head and address. `None` if nothing is left that the remote lacks.
    pub request: Option<(Pushed, String)>,
}

/// Pushes the cars that pass together on the remote's tip, and opens one pull request for them.
///
/// `earlier` is the outcome of an interrupted attempt, which may have been pushed already.
/// `replaces` is a pull request that has fallen behind, with its address. It keeps its reviews.
pub fn open(
    checker: &mut Checker,
    train: &Approved<Train>,
    remote: &str,
    earlier: Option<Fates>,
    replaces: Option<(&Pushed, &str)>,
    remember: Remember,
) -> Result<Opened, MergeError> {
    let (repo, target) = (train.repo, &train.cars[0].order.base.target);
    let fates = match earlier {
        Some(fates) => fates,
        None => {
            repo.fetch_branch(remote, target)?;
            let gone = || Setback::Blocked(format!("{remote} has no branch {target}"));
            let tip = repo.remote_tip(remote, target)?.ok_or_else(gone)?;
            let fates = train.prove(checker, &tip)?;
            if train::tip_of(&fates) == Some(&tip) {
                return Ok(Opened { fates, request: None });
            }
            remember(&fates)?;
            fates
        }
    };
    let coupled = train.cars.iter().zip(&fates).filter(|(_, fate)| fate.is_ok());
    let orders: Vec<&Order> = coupled.map(|(car, _)| car.order).collect();
    let Some(candidate) = train::tip_of(&fates).cloned() else {
        return Ok(Opened { fates, request: None });
    };
    orders.iter().try_for_each(|order| order.confirm_unmoved(repo))?;
    let head = replaces
        .map_or_else(|| Pushed::first(orders[0], &candidate).head, |(it, _)| it.head.clone());
    checker.checkouts.shell.say(&format!("pushing {head} to {remote}"));
    let push = repo.git().args(["push", "--quiet", "--no-follow-tags"]);
    let push = push.args(replaces.map(|(it, _)| it.lease())).args(["--", remote]);
    // A remote's "quota exceeded" is no fault of this machine's, to be waited out.
    let pushed = push.arg(format!("{candidate}:{}", head.full_ref())).run();
    pushed.map_err(|error| Setback::Blocked(error.to_string()))?;
    let messages: Vec<&str> = orders.iter().map(|order| order.message.as_str()).collect();
    let open = || github::open(&Gh::new(repo, remote), &head, target, &messages.join("\n\n"));
    match replaces.map_or_else(open, |(_, url)| Ok(url.to_owned())) {
        Ok(url) => Ok(Opened { fates, request: Some((Pushed { head, commit: candidate }, url)) }),
        Err(error) => {
            Err(Setback::Blocked(format!("{head} was pushed, but no pull request opened: {error}"))
                .into())
        }
    }
}
