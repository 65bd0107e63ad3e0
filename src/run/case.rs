//! A regression case: an input, and the values expected in its answer.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub const INPUT_PLACEHOLDER: &str = "{{input}}";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub input: String,
    /// By field name; a dot leads into an object or an array, as in `lines.0.quantity`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub expect: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Miss {
    pub field: String,
    pub expected: Value,
    pub actual: Option<Value>,
}

impl std::fmt::Display for Miss {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let actual = self
            .actual
            .as_ref()
            .map_or("missing".into(), Value::to_string);
        write!(f, "{} is {actual}, expected {}", self.field, self.expected)
    }
}

impl Case {
    /// The expectations that `answer` does not meet.
    pub fn misses(&self, answer: Option<&Value>) -> Vec<Miss> {
        let found = self
            .expect
            .iter()
            .map(|(field, expected)| (field, expected, answer.and_then(|a| lookup(a, field))));
        found
            .filter(|(_, expected, actual)| !actual.is_some_and(|actual| meets(actual, expected)))
            .map(|(field, expected, actual)| Miss {
                field: field.clone(),
                expected: expected.clone(),
                actual: actual.cloned(),
            })
            .collect()
    }
}

fn lookup<'a>(value: &'a Value, field: &str) -> Option<&'a Value> {
    // Spreadsheet headers come in any letter case.
    let step = |name: &str| match value {
        Value::Array(items) => items.get(name.parse::<usize>().ok()?),
        Value::Object(members) => members.get(name).or_else(|| {
            members
                .iter()
                .find(|(key, _)| key.eq_ignore_ascii_case(name))
                .map(|found| found.1)
        }),
        _ => None,
    };
    step(field).or_else(|| {
        field
            .split_once('.')
            .and_then(|(first, rest)| lookup(step(first)?, rest))
    })
}

/// A table cell is always text, so text is read as whatever type the answer has there:
/// `007` meets the string "007", and `TRUE` meets `true`.
fn meets(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::String(actual), Value::String(expected)) => actual == expected,
        (Value::Array(_) | Value::Object(_), Value::String(cell)) => {
            serde_json::from_str(cell).is_ok_and(|parsed: Value| same(actual, &parsed))
        }
        (_, Value::String(cell)) => {
            let mut cell = cell.trim().to_lowercase();
            // A decimal comma, unless it may be a thousands separator.
            if cell
                .split_once(',')
                .is_some_and(|(whole, decimals)| decimals.len() != 3 || whole == "0")
            {
                cell = cell.replace(',', ".");
            }
            serde_json::from_str(&cell).is_ok_and(|parsed: Value| same(actual, &parsed))
        }
        _ => same(actual, expected),
    }
}

/// JSON equality, under which 2 and 2.0 are one number.
fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(x), Value::Number(y)) if x.is_f64() || y.is_f64() => {
            x.as_f64() == y.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter()
                    .all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}
