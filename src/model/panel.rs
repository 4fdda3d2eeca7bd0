//! What the rest of kitchen knows of the shadow panel.

use serde::{Deserialize, Serialize};

/// Who can be promoted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Judge {
    Panel,
    Jev,
}

impl Judge {
    pub const ALL: [Self; 2] = [Self::Panel, Self::Jev];

    pub fn name(self) -> &'static str {
        match self {
            Self::Panel => "panel",
            Self::Jev => "jev",
        }
    }

    /// Its name in a sentence.
    pub fn title(self) -> &'static str {
        match self {
            Self::Panel => "the panel",
            Self::Jev => "Jev",
        }
    }
}

/// How Jev did in one run, beside the senior reviewer's first verdicts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JevShadow {
    pub scored: usize,
    pub agreed: usize,
}
