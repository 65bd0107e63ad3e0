//! The keywords and shapes that hosted providers refuse or ignore, one subschema at a time.

use std::collections::HashSet;

use serde_json::Value;

use super::{Linter, fault, pattern};
use crate::schema::code::Code;
use crate::schema::outline::Place;
use crate::schema::pointer::join;
use crate::schema::repair::Meaning;
use crate::schema::text::shorten;
use crate::schema::view::SchemaView;

impl Linter<'_> {
    pub(super) fn subset(&mut self) {
        let (outline, plan) = (self.outline, self.plan);
        let root = &outline.places[0];
        let is_union = ["anyOf", "oneOf", "enum"]
            .iter()
            .any(|keyword| root.schema.has(keyword));
        if root.schema.types() != ["object"] || is_union {
            self.flag(Code::RootNotObject, || {
                fault("", "a root that is not a plain object", plan.object_root())
            });
        }
        // No hosted provider honours a condition, so what lies inside one does not matter.
        for place in outline
            .places
            .iter()
            .filter(|place| !plan.is_condition(place))
        {
            for (key, value) in place.schema.as_object().into_iter().flatten() {
                self.keyword(place, key, value);
            }
            self.typing(place);
            if place.schema.is_object_schema() {
                self.object(place);
            }
        }
    }

    fn keyword(&mut self, place: &Place, key: &str, value: &Value) {
        let (plan, schema) = (self.plan, place.schema);
        if matches!(
            key,
            "type" | "description" | "properties" | "required" | "title" | "$ref"
        ) {
            return;
        }
        let at = || join(&place.pointer, key);
        for dialect in self.hosted {
            let rules = dialect.rules();
            if let Some(rule) = rules.keywords.get(key) {
                self.push(
                    *dialect,
                    rule,
                    Code::UnsupportedKeyword,
                    fault(at(), key, plan.without(place, key)),
                );
            } else if let ("format", Some(format)) = (key, value.as_str())
                && !rules.formats.contains(&format)
                && let Some(rule) = rules.faults.get(&Code::Format)
            {
                let what = format!(
                    "the format {:?}; it knows {}",
                    shorten(format, 60),
                    rules.formats.join(", ")
                );
                self.push(
                    *dialect,
                    rule,
                    Code::Format,
                    fault(at(), what, plan.describe(place, key)),
                );
            }
        }
        match (key, value) {
            ("pattern", Value::String(text)) => self.pattern(place, text),
            ("minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum", Value::Number(_))
                if schema.types().contains(&"number") =>
            {
                self.flag(Code::NumberBound, || {
                    fault(
                        at(),
                        format!("{key} on a number that is not an integer"),
                        plan.describe(place, key),
                    )
                });
            }
            ("minItems", _) if value.as_f64() > Some(1.0) => {
                self.flag(Code::MinItems, || {
                    fault(at(), "minItems above 1", plan.describe(place, key))
                });
            }
            ("exclusiveMinimum" | "exclusiveMaximum", Value::Bool(_)) => {
                self.flag(Code::LegacyBound, || {
                    fault(
                        at(),
                        format!("draft 4's boolean {key}"),
                        plan.boolean_bound(place, key),
                    )
                });
            }
            ("items", Value::Array(_)) => {
                self.flag(Code::LegacyTuple, || {
                    fault(
                        at(),
                        "a list of schemas in items",
                        plan.flatten_tuple(place),
                    )
                });
            }
            ("enum", Value::Array(values)) => self.literals(place, key, values),
            ("const", _) => self.literals(place, key, std::slice::from_ref(value)),
            ("anyOf", _) if schema.has("type") || schema.has("properties") => {
                self.flag(Code::UnionWithType, || {
                    fault(at(), "anyOf beside type or properties", plan.prepare(place))
                });
            }
            ("oneOf", _) if self.minds(Code::OneOfAsAnyOf) && !plan.is_disjoint(place) => {
                let what = "reads oneOf as anyOf, so an answer may fit several branches";
                self.flag(Code::OneOfAsAnyOf, || {
                    fault(at(), what, plan.without(place, key))
                });
            }
            ("allOf", Value::Array(members)) if members.len() > 1 => {
                let nested = |member: &Value| {
                    ["$ref", "anyOf", "allOf"]
                        .iter()
                        .any(|keyword| member.has(keyword))
                };
                let what = if members.iter().any(nested) {
                    "an allOf of several schemas when one holds $ref, anyOf or allOf"
                } else if conflict(members) {
                    "an allOf whose members conflict"
                } else {
                    return;
                };
                self.flag(Code::ComplexAllOf, || {
                    fault(at(), what, plan.prepare(place))
                });
            }
            _ => {}
        }
    }

    fn pattern(&mut self, place: &Place, text: &str) {
        let plan = self.plan;
        let at = || join(&place.pointer, "pattern");
        for (code, name) in pattern::features(text) {
            self.flag(code, || {
                let spelt_out = if code == Code::ShorthandClass {
                    pattern::without_shorthands(text)
                } else {
                    None
                };
                let fix = match spelt_out {
                    Some(spelt) => plan.set(place, "pattern", spelt.into(), Meaning::Keeps),
                    None => plan.describe(place, "pattern"),
                };
                fault(at(), format!("{name} in a pattern"), fix)
            });
        }
        if !text.starts_with('^') || !text.ends_with('$') {
            self.flag(Code::UnanchoredPattern, || {
                fault(
                    at(),
                    "a pattern that does not run from ^ to $",
                    plan.describe(place, "pattern"),
                )
            });
        }
        for length in ["minLength", "maxLength"] {
            if place.schema.has(length) {
                self.flag(Code::PatternWithLength, || {
                    fault(
                        join(&place.pointer, length),
                        format!("{length} beside a pattern"),
                        plan.describe(place, length),
                    )
                });
            }
        }
    }

    /// Only the top level of a tool's parameters is held to this.
    pub(super) fn tool_property_names(&mut self) {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
        for (name, _) in self.outline.places[0].schema.properties() {
            if !(1..=64).contains(&name.len()) || !name.bytes().all(is_allowed) {
                let what = "a tool parameter whose name is not 1 to 64 letters, digits, _, . or -";
                self.flag(Code::ToolPropertyName, || {
                    fault(join("/properties", name), what, None)
                });
            }
        }
    }

    fn literals(&mut self, place: &Place, key: &str, values: &[Value]) {
        let plan = self.plan;
        let at = || join(&place.pointer, key);
        if values
            .iter()
            .any(|value| value.is_object() || value.is_array())
        {
            self.flag(Code::ComplexEnum, || {
                fault(
                    at(),
                    format!("an object or array in {key}"),
                    plan.json_string(place),
                )
            });
        } else if key == "enum" && values.iter().any(Value::is_boolean) {
            self.flag(Code::BooleanEnum, || {
                fault(at(), "true or false in an enum", None)
            });
        }
        if values
            .iter()
            .filter_map(Value::as_str)
            .any(|text| text.contains(['"', '\n']))
        {
            let what = format!("a double quote or a line break in {key}");
            self.flag(Code::EnumCharacter, || {
                fault(at(), &what, plan.describe(place, key))
            });
        }
        if key == "enum" && place.schema.list("type").len() > 1 {
            self.flag(Code::EnumWithTypes, || {
                fault(
                    at(),
                    "an enum beside a list of types",
                    plan.split_types(place),
                )
            });
        }
    }

    fn typing(&mut self, place: &Place) {
        let (plan, schema) = (self.plan, place.schema);
        let at = &place.pointer;
        if let Some(name) = schema.keyword("type") {
            if place.parent.is_some()
                && schema.list("type").len() > 1
                && schema.has_container_type()
            {
                let what = "should accept an object or array in a list of types, but some checkers want anyOf";
                self.flag(Code::ContainerInTypes, || {
                    fault(join(at, "type"), what, plan.split_types(place))
                });
            }
            let is_array =
                name == "array" || schema.list("type").iter().any(|name| name == "array");
            if is_array && !schema.has("items") {
                self.flag(Code::NoItems, || {
                    fault(at, "an array without items", plan.add_items(place))
                });
            }
            return;
        }
        // These positions are judged by the rule for the keyword that holds them.
        let is_judged = matches!(
            place.keyword,
            "additionalProperties" | "additionalItems" | "allOf"
        );
        if is_judged
            || ["$ref", "anyOf", "oneOf", "allOf"]
                .iter()
                .any(|keyword| schema.has(keyword))
        {
            return;
        }
        if schema.has("enum") || schema.has("const") {
            self.flag(Code::UntypedEnum, || {
                fault(at, "an enum or const without a type", plan.add_type(place))
            });
        } else {
            self.flag(Code::Untyped, || {
                fault(at, "a schema without a type", plan.add_type(place))
            });
        }
    }

    fn object(&mut self, place: &Place) {
        let (plan, schema) = (self.plan, place.schema);
        let at = &place.pointer;
        match schema.keyword("additionalProperties") {
            Some(Value::Bool(false)) if schema.properties().next().is_some() => {}
            Some(Value::Bool(false))
                if schema.has("properties") && !schema.has("patternProperties") =>
            {
                self.flag(Code::EmptyObject, || {
                    fault(
                        at,
                        "a closed object with no properties, which can only be {}",
                        plan.close(place),
                    )
                });
            }
            Some(Value::Bool(false)) => {
                self.flag(Code::NoProperties, || {
                    fault(at, "an object that lists no properties", plan.close(place))
                });
            }
            Some(_) => self.flag(Code::OpenObject, || {
                fault(
                    join(at, "additionalProperties"),
                    "any additionalProperties but false",
                    plan.close(place),
                )
            }),
            None => self.flag(Code::OpenObject, || {
                fault(
                    at,
                    "an object without \"additionalProperties\": false",
                    plan.close(place),
                )
            }),
        }
        let required: HashSet<&str> = schema.required().collect();
        let (mut first_optional, mut is_reordered) = (None, false);
        let fields = place
            .children
            .iter()
            .map(|child| &self.outline.places[*child]);
        for field in fields.filter(|field| field.keyword == "properties") {
            let name = field.name.unwrap_or_default();
            if required.contains(name) {
                is_reordered |= first_optional.is_some();
                continue;
            }
            first_optional.get_or_insert(field);
            self.flag(Code::OptionalProperty, || {
                let fix = plan
                    .prepare(place)
                    .unwrap_or_else(|| plan.require(field, true));
                fault(&field.pointer, "a property that is not in required", fix)
            });
        }
        if is_reordered && let Some(field) = first_optional {
            let what = "does not keep this key order: the required properties may come before this optional one";
            let is_nullable = field.schema.is_nullable();
            self.flag(Code::KeyOrder, || {
                let fix = plan.require(field, true);
                fault(
                    &field.pointer,
                    what,
                    Some(fix).filter(|fix| is_nullable || fix.meaning == Meaning::Reshapes),
                )
            });
        }
    }
}

/// Whether two members give different types or constants.
fn conflict(members: &[Value]) -> bool {
    ["type", "const"].iter().any(|keyword| {
        let mut given = members
            .iter()
            .filter_map(|member| member.get(keyword))
            .filter(|value| !value.is_array());
        given
            .next()
            .is_some_and(|first| given.any(|other| other != first))
    })
}
