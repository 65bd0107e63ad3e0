//! `fix`.

use std::path::Path;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::arguments;
use super::input::{project_of, read_source};
use super::output::Output;
use super::status::{Error, Outcome, Status};
use crate::schema::fix::{self, Fixed};
use crate::schema::text::{Document, Syntax, counted};
use crate::schema::{Dialect, patch, pointer, print};
use crate::source::{Found, Kind, NotOne, Place, Source};
use crate::store::{self, Access, StoreError};
use crate::workspace::project;

#[derive(Serialize)]
struct Printed {
    /// The one for the answer, or else the first. It is raw so that each number keeps its digits.
    schema: Box<RawValue>,
    changes: Vec<Value>,
    remaining: Vec<Value>,
}

pub fn run(arguments: &arguments::Fix, out: Output) -> Outcome {
    let (path, dialects) = arguments.file_and_dialects().map_err(Error::Usage)?;
    if arguments.write && project::is_stream(path) {
        return Err(Error::Usage(
            "--write needs a file, not standard input.".into(),
        ));
    }
    let (text, source) = read_source(&project_of(path)?, path)?;
    if source.schemas.is_empty() {
        return Err(StoreError::content(path, NotOne::None).into());
    } else if arguments.write && source.is_curl {
        return Err(StoreError::content(
            path,
            "a curl command cannot be written back. Leave out --write to print its fixed body",
        )
        .into());
    }
    for found in &source.schemas {
        crate::schema::validate::check_is_meant(found.schema.value())
            .map_err(|why| StoreError::content(path, why))?;
    }
    let all = fix_each(path, &text, &source, &dialects)?;
    let new_text = match source.kind {
        Kind::Schema => all[0].text.clone(),
        _ => written_back(&text, &source, &all),
    };
    refuse_lost_digits(path, &source, &new_text)?;
    if arguments.write && new_text != text {
        store::write_atomic(path, &new_text, Access::Usual)?;
    }

    let main = source.choose(None).ok().and_then(|main| {
        source
            .schemas
            .iter()
            .position(|found| std::ptr::eq(found, main))
    });
    let schema = RawValue::from_string(
        print::strip_relaxed(&all[main.unwrap_or(0)].text)
            .trim()
            .to_owned(),
    );
    let mut printed = Printed {
        schema: schema.map_err(|error| StoreError::content(path, error))?,
        changes: Vec::new(),
        remaining: Vec::new(),
    };
    for (found, fixed) in source.schemas.iter().zip(&all) {
        let place = |at: &str| match source.schemas.len() {
            1 => pointer::display(at).to_owned(),
            _ => format!("{} {}", found.label(), pointer::display(at)),
        };
        for change in &fixed.changes {
            printed.changes.push(json!({"schema": found.label(), "pointer": change.pointer, "meaning": change.meaning, "summary": change.summary}));
            if !out.json {
                out.note(&format!(
                    "{}: {} ({})",
                    place(&change.pointer),
                    change.summary,
                    change.meaning.label()
                ));
            }
        }
        for left in &fixed.remaining {
            printed.remaining.push(json!({"schema": found.label(), "pointer": left.pointer, "code": left.code, "message": left.message}));
            if !out.json {
                out.note(&format!(
                    "still rejected at {}: {}",
                    place(&left.pointer),
                    left.message
                ));
            }
        }
    }
    if arguments.write {
        out.result(
            || &printed,
            || {
                format!(
                    "{} to {}",
                    counted(printed.changes.len(), "change"),
                    path.display()
                )
            },
        )?;
    } else {
        out.file(|| &printed, &new_text)?;
    }
    Ok(Status::passed_if(printed.remaining.is_empty()))
}

/// Each schema, fixed as a text of its own.
fn fix_each(
    path: &Path,
    text: &str,
    source: &Source,
    dialects: &[Dialect],
) -> Result<Vec<Fixed>, StoreError> {
    if source.kind == Kind::Schema && !source.is_curl {
        return Ok(vec![fix::all(text, &source.document, dialects)]);
    }
    let fix_one = |found: &Found| {
        let own_text = match &found.place {
            Place::Value(at) if !source.is_curl => {
                text[source.document.nearest(at).span.clone()].to_owned()
            }
            Place::Quoted(at) => source
                .value()
                .pointer(at)
                .and_then(Value::as_str)
                .unwrap_or_default()
                .to_owned(),
            Place::Value(_) => print::pretty(found.schema.value()),
        };
        let document = Document::parse(&own_text, Syntax::Relaxed)
            .map_err(|error| StoreError::content(path, error))?;
        Ok(fix::all(&own_text, &document, dialects))
    };
    source.schemas.iter().map(fix_one).collect()
}

/// The whole file with each fixed schema in its place; of a curl command, only its body.
fn written_back(text: &str, source: &Source, all: &[Fixed]) -> String {
    let mut whole = source.value().clone();
    for (found, fixed) in source
        .schemas
        .iter()
        .zip(all)
        .filter(|(_, fixed)| !fixed.changes.is_empty())
    {
        let (at, value) = match &found.place {
            Place::Value(at) => (at, fixed.value.clone()),
            Place::Quoted(at) => (at, fixed.value.to_string().into()),
        };
        if let Some(slot) = whole.pointer_mut(at) {
            *slot = value;
        }
    }
    if source.is_curl {
        print::pretty(&whole) + "\n"
    } else {
        patch::rewrite(text, &source.document, &whole)
    }
}

/// A fix that moves a number writes it again from its value, which has only 17 digits.
fn refuse_lost_digits(path: &Path, source: &Source, new_text: &str) -> Result<(), StoreError> {
    let in_schemas = source
        .schemas
        .iter()
        .flat_map(|found| found.schema.rounded());
    match in_schemas
        .chain(&source.document.rounded_numbers)
        .find(|number| !new_text.contains(&number.literal))
    {
        Some(number) => Err(StoreError::content(
            path,
            format!(
                "fixing it would round {} at {}. Mend that keyword by hand first",
                number.literal, number.pointer
            ),
        )),
        None => Ok(()),
    }
}
