//! `kill -9` of the server.

use std::path::Path;

use serde_json::{Value, json};

use super::line::{Line, fate, is_alive, item, rounds};
use crate::support::{wait_until, write};

#[test]
fn the_next_server_ends_leftovers_repeats_no_finished_round_and_brings_cards_back() {
    let line = Line::new();
    line.script("worker-pie-1", "cook BROKEN");
    line.script("worker-pie-2", r#"trap '' HUP; echo half > pie.txt; gate pie; cook"#);
    line.start(&[item("soup"), item("pie")]);
    let (card, leftover) = (line.card("soup"), line.reached("pie"));
    let mut stranger = line.sandbox.command("cat", &line.worktree("pie"));
    let mut stranger = stranger.stdin(std::process::Stdio::piped()).spawn().unwrap();

    line.crash();
    assert!(is_alive(leftover));
    assert_eq!(line.card("soup"), card);

    assert!(!is_alive(leftover) && stranger.try_wait().unwrap().is_none());
    stranger.wait().unwrap();
    line.open("pie");
    assert_eq!(rounds(&line.finish(), "pie"), ["haiku check_red", "haiku ok"]);
    let launches =
        |job: &str| line.noted("launches").iter().filter(|it| it.starts_with(job)).count();
    assert_eq!(
        ["worker-soup", "reviewer-soup", "worker-pie-1", "worker-pie-2"].map(launches),
        [1, 1, 1, 2]
    );
}

#[test]
fn a_plan_card_survives_a_crash_and_a_stop() {
    let line = Line::new();
    line.plans("planner", &[item("soup")]);
    line.start_in(&line.repo, &["Dinner"]);
    let card = line.card("plan");
    line.crash();
    assert_eq!(line.card("plan"), card);
    line.kitchen(&["server", "stop"]).ok();
    line.kitchen(&["approve", &card]).ok();
    assert_eq!(fate(&line.finish(), "soup"), "ready");
    assert_eq!(line.noted("launches").len(), 3);
}

#[test]
fn a_config_that_broke_meanwhile_holds_the_run_until_it_is_mended() {
    let line = Line::new();
    line.script("worker", "gate soup; cook");
    line.start(&[item("soup")]);
    line.reached("soup");
    line.crash();

    line.configure("[director]\nwrokers = 1");
    line.kitchen(&["report"]).exits(2).says("wrokers");

    line.configure("");
    line.open("soup");
    assert_eq!(rounds(&line.finish(), "soup"), ["haiku ok"]);
}

#[test]
fn the_next_server_finishes_removing_a_merged_worktree() {
    let line = Line::new();
    let kill = r#"case "$*" in *"update-ref -d refs/heads/wf/soup"*) kill -9 $PPID; esac"#;
    line.sandbox.wrap_git(|git| format!("{git} || exit; {kill}"));
    line.start(&[item("soup")]);
    let (card, first) = (line.card("soup"), line.server_pid());
    line.kitchen(&["approve", &card]);
    wait_until("the server to die", || !is_alive(first));

    line.until("the merge", |report| fate(report, "soup") == "merged");
    line.kitchen(&["server", "stop"]).ok();
    line.assert_tidy();
}

/// Counts a point, and at the chosen one kills the server.
const TICK: &str = r#"tick() {
    [ -e "$DESK/armed" ] || return 0
    printf . >> "$DESK/ticks"
    read -r point server < "$DESK/armed"
    if [ "$(wc -c < "$DESK/ticks")" -ge "$point" ] && mkdir "$DESK/fired" 2>/dev/null; then kill -9 "$server"; fi
}"#;

/// What a run and its merges come to.
#[derive(Debug, PartialEq)]
struct Result {
    tree: String,
    commits: String,
    rounds: Vec<Vec<String>>,
}

