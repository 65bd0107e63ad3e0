//! Chooses the fix for a fault, and works out what it does to the meaning. Nothing here edits.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::offer::Meaning::{self, Keeps, Loosens, Narrows, Reshapes};
use super::offer::{Offer, Repair};
use super::overlap;
use crate::schema::keywords::{self, Role, TYPES};
use crate::schema::outline::{Outline, Place};
use crate::schema::text::shorten;
use crate::schema::view::{Draft, SchemaView, type_keyword};

/// The most integers that a range is spelt out as.
const MAX_RANGE: f64 = 25.0;
const BOUNDS: &[&str] = &[
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
];

pub struct Planner<'a> {
    outline: &'a Outline<'a>,
    pub draft: Draft,
    /// The pointers of the subschemas that test a value rather than describe it.
    conditions: HashSet<&'a str>,
    /// By pointer. Every branch asks about its parent, so the answer is worked out once.
    combinations: RefCell<HashMap<String, Option<Offer>>>,
}

fn offer(place: &Place, repair: Repair, meaning: Meaning, label: impl Into<String>) -> Offer {
    Offer::new(&place.pointer, repair, meaning, label)
}

fn brief(value: &Value) -> String {
    shorten(&value.to_string().replace(',', ", "), 60)
}

impl<'a> Planner<'a> {
    pub fn new(outline: &'a Outline<'a>) -> Self {
        let mut conditions = HashSet::new();
        for place in &outline.places {
            let tests = matches!(
                place.keyword,
                "not" | "if" | "then" | "else" | "contains" | "propertyNames"
            ) || place.keyword.starts_with("dependen")
                || place.keyword.starts_with("unevaluated");
            if tests
                || place
                    .parent
                    .is_some_and(|parent| conditions.contains(&*outline.places[parent].pointer))
            {
                conditions.insert(place.pointer.as_str());
            }
        }
        Self {
            outline,
            draft: Draft::of(outline.places[0].schema),
            conditions,
            combinations: RefCell::default(),
        }
    }

    pub fn is_condition(&self, place: &Place) -> bool {
        self.conditions.contains(&*place.pointer)
    }

    pub fn is_disjoint(&self, place: &Place) -> bool {
        overlap::is_disjoint(self.outline, place)
    }

    /// What must happen before a subschema that is only one part of its value's description is reshaped.
    pub fn prepare(&self, place: &Place) -> Option<Offer> {
        let whole = place
            .parent
            .filter(|_| matches!(place.keyword, "allOf" | "anyOf" | "oneOf"));
        whole
            .and_then(|parent| self.prepare(&self.outline.places[parent]))
            .or_else(|| self.combine(place))
    }

    /// Joins the parts of a subschema that has several.
    pub(super) fn combine(&self, place: &Place) -> Option<Offer> {
        if !place.schema.is_compound() {
            return None;
        }
        self.combinations
            .borrow_mut()
            .entry(place.pointer.clone())
            .or_insert_with(|| self.combination(place))
            .clone()
    }

    fn combination(&self, place: &Place) -> Option<Offer> {
        let schema = place.schema;
        let beside = |keyword: &str| schema.constrains_beside(keyword);
        if schema.has("allOf") || (place.target.is_some() && beside("$ref")) {
            return Some(self.merge(place));
        }
        let union = ["anyOf", "oneOf"]
            .into_iter()
            .find(|keyword| schema.has(keyword))
            .filter(|union| beside(union))?;
        let branches = || {
            self.outline
                .children_of(place, union)
                .map(|branch| self.outline.follow(branch).schema)
        };
        let shapes = |branch: &Value| {
            ["properties", "allOf", "anyOf", "oneOf"]
                .iter()
                .any(|keyword| branch.has(keyword))
        };
        let has_fields = schema.properties().next().is_some();
        Some(
            if has_fields
                && !branches().any(|branch| {
                    shapes(branch) || branch.types().iter().any(|name| *name != "object")
                })
            {
                self.describe(place, union)
            } else if has_fields && place.parent.is_none() {
                offer(
                    place,
                    Repair::Fold,
                    Loosens,
                    format!("Add the properties of each {union} branch to the object"),
                )
            } else {
                let exact = self
                    .outline
                    .children_of(place, union)
                    .all(|branch| overlap::merges_exactly(self.outline, &[place, branch], union));
                let label = format!("Move the keywords beside {union} into its branches");
                offer(
                    place,
                    Repair::Distribute,
                    if exact { Keeps } else { Loosens },
                    label,
                )
            },
        )
    }

