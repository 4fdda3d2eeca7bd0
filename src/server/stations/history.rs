//! Keeping a station's history and its shell's folder on disk, for after a crash.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::Station;
use crate::model::config::Config;
use crate::server::panes::lock;
use crate::server::{Hub, blocking};
use crate::stations::station::saved;
use crate::system::disk::{self, DiskError};
use crate::system::process;

/// It is stored once output has paused for this long.
const QUIET: Duration = Duration::from_secs(1);
/// Or after this long, if the output never pauses.
const BUSY: Duration = Duration::from_secs(30);
/// Storing takes at most one part in this many of the time.
const SHARE: u32 = 200;

impl Station {
    pub(super) async fn keep_history(&self, hub: &Arc<Hub>) -> Infallible {
        let mut changes = self.pane.changes();
        loop {
            // The sender lives in the pane, which is held here.
            let _ = changes.changed().await;
            let first = Instant::now();
            sleep(QUIET).await;
            while self.pane.last_output().elapsed() < QUIET && first.elapsed() < BUSY {
                sleep(QUIET).await;
            }
            changes.mark_unchanged();
            let started = Instant::now();
            self.store_history(hub).await;
            sleep((started.elapsed() * SHARE).min(BUSY)).await;
        }
    }

    /// A station whose history cannot be stored still runs, so a failure is only logged.
    pub(super) async fn store_history(&self, hub: &Arc<Hub>) {
        let (pane, home) = (self.pane.clone(), hub.home.clone());
        let path = saved::history_path(&home, self.number);
        let is_shell = lock(&self.saved).launch.is_a_shell();
        let shell = lock(&self.program).as_ref().map(|(_, pid)| *pid).filter(|_| is_shell);
        let _turn = hub.stations.storing.lock().await;
        let folder = blocking(move || {
            let store = || -> Result<(), DiskError> {
                // Without the config, there is no telling whether the person wants it kept.
                if !Config::load(&home).is_ok_and(|it| it.stations.save_history)
                    || pane.info().is_none()
                {
                    return disk::remove_tree(&path);
                }
                let Some(rows) = pane.replay_rows() else { return Ok(()) };
                path.parent().map(disk::create_private_dir).transpose()?;
                disk::write_atomic(&path, rows.trim_end())
            };
            store().unwrap_or_else(|error| tracing::warn!("{error}"));
            process::folder_of(shell?)
        });
        let folder = folder.await;
        if folder.is_some()
            && std::mem::replace(&mut lock(&self.saved).last_folder, folder.clone()) != folder
        {
            super::save(hub).await;
        }
    }
}
