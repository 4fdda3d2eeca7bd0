//! Text that is copied in runs, and history that is kept outside the grid, must read and rewrap as
//! if the grid had done it all.

use alacritty_terminal::Term;
use alacritty_terminal::event::VoidListener;
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::Line;
use alacritty_terminal::term::Config;
use alacritty_terminal::vte::ansi::Processor;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::model::{PaneSize, Row};
use crate::stations::pane::emulator::Extent;
use crate::stations::pane::{Emulator, Settings, rows};

/// Every way to scroll or to forget, among text that kitchen leaves to the grid as it comes.
fn output() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        8 => "([a-z ]|構|e\u{301}|\tx){1,30}",
        6 => "\r\n|\x1bE",
        4 => "\x1b\\[(0|1|3|4|7|(3|9)[0-7]|38;5;[0-9]{1,2}|38;2;[0-9];4;255)m",
        2 => "\r\x1b\\[(44|48;2;1;2;3)ma(\x1b\\[K)?\x1b\\[49m",
        2 => "(\x1b\\[2S|\x1b\\[2J|\x1b7\x1b\\[H\x1b\\[2M\x1b8)\r",
        // What a run of text can meet on its way along a row.
        3 => "(\r|\x08|\x1b\\[[1-9][ADG]|\x1b\\[4[hl]|\x1b\\[\\?7[hl]|\x1b\\([0B])[a-z]{1,9}",
        1 => "[a-z]{250,300}",
        1 => "\x1b\\[\\?1049[hl]",
        1 => "(\x1b\\[3J|\x1bc){0,1}",
    ];
    prop::collection::vec(piece, 0..30).prop_map(|pieces| pieces.concat())
}

fn all_rows(term: &Term<VoidListener>) -> Vec<Row> {
    let lines = term.topmost_line().0..=term.bottommost_line().0;
    lines.map(|line| rows::row(&term.grid()[Line(line)][..])).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn it_matches_a_grid_that_keeps_its_own(
        history in prop::sample::select(vec![0, 1, 3, 40]),
        steps in prop::collection::vec(((4..22u16, 2..7u16).prop_map(PaneSize::from), output()), 1..5),
    ) {
        let mut emulator = Emulator::new(steps[0].0, Settings { history, light: false });
        let config = Config { scrolling_history: history, ..Config::default() };
        let mut term = Term::new(config, &Extent(steps[0].0), VoidListener);
        let mut parser: Processor = Processor::new();
        for (size, output) in steps {
            emulator.resize_unguarded(size);
            term.resize(Extent(size));
            prop_assert_eq!(emulator.history(), all_rows(&term));
            emulator.feed_unguarded(output.as_bytes());
            parser.advance(&mut term, output.as_bytes());
            prop_assert_eq!(emulator.history(), all_rows(&term));
        }
    }
}
