//! Runs the director.

use std::sync::Arc;

use tokio::sync::watch;

use super::{Caller, Hub, Reply};
use crate::model::report::Report;
use crate::protocol::Fault;
use crate::protocol::runs::Request;

#[derive(Default)]
pub struct Runs(watch::Sender<()>);

impl Runs {
    pub fn watch(&self) -> watch::Receiver<()> {
        self.0.subscribe()
    }

    pub async fn wind_down(&self) {}
}

pub struct Reporter;

impl Reporter {
    pub(super) fn new(_hub: Arc<Hub>) -> Self {
        Self
    }

    pub fn changed(&mut self, (): ()) -> Vec<Report> {
        Vec::new()
    }
}

pub(super) async fn resume(_hub: &Arc<Hub>) -> Result<(), Fault> {
    Ok(())
}

pub(super) async fn handle(_hub: &Arc<Hub>, _caller: &Caller, _request: Request) -> Reply {
    Err(Fault::usage("not built yet"))
}
