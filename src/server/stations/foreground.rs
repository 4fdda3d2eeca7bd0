//! Telling a shell that is at its prompt from one that runs a command.

use std::convert::Infallible;
use std::time::Duration;

use tokio::time::sleep;

use super::Station;
use crate::model::Foreground;
use crate::server::blocking;
use crate::server::panes::lock;
use crate::stations::station::is_shell;
use crate::system::{process, text};

/// A command has started by this long after its line was echoed, and a quick one has ended.
const SETTLE: Duration = Duration::from_millis(250);
/// A silent command may start late, or follow another. So looks go on, ever rarer, up to this far apart.
const LAST_LOOK: Duration = Duration::from_secs(16);

impl Station {
    /// It looks only after output, so a shell that is left alone costs nothing.
    pub(super) async fn follow_foreground(&self, own: u32) -> Infallible {
        if !lock(&self.saved).launch.is_a_shell() {
            return std::future::pending().await;
        }
        let (mut changes, mut pause) = (self.pane.changes(), SETTLE);
        changes.mark_changed();
        loop {
            pause *= 4;
            tokio::select! {
                _ = changes.changed() => {
                    pause = SETTLE;
                    sleep(SETTLE).await;
                }
                () = sleep(pause), if pause <= LAST_LOOK => {}
            }
            let leader = self.pane.foreground();
            let name = blocking(move || process::name_of(leader?)).await;
            // After `exec`, the shell's own process is another program.
            let foreground = name.map(|name| match leader == Some(own) && is_shell(&name) {
                true => Foreground::Prompt,
                false => Foreground::Command(text::one_line(&name)),
            });
            self.pane.update(|info| info.foreground = foreground);
        }
    }
}
