//! Plain programs in stations.

use serde_json::json;

use super::Kitchen;
use crate::support::wait_until;

fn is_alive(pid: &str) -> bool {
    let mut system = sysinfo::System::new();
    let pid = pid.trim().parse().unwrap();
    system.refresh_processes(sysinfo::ProcessesToUpdate::Some(&[pid]), true);
    system.process(pid).is_some_and(|process| process.status() != sysinfo::ProcessStatus::Zombie)
}

#[test]
fn a_shell_opens_in_the_folder_at_the_size_asked_for_and_takes_keys() {
    let mut kitchen = Kitchen::new();
    kitchen.run(&["station", "list"]).ok().says("No stations");
    kitchen.sandbox.set_env("FLAVOUR", "of this client");
    kitchen.run(&["station", "open", "sh", "--size", "100x30"]).ok();
    kitchen.run(&["station", "send", "sh", "echo $(stty size) $FLAVOUR in $PWD", "--enter"]).ok();
    kitchen.shows("sh", &format!("30 100 of this client in {}", kitchen.repo.display()));
    let listed = kitchen.listed("sh");
    assert_eq!((&listed["state"], &listed["repo"]), (&json!("running"), &json!(kitchen.repo)));
}

#[test]
fn a_shell_says_which_command_it_is_running() {
    let kitchen = Kitchen::new();
    kitchen.run(&["station", "open", "sh"]).ok();
    let has = |foreground: serde_json::Value| {
        wait_until("the foreground", || kitchen.listed("sh")["foreground"] == foreground);
    };
    has(json!("prompt"));
    kitchen.run(&["station", "send", "sh", "cat", "--enter"]).ok();
    has(json!({"command": "cat"}));
    kitchen.run(&["ls"]).ok().says("running cat");
    kitchen.run(&["station", "send", "sh", "\x04"]).ok();
    has(json!("prompt"));
    kitchen.run(&["station", "send", "sh", "exec cat", "--enter"]).ok();
    has(json!({"command": "cat"}));
}

#[test]
fn a_program_that_exits_leaves_its_output_and_code() {
    let kitchen = Kitchen::new();
    kitchen.script("job", r"printf '\033[?1049hlast words'; exit 3");
    assert_eq!(kitchen.reaches("job", "exited")["exit_code"], 3);
    assert_eq!(kitchen.capture("job"), "last words\n[exited with code 3]\n");
    kitchen.run(&["station", "send", "job", "x"]).exits(1).says("job has exited");
    kitchen.script("job", "kill -9 $$");
    assert_eq!(kitchen.reaches("job", "exited")["exit_code"], 137);
}

#[test]
fn history_is_as_long_as_configured() {
    let kitchen = Kitchen::new();
    kitchen.sandbox.configure("[stations]\nhistory = 100");
    kitchen.script("count", "seq 500; cat");
    kitchen.shows("count", "500");
    let history = kitchen.run(&["station", "capture", "count", "--history"]).ok().stdout;
    assert_eq!((history.lines().next(), history.lines().last()), (Some("362"), Some("500")));
    kitchen.sandbox.configure("[stations]\nhistory = 1000000");
    kitchen.run(&["station", "open", "more"]).exits(2).says("at most 50000 rows");
}

#[test]
fn closing_ends_the_children_types_nothing_and_spares_a_station_opened_from_it() {
    let kitchen = Kitchen::new();
    let script = "kitchen station open other -- cat >/dev/null; nohup sleep 600 >/dev/null 2>&1 & \
                  echo $! ready; read answer && touch answered";
    kitchen.script("asks", script);
    let child = kitchen.shows("asks", "ready").replace("ready", "");
    assert!(is_alive(&child));
    kitchen.run(&["station", "close", "asks"]).ok();
    assert!(!is_alive(&child) && !kitchen.repo.join("answered").exists());
    assert!(kitchen.listed("asks").is_null());
    kitchen.run(&["station", "send", "other", "still here"]).ok();
    kitchen.shows("other", "still here");
}

