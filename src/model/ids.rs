//! Names and numbers that must not be mixed up.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! number_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        pub struct $name(pub u32);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl FromStr for $name {
            type Err = std::num::ParseIntError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                text.parse().map(Self)
            }
        }
    };
}

macro_rules! text_id {
    ($name:ident) => {
        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

number_id! {
    /// A run of the director. Numbers are unique across repositories.
    RunId
}

number_id! {
    /// A card in the approval queue. A number is never used twice.
    CardId
}

/// A full git object id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Sha(String);
text_id!(Sha);

impl Sha {
    /// Takes an id that git printed.
    pub fn new(hex: impl Into<String>) -> Self {
        Self(hex.into())
    }

    pub fn short(&self) -> &str {
        self.0.get(..7).unwrap_or(&self.0)
    }
}

/// A local branch, by its short name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Branch(String);
text_id!(Branch);

impl Branch {
    pub fn new(name: impl Into<String>) -> Self {
        Self(name.into())
    }

    pub fn from_ref(full: &str) -> Option<Self> {
        full.strip_prefix("refs/heads/").map(Self::new)
    }

    /// The name to give git: a tag of the same short name would win otherwise.
    pub fn full_ref(&self) -> String {
        format!("refs/heads/{}", self.0)
    }
}

/// The name of an item or a task. It is safe in a branch name, a path and an argument list.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String")]
#[schemars(inline, extend("pattern" = "^[a-z0-9][a-z0-9-]{0,63}$"))]
pub struct ItemId(String);
text_id!(ItemId);

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a usable name: use up to 64 of a-z, 0-9 and '-', and do not start with '-'")]
pub struct BadName(String);

impl TryFrom<String> for ItemId {
    type Error = BadName;

    fn try_from(name: String) -> Result<Self, BadName> {
        let allowed = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
        if (1..=64).contains(&name.len()) && !name.starts_with('-') && name.bytes().all(allowed) {
            Ok(Self(name))
        } else {
            Err(BadName(name))
        }
    }
}

impl FromStr for ItemId {
    type Err = BadName;

    fn from_str(name: &str) -> Result<Self, BadName> {
        name.to_owned().try_into()
    }
}
