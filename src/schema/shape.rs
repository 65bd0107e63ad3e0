//! What a schema allows at a field of the answer, for checking labels and rules before any call.
//! It may allow more than the schema does, and never less.

use indexmap::IndexSet;
use serde_json::Value;

use super::outline::Outline;
use super::view::{SchemaView, hollow, type_name};
use super::{Schema, keywords};

pub struct Shape<'a> {
    outline: Outline<'a>,
}

/// The path of an answer that is no object, such as a list.
pub const WHOLE_ANSWER: &str = "$";

/// A field that the schema allows.
pub struct Field {
    /// Its names and indexes from the root, spelt as the schema spells them.
    pub path: Vec<String>,
    /// False if the schema takes it only because it takes any field there.
    pub is_declared: bool,
    /// False if every valid answer has it.
    pub may_be_absent: bool,
    /// A value that fits the schema fits one of these. Empty if any value may.
    pub choices: Vec<Schema>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("the schema has no field {name}{}", .meant.as_ref().map(|meant| format!("; it has {meant}")).unwrap_or_default())]
pub struct NoSuchField {
    pub name: String,
    pub meant: Option<String>,
}

/// A name without what a column's header may add to it: capitals, spaces, hyphens and underscores.
pub fn folded(name: &str) -> String {
    let kept = name
        .chars()
        .filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-'));
    kept.flat_map(char::to_lowercase).collect()
}

impl<'a> Shape<'a> {
    pub fn new(schema: &'a Schema) -> Self {
        Self {
            outline: Outline::new(schema.value()),
        }
    }

    /// The names of the answer's own fields.
    pub fn top_fields(&self) -> Vec<&'a str> {
        self.names(&self.in_place(&[0])).into_iter().collect()
    }

    /// The names of the fields directly inside the one at `path`.
    pub fn fields_in(&self, path: &[String]) -> Vec<&'a str> {
        let mut places = self.in_place(&[0]);
        for step in path {
            let is_item =
                step.parse::<usize>().is_ok() && !self.names(&places).contains(step.as_str());
            let children = self.children(&places, |keyword, key| {
                if is_item {
                    keyword == "items"
                } else {
                    keyword == "properties" && key == Some(step)
                }
            });
            places = self.in_place(&children);
        }
        self.names(&places).into_iter().collect()
    }

    /// Whether every valid answer lacks the field `name`, spelt exactly so.
    pub fn forbids(&self, name: &str) -> Option<NoSuchField> {
        let places = self.in_place(&[0]);
        let names = self.names(&places);
        let is_forbidden = !names.contains(name) && !self.takes_any_key(&places, name);
        is_forbidden.then(|| missing(name, &names))
    }

    /// The field at a dotted `path`, such as `lines.0.total`, in any letter case.
    pub fn field(&self, path: &str) -> Result<Field, NoSuchField> {
        let mut field = Field {
            path: Vec::new(),
            is_declared: true,
            may_be_absent: false,
            choices: Vec::new(),
        };
        let mut starts = vec![0];
        let mut rest = (path != WHOLE_ANSWER).then_some(path);
        while let Some(remaining) = rest {
            let places = self.in_place(&starts);
            let names = self.names(&places);
            let declared = |typed: &str| {
                let loosely = || names.iter().find(|name| folded(name) == folded(typed));
                names.get(typed).or_else(loosely).copied()
            };
            // A field's own name may hold a dot.
            let (typed, after) = match remaining.split_once('.') {
                Some((first, after)) if declared(remaining).is_none() => (first, Some(after)),
                _ => (remaining, None),
            };
            rest = after;
            if let Some(name) = declared(typed) {
                let is_always_there = |schema: &Value| {
                    schema.types() == ["object"]
                        && schema.required().any(|required| required == name)
                };
                field.may_be_absent |= self.leaves(&places).next().is_none()
                    || !self.leaves(&places).all(is_always_there);
                starts = self.children(&places, |keyword, key| {
                    keyword == "properties" && key == Some(name)
                });
                field.path.push(name.to_owned());
                continue;
            }
            let is_item = typed.parse::<usize>().is_ok() && self.allows(&places, "array");
            let unknown = missing(typed, &names);
            if !is_item && (unknown.meant.is_some() || !self.takes_any_key(&places, typed)) {
                return Err(unknown);
            }
            let is_tuple = places
                .iter()
                .any(|place| !self.schema(*place).tuple().is_empty());
            starts = match (is_item, is_tuple) {
                (true, false) => self.children(&places, |keyword, _| keyword == "items"),
                _ => Vec::new(),
            };
            field.may_be_absent = true;
            field.is_declared &= is_item || names.is_empty();
            field.path.push(typed.to_owned());
        }
        field.choices = self.choices(&self.in_place(&starts));
        Ok(field)
    }

    fn schema(&self, index: usize) -> &'a Value {
        self.outline.places[index].schema
    }

    /// `starts`, and all that applies to the same value through references, unions and conditions.
    fn in_place(&self, starts: &[usize]) -> Vec<usize> {
        let places = &self.outline.places;
        let describes = |index: usize| {
            places[index].is_in_place() && !matches!(places[index].keyword, "not" | "if")
        };
        self.outline.post_order(starts.iter().copied(), describes)
    }

    /// Those of `places` that do not hand the value on to another.
    fn leaves(&self, places: &[usize]) -> impl Iterator<Item = &'a Value> {
        let schemas = places.iter().map(|index| self.schema(*index));
        schemas.filter(|schema| {
            !["$ref", "anyOf", "oneOf", "allOf"]
                .iter()
                .any(|keyword| schema.has(keyword))
        })
    }

    fn names(&self, places: &[usize]) -> IndexSet<&'a str> {
        let fields = places
            .iter()
            .flat_map(|index| self.schema(*index).properties());
        fields.map(|(name, _)| name.as_str()).collect()
    }

    fn children(
        &self,
        places: &[usize],
        wanted: impl Fn(&str, Option<&str>) -> bool,
    ) -> Vec<usize> {
        let all = places
            .iter()
            .flat_map(|index| &self.outline.places[*index].children);
        let is_wanted = |child: &usize| {
            wanted(
                self.outline.places[*child].keyword,
                self.outline.places[*child].name,
            )
        };
        all.copied().filter(is_wanted).collect()
    }

    fn allows(&self, places: &[usize], kind: &str) -> bool {
        let allows = |schema: &Value| {
            schema.implied_types().is_empty() || schema.implied_types().contains(&kind)
        };
        self.leaves(places).next().is_none() || self.leaves(places).any(allows)
    }

    fn takes_any_key(&self, places: &[usize], key: &str) -> bool {
        let is_open = |schema: &Value| {
            let is_closed =
                schema["additionalProperties"] == false && !schema.has("patternProperties");
            let types = schema.types();
            schema.required().any(|name| name == key)
                || (!is_closed && (types.is_empty() || types.contains(&"object")))
        };
        self.leaves(places).next().is_none() || self.leaves(places).any(is_open)
    }

    fn choices(&self, places: &[usize]) -> Vec<Schema> {
        let mut choices = Vec::new();
        for schema in self.leaves(places) {
            let Some(mut own) = hollow(schema) else {
                return Vec::new();
            };
            if let Some(draft) = self.schema(0).get("$schema") {
                own.insert("$schema".into(), draft.clone());
            }
            choices.push(Schema::new(own.into()));
        }
        choices
    }
}

