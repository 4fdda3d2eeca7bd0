//! Checks that run Docker Compose, with a stand-in `docker`.

use std::collections::BTreeSet;

use serde_json::{Map, json};

use super::line::{Line, assert_holds, fate, item, item_with};
use crate::support::write;

fn with_docker() -> Line {
    let line = Line::new();
    for name in ["docker", "docker-compose"] {
        line.sandbox.program(name, r#"echo "$*" >> "$DESK/docker""#);
    }
    line
}

#[test]
fn a_check_with_no_project_name_is_deferred_and_each_way_of_naming_one_is_accepted() {
    let line = with_docker();
    line.commit(&[
        ("compose.yaml", "services: {}\n"),
        ("named.yaml", "name: from-file\nservices: {}\n"),
        ("ci.env", "COMPOSE_PROJECT_NAME=from-env-file\n"),
        ("ci.sh", "docker compose run tests\n"),
        ("listed.env", "COMPOSE_FILE=compose.yaml:named.yaml\n"),
        ("mixed/compose.yaml", "services: {}\n"),
        ("mixed/docker-compose.override.yml", "name: override\n"),
        ("mixed/below/file", ""),
    ]);
    let unnamed = [
        "docker compose run tests",
        "docker-compose up",
        "docker compose run -p 8080:80 web",
        "docker compose -p one up && docker compose down",
        "sh -c 'docker --context far compose up'",
        "sh ci.sh",
        "docker compose -f mixed/compose.yaml up",
    ];
    let named = [
        "docker compose -p short up",
        "docker compose --project-name=long up",
        "COMPOSE_PROJECT_NAME=inline docker compose up",
        "export COMPOSE_PROJECT_NAME=exported; sh ci.sh",
        "docker compose -f named.yaml up",
        "docker compose --env-file ci.env up",
        "COMPOSE_FILE=named.yaml docker compose up",
        "docker compose --env-file listed.env up",
        "cd mixed/below && docker compose up",
        "echo 'docker compose up'",
    ];
    let ids: Vec<String> =
        (0..unnamed.len() + named.len()).map(|number| format!("c{number}")).collect();
    let checks: Map<_, _> =
        ids.iter().cloned().zip(unnamed.iter().chain(&named).map(|it| json!(it))).collect();
    line.project(json!({"checks": checks}));
    // A green acceptance command stops each item once its check has run.
    let items: Vec<_> =
        ids.iter().map(|id| item_with(id, json!({"check": id, "accept_cmd": "true"}))).collect();

    let report = line.run(&items).exits(1).json();

    for (number, id) in ids.iter().enumerate() {
        let reason = if number < unnamed.len() { "compose_unnamed" } else { "accept_green" };
        assert_eq!(fate(&report, id), format!("deferred {reason}"), "{}", checks[id]);
    }
    let calls = line.noted("docker");
    let prefix = "network prune -f --filter label=com.docker.compose.project=";
    let pruned: Vec<_> = calls
        .iter()
        .filter(|it| it.contains("prune"))
        .map(|it| it.strip_prefix(prefix).unwrap())
        .collect();
    assert_eq!(
        pruned,
        ["exported", "from-env-file", "from-file", "inline", "long", "override", "short"]
    );
}

#[test]
fn each_checkout_gets_its_own_project_and_ports_and_an_empty_env_file() {
    let mut line = with_docker();
    line.sandbox.set_env("DOCKER_HOST", "ssh://builder.example");
    line.commit(&[("compose.yaml", "services:\n  web:\n    env_file: .env\n")]);
    write(line.repo.join(".env"), "PASSWORD=real");
    let note = r#"echo "$PWD $KITCHEN_COMPOSE_PROJECT $KITCHEN_PORT" >> "$DESK/places""#;
    let expectations =
        r#"test -e .env -a ! -s .env -a -d "$KITCHEN_GIT_COMMON_DIR/objects" -a -n "$DOCKER_HOST""#;
    let check =
        format!(r#"{note}; docker compose -p "$KITCHEN_COMPOSE_PROJECT" up && {expectations}"#);
    line.project(json!({"checks": {"CHECK_SUITE": check}}));
    line.script("worker", &format!("{check} && cook"));

    line.run(&[item("soup"), item("pie")]).ok();

    assert_holds(line.prompt("worker-soup-1"), "Docker Compose project names");
    let places = line.noted("places");
    let column = |number| {
        places.iter().map(|it| it.split(' ').nth(number).unwrap()).collect::<BTreeSet<_>>()
    };
    assert!(
        column(0).len() >= 3 && [1, 2].map(|it| column(it).len()) == [column(0).len(); 2],
        "{places:?}"
    );
    let calls = line.noted("docker");
    let pruned: BTreeSet<_> =
        calls.iter().filter_map(|it| Some(it.split_once("compose.project=")?.1)).collect();
    assert_eq!(pruned, column(1));
}
