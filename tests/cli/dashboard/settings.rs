//! Themes and keys, which follow their files.

use super::{has_sent, open};
use crate::support::{Sandbox, wait_until, write};

#[test]
fn a_theme_reloads_on_save_and_a_broken_one_is_named() {
    let mut sandbox = Sandbox::new();
    sandbox.set_env("COLORTERM", "truecolor");
    let theme = sandbox.kitchen_home.join("themes/mine.toml");
    write(&theme, "inherits = 'light'\n[palette]\naccent = '#010203'");
    sandbox.configure("[dashboard]\ntheme = 'mine'");
    let terminal = open(&sandbox);
    assert!(has_sent(&terminal, "38;2;1;2;3") && has_sent(&terminal, "48;2;250;248;243"));
    write(&theme, "[palette]\naccent = '#040506'");
    wait_until("the new colour", || has_sent(&terminal, "38;2;4;5;6"));
    write(&theme, "[styles]\nacent = 'red'");
    terminal.shows("`styles.acent`");
}

#[test]
fn a_theme_chosen_in_the_palette_is_saved_beside_the_comments() {
    let sandbox = Sandbox::new();
    sandbox.configure("# mine\n[notify]\nbell = false\n");
    let terminal = open(&sandbox);
    terminal.press(":theme\r");
    terminal.shows("high-contrast");
    terminal.press("high\r");
    wait_until("a black background", || has_sent(&terminal, "48;5;16"));
    let config = std::fs::read_to_string(sandbox.kitchen_home.join("config.toml")).unwrap();
    assert_eq!(
        config,
        "# mine\n[notify]\nbell = false\n\n[dashboard]\ntheme = \"high-contrast\"\n"
    );
}

#[test]
fn keys_are_rebound_on_save() {
    let sandbox = Sandbox::new();
    let mut terminal = open(&sandbox);
    sandbox.configure("[keys.global]\nquit = 'Ctrl+X'");
    terminal.shows("ctrl+x detach");
    terminal.press("q?");
    terminal.shows("Everywhere");
    terminal.press("q\x18");
    assert_eq!(terminal.exit_code(), 0);
}

#[test]
fn no_color_and_ascii_send_neither_colours_nor_other_bytes() {
    let mut sandbox = Sandbox::new();
    sandbox.set_env("NO_COLOR", "1");
    sandbox.configure("[dashboard]\nascii = true\ntheme = 'light'");
    let terminal = open(&sandbox);
    assert!(terminal.received().is_ascii());
    assert!(!has_sent(&terminal, "38;") && !has_sent(&terminal, "48;"));
    assert!(has_sent(&terminal, "\x1b[7m"));
}
