use std::sync::Arc;

use chrono::TimeDelta;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ratatui::style::{Color, Modifier};

use super::sample::{self, hear, list_panes, pane, with_cards};
use crate::model::PaneState;
use crate::model::config::dashboard::Dashboard;
use crate::model::event::{EventKind, News};
use crate::model::protocol::Event;
use crate::ui::effect::Effect;
use crate::ui::keys::Keymap;
use crate::ui::look::Look;
use crate::ui::snapshot::{self, now, press, screen, settle};
use crate::ui::{State, VIEWS};

fn emitted(state: &mut State) -> String {
    let sequence = |effect| match effect {
        Effect::Emit(sequence) => Some(sequence),
        _ => None,
    };
    state.take_effects().into_iter().filter_map(sequence).collect()
}

#[test]
fn only_what_newly_waits_calls_the_person() {
    let state = &mut with_cards(vec![sample::merge_card(2)]);
    list_panes(state, vec![]);
    assert_eq!(emitted(state), "\x1b]2;(1) kitchen: app\x1b\\");
    let news = News::new(EventKind::StationWaiting, "chef: run\x07 it?\x1b]0;".to_owned(), None);
    hear(state, Event::News(news.clone().into()));
    assert_eq!(emitted(state), "\x07\x1b]9;kitchen: chef: run␇ it?␛]0;\x1b\\");
    hear(state, Event::News(News { calls: false, ..news }.into()));
    assert_eq!(emitted(state), "");
}

#[test]
fn each_way_of_calling_can_be_turned_off() {
    let state = &mut with_cards(vec![]);
    let config = toml::from_str("[notify]\nbell = false\nosc9 = false\ntitle = false").unwrap();
    state.location.config = Arc::new(config);
    state.take_effects();
    hear(state, Event::Cards(vec![sample::merge_card(2)]));
    hear(state, Event::News(News::new(EventKind::Card, "merge".to_owned(), None).into()));
    assert_eq!(emitted(state), "");
}

#[test]
fn a_timer_is_set_only_while_an_age_is_on_the_screen() {
    let state = &mut with_cards(vec![]);
    list_panes(state, vec![pane(1, "chef", PaneState::Working)]);
    settle(state);
    assert_eq!(state.drawn.stale_at, None);
    hear(state, Event::Cards(vec![sample::merge_card(2)]));
    settle(state);
    assert_eq!(state.drawn.stale_at, Some(now() + TimeDelta::minutes(1)));
}

#[test]
fn hints_and_help_follow_a_rebound_key() {
    let state = &mut snapshot::state();
    state.keymap = Keymap::load(&toml::from_str("global.new_goal = 'ctrl+g'").unwrap()).unwrap();
    assert!(screen(state, 80, 24).lines().last().unwrap().contains("ctrl+g new goal"));
    press(state, "g ?");
    let help = screen(state, 200, 50);
    assert!(
        help.lines().any(|line| line.contains("ctrl+g") && line.contains("New goal")),
        "{help}"
    );
}

#[test]
fn ascii_mode_has_a_stand_in_for_every_symbol() {
    let mut state = sample::busy();
    let settings = Dashboard { ascii: true, ..Dashboard::default() };
    let plain = Look::load(&settings, &state.location.home, &state.location.env).unwrap();
    for keys in ["", "a", "esc ?", "esc"].into_iter().chain(VIEWS.iter().map(|_| "tab")) {
        press(&mut state, keys);
        let usual = screen(&state, 120, 30);
        let look = std::mem::replace(&mut state.look, plain.clone());
        let ascii = screen(&state, 120, 30);
        assert!(ascii.is_ascii());
        assert_eq!(ascii.matches('?').count(), usual.matches('?').count(), "{ascii}");
        state.look = look;
    }
}

#[test]
fn no_color_leaves_attributes_alone() {
    let mut state = sample::busy();
    state.look = Look::plain(&state.location.env.clone().with("NO_COLOR", "1"));
    let (frame, _) = crate::ui::snapshot::render(&state, 80, 24);
    assert!(frame.content.iter().all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset)));
    assert!(frame[(1, 0)].modifier.contains(Modifier::REVERSED));
}

fn any_key() -> impl Strategy<Value = &'static str> {
    let keys = "a g w tab tab / : ? esc esc enter j k end z p ] [ d e r x y n t o 3 日 backspace";
    prop::sample::select(keys.split(' ').collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 10, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_keys_at_no_size_panic(steps in prop::collection::vec((any_key(), 1..70u16, 1..12u16), 20)) {
        let state = &mut sample::busy();
        hear(state, Event::Cards(vec![sample::plan_card(3), sample::merge_card(2), sample::facts_card()]));
        for (key, columns, rows) in steps {
            press(state, key);
            let (frame, _) = crate::ui::snapshot::render(state, columns, rows);
            prop_assert!(frame.content.iter().all(|cell| !cell.symbol().contains(char::is_control)));
        }
    }
}
