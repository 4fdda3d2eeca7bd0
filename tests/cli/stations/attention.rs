//! Being called, from the server and from scripts; and a server that is replaced under its panes.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use super::Kitchen;
use crate::support::{Terminal, wait_until, write};

impl Kitchen {
    fn counts(&self) -> Value {
        self.run(&["status", "--json"]).ok().json()
    }

    fn dashboard(&self) -> Terminal {
        write(self.sandbox.kitchen_home.join("init-declined"), "");
        Terminal::open(&self.sandbox, &self.repo, &[], (100, 30))
    }
}

#[test]
fn status_starts_no_server() {
    let kitchen = Kitchen::new();
    assert_eq!(kitchen.counts(), json!({"cards": 0, "needs_you": 0, "working": 0}));
    kitchen.run(&["server", "status"]).exits(1);
}

#[test]
fn a_failure_calls_once_is_told_to_followers_and_stays_until_it_is_seen() {
    let kitchen = Kitchen::new();
    let calls = kitchen.sandbox.root.join("calls");
    let command = format!("echo $KITCHEN_EVENT $KITCHEN_MESSAGE >>{}", calls.display());
    kitchen.sandbox.configure(&format!("[notify]\ncommand = ['sh', '-c', '{command}']"));
    kitchen.script("deploy", "read line; echo no space; exit 3");
    let mut command = kitchen.sandbox.command("kitchen", &kitchen.repo);
    let mut follower = command
        .args(["events", "--json"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    BufReader::new(follower.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    let [first, _second] = [(); 2].map(|()| kitchen.dashboard());
    first.shows("deploy");
    kitchen.run(&["station", "wait", "deploy", "--until", "exited", "--timeout", "50ms"]).exits(1);
    kitchen.run(&["station", "send", "deploy", "", "--enter"]).ok();
    kitchen.run(&["station", "wait", "deploy", "--until", "exited"]).ok();

    let event = BufReader::new(follower.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(serde_json::from_str::<Value>(&event).unwrap()["kind"], "station_failed");
    first.shows("Needs you 1");
    first.press("w\r");
    wait_until("it to be seen", || kitchen.counts()["needs_you"] == 0);
    wait_until("the call", || fs::read_to_string(&calls).is_ok_and(|it| it.contains("deploy")));
    assert_eq!(fs::read_to_string(&calls).unwrap().matches("station_failed").count(), 1);
    follower.kill().unwrap();
    follower.wait().unwrap();
}

#[test]
fn a_restart_keeps_programs_history_splits_and_the_keyboard() {
    let kitchen = Kitchen::new();
    let terminal = kitchen.dashboard();
    terminal.shows("Nothing is cooking");
    terminal.press("S");
    terminal.shows("Open a shell in");
    terminal.press("\r");
    terminal.shows("typing");
    terminal.press("seq 1000 1100\r\x1bV");
    terminal.shows("2 app-shell");
    terminal.press("dish=soup; echo $dish-set\r");
    terminal.shows("soup-set");

    kitchen.run(&["server", "restart"]).ok();
    kitchen.run(&["station", "rename", "app-shell-2", "scullery"]).ok();
    terminal.shows("2 scullery");
    terminal.press("echo $dish-kept\r");
    terminal.shows("soup-kept");
    kitchen.run(&["station", "capture", "app-shell", "--history"]).ok().says("1000\n1001");
    terminal.press("exit\r");
    wait_until("the shell to close", || {
        !kitchen.run(&["station", "list"]).stdout.contains("scullery")
    });
    terminal.press("echo back-$((1+1))\r");
    terminal.shows("back-2");
}

#[test]
fn after_a_crash_one_card_reopens_what_ran_and_nothing_that_had_exited() {
    let kitchen = Kitchen::new();
    kitchen.script("deploy", "echo once >>deployed");
    kitchen.run(&["station", "wait", "deploy", "--until", "exited"]).ok();
    // Opening this one stores them both.
    kitchen.script("watcher", "echo up >>watched; exec cat");
    let lines =
        |file| fs::read_to_string(kitchen.repo.join(file)).unwrap_or_default().lines().count();
    wait_until("the watcher", || lines("watched") == 1);
    let pid =
        kitchen.run(&["server", "status", "--json"]).ok().json()["pid"].as_i64().unwrap() as i32;
    rustix::process::kill_process(
        rustix::process::Pid::from_raw(pid).unwrap(),
        rustix::process::Signal::KILL,
    )
    .unwrap();
    wait_until("the server to die", || !crate::director::line::is_alive(pid));

    let card = crate::support::wait_for("a card", || {
        kitchen.run(&["approvals", "--json"]).ok().json().get(0).cloned()
    });
    kitchen.run(&["approve", &card["id"].to_string()]).ok();
    wait_until("the watcher again", || lines("watched") == 2);
    assert_eq!(lines("deployed"), 1);
}
