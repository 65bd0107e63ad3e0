//! Reads a schema into a [`Model`], noting what the target language cannot check.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::differences::differences;
use super::model::{Body, Bound, Bounds, Definition, Field, Model, Type};
use super::{Language, Lost, pydantic, words, zod};
use crate::schema::keywords::{self, Role};
use crate::schema::outline::{Outline, Place};
use crate::schema::pointer;
use crate::schema::repair::{self, Planner};
use crate::schema::view::{SchemaView, type_name};

/// Names that the generated code imports or relies on.
const RESERVED: &str = "Annotated Any AnyUrl Array AwareDatetime BaseModel BeforeValidator ConfigDict \
    EmailStr False Field Function IPv4Address IPv6Address Literal None Object Record RegExp RootModel StrictBool StrictFloat \
    StrictInt True UUID Union ValueError";

impl Model {
    pub fn new(schema: &Value, name: &str, language: Language) -> Self {
        let (schema, inexact) = repair::combined(schema);
        let outline = Outline::new(&schema);
        let mut ranks = vec![0; outline.places.len()];
        for (rank, index) in outline.post_order(0..1, |_| true).into_iter().enumerate() {
            ranks[index] = rank;
        }
        let mut builder = Builder {
            outline: &outline,
            plan: Planner::new(&outline),
            language,
            loops: outline
                .cyclic_refs(|index| outline.places[index].is_in_place())
                .into_iter()
                .collect(),
            ranks,
            current: Key::default(),
            names: IndexMap::new(),
            taken: RESERVED
                .split(' ')
                .map(|name| (name.to_owned(), 1))
                .collect(),
            recursive: HashSet::new(),
            lost: inexact
                .into_iter()
                .map(|(pointer, keyword)| Lost {
                    pointer,
                    keyword: keyword.to_owned(),
                    how: None,
                })
                .collect(),
        };
        builder.name(builder.whole(0), name);
        let mut bodies = Vec::new();
        while let Some((&key, _)) = builder.names.get_index(bodies.len()) {
            builder.current = key;
            bodies.push((key, builder.body(key)));
        }
        bodies.sort_by_key(|(key, _)| builder.rank(*key));
        let definitions = bodies.into_iter().map(|(key, body)| Definition {
            name: builder.names[&key].clone(),
            description: outline.places[key.place]
                .schema
                .description()
                .map(str::to_owned),
            body,
            is_recursive: builder.recursive.contains(&key),
        });
        Self {
            definitions: definitions.collect(),
            lost: builder.lost.into_iter().collect(),
        }
    }
}

struct Builder<'a> {
    outline: &'a Outline<'a>,
    plan: Planner<'a>,
    language: Language,
    /// The places whose `$ref` comes back to them without entering a value.
    loops: HashSet<usize>,
    ranks: Vec<usize>,
    /// The definition being built.
    current: Key,
    names: IndexMap<Key, String>,
    /// How often each name has been asked for.
    taken: HashMap<String, usize>,
    recursive: HashSet<Key>,
    lost: IndexSet<Lost>,
}

/// The keywords of one subschema that the code checks.
type Kept = Vec<&'static str>;

/// A subschema as a definition: only its object part if `is_class`, as when it may also be null.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Key {
    place: usize,
    is_class: bool,
}

fn class_keywords(schema: &Value) -> &'static [&'static str] {
    if schema.has("patternProperties") {
        &["properties", "required"]
    } else {
        &["properties", "required", "additionalProperties"]
    }
}

fn is_class(schema: &Value) -> bool {
    let is_closed = schema["additionalProperties"] == false && !schema.has("patternProperties");
    schema.properties().next().is_some() || schema.required().next().is_some() || is_closed
}

