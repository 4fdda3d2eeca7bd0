//! The Panel view: what the free tasters made of each item, and how far they have come.

mod draw;
mod feed;
mod summary;
#[cfg(test)]
mod tests;

use ratatui::layout::Rect;
use ratatui::text::Line;
use serde::Deserialize;

use super::action::{self, Move};
use super::layers::{Confirm, Pager};
use super::view::{Offers, Strip};
use super::widgets::{Keyed, Selection};
use super::{Canvas, State, View};
use crate::model::CardId;
use crate::model::card::Card;
use crate::model::panel::Judge;
use crate::model::protocol::panel::{Calibration, Request};
use crate::model::protocol::{self, Fault};
use crate::panel::promotion::Standing;
use crate::panel::score::Scoreboard;
use crate::panel::tasting::{Sent, Subject, Tasting};
use crate::panel::{Readiness, Record};
use crate::system::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Open,
    Sent,
    Mark,
    Calibrate,
    Promote,
    Demote,
}

#[derive(Default)]
pub struct Scores {
    /// `None` until the record has been read.
    board: Option<Result<Board, String>>,
    selection: Selection,
}

/// The record, as last read.
struct Board {
    scores: Scoreboard,
    /// The newest, newest first.
    tastings: Vec<Tasting>,
    tasters: Vec<Readiness>,
}

impl Board {
    /// Whether the panel is not in use: nobody to ask, and nothing to look back on.
    fn is_unused(&self) -> bool {
        let has_jev = self.tasters.iter().any(|taster| taster.problem.is_none());
        self.scores.experts.is_empty() && self.tastings.is_empty() && !has_jev
    }

    fn who_is(&self, standing: Standing) -> Option<Judge> {
        let is_it = |judge: &Judge| {
            let candidate = self.scores.candidate(*judge);
            candidate.standing == standing && (candidate.eligible || standing == Standing::Promoted)
        };
        Judge::ALL.into_iter().find(is_it)
    }
}

pub struct PanelView;

impl View for PanelView {
    fn section(&self) -> &'static str {
        "panel"
    }

    fn title(&self) -> &'static str {
        "Panel"
    }

    fn draw(&self, state: &State, canvas: &mut Canvas, area: Rect) {
        draw::draw(state, canvas, area);
    }

    fn go(&self, state: &mut State, step: Move) {
        let mut selection = state.views.panel.selection.clone();
        selection.go(step, &tastings(state));
        state.views.panel.selection = selection;
    }

    fn start(&self, state: &mut State) {
        state.views.panel = Scores::default();
        state.feed(feed::follow);
    }

    fn offers<'a>(&self, state: &'a State) -> Offers<'a> {
        Box::new(move |action| match action {
            action::Action::Panel(action) => applies(state, action),
            _ => true,
        })
    }

    fn strip(&self, state: &State, width: u16) -> Option<Strip> {
        let line = summary::strip(board(state).filter(|it| !it.is_unused())?, width, state.theme());
        Some(Strip { title: "Shadow panel".to_owned(), line })
    }

    fn proof(&self, state: &State, card: &Card) -> Option<(&'static str, Line<'static>)> {
        let question = &card.question;
        let is_its = |Subject { repo, run, item, planted, .. }: &Subject| {
            let place = (question.repo.as_ref(), question.run, question.item.as_deref());
            planted.is_none() && place == (Some(repo), Some(*run), Some(item.as_str()))
        };
        let tasting = board(state)?.tastings.iter().find(|it| is_its(&it.subject))?;
        Some(("Shadow", summary::on_card(tasting, card, state.theme())))
    }
}

impl Keyed for Tasting {
    fn key(&self) -> String {
        self.subject.key()
    }
}

fn board(state: &State) -> Option<&Board> {
    state.views.panel.board.as_ref()?.as_ref().ok()
}

fn tastings(state: &State) -> Vec<&Tasting> {
    let all = board(state).into_iter().flat_map(|board| &board.tastings);
    all.filter(|it| state.filter.admits(&[it.subject.item.as_str(), it.remark()])).collect()
}

