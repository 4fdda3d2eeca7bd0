//! `kitchen crew`.

use super::{Kitchen, recorded};

/// Each step as `station finding action`.
fn plan(kitchen: &Kitchen, options: &[&str]) -> Vec<String> {
    let steps = kitchen.run(&[&["crew", "--json"], options].concat()).ok().json();
    let line = |step: &serde_json::Value| {
        ["station", "finding", "action"].map(|key| step[key].as_str().unwrap()).join(" ")
    };
    steps.as_array().unwrap().iter().map(line).collect()
}

fn with_crew(settings: &str) -> Kitchen {
    let kitchen = Kitchen::new();
    let repo = kitchen.repo.display();
    kitchen.sandbox.configure(&format!(
        "{settings}\n[[crew]]\nrole = 'Head chef'\nname = 'chef'\nrepo = '{repo}'\nmodel = 'opus'\n\
         effort = 'high'\nprompt = '-read the ledger'\n"
    ));
    kitchen
}

#[test]
fn a_plan_starts_nothing_until_it_is_applied() {
    let kitchen = with_crew("");
    kitchen.run(&["crew"]).ok().says("claude, opus, high").says("takes 1 step");
    assert!(kitchen.listed("chef").is_null());
    assert_eq!(plan(&kitchen, &["--apply"]), ["chef missing start"]);
    let expected = ["--effort", "high", "--model", "opus", "--", "-read the ledger"];
    assert_eq!(kitchen.arguments("chef")[2..], expected);
    assert_eq!(plan(&kitchen, &["--apply"]), ["chef ok leave"]);
}

#[test]
fn an_agent_on_the_wrong_model_is_restarted_only_when_it_is_free() {
    let kitchen = with_crew("");
    plan(&kitchen, &["--apply"]);
    kitchen.arguments("chef");
    kitchen.fire("chef", &recorded("Stop-background"));
    assert_eq!(plan(&kitchen, &["--apply"]), ["chef wrong_model leave"]);
    kitchen.fire("chef", &recorded("Stop"));
    kitchen.run(&["station", "send", "chef", "half a thought"]).ok();
    kitchen.run(&["crew", "--apply"]).ok().says("wants opus, but it holds a half-typed draft");
    kitchen.fire("chef", &recorded("SessionStart-clear"));
    kitchen.fire("chef", &recorded("Stop"));
    assert!(!kitchen.file("chef", "args").exists());
    assert_eq!(plan(&kitchen, &["--apply"]), ["chef wrong_model restart"]);
    let conversation = recorded("Stop")["session_id"].as_str().unwrap().to_owned();
    let expected = ["--resume", &conversation, "--effort", "high", "--model", "opus"];
    assert_eq!(kitchen.arguments("chef")[2..], expected);
}

#[test]
fn a_long_idle_agent_is_stopped_only_if_it_is_outside_the_crew() {
    let kitchen = with_crew("[stations]\nidle_after = '0s'");
    plan(&kitchen, &["--apply"]);
    kitchen.open("visitor", &["claude"]);
    kitchen.open("shell", &["cat"]);
    for name in ["chef", "visitor"] {
        kitchen.fire(name, &recorded("SessionStart-startup"));
    }
    assert_eq!(
        plan(&kitchen, &["--apply"]),
        ["chef idle_for_long leave", "visitor idle_for_long stop"]
    );
    let states = ["chef", "visitor", "shell"].map(|name| kitchen.listed(name)["state"].clone());
    assert_eq!(states, ["idle", "stopped", "running"]);
}

#[test]
fn twenty_six_roles_in_seven_repositories_open_and_resume() {
    let kitchen = Kitchen::new();
    let repos: Vec<_> = (0..7).map(|n| kitchen.sandbox.repo(&format!("repo{n}"), &[])).collect();
    let member = |n: usize| {
        format!("[[crew]]\nrole = 'cook {}'\nrepo = '{}'\n", n / 7, repos[n % 7].display())
    };
    kitchen.sandbox.configure(&(0..26).map(member).collect::<String>());
    let count =
        |options, ending| plan(&kitchen, options).iter().filter(|it| it.ends_with(ending)).count();
    assert_eq!(count(&["--apply"], "missing start"), 26);
    kitchen.shows("repo4-cook-3", "agent ready");
    kitchen.run(&["server", "stop"]).ok();
    assert_eq!(count(&["--apply"], "stopped resume"), 26);
    assert_eq!(count(&[], "ok leave"), 26);
}

#[test]
fn one_bad_member_is_named_and_holds_up_no_other() {
    let gone = "[[crew]]\nrole = 'a'\nrepo = '~/gone'\n";
    let kitchen =
        with_crew(&format!("{gone}[[crew]]\nrole = 'b'\nrepo = '~'\ncommand = ['no-such']"));
    kitchen
        .run(&["crew", "--apply"])
        .exits(1)
        .says("does not exist")
        .says("cannot find the program");
    kitchen.shows("chef", "agent ready");
    kitchen.sandbox.configure(&gone.repeat(2));
    kitchen.run(&["crew"]).exits(2).says("gone-a is in the crew twice");
}

#[test]
fn an_open_task_gets_a_station_in_its_worktree() {
    let kitchen = with_crew("");
    let task = kitchen.run(&["task", "new", "queue", "--goal", "Keep it", "--json"]).ok().json();
    assert_eq!(plan(&kitchen, &["--apply"]), ["chef missing start", "queue open_task start"]);
    assert_eq!(kitchen.listed("queue")["folder"], task["worktree"]);
    assert_eq!(plan(&kitchen, &[]), ["chef ok leave", "queue ok leave"]);
}
