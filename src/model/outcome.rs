//! The states of runs and items, and the reasons for them. Their JSON names are public.

use std::fmt;

use chrono::{DateTime, Local, Utc};
use serde::{Deserialize, Serialize};

/// An enum whose variants each have a JSON name and a plain description.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $json:literal: $meaning:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        pub enum $name {
            $(#[doc = $meaning] #[serde(rename = $json)] $variant,)*
        }

        impl $name {
            /// Its JSON name and its description.
            pub fn words(self) -> (&'static str, &'static str) {
                match self {
                    $(Self::$variant => ($json, $meaning),)*
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.words().0)
            }
        }
    };
}

named! {
    RunStatus {
        Queued = "queued": "waiting for the run that it builds on",
        Planning = "planning": "the planner is at work",
        Proposed = "proposed": "the plan waits for you",
        Baseline = "baseline": "checking the base",
        Working = "working": "items are being worked on",
        Cleanup = "cleanup": "removing scratch checkouts",
        Done = "done": "every item has ended",
        Declined = "declined": "you declined the plan",
        Cancelled = "cancelled": "you cancelled it",
        Failed = "failed": "it could not go on",
    }
}

named! {
    ItemStatus {
        Planned = "planned": "waiting for the plan's approval and the baseline",
        Queued = "queued": "waiting for a worker, or for the items that it builds on",
        Working = "working": "a worker is at it",
        Judging = "judging": "its commit is being checked",
        Reviewing = "reviewing": "the reviewer is at it",
        Ready = "ready": "waiting for your key",
        Merging = "merging": "being merged",
        Merged = "merged": "it landed",
        Rejected = "rejected": "you declined it",
        Capped = "capped": "it needs you",
        Deferred = "deferred": "it could not start",
        Solved = "solved": "in a trial, the commit's own tests pass on it",
        Unsolved = "unsolved": "in a trial, it did not do what the commit did",
    }
}

named! {
    /// Why an item was not started.
    Deferral {
        UnknownCheck = "unknown_check": "its check is not configured",
        SharedFile = "shared_file": "its files overlap an earlier item's",
        BaseRed = "base_red": "its check already fails on the base",
        AcceptGreen = "accept_green": "its acceptance command already passes on the base",
        CouldNotRun = "could_not_run": "a command could not run on the base",
        ComposeUnnamed = "compose_unnamed": "it runs Docker Compose with no project name",
        CheckGreen = "check_green": "the check that it is to repair already passes",
        After = "after": "an item that it builds on has stopped",
    }
}

named! {
    /// Why a round's result was refused. The first that applies is given.
    Rejection {
        AgentFailed = "agent_failed": "the agent failed",
        HistoryRewritten = "history_rewritten": "the branch was switched or rewritten",
        Blocked = "blocked": "the worker said that it cannot go on",
        Dirty = "dirty": "changes were left uncommitted",
        NoCommit = "no_commit": "nothing was committed",
        EmptyDiff = "empty_diff": "the commits change nothing",
        OutOfScope = "out_of_scope": "files outside the item were changed",
        Unresolved = "unresolved": "conflict markers were left",
        CouldNotRun = "could_not_run": "a command could not run",
        CheckRed = "check_red": "the check fails",
        AcceptRed = "accept_red": "the acceptance command fails",
        HollowTest = "hollow_test": "the tests pass without the change",
    }
}

named! {
    /// Why work on an item stopped short.
    Cap {
        Retries = "retries": "its top tier failed twice",
        Rounds = "rounds": "it used all five rounds",
        Review = "review": "the reviewer did not pass it",
        NoReview = "no_review": "the reviewer gave no verdict",
        Recheck = "recheck": "its branch does not pass judging",
        Budget = "budget": "you did not raise its budget",
        Cancelled = "cancelled": "the run was cancelled",
        Conflict = "conflict": "it conflicts with the target",
        RedTogether = "red_together": "it fails on top of the target",
        PullRequest = "pull_request": "its pull request did not merge",
        Blocked = "blocked": "its worker cannot go on",
        Objection = "objection": "the reviewer found what no worker can mend",
        Stopped = "stopped": "you stopped it",
        Error = "error": "kitchen could not carry on with it",
    }
}

impl ItemStatus {
    /// Whether nothing more happens to it without the person.
    pub fn is_final(self) -> bool {
        use ItemStatus::*;
        matches!(self, Ready | Merged | Rejected | Capped | Deferred | Solved | Unsolved)
    }
}

/// Why an item is deferred or capped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Reason {
    Deferred(Deferral),
    Capped(Cap),
}

impl Reason {
    /// Its JSON name and its description.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Deferred(deferral) => deferral.words(),
            Self::Capped(cap) => cap.words(),
        }
    }
}

/// Why a run starts no agent for now.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Hold {
    Paused,
    /// A rate or plan limit was hit.
    Limit {
        until: DateTime<Utc>,
    },
    /// The plan's window is nearly used up. `used` is from 0 to 1.
    Window {
        until: DateTime<Utc>,
        used: f64,
    },
    Overload {
        until: DateTime<Utc>,
    },
    /// Such as a full disk. It is tried again at `until`.
    Machine {
        cause: String,
        until: DateTime<Utc>,
    },
    /// A budget card waits.
    Budget,
    /// Only the person can mend it, as with a failed login.
    Stopped {
        fix: String,
    },
}

impl Hold {
    /// When it ends by itself.
    pub fn until(&self) -> Option<DateTime<Utc>> {
        match self {
            Self::Limit { until }
            | Self::Window { until, .. }
            | Self::Overload { until }
            | Self::Machine { until, .. } => Some(*until),
            Self::Paused | Self::Budget | Self::Stopped { .. } => None,
        }
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Paused => write!(f, "paused"),
            Self::Limit { .. } => write!(f, "usage limit reached"),
            Self::Window { used, .. } => {
                write!(f, "{:.0}% of the plan's window is used", used * 100.0)
            }
            Self::Overload { .. } => write!(f, "the service is overloaded"),
            Self::Machine { cause, .. } => write!(f, "{cause}"),
            Self::Budget => write!(f, "budget reached; a card waits"),
            Self::Stopped { fix } => write!(f, "stopped: {fix}"),
        }?;
        match self.until() {
            Some(until) => {
                write!(f, "; resumes {}", until.with_timezone(&Local).format("%a %H:%M"))
            }
            None => Ok(()),
        }
    }
}
