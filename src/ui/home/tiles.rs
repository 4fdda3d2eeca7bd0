//! The tiles: which stations share a page, where each goes, and what it shows.

use std::collections::BTreeMap;

use ratatui::layout::{Constraint, Direction, Layout, Rect};
use ratatui::text::{Line, Span};

use super::{Action, Station};
use crate::model::splits::{Side, Tile};
use crate::system::text;
use crate::ui::action::Move;
use crate::ui::pane::ScreenView;
use crate::ui::widgets::{Border, Keyed, dotted};
use crate::ui::{Canvas, State, run};

/// A tile smaller than this shows too little to be worth having.
const LEAST_WIDTH: u16 = 52;
const LEAST_HEIGHT: u16 = 8;
/// More than this many across or down is hard to take in.
const MOST: u16 = 3;

/// Stations by their place in the list. Those that are split share a page of their own. Pinned ones
/// are on every other page, and the rest take turns.
pub struct Pages {
    pinned: Vec<usize>,
    pages: Vec<Vec<usize>>,
    current: usize,
}

impl Pages {
    pub fn of(state: &State, stations: &[Station]) -> Self {
        let home = &state.views.home;
        let capacity = home.capacity.get().max(1);
        let (mut pinned, mut others) = (Vec::new(), Vec::new());
        let mut splits: BTreeMap<Vec<u32>, Vec<usize>> = BTreeMap::new();
        for (index, station) in stations.iter().enumerate() {
            // One place always stays free, or the rest could never be seen.
            let stays = pinned.len() + 1 < capacity && home.pinned.contains(&station.key());
            match station.number().and_then(|number| state.server.splits.around(number)) {
                Some(split) => splits.entry(split.stations()).or_default().push(index),
                None if stays => pinned.push(index),
                None => others.push(index),
            }
        }
        let loose = others.chunks(capacity - pinned.len()).map(<[usize]>::to_vec);
        let mut pages: Vec<Vec<usize>> = loose.chain(splits.into_values()).collect();
        pages.sort();
        let chosen = home.selection.index(stations);
        let is_chosen = |page: &Vec<usize>| chosen.is_some_and(|index| page.contains(&index));
        let first_loose = || pages.iter().position(|page| page.first() == others.first());
        let current = pages.iter().position(is_chosen).or_else(first_loose).unwrap_or(pages.len());
        Self { pinned, pages, current }
    }

    pub fn count(&self) -> usize {
        self.pages.len().max(self.current + 1)
    }

    pub fn caption(&self) -> String {
        if self.count() > 1 {
            format!("page {}/{}", self.current + 1, self.count())
        } else {
            String::new()
        }
    }

    pub fn first_after_turning(&self, pages: isize) -> Option<usize> {
        let page = (self.current as isize + pages).checked_rem_euclid(self.count() as isize)?;
        self.pages.get(page as usize)?.first().copied()
    }

    fn shown(&self) -> Vec<usize> {
        let page = self.pages.get(self.current).into_iter().flatten();
        self.pinned.iter().chain(page).copied().collect()
    }
}

/// `width` decides how many tiles go across, so that they stay put when `area` is widened.
pub fn draw(state: &State, canvas: &mut Canvas, area: Rect, width: u16, stations: &[Station]) {
    let home = &state.views.home;
    let most = if home.zoomed { 1 } else { MOST };
    let across = usize::from((width / LEAST_WIDTH).clamp(1, most));
    let down = usize::from((area.height / LEAST_HEIGHT).clamp(1, most));
    home.capacity.set(across * down);
    let chosen = home.selection.of(stations).and_then(Station::number);
    if let Some(split) = chosen.and_then(|number| state.server.splits.around(number)) {
        return draw_split(state, canvas, area, split, stations);
    }
    let shown = Pages::of(state, stations).shown();
    // Output is in lines, so tiles stay wide for as long as they can.
    let across = shown.len().div_ceil(down).max(shown.len().isqrt()).clamp(1, across);
    let rows = evenly(area.y, area.height, shown.len().div_ceil(across));
    for ((y, height), indices) in rows.zip(shown.chunks(across)) {
        for ((x, width), &index) in evenly(area.x, area.width, indices.len()).zip(indices) {
            draw_tile(state, canvas, Rect { x, y, width, height }, stations, index);
        }
    }
}

