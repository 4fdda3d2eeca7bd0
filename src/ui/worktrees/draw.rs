//! The Worktrees view's layout.

use std::path::{Path, PathBuf};

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span};

use super::{Action, listed};
use crate::ui::action::Global;
use crate::ui::widgets::{Column, Empty, Panel, Table};
use crate::ui::{Canvas, State, tasks};
use crate::worktrees::files::name_of;
use crate::worktrees::listing::Entry;
use crate::worktrees::size;

/// Stands for a figure that is on its way.
const PENDING: &str = "…";
const DETAIL_HEIGHT: u16 = 7;

pub fn draw(state: &State, canvas: &mut Canvas, area: Rect) {
    let paths = listed(state);
    let Some(chosen) = state.views.worktrees.selection.of(&paths) else {
        let inside = Panel::default().draw(canvas, area);
        let empty = match state.filter.text() {
            "" => Empty::new("No linked worktrees")
                .offer(tasks::Action::New, "new task")
                .offer(Action::Undo, "bring back the last one removed"),
            _ => Empty::new("No worktree matches").offer(Global::Back, "clear the filter"),
        };
        return empty.draw(canvas, inside);
    };
    let detail = if area.height >= 2 * DETAIL_HEIGHT { DETAIL_HEIGHT } else { 0 };
    let [list, detail] = Layout::vertical([Fill(1), Length(detail)]).areas(area);
    draw_list(state, canvas, list, &paths);
    draw_detail(state, canvas, detail, chosen);
}

fn draw_list(state: &State, canvas: &mut Canvas, area: Rect, paths: &[&PathBuf]) {
    let (view, theme) = (&state.views.worktrees, canvas.theme);
    let sizes = || paths.iter().filter_map(|path| view.sizes.get(*path));
    let total = size::show(sizes().map(|size| size.bytes).sum());
    let reclaimable = size::show(sizes().filter_map(|size| size.reclaimable_bytes).sum());
    let so_far = if sizes().count() < paths.len() { " so far" } else { "" };
    let panel = Panel::new("Worktrees").corner(format!("{total}{so_far} · {reclaimable} reclaimable"));
    let inside = panel.draw(canvas, area);
    let committed = |path: &&PathBuf| Some(view.entries.get(*path)?.history.last_commit.as_ref()?.at);
    let ages: Vec<Option<String>> = paths.iter().map(|path| committed(path).map(|at| canvas.age(at))).collect();
    let mut ages = ages.into_iter();
    let columns = [
        Column::fill("name"),
        Column::right("size"),
        Column::right("reclaim"),
        Column::right("changed"),
        Column::left("merged"),
        Column::left("vs base").optional(),
        Column::left("ledger").optional(),
        Column::right("commit").optional(),
        Column::left("pr").optional(),
    ];
    Table::new(columns).opens(Action::Agent).draw(canvas, inside, &view.selection, paths, |path| {
        let (entry, size) = (view.entries.get(*path), view.sizes.get(*path));
        let pull = view.pulls.as_ref().zip(entry).map(|(pulls, entry)| pulls.show(entry.branch.as_ref()));
        let cells = [
            Some(entry.map_or_else(|| name_of(path), Entry::title)),
            size.map(|size| size.show()),
            size.map(|size| size.show_reclaimable()),
            entry.map(Entry::changed),
            entry.map(|entry| entry.merged().to_owned()),
            entry.map(Entry::drift),
            Some(tasks::ledger_of(state, path).map_or("-".into(), |task| task.ledger.standing())),
            ages.next().flatten(),
            pull,
        ];
        cells.map(|cell| cell.map_or(Span::styled(PENDING, theme.faint), Span::raw).into()).into()
    });
}

fn draw_detail(state: &State, canvas: &mut Canvas, area: Rect, path: &Path) {
    let (view, theme) = (&state.views.worktrees, canvas.theme);
    let entry = view.entries.get(path);
    let branch = entry.map(|entry| {
        let branch = entry.branch.as_ref().map_or("detached".into(), ToString::to_string);
        let base = entry.history.base.as_ref().map(|base| format!(" · {} against {base}", entry.drift()));
        branch + &base.unwrap_or_default()
    });
    let commit = entry.and_then(|entry| entry.history.last_commit.as_ref());
    let commit = commit.map(|commit| format!("{} · {} · {}", commit.id.short(), canvas.age(commit.at), commit.subject));
    let pull = view.pulls.as_ref().zip(entry).and_then(|(pulls, entry)| pulls.of(entry.branch.as_ref()));
    let rows = [
        ("Folder", Some(state.site.home.abbreviate(path))),
        ("Branch", branch),
        ("Commit", commit),
        ("Goal", tasks::ledger_of(state, path).map(|task| task.ledger.goal.clone())),
        ("PR", pull.map(|pull| format!("{} · {}", pull.state.to_lowercase(), pull.url))),
    ];
    let measured = view.sizes.get(path).map(|size| match canvas.age(size.measured_at).as_str() {
        "now" => "measured just now".to_owned(),
        age => format!("measured {age} ago"),
    });
    let inside = Panel::new(name_of(path)).corner(measured.unwrap_or_default()).draw(canvas, area);
    let line = |(label, value): (&str, Option<String>)| {
        Some(Line::from(vec![Span::styled(format!("{label:8}"), theme.muted), value?.into()]))
    };
    canvas.lines(inside, rows.into_iter().filter_map(line));
}
