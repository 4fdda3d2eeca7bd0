//! Printing a table again, for as long as nothing that it follows from has changed.
//!
//! Every write to the history drops the answers, and all other inputs are part of the question.

use std::fmt::Debug;
use std::fs;
use std::time::Duration;

use rusqlite::{OptionalExtension, params};

use super::{By, Grouping, Report, Reporter, Scope};
use crate::agents::logs::Key;
use crate::usage::UsageError;

impl Reporter<'_> {
    /// What `print` makes of the report. `style` must tell apart all that it may do.
    ///
    /// This must be the history's last use, which from here on waits for no lock.
    pub fn printed<E: From<UsageError>>(
        self,
        scope: &Scope,
        by: Grouping,
        style: impl Debug,
        print: impl FnOnce(&Report) -> Result<Vec<u8>, E>,
    ) -> Result<Vec<u8>, E> {
        let Some(question) = self.question(scope, by, &style) else {
            return print(&self.report(scope, by)?);
        };
        if let Some(printed) = self.recall(question).map_err(UsageError::from)? {
            return Ok(printed);
        }
        let printed = print(&self.report(scope, by)?)?;
        // An answer that is not kept, as on a full disk, is worked out again.
        let _ = self.keep(question, &printed);
        Ok(printed)
    }

    /// `None` where some input cannot be seen from here.
    fn question(&self, scope: &Scope, by: Grouping, style: &dyn Debug) -> Option<Key> {
        // Such a table counts commits.
        if by == By::Client.into() {
            return None;
        }
        // Each field is named, so that a new one cannot be overlooked. `now` only settles `scope`.
        let Self { history, config, env, prices, filing, zone, now: _, one_view: _ } = self;
        let program = fs::metadata(std::env::current_exe().ok()?).ok()?;
        let program = (env!("CARGO_PKG_VERSION"), program.len(), program.modified().ok()?);
        let settings = (&history.home, &config.usage, filing.entries(), prices.listed());
        let question = format!("{program:?} {settings:?} {scope:?} {by:?} {style:?}");
        Some(Key::of([question.into_bytes(), zone.rules(env)?]))
    }

    fn recall(&self, question: Key) -> rusqlite::Result<Option<Vec<u8>>> {
        let sql = "SELECT printed FROM answers WHERE question = ?";
        self.one_view.query_row(sql, [question], |row| row.get(0)).optional()
    }

    /// SQLite refuses this at once if anything has been written since the report's view began.
    fn keep(self, question: Key, printed: &[u8]) -> rusqlite::Result<()> {
        // On a network disk the commit would wait for every reader, and hold up the next ones.
        self.one_view.busy_timeout(Duration::ZERO)?;
        self.one_view.execute("INSERT INTO answers VALUES (?, ?)", params![question, printed])?;
        self.one_view.commit()
    }
}
