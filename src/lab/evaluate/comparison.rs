//! Two evaluations side by side, on the cases that both answered.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::assessment::{Assessment, Judged, f1_share, mean_share};
use crate::run::{Case, Money, Verdict, median};
use crate::schema::text::{counted, grouped};
use crate::score::Tally;
use crate::score::statistics::{Difference, Share, Standing};

#[derive(Debug, thiserror::Error)]
pub enum Incomparable {
    #[error("they have no answered case in common")]
    NoSharedCases,
    #[error("one of them ran only cases that had failed, some of which pass by chance")]
    Check,
}

/// A case passes if all its answered repeats do.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum CaseChange {
    Fixed,
    Broke,
    #[strum(to_string = "still right")]
    StillRight,
    #[strum(to_string = "still wrong")]
    StillWrong,
}

pub struct Comparison {
    pub difference: Difference,
    /// It is of F1, and not of the pass rate.
    pub is_of_values: bool,
    /// By the case's index in the later evaluation: its index in the earlier one, and how it changed.
    pub cases: IndexMap<usize, (usize, CaseChange)>,
    /// Each field's tally before and after.
    pub fields: IndexMap<String, [Tally; 2]>,
    /// The mean of a call, before and after.
    pub cost: [Money; 2],
    pub median_ms: [Option<f64>; 2],
    /// The later one has fewer valid answers, beyond chance. F1 cannot see that where only nulls are expected.
    pub is_less_valid: bool,
}

impl Comparison {
    /// Both have to be scored under the same labels, as far as those fit: see [`super::relabelled`].
    pub fn of(before: &Assessment, after: &Assessment) -> Result<Self, Incomparable> {
        if before.evaluation.conditions.is_check || after.evaluation.conditions.is_check {
            return Err(Incomparable::Check);
        }
        let pairs = shared_cases(before, after);
        if pairs.is_empty() {
            return Err(Incomparable::NoSharedCases);
        }
        let shares = |share: &dyn Fn(&[Judged]) -> Option<Share>| -> Vec<[Share; 2]> {
            pairs
                .iter()
                .map(|pair| pair.map(|repeats| share(repeats).unwrap_or_default()))
                .collect()
        };
        let of_values = shares(&f1_share);
        let is_of_values = of_values.iter().flatten().any(|share| share.whole > 0.0);
        let pass_share = |repeats: &[Judged]| {
            mean_share(repeats, |call| Share {
                part: f64::from(u8::from(call.passed())),
                whole: 1.0,
            })
        };
        let difference = Difference::of(&if is_of_values {
            of_values
        } else {
            shares(&pass_share)
        });
        let answered = |side: usize| {
            pairs
                .iter()
                .flat_map(move |pair| pair[side])
                .filter(|call| call.is_answered())
        };
        let mut fields: IndexMap<String, [Tally; 2]> = IndexMap::new();
        for (side, assessment) in [(1, after), (0, before)] {
            let mut tallies = vec![Tally::default(); assessment.fields.len()];
            for (field, tally) in answered(side).flat_map(|call| &call.tallies) {
                tallies[*field] += *tally;
            }
            for (field, tally) in assessment.fields.iter().zip(tallies) {
                fields.entry(field.name.clone()).or_default()[side] = tally;
            }
        }
        let valid_share = |repeats: &[Judged]| {
            mean_share(repeats, |call| Share {
                part: f64::from(u8::from(call.outcome.verdict == Verdict::Valid)),
                whole: 1.0,
            })
        };
        Ok(Self {
            is_less_valid: Difference::of(&shares(&valid_share)).standing == Standing::Worse,
            difference,
            is_of_values,
            fields,
            cases: pairs
                .iter()
                .map(|[old, new]| (new[0].attempt.case, (old[0].attempt.case, change(old, new))))
                .collect(),
            cost: [0, 1].map(|side| {
                Money(
                    answered(side)
                        .map(|call| call.attempt.charged)
                        .sum::<Money>()
                        .0
                        / answered(side).count() as i64,
                )
            }),
            median_ms: [0, 1].map(|side| {
                median(
                    &answered(side)
                        .filter_map(|call| call.attempt.total_ms)
                        .collect::<Vec<_>>(),
                )
            }),
        })
    }

    /// The indexes in the later evaluation.
    pub fn cases_that(&self, wanted: CaseChange) -> impl Iterator<Item = usize> {
        self.cases
            .iter()
            .filter(move |(_, (_, change))| *change == wanted)
            .map(|(case, _)| *case)
    }

    /// How a field's F1 changed.
    pub fn change_in(&self, field: &str) -> Option<f64> {
        let [before, after] = self.fields.get(field)?;
        Some(after.f1()? - before.f1()?)
    }

    /// "#7 is better than #4".
    pub fn verdict_in_words(&self, before: &str, after: &str) -> String {
        match self.difference.standing {
            Standing::Unclear => format!("It is unclear whether {after} differs from {before}"),
            standing => format!("{after} is {standing} than {before}"),
        }
    }

    /// "F1 +0.19, 95% interval +0.13 to +0.25, on the same 150 cases."
    pub fn figures_in_words(&self) -> String {
        let Difference {
            interval: [low, high],
            standing,
            cases_to_settle,
            ..
        } = self.difference;
        let measure = if self.is_of_values { "F1" } else { "Pass rate" };
        let figures = format!(
            "{measure} {:+.2}, 95% interval {low:+.2} to {high:+.2}, on the same {}.",
            self.difference.size(),
            counted(self.cases.len(), "case")
        );
        match (standing, cases_to_settle) {
            _ if self.is_less_valid => format!("{figures} Fewer of its answers are valid."),
            (_, Some(count)) => {
                format!("{figures} About {} cases would settle it.", grouped(count))
            }
            (Standing::Unclear, None) => {
                format!("{figures} No case has another score than it had.")
            }
            _ => figures,
        }
    }
}

fn shared_cases<'a>(before: &'a Assessment, after: &'a Assessment) -> Vec<[&'a [Judged]; 2]> {
    let answered = |assessment: &'a Assessment| {
        let identities = Case::identities(&assessment.evaluation.cases);
        let cases = assessment
            .by_case()
            .filter(|repeats| repeats.iter().any(Judged::is_answered));
        cases.map(move |repeats| (identities[repeats[0].attempt.case].clone(), repeats))
    };
    let earlier: HashMap<String, &[Judged]> = answered(before).collect();
    answered(after)
        .filter_map(|(identity, repeats)| Some([*earlier.get(&identity)?, repeats]))
        .collect()
}

fn change(before: &[Judged], after: &[Judged]) -> CaseChange {
    match [before, after].map(|repeats| {
        repeats
            .iter()
            .all(|call| call.passed() || !call.is_answered())
    }) {
        [false, true] => CaseChange::Fixed,
        [true, false] => CaseChange::Broke,
        [true, true] => CaseChange::StillRight,
        [false, false] => CaseChange::StillWrong,
    }
}
