//! What an agent says and does in answer to one prompt, as `session/update` tells it.

use std::collections::HashMap;

use serde_json::Value;

use super::call::Call;
use crate::agents::transcript::{Notes, count, each, word};
use crate::model::Tokens;

/// Far above any answer. What follows is shown, but not kept.
const WORDS_LIMIT: usize = 4 << 20;
/// A paragraph that is longer is shown in pieces.
const LINE_LIMIT: usize = 2000;

/// Where an agent departs from the others.
#[derive(Clone, Copy, Debug)]
pub struct Habits {
    /// Whether a prompt's `usage` covers the earlier prompts too.
    pub counts_so_far: bool,
    /// Whether its own notices and errors come as part of the model's words.
    pub speaks_for_itself: bool,
}

impl Habits {
    pub const USUAL: Self = Self { counts_so_far: false, speaks_for_itself: false };
}

#[derive(Default)]
pub struct Reply {
    /// What it has said since its last tool call.
    pub words: String,
    /// The end of `words` that is not yet a whole line, and so not yet shown.
    unshown: String,
    pub calls: HashMap<String, Call>,
    /// The last denial, unless the agent has gone on since. Most end their turn there.
    pub stopped_by: Option<String>,
    /// The agent's own word, among the model's, that a request failed.
    pub error: Option<String>,
}

impl Reply {
    pub fn hear(&mut self, notes: &mut Notes, update: &Value, habits: Habits) {
        match word(&update["sessionUpdate"]) {
            "agent_message_chunk" => match word(&update["content"]["text"]) {
                said if habits.speaks_for_itself && said.starts_with("Info: ") => {
                    notes.show_output(&notes.shorten(said));
                }
                said if habits.speaks_for_itself && said.starts_with("Error: ") => {
                    self.error = Some(said.to_owned());
                }
                said => self.hear_words(notes, said),
            },
            "tool_call" | "tool_call_update" => self.hear_call(notes, update),
            _ => {}
        }
    }

    fn hear_words(&mut self, notes: &mut Notes, said: &str) {
        if !said.trim().is_empty() {
            (self.stopped_by, self.error) = (None, None);
        }
        if self.words.len() < WORDS_LIMIT {
            self.words += said;
        }
        self.unshown += said;
        if let Some(end) = self.unshown.rfind('\n') {
            notes.show_text(self.unshown.drain(..=end).as_str());
        } else if self.unshown.len() > LINE_LIMIT {
            self.show_rest(notes);
        }
    }

    fn hear_call(&mut self, notes: &mut Notes, update: &Value) {
        let status = word(&update["status"]);
        let call = self.call(notes, update);
        if call.is_known() || matches!(status, "completed" | "failed") {
            call.show_once(notes);
        }
        let output: Vec<&str> =
            each(&update["content"]).filter_map(|it| it["content"]["text"].as_str()).collect();
        match status {
            "completed" if call.runs() => notes.show_output(output.join("\n").trim()),
            "failed" if !output.is_empty() => notes.show_problem(&output.join("\n")),
            _ => {}
        }
    }

    /// The call that `update` is about, with what it adds.
    pub fn call(&mut self, notes: &mut Notes, update: &Value) -> &mut Call {
        let id = word(&update["toolCallId"]);
        if !self.calls.contains_key(id) {
            self.show_rest(notes);
            self.words.clear();
            (self.stopped_by, self.error) = (None, None);
        }
        let call = self.calls.entry(id.to_owned()).or_default();
        call.learn(update);
        call
    }

    pub fn show_rest(&mut self, notes: &mut Notes) {
        notes.show_text(&std::mem::take(&mut self.unshown));
    }

    pub fn is_empty(&self) -> bool {
        self.calls.is_empty() && self.words.trim().is_empty()
    }
}

/// Agents differ on whether input includes what was cached, and output what was thought. The total
/// tells the first. The second is known only where the total has room for it.
pub fn tokens(usage: &Value) -> Tokens {
    let [input, output, thought, read, written, total] = [
        "inputTokens",
        "outputTokens",
        "thoughtTokens",
        "cachedReadTokens",
        "cachedWriteTokens",
        "totalTokens",
    ]
    .map(|name| count(&usage[name]).min(1 << 40));
    let (cached, beyond) = (read + written, total.saturating_sub(input + output));
    let is_cache_apart = beyond >= cached || input < cached;
    let beyond = beyond.saturating_sub(if is_cache_apart { cached } else { 0 });
    Tokens {
        input_tokens: if is_cache_apart { input } else { input - cached },
        output_tokens: output + thought.min(beyond),
        cache_creation_tokens: written,
        cache_read_tokens: read,
    }
}
