//! A repository with a scripted worker and senior reviewer, for runs that the panel tastes.
//!
//! Each item writes `<id>.py`. The reviewer passes it if it holds [`GOOD`] and not the word WRONG.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::service::{Reply, Request, Service, verdict};
use crate::support::{Outcome, SET_UP, Sandbox, wait_for, write};

pub const GOOD: &str = "LIMIT = 3\n";
pub const BAD: &str = "LIMIT = 3\nWRONG\n";

const WORKER: &str = r#"
if [ "$KITCHEN_ROUND" = 1 ]; then cp "$HOME/work/$KITCHEN_ITEM" "$KITCHEN_ITEM.py"
else echo 'LIMIT = 3' > "$KITCHEN_ITEM.py"; fi
env > "$HOME/worker-env"
git add -A && git commit -qm work"#;

const REVIEWER: &str = r#"
echo "$KITCHEN_ITEM" >> "$HOME/reviews"
if grep -qx 'LIMIT = 3' "$KITCHEN_ITEM.py" && ! grep -q WRONG "$KITCHEN_ITEM.py"
then echo '{"verdict": "pass"}'
else echo '{"verdict": "revise", "blocking": [{"file": "a", "what": "wrong"}]}'
fi > "$KITCHEN_RESULT_FILE""#;

const ROLES: &str = "[roles.mechanical]\nagent = 'command'\ncommand = ['worker']\n\
                     [roles.builder]\nagent = 'command'\ncommand = ['worker']\n\
                     [roles.reviewer]\nagent = 'command'\ncommand = ['reviewer']\n";

pub struct Line {
    pub sandbox: Sandbox,
    pub repo: PathBuf,
}

impl Line {
    pub fn new() -> Self {
        let sandbox = Sandbox::new();
        let repo = sandbox.repo("app", &[SET_UP]);
        sandbox.program("worker", WORKER);
        sandbox.program("reviewer", REVIEWER);
        write(sandbox.home.join("reviews"), "");
        Self { sandbox, repo }
    }

    /// Writes the config. An empty `class` leaves the repository unclassified.
    pub fn configure(&self, class: &str, more: &str) {
        let entry = format!("[[repos]]\npath = '{}'\nclass = '{class}'\n", self.repo.display());
        self.sandbox
            .configure(&format!("{ROLES}{}{more}", if class.is_empty() { "" } else { &entry }));
    }

    pub fn kitchen(&self, args: &[&str]) -> Outcome {
        self.sandbox.kitchen(&self.repo, args)
    }

    /// Runs items, each given as its id and what the worker first writes, and returns the report.
    pub fn run(&self, items: &[(&str, &str)]) -> Value {
        self.run_with(items, |_| {})
    }

    pub fn run_with(&self, items: &[(&str, &str)], change: impl Fn(&mut Value)) -> Value {
        let item = |(id, code): &(&str, &str)| {
            write(self.sandbox.home.join("work").join(id), code);
            let mut item = json!({
                "id": id, "tier": "haiku", "instructions": "Set the limit.", "files": [format!("{id}.py")],
                "check": "CHECK", "accept_cmd": format!("grep -q LIMIT {id}.py"),
                "jev_checks": ["Does the diff add `LIMIT = 3`?", "Does the diff add `LIMIT`?"],
            });
            change(&mut item);
            item
        };
        let plan = self.sandbox.root.join("plan.json");
        write(&plan, json!({"items": items.iter().map(item).collect::<Vec<_>>()}).to_string());
        self.kitchen(&["run", "--plan", plan.to_str().unwrap(), "--yes", "--json"]).ok().json()
    }

    /// The scoreboard, once nobody's answer is awaited.
    pub fn board(&self) -> Value {
        wait_for("the tasters' answers", || {
            let tastings = self.kitchen(&["panel", "show", "--json"]).ok().stdout;
            (!tastings.contains(r#""waiting""#))
                .then(|| self.kitchen(&["panel", "--json"]).ok().json())
        })
    }

    pub fn tasting(&self, item: &str) -> Value {
        self.board();
        self.kitchen(&["panel", "show", item, "--sent", "--json"]).ok().json()
    }

    /// The id of the waiting card about `item`.
    pub fn card(&self, item: &str) -> Option<String> {
        let cards = self.kitchen(&["approvals", "--json"]).ok().json();
        let card = cards.as_array().unwrap().iter().find(|card| card["item"] == item)?;
        Some(card["id"].to_string())
    }

    /// How often the senior reviewer has been asked about `item`.
    pub fn senior_reviews(&self, item: &str) -> usize {
        let log = fs::read_to_string(self.sandbox.home.join("reviews")).unwrap();
        log.lines().filter(|line| *line == item).count()
    }
}

/// Whether the diff in a request would pass the senior reviewer.
pub fn is_good(request: &Request) -> bool {
    request.body.contains("+LIMIT = 3") && !request.body.contains("WRONG")
}

/// An expert that judges as the senior reviewer does.
pub fn sharp() -> Service {
    Service::new(|request| Reply::chat(verdict(is_good(request))))
}
