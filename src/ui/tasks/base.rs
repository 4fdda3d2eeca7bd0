//! A checkout against its base: its diff, and catching up.

use std::path::PathBuf;

use crate::model::protocol::{Fault, Request, tasks};
use crate::system::disk::name_of;
use crate::system::git::Repo;
use crate::tasks::sync::{self, Outcome, Synced};
use crate::tasks::{TaskError, attendance, diff};
use crate::ui::State;
use crate::ui::layers::Confirm;
use crate::ui::review::{self, Note};
use crate::ui::state::Location;

/// Opens the review view on the checkout around `folder`. Comments go to its agent: to `station`,
/// if that is one.
pub fn show_diff(state: &mut State, folder: PathBuf, station: Option<String>) {
    state.work(
        move |location| Repo::discover(&folder, &location.env),
        |state, repo| match repo {
            Ok(repo) => review::open(state, subject(repo, station)),
            Err(error) => state.fail(error),
        },
    );
}

fn subject(repo: Repo, station: Option<String>) -> review::Worktree {
    let checkout = repo.here().to_owned();
    let patch = move |_: &Location, context| {
        let since = diff::since_base(&repo, repo.here(), context)?;
        Ok::<_, TaskError>(String::from_utf8_lossy(&since.patch).into_owned())
    };
    let title = format!("{} · since it left its base", name_of(&checkout));
    review::Worktree::new(title, checkout.clone(), patch).read_by(move |state, note: Note| {
        let (checkout, station, text) = (checkout.clone(), station.clone(), note.text.clone());
        let request = Request::Tasks(tasks::Request::Prompt { checkout, station, text });
        state.request(request, |state, done: Result<String, Fault>| {
            if done.is_ok() {
                note.delivered(state);
            }
            state.report(done.map(|done| format!("Your comments are a prompt: kitchen {done}")));
        });
    })
}

pub fn sync(state: &mut State, checkout: PathBuf) {
    if let Err(error) = attendance::refuse_if_working(&state.server.panes, &checkout) {
        return state.fail(error);
    }
    state.say(format!("Catching {} up with its base", name_of(&checkout)));
    state.work(
        move |location| sync::sync(&Repo::discover(&checkout, &location.env)?, &checkout, None),
        |state, synced| match synced {
            Ok(synced) if synced.outcome == Outcome::Conflicts => state.open(hand_over(synced)),
            Ok(synced) => {
                state.say(synced.describe());
                synced.warnings.iter().for_each(|warning| state.fail(warning));
            }
            Err(error) => state.fail(error),
        },
    );
}

fn hand_over(synced: Synced) -> Confirm {
    let (text, checkout) = (synced.prompt(), synced.worktree.clone());
    let request = Request::Tasks(tasks::Request::Prompt { checkout, station: None, text });
    let send = |state: &mut State| {
        state.request(request, |state, done: Result<String, Fault>| {
            state.report(done.map(|done| format!("The conflict is handed over: kitchen {done}")));
        });
    };
    Confirm::new("Hand the conflict to the task's agent?", "hand it over", send)
        .detail(format!("{}.", synced.describe()))
}
