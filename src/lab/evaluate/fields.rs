//! What goes wrong in each field, and which looser matching would make some of it right.

use indexmap::IndexMap;
use serde_json::Value;

use crate::run::{Attempt, Case, Conditions, Matching, Matchings, Verdict};
use crate::schema::text::{grouped, shorten};
use crate::score::{self, Expectations, Grounder, Input, Mark, Presence, Scored, Scoring, Tally};

/// How many different slips are counted in a field of free text.
const MAX_SLIPS: usize = 2000;

#[derive(Clone, Default)]
pub struct FieldReport {
    /// As in `lines[].total`.
    pub name: String,
    pub tally: Tally,
    pub is_enum: bool,
    /// How often each expected value was answered with each given one. Only an enum has its right answers here.
    pub confusion: IndexMap<(String, String), u32>,
    /// Of the invented values, and of the wrong ones.
    not_in_input: [u32; 2],
    /// Wrong values that hold the expected one, or are a part of it.
    overlapping: u32,
    /// Omitted because the answer was not valid.
    unusable: u32,
    /// By [`Difference`].
    near: [u32; 4],
    tolerance: f64,
}

/// All that some misses differ in.
#[derive(Clone, Copy, PartialEq)]
enum Difference {
    Case,
    Rounding,
    Date,
    Order,
}

const DIFFERENCES: [(Difference, &str, &str); 4] = [
    (
        Difference::Case,
        "case or spacing",
        "Ignore case and spacing",
    ),
    (Difference::Rounding, "rounding", "Allow for rounding"),
    (
        Difference::Date,
        "how a date is written",
        "Match the same date",
    ),
    (Difference::Order, "the order of a list", "Take any order"),
];

/// A setting under which some misses would be none.
#[derive(Clone)]
pub struct Suggestion {
    /// "15 misses differ only in case or spacing".
    pub finding: String,
    pub remedy: &'static str,
    pub matching: Matchings,
}

impl FieldReport {
    /// "33 invented; 19 of them are not in the input".
    pub fn commonest_fault(&self) -> Option<String> {
        let mark = [Mark::Omitted, Mark::Invented, Mark::Wrong]
            .into_iter()
            .max_by_key(|mark| self.tally[*mark])?;
        let count = self.tally[mark];
        if count == 0 {
            return (self.near[Difference::Order as usize] > 0).then(|| {
                format!(
                    "{} in another order",
                    grouped(self.near[Difference::Order as usize])
                )
            });
        }
        let mut details: Vec<(u32, String)> = Vec::new();
        let mut some =
            |count: u32, what: &str| details.push((count, format!("{} {what}", grouped(count))));
        match mark {
            Mark::Invented => some(self.not_in_input[0], "not in the input"),
            Mark::Wrong => {
                some(self.not_in_input[1], "not in the input");
                some(self.overlapping, "with words added or left off");
                for (difference, words, _) in &DIFFERENCES[..3] {
                    some(self.near[*difference as usize], &format!("only in {words}"));
                }
            }
            _ => some(self.unusable, "in answers that are not valid"),
        }
        let is_of_kind = |expected: &str, given: &str| match mark {
            Mark::Invented => expected == NO_VALUE && given != NO_VALUE,
            Mark::Wrong => expected != NO_VALUE && given != NO_VALUE && expected != given,
            _ => false,
        };
        for ((expected, given), times) in self
            .confusion
            .iter()
            .filter(|((expected, given), times)| **times > 1 && is_of_kind(expected, given))
        {
            details.push((
                *times,
                if mark == Mark::Wrong {
                    format!("{given} for {expected}, {times} times")
                } else {
                    format!("{given}, {times} times")
                },
            ));
        }
        let mut text = format!("{} {}", grouped(count), mark.label());
        if let Some((1.., detail)) = details.into_iter().max_by_key(|(count, _)| *count) {
            text += &format!("; {detail}");
        }
        if mark == Mark::Invented
            && self.tally.absent == 0
            && count > 2
            && !self.name.contains("[]")
        {
            text += "; never null";
        }
        Some(text)
    }
}

/// Stands for no value in a confusion table.
pub const NO_VALUE: &str = "(none)";

fn shown(value: &Value) -> String {
    match value {
        Value::Null => NO_VALUE.into(),
        Value::String(text) if text.is_empty() => NO_VALUE.into(),
        Value::String(text) => shorten(text, 40),
        other => shorten(&other.to_string(), 40),
    }
}

pub(super) struct Fields<'a> {
    reports: IndexMap<String, FieldReport>,
    grounder: Grounder<'a>,
}

impl<'a> Fields<'a> {
    pub fn new(conditions: &'a Conditions) -> Self {
        Self {
            reports: IndexMap::new(),
            grounder: Grounder::new(Some(&conditions.schema)),
        }
    }

    fn index_of(&mut self, name: &str) -> usize {
        self.reports.get_index_of(name).unwrap_or_else(|| {
            let report = FieldReport {
                name: name.to_owned(),
                is_enum: self.grounder.is_enum(name),
                ..FieldReport::default()
            };
            self.reports.insert_full(name.to_owned(), report).0
        })
    }

