//! The older form of OpenAPI 3.0 and of Gemini's `responseSchema`, to JSON Schema and back.

use serde_json::{Map, Value, json};

use super::keywords::TYPES;
use super::outline::Outline;
use super::view::{SchemaView, type_keyword};

const BOUNDS: [(&str, &str); 2] = [
    ("minimum", "exclusiveMinimum"),
    ("maximum", "exclusiveMaximum"),
];
/// Gemini's API writes 64-bit integers as strings.
const COUNTS: [&str; 6] = [
    "minItems",
    "maxItems",
    "minLength",
    "maxLength",
    "minProperties",
    "maxProperties",
];

/// Calls `change` on each subschema that is an object, the innermost first.
fn change_each(schema: &mut Value, change: impl Fn(&mut Map<String, Value>)) {
    let pointers: Vec<String> = Outline::new(schema)
        .places
        .into_iter()
        .map(|place| place.pointer)
        .collect();
    for pointer in pointers.iter().rev() {
        if let Some(Value::Object(members)) = schema.pointer_mut(pointer) {
            change(members);
        }
    }
}

pub fn to_json_schema(schema: &mut Value) {
    change_each(schema, |members| {
        if let Some(Value::String(name)) = members.get_mut("type")
            && TYPES.contains(&name.to_lowercase().as_str())
        {
            name.make_ascii_lowercase();
        }
        for key in COUNTS {
            if let Some(count) = members
                .get(key)
                .and_then(|count| count.as_str()?.parse::<u64>().ok())
            {
                members[key] = count.into();
            }
        }
        numeric_bounds(members);
        if members.shift_remove("nullable") == Some(Value::Bool(true)) {
            admit_null(members);
        }
    });
}

/// It leaves every subschema where it is, if it can, so that findings still point into the text.
fn admit_null(members: &mut Map<String, Value>) {
    if let Some(Value::Array(values)) = members.get_mut("enum")
        && !values.contains(&Value::Null)
    {
        values.push(Value::Null);
    }
    let only_null = json!({"type": "null"});
    if let Some(kind @ Value::String(_)) = members.get_mut("type")
        && *kind != "null"
    {
        *kind = json!([kind, "null"]);
    }
    for union in ["anyOf", "oneOf"] {
        if let Some(Value::Array(branches)) = members.get_mut(union) {
            branches.push(only_null.clone());
        }
    }
    for keyword in ["$ref", "allOf"] {
        if !members.contains_key("anyOf")
            && let Some(held) = members.shift_remove(keyword)
        {
            members.insert("anyOf".into(), json!([{keyword: held}, only_null]));
        }
    }
}

pub(super) fn numeric_bounds(members: &mut Map<String, Value>) {
    for (inclusive, exclusive) in BOUNDS {
        let Some(is_exclusive) = members.get(exclusive).and_then(Value::as_bool) else {
            continue;
        };
        let bound = if is_exclusive {
            members.shift_remove(inclusive)
        } else {
            None
        };
        match bound {
            Some(bound) => members.insert(exclusive.into(), bound),
            None => members.shift_remove(exclusive),
        };
    }
}

pub fn to_openapi_3_0(schema: &mut Value) {
    change_each(schema, |members| {
        let mut is_nullable = false;
        if let Some(Value::Array(names)) = members.get("type") {
            let others: Vec<&str> = names
                .iter()
                .filter_map(Value::as_str)
                .filter(|name| *name != "null")
                .collect();
            is_nullable = others.len() < names.len();
            members["type"] = type_keyword(&others);
        }
        for union in ["anyOf", "oneOf"] {
            if let Some(Value::Array(branches)) = members.get_mut(union) {
                let count = branches.len();
                branches.retain(|branch| branch.types() != ["null"]);
                is_nullable |= branches.len() < count;
            }
        }
        if is_nullable {
            members.insert("nullable".into(), true.into());
        }
        if let Some(only) = members.shift_remove("const") {
            members.insert("enum".into(), json!([only]));
        }
        for (inclusive, exclusive) in BOUNDS {
            if let Some(bound @ Value::Number(_)) = members.get(exclusive).cloned() {
                members.insert(inclusive.into(), bound);
                members[exclusive] = true.into();
            }
        }
    });
}
