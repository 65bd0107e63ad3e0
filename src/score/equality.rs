//! When two values count as the same.

use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use crate::schema::numbers::Digits;

/// Text as it compares: composed characters, and one kind of line end.
pub fn normalised(text: &str) -> String {
    text.replace("\r\n", "\n")
        .replace('\r', "\n")
        .nfc()
        .collect()
}

/// JSON equality, under which 2 and 2.0 are one number.
pub fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::String(a), Value::String(b)) => a == b || normalised(a) == normalised(b),
        (Value::Number(a), Value::Number(b)) => {
            a == b || Digits::of(&a.to_string()) == Digits::of(&b.to_string())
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
