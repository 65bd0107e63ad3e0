//! Maps an answer to an adapted schema back to the shape of the original.
//! Fixes leave markers on what they reshape, and these travel with a subschema through later fixes.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::schema::outline::{Outline, Place};
use crate::schema::view::{SchemaView, type_name};

/// Holds a [`Shape`].
pub const SHAPE: &str = "\0shape";
/// On a property whose null stands for its absence.
pub const ABSENT: &str = "\0absent";
/// Bounds the call stack where references chain.
const MAX_DEPTH: usize = 400;

#[derive(Serialize, Deserialize)]
pub enum Shape {
    Json,
    JsonObject,
    Pairs,
    Wrapper,
}

pub fn is_marker(key: &str) -> bool {
    key == SHAPE || key == ABSENT
}

pub fn unmarked(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(unmarked).collect(),
        Value::Object(members) => members
            .iter()
            .filter(|(key, _)| !is_marker(key))
            .map(|(key, value)| (key.clone(), unmarked(value)))
            .collect(),
        scalar => scalar.clone(),
    }
}

pub struct Restored {
    pub value: Value,
    /// Map keys that came in more than one pair. The last value counts.
    pub repeated_keys: Vec<String>,
}

pub fn restore(guide: &Value, answer: &Value) -> Restored {
    let outline = Outline::new(guide);
    let named = outline
        .places
        .iter()
        .enumerate()
        .filter(|(_, place)| place.keyword == "properties");
    let fields = named
        .filter_map(|(index, place)| Some(((place.parent?, place.name?), index)))
        .collect();
    let mut restorer = Restorer {
        outline: &outline,
        fields,
        fitting: HashMap::new(),
        repeated_keys: Vec::new(),
    };
    Restored {
        value: restorer.value(0, answer, 0),
        repeated_keys: restorer.repeated_keys,
    }
}

struct Restorer<'a> {
    outline: &'a Outline<'a>,
    fields: HashMap<(usize, &'a str), usize>,
    /// By place and by the address of a part of the answer, so that unions of unions stay cheap.
    fitting: HashMap<(usize, *const Value), bool>,
    repeated_keys: Vec<String>,
}

fn shape(place: &Place) -> Option<Shape> {
    Shape::deserialize(place.schema.get(SHAPE)?).ok()
}

impl Restorer<'_> {
    fn value(&mut self, index: usize, answer: &Value, depth: usize) -> Value {
        let outline = self.outline;
        let place = &outline.places[index];
        if depth > MAX_DEPTH {
            return answer.clone();
        }
        // Where a plain string and JSON text would both fit, the text is taken for JSON.
        let mut branches: Vec<usize> = outline.branches(index).collect();
        branches.sort_by_key(|branch| shape(outline.follow(&outline.places[*branch])).is_none());
        let branch = branches
            .into_iter()
            .find(|branch| self.fits(*branch, answer, depth + 1));
        let member = if place.schema.has("properties") {
            None
        } else {
            outline.child(index, "allOf")
        };
        if let Some(next) = place.target.or(branch).or(member) {
            return self.value(next, answer, depth + 1);
        }
        let restored = match answer {
            Value::Array(items) => (items.iter().enumerate())
                .map(|(position, item)| match self.item(index, position) {
                    Some(child) => self.value(child, item, depth + 1),
                    None => item.clone(),
                })
                .collect(),
            Value::Object(members) => (members.iter())
                .filter_map(|(name, member)| match self.field(index, name) {
                    Some(child) if member.is_null() && outline.places[child].schema.has(ABSENT) => {
                        None
                    }
                    Some(child) => Some((name.clone(), self.value(child, member, depth + 1))),
                    None => Some((name.clone(), member.clone())),
                })
                .collect(),
            scalar => scalar.clone(),
        };
        if let (Some(Shape::Pairs), Some(pairs)) = (shape(place), restored.as_array()) {
            let mut seen = HashSet::new();
            let keys = pairs.iter().filter_map(|pair| pair["key"].as_str());
            self.repeated_keys
                .extend(keys.filter(|key| !seen.insert(*key)).map(str::to_owned));
        }
        shape(place)
            .and_then(|shape| undo(&shape, &restored))
            .unwrap_or(restored)
    }

    fn field(&self, index: usize, name: &str) -> Option<usize> {
        self.fields
            .get(&(index, name))
            .copied()
            .or_else(|| self.outline.child(index, "additionalProperties"))
    }

    fn item(&self, index: usize, position: usize) -> Option<usize> {
        self.outline
            .children(index, "prefixItems")
            .nth(position)
            .or_else(|| self.outline.child(index, "items"))
    }

    /// Whether the answer has the form that a subschema describes, which is enough to choose a branch.
    fn fits(&mut self, index: usize, answer: &Value, depth: usize) -> bool {
        let key = (index, std::ptr::from_ref(answer));
        if let Some(known) = self.fitting.get(&key) {
            return *known;
        }
        self.fitting.insert(key, false);
        let outline = self.outline;
        let (place, depth) = (&outline.places[index], depth + 1);
        let (schema, types) = (place.schema, place.schema.types());
        let is_whole = answer.as_f64().is_some_and(|number| number.fract() == 0.0);
        let is_typed = |name: &&str| {
            *name == type_name(answer)
                || (*name == "number" && answer.is_number())
                || (*name == "integer" && is_whole)
        };
        let fits = depth <= MAX_DEPTH
            && *schema != false
            && (types.is_empty() || types.iter().any(is_typed))
            && (!schema.has("enum") || schema.list("enum").contains(answer))
            && schema.get("const").is_none_or(|only| only == answer)
            && (!answer.is_string()
                || shape(place).is_none_or(|shape| undo(&shape, answer).is_some()))
            && place
                .target
                .is_none_or(|target| self.fits(target, answer, depth))
            && (schema.branches().is_empty()
                || outline
                    .branches(index)
                    .any(|branch| self.fits(branch, answer, depth)))
            && match answer {
                Value::Array(items) => (items.iter().enumerate()).all(|(position, item)| {
                    self.item(index, position)
                        .is_none_or(|child| self.fits(child, item, depth))
                }),
                Value::Object(members) => {
                    schema.required().all(|name| members.contains_key(name))
                        && members.iter().all(|(name, member)| {
                            self.field(index, name)
                                .is_none_or(|child| self.fits(child, member, depth))
                        })
                }
                _ => true,
            };
        self.fitting.insert(key, fits);
        fits
    }
}

fn undo(shape: &Shape, value: &Value) -> Option<Value> {
    match shape {
        Shape::Json => value.as_str()?.parse().ok(),
        Shape::JsonObject => value.as_str()?.parse().ok().filter(Value::is_object),
        Shape::Wrapper => value.get("value").cloned(),
        Shape::Pairs => {
            let entry =
                |pair: &Value| Some((pair["key"].as_str()?.to_owned(), pair.get("value")?.clone()));
            value
                .as_array()?
                .iter()
                .map(entry)
                .collect::<Option<Map<_, _>>>()
                .map(Value::Object)
        }
    }
}
