//! A set of cases' expectations, read in the light of the schema, and each answer held to them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::dates;
use super::reading::{Column, Reading, Unusable};
use super::values::{self, Correction, Marker, Scored, Wanted, matching_of};
use crate::run::{Attempt, Case, EVERY_FIELD, Expected, Matching, Matchings, Miss, Run, Verdict};
use crate::schema::answer::{Answer, TooManyValues};
use crate::schema::numbers::{Digits, Rounded, as_float};
use crate::schema::shape::{NoSuchField, Shape, folded};
use crate::schema::text::shorten;
use crate::schema::{Schema, pointer};

const SHOWN_CHARACTERS: usize = 200;

/// An expectation that no valid answer could meet, or that could mean two things.
#[derive(Debug, thiserror::Error)]
pub enum BadExpectation {
    #[error("Case {case} expects {field}, but {source}.")]
    Field {
        case: usize,
        field: String,
        source: NoSuchField,
    },
    #[error("Case {case} expects {field} to be {}, {source}.", shorten(&.value.to_string(), SHOWN_CHARACTERS))]
    Value {
        case: usize,
        field: String,
        value: Box<Value>,
        source: Unusable,
    },
    #[error("The matching of {field} cannot be used: {why}.")]
    Matching { field: String, why: String },
}

/// Why an answer could not be compared with its case.
#[derive(Debug, thiserror::Error)]
enum Incomparable {
    #[error(
        "{0} holds a number with more digits than 64 bits hold, which cannot be compared exactly"
    )]
    Rounded(String),
    #[error(transparent)]
    TooLarge(#[from] TooManyValues),
}

/// How one answer stands to its case.
#[derive(Clone, Debug, Default)]
pub struct Scoring {
    /// The keys of `expect` that it does not meet. A case passes if it is valid and there are none.
    pub misses: Vec<Miss>,
    pub values: Vec<Scored>,
    /// Why it could not be compared. Every value then counts as missed.
    pub incomparable: Option<String>,
    /// What each key of `expect` was taken to mean.
    labels: Map<String, Value>,
}

/// How each field's expected values are read and matched. Making one checks every case against the schema.
pub struct Expectations {
    columns: HashMap<String, Column>,
    matchings: Matchings,
}

impl Expectations {
    pub fn new(
        cases: &[Arc<Case>],
        schema: &Schema,
        matchings: &Matchings,
    ) -> Result<Self, BadExpectation> {
        let shape = Shape::new(schema);
        check_matchings(matchings, &shape)?;
        let all = || {
            cases.iter().zip(1..).flat_map(|(case, number)| {
                case.expect
                    .iter()
                    .map(move |(field, value)| (number, field, value))
            })
        };
        let mut columns: HashMap<String, Column> = HashMap::new();
        // Most columns have few different values, and reading one is slow.
        let mut seen = HashSet::new();
        let different: Vec<_> = all()
            .filter(|(_, name, value)| seen.insert((*name, *value)))
            .collect();
        for &(case, name, value) in &different {
            if !columns.contains_key(name) {
                let field = shape.field(name).map_err(|source| BadExpectation::Field {
                    case,
                    field: name.clone(),
                    source,
                })?;
                columns.insert(name.clone(), Column::new(field));
            }
            if let (Some(column), Some(cell)) = (columns.get_mut(name), value.as_str()) {
                column.learn_from(cell);
            }
        }
        for (case, name, value) in different {
            let matching = matching_of(&field_name(&columns[name].field.path), matchings);
            // Under a looser match, a label need not be a value that the schema allows.
            let is_exact = Matching {
                any_order: false,
                ..matching
            } == Matching::default();
            match columns[name].check(value) {
                Err(Unusable::Forbidden(_)) if !is_exact => {}
                Err(source) => {
                    return Err(BadExpectation::Value {
                        case,
                        field: name.clone(),
                        value: Box::new(value.clone()),
                        source,
                    });
                }
                Ok(()) => {}
            }
        }
        Ok(Self {
            columns,
            matchings: matchings.clone(),
        })
    }

    /// The expected fields that the schema allows only because it allows any.
    pub fn undeclared_fields(&self) -> Vec<&str> {
        let undeclared = self
            .columns
            .iter()
            .filter(|(_, column)| !column.field.is_declared);
        let mut names: Vec<&str> = undeclared.map(|(name, _)| name.as_str()).collect();
        names.sort_unstable();
        names
    }

    /// The name that the key of an `expect` is scored under.
    pub fn field_of(&self, key: &str) -> String {
        field_name(&self.columns[key].field.path)
    }

