//! Clear points, with a shell script as the agent.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Outcome, SET_UP, Sandbox, wait_until, write};
use crate::worktrees::read;

/// A task called `pantry`, whose agent is idle.
pub struct Cook {
    pub sandbox: Sandbox,
    pub task: PathBuf,
}

impl Cook {
    pub fn new(settings: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.configure(&format!("[tasks]\n{settings}"));
        sandbox.program("claude", include_str!("agent.sh"));
        let repo = sandbox.repo("app", &[SET_UP]);
        sandbox.kitchen(&repo, &["task", "new", "pantry", "--goal", "Stock it", "--agent"]).ok();
        let cook = Self { task: sandbox.root.join("app-worktrees/pantry"), sandbox };
        wait_until("the agent to start", || cook.log("turns").len() == 1);
        cook
    }

    fn kitchen(&self, args: &[&str]) -> Outcome {
        self.sandbox.kitchen(&self.task, args)
    }

    pub fn log(&self, name: &str) -> Vec<String> {
        let text = fs::read_to_string(self.sandbox.home.join(name)).unwrap_or_default();
        text.lines().map(str::to_owned).collect()
    }

    /// Types a prompt, and waits until the agent has dealt with it.
    pub fn prompt(&self, text: &str) {
        let turns = self.log("turns").len();
        self.kitchen(&["station", "send", "pantry", text, "--enter"]).ok();
        wait_until("the turn to end", || self.log("turns").len() > turns);
    }

    fn cards(&self) -> Vec<Value> {
        serde_json::from_value(self.kitchen(&["approvals", "--json"]).ok().json()).unwrap()
    }

    /// The oldest card, in full.
    fn card(&self) -> String {
        self.answer("approvals").stdout
    }

    fn answer(&self, verb: &str) -> Outcome {
        self.kitchen(&[verb, &self.cards()[0]["id"].to_string()])
    }
}

#[test]
fn a_yes_starts_a_new_conversation_on_the_ledger_with_one_go() {
    for method in ["restart", "typing"] {
        let cook = Cook::new(&format!("clear_by = '{method}'"));
        cook.prompt("cycle");
        assert!(cook.card().contains("84k tokens"));
        let card = cook.cards().remove(0);
        assert_eq!([&card["kind"], &card["item"]], ["clear", "pantry"]);
        assert!(cook.card().contains("Label the jars"));

        cook.answer("approve").ok().says("dropping 84k tokens");
        let prompts = cook.log("prompts");
        let [(old, "cycle"), (new, "go")] =
            prompts.iter().flat_map(|line| line.split_once(' ')).collect::<Vec<_>>()[..]
        else {
            panic!("{prompts:?}");
        };
        assert_ne!(old, new);
        assert!(read(cook.sandbox.home.join("briefing")).contains("Label the jars"));
        assert!(cook.cards().is_empty());
        cook.kitchen(&["usage", "drivers"]).ok().says("84k");
    }
}

#[test]
fn an_agent_that_is_busy_delegating_or_being_typed_to_is_never_cleared() {
    let cook = Cook::new("clear_timeout = '100ms'");
    cook.prompt("cycle");
    for (prompt, why) in [("think", "is working"), ("delegate", "has subagents running")] {
        cook.prompt(prompt);
        cook.kitchen(&["clear-point"]).ok();
        cook.answer("approve").exits(1).says(why);
    }
    cook.prompt("rest");
    cook.kitchen(&["clear-point"]).ok();
    cook.kitchen(&["station", "send", "pantry", "half a thou"]).ok();
    cook.answer("approve").exits(1).says("half-typed draft");
    cook.answer("reject").ok();
    assert!(cook.cards().is_empty() && !cook.log("prompts").concat().contains("go"));
}

#[test]
fn a_changed_ledger_voids_the_card() {
    let cook = Cook::new("");
    cook.kitchen(&["clear-point"]).ok();
    cook.kitchen(&["task", "next", "Something else"]).ok();
    cook.answer("approve").exits(1).says("was not cleared");
    assert!(cook.card().contains("Something else"));
    cook.kitchen(&["station", "close", "pantry"]).ok();
    wait_until("the card to be withdrawn", || cook.cards().is_empty());
    cook.kitchen(&["clear-point"]).exits(1).says("type /clear");
}

#[test]
fn a_step_that_no_hook_confirms_is_reported_and_never_repeated() {
    for (deaf, step, gos, limit) in [
        ("SessionStart", "a new conversation began", 0, "2s"),
        // The step before this one must come within the limit.
        ("UserPromptSubmit", "it received `go`", 1, "8s"),
    ] {
        let cook = Cook::new(&format!("clear_by = 'typing'\nclear_timeout = '{limit}'"));
        cook.kitchen(&["clear-point"]).ok();
        write(cook.sandbox.home.join("deaf"), deaf);
        cook.answer("approve").exits(1).says(&format!("no hook confirmed that {step}"));
        assert_eq!(cook.log("prompts").len(), gos);
    }
}

#[test]
fn a_large_context_suggests_a_clear_and_a_no_lasts_until_it_has_grown() {
    let cook = Cook::new("suggest_clear_at = 100000");
    for (tokens, cards) in [(99_000, 0), (100_000, 1), (140_000, 0), (150_000, 1)] {
        cook.prompt(&format!("grow {tokens}"));
        assert_eq!(cook.cards().len(), cards, "at {tokens}");
        if cards > 0 {
            cook.answer("reject").ok();
        }
    }
}

#[test]
fn an_agent_can_ask_for_a_deletion_and_only_the_person_can_grant_it() {
    let cook = Cook::new("");
    write(cook.task.join("target/.gitignore"), "*");
    let script = "kitchen task retire pantry --yes; kitchen worktrees prune pantry --yes; \
                  kitchen worktrees prune pantry --card; kitchen task retire pantry --card; sleep 600";
    cook.kitchen(&["station", "open", "shell", "--", "sh", "-c", script]).ok();
    wait_until("both cards", || cook.cards().len() == 2);
    cook.kitchen(&["station", "capture", "shell"]).says("only the person can approve");
    assert!(cook.task.join("target").exists());
    cook.answer("approve").ok().says("freed");
    assert!(!cook.task.join("target").exists());

    assert!(cook.card().contains("The station pantry is closed"));
    cook.answer("approve").ok().says("retired pantry");
    let stations = cook.sandbox.kitchen(&cook.sandbox.root, &["station", "list", "--json"]).ok();
    assert!(!cook.task.exists() && stations.json() == serde_json::json!([]));
}
