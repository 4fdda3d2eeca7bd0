//! The Tasks view's layout, and a ledger as rows.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span};

use super::{Action, listed, mark};
use crate::ledger::{Current, Found, Step};
use crate::text;
use crate::ui::action::Global;
use crate::ui::look::Theme;
use crate::ui::mark::Mark;
use crate::ui::widgets::{Column, Empty, Panel, Table, bar, hanging, labelled, wrap};
use crate::ui::{Canvas, State};

const LABELS: usize = 6;
const BAR_WIDTH: usize = 8;
/// The most rows that the goal, the current step or the next step takes in a summary.
const SUMMARY_ROWS: usize = 3;

pub fn draw(state: &State, canvas: &mut Canvas, area: Rect) {
    let tasks = listed(state);
    let Some(chosen) = state.views.tasks.selection.of(&tasks) else {
        let inside = Panel::default().draw(canvas, area);
        return empty(state).draw(canvas, inside);
    };
    let height = (tasks.len() + 3).min((area.height / 2).max(4).into()) as u16;
    let [list, detail] = Layout::vertical([Length(height), Fill(1)]).areas(area);
    draw_list(state, canvas, list, &tasks);
    let panel = Panel::new(format!("Ledger · {}", chosen.ledger.slug))
        .corner(state.site.home.abbreviate(&chosen.checkout))
        .footer(vec![canvas.key(Action::Ledger), " for all of it".into()]);
    let inside = panel.draw(canvas, detail);
    canvas.lines(inside, details(chosen, inside, canvas.theme));
}

fn empty(state: &State) -> Empty {
    if !state.filter.text().is_empty() {
        return Empty::new("No task matches").offer(Global::Back, "clear the filter");
    }
    Empty::new("No tasks in this repository")
        .detail("A task has a branch, a worktree and a ledger. Its agent keeps the ledger current, so its context can be cleared after each cycle.")
        .offer(Action::New, "new task")
}

fn draw_list(state: &State, canvas: &mut Canvas, area: Rect, tasks: &[&Found]) {
    let theme = canvas.theme;
    let inside = Panel::new("Tasks").corner(tasks.len().to_string()).draw(canvas, area);
    let mut ages = tasks.iter().map(|task| canvas.age(task.modified)).collect::<Vec<_>>().into_iter();
    let columns = [Column::left("task"), Column::left("").optional(), Column::right("steps"), Column::fill("now"), Column::right("updated").optional()];
    Table::new(columns).opens(Action::Ledger).draw(canvas, inside, &state.views.tasks.selection, tasks, |task| {
        let ledger = &task.ledger;
        let share = ledger.finished() as f64 / ledger.steps.len() as f64;
        vec![
            mark(state, task).before(text::fit(&ledger.slug, 32), theme),
            Vec::from(bar(share, BAR_WIDTH, theme.good, theme)).into(),
            ledger.progress().into(),
            Span::raw(task.problem.clone().unwrap_or_else(|| ledger.current().to_string())).into(),
            Line::styled(ages.next().unwrap_or_default(), theme.muted),
        ]
    });
}

/// The goal, the current step and the next step.
pub fn summary(task: &Found, width: u16, theme: &Theme) -> Vec<Line<'static>> {
    if let Some(problem) = &task.problem {
        return wrap(Span::styled(problem, theme.bad), width);
    }
    let ledger = &task.ledger;
    let parts = [("Goal", &ledger.goal), ("Now", &ledger.current().to_string()), ("Next", &ledger.next)];
    let rows = |(label, text): (&str, &String)| {
        let text = text::fit(text, usize::from(width) * SUMMARY_ROWS);
        let mut rows = labelled(label, LABELS, Span::raw(text), width, theme);
        if rows.len() > SUMMARY_ROWS {
            rows.truncate(SUMMARY_ROWS);
            rows[SUMMARY_ROWS - 1].push_span("…");
        }
        rows
    };
    parts.into_iter().flat_map(rows).collect()
}

/// The summary, the plan from shortly before the current step, and the newest decisions.
fn details(task: &Found, area: Rect, theme: &Theme) -> Vec<Line<'static>> {
    let (ledger, height) = (&task.ledger, usize::from(area.height));
    let mut rows = summary(task, area.width, theme);
    let room = height.saturating_sub(rows.len() + 1);
    let is_current = |step: &Step| matches!(ledger.current(), Current::Step(now) if std::ptr::eq(now, step));
    let current = ledger.steps.iter().position(|step| !step.is_finished()).unwrap_or(ledger.steps.len());
    let first = current.saturating_sub(room / 3).min(ledger.steps.len().saturating_sub(room));
    rows.extend((!ledger.steps.is_empty()).then(Line::default));
    for step in ledger.steps.iter().skip(first).take(room) {
        let mark = match step.is_finished() {
            true => Mark::Good,
            false if is_current(step) => Mark::Busy,
            false => Mark::Dormant,
        };
        let mut line = mark.before(format!("{}  {}  ", step.number, step.step), theme);
        line.push_span(Span::styled(step.status.clone(), theme.muted));
        rows.push(line);
    }
    if !ledger.decisions.is_empty() && rows.len() + 2 < height {
        rows.extend([Line::default(), Line::styled("Decisions, newest first", theme.muted)]);
        let decisions = ledger.decisions.iter().rev().take(height);
        rows.extend(decisions.flat_map(|decision| hanging("- ", Span::raw(decision), area.width)));
    }
    rows
}

/// A ledger's own text, with its headings set off.
pub fn source(text: &str, width: u16, theme: &Theme) -> Vec<Line<'static>> {
    let style = |line: &str| if line.starts_with('#') { theme.strong } else { ratatui::style::Style::new() };
    text.lines().flat_map(|line| wrap(Span::styled(line, style(line)), width)).collect()
}
