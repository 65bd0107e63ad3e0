//! The repairs that lint can offer, and carrying them out on a value.

mod apply;
mod definitions;
mod merge;
mod offer;
mod overlap;
mod plan;
mod reshape;
pub(super) mod restore;

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::outline::Outline;
use super::patch;
use super::text::MAX_DEPTH;
pub(super) use offer::Repair;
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

pub(super) struct Fixer {
    pub(super) root: Value,
    pub(super) changes: Vec<Change>,
    /// How many more values inlining may add.
    growth: usize,
}

impl Fixer {
    pub(super) fn new(schema: &Value) -> Self {
        Self {
            root: schema.clone(),
            changes: Vec::new(),
            growth: BASE_GROWTH + 3 * size(schema),
        }
    }

    /// Each round takes the offers of the earliest stage, since they decide what the later ones see.
    pub(super) fn settle(&mut self, mut find: impl FnMut(&Value) -> Vec<Offer>) {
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
    pub(super) fn round<'a>(&mut self, offers: &[&'a Offer]) -> Vec<&'a Offer> {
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
