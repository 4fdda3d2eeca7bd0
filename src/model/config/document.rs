//! The one reader for TOML and JSON files that people or models write.
//!
//! Keys and named values are accepted in any letter case. An error names the file and the field,
//! and a mistyped key comes with the nearest right one.

use std::path::Path;

use bytesize::ByteSize;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::ConfigError;
use crate::system::disk;

pub const SIZE_LIMIT: ByteSize = ByteSize::mib(4);

/// Each is a type, so that a document's reader is compiled only for the syntax that it has.
pub trait Format: Copy {
    fn deserialize<T: DeserializeOwned>(self, text: &str) -> Result<T, String>;
}

#[derive(Clone, Copy)]
pub struct Json;

#[derive(Clone, Copy)]
pub struct Toml;

/// Reads and checks a file.
pub fn read<T: DeserializeOwned + JsonSchema>(
    path: &Path,
    format: impl Format,
) -> Result<T, ConfigError> {
    parse(&disk::read_text(path, SIZE_LIMIT)?, format, &path.display().to_string())
}

/// As [`read`], where a missing file is no error.
pub fn read_if_present<T: DeserializeOwned + JsonSchema>(
    path: &Path,
    format: impl Format,
) -> Result<Option<T>, ConfigError> {
    let text = disk::read_text_if_present(path, SIZE_LIMIT)?;
    text.map(|text| parse(&text, format, &path.display().to_string())).transpose()
}

/// Checks text that came from `file`.
pub fn parse<T: DeserializeOwned + JsonSchema>(
    text: &str,
    format: impl Format,
    file: &str,
) -> Result<T, ConfigError> {
    let invalid = |problem| ConfigError::Invalid { file: file.to_owned(), problem };
    let as_written = match format.deserialize(text) {
        Ok(document) => return Ok(document),
        Err(problem) => problem,
    };
    let written: Value = format.deserialize(text).map_err(invalid)?;
    let respelled = respell(&written, &schema_of::<T>(), "").map_err(invalid)?;
    if respelled == written {
        return Err(invalid(as_written));
    }
    serde_path_to_error::deserialize(respelled)
        .map_err(|error| invalid(at_field(error.path(), error.inner())))
}

/// A type's JSON Schema, in one piece.
pub fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

impl Format for Json {
    fn deserialize<T: DeserializeOwned>(self, text: &str) -> Result<T, String> {
        let mut reader = serde_json::Deserializer::from_str(text);
        let document = serde_path_to_error::deserialize(&mut reader)
            .map_err(|error| at_field(error.path(), error.inner()))?;
        reader.end().map_err(|error| error.to_string())?;
        Ok(document)
    }
}

impl Format for Toml {
    fn deserialize<T: DeserializeOwned>(self, text: &str) -> Result<T, String> {
        // The message alone: toml's own rendering quotes the line, which may hold a key.
        let describe = |error: &toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start));
            let line = before.map_or(1, |before| before.matches('\n').count() + 1);
            format!("{} at line {line}", error.message().trim_end())
        };
        let reader = toml::Deserializer::parse(text).map_err(|error| describe(&error))?;
        serde_path_to_error::deserialize(reader)
            .map_err(|error| at_field(error.path(), &describe(error.inner())))
    }
}

fn at_field(path: &serde_path_to_error::Path, problem: &dyn std::fmt::Display) -> String {
    match path.to_string().as_str() {
        "." | "?" => problem.to_string(),
        field => format!("`{field}`: {problem}"),
    }
}

/// `value` with its keys and named values spelled as `schema` spells them.
fn respell(value: &Value, schema: &Value, path: &str) -> Result<Value, String> {
    let forms = alternatives(schema);
    let part = |name: &str| forms.iter().find_map(|form| form.get(name));
    Ok(match value {
        Value::String(word) => {
            let listed = forms.iter().filter_map(|form| form["enum"].as_array()).flatten();
            let mut names = listed.chain(forms.iter().filter_map(|form| form.get("const")));
            let same = |name: &&Value| name.as_str().is_some_and(|name| same_word(name, word));
            names.find(same).unwrap_or(value).clone()
        }
        Value::Array(items) => {
            let schema = part("items").unwrap_or(&Value::Null);
            let item = |(index, item)| respell(item, schema, &format!("{path}[{index}]"));
            items.iter().enumerate().map(item).collect::<Result<_, _>>()?
        }
        Value::Object(fields) => {
            let known = part("properties").and_then(Value::as_object);
            respell_fields(fields, known, part("additionalProperties"), path)?.into()
        }
        _ => value.clone(),
    })
}

fn respell_fields(
    fields: &Map<String, Value>,
    known: Option<&Map<String, Value>>,
    others: Option<&Value>,
    path: &str,
) -> Result<Map<String, Value>, String> {
    let known = || known.into_iter().flatten();
    let mut respelled = Map::new();
    for (key, value) in fields {
        let field = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
        let (name, schema) = match (known().find(|(name, _)| same_word(name, key)), others) {
            (Some(found), _) => found,
            (None, Some(Value::Bool(false))) => {
                let advice = advise(key, known().map(|(name, _)| name.as_str()));
                return Err(format!("`{field}` is not a known key; {advice}"));
            }
            (None, others) => (key, others.unwrap_or(&Value::Null)),
        };
        if respelled.insert(name.clone(), respell(value, schema, &field)?).is_some() {
            return Err(format!("`{field}` is given twice, spelled differently; keep one"));
        }
    }
    Ok(respelled)
}

/// What to say about a name that is none of `known`: the nearest one, or else all of them.
pub fn advise<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let likeness = |name: &str| strsim::jaro(&name.to_lowercase(), &typed.to_lowercase());
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) > 0.7 => format!("did you mean `{nearest}`?"),
        _ => format!("use one of: {}", known.join(", ")),
    }
}

/// A schema and every form that it offers through `anyOf` or `oneOf`.
fn alternatives(schema: &Value) -> Vec<&Value> {
    let offered = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array());
    std::iter::once(schema).chain(offered.flatten().flat_map(alternatives)).collect()
}

fn same_word(known: &str, typed: &str) -> bool {
    known.eq_ignore_ascii_case(typed.trim())
}