    fn merge(&self, place: &Place) -> Offer {
        let only_refers = |schema: &Value, keyword: &str| {
            schema.has(keyword) && !schema.constrains_beside(keyword)
        };
        let is_alias = place.parent.is_some()
            && only_refers(place.schema, "allOf")
            && matches!(place.schema.list("allOf"), [only] if only_refers(only, "$ref"));
        let meaning = if is_alias || overlap::merges_exactly(self.outline, &[place], "") {
            Keeps
        } else {
            Loosens
        };
        let label = if place.schema.has("allOf") {
            "Merge allOf into one schema"
        } else {
            "Inline the $ref"
        };
        offer(place, Repair::Merge, meaning, label)
    }

    pub fn set(&self, place: &Place, keyword: &str, value: Value, meaning: Meaning) -> Offer {
        let label = format!("Set {keyword} to {}", brief(&value));
        offer(
            place,
            Repair::Set(keyword.to_owned(), value),
            meaning,
            label,
        )
    }

    pub fn remove(&self, place: &Place, keyword: &str, meaning: Meaning) -> Offer {
        offer(
            place,
            Repair::Remove(keyword.to_owned()),
            meaning,
            format!("Remove {}", shorten(keyword, 60)),
        )
    }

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
        offer(
            place,
            repair,
            if keywords::constrains(keyword) {
                Loosens
            } else {
                Keeps
            },
            label,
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

    /// The best way to do without a keyword.
    pub fn without(&self, place: &Place, keyword: &str) -> Offer {
        let schema = place.schema;
        match keyword {
            "allOf" => self.merge(place),
            "oneOf" if schema.has("anyOf") => self.describe(place, keyword),
            "oneOf" => self.combine(place).unwrap_or_else(|| {
                offer(
                    place,
                    Repair::OneOfToAnyOf,
                    if self.is_disjoint(place) {
                        Keeps
                    } else {
                        Loosens
                    },
                    "Replace oneOf with anyOf",
                )
            }),
            "const" => {
                let values = json!([schema["const"]]);
                let is_exact = self.draft != Draft::Four && !schema.has("enum");
                let label = format!("Replace with enum {}", brief(&values));
                offer(
                    place,
                    Repair::Replace(&["const", "enum"], "enum", values),
                    if is_exact { Keeps } else { Narrows },
                    label,
                )
            }
            "prefixItems" => self.flatten_tuple(place),
            "additionalItems" if schema["items"].is_array() => self.flatten_tuple(place),
            "additionalItems" => self.remove(place, keyword, Keeps),
            "patternProperties" if schema.properties().next().is_none() => self.close(place),
            _ if BOUNDS.contains(&keyword) => match integers(schema) {
                Some(values) => {
                    let label = format!("Replace with enum {}", brief(&values));
                    offer(place, Repair::Replace(BOUNDS, "enum", values), Keeps, label)
                }
                None => self.describe(place, keyword),
            },
            _ => self.describe(place, keyword),
        }
    }

    /// Drops a keyword, telling the model about it unless it says nothing.
    pub fn describe(&self, place: &Place, keyword: &str) -> Offer {
        let (schema, value) = (place.schema, &place.schema[keyword]);
        let types = schema.types();
        let is_idle = match keywords::find(keyword).map(|known| known.role) {
            _ if matches!(keyword, "minLength" | "minItems" | "minProperties") && *value == 0 => {
                true
            }
            _ if matches!(
                keyword,
                "uniqueItems" | "exclusiveMinimum" | "exclusiveMaximum"
            ) && *value == false =>
            {
                true
            }
            Some(Role::Only(kind)) if keyword != "format" => {
                !types.is_empty()
                    && !types
                        .iter()
                        .any(|name| *name == kind || (*name, kind) == ("integer", "number"))
            }
            _ => false,
        };
        let meaning = match keyword {
            _ if is_idle => return self.remove(place, keyword, Keeps),
            "patternProperties" if schema["additionalProperties"] == false => Narrows,
            _ if keywords::constrains(keyword) => Loosens,
            _ => Keeps,
        };
        offer(
            place,
            Repair::Describe(keyword.to_owned()),
            meaning,
            format!("Move {keyword} into the description"),
        )
    }

    pub fn json_string(&self, place: &Place) -> Offer {
        offer(
            place,
            Repair::JsonString,
            Reshapes,
            "Replace with a string that holds JSON",
        )
    }

    pub fn flatten_tuple(&self, place: &Place) -> Offer {
        offer(
            place,
            Repair::FlattenTuple,
            Loosens,
            "Let each item be any of the tuple's types",
        )
    }

    pub fn split_types(&self, place: &Place) -> Offer {
        self.combine(place).unwrap_or_else(|| {
            offer(
                place,
                Repair::SplitTypes,
                Keeps,
                "Give each type its own anyOf branch",
            )
        })
    }

    pub fn add_items(&self, place: &Place) -> Offer {
        self.prepare(place)
            .unwrap_or_else(|| match place.schema.has("prefixItems") {
                true => self.flatten_tuple(place),
                false => self.set(place, "items", json!({}), Keeps),
            })
    }

    pub fn add_type(&self, place: &Place) -> Option<Offer> {
        let (schema, types) = (place.schema, place.schema.implied_types());
        let is_literal = schema.has("enum") || schema.has("const");
        self.prepare(place)
            .or_else(|| match (schema.as_bool(), place.keyword) {
                (Some(false), "properties") => Some(offer(
                    place,
                    Repair::RemoveProperty,
                    Loosens,
                    "Remove the forbidden property",
                )),
                (Some(false), "items") => {
                    let array = &self.outline.places[place.parent?];
                    array
                        .schema
                        .has("prefixItems")
                        .then(|| self.flatten_tuple(array))
                }
                (Some(false), _) => None,
                _ if types.is_empty()
                    || (is_literal && (types.contains(&"object") || types.contains(&"array"))) =>
                {
                    Some(self.json_string(place))
                }
                _ => {
                    let is_exact = schema.has("enum") || (is_literal && self.draft != Draft::Four);
                    Some(self.set(
                        place,
                        "type",
                        type_keyword(&types),
                        if is_exact { Keeps } else { Narrows },
                    ))
                }
            })
    }

    /// For an object whose keys are not all listed. One with no properties is never just closed.
    pub fn close(&self, place: &Place) -> Offer {
        let schema = place.schema;
        let has_patterns = schema["patternProperties"]
            .as_object()
            .is_some_and(|patterns| !patterns.is_empty());
        if let Some(first) = self.prepare(place) {
            first
        } else if schema.properties().next().is_some() {
            self.set(place, "additionalProperties", false.into(), Narrows)
        } else if schema
            .types()
            .iter()
            .any(|name| !matches!(*name, "object" | "null"))
        {
            self.split_types(place)
        } else if has_patterns || schema["additionalProperties"].constrains_beside("") {
            offer(
                place,
                Repair::Pairs,
                Reshapes,
                "Replace the map with a list of key and value pairs",
            )
        } else {
            self.json_string(place)
        }
    }

    pub fn require(&self, field: &Place, may_add_null: bool) -> Offer {
        let has_default = field
            .schema
            .keyword("default")
            .is_some_and(|default| !default.is_null());
        if *field.schema == false {
            offer(
                field,
                Repair::RemoveProperty,
                Loosens,
                "Remove the forbidden property",
            )
        } else if may_add_null && !has_default && !self.outline.follow(field).schema.is_nullable() {
            offer(
                field,
                Repair::Require { nullable: true },
                Reshapes,
                "Make it required and nullable",
            )
        } else {
            offer(
                field,
                Repair::Require { nullable: false },
                Narrows,
                "Make it required",
            )
        }
    }

    pub fn allow_null(&self, place: &Place) -> Offer {
        offer(
            place,
            Repair::AllowNull,
            Loosens,
            "Allow null through the type",
        )
    }

    pub fn single_type(&self, field: &Place) -> Offer {
        let schema = field.schema;
        let choices = schema
            .types()
            .iter()
            .filter(|name| **name != "null")
            .count()
            + schema
                .list("anyOf")
                .iter()
                .filter(|branch| branch["type"] != "null")
                .count();
        if choices == 1 {
            offer(field, Repair::ForbidNull, Narrows, "Stop allowing null")
        } else {
            self.json_string(field)
        }
    }

    pub fn isolate_ref(&self, place: &Place) -> Offer {
        match place.parent.is_none() && place.target.is_some() {
            true => self.merge(place),
            false => offer(
                place,
                Repair::IsolateRef,
                Keeps,
                "Put the $ref in an anyOf of its own",
            ),
        }
    }

    pub fn object_root(&self) -> Offer {
        let root = &self.outline.places[0];
        let schema = root.schema;
        self.combine(root).unwrap_or_else(|| {
            match schema.is_object_schema() && schema.has("properties") && !schema.has("enum") {
                true => self.set(root, "type", "object".into(), Narrows),
                false
                    if root.target.is_some()
                        && self.outline.follow(root).schema.is_object_schema() =>
                {
                    self.merge(root)
                }
                false => offer(
                    root,
                    Repair::WrapRoot,
                    Reshapes,
                    "Wrap the root in an object",
                ),
            }
        })
    }

    pub fn extract(&self, place: &Place) -> Offer {
        offer(
            place,
            Repair::Extract,
            Keeps,
            "Move it into the top-level definitions",
        )
    }

    pub fn prune(&self) -> Option<Offer> {
        let reachable = self.outline.reachable();
        let places = &self.outline.places;
        let is_unused = |child: &usize| places[*child].is_definition() && !reachable[*child];
        let any_unused = places[0].children.iter().any(is_unused);
        any_unused.then(|| {
            offer(
                &places[0],
                Repair::Prune,
                Keeps,
                "Remove the definitions that nothing uses",
            )
        })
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

/// The values of an integer schema whose bounds leave only a few.
fn integers(schema: &Value) -> Option<Value> {
    let mut types = schema.types();
    let is_nullable = types.contains(&"null");
    types.retain(|name| *name != "null");
    let (low, high) = schema.integer_bounds();
    let (low, high) = (low?, high?);
    let step = schema
        .keyword("multipleOf")
        .map_or(Some(1), Value::as_u64)
        .filter(|step| *step > 0)? as f64;
    let is_small = (high - low) / step < MAX_RANGE && low.abs().max(high.abs()) < 1e15;
    if types != ["integer"] || schema.has("enum") || schema.has("const") || !is_small {
        return None;
    }
    let multiples = (low / step).ceil() as i64..=(high / step).floor() as i64;
    let values: Vec<Value> = multiples
        .map(|multiple| json!(multiple * step as i64))
        .collect();
    (!values.is_empty()).then(|| {
        values
            .into_iter()
            .chain(is_nullable.then_some(Value::Null))
            .collect()
    })
}
