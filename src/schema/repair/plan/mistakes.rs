//! The fixes for plain mistakes: a misspelt keyword or type, and a required name that is not declared.

use serde_json::{Value, json};

use super::{Planner, brief, offer};
use crate::schema::keywords::{self, TYPES};
use crate::schema::outline::Place;
use crate::schema::repair::offer::Meaning::{Keeps, Loosens, Narrows, Reshapes};
use crate::schema::repair::offer::{Offer, Repair};
use crate::schema::view::{Draft, SchemaView, type_keyword};

impl Planner<'_> {
    pub fn respell(&self, place: &Place, key: &str, meant: &str) -> Offer {
        let repair = Repair::Correct(
            key.to_owned(),
            Some((meant.to_owned(), place.schema[key].clone())),
        );
        offer(
            place,
            repair,
            if keywords::constrains(meant) {
                Narrows
            } else {
                Keeps
            },
            format!("Rename {key} to {meant}"),
        )
    }

    /// The likely intent of a keyword whose value is invalid.
    pub fn correct(&self, place: &Place, keyword: &str, value: &Value) -> Offer {
        if value.is_boolean() && keyword.starts_with("exclusiveM") {
            return self.boolean_bound(place, keyword);
        }
        let words = || {
            std::iter::once(value)
                .chain(place.schema.list(keyword))
                .filter_map(Value::as_str)
        };
        let unique = |names: indexmap::IndexSet<&str>| {
            Some(Vec::from_iter(names))
                .filter(|names| !names.is_empty())
                .map(|names| json!(names))
        };
        let meant = match (keyword, value) {
            ("type", _) => {
                let names: indexmap::IndexSet<_> = words().filter_map(meant_type).collect();
                (!names.is_empty()).then(|| (keyword, type_keyword(&Vec::from_iter(names))))
            }
            ("required", _) => unique(words().collect()).map(|names| (keyword, names)),
            ("items", Value::Array(list)) if self.draft == Draft::Y2020 && !list.is_empty() => {
                Some(("prefixItems", value.clone()))
            }
            ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                let schemas =
                    named.iter().map(
                        |(name, schema)| match schema.as_str().and_then(meant_type) {
                            Some(kind) => (name.clone(), json!({ "type": kind })),
                            None if schema.is_object() || schema.is_boolean() => {
                                (name.clone(), schema.clone())
                            }
                            None => (name.clone(), json!({})),
                        },
                    );
                Some((keyword, schemas.collect()))
            }
            // A number or a boolean in quotes.
            (_, Value::String(text)) => text
                .parse::<Value>()
                .ok()
                .filter(|inner| inner.is_u64() || inner.is_boolean())
                .map(|inner| (keyword, inner)),
            _ => None,
        };
        let label = match &meant {
            Some((name, value)) => format!("Write {name}: {}", brief(value)),
            None => format!("Remove {keyword}"),
        };
        let repair = Repair::Correct(
            keyword.to_owned(),
            meant.map(|(name, value)| (name.to_owned(), value)),
        );
        let is_only_case =
            keyword == "type" && words().all(|word| TYPES.contains(&word.to_lowercase().as_str()));
        offer(
            place,
            repair,
            if keywords::constrains(keyword) && !is_only_case {
                Loosens
            } else {
                Keeps
            },
            label,
        )
    }

    /// Draft 4 and OpenAPI 3.0 write `"minimum": 0, "exclusiveMinimum": true`.
    pub fn boolean_bound(&self, place: &Place, keyword: &str) -> Offer {
        if self.draft == Draft::Four && place.schema[keyword] == true {
            // The draft that the schema names has no other way to say it.
            return self.describe(place, keyword);
        }
        offer(
            place,
            Repair::NumericBounds,
            Keeps,
            format!("Write {keyword} as a number"),
        )
    }

    /// For a required name that has no property. It may be a slip for one of the first `candidates`.
    pub fn declare(&self, place: &Place, name: &str, candidates: usize) -> Offer {
        let schema = place.schema;
        let names = schema
            .properties()
            .map(|(name, _)| name.as_str())
            .take(candidates);
        let meant = keywords::closest(name, names)
            .filter(|meant| schema.required().all(|other| other != *meant));
        let unrequire = Repair::Unrequire(name.to_owned(), meant.map(str::to_owned));
        match (meant, &schema["additionalProperties"]) {
            (Some(meant), _) => offer(
                place,
                unrequire,
                Reshapes,
                format!("Require {meant:?} in place of {name:?}"),
            ),
            (None, Value::Bool(false)) => offer(
                place,
                unrequire,
                Loosens,
                format!("Stop requiring {name:?}"),
            ),
            (None, other) => {
                let value = if other.is_object() {
                    other.clone()
                } else {
                    json!({})
                };
                let meaning = if other.is_object() && schema.has("patternProperties") {
                    Narrows
                } else {
                    Keeps
                };
                offer(
                    place,
                    Repair::Declare(name.to_owned(), value),
                    meaning,
                    format!("Add the property {name:?}"),
                )
            }
        }
    }
}

fn meant_type(word: &str) -> Option<&'static str> {
    match word.to_lowercase().as_str() {
        "str" | "text" => Some("string"),
        "int" | "long" => Some("integer"),
        "float" | "double" | "decimal" => Some("number"),
        "bool" => Some("boolean"),
        "list" => Some("array"),
        "dict" | "map" => Some("object"),
        word => keywords::closest(word, TYPES.into_iter()),
    }
}
