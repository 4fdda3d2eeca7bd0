//! `kill -9` of the server, or a full disk, at seeded points of a whole run and its merges.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rayon::prelude::*;
use serde_json::{Value, json};

use super::line::{Line, after, fate, item, rounds};
use crate::support::{wait_until, write};

/// Counts a point, and at the chosen one does the harm.
const TICK: &str = r#"tick() {
    [ -e "$DESK/armed" ] || return 0
    printf . >> "$DESK/ticks"
    read -r point harm < "$DESK/armed"
    if [ "$(wc -c < "$DESK/ticks")" -ge "$point" ] && mkdir "$DESK/fired" 2>/dev/null; then eval "$harm"; fi
}"#;

const FULL_FOR: Duration = Duration::from_millis(1500);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Harm {
    Kill,
    FullDisk,
}

/// Moves all but the desk onto a small disk of its own.
struct SmallDisk(Line, tempfile::TempDir);

impl SmallDisk {
    fn under(line: Line) -> Self {
        let (root, aside) = (line.sandbox.root.clone(), tempfile::tempdir().unwrap());
        let script = r#"cp -a "$0/." "$1" && mount -t tmpfs -o size=200m none "$0" &&
            cp -a "$1/." "$0" && mount --bind "$1/desk" "$0/desk""#;
        assert!(
            Command::new("sh")
                .args(["-c", script])
                .args([&root, aside.path()])
                .status()
                .unwrap()
                .success()
        );
        Self(line, aside)
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        self.0.kitchen(&["server", "stop"]);
        let _ = Command::new("umount")
            .args(["--recursive", "--lazy"])
            .arg(&self.0.sandbox.root)
            .status();
        let _ = std::fs::remove_dir_all(&self.1);
    }
}

/// What a run and its merges come to.
#[derive(Debug, PartialEq)]
struct Result {
    tree: String,
    commits: String,
    rounds: Vec<Vec<String>>,
}

/// Removes `ballast` a while after it appears. A command may be waiting for that, so it has a thread,
/// which looks once more when the result is dropped.
fn sweep(ballast: PathBuf) -> mpsc::Sender<()> {
    let (sender, dropped) = mpsc::channel();
    std::thread::spawn(move || {
        while !ballast.exists()
            && dropped.recv_timeout(FULL_FOR / 10) == Err(RecvTimeoutError::Timeout)
        {}
        std::thread::sleep(FULL_FOR);
        let _ = std::fs::remove_file(ballast);
    });
    sender
}

