//! The stored form of a run is `stored-run.txt`, and the types must go on reading all of it.
//!
//! A line is a place in the JSON and what may stand there. `!` marks a field that must be present,
//! and `[]` and `*` stand for every entry of a list and of a map.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::line::director::{Item, Run};
use crate::model::config::document::schema_of;

const PINNED: &str = include_str!("../stored-run.txt");

fn describe(place: &str, schema: &Value, lines: &mut BTreeSet<String>) {
    let each = |key: &str| match &schema[key] {
        Value::Array(entries) => entries.iter().collect(),
        Value::Null => Vec::new(),
        one => vec![one],
    };
    for form in ["anyOf", "oneOf", "allOf"].into_iter().flat_map(each) {
        describe(place, form, lines);
    }
    let names: Vec<&Value> = ["enum", "const"].into_iter().flat_map(each).collect();
    lines.extend(names.iter().map(|name| format!("{place} {name}")));
    let kinds = each("type").into_iter().filter(|_| names.is_empty()).filter_map(Value::as_str);
    lines.extend(kinds.map(|kind| format!("{place} {kind}")));
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let mark = if each("required").contains(&&Value::from(&**name)) { "!" } else { "" };
        describe(&format!("{place}.{name}{mark}"), field, lines);
    }
    match &schema["items"] {
        Value::Array(parts) => (0..).zip(parts).for_each(|(at, part): (u8, _)| {
            describe(&format!("{place}[{at}]"), part, lines);
        }),
        Value::Null => {}
        entry => describe(&format!("{place}[]"), entry, lines),
    }
    if schema["additionalProperties"].is_object() {
        describe(&format!("{place}.*"), &schema["additionalProperties"], lines);
    }
}

#[test]
fn the_types_read_all_that_was_ever_stored() {
    let mut now = BTreeSet::new();
    describe("run", &schema_of::<Run>(), &mut now);
    describe("item", &schema_of::<Item>(), &mut now);
    let pinned: BTreeSet<String> = PINNED.lines().map(String::from).collect();
    let listed = |lines: &mut dyn Iterator<Item = &String>| -> String {
        lines.map(|line| format!("\n{line}")).collect()
    };
    // A field may stop being required.
    let read: BTreeSet<String> = now.iter().map(|line| line.replace('!', "")).collect();
    let gone = listed(&mut pinned.iter().filter(|line| !read.contains(&line.replace('!', ""))));
    assert!(gone.is_empty(), "keep these with `#[serde(rename)]`, or write a migration:{gone}");
    let new = listed(&mut now.difference(&pinned));
    assert!(new.is_empty(), "add these to the file, with a default for each new field:{new}");
}
