//! The order of repairs, and which edit carries out each.

use std::cmp::Reverse;

use serde_json::Value;

use super::offer::{Offer, Repair};
use super::{Fixer, reshape, restore};
use crate::schema::keywords::{self, Holds};
use crate::schema::view::{SchemaView, rename_key};
use crate::schema::{legacy, pointer};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Mistakes,
    Hoist,
    /// Objects are closed only once all of their parts are in one place.
    Merge,
    Unions,
    Conditions,
    Types,
    Shapes,
    Declare,
    Keywords,
    /// Recursion is cut at optional properties, so it goes before they become required.
    Recursion,
    Require,
    /// After `Require`, which reads `default` and may already have moved a `$ref`.
    Annotations,
    Root,
    Limits,
    Extract,
}

impl Repair {
    pub(super) fn stage(&self) -> Stage {
        match self {
            Self::StripRelaxed
            | Self::DropRepeatedKeys
            | Self::Correct(..)
            | Self::NumericBounds => Stage::Mistakes,
            Self::Describe(keyword) | Self::Remove(keyword) | Self::Set(keyword, _)
                if keyword == "$ref" =>
            {
                Stage::Mistakes
            }
            Self::Hoist => Stage::Hoist,
            Self::Merge | Self::ListKeys(_) => Stage::Merge,
            Self::Distribute | Self::Fold => Stage::Unions,
            Self::Describe(keyword) if keywords::holds(keyword) != Holds::Data => Stage::Conditions,
            Self::Describe(keyword) if keyword == "default" => Stage::Annotations,
            Self::SplitTypes | Self::OneOfToAnyOf | Self::AllowNull | Self::ForbidNull => {
                Stage::Types
            }
            Self::JsonString | Self::Pairs | Self::FlattenTuple | Self::RemoveProperty => {
                Stage::Shapes
            }
            Self::Declare(..) | Self::Unrequire(..) => Stage::Declare,
            Self::Set(..) | Self::Remove(_) | Self::Replace(..) | Self::Describe(_) => {
                Stage::Keywords
            }
            Self::Unroll => Stage::Recursion,
            Self::Require { .. } => Stage::Require,
            Self::IsolateRef => Stage::Annotations,
            Self::WrapRoot => Stage::Root,
            Self::Prune | Self::Several(_) => Stage::Limits,
            Self::Extract => Stage::Extract,
        }
    }

    /// Whether it moves, removes or redefines subschemas, which a `$ref` might point to.
    pub(super) fn moves(&self) -> bool {
        !matches!(
            self.stage(),
            Stage::Mistakes | Stage::Declare | Stage::Keywords
        ) && *self != Self::Require { nullable: false }
    }
}

impl Fixer {
    /// Applies the deepest first, so that the pointers of the rest still hold. Says which were applied.
    pub(super) fn apply_all(&mut self, offers: &[&Offer]) -> Vec<bool> {
        let mut order: Vec<usize> = (0..offers.len()).collect();
        order.sort_by_cached_key(|index| Reverse(offers[*index].at.matches('/').count()));
        let mut done = vec![false; offers.len()];
        for index in order {
            done[index] = self.apply(offers[index]).is_some();
        }
        done
    }

    fn apply(&mut self, offer: &Offer) -> Option<()> {
        let at = offer.at.as_str();
        match &offer.repair {
            Repair::StripRelaxed | Repair::DropRepeatedKeys | Repair::Hoist => None,
            Repair::Several(offers) => self
                .apply_all(&Vec::from_iter(offers))
                .contains(&true)
                .then_some(()),
            Repair::Merge => self.merge(at),
            Repair::Distribute => self.distribute(at),
            Repair::Fold => self.fold(at),
            Repair::WrapRoot => self.wrap_root(),
            Repair::Unroll => self.unroll(),
            Repair::Extract => self.extract(at),
            Repair::Prune => self.prune(),
            Repair::RemoveProperty => {
                let (object, name) = self.owner(at)?;
                object["properties"]
                    .as_object_mut()?
                    .shift_remove(&name)
                    .map(drop)
            }
            Repair::Require { nullable } => {
                let (object, name) = self.owner(at)?;
                if *nullable {
                    let field = object["properties"].get_mut(&name)?;
                    reshape::allow_null(field);
                    field[restore::ABSENT] = true.into();
                }
                reshape::require(object, &name)
            }
            repair => edit(self.root.pointer_mut(at)?, repair),
        }
    }

    /// The object schema that declares the property at `at`, and the property's name.
    fn owner(&mut self, at: &str) -> Option<(&mut Value, String)> {
        let (properties, name) = pointer::split_last(at)?;
        let object = self
            .root
            .pointer_mut(properties.strip_suffix("/properties")?)?;
        object["properties"]
            .has(&name)
            .then(|| (object, name.into_owned()))
    }
}

/// The repairs that need nothing but the subschema itself.
fn edit(schema: &mut Value, repair: &Repair) -> Option<()> {
    match repair {
        Repair::Correct(key, Some((name, value))) => {
            rename_key(schema.as_object_mut()?, key, name);
            schema[name] = value.clone();
        }
        Repair::Correct(key, None) | Repair::Remove(key) => {
            schema.as_object_mut()?.shift_remove(key)?;
        }
        Repair::Set(key, value) => {
            let object = schema.as_object_mut()?;
            if key == "type" && !object.contains_key(key) {
                object.shift_insert(
                    object.keys().take_while(|key| key.starts_with('$')).count(),
                    key.clone(),
                    Value::Null,
                );
            }
            object.insert(key.clone(), value.clone());
        }
        Repair::Replace(old, key, value) => {
            let object = schema.as_object_mut()?;
            let position = object.keys().position(|key| old.contains(&key.as_str()))?;
            object.retain(|other, _| other != key && !old.contains(&other.as_str()));
            object.shift_insert(position.min(object.len()), (*key).to_owned(), value.clone());
        }
        Repair::Declare(name, value) => {
            let properties = schema
                .as_object_mut()?
                .entry("properties")
                .or_insert(serde_json::Map::new().into());
            properties
                .as_object_mut()?
                .insert(name.clone(), value.clone());
        }
        Repair::Unrequire(name, meant) => {
            let names = schema.get_mut("required")?.as_array_mut()?;
            let position = names.iter().position(|other| other == name)?;
            let meant = meant
                .as_deref()
                .map(Value::from)
                .filter(|meant| !names.contains(meant));
            names.splice(position..=position, meant);
            if names.is_empty() {
                schema.as_object_mut()?.shift_remove("required");
            }
        }
        Repair::OneOfToAnyOf => rename_key(schema.as_object_mut()?, "oneOf", "anyOf"),
        Repair::Describe(keyword) => reshape::describe(schema, keyword)?,
        Repair::AllowNull => {
            schema.as_object_mut()?.shift_remove("nullable");
            reshape::allow_null(schema);
        }
        Repair::ForbidNull => reshape::single_type(schema),
        Repair::NumericBounds => legacy::numeric_bounds(schema.as_object_mut()?),
        Repair::ListKeys(names) => reshape::list_keys(schema, names)?,
        Repair::SplitTypes => reshape::split_types(schema)?,
        Repair::JsonString => reshape::json_string(schema),
        Repair::Pairs => reshape::pairs(schema)?,
        Repair::FlattenTuple => reshape::flatten_tuple(schema)?,
        Repair::IsolateRef => reshape::into_union(schema),
        _ => return None,
    }
    Some(())
}
