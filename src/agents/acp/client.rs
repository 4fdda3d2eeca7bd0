//! kitchen's side of one launch: greet, open a conversation, make sure of the model, and prompt until
//! the job is done.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::reply::{self, Habits, Reply};
use crate::agents::answer::Form;
use crate::agents::transcript::{Dialogue, Next, Notes, each, word};
use crate::agents::trouble::Speaker;
use crate::agents::{Assignment, Interruption, Leave};
use crate::model::Tokens;
use crate::model::spend::ModelUse;

const VERSION: u64 = 1;
const METHOD_NOT_FOUND: i64 = -32601;
const LOGIN_REQUIRED: i64 = -32000;
/// The protocol has no turn limit of its own.
const CALL_LIMIT: usize = 400;
/// How often it is told to go on after a denial, and how often it is asked for a better answer.
const NUDGES: usize = 10;
const CORRECTIONS: usize = 2;
/// The one failure of a first request that the job itself causes.
const TOO_LONG: [&str; 4] = ["context length", "context window", "context size", "too long"];

/// The request whose answer is awaited.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Greeting,
    Opening,
    Loading,
    ChoosingModel,
    Prompting,
    Over,
}

pub struct Client {
    speaker: Speaker,
    habits: Habits,
    model: String,
    folder: PathBuf,
    prompt: String,
    resume: Option<String>,
    form: Option<Form>,
    leave: Leave,
    allowance: f64,
    step: Step,
    last_id: u64,
    reply: Reply,
    /// In its earlier replies.
    calls: usize,
    nudges: usize,
    corrections: usize,
    used: ModelUse,
}

impl Client {
    pub fn new(speaker: Speaker, habits: Habits, model: &str, job: &Assignment) -> Self {
        let form = job.duty.form().cloned();
        let wanted = form.iter().map(|form| {
            format!(
                "\nEnd with that JSON object and nothing after it. Its schema:\n\n{}\n",
                form.schema
            )
        });
        Self {
            speaker,
            habits,
            model: model.to_owned(),
            folder: job.folder.to_owned(),
            prompt: job.prompt.to_owned() + &wanted.collect::<String>(),
            resume: job.resume.map(String::from),
            form,
            leave: Leave::of(job),
            allowance: job.allowance,
            step: Step::Greeting,
            last_id: 0,
            reply: Reply::default(),
            calls: 0,
            nudges: 0,
            corrections: 0,
            used: ModelUse::default(),
        }
    }

    fn request(&mut self, notes: &mut Notes, step: Step, method: &str, mut params: Value) {
        if let Some(conversation) = &notes.account.conversation {
            params["sessionId"] = conversation.as_str().into();
        }
        (self.step, self.last_id) = (step, self.last_id + 1);
        send(notes, json!({"id": self.last_id, "method": method, "params": params}));
    }

    fn say(&mut self, notes: &mut Notes, text: &str) {
        notes.account.never_began = false;
        self.calls += std::mem::take(&mut self.reply).calls.len();
        let prompt = json!({"prompt": [{"type": "text", "text": text}]});
        self.request(notes, Step::Prompting, "session/prompt", prompt);
    }

    fn begin(&mut self, notes: &mut Notes) {
        let prompt = std::mem::take(&mut self.prompt);
        self.say(notes, &prompt);
    }

    fn end(&mut self, notes: &mut Notes, failure: Option<String>, why: Option<Interruption>) {
        self.reply.show_rest(notes);
        if let Some(failure) = &failure {
            notes.show_problem(failure);
        }
        (self.step, notes.is_complete, notes.next) = (Step::Over, true, Next::Dismiss);
        (notes.account.failure, notes.account.interruption) = (failure, why);
    }

    fn hear_result(&mut self, notes: &mut Notes, result: &Value) {
        match self.step {
            Step::Greeting => self.open_conversation(notes, result),
            Step::Opening => {
                notes.account.conversation = result["sessionId"].as_str().map(String::from);
                self.choose_model(notes, result);
            }
            Step::Loading => self.choose_model(notes, result),
            Step::ChoosingModel => self.begin(notes),
            Step::Prompting => self.hear_end_of_turn(notes, result),
            Step::Over => {}
        }
    }

