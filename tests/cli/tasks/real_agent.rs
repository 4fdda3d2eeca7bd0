//! The ledger's way to the model, through the real Claude Code in print mode.

use serde_json::json;

use super::{LEDGER, long_ledger, start};
use crate::support::mock_model::{MockModel, Rule, Turn};
use crate::support::{Outcome, write};

#[test]
#[ignore = "needs the real agent CLIs"]
fn the_ledger_reaches_the_model_after_a_clear_and_through_compaction() {
    let model = MockModel::start([
        Rule::on("old cycle")
            .then(Turn::bash("kitchen task next 'Label the jars'"))
            .then(Turn::text("Noted")),
        Rule::on("carry on").then(Turn::text("Labelling")),
    ]);
    let sandbox = model.sandbox();
    let task = start(&sandbox, &sandbox.repo("app", &[]), "pantry");
    write(task.join(LEDGER), long_ledger());
    let hook =
        |name| json!([{"hooks": [{"type": "command", "command": format!("kitchen hook {name}")}]}]);
    let settings = json!({"hooks": {"SessionStart": hook("session-start"), "PreCompact": hook("pre-compact")}});
    let line = |text| {
        json!({"type": "user", "message": {"role": "user", "content": text}}).to_string() + "\n"
    };
    let input = sandbox.root.join("input.jsonl");
    write(&input, ["old cycle", "/clear", "carry on", "/compact"].map(line).concat());

    let mut claude = sandbox.command("claude", &task);
    claude.args([
        "-p",
        "--verbose",
        "--input-format",
        "stream-json",
        "--output-format",
        "stream-json",
    ]);
    claude.args(["--settings", &settings.to_string(), "--allowedTools", "Bash(kitchen task *)"]);
    Outcome::from(claude.stdin(std::fs::File::open(input).unwrap()).output().unwrap()).ok();

    let requests = model.requests();
    let fresh = requests
        .iter()
        .find(|request| request.mentions("carry on") && !request.mentions("old cycle"))
        .unwrap();
    for part in
        ["Ship the pantry.", "Stock the shelves", "Label the jars", "Decision 3000", " more)"]
    {
        assert!(fresh.mentions(part), "{part}");
    }
    assert!(requests.last().unwrap().mentions("This conversation works on the task long"));
}
