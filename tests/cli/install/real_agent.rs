//! The brigade in the real agent CLIs, against the mock model.

use crate::support::Outcome;
use crate::support::mock_model::{MockModel, Rule, Turn, claude};

#[test]
#[ignore = "needs the real agent CLIs"]
fn both_agents_follow_the_mocks_script() {
    let overloaded = Turn::bash("echo from the shell").after_errors(1, 529, "overloaded_error");
    let model = MockModel::start([
        Rule::on("greet me").model("claude").then(overloaded).then(Turn::text("Hello, Claude")),
        Rule::on("greet me").then(Turn::text("Hello, Codex")),
    ]);
    let sandbox = model.sandbox();
    let repo = sandbox.repo("app", &[]);

    claude(&sandbox, &repo, &["--allowedTools", "Bash"], "greet me").ok().says("Hello, Claude");
    assert_eq!(model.last_request("greet me").tool_results(), ["from the shell"]);

    let codex = sandbox.command("codex", &repo).args(["exec", "greet me"]).output().unwrap();
    Outcome::from(codex).ok().says("Hello, Codex");
}
