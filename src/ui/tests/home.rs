use crossterm::event::{KeyModifiers, MouseButton, MouseEvent, MouseEventKind};

use super::sample::{self, list_panes, pane};
use crate::model::protocol::{self, panes};
use crate::model::splits::{Rearrangement, Side, Splits};
use crate::model::{PaneId, PaneInfo, PaneInput, PaneState, Unseen};
use crate::ui::effect::Effect;
use crate::ui::link::Link;
use crate::ui::snapshot::{self, press, screen, settle};
use crate::ui::update::{Message, update};
use crate::ui::{State, home, screens};

/// Five stations, of which two fit on a page at 80x24.
fn line(waiting: &[u32]) -> Vec<PaneInfo> {
    let state = |id| if waiting.contains(&id) { PaneState::Waiting } else { PaneState::Idle };
    (1..=5).map(|id| pane(id, &format!("cook-{id}"), state(id))).collect()
}

fn open(waiting: &[u32]) -> State {
    let mut state = snapshot::state();
    list_panes(&mut state, line(waiting));
    settle(&mut state);
    state
}

fn tiles_after(state: &mut State, keys: &str) -> Vec<u32> {
    press(state, keys);
    state.drawn.panes.iter().map(|(id, _)| id.0).collect()
}

fn chosen_after(state: &mut State, keys: &str) -> String {
    press(state, keys);
    home::chosen(state).unwrap().name
}

#[test]
fn panes_tile_page_pin_and_zoom() {
    let state = &mut open(&[]);
    assert_eq!(tiles_after(state, ""), [1, 2]);
    assert_eq!(tiles_after(state, "]"), [3, 4]);
    assert_eq!(tiles_after(state, "[ ["), [5]);
    assert_eq!(tiles_after(state, "p 2"), [5, 2]);
    assert_eq!(tiles_after(state, "]"), [5, 3]);
    assert_eq!(tiles_after(state, "z"), [3]);
    assert_eq!(tiles_after(state, "ctrl+] 5 p 1"), [1, 2]);
}

#[test]
fn a_frame_waits_for_its_new_tiles_unless_it_shows_a_card() {
    let is_unfinished =
        |state: &State| screens::is_unfinished(state, &snapshot::render(state, 80, 24).1);
    let state = &mut sample::with_cards(vec![sample::plan_card(2)]);
    list_panes(state, line(&[])[..1].to_vec());
    assert!(is_unfinished(state));
    settle(state);
    assert!(!is_unfinished(state));
    press(state, "a");
    list_panes(state, line(&[]));
    assert!(!is_unfinished(state));
    state.layers.clear();
    assert!(is_unfinished(state));
}

#[test]
fn only_panes_on_the_screen_are_watched() {
    let state = &mut open(&[]);
    state.take_effects();
    let mut watched = |keys| -> Vec<Vec<PaneId>> {
        let watch = |effect| match effect {
            Effect::TellPanes(panes::Message::Watch(ids)) => Some(ids),
            _ => None,
        };
        press(state, keys).into_iter().filter_map(watch).collect()
    };
    assert!(watched("j k").is_empty());
    assert_eq!(watched("5"), [[PaneId(5)]]);
    assert_eq!(watched("tab"), [[]]);
}

#[test]
fn no_pane_is_watched_before_the_link_is_up() {
    let state = &mut open(&[]);
    update(state, Message::Link(Link::Connecting));
    state.take_effects();
    let is_watch = |effect: &Effect| matches!(effect, Effect::TellPanes(panes::Message::Watch(_)));
    assert!(!press(state, "5").iter().any(is_watch));
}

#[test]
fn stations_stay_put_and_one_key_goes_round_those_that_wait() {
    let state = &mut open(&[3, 5]);
    assert_eq!(tiles_after(state, ""), [1, 2]);
    assert_eq!(chosen_after(state, "end tab w"), "cook-3");
    assert_eq!(chosen_after(state, "w"), "cook-5");
    assert_eq!(chosen_after(state, "w"), "cook-3");
}

