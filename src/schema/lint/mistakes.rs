//! What is wrong with a schema whichever provider gets it.

use serde_json::{Value, json};

use super::{Effect, Linter, fault, pattern};
use crate::schema::code::Code;
use crate::schema::keywords::{self, Holds, TYPES};
use crate::schema::outline::Place;
use crate::schema::pointer::{self, join};
use crate::schema::repair::{Meaning, is_marker};
use crate::schema::text::{grouped, shorten};
use crate::schema::view::{Draft, SchemaView, type_name};

const WIDE_ENUM: usize = 100;
/// How many names are compared with one that may be a slip, so that the cost stays linear.
const SUGGESTIONS: usize = 200;

impl Linter<'_> {
    pub(super) fn mistakes(&mut self) {
        let (outline, plan) = (self.outline, self.plan);
        if !is_schema(outline.places[0].schema) {
            let message = "A schema must be a JSON object, or true or false.";
            self.mistake(
                Effect::Rejected,
                Code::InvalidSchema,
                fault("", message, None),
            );
        }
        for place in &outline.places {
            for (key, value) in place.schema.as_object().into_iter().flatten() {
                if keywords::find(key).is_none() {
                    self.unknown_keyword(place, key, value);
                } else if let Some(wanted) = expectation(key, value, plan.draft) {
                    let message = format!("{key} must be {wanted}.");
                    let fix = plan.correct(place, key, value);
                    self.mistake(
                        Effect::Rejected,
                        Code::InvalidSchema,
                        fault(join(&place.pointer, key), message, fix),
                    );
                } else {
                    self.doubtful_value(place, key, value);
                }
            }
        }
        for index in outline.cyclic_refs(|index| outline.places[index].is_in_place()) {
            let place = &outline.places[index];
            let message = "This $ref leads back to itself without entering a field or an item.";
            let fix = plan.remove(place, "$ref", Meaning::Loosens);
            self.mistake(
                Effect::Rejected,
                Code::RefLoop,
                fault(join(&place.pointer, "$ref"), message, fix),
            );
        }
    }

    fn unknown_keyword(&mut self, place: &Place, key: &str, value: &Value) {
        if is_marker(key) || key == "propertyOrdering" {
            return;
        }
        let plan = self.plan;
        let at = || join(&place.pointer, key);
        let meant = keywords::misspelling_of(key);
        // A slip in a constraint matters whatever its value; `example` beside `examples` is just another word.
        let fits = |meant: &str| expectation(meant, value, plan.draft).is_none();
        if let Some(meant) = meant.filter(|meant| keywords::constrains(meant) || fits(meant)) {
            let message =
                format!("{key:?} is not a keyword, so it does nothing. Did you mean {meant:?}?");
            let fix =
                (fits(meant) && !place.schema.has(meant)).then(|| plan.respell(place, key, meant));
            self.mistake(
                Effect::Ignored,
                Code::MisspeltKeyword,
                fault(at(), message, fix),
            );
        } else if key == "nullable" && *value == true && !place.schema.is_nullable() {
            let message =
                "nullable belongs to OpenAPI 3.0. In JSON Schema, null is allowed through type.";
            let mut finding = super::plain(
                self.dialects,
                Effect::Note,
                Code::OpenapiNullable,
                at(),
                message.into(),
                None,
            );
            // Although it is a note, fixing everything takes it in: a later fix would drop the null.
            finding.fix = Some(plan.allow_null(place));
            self.report.findings.push(finding);
        } else {
            self.flag(Code::UnknownKeyword, || {
                let key_text = shorten(key, 60);
                let what = format!(
                    "ignores the non-standard {key_text:?} up to Claude 5.5, and from 5.6 rejects most such keywords"
                );
                fault(at(), what, plan.remove(place, key, Meaning::Keeps))
            });
        }
    }

    fn doubtful_value(&mut self, place: &Place, key: &str, value: &Value) {
        let (plan, schema) = (self.plan, place.schema);
        let at = || join(&place.pointer, key);
        match (key, value) {
            ("$ref", Value::String(address))
                if place.target.is_none() && address.starts_with('#') =>
            {
                let name = pointer::split_last(address).unwrap_or_default().1;
                let places = &self.outline.places;
                let defined = places[0]
                    .children
                    .iter()
                    .take(SUGGESTIONS)
                    .map(|child| &places[*child]);
                let mut defined = defined.filter(|other| other.is_definition());
                let meant =
                    keywords::closest(&name, defined.clone().filter_map(|other| other.name));
                // Without the reference, the value would have no type left to keep.
                let fix = defined
                    .find(|other| meant.is_some() && other.name == meant)
                    .map(|other| {
                        plan.set(
                            place,
                            key,
                            pointer::to_ref(&other.pointer).into(),
                            Meaning::Reshapes,
                        )
                    });
                let message = format!("Nothing in this schema is at {}.", shorten(address, 100));
                self.mistake(
                    Effect::Rejected,
                    Code::DanglingRef,
                    fault(at(), message, fix),
                );
            }
            ("pattern", Value::String(text)) => {
                if let Some(error) = pattern::error(text) {
                    let message = format!("This is not a regular expression: {error}.");
                    self.mistake(
                        Effect::Rejected,
                        Code::InvalidPattern,
                        fault(at(), message, plan.describe(place, key)),
                    );
                }
            }
            ("required", Value::Array(names)) => self.undeclared_required(place, names),
            ("enum", Value::Array(values)) => {
                if values.len() > WIDE_ENUM {
                    let count = grouped(values.len());
                    let message = format!(
                        "An enum of {count} values costs tokens on every call and slows the first."
                    );
                    self.mistake(Effect::Note, Code::WideEnum, fault(at(), message, None));
                }
                let types = schema.types();
                let allowed = |value: &Value| {
                    types.contains(&type_name(value))
                        || (value.is_number()
                            && types
                                .iter()
                                .any(|name| matches!(*name, "number" | "integer")))
                };
                if let Some(value) = values
                    .iter()
                    .find(|value| !types.is_empty() && !allowed(value))
                {
                    let message = format!(
                        "{} is in the enum, but type rules it out.",
                        shorten(&value.to_string(), 60)
                    );
                    self.mistake(Effect::Note, Code::EnumType, fault(at(), message, None));
                }
            }
            ("minimum" | "minLength" | "minItems" | "minProperties", _) => {
                let upper = key.replacen("min", "max", 1);
                if schema[&upper]
                    .as_f64()
                    .is_some_and(|high| value.as_f64() > Some(high))
                {
                    let message = format!("{key} is above {upper}, so nothing fits.");
                    self.mistake(Effect::Note, Code::EmptyRange, fault(at(), message, None));
                }
            }
            _ => {}
        }
    }

    fn undeclared_required(&mut self, place: &Place, names: &[Value]) {
        let (plan, schema) = (self.plan, place.schema);
        let declared = &schema["properties"];
        let missing = names
            .iter()
            .enumerate()
            .filter_map(|(i, name)| Some((i, name.as_str()?)));
        for (position, name) in missing.filter(|(_, name)| !declared.has(name)) {
            let at = format!("{}/required/{position}", place.pointer);
            let fix = || {
                plan.prepare(place).unwrap_or_else(|| {
                    plan.declare(
                        place,
                        name,
                        if position < SUGGESTIONS {
                            SUGGESTIONS
                        } else {
                            0
                        },
                    )
                })
            };
            let name = shorten(name, 60);
            let mut others = self.dialects.to_vec();
            if declared.is_object() && !plan.is_condition(place) {
                self.flag(Code::UndeclaredRequired, || {
                    fault(
                        &at,
                        format!("requiring {name:?}, which is not in properties"),
                        fix(),
                    )
                });
                others.retain(|dialect| {
                    !dialect
                        .rules()
                        .faults
                        .contains_key(&Code::UndeclaredRequired)
                });
            }
            // A part of a larger schema may well require what another part declares.
            let is_part = place.is_in_place()
                || plan.prepare(place).is_some()
                || schema.has("patternProperties");
            if !is_part && !others.is_empty() && schema.is_object_schema() {
                let message = format!("{name:?} is required, but there is no such property.");
                let mut finding = super::plain(
                    &others,
                    Effect::Note,
                    Code::UndeclaredRequired,
                    at,
                    message,
                    None,
                );
                finding.fix = Some(fix().automatic(declared.is_object()));
                self.report.findings.push(finding);
            }
        }
    }
}