impl Builder<'_> {
    fn name(&mut self, key: Key, wanted: &str) {
        let mut name: String = words(wanted)
            .map(|word| word[..1].to_uppercase() + &word[1..])
            .collect();
        if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            name.insert_str(0, "Model");
        }
        while let Some(uses) = self.taken.get_mut(&name) {
            *uses += 1;
            name = format!("{name}{uses}");
        }
        self.taken.insert(name.clone(), 1);
        self.names.insert(key, name);
    }

    fn refer(&mut self, key: Key) -> Type {
        let index = key.place;
        if !self.names.contains_key(&key) {
            let place = &self.outline.places[index];
            let own = || {
                place.schema["title"]
                    .as_str()
                    .filter(|title| title.len() < 40)
                    .map(str::to_owned)
            };
            let last = || pointer::split_last(&place.pointer).map(|(_, last)| last.into_owned());
            let inherited = || {
                let name = self
                    .outline
                    .ancestors(index)
                    .find_map(|place| place.name)
                    .unwrap_or(&self.names[0]);
                format!(
                    "{name}{}",
                    if place.keyword == "items" {
                        " item"
                    } else {
                        ""
                    }
                )
            };
            let wanted =
                if place.is_definition() { last() } else { own() }.unwrap_or_else(inherited);
            self.name(key, &wanted);
        }
        let is_forward = self.rank(key) >= self.rank(self.current);
        self.recursive.extend(is_forward.then_some(key));
        Type::Named {
            name: self.names[&key].clone(),
            is_forward,
        }
    }

    fn rank(&self, key: Key) -> (usize, bool) {
        (self.ranks[key.place], !key.is_class)
    }

    /// The definition that stands for all of a subschema.
    fn whole(&self, place: usize) -> Key {
        let schema = self.outline.places[place].schema;
        let is_plain = !["$ref", "enum", "const", "anyOf", "oneOf"]
            .iter()
            .any(|keyword| schema.has(keyword));
        Key {
            place,
            is_class: is_plain && is_class(schema) && schema.implied_types() == ["object"],
        }
    }

    fn body(&mut self, key: Key) -> Body {
        if !key.is_class {
            return Body::Alias(self.inline(key.place));
        }
        let body = self.object(key.place);
        if key == self.whole(key.place) {
            self.account(
                key.place,
                &[
                    &["type"],
                    class_keywords(self.outline.places[key.place].schema),
                ]
                .concat(),
            );
        }
        body
    }

    fn child(&mut self, index: usize, keyword: &str) -> Type {
        self.outline
            .child(index, keyword)
            .map_or(Type::Any, |child| self.inline(child))
    }

    fn inline(&mut self, index: usize) -> Type {
        let outline = self.outline;
        let place = &outline.places[index];
        let (schema, mut kept) = (place.schema, Kept::new());
        let kind = if let Some(target) = place.target
            && !self.loops.contains(&index)
        {
            kept.push("$ref");
            self.refer(self.whole(target))
        } else if let Some(values) = literals(schema) {
            kept.extend(["type", if schema.has("const") { "const" } else { "enum" }]);
            Type::Literals(values)
        } else if !schema.branches().is_empty() {
            kept.push("anyOf");
            kept.extend((!schema.has("anyOf") && self.plan.is_disjoint(place)).then_some("oneOf"));
            union(
                outline
                    .branches(index)
                    .map(|branch| self.inline(branch))
                    .collect(),
            )
        } else {
            let types = schema.implied_types();
            let is_whole = types.contains(&"integer") && !types.contains(&"number");
            kept.extend((!is_whole || self.language != Language::TypeScript).then_some("type"));
            union(
                types
                    .into_iter()
                    .map(|kind| self.typed(index, kind, &mut kept))
                    .collect(),
            )
        };
        self.account(index, &kept);
        kind
    }

    fn typed(&mut self, index: usize, kind: &str, kept: &mut Kept) -> Type {
        let place = &self.outline.places[index];
        let schema = place.schema;
        match kind {
            "null" => Type::Null,
            "boolean" => Type::Boolean,
            "integer" | "number" => {
                let side = |exclusive: &str, open, closed| {
                    if schema[exclusive] == true {
                        open
                    } else {
                        closed
                    }
                };
                let keywords = [
                    (
                        "minimum",
                        side("exclusiveMinimum", Bound::Above, Bound::AtLeast),
                    ),
                    (
                        "maximum",
                        side("exclusiveMaximum", Bound::Below, Bound::AtMost),
                    ),
                    ("exclusiveMinimum", Bound::Above),
                    ("exclusiveMaximum", Bound::Below),
                    ("multipleOf", Bound::MultipleOf),
                ];
                Type::Number {
                    is_integer: kind == "integer",
                    bounds: self.bounds(schema, &keywords, kept),
                }
            }
            "string" => self.string(schema, kept),
            "array" => self.array(index, kept),
            "object" if is_class(schema) => {
                kept.extend(class_keywords(schema));
                self.refer(Key {
                    place: index,
                    is_class: true,
                })
            }
            "object" if !schema.has("patternProperties") => {
                kept.extend(["additionalProperties", "properties", "required"]);
                Type::Map(Box::new(self.child(index, "additionalProperties")))
            }
            "object" => Type::Map(Box::new(Type::Any)),
            _ => Type::Any,
        }
    }

    fn bounds(
        &self,
        schema: &Value,
        keywords: &[(&'static str, Bound)],
        kept: &mut Kept,
    ) -> Bounds {
        if self.language == Language::TypeScript {
            return Bounds::new();
        }
        kept.extend(keywords.iter().map(|(keyword, _)| *keyword));
        keywords
            .iter()
            .filter_map(|(keyword, bound)| Some((*bound, schema[keyword].as_number()?.clone())))
            .collect()
    }

    fn string(&self, schema: &Value, kept: &mut Kept) -> Type {
        let length = self.bounds(
            schema,
            &[("minLength", Bound::AtLeast), ("maxLength", Bound::AtMost)],
            kept,
        );
        let pattern = schema["pattern"]
            .as_str()
            .filter(|pattern| match self.language {
                Language::Pydantic => pydantic::pattern(pattern).is_some(),
                Language::Zod => zod::can_match(pattern),
                Language::TypeScript => false,
            });
        let format = schema["format"]
            .as_str()
            .filter(|format| match self.language {
                // Most formats become types other than `str`, which take no pattern or length.
                Language::Pydantic => {
                    keywords::FORMATS.contains(format) && pattern.is_none() && length.is_empty()
                }
                Language::Zod => keywords::FORMATS.contains(format),
                Language::TypeScript => false,
            });
        kept.extend(
            pattern
                .map(|_| "pattern")
                .into_iter()
                .chain(format.map(|_| "format")),
        );
        Type::String {
            format: format.map(str::to_owned),
            pattern: pattern.map(str::to_owned),
            length,
        }
    }

    fn array(&mut self, index: usize, kept: &mut Kept) -> Type {
        let outline = self.outline;
        let schema = outline.places[index].schema;
        let count = schema.tuple().len();
        let (members, rest) = if schema.has("prefixItems") {
            ("prefixItems", "items")
        } else {
            ("items", "additionalItems")
        };
        if count > 0
            && schema["minItems"] == count
            && (schema["maxItems"] == count || schema[rest] == false)
        {
            kept.extend([members, rest, "minItems", "maxItems"]);
            return Type::Tuple(
                outline
                    .children(index, members)
                    .map(|member| self.inline(member))
                    .collect(),
            );
        }
        let length = self.bounds(
            schema,
            &[("minItems", Bound::AtLeast), ("maxItems", Bound::AtMost)],
            kept,
        );
        if count > 0 {
            return Type::Array {
                item: Box::new(Type::Any),
                length,
            };
        }
        kept.extend(["items", "additionalItems"]);
        Type::Array {
            item: Box::new(self.child(index, "items")),
            length,
        }
    }

    fn object(&mut self, index: usize) -> Body {
        let outline = self.outline;
        let schema = outline.places[index].schema;
        let mut required: IndexSet<&str> = schema.required().collect();
        let mut fields = Vec::new();
        for child in outline.children(index, "properties") {
            let Place { name, schema, .. } = &outline.places[child];
            let name = name.unwrap_or_default();
            fields.push(Field {
                name: name.to_owned(),
                kind: self.inline(child),
                is_required: required.swap_remove(name),
                description: schema.description().map(str::to_owned),
                default: schema.get("default").cloned(),
            });
        }
        let undeclared = |name: &str| Field {
            name: name.to_owned(),
            kind: Type::Any,
            is_required: true,
            description: None,
            default: None,
        };
        fields.extend(required.into_iter().map(undeclared));
        if schema.has("patternProperties") {
            return Body::Object {
                fields,
                extra: Some(Type::Any),
            };
        }
        let extra = (schema["additionalProperties"] != false)
            .then(|| self.child(index, "additionalProperties"));
        Body::Object { fields, extra }
    }

    /// Records as lost each constraint that is not among `kept` and could apply.
    fn account(&mut self, index: usize, kept: &[&str]) {
        let Place {
            schema, pointer, ..
        } = &self.outline.places[index];
        let types = schema.types();
        let applies =
            |key: &str, value: &Value| match keywords::find(key).map(|keyword| keyword.role) {
                _ if (key == "uniqueItems" && *value == false)
                    || (key == "additionalProperties" && *value == true) =>
                {
                    false
                }
                Some(Role::Only(kind)) => {
                    types.is_empty()
                        || types.contains(&kind)
                        || (kind == "number" && types.contains(&"integer"))
                }
                role => role == Some(Role::General),
            };
        let keys = schema
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, value)| applies(key, value) && !kept.contains(&key.as_str()));
        let keywords = keys
            .map(|(key, _)| key.as_str())
            .chain((**schema == false).then_some("false"));
        self.lost.extend(keywords.map(|keyword| Lost {
            pointer: pointer.clone(),
            keyword: keyword.to_owned(),
            how: None,
        }));
        let place = &self.outline.places[index];
        for (keyword, how) in differences(place, kept, self.language) {
            self.lost.insert(Lost {
                pointer: pointer.clone(),
                keyword: keyword.to_owned(),
                how: Some(how.to_owned()),
            });
        }
        let is_named =
            place.keyword == "properties" || self.names.keys().any(|key| key.place == index);
        if schema.description().is_some() && !is_named {
            self.lost.insert(Lost {
                pointer: pointer.clone(),
                keyword: "description".into(),
                how: None,
            });
        }
    }
}

fn union(mut choices: Vec<Type>) -> Type {
    if choices.len() > 1 {
        Type::Union(choices)
    } else {
        choices.pop().unwrap_or(Type::Any)
    }
}

/// The values of `const` or `enum` that `type` allows, if they are all scalars.
fn literals(schema: &Value) -> Option<Vec<Value>> {
    let types = schema.types();
    let listed = schema
        .get("const")
        .map_or(schema.list("enum"), std::slice::from_ref);
    let allowed = |value: &&Value| {
        types.is_empty()
            || types.contains(&type_name(value))
            || (value.is_number() && types.contains(&"number"))
    };
    let values: Vec<Value> = listed.iter().filter(allowed).cloned().collect();
    (!values.is_empty()
        && values
            .iter()
            .all(|value| !value.is_object() && !value.is_array()))
    .then_some(values)
}
