//! Staying connected to the server.

use std::time::Duration;

use tokio::sync::{mpsc, watch};

use super::update::Message;
use crate::client::{Client, ConnectError, Events};
use crate::model::Env;
use crate::model::config::Home;
use crate::model::protocol::panes;

const RETRY: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Link {
    #[default]
    Connecting,
    Up,
    /// What is on the screen is the last that was heard.
    Down(String),
}

/// The connection while there is one.
pub type Current = watch::Receiver<Option<Client>>;

/// Passes the server's events to the loop, and connects again whenever the connection ends.
///
/// A server that died is started again, once, so that its runs carry on. One that was stopped
/// stays down until something asks for it.
pub async fn keep(
    home: Home,
    env: Env,
    first: Option<(Client, Events)>,
    current: watch::Sender<Option<Client>>,
    inbox: mpsc::Sender<Message>,
) -> Option<()> {
    let mut connection = match first {
        Some(connection) => Ok(connection),
        None => Client::connect(&home, &env).await,
    };
    let mut reported = false;
    loop {
        let was_up = connection.is_ok();
        let problem = match connection {
            Ok((client, events)) => {
                reported = false;
                relay(client, events, &current, &inbox).await?;
                // After `server restart`, the next one already answers.
                if let Ok(next) = Client::connect_if_up(&home, &env).await {
                    inbox.send(Message::Link(Link::Connecting)).await.ok()?;
                    connection = Ok(next);
                    continue;
                }
                ConnectError::Down.to_string()
            }
            Err(error) => error.to_string(),
        };
        // The first reason stays: it says more than "not running" does.
        if !std::mem::replace(&mut reported, true) {
            inbox.send(Message::Link(Link::Down(problem))).await.ok()?;
        }
        tokio::time::sleep(RETRY).await;
        // A server that stops in good order takes its socket with it.
        connection = if was_up && home.socket().exists() {
            Client::connect(&home, &env).await
        } else {
            Client::connect_if_up(&home, &env).await
        };
    }
}

/// Returns when the connection ends, with `None` if the dashboard has.
async fn relay(
    client: Client,
    mut events: Events,
    current: &watch::Sender<Option<Client>>,
    inbox: &mpsc::Sender<Message>,
) -> Option<()> {
    let subscribe = async {
        client.follow().await?;
        client.watch().await?;
        // Last, since its answer is what has the first frame drawn.
        client.tell_panes(panes::Message::List).await
    };
    if subscribe.await.is_ok() {
        current.send_replace(Some(client));
        inbox.send(Message::Link(Link::Up)).await.ok()?;
        while let Some(event) = events.recv().await {
            inbox.send(Message::Server(event)).await.ok()?;
        }
        current.send_replace(None);
    }
    Some(())
}

/// Sends messages about panes in order. With no connection there are no panes, so they are dropped.
pub async fn tell_panes(mut current: Current, mut messages: mpsc::Receiver<panes::Message>) {
    // `kitchen attach` takes keys from its first moment.
    let _ = current.wait_for(Option::is_some).await;
    while let Some(message) = messages.recv().await {
        let client = current.borrow().clone();
        if let Some(client) = client {
            let _ = client.tell_panes(message).await;
        }
    }
}
