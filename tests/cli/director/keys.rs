//! A run, driven by keys alone in a PTY.

use super::line::{Line, assert_holds, fate, item};
use crate::support::Terminal;

fn editing_with(script: &str) -> Line {
    let mut line = Line::new();
    let editor = line.sandbox.program("editor", script);
    line.sandbox.set_env("EDITOR", editor);
    line
}

#[test]
fn from_a_goal_to_a_merged_commit() {
    let line = editing_with(r#"echo "Serve the soup" > "$1""#);
    line.plans("planner", &[item("soup")]);
    line.script("worker", "echo stirring the pot; gate soup; cook with saffron");
    let mut terminal = Terminal::open(&line.sandbox, &line.repo, &[], (120, 40));
    terminal.shows("Nothing is cooking");

    terminal.press("g");
    terminal.shows("goal");
    terminal.press("Make soup");
    terminal.shows("Make soup");
    terminal.press("\r");
    terminal.shows("Needs you 1");
    terminal.press("a");
    terminal.shows("grep -qs done soup.txt");
    terminal.press("y");
    terminal.shows("stirring the pot");
    line.open("soup");
    terminal.shows("merge  soup");
    terminal.press("a");
    terminal.shows("red at base, green now");
    terminal.press("d");
    terminal.shows("done with saffron");
    terminal.press("\x1b[27u");
    terminal.shows("red at base, green now");
    terminal.press("e");
    terminal.until("the new card", |screen| {
        screen.contains("Serve the soup") && screen.contains("red at base")
    });
    terminal.press("y");
    terminal.shows("merged into main");
    terminal.press("q");

    assert_eq!(terminal.exit_code(), 0);
    assert_holds(line.prompt("planner-1"), "Make soup");
    assert_eq!(line.git(&["log", "-1", "--format=%s"]), "Serve the soup");
    line.assert_tidy();
}

#[test]
fn run_asks_in_a_terminal_and_a_mistake_in_an_edited_plan_loses_nothing() {
    let line = editing_with(
        r#"if grep -q chef "$1"; then change=s/chef/sonnet/; else change='s/haiku/chef/; s/Cook soup/Simmer soup/'; fi
        sed "$change" "$1" > "$1.new" && mv "$1.new" "$1""#,
    );
    let plan = line.plan_file(&[item("soup")]);
    let mut terminal =
        Terminal::open(&line.sandbox, &line.repo, &["run", "--plan", &plan], (120, 60));
    for (questions, answer) in [(1, "e\r"), (2, "e\r"), (3, "y\r")] {
        terminal
            .until("the question", |screen| screen.matches("Run this plan?").count() == questions);
        terminal.press(answer);
    }
    assert_eq!(terminal.exit_code(), 0);
    terminal.shows("items[0].tier");
    assert_eq!(line.noted("launches")[0], "worker-soup-1 sonnet");
    assert_holds(line.prompt("worker-soup-1"), "Simmer soup");
}

#[test]
fn killing_the_dashboard_stops_nothing() {
    let line = Line::new();
    line.script("worker", "echo stirring the pot; gate soup; cook");
    let terminal = Terminal::open(&line.sandbox, &line.repo, &[], (120, 40));
    terminal.shows("Nothing is cooking");
    line.start(&[item("soup")]);
    terminal.shows("stirring the pot");
    drop(terminal);
    line.open("soup");
    assert_eq!(fate(&line.finish(), "soup"), "ready");
    assert_eq!(line.noted("launches").len(), 2);
}
