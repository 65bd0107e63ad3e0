//! Numbers with more digits than 64 bits hold, and whether rounding them could change a verdict.

use serde_json::Value;

use super::answer::Answer;
use super::outline::Outline;
use super::view::{Draft, SchemaView};
use super::{Schema, pointer};

const COMPARING_KEYWORDS: [&str; 6] = [
    "const",
    "enum",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
];

/// A number that lost digits when it was read.
#[derive(Clone, Debug, PartialEq)]
pub struct Rounded {
    pub pointer: String,
    pub literal: String,
}

/// A number's exact value, `digits` times ten to the `exponent`, whichever way it was spelt.
#[derive(Debug, Default, PartialEq)]
pub struct Digits {
    is_negative: bool,
    digits: String,
    exponent: i64,
}

impl Digits {
    /// `literal` is a JSON number.
    pub fn of(literal: &str) -> Self {
        let (mantissa, exponent) = literal.split_once(['e', 'E']).unwrap_or((literal, "0"));
        let unsigned = mantissa.trim_start_matches('-');
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let all = format!("{whole}{fraction}");
        let significant = all.trim_matches('0');
        if significant.is_empty() {
            return Self::default();
        }
        let trailing_zeros = all.len() - all.trim_end_matches('0').len();
        // An exponent too long to read is far outside any float, whatever its sign.
        let exponent: i32 = exponent.parse().unwrap_or(i32::MIN);
        Self {
            is_negative: mantissa.starts_with('-'),
            digits: significant.to_owned(),
            exponent: i64::from(exponent) - fraction.len() as i64 + trailing_zeros as i64,
        }
    }

    pub fn count(&self) -> usize {
        self.digits.len()
    }

    fn is_whole(&self) -> bool {
        self.exponent >= 0
    }
}

/// Whether the JSON number `literal` is written back with the same value after it has been read.
pub fn is_exact(literal: &str) -> bool {
    let is_short = literal.len() <= 15 && !literal.contains(['e', 'E']);
    if is_short || literal.parse::<i64>().is_ok() || literal.parse::<u64>().is_ok() {
        return true;
    }
    let float = as_float(literal);
    float.is_finite() && Digits::of(&format!("{float:e}")) == Digits::of(literal)
}

pub fn as_float(literal: &str) -> f64 {
    literal.parse().unwrap_or(f64::NAN)
}

/// The pointer of a number in `answer` that `schema` may judge wrongly because of rounding.
///
/// Rounding keeps order, so a comparison can only go wrong between two numbers that round to the
/// same float. Which keyword applies to which value is not worked out, so this errs towards doubt.
pub(super) fn in_doubt(schema: &Schema, answer: &Answer) -> Option<String> {
    if schema.rounded().is_empty() && answer.rounded_numbers.is_empty() {
        return None;
    }
    let outline = Outline::new(schema.value());
    let any_place =
        |test: &dyn Fn(&Value) -> bool| outline.places.iter().any(|place| test(place.schema));
    let wants_whole = any_place(&|part| part.types().contains(&"integer"));
    let divides_or_dedupes =
        any_place(&|part| part.has("multipleOf") || part["uniqueItems"] == true);
    let is_draft_4 = Draft::of(schema.value()) == Draft::Four;
    let has_rounded_divisor = schema
        .rounded()
        .iter()
        .any(|number| number.pointer.ends_with("/multipleOf"));

    let mut literals = Vec::new();
    for place in &outline.places {
        for keyword in COMPARING_KEYWORDS {
            if let Some(value) = place.schema.keyword(keyword) {
                gather(
                    schema,
                    value,
                    pointer::join(&place.pointer, keyword),
                    &mut literals,
                );
            }
        }
    }
    let bounds: Vec<(f64, String)> = literals
        .into_iter()
        .map(|literal| (as_float(&literal), literal))
        .collect();

    answer.find_number(|literal| {
        let float = as_float(literal);
        let is_rounded = !is_exact(literal);
        let ties = bounds.iter().any(|(rounded_bound, bound)| {
            *rounded_bound == float
                && (is_rounded || !is_exact(bound))
                && Digits::of(bound) != Digits::of(literal)
        });
        // Draft 4 takes no float for an integer, however whole it is.
        let changes_type = || {
            wants_whole && float.fract() == 0.0 && (is_draft_4 || !Digits::of(literal).is_whole())
        };
        ties || has_rounded_divisor || (is_rounded && (divides_or_dedupes || changes_type()))
    })
}

/// Adds each number in `value`, which lies at `at` in `schema`, as it was written.
fn gather(schema: &Schema, value: &Value, at: String, literals: &mut Vec<String>) {
    match value {
        Value::Number(number) => {
            let written = schema
                .rounded()
                .iter()
                .find(|rounded| rounded.pointer == at);
            literals.push(
                written.map_or_else(|| number.to_string(), |rounded| rounded.literal.clone()),
            );
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                gather(schema, item, format!("{at}/{index}"), literals);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                gather(schema, member, pointer::join(&at, key), literals);
            }
        }
        _ => {}
    }
}
