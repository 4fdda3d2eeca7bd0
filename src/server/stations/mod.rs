//! Stations: panes that the person opened.

use std::sync::Arc;

use super::{Caller, Hub, Reply};
use crate::protocol::Fault;
use crate::protocol::stations::Request;

#[derive(Default)]
pub struct Stations {}

/// Picks up what the last server left.
pub(super) async fn resume(_hub: &Arc<Hub>) -> Result<(), Fault> {
    Ok(())
}

pub(super) async fn handle(_hub: &Arc<Hub>, _caller: &Caller, request: Request) -> Reply {
    match request {}
}
