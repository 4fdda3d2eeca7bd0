//! The drift check, against a stand-in for Claude Code.

use std::fs;

use serde_json::json;

use crate::support::{Outcome, Sandbox, wait_for};

/// A `claude` that hands its model's address to the test, and ends when the test has used it.
fn fake_claude(sandbox: &Sandbox, version: &str) {
    sandbox.program(
        "claude",
        &format!(
            r#"[ "$1" = --version ] && echo "{version} (Claude Code)" && exit
echo "$ANTHROPIC_BASE_URL" > "$HOME/url.new" && mv "$HOME/url.new" "$HOME/url"
while [ -e "$HOME/url" ]; do sleep 0.02; done"#
        ),
    );
}

/// Runs `kitchen drift VERB`, and plays a CLI whose Explore agent has `prompt`.
fn probed(sandbox: &Sandbox, verb: &str, prompt: &str) -> Outcome {
    std::thread::scope(|scope| {
        let run = scope.spawn(|| drift(sandbox, verb));
        let address = sandbox.home.join("url");
        let url = wait_for("the probe", || fs::read_to_string(&address).ok());
        let request = json!({
            "tools": [{"name": "Read"}],
            "system": [{"text": "billing header"}, {"text": prompt}],
            "messages": [{"role": "user", "content": "kitchen-drift-explore"}],
        });
        let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
        agent.post(format!("{}/v1/messages", url.trim())).send(request.to_string()).unwrap();
        fs::remove_file(address).unwrap();
        run.join().unwrap()
    })
}

fn drift(sandbox: &Sandbox, verb: &str) -> Outcome {
    sandbox.kitchen(&sandbox.root, &["drift", verb])
}

#[test]
fn a_new_version_is_probed_once_and_compared_with_the_seed() {
    let sandbox = Sandbox::new();
    fake_claude(&sandbox, "1.0.0");
    probed(&sandbox, "seed", "Search.\n<total_tokens>1</total_tokens>").ok();
    assert_eq!(drift(&sandbox, "session-start").ok().stdout, "");

    fake_claude(&sandbox, "1.0.1");
    probed(&sandbox, "check", "Search.\n\n<total_tokens>2</total_tokens>").ok().says("unchanged");

    fake_claude(&sandbox, "1.1.0");
    probed(&sandbox, "check", "Search well.")
        .exits(1)
        .says("changed between Claude Code 1.0.0 and 1.1.0");
    drift(&sandbox, "diff").exits(1).says("-Search.\n+Search well.");
    assert!(
        drift(&sandbox, "session-start").ok().json()["systemMessage"]
            .as_str()
            .unwrap()
            .contains("changed")
    );
    drift(&sandbox, "seed").ok();
    drift(&sandbox, "check").ok();

    fs::write(sandbox.kitchen_home.join("drift/baseline.json"), "{").unwrap();
    drift(&sandbox, "check").exits(2).says("UNKNOWN");
}

#[test]
fn every_failure_is_unknown() {
    let sandbox = Sandbox::new();
    let never_explores =
        r#"[ "$1" = --version ] && echo 1.0.0 && exit; echo probed >> "$HOME/log""#;
    for script in ["exit 1", "echo no version", never_explores] {
        sandbox.program("claude", script);
        for verb in ["check", "diff", "seed"] {
            let outcome = drift(&sandbox, verb).exits(2).says("UNKNOWN");
            assert!(!outcome.stdout.contains("unchanged"));
        }
        drift(&sandbox, "session-start").ok().says("UNKNOWN");
    }
    // The start of a conversation did not wait for another failure.
    assert_eq!(fs::read_to_string(sandbox.home.join("log")).unwrap().lines().count(), 3);
    assert_eq!(
        sandbox.kitchen(&sandbox.root, &["drift", "check", "--json"]).json()["status"],
        "unknown"
    );
}
