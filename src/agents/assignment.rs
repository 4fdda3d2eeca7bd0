//! What one launch of an agent is asked to do.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::answer::{Form, RoleOutput};
use crate::model::ItemId;
use crate::model::access::Confined;
use crate::system::disk::{At, DiskError};

/// One launch's job.
#[derive(Debug)]
pub struct Assignment<'a> {
    pub duty: Duty,
    /// The start of the prompt, for an agent that [caches it](super::Nature::caches_preamble).
    pub preamble: Option<&'a str>,
    pub prompt: &'a str,
    /// The conversation to go on with.
    pub resume: Option<&'a str>,
    pub item: Option<&'a ItemId>,
    /// Those that the item may change.
    pub files: Vec<String>,
    /// From 1. For a reviewer, the review's number.
    pub round: usize,
    /// Where it works.
    pub folder: &'a Path,
    /// A private folder for this launch's files.
    pub desk: &'a Path,
    /// The most that it may spend, in dollars.
    pub allowance: f64,
    /// How long a check may take.
    pub command_limit: Duration,
    pub confined: Option<Confined>,
    /// This program, for the agent's hooks.
    pub kitchen: &'a Path,
}

#[derive(Debug)]
pub enum Duty {
    /// Reads the code and its history, and answers in this form.
    Plan(Form),
    /// Reads only the code, and answers in this form.
    Review(Form),
    /// Edits, and may run these commands and patterns.
    Work(Vec<String>),
}

impl Duty {
    /// The form that a model's answer of type `T` must take.
    pub fn schema<T: RoleOutput>() -> Form {
        Form::of::<T>()
    }

    pub(super) fn form(&self) -> Option<&Form> {
        match self {
            Self::Plan(form) | Self::Review(form) => Some(form),
            Self::Work(_) => None,
        }
    }
}

impl Assignment<'_> {
    pub(super) fn write(&self, name: &str, contents: &str) -> Result<PathBuf, DiskError> {
        let path = self.desk.join(name);
        std::fs::write(&path, contents).at("write", &path)?;
        Ok(path)
    }
}