/// The start and length of each of `count` equal parts. `Layout` would run a solver for each row.
fn evenly(start: u16, length: u16, count: usize) -> impl Iterator<Item = (u16, u16)> {
    let edge = move |part: usize| ((usize::from(length) * part + count / 2) / count) as u16;
    (0..count).map(move |part| (start + edge(part), edge(part + 1) - edge(part)))
}

fn draw_split(state: &State, canvas: &mut Canvas, area: Rect, tile: &Tile, stations: &[Station]) {
    match tile {
        Tile::Station(number) => {
            if let Some(index) = stations.iter().position(|it| it.number() == Some(*number)) {
                draw_tile(state, canvas, area, stations, index);
            }
        }
        Tile::Split { side, percent, halves } => {
            let direction =
                if *side == Side::Beside { Direction::Horizontal } else { Direction::Vertical };
            let areas =
                Layout::new(direction, [Constraint::Percentage(*percent), Constraint::Fill(1)])
                    .split(area);
            for (half, area) in halves.iter().zip(areas.iter()) {
                draw_split(state, canvas, *area, half, stations);
            }
        }
    }
}

fn draw_tile(state: &State, canvas: &mut Canvas, area: Rect, stations: &[Station], index: usize) {
    let station = &stations[index];
    let is_chosen = state.views.home.selection.index(stations) == Some(index);
    if is_chosen {
        canvas.on_click(area, Action::Open);
    } else {
        canvas.on_click(area, Move::To(index));
    }
    let is_entered = station.pane.as_ref().is_some_and(|pane| state.visits.inside == Some(pane.id));
    let theme = canvas.theme;
    let home = &state.views.home;
    let name = station.label(theme);
    let facts = station.qualifier(state).into_iter().chain(station.facts.iter().cloned());
    let facts = facts.map(|fact| Line::styled(fact, theme.muted.not_bold()));
    let title = dotted(std::iter::once(name).chain(facts), theme);
    let flags = [
        (home.pinned.contains(&station.key()), "pinned"),
        (home.zoomed, "zoomed"),
        (is_entered, "typing"),
    ];
    let flags = flags.into_iter().filter(|(is, _)| *is).map(|(_, flag)| Span::raw(flag));
    let corner =
        dotted(flags.chain([Span::styled(&station.status, station.mark.style(theme))]), theme);
    let question = station
        .pane
        .as_ref()
        .and_then(|pane| pane.question.as_deref().or(pane.unseen.as_ref()?.words.as_deref()));
    let figures = [
        station.step.as_ref().map(|step| format!("step {step}")),
        station.size(),
        station.tokens.map(|count| format!("{} tok", text::tokens(count))),
        station.cost.clone(),
    ];
    let question =
        question.map(|asked| Span::styled(text::one_line(asked), station.mark.style(theme)));
    let footer =
        dotted(question.into_iter().chain(figures.into_iter().flatten().map(Span::raw)), theme);
    let inside =
        Border::new(title).corner(corner).footer(footer).active(is_chosen).draw(canvas, area);
    let item = station.item.as_ref().and_then(|(run, item)| run::item(state, *run, item));
    match (&station.pane, item) {
        // Once an item is at rest, how it ended says more than its last output.
        (pane, Some(item)) if pane.is_none() || (item.status.is_final() && !home.zoomed) => {
            canvas.lines(inside, run::story(state, item, inside.width));
        }
        (Some(pane), _) => {
            canvas.drawn.panes.push((pane.id, inside));
            match state.server.screens.get(&pane.id).map(ScreenView) {
                Some(screen) if is_entered => screen.draw(canvas, inside),
                Some(screen) => screen.preview(canvas, inside),
                None => {}
            }
        }
        (None, _) => draw_without_pane(state, canvas, inside, station),
    }
}

fn draw_without_pane(state: &State, canvas: &mut Canvas, area: Rect, station: &Station) {
    let mut empty = crate::ui::widgets::Empty::new("Nothing runs here");
    if let Some(folder) = &station.folder {
        empty = empty.detail(state.location.home.abbreviate(folder));
    }
    if station.on_open.is_some() {
        empty = empty.offer(Action::Open, "open it");
    }
    empty.draw(canvas, area);
}
