//! Joining subschemas that apply to one value.

use std::collections::{HashSet, VecDeque};

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use super::definitions::{DOCUMENT_KEYWORDS, detached};
use super::reshape::{adopt_properties, describe, put, remark_on, take_constraints};
use super::{Fixer, size};
use crate::schema::keywords;
use crate::schema::pointer::{is_within, join};
use crate::schema::view::{SchemaView, type_keyword};

/// These hold lists that merging only adds to, so they never clash.
pub const ADDITIVE: [&str; 3] = ["properties", "patternProperties", "required"];

fn both(a: &Value, b: &Value) -> Value {
    if a == b {
        a.clone()
    } else {
        json!({ "allOf": [a, b] })
    }
}

/// One value of `keyword` that demands both `a` and `b`, where there is such a value.
pub fn intersect(keyword: &str, a: &Value, b: &Value) -> Option<Value> {
    match (keyword, a, b) {
        ("enum", Value::Array(a), Value::Array(b)) => {
            let shared: Vec<Value> = a
                .iter()
                .filter(|value| b.contains(value))
                .cloned()
                .collect();
            (!shared.is_empty()).then(|| shared.into())
        }
        ("type", ..) => {
            let (a, b) = (type_names(a), type_names(b));
            let allows = |side: &[&str], name: &str| {
                side.contains(&name) || (name == "integer" && side.contains(&"number"))
            };
            let shared: indexmap::IndexSet<&str> = a
                .iter()
                .chain(&b)
                .copied()
                .filter(|name| allows(&a, name) && allows(&b, name))
                .collect();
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
            (is_lower || keyword.contains("max")).then(|| {
                if (x.as_f64() > y.as_f64()) == is_lower {
                    a
                } else {
                    b
                }
                .clone()
            })
        }
        _ => None,
    }
}

fn type_names(keyword: &Value) -> Vec<&str> {
    keyword
        .as_array()
        .into_iter()
        .flatten()
        .chain([keyword])
        .filter_map(Value::as_str)
        .collect()
}

impl Fixer {
    /// Replaces the subschema at `at` with one that has no `allOf`, and no constraint beside a `$ref`.
    pub(super) fn merge(&mut self, at: &str) -> Option<()> {
        let merged = self.merged(at, self.root.pointer(at)?.clone())?;
        *self.root.pointer_mut(at)? = merged;
        Some(())
    }

    /// Moves the constraints that stand beside a union into each of its branches.
    pub(super) fn distribute(&mut self, at: &str) -> Option<()> {
        let mut schema = self.root.pointer(at)?.clone();
        let union = if schema.has("anyOf") {
            "anyOf"
        } else {
            "oneOf"
        };
        let shared = Value::from(take_constraints(&mut schema, union).0);
        let mut branches = Vec::new();
        for branch in schema.list(union) {
            let own = self.target(branch).map_or(branch, |(_, target)| target);
            let is_impossible = shared.has("type")
                && own.has("type")
                && intersect("type", &shared["type"], &own["type"]).is_none();
            if !is_impossible {
                self.growth = self.growth.checked_sub(size(&shared))?;
                branches.push(self.merged(&join(at, union), json!({ "allOf": [shared, branch] }))?);
            }
        }
        schema[union] = if branches.is_empty() {
            json!([shared])
        } else {
            branches.into()
        };
        *self.root.pointer_mut(at)? = schema;
        Some(())
    }

    /// Drops an object's union, and gives the object the properties of all its branches.
    pub(super) fn fold(&mut self, at: &str) -> Option<()> {
        let mut schema = self.root.pointer(at)?.clone();
        let (mut waiting, mut branches) = (VecDeque::from(schema.branches().to_vec()), Vec::new());
        while let Some(branch) = waiting.pop_front() {
            let branch = self.merged(at, branch)?;
            waiting.extend(branch.branches().iter().cloned());
            branches.push(branch);
        }
        adopt_properties(&mut schema, &branches);
        let union = if schema.has("anyOf") {
            "anyOf"
        } else {
            "oneOf"
        };
        describe(&mut schema, union)?;
        *self.root.pointer_mut(at)? = schema;
        Some(())
    }

