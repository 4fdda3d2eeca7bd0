//! Who gets a warm checkout, and how long one is worth waiting for.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::{Shell, WorkError};

/// Until a warm run has been timed, a job waits this share of a cold one. Where building is most of
/// a check, the warm checkout is back within that; where nothing is built, it is the most that is lost.
const PATIENCE: f64 = 1.0 / 3.0;
/// How soon a waiting job notices that it was called off.
const GLANCE: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub(super) struct Pool<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
}

#[derive(Debug)]
struct State<T> {
    /// The warmest is last.
    idle: Vec<T>,
    loans: u32,
    waiting: u32,
    slowest: Step,
    /// The longest that a job has kept a warm checkout.
    turn: Option<Duration>,
}

/// The setup or command that has taken longest in a new checkout.
#[derive(Debug, Default)]
struct Step {
    name: String,
    cold: Duration,
    /// What it last took in a used one.
    warm: Option<Duration>,
}

impl<T> State<T> {
    /// How long a job should wait, with `ahead` jobs before it.
    fn patience(&self, ahead: u32) -> Duration {
        let Step { cold, warm, .. } = self.slowest;
        let Some((warm, turn)) = warm.zip(self.turn) else { return cold.mul_f64(PATIENCE) };
        let saved = cold.saturating_sub(warm);
        // On average, half of the turn that has begun is left.
        let expected = turn / 2 + turn * (ahead / self.loans.max(1));
        if expected < saved { saved } else { Duration::ZERO }
    }
}

/// While this lives, others may wait for its holder's checkout.
pub(super) struct Loan<'a, T> {
    pool: &'a Pool<T>,
    /// When it began, if it came with a checkout.
    since: Option<Instant>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        let state =
            State { idle: Vec::new(), loans: 0, waiting: 0, slowest: Step::default(), turn: None };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }
}

impl<T> Pool<T> {
    /// With no checkout, the caller makes one and may give that back.
    pub fn borrow(&self, shell: &dyn Shell) -> Result<(Option<T>, Loan<'_, T>), WorkError> {
        let started = Instant::now();
        let mut state = self.state();
        let ahead = state.waiting;
        let should_wait = |state: &State<T>| {
            let is_patient = started.elapsed() < state.patience(ahead);
            state.idle.is_empty() && state.loans > 0 && is_patient
        };
        let mut is_wanted = Ok(());
        if should_wait(&state) {
            state.waiting += 1;
            // Saying takes other locks, so it is done outside this one.
            drop(state);
            shell.say("waiting for a warm checkout");
            state = self.state();
            while should_wait(&state) {
                is_wanted = shell.carry_on();
                if is_wanted.is_err() {
                    break;
                }
                let woken = self.changed.wait_timeout(state, GLANCE);
                state = woken.unwrap_or_else(PoisonError::into_inner).0;
            }
            state.waiting -= 1;
        }
        is_wanted?;
        state.loans += 1;
        let idle = state.idle.pop();
        let since = idle.is_some().then(Instant::now);
        Ok((idle, Loan { pool: self, since }))
    }

    pub fn take_idle(&self) -> Vec<T> {
        std::mem::take(&mut self.state().idle)
    }

    fn state(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Loan<'_, T> {
    /// Notes how long a setup or a command took, in a checkout that is new or `is_warm`.
    pub fn note_step(&self, name: &str, took: Duration, is_warm: bool) {
        let slowest = &mut self.pool.state().slowest;
        let is_same = slowest.name == name;
        if is_warm && is_same {
            slowest.warm = Some(took);
        } else if !is_warm && took > slowest.cold {
            let warm = slowest.warm.filter(|_| is_same);
            *slowest = Step { name: name.to_owned(), cold: took, warm };
        }
    }

    pub fn give_back(&self, checkout: T) {
        self.pool.state().idle.push(checkout);
    }
}

impl<T> Drop for Loan<'_, T> {
    fn drop(&mut self) {
        let mut state = self.pool.state();
        state.loans -= 1;
        state.turn = state.turn.max(self.since.map(|since| since.elapsed()));
        self.pool.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::checkout::Exit;
    use crate::system::process::Program;

    const A_DAY: Duration = Duration::from_secs(24 * 60 * 60);

    /// Holds the only warm checkout until it hears that someone is waiting.
    struct Holder<'a> {
        loan: Mutex<Option<Loan<'a, &'static str>>>,
        then: Then,
    }

