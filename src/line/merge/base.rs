//! Pinning the commit that a run builds on, and naming the branch that it lands on.

use serde::{Deserialize, Serialize};

use crate::model::{Branch, Sha};
use crate::system::gh::GhError;
use crate::system::git::{BaseName, GitError, Repo};
use crate::system::text;

#[derive(Debug, thiserror::Error)]
pub enum BaseError {
    #[error(transparent)]
    Git(#[from] GitError),
    #[error("this repository has no commits; make a first commit")]
    Unborn,
    #[error(transparent)]
    Gh(#[from] GhError),
    #[error("the base `{0}` is not a branch here; correct `base` in .claude/director.json")]
    Unknown(String),
    #[error(
        "HEAD is detached, so there is no branch to build on; switch to one, or set `base` in .claude/director.json"
    )]
    Detached,
    #[error(
        "pull requests need a base on a remote, and `{0}` is local; set `base` in .claude/director.json to one such as origin/main"
    )]
    NoRemote(String),
    #[error("{0} shares no history with {1}; rebase it onto {1}")]
    Unrelated(Branch, String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Base {
    /// As the person would write it: `origin/main`, `trunk`.
    pub name: String,
    pub sha: Sha,
    /// The local branch that merges land on.
    pub target: Branch,
    pub remote: Option<String>,
    /// Set if the target lagged behind `sha` when that was pinned, and is to be caught up.
    pub lag: Option<Lag>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Lag {
    /// Where the target was. `None` if it did not exist.
    pub tip: Option<Sha>,
}

impl Base {
    /// Fetches, and finds the base itself: the configured one, else `origin/HEAD`, else the current branch.
    pub fn find(
        repo: &Repo,
        configured: Option<&str>,
        warnings: &mut Vec<String>,
    ) -> Result<Self, BaseError> {
        let unknown = || {
            configured.map_or(BaseError::Detached, |name| match name.trim() {
                "HEAD" => BaseError::Detached,
                name => BaseError::Unknown(name.to_owned()),
            })
        };
        let found = repo.find_base(configured)?.ok_or_else(unknown)?;
        let (name, BaseName { remote, branch: target }) = (found.to_string(), found);
        let sha = match &remote {
            Some(remote) => {
                if let Err(error) = repo.fetch_branch(remote, &target) {
                    let reason = error.to_string();
                    warnings.push(format!(
                        "{name} may be out of date: {}",
                        reason.lines().next().unwrap_or_default()
                    ));
                }
                repo.remote_tip(remote, &target)?
            }
            None => repo.tip(&target)?,
        };
        match sha {
            Some(sha) => Ok(Self { name, sha, target, remote, lag: None }),
            None if repo.resolve_in(repo.here(), "HEAD")?.is_none() => Err(BaseError::Unborn),
            None => Err(BaseError::Unknown(name)),
        }
    }

    /// Moves to the target's tip if that holds the base, so that a run builds on earlier merges.
    pub fn on_local_target(
        mut self,
        repo: &Repo,
        warnings: &mut Vec<String>,
    ) -> Result<Self, GitError> {
        let (name, target) = (&self.name, &self.target);
        match repo.tip(target)? {
            Some(tip) if tip == self.sha => {}
            Some(tip) if repo.contains(&tip, &self.sha)? => {
                let range = format!("{}..{tip}", self.sha);
                let count = repo
                    .git()
                    .args(["rev-list", "--count", &range])
                    .text()?
                    .parse()
                    .unwrap_or_default();
                warnings.push(format!(
                    "this builds on {} of {target} not yet pushed to {name}",
                    text::plural(count, "commit")
                ));
                self.sha = tip;
            }
            Some(tip) if !repo.contains(&self.sha, &tip)? => {
                warnings.push(format!("{target} and {name} have diverged; nothing can land until {target} holds {name}"));
            }
            tip => self.lag = Some(Lag { tip }),
        }
        Ok(self)
    }

    /// Moves back to where `branch` left it, so that only the branch's own changes are reviewed.
    pub fn at_fork_of(mut self, repo: &Repo, branch: &Branch) -> Result<Self, BaseError> {
        let fork =
            repo.git().args(["merge-base", self.sha.as_str(), &branch.full_ref()]).answer()?;
        self.sha =
            Sha::new(fork.ok_or_else(|| BaseError::Unrelated(branch.clone(), self.name.clone()))?);
        if let Some(Lag { tip: Some(tip) }) = &self.lag
            && repo.contains(tip, &self.sha)?
        {
            self.lag = None;
        }
        Ok(self)
    }

    /// The newer base that `branch` stands on, if it has merged the target or been rebased onto it.
    pub fn newer_under(&self, repo: &Repo, branch: &Branch) -> Result<Option<Self>, GitError> {
        let local = repo.tip(&self.target)?;
        let remote = self.remote.as_ref().map(|remote| repo.remote_tip(remote, &self.target));
        let tips: Vec<Sha> = local.iter().cloned().chain(remote.transpose()?.flatten()).collect();
        let Some(head) = repo.tip(branch)?.filter(|_| !tips.is_empty()) else { return Ok(None) };
        let git = repo.git().args(["merge-base", head.as_str()]).args(tips.iter().map(Sha::as_str));
        let Some(sha) = git.answer()?.map(Sha::new) else { return Ok(None) };
        if sha == self.sha || !repo.contains(&sha, &self.sha)? {
            return Ok(None);
        }
        let is_caught_up = local.map_or(Ok(false), |tip| repo.contains(&tip, &sha))?;
        Ok(Some(Self { sha, lag: self.lag.clone().filter(|_| !is_caught_up), ..self.clone() }))
    }

    pub fn catch_up_notice(&self) -> Option<String> {
        let Self { name, sha, target, .. } = self;
        self.lag.as_ref().map(|_| {
            format!("{target} was behind {name}; merging also catches it up to {}", sha.short())
        })
    }
}
