//! Following one pull request until it is merged, or cannot be.

use serde::{Deserialize, Serialize};

use super::github::{self, Standing, State, View};
use super::pull_request::Pushed;
use super::{Order, Route, Setback};
use crate::model::Sha;
use crate::model::consent::Approved;
use crate::model::report::RemoteCheck;
use crate::system::gh::{Gh, GhError};
use crate::system::git::Repo;

/// Looks without any check, after which there are taken to be none.
const LOOKS_FOR_CHECKS: usize = 6;
/// GitHub takes a moment to show what it has been asked or sent.
const LOOKS_TO_SETTLE: usize = 3;

/// What the person has said since they approved it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Course {
    #[default]
    Merge,
    /// These checks are red and not required, and a card asks about them.
    Asking(Vec<String>),
    MergeOver(Vec<String>),
    Withdraw,
}

pub struct Watcher<'a> {
    repo: &'a Repo,
    gh: Gh<'a>,
    remote: &'a str,
    /// One for each of its commits.
    orders: Vec<&'a Approved<Order>>,
    pushed: Pushed,
    url: &'a str,
    course: &'a Course,
    empty_looks: usize,
    odd_looks: usize,
    has_asked_to_merge: bool,
    pub checks: Vec<RemoteCheck>,
    /// What it is waiting for, as of the last look.
    pub waiting_for: String,
}

/// `Ok(None)` while it is open.
type Look = Result<Option<Sha>, Setback>;

impl<'a> Watcher<'a> {
    /// `orders` is not empty.
    pub fn new(
        repo: &'a Repo,
        orders: Vec<&'a Approved<Order>>,
        pushed: Pushed,
        url: &'a str,
        course: &'a Course,
    ) -> Self {
        let remote = orders[0].route.remote().unwrap_or_default();
        Self {
            repo,
            gh: Gh::new(repo, remote),
            remote,
            orders,
            pushed,
            url,
            course,
            empty_looks: 0,
            odd_looks: 0,
            has_asked_to_merge: false,
            checks: Vec::new(),
            waiting_for: String::new(),
        }
    }

    /// Looks once, merges if it is time, and returns the merge commit when GitHub shows one.
    pub fn look(&mut self) -> Look {
        match self.try_look() {
            Ok(found) => found,
            Err(error) if error.is_final() => Err(self.let_go(&error.to_string())),
            // The network may be back at the next look.
            Err(error) => self.wait_for(&error.to_string()),
        }
    }

    fn try_look(&mut self) -> Result<Look, GhError> {
        let view = github::view(&self.gh, self.url)?;
        let is_theirs = matches!(self.orders[0].route, Route::PullRequest { only_opens: true, .. });
        let has_moved = view.head_ref_oid != self.pushed.commit && !is_theirs;
        Ok(match view.state {
            State::Merged if !has_moved => Ok(view.merge_commit.map(|commit| commit.oid)),
            State::Open | State::Closed if *self.course == Course::Withdraw => {
                self.withdraw(&view)?;
                Err(Setback::Blocked(format!("you withdrew {}", self.url)))
            }
            State::Closed => Err(self.refusal("it was closed without being merged")),
            _ if has_moved => {
                let head = view.head_ref_oid.short();
                self.unless_it_settles(&format!(
                    "its head is {head}, not the commit that you approved"
                ))
            }
            _ => {
                self.checks = github::checks(&self.gh, self.url, false)?;
                if is_theirs { self.wait_for("someone to merge it") } else { self.advance(&view)? }
            }
        })
    }

