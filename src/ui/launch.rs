//! From the command line to the dashboard's first state.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::Utc;
use ratatui::layout::Rect;

use super::state::Location;
use super::{State, pane, settings};
use crate::model::config::Home;
use crate::model::{Env, PaneInfo};
use crate::system::git::{Repo, layout};

pub struct Launch {
    pub home: Home,
    pub env: Env,
    pub folder: PathBuf,
    /// A line that stays above every view.
    pub banner: Option<String>,
    /// A pane to show instead of the dashboard.
    pub attach: Option<PaneInfo>,
}

impl Launch {
    /// With the config's text as it was read.
    pub(super) fn into_state(self, area: Rect) -> (State, Option<String>) {
        let Self { home, env, folder, banner, attach } = self;
        let root = match &attach {
            Some(pane) => pane.repo.clone(),
            None => root_around(&folder, &env),
        };
        let location = Location { home, env, config: Arc::default(), folder, root };
        let (config_text, loaded) = (settings::text(&location), settings::load(&location));
        let mut state = settings::first_state(location, loaded, Utc::now());
        (state.banner, state.area, state.attached) = (banner, area, attach.is_some());
        state.restart();
        if let Some(pane) = attach {
            pane::attach(&mut state, pane);
        }
        (state, config_text)
    }
}

fn root_around(folder: &Path, env: &Env) -> Option<PathBuf> {
    // The usual case is settled without git, since the first frame waits for this.
    layout::main_checkout_around(folder)
        .or_else(|| Some(Repo::discover(folder, env).ok()?.root().to_owned()))
}
