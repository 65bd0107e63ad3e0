//! What is known about one revision of a schema's text. Computed off the drawing thread.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::schema::lint::{Effect, Finding, Gauge};
use crate::schema::strict::Sdk;
use crate::schema::text::{Document, Lines, Position, Syntax, SyntaxError};
use crate::schema::{Dialect, Schema, pointer};
use crate::source::{self, Form, Found, Other, Placed, Purpose, Source};
use crate::ui::tone::Tone;
use crate::workspace::{self, LabFile, Library, Project};

/// What a schema's text means depends on these too.
#[derive(Clone, Default, PartialEq)]
pub struct Surroundings {
    pub is_named_schema: bool,
    /// It is sent as a function's parameters.
    pub is_tool: bool,
    /// Its file, and the file or folder that the user opened to get it.
    pub file: Option<(PathBuf, PathBuf)>,
    pub sdk: Option<Sdk>,
}

pub struct Parsed {
    pub document: Arc<Document>,
    /// As it is sent: bundled, and rewritten by its SDK if it has one.
    pub schema: Schema,
    /// What the text is, which need not be a schema.
    pub source: Result<Source, Other>,
}

impl Parsed {
    pub fn new(text: &str, around: &Surroundings) -> Result<Self, SyntaxError> {
        let document = Arc::new(Document::parse(text, Syntax::Relaxed)?);
        let mut source = Source::of(document.clone(), Form::Json, around.is_named_schema);
        let schema = match &mut source {
            Ok(source) if source.is_plain() => {
                let found = &mut source.schemas[0];
                if around.is_tool {
                    found.purpose = Purpose::Tool;
                }
                if let Some((path, origin)) = &around.file
                    && let Ok(project) = Project::of(origin)
                {
                    Library::new(project).bundle(path, &document.value, found);
                }
                LabFile {
                    sdk: around.sdk,
                    ..LabFile::default()
                }
                .as_sent(&found.schema)
            }
            _ => Schema::whole(&document),
        };
        // Here, so that the drawing thread finds it ready.
        schema.hash();
        Ok(Self {
            document,
            schema,
            source,
        })
    }

    /// Its source and its one schema, if the text is a schema.
    pub fn plain(&self) -> Option<(&Source, &Found)> {
        let source = self
            .source
            .as_ref()
            .ok()
            .filter(|source| source.is_plain())?;
        Some((source, source.schemas.first()?))
    }

    pub fn refers_to_files(&self) -> bool {
        self.plain()
            .is_some_and(|(_, found)| !found.parts.is_empty() || !found.unresolved.is_empty())
    }

    /// The schema, or why nothing can be checked against this text.
    pub fn usable_schema(&self) -> Result<Schema, String> {
        match (&self.source, self.plain()) {
            (_, Some((_, found))) => match found.unresolved.first() {
                Some(unresolved) => Err(format!("The schema is incomplete: {unresolved}.")),
                None => Ok(self.schema.clone()),
            },
            (Ok(_), None) => {
                Err("The editor holds a request or a wrapper. Take it apart first.".into())
            }
            (Err(other), None) => Err(format!("The editor holds no schema: {other}.")),
        }
    }
}

/// Findings of one kind at one place, across dialects.
#[derive(Clone)]
pub struct Problem {
    /// The first of them, with every dialect that shares it.
    pub finding: Finding,
    /// The others, which each have their own words and source.
    pub others: Vec<Finding>,
    pub at: Position,
}

impl Problem {
    pub fn tone(&self) -> Tone {
        match self.finding.effect {
            Effect::Rejected => Tone::Bad,
            Effect::Ignored => Tone::Warn,
            Effect::Note => Tone::Quiet,
        }
    }

    pub fn concerns(&self, dialect: Option<Dialect>) -> bool {
        dialect.is_none_or(|dialect| self.finding.dialects.contains(&dialect))
    }

    /// The finding in the words of `dialect`, if it has it.
    pub fn for_dialect(&self, dialect: Option<Dialect>) -> &Finding {
        self.others
            .iter()
            .find(|other| dialect.is_some_and(|dialect| other.dialects.contains(&dialect)))
            .unwrap_or(&self.finding)
    }
}

pub struct Analysis {
    pub revision: u64,
    pub sdk: Option<Sdk>,
    pub dialects: Vec<Dialect>,
    pub text: Arc<str>,
    pub parsed: Result<Arc<Parsed>, SyntaxError>,
    /// In the order of the text.
    pub problems: Vec<Problem>,
    pub gauges: Vec<Gauge>,
    /// Whether the local grammar, which takes far longer, has been tried too.
    pub has_local: bool,
    /// The text as JSON, if it is a Python dict.
    pub converted: Option<Arc<str>>,
    pub draft: &'static str,
    /// The `$ref` values that lead somewhere.
    pub references: Vec<String>,
}