fn chosen(state: &State) -> Option<&Tasting> {
    state.views.panel.selection.of(&tastings(state)).copied()
}

fn applies(state: &State, action: Action) -> bool {
    let Some(board) = board(state) else { return false };
    match action {
        Action::Open | Action::Sent => chosen(state).is_some(),
        Action::Mark => chosen(state).is_some_and(|it| it.subject.planted.is_none()),
        Action::Calibrate => {
            state.location.root.is_some() && !board.is_unused() && board.scores.wrong_lacking() > 0
        }
        Action::Promote => board.who_is(Standing::Declined).is_some(),
        Action::Demote => board.who_is(Standing::Promoted).is_some(),
    }
}

pub fn act(state: &mut State, action: Action) {
    let Some(board) = board(state).filter(|_| applies(state, action)) else {
        return state.say("That does not apply here just now.");
    };
    let (declined, promoted) = (board.who_is(Standing::Declined), board.who_is(Standing::Promoted));
    let lacking = board.scores.wrong_lacking();
    match (action, chosen(state).cloned(), declined, promoted) {
        (Action::Open, Some(it), ..) => {
            state.open(Pager::text(it.subject.item.as_str(), it.details()))
        }
        (Action::Sent, Some(it), ..) => show_sent(state, it.subject),
        (Action::Mark, Some(it), ..) => mark(state, it),
        (Action::Calibrate, ..) => calibrate(state, lacking),
        (Action::Promote, _, Some(judge), _) => promote(state, judge),
        (Action::Demote, .., Some(judge)) => {
            let question = format!("Put {} back in shadow?", judge.title());
            state.open(Confirm::new(question, "demote", move |state| {
                tell(state, Request::Demote(judge))
            }));
        }
        _ => {}
    }
}

fn tell(state: &mut State, request: Request) {
    state.request(protocol::Request::Panel(request), |state, reply: Result<String, Fault>| {
        state.report(reply)
    });
}

fn show_sent(state: &mut State, subject: Subject) {
    let title = format!("Sent for {}", subject.item);
    state.work(
        move |location| Record::open(&location.home)?.sent(&subject),
        |state, sent| match sent {
            Ok(sent) => state.open(Pager::text(title, Sent::describe_all(&sent))),
            Err(error) => state.fail(error),
        },
    );
}

fn mark(state: &mut State, tasting: Tasting) {
    let (Subject { run, item, .. }, wrong) = (tasting.subject, !tasting.marked_wrong);
    let (question, verb, effect) = if wrong {
        (
            format!("Was {item} wrong after all?"),
            "mark it wrong",
            "It becomes a false pass for whoever passed it, which demotes a promoted panel.",
        )
    } else {
        (
            format!("Take the mark off {item}?"),
            "take it off",
            "The senior reviewer's verdict counts again.",
        )
    };
    let request = Request::Mark { run, item, wrong };
    state.open(Confirm::new(question, verb, |state| tell(state, request)).detail(effect));
}

fn promote(state: &mut State, judge: Judge) {
    state.request(
        protocol::Request::Panel(Request::Promote(judge)),
        |state, reply: Result<CardId, Fault>| {
            state.report(reply.map(|card| format!("Card {card} asks for the promotion.")));
        },
    );
}

fn calibrate(state: &mut State, count: usize) {
    let request = Request::Calibrate { folder: state.location.folder.clone(), count };
    let start = |state: &mut State| {
        state.say("Calibrating. Planted faults appear here as the panel answers.");
        state.request(
            protocol::Request::Panel(request),
            |state, reply: Result<Calibration, Fault>| {
                state.report(reply.map(|calibration| calibration.to_string()));
            },
        );
    };
    let question = format!("Plant {} in accepted changes?", text::plural(count, "fault"));
    let detail =
        "Each runs the checks, and costs a senior review if they miss it. None can be merged.";
    state.open(Confirm::new(question, "calibrate", start).detail(detail));
}