/// Plans, cooks and merges three items. One follows another, which is sent back once it is ready,
/// and one is blocked. The points are before and after each git command, agent and check.
///
/// Returns how many points there were, too.
fn serve_dinner(line: &Line, kill_at: usize, harm: Harm) -> (Result, usize) {
    write(line.desk.join("tick.sh"), TICK);
    let ticking = |script: &str| {
        format!(r#". "$DESK/tick.sh"; tick; {script}; status=$?; tick; exit $status"#)
    };
    line.project(json!({"checks": {"CHECK_SUITE": ticking("sh check.sh")}}));
    line.plans("planner", &[item("soup"), after("pie", &["soup"]), item("tea")]);
    line.script("worker", &ticking(r#"cook "$KITCHEN_ROUND""#));
    line.script("worker-soup-1", &ticking("cook BROKEN"));
    line.script("worker-tea-1", &ticking(r#"answer '{"blocked": "Green?"}'"#));
    line.script("reviewer", &ticking("pass"));
    line.script("reviewer-pie-1", &ticking("revise"));
    line.sandbox.wrap_git(ticking);
    line.configure("[director]\nbackoff = '1s'");
    let (server, ballast) = (line.server_pid(), line.sandbox.root.join("ballast"));
    let deed = match harm {
        Harm::Kill => format!("kill -9 {server}"),
        Harm::FullDisk => format!("cat /dev/zero > {ballast:?} 2>/dev/null"),
    };
    write(line.desk.join("armed"), format!("{kill_at} {deed}\n"));
    let sweeper = sweep(ballast.clone());
    write(line.repo.join("README"), "the person's edit\n");

    // Any of these commands can lose its server, and the next one starts another.
    let ask = |args: &[&str]| serde_json::from_str::<Value>(&line.kitchen(args).stdout).ok();
    let mut report = Value::Null;
    wait_until(&format!("all merges, with {harm:?} at point {kill_at}"), || {
        let Some(runs) = ask(&["runs", "--json"]) else { return false };
        if runs == json!([]) {
            line.kitchen(&["run", "Dinner", "--yes", "--detach"]);
        }
        report = runs[0].clone();
        let items = report["items"].as_array().map_or(&[][..], Vec::as_slice);
        let is_given_up = |it: &Value| it["status"] == "capped" && it["reason"] != "blocked";
        assert!(
            !items.iter().any(is_given_up) && report["error"].is_null(),
            "{harm:?} at {kill_at}: {report:#}"
        );
        let cards = ask(&["approvals", "--json"]).unwrap_or(json!([]));
        let card = |id: &str| {
            Some(cards.as_array()?.iter().find(|it| it["item"] == id)?["id"].to_string())
        };
        if items.len() == 3 && fate(&report, "tea") == "capped blocked" {
            line.kitchen(&["runs", "retry", "tea", "--note", "Green"]);
        } else if items.len() == 3
            && items.iter().all(|it| it["status"] == "ready" || it["status"] == "merged")
        {
            // Where asking for the cards lost its server, the next turn asks again.
            if rounds(&report, "soup").len() > 2 {
                line.kitchen(&["approve", "--run", &report["run"].to_string()]);
            } else if let Some(soup) = card("soup") {
                line.kitchen(&["reject", &soup, "--note", "Hotter"]);
            }
        }
        // As deep as git's record of a worktree, which can be the last thing to go.
        let is_tidied = || {
            !walkdir::WalkDir::new(&line.sandbox.root)
                .max_depth(4)
                .into_iter()
                .flatten()
                .any(|it| it.file_name().to_string_lossy().contains("scratch"))
        };
        items.len() == 3
            && items.iter().all(|it| it["status"] == "merged")
            && !report["finished"].is_null()
            && is_tidied()
    });

    std::fs::remove_file(line.desk.join("armed")).unwrap();
    drop(sweeper);
    wait_until("room on the disk", || !ballast.exists());
    line.cards();
    line.kitchen(&["server", "stop"]).ok();
    assert_eq!(line.read("README"), "the person's edit\n", "{harm:?} at {kill_at}");
    line.git(&["checkout", "README"]);
    line.assert_tidy();
    assert_eq!(processes_in(&line.sandbox.root), Vec::<String>::new());
    let launches = line.noted("launches");
    assert!(
        harm != Harm::Kill || launches.len() <= 13 + 3,
        "at most one more for each item: {launches:?}"
    );
    let result = Result {
        tree: line.git(&["rev-parse", "main^{tree}"]),
        commits: line.git(&["rev-list", "--count", "main"]),
        rounds: ["soup", "pie", "tea"].map(|id| rounds(&report, id)).into(),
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

/// Does harm at `count` seeded points, spread evenly over the run. Returns those that ended otherwise.
fn points_not_survived(count: usize, harm_at: fn(usize) -> Harm) -> Vec<(usize, Harm)> {
    let (undisturbed, points) = serve_dinner(&Line::new(), 1 << 30, Harm::Kill);
    assert!(points > 100, "{points}");
    let survives = |&(point, harm): &(usize, Harm)| {
        let serve = || match harm {
            Harm::Kill => serve_dinner(&Line::new(), point, harm).0,
            Harm::FullDisk => serve_dinner(&SmallDisk::under(Line::new()).0, point, harm).0,
        };
        std::panic::catch_unwind(|| assert_eq!(serve(), undisturbed, "{harm:?} at {point}")).is_ok()
    };
    let choose = |turn: usize| {
        let within = fastrand::Rng::with_seed(turn as u64).usize(..points);
        (1 + (points * turn + within) / count, harm_at(turn))
    };
    (0..count).into_par_iter().map(choose).filter(|it| !survives(it)).collect()
}

#[test]
fn a_kill_at_a_few_points_changes_nothing() {
    assert_eq!(points_not_survived(3, |_| Harm::Kill), []);
}

#[test]
#[ignore = "takes an hour, and mounts: unshare -rm cargo test --release --test cli -- --ignored a_thousand"]
fn a_thousand_kills_and_full_disks_change_nothing() {
    let count = std::env::var("POINTS").map_or(1000, |it| it.parse().unwrap());
    let harm = |turn| if turn % 5 == 0 { Harm::FullDisk } else { Harm::Kill };
    assert_eq!(points_not_survived(count, harm), []);
}
