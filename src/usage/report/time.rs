//! The person's time and the agents' time.

use std::rc::Rc;
use std::time::Duration;

use chrono::NaiveDate;
use serde::Serialize;

use super::filing::Filed;
use super::{Reporter, Scope, Slice};
use crate::agents::logs::{Author, Millis};
use crate::model::config::usage::Usage;
use crate::usage::UsageError;
use crate::usage::history::{Prompt, UnloggedJob};

const HOUR: f64 = 3_600_000.0;

/// A length of time, filed.
pub(super) struct Stint {
    pub day: NaiveDate,
    /// When the requests that it went into were made.
    pub at: Millis,
    pub filed: Rc<Filed>,
    /// The model that was at work, or that answered the prompt.
    pub model: Option<Rc<str>>,
    pub length: Length,
}

#[derive(Clone, Copy)]
pub(super) enum Length {
    /// Up to a prompt that the person typed.
    Person(Millis),
    Agent(Millis),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Time {
    pub person_seconds: u64,
    pub agent_seconds: u64,
    pub prompts: u64,
    /// The person's time at each repository's `rate`. `None` if none of it has a rate.
    #[serde(skip)]
    pub amount: Option<f64>,
    /// The part of the person's time that `amount` leaves out.
    #[serde(skip)]
    pub unrated_seconds: u64,
}

impl Time {
    pub(super) fn of<'a>(stints: impl IntoIterator<Item = &'a Stint>) -> Self {
        let (mut person, mut agent, mut unrated, mut prompts, mut amount) = (0, 0, 0, 0, None);
        for stint in stints {
            match stint.length {
                Length::Agent(millis) => agent += millis,
                Length::Person(millis) => {
                    person += millis;
                    prompts += 1;
                    match stint.filed.rate {
                        Some(rate) => *amount.get_or_insert(0.0) += rate * millis as f64 / HOUR,
                        None => unrated += millis,
                    }
                }
            }
        }
        let seconds = |millis: Millis| millis as u64 / 1000;
        Self {
            person_seconds: seconds(person),
            agent_seconds: seconds(agent),
            prompts,
            amount: amount.map(|sum: f64| (sum * 100.0).round() / 100.0),
            unrated_seconds: seconds(unrated),
        }
    }

    /// The amount for people to read, with a `+` if some of the time has no rate. It has no
    /// currency, as a rate has none.
    pub fn charge(&self) -> String {
        let more = if self.unrated_seconds > 0 { "+" } else { "" };
        self.amount.map(|amount| format!("{amount:.2}{more}")).unwrap_or_default()
    }
}

/// A length of time in hours and minutes, however long: `0h07`, `131h20`.
pub fn hours(seconds: u64) -> String {
    let minutes = (seconds + 30) / 60;
    format!("{}h{:02}", minutes / 60, minutes % 60)
}

/// Turns moments, taken in order of time, into the lengths of time that end at them.
#[derive(Clone, Copy)]
struct Clock {
    idle_gap: Millis,
    lead_in: Millis,
    last: Option<Millis>,
}

impl Clock {
    fn new(settings: &Usage) -> Self {
        let millis = |length: Duration| length.as_millis().try_into().unwrap_or(Millis::MAX);
        let idle_gap = millis(settings.idle_gap);
        Self { idle_gap, lead_in: millis(settings.lead_in).min(idle_gap), last: None }
    }

    /// The time since the last moment, unless that was a break.
    fn tick(&mut self, at: Millis) -> Option<Millis> {
        self.last.replace(at).map(|last| at - last).filter(|gap| *gap <= self.idle_gap)
    }

    fn typed(&mut self, at: Millis) -> Millis {
        self.tick(at).unwrap_or(self.lead_in)
    }
}

/// What happened at some point of a conversation, as an index. A prompt sorts before its reply.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Moment {
    Prompt(u32),
    /// One of a slice's requests.
    Request(u32),
}

/// What the order of events in each conversation says.
struct Turns {
    /// The agent time of each slice.
    worked: Vec<Millis>,
    /// For each prompt the slice that answered it, or else the last of its conversation.
    answers: Vec<Option<u32>>,
}

