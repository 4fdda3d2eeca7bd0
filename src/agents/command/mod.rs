//! A program of the person's own. It gets a terminal, and speaks through files and variables.

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::adapter::{Adapter, DefaultModel, Nature};
use super::assignment::Assignment;
use super::launch::{Launch, Talk};
use super::station::{Seat, SeatError};
use super::{Account, Agent};
use crate::model::access::Access;
use crate::model::config::document;
use crate::model::spend::ModelUse;
use crate::model::{Env, Tokens};
use crate::system::disk::{self, DiskError};

const RESULT: &str = "result.json";
const USAGE: &str = "usage.json";

pub(super) struct Command;

impl Adapter for Command {
    fn nature(&self) -> Nature {
        let default_model = DefaultModel::OfTheRole;
        Nature { default_model, commits: true, is_script: true, ..Nature::PLAIN }
    }

    fn launch(&self, _: &Agent, job: &Assignment, env: Env) -> Result<Launch, DiskError> {
        let env = env
            .with("KITCHEN_PROMPT_FILE", job.write("prompt.md", job.prompt)?)
            .with("KITCHEN_RESULT_FILE", job.desk.join(RESULT))
            .with("KITCHEN_USAGE_FILE", job.desk.join(USAGE));
        let talk = Talk::Terminal(account);
        Ok(Launch { argv: Vec::new(), env, access: Access::default(), talk })
    }

    /// It gets in variables what an agent gets in arguments.
    fn seat(&self, seat: &Seat, mut env: Env) -> Result<(Vec<String>, Env), SeatError> {
        for (name, value) in [("KITCHEN_MODEL", seat.model), ("KITCHEN_PROMPT", seat.prompt())] {
            env = value.into_iter().fold(env, |env, value| env.with(name, value));
        }
        Ok((seat.arguments.to_vec(), env))
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Reported {
    input_tokens: u64,
    output_tokens: u64,
    cache_creation_tokens: u64,
    cache_read_tokens: u64,
    cost_usd: Option<f64>,
}

fn account(agent: &Agent, desk: &Path) -> Account {
    let mut account = Account { is_billed: true, ..Account::default() };
    match disk::read_text_if_present(&desk.join(RESULT), document::SIZE_LIMIT) {
        Ok(answer) => account.answer = answer,
        Err(error) => account.failure = Some(error.to_string()),
    }
    match document::read_if_present::<Reported>(&desk.join(USAGE), document::Json) {
        Ok(Some(reported)) => {
            let tokens = Tokens {
                input_tokens: reported.input_tokens,
                output_tokens: reported.output_tokens,
                cache_creation_tokens: reported.cache_creation_tokens,
                cache_read_tokens: reported.cache_read_tokens,
            };
            let used = ModelUse { tokens, cost_usd: reported.cost_usd.filter(|cost| *cost >= 0.0) };
            account.models = BTreeMap::from([(agent.label().to_owned(), used)]);
        }
        Ok(None) => {}
        Err(error) => tracing::warn!("an agent's usage is unknown: {error}"),
    }
    account
}
