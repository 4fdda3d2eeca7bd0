//! Agents that speak the Agent Client Protocol, version 1: JSON-RPC, a message a line.
//!
//! kitchen offers the agent no files and no terminal, so the agent works by itself, inside the
//! sandbox where there is one.

mod call;
mod client;
mod reply;

use client::Client;
pub(super) use reply::Habits;

use super::Agent;
use super::adapter::{Adapter, Nature, Product};
use super::assignment::Assignment;
use super::launch::{Arguments, Launch, Talk};
use super::station::{Grammar, Seat, SeatError, options};
use super::trouble::Speaker;
use crate::model::Env;
use crate::model::access::Access;
use crate::system::disk::DiskError;

/// An agent that kitchen knows how to start.
pub(super) struct Preset {
    pub product: Product,
    /// Adds the arguments, and returns the environment, that make it use `model`, ask before it
    /// acts, and load nothing of the folder's own.
    pub prepare: fn(args: &mut Arguments, model: &str, job: &Assignment, env: Env) -> Env,
    pub access: fn(&Env) -> Access,
    pub habits: Habits,
    pub grammar: Grammar,
    /// The option that gives its screen a first message.
    pub prompt_option: &'static str,
    pub nesting_variables: &'static [&'static str],
}

impl Adapter for Preset {
    fn nature(&self) -> Nature {
        Nature::PLAIN
    }

    fn product(&self) -> Option<&Product> {
        Some(&self.product)
    }

    fn launch(&self, agent: &Agent, job: &Assignment, env: Env) -> Result<Launch, DiskError> {
        let mut args = Arguments::default();
        let env = (self.prepare)(&mut args, agent.label(), job, env);
        let speaker = Speaker { name: self.product.name, login_fix: self.product.login_fix };
        let talk = Talk::Pipes(Box::new(Client::new(speaker, self.habits, agent.label(), job)));
        Ok(Launch { argv: args.0, access: (self.access)(&env), env, talk })
    }

    fn seat(&self, seat: &Seat, env: Env) -> Result<(Vec<String>, Env), SeatError> {
        let given = seat.given(&self.grammar);
        let has_model =
            seat.model.is_some() || given.iter().any(|it| it.is_any(&["-m", "--model"]));
        if seat.prompt().is_some() && !has_model {
            return Err(SeatError::NoModel(self.product.name));
        }
        let mut arguments = options([("--model", seat.model)]);
        arguments.extend(given.iter().flat_map(|group| group.words).cloned());
        // Joined, so that a prompt is never read as an option.
        arguments.extend(seat.prompt().map(|prompt| format!("{}={prompt}", self.prompt_option)));
        Ok((arguments, env))
    }

    fn nesting_variables(&self) -> &'static [&'static str] {
        self.nesting_variables
    }
}

/// Any other, whose whole command line the person gives.
pub(super) struct Any;

impl Adapter for Any {
    fn nature(&self) -> Nature {
        Nature::PLAIN
    }

    fn launch(&self, agent: &Agent, job: &Assignment, env: Env) -> Result<Launch, DiskError> {
        let speaker = Speaker { name: "The agent", login_fix: "log in with its own command" };
        let talk = Talk::Pipes(Box::new(Client::new(speaker, Habits::USUAL, agent.label(), job)));
        Ok(Launch { argv: Vec::new(), env, access: Access::default(), talk })
    }

    fn seat(&self, _: &Seat, _: Env) -> Result<(Vec<String>, Env), SeatError> {
        Err(SeatError::NoScreen)
    }
}