#[test]
fn a_runs_open_items_lead_the_stations_and_a_repository_is_named_once() {
    let mut state = sample::busy();
    let far = |id, name| PaneInfo { repo: Some("/blog".into()), ..pane(id, name, PaneState::Idle) };
    list_panes(&mut state, [line(&[]), vec![far(6, "blog-chef"), far(7, "porter")]].concat());
    assert_eq!(chosen_after(&mut state, "home"), "parse-dates");
    assert_eq!(chosen_after(&mut state, "4"), "cook-4");
    let screen = screen(&state, 200, 50);
    assert!(screen.contains(" blog-chef") && screen.contains(" 7 blog/porter"), "{screen}");
}

#[test]
fn the_choice_stays_with_its_station_when_another_starts_to_wait() {
    let state = &mut open(&[]);
    press(state, "2");
    list_panes(state, line(&[4]));
    assert_eq!(chosen_after(state, ""), "cook-2");
}

#[test]
fn the_filter_narrows_the_list_until_it_is_cleared() {
    let state = &mut open(&[]);
    assert_eq!(tiles_after(state, "/ K - 4 enter"), [4]);
    assert!(screen(state, 80, 24).contains("esc clear /K-4"));
    assert_eq!(tiles_after(state, "esc"), [1, 2]);
}

fn click_on(state: &mut State, text: &str) {
    let screen = screen(state, 80, 24);
    let place = |(row, line): (usize, &str)| Some((line[..line.find(text)?].chars().count(), row));
    let (column, row) = screen.lines().enumerate().find_map(place).unwrap();
    let (kind, modifiers) = (MouseEventKind::Down(MouseButton::Left), KeyModifiers::NONE);
    let input =
        PaneInput::Mouse(MouseEvent { kind, column: column as u16, row: row as u16, modifiers });
    update(state, Message::Input { input, burst: false });
    settle(state);
}

#[test]
fn the_mouse_reaches_rows_tabs_cards_and_hints() {
    let state = &mut sample::busy();
    settle(state);
    click_on(state, "log-format");
    assert_eq!(chosen_after(state, ""), "log-format");
    click_on(state, "merge");
    assert_eq!(state.layers.len(), 1);
    click_on(state, "Run");
    assert_eq!(state.view().title(), "Home", "what is under a card takes no clicks");
    click_on(state, "esc later");
    click_on(state, "Run");
    assert_eq!(state.view().title(), "Run");
}

#[test]
fn an_unseen_turn_is_listed_with_its_last_words() {
    let (mut panes, at) = (line(&[]), snapshot::now());
    let words = Some("Shall I push?".to_owned());
    panes[3].unseen = Some(Unseen { what: "done".to_owned(), words, at });
    let state = &mut open(&[]);
    list_panes(state, panes);
    let screen = screen(state, 80, 24);
    assert!(screen.contains("done  cook-4") && screen.contains("Shall I push?"), "{screen}");
    assert_eq!(chosen_after(state, "w"), "cook-4");
}

fn inside_after(state: &mut State, keys: &str) -> Option<u32> {
    press(state, keys);
    state.visits.inside.map(|id| id.0)
}

#[test]
fn keys_lead_from_pane_to_pane() {
    let state = &mut open(&[4]);
    assert_eq!(inside_after(state, "enter alt+J"), Some(2));
    assert_eq!(inside_after(state, "alt+K alt+K"), Some(5));
    assert_eq!(inside_after(state, "alt+L"), Some(1));
    assert_eq!(inside_after(state, "alt+W"), Some(4));
    assert_eq!(inside_after(state, "ctrl+]"), None);
    assert!(state.layers.is_empty());
}

#[test]
fn stations_that_are_split_share_the_screen_and_get_their_tiles_sizes() {
    let (state, mut splits) = (&mut open(&[]), Splits::default());
    splits.apply(Rearrangement::Join { station: 4, host: 1, side: Side::Beside });
    splits.apply(Rearrangement::Shift { station: 4, side: Side::Beside, by: 25 });
    sample::hear(state, protocol::Event::Splits(splits));
    let width = |effect| match effect {
        Effect::TellPanes(panes::Message::Resize(id, size)) => Some((id.0, size.columns())),
        _ => None,
    };
    let widths: Vec<_> = press(state, "enter").into_iter().filter_map(width).collect();
    assert_eq!(widths, [(1, 56), (4, 16)]);
}
