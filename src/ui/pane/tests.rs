use base64::Engine;
use crossterm::event::{KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ratatui::buffer::{Buffer, CellWidth};
use ratatui::layout::Rect;

use super::ScreenView;
use crate::model::protocol::{self, panes};
use crate::model::{PaneId, PaneInput, PaneSize, PaneState, Screen};
use crate::stations::pane::tests::hostile;
use crate::stations::pane::{Emulator, Settings};
use crate::ui::effect::Effect;
use crate::ui::snapshot::{self, press, screen, settle};
use crate::ui::tests::sample::{hear, list_panes, pane};
use crate::ui::update::{Message, update};
use crate::ui::{Canvas, State};

const CHEF: PaneId = PaneId(1);

/// The dashboard inside the station `chef`, which has printed `output`.
fn inside(output: &str) -> (State, Emulator) {
    let mut emulator = Emulator::new(PaneSize::new(80, 23), Settings::default());
    emulator.feed(output.as_bytes());
    let mut state = snapshot::state();
    list_panes(&mut state, vec![pane(1, "chef", PaneState::Idle)]);
    press(&mut state, "z");
    let frame = emulator.screen().changes_from(&Screen::default()).unwrap();
    hear(&mut state, protocol::Event::Pane(panes::Event::Frames(vec![(CHEF, frame)])));
    state.take_effects();
    (state, emulator)
}

fn send_history(state: &mut State, emulator: &Emulator) {
    hear(state, protocol::Event::Pane(panes::Event::History(CHEF, emulator.history())));
    settle(state);
}

fn reading(output: &str) -> State {
    let (mut state, emulator) = inside(output);
    press(&mut state, "alt+pageup");
    send_history(&mut state, &emulator);
    state
}

fn orders(count: usize) -> String {
    (1..=count).map(|number| format!("order {number} is up\r\n")).collect()
}

fn told(effects: Vec<Effect>) -> Vec<panes::Message> {
    let message = |effect| match effect {
        Effect::TellPanes(panes::Message::Watch(_)) => None,
        Effect::TellPanes(message) => Some(message),
        _ => None,
    };
    effects.into_iter().filter_map(message).collect()
}

fn copied(effects: Vec<Effect>) -> String {
    let text = |effect| match effect {
        Effect::Emit(it) => Some(it.strip_prefix("\x1b]52;c;")?.strip_suffix("\x1b\\")?.to_owned()),
        _ => None,
    };
    let encoded = effects.into_iter().find_map(text).expect("nothing was copied");
    String::from_utf8(base64::engine::general_purpose::STANDARD.decode(encoded).unwrap()).unwrap()
}

fn point(state: &mut State, kind: MouseEventKind, column: u16, row: u16) {
    let input = PaneInput::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE });
    update(state, Message::Input { input, burst: false });
}

fn drawn(area: Rect, draw: impl FnOnce(&mut Canvas)) -> Buffer {
    let (state, mut buffer) = (snapshot::state(), Buffer::empty(area));
    let (theme, keymap, now) = (state.theme(), &state.keymap, state.now);
    draw(&mut Canvas { buffer: &mut buffer, theme, keymap, now, drawn: Default::default() });
    buffer
}

/// A tile of 8x2 on a screen of 20x10.
fn preview(output: &str) -> String {
    let mut emulator = Emulator::new(PaneSize::new(20, 10), Settings::default());
    emulator.feed(output.as_bytes());
    let tile = Rect::new(0, 0, 8, 2);
    snapshot::text_of(&drawn(tile, |canvas| ScreenView(&emulator.screen()).preview(canvas, tile)))
}

#[test]
fn a_preview_shows_the_latest_lines_whole() {
    assert_eq!(preview("1\r\n2\r\nabcdefg構 end\r\n"), "abcdefg\n構 end");
    assert_eq!(preview("╭──────────────────╮\r\n│ > hi             │"), "╭──────╮\n│ > hi │");
}

#[test]
fn a_preview_follows_the_cursor_of_an_editor() {
    assert_eq!(preview("1\r\n2\x1b[10Hbar\x1b[H"), "1\n2");
}

#[test]
fn a_search_is_a_regular_expression_or_else_its_own_text() {
    let mut state = reading(&(orders(30) + "f(x\r\n"));
    press(&mut state, r"/ ^ o . * 2 \ d space enter");
    assert!(screen(&state, 80, 24).contains("match 10/10"));
    press(&mut state, "/ f ( enter");
    assert!(screen(&state, 80, 24).contains("match 1/1"));
}

#[test]
fn a_pane_and_its_history_fill_the_screen() {
    assert_screens!("pane", &inside(&orders(3)).0);
    let mut state = reading(&orders(100));
    press(&mut state, "/ r space 4 enter");
    assert_screens!("history", &state);
}

#[test]
fn only_entering_a_pane_resizes_it() {
    let mut state = snapshot::state();
    list_panes(&mut state, vec![pane(1, "chef", PaneState::Idle)]);
    assert_eq!(told(press(&mut state, "p p")), []);
    let focus = |gained| panes::Message::Input(CHEF, PaneInput::Focus(gained));
    let resize = panes::Message::Resize(CHEF, PaneSize::new(80, 23));
    assert_eq!(told(press(&mut state, "z")), [resize, focus(true)]);
    assert_eq!(told(press(&mut state, "ctrl+]")), [focus(false)]);
    let resize = panes::Message::Resize(CHEF, PaneSize::new(76, 20));
    assert_eq!(told(press(&mut state, "enter")), [focus(true), resize]);
}

