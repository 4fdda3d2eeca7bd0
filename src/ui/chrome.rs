//! A whole frame: the top line, the view, its layers and the line of hints.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::action::{Action, Global};
use super::canvas::{Drawn, columns};
use super::keys::Binding;
use super::layers::Kind;
use super::link::Link;
use super::mark::Mark;
use super::widgets::{bands, hanging};
use super::{Canvas, State, VIEWS, notice, summons, update};

/// The most rows that banners take from the view.
const BANNER_ROWS: usize = 5;
const HINT_GAP: u16 = 2;

type Hint = (Action, Line<'static>);

/// Draws on `buffer`, whatever it held. The look has yet to finish it.
pub fn render(state: &State, area: Rect, buffer: &mut Buffer) -> Drawn {
    buffer.content.clear();
    buffer.resize(area);
    let (theme, keymap) = (state.theme(), &state.keymap);
    let mut canvas = Canvas { buffer, theme, keymap, now: state.now, drawn: Drawn::default() };
    draw(state, &mut canvas, area);
    canvas.drawn
}

fn draw(state: &State, canvas: &mut Canvas, area: Rect) {
    let screen = state.layers.iter().rposition(|opened| opened.layer.kind() == Kind::Screen);
    let banners =
        if screen.is_some() { Vec::new() } else { banners(state, area.width.saturating_sub(2)) };
    let banner_rows = banners.len().min(BANNER_ROWS) as u16;
    let [top, between, bottom] = bands(area, 1, 1);
    let [banner, body, _] = bands(between, banner_rows, 0);
    if let Some(screen) = screen {
        state.layers[screen].layer.draw(state, canvas, area);
    } else {
        draw_top(state, canvas, top);
        state.view().draw(state, canvas, body);
    }
    let notice = notice::rows(state, canvas, body.width);
    let clear = Rect { height: body.height.saturating_sub(notice.len() as u16), ..body };
    let band = Rect { y: clear.bottom(), height: body.height - clear.height, ..body };
    let above = &state.layers[screen.map_or(0, |screen| screen + 1)..];
    for opened in above.iter().filter(|opened| !opened.veiled) {
        let is_inline = opened.layer.kind() == Kind::Inline;
        if !is_inline {
            canvas.recede();
        }
        // A notice may lie over a view, but must hide nothing that a card asks.
        opened.layer.draw(state, canvas, if is_inline { body } else { clear });
    }
    if screen.is_none() {
        // Last, since a layer's hints can depend on how much of it was drawn.
        draw_hints(canvas, bottom, fitting_hints(state, bottom.width));
    }
    canvas.lines(banner.inner(Margin::new(1, 0)), banners);
    notice::draw(canvas, band, notice);
}

fn banners(state: &State, width: u16) -> Vec<Line<'static>> {
    let theme = state.theme();
    let down = match &state.server.link {
        Link::Down(why) => Some(format!("Not connected: {why}. Reconnecting when it is back.")),
        _ => None,
    };
    let troubles = down.or_else(|| state.server.trouble.clone()).into_iter();
    let troubles = troubles
        .flat_map(|text| hanging(Mark::Bad.span(theme), Span::styled(text, theme.bad), width));
    let banner = state.banner.iter().map(|text| Line::styled(text.clone(), theme.warn));
    banner.chain(troubles).collect()
}

fn draw_top(state: &State, canvas: &mut Canvas, row: Rect) {
    let theme = canvas.theme;
    let mut left = row.right().saturating_sub(1);
    for (index, view) in VIEWS.iter().enumerate().rev().filter(|(_, view)| view.is_on(state)) {
        let in_front = view.section() == state.view().section();
        let mut tab =
            Line::styled(view.title(), if in_front { theme.key.underlined() } else { theme.muted });
        let waiting = summons::needs(state).len();
        if index == 0 && (!in_front || state.visits.inside.is_some()) && waiting > 0 {
            tab.push_span(Span::styled(format!(" ◐ {waiting}"), theme.accent));
        }
        let width = columns(&tab);
        let Some(x) = left.checked_sub(width) else { break };
        canvas.line(Rect { x, width, ..row }, tab);
        canvas.on_click(Rect { x, width, ..row }, Global::Show(index));
        left = x.saturating_sub(2);
    }
    let mut place = Line::from(Span::styled(" kitchen ", theme.badge));
    place.push_span(match &state.location.root {
        Some(root) => Span::styled(format!(" {}", state.repo_name(root)), theme.strong),
        None => Span::styled(" no repository", theme.muted),
    });
    if let Some(head) = &state.head {
        let branch = head.branch.as_ref().map_or("detached", |branch| branch.as_str());
        let commit = head.commit.as_ref().map(|commit| format!("@{}", commit.short()));
        place.push_span(Span::styled(format!("  {branch}"), theme.muted));
        place.push_span(Span::styled(commit.unwrap_or_default(), theme.faint));
    }
    let room = Rect { width: left.min(columns(&place)), ..row };
    canvas.line(room, place);
    canvas.on_click(room, Global::SwitchRepository);
}

pub fn width_of(hints: &[Hint]) -> u16 {
    hints.iter().map(|(_, hint)| columns(hint) + HINT_GAP).sum()
}

pub fn fitting_hints(state: &State, width: u16) -> Vec<Hint> {
    let mut hints = hints(state);
    // The last two are how to get help or get out, so others give way to them.
    while width_of(&hints) > width && hints.len() > 2 {
        hints.remove(hints.len() - 3);
    }
    hints
}

pub fn draw_hints(canvas: &mut Canvas, row: Rect, hints: Vec<Hint>) {
    let mut x = row.x + 1;
    for (action, hint) in hints {
        let area = Rect::new(x, row.y, columns(&hint), 1).intersection(row);
        x += columns(&hint) + HINT_GAP;
        canvas.line(area, hint);
        canvas.on_click(area, action);
    }
}

/// The hints that apply now, the most needed first.
fn hints(state: &State) -> Vec<Hint> {
    let (theme, offers) = (state.theme(), state.offers());
    let hint = |binding: &Binding| {
        let (key, word) = (binding.keys.first()?, hint_word(state, binding, &offers)?);
        let spans = vec![
            Span::styled(key.to_string(), theme.key),
            Span::styled(format!(" {word}"), theme.muted),
        ];
        Some((binding.action, Line::from(spans)))
    };
    if state.layers.last().is_some_and(|top| top.veiled) {
        return Vec::new();
    }
    let mut hints: Vec<_> = update::active_bindings(state).into_iter().filter_map(hint).collect();
    hints.sort_by_key(|(action, _)| match action {
        Action::Global(Global::Back) => 0,
        Action::Global(Global::Approvals | Global::NextWaiting | Global::NewGoal) => 1,
        Action::Global(Global::Help | Global::Quit) => 4,
        Action::Global(_) => 3,
        _ => 2,
    });
    hints
}

fn hint_word(state: &State, binding: &Binding, offers: impl Fn(Action) -> bool) -> Option<String> {
    let (action, usual) = (binding.action, binding.hint.as_deref());
    if let Some(top) = state.layers.last() {
        return top.layer.hint(state, action, usual?);
    }
    let applies = match action {
        Action::Global(Global::Back) if !state.filter.text().is_empty() => {
            return Some(format!("clear /{}", crate::system::text::fit(state.filter.text(), 20)));
        }
        Action::Global(Global::Approvals) => !state.server.cards.is_empty(),
        Action::Global(Global::NextWaiting) => summons::has_visits(state),
        _ => usual.is_some() && offers(action),
    };
    usual.filter(|_| applies).map(str::to_owned)
}
