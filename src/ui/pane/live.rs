//! A pane that has the keyboard, in its tile or at full screen.

use crossterm::cursor::SetCursorStyle;
use crossterm::event::{KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};

use super::history::{self, Opening};
use super::{Action, ScreenView, Tiling, bar, visits};
use crate::model::protocol::panes::Message;
use crate::model::splits::{Rearrangement, Side};
use crate::model::{PaneId, PaneInfo, PaneInput, PaneKind, PaneSize, PaneState, Screen};
use crate::system::text;
use crate::ui::action;
use crate::ui::effect::Effect;
use crate::ui::home::{self, Station};
use crate::ui::layers::{Fate, Kind, Layer};
use crate::ui::link::Link;
use crate::ui::terminal::Cursor;
use crate::ui::widgets::dotted;
use crate::ui::{Canvas, State, stations, summons};

/// How many percentage points one key moves a border.
const BORDER_STEP: i16 = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    Tile,
    FullScreen,
}

pub fn enter(state: &mut State, pane: PaneInfo, extent: Extent) {
    let is_listed = state.server.panes.iter().any(|listed| listed.id == pane.id);
    let presence = if is_listed { Presence::Listed } else { Presence::Expected };
    // A job's pane keeps the size that its log was written for, which few tiles could show.
    let extent = if pane.kind == PaneKind::Station { extent } else { Extent::FullScreen };
    if !state.attached {
        home::choose_pane(state, pane.id);
    }
    let mut live =
        Live { pane, extent, is_alone: state.attached, presence, pressed: None, sizes: Vec::new() };
    live.take_over(state);
    state.open(live);
}

/// Enters a pane that is all there is to show. With no bar to name the keys, a notice does.
pub fn attach(state: &mut State, pane: PaneInfo) {
    let [leave, history] = [Action::Leave, Action::History].map(|it| state.keymap.label(it.into()));
    state.say(format!("{leave} leaves, and {history} scrolls back."));
    enter(state, pane, Extent::FullScreen);
}

struct Live {
    /// As last listed.
    pane: PaneInfo,
    extent: Extent,
    /// Whether it is all that there is, as under `kitchen attach`.
    is_alone: bool,
    presence: Presence,
    /// Where the left button went down, in case a drag follows.
    pressed: Option<MouseEvent>,
    /// What the server was last told of this pane, and of those that are split with it.
    sizes: Vec<(PaneId, PaneSize)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Presence {
    /// The reply that opened it can overtake the list.
    Expected,
    Listed,
    /// The server is being replaced, and the next one will give the pane another id.
    Away,
    /// It stays in front, since keys meant for its program must not become the dashboard's.
    Gone(&'static str),
}

impl Live {
    fn is_gone(&self) -> bool {
        matches!(self.presence, Presence::Gone(_) | Presence::Away)
    }

    fn takes_input(&self) -> bool {
        self.pane.kind == PaneKind::Station && self.pane.state.is_live() && !self.is_gone()
    }

    /// `kitchen attach` gives the program every row, for as long as it runs.
    fn has_bar(&self, state: &State) -> bool {
        !state.attached || !self.takes_input()
    }

    fn full_room(&self, state: &State, area: Rect) -> Rect {
        if self.has_bar(state) { bar::split(area)[0] } else { area }
    }

    /// Where the program's screen is. A tile has no place until it has been drawn.
    fn room(&self, state: &State) -> Rect {
        match self.extent {
            Extent::FullScreen => self.full_room(state, state.area),
            Extent::Tile => place_of(&state.drawn.panes, self.pane.id).unwrap_or_default(),
        }
    }

    /// Gives the program its room's size, and those that are split with it theirs.
    fn fit(&mut self, state: &mut State) {
        let mut rooms = vec![(self.pane.id, self.room(state))];
        if self.extent == Extent::Tile {
            let split = self.pane.number.and_then(|number| state.server.splits.around(number));
            let numbers = split.map(|split| split.stations()).unwrap_or_default();
            let mates = state.server.panes.iter().filter(|pane| {
                pane.id != self.pane.id && pane.number.is_some_and(|it| numbers.contains(&it))
            });
            rooms
                .extend(mates.filter_map(|it| Some((it.id, place_of(&state.drawn.panes, it.id)?))));
        }
        rooms.retain(|(_, room)| self.takes_input() && !room.is_empty());
        let sizes: Vec<_> = rooms.into_iter().map(|(id, room)| (id, size_of(room))).collect();
        for &(id, size) in sizes.iter().filter(|size| !self.sizes.contains(size)) {
            state.tell_panes(Message::Resize(id, size));
        }
        self.sizes = sizes;
    }

    fn screen<'s>(&self, state: &'s State) -> Option<&'s Screen> {
        state.server.screens.get(&self.pane.id).filter(|_| !self.is_gone())
    }

