//! The Panel view, in a real terminal.

use std::sync::{Arc, Mutex};

use super::line::{GOOD, Line};
use super::service::{Reply, Service, verdict};
use crate::support::Terminal;

#[test]
fn the_dashboard_follows_the_record_and_shows_what_was_sent() {
    let hold = Arc::new(Mutex::new(()));
    let (held, waiting) = (hold.lock().unwrap(), hold.clone());
    let expert = Service::new(move |_| {
        drop(waiting.lock());
        Reply::chat(verdict(false))
    });
    let line = Line::new();
    line.configure("public", &expert.expert("fussy", "openai", ""));
    let terminal = Terminal::open(&line.sandbox, &line.repo, &[], (120, 50));
    terminal.shows("nothing tasted yet");
    line.run(&[("item", GOOD)]);
    terminal.shows("fussy …");
    drop(held);
    terminal.shows("agrees 0/1");

    // The panel's tab is the last one.
    terminal.press("\x1b[Z");
    terminal.shows("false rejection");
    terminal.press("s");
    terminal.shows(&format!("To fussy, at {}/chat/completions", expert.url));
    terminal.shows("+LIMIT = 3");
    terminal.press("q");
    terminal.until("the pager to close", |screen| !screen.contains("To fussy"));
    terminal.press("a");
    terminal.until("the merge card's short form", |screen| {
        screen.lines().any(|row| row.contains("Shadow") && row.contains("fussy ✗"))
    });
}
