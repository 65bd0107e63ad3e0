//! Joining subschemas that apply to one value.

use serde_json::{Value, json};

use crate::schema::view::type_keyword;

/// One value of `keyword` that demands both `a` and `b`, where there is such a value.
pub fn intersect(keyword: &str, a: &Value, b: &Value) -> Option<Value> {
    let both = |a: &Value, b: &Value| if a == b { a.clone() } else { json!({ "allOf": [a, b] }) };
    match (keyword, a, b) {
        ("properties" | "patternProperties", Value::Object(a), Value::Object(b)) => {
            let mut all = a.clone();
            for (name, schema) in b {
                all.insert(
                    name.clone(),
                    a.get(name).map_or_else(|| schema.clone(), |first| both(first, schema)),
                );
            }
            Some(all.into())
        }
        ("required", Value::Array(a), Value::Array(b)) => {
            let names: indexmap::IndexSet<&str> = a.iter().chain(b).filter_map(Value::as_str).collect();
            Some(names.into_iter().collect())
        }
        ("enum", Value::Array(a), Value::Array(b)) => {
            let shared: Vec<Value> = a.iter().filter(|value| b.contains(value)).cloned().collect();
            (!shared.is_empty()).then(|| shared.into())
        }
        ("type", ..) => {
            let (a, b) = (type_names(a), type_names(b));
            let allows = |side: &[&str], name: &str| {
                side.contains(&name) || (name == "integer" && side.contains(&"number"))
            };
            let shared: indexmap::IndexSet<&str> =
                a.iter().chain(&b).copied().filter(|name| allows(&a, name) && allows(&b, name)).collect();
            (!shared.is_empty()).then(|| type_keyword(&Vec::from_iter(shared)))
        }
        ("additionalProperties" | "items", Value::Bool(open), other)
        | ("additionalProperties" | "items", other, Value::Bool(open)) => {
            Some(if *open { other.clone() } else { false.into() })
        }
        ("additionalProperties" | "items", Value::Object(_), Value::Object(_)) => Some(both(a, b)),
        (_, Value::Number(x), Value::Number(y)) => {
            let keyword = keyword.to_lowercase();
            let is_lower = keyword.contains("min");
            (is_lower || keyword.contains("max"))
                .then(|| if (x.as_f64() > y.as_f64()) == is_lower { a } else { b }.clone())
        }
        _ => None,
    }
}

fn type_names(keyword: &Value) -> Vec<&str> {
    keyword.as_array().into_iter().flatten().chain([keyword]).filter_map(Value::as_str).collect()
}