    fn advance(&mut self, view: &View) -> Result<Look, GhError> {
        let target = &self.orders[0].base.target;
        match view.merge_state_status {
            Standing::Dirty => {
                self.withdraw(view)?;
                let why = format!("it has a conflict with {target}, so {} was closed", self.url);
                return Ok(Err(Setback::Conflict(why)));
            }
            Standing::Behind if self.is_behind() => {
                github::disarm(&self.gh, self.url, view)?;
                return Ok(Err(Setback::Behind));
            }
            Standing::Behind | Standing::Other => {}
        }
        let is_red = |check: &&RemoteCheck| matches!(check.bucket.as_str(), "fail" | "cancel");
        let red: Vec<String> =
            self.checks.iter().filter(is_red).map(|it| it.name.clone()).collect();
        if !red.is_empty()
            && let Some(check) = github::checks(&self.gh, self.url, true)?.iter().find(is_red)
        {
            let fate = if check.bucket == "fail" { "failed" } else { "was cancelled" };
            return Ok(Err(self.let_go(&format!("the required check {} {fate}", check.name))));
        }
        self.empty_looks += usize::from(self.checks.is_empty());
        let is_pending = self.checks.iter().any(|check| check.bucket == "pending");
        let is_allowed = |name| matches!(self.course, Course::MergeOver(all) if all.contains(name));
        if is_pending || (self.checks.is_empty() && self.empty_looks < LOOKS_FOR_CHECKS) {
            Ok(self.wait_for("its checks"))
        } else if !red.iter().all(is_allowed) {
            github::disarm(&self.gh, self.url, view)?;
            Ok(Err(Setback::Red(red)))
        } else if view.lacks_review() {
            Ok(self.wait_for("a review"))
        } else if !self.has_asked_to_merge {
            let message = Some(self.orders[0].message.as_str()).filter(|_| self.orders.len() == 1);
            github::request_merge(&self.gh, (self.url, &self.pushed.commit), target, message)?;
            self.has_asked_to_merge = true;
            Ok(self.wait_for("GitHub to merge it"))
        } else if view.auto_merge_request.is_none()
            && github::is_queued(&self.gh, self.url, view) == Some(false)
        {
            Ok(self.unless_it_settles("it was taken out of the merge queue"))
        } else {
            Ok(self.wait_for("the merge queue"))
        }
    }

    /// GitHub still says so for a moment after a push that has caught up.
    fn is_behind(&self) -> bool {
        let (repo, target) = (self.repo, &self.orders[0].base.target);
        let tip = repo
            .fetch_branch(self.remote, target)
            .and_then(|()| repo.remote_tip(self.remote, target));
        tip.ok()
            .flatten()
            .is_some_and(|tip| repo.contains(&self.pushed.commit, &tip).is_ok_and(|it| !it))
    }

    fn wait_for(&mut self, what: &str) -> Look {
        (self.waiting_for, self.odd_looks) = (what.to_owned(), 0);
        Ok(None)
    }

    fn unless_it_settles(&mut self, oddity: &str) -> Look {
        self.odd_looks += 1;
        if self.odd_looks < LOOKS_TO_SETTLE { Ok(None) } else { Err(self.let_go(oddity)) }
    }

    fn refusal(&self, why: &str) -> Setback {
        Setback::PullRequest(format!("{}: {why}", self.url))
    }

    /// Leaves it open, for people to look at, but not so that it merges behind their backs.
    pub fn let_go(&self, why: &str) -> Setback {
        let disarm = |view| github::disarm(&self.gh, self.url, &view);
        match github::view(&self.gh, self.url).and_then(disarm) {
            Err(_) if self.has_asked_to_merge => {
                self.refusal(&format!("{why}; GitHub may still merge it, so close it there"))
            }
            _ => self.refusal(why),
        }
    }

    pub fn close(&self) -> Result<(), GhError> {
        self.withdraw(&github::view(&self.gh, self.url)?)
    }

    fn withdraw(&self, view: &View) -> Result<(), GhError> {
        if view.state == State::Open {
            github::disarm(&self.gh, self.url, view)?;
            github::close(&self.gh, self.url)?;
        }
        self.tidy_up();
        Ok(())
    }

    /// Fetches the target and deletes the pushed branch. Neither failing changes what has happened.
    pub fn tidy_up(&self) {
        let (head, remote) = (self.pushed.head.full_ref(), self.remote);
        let delete = ["push", "--quiet", &self.pushed.lease(), "--", remote, &format!(":{head}")];
        let fetched = self.repo.fetch_branch(remote, &self.orders[0].base.target);
        for error in
            [fetched, self.repo.git().args(delete).run()].into_iter().filter_map(Result::err)
        {
            tracing::info!("after {}: {error}", self.url);
        }
    }
}
