//! Finds where an invalid answer breaks its schema, in bounded memory.
//!
//! The library lists every error of every branch, which grows with each wrong item and multiplies at
//! each level of a recursive union. So it is only given parts of the answer that are cheap to list.
//! Above those, this follows the failing parts down. What is valid is always the library's decision.

use jsonschema::json::{Array, Json, JsonText, JsonTextNode, Node, Object};
use jsonschema::{Validator, ValidatorMap};
use serde_json::Value;

use super::Options;
use super::violation::{MAX_VIOLATIONS, Subject, Unchecked, Violation, name_of_node};
use crate::schema::outline::{Outline, Place};
use crate::schema::pointer;
use crate::schema::view::{SchemaView, hollow};

/// How many pairs of a subschema and a value the library may look at in one go.
const MAX_PAIRS: usize = 5_000;

type Parts<'a> = &'a dyn Fn() -> Option<&'a ValidatorMap<JsonText>>;

pub(super) fn violations<'a>(
    outline: &'a Outline<'a>,
    options: &'a Options,
    whole: &Validator<JsonText>,
    parts: Parts<'a>,
    root: JsonTextNode<'a>,
) -> Result<Vec<Violation>, Unchecked> {
    let mut locator = Locator {
        outline,
        options,
        parts,
        found: Vec::new(),
    };
    locator.explain(0, whole, root, "")?;
    Ok(locator.found)
}

/// A subschema that may apply to a value or to something directly inside it.
struct Step<'a> {
    place: usize,
    node: JsonTextNode<'a>,
    /// The key or index that leads to `node`, where it is inside the value.
    segment: Option<String>,
    /// If this fails, so does the value. That is not so of a branch or a condition.
    is_binding: bool,
}

struct Locator<'a> {
    outline: &'a Outline<'a>,
    options: &'a Options,
    parts: Parts<'a>,
    found: Vec<Violation>,
}

impl<'a> Locator<'a> {
    /// Adds at least one violation for `node`, which `validator` refuses.
    fn explain(
        &mut self,
        index: usize,
        validator: &Validator<JsonText>,
        node: JsonTextNode<'a>,
        at: &str,
    ) -> Result<(), Unchecked> {
        let outline = self.outline;
        let place = &outline.places[index];
        let subject = Subject {
            node,
            pointer: at,
            schema_pointer: &place.pointer,
            root: outline.places[0].schema,
        };
        let before = self.found.len();
        if self.is_cheap(index, node) {
            for error in validator.iter_errors(node) {
                subject.collect(&error, &mut self.found)?;
            }
        } else {
            if let Some(own) = self.own_keywords(place) {
                for error in own.iter_errors(node) {
                    subject.collect(&error, &mut self.found)?;
                }
            }
            self.explain_parts(index, node, at)?;
        }
        if self.found.len() == before && before < MAX_VIOLATIONS {
            self.found.push(Violation {
                pointer: at.to_owned(),
                schema_pointer: place.pointer.clone(),
                message: format!("{} does not fit the schema here", name_of_node(node)),
            });
        }
        Ok(())
    }

    fn explain_parts(
        &mut self,
        index: usize,
        node: JsonTextNode<'a>,
        at: &str,
    ) -> Result<(), Unchecked> {
        let binding = steps(self.outline, index, node).filter(|step| step.is_binding);
        let branch = self.likeliest_branch(index, node).map(|place| Step {
            place,
            node,
            segment: None,
            is_binding: true,
        });
        for step in binding.chain(branch) {
            if self.found.len() >= MAX_VIOLATIONS {
                break;
            }
            if let Some(validator) = self.validator(step.place)
                && !validator.is_valid(step.node)
            {
                let at = step
                    .segment
                    .map_or(at.to_owned(), |segment| pointer::join(at, &segment));
                self.explain(step.place, validator, step.node, &at)?;
            }
        }
        Ok(())
    }

    /// Of a union that no branch fits, the one branch whose own keywords and tags the value meets.
    fn likeliest_branch(&self, index: usize, node: JsonTextNode<'a>) -> Option<usize> {
        let outline = self.outline;
        let fits = |place: usize, node| {
            self.validator(place)
                .is_none_or(|validator| validator.is_valid(node))
        };
        if outline.branches(index).any(|branch| fits(branch, node)) {
            return None;
        }
        let mut likely = outline.branches(index).filter(|branch| {
            let branch = outline.places[*branch].target.unwrap_or(*branch);
            let is_tag = |step: &Step| {
                let schema = outline.places[step.place].schema;
                step.segment.is_some() && (schema.has("const") || schema.list("enum").len() == 1)
            };
            self.own_keywords(&outline.places[branch])
                .is_some_and(|own| own.is_valid(node))
                && steps(outline, branch, node)
                    .filter(is_tag)
                    .all(|tag| fits(tag.place, tag.node))
        });
        let only = likely.next()?;
        likely.next().is_none().then_some(only)
    }