    fn open_conversation(&mut self, notes: &mut Notes, greeting: &Value) {
        let place = json!({"cwd": self.folder.to_string_lossy(), "mcpServers": []});
        if greeting["protocolVersion"] != VERSION {
            let said = format!("it speaks version {}", greeting["protocolVersion"]);
            let fix = format!("install a release that speaks version {VERSION}");
            let why = self.speaker.stops("has another Agent Client Protocol", &said, &fix);
            self.end(notes, Some(said), Some(why));
        } else if self.resume.is_none() {
            self.request(notes, Step::Opening, "session/new", place);
        } else if greeting["agentCapabilities"]["loadSession"] == true {
            notes.account.conversation.clone_from(&self.resume);
            self.request(notes, Step::Loading, "session/load", place);
        } else {
            self.end(notes, Some("it cannot continue a conversation".into()), None);
        }
    }

    /// No prompt goes out while the agent says that it would use another model than the one named.
    /// One that lists no models has only its command line to go by.
    fn choose_model(&mut self, notes: &mut Notes, opened: &Value) {
        let option = each(&opened["configOptions"])
            .find(|option| option["category"] == "model" || option["id"] == "model");
        let models = &opened["models"];
        let (current, choices, key) = match option {
            Some(option) => (&option["currentValue"], &option["options"], "value"),
            None => (&models["currentModelId"], &models["availableModels"], "modelId"),
        };
        // Choices may come in groups.
        let choices = || each(choices).flat_map(|it| each(&it["options"]).chain([it]));
        let by = |field: &str| choices().find(|choice| choice[field] == *self.model);
        let wanted = by(key).or_else(|| by("name")).map_or(&*self.model, |it| word(&it[key]));
        let (method, params) = match option {
            _ if current.is_null() || current == wanted => return self.begin(notes),
            Some(option) => {
                ("session/set_config_option", json!({"configId": option["id"], "value": wanted}))
            }
            None => ("session/set_model", json!({"modelId": wanted})),
        };
        self.request(notes, Step::ChoosingModel, method, params);
    }

    /// `end_turn` proves nothing: agents also say it after a denial, and after a failed request.
    fn hear_end_of_turn(&mut self, notes: &mut Notes, result: &Value) {
        if self.habits.counts_so_far && result["usage"].is_object() {
            self.used.tokens = Tokens::default();
        }
        self.used.tokens += reply::tokens(&result["usage"]);
        self.reply.show_rest(notes);
        let fault = self.form.as_ref().and_then(|form| (form.fault)(&self.reply.words));
        if let Some(said) = self.reply.error.take() {
            self.fail(notes, said, None);
        } else if let Some(denied) = self.reply.stopped_by.take().filter(|_| self.nudges < NUDGES) {
            self.nudges += 1;
            let text = format!(
                "That was not allowed: {denied}\nNobody can grant it now. Carry on with the job without it, or say that you cannot."
            );
            self.say(notes, &text);
        } else if result["stopReason"] != "end_turn" {
            self.end(notes, Some(format!("it stopped with {}", result["stopReason"])), None);
        } else if let Some(fault) = fault.filter(|_| self.corrections < CORRECTIONS) {
            self.corrections += 1;
            notes.show_problem(&format!("{fault}; asking again"));
            self.say(notes, &format!("{fault}\nAnswer again, with the one JSON object alone."));
        } else {
            let is_silent = self.calls == 0 && self.reply.is_empty();
            self.end(notes, is_silent.then(|| "it did nothing and said nothing".into()), None);
        }
    }

    fn hear_error(&mut self, notes: &mut Notes, error: &Value) {
        let data = &error["data"];
        let details = data.as_str().or(data["details"].as_str()).or(data["message"].as_str());
        let parts = [error["message"].as_str(), details];
        let said = parts.into_iter().flatten().collect::<Vec<_>>().join(": ");
        let why = match self.step {
            Step::Prompting if error["code"] != LOGIN_REQUIRED => {
                return self.fail(notes, said, error["code"].as_u64().filter(|code| *code < 600));
            }
            // Whoever asked for the old conversation starts a new one.
            Step::Loading => None,
            Step::ChoosingModel => Some(self.speaker.lacks_model(&said)),
            _ if error["code"] == LOGIN_REQUIRED => Some(self.speaker.is_locked_out(&said)),
            _ => Some(self.cannot_start(&said)),
        };
        self.end(notes, Some(said), why);
    }

    /// Agents keep the cause of an error to themselves. One that comes before any work is not the work's.
    fn fail(&mut self, notes: &mut Notes, said: String, status: Option<u64>) {
        let is_too_long = TOO_LONG.iter().any(|it| said.to_lowercase().contains(it));
        let is_early = self.calls == 0 && self.reply.is_empty() && !is_too_long;
        let why = self.speaker.means(&said, status);
        let why = why.or_else(|| is_early.then(|| self.cannot_start(&said)));
        self.end(notes, Some(said), why);
    }

    fn cannot_start(&self, said: &str) -> Interruption {
        let fix = "check its login, its provider and the role's `model`";
        self.speaker.stops("failed before it did any work", said, fix)
    }

