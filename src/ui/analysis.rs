//! What is known about one revision of a schema's text. Computed off the drawing thread.

use std::collections::HashMap;
use std::sync::Arc;

use super::theme::Tone;
use crate::schema::import::{self, Imported};
use crate::schema::lint::{self, Effect, Finding, Gauge};
use crate::schema::text::{Document, Lines, Position, Syntax, SyntaxError};
use crate::schema::{Dialect, Schema};

pub struct Parsed {
    pub document: Document,
    pub schema: Schema,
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
    /// The text is something other than a plain schema.
    pub imported: Option<Imported>,
    pub draft: &'static str,
}

impl Analysis {
    pub fn new(revision: u64, text: Arc<str>) -> Self {
        let parsed = Document::parse(&text, Syntax::Relaxed);
        let parsed = parsed.map(|document| {
            Arc::new(Parsed {
                schema: Schema::new(document.value.clone()),
                document,
            })
        });
        let imported = match &parsed {
            Ok(parsed) => Some(import::classify(&parsed.document.value)),
            Err(_) => import::recognise(&text),
        };
        let imported = imported.filter(|imported| !matches!(imported, Imported::Schema));
        let mut analysis = Self {
            revision,
            text,
            parsed,
            problems: Vec::new(),
            gauges: Vec::new(),
            has_local: false,
            imported,
            draft: "",
        };
        if let Ok(parsed) = analysis.parsed.clone() {
            let hosted: Vec<Dialect> = Dialect::ALL
                .into_iter()
                .filter(|dialect| *dialect != Dialect::Local)
                .collect();
            let report = lint::check_document(&parsed.document, &hosted);
            analysis.gauges = report.gauges;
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
        let (text, parsed, imported) = (
            self.text.clone(),
            self.parsed.clone(),
            self.imported.clone(),
        );
        let mut fuller = Self {
            text,
            parsed,
            imported,
            problems: self.problems.clone(),
            gauges: self.gauges.clone(),
            has_local: true,
            ..*self
        };
        if let Ok(parsed) = &self.parsed {
            fuller.add(lint::check_document(&parsed.document, &[Dialect::Local]).findings);
        }
        fuller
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