impl Analysis {
    pub fn new(
        revision: u64,
        text: Arc<str>,
        around: &Surroundings,
        dialects: Vec<Dialect>,
    ) -> Self {
        let parsed = Parsed::new(&text, around).map(Arc::new);
        let converted = match &parsed {
            Ok(_) => None,
            Err(_) => source::python_dict_to_json(&text).map(Arc::from),
        };
        let mut analysis = Self {
            revision,
            sdk: around.sdk,
            dialects,
            text,
            parsed,
            problems: Vec::new(),
            gauges: Vec::new(),
            has_local: false,
            converted,
            draft: "",
            references: Vec::new(),
        };
        if let Some(parsed) = analysis.of_schema().cloned() {
            let hosted: Vec<Dialect> = analysis
                .dialects
                .iter()
                .copied()
                .filter(|dialect| *dialect != Dialect::Local)
                .collect();
            analysis.check(&parsed, &hosted);
            analysis.references = references(&parsed.document.value);

            let named = parsed.document.value["$schema"]
                .as_str()
                .unwrap_or_default();
            let drafts = [
                ("draft-04", "Draft 4"),
                ("draft-06", "Draft 6"),
                ("draft-07", "Draft 7"),
                ("2019-09", "Draft 2019-09"),
            ];
            analysis.draft = drafts
                .iter()
                .find(|draft| named.contains(draft.0))
                .map_or("Draft 2020-12", |draft| draft.1);
        }
        analysis
    }

    pub fn with_local(&self) -> Self {
        let mut fuller = Self {
            dialects: self.dialects.clone(),
            text: self.text.clone(),
            parsed: self.parsed.clone(),
            converted: self.converted.clone(),
            problems: self.problems.clone(),
            gauges: self.gauges.clone(),
            references: self.references.clone(),
            has_local: true,
            ..*self
        };
        if let Some(parsed) = self.of_schema() {
            fuller.check(parsed, &[Dialect::Local]);
        }
        fuller
    }

    /// The parse, if the text is a schema. Nothing else is linted.
    pub fn of_schema(&self) -> Option<&Arc<Parsed>> {
        self.parsed
            .as_ref()
            .ok()
            .filter(|parsed| parsed.plain().is_some())
    }

    fn check(&mut self, parsed: &Parsed, dialects: &[Dialect]) {
        let Some((source, found)) = parsed.plain() else {
            return;
        };
        let checked = source.check(&self.text, found, dialects, self.sdk);
        self.gauges.extend(checked.gauges);
        let mut findings = Vec::with_capacity(checked.findings.len());
        for Placed { mut finding, file } in checked.findings {
            if let Some(file) = &file {
                // It is shown at the $ref that leads there.
                let name = workspace::file_name(&file.path);
                finding.span = self.text.find(&name).map_or(0..0, |at| at..at + name.len());
                finding.message = format!("In {name}: {}", finding.message);
            }
            // A fix is planned on the schema as sent, so it may not fit the text.
            if file.is_some() || self.sdk.is_some() {
                finding.fix = None;
            }
            findings.push(finding);
        }
        findings.sort_by_key(|finding| (finding.span.start, finding.effect));
        self.add(findings);
    }

    fn add(&mut self, findings: Vec<Finding>) {
        let kind = |finding: &Finding| {
            (
                finding.span.start,
                finding.code,
                finding.effect.id(),
                finding.fix.as_ref().map(|fix| fix.label.clone()),
            )
        };
        let mut known: HashMap<_, usize> = self
            .problems
            .iter()
            .map(|problem| kind(&problem.finding))
            .zip(0..)
            .collect();
        let mut lines = Lines::new(&self.text);
        for finding in findings {
            let index = *known.entry(kind(&finding)).or_insert(self.problems.len());
            match self.problems.get_mut(index) {
                Some(problem)
                    if !problem
                        .finding
                        .dialects
                        .iter()
                        .any(|dialect| finding.dialects.contains(dialect)) =>
                {
                    problem.finding.dialects.extend(&finding.dialects);
                    problem.others.push(finding);
                }
                _ => self.problems.push(Problem {
                    at: lines.position(finding.span.start),
                    finding,
                    others: Vec::new(),
                }),
            }
        }
        self.problems
            .sort_by_key(|problem| problem.finding.span.start);
    }

    pub fn count(&self, dialect: Dialect, effect: Effect) -> usize {
        self.problems
            .iter()
            .filter(|problem| {
                problem.finding.effect == effect && problem.finding.dialects.contains(&dialect)
            })
            .count()
    }
}

fn references(schema: &serde_json::Value) -> Vec<String> {
    let defined = ["$defs", "definitions"].into_iter().flat_map(|section| {
        let names = schema[section]
            .as_object()
            .into_iter()
            .flat_map(|members| members.keys());
        names.map(move |name| pointer::to_ref(&pointer::join(&format!("/{section}"), name)))
    });
    defined.collect()
}
