//! Cases as JSON objects: one after another, as in JSON Lines, or in one array.

use std::collections::HashMap;

use serde_json::Value;
use serde_json::value::RawValue;

use super::collector::{CONVERSATION, CasesError, Collector};
use super::columns::{self, Role};
use crate::schema::text::{Document, Lines, Syntax};
use crate::source;

pub fn is_one(text: &str) -> bool {
    let start = text.trim_start();
    // A table's title may be in square brackets too.
    start.starts_with('{')
        || start
            .strip_prefix('[')
            .is_some_and(|rest| rest.trim_start().starts_with(['{', '"', ']']))
}

pub fn read(text: &str, collector: &mut Collector) -> Result<(), CasesError> {
    let broken = |error: serde_json::Error| CasesError::Line {
        line: error.line() as u64,
        message: format!("not a JSON object: {error}"),
    };
    let rows: Box<dyn Iterator<Item = Result<&RawValue, serde_json::Error>>> =
        if text.trim_start().starts_with('[') {
            Box::new(
                serde_json::from_str::<Vec<&RawValue>>(text)
                    .map_err(broken)?
                    .into_iter()
                    .map(Ok),
            )
        } else {
            Box::new(serde_json::Deserializer::from_str(text).into_iter())
        };
    let mut lines = Lines::new(text);
    let mut roles: HashMap<String, Role> = HashMap::new();
    for row in rows {
        let row = row.map_err(broken)?.get();
        let line = lines
            .position(row.as_ptr().addr() - text.as_ptr().addr())
            .line as u64;
        let at_line = |message: String| CasesError::Line { line, message };
        let members = members(row).map_err(at_line)?;
        for (key, _) in &members {
            if !roles.contains_key(key) {
                roles.insert(
                    key.clone(),
                    columns::role(key, &collector.shape).map_err(at_line)?,
                );
            }
        }
        let (keys, values): (Vec<String>, Vec<Value>) = members.into_iter().unzip();
        collector.add(
            line,
            keys.iter()
                .zip(values)
                .map(|(key, value)| (key.as_str(), &roles[key], value)),
        )?;
    }
    Ok(())
}

fn members(row: &str) -> Result<serde_json::Map<String, Value>, String> {
    let document =
        Document::parse(row, Syntax::Relaxed).map_err(|error| error.fault.to_string())?;
    if let Some(key) = document.repeated_keys.first() {
        return Err(format!("the key {} comes twice", &row[key.span.clone()]));
    }
    let has_input = document
        .value
        .as_object()
        .is_some_and(|members| members.keys().any(|key| columns::is_input(key)));
    if document.value.is_object() && !has_input {
        let document = std::sync::Arc::new(document);
        return Err(match source::classify(&document, false) {
            Ok((source::Kind::Request, _)) if document.value.get("model").is_none() => {
                CONVERSATION.into()
            }
            Ok(_) if document.value != serde_json::json!({}) => {
                "this seems to be a schema or a request, not a case".into()
            }
            Err(source::Other::LabFile) => {
                "this seems to be a lab file. Its cases are run when no other file is named".into()
            }
            _ => "it has no \"input\"".into(),
        });
    }
    match document.into_exact_value() {
        Value::Object(members) => Ok(members),
        _ => Err("not a JSON object".into()),
    }
}
