//! Which branch a base's name means, here or on a remote.

use std::fmt;
use std::time::Duration;

use super::{GitError, Repo};
use crate::model::{Branch, Sha};

const FETCH_LIMIT: Duration = Duration::from_secs(60);
/// Asking for the default branch is a precaution, so it may not hold work up for long.
const ASKING_LIMIT: Duration = Duration::from_secs(10);

/// A local branch, or a remote's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BaseName {
    pub remote: Option<String>,
    pub branch: Branch,
}

impl BaseName {
    fn local(branch: Branch) -> Self {
        Self { remote: None, branch }
    }

    fn on(remote: &str, branch: Branch) -> Self {
        Self { remote: Some(remote.to_owned()), branch }
    }
}

impl fmt::Display for BaseName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.remote {
            Some(remote) => write!(f, "{remote}/{}", self.branch),
            None => self.branch.fmt(f),
        }
    }
}

impl Repo {
    /// The base for new work: the configured one, else `origin/HEAD`, else the current branch.
    ///
    /// It asks the remote about a branch that is unknown here, or that may have been renamed there.
    pub fn find_base(&self, configured: Option<&str>) -> Result<Option<BaseName>, GitError> {
        let configured = configured.map(str::trim);
        if matches!(configured, None | Some("origin/HEAD")) {
            self.follow_renamed_default()?;
        }
        let Some(name) = configured else {
            return self.default_base()?.map_or_else(|| self.base_named("HEAD"), |it| Ok(Some(it)));
        };
        match self.base_named(name)? {
            Some(BaseName { remote: None, branch }) if self.tip(&branch)?.is_none() => {
                if let Some(remote) = self.remotes()?.first() {
                    // Whoever gave the name hears next that there is no such branch.
                    let _ = self.fetch_branch(remote, &branch);
                }
                self.base_named(name)
            }
            found => Ok(found),
        }
    }

    /// What `origin/HEAD` names, unless that is gone.
    pub fn default_base(&self) -> Result<Option<BaseName>, GitError> {
        let Some(branch) = self.remote_head("origin")? else { return Ok(None) };
        Ok(self.remote_tip("origin", &branch)?.map(|_| BaseName::on("origin", branch)))
    }

    /// What a name as people write it means: `v2`, `origin/v2`, a full ref or `HEAD`.
    ///
    /// A plain name is the local branch, else a remote's, else a local one that does not exist yet.
    pub fn base_named(&self, name: &str) -> Result<Option<BaseName>, GitError> {
        if name == "HEAD" {
            return Ok(self.branch_in(self.here())?.map(BaseName::local));
        }
        if !self.is_branch_name(name)? {
            return Ok(None);
        }
        if let Some(branch) = Branch::from_ref(name) {
            return Ok(Some(BaseName::local(branch)));
        }
        let (short, remotes) = (name.trim_start_matches("refs/remotes/"), self.remotes()?);
        let after = |remote: &str| short.strip_prefix(remote)?.strip_prefix('/');
        match remotes.iter().find_map(|remote| Some((remote, after(remote)?))) {
            Some((remote, "HEAD")) => {
                return Ok(self.remote_head(remote)?.map(|branch| BaseName::on(remote, branch)));
            }
            Some((remote, branch)) => return Ok(Some(BaseName::on(remote, Branch::new(branch)))),
            None => {}
        }
        let branch = Branch::new(name);
        if self.tip(&branch)?.is_none() {
            for remote in &remotes {
                if self.remote_tip(remote, &branch)?.is_some() {
                    return Ok(Some(BaseName::on(remote, branch)));
                }
            }
        }
        Ok(Some(BaseName::local(branch)))
    }

    pub fn is_branch_name(&self, name: &str) -> Result<bool, GitError> {
        let check = self.git().args(["check-ref-format", &Branch::new(name).full_ref()]);
        Ok(!name.starts_with('-') && name != "@" && check.answer()?.is_some())
    }

    /// Their names, `origin` first.
    pub fn remotes(&self) -> Result<Vec<String>, GitError> {
        let listing = self.git().arg("remote").text()?;
        let mut remotes: Vec<String> = listing.lines().map(str::to_owned).collect();
        remotes.sort_by_key(|remote| remote != "origin");
        Ok(remotes)
    }

    /// Where a remote's branch was when it was last fetched.
    pub fn remote_tip(&self, remote: &str, branch: &Branch) -> Result<Option<Sha>, GitError> {
        self.resolve(&tracking_ref(remote, branch))
    }

    pub fn fetch_branch(&self, remote: &str, branch: &Branch) -> Result<(), GitError> {
        self.fetch(remote, &format!("+{}:{}", branch.full_ref(), tracking_ref(remote, branch)))
    }

    /// Fetches one refspec, and nothing besides.
    pub fn fetch(&self, remote: &str, refspec: &str) -> Result<(), GitError> {
        let git = self.git().env("LC_ALL", "C");
        let git = git.args(["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"]);
        let git = git.args(["--no-auto-maintenance", "--no-write-fetch-head"]);
        let git = git.args(["--", remote, refspec]).limit(FETCH_LIMIT);
        match git.run() {
            // It met a half-added worktree. Always taking the lock would have those wait on the network.
            Err(GitError::Failed { message, .. }) if message.contains("worktrees/") => {
                let _lock = self.lock()?;
                git.run()
            }
            done => done,
        }
    }

    /// Points `origin/HEAD` at the remote's default branch, if the one that it names is gone there.
    ///
    /// git never updates it. After a rename it would bring the old branch back as a local one, so
    /// the remote is asked only where no local branch has the old name or the old ref was pruned.
    pub fn follow_renamed_default(&self) -> Result<(), GitError> {
        let Some(old) = self.remote_head("origin")? else { return Ok(()) };
        if self.tip(&old)?.is_some() && self.remote_tip("origin", &old)?.is_some() {
            return Ok(());
        }
        let ask = self.git().args(["ls-remote", "--symref", "origin", "HEAD", &old.full_ref()]);
        // Without an answer, the fetch that follows fails too and says why.
        let Ok(answer) = ask.limit(ASKING_LIMIT).text() else { return Ok(()) };
        let refs = || answer.lines().filter_map(|line| line.split_once('\t'));
        let new = refs().find(|(_, name)| *name == "HEAD");
        let new = new.and_then(|(link, _)| Branch::from_ref(link.strip_prefix("ref: ")?));
        let Some(new) = new.filter(|_| refs().all(|(_, name)| name != old.full_ref())) else {
            return Ok(());
        };
        self.fetch_branch("origin", &new)?;
        let link = ["symbolic-ref", "refs/remotes/origin/HEAD", &tracking_ref("origin", &new)];
        self.git().args(link).run()
    }

    fn remote_head(&self, remote: &str) -> Result<Option<Branch>, GitError> {
        let prefix = format!("refs/remotes/{remote}/");
        let link =
            self.git().args(["symbolic-ref", "--quiet", &format!("{prefix}HEAD")]).answer()?;
        Ok(link.and_then(|link| link.strip_prefix(&prefix).map(Branch::new)))
    }
}

fn tracking_ref(remote: &str, branch: &Branch) -> String {
    format!("refs/remotes/{remote}/{branch}")
}
