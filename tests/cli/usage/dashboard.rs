//! Usage on the dashboard, live.

use chrono::Utc;

use super::logs::{Chat, entry};
use crate::support::{SET_UP, Sandbox, Terminal};

#[test]
fn replies_reach_the_strip_and_the_view_as_they_are_logged() {
    let mut sandbox = Sandbox::new();
    let shop = sandbox.repo("shop", &[SET_UP]);
    sandbox.configure(&entry(&shop, "Acme"));
    // A zone where it is about noon, so that the day does not end during the test.
    sandbox.set_env("TZ", format!("Etc/GMT{:+}", Utc::now().timestamp() / 3600 % 24 - 12));
    let terminal = Terminal::open(&sandbox, &shop, &[], (120, 36));
    terminal.shows("$0.00");

    // The folder of logs does not exist yet either.
    let chat = Chat::new(&sandbox, "c", &shop);
    chat.reply(&Utc::now().to_rfc3339(), 99_800);
    terminal.shows("$1.50");
    chat.reply(&Utc::now().to_rfc3339(), 199_800);
    terminal.shows("$4.50");

    terminal.press(":Usage\r");
    terminal.until("the client's bar", |screen| {
        screen.contains("Cost by client") && screen.contains("Acme")
    });
    chat.reply(&Utc::now().to_rfc3339(), 99_800);
    terminal.shows("$6.00 for");
}
