//! What each provider will make of a schema. Lint advises; nothing here blocks a send.

mod limits;
mod local;
mod mistakes;
pub(super) mod pattern;
mod references;
mod subset;

use serde_json::Value;

use super::Dialect;
pub use super::code::Code;
use super::dialect::Rule;
pub use super::dialect::{Effect, Source};
use super::outline::Outline;
pub use super::repair::Offer;
use super::repair::Planner;
use super::text::{Document, Span};
pub use local::{TooLarge, check_grammar_size, grammar};

#[derive(Clone, Debug)]
pub struct Finding {
    /// One dialect, or all of those checked for a plain mistake.
    pub dialects: Vec<Dialect>,
    pub effect: Effect,
    pub code: Code,
    pub pointer: String,
    pub span: Span,
    pub message: String,
    pub source: Option<Source>,
    pub fix: Option<Offer>,
}

/// How near the schema is to one of a provider's size limits.
#[derive(Clone, Debug, PartialEq)]
pub struct Gauge {
    pub dialect: Dialect,
    pub name: &'static str,
    pub used: usize,
    pub limit: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub gauges: Vec<Gauge>,
}

/// What a schema is sent as.
#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Answer,
    ToolParameters,
    /// Inside other schemas, so it need not be an object.
    Part,
}

/// The findings have empty spans.
pub fn check(schema: &Value, dialects: &[Dialect]) -> Report {
    check_as(schema, dialects, Usage::Answer)
}

pub fn check_as(schema: &Value, dialects: &[Dialect], usage: Usage) -> Report {
    let outline = Outline::new(schema);
    let asked = Dialect::ALL
        .into_iter()
        .filter(|dialect| dialects.contains(dialect));
    let mut linter = Linter {
        outline: &outline,
        plan: &Planner::new(&outline),
        dialects,
        hosted: &asked
            .filter(|dialect| *dialect != Dialect::Local)
            .collect::<Vec<_>>(),
        report: Report::default(),
    };
    linter.mistakes();
    if dialects.contains(&Dialect::Local) {
        linter.local();
    }
    if !linter.hosted.is_empty() {
        linter.subset();
        linter.references();
        linter.limits();
    }
    match usage {
        Usage::Answer => {}
        Usage::ToolParameters => linter.tool_property_names(),
        Usage::Part => linter
            .report
            .findings
            .retain(|finding| finding.code != Code::RootNotObject),
    }
    linter.report
}

/// The findings of [`check`] for which a provider would refuse the schema.
pub fn rejections(schema: &Value, dialects: &[Dialect]) -> Vec<Finding> {
    let mut findings = check(schema, dialects).findings;
    findings.retain(|finding| finding.effect == Effect::Rejected);
    findings
}

/// The findings of [`check`] and those that only the text shows, in text order.
pub fn check_document(document: &Document, dialects: &[Dialect]) -> Report {
    let mut report = check(&document.value, dialects);
    for finding in &mut report.findings {
        finding.span = document.label_span(&finding.pointer);
    }
    report.findings.extend(check_text(document, dialects));
    report
        .findings
        .sort_by_cached_key(|finding| (finding.span.start, finding.effect));
    report
}

/// The findings that only the text shows.
pub fn check_text(document: &Document, dialects: &[Dialect]) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut note = |code, pointer: &str, span: &Span, message: &str, fix| {
        let finding = plain(
            dialects,
            Effect::Note,
            code,
            pointer.to_owned(),
            message.to_owned(),
            fix,
        );
        findings.push(Finding {
            span: span.clone(),
            ..finding
        });
    };
    for key in &document.repeated_keys {
        let message = "This key is repeated further down, and only its last value is sent.";
        note(
            Code::RepeatedKey,
            &key.pointer,
            &key.span,
            message,
            Some(Offer::drop_repeated_keys()),
        );
    }
    for number in &document.rounded_numbers {
        let message = "This number has more digits than 64 bits hold, so it is sent rounded.";
        note(
            Code::RoundedNumber,
            &number.pointer,
            &document.nearest(&number.pointer).span,
            message,
            None,
        );
    }
    if let Some(span) = &document.relaxed_at {
        let message =
            "Comments and trailing commas are never sent, but your own code may not load them.";
        note(
            Code::RelaxedJson,
            "",
            span,
            message,
            Some(Offer::strip_relaxed()),
        );
    }
    findings
}

impl Finding {
    /// A fault for which no provider can take the schema.
    pub fn fatal(dialects: &[Dialect], code: Code, pointer: String, message: String) -> Self {
        plain(dialects, Effect::Rejected, code, pointer, message, None)
    }
}

fn plain(
    dialects: &[Dialect],
    effect: Effect,
    code: Code,
    pointer: String,
    message: String,
    fix: Option<Offer>,
) -> Finding {
    let fix = fix.map(|offer| offer.automatic(effect != Effect::Note));
    Finding {
        dialects: dialects.to_vec(),
        effect,
        code,
        pointer,
        span: 0..0,
        message,
        source: None,
        fix,
    }
}

/// What a check saw, before any provider's rule gives it an effect.
struct Fault {
    pointer: String,
    /// Completes "OpenAI rejects …".
    what: String,
    fix: Option<Offer>,
}

fn fault(
    pointer: impl Into<String>,
    what: impl Into<String>,
    fix: impl Into<Option<Offer>>,
) -> Fault {
    Fault {
        pointer: pointer.into(),
        what: what.into(),
        fix: fix.into(),
    }
}

struct Linter<'a> {
    outline: &'a Outline<'a>,
    plan: &'a Planner<'a>,
    dialects: &'a [Dialect],
    hosted: &'a [Dialect],
    report: Report,
}

impl Linter<'_> {
    /// Reports something that is wrong whatever the provider.
    fn mistake(&mut self, effect: Effect, code: Code, fault: Fault) {
        self.report.findings.push(plain(
            self.dialects,
            effect,
            code,
            fault.pointer,
            fault.what,
            fault.fix,
        ));
    }

    fn minds(&self, code: Code) -> bool {
        self.hosted
            .iter()
            .any(|dialect| dialect.rules().faults.contains_key(&code))
    }

    /// Reports a fault for each hosted dialect that has a rule for `code`.
    fn flag(&mut self, code: Code, describe: impl Fn() -> Fault) {
        for dialect in self.hosted {
            if let Some(rule) = dialect.rules().faults.get(&code) {
                self.push(*dialect, rule, code, describe());
            }
        }
    }

    fn push(&mut self, dialect: Dialect, rule: &Rule, code: Code, fault: Fault) {
        let verb = match (rule.effect, code) {
            (Effect::Rejected, _) if rule.likely => " is likely to reject ",
            (Effect::Rejected, _) => " rejects ",
            (Effect::Ignored, _) => " silently ignores ",
            // These notes bring their own verb.
            (
                Effect::Note,
                Code::ContainerInTypes | Code::KeyOrder | Code::OneOfAsAnyOf | Code::UnknownKeyword,
            ) => " ",
            (Effect::Note, Code::LargeRepetition) => " may reject ",
            (Effect::Note, _) => " is not confirmed to accept ",
        };
        self.report.findings.push(Finding {
            dialects: vec![dialect],
            effect: rule.effect,
            code,
            pointer: fault.pointer,
            span: 0..0,
            message: [dialect.label(), verb, &fault.what, "."].concat(),
            source: Some(rule.source),
            fix: fault.fix.map(|offer| offer.automatic(rule.repair)),
        });
    }
}
