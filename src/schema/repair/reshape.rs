//! Edits to a single subschema.

use serde_json::{Map, Value, json};

use super::restore::{self, SHAPE, Shape};
use crate::schema::keywords::{self, Holds, Role};
use crate::schema::text::shorten;
use crate::schema::view::{SchemaView, type_keyword, type_name};

/// How the description of a string that holds JSON says so.
pub const JSON_TEXT: &str = "written as JSON text";
/// How much of a subschema is quoted in a description.
const QUOTED: usize = 400;

/// Adds a remark in brackets to the description.
pub fn remark(schema: &mut Value, text: &str) {
    schema["description"] = match schema.description().filter(|old| !old.is_empty()) {
        Some(old) => format!("{old} ({text})"),
        None => format!("({text})"),
    }
    .into();
}

/// Tells the model about a keyword that is no longer there.
pub fn remark_on(schema: &mut Value, keyword: &str, value: &Value) {
    let text = match value {
        Value::String(text) => text.clone(),
        _ if keywords::holds(keyword) == Holds::Data => value.to_string(),
        _ => shorten(&restore::unmarked(value).to_string(), QUOTED),
    };
    remark(schema, &format!("{keyword}: {text}"));
}

/// Removes the keywords that decide what is valid, and returns them with the first one's position.
pub fn take_constraints(schema: &mut Value, except: &str) -> (Map<String, Value>, usize) {
    let Value::Object(all) = std::mem::replace(schema, json!({})) else {
        return (Map::new(), 0);
    };
    let is_taken = |key: &str| key != except && (keywords::constrains(key) || key == SHAPE);
    let position = all
        .keys()
        .position(|key| is_taken(key))
        .unwrap_or(all.len());
    let (taken, kept): (Map<_, _>, Map<_, _>) = all.into_iter().partition(|(key, _)| is_taken(key));
    *schema = kept.into();
    (taken, position)
}

/// Inserts the members of `new` from `position` on, leaving alone those that exist.
pub fn put(schema: &mut Value, position: usize, new: Value) {
    if let (Value::Object(object), Value::Object(new)) = (schema, new) {
        for (key, value) in new.into_iter().rev() {
            if !object.contains_key(&key) {
                object.shift_insert(position.min(object.len()), key, value);
            }
        }
    }
}

/// One schema that accepts what any of `choices` does.
pub fn any_of(choices: impl IntoIterator<Item = Value>) -> Value {
    let mut seen = std::collections::HashSet::new();
    let mut choices: Vec<Value> = choices
        .into_iter()
        .filter(|choice| *choice != false && seen.insert(choice.to_string()))
        .collect();
    if choices.len() > 1 {
        json!({ "anyOf": choices })
    } else {
        choices.pop().unwrap_or(json!({}))
    }
}

pub fn describe(schema: &mut Value, keyword: &str) -> Option<()> {
    if matches!(keyword, "enum" | "const") && !schema.has("type") && schema.has(keyword) {
        put(
            schema,
            0,
            json!({ "type": type_keyword(&schema.implied_types()) }),
        );
    }
    let value = schema.as_object_mut()?.shift_remove(keyword)?;
    remark_on(schema, keyword, &value);
    match keyword {
        // Fields that appear only under a condition would be lost once the object is closed.
        "then" | "else" => adopt_properties(schema, [&value]),
        "dependencies" | "dependentSchemas" => adopt_properties(schema, super::children(&value)),
        // Draft 4's boolean is invalid without the bound that it qualifies.
        "minimum" if schema["exclusiveMinimum"].is_boolean() => {
            describe(schema, "exclusiveMinimum")?
        }
        "maximum" if schema["exclusiveMaximum"].is_boolean() => {
            describe(schema, "exclusiveMaximum")?
        }
        _ => {}
    }
    Some(())
}

/// Gives an open object the properties of `sources` that it lacks, as optional ones.
pub fn adopt_properties<'a>(schema: &mut Value, sources: impl IntoIterator<Item = &'a Value>) {
    if schema["additionalProperties"] == false || !schema["properties"].is_object() {
        return;
    }
    let mut found: indexmap::IndexMap<&String, Vec<Value>> = indexmap::IndexMap::new();
    for (name, field) in sources.into_iter().flat_map(|source| source.properties()) {
        found.entry(name).or_default().push(field.clone());
    }
    for (name, choices) in found {
        if !schema["properties"].has(name) {
            schema["properties"][name] = any_of(choices);
        }
    }
}

/// Adds `name`, which must not be there yet, to `required`. That is created after `properties` if need be.
pub fn require(object: &mut Value, name: &str) -> Option<()> {
    if !object.has("required") {
        let position = object
            .as_object()?
            .keys()
            .position(|key| key == "properties")?;
        put(object, position + 1, json!({ "required": [] }));
    }
    object["required"].as_array_mut()?.push(name.into());
    Some(())
}

