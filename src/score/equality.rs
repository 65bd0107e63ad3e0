//! When two plain values count as the same.

use serde_json::{Number, Value};
use unicode_normalization::UnicodeNormalization;

use super::dates;
use crate::run::Matching;
use crate::schema::numbers::Digits;

/// Edit distance takes the product of two lengths, so longer texts have to be equal.
const MAX_SIMILAR_BYTES: usize = 4000;

/// Text as it compares: composed characters, and one kind of line end.
pub fn normalised(text: &str) -> String {
    text.replace("\r\n", "\n")
        .replace('\r', "\n")
        .nfc()
        .collect()
}

fn loose(text: &str) -> impl Iterator<Item = char> {
    text.nfc()
        .filter(|character| !character.is_whitespace())
        .flat_map(char::to_lowercase)
}

/// Under JSON's equality, 2 and 2.0 are one number.
pub fn same(a: &Value, b: &Value, matching: &Matching) -> bool {
    match (a, b) {
        (Value::String(a), Value::String(b)) => same_text(a, b, matching),
        (Value::Number(a), Value::Number(b)) => same_number(a, b, matching),
        _ => a == b,
    }
}

fn same_text(a: &str, b: &str, matching: &Matching) -> bool {
    let is_plain = |text: &str| text.bytes().all(|byte| byte.is_ascii() && byte != b'\r');
    if a == b || (!(is_plain(a) && is_plain(b)) && normalised(a) == normalised(b)) {
        return true;
    }
    let is_similar = |least: f64| {
        let compared = |text: &str| {
            if matching.ignore_case {
                loose(text).collect()
            } else {
                normalised(text)
            }
        };
        a.len().max(b.len()) <= MAX_SIMILAR_BYTES
            && strsim::normalized_levenshtein(&compared(a), &compared(b)) >= least - f64::EPSILON
    };
    (matching.ignore_case && loose(a).eq(loose(b)))
        || (matching.same_date && dates::are_same(a, b))
        || matching.similarity.is_some_and(is_similar)
}

fn same_number(a: &Number, b: &Number, matching: &Matching) -> bool {
    let (x, y) = (
        a.as_f64().unwrap_or(f64::NAN),
        b.as_f64().unwrap_or(f64::NAN),
    );
    match matching.tolerance {
        // 1.01 - 1 is a little over 0.01 in binary.
        Some(tolerance) if tolerance > 0.0 => {
            (x - y).abs() <= tolerance + 4.0 * f64::EPSILON * x.abs().max(y.abs())
        }
        _ => x == y && (a == b || Digits::of(&a.to_string()) == Digits::of(&b.to_string())),
    }
}

/// If one number is the other rounded, the tolerance under which all such are the same.
pub fn rounding_between(a: &Value, b: &Value) -> Option<f64> {
    let decimals = |number: f64| {
        number
            .to_string()
            .split_once('.')
            .map_or(0, |(_, fraction)| fraction.len())
    };
    let (a, b) = (a.as_f64()?, b.as_f64()?);
    let half_unit = 0.5 / 10_f64.powi(decimals(a).min(decimals(b)) as i32);
    // 0.5 for 1 is another amount, whatever rounding says.
    let is_near = (a - b).abs() <= half_unit && (a - b).abs() <= 0.05 * a.abs().max(b.abs());
    (decimals(a) != decimals(b) && is_near).then_some(half_unit)
}
