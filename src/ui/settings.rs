//! The config, theme and keys, read at launch and again whenever one of their files is saved.

use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, Utc};

use super::State;
use super::feed::{Changes, Feed};
use super::keys::Keymap;
use super::layers::Picker;
use super::look::{Look, Theme};
use super::state::Location;
use crate::model::RepoNames;
use crate::model::config::{self, Config, ConfigError};
use crate::system::disk;

/// Editors save in several steps.
const SETTLE: Duration = Duration::from_millis(80);

pub struct Loaded {
    config: Config,
    repo_names: RepoNames,
    look: Result<Look, ConfigError>,
    keymap: Result<Keymap, ConfigError>,
}

pub fn first_state(
    location: Location,
    loaded: Result<Loaded, ConfigError>,
    now: DateTime<Utc>,
) -> State {
    let look = loaded.as_ref().ok().and_then(|loaded| loaded.look.as_ref().ok());
    let look = look.cloned().unwrap_or_else(|| Look::plain(&location.env));
    let mut state = State::new(location, look, now);
    apply(&mut state, loaded);
    state
}

/// The config as it is written.
pub fn text(location: &Location) -> Option<String> {
    disk::read_text(&location.home.config_file(), config::document::SIZE_LIMIT).ok()
}

pub fn load(location: &Location) -> Result<Loaded, ConfigError> {
    let config = Config::load(&location.home)?;
    let look = Look::load(&config.dashboard, &location.home, &location.env);
    Ok(Loaded {
        look,
        repo_names: config.repo_names(&location.home),
        keymap: Keymap::load(&config.keys),
        config,
    })
}

/// Takes each part that is sound. A broken one is reported, and stays as it was.
fn apply(state: &mut State, loaded: Result<Loaded, ConfigError>) {
    let applied = loaded.and_then(|Loaded { config, repo_names, look, keymap }| {
        state.repo_names = repo_names;
        state.location.config = Arc::new(config);
        let look = look.map(|look| state.look = look);
        keymap.map(|keymap| state.keymap = keymap).and(look)
    });
    if let Err(error) = applied {
        state.fail(error);
    }
}

/// `last` is the config's [`text`] at launch.
pub async fn follow(feed: Feed, mut last: Option<String>) {
    tokio::spawn(super::feed::tell_of_failed_watch(feed.clone()));
    let home = &feed.location.home;
    let (file, themes) = (home.config_file(), Theme::folder(home));
    let mut changes = Changes::new(|path| {
        path.ends_with("themes") || path.extension().is_some_and(|it| it == "toml")
    });
    // A folder must exist to be watched. If it cannot be made, there is nothing in it to follow.
    let _ = disk::create_private_dir(home.config_dir());
    let mut was_saved = false;
    loop {
        // Files kept with one's dotfiles are symlinks, and change in another folder.
        let real = file.canonicalize().ok();
        let real_folder = real.as_deref().and_then(|path| path.parent());
        for folder in [home.config_dir(), &themes].into_iter().chain(real_folder) {
            changes.watch(&folder.canonicalize().unwrap_or_else(|_| folder.to_owned()));
        }
        // After the watches are set, so that no save falls between.
        let (now, loaded) = feed.work(|location| (text(location), load(location))).await;
        let is_edited = std::mem::replace(&mut last, now) != last;
        let is_sound = loaded.as_ref().is_ok_and(|it| it.look.is_ok() && it.keymap.is_ok());
        // A fault that has been reported once is not news until a file is saved.
        let is_news = is_edited || was_saved;
        if is_news || (is_sound && !changes.is_blind()) {
            let reconfigured = is_edited && loaded.is_ok();
            feed.post(move |state| {
                if is_news {
                    state.notices.dismiss();
                }
                apply(state, loaded);
                if reconfigured {
                    state.restart();
                }
            })
            .await;
        }
        changes.next(SETTLE).await;
        was_saved = !changes.is_blind();
    }
}

pub fn choose_theme(state: &mut State) {
    let names = |location: &Location| Theme::names(Some(&Theme::folder(&location.home)));
    state.work(names, |state, names| {
        let picker = names.into_iter().fold(Picker::new("Theme"), |picker, name| {
            let in_use = name.eq_ignore_ascii_case(&state.location.config.dashboard.theme);
            picker.choice(name.clone(), if in_use { "in use" } else { "" }, |state| {
                save_theme(state, name)
            })
        });
        state.open(picker);
    });
}

/// Writes the choice to the config, from where [`follow`] takes it up.
fn save_theme(state: &mut State, name: String) {
    let save = move |location: &Location| {
        config::edit(&location.home, |settings| {
            let section = settings.entry("dashboard").or_insert_with(toml_edit::table);
            if let Some(section) = section.as_table_like_mut() {
                section.insert("theme", toml_edit::value(name));
            }
        })
    };
    state.work(save, |state, saved| saved.unwrap_or_else(|error| state.fail(error)));
}
