//! The server's panes.

use crate::config::Home;
use crate::protocol::panes::{Event, Message};

#[derive(Clone)]
pub struct Panes {}

impl Panes {
    pub fn new(_home: Home) -> Self {
        Self {}
    }

    pub async fn shutdown(&self) {}
}

/// One connection's view of the panes.
pub struct Viewer {}

impl Viewer {
    pub fn new(_panes: &Panes) -> Self {
        Self {}
    }

    pub async fn handle(&mut self, message: Message) {
        match message {}
    }

    /// The next thing to send. Cancel-safe.
    pub async fn next(&mut self) -> Event {
        std::future::pending().await
    }
}