    /// The first of the screen's rows that is in view.
    fn top(&self, state: &State) -> u16 {
        let height = self.room(state).height;
        self.screen(state).map_or(0, |screen| ScreenView(screen).top(height))
    }

    fn take_over(&mut self, state: &mut State) {
        state.visits.arrive(self.pane.id);
        self.sizes.clear();
        self.resized(state);
        self.focus(state, true);
    }

    /// Even a program that has ended is seen by being entered.
    fn focus(&self, state: &mut State, gained: bool) {
        if !self.is_gone() {
            state.tell_panes(Message::Input(self.pane.id, PaneInput::Focus(gained)));
        }
    }

    fn leave(&self, state: &mut State) -> Fate {
        self.focus(state, false);
        state.visits.inside = None;
        Fate::Close
    }

    fn go_to(&self, state: &mut State, pane: PaneInfo, extent: Extent) -> Fate {
        let fate = self.leave(state);
        enter(state, pane, extent);
        fate
    }

    fn tile(&mut self, state: &mut State, key: Tiling) -> Fate {
        let (side, by) = match key {
            Tiling::Next | Tiling::Previous | Tiling::Last | Tiling::Waiting => {
                let next = visits::destination(state, &self.pane, key);
                return next.map_or(Fate::Stay, |next| self.go_to(state, next, self.extent));
            }
            Tiling::Zoom => {
                let other =
                    if self.extent == Extent::Tile { Extent::FullScreen } else { Extent::Tile };
                return self.go_to(state, self.pane.clone(), other);
            }
            Tiling::SplitBeside => (Side::Beside, None),
            Tiling::SplitBelow => (Side::Below, None),
            Tiling::BorderLeft => (Side::Beside, Some(-BORDER_STEP)),
            Tiling::BorderRight => (Side::Beside, Some(BORDER_STEP)),
            Tiling::BorderUp => (Side::Below, Some(-BORDER_STEP)),
            Tiling::BorderDown => (Side::Below, Some(BORDER_STEP)),
        };
        match (self.pane.number, by) {
            (None, _) => {}
            (Some(station), Some(by)) => {
                stations::rearrange(state, Rearrangement::Shift { station, side, by })
            }
            (Some(host), None) => {
                let fate = self.leave(state);
                stations::split(state, host, side);
                return fate;
            }
        }
        Fate::Stay
    }

    /// A shell that the person has just ended leaves nothing behind, as in any terminal.
    fn close_shell(&self, state: &mut State) -> Fate {
        let split = self.pane.number.and_then(|number| state.server.splits.around(number));
        let mate =
            split.into_iter().flat_map(|it| it.stations()).find(|it| Some(*it) != self.pane.number);
        let mate =
            state.server.panes.iter().find(|pane| mate.is_some() && pane.number == mate).cloned();
        stations::close(state, &self.pane);
        match mate {
            Some(mate) => self.go_to(state, mate, Extent::Tile),
            None => self.leave(state),
        }
    }

    fn send(&self, state: &mut State, input: PaneInput) {
        if self.takes_input() {
            state.tell_panes(Message::Input(self.pane.id, input));
        }
    }

    /// Of several terminals on one pane, the one last typed in sets its size.
    fn type_in(&mut self, state: &mut State, input: PaneInput) {
        if self.screen(state).is_some_and(|screen| screen.size != size_of(self.room(state))) {
            self.sizes.clear();
            self.resized(state);
        }
        self.send(state, input);
    }

    /// Opens the history, given how many rows there are from the first in view to the last.
    fn look_back(&self, state: &mut State, opening: impl FnOnce(usize) -> Opening) {
        if let Some(screen) = self.screen(state) {
            let in_view = screen.rows.len() - usize::from(self.top(state));
            history::ask(state, &self.pane, opening(in_view));
        }
    }

