//! What a planner and a reviewer answer.

use std::collections::HashSet;
use std::path::{Component, Path};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ItemId, graph};

pub const ITEM_LIMIT: usize = 1000;
const FILES_LIMIT: usize = 1000;
pub const MESSAGE_LIMIT: usize = 64 * 1024;

/// How capable, and how dear, a worker is.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    Haiku,
    Sonnet,
    // Only the person sends an item this high, when retrying it.
    #[schemars(skip)]
    Opus,
}

impl Tier {
    pub fn name(self) -> &'static str {
        match self {
            Self::Haiku => "haiku",
            Self::Sonnet => "sonnet",
            Self::Opus => "opus",
        }
    }
}

/// What code can show about an item.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Proof {
    /// The acceptance command goes from red to green.
    #[default]
    Accept,
    /// The check is green before and after, and the review is all the rest.
    Check,
    /// The check itself goes from red to green.
    Repair,
}

impl Proof {
    pub fn name(self) -> &'static str {
        match self {
            Self::Accept => "accept",
            Self::Check => "check",
            Self::Repair => "repair",
        }
    }

    /// What it shows, and what it does not.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Accept => "its acceptance command went green; the rest is the review's word",
            Self::Check => "no test broke; only the review says that the change is right",
            Self::Repair => "the check went green; only the review says for the right reason",
        }
    }
}

/// A goal, cut into items.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub items: Vec<Item>,
    /// Work that needs judgment, which no worker gets.
    #[serde(default)]
    pub opus_keep: Vec<String>,
    /// What only the person can settle. The planner gets the answer, and plans again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<String>,
}

/// One change for one worker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Item {
    pub id: ItemId,
    pub tier: Tier,
    /// The ids of the items that it builds on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<ItemId>,
    /// What to do. With no `commit_message`, the first sentence becomes the commit's subject.
    pub instructions: String,
    /// Every file that the worker may add, change or delete: paths, folders or globs.
    pub files: Vec<String>,
    /// Those of `files` that hold only tests, and must fail without the rest.
    #[serde(default)]
    pub test_files: Vec<String>,
    /// The name of one of the repository's checks.
    pub check: String,
    #[serde(default)]
    pub proof: Proof,
    /// A shell command, run from the checkout's root, that fails now and passes once the item is done.
    /// Only the proof `accept` needs one.
    #[serde(default)]
    pub accept_cmd: String,
    /// More commands that its worker may run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allow: Vec<String>,
    /// The message to land with, in the style of the repository's log.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit_message: Option<String>,
    /// Statements for the reviewer to confirm.
    #[serde(default)]
    pub acceptance: Vec<String>,
    /// Yes-or-no questions that spell out code that the diff must hold.
    #[serde(default)]
    pub jev_checks: Vec<String>,
}

impl Plan {
    /// Checks what the types cannot. The error names the field.
    pub fn validate(&self) -> Result<(), String> {
        self.validate_beside(&[])
    }

    /// As [`Self::validate`], for a plan that may build on `others`, and replaces those of its ids.
    pub fn validate_beside(&self, others: &[&Item]) -> Result<(), String> {
        if self.items.len() > ITEM_LIMIT {
            return Err(format!("`items` has over {ITEM_LIMIT} entries; split the plan"));
        }
        let mut ids = HashSet::new();
        for (index, item) in self.items.iter().enumerate() {
            let fault = |(field, problem)| format!("`items[{index}].{field}`: {problem}");
            if !ids.insert(&item.id) {
                return Err(fault(("id", format!("`{}` is used twice", item.id))));
            }
            item.validate().map_err(fault)?;
        }
        if self.questions.iter().any(|question| question.trim().is_empty()) {
            return Err("`questions` has a blank entry".into());
        }
        let staying = others.iter().copied().filter(|other| !ids.contains(&other.id));
        graph::order(staying.chain(&self.items).map(Item::link)).map(drop)
    }
}

