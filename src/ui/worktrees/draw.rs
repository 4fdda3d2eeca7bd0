//! The Worktrees view's layout.

use std::path::{Path, PathBuf};

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Action, conflicts, heading, listed, pulls_of, qualified};
use crate::system::disk::name_of;
use crate::tasks::ledger::Found;
use crate::tasks::worktrees::listing::Entry;
use crate::tasks::worktrees::usage::DiskUse;
use crate::tasks::worktrees::{Merged, size};
use crate::ui::action::Global;
use crate::ui::look::Theme;
use crate::ui::widgets::{Border, Column, Empty, Table};
use crate::ui::{Canvas, State, tasks};

/// Stands for a figure that is on its way.
const PENDING: &str = "…";
const DETAIL_HEIGHT: u16 = 7;
/// From this width on, each row also has a bar and its last commit's subject.
const WIDE: u16 = 130;

pub fn draw(state: &State, canvas: &mut Canvas, area: Rect) {
    let has_seeds = !state.views.worktrees.seeds.is_empty();
    let [area, seeds] = Layout::vertical([Fill(1), Length(has_seeds.into())]).areas(area);
    canvas.lines(seeds, vec![super::seeds::line(state, canvas)]);
    let paths = listed(state);
    let Some(chosen) = state.views.worktrees.selection.of(&paths) else {
        let inside = Border::default().draw(canvas, area);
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
    let border = Border::new(heading(state, "Worktrees"))
        .corner(format!("{total}{so_far} · {reclaimable} reclaimable"));
    let inside = border.draw(canvas, area);
    let committed =
        |path: &&PathBuf| Some(view.entries.get(*path)?.history.last_commit.as_ref()?.at);
    let ages: Vec<Option<String>> =
        paths.iter().map(|path| committed(path).map(|at| canvas.age(at))).collect();
    let mut ages = ages.into_iter();
    let is_wide = area.width >= WIDE;
    let columns = [
        if is_wide { Column::left("Name") } else { Column::fill("Name") },
        Column::right("Size"),
        Column::left(""),
        Column::right("Reclaim"),
        Column::right("Changed"),
        Column::left("Merged"),
        Column::left("Vs base").optional(),
        Column::left("Ledger").optional(),
        Column::right("Commit").optional(),
        Column::left("PR").optional(),
    ];
    let columns = columns.into_iter().chain(is_wide.then(|| Column::fill("Subject")));
    let largest = sizes().map(|size| size.bytes).max().unwrap_or(0);
    let bar_width = if is_wide { usize::from(area.width / 6) } else { 0 };
    let table = Table::new(Vec::from_iter(columns)).opens(Action::Agent);
    table.draw(canvas, inside, &view.selection, paths, |path| {
        let (entry, size) = (view.entries.get(*path), view.sizes.get(*path));
        let pull =
            pulls_of(state, path).zip(entry).map(|(pulls, it)| pulls.show(it.branch.as_ref()));
        let commit = entry.and_then(|entry| entry.history.last_commit.as_ref());
        let ledger = tasks::ledger_of(state, path).map(Found::standing);
        let cell = |text: Option<String>, style: Style| match text {
            Some(text) => Line::styled(text, style),
            None => Line::styled(PENDING, theme.faint),
        };
        let when = |holds: fn(&Entry) -> bool, style| {
            if entry.is_some_and(holds) { style } else { theme.muted }
        };
        let is_merged = |it: &Entry| it.history.merged.is_some_and(Merged::has_landed);
        let merged = match entry.is_some_and(Entry::has_conflicts) {
            true => theme.warn,
            false => when(is_merged, theme.good),
        };
        let age = ages.next().flatten().or(entry.map(|_| "-".to_owned()));
        vec![
            qualified(state, path, &entry.map_or_else(|| name_of(path), Entry::title)).into(),
            cell(size.map(DiskUse::show), Style::new()),
            size.map(|size| size_bar(size, largest, bar_width, theme)).unwrap_or_default(),
            cell(size.map(DiskUse::show_reclaimable), theme.good),
            cell(entry.map(Entry::changed), when(|it| it.changed_files != Some(0), theme.warn)),
            cell(entry.map(|it| it.merged().to_owned()), merged),
            cell(entry.map(Entry::drift), Style::new()),
            ledger.map_or(Line::styled("-", theme.muted), Line::from),
            cell(age, theme.muted),
            cell(pull, theme.muted),
            Line::styled(commit.map_or("", |commit| &commit.subject), theme.muted),
        ]
    });
}

/// As long as its share of the `largest`. The shaded end is what pruning would free.
fn size_bar(size: &DiskUse, largest: u64, width: usize, theme: &Theme) -> Line<'static> {
    let cells = |bytes: u64| (bytes as f64 / largest as f64 * width as f64).ceil() as usize;
    let kept = cells(size.bytes.saturating_sub(size.reclaimable_bytes.unwrap_or(0)));
    let freed = cells(size.bytes) - kept;
    vec![Span::styled("■".repeat(kept), theme.info), Span::styled("░".repeat(freed), theme.good)]
        .into()
}

fn draw_detail(state: &State, canvas: &mut Canvas, area: Rect, path: &Path) {
    let (view, theme) = (&state.views.worktrees, canvas.theme);
    let entry = view.entries.get(path);
    let branch = entry.map(|entry| {
        let branch = entry.branch.as_ref().map_or("detached".into(), ToString::to_string);
        let base =
            entry.history.base.as_ref().map(|base| format!(" · {} against {base}", entry.drift()));
        branch + &base.unwrap_or_default()
    });
    let commit = entry.and_then(|entry| entry.history.last_commit.as_ref());
    let commit = commit.map(|commit| {
        format!("{} · {} · {}", commit.id.short(), canvas.age(commit.at), commit.subject)
    });
    let pull =
        pulls_of(state, path).zip(entry).and_then(|(pulls, entry)| pulls.of(entry.branch.as_ref()));
    let rows = [
        ("Folder", Some(state.location.home.abbreviate(path))),
        ("Branch", branch),
        ("Merge", conflicts(state, path)),
        ("Commit", commit),
        ("Goal", tasks::ledger_of(state, path).map(|task| task.ledger.goal.clone())),
        ("PR", pull.map(|pull| format!("{} · {}", pull.state.to_lowercase(), pull.url))),
    ];
    let measured = view.sizes.get(path).map(|size| match canvas.age(size.measured_at).as_str() {
        "now" => "measured just now".to_owned(),
        age => format!("measured {age} ago"),
    });
    let inside = Border::new(name_of(path)).corner(measured.unwrap_or_default()).draw(canvas, area);
    let line = |(label, value): (&str, Option<String>)| {
        Some(Line::from(vec![Span::styled(format!("{label:8}"), theme.muted), value?.into()]))
    };
    canvas.lines(inside, rows.into_iter().filter_map(line));
}