    /// How the run's answer stands to `case`. `None` where nothing is expected, or nothing was answered.
    pub fn compare(&self, run: &Run, case: &Case) -> Option<Expected> {
        if case.expect.is_empty() || !run.verdict().is_answered() {
            return None;
        }
        let Scoring {
            misses,
            incomparable,
            ..
        } = self.judge(case, &run.attempt(0), false);
        Some(Expected {
            values: case.expect.clone(),
            misses,
            incomparable,
        })
    }

    /// The attempt has to be an answered one.
    pub fn score(&self, case: &Case, attempt: &Attempt) -> Scoring {
        self.judge(case, attempt, true)
    }

    /// Where the model called the function several times, each call has to meet the case.
    fn judge(&self, case: &Case, attempt: &Attempt, wants_values: bool) -> Scoring {
        let mut scoring = Scoring::default();
        if case.expect.is_empty() {
            return scoring;
        }
        for text in std::iter::once(&attempt.answer).chain(&attempt.other_answers) {
            let answer = if attempt.verdict > Verdict::Malformed {
                Answer::parse(text).ok()
            } else {
                None
            };
            let marks = wants_values.then_some(attempt.verdict == Verdict::Valid);
            scoring = self
                .hold(case, answer.as_ref(), marks)
                .unwrap_or_else(|why| Scoring {
                    incomparable: Some(why.to_string()),
                    ..self.hold(case, None, marks).unwrap_or_default()
                });
            if !scoring.misses.is_empty() {
                break;
            }
        }
        scoring
    }

    /// `is_valid` is `None` where no marks are wanted. An answer that is not valid omits everything.
    fn hold(
        &self,
        case: &Case,
        answer: Option<&Answer>,
        is_valid: Option<bool>,
    ) -> Result<Scoring, Incomparable> {
        let value = answer.map(Answer::to_value).transpose()?;
        let rounded = answer.map(Answer::all_rounded).unwrap_or_default();
        let mut scoring = Scoring::default();
        for (key, expected) in &case.expect {
            let column = &self.columns[key];
            let field = field_name(&column.field.path);
            let matching = matching_of(&field, &self.matchings);
            if matching.not_scored {
                continue;
            }
            let (actual, at) = lookup(value.as_ref().unwrap_or(&Value::Null), &column.field.path);
            let written = rounded
                .iter()
                .find(|number| pointer::is_within(&number.pointer, &at));
            // Reading a cell is slow, and most labels are met as they stand.
            let readings = if actual == Some(expected) {
                vec![Reading::Json(expected.clone())]
            } else {
                column.readings(expected).unwrap_or_default()
            };
            let mut met = None;
            // An answer that does not parse meets nothing, not even null.
            for reading in if value.is_some() { &readings[..] } else { &[] } {
                let meets = |wanted: &Value, actual: &Value| {
                    Wanted::new(wanted, field.clone(), matching, &self.matchings)
                        .is_met_by(actual, &self.matchings)
                };
                if is_met(reading, actual, written, meets)
                    .ok_or_else(|| Incomparable::Rounded(key.clone()))?
                {
                    met = Some(reading);
                    break;
                }
            }
            if met.is_none() {
                scoring.misses.push(Miss {
                    field: key.clone(),
                    expected: expected.clone(),
                    actual: actual.cloned(),
                });
            }
            let Some(is_valid) = is_valid else { continue };
            let label = match met {
                Some(Reading::Json(label)) => label,
                Some(_) => actual.unwrap_or(expected),
                None => column.likeliest(&readings).unwrap_or(expected),
            };
            let given = if is_valid {
                actual.unwrap_or(&Value::Null)
            } else {
                &Value::Null
            };
            Marker {
                key,
                matchings: &self.matchings,
                marks: &mut scoring.values,
            }
            .walk(
                &Wanted::new(label, field, matching, &self.matchings),
                given,
                "",
                &at,
            );
            scoring.labels.insert(key.clone(), label.clone());
        }
        Ok(scoring)
    }

    /// The answer that `case` expects, with its fields in `order`. `None` if it expects only a part of one of them.
    pub fn answer_of(&self, case: &Case, order: &[&str]) -> Option<Value> {
        let mut members = Map::new();
        for (key, expected) in &case.expect {
            let column = &self.columns[key];
            let label = column.likeliest(&column.readings(expected).ok()?)?.clone();
            match column.field.path.as_slice() {
                [] => return Some(label),
                [name] => members.insert(name.clone(), label),
                _ => return None,
            };
        }
        let mut ordered: Map<String, Value> = order
            .iter()
            .filter_map(|name| members.shift_remove_entry(*name))
            .collect();
        ordered.extend(members);
        Some(ordered.into())
    }

