//! `fix`.

use std::path::Path;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::arguments;
use super::input::{library_for, project_of};
use super::output::Output;
use super::status::{Error, Outcome, Status};
use crate::schema::text::{self, MAX_BYTES, counted};
use crate::schema::{pointer, print, validate};
use crate::source::{FixedFile, Form, Kind, NotOne, References, Source};
use crate::store::{self, Access, StoreError};
use crate::workspace::{self, Library, Link, Loaded, project};

#[derive(Serialize)]
struct Printed {
    /// The one for the answer, or else the first. It is raw so that each number keeps its digits.
    schema: Box<RawValue>,
    changes: Vec<Value>,
    remaining: Vec<Value>,
    notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Value>,
}

pub fn run(arguments: &arguments::Fix, out: Output) -> Outcome {
    let (path, dialects) = arguments.file_and_dialects().map_err(Error::Usage)?;
    if arguments.write && project::is_stream(path) {
        return Err(Error::Usage(
            "--write needs a file, not standard input.".into(),
        ));
    }
    let link = Link::typed(path);
    let library = library_for(project_of(path)?, &link)?;
    let Loaded { text, source, .. } = bundled(&library, &link)?;
    let refusal = if arguments.write {
        why_unwritable(&library, &link, &source)?
    } else {
        None
    };
    let is_writing = arguments.write && refusal.is_none();
    let fixed = source.fix(
        &text,
        &dialects,
        if is_writing {
            References::Kept
        } else {
            References::Bundled
        },
    );
    refuse_lost_digits(path, &source, &fixed.text)?;
    if is_writing && fixed.text != text {
        let original = library.project.read_bytes(&link.file, MAX_BYTES)?;
        store::write_atomic(
            &link.file,
            text::encode_like(&original, &fixed.text),
            Access::Usual,
        )?;
    }
    let mut printed = describe(path, &source, &fixed, out)?;
    let refusal = refusal.map(|why| {
        format!(
            "{}: {why}, so the result is printed and the file is unchanged",
            link.file.display()
        )
    });
    printed.error = refusal.as_ref().map(|message| json!({"message": message}));
    if is_writing {
        out.result(
            || &printed,
            || {
                format!(
                    "{} to {}",
                    counted(printed.changes.len(), "change"),
                    link.file.display()
                )
            },
        )?;
    } else {
        out.file(|| &printed, &fixed.text)?;
    }
    if let Some(message) = refusal {
        out.note(&format!("error: {message}"));
        return Ok(Status::Error);
    }
    Ok(Status::passed_if(printed.remaining.is_empty()))
}

/// The file, with only the schemas to fix.
fn bundled(library: &Library, link: &Link) -> Result<Loaded, StoreError> {
    let mut loaded = library.load(link)?;
    let (path, source) = (&link.file, &mut loaded.source);
    source
        .narrow(link.name.as_deref())
        .map_err(|why| StoreError::content(path, why))?;
    if source.schemas.is_empty() {
        return Err(StoreError::content(path, NotOne::None));
    }
    library.bundle_all(path, source)?;
    for found in &source.schemas {
        if let Some(unresolved) = found.unresolved.first() {
            return Err(StoreError::content(path, unresolved));
        }
        if source.kind != Kind::OpenApi {
            validate::check_is_meant(found.schema.value())
                .map_err(|why| StoreError::content(path, why))?;
        }
    }
    Ok(loaded)
}

fn why_unwritable(
    library: &Library,
    link: &Link,
    source: &Source,
) -> Result<Option<String>, StoreError> {
    Ok(match source.form {
        Form::Yaml => Some("YAML cannot be written back with its layout and comments".into()),
        Form::Curl => Some("a curl command cannot be written back".into()),
        Form::Code(_) => {
            Some("code cannot be written back (lint says what to change in it)".into())
        }
        Form::Json | Form::Lines => {
            let generated_from = workspace::read_lab(&library.project, &link.file)?
                .lab
                .source;
            generated_from.map(|source| {
                format!("it is generated from {source} (lint says what to change there)")
            })
        }
    })
}

/// For people, it also prints each line.
fn describe(
    path: &Path,
    source: &Source,
    fixed: &FixedFile,
    out: Output,
) -> Result<Printed, StoreError> {
    let main = source.choose(None).ok().and_then(|main| {
        source
            .schemas
            .iter()
            .position(|found| std::ptr::eq(found, main))
    });
    let schema = RawValue::from_string(
        print::strip_relaxed(&fixed.each[main.unwrap_or(0)].text)
            .trim()
            .to_owned(),
    );
    let mut printed = Printed {
        schema: schema.map_err(|error| StoreError::content(path, error))?,
        changes: Vec::new(),
        remaining: Vec::new(),
        notes: fixed.notes.clone(),
        error: None,
    };
    // A batch says the same for each of its lines.
    let mut lines = indexmap::IndexSet::new();
    for (found, fixed) in source.schemas.iter().zip(&fixed.each) {
        let place = |at: &str| match source.schemas.len() {
            1 => pointer::display(at).to_owned(),
            _ => format!("{} {}", found.label(), pointer::display(at)),
        };
        for change in &fixed.changes {
            printed.changes.push(json!({"schema": found.label(), "pointer": change.pointer, "meaning": change.meaning, "summary": change.summary}));
            lines.insert(format!(
                "{}: {} ({})",
                place(&change.pointer),
                change.summary,
                change.meaning.label()
            ));
        }
        for left in &fixed.remaining {
            printed.remaining.push(json!({"schema": found.label(), "pointer": left.pointer, "code": left.code, "message": left.message}));
            lines.insert(format!(
                "still rejected at {}: {}",
                place(&left.pointer),
                left.message
            ));
        }
    }
    lines.extend(fixed.notes.iter().map(|note| format!("note: {note}")));
    if !out.json {
        for line in &lines {
            out.note(line);
        }
    }
    Ok(printed)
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
