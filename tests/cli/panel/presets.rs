//! `kitchen panel add` and `remove`, and the experts' settings. Nothing here sends a request.

use std::fs;

use serde_json::json;

use crate::support::{Outcome, Sandbox};

fn panel(sandbox: &Sandbox, args: &[&str]) -> Outcome {
    sandbox.kitchen(&sandbox.root, &[&["panel"], args].concat())
}

#[test]
fn nobody_is_on_until_added_and_reading_creates_nothing() {
    let sandbox = Sandbox::new();
    let board = panel(&sandbox, &["--json"]).ok().json();
    for (field, value) in [("scored", json!(0)), ("eligible", json!(false)), ("experts", json!([]))]
    {
        assert_eq!(board[field], value);
    }
    panel(&sandbox, &[]).ok().says("jev: no key: TYPESAFE_API_KEY is not set");
    panel(&sandbox, &["test"]).exits(1).says("nobody is on the panel");
    assert!(!sandbox.kitchen_home.exists());
}

#[test]
fn each_preset_sees_what_its_terms_allow() {
    let mut sandbox = Sandbox::new();
    sandbox.configure("# mine\r\n[Privacy]\r\nnames = ['Acme']\r\n");
    panel(&sandbox, &["add", "cloudflare"]).exits(2).says("--account");
    sandbox.set_env("CLOUDFLARE_ACCOUNT_ID", "abc123");
    for preset in panel(&sandbox, &["add", "--json"]).ok().json().as_array().unwrap() {
        panel(&sandbox, &["add", preset["name"].as_str().unwrap()]).ok();
    }
    let board = panel(&sandbox, &["--json"]).ok().json();
    let sees = board["experts"].as_array().unwrap().iter();
    let sees: Vec<String> = sees.map(|it| format!("{}:{}", it["name"], it["sees"])).collect();
    assert_eq!(
        sees.join(" ").replace('"', ""),
        "groq-oss:private groq-qwen:private cloudflare:private gemini:public openrouter:public \
         antigravity:public ollama:any"
    );
    let config = fs::read_to_string(sandbox.kitchen_home.join("config.toml")).unwrap();
    assert!(config.starts_with("# mine") && config.contains("/accounts/abc123"), "{config}");

    panel(&sandbox, &["add", "Gemini"]).exits(1).says("already");
    panel(&sandbox, &["add", "gemeni"]).exits(2).says("did you mean `gemini`");
    panel(&sandbox, &["remove", "GEMINI"]).ok();
    panel(&sandbox, &["remove", "gemini"]).exits(1).says("not on the panel");
    assert_eq!(panel(&sandbox, &["--json"]).json()["experts"].as_array().unwrap().len(), 6);
}

#[test]
fn an_inline_list_of_experts_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.configure(
        "Experts = [{name = 'mine', provider = 'Ollama', model = 'm'}]\n[panel]\nquorum = 1",
    );
    panel(&sandbox, &["add", "groq-oss"]).ok().says("GROQ_API_KEY is not set");
    panel(&sandbox, &[]).ok().says("mine").says("groq-oss");
}

#[test]
fn a_bad_setting_is_named() {
    let sandbox = Sandbox::new();
    let expert = "[[experts]]\nname = 'a'\nprovider = 'ollama'\n";
    for (config, complaint) in [
        (expert.to_owned(), "`experts[0].model` is missing"),
        (format!("{expert}model = 'm'\n").repeat(2), "`a` is used twice"),
        (format!("{expert}model = 'm'\nbase_url = 'localhost:1'"), "starts with http://"),
        (format!("{expert}model = 'm'\ntimeout = '0s'"), "`experts[0].timeout`"),
        ("[panel]\nmin_agreement = 90".to_owned(), "such as 0.9 for 90%"),
        ("[panel]\nmin_known_wrong = 0".to_owned(), "min_known_wrong"),
    ] {
        sandbox.configure(&config);
        panel(&sandbox, &[]).exits(2).says(complaint);
    }
}