    fn validator(&self, index: usize) -> Option<&'a Validator<JsonText>> {
        let (parts, at) = ((self.parts)()?, &self.outline.places[index].pointer);
        parts
            .get(&format!("#{at}"))
            .or_else(|| parts.get(&pointer::to_ref(at)))
    }

    fn own_keywords(&self, place: &Place) -> Option<Validator<JsonText>> {
        let mut own = hollow(place.schema)?;
        if let Some(draft) = self.outline.places[0].schema.get("$schema") {
            own.insert("$schema".into(), draft.clone());
        }
        self.options.build(&Value::Object(own)).ok()
    }

    fn is_cheap(&self, index: usize, node: JsonTextNode<'a>) -> bool {
        let mut pending = vec![(index, node)];
        let mut pairs = 0;
        while let Some((index, node)) = pending.pop() {
            for step in steps(self.outline, index, node) {
                pairs += 1;
                if pairs > MAX_PAIRS {
                    return false;
                }
                pending.push((step.place, step.node));
            }
        }
        true
    }
}

/// Every subschema that may apply next, and some that do not.
fn steps<'a>(
    outline: &'a Outline<'a>,
    index: usize,
    node: JsonTextNode<'a>,
) -> impl Iterator<Item = Step<'a>> {
    let place = &outline.places[index];
    let same_value = move |place, is_binding| Step {
        place,
        node,
        segment: None,
        is_binding,
    };
    // A reference that only the library can resolve is taken to lead back to the root.
    let is_unresolved = place.target.is_none()
        && ["$ref", "$dynamicRef", "$recursiveRef"]
            .iter()
            .any(|key| place.schema.has(key));
    let reference = match place.target {
        Some(target) => Some(same_value(target, true)),
        None => is_unresolved.then(|| same_value(0, false)),
    };
    let children = place.children.iter().flat_map(move |&child| {
        let Place {
            keyword,
            name,
            pointer,
            ..
        } = &outline.places[child];
        let inside = move |segment: String, node, is_binding| Step {
            place: child,
            node,
            segment: Some(segment),
            is_binding,
        };
        let members = || {
            node.as_object()
                .into_iter()
                .flat_map(|object| object.members())
        };
        let items = || {
            node.as_array()
                .into_iter()
                .flat_map(|array| array.elements())
                .enumerate()
        };
        let position: Option<usize> = pointer
            .rsplit('/')
            .next()
            .and_then(|last| last.parse().ok());
        let steps: Box<dyn Iterator<Item = Step>> = match (*keyword, *name, position) {
            ("$defs" | "definitions", ..) => Box::new(std::iter::empty()),
            ("properties", Some(name), _) => {
                let member = node
                    .as_object()
                    .and_then(|object| object.get(&JsonText::prepare_key(name)));
                Box::new(
                    member
                        .map(|member| inside(name.to_owned(), member, true))
                        .into_iter(),
                )
            }
            (
                "additionalProperties"
                | "patternProperties"
                | "unevaluatedProperties"
                | "propertyNames",
                ..,
            ) => {
                let is_rest = *keyword == "additionalProperties";
                let is_binding = is_rest
                    && !place.schema.has("patternProperties")
                    && outline.places[child].schema.is_object();
                let others = members().filter(move |(key, _)| {
                    !is_rest || !place.schema["properties"].has(key.as_ref())
                });
                Box::new(
                    others.map(move |(key, member)| inside(key.to_string(), member, is_binding)),
                )
            }
            ("items" | "prefixItems", _, Some(position)) => Box::new(
                items()
                    .nth(position)
                    .map(|(_, item)| inside(position.to_string(), item, true))
                    .into_iter(),
            ),
            ("items" | "additionalItems" | "unevaluatedItems" | "contains", ..) => {
                let is_binding = *keyword == "items";
                let skipped = if is_binding {
                    place.schema.tuple().len()
                } else {
                    0
                };
                Box::new(
                    items()
                        .skip(skipped)
                        .map(move |(index, item)| inside(index.to_string(), item, is_binding)),
                )
            }
            _ => Box::new(std::iter::once(same_value(child, *keyword == "allOf"))),
        };
        steps
    });
    reference.into_iter().chain(children)
}
