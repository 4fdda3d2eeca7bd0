//! A run of the real CLIs, each of which reports its tokens in both its output and its log.

use serde_json::json;

use super::logs::{assert_near, column, report};
use super::runs::{run_and_merge, shop};
use crate::support::mock_model::{MockModel, Rule, Turn};

#[test]
#[ignore = "needs the real agent CLIs"]
fn each_request_of_a_claude_worker_and_a_codex_reviewer_counts_once() {
    let model = MockModel::start([
        Rule::on("Make jam.")
            .model("haiku")
            .then(Turn::bash("touch jam"))
            .then(Turn::bash("git add jam && git commit -m Jam"))
            .then(Turn::text("Done")),
        Rule::on("Make jam.").then(Turn::text(r#"{"verdict": "pass", "blocking": []}"#)),
    ]);
    let sandbox = model.sandbox();
    let shop = shop(&sandbox, "[roles.reviewer]\nagent = 'codex'\n");
    let run = run_and_merge(&sandbox, &shop);

    let requests = model.requests().len();
    let totals = &report(&sandbox, "")["totals"];
    assert_eq!(totals["replies"], requests);
    assert_eq!(totals["cache_read_tokens"], 2000 * requests);
    assert_eq!(
        column(&sandbox, "--by task --client Acme", "output_tokens"),
        json!({"shop/jam": 50 * requests})
    );
    let models = column(&sandbox, "--by model", "cost_usd");
    let (_, haiku) =
        models.as_object().unwrap().iter().find(|(name, _)| name.contains("haiku")).unwrap();
    assert_near(haiku, run["metrics"]["by_role"]["mechanical"]["cost_usd"].as_f64().unwrap());
}