/// Plans, cooks and merges two items. The points are before and after each git command, agent and check.
///
/// Returns how many points there were, too.
fn serve_dinner(kill_at: usize) -> (Result, usize) {
    let line = Line::new();
    write(line.desk.join("tick.sh"), TICK);
    let ticking = |script: &str| {
        format!(r#". "$DESK/tick.sh"; tick; {script}; status=$?; tick; exit $status"#)
    };
    line.project(json!({"checks": {"CHECK_SUITE": ticking("sh check.sh")}}));
    line.plans("planner", &[item("soup"), item("pie")]);
    line.script("worker", &ticking(r#"cook "$KITCHEN_ROUND""#));
    line.script("worker-soup-1", &ticking("cook BROKEN"));
    line.script("reviewer", &ticking("pass"));
    line.script("reviewer-pie-1", &ticking("revise"));
    line.sandbox.wrap_git(ticking);
    write(line.desk.join("armed"), format!("{kill_at} {}\n", line.server_pid()));

    // Any of these commands can lose its server, and the next one starts another.
    let ask = |args: &[&str]| serde_json::from_str::<Value>(&line.kitchen(args).stdout).ok();
    let mut report = Value::Null;
    wait_until(&format!("both merges, with a kill at point {kill_at}"), || {
        let Some(runs) = ask(&["runs", "--json"]) else { return false };
        if runs == json!([]) {
            line.kitchen(&["run", "Dinner", "--yes"]);
        }
        for card in ask(&["approvals", "--json"]).iter().flat_map(|cards| cards.as_array().unwrap())
        {
            line.kitchen(&["approve", &card["id"].to_string()]);
        }
        report = runs[0].clone();
        let items = report["items"].as_array().map_or(&[][..], Vec::as_slice);
        assert!(items.iter().all(|it| it["status"] != "capped"), "point {kill_at}: {report:#}");
        // As deep as git's record of a worktree, which can be the last thing to go.
        let is_tidied = || {
            !walkdir::WalkDir::new(&line.sandbox.root)
                .max_depth(4)
                .into_iter()
                .flatten()
                .any(|it| it.file_name().to_string_lossy().contains("scratch"))
        };
        items.len() == 2
            && items.iter().all(|it| it["status"] == "merged")
            && !report["finished"].is_null()
            && is_tidied()
    });

    std::fs::remove_file(line.desk.join("armed")).unwrap();
    line.cards();
    line.kitchen(&["server", "stop"]).ok();
    eprintln!("point {kill_at}");
    line.assert_tidy();
    assert_eq!(processes_in(&line.sandbox.root), Vec::<String>::new());
    let launches = line.noted("launches");
    assert!(launches.len() <= 8 + 2, "at most one interrupted agent for each item: {launches:?}");
    let result = Result {
        tree: line.git(&["rev-parse", "main^{tree}"]),
        commits: line.git(&["rev-list", "--count", "main"]),
        rounds: ["soup", "pie"].map(|id| rounds(&report, id)).into(),
    };
    (result, line.noted("ticks").concat().len())
}

fn processes_in(folder: &Path) -> Vec<String> {
    let wanted = sysinfo::ProcessRefreshKind::nothing().with_cwd(sysinfo::UpdateKind::Always);
    let system =
        sysinfo::System::new_with_specifics(sysinfo::RefreshKind::nothing().with_processes(wanted));
    let inside = system
        .processes()
        .values()
        .filter(|it| it.cwd().is_some_and(|cwd| cwd.starts_with(folder)));
    inside.map(|process| process.name().to_string_lossy().into_owned()).collect()
}

/// Kills at one seeded point in each of `count` equal stretches of the run.
fn survive_kills(count: usize, seed: u64) {
    let (undisturbed, points) = serve_dinner(1 << 30);
    assert!(points > 100, "{points}");
    let mut random = fastrand::Rng::with_seed(seed);
    for stretch in 0..count {
        let point = 1 + random.usize(points * stretch / count..points * (stretch + 1) / count);
        assert_eq!(serve_dinner(point).0, undisturbed, "point {point} of {points}");
    }
}

#[test]
fn a_kill_at_a_few_points_changes_nothing() {
    survive_kills(4, 1);
}

#[test]
#[ignore = "takes minutes: cargo test --test cli -- --ignored a_kill_at_sixty_points"]
fn a_kill_at_sixty_points_changes_nothing() {
    survive_kills(60, 2);
}
