//! Staying inside each service's rate limits, across all the changes being tasted.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

const MINUTE: Duration = Duration::from_secs(60);

/// What is known of each taster's allowance. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Pacer(Arc<Mutex<HashMap<String, Allowance>>>);

#[derive(Debug, Default)]
pub struct Allowance {
    /// When the latest requests left, or will, oldest first.
    recent: VecDeque<Instant>,
    closed_until: Option<Instant>,
    /// The tokens left, and when they are topped up.
    tokens: Option<(usize, Instant)>,
}

impl Pacer {
    pub fn with<T>(&self, taster: &str, act: impl FnOnce(&mut Allowance) -> T) -> T {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        act(all.entry(taster.to_owned()).or_default())
    }
}

impl Allowance {
    /// Books the earliest time for a request of `tokens`. If that is too late, books nothing and
    /// returns it as the error.
    pub fn book(
        &mut self,
        now: Instant,
        deadline: Instant,
        per_minute: Option<usize>,
        tokens: usize,
    ) -> Result<Instant, Instant> {
        self.recent.retain(|sent| *sent + MINUTE > now);
        let oldest = per_minute.and_then(|limit| self.recent.iter().nth_back(limit - 1));
        let refill = self.tokens.filter(|(left, _)| *left < tokens).map(|(_, refill)| refill);
        let waits = [oldest.map(|sent| *sent + MINUTE), self.closed_until, refill];
        let start = waits.into_iter().flatten().fold(now, Instant::max);
        if start >= deadline {
            return Err(start);
        }
        self.recent.push_back(start);
        if let Some((left, _)) = &mut self.tokens {
            *left = left.saturating_sub(tokens);
        }
        Ok(start)
    }

    pub fn close_until(&mut self, time: Instant) {
        self.closed_until = self.closed_until.max(Some(time));
    }

    pub fn tokens_left(&mut self, left: usize, refill: Instant) {
        self.tokens = Some((left, refill));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_wait_for_the_minute_the_tokens_and_the_service() {
        let now = Instant::now();
        let at = |seconds| now + Duration::from_secs(seconds);
        let mut allowance = Allowance::default();
        let starts = [(); 5].map(|()| allowance.book(now, at(100), Some(2), 10));
        assert_eq!(starts, [Ok(now), Ok(now), Ok(at(60)), Ok(at(60)), Err(at(120))]);

        allowance.tokens_left(15, at(7));
        assert_eq!(allowance.book(now, at(100), None, 10), Ok(now));
        assert_eq!(allowance.book(now, at(100), None, 10), Ok(at(7)));

        allowance.close_until(at(200));
        assert_eq!(allowance.book(now, at(100), None, 1), Err(at(200)));
    }
}
