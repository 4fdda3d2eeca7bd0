//! What a release stored still opens, and gives the answers that it gave then.
//!
//! Each `tests/fixtures/format-N` is a demo stopped with one item merged and two cards waiting.
//! Its files never change: a new format gets a new folder.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Sandbox, write};

/// Fields may have been added since. None may have gone or changed.
#[track_caller]
fn assert_covers(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            for (key, then) in then {
                let place = format!("{place} › {key}");
                assert_covers(now.get(key).expect(&place), then, &place);
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_covers(now, then, place));
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

#[test]
fn format_1_opens_whole() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    let read = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
    let sandbox = Sandbox::new();
    write(sandbox.kitchen_home.join("stations.json"), read("stations.json"));
    for name in ["kitchen", "panel", "usage"] {
        let store = rusqlite::Connection::open(sandbox.kitchen_home.join(format!("{name}.db")));
        // A dump lists its tables by name, not in the order of their references.
        let dump = format!("PRAGMA foreign_keys = OFF;\n{}", read(&format!("{name}.sql")));
        store.unwrap().execute_batch(&dump).unwrap();
    }

    let answers: Value = serde_json::from_str(&read("answers.json")).unwrap();
    for (command, then) in answers.as_object().unwrap() {
        let args: Vec<&str> = command.split(' ').chain(["--json"]).collect();
        assert_covers(&sandbox.kitchen(&sandbox.root, &args).ok().json(), then, command);
    }
}
