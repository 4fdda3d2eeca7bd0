//! The real Codex, interactive, in a station.

use super::Kitchen;
use crate::support::mock_model::{MockModel, Rule, Turn};
use crate::support::{Terminal, wait_for, write};

#[test]
#[ignore = "needs the real agent CLIs"]
fn codex_is_typed_to_in_a_pane_reports_its_state_and_resumes_after_a_restart() {
    let model = MockModel::start([
        Rule::on("name a soup").then(Turn::text("Minestrone")),
        Rule::on("and a bread").then(Turn::text("Focaccia")),
    ]);
    let sandbox = model.sandbox();
    let repo = sandbox.repo("app", &[]);
    let config = sandbox.home.join(".codex/config.toml");
    let trust = format!("[projects.{repo:?}]\ntrust_level = \"trusted\"\n");
    write(&config, std::fs::read_to_string(&config).unwrap() + &trust);
    let kitchen = Kitchen { sandbox, repo };
    kitchen.open("chef", &["codex"]);
    let terminal = Terminal::open(&kitchen.sandbox, &kitchen.repo, &["attach", "chef"], (100, 30));
    kitchen.reaches("chef", "idle");

    terminal.press("name a soup");
    terminal.shows("name a soup");
    kitchen.run(&["station", "send", "chef", ", please", "--enter"]).ok();
    terminal.shows("Minestrone");
    kitchen.reaches("chef", "idle");
    let has_figures = |chef: &serde_json::Value| chef["context_tokens"].is_u64();
    let chef = wait_for("its figures", || Some(kitchen.listed("chef")).filter(has_figures));
    assert_eq!(chef["model"], model.last_request("name a soup").body["model"]);

    kitchen.run(&["server", "stop"]).ok();
    kitchen.run(&["station", "reopen", "chef"]).ok();
    kitchen.shows("chef", "Minestrone");
    kitchen.reaches("chef", "idle");
    kitchen.run(&["station", "send", "chef", "and a bread", "--enter"]).ok();
    kitchen.shows("chef", "Focaccia");
    assert!(model.last_request("and a bread").body.to_string().contains("Minestrone"));
}
