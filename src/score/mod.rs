//! Whether an answer holds the values that its case expects. No I/O.

mod dates;
mod equality;
mod numbers;
mod reading;

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use crate::run::{Case, Expected, Miss, Run, Verdict};
use crate::schema::answer::{Answer, TooManyValues};
use crate::schema::numbers::{Digits, as_float};
use crate::schema::shape::{NoSuchField, Shape, folded};
use crate::schema::text::shorten;
use crate::schema::{Schema, pointer};
use equality::same;
use reading::{Column, Reading, Unusable};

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
}

/// Why an answer could not be compared with its case.
#[derive(Debug, thiserror::Error)]
pub enum Incomparable {
    #[error(
        "{0} holds a number with more digits than 64 bits hold, which cannot be compared exactly"
    )]
    Rounded(String),
    #[error(transparent)]
    TooLarge(#[from] TooManyValues),
}

/// How each field's expected values are read. Making one checks every case against the schema.
pub struct Expectations {
    columns: HashMap<String, Column>,
}

impl Expectations {
    pub fn new(cases: &[Arc<Case>], schema: &Schema) -> Result<Self, BadExpectation> {
        let shape = Shape::new(schema);
        let all = || {
            cases.iter().zip(1..).flat_map(|(case, number)| {
                case.expect
                    .iter()
                    .map(move |(field, value)| (number, field, value))
            })
        };
        let mut columns: HashMap<String, Column> = HashMap::new();
        for (case, name, value) in all() {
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
        for (case, name, value) in all() {
            if let Err(source) = columns[name].check(value) {
                return Err(BadExpectation::Value {
                    case,
                    field: name.clone(),
                    value: Box::new(value.clone()),
                    source,
                });
            }
        }
        Ok(Self { columns })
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

    /// How the run's answer stands to `case`. `None` where nothing is expected, or nothing was answered.
    pub fn compare(&self, run: &Run, case: &Case) -> Option<Expected> {
        if case.expect.is_empty() || !run.verdict().is_answered() {
            return None;
        }
        let (misses, incomparable) = match self.first_misses(run, case) {
            Ok(misses) => (misses, None),
            Err(why) => (
                self.misses(case, None).unwrap_or_default(),
                Some(why.to_string()),
            ),
        };
        Some(Expected {
            values: case.expect.clone(),
            misses,
            incomparable,
        })
    }

    /// Where the model called the function several times, each call has to meet the case.
    fn first_misses(&self, run: &Run, case: &Case) -> Result<Vec<Miss>, Incomparable> {
        let texts = match run.adaptation {
            Some(_) => vec![run.answer()],
            None => run
                .reply
                .answers()
                .iter()
                .map(|answer| answer.text)
                .collect(),
        };
        for text in texts {
            let answer = if run.verdict() > Verdict::Malformed {
                Answer::parse(text).ok()
            } else {
                None
            };
            let misses = self.misses(case, answer.as_ref())?;
            if !misses.is_empty() {
                return Ok(misses);
            }
        }
        Ok(Vec::new())
    }

    /// The expectations of `case` that `answer` does not meet. With no answer, that is all of them.
    pub fn misses(&self, case: &Case, answer: Option<&Answer>) -> Result<Vec<Miss>, Incomparable> {
        if case.expect.is_empty() {
            return Ok(Vec::new());
        }
        let value = answer.map(Answer::to_value).transpose()?;
        let rounded = answer.map(Answer::all_rounded).unwrap_or_default();
        let mut misses = Vec::new();
        for (name, expected) in &case.expect {
            let column = &self.columns[name];
            let (actual, at) = value.as_ref().map_or((None, String::new()), |value| {
                lookup(value, &column.field.path)
            });
            let written = rounded
                .iter()
                .find(|number| pointer::is_within(&number.pointer, &at));
            let readings = column.readings(expected).unwrap_or_default();
            let mut is_met = false;
            // An answer that does not parse meets nothing, not even null.
            let readings = if value.is_some() { &readings[..] } else { &[] };
            for reading in readings {
                is_met |= match (reading, actual, written) {
                    // A field that is left out has no value, which is what null expects.
                    (reading, None, _) => *reading == Reading::Json(Value::Null),
                    (Reading::LongNumber(literal), Some(Value::Number(_)), Some(written))
                        if Digits::of(literal) == Digits::of(&written.literal) =>
                    {
                        true
                    }
                    (Reading::LongNumber(literal), Some(actual), _)
                        if actual.as_f64() == Some(as_float(literal)) =>
                    {
                        return Err(Incomparable::Rounded(name.clone()));
                    }
                    (Reading::LongNumber(_), ..) => false,
                    (Reading::Json(wanted), Some(actual), Some(_)) if same(actual, wanted) => {
                        return Err(Incomparable::Rounded(name.clone()));
                    }
                    (Reading::Json(wanted), Some(actual), _) => same(actual, wanted),
                    (Reading::Instant(wanted), Some(actual), _) => {
                        actual.as_str().is_some_and(|text| {
                            text.parse().is_ok_and(|at: jiff::Timestamp| at == *wanted)
                        })
                    }
                    (Reading::Moment(wanted), Some(actual), _) => actual
                        .as_str()
                        .is_some_and(|text| dates::is_at(text, *wanted)),
                };
            }
            if !is_met {
                misses.push(Miss {
                    field: name.clone(),
                    expected: expected.clone(),
                    actual: actual.cloned(),
                });
            }
        }
        Ok(misses)
    }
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
