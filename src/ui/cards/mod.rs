//! Cards: showing what waits for the person, and passing on their answer.
//!
//! A card opens only because the person asked, and it answers for the id that it was opened with.
//! When that card is withdrawn it closes, and no other takes its place under their fingers.

mod desk;
mod facts;
mod merge;
mod page;
mod plan;
mod train;

pub use desk::Desk;
use desk::send;
use page::{Content, Page};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use serde::Deserialize;
pub use train::{merges_of, open_train};

use super::action;
use super::layers::{Fate, Form, Kind, Layer, Picker};
use super::mark::Mark;
use super::widgets::{Border, dotted, hanging};
use super::{Canvas, State, run};
use crate::model::card::{Answer, Body, Card, CardKind};
use crate::model::{CardId, ItemId, RunId};

/// The column of labels on every kind of card.
const LABELS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Approve,
    Decline,
    Diff,
    SendBack,
    Edit,
    DropItem,
    SwitchBranch,
    TakeOver,
    Toggle,
    Open,
    Next,
    Leave,
}

pub fn kind_name(kind: CardKind) -> String {
    kind.name().replace('_', " ")
}

fn unanswered(state: &State) -> impl Iterator<Item = &Card> {
    state.server.cards.iter().filter(|card| !state.desk.is_answering(card.id))
}

/// Where that is one of a run's several merge cards, they open as one.
pub fn open_oldest(state: &mut State) {
    let Some(card) = unanswered(state).next() else { return state.say("No card waits for you.") };
    let is_in_a_train = |run: &RunId| {
        let merges = merges_of(state, *run);
        merges.len() > 1 && merges.iter().any(|(other, _)| other.id == card.id)
    };
    match card.question.run.filter(is_in_a_train) {
        Some(run) => open_train(state, run),
        None => open(state, card.id),
    }
}

pub fn open(state: &mut State, id: CardId) {
    let card = unanswered(state).find(|card| card.id == id).cloned();
    card.into_iter().for_each(|card| open_over(state, card));
}

fn open_over(state: &mut State, card: Card) {
    if matches!(card.question.body, Body::Merge(_)) {
        desk::look_ahead(state, vec![card.clone()]);
    }
    state.open(Sheet::new(card));
}

fn repo_of(state: &State, card: &Card) -> String {
    card.question.repo.as_deref().map(|root| state.repo_name(root)).unwrap_or_default()
}

/// Opens a card that the person's own key has just raised.
pub fn open_when_listed(state: &mut State, id: CardId) {
    state.desk.awaited = Some(id);
    synced(state);
}

pub fn synced(state: &mut State) {
    state.desk.forget_all_but(&state.server.cards);
    let listed = |id: &mut CardId| state.server.cards.iter().any(|card| card.id == *id);
    if let Some(id) = state.desk.awaited.take_if(listed)
        && state.layers.is_empty()
    {
        open(state, id);
    }
}

/// A card on the screen.
struct Sheet {
    card: Card,
    page: Page,
    /// An edit that the server turned down, and why. The next edit starts from it.
    draft: Option<(String, String)>,
}

impl Sheet {
    fn new(card: Card) -> Self {
        Self { card, page: Page::default(), draft: None }
    }

    /// The run's item that it is about, if it is about one.
    fn item(&self) -> Option<(RunId, ItemId)> {
        self.card.question.run.zip(self.card.question.item.as_ref()?.parse().ok())
    }

