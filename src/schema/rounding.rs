//! Whether rounding a long number could change a verdict.

use serde_json::Value;

use super::answer::Answer;
use super::numbers::{Digits, as_float, is_exact};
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
