//! Counting each request once, however often the logs show it.

use std::rc::Rc;

use rusqlite::types::ValueRef::{self, Integer, Null, Real};
use rusqlite::{OptionalExtension, params};

use super::{Batch, columns, count, counts, stored};
use crate::agents::logs::{Counts, Identity, Key, Millis, Request, Service};

type Result<T> = rusqlite::Result<T>;

/// A request as it is stored, which may be under another key, time and thread than its own.
#[derive(Clone, Default, PartialEq)]
pub struct RequestRow {
    pub at: Millis,
    pub thread: Key,
    pub model: Rc<str>,
    pub service: Service,
    pub is_reply: bool,
    /// 0 where it stands for several requests.
    pub prompt: u64,
    pub logged_usd: Option<f64>,
    /// For a reply with no request id, the key of its message id.
    pub relay: Option<Key>,
    /// Whether such a reply is still unfinished.
    pub is_open: bool,
    pub counts: Counts,
}

impl RequestRow {
    /// The columns of its table, in their order.
    pub fn values(&self, key: Key) -> [ValueRef<'_>; 17] {
        let [input, output, write_5m, write_1h, read, searches] = columns(&self.counts);
        [
            key.into(),
            Integer(self.at),
            self.thread.into(),
            (*self.model).into(),
            Integer(self.service.fast.into()),
            Integer(self.service.us_only.into()),
            Integer(self.is_reply.into()),
            Integer(stored(self.prompt)),
            self.logged_usd.map_or(Null, Real),
            self.relay.into(),
            Integer(self.is_open.into()),
            Integer(input),
            Integer(output),
            Integer(write_5m),
            Integer(write_1h),
            Integer(read),
            Integer(searches),
        ]
    }
}

impl Batch<'_> {
    /// Counts a request, or raises the one already counted. Of its sightings the one with the most
    /// output is kept, and on a tie the later; a mere copy moves it to no other thread or day.
    pub(super) fn request(&mut self, request: Request) -> Result<()> {
        let (key, relay, is_open) = match request.identity {
            Identity::Forked { in_parent } if self.knows(in_parent)? => {
                return self.alias(request.key);
            }
            Identity::Relayed { is_finished } => {
                (self.relayed_key(&request)?, Some(request.key), !is_finished)
            }
            _ => (request.key, None, false),
        };
        let prompt = match (request.identity, request.longest_prompt) {
            // A relayed reply is found again by the size of all its prompts.
            (Identity::Certain, Some(longest)) => longest,
            _ => request.counts.prompt(),
        };
        let Request { model, service, is_reply, logged_usd, counts, asides, .. } = request;
        let counted = self.counted(key)?;
        let (at, thread) = match &counted {
            None if self.is_alias(key)? => return Ok(()),
            None => (request.at, request.thread),
            Some(old) if old.counts.output > counts.output => return Ok(()),
            Some(old) if old.counts.output == counts.output => (old.at, old.thread),
            Some(old) => (request.at, old.thread),
        };
        let row = RequestRow {
            at,
            thread,
            model: self.models.named(&model),
            service,
            is_reply,
            prompt,
            logged_usd,
            relay,
            is_open,
            counts,
        };
        self.put(key, row, counted)?;
        for (number, (model, counts)) in (0..).zip(asides) {
            let (key, prompt, model) =
                (key.and(number), counts.prompt(), self.models.named(&model));
            let aside = RequestRow { at, thread, model, prompt, counts, ..RequestRow::default() };
            self.put(key, aside, self.counted(key)?)?;
        }
        Ok(())
    }

    pub(super) fn alias(&mut self, key: Key) -> Result<()> {
        self.has_aliases = true;
        self.db.prepare_cached("INSERT OR IGNORE INTO aliases VALUES (?)")?.execute([key])?;
        Ok(())
    }

    /// Behind a relay, one message id covers many replies. A line belongs to the one with its
    /// prompt's size, or else to an unfinished one in its thread, or else starts another.
    fn relayed_key(&mut self, request: &Request) -> Result<Key> {
        self.write_waiting()?;
        let prompt = request.counts.prompt();
        let sql = "SELECT id FROM requests WHERE id = ?1 AND prompt = ?2
             UNION ALL SELECT id FROM requests WHERE relay = ?1 AND prompt = ?2
             UNION ALL SELECT id FROM requests WHERE relay = ?1 AND thread = ?3 AND is_open";
        let values = params![request.key, stored(prompt), request.thread];
        Ok(match self.db.prepare_cached(sql)?.query_row(values, |row| row.get(0)).optional()? {
            Some(key) => key,
            None if self.counted(request.key)?.is_none() => request.key,
            None => request.key.and(prompt).and(request.at as u64),
        })
    }

    /// The sighting of a request that is counted so far.
    fn counted(&self, key: Key) -> Result<Option<RequestRow>> {
        let waiting = self.waiting.requests.get(&key);
        if waiting.is_some() || !self.has_requests {
            return Ok(waiting.cloned());
        }
        let sql =
            "SELECT at, thread, model, fast, us_only, is_reply, prompt, logged_usd, relay, is_open,
                   input, output, write_5m, write_1h, read, searches FROM requests WHERE id = ?";
        let counted = self.db.prepare_cached(sql)?.query_row([key], |row| {
            Ok(RequestRow {
                at: row.get(0)?,
                thread: row.get(1)?,
                model: row.get(2)?,
                service: Service { fast: row.get(3)?, us_only: row.get(4)? },
                is_reply: row.get(5)?,
                prompt: count(row, 6)?,
                logged_usd: row.get(7)?,
                relay: row.get(8)?,
                is_open: row.get(9)?,
                counts: counts(row, 10)?,
            })
        });
        counted.optional()
    }

    fn is_alias(&self, key: Key) -> Result<bool> {
        let sql = "SELECT id FROM aliases WHERE id = ?";
        Ok(self.has_aliases && self.db.prepare_cached(sql)?.exists([key])?)
    }

    fn knows(&self, key: Key) -> Result<bool> {
        Ok(self.counted(key)?.is_some() || self.is_alias(key)?)
    }

    /// Has `row` take the place of `counted`. A fork's copy is the same, and leaves the sums alone.
    fn put(&mut self, key: Key, row: RequestRow, counted: Option<RequestRow>) -> Result<()> {
        match counted {
            Some(counted) if counted == row => return Ok(()),
            Some(_) => self.remove(key)?,
            None => {}
        }
        self.waiting.requests.insert(key, row);
        Ok(())
    }

    /// Takes out the row that has been written under `key`, if any has.
    pub(super) fn remove(&mut self, key: Key) -> Result<()> {
        let mut delete =
            self.db.prepare_cached("DELETE FROM requests WHERE id = ? RETURNING at")?;
        if let Some(at) = delete.query_row([key], |row| row.get(0)).optional()? {
            self.sums.touch(at);
        }
        Ok(())
    }
}
