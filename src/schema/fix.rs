//! Fixes for lint findings. They edit the value in rounds, and the text is rewritten once at the end.

use serde_json::Value;

use super::lint::{self, Finding};
pub use super::repair::{Change, Meaning, UNROLL_DEPTH};
use super::repair::{Fixer, Offer, Repair, restore};
use super::text::Document;
use super::{Dialect, Schema, patch, print};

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
    let mut fixer = Fixer::new(&document.value);
    fixer.satisfy(dialects);
    fixer.write(text, document, dialects)
}

/// Takes up the offer of one finding of `document`.
pub fn one(text: &str, document: &Document, finding: &Finding) -> Fixed {
    let mut fixer = Fixer::new(&document.value);
    let Some(offer) = &finding.fix else {
        return fixer.write(text, document, &finding.dialects);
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
    fixer.write(text, document, &finding.dialects)
}

pub fn adapt(schema: &Schema, dialects: &[Dialect]) -> Adapted {
    let mut fixer = Fixer::new(schema.value());
    fixer.satisfy(dialects);
    let schema = Schema::new(restore::unmarked(&fixer.root));
    Adapted {
        schema,
        changes: fixer.changes,
        guide: Schema::new(fixer.root),
    }
}

impl Fixer {
    fn satisfy(&mut self, dialects: &[Dialect]) {
        let offers = |schema: &Value, dialects: &[Dialect]| -> Vec<Offer> {
            let offers = lint::check(schema, dialects)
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

    fn write(mut self, text: &str, document: &Document, dialects: &[Dialect]) -> Fixed {
        let value = restore::unmarked(&self.root);
        if !document.repeated_keys.is_empty() {
            self.changes.push(Offer::drop_repeated_keys().change());
        }
        let text = if self.changes.is_empty() {
            text.to_owned()
        } else {
            patch::rewrite(text, document, &value)
        };
        Fixed {
            text,
            remaining: lint::rejections(&value, dialects),
            value,
            changes: self.changes,
        }
    }
}
