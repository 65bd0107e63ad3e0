//! What OpenAI's SDKs make of a class's schema before they send it in strict mode.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::outline::{Outline, Place};
use super::text::MAX_DEPTH;
use super::view::SchemaView;

#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::EnumString, strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Sdk {
    /// For Python.
    Openai,
    OpenaiNode,
}

/// How many `$ref`s may be inlined. A cycle of described references never ends, and the SDK fails on it.
const MAX_INLINED: usize = 10_000;

pub fn as_sent(schema: &Value, sdk: Sdk) -> Value {
    let mut sent = schema.clone();
    Rewriter {
        root: schema,
        sdk,
        inlined: 0,
    }
    .rewrite(&mut sent, 0);
    for pointer in tagged_unions(&sent, sdk).iter().rev() {
        if let Some(Value::Object(members)) = sent.pointer_mut(pointer)
            && let Some(branches) = members.shift_remove("oneOf")
        {
            members.insert("anyOf".into(), branches);
        }
    }
    sent
}

struct Rewriter<'a> {
    root: &'a Value,
    sdk: Sdk,
    inlined: usize,
}

impl Rewriter<'_> {
    fn rewrite(&mut self, schema: &mut Value, depth: usize) {
        let required = self.required(schema);
        let Some(members) = schema.as_object_mut() else {
            return;
        };
        if members.get("type").is_some_and(|kind| kind == "object") {
            members
                .entry("additionalProperties")
                .or_insert(false.into());
        }
        if let Some(required) = required {
            members.insert("required".into(), required);
        }
        for (keyword, held) in members.iter_mut() {
            let parts: Vec<&mut Value> = match (keyword.as_str(), held) {
                ("$defs" | "definitions" | "properties", Value::Object(named)) => {
                    named.values_mut().collect()
                }
                ("anyOf" | "allOf", Value::Array(listed)) => listed.iter_mut().collect(),
                ("oneOf", Value::Array(listed)) if self.sdk == Sdk::OpenaiNode => {
                    listed.iter_mut().collect()
                }
                ("items", items) => vec![items],
                _ => continue,
            };
            for part in parts {
                self.rewrite(part, depth + 2);
            }
        }
        if let Some([Value::Object(only)]) = members
            .get("allOf")
            .and_then(Value::as_array)
            .map(Vec::as_slice)
        {
            members.extend(only.clone());
            members.shift_remove("allOf");
        }
        if members.get("default") == Some(&Value::Null) {
            members.shift_remove("default");
        }
        let may_inline = self.sdk == Sdk::Openai
            && members.len() > 1
            && depth < MAX_DEPTH / 2
            && self.inlined < MAX_INLINED;
        let target = members.get("$ref").and_then(|address| {
            self.root
                .pointer(address.as_str()?.strip_prefix('#')?)?
                .as_object()
        });
        if may_inline && let Some(target) = target {
            self.inlined += 1;
            for (key, value) in target {
                members.entry(key).or_insert_with(|| value.clone());
            }
            members.shift_remove("$ref");
            self.rewrite(schema, depth + 1);
        }
    }

    /// The Node SDK throws on an optional field that is not nullable, so that one is left for lint to report.
    fn required(&self, schema: &Value) -> Option<Value> {
        let named: HashSet<&str> = schema.required().collect();
        let properties = schema.keyword("properties")?.as_object()?.iter();
        let required = properties.filter(|(name, field)| {
            self.sdk == Sdk::Openai || named.contains(name.as_str()) || field.is_nullable()
        });
        Some(required.map(|(name, _)| name.as_str()).collect())
    }
}

/// The pointers of each `oneOf` that the SDK knows to be a discriminated union.
fn tagged_unions(schema: &Value, sdk: Sdk) -> Vec<String> {
    let outline = Outline::new(schema);
    let mut pointers = Vec::new();
    // The Python SDK leaves every union alone in a schema that has anything else in it, such as a dict.
    let is_simple = |place: &Place| {
        place.schema.is_boolean()
            || matches!(
                place.keyword,
                "" | "$defs" | "properties" | "items" | "anyOf" | "oneOf"
            )
    };
    if sdk == Sdk::Openai && !outline.places.iter().all(is_simple) {
        return pointers;
    }
    for place in outline
        .places
        .iter()
        .filter(|place| place.schema.has("oneOf") && !place.schema.has("anyOf"))
    {
        let branches: Vec<&Value> = outline
            .children_of(place, "oneOf")
            .map(|branch| outline.follow(branch).schema)
            .collect();
        let tells_apart = |name: &str| {
            let tags: HashSet<&str> = branches
                .iter()
                .filter_map(|branch| branch["properties"][name]["const"].as_str())
                .collect();
            tags.len() == branches.len()
        };
        let is_tagged = match sdk {
            Sdk::Openai => {
                place.parent.is_some()
                    && place.schema["discriminator"]["propertyName"]
                        .as_str()
                        .is_some_and(tells_apart)
            }
            Sdk::OpenaiNode => branches
                .first()
                .is_some_and(|first| first.properties().any(|(name, _)| tells_apart(name))),
        };
        if is_tagged {
            pointers.push(place.pointer.clone());
        }
    }
    pointers
}
