//! The cases in `tests/fixtures/usage`. Each is an agent's config folder with the figures that it
//! must give, and `later` in it is the same folder at a later time.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::logs::{assert_near, column, report};
use crate::support::Sandbox;

#[test]
fn every_case_gives_its_figures() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/usage");
    let cases = fs::read_dir(cases).unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> = cases.filter(|case| case.is_dir()).collect();
    assert!(cases.len() >= 18);
    for case in cases {
        let mut sandbox = Sandbox::new();
        let folder = sandbox.root.join("agent");
        sandbox.set_env("CLAUDE_CONFIG_DIR", &folder);
        sandbox.set_env("CODEX_HOME", &folder);
        for stage in [case.clone(), case.join("later")].iter().filter(|stage| stage.is_dir()) {
            println!("{}", stage.display());
            let _ = fs::remove_dir_all(&folder);
            assert!(
                sandbox
                    .command("cp", &sandbox.root)
                    .arg("-R")
                    .args([stage, &folder])
                    .status()
                    .unwrap()
                    .success()
            );
            check(
                &sandbox,
                &serde_json::from_slice(&fs::read(stage.join("expected.json")).unwrap()).unwrap(),
            );
        }
    }
}

fn check(sandbox: &Sandbox, expected: &Value) {
    let found = report(sandbox, "");
    assert_eq!(found, report(sandbox, ""), "a second scan changes nothing");
    for field in
        ["input_tokens", "output_tokens", "cache_creation_tokens", "cache_read_tokens", "replies"]
    {
        assert_eq!(found["totals"][field], expected[field], "{field}: {}", expected["why"]);
    }
    if let Some(cost) = expected["cost_usd"].as_f64() {
        assert_near(&found["totals"]["cost_usd"], cost);
    }
    if let Some(models) = expected.get("unpriced_models") {
        assert_eq!(&found["unpriced_models"], models);
    }
    if let Some(zone) = expected["timezone"].as_str() {
        let days = column(sandbox, &format!("--timezone {zone}"), "output_tokens");
        assert_eq!(days, expected["output_tokens_by_day"]);
    }
}
