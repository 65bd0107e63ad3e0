//! Fixes for lint findings. They edit the value in rounds, and the text is rewritten once at the end.

use serde_json::{Value, json};

use super::lint::{self, Effect, Finding, Usage};
pub use super::repair::{Change, Meaning, UNROLL_DEPTH};
use super::repair::{Fixer, Offer, Repair, restore};
use super::text::Document;
use super::{Dialect, Schema, keywords, patch, print};

#[derive(Clone, Debug)]
pub struct Fixed {
    pub text: String,
    pub value: Value,
    pub changes: Vec<Change>,
    /// What is still rejected, without spans.
    pub remaining: Vec<Finding>,
}

/// A schema fixed for sending, which remembers how to map an answer back.
#[derive(Clone, Debug)]
pub struct Adapted {
    pub schema: Schema,
    pub changes: Vec<Change>,
    /// The schema with a marker on each subschema that was reshaped.
    guide: Schema,
}

impl Adapted {
    /// `answer` in the shape of the original schema. Parts that do not fit the adapted one stay as they are.
    pub fn restore(&self, answer: &Value) -> restore::Restored {
        restore::restore(self.guide.value(), answer)
    }
}

/// Fixes whatever `dialects` reject or ignore. `document` is the parse of `text`.
pub fn all(text: &str, document: &Document, dialects: &[Dialect]) -> Fixed {
    all_as(text, document, dialects, Usage::Answer)
}

pub fn all_as(text: &str, document: &Document, dialects: &[Dialect], usage: Usage) -> Fixed {
    let mut fixer = Fixer::new(&document.value);
    if usage == Usage::ToolParameters {
        fixer.close_if_without_arguments(dialects);
    }
    fixer.satisfy(dialects, usage);
    fixer.write(text, document, dialects, usage)
}

/// Takes up the offer of one finding of `document`.
pub fn one(text: &str, document: &Document, finding: &Finding) -> Fixed {
    let mut fixer = Fixer::new(&document.value);
    let Some(offer) = &finding.fix else {
        return fixer.write(text, document, &finding.dialects, Usage::Answer);
    };
    if offer.repair == Repair::StripRelaxed {
        let remaining = lint::rejections(&fixer.root, &finding.dialects);
        return Fixed {
            text: print::strip_relaxed(text),
            value: fixer.root,
            changes: vec![offer.change()],
            remaining,
        };
    }
    fixer.shelter(offer);
    fixer.round(&[offer]);
    fixer.write(text, document, &finding.dialects, Usage::Answer)
}

pub fn adapt(schema: &Schema, dialects: &[Dialect]) -> Adapted {
    let mut fixer = Fixer::new(schema.value());
    fixer.satisfy(dialects, Usage::Answer);
    let schema = Schema::new(restore::unmarked(&fixer.root));
    Adapted {
        schema,
        changes: fixer.changes,
        guide: Schema::new(fixer.root),
    }
}

impl Fixer {
    /// An answer with no properties is free-form, but a tool with none takes no arguments.
    fn close_if_without_arguments(&mut self, dialects: &[Dialect]) {
        let mut members = self.root.as_object().into_iter().flatten();
        let says_nothing = members.all(|(key, value)| match key.as_str() {
            "type" => value == "object",
            "properties" => *value == json!({}),
            "required" => *value == json!([]),
            "additionalProperties" => *value == false,
            key => !keywords::constrains(key),
        });
        if says_nothing
            && self.root.is_object()
            && !lint::rejections(&self.root, dialects).is_empty()
        {
            for (key, value) in [
                ("type", json!("object")),
                ("properties", json!({})),
                ("additionalProperties", json!(false)),
            ] {
                self.root[key] = value;
            }
            self.changes.push(Change {
                pointer: String::new(),
                meaning: Meaning::Narrows,
                summary: "Say that the tool takes no arguments".into(),
            });
        }
    }

    fn satisfy(&mut self, dialects: &[Dialect], usage: Usage) {
        let offers = |schema: &Value, dialects: &[Dialect]| -> Vec<Offer> {
            let offers = lint::check_as(schema, dialects, usage)
                .findings
                .into_iter()
                .filter_map(|finding| finding.fix);
            offers.filter(|offer| offer.automatic).collect()
        };
        // Compiling the grammar is slow, so it waits until the other dialects have nothing left.
        let hosted: Vec<Dialect> = dialects
            .iter()
            .copied()
            .filter(|dialect| *dialect != Dialect::Local)
            .collect();
        self.settle(|schema| offers(schema, &hosted));
        if hosted.len() < dialects.len() {
            self.settle(|schema| offers(schema, dialects));
        }
    }

    fn write(
        mut self,
        text: &str,
        document: &Document,
        dialects: &[Dialect],
        usage: Usage,
    ) -> Fixed {
        let value = restore::unmarked(&self.root);
        if !document.repeated_keys.is_empty() {
            self.changes.push(Offer::drop_repeated_keys().change());
        }
        let text = if self.changes.is_empty() {
            text.to_owned()
        } else {
            patch::rewrite(text, document, &value)
        };
        let mut remaining = lint::check_as(&value, dialects, usage).findings;
        remaining.retain(|finding| finding.effect == Effect::Rejected);
        Fixed {
            text,
            remaining,
            value,
            changes: self.changes,
        }
    }
}
