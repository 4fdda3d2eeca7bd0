//! Everything that the dashboard knows.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::{DateTime, Local, NaiveDateTime, Utc};
use ratatui::layout::Rect;

use super::action::Action;
use super::canvas::Drawn;
use super::effect::Effect;
use super::keys::Keymap;
use super::layers::{Filter, Kind, Layer};
use super::link::Link;
use super::look::{Look, Theme};
use super::pane::history::Awaited;
use super::{
    VIEWS, View, cards, home, notes, notice, panel, repos, run, summons, tasks, usage, worktrees,
};
use crate::model::card::Card;
use crate::model::config::{Config, Home};
use crate::model::report::Report;
use crate::model::splits::Splits;
use crate::model::{Env, PaneId, PaneInfo, PaneInput, RepoNames, RunId, Screen};
use crate::system::git::{GitError, Repo};

/// Where the dashboard stands. Work off the loop gets a copy.
#[derive(Clone, Debug)]
pub struct Location {
    pub home: Home,
    pub env: Env,
    pub config: Arc<Config>,
    /// Where it was started, or the repository that it was switched to.
    pub folder: PathBuf,
    /// The main checkout of the repository around `folder`, if there is one.
    pub root: Option<PathBuf>,
}

impl Location {
    /// Runs git, so it is for work off the loop.
    pub fn repo(&self) -> Result<Repo, GitError> {
        Repo::discover(&self.folder, &self.env)
    }

    /// Whether `root` is the repository in front.
    pub fn is_in(&self, root: &Path) -> bool {
        self.root.as_deref() == Some(root)
    }
}

/// What the server last reported, for all repositories.
#[derive(Debug, Default)]
pub struct Server {
    pub link: Link,
    /// Oldest first.
    pub cards: Vec<Card>,
    pub runs: BTreeMap<RunId, Report>,
    pub panes: Vec<PaneInfo>,
    pub splits: Splits,
    /// Of the panes that are on the screen.
    pub screens: HashMap<PaneId, Screen>,
    pub trouble: Option<String>,
}

/// Each view's own state.
#[derive(Default)]
pub struct Views {
    pub home: home::Home,
    pub run: run::Runs,
    pub tasks: tasks::Tasks,
    pub worktrees: worktrees::Worktrees,
    pub usage: usage::Usage,
    pub panel: panel::Scores,
    pub notes: notes::Notes,
}

pub struct Opened {
    pub layer: Box<dyn Layer>,
    /// A [`Kind::Question`] that is not on the screen yet.
    pub veiled: bool,
}

pub struct State {
    pub location: Location,
    pub now: DateTime<Utc>,
    /// The time on the person's own clock. Tests put UTC here.
    pub local: fn(DateTime<Utc>) -> NaiveDateTime,
    pub look: Look,
    pub keymap: Keymap,
    pub repo_names: RepoNames,
    /// A line that stays above every view.
    pub banner: Option<String>,
    pub head: Option<repos::Head>,
    pub server: Server,
    pub views: Views,
    pub filter: Filter,
    /// Bottom first.
    pub layers: Vec<Opened>,
    pub desk: cards::Desk,
    pub review: Option<super::review::Review>,
    pub notices: notice::Notices,
    pub summons: summons::Summons,
    pub drawn: Drawn,
    /// The whole terminal.
    pub area: Rect,
    /// Whether one pane is all there is, as under `kitchen attach`.
    pub attached: bool,
    pub awaited: Option<Awaited>,
    pub visits: super::pane::Visits,
    /// What was typed for a station that has yet to open.
    pub typed_ahead: Option<Vec<PaneInput>>,
    view: &'static dyn View,
    effects: Vec<Effect>,
}

impl State {
    pub fn new(location: Location, look: Look, now: DateTime<Utc>) -> Self {
        Self {
            look,
            location,
            now,
            local: |time| time.with_timezone(&Local).naive_local(),
            keymap: Keymap::default(),
            repo_names: RepoNames::default(),
            banner: None,
            head: None,
            server: Server::default(),
            views: Views::default(),
            filter: Filter::default(),
            layers: Vec::new(),
            desk: cards::Desk::default(),
            review: None,
            notices: notice::Notices::default(),
            summons: summons::Summons::default(),
            drawn: Drawn::default(),
            area: Rect::new(0, 0, 80, 24),
            attached: false,
            awaited: None,
            visits: Default::default(),
            typed_ahead: None,
            view: VIEWS[0],
            effects: Vec::new(),
        }
    }

    pub fn theme(&self) -> &Theme {
        &self.look.theme
    }

    /// Which actions apply now. Each view speaks for its own, which may work in any view.
    pub fn offers(&self) -> impl Fn(Action) -> bool {
        let views: Vec<_> = VIEWS.iter().map(|view| view.offers(self)).collect();
        move |action| views.iter().all(|offers| offers(action))
    }

    /// The view in front.
    pub fn view(&self) -> &'static dyn View {
        self.view
    }

    pub fn show(&mut self, view: &'static dyn View) {
        self.view = view;
        self.filter = Filter::default();
        view.shown(self);
    }

    pub fn open(&mut self, layer: impl Layer + 'static) {
        self.layers.push(Opened { veiled: layer.kind() == Kind::Question, layer: Box::new(layer) });
    }

    /// Stops every feed and starts them again, for another repository or config.
    pub fn restart(&mut self) {
        if self.attached {
            return;
        }
        self.ask_for(Effect::StopFeeds);
        repos::follow_head(self);
        for view in VIEWS {
            view.start(self);
        }
        self.view.shown(self);
    }

    pub fn ask_for(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }
}