    fn applies(&self, state: &State, action: Action) -> bool {
        let is_question = self.card.question.kind == CardKind::Question;
        match (action, &self.card.question.body) {
            (Action::Approve, Body::Facts(facts)) if is_question => !facts.on_yes.is_empty(),
            (Action::SendBack, _) if is_question => true,
            (Action::Edit | Action::TakeOver, _) if is_question => self.item().is_some(),
            (Action::SwitchBranch, Body::Plan(plan)) => plan.other_branch.is_some(),
            (Action::SwitchBranch | Action::TakeOver | Action::Toggle | Action::Open, _) => false,
            (Action::Diff, body) => matches!(body, Body::Merge(_)),
            (Action::DropItem, body) => matches!(body, Body::Plan(plan) if !plan.items.is_empty()),
            (Action::SendBack, _) if self.card.question.kind == CardKind::Clear => true,
            (Action::SendBack | Action::Edit, body) => !matches!(body, Body::Facts(_)),
            (Action::Next, _) => unanswered(state).count() > 1,
            (Action::Approve | Action::Decline | Action::Leave, _) => true,
        }
    }

    fn content(&self, state: &State, width: u16) -> Content {
        let theme = state.theme();
        let mut content = match &self.card.question.body {
            Body::Plan(plan) => plan::content(plan, width, theme),
            Body::Merge(merge) => merge::content(state, &self.card, merge, width),
            Body::Facts(facts) => facts::content(state, &self.card.question, facts, width),
        };
        if let Some((_, problem)) = &self.draft {
            let text =
                format!("Your edit was not taken: {problem}. Edit again to carry on with it.");
            let mut rows = hanging(Mark::Bad.span(theme), Span::styled(text, theme.bad), width);
            rows.push(Line::default());
            content.essential += rows.len();
            content.rows.splice(..0, rows);
        }
        content
    }

    fn edit(&self, state: &mut State) {
        let (file_name, original, answer): (_, _, fn(String) -> Answer) =
            match &self.card.question.body {
                Body::Plan(plan) => {
                    let json = serde_json::to_string_pretty(&plan.plan()).unwrap_or_default();
                    ("plan.json", json, Answer::EditPlan)
                }
                Body::Merge(merge) => {
                    ("COMMIT_EDITMSG", merge.message.clone(), Answer::EditMessage)
                }
                Body::Facts(_) => {
                    return self
                        .item()
                        .into_iter()
                        .for_each(|(run, id)| run::edit_item(state, run, id));
                }
            };
        let text = self.draft.as_ref().map_or(&original, |(draft, _)| draft);
        let card = self.card.clone();
        state.edit(
            file_name,
            format!("{}\n", text.trim_end()),
            move |state, edited| match edited {
                Ok(text) if text.trim() != original.trim() => send(state, card, answer(text)),
                unchanged => {
                    open_over(state, card);
                    unchanged.err().into_iter().for_each(|error| state.fail(error));
                }
            },
        );
    }

    fn ask_for_note(&self, state: &mut State) {
        let card = self.card.clone();
        let reader = if card.question.item.is_none() { "planner" } else { "worker" };
        let (title, label, example) = match card.question.kind {
            CardKind::Question => ("Answer", card.question.title.clone(), "your answer"),
            _ => ("Send it back", format!("A note for the {reader}"), "what should change"),
        };
        let form = Form::new(title, move |state, values| {
            if values[0].is_empty() {
                return Err(format!("Tell the {reader} what to change."));
            }
            send(state, card.clone(), Answer::SendBack(values[0].to_owned()));
            Ok(())
        });
        state.open(form.field(label, example));
    }

    fn ask_which_to_drop(&self, state: &mut State) {
        let Body::Plan(plan) = &self.card.question.body else { return };
        let picker = plan.items.iter().fold(Picker::new("Drop an item"), |picker, planned| {
            let (card, id) = (self.card.clone(), planned.item.id.clone());
            let tier = planned.item.tier.name();
            picker.choice(id.to_string(), tier, |state| send(state, card, Answer::DropItem(id)))
        });
        state.open(picker);
    }

    fn open_next(&self, state: &mut State) {
        let later = unanswered(state).find(|card| card.id > self.card.id).map(|card| card.id);
        match later {
            Some(id) => open(state, id),
            None => open_oldest(state),
        }
    }
}