fn missing(name: &str, names: &IndexSet<&str>) -> NoSuchField {
    NoSuchField {
        name: name.to_owned(),
        meant: keywords::closest(name, names.iter().copied()).map(str::to_owned),
    }
}

impl Field {
    pub fn may_be(&self, value: &Value) -> bool {
        self.choices.is_empty()
            || self
                .choices
                .iter()
                .any(|choice| choice.compile_error().is_some() || choice.accepts(value))
    }

    /// Whether the schema names `kind` among its types here.
    pub fn has_type(&self, kind: &str) -> bool {
        self.choices
            .iter()
            .any(|choice| choice.value().implied_types().contains(&kind))
    }

    pub fn has_type_of(&self, value: &Value) -> bool {
        self.has_type(type_name(value))
            || (value.is_number() && (self.has_type("number") || self.has_type("integer")))
    }

    /// Why `value` cannot stand here, in the words of the choice that is nearest to it.
    pub fn objection_to(&self, value: &Value) -> String {
        let of_its_type = self
            .choices
            .iter()
            .find(|choice| choice.value().implied_types().contains(&type_name(value)));
        let violations = of_its_type
            .or(self.choices.first())
            .and_then(|choice| choice.validate(value).ok());
        violations
            .and_then(|mut all| all.pop())
            .map(|violation| violation.message)
            .unwrap_or_default()
    }

    pub fn has_format(&self, format: &str) -> bool {
        self.choices
            .iter()
            .any(|choice| choice.value()["format"] == format)
    }

    /// The values that an `enum` or `const` lists.
    pub fn listed_values(&self) -> impl Iterator<Item = &Value> {
        self.choices.iter().flat_map(|choice| {
            choice
                .value()
                .list("enum")
                .iter()
                .chain(choice.value().get("const"))
        })
    }
}