fn is_schema(value: &Value) -> bool {
    value.is_object() || value.is_boolean()
}

/// What `keyword` must hold, when `value` is not that.
fn expectation(keyword: &str, value: &Value, draft: Draft) -> Option<&'static str> {
    let list_of = |value: &Value, test: &dyn Fn(&Value) -> bool| {
        value.as_array().is_some_and(|list| list.iter().all(test))
    };
    let names = |value: &Value| {
        let mut sorted: Vec<_> = value
            .as_array()
            .into_iter()
            .flatten()
            .map(Value::as_str)
            .collect();
        sorted.sort_unstable();
        list_of(value, &Value::is_string) && sorted.windows(2).all(|pair| pair[0] != pair[1])
    };
    let map_of =
        |test: &dyn Fn(&Value) -> bool| value.as_object().is_some_and(|map| map.values().all(test));
    let is_type = |name: &Value| name.as_str().is_some_and(|name| TYPES.contains(&name));
    let filled = || *value != json!([]);
    let (holds, wanted) = match keyword {
        "type" => (
            is_type(value) || (filled() && names(value) && list_of(value, &is_type)),
            "string, number, integer, boolean, object, array or null, or a list of those",
        ),
        "description" | "title" | "$ref" | "format" | "pattern" | "$schema" | "$id" | "$anchor"
        | "$comment" => (value.is_string(), "a string"),
        "required" => (
            names(value),
            "a list of different property names, on the object that has them",
        ),
        "enum" => (value.is_array() && filled(), "a list of at least one value"),
        "examples" => (value.is_array() || draft == Draft::Four, "a list"),
        "exclusiveMinimum" | "exclusiveMaximum" if draft == Draft::Four => {
            (value.is_boolean(), "true or false in draft 4")
        }
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => {
            (value.is_number(), "a number")
        }
        "multipleOf" => (value.as_f64() > Some(0.0), "a number above zero"),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties"
        | "minContains" | "maxContains" => (
            value.as_f64().is_some_and(|n| n >= 0.0 && n.fract() == 0.0),
            "a whole number, zero or more",
        ),
        "uniqueItems" => (value.is_boolean(), "true or false"),
        "deprecated" | "readOnly" | "writeOnly" => {
            (value.is_boolean() || draft < Draft::Y2019, "true or false")
        }
        "allOf" | "anyOf" | "oneOf" | "prefixItems" => (
            filled() && list_of(value, &is_schema),
            "a list of at least one schema",
        ),
        "items" if value.is_array() => (
            draft < Draft::Y2020 && list_of(value, &is_schema),
            "one schema; a tuple is written with prefixItems",
        ),
        "dependentRequired" => (map_of(&names), "an object of lists of property names"),
        "dependencies" => (
            map_of(&|entry| is_schema(entry) || names(entry)),
            "an object of schemas or lists of names",
        ),
        _ => match keywords::holds(keyword) {
            Holds::Named => (map_of(&is_schema), "an object with a schema for each name"),
            Holds::Schemas => (is_schema(value), "a schema: an object, true or false"),
            Holds::Data => return None,
        },
    };
    (!holds).then_some(wanted)
}
