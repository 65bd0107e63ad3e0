//! `lint`.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use super::arguments;
use super::input::project_of;
use super::output::Output;
use super::status::{Outcome, Status};
use crate::judge::rules::Rules;
use crate::schema::Dialect;
use crate::schema::lint::{self, Effect, Finding};
use crate::schema::text::{Lines, MAX_BYTES, Position, SyntaxError, counted};
use crate::source::{self, Kind, NotOne, SCHEMA_SUFFIX, Source, Unreadable};
use crate::store::StoreError;
use crate::workspace::{self, Project, project};

/// Above this many, people get the number of skipped files and not their names.
const MAX_NAMED_SKIPS: usize = 20;

struct Located {
    schema: String,
    finding: Finding,
    at: Position,
}

#[derive(Default)]
struct Report {
    /// Each file that was checked, with its findings.
    checked: Vec<(String, Vec<Located>)>,
    /// What a folder holds besides schemas, each with the reason.
    skipped: Vec<(PathBuf, String)>,
    errors: Vec<String>,
}

/// How a file came to be linted.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Named,
    /// It may be any JSON file.
    FoundInFolder,
}

pub fn run(arguments: &arguments::Lint, out: Output) -> Outcome {
    let mut report = Report::default();
    for path in &arguments.paths {
        if let Err(error) = report.add_path(path, &arguments.dialects) {
            report.errors.push(error.to_string());
        }
    }
    let is_empty = report.checked.is_empty() && report.skipped.is_empty();
    if out.json || !is_empty {
        out.result(|| report.document(), || report.for_people())?;
    }
    for error in &report.errors {
        out.note(&format!("error: {error}"));
    }
    Ok(if report.errors.is_empty() {
        Status::passed_if(report.count(Effect::Rejected) == 0)
    } else {
        Status::Error
    })
}

impl Report {
    fn add_path(&mut self, path: &Path, asked: &[Dialect]) -> Result<(), StoreError> {
        let project = project_of(path)?;
        if !path.is_dir() {
            return self.add_file(&project, path, asked, Origin::Named);
        }
        let before = (self.checked.len(), self.errors.len());
        let listing = project::list(path);
        self.errors
            .extend(listing.errors.iter().map(ToString::to_string));
        self.skipped.extend(
            listing
                .skipped
                .into_iter()
                .map(|(folder, why)| (folder, why.to_owned())),
        );
        for file in &listing.files {
            let is_named_schema = workspace::has_suffix(file, SCHEMA_SUFFIX);
            match self.add_file(
                &project,
                file,
                asked,
                if is_named_schema {
                    Origin::Named
                } else {
                    Origin::FoundInFolder
                },
            ) {
                Ok(()) => {}
                Err(error @ (StoreError::TooLarge { .. } | StoreError::NotText(_)))
                    if !is_named_schema =>
                {
                    self.skipped.push((file.clone(), error.to_string()))
                }
                Err(error) => self.errors.push(error.to_string()),
            }
        }
        if (self.checked.len(), self.errors.len()) == before {
            let why = if listing.files.is_empty() {
                "there is no .json file in this folder"
            } else {
                "no .json file in this folder holds a schema"
            };
            return Err(StoreError::content(path, why));
        }
        Ok(())
    }

    fn add_file(
        &mut self,
        project: &Project,
        path: &Path,
        asked: &[Dialect],
        origin: Origin,
    ) -> Result<(), StoreError> {
        let text = project.read_text(path, MAX_BYTES)?;
        let mut no_schema = |why: String| match origin {
            Origin::Named => Err(StoreError::content(path, why)),
            Origin::FoundInFolder => {
                self.skipped.push((path.to_owned(), why));
                Ok(())
            }
        };
        let may_be_a_schema = origin == Origin::Named
            || ["\"properties\"", "\"$schema\"", "\"type\""]
                .iter()
                .any(|key| text.contains(key));
        let source = match source::read(&text, &workspace::file_name(path)) {
            Ok(source) if source.schemas.is_empty() => return no_schema(NotOne::None.to_string()),
            Ok(source) => Ok(source),

            Err(Unreadable::NoSchema(other)) => return no_schema(other.to_string()),
            Err(Unreadable::Syntax(error))
                if error.fault == crate::schema::text::SyntaxFault::TooDeep || !may_be_a_schema =>
            {
                return no_schema(error.to_string());
            }
            Err(Unreadable::Syntax(error)) => Err(error),
        };
        // A fault in the lab file does not keep the schema from being checked.
        let saved = saved_dialects(project, path, source.as_ref().ok()).unwrap_or_else(|error| {
            self.errors.push(error.to_string());
            Vec::new()
        });
        let dialects = [asked, &saved, &Dialect::ALL]
            .into_iter()
            .find(|dialects| !dialects.is_empty())
            .unwrap_or_default();
        let name = workspace::name_of(path);
        let mut findings = match source {
            Ok(source) => findings(&source, dialects, &name),
            Err(error) => vec![(name, syntax_finding(error, dialects))],
        };
        findings.sort_by_key(|(_, finding)| finding.span.start);
        let mut lines = Lines::new(&text);
        let located = findings.into_iter().map(|(schema, finding)| Located {
            schema,
            at: lines.position(finding.span.start),
            finding,
        });
        self.checked
            .push((path.display().to_string(), located.collect()));
        Ok(())
    }

