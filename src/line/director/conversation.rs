//! When a worker's next round goes on with its last conversation.
//!
//! A fresh launch reads the item's files again and pays to write them to the provider's cache. One
//! that goes on reads them from that cache, at about a tenth of the price, but only while the cache
//! holds them, and it carries all that was said into each later request.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use crate::model::Sha;
use crate::model::plan::Tier;

/// The shortest time for which the providers keep a prompt.
const CACHE_LIFE: TimeDelta = TimeDelta::minutes(5);
/// Beyond this, a round would soon have to compact its context.
const TOKEN_LIMIT: u64 = 100_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Conversation {
    /// The agent's own name for it.
    id: String,
    /// The size of its last request.
    tokens: u64,
    tier: Tier,
    base: Sha,
}

impl Conversation {
    pub fn new(id: String, tokens: u64, tier: Tier, base: Sha) -> Self {
        Self { id, tokens, tier, base }
    }

    /// Its name, if work at `tier` on `base` is cheaper in it than in a new one.
    pub(super) fn to_continue(&self, tier: Tier, base: &Sha, idle: TimeDelta) -> Option<&str> {
        let is_same_work = self.tier == tier && self.base == *base;
        (is_same_work && self.tokens < TOKEN_LIMIT && idle < CACHE_LIFE).then_some(&self.id)
    }
}
