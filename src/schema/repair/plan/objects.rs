//! The fixes that make an object strict: closed, with every field required, and at the root.

use super::{Planner, offer};
use crate::schema::keywords;
use crate::schema::outline::Place;
use crate::schema::repair::offer::Meaning::{Keeps, Loosens, Narrows, Reshapes};
use crate::schema::repair::offer::{Offer, Repair};
use crate::schema::view::SchemaView;

impl Planner<'_> {
    /// For an object whose keys are not all listed. One with no properties is never just closed.
    pub fn close(&self, place: &Place) -> Offer {
        let schema = place.schema;
        let has_patterns = schema["patternProperties"]
            .as_object()
            .is_some_and(|patterns| !patterns.is_empty());
        if let Some(first) = self.prepare(place).or_else(|| self.list_keys(place)) {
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

    /// For a record whose keys are the values of an enum.
    pub(super) fn list_keys(&self, place: &Place) -> Option<Offer> {
        let schema = place.schema;
        let keys = self
            .outline
            .follow(self.outline.children_of(place, "propertyNames").next()?)
            .schema;
        let is_only_enum = keys
            .as_object()?
            .keys()
            .all(|key| key == "enum" || key == "type" || !keywords::constrains(key));
        let names: Vec<String> = serde_json::from_value(keys.keyword("enum")?.clone()).ok()?;
        let has_others = schema.properties().any(|(name, _)| !names.contains(name))
            || schema.has("patternProperties");
        let is_record = is_only_enum && !has_others && schema["additionalProperties"] != false;
        is_record.then(|| {
            offer(
                place,
                Repair::ListKeys(names),
                Keeps,
                "List the record's keys as the properties of a closed object",
            )
        })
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
            Keeps,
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
}