    /// Gives the call's own tally in each field.
    pub fn add(
        &mut self,
        case: &Case,
        attempt: &Attempt,
        scoring: &Scoring,
        expectations: &Expectations,
    ) -> Vec<(usize, Tally)> {
        let text = case.text();
        let input = Input::new(&text);
        let mut tallies: Vec<(usize, Tally)> = Vec::new();
        for value in &scoring.values {
            let index = self.index_of(&value.field);
            let position = tallies
                .iter()
                .position(|(field, _)| *field == index)
                .unwrap_or_else(|| {
                    tallies.push((index, Tally::default()));
                    tallies.len() - 1
                });
            tallies[position].1.add(value.mark);
            let is_missing = matches!(value.mark, Mark::Wrong | Mark::Invented)
                && self.grounder.find(&input, &value.field, &value.given) == Presence::Missing;
            self.reports[index].count(value, is_missing, attempt.verdict);
        }
        for miss in scoring
            .misses
            .iter()
            .filter(|miss| expectations.is_only_order(miss, scoring))
        {
            let list = expectations.field_of(&miss.field);
            // It is told of the list's first field, so that the list gets no row of its own.
            let first = scoring
                .values
                .iter()
                .find(|value| value.key == miss.field)
                .map_or(&list, |value| &value.field);
            let index = self.index_of(first);
            self.reports[index].near[Difference::Order as usize] += 1;
        }
        tallies
    }

    pub fn finish(self) -> (Vec<FieldReport>, Vec<Suggestion>) {
        let reports: Vec<FieldReport> = self.reports.into_values().collect();
        let mut suggestions = Vec::new();
        for (difference, words, remedy) in DIFFERENCES {
            let concerned = || {
                reports
                    .iter()
                    .filter(|report| report.near[difference as usize] > 0)
            };
            let count: u32 = concerned()
                .map(|report| report.near[difference as usize])
                .sum();
            if count > 0 {
                let finding = format!(
                    "{} only in {words}",
                    if count == 1 {
                        "1 miss differs".into()
                    } else {
                        format!("{} misses differ", grouped(count))
                    }
                );
                suggestions.push(Suggestion {
                    finding,
                    remedy,
                    matching: concerned()
                        .map(|report| report.remedy(difference))
                        .collect(),
                });
            }
        }
        (reports, suggestions)
    }
}

impl FieldReport {
    fn count(&mut self, value: &Scored, is_not_in_input: bool, verdict: Verdict) {
        self.tally.add(value.mark);
        if (self.is_enum || value.mark.is_fault()) && self.confusion.len() < MAX_SLIPS {
            // Under a looser matching, a right answer may be spelt otherwise.
            let given = if value.mark == Mark::Right {
                &value.expected
            } else {
                &value.given
            };
            *self
                .confusion
                .entry((shown(&value.expected), shown(given)))
                .or_default() += 1;
        }
        match value.mark {
            Mark::Invented => self.not_in_input[0] += u32::from(is_not_in_input),
            Mark::Omitted => self.unusable += u32::from(verdict != Verdict::Valid),
            Mark::Wrong => {
                self.not_in_input[1] += u32::from(is_not_in_input);
                self.count_wrong(&value.expected, &value.given);
            }
            Mark::Right | Mark::Absent => {}
        }
    }

    fn count_wrong(&mut self, expected: &Value, given: &Value) {
        let is_same = |difference| score::same(expected, given, &self.remedy(difference).1);
        if is_same(Difference::Case) {
            self.near[Difference::Case as usize] += 1;
        } else if is_same(Difference::Date) {
            self.near[Difference::Date as usize] += 1;
        } else if let Some(tolerance) = score::rounding_between(expected, given) {
            self.near[Difference::Rounding as usize] += 1;
            self.tolerance = self.tolerance.max(tolerance);
        } else if let (Some(expected), Some(given)) = (expected.as_str(), given.as_str()) {
            let (expected, given) = (expected.to_lowercase(), given.to_lowercase());
            self.overlapping += u32::from(expected.contains(&given) || given.contains(&expected));
        }
    }

    /// The field to set, and what to set it to.
    fn remedy(&self, difference: Difference) -> (String, Matching) {
        let (exact, name) = (Matching::default(), self.name.as_str());
        match difference {
            Difference::Case => (
                name.into(),
                Matching {
                    ignore_case: true,
                    ..exact
                },
            ),
            Difference::Rounding => (
                name.into(),
                Matching {
                    tolerance: Some(self.tolerance),
                    ..exact
                },
            ),
            Difference::Date => (
                name.into(),
                Matching {
                    same_date: true,
                    ..exact
                },
            ),
            Difference::Order => (
                name.split(['.', '[']).next().unwrap_or(name).into(),
                Matching {
                    any_order: true,
                    ..exact
                },
            ),
        }
    }
}