    /// The station whose tile a press lies on, if that is not this one.
    fn pressed_on(&self, state: &State, mouse: MouseEvent) -> Option<PaneInfo> {
        let at = Position::new(mouse.column, mouse.row);
        let (id, _) =
            state.drawn.panes.iter().find(|(id, room)| *id != self.pane.id && room.contains(at))?;
        state
            .server
            .panes
            .iter()
            .find(|pane| pane.id == *id && pane.kind == PaneKind::Station)
            .cloned()
    }

    fn point(&mut self, state: &mut State, mouse: MouseEvent) -> Fate {
        let room = self.room(state);
        let is_inside = room.contains(Position::new(mouse.column, mouse.row));
        match mouse.kind {
            MouseEventKind::Down(_) if !is_inside => {
                let other = self.pressed_on(state, mouse);
                return other.map_or(Fate::Stay, |other| self.go_to(state, other, Extent::Tile));
            }
            // A drag may run out of the room, and the program must still hear of its end.
            MouseEventKind::Drag(_) | MouseEventKind::Up(_) => self.point_in(state, mouse, room),
            _ if is_inside => self.point_in(state, mouse, room),
            _ => {}
        }
        Fate::Stay
    }

    fn point_in(&mut self, state: &mut State, mouse: MouseEvent, room: Rect) {
        let wants = self.screen(state).map(|screen| screen.wants).unwrap_or_default();
        let is_ours = mouse.modifiers.contains(KeyModifiers::SHIFT) || !self.takes_input();
        let is_wheel = matches!(mouse.kind, MouseEventKind::ScrollUp | MouseEventKind::ScrollDown);
        if !is_ours && (wants.mouse || (wants.alternate_screen && is_wheel)) {
            let column = mouse.column.saturating_sub(room.x).min(room.width.saturating_sub(1));
            let row = mouse.row.saturating_sub(room.y).min(room.height.saturating_sub(1))
                + self.top(state);
            return self.send(state, PaneInput::Mouse(MouseEvent { column, row, ..mouse }));
        }
        let gesture = match (mouse.kind, self.pressed.take()) {
            (MouseEventKind::Down(MouseButton::Left), _) => return self.pressed = Some(mouse),
            (MouseEventKind::Drag(MouseButton::Left), Some(press)) => vec![press, mouse],
            (MouseEventKind::ScrollUp, _) => vec![mouse],
            _ => return,
        };
        let tile = (self.extent == Extent::Tile).then_some(room);
        self.look_back(state, |in_view| Opening::Glance { in_view, gesture, tile });
    }

    fn status(&self, state: &State, canvas: &mut Canvas) -> Line<'static> {
        let theme = canvas.theme;
        let station = Station::of_pane(&self.pane);
        let name = station.label(theme).patch_style(theme.strong);
        let doing = match self.presence {
            Presence::Gone(why) => Span::styled(why, theme.bad),
            _ if station.is_waiting() => {
                Span::styled(format!("waiting {}", canvas.age(self.pane.since)), theme.accent)
            }
            _ if self.pane.kind != PaneKind::Station => Span::styled("takes no keys", theme.muted),
            _ => Span::styled(station.status.clone(), theme.muted),
        };
        let others = summons::needs(state).len().saturating_sub(station.is_waiting().into());
        let others = (others > 0).then(|| format!("◐ {} waiting", text::plural(others, "other")));
        let others = others.map(|text| Line::styled(text, theme.accent));
        let facts = station.facts.into_iter().map(|fact| Line::styled(fact, theme.muted));
        dotted([name, doing.into()].into_iter().chain(others).chain(facts), theme)
    }
}