#[test]
fn attaching_says_how_to_leave() {
    let mut state = snapshot::state();
    state.attached = true;
    super::attach(&mut state, pane(1, "chef", PaneState::Idle));
    let shown = screen(&state, 80, 24);
    assert!(shown.contains("ctrl+] leaves, and alt+pageup scrolls back."), "{shown}");
}

#[test]
fn the_leave_key_twice_reaches_the_program() {
    let (mut state, _) = inside("");
    let key = panes::Message::Input(CHEF, snapshot::key("ctrl+]"));
    assert_eq!(told(press(&mut state, "ctrl+] ctrl+]")).last(), Some(&key));
    assert!(!told(press(&mut state, "ctrl+] j ctrl+]")).contains(&key));
}

#[test]
fn what_is_typed_while_a_station_opens_goes_to_it() {
    let mut state = snapshot::state();
    crate::ui::stations::reopen(&mut state, pane(1, "chef", PaneState::Stopped));
    let Ok([Effect::Request(_, then)]) = <[_; 1]>::try_from(
        press(&mut state, "q")
            .into_iter()
            .filter(|it| !matches!(it, Effect::Emit(_)))
            .collect::<Vec<_>>(),
    ) else {
        panic!("the key did something");
    };
    then(&mut state, Ok(serde_json::to_value(pane(1, "chef", PaneState::Idle)).unwrap()));
    assert_eq!(
        told(state.take_effects()).last(),
        Some(&panes::Message::Input(CHEF, snapshot::key("q")))
    );
}

#[test]
fn the_dashboards_own_keys_go_to_the_program() {
    let (mut state, _) = inside("");
    let keys = [KeyCode::Esc, KeyCode::Char('q'), KeyCode::Tab];
    let expected = keys.map(|key| panes::Message::Input(CHEF, PaneInput::Key(key.into())));
    assert_eq!(told(press(&mut state, "esc q tab")), expected);
}

#[test]
fn keys_meant_for_a_pane_that_closed_do_nothing() {
    let (mut state, _) = inside("");
    list_panes(&mut state, Vec::new());
    assert!(press(&mut state, "q").iter().all(|effect| !matches!(effect, Effect::Quit)));
    assert!(screen(&state, 80, 24).contains("closed"));
}

#[test]
fn a_search_finds_words_that_a_rows_end_split_and_copies_the_whole_line() {
    let line = format!("{}saffron threads", "-".repeat(77));
    let mut state = reading(&format!("{line}\r\n{}", orders(100)));
    press(&mut state, "/ s a f f r o n enter");
    assert!(screen(&state, 80, 24).contains("match 1/1"));
    assert_eq!(copied(press(&mut state, "y")), line);
}

#[test]
fn a_selection_survives_a_change_of_width() {
    let mut state = reading("one 構 three\r\nfour five\r\n");
    press(&mut state, "g w v j");
    update(&mut state, Message::Resized(Rect::new(0, 0, 5, 24)));
    assert_eq!(copied(press(&mut state, "e y")), "構 three\nfour five");
}

#[test]
fn a_drag_copies_unless_the_program_takes_the_mouse() {
    let drag = |state: &mut State| {
        point(state, MouseEventKind::Down(MouseButton::Left), 6, 0);
        point(state, MouseEventKind::Drag(MouseButton::Left), 4, 1);
        point(state, MouseEventKind::Up(MouseButton::Left), 4, 1);
    };
    let (mut state, emulator) = inside(&orders(3));
    drag(&mut state);
    send_history(&mut state, &emulator);
    assert_eq!(copied(state.take_effects()), "1 is up\norder");
    let (mut state, _) = inside("\x1b[?1002h");
    drag(&mut state);
    let is_mouse = |it: &_| matches!(it, panes::Message::Input(_, PaneInput::Mouse(_)));
    assert_eq!(told(state.take_effects()).iter().filter(|it| is_mouse(it)).count(), 3);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// The outer terminal is sent these cells' text, and nothing else of the program's.
    #[test]
    fn output_reaches_the_terminal_as_text_within_its_tile(size in hostile::size(), output in hostile::output()) {
        let mut emulator = Emulator::new(size, Settings::default());
        emulator.feed(&output);
        let tile = Rect::new(2, 1, 10, 5);
        let buffer = drawn(Rect::new(0, 0, 14, 7), |canvas| ScreenView(&emulator.screen()).preview(canvas, tile));
        for at in buffer.area.positions() {
            let symbol = buffer[at].symbol();
            prop_assert!(!symbol.contains(|c: char| c.is_control() || c == '\u{202e}'), "{symbol:?}");
            let fits = tile.contains(at) && at.x + buffer[at].cell_width() <= tile.right();
            prop_assert!(fits || symbol == " ", "{symbol:?} at {at}");
        }
    }

    #[test]
    fn no_keys_break_the_reader(
        output in hostile::output(),
        keys in "((h|l|j|k|b|w|e|0|\\$|g|G|v|V|n|N|pageup|pagedown|/ a enter) ){12}",
        width in 1..30u16,
    ) {
        let mut state = reading(&String::from_utf8_lossy(&output));
        update(&mut state, Message::Resized(Rect::new(0, 0, width, 4)));
        for key in keys.split_whitespace() {
            update(&mut state, Message::Input { input: snapshot::key(key), burst: false });
        }
        prop_assert!(screen(&state, 80, 24).contains("chef · history"));
    }
}
