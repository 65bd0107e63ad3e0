//! Chooses examples. A model takes from them how often each field has a value, so they lean against its errors.

use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;
use indexmap::IndexMap;

use super::setup::{MOST_EXAMPLE_BYTES, Setup};
use crate::score::{self, Tally};

/// How the best variant so far does.
#[derive(Default)]
pub struct Errors {
    pub fields: IndexMap<String, Tally>,
    /// By case: 1 less its F1.
    pub cases: BTreeMap<usize, f64>,
}

/// What one case would show.
struct Shown {
    case: usize,
    /// For each field of the labels, how many of its places have a value, and how many there are.
    filled: Vec<[f64; 2]>,
    enum_values: HashSet<(usize, String)>,
    bytes: usize,
}

pub struct Chooser<'a> {
    setup: &'a Setup,
    all: Vec<Shown>,
}

impl<'a> Chooser<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        let shown = |(case, answer): (&usize, &serde_json::Value)| {
            let (mut filled, mut enum_values) =
                (vec![[0.0; 2]; setup.labels.0.len()], HashSet::new());
            score::each_leaf(answer, "", "", &mut |field, _, value| {
                let Some((index, _, labels)) = setup.labels.0.get_full(field) else {
                    return;
                };
                filled[index] = [
                    filled[index][0] + f64::from(u8::from(!score::is_none(value))),
                    filled[index][1] + 1.0,
                ];
                if labels.is_enum {
                    enum_values.insert((index, value.to_string()));
                }
            });
            Shown {
                case: *case,
                filled,
                enum_values,
                bytes: 2 * setup.cases[*case].text().len() + answer.to_string().len(),
            }
        };
        Self {
            setup,
            all: setup.answers.iter().map(shown).collect(),
        }
    }

    fn of<'s>(&'s self, cases: &'s [usize]) -> impl Iterator<Item = &'s Shown> + Clone {
        self.all.iter().filter(|shown| cases.contains(&shown.case))
    }

    /// For each field, the share of its places that have a value.
    fn shares<'s>(&self, shown: impl Iterator<Item = &'s Shown> + Clone) -> Vec<f64> {
        let share = |field: usize| {
            let [filled, all] = [0, 1].map(|side| {
                shown
                    .clone()
                    .map(|one| one.filled[field][side])
                    .sum::<f64>()
            });
            if all > 0.0 { filled / all } else { 0.0 }
        };
        (0..self.setup.labels.0.len()).map(share).collect()
    }

    /// With no examples yet, half way from the labels' shares to even, so that both a value and none are seen.
    fn wanted_shares(&self, present: &[usize], errors: &Errors) -> Vec<f64> {
        if present.is_empty() {
            return self
                .shares(self.all.iter())
                .into_iter()
                .map(|share| {
                    if share < 1.0 {
                        0.25 + share / 2.0
                    } else {
                        share
                    }
                })
                .collect();
        }
        let leaning = self.setup.labels.0.keys().map(|field| {
            let tally = errors.fields.get(field).copied().unwrap_or_default();
            (f64::from(tally.omitted) - f64::from(tally.invented)) / f64::from(tally.total().max(1))
        });
        self.shares(self.of(present))
            .into_iter()
            .zip(leaning)
            .map(|(share, leaning)| (share + leaning).clamp(0.1, 1.0))
            .collect()
    }

    /// `kept` of the `present` ones, then others up to `count`, as far as there is room.
    pub fn choose(
        &self,
        present: &[usize],
        mut kept: Vec<usize>,
        count: usize,
        errors: &Errors,
        random: &mut Rng,
    ) -> Vec<usize> {
        let wanted = self.wanted_shares(present, errors);
        // Most cases have to be left to score on.
        let count = count.min(self.setup.searched.len() / 3);
        while kept.len() < count {
            let room =
                MOST_EXAMPLE_BYTES.saturating_sub(self.of(&kept).map(|shown| shown.bytes).sum());
            let seen: HashSet<_> = self
                .of(&kept)
                .flat_map(|shown| &shown.enum_values)
                .collect();
            let size = (kept.len() + 1) as f64;
            let mut merit = |shown: &Shown| {
                let shares = self.shares(self.of(&kept).chain([shown]));
                let distance: f64 = shares
                    .iter()
                    .zip(&wanted)
                    .map(|(share, wanted)| (share - wanted).powi(2))
                    .sum();
                let novelty = shown
                    .enum_values
                    .iter()
                    .filter(|value| !seen.contains(value))
                    .count()
                    .min(3) as f64;
                let hardness = errors.cases.get(&shown.case).copied().unwrap_or(0.3);
                0.15 * novelty + 0.3 * hardness + 0.4 * random.f64() - size * distance
            };
            let fits = |shown: &&Shown| {
                !kept.contains(&shown.case)
                    && shown.bytes <= room.min(2 * room / (count - kept.len()))
            };
            let best = self
                .all
                .iter()
                .filter(fits)
                .map(|shown| (merit(shown), shown.case))
                .max_by(|a, b| a.0.total_cmp(&b.0));
            let Some((_, case)) = best else { break };
            kept.push(case);
        }
        kept
    }
}