    fn hear_update(&mut self, notes: &mut Notes, update: &Value) {
        self.reply.hear(notes, update, self.habits);
        self.used.tokens += reply::tokens(&update["_meta"]["usage"]);
        if update["sessionUpdate"] == "usage_update" {
            notes.account.context = update["used"].as_u64().or(notes.account.context);
            // It is the whole conversation's, and 0 where the agent has no price.
            let is_ours = self.resume.is_none() && update["cost"]["currency"] == "USD";
            let cost = update["cost"]["amount"].as_f64().filter(|cost| is_ours && *cost > 0.0);
            self.used.cost_usd = cost.or(self.used.cost_usd);
        }
        if self.calls + self.reply.calls.len() > CALL_LIMIT {
            self.call_off(notes);
            self.end(notes, Some(format!("it passed its limit of {CALL_LIMIT} tool calls")), None);
        }
    }

    fn hear_request(&mut self, notes: &mut Notes, id: &Value, method: &str, params: &Value) {
        if method != "session/request_permission" {
            let error = json!({"code": METHOD_NOT_FOUND, "message": "Method not found"});
            return send(notes, json!({"id": id, "error": error}));
        }
        // Between two actions is the one time at which stopping it wastes nothing.
        if self.step == Step::Prompting && self.used.cost_usd.is_some_and(|it| it >= self.allowance)
        {
            self.call_off(notes);
            self.end(notes, Some("it reached the budget".into()), Some(Interruption::Budget));
        }
        let option = (self.step == Step::Prompting).then(|| self.decide(notes, params)).flatten();
        let outcome = match option {
            Some(option) => json!({"outcome": "selected", "optionId": option}),
            None => json!({"outcome": "cancelled"}),
        };
        send(notes, json!({"id": id, "result": {"outcome": outcome}}));
    }

    /// The option to pick. Never an "always", which the agent would write into the user's settings.
    fn decide<'a>(&mut self, notes: &mut Notes, request: &'a Value) -> Option<&'a Value> {
        let call = self.reply.call(notes, &request["toolCall"]);
        call.show_once(notes);
        let kind = if call.is_allowed(&self.leave) {
            "allow_once"
        } else {
            let denied = call.describe(notes);
            notes.show_problem("denied");
            notes.deny(denied.clone());
            self.reply.stopped_by = Some(denied);
            "reject_once"
        };
        each(&request["options"]).find(|option| option["kind"] == kind).map(|it| &it["optionId"])
    }
}

impl Dialogue for Client {
    fn open(&mut self, notes: &mut Notes) {
        let kitchen = json!({"name": "kitchen", "version": env!("CARGO_PKG_VERSION")});
        let greeting =
            json!({"protocolVersion": VERSION, "clientCapabilities": {}, "clientInfo": kitchen});
        self.request(notes, Step::Greeting, "initialize", greeting);
    }

    fn hear(&mut self, notes: &mut Notes, message: &Value) {
        let params = &message["params"];
        // The agent numbers its requests by itself, so an id alone says nothing.
        match (message["method"].as_str(), message.get("id")) {
            (Some(method), Some(id)) => self.hear_request(notes, id, method, params),
            // Loading a conversation replays it as updates.
            (Some("session/update"), None) if self.step == Step::Prompting => {
                self.hear_update(notes, &params["update"]);
            }
            (None, Some(id)) if *id == self.last_id && self.step != Step::Over => {
                match message.get("error").filter(|error| !error.is_null()) {
                    Some(error) => self.hear_error(notes, error),
                    None => self.hear_result(notes, &message["result"]),
                }
            }
            _ => {}
        }
    }

    fn call_off(&mut self, notes: &mut Notes) {
        if std::mem::replace(&mut self.step, Step::Over) == Step::Prompting {
            let params = json!({"sessionId": notes.account.conversation});
            send(notes, json!({"method": "session/cancel", "params": params}));
        }
    }

    /// The protocol gives it over to the agent's own logging.
    fn shows_stderr(&self) -> bool {
        false
    }

    fn close(&mut self, notes: &mut Notes) {
        let words = Some(self.reply.words.trim().to_owned()).filter(|words| !words.is_empty());
        notes.account.answer = words.clone().filter(|_| self.form.is_some());
        notes.account.last_words = words;
        if self.used != ModelUse::default() {
            notes.account.models.insert(self.model.clone(), self.used);
        }
    }
}

fn send(notes: &mut Notes, mut message: Value) {
    message["jsonrpc"] = "2.0".into();
    notes.unsent += &format!("{message}\n");
}
