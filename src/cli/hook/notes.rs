//! `kitchen hook guard-notes` and `kitchen hook note-drafted`.

use serde_json::json;

use super::guard::{config, judge};
use crate::cli::{Context, Failure, output};
use crate::hooks::guard::Block;
use crate::hooks::{Payload, ToolCall};
use crate::notes::draft::Draft;
use crate::notes::log::{self, Note, Status};

pub fn guard(context: &Context) -> Result<(), Failure> {
    let Context { home, env, .. } = context;
    judge(context, |call, _| {
        let config = config(context)?;
        let Some(settings) = &config.notes else { return Ok(()) };
        let reasons = Draft::read(call, settings, home)
            .and_then(|draft| draft.objections(&config, home, env));
        let note = Note { reasons: reasons.map_err(Block::failed)?, ..Note::now(Status::Blocked) };
        if note.reasons.is_empty() {
            return Ok(());
        }
        // The block stands whether or not it could be recorded.
        let _ = log::record(home, &note);
        Err(Block(format!("this note has {}; write it again without", note.reasons.join("; "))))
    })
}

pub fn drafted(context: &Context) -> Result<(), Failure> {
    let payload: Payload<ToolCall> = super::payload()?;
    let Some(settings) = context.config()?.notes else { return Ok(()) };
    let Some(note) = Draft::read(&payload.detail, &settings, &context.home)?.outcome() else {
        return Ok(());
    };
    let advice = match note.status {
        Status::Misplaced => Some("Do not edit it. Tell the person"),
        Status::Unverified => {
            Some("Fetch it once with get_draft; if that does not settle it, tell the person")
        }
        _ => None,
    };
    if let Some(advice) = advice {
        let reason =
            format!("The reply is {}: {}. {advice}.", note.status.name(), note.reasons.join("; "));
        output::json(&json!({"decision": "block", "reason": reason}))?;
    }
    Ok(log::record(&context.home, &note)?)
}