impl Layer for Sheet {
    fn sections(&self) -> &'static [&'static str] {
        &["card", "move"]
    }

    fn draw(&self, state: &State, canvas: &mut Canvas, area: Rect) {
        let (theme, question) = (canvas.theme, &self.card.question);
        let kind = Span::styled(kind_name(question.kind), theme.accent);
        let title = dotted([kind, question.item.clone().unwrap_or_default().into()], theme);
        let repo = repo_of(state, &self.card);
        let corner =
            dotted([repo, format!("card {}", self.card.id), canvas.age(self.card.raised)], theme);
        let content = self.content(state, Page::text_width(area));
        self.page.draw(canvas, area, Border::new(title).corner(corner), content);
    }

    fn act(&mut self, state: &mut State, action: action::Action) -> Fate {
        let action = match action {
            action::Action::Card(action) if self.applies(state, action) => action,
            action::Action::Move(step) => {
                self.page.scroll.go(step);
                return Fate::Stay;
            }
            _ => return Fate::Stay,
        };
        let question = &self.card.question;
        desk::hear(state, action);
        match action {
            // What is approved must have been shown, so the key first turns the page.
            Action::Approve if self.page.has_unseen() => self.page.read_on(),
            Action::Approve => desk::approve(state, vec![self.card.clone()]),
            Action::SwitchBranch => send(state, self.card.clone(), Answer::SwitchBranch),
            Action::Decline => send(state, self.card.clone(), Answer::Decline),
            Action::SendBack if question.kind == CardKind::Clear => {
                send(state, self.card.clone(), Answer::SendBack(String::new()));
            }
            Action::SendBack => self.ask_for_note(state),
            Action::DropItem => self.ask_which_to_drop(state),
            Action::Diff => {
                self.item().into_iter().for_each(|(run, id)| run::show_diff(state, run, id))
            }
            Action::TakeOver => {
                self.item().into_iter().for_each(|(run, id)| run::take_over(state, run, id))
            }
            Action::Edit => self.edit(state),
            Action::Next => self.open_next(state),
            Action::Leave | Action::Toggle | Action::Open => {}
        }
        let leaves =
            matches!(action, Action::Edit | Action::TakeOver | Action::Next | Action::Leave);
        if leaves || state.desk.is_answering(self.card.id) { Fate::Close } else { Fate::Stay }
    }

    fn synced(&mut self, state: &mut State) -> Fate {
        if state.server.cards.iter().any(|card| card.id == self.card.id) {
            return Fate::Stay;
        }
        state.say(format!(
            "Card {} is gone: it was answered elsewhere, or what it asked has changed.",
            self.card.id
        ));
        Fate::Close
    }

    fn hint(&self, state: &State, action: action::Action, usual: &str) -> Option<String> {
        let action::Action::Card(action) = action else { return None };
        let word = match (action, self.card.question.kind) {
            (Action::Approve, CardKind::Merge) => "merge",
            (Action::Approve, CardKind::PullRequest) => "push",
            (Action::Approve, CardKind::Clear) => "clear",
            (Action::SendBack, CardKind::Clear) => "update ledger first",
            (Action::SendBack, CardKind::Question) => "answer",
            _ => usual,
        };
        let word =
            if action == Action::Approve && self.page.has_unseen() { "read on" } else { word };
        self.applies(state, action).then(|| word.to_owned())
    }

    fn kind(&self) -> Kind {
        Kind::Question
    }
}

fn warnings(texts: &[String], width: u16, theme: &super::look::Theme) -> Vec<Line<'static>> {
    let rows =
        |text: &String| hanging(Mark::Warning.span(theme), Span::styled(text, theme.warn), width);
    texts.iter().flat_map(rows).collect()
}

/// Joins the parts that have rows, with a blank row between them.
fn spaced(parts: impl IntoIterator<Item = Vec<Line<'static>>>) -> Vec<Line<'static>> {
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    parts.join(&Line::default())
}
