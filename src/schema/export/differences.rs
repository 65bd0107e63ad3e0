//! Where a language has a keyword's counterpart, and that does not judge every value as JSON Schema does.

use serde_json::Value;

use super::Language;
use crate::schema::outline::Place;
use crate::schema::view::SchemaView;

const LARGEST_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

/// Each keyword among `kept` that differs, and how.
pub fn differences(
    place: &Place,
    kept: &[&str],
    language: Language,
) -> Vec<(&'static str, &'static str)> {
    let schema = place.schema;
    let mut found = Vec::new();
    let is_listed = kept.contains(&"enum") || kept.contains(&"const");
    let is_typed_here = kept.contains(&"type") && !is_listed;
    // A branch may get its type from the schema around it.
    if is_typed_here
        && !schema.has("type")
        && !schema.implied_types().is_empty()
        && !place.is_in_place()
    {
        found.push((
            "type",
            "there is none, and the code demands the one that the other keywords imply",
        ));
    }
    if kept.contains(&"format")
        && let Some(how) = schema["format"]
            .as_str()
            .and_then(|format| format_difference(format, language))
    {
        found.push(("format", how));
    }
    match language {
        Language::Pydantic => {
            let is_like_a_boolean = |value: &Value| {
                value.is_boolean()
                    || value
                        .as_f64()
                        .is_some_and(|number| number == 0.0 || number == 1.0)
            };
            let (keyword, values) = schema
                .get("const")
                .map_or(("enum", schema.list("enum")), |only| {
                    ("const", std::slice::from_ref(only))
                });
            if is_listed && values.iter().any(is_like_a_boolean) {
                found.push((keyword, "Python may take true for 1 and false for 0"));
            }
        }
        Language::Zod => {
            let (lowest, highest) = schema.integer_bounds();
            let is_safe =
                |bound: Option<f64>| bound.is_some_and(|bound| bound.abs() <= LARGEST_SAFE_INTEGER);
            if is_typed_here
                && schema.types().contains(&"integer")
                && !(is_safe(lowest) && is_safe(highest))
            {
                found.push((
                    "type",
                    "Zod refuses integers beyond 2^53, which JavaScript cannot hold exactly",
                ));
            }
        }
        Language::TypeScript => {
            let extra = &schema["additionalProperties"];
            let has_fields = schema.properties().next().is_some();
            if kept.contains(&"additionalProperties") && *extra == false {
                found.push((
                    "additionalProperties",
                    "TypeScript refuses other fields only in an object literal",
                ));
            } else if kept.contains(&"additionalProperties")
                && has_fields
                && extra.as_object().is_some_and(|members| !members.is_empty())
            {
                found.push((
                    "additionalProperties",
                    "the other fields may be of any type",
                ));
            }
        }
    }
    found
}

fn format_difference(format: &str, language: Language) -> Option<&'static str> {
    match (format, language) {
        ("ipv4" | "ipv6", _) | ("date" | "uuid", Language::Zod) => None,
        ("uuid", _) => Some("Pydantic also takes one without hyphens"),
        ("date" | "date-time", Language::Pydantic) => {
            Some("Pydantic also takes other spellings, such as a timestamp in a string")
        }
        _ => Some("the library has its own idea of unusual values"),
    }
}
