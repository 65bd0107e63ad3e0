//! Findings for programs: our own JSON, SARIF 2.1.0, and GitHub's workflow commands.

use indexmap::IndexSet;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use super::report::{Located, Report};
use crate::schema::Dialect;
use crate::schema::lint::{Code, Effect};

#[derive(Serialize)]
pub struct Document<'a> {
    findings: Vec<Row<'a>>,
    checked: usize,
    skipped: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Value>,
}

#[derive(Serialize)]
struct Row<'a> {
    file: &'a str,
    schema: &'a str,
    dialect: Dialect,
    effect: Effect,
    code: Code,
    pointer: &'a str,
    line: usize,
    column: usize,
    message: &'a str,
    source: Option<&'static str>,
    checked: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    advice: Option<&'a str>,
}

pub fn document(report: &Report) -> Document<'_> {
    let mut findings = Vec::with_capacity(report.findings.len());
    for Located {
        file,
        schema,
        finding,
        at,
        advice,
        ..
    } in &report.findings
    {
        findings.extend(finding.dialects.iter().map(|dialect| Row {
            file: &file.name,
            schema,
            dialect: *dialect,
            effect: finding.effect,
            code: finding.code,
            pointer: &finding.pointer,
            line: at.line,
            column: at.column,
            message: &finding.message,
            source: finding.source.map(|source| source.url),
            checked: finding.source.map(|source| source.checked),
            advice: advice.as_deref(),
        }));
    }
    let skipped = report
        .skipped
        .iter()
        .map(|(path, why)| json!({"path": path.display().to_string(), "why": why}));
    Document {
        findings,
        checked: report.checked,
        skipped: skipped.collect(),
        error: (!report.errors.is_empty()).then(|| json!({"message": report.errors.join("\n")})),
    }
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
