//! Cautious proofs about subschemas that apply to one value. "No" may only mean "cannot tell".

use std::collections::HashMap;

use serde_json::Value;

use super::merge::{ADDITIVE, intersect};
use crate::schema::outline::{Outline, Place};
use crate::schema::view::{Draft, SchemaView};
use crate::schema::{keywords, pointer};

/// Proofs compare every pair, so they give up beyond this many subschemas.
const MAX_PARTS: usize = 48;

/// Whether no value fits two branches of the `oneOf`.
pub fn is_disjoint(outline: &Outline, place: &Place) -> bool {
    let branches: Vec<&Place> = outline
        .children_of(place, "oneOf")
        .map(|branch| outline.follow(branch))
        .collect();
    let has_const = Draft::of(outline.places[0].schema) != Draft::Four;
    let apart = |a: &Place, b: &Place| {
        let tagged = || {
            let mut tags = outline.children_of(a, "properties").filter(|tag| {
                [a, b]
                    .iter()
                    .all(|side| side.schema.required().any(|name| Some(name) == tag.name))
            });
            tags.any(|tag| {
                let other = outline
                    .children_of(b, "properties")
                    .find(|other| other.name == tag.name);
                other.is_some_and(|other| {
                    differ(
                        outline.follow(tag).schema,
                        outline.follow(other).schema,
                        has_const,
                    )
                })
            })
        };
        differ(a.schema, b.schema, has_const)
            || (a.schema["type"] == "object" && b.schema["type"] == "object" && tagged())
    };
    branches.len() <= MAX_PARTS
        && branches
            .iter()
            .enumerate()
            .all(|(i, a)| branches[..i].iter().all(|b| apart(a, b)))
}

/// Whether the types, or the listed values, have nothing in common.
fn differ(a: &Value, b: &Value, has_const: bool) -> bool {
    let kinds = |schema: &Value| {
        schema
            .types()
            .iter()
            .map(|name| name.replace("integer", "number"))
            .collect::<Vec<_>>()
    };
    let literals = |schema: &Value| {
        let constant = if has_const { schema.get("const") } else { None };
        let all = schema.list("enum").iter().chain(constant);
        all.map(|value| {
            value
                .as_f64()
                .map_or_else(|| value.to_string(), |number| number.to_string())
        })
        .collect::<Vec<_>>()
    };
    let apart = |a: Vec<String>, b: Vec<String>| {
        !a.is_empty() && !b.is_empty() && a.iter().all(|item| !b.contains(item))
    };
    !a.has("$ref")
        && !b.has("$ref")
        && (apart(kinds(a), kinds(b)) || apart(literals(a), literals(b)))
}

/// Whether merging `starts`, their `allOf` members and their `$ref` targets loses nothing.
/// The keyword `except` of the first is left out.
pub fn merges_exactly(outline: &Outline, starts: &[&Place], except: &str) -> bool {
    let hides_siblings = Draft::of(outline.places[0].schema) < Draft::Y2019;
    let mut parts = starts.to_vec();
    let mut seen: HashMap<&str, &Value> = HashMap::new();
    let mut index = 0;
    while let Some(part) = parts.get(index).copied() {
        let target = part.target.map(|target| &outline.places[target]);
        let encloses =
            target.is_some_and(|target| pointer::is_within(&starts[0].pointer, &target.pointer));
        parts.extend(outline.children_of(part, "allOf").chain(target));
        if parts.len() > MAX_PARTS
            || encloses
            || *part.schema == false
            || part.schema.has("$ref") != target.is_some()
        {
            return false;
        }
        for (key, value) in part.schema.as_object().into_iter().flatten() {
            if !keywords::constrains(key) || key == "$ref" || (index == 0 && key == except) {
                continue;
            }
            let earlier = seen.insert(key, value).filter(|earlier| *earlier != value);
            let clashes = earlier.is_some_and(|earlier| {
                key != "allOf"
                    && !ADDITIVE.contains(&key.as_str())
                    && intersect(key, earlier, value).is_none()
            });
            if clashes || key.starts_with("unevaluated") || (hides_siblings && target.is_some()) {
                return false;
            }
        }
        index += 1;
    }
    // These keywords read their neighbours, so they mean something else once the neighbours change.
    const GROUPS: [(&str, &[&str]); 7] = [
        ("additionalProperties", &["properties", "patternProperties"]),
        ("items", &["prefixItems"]),
        ("additionalItems", &["items"]),
        ("if", &["then", "else"]),
        ("then", &["if"]),
        ("else", &["if"]),
        ("contains", &["minContains", "maxContains"]),
    ];
    GROUPS.iter().all(|(reader, read)| {
        let mut readers = parts
            .iter()
            .filter(|part| part.schema.get(reader).is_some_and(|value| *value != true));
        readers.all(|part| {
            parts.iter().all(|other| {
                read.iter()
                    .all(|key| covers(part.schema.get(key), other.schema.get(key), key))
            })
        })
    })
}

fn covers(own: Option<&Value>, other: Option<&Value>, keyword: &str) -> bool {
    match (own, other) {
        (_, None) => true,
        (Some(own), Some(Value::Object(named))) if keyword.ends_with("roperties") => {
            named.keys().all(|name| own.has(name))
        }
        _ => own == other,
    }
}
