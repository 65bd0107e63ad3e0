//! Cases as JSON objects: one after another, as in JSON Lines, or in one array.

use std::sync::Arc;

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::collector::{CasesError, Collector, Layout};
use super::columns;
use super::role::Role;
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
    collector.layout = if text.trim_start().starts_with('[') {
        Layout::JsonArray
    } else {
        Layout::JsonLines
    };
    let mut lines = Lines::new(text);
    let (mut keys, mut roles) = (Vec::new(), Vec::new());
    for row in rows {
        let row = row.map_err(broken)?.get();
        let start = row.as_ptr().addr() - text.as_ptr().addr();
        let line = lines.position(start).line as u64;
        let at_line = |message: String| CasesError::Line { line, message };
        let members = members(row).map_err(at_line)?;
        if keys.is_empty() || !members.keys().eq(&keys) {
            keys = members.keys().cloned().collect();
            if !collector.is_preview
                && let Some(why) = other_than_a_case(&members, &collector.guide.roles(&keys))
            {
                return Err(at_line(why.into()));
            }
            roles = collector.roles(&keys).map_err(at_line)?;
        }
        let cells = keys
            .iter()
            .zip(&roles)
            .zip(members.into_values())
            .map(|((key, role), value)| (key.as_str(), role, value));
        collector.add(line, start..start + row.len(), cells.collect())?;
    }
    Ok(())
}

fn members(row: &str) -> Result<Map<String, Value>, String> {
    let document =
        Document::parse(row, Syntax::Relaxed).map_err(|error| error.fault.to_string())?;
    if let Some(key) = document.repeated_keys.first() {
        return Err(format!("the key {} comes twice", &row[key.span.clone()]));
    }
    match document.into_exact_value() {
        Value::Object(members) => Ok(members),
        _ => Err("not a JSON object".into()),
    }
}

fn other_than_a_case(
    members: &Map<String, Value>,
    roles: &[Result<Role, String>],
) -> Option<&'static str> {
    let is_request = members.contains_key("model") && members.contains_key("messages");
    if roles.iter().any(columns::is_asked) && !is_request {
        return None;
    }
    let document = Arc::new(Document {
        value: members.clone().into(),
        ..Document::default()
    });
    Some(match source::classify(&document, false) {
        Ok(_) if !members.is_empty() => "this seems to be a schema or a request, not a case",
        Err(source::Other::LabFile) => {
            "this seems to be a lab file. Its cases are run when no other file is named"
        }
        _ => "it has no \"input\"",
    })
}