    /// Whether `miss` would be none if every list could be in any order.
    pub fn is_only_order(&self, miss: &Miss, scoring: &Scoring) -> bool {
        let (Some(label @ (Value::Array(_) | Value::Object(_))), Some(actual)) =
            (scoring.labels.get(&miss.field), &miss.actual)
        else {
            return false;
        };
        let field = self.field_of(&miss.field);
        let matching = Matching {
            any_order: true,
            ..matching_of(&field, &self.matchings)
        };
        Wanted::new(label, field, matching, &self.matchings).is_met_by(actual, &self.matchings)
    }
}

impl Scoring {
    /// `case` with its label changed to agree with the answer on `value`.
    pub fn corrected(&self, case: &Case, value: &Scored) -> Option<Case> {
        let mut label = self.labels.get(&value.key)?.clone();
        match &value.correction {
            Correction::Set(at, given) => *label.pointer_mut(at)? = given.clone(),
            Correction::Append(at, item) => {
                label.pointer_mut(at)?.as_array_mut()?.push(item.clone())
            }
            Correction::Remove(at) => {
                let (list, index) = pointer::split_last(at)?;
                label
                    .pointer_mut(list)?
                    .as_array_mut()?
                    .remove(index.parse().ok()?);
            }
        }
        let mut case = case.clone();
        case.expect.insert(value.key.clone(), label);
        Some(case)
    }
}

/// `None` where digits were lost that could tell them apart. `written` is such a number within `actual`.
fn is_met(
    reading: &Reading,
    actual: Option<&Value>,
    written: Option<&Rounded>,
    meets: impl Fn(&Value, &Value) -> bool,
) -> Option<bool> {
    let Some(actual) = actual else {
        // A field that is left out has no value, which is what null expects.
        return Some(*reading == Reading::Json(Value::Null));
    };
    match reading {
        Reading::LongNumber(literal)
            if actual.is_number()
                && written
                    .is_some_and(|written| Digits::of(literal) == Digits::of(&written.literal)) =>
        {
            Some(true)
        }
        Reading::LongNumber(literal) => {
            (actual.as_f64() != Some(as_float(literal))).then_some(false)
        }
        Reading::Json(wanted) if written.is_some() => (!meets(wanted, actual)).then_some(false),
        Reading::Json(wanted) => Some(meets(wanted, actual)),
        Reading::Instant(wanted) => Some(
            actual
                .as_str()
                .is_some_and(|text| text.parse().is_ok_and(|at: jiff::Timestamp| at == *wanted)),
        ),
        Reading::Moment(wanted) => Some(
            actual
                .as_str()
                .is_some_and(|text| dates::is_at(text, *wanted)),
        ),
    }
}

/// `lines[].total` for the path of `lines.0.total`.
fn field_name(path: &[String]) -> String {
    path.iter().fold(String::new(), |name, step| {
        if step.parse::<usize>().is_ok() {
            name + "[]"
        } else {
            values::member_name(&name, step)
        }
    })
}

fn check_matchings(matchings: &Matchings, shape: &Shape) -> Result<(), BadExpectation> {
    for (field, matching) in matchings {
        let refuse = |why: String| {
            Err(BadExpectation::Matching {
                field: field.clone(),
                why,
            })
        };
        if matching
            .similarity
            .is_some_and(|least| least <= 0.0 || least > 1.0)
        {
            return refuse("a similarity is above 0 and at most 1".into());
        } else if matching.tolerance.is_some_and(|most| most < 0.0) {
            return refuse("a tolerance is 0 or more".into());
        } else if field == EVERY_FIELD {
            continue;
        }
        match shape.field(&values::first_path_of(field)) {
            Err(missing) => return refuse(missing.to_string()),
            Ok(found) if field_name(&found.path) != *field => {
                return refuse(format!("the field is written {}", field_name(&found.path)));
            }
            Ok(_) => {}
        }
    }
    Ok(())
}

/// The value at `path`, and its pointer.
fn lookup<'a>(root: &'a Value, path: &[String]) -> (Option<&'a Value>, String) {
    let (mut value, mut at) = (root, String::new());
    for name in path {
        let found = match value {
            Value::Array(items) => name
                .parse()
                .ok()
                .and_then(|index: usize| items.get(index))
                .map(|item| (name, item)),
            // A field that the schema does not spell out may come in any letter case.
            Value::Object(members) => members
                .get_key_value(name)
                .or_else(|| members.iter().find(|(key, _)| folded(key) == folded(name))),
            _ => None,
        };
        let Some((key, inner)) = found else {
            return (None, at);
        };
        (value, at) = (inner, pointer::join(&at, key));
    }
    (Some(value), at)
}
