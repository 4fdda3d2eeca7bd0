//! The key map. Each file in `assets/keymap/` is a section, and the user's `[keys]` go over them.
//!
//! Hints, help and the palette are all built from it, so none of them can name a stale key.

mod key;

use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
pub use key::Key;
use serde::Deserialize;

use super::action::{Action, Move};
use crate::model::config::ConfigError;
use crate::model::config::dashboard::Keys;
use crate::model::config::document::advise;

/// They are JSON, since the first frame waits for them and TOML takes five times as long.
static DEFAULTS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/keymap");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SectionFile {
    title: String,
    keys: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    action: String,
    on: Vec<String>,
    help: String,
    hint: Option<String>,
    #[serde(default)]
    anywhere: bool,
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub section: String,
    /// The section's heading in help.
    pub title: String,
    /// The action's name in `[keys]`.
    pub name: String,
    pub action: Action,
    pub keys: Vec<Key>,
    pub help: String,
    /// A word or two for the bottom line. Without one, the action is only in help and the palette.
    pub hint: Option<String>,
    /// Whether it works in every view, not only in its section's.
    pub anywhere: bool,
}

impl Binding {
    pub fn action_for(&self, key: Key) -> Option<Action> {
        let place = self.keys.iter().position(|bound| *bound == key)?;
        Some(if self.action == Move::Jump.into() {
            Move::Numbered(place).into()
        } else {
            self.action
        })
    }
}

#[derive(Clone, Debug)]
pub struct Keymap(Vec<Binding>);

impl Default for Keymap {
    fn default() -> Self {
        static READ: LazyLock<Keymap> = LazyLock::new(|| {
            let sections = DEFAULTS.files().map(|file| {
                let name = file.path().file_stem().unwrap_or_default().to_string_lossy();
                read_section(&name, file.contents_utf8().unwrap_or_default())
                    .unwrap_or_else(|problem| panic!("assets/keymap/{name}.json: {problem}"))
            });
            Keymap(sections.flatten().collect())
        });
        READ.clone()
    }
}

fn read_section(section: &str, text: &str) -> Result<Vec<Binding>, String> {
    let file: SectionFile = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let binding = |entry: Entry| {
        let action = serde_json::from_value(serde_json::json!({ section: entry.action }));
        Ok(Binding {
            section: section.to_owned(),
            title: file.title.clone(),
            action: action.map_err(|error| error.to_string())?,
            name: entry.action,
            keys: parse_keys(&entry.on)?,
            help: entry.help,
            hint: entry.hint,
            anywhere: entry.anywhere,
        })
    };
    file.keys.into_iter().map(binding).collect()
}

fn parse_keys(names: &[String]) -> Result<Vec<Key>, String> {
    names.iter().map(|name| name.parse()).collect()
}

impl Keymap {
    /// The defaults with the user's changes. A key that the user gives to an action is taken from
    /// every default that would get it first.
    pub fn load(changes: &Keys) -> Result<Self, ConfigError> {
        let mut keymap = Self::default();
        let mut changed = Vec::new();
        for (section, actions) in &changes.0 {
            for (name, keys) in actions {
                keymap.rebind(section, name, keys.as_slice(), &mut changed).map_err(|problem| {
                    let problem = format!("`keys.{section}.{name}`: {problem}");
                    ConfigError::Invalid { file: "config.toml".to_owned(), problem }
                })?;
            }
        }
        Ok(keymap)
    }

    fn rebind(
        &mut self,
        section: &str,
        name: &str,
        keys: &[String],
        changed: &mut Vec<Action>,
    ) -> Result<(), String> {
        let target = self.named(section, name)?.clone();
        let keys = parse_keys(keys)?;
        let everywhere = target.anywhere || ["global", "move"].contains(&target.section.as_str());
        let is_rival = |other: &Binding| {
            let is_view = super::VIEWS.iter().any(|view| view.section() == other.section);
            other.section == target.section || (everywhere && is_view)
        };
        for other in self.0.iter_mut().filter(|other| is_rival(other)) {
            if other.action == target.action {
                other.keys.clone_from(&keys);
            } else if !changed.contains(&other.action) {
                other.keys.retain(|key| !keys.contains(key));
            } else if let Some(key) = other.keys.iter().find(|key| keys.contains(key)) {
                return Err(format!("`{key}` is also given to `{}`; keep one", other.name));
            }
        }
        changed.push(target.action);
        Ok(())
    }

    fn named(&self, section: &str, name: &str) -> Result<&Binding, String> {
        let bindings = || self.0.iter().filter(|it| it.section.eq_ignore_ascii_case(section));
        if bindings().next().is_none() {
            let mut sections: Vec<&str> = self.0.iter().map(|it| it.section.as_str()).collect();
            sections.dedup();
            return Err(format!("there is no such section; {}", advise(section, sections)));
        }
        bindings().find(|it| it.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names = bindings().map(|it| it.name.as_str());
            format!("there is no such action; {}", advise(name, names))
        })
    }

    /// The bindings of `sections`, in the order in which they get a key.
    pub fn of(&self, sections: &[&str]) -> Vec<&Binding> {
        let section = |name| self.0.iter().filter(move |it| it.section == name);
        sections.iter().copied().flat_map(section).collect()
    }

    /// The bindings that apply in the view whose section is `view`.
    pub fn in_view(&self, view: &str) -> Vec<&Binding> {
        let visitors = self.0.iter().filter(|it| it.anywhere && it.section != view);
        let mut bindings = self.of(&[view, "global"]);
        bindings.extend(visitors.chain(self.of(&["move"])));
        bindings
    }

    /// How to reach an action, to follow "press": its first key, or else its words in the palette.
    pub fn label(&self, action: Action) -> String {
        let binding = self.0.iter().find(|it| it.action == action);
        let label = |it: &Binding| match it.keys.first() {
            Some(key) => key.to_string(),
            None => format!(":{}", it.name.replace('_', " ")),
        };
        binding.map(label).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ui::VIEWS;
    use crate::ui::action::Global;

    fn load(toml: &str) -> Result<Keymap, String> {
        Keymap::load(&toml::from_str(toml).unwrap()).map_err(|error| error.to_string())
    }

    #[test]
    fn no_default_key_means_two_things_in_one_view() {
        let keymap = Keymap::default();
        for view in VIEWS {
            let mut taken = Vec::new();
            for binding in keymap.in_view(view.section()) {
                for key in &binding.keys {
                    assert!(!taken.contains(key), "`{key}` is bound twice in {}", view.title());
                    taken.push(*key);
                }
            }
        }
    }

    #[test]
    fn a_rebound_key_leaves_its_old_action() {
        let keymap = load("[Global]\nQuit = 'a'\nhelp = ['z', 'f1']").unwrap();
        assert_eq!(keymap.label(Action::Global(Global::Quit)), "a");
        assert_eq!(keymap.label(Action::Global(Global::Approvals)), ":approvals");
        let z = "z".parse().unwrap();
        let first = keymap.in_view("home").into_iter().find(|it| it.keys.contains(&z)).unwrap();
        assert_eq!(first.action, Action::Global(Global::Help));
    }

    #[test]
    fn mistakes_are_named() {
        let problem = |toml| load(toml).unwrap_err();
        assert!(problem("[globl]\nquit = 'x'").contains("did you mean `global`?"));
        assert!(problem("[global]\nquitt = 'x'").contains("did you mean `quit`?"));
        assert!(problem("[global]\nquit = 'entr'").contains("`keys.global.quit`: `entr` is not"));
        assert!(problem("[global]\nquit = 'x'\nhelp = 'x'").contains("also given to `help`"));
    }
}
