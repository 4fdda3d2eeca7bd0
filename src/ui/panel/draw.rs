//! The Panel view's layout.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::summary::sign;
use super::{Action, Board, chosen, tastings};
use crate::model::panel::Judge;
use crate::panel::score::{Bar, Candidate, Tally};
use crate::panel::tasting::Tasting;
use crate::system::disk;
use crate::system::text;
use crate::ui::action::Global;
use crate::ui::look::Theme;
use crate::ui::widgets::{Border, Column, Empty, Table, bar, dotted, hanging, labelled};
use crate::ui::{Canvas, State};

/// From this width on, promotion stands beside the scores, and the answers beside the items.
const WIDE: u16 = 160;
const SIDE_WIDTH: u16 = 76;
/// From this width on, there is room for each taster's trend and for longer headings.
const ROOMY: u16 = 110;
const LEAST_LIST_HEIGHT: u16 = 7;
const LABEL_WIDTH: usize = 7;

pub fn draw(state: &State, canvas: &mut Canvas, area: Rect) {
    let empty = match &state.views.panel.board {
        Some(Ok(board)) if !board.is_unused() => return draw_board(state, canvas, area, board),
        Some(Ok(_)) => Empty::new("No expert is on the panel").detail(
            "Free models can taste each change beside the senior reviewer, behind a privacy gate. \
             In a terminal, `kitchen panel add` lists them.",
        ),
        Some(Err(error)) => Empty::new("The panel's record cannot be read").detail(error),
        None => Empty::new("Reading the panel's record"),
    };
    let inside = Border::default().draw(canvas, area);
    empty.draw(canvas, inside);
}

fn draw_board(state: &State, canvas: &mut Canvas, area: Rect, board: &Board) {
    let is_wide = area.width >= WIDE;
    let width = if is_wide { SIDE_WIDTH } else { area.width };
    let progress = progress(board, width.saturating_sub(4), canvas.theme);
    let heights = [board.scores.rows().count() + 3, progress.len() + 2].map(|rows| rows as u16);
    let room = area.height.saturating_sub(LEAST_LIST_HEIGHT);
    let [scores, promotion, list, answers] = if is_wide {
        let top = Length(heights[0].max(heights[1]).min(room));
        let halves = Layout::vertical([top, Fill(1)]).areas(area);
        let [[scores, promotion], [list, answers]] =
            halves.map(|half| Layout::horizontal([Fill(1), Length(SIDE_WIDTH)]).areas(half));
        [scores, promotion, list, answers]
    } else {
        let promotion = heights[1].min(room / 2);
        let scores = heights[0].min(room - promotion);
        Layout::vertical([Length(scores), Length(promotion), Fill(1), Length(0)]).areas(area)
    };
    draw_scores(canvas, scores, board);
    let inside = Border::new("Promotion").draw(canvas, promotion);
    canvas.lines(inside, progress);
    draw_list(state, canvas, list, board);
    draw_answers(canvas, answers, chosen(state));
}

fn draw_scores(canvas: &mut Canvas, area: Rect, board: &Board) {
    let (theme, is_roomy) = (canvas.theme, area.width >= ROOMY);
    let rows: Vec<_> =
        board.scores.rows().map(|(name, it)| score_row(name, it, is_roomy, theme)).collect();
    let hidden = (rows.len() + 3).saturating_sub(area.height.into());
    let footer =
        if hidden > 0 { format!("{hidden} more in `kitchen panel`") } else { String::new() };
    let corner = if is_roomy { Line::default() } else { trend(&board.scores.panel.tally, theme) };
    let inside = Border::new("Agreement with the senior reviewer")
        .corner(corner)
        .footer(footer)
        .draw(canvas, area);
    let [planted, rejections, silences] = if is_roomy {
        ["Planted pass", "False rejections", "No answer"]
    } else {
        ["Planted", "False rej", "No ans"]
    };
    let table = Table::new([
        Column::left("Taster"),
        Column::right("Agrees"),
        Column::right("False pass"),
        Column::right(planted),
        Column::right(rejections),
        Column::right(silences),
        Column::right("Time").optional(),
        Column::right("Tokens").optional(),
        Column::left("Trend").optional(),
    ]);
    table.draw_plain(canvas, inside, rows);
}

fn score_row(name: &str, tally: &Tally, has_trend: bool, theme: &Theme) -> Vec<Line<'static>> {
    let alarm = |count: usize| if count > 0 { theme.bad } else { Style::new() };
    let [real, planted] = tally.false_pass_texts();
    let is_panel = name == Judge::Panel.name();
    vec![
        Line::styled(name.to_owned(), if is_panel { theme.strong } else { Style::new() }),
        tally.agreement_text().into(),
        Line::styled(real, alarm(tally.false_passes - tally.planted.false_passes)),
        Line::styled(planted, alarm(tally.planted.false_passes)),
        tally.false_rejections.to_string().into(),
        tally.no_answers.to_string().into(),
        tally.latency_text().into(),
        text::tokens(tally.tokens).into(),
        if has_trend { trend(tally, theme) } else { Line::default() },
    ]
}

