//! What is known about one revision of a schema's text. Computed off the drawing thread.

use std::collections::HashMap;
use std::sync::Arc;

use crate::schema::lint::{self, Effect, Finding, Gauge};
use crate::schema::text::{Document, Lines, Position, Syntax, SyntaxError};
use crate::schema::{Dialect, Schema, pointer};
use crate::source::{self, Kind, Other};
use crate::ui::tone::Tone;

pub struct Parsed {
    pub document: Document,
    pub schema: Schema,
    /// What the text is, which need not be a schema.
    pub kind: Result<Kind, Other>,
}

impl Parsed {
    pub fn new(text: &str, is_named_schema: bool) -> Result<Self, SyntaxError> {
        let document = Document::parse(text, Syntax::Relaxed)?;
        Ok(Self {
            schema: Schema::written_in(&document, ""),
            kind: source::classify(&document, is_named_schema).map(|(kind, _)| kind),
            document,
        })
    }

    /// The schema, or why nothing can be checked against this text.
    pub fn usable_schema(&self) -> Result<Schema, String> {
        match &self.kind {
            Ok(Kind::Schema) => Ok(self.schema.clone()),
            Ok(_) => Err("The editor holds a request or a wrapper. Take it apart first.".into()),
            Err(other) => Err(format!("The editor holds no schema: {other}.")),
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
    pub fn new(revision: u64, text: Arc<str>, is_named_schema: bool) -> Self {
        let parsed = Parsed::new(&text, is_named_schema).map(Arc::new);
        let converted = match &parsed {
            Ok(_) => None,
            Err(_) => source::python_dict_to_json(&text).map(Arc::from),
        };
        let mut analysis = Self {
            revision,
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
            let hosted: Vec<Dialect> = Dialect::ALL
                .into_iter()
                .filter(|dialect| *dialect != Dialect::Local)
                .collect();
            let report = lint::check_document(&parsed.document, &hosted);
            analysis.gauges = report.gauges;
            analysis.references = references(&parsed.document.value);
            analysis.add(report.findings);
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
            fuller.add(lint::check_document(&parsed.document, &[Dialect::Local]).findings);
        }
        fuller
    }

    /// The parse, if the text is a schema. Nothing else is linted.
    pub fn of_schema(&self) -> Option<&Arc<Parsed>> {
        self.parsed
            .as_ref()
            .ok()
            .filter(|parsed| parsed.kind == Ok(Kind::Schema))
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
