//! From the command line to the dashboard's first state.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use chrono::Utc;
use ratatui::layout::Rect;

use super::settings::{self, Loaded};
use super::state::Location;
use super::{State, pane};
use crate::model::config::{ConfigError, Home};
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

/// A launch whose settings are being read.
pub struct Prepared {
    reading: JoinHandle<(Option<String>, Result<Loaded, ConfigError>, Location)>,
    banner: Option<String>,
    attach: Option<PaneInfo>,
}

impl Launch {
    /// Reads on another thread, so that the caller can go on. A setting that is changed meanwhile is
    /// taken up as any later change is.
    pub fn prepare(self) -> Prepared {
        let Self { home, env, folder, banner, attach } = self;
        let panes_root = attach.as_ref().map(|pane| pane.repo.clone());
        let reading = thread::spawn(move || {
            let root = panes_root.unwrap_or_else(|| root_around(&folder, &env));
            let location = Location { home, env, config: Arc::default(), folder, root };
            (settings::text(&location), settings::load(&location), location)
        });
        Prepared { reading, banner, attach }
    }
}

impl Prepared {
    /// With the config's text as it was read. `None` if reading panicked.
    pub(super) fn into_state(self, area: Rect) -> Option<(State, Option<String>)> {
        let (config_text, loaded, location) = self.reading.join().ok()?;
        let mut state = settings::first_state(location, loaded, Utc::now());
        (state.banner, state.area, state.attached) = (self.banner, area, self.attach.is_some());
        state.restart();
        if let Some(pane) = self.attach {
            pane::attach(&mut state, pane);
        }
        Some((state, config_text))
    }
}

fn root_around(folder: &Path, env: &Env) -> Option<PathBuf> {
    // The usual case is settled without git, since the first frame waits for this.
    layout::main_checkout_around(folder)
        .or_else(|| Some(Repo::discover(folder, env).ok()?.root().to_owned()))
}
