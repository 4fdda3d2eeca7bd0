//! Taking the terminal, giving it back, and staying connected.

use std::io::Write;
use std::os::unix::net::UnixListener;

use alacritty_terminal::term::TermMode;
use rustix::process::{Pid, Signal, kill_process};

use super::{has_sent, open, repo};
use crate::support::{Sandbox, Terminal, wait_for, wait_until};

const TAKEN: TermMode = TermMode::ALT_SCREEN
    .union(TermMode::BRACKETED_PASTE)
    .union(TermMode::FOCUS_IN_OUT)
    .union(TermMode::SGR_MOUSE)
    .union(TermMode::DISAMBIGUATE_ESC_CODES);

fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid.try_into().unwrap()).unwrap(), signal).unwrap();
}

fn server_pid(sandbox: &Sandbox) -> Option<u32> {
    let status = sandbox.kitchen(&sandbox.root, &["server", "status", "--json"]);
    (status.code == Some(0)).then(|| status.json()["pid"].as_u64().unwrap().try_into().unwrap())
}

#[test]
fn the_terminal_comes_back_after_a_key_or_a_signal_and_the_server_stays() {
    let sandbox = Sandbox::new();
    let repo = repo(&sandbox, "app");
    for ending in [None, Some(Signal::TERM), Some(Signal::INT), Some(Signal::HUP)] {
        let mut terminal = Terminal::open(&sandbox, &repo, &[], (80, 24));
        terminal.shows("Nothing is cooking");
        assert!(terminal.mode().contains(TAKEN), "{:?}", terminal.mode());
        match ending {
            Some(ending) => signal(terminal.pid(), ending),
            None => terminal.press("q"),
        }
        assert_eq!(terminal.exit_code(), 0);
        wait_until("the modes to be undone", || {
            !terminal.mode().intersects(TAKEN) && terminal.mode().contains(TermMode::SHOW_CURSOR)
        });
        assert!(server_pid(&sandbox).is_some());
    }
}

#[test]
fn a_server_of_another_version_is_asked_about_before_the_terminal_is_taken() {
    let sandbox = Sandbox::new();
    let (repo, socket) = (repo(&sandbox, "app"), sandbox.kitchen_home.join("socket"));
    std::fs::create_dir_all(&socket).unwrap();
    let listener = UnixListener::bind(socket.join("server.sock")).unwrap();
    listener.set_nonblocking(true).unwrap();
    let greeting = br#"{"protocol": 1, "version": "0.0.7", "pid": 1}"#;
    // The dashboard gives a greeting only a moment, which on a busy machine may not be enough.
    let terminal = wait_for("the question", || {
        while listener.accept().is_ok() {}
        let terminal = Terminal::open(&sandbox, &repo, &[], (100, 24));
        let (mut client, _) = wait_for("a client", || listener.accept().ok());
        let _ = client.write_all(&[&[0, 0, 0, greeting.len() as u8], &greeting[..]].concat());
        let screen = terminal.until("any screen", |screen| !screen.trim().is_empty());
        screen.contains("The running server").then_some(terminal)
    });
    terminal.shows("is kitchen 0.0.7, and not this one. Restart it?");
    assert!(!terminal.mode().contains(TermMode::ALT_SCREEN));
    drop(listener);
    terminal.press("n\r");
    terminal.shows("Nothing is cooking");
}

#[test]
fn a_server_that_is_stopped_while_a_question_waits_is_started_again() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("app", &[("README", "")]);
    sandbox.kitchen(&repo, &["runs"]).ok();
    let terminal = Terminal::open(&sandbox, &repo, &[], (100, 24));
    terminal.shows("Run `kitchen init` now?");
    sandbox.kitchen(&repo, &["server", "stop"]).ok();
    terminal.press("n\r");
    wait_for("the server", || server_pid(&sandbox));
}

#[test]
fn without_a_terminal_it_says_what_scripts_can_use() {
    let sandbox = Sandbox::new();
    sandbox
        .kitchen(&repo(&sandbox, "app"), &[])
        .exits(2)
        .says("needs a terminal")
        .says("kitchen run");
}

#[test]
fn it_lives_through_one_cell_and_grows_again() {
    let sandbox = Sandbox::new();
    let terminal = open(&sandbox);
    let before = terminal.received().len();
    terminal.resize((2, 1));
    wait_until("a frame", || terminal.received().len() > before);
    terminal.resize((240, 60));
    terminal.until("a full frame", |screen| {
        screen.lines().nth(58).is_some_and(|line| line.chars().count() == 240)
    });
}

#[test]
fn a_server_that_died_is_started_again_and_one_that_was_stopped_is_not() {
    let sandbox = Sandbox::new();
    let terminal = open(&sandbox);
    let first = server_pid(&sandbox).unwrap();
    signal(first, Signal::KILL);
    wait_for("a new server", || server_pid(&sandbox).filter(|pid| *pid != first));
    wait_until("the loss to be shown", || has_sent(&terminal, "connected"));
    terminal.until("the connection", |screen| !screen.contains("Not connected"));
    sandbox.kitchen(&sandbox.root, &["server", "stop"]).ok();
    terminal.shows("Not connected");
    assert_eq!(server_pid(&sandbox), None);
    let _second = Terminal::open(&sandbox, &sandbox.root.join("app"), &[], (80, 24));
    terminal.until("the connection", |screen| !screen.contains("Not connected"));
}

#[test]
fn the_top_line_follows_the_checkout_and_the_switcher() {
    let sandbox = Sandbox::new();
    let other = repo(&sandbox, "other place");
    sandbox.configure(&format!("[[repos]]\npath = {other:?}"));
    let terminal = open(&sandbox);
    let commit = sandbox.commit(&sandbox.root.join("app"), &[("new", "")]);
    terminal.shows(&format!("app  main@{}", &commit[..7]));
    terminal.press("\x12");
    terminal.shows("Another folder");
    terminal.press("place\r");
    terminal.shows("other place  main@");
}
