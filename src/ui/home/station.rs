//! The rows of the home view: panes, the items of live runs, and whatever other views add.

use std::path::PathBuf;

use ratatui::text::{Line, Span};

use crate::model::outcome::ItemStatus;
use crate::model::report::{ItemReport, Report};
use crate::model::{Foreground, ItemId, PaneInfo, PaneKind, PaneState, RunId};
use crate::system::text;
use crate::tasks::worktrees::usage::DiskUse;
use crate::ui::action::Action;
use crate::ui::look::Theme;
use crate::ui::mark::Mark;
use crate::ui::widgets::Keyed;
use crate::ui::{State, VIEWS, run};

#[derive(Clone, Debug)]
pub struct Station {
    pub name: String,
    pub mark: Mark,
    /// A word on what it is doing.
    pub status: String,
    /// The main checkout of its repository.
    pub repo: Option<PathBuf>,
    /// Where it works.
    pub folder: Option<PathBuf>,
    pub pane: Option<PaneInfo>,
    pub item: Option<(RunId, ItemId)>,
    /// What follows the name in its tile's title, such as the model.
    pub facts: Vec<String>,
    /// Its place in its ledger, such as `3/6`.
    pub step: Option<String>,
    pub disk: Option<DiskUse>,
    pub tokens: Option<u64>,
    pub cost: Option<String>,
    /// What the keys for entering and removing do, where another view knows. That view's action
    /// finds the station with [`super::chosen`].
    pub on_open: Option<Action>,
    pub on_remove: Option<Action>,
}

impl Station {
    pub fn new(name: impl Into<String>, mark: Mark, status: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            mark,
            status: status.into(),
            repo: None,
            folder: None,
            pane: None,
            item: None,
            facts: Vec::new(),
            step: None,
            disk: None,
            tokens: None,
            cost: None,
            on_open: None,
            on_remove: None,
        }
    }

    pub fn of_pane(pane: &PaneInfo) -> Self {
        let (mark, status) = match (pane.exit_code, &pane.foreground) {
            (Some(code @ 1..), _) => (Mark::Bad, format!("exit {code}")),
            (_, Some(Foreground::Prompt)) => (Mark::Idle, "idle".to_owned()),
            (_, Some(Foreground::Command(name))) => (Mark::Busy, name.clone()),
            _ if pane.state == PaneState::Idle && pane.unseen.is_some() => {
                (Mark::Waiting, "done".to_owned())
            }
            _ => (pane.state.into(), pane.state.to_string()),
        };
        let facts = [
            pane.model.clone(),
            pane.context.map(|context| format!("context {}%", context.percent())),
            (pane.background_jobs > 0)
                .then(|| text::plural(pane.background_jobs as usize, "background job")),
        ];
        Self {
            repo: pane.repo.clone(),
            folder: Some(pane.folder.clone()),
            pane: Some(pane.clone()),
            facts: facts.into_iter().flatten().collect(),
            ..Self::new(&pane.name, mark, status)
        }
    }

    fn of_item(report: &Report, item: &ItemReport, panes: &[PaneInfo]) -> Self {
        let kind = PaneKind::Job { run: report.run, item: Some(item.id.clone()) };
        Self {
            repo: Some(report.repo.clone()),
            folder: item.worktree.clone(),
            pane: panes.iter().rfind(|pane| pane.kind == kind).cloned(),
            item: Some((report.run, item.id.clone())),
            facts: run::progress(item),
            tokens: Some(item.spend.tokens.total()).filter(|total| *total > 0),
            cost: item.spend.cost_usd.map(|_| item.spend.cost()),
            ..Self::new(item.id.as_str(), item.status.into(), item.status.to_string())
        }
    }

    /// Its pane, if that is one that the person opened.
    pub fn own_pane(&self) -> Option<&PaneInfo> {
        self.pane.as_ref().filter(|pane| pane.kind == PaneKind::Station)
    }

    pub fn number(&self) -> Option<u32> {
        self.pane.as_ref()?.number
    }

    /// Its sign, number and name.
    pub fn label(&self, theme: &Theme) -> Line<'static> {
        let number = self.number().map(|number| Span::styled(format!("{number} "), theme.muted));
        std::iter::once(self.mark.span(theme))
            .chain(number)
            .chain([self.name.clone().into()])
            .collect()
    }

    pub fn is_waiting(&self) -> bool {
        self.pane.as_ref().is_some_and(|pane| pane.state == PaneState::Waiting)
    }

    pub fn size(&self) -> Option<String> {
        self.disk.as_ref().map(DiskUse::show)
    }

    /// The name of its repository, where neither the dashboard nor its own name says it.
    pub fn qualifier(&self, state: &State) -> Option<String> {
        self.elsewhere(state).filter(|repo| !self.name.starts_with(&format!("{repo}-")))
    }

    /// The name of its repository, unless that is the one in front.
    fn elsewhere(&self, state: &State) -> Option<String> {
        let repo = self.repo.as_deref().filter(|repo| !state.location.is_in(repo))?;
        Some(state.repo_name(repo))
    }
}

impl Keyed for Station {
    fn key(&self) -> String {
        match (&self.item, &self.pane) {
            (Some((run, item)), _) => format!("item {run} {item}"),
            (_, Some(pane)) => format!("pane {}", pane.id.0),
            _ => format!("other {} {:?}", self.name, self.folder),
        }
    }
}

/// Those that pass the filter, the repository in front first. In each repository a run's open items
/// lead, or a large crew would hide them. Stations keep their places whatever they are doing.
pub fn all(state: &State) -> Vec<Station> {
    let server = &state.server;
    let stands_alone = |pane: &&PaneInfo| match &pane.kind {
        PaneKind::Station => true,
        PaneKind::Job { run, item } => {
            item.is_none() && server.runs.get(run).is_some_and(run::is_preparing)
        }
    };
    let mut stations: Vec<Station> =
        server.panes.iter().filter(stands_alone).map(Station::of_pane).collect();
    let newest = run::newest(state).map(|report| report.run);
    for report in server.runs.values().rev().filter(|report| !run::is_preparing(report)) {
        let is_open =
            |item: &ItemReport| !item.status.is_final() || item.status == ItemStatus::Ready;
        let items = report.items.iter().filter(|item| Some(report.run) == newest || is_open(item));
        let items = items.filter(|item| item.status != ItemStatus::Planned);
        stations.extend(items.map(|item| Station::of_item(report, item, &server.panes)));
    }
    for view in VIEWS {
        view.enrich(state, &mut stations);
    }
    stations.retain(|it| {
        state.filter.admits(&[&it.name, &it.status, &it.elsewhere(state).unwrap_or_default()])
    });
    stations.sort_by_cached_key(|station| {
        let is_over =
            station.number().is_none() && matches!(station.mark, Mark::Good | Mark::Dormant);
        (
            station.elsewhere(state),
            is_over,
            station.item.is_none(),
            station.number().unwrap_or(u32::MAX),
        )
    });
    stations
}