    fn target(&self, schema: &Value) -> Option<(String, &Value)> {
        let path = percent_decode_str(schema.reference()?.strip_prefix('#')?)
            .decode_utf8()
            .ok()?;
        self.root
            .pointer(&path)
            .map(|target| (path.into_owned(), target))
    }

    /// `schema` with its `allOf` members and `$ref` targets merged in, to stand at `at`.
    fn merged(&mut self, at: &str, schema: Value) -> Option<Value> {
        let Value::Object(own) = schema else {
            return Some(schema);
        };
        let mut merger = Merger::default();
        let mut references = merger.absorb(own, true);
        let mut seen = HashSet::new();
        while let Some(reference) = references.pop_front() {
            let Some((path, target)) = self.target(&json!({ "$ref": reference })) else {
                merger.add("$ref".to_owned(), reference, false);
                continue;
            };
            let repeats = |(key, value): (&String, &Value)| {
                !keywords::constrains(key) || target.get(key) == Some(value)
            };
            let is_alias = seen.is_empty()
                && references.is_empty()
                && !at.is_empty()
                && merger.members.iter().all(repeats);
            // A target that encloses this place would bring the place back, for ever.
            if is_alias || (is_within(at, &path) && !at.is_empty()) {
                let mut schema = merger.finish();
                let (dropped, position) = take_constraints(&mut schema, "");
                if !is_alias {
                    for (key, value) in &dropped {
                        remark_on(&mut schema, key, value);
                    }
                }
                put(&mut schema, position, json!({ "$ref": reference }));
                return Some(schema);
            }
            if seen.insert(path) {
                let members = detached(target).as_object().cloned().unwrap_or_default();
                self.growth = self
                    .growth
                    .checked_sub(members.values().map(size).sum::<usize>() + 1)?;
                references.extend(merger.absorb(members, false));
            }
        }
        Some(merger.finish())
    }
}

#[derive(Default)]
struct Merger {
    members: Map<String, Value>,
    /// Constraints that could not be joined with an earlier one.
    clashes: Vec<(String, Value)>,
}

impl Merger {
    /// Adds the keywords of a subschema and of its `allOf` members, and returns their `$ref`s.
    fn absorb(&mut self, schema: Map<String, Value>, is_own: bool) -> VecDeque<Value> {
        let mut references = VecDeque::new();
        for (key, value) in schema {
            match (key.as_str(), value) {
                ("$ref", reference) => references.push_back(reference),
                ("allOf", Value::Array(members)) => {
                    for member in members {
                        if let Value::Object(member) = member {
                            references.extend(self.absorb(member, false));
                        }
                    }
                }
                (key, _) if !is_own && DOCUMENT_KEYWORDS.contains(&key) => {}
                (_, value) => self.add(key, value, is_own),
            }
        }
        references
    }

    fn add(&mut self, key: String, value: Value, is_own: bool) {
        match (self.members.get_mut(&key), value) {
            (None, value) => {
                self.members.insert(key, value);
            }
            (Some(Value::Array(names)), Value::Array(more)) if key == "required" => {
                names.extend(more)
            }
            (Some(Value::Object(named)), Value::Object(more))
                if ADDITIVE.contains(&key.as_str()) =>
            {
                for (name, schema) in more {
                    named
                        .entry(name)
                        .and_modify(|first| *first = both(first, &schema))
                        .or_insert(schema);
                }
            }
            (Some(earlier), value) if *earlier != value && keywords::constrains(&key) => {
                match intersect(&key, earlier, &value) {
                    Some(both) => *earlier = both,
                    None => self.clashes.push((key, value)),
                }
            }
            (Some(earlier), value) if is_own => *earlier = value,
            _ => {}
        }
    }

    fn finish(self) -> Value {
        let mut schema = Value::from(self.members);
        if schema["required"].is_array() {
            schema["required"] = indexmap::IndexSet::<&str>::from_iter(schema.required())
                .into_iter()
                .collect();
        }
        for (key, value) in &self.clashes {
            remark_on(&mut schema, key, value);
        }
        schema
    }
}
