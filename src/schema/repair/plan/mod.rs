//! Chooses the fix for a fault, and works out what it does to the meaning. Nothing here edits.

mod mistakes;
mod objects;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::offer::Meaning::{self, Keeps, Loosens, Narrows, Reshapes};
use super::offer::{Offer, Repair};
use super::overlap;
use crate::schema::keywords::{self, Role};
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
        let whole = match place.keyword {
            "allOf" | "anyOf" | "oneOf" => place.parent,
            _ => None,
        };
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
            "propertyNames" => self
                .list_keys(place)
                .unwrap_or_else(|| self.describe(place, keyword)),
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