/// Moves the constraints into the only branch of a new `anyOf`.
pub fn into_union(schema: &mut Value) {
    let (constraints, position) = take_constraints(schema, "");
    put(schema, position, json!({ "anyOf": [constraints] }));
}

pub fn allow_null(schema: &mut Value) {
    let has_any = |keywords: &[&str]| keywords.iter().any(|keyword| schema.has(keyword));
    let is_composite = has_any(&["$ref", "allOf", "oneOf", "const", "not", "if"]);
    if schema.has("type") && !schema.has_container_type() && !is_composite && !schema.has("anyOf") {
        let mut types = schema.types();
        if !types.contains(&"null") {
            types.push("null");
        }
        schema["type"] = type_keyword(&types);
        if let Some(Value::Array(values)) = schema.get_mut("enum")
            && !values.contains(&Value::Null)
        {
            values.push(Value::Null);
        }
        return;
    }
    if is_composite || has_any(&["type", "enum"]) || !schema["anyOf"].is_array() {
        into_union(schema);
    }
    if let Some(branches) = schema["anyOf"].as_array_mut() {
        branches.push(json!({ "type": "null" }));
    }
}

pub fn forbid_null(schema: &mut Value) {
    let mut types = schema.types();
    types.retain(|name| *name != "null");
    if !types.is_empty() {
        schema["type"] = type_keyword(&types);
    }
    for keyword in ["enum", "anyOf", "oneOf"] {
        let is_null =
            |item: &Value| item.is_null() || (keyword != "enum" && item["type"] == "null");
        if let Some(Value::Array(items)) = schema.get_mut(keyword)
            && !items.iter().all(is_null)
        {
            items.retain(|item| !is_null(item));
        }
    }
    let Some(object) = schema.as_object_mut() else {
        return;
    };
    if object.get("default").is_some_and(Value::is_null) {
        object.shift_remove("default");
    }
    if let Some([only @ Value::Object(branch)]) = object
        .get("anyOf")
        .and_then(Value::as_array)
        .map(Vec::as_slice)
        && branch
            .keys()
            .all(|key| !object.contains_key(key) || !keywords::constrains(key))
    {
        let (only, position) = (
            only.clone(),
            object.keys().position(|key| key == "anyOf").unwrap_or(0),
        );
        object.shift_remove("anyOf");
        put(schema, position, only);
    }
}

/// Leaves a schema that is no union, even in form.
pub fn single_type(schema: &mut Value) {
    // A lone branch only keeps annotations away from a `$ref`, so they cannot stay when it goes.
    if schema.list("anyOf").len() == 1 && schema["anyOf"][0].has("$ref") {
        *schema = schema["anyOf"][0].take();
    }
    forbid_null(schema);
}

pub fn split_types(schema: &mut Value) -> Option<()> {
    let branch = |kind: &str| {
        let mut branch = json!({ "type": kind });
        let family = if kind == "integer" { "number" } else { kind };
        for (key, value) in schema.as_object()? {
            match keywords::find(key).map(|keyword| keyword.role) {
                _ if key == "enum" => {
                    let is_whole =
                        |item: &Value| item.as_f64().is_some_and(|number| number.fract() == 0.0);
                    let fits = |item: &&Value| match kind {
                        "integer" => is_whole(item),
                        "number" => item.is_number(),
                        _ => type_name(item) == kind,
                    };
                    let values: Vec<&Value> = schema.list(key).iter().filter(fits).collect();
                    values.first()?;
                    if kind != "null" {
                        branch[key] = json!(values);
                    }
                }
                Some(Role::Only(only)) if only == family => branch[key] = value.clone(),
                _ if key == SHAPE && kind != "null" => branch[key] = value.clone(),
                _ => {}
            }
        }
        Some(branch)
    };
    let branches: Vec<Value> = schema.types().into_iter().filter_map(branch).collect();
    branches.first()?;
    let object = schema.as_object_mut()?;
    let is_moved = |key: &str| {
        matches!(key, "type" | "enum" | SHAPE)
            || keywords::find(key).is_some_and(|keyword| matches!(keyword.role, Role::Only(_)))
    };
    let position = object.keys().position(|key| is_moved(key))?;
    object.retain(|key, _| !is_moved(key));
    put(schema, position, any_of(branches));
    Some(())
}

/// `kind`, or `kind` and null if `old` was one type or null.
fn same_nullability(kind: &str, old: &Value) -> Value {
    let types = old.types();
    if types.len() == 2 && types.contains(&"null") {
        json!([kind, "null"])
    } else {
        kind.into()
    }
}

