//! A schema from sample JSON: typed throughout, with closed objects, and accepting every sample.

use std::sync::LazyLock;

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use super::Schema;
use super::text::{Lines, SyntaxError, parse_value};
use super::view::{type_keyword, type_name};

/// `text` is one JSON value, or one on each line.
pub fn schema(text: &str) -> Result<Value, SyntaxError> {
    let samples = parse_value(text)
        .map(|only| vec![only])
        .or_else(|error| lines(text, error))?;
    Ok(describe(&Vec::from_iter(&samples)))
}

/// Reads JSON Lines. `whole` is the error to give if the first line shows that it is not that.
fn lines(text: &str, whole: SyntaxError) -> Result<Vec<Value>, SyntaxError> {
    let (mut samples, mut start) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        match parse_value(line) {
            Ok(sample) => samples.push(sample),
            Err(_) if line.trim().is_empty() => {}
            Err(_) if samples.is_empty() => break,
            Err(SyntaxError { fault, span, .. }) => {
                let span = start + span.start..start + span.end;
                return Err(SyntaxError {
                    fault,
                    at: Lines::new(text).position(span.start),
                    span,
                });
            }
        }
        start += line.len();
    }
    if samples.is_empty() {
        Err(whole)
    } else {
        Ok(samples)
    }
}

fn describe(samples: &[&Value]) -> Value {
    let mut kinds: IndexSet<&str> = samples.iter().map(|sample| type_name(sample)).collect();
    let is_nullable = kinds.shift_remove("null");
    if kinds.contains("number") {
        kinds.shift_remove("integer");
    }
    if kinds.len() > 1 || (is_nullable && (kinds.contains("object") || kinds.contains("array"))) {
        return json!({ "anyOf": kinds.into_iter().chain(is_nullable.then_some("null")).map(|kind| typed(kind, samples)).collect::<Value>() });
    }
    // With nothing to go by, as in an empty list, a string is the likeliest.
    let kind = kinds.first().unwrap_or(&"string");
    let mut schema = typed(kind, samples);
    if is_nullable {
        schema["type"] = type_keyword(&[kind, "null"]);
    }
    schema
}

fn typed(kind: &str, samples: &[&Value]) -> Value {
    let mut schema = json!({ "type": kind });
    match kind {
        "array" => {
            schema["items"] = describe(&Vec::from_iter(
                samples
                    .iter()
                    .filter_map(|sample| sample.as_array())
                    .flatten(),
            ))
        }
        "object" => {
            let objects = Vec::from_iter(samples.iter().filter_map(|sample| sample.as_object()));
            let mut fields: IndexMap<&str, Vec<&Value>> = IndexMap::new();
            for (name, value) in objects.iter().copied().flatten() {
                fields.entry(name).or_default().push(value);
            }
            schema["properties"] = fields
                .iter()
                .map(|(name, values)| (*name, describe(values)))
                .collect();
            schema["required"] = fields
                .iter()
                .filter(|(_, values)| values.len() == objects.len())
                .map(|(name, _)| *name)
                .collect();
            schema["additionalProperties"] = false.into();
        }
        "string" => {
            static FORMATS: LazyLock<[Schema; 4]> = LazyLock::new(|| {
                ["date-time", "date", "uuid", "email"]
                    .map(|format| Schema::new(json!({ "format": format })))
            });
            let any_text = samples.iter().any(|sample| sample.is_string());
            if let Some(format) = FORMATS
                .iter()
                .find(|format| any_text && samples.iter().all(|sample| format.accepts(sample)))
            {
                schema["format"] = format.value()["format"].clone();
            }
        }
        _ => {}
    }
    schema
}
