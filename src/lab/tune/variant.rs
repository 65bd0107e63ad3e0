//! A set of changes to the draft, and the schema and messages that it makes.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::leads::Lead;
use super::setup::Setup;
use crate::lab::evaluate::examples::on_one_line;
use crate::lab::prepare::Spec;
use crate::run::{Matching, template};
use crate::schema::text;
use crate::score::member_name;
use crate::wire::{Message, Role};

/// The default is the draft itself.
#[derive(Clone, Default, PartialEq)]
pub struct Variant {
    /// Indexes of cases, in the order in which they are shown.
    pub examples: Vec<usize>,
    /// The members of an object, by its field.
    pub orders: BTreeMap<String, Vec<String>>,
    /// By pointer.
    pub enums: BTreeMap<String, Vec<Value>>,
    pub constraints: BTreeMap<String, Map<String, Value>>,
    /// By field.
    pub descriptions: BTreeMap<String, String>,
    pub lead: Option<Lead>,
    /// It goes after the system message.
    pub instruction: String,
}

/// What a variant may differ in.
#[derive(
    Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum Part {
    FieldOrder,
    EnumOrder,
    FirstField,
    Descriptions,
    Constraints,
    Instruction,
    Examples,
}

impl Variant {
    pub fn with_part_of(&self, other: &Self, part: Part) -> Self {
        let (mut own, other) = (self.clone(), other.clone());
        match part {
            Part::FieldOrder => own.orders = other.orders,
            Part::EnumOrder => own.enums = other.enums,
            Part::FirstField => own.lead = other.lead,
            Part::Descriptions => own.descriptions = other.descriptions,
            Part::Constraints => own.constraints = other.constraints,
            Part::Instruction => own.instruction = other.instruction,
            Part::Examples => own.examples = other.examples,
        }
        own
    }

    pub fn spec(&self, setup: &Setup) -> Spec {
        let mut spec = setup.spec.clone();
        spec.schema = Some(setup.schema.rewritten(self.schema(setup)));
        spec.lab.request.messages = self.messages(setup);
        // The labels do not have it.
        spec.lab.matching.extend(self.lead.iter().map(|lead| {
            (
                lead.field(),
                Matching {
                    not_scored: true,
                    ..Matching::default()
                },
            )
        }));
        spec
    }

    fn schema(&self, setup: &Setup) -> Value {
        let mut schema = setup.schema.value().clone();
        let mut set = |pointer: &str, keyword: &str, value: Value| {
            if let Some(own) = schema.pointer_mut(pointer).and_then(Value::as_object_mut) {
                own.insert(keyword.to_owned(), value);
            }
        };
        for (pointer, values) in &self.enums {
            set(pointer, "enum", values.clone().into());
        }
        for (pointer, keywords) in &self.constraints {
            for (keyword, value) in keywords {
                set(pointer, keyword, value.clone());
            }
        }
        for place in setup.places.all.iter().filter(|place| place.is_property) {
            if let Some(description) = self.descriptions.get(&place.field) {
                set(&place.pointer, "description", description.as_str().into());
            }
        }
        for object in &setup.places.objects {
            let Some(own) = schema.pointer_mut(&object.pointer) else {
                continue;
            };
            if let (Some(order), Some(properties)) = (
                self.orders.get(&object.field),
                own["properties"].as_object_mut(),
            ) {
                *properties = in_order(std::mem::take(properties), order);
            }
            if let Some(lead) = self
                .lead
                .as_ref()
                .filter(|lead| lead.object == object.field)
            {
                if let Some(properties) = own["properties"].as_object_mut() {
                    properties.shift_insert(0, lead.name.clone(), lead.schema(object));
                }
                let others = own["required"].as_array().cloned().unwrap_or_default();
                own["required"] = [lead.name.as_str().into()]
                    .into_iter()
                    .chain(others)
                    .collect();
            }
        }
        schema
    }

    fn messages(&self, setup: &Setup) -> Vec<Message> {
        let draft = &setup.spec.lab.request.messages;
        let mut messages = draft.clone();
        // The user's own examples have to show the new order and the new field too.
        for (pair, message) in draft.windows(2).zip(messages.iter_mut().skip(1)) {
            if message.role == Role::Assistant
                && (self.lead.is_some() || !self.orders.is_empty())
                && let Ok(answer) = text::parse_value(&message.text())
            {
                *message = Message::new(
                    Role::Assistant,
                    on_one_line(&self.dressed(setup, &answer, &pair[0].text())),
                );
            }
        }
        let examples = self.examples.iter().flat_map(|index| {
            template::example(
                draft,
                &setup.cases[*index],
                &on_one_line(&self.example_answer(setup, *index)),
            )
        });
        let end = messages.len()
            - usize::from(messages.last().is_some_and(|last| last.role == Role::User));
        messages.splice(end..end, examples);
        let instruction = template::escape(&self.instruction);
        match messages.first_mut() {
            _ if instruction.is_empty() => {}
            Some(first) if first.role.is_instruction() => {
                *first = Message::new(first.role, format!("{}\n\n{instruction}", first.text()))
            }
            _ => messages.insert(0, Message::new(Role::System, instruction)),
        }
        messages
    }

    pub fn example_answer(&self, setup: &Setup, index: usize) -> Value {
        self.dressed(setup, &setup.answers[&index], &setup.cases[index].text())
    }

    /// An answer to `input` as its schema has it written.
    fn dressed(&self, setup: &Setup, answer: &Value, input: &str) -> Value {
        self.dressed_at("", setup, answer, input, &mut None)
    }

    fn dressed_at(
        &self,
        field: &str,
        setup: &Setup,
        value: &Value,
        input: &str,
        line: &mut Option<usize>,
    ) -> Value {
        match value {
            Value::Array(items) => items
                .iter()
                .map(|item| self.dressed_at(&format!("{field}[]"), setup, item, input, line))
                .collect(),
            Value::Object(members) => {
                let inner = members.iter().map(|(name, member)| {
                    (
                        name.clone(),
                        self.dressed_at(&member_name(field, name), setup, member, input, line),
                    )
                });
                let order = self
                    .orders
                    .get(field)
                    .or(setup.places.object(field).map(|object| &object.members));
                let mut members = in_order(inner.collect(), order.map_or(&[], Vec::as_slice));
                if let Some(lead) = self.lead.as_ref().filter(|lead| lead.object == field) {
                    members.shift_insert(0, lead.name.clone(), lead.value(&members, input, line));
                }
                members.into()
            }
            plain => plain.clone(),
        }
    }
}

fn in_order(mut members: Map<String, Value>, order: &[String]) -> Map<String, Value> {
    let mut ordered: Map<String, Value> = order
        .iter()
        .filter_map(|name| members.shift_remove_entry(name))
        .collect();
    ordered.extend(members);
    ordered
}
