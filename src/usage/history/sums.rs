//! Keeping `quarters` in step with `requests`.
//!
//! A new request is added to its sum. Any other change has its whole quarter summed afresh, so
//! nothing is ever subtracted and no sum can drift.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::rc::Rc;

use rusqlite::{Connection, params};

use super::requests::RequestRow;
use super::{QUARTER, SUMS, columns, stored};
use crate::agents::logs::{Counts, Key, Millis, Service};

/// The sizes of prompt above which some listed price rises. Sums are split there, so that pricing
/// one needs no look at its requests. Any other size works too, only slower.
const BANDS: [u64; 3] = [100_000, 200_000, 272_000];

const ADD: &str = "
    INSERT INTO quarters VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET
        logged_usd = logged_usd + excluded.logged_usd, replies = replies + excluded.replies,
        smallest_prompt = min(smallest_prompt, excluded.smallest_prompt),
        largest_prompt = max(largest_prompt, excluded.largest_prompt),
        times = concat_ws(',', times, excluded.times),
        input = input + excluded.input, output = output + excluded.output,
        write_5m = write_5m + excluded.write_5m, write_1h = write_1h + excluded.write_1h,
        read = read + excluded.read, searches = searches + excluded.searches";

/// What the requests of one sum share, besides their model.
#[derive(Clone, Copy, Default, PartialEq)]
struct Cell {
    start: Millis,
    thread: Key,
    service: Service,
    is_logged: bool,
    band: u8,
}

#[derive(Default)]
struct Sum {
    cell: Cell,
    model: Rc<str>,
    logged_usd: f64,
    replies: u32,
    smallest_prompt: u64,
    largest_prompt: u64,
    times: String,
    counts: Counts,
}

/// The changes that are yet to be written.
#[derive(Default)]
pub struct Sums {
    added: Vec<Sum>,
    stale: BTreeSet<Millis>,
}

fn start_of(at: Millis) -> Millis {
    at - at.rem_euclid(QUARTER)
}

impl Sums {
    pub fn add(&mut self, request: &RequestRow) {
        let RequestRow { at, thread, prompt, .. } = *request;
        let cell = Cell {
            start: start_of(at),
            thread,
            service: request.service,
            is_logged: request.logged_usd.is_some(),
            band: BANDS.iter().map(|size| u8::from(prompt > *size)).sum(),
        };
        // A log's neighbours mostly share a sum, and the database joins the rest.
        let last = self.added.pop_if(|last| last.cell == cell && last.model == request.model);
        let mut sum = last.unwrap_or_else(|| Sum {
            cell,
            model: request.model.clone(),
            smallest_prompt: prompt,
            ..Sum::default()
        });
        sum.logged_usd += request.logged_usd.unwrap_or(0.0);
        sum.replies += u32::from(request.is_reply);
        sum.smallest_prompt = sum.smallest_prompt.min(prompt);
        sum.largest_prompt = sum.largest_prompt.max(prompt);
        sum.counts += request.counts;
        if prompt > 0 {
            let comma = if sum.times.is_empty() { "" } else { "," };
            // Writing to a string cannot fail.
            let _ = write!(sum.times, "{comma}{}", at - cell.start);
        }
        self.added.push(sum);
    }

    /// Notes that a request at this time has changed or gone.
    pub fn touch(&mut self, at: Millis) {
        self.stale.insert(start_of(at));
    }

    pub fn write(&mut self, db: &Connection) -> rusqlite::Result<()> {
        let Self { mut added, stale } = std::mem::take(self);
        added.sort_by_cached_key(|sum| sum.cell.start);
        for sum in added {
            let Cell { start, thread, service, is_logged, band } = sum.cell;
            let [input, output, write_5m, write_1h, read, searches] = columns(&sum.counts);
            let (least, most) = (stored(sum.smallest_prompt), stored(sum.largest_prompt));
            let usd = is_logged.then_some(sum.logged_usd);
            db.prepare_cached(ADD)?.execute(params![
                start,
                thread,
                sum.model,
                service.fast,
                service.us_only,
                is_logged,
                band,
                usd,
                sum.replies,
                least,
                most,
                sum.times,
                input,
                output,
                write_5m,
                write_1h,
                read,
                searches
            ])?;
        }
        let band = BANDS.map(|size| format!("(prompt > {size})")).join(" + ");
        let afresh = format!(
            "INSERT INTO quarters SELECT ?1, thread, model, fast, us_only, logged_usd NOT NULL, {band},
             sum(logged_usd), sum(is_reply), min(prompt), max(prompt),
             group_concat(at - ?1) FILTER (WHERE prompt > 0), {SUMS}
             FROM requests WHERE at >= ?1 AND at < ?1 + {QUARTER} GROUP BY 2, 3, 4, 5, 6, 7"
        );
        for start in stale {
            db.prepare_cached("DELETE FROM quarters WHERE start = ?")?.execute([start])?;
            db.prepare_cached(&afresh)?.execute([start])?;
        }
        Ok(())
    }
}