#[test]
fn what_cannot_be_done_is_refused_with_the_reason() {
    let kitchen = Kitchen::new();
    kitchen.open("chef", &["cat"]);
    kitchen.run(&["station", "open", "chef", "--", "cat"]).exits(1).says("already open");
    kitchen.run(&["station", "reopen", "chef"]).exits(1).says("already open");
    kitchen
        .run(&["station", "open", "x", "--", "no-such"])
        .exits(1)
        .says("cannot find the program");
    kitchen.run(&["station", "open", "a/b"]).exits(2).says("not a usable name");
    kitchen.run(&["station", "open", "x", "--size", "1x0"]).exits(2).says("from 2x1 to 1000x500");
    kitchen.run(&["station", "capture", "chf"]).exits(1).says("did you mean `chef`?");
    assert!(kitchen.listed("x").is_null());
}

#[test]
fn a_launcher_that_the_system_refuses_is_named_with_the_cause() {
    use std::os::unix::fs::PermissionsExt;
    let kitchen = Kitchen::new();
    let scripts = [("moved", "#!/no/node\n"), ("crlf", "#!/bin/sh\r\n"), ("nested", "#!./moved\n")];
    for (name, text) in scripts {
        std::fs::write(kitchen.repo.join(name), text).unwrap();
        std::fs::set_permissions(kitchen.repo.join(name), PermissionsExt::from_mode(0o755))
            .unwrap();
    }
    kitchen.run(&["station", "open", "x", "--", "./moved"]).exits(1).says("/no/node, is gone");
    kitchen.run(&["station", "open", "x", "--", "./crlf"]).exits(1).says("CRLF");
    kitchen.open("x", &["./nested"]);
    assert!(kitchen.shows("x", "exited with code 12").contains("./nested"));
}

#[test]
fn queries_are_answered_with_no_client_attached() {
    let kitchen = Kitchen::new();
    kitchen.script("asks", r"stty raw -echo; printf 'ab\033[6n'; head -c 6 | tr '\033' E; cat");
    kitchen.shows("asks", "abE[1;3R");
}

#[test]
fn input_larger_than_the_terminal_holds_arrives_whole() {
    let kitchen = Kitchen::new();
    kitchen.script(
        "slow",
        "stty raw -echo; echo ready; until [ -e go ]; do sleep 0.05; done; head -c 100000 | wc -c",
    );
    kitchen.shows("slow", "ready");
    kitchen.run(&["station", "send", "slow", &"x".repeat(100_000)]).ok();
    std::fs::write(kitchen.repo.join("go"), "").unwrap();
    kitchen.shows("slow", "100000");
}

#[test]
fn after_a_restart_stations_wait_to_be_reopened_with_their_folder_and_arguments() {
    let kitchen = Kitchen::new();
    kitchen.script("kept", "echo $$ > pid; echo in $PWD; cat");
    kitchen.open("closed", &["cat"]);
    kitchen.shows("kept", "in ");
    kitchen.run(&["station", "close", "closed"]).ok();
    let pid = std::fs::read_to_string(kitchen.repo.join("pid")).unwrap();
    kitchen.run(&["server", "stop"]).ok();
    wait_until("the program to end", || !is_alive(&pid));
    assert_eq!(kitchen.listed("kept")["state"], "stopped");
    assert!(kitchen.listed("closed").is_null());
    kitchen.sandbox.kitchen(&kitchen.sandbox.home, &["station", "reopen", "--all"]).ok();
    kitchen.shows("kept", &format!("in {}", kitchen.repo.display()));
}

#[test]
fn a_damaged_list_of_stations_is_set_aside() {
    let kitchen = Kitchen::new();
    crate::support::write(kitchen.sandbox.kitchen_home.join("stations.json"), "{\"version\": 1,");
    kitchen.run(&["station", "list"]).ok().says("No stations");
    assert!(kitchen.sandbox.kitchen_home.join("stations.unreadable.json").exists());
}
