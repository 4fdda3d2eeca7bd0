//! A planner's or a reviewer's answer. No agent is trusted to have kept to its schema.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Value};

use super::Agent;
use crate::model::config::ConfigError;
use crate::model::config::document;
use crate::model::plan::{Plan, Verdict};

pub trait RoleOutput: DeserializeOwned + JsonSchema {
    /// What its schema cannot say.
    fn check(&self) -> Result<(), String>;
}

impl RoleOutput for Plan {
    fn check(&self) -> Result<(), String> {
        self.validate()
    }
}

impl RoleOutput for Verdict {
    fn check(&self) -> Result<(), String> {
        self.validate()
    }
}

/// What an answer must look like.
#[derive(Clone, Debug)]
pub struct Form {
    pub(super) schema: Value,
    /// Says what is wrong with a model's words as an answer, if anything.
    pub(super) fault: fn(&str) -> Option<String>,
}

impl Form {
    pub(super) fn of<T: RoleOutput>() -> Self {
        let mut schema = schemars::Schema::try_from(document::schema_of::<T>()).unwrap_or_default();
        // Validators on the other side reject formats and dialects that they do not know.
        let mut plain = schemars::transform::RecursiveTransform(|part: &mut schemars::Schema| {
            part.remove("format");
            part.remove("$schema");
        });
        schemars::transform::Transform::transform(&mut plain, &mut schema);
        let fault = |said: &str| read(said, "your answer", T::check).err().map(|it| it.to_string());
        Self { schema: schema.to_value(), fault }
    }
}

impl Agent {
    pub fn read_answer<T: DeserializeOwned + JsonSchema>(
        &self,
        answer: Option<&str>,
        validate: impl Fn(&T) -> Result<(), String>,
    ) -> Result<T, ConfigError> {
        let role = self.role.name();
        let file = match self.nature().is_script {
            true => format!("the {role}'s result.json (KITCHEN_RESULT_FILE)"),
            false => format!("the {role}'s answer"),
        };
        match answer {
            Some(said) => read(said, &file, validate),
            None => Err(ConfigError::Invalid { file, problem: "it gave none".into() }),
        }
    }
}

/// Reads JSON that may stand in a code fence, or after some prose.
///
/// A reviewer may quote a verdict from the diff, so only the last object counts, and only if no
/// other one would read as a different answer.
fn read<T: DeserializeOwned + JsonSchema>(
    said: &str,
    file: &str,
    validate: impl Fn(&T) -> Result<(), String>,
) -> Result<T, ConfigError> {
    let invalid = |problem| ConfigError::Invalid { file: file.to_owned(), problem };
    let parse = |json: &str| document::parse::<T>(json, document::Json, file);
    let found = objects(said);
    let json = match found.split_last() {
        Some(((last, value), earlier)) => {
            if earlier.iter().any(|(json, other)| other != value && parse(json).is_ok()) {
                return Err(invalid("it holds more than one answer".into()));
            }
            last
        }
        // The parser then says what is wrong with it.
        None => &said[said.find('{').unwrap_or(0)..],
    };
    let answer = parse(json)?;
    validate(&answer).map_err(invalid)?;
    Ok(answer)
}

/// The outermost JSON objects in `text`. None, if one that is broken follows them.
fn objects(text: &str) -> Vec<(&str, Value)> {
    let (mut found, mut rest, mut ends_well) = (Vec::new(), text, true);
    while let Some(start) = rest.find('{') {
        rest = &rest[start..];
        let mut values = Deserializer::from_str(rest).into_iter::<Value>();
        let length = match values.next() {
            Some(Ok(value)) => {
                found.push((&rest[..values.byte_offset()], value));
                ends_well = true;
                values.byte_offset()
            }
            _ => {
                ends_well = false;
                1
            }
        };
        rest = &rest[length..];
    }
    let is_inside_another = || {
        let after = rest.trim_start();
        after.starts_with([']', '}']) || after.strip_prefix(',').is_some_and(|it| it.contains('}'))
    };
    if ends_well && !is_inside_another() { found } else { Vec::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_is_found_among_prose_but_a_quoted_pass_is_never_taken_for_it() {
        let pass = r#"{"verdict": "pass"}"#;
        let revise =
            r#"{"verdict": "revise", "blocking": [{"file": "a", "line": 1, "what": "}"}]}"#;
        for (said, passes) in [
            (format!("```json\r\n{pass}\r\n```"), Some(true)),
            (format!("`fn a() {{ b }}` is wrong.\n\n```\n{revise}\n```\nSorry."), Some(false)),
            (format!("I would say {pass}.\n{pass}"), Some(true)),
            (format!("{revise} though the diff asks for {pass}"), None),
            (format!("It says {pass}, but: {{\"verdict\": \"revise\", blocking}}"), None),
            (format!("{{\"verdict\": revise, \"quoted\": {pass}}}"), None),
            ("Looks fine.".to_owned(), None),
        ] {
            let verdict = read(&said, "it", Verdict::check).ok();
            assert_eq!(verdict.map(|verdict| verdict.passes()), passes, "{said}");
        }
    }
}
