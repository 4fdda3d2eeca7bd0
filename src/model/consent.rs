//! The person's approval, as a type.
//!
//! Whatever lands, leaves or deletes takes an [`Approved`] action. Only a [`Person`] makes one, and
//! no process inside one of kitchen's panes is a `Person`. That prevents accidents; it is no sandbox.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::model::config::Home;
use crate::system::process::{self, Descent, Mark};

#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "only the person can approve this, and the command came from inside one of kitchen's panes; answer it in the dashboard, or from a terminal of your own"
)]
pub struct NotThePerson;

/// Proof that a process is there, and does not descend from anything that kitchen started.
#[derive(Clone, Copy, Debug)]
pub struct Person(());

impl Person {
    pub fn behind(pid: u32, home: &Home) -> Result<Self, NotThePerson> {
        match process::descent(pid, &Mark::any(home)) {
            Descent::Outside => Ok(Self(())),
            Descent::Inside(_) | Descent::Unknown => Err(NotThePerson),
        }
    }

    /// For a command in a pane, once the server has said that the person approved its card.
    pub fn by_card() -> Self {
        Self(())
    }

    /// Freezes an action that the person was shown and agreed to.
    pub fn approve<T>(self, action: T) -> Approved<T> {
        Approved(action)
    }

    #[cfg(test)]
    pub fn for_test() -> Self {
        Self(())
    }
}

/// An action exactly as the person approved it.
///
/// It can be stored, so that an approval survives a crash. It never crosses the socket.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Approved<T>(T);

impl<T> Approved<T> {
    /// Extends the approval to a step that its card named, such as the clean-up after a merge.
    pub fn covering<U>(&self, step: U) -> Approved<U> {
        Approved(step)
    }
}

impl<T> Deref for Approved<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