    #[derive(PartialEq)]
    enum Then {
        GivesBack,
        Discards,
        Keeps,
        CallsOff,
    }

    impl Shell for Holder<'_> {
        fn run(&self, _: Program) -> Result<Exit, WorkError> {
            unreachable!("the pool runs nothing")
        }

        fn time_limit(&self) -> Duration {
            A_DAY
        }

        fn warn(&self, _: Vec<String>) -> Result<(), WorkError> {
            unreachable!("the pool warns of nothing")
        }

        fn print(&self, _: &str) {
            match self.then {
                Then::GivesBack => self.loan.lock().unwrap().take().unwrap().give_back("warm"),
                Then::Discards => drop(self.loan.lock().unwrap().take()),
                Then::Keeps | Then::CallsOff => {}
            }
        }

        fn carry_on(&self) -> Result<(), WorkError> {
            if self.then == Then::CallsOff { Err(WorkError::CalledOff) } else { Ok(()) }
        }
    }

    fn second_job_gets(
        cold_start: Duration,
        then: Then,
    ) -> Result<Option<&'static str>, WorkError> {
        let pool = Pool::default();
        let holder = Holder { loan: Mutex::default(), then };
        let (_, loan) = pool.borrow(&holder).unwrap();
        loan.note_step("make", cold_start, false);
        holder.loan.lock().unwrap().replace(loan);
        pool.borrow(&holder).map(|(checkout, _)| checkout)
    }

    #[test]
    fn a_warm_checkout_is_waited_for_only_where_a_cold_start_is_slow() {
        assert_eq!(second_job_gets(A_DAY, Then::GivesBack).unwrap(), Some("warm"));
        assert_eq!(second_job_gets(Duration::ZERO, Then::GivesBack).unwrap(), None);
    }

    #[test]
    fn a_queue_for_a_warm_checkout_is_joined_only_while_it_is_the_quicker_way() {
        let patience = |(name, warm), turn: Option<u64>, ahead, loans| {
            let pool = Pool::<()>::default();
            let loan = Loan { pool: &pool, since: None };
            loan.note_step("make", Duration::from_secs(30), false);
            loan.note_step(name, Duration::from_secs(warm), true);
            let mut state = pool.state();
            (state.loans, state.turn) = (loans, turn.map(Duration::from_secs));
            state.patience(ahead).as_secs_f64().round()
        };
        assert_eq!(patience(("make", 6), None, 0, 1), 10.0);
        assert_eq!(patience(("grep", 0), Some(0), 0, 1), 10.0, "another command tells nothing");
        assert_eq!(patience(("make", 6), Some(6), 3, 1), 24.0);
        assert_eq!(patience(("make", 6), Some(6), 4, 1), 0.0);
        assert_eq!(patience(("make", 6), Some(6), 4, 2), 24.0);
        assert_eq!(patience(("make", 28), Some(28), 0, 1), 0.0, "nothing is built");
        assert_eq!(patience(("make", 6), Some(90), 0, 1), 0.0, "tests take most of a turn");
    }

    #[test]
    fn the_wait_ends_with_its_patience_the_checkout_or_the_job() {
        assert_eq!(second_job_gets(Duration::from_millis(40), Then::Keeps).unwrap(), None);
        assert_eq!(second_job_gets(A_DAY, Then::Discards).unwrap(), None);
        assert!(matches!(second_job_gets(A_DAY, Then::CallsOff), Err(WorkError::CalledOff)));
    }
}