    fn findings(&self) -> impl Iterator<Item = (&str, &Located)> {
        self.checked.iter().flat_map(|(file, findings)| {
            findings.iter().map(move |located| (file.as_str(), located))
        })
    }

    fn count(&self, effect: Effect) -> usize {
        self.findings()
            .filter(|(_, located)| located.finding.effect == effect)
            .count()
    }

    fn document(&self) -> Document<'_> {
        let mut findings = Vec::new();
        for (
            file,
            Located {
                schema,
                finding,
                at,
            },
        ) in self.findings()
        {
            findings.extend(finding.dialects.iter().map(|dialect| Row {
                file,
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
            }));
        }
        Document {
            findings,
            checked: self.checked.len(),
            skipped: self
                .skipped
                .iter()
                .map(|(path, why)| json!({"path": path.display().to_string(), "why": why}))
                .collect(),
            error: (!self.errors.is_empty()).then(|| json!({"message": self.errors.join("\n")})),
        }
    }

    fn for_people(&self) -> String {
        let mut text = String::new();
        for (file, Located { finding, at, .. }) in self.findings() {
            let dialects: Vec<&str> = finding
                .dialects
                .iter()
                .map(|dialect| dialect.id())
                .collect();
            let Finding {
                effect,
                message,
                code,
                ..
            } = finding;
            text += &format!(
                "{file}:{}:{}: {} [{}] {message} ({code})\n",
                at.line,
                at.column,
                effect.id(),
                dialects.join(", ")
            );
        }
        if self.skipped.len() <= MAX_NAMED_SKIPS {
            for (path, why) in &self.skipped {
                text += &format!("{}: skipped: {why}\n", path.display());
            }
        }
        let (rejected, ignored) = (self.count(Effect::Rejected), self.count(Effect::Ignored));
        text += &format!(
            "{}: {rejected} rejected, {ignored} ignored, {}",
            counted(self.checked.len(), "file"),
            counted(self.count(Effect::Note), "note")
        );
        if !self.skipped.is_empty() {
            text += &format!("; {} skipped", self.skipped.len());
        }
        if !self.errors.is_empty() {
            text += &format!("; {}", counted(self.errors.len(), "error"));
        }
        text
    }
}

#[derive(Serialize)]
struct Document<'a> {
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
    code: lint::Code,
    pointer: &'a str,
    line: usize,
    column: usize,
    message: &'a str,
    source: Option<&'static str>,
    checked: Option<&'static str>,
}

/// The lab file's dialects, once its rules are known to be sound.
fn saved_dialects(
    project: &Project,
    path: &Path,
    source: Option<&Source>,
) -> Result<Vec<Dialect>, StoreError> {
    let lab = workspace::read_lab(project, path)?.lab;
    let schema = source
        .and_then(|source| source.choose(None).ok())
        .map(|found| &found.schema);
    Rules::new(&lab.rules, schema)
        .map_err(|broken| StoreError::content(&workspace::lab_path(path), broken))?;
    Ok(lab.dialects)
}

/// Each with its schema's name.
fn findings(source: &Source, dialects: &[Dialect], file_name: &str) -> Vec<(String, Finding)> {
    if source.kind == Kind::Schema && !source.is_curl {
        let findings = lint::check_document(&source.document, dialects).findings;
        return findings
            .into_iter()
            .map(|finding| (file_name.to_owned(), finding))
            .collect();
    }
    let mut all = Vec::new();
    for found in &source.schemas {
        for finding in lint::check(found.schema.value(), dialects).findings {
            all.push((
                found.label().to_owned(),
                Finding {
                    span: source.span(found, &finding.pointer),
                    ..finding
                },
            ));
        }
    }
    all
}

fn syntax_finding(error: SyntaxError, dialects: &[Dialect]) -> Finding {
    Finding {
        dialects: dialects.to_vec(),
        effect: Effect::Rejected,
        code: lint::Code::Syntax,
        pointer: String::new(),
        span: error.span,
        message: error.fault.to_string(),
        source: None,
        fix: None,
    }
}
