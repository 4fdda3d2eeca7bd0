//! The record of what was installed. It lives in the folder that it describes.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::place::Place;
use super::settings::Additions;
use super::{InstallError, Parts, Wanted};
use crate::model::config::{Config, ConfigError, Home, document};
use crate::system::disk;

pub const RECEIPT_FILE: &str = "kitchen-install.json";
pub(super) const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Receipt {
    pub(super) format: u32,
    pub(super) edition: String,
    pub parts: Parts,
    /// How the hooks start kitchen.
    pub launcher: String,
    /// The digest of each file, as it was written.
    pub(super) files: BTreeMap<Place, String>,
    /// The folders, and the settings file, that were not there before.
    pub(super) created: BTreeSet<Place>,
    pub(super) settings: Additions,
}

impl Receipt {
    pub fn load(home: &Home) -> Result<Option<Self>, ConfigError> {
        #[derive(Deserialize)]
        struct Format {
            format: u32,
        }
        let path = home.claude_dir().join(RECEIPT_FILE);
        let Some(text) = disk::read_text_if_present(&path, document::SIZE_LIMIT)? else {
            return Ok(None);
        };
        let invalid = |problem| ConfigError::Invalid { file: path.display().to_string(), problem };
        if serde_json::from_str(&text).is_ok_and(|found: Format| found.format > FORMAT) {
            return Err(invalid("a newer kitchen wrote this; upgrade kitchen".into()));
        }
        serde_json::from_str(&text).map_err(|error| {
            invalid(format!("{error}; mend it, or delete it and remove the brigade by hand"))
        })
    }

    /// What this kitchen would install for the same parts.
    pub fn renewed(&self, config: &Config, home: &Home) -> Wanted {
        Wanted::new(self.parts.clone(), &self.launcher, config, home)
    }

    pub fn is_current(&self, config: &Config, home: &Home) -> Result<bool, InstallError> {
        Ok(self.renewed(config, home).edition()? == self.edition)
    }
}
