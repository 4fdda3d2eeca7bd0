//! What a choice of parts puts in place.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Parts;
use super::entries::{self, Entry};
use super::place::Place;
use crate::brigade;
use crate::house::notes;
use crate::model::config::{Config, Home};

/// Everything that a choice of parts puts in place. The default is nothing at all.
#[derive(Debug, Default, Serialize)]
pub struct Wanted {
    pub(super) parts: Parts,
    /// How hooks start kitchen.
    pub(super) launcher: String,
    pub(super) files: BTreeMap<Place, String>,
    pub(super) entries: Vec<Entry>,
}

impl Wanted {
    pub fn new(parts: Parts, launcher: &str, config: &Config, home: &Home) -> Self {
        let mut files = BTreeMap::new();
        for (source, target) in parts.iter().filter_map(|part| part.folders()) {
            for (name, text) in brigade::files_in(source) {
                let place = if name.ends_with(".config.toml") {
                    Place::in_codex(name)
                } else {
                    Place::in_claude(&format!("{target}/{name}"))
                };
                let named = config.notes.as_ref().map(|settings| notes::skill(text, settings));
                files.insert(place, named.unwrap_or_else(|| text.to_owned()));
            }
        }
        let entries = entries::wanted(&parts, launcher, config, home);
        Self { parts, launcher: launcher.to_owned(), files, entries }
    }

    /// Changes whenever another kitchen, or another config, would install something else.
    pub(super) fn edition(&self) -> Result<String, serde_json::Error> {
        serde_json::to_string(self).map(brigade::digest)
    }
}