/// A block for each recent item: full where it agreed, low where it did not.
fn trend(tally: &Tally, theme: &Theme) -> Line<'static> {
    let block = |agreed: &bool| {
        if *agreed { Span::styled("▇", theme.good) } else { Span::styled("▁", theme.bad) }
    };
    tally.trend.iter().map(block).collect()
}

fn progress(board: &Board, width: u16, theme: &Theme) -> Vec<Line<'static>> {
    let scores = &board.scores;
    let mut rows = Vec::new();
    let mut add = |label: &str, line: Line<'static>| {
        rows.extend(labelled(label, LABEL_WIDTH, line, width, theme))
    };
    if !scores.experts.is_empty() {
        add("panel", gauges(&scores.panel, &scores.bar, theme));
        add("", scores.panel.progress_text().into());
        add("", Line::styled(scores.panel.tally.bound_text(), theme.muted));
    }
    if !scores.jev.edition.is_empty() {
        add("jev", scores.jev.progress_text().into());
    }
    for taster in &board.tasters {
        // Most people have no key for Jev, which is no cause for alarm.
        let style = if taster.name == Judge::Jev.name() { theme.muted } else { theme.warn };
        if let Some(problem) = &taster.problem {
            let name = Span::styled(format!("{:1$} ", taster.name, LABEL_WIDTH - 1), theme.muted);
            rows.extend(hanging(name, Span::styled(problem.clone(), style), width));
        }
    }
    rows
}

fn gauges(candidate: &Candidate, needed: &Bar, theme: &Theme) -> Line<'static> {
    let gauge = |name: &str, has: usize, needs: usize| {
        let mut line = Line::from(format!("{name} "));
        let style = if has >= needs { theme.good } else { theme.info };
        line.extend(bar(has as f64 / needs as f64, 15, style, theme));
        line.push_span(format!(" {has}/{needs}"));
        line
    };
    let Tally { scored, known_wrong, .. } = candidate.tally;
    dotted(
        [
            gauge("items", scored, needed.items),
            gauge("known-wrong", known_wrong, needed.known_wrong),
        ],
        theme,
    )
}

fn draw_list(state: &State, canvas: &mut Canvas, area: Rect, board: &Board) {
    let (theme, tastings) = (canvas.theme, tastings(state));
    let legend = "✓ passes  ✗ objects  ? no answer  · not asked  … waiting";
    let inside = Border::new("Tastings").footer(legend).active(true).draw(canvas, area);
    if board.tastings.is_empty() {
        return Empty::new("Nothing tasted yet")
            .offer(Global::NewGoal, "new goal")
            .draw(canvas, inside);
    } else if tastings.is_empty() {
        return Empty::new("No item matches")
            .offer(Global::Back, "clear the filter")
            .draw(canvas, inside);
    }
    let tasters: Vec<&str> = board.scores.rows().skip(1).map(|(name, _)| name).collect();
    let mut columns = vec![Column::left("Item"), Column::left("Senior"), Column::left("Panel")];
    columns.extend(tasters.iter().map(|name| Column::left(name)));
    columns.extend([
        Column::left("Note"),
        Column::right("Run").optional(),
        Column::left("Repository").optional(),
    ]);
    let selection = &state.views.panel.selection;
    Table::new(columns).opens(Action::Open).draw(canvas, inside, selection, &tastings, |tasting| {
        let subject = &tasting.subject;
        let answer_of = |name: &&str| tasting.seats().find(|seat| seat.name == *name);
        let answers =
            tasters.iter().map(answer_of).map(|seat| seat.map(|it| sign(&it.answer, theme)));
        let mut cells: Vec<Line> = vec![subject.item.as_str().into()];
        cells.extend([tasting.senior_answer(), tasting.panel()].map(|it| sign(&it, theme).into()));
        cells.extend(answers.map(|sign| sign.unwrap_or_default().into()));
        let style = if tasting.is_false_pass() { theme.bad } else { theme.muted };
        let repository = disk::name_of(&subject.repo);
        cells.extend([
            Line::styled(tasting.remark(), style),
            Line::styled(subject.run.to_string(), theme.muted),
            Line::styled(repository, theme.muted),
        ]);
        cells
    });
}

fn draw_answers(canvas: &mut Canvas, area: Rect, tasting: Option<&Tasting>) {
    let inside = Border::new("Answers").draw(canvas, area);
    let details = tasting.map(Tasting::details).unwrap_or_default();
    let rows = details.lines().flat_map(|line| {
        let text = line.trim_start();
        hanging(" ".repeat(line.len() - text.len()), text, inside.width)
    });
    canvas.lines(inside, rows.collect::<Vec<_>>());
}
