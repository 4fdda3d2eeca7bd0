//! The home view's layout, and its lists.

use ratatui::layout::Constraint::Fill;
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::text::{Line, Span};

use super::{Action, Station, needs, station, tiles};
use crate::ui::action::Global;
use crate::ui::canvas::columns;
use crate::ui::link::Link;
use crate::ui::view::Strip;
use crate::ui::widgets::{Border, Column, Empty, Table, bands};
use crate::ui::{Canvas, State, VIEWS, View, run, summons};

/// Below this width there is room for the lists or a tile, not both.
const LEAST_SPLIT_WIDTH: u16 = 60;
/// Below this width the lists give way to a tile that has the keyboard.
const LEAST_SHARED_WIDTH: u16 = 140;
/// Below this height the strips would take too much.
const LEAST_STRIP_HEIGHT: u16 = 16;
/// The columns that a strip's border and padding take.
const STRIP_FRAME: u16 = 4;

pub fn draw(state: &State, canvas: &mut Canvas, area: Rect) {
    let stations = station::all(state);
    if state.views.home.zoomed && !stations.is_empty() {
        return tiles::draw(state, canvas, area, area.width, &stations);
    }
    let side =
        if area.width < LEAST_SPLIT_WIDTH { area.width } else { (area.width / 4).clamp(32, 48) };
    if state.visits.inside.is_some() && area.width < LEAST_SHARED_WIDTH {
        return tiles::draw(state, canvas, area, area.width - side, &stations);
    }
    let newest = run::newest(state);
    let strips = strips(state, area);
    let strip_rows = if strips.is_empty() { 0 } else { 3 };
    let [pipeline, middle, bottom] = bands(area, newest.is_some().into(), strip_rows);
    if let Some(report) = newest {
        run::draw_pipeline(canvas, pipeline.inner(Margin::new(1, 0)), report);
    }
    draw_strips(canvas, bottom, strips);
    let side = Rect { width: side, ..middle };
    let main = Rect { x: side.right(), width: middle.width - side.width, ..middle };
    if stations.is_empty() && summons::needs(state).is_empty() {
        return draw_empty(state, canvas, middle);
    } else if stations.is_empty() {
        draw_empty(state, canvas, main);
    } else if !main.is_empty() {
        tiles::draw(state, canvas, main, main.width, &stations);
    }
    draw_side(state, canvas, side, &stations);
}

fn strips(state: &State, area: Rect) -> Vec<Strip> {
    if area.height < LEAST_STRIP_HEIGHT {
        return Vec::new();
    }
    let views: Vec<_> = VIEWS.iter().filter(|view| view.strip(state, 0).is_some()).collect();
    // Each has an equal share of what those before it left.
    let mut left = area.width;
    let share = |(view, sharers): (&&dyn View, u16)| {
        let strip = view.strip(state, (left / sharers).saturating_sub(STRIP_FRAME))?;
        left = left.saturating_sub(strip_width(&strip));
        Some(strip)
    };
    views.iter().copied().zip((1..=views.len() as u16).rev()).filter_map(share).collect()
}

fn draw_strips(canvas: &mut Canvas, area: Rect, strips: Vec<Strip>) {
    if strips.is_empty() {
        return;
    }
    let widths = strips.iter().map(|strip| Fill(strip_width(strip)));
    for (area, strip) in Layout::horizontal(widths).split(area).iter().zip(strips) {
        let inside = Border::new(strip.title).draw(canvas, *area);
        canvas.line(inside, strip.line);
    }
}

fn strip_width(strip: &Strip) -> u16 {
    columns(&strip.line).max(24) + STRIP_FRAME
}

fn draw_empty(state: &State, canvas: &mut Canvas, area: Rect) {
    let inside = Border::default().draw(canvas, area);
    let empty = if !state.filter.text().is_empty() {
        Empty::new("No station matches").offer(Global::Back, "clear the filter")
    } else if !state.server.cards.is_empty() {
        Empty::new("A card waits for you").offer(Global::Approvals, "read it")
    } else if state.server.link == Link::Connecting {
        Empty::new("Starting the server")
    } else if state.location.root.is_none() {
        Empty::new("This folder is not in a git repository")
            .offer(Global::SwitchRepository, "choose a repository")
    } else {
        Empty::new("Nothing is cooking")
            .detail("Give a goal. A strong model plans it, cheap ones build it, your checks judge it, and nothing lands without your key.")
            .offer(Global::NewGoal, "new goal")
            .offer(crate::ui::stations::Action::Agent, "open an agent")
            .offer(crate::ui::stations::Action::Shell, "open a shell")
            .offer(Global::Palette, "every command")
            .offer(Global::Help, "keys")
    };
    empty.draw(canvas, inside);
}

fn draw_side(state: &State, canvas: &mut Canvas, area: Rect, stations: &[Station]) {
    let selection = &state.views.home.selection;
    let aside = selection.of(stations).and_then(|station| {
        VIEWS.iter().find_map(|view| view.aside(state, station, area.width.saturating_sub(4)))
    });
    let boxed =
        |rows: usize, share: u16| (rows + 2).min((area.height / share).max(3).into()) as u16;
    let aside_height = aside.as_ref().map_or(0, |aside| boxed(aside.rows.len(), 2));
    let rows = needs::rows(state, canvas);
    let needs_height = boxed(needs::height(&rows), 3);
    let aside_height = aside_height.min(area.height.saturating_sub(needs_height + 5));
    let [needs, list, below] = bands(area, needs_height, aside_height);
    needs::draw(canvas, needs, rows);
    draw_list(state, canvas, list, stations);
    if let Some(aside) = aside.filter(|_| aside_height > 2) {
        let inside = Border::new(aside.title).draw(canvas, below);
        canvas.lines(inside, aside.rows);
    }
}

fn draw_list(state: &State, canvas: &mut Canvas, area: Rect, stations: &[Station]) {
    let theme = canvas.theme;
    let inside = Border::new("Stations")
        .corner(tiles::Pages::of(state, stations).caption())
        .draw(canvas, area);
    if stations.is_empty() {
        return canvas.line(inside, Span::styled("None yet", theme.faint));
    }
    let table = Table::new([Column::fill(""), Column::right(""), Column::right("").optional()]);
    table.opens(Action::Open).draw(
        canvas,
        inside,
        &state.views.home.selection,
        stations,
        |station| {
            let mut name = station.label(theme);
            if let Some(repo) = station.qualifier(state) {
                name.spans
                    .insert(name.spans.len() - 1, Span::styled(format!("{repo}/"), theme.muted));
            }
            let status =
                station.step.as_ref().filter(|_| !station.is_waiting()).unwrap_or(&station.status);
            vec![
                name,
                Line::styled(status, theme.muted),
                Line::styled(station.size().unwrap_or_default(), theme.muted),
            ]
        },
    );
}