impl Layer for Live {
    fn sections(&self) -> &'static [&'static str] {
        if self.is_alone { &["pane"] } else { &["tile", "pane"] }
    }

    fn draw(&self, state: &State, canvas: &mut Canvas, area: Rect) {
        if self.extent == Extent::Tile {
            // The home view has drawn it.
            let room = place_of(&canvas.drawn.panes, self.pane.id).filter(|_| self.takes_input());
            canvas.drawn.cursor =
                self.screen(state).zip(room).and_then(|(it, room)| cursor(it, room));
            return;
        }
        let room = self.full_room(state, area);
        if !self.is_gone() {
            canvas.drawn.panes.push((self.pane.id, room));
        }
        if let Some(screen) = self.screen(state) {
            ScreenView(screen).draw(canvas, room);
            canvas.drawn.cursor = cursor(screen, room).filter(|_| self.takes_input());
        }
        if self.has_bar(state) {
            let status = self.status(state, canvas);
            bar::draw(state, canvas, bar::split(area)[1], status);
        }
    }

    fn act(&mut self, state: &mut State, action: action::Action) -> Fate {
        match action {
            action::Action::Tile(key) => self.tile(state, key),
            action::Action::Pane(Action::History) => {
                self.look_back(state, |in_view| Opening::PageAbove { in_view });
                Fate::Stay
            }
            _ => {
                if state.attached {
                    state.ask_for(Effect::Quit);
                }
                state.visits.just_left = Some((self.pane.id, self.extent));
                self.leave(state)
            }
        }
    }

    fn take(&mut self, state: &mut State, input: PaneInput) -> Fate {
        match input {
            PaneInput::Focus(true) => self.take_over(state),
            PaneInput::Focus(false) => self.focus(state, false),
            PaneInput::Mouse(mouse) => return self.point(state, mouse),
            typed => self.type_in(state, typed),
        }
        Fate::Stay
    }

    fn resized(&mut self, state: &mut State) {
        // A tile's size is not known until it has been drawn again.
        if self.extent == Extent::FullScreen {
            self.fit(state);
        }
    }

    fn drawn(&mut self, state: &mut State) {
        self.fit(state);
    }

    fn synced(&mut self, state: &mut State) -> Fate {
        let is_this = |pane: &&PaneInfo| match self.presence {
            // It may have been renamed meanwhile.
            Presence::Away if self.pane.number.is_some() => pane.number == self.pane.number,
            Presence::Away => pane.name == self.pane.name,
            _ => pane.id == self.pane.id,
        };
        let listed = state.server.panes.iter().find(is_this).cloned();
        let was = (self.presence, self.takes_input());
        self.presence = match (self.presence, &state.server.link, listed) {
            (gone @ Presence::Gone(_), ..) => gone,
            (_, Link::Down(_), _) => Presence::Gone("the server is gone"),
            (Presence::Listed | Presence::Away, Link::Connecting, _) => Presence::Away,
            (Presence::Listed, _, None) => Presence::Gone("closed"),
            (waiting, _, None) => waiting,
            (.., Some(pane)) => {
                self.pane = pane;
                Presence::Listed
            }
        };
        match (was, self.presence) {
            (_, Presence::Gone(_)) if state.attached => state.ask_for(Effect::Quit),
            // With its tile gone, only the bar can say what became of it.
            (_, Presence::Gone(_)) => self.extent = Extent::FullScreen,
            ((Presence::Away, _), Presence::Listed) => {
                return self.go_to(state, self.pane.clone(), self.extent);
            }
            ((_, true), _)
                if self.pane.is_shell
                    && self.pane.state == PaneState::Exited
                    && !state.attached =>
            {
                return self.close_shell(state);
            }
            _ => {}
        }
        Fate::Stay
    }

    fn hint(&self, state: &State, action: action::Action, usual: &str) -> Option<String> {
        let applies = match action {
            action::Action::Tile(key @ (Tiling::Next | Tiling::Waiting)) => {
                visits::destination(state, &self.pane, key).is_some()
            }
            action::Action::Tile(_) => self.pane.number.is_some(),
            _ => true,
        };
        applies.then(|| usual.to_owned())
    }

    fn kind(&self) -> Kind {
        if self.extent == Extent::Tile { Kind::Inline } else { Kind::Screen }
    }
}

fn place_of(drawn: &[(PaneId, Rect)], pane: PaneId) -> Option<Rect> {
    drawn.iter().find(|(id, _)| *id == pane).map(|(_, room)| *room)
}

fn size_of(room: Rect) -> PaneSize {
    PaneSize::new(room.width, room.height)
}

fn cursor(screen: &Screen, room: Rect) -> Option<Cursor> {
    let row = screen.cursor.row.checked_sub(ScreenView(screen).top(room.height))?;
    let at = Position::new(room.x + screen.cursor.column, room.y + row);
    let shape = match screen.cursor.shape {
        1 => SetCursorStyle::BlinkingBlock,
        2 => SetCursorStyle::SteadyBlock,
        3 => SetCursorStyle::BlinkingUnderScore,
        4 => SetCursorStyle::SteadyUnderScore,
        5 => SetCursorStyle::BlinkingBar,
        6 => SetCursorStyle::SteadyBar,
        _ => SetCursorStyle::DefaultUserShape,
    };
    (screen.cursor.visible && room.contains(at)).then_some(Cursor { at, shape })
}