impl Turns {
    /// One conversation at a time, so that only its requests are spelled out.
    fn of(slices: &[Slice], prompts: &[(Prompt, Rc<Filed>)], clock: Clock) -> Self {
        let mut conversations = Vec::<Vec<Moment>>::new();
        let requests = slices.iter().map(|it| &it.filed).zip((0..).map(Moment::Request));
        let asked = prompts.iter().map(|it| &it.1).zip((0..).map(Moment::Prompt));
        for (filed, moment) in requests.chain(asked) {
            conversations.resize(conversations.len().max(filed.conversation + 1), Vec::new());
            conversations[filed.conversation].push(moment);
        }
        let mut turns = Self { worked: vec![0; slices.len()], answers: vec![None; prompts.len()] };
        let mut timed = Vec::new();
        for moments in conversations {
            timed.clear();
            for moment in moments {
                match moment {
                    Moment::Prompt(index) => timed.push((prompts[index as usize].0.at, moment)),
                    Moment::Request(index) => {
                        timed.extend(slices[index as usize].used.times().map(|at| (at, moment)));
                    }
                }
            }
            timed.sort();
            turns.follow(&timed, clock);
        }
        turns
    }

    fn follow(&mut self, conversation: &[(Millis, Moment)], mut clock: Clock) {
        let mut answer = None;
        for (at, moment) in conversation {
            let gap = clock.tick(*at);
            if let Moment::Request(slice) = *moment {
                self.worked[slice as usize] += gap.unwrap_or(0);
                answer = Some(slice);
            }
        }
        for (_, moment) in conversation.iter().rev() {
            match *moment {
                Moment::Request(slice) => answer = Some(slice),
                Moment::Prompt(prompt) => self.answers[prompt as usize] = answer,
            }
        }
    }
}

impl Reporter<'_> {
    /// The time in `scope`. `slices` are every client's, and so are the prompts that are timed, or
    /// two clients could each be billed for one hour.
    pub(super) fn stints(&self, scope: &Scope, slices: &[Slice]) -> Result<Vec<Stint>, UsageError> {
        let span = scope.period.span();
        let prompts = self.history.prompts(&span, |it| Ok((it, self.filing.thread(it.thread)?)))?;
        // The person has one timeline, whatever the number of conversations.
        let mut clock = Clock::new(&self.config.usage);
        let Turns { worked, answers } = Turns::of(slices, &prompts, clock);
        let mut stints = Vec::with_capacity(slices.len() + prompts.len());
        let mut add = |day, at, filed: Rc<Filed>, model, length| {
            if scope.has(day, &filed) {
                stints.push(Stint { day, at, filed, model, length });
            }
        };
        for (Slice { used, day, filed, .. }, millis) in slices.iter().zip(worked) {
            add(*day, used.start, filed.clone(), Some(used.model.clone()), Length::Agent(millis));
        }
        for ((prompt, filed), answer) in prompts.into_iter().zip(answers) {
            let is_typed = match prompt.author {
                Author::Either => filed.job.is_none(),
                author => author == Author::Person,
            };
            if is_typed {
                let answer = answer.map(|slice| &slices[slice as usize].used);
                let (at, model) =
                    (answer.map_or(prompt.at, |it| it.start), answer.map(|it| it.model.clone()));
                let length = Length::Person(clock.typed(prompt.at));
                add(self.zone.day(prompt.at), at, filed, model, length);
            }
        }
        for UnloggedJob { thread, ran, model } in self.history.unlogged_jobs(&span)? {
            let length = Length::Agent((ran.end - ran.start).max(0));
            let filed = self.filing.thread(thread)?;
            add(self.zone.day(ran.end), ran.end, filed, model.map(Rc::from), length);
        }
        Ok(stints)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_person_never_works_longer_than_the_day_lasts(
            pauses in prop::collection::vec(0..2_000_000_i64, 1..200),
        ) {
            let mut clock = Clock::new(&Usage::default());
            let (mut at, mut worked) = (0, 0);
            for pause in pauses {
                at += pause;
                worked += clock.typed(at);
            }
            prop_assert!(worked <= at + clock.lead_in);
        }
    }
}
