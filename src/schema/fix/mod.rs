//! Fixes for lint findings. They edit the value in rounds, and the text is rewritten once at the end.

mod apply;
mod definitions;
mod merge;
mod offer;
mod overlap;
mod plan;
mod reshape;
mod restore;

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::lint::{self, Finding};
use super::outline::Outline;
use super::text::{Document, MAX_DEPTH};
use super::{Dialect, Schema, patch, print};
use offer::Repair;
pub use offer::{Meaning, Offer};
pub(super) use plan::Planner;
pub(super) use reshape::{JSON_TEXT, allow_null, forbid_null, require};
pub(super) use restore::is_marker;

/// How many times a recursive definition can nest after unrolling.
pub const UNROLL_DEPTH: usize = 3;
/// Real schemas settle within a few dozen rounds.
const MAX_ROUNDS: usize = 120;
/// Inlining may add this many values, plus a multiple of the schema's own size.
const BASE_GROWTH: usize = 20_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// Where the subschema was when it changed.
    pub pointer: String,
    pub meaning: Meaning,
    pub summary: String,
}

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

/// `schema` with the parts that describe one value joined, as a type system needs them, and the
/// subschemas and keywords where that was not exact.
pub(super) fn combined(schema: &Value) -> (Value, Vec<(String, &'static str)>) {
    let mut fixer = Fixer::new(schema);
    let mut keywords = HashMap::new();
    fixer.settle(|schema| {
        let outline = Outline::new(schema);
        let plan = Planner::new(&outline);
        let offers = outline
            .places
            .iter()
            .filter(|place| !plan.is_condition(place))
            .filter_map(|place| {
                let offer = plan.combine(place)?;
                let keyword = ["allOf", "$ref", "anyOf", "oneOf"]
                    .into_iter()
                    .find(|keyword| place.schema.get(keyword).is_some())?;
                keywords.insert((offer.at.clone(), offer.label.clone()), keyword);
                Some(offer)
            });
        offers.collect()
    });
    let inexact = fixer
        .changes
        .into_iter()
        .filter(|change| change.meaning != Meaning::Keeps);
    let inexact = inexact.filter_map(|change| {
        Some((
            change.pointer.clone(),
            *keywords.get(&(change.pointer, change.summary))?,
        ))
    });
    (fixer.root, inexact.collect())
}

struct Fixer {
    root: Value,
    changes: Vec<Change>,
    /// How many more values inlining may add.
    growth: usize,
}

impl Fixer {
    fn new(schema: &Value) -> Self {
        Self {
            root: schema.clone(),
            changes: Vec::new(),
            growth: BASE_GROWTH + 3 * size(schema),
        }
    }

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

    /// Each round takes the offers of the earliest stage, since they decide what the later ones see.
    fn settle(&mut self, mut find: impl FnMut(&Value) -> Vec<Offer>) {
        let mut failed: HashSet<(String, String)> = HashSet::new();
        for _ in 0..MAX_ROUNDS {
            let (mut offers, mut seen) = (find(&self.root), failed.clone());
            offers.retain(|offer| seen.insert((offer.at.clone(), offer.label.clone())));
            let Some(stage) = offers.iter().map(|offer| offer.repair.stage()).min() else {
                return;
            };
            let mut taken = HashSet::new();
            let batch = offers.iter().filter(|offer| offer.repair.stage() == stage);
            let batch: Vec<&Offer> = batch
                .filter(|offer| !offer.repair.moves() || taken.insert(&offer.at))
                .collect();
            if batch.iter().any(|offer| offer.repair.moves()) && self.hoist_all() {
                continue;
            }
            failed.extend(
                self.round(&batch)
                    .into_iter()
                    .map(|offer| (offer.at.clone(), offer.label.clone())),
            );
        }
    }

    /// Carries out `offers`, and returns those that could not be.
    fn round<'a>(&mut self, offers: &[&'a Offer]) -> Vec<&'a Offer> {
        let before = self.root.clone();
        let mut done = self.apply_all(offers);
        if depth(&self.root) > MAX_DEPTH || patch::identical(&before, &self.root) {
            self.root = before;
            done.fill(false);
        }
        let outcomes = offers.iter().copied().zip(done);
        self.changes.extend(
            outcomes
                .clone()
                .filter(|(_, done)| *done)
                .map(|(offer, _)| offer.change()),
        );
        outcomes
            .filter(|(_, done)| !done)
            .map(|(offer, _)| offer)
            .collect()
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

fn children(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten().chain(
        value
            .as_object()
            .into_iter()
            .flat_map(|object| object.values()),
    )
}

fn size(value: &Value) -> usize {
    1 + children(value).map(size).sum::<usize>()
}

fn depth(value: &Value) -> usize {
    usize::from(value.is_array() || value.is_object())
        + children(value).map(depth).max().unwrap_or(0)
}
