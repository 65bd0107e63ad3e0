//! Findings for programs: our own JSON, SARIF 2.1.0, and GitHub's workflow commands.

use std::io::{self, Write};
use std::sync::Arc;

use indexmap::IndexSet;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use serde_json::{Value, json};

use super::report::{Located, Report};
use crate::schema::lint::Effect;

/// A folder gives tens of thousands of rows, and most of each needs no escaping. Serialising a struct for each took a third of the run.
pub fn write_document(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut row = Vec::new();
    let mut separator = "";
    out.write_all(b"{\"findings\":[")?;
    for same_schema in report
        .findings
        .chunk_by(|a, b| Arc::ptr_eq(&a.file, &b.file) && Arc::ptr_eq(&a.schema, &b.schema))
    {
        let start = format!(
            r#"{{"file":{},"schema":{},"dialect":""#,
            json!(same_schema[0].file.name),
            json!(*same_schema[0].schema)
        );
        for located in same_schema {
            row.clear();
            write_rest_of_row(located, &mut row)?;
            for dialect in &located.finding.dialects {
                for piece in [
                    separator.as_bytes(),
                    start.as_bytes(),
                    dialect.id().as_bytes(),
                    &row,
                ] {
                    out.write_all(piece)?;
                }
                separator = ",";
            }
        }
    }
    let skipped: Value = report
        .skipped
        .iter()
        .map(|(path, why)| json!({"path": path.display().to_string(), "why": why}))
        .collect();
    write!(out, r#"],"checked":{},"skipped":{skipped}"#, report.checked)?;
    if !report.errors.is_empty() {
        write!(
            out,
            r#","error":{}"#,
            json!({"message": report.errors.join("\n")})
        )?;
    }
    writeln!(out, "}}")
}

/// All that follows the dialect's name.
fn write_rest_of_row(located: &Located, row: &mut Vec<u8>) -> io::Result<()> {
    let Located {
        finding,
        at,
        advice,
        ..
    } = located;
    let literally = |row: &mut Vec<u8>, pieces: &[&str]| {
        for piece in pieces {
            row.extend_from_slice(piece.as_bytes());
        }
    };
    literally(
        row,
        &[
            r#"","effect":""#,
            finding.effect.id(),
            r#"","code":""#,
            finding.code.id(),
            r#"","pointer":"#,
        ],
    );
    serde_json::to_writer(&mut *row, &finding.pointer)?;
    write!(
        row,
        r#","line":{},"column":{},"message":"#,
        at.line, at.column
    )?;
    serde_json::to_writer(&mut *row, &finding.message)?;
    match finding.source {
        Some(source) => literally(
            row,
            &[
                r#","source":""#,
                source.url,
                r#"","checked":""#,
                source.checked,
                "\"",
            ],
        ),
        None => literally(row, &[r#","source":null,"checked":null"#]),
    }
    if let Some(advice) = advice {
        write!(row, r#","advice":{}"#, json!(advice))?;
    }
    row.write_all(b"}")
}

fn message(located: &Located) -> String {
    match &located.advice {
        Some(advice) => format!("{} {advice}", located.finding.message),
        None => located.finding.message.clone(),
    }
}

/// As both systems match it to a file of the repository.
fn path(located: &Located) -> String {
    located
        .file
        .name
        .replace(std::path::MAIN_SEPARATOR, "/")
        .trim_start_matches("./")
        .to_owned()
}

pub fn sarif(report: &Report) -> Value {
    const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'-')
        .remove(b'_');
    let mut rules = IndexSet::new();
    let mut results = Vec::new();
    for located in &report.findings {
        let Located {
            finding, at, end, ..
        } = located;
        let level = match finding.effect {
            Effect::Rejected => "error",
            Effect::Ignored => "warning",
            Effect::Note => "note",
        };
        let path = utf8_percent_encode(&path(located), IN_PATH).to_string();
        let uri = if path.starts_with('/') {
            format!("file://{path}")
        } else {
            path
        };
        let region = json!({"startLine": at.line, "startColumn": at.column, "endLine": end.line, "endColumn": end.column});
        // Square brackets would start a link.
        let text = message(located).replace('[', "\\[").replace(']', "\\]");
        let location =
            json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}});
        let properties = json!({"dialects": finding.dialects, "schema": &*located.schema, "pointer": finding.pointer});
        let (index, _) = rules.insert_full(finding.code);
        results.push(json!({"ruleId": finding.code, "ruleIndex": index, "level": level, "message": {"text": text}, "locations": [location], "properties": properties}));
    }
    let rules: Vec<Value> = rules.iter().map(|code| json!({"id": code})).collect();
    let errors: Vec<Value> = report
        .errors
        .iter()
        .map(|error| json!({"level": "error", "message": {"text": error}}))
        .collect();
    let run = json!({
        "tool": {"driver": {"name": "schemalab", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
        "invocations": [{"executionSuccessful": errors.is_empty(), "toolExecutionNotifications": errors}],
        "columnKind": "unicodeCodePoints",
        "results": results,
    });
    json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})
}

pub fn github(report: &Report) -> String {
    // A line break in a file's name or a key must not start a command of its own.
    let data = |text: &str| {
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let mut text = String::new();
    for located in &report.findings {
        let Located { finding, at, .. } = located;
        let level = match finding.effect {
            Effect::Rejected => "error",
            Effect::Ignored => "warning",
            Effect::Note => "notice",
        };
        let place = format!(
            "file={},line={},col={}",
            property(&path(located)),
            at.line,
            at.column
        );
        text += &format!(
            "::{level} {place},title={}::{}\n",
            finding.code,
            data(&message(located))
        );
    }
    for error in &report.errors {
        text += &format!("::error::{}\n", data(error));
    }
    text + &report.summary()
}
