//! What a schema seems to demand and validation does not check, to be said beside each verdict.

use serde_json::Value;

use super::Unchecked;
use crate::schema::keywords::{self, FORMATS, TYPES};
use crate::schema::outline::{Outline, Place};
use crate::schema::pointer;
use crate::schema::text::shorten;
use crate::schema::view::{Draft, SchemaView};

const MAX_WARNINGS: usize = 10;

pub fn unenforced(schema: &Value) -> Vec<String> {
    let outline = Outline::new(schema);
    let reachable = outline.reachable();
    let mut warnings = Vec::new();
    for (place, _) in outline
        .places
        .iter()
        .zip(reachable)
        .filter(|(_, reachable)| *reachable)
    {
        for (key, value) in place.schema.as_object().into_iter().flatten() {
            if let Some(why) = why_unchecked(place, key, value, schema) {
                warnings.push(format!(
                    "{} was not checked: {why}.",
                    pointer::join(&place.pointer, &shorten(key, 60))
                ));
            }
        }
    }
    if warnings.len() > MAX_WARNINGS {
        let more = warnings.drain(MAX_WARNINGS..).count();
        warnings.push(format!("{more} more keywords were not checked."));
    }
    let constrains = |members: &serde_json::Map<String, Value>| {
        members.keys().any(|key| keywords::constrains(key))
    };
    if *schema == true
        || schema
            .as_object()
            .is_some_and(|members| !constrains(members))
    {
        warnings.push("The schema has no constraint, so any JSON fits it.".into());
    }
    warnings
}

/// Refuses a schema that has content, none of which constrains. `{}` says so on purpose, and this does not.
pub fn check_is_meant(schema: &Value) -> Result<(), Unchecked> {
    let keys = || {
        schema
            .as_object()
            .into_iter()
            .flat_map(|members| members.keys())
    };
    if keys()
        .any(|key| keywords::constrains(key) && !matches!(key.as_str(), "$defs" | "definitions"))
    {
        return Ok(());
    }
    let is_content = |key: &&String| match key.as_str() {
        "$defs" | "definitions" => true,
        key => keywords::find(key).is_none() && !key.starts_with("x-"),
    };
    match keys().find(is_content) {
        Some(key) => Err(Unchecked::NoConstraint(shorten(key, 60))),
        None => Ok(()),
    }
}

fn why_unchecked(place: &Place, key: &str, value: &Value, root: &Value) -> Option<String> {
    let draft = Draft::of(root);
    if keywords::find(key).is_none() {
        if key == "nullable" && *value == true && !place.schema.is_nullable() {
            return Some(
                "it belongs to OpenAPI 3.0, and JSON Schema allows null through type".into(),
            );
        }
        if value["type"]
            .as_str()
            .is_some_and(|name| TYPES.contains(&name))
            && !place.schema.has("properties")
            && !key.starts_with("x-")
        {
            return Some("it is not a keyword, and may belong under properties".into());
        }
        let meant = keywords::misspelling_of(key).filter(|meant| keywords::constrains(meant))?;
        return Some(format!(
            "it is not a keyword, and may be a slip for {meant}"
        ));
    }
    if !keywords::constrains(key) {
        return None;
    }
    if draft <= Draft::Seven && key != "$ref" && place.schema.has("$ref") {
        return Some("this schema's draft ignores whatever stands beside a $ref".into());
    }
    if !is_in_draft(key, root) {
        return Some("this schema's draft does not have that keyword".into());
    }
    if key != "format" {
        return None;
    }
    let format = value.as_str()?;
    let is_known = jsonschema::options().is_known_format(jsonschema::Draft::Draft202012, format);
    // OpenAPI's formats for numbers describe storage, and no draft checks the format of a number.
    if is_known || !place.schema.implied_types().contains(&"string") {
        return None;
    }
    let hint = keywords::closest(format, FORMATS.into_iter())
        .map(|meant| format!(", and may be a slip for {meant}"));
    Some(format!(
        "{:?} is not a format of JSON Schema{}",
        shorten(format, 60),
        hint.unwrap_or_default()
    ))
}

fn is_in_draft(keyword: &str, root: &Value) -> bool {
    let draft = Draft::of(root);
    match keyword {
        "prefixItems" | "$dynamicRef" => draft == Draft::Y2020,
        "additionalItems" => draft < Draft::Y2020,
        "dependentRequired"
        | "dependentSchemas"
        | "unevaluatedItems"
        | "unevaluatedProperties"
        | "minContains"
        | "maxContains" => draft >= Draft::Y2019,
        "const" | "contains" | "propertyNames" => draft > Draft::Four,
        "if" | "then" | "else" => {
            draft > Draft::Four
                && !root["$schema"]
                    .as_str()
                    .is_some_and(|name| name.contains("draft-06"))
        }
        _ => true,
    }
}