impl Item {
    pub fn link(&self) -> graph::Link<'_> {
        (&self.id, &self.after)
    }

    /// One that no planner wrote, with every optional field left out.
    pub fn new(id: ItemId, instructions: String, files: Vec<String>) -> Self {
        Self {
            id,
            tier: Tier::Sonnet,
            after: Vec::new(),
            instructions,
            files,
            test_files: Vec::new(),
            check: String::new(),
            proof: Proof::Accept,
            accept_cmd: String::new(),
            allow: Vec::new(),
            commit_message: None,
            acceptance: Vec::new(),
            jev_checks: Vec::new(),
        }
    }

    /// Its acceptance command, if it has one.
    pub fn accept(&self) -> Option<&str> {
        Some(self.accept_cmd.as_str()).filter(|command| !command.trim().is_empty())
    }

    /// The first sentence of the instructions, and the rest.
    pub fn opening(&self) -> (&str, &str) {
        let text = self.instructions.trim();
        let line_end = text.find('\n').unwrap_or(text.len());
        let (sentence, rest) =
            text.split_at(text[..line_end].find(". ").map_or(line_end, |dot| dot + 1));
        (sentence.trim_end(), rest.trim_start())
    }

    fn validate(&self) -> Result<(), (&'static str, String)> {
        if self.tier == Tier::Opus {
            return Err(("tier", "use haiku or sonnet; harder work belongs in `opus_keep`".into()));
        }
        if self.proof == Proof::Accept && self.accept().is_none() {
            let fix = "it is blank or missing; give one, or set `proof` to check or repair";
            return Err(("accept_cmd", fix.into()));
        }
        let texts = [("instructions", self.instructions.as_str())].into_iter();
        let texts = texts.chain(self.accept().map(|command| ("accept_cmd", command)));
        for (field, text) in texts.chain(self.allow.iter().map(|rule| ("allow", rule.as_str()))) {
            if text.trim().is_empty() || text.contains('\0') {
                return Err((field, "it is blank, or holds a NUL".into()));
            }
        }
        if self.commit_message.as_ref().is_some_and(|message| message.len() > MESSAGE_LIMIT) {
            return Err(("commit_message", "it is over 64 KiB".into()));
        }
        if self.files.is_empty() {
            return Err(("files", "name at least one file".into()));
        }
        for (field, paths) in [("files", &self.files), ("test_files", &self.test_files)] {
            if paths.len() > FILES_LIMIT {
                return Err((field, format!("it has over {FILES_LIMIT} entries; use a glob")));
            }
            if let Some(path) = paths.iter().find(|path| !stays_inside(path)) {
                return Err((field, format!("{path:?} is not a path inside the repository")));
            }
        }
        Ok(())
    }
}

pub fn stays_inside(path: &str) -> bool {
    let inside = |part| match part {
        Component::Normal(name) => name != ".git",
        other => other == Component::CurDir,
    };
    !path.trim().is_empty() && Path::new(path).components().all(inside)
}

/// A reviewer's answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    pub verdict: Ruling,
    /// What must change before it can pass. Empty for a pass.
    #[serde(default)]
    pub blocking: Vec<Finding>,
    /// Worth knowing, and blocks nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<Finding>,
    /// With `revise`: why no worker can mend it, because the plan is wrong or a file outside the
    /// item must change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub for_person: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Pass,
    Revise,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub file: String,
    pub line: Option<u32>,
    pub what: String,
}

impl Verdict {
    /// A ruling with no findings.
    pub fn bare(passes: bool) -> Self {
        let verdict = if passes { Ruling::Pass } else { Ruling::Revise };
        Self { verdict, blocking: Vec::new(), remarks: Vec::new(), for_person: None }
    }

    pub fn objection(&self) -> Option<&str> {
        self.for_person.as_deref().map(str::trim).filter(|words| !words.is_empty())
    }

    pub fn passes(&self) -> bool {
        self.verdict == Ruling::Pass
    }

    /// Checks what the types cannot. The error names the field.
    pub fn validate(&self) -> Result<(), String> {
        if self.passes() && !self.blocking.is_empty() {
            return Err("`blocking` lists faults, yet `verdict` is pass".into());
        }
        if self.passes() && self.objection().is_some() {
            return Err("`for_person` objects, yet `verdict` is pass".into());
        }
        Ok(())
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.file, self.what),
            None => write!(f, "{}: {}", self.file, self.what),
        }
    }
}
