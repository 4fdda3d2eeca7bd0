use std::sync::Arc;

use super::*;
use crate::model::config::Config;
use crate::model::config::document;
use crate::model::plan::Finding;
use crate::panel::tasting::{Opinion, Planted, Witness};
use crate::panel::{self, Pacer};
use crate::ui::effect::Effect;
use crate::ui::snapshot::{self, press, screen};

/// Three experts, and a tasting for each of `sketches`, oldest first.
fn with_tastings(sketches: &[(&str, &str, Option<bool>)]) -> State {
    let expert = |name| format!("[[experts]]\nname = '{name}'\nprovider = 'ollama'\nmodel = 'm'\n");
    let config = ["groq-oss", "local", "gemini"].map(expert).concat();
    let config: Config = document::parse(&config, document::Toml, "config").unwrap();
    let mut state = snapshot::state();
    state.location.config = Arc::new(config.clone());
    let (home, env) = (state.location.home.clone(), state.location.env.clone());
    let tasters = panel::readiness(&config, &home, &env);
    let panel = panel::Panel::new(config.clone(), home, env, Pacer::default());
    let tasting = |(item, experts, senior): &(&str, &str, Option<bool>)| {
        let sketch = Tasting::sketch("", experts, *senior);
        let planted =
            Planted { fault: "a.py:1: dropped the line".into(), confirmed_by: Witness::Checks };
        let planted = senior.is_none().then_some(planted);
        let subject = Subject {
            item: item.parse().unwrap(),
            planted,
            repo: snapshot::ROOT.into(),
            ..sketch.subject
        };
        let mut tasting = panel.lay_table(subject, crate::model::config::Class::Public);
        tasting.senior = sketch.senior;
        for (seat, sketched) in tasting.experts.iter_mut().zip(sketch.experts) {
            (seat.answer, seat.latency_ms, seat.tokens.input_tokens) = (sketched.answer, 1200, 900);
            if let Opinion::Given(verdict) = &mut seat.answer {
                let finding = Finding {
                    file: "a.py".into(),
                    line: Some(3),
                    what: "off by \x1b[31mone".into(),
                };
                verdict.blocking.extend((!verdict.passes()).then_some(finding));
            }
        }
        tasting
    };
    let mut tastings: Vec<Tasting> = sketches.iter().map(tasting).collect();
    let scores = Scoreboard::new(&config, &tastings, &[]);
    tastings.reverse();
    state.show(&PanelView);
    state.views.panel.board = Some(Ok(Board { scores, tastings, tasters }));
    state
}

fn busy() -> State {
    with_tastings(&[
        ("log-format", "✓✓✓", Some(true)),
        ("offline-queue", "✓?✓", Some(false)),
        ("retry-backoff", "✗✗✓", None),
        ("quiet-flag", "✓…·", Some(true)),
        ("parse-dates", "✓✓✗", Some(true)),
    ])
}

#[test]
fn the_view_shows_items_by_experts_beside_the_scores() {
    assert_screens!("panel", &busy());
    assert_screens!("panel_empty", &with_tastings(&[]));
}

#[test]
fn enter_shows_the_objection_as_plain_text() {
    let mut state = busy();
    press(&mut state, "enter");
    assert!(screen(&state, 80, 24).contains("a.py:3: off by ␛[31mone"));
}

#[test]
fn marking_asks_first_and_never_applies_to_a_planted_fault() {
    let mut state = busy();
    press(&mut state, "k");
    assert!(press(&mut state, "W").is_empty());
    let effects = press(&mut state, "y");
    let [Effect::Request(protocol::Request::Panel(Request::Mark { item, wrong: true, .. }), _)] =
        &effects[..]
    else {
        panic!("no request to mark it");
    };
    assert_eq!(item.as_str(), "parse-dates");
    assert!(press(&mut state, "j j W y").is_empty());
}

#[test]
fn the_strip_says_as_much_as_fits() {
    let state = busy();
    let strip = |width| PanelView.strip(&state, width).unwrap().line.to_string();
    assert_eq!(
        strip(100),
        "agrees 2/3 ■■■■■··· · false passes 1 of 2 wrong · groq-oss ✓ local ✓ gemini ✗"
    );
    assert_eq!(strip(36), "agrees 2/3 · missed 1/2");
}
