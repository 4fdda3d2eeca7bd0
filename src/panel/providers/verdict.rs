//! The verdict that every expert is asked for, and the check of what comes back.

use serde_json::{Value, json};

use super::silence::Silence;
use crate::model::config::document;
use crate::model::plan::Verdict;
use crate::system::text;

/// Low, so that one change gets one verdict.
pub const TEMPERATURE: f64 = 0.1;

const FINDINGS_KEPT: usize = 20;
const FINDING_COLUMNS: usize = 2000;

/// Within the subset that every provider takes: all fields required, and no `const` or `pattern`.
///
/// A model writes the fields in this order, so its verdict follows from its findings.
pub fn schema() -> Value {
    let finding = json!({
        "type": "object",
        "properties": {
            "file": { "type": "string" },
            "line": { "type": "integer" },
            "what": { "type": "string" },
        },
        "required": ["file", "line", "what"],
        "additionalProperties": false,
    });
    json!({
        "type": "object",
        "properties": {
            "blocking": { "type": "array", "items": finding },
            "verdict": { "type": "string", "enum": ["pass", "revise"] },
        },
        "required": ["blocking", "verdict"],
        "additionalProperties": false,
    })
}

/// Reads a reply's content, which is the verdict as an object or as text.
///
/// No provider is trusted to have enforced the schema. Prose that merely holds a verdict is
/// refused, because it may be quoting one from the diff.
pub fn read(content: &Value) -> Result<Verdict, Silence> {
    let json = match content {
        Value::String(text) => unwrapped(text).to_owned(),
        Value::Null => String::new(),
        other => other.to_string(),
    };
    if json.is_empty() {
        return Err(Silence::failed("the reply was empty"));
    }
    let unfit =
        |problem: String| Silence::Failed(format!("not a verdict: {}", text::fit(&problem, 200)));
    let mut verdict: Verdict = document::parse(&json, document::Json, "the reply")
        .map_err(|error| unfit(error.to_string()))?;
    verdict.validate().map_err(unfit)?;
    verdict.blocking.truncate(FINDINGS_KEPT);
    for finding in &mut verdict.blocking {
        finding.line = finding.line.filter(|line| *line > 0);
        for field in [&mut finding.file, &mut finding.what] {
            *field = text::fit(&text::one_line(field), FINDING_COLUMNS).into_owned();
        }
    }
    Ok(verdict)
}

/// Text without the reasoning and the code fence that some models put around their answer.
fn unwrapped(text: &str) -> &str {
    let text = text.trim();
    let thought = text.strip_prefix("<think>").and_then(|rest| rest.rsplit_once("</think>"));
    let text = thought.map_or(text, |(_, answer)| answer.trim());
    let fenced = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    fenced.map_or(text, |inner| inner.trim_start_matches("json").trim())
}

/// Fails unless a reply ended for the reason `natural`, or gave none.
pub fn finished(reason: &Value, natural: &str) -> Result<(), Silence> {
    match reason.as_str() {
        Some(reason) if !reason.eq_ignore_ascii_case(natural) => {
            Err(Silence::Failed(format!("the reply ended early ({})", text::fit(reason, 40))))
        }
        _ => Ok(()),
    }
}
