//! Cost caps, and the likely cost.

use super::line::{Line, fate, item, rounds};

fn spending(settings: &str) -> Line {
    let line = Line::new();
    line.configure(&format!("[director]\nworkers = 1\n{settings}"));
    line.script("worker", r#"costs 2; cook "$KITCHEN_ROUND""#);
    line.script("reviewer", "costs 0.5; pass");
    line
}

#[test]
fn an_items_budget_raises_a_card_that_holds_only_that_item() {
    let line = spending("item_budget_usd = 1.5");
    line.script("worker-cheap", "costs 0.1; cook");
    line.start(&[item("soup"), item("cheap"), item("pie")]);
    line.show("soup").says("budget of $1.50").says("$2.00 so far");
    line.show("cheap").says("merge into main");

    line.kitchen(&["reject", &line.card("pie")]).ok();
    line.approve("soup").ok();

    let report = line.finish();
    assert_eq!([fate(&report, "soup"), fate(&report, "pie")], ["ready", "capped budget"]);
    assert_eq!(rounds(&report, "soup"), ["haiku ok"]);
}

#[test]
fn a_runs_budget_holds_every_agent_and_a_no_cancels_it() {
    let line = spending("run_budget_usd = 2.25");
    line.start(&[item("soup"), item("pie")]);
    line.show("budget").says("run_budget_usd");
    assert_eq!(line.report()["hold"]["kind"], "budget");
    line.kitchen(&["reject", &line.card("budget")]).ok();
    let report = line.finish();
    assert_eq!([fate(&report, "soup"), fate(&report, "pie")], ["ready", "capped budget"]);
    assert_eq!(line.noted("launches").len(), 2);
}

#[test]
fn the_days_budget_spans_runs_and_restarts() {
    let mut line = spending("day_budget_usd = 2.25");
    // A zone where it is about noon, so that the day does not end during the test.
    let hour = chrono::Timelike::hour(&chrono::Utc::now()) as i32;
    line.sandbox.set_env("TZ", format!("NOON{:+}", hour - 12));
    line.run(&[item("soup")]).ok();
    line.crash();
    line.start(&[item("pie")]);
    line.show("budget").says("day_budget_usd");
    assert_eq!(line.noted("launches").len(), 2);
    line.script("worker", "costs 0.1; cook");
    line.approve("budget").ok();
    assert_eq!(fate(&line.finish(), "pie"), "ready");
}

#[test]
fn the_plan_card_shows_the_likely_cost_once_there_is_history() {
    let line = spending("");
    line.start_in(&line.repo, &["--plan", &line.plan_file(&[item("soup")])]);
    assert!(!line.show("plan").stdout.contains("Cost"));
    line.approve("plan").ok();
    line.finish();
    line.start_in(&line.repo, &["--plan", &line.plan_file(&[item("pie"), item("tea")])]);
    line.show("plan").says("about $5.00, estimated");
}