pub fn json_string(schema: &mut Value) {
    let (mut old, position) = take_constraints(schema, "");
    old.shift_remove(SHAPE);
    let old = restore::unmarked(&old.into());
    let (subject, shape) = if old["type"] == "object" {
        ("an object", Shape::JsonObject)
    } else {
        ("a value", Shape::Json)
    };
    let mut new = json!({ "type": same_nullability("string", &old), SHAPE: shape });
    let literals: Vec<String> = old
        .list("enum")
        .iter()
        .chain(old.get("const"))
        .map(Value::to_string)
        .collect();

    if !literals.is_empty() {
        new = json!({ "type": "string", "enum": literals, SHAPE: Shape::Json });
    }
    let is_free =
        |(key, value): (&String, &Value)| key == "type" || *value == true || *value == json!({});
    match literals.is_empty() && !old.as_object().into_iter().flatten().all(is_free) {
        true => remark(
            schema,
            &format!(
                "{subject} {JSON_TEXT}, fitting {}",
                shorten(&old.to_string(), QUOTED)
            ),
        ),
        false => remark(schema, &format!("{subject} {JSON_TEXT}")),
    }
    if let Some(default) = schema
        .get_mut("default")
        .filter(|default| !default.is_null())
    {
        *default = default.to_string().into();
    }
    put(schema, position, new);
}

pub fn pairs(schema: &mut Value) -> Option<()> {
    let (old, position) = take_constraints(schema, "");
    let old = Value::from(old);
    let patterns = old["patternProperties"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    let extra = old
        .get("additionalProperties")
        .filter(|extra| extra.is_object());
    let mut key = old
        .get("propertyNames")
        .filter(|names| names.is_object())
        .cloned()
        .unwrap_or(json!({}));
    if !key.has("$ref") {
        put(&mut key, 0, json!({ "type": "string" }));
    }
    if extra.is_none() && !patterns.is_empty() {
        put(
            &mut key,
            1,
            json!({ "pattern": Vec::from_iter(patterns.keys().map(String::as_str)).join("|") }),
        );
    }
    let value = any_of(patterns.values().chain(extra).cloned());
    let pair = json!({
        "type": "object",
        "properties": { "key": key, "value": value },
        "required": ["key", "value"],
        "additionalProperties": false,
    });
    let mut new =
        json!({ "type": same_nullability("array", &old), "items": pair, SHAPE: Shape::Pairs });
    for (keyword, value) in old.as_object()? {
        match keyword.as_str() {
            "minProperties" | "maxProperties" => {
                new[keyword.replace("Properties", "Items")] = value.clone()
            }
            "type"
            | "properties"
            | "patternProperties"
            | "additionalProperties"
            | "propertyNames" => {}
            _ => remark_on(schema, keyword, value),
        }
    }
    if let Some(default @ Value::Object(_)) = schema.get_mut("default") {
        *default = default
            .as_object()?
            .iter()
            .map(|(key, value)| json!({ "key": key, "value": value }))
            .collect();
    }
    put(schema, position, new);
    Some(())
}

pub fn flatten_tuple(schema: &mut Value) -> Option<()> {
    let members = schema.tuple().to_vec();
    let rest = schema.get(if schema.has("prefixItems") {
        "items"
    } else {
        "additionalItems"
    });
    let rest = rest.filter(|rest| rest.is_object()).cloned();
    let object = schema.as_object_mut()?;
    let is_tuple = |key: &str| matches!(key, "prefixItems" | "items" | "additionalItems");
    let position = object.keys().position(|key| is_tuple(key))?;
    object.retain(|key, _| !is_tuple(key));
    if members.len() > 1 {
        let order = members.iter().map(|member| {
            member
                .reference()
                .map_or_else(|| member.implied_types().join(" or "), str::to_owned)
        });
        remark(
            schema,
            &format!("in this order: {}", Vec::from_iter(order).join(", ")),
        );
    }
    put(
        schema,
        position,
        json!({ "items": any_of(members.into_iter().chain(rest)) }),
    );
    Some(())
}

pub fn list_keys(schema: &mut Value, names: &[String]) -> Option<()> {
    let values = schema
        .keyword("additionalProperties")
        .filter(|values| values.is_object())
        .cloned()
        .unwrap_or(json!({}));
    let object = schema.as_object_mut()?;
    let position = object.keys().position(|key| key == "propertyNames")?;
    object.shift_remove("propertyNames");
    if !object.contains_key("properties") {
        object.shift_insert(position, "properties".into(), json!({}));
    }
    let properties = object["properties"].as_object_mut()?;
    for name in names {
        properties.entry(name).or_insert_with(|| values.clone());
    }
    object.insert("additionalProperties".into(), false.into());
    Some(())
}
