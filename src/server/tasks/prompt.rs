//! Giving a checkout's agent a prompt: comments on its diff, or a conflict to settle.

use std::path::PathBuf;
use std::sync::Arc;

use crate::agents::station::without_mentions;
use crate::model::PaneState;
use crate::model::protocol::Fault;
use crate::model::protocol::stations::{Open, StationProgram};
use crate::server::stations::{self, Station};
use crate::server::{Caller, Hub, blocking};
use crate::system::disk::name_of;
use crate::system::git::layout;
use crate::system::text;

pub async fn give(
    hub: &Arc<Hub>,
    caller: &Caller,
    checkout: PathBuf,
    preferred: Option<String>,
    prompt: &str,
) -> Result<String, Fault> {
    let prompt = without_mentions(&text::printable(prompt));
    let (all, top) = (hub.stations.all(), checkout.clone());
    let Some(station) = blocking(move || agent_in(all, top, preferred)).await else {
        let open = Open::near(&name_of(&checkout), checkout, StationProgram::DefaultAgent);
        let station =
            stations::open(hub, &caller.env, Open { prompt: Some(prompt), ..open }).await?;
        return Ok(format!("opened the agent {} with it", station.name()));
    };
    let (name, status) = (&station.name(), station.status());
    match (status.state(), status.busy_with()) {
        // The keys would answer its question.
        (PaneState::Waiting, _) => {
            Err(Fault::refused(format!("{name} is waiting for an answer; give that first")))
        }
        // It keeps a prompt for its next turn.
        (PaneState::Working, _) | (_, None) => {
            station.type_in(&prompt, true).await?;
            Ok(format!("sent it to {name}"))
        }
        (_, Some(why)) => {
            station.type_in(&prompt, false).await?;
            Ok(format!("typed it into {name}, which {why}; press Enter there to send it"))
        }
    }
}

/// Never a shell, which would run the text.
fn agent_in(
    mut all: Vec<Arc<Station>>,
    checkout: PathBuf,
    preferred: Option<String>,
) -> Option<Arc<Station>> {
    all.retain(|station| {
        let state = station.status().state();
        let is_there = layout::checkout_around(&station.saved().folder) == Some(&checkout);
        is_there && state.is_live() && state != PaneState::Running
    });
    all.into_iter().min_by_key(|station| Some(station.name().as_str()) != preferred.as_deref())
}
