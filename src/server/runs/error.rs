//! Why an event did not change a run.

use crate::line::director::Refusal;
use crate::model::RunId;
use crate::system::store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum ApplyError {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("there is no run {0}")]
    Unknown(RunId),
}
