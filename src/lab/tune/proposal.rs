//! What a search hands back: an ordinary schema and messages, and how they differ from the draft.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use strum::VariantArray;

use super::setup::Setup;
use super::variant::{Part, Variant};
use crate::lab::prepare::Spec;
use crate::run::{Matchings, Money, duration};
use crate::schema::text::{Document, Syntax, counted, listed};
use crate::schema::{Schema, patch, print};
use crate::wire::Message;
use crate::workspace::Contents;

/// What a change did, on the cases that decided it. All but the gain are for one call.
#[derive(Clone, Copy, Default)]
pub struct Effect {
    pub gain: f64,
    pub tokens: f64,
    pub cost: Money,
    pub ms: f64,
}

impl AddAssign for Effect {
    fn add_assign(&mut self, other: Self) {
        *self = Self {
            gain: self.gain + other.gain,
            tokens: self.tokens + other.tokens,
            cost: self.cost + other.cost,
            ms: self.ms + other.ms,
        };
    }
}

pub struct Change {
    pub kind: &'static str,
    pub summary: String,
    pub effect: Effect,
    /// The schema and the messages as text, without it and with it.
    pub texts: [String; 2],
    /// What to do where the schema is generated from a class. Empty if it changes only the messages.
    pub in_class: Vec<String>,
}

impl Change {
    /// "F1 +0.12 in the search; +480 tokens, +$0.48 for 1,000 calls, +35 ms".
    pub fn effect_in_words(&self) -> String {
        let Effect {
            gain,
            tokens,
            cost,
            ms,
        } = self.effect;
        let sign = |is_less: bool| if is_less { "-" } else { "+" };
        let per_thousand = Money(cost.0.abs()).times(1000).in_cents();
        format!(
            "F1 {gain:+.2} in the search; {tokens:+.0} tokens, {}{per_thousand} for 1,000 calls, {}{}",
            sign(cost.0 < 0),
            sign(ms < 0.0),
            duration(ms.abs())
        )
    }
}

pub struct Proposal {
    pub changes: Vec<Change>,
    draft: Schema,
    schema: Schema,
    messages: Vec<Message>,
    matching: Matchings,
}

impl Proposal {
    pub(super) fn new(setup: &Setup, best: &Variant, effects: &BTreeMap<Part, Effect>) -> Self {
        let (mut so_far, mut changes) = (Variant::default(), Vec::new());
        for part in Part::VARIANTS {
            let next = so_far.with_part_of(best, *part);
            if next != so_far {
                let (summary, in_class) = describe(setup, best, *part);
                let texts = [&so_far, &next].map(|variant| as_text(&variant.spec(setup)));
                changes.push(Change {
                    kind: part.into(),
                    summary,
                    effect: effects.get(part).copied().unwrap_or_default(),
                    texts,
                    in_class,
                });
            }
            so_far = next;
        }
        let Spec { schema, lab, .. } = best.spec(setup);
        Self {
            changes,
            draft: setup.schema.clone(),
            schema: schema.unwrap_or(setup.schema.clone()),
            messages: lab.request.messages,
            matching: lab.matching,
        }
    }

    pub fn changes_schema(&self) -> bool {
        self.schema != self.draft
    }

    /// The schema's text is changed only where it has to be.
    pub fn apply(&self, contents: &mut Contents) {
        contents.text = match Document::parse(&contents.text, Syntax::Relaxed) {
            Ok(document) if patch::identical(&document.value, self.draft.value()) => {
                patch::rewrite(&contents.text, &document, self.schema.value())
            }
            Ok(_) if !self.changes_schema() => contents.text.clone(),
            _ => print::pretty(self.schema.value()) + "\n",
        };
        contents.lab.request.messages.clone_from(&self.messages);
        contents.lab.matching.extend(self.matching.clone());
    }
}

fn as_text(spec: &Spec) -> String {
    let schema = spec
        .schema
        .as_ref()
        .map(|schema| print::pretty(schema.value()))
        .unwrap_or_default();
    let messages = spec
        .lab
        .request
        .messages
        .iter()
        .map(|message| format!("{:?}: {}\n", message.role, message.text()));
    format!("{schema}\n\n{}", messages.collect::<String>())
}

fn describe(setup: &Setup, best: &Variant, part: Part) -> (String, Vec<String>) {
    let field_at = |pointer: &String| {
        setup
            .places
            .all
            .iter()
            .find(|place| place.pointer == *pointer)
            .map_or("", |place| &place.field)
    };
    let class = |object: &str| {
        if object.is_empty() {
            "the class".into()
        } else {
            format!("the class of {object}")
        }
    };
    match part {
        Part::Examples => (
            format!("Show {} as examples", counted(best.examples.len(), "case")),
            Vec::new(),
        ),
        Part::Instruction => ("Add to the system message".into(), Vec::new()),
        Part::FieldOrder => (
            format!(
                "Order the fields {}",
                best.orders
                    .values()
                    .map(|order| order.join(", "))
                    .collect::<Vec<_>>()
                    .join("; ")
            ),
            best.orders
                .iter()
                .map(|(object, order)| {
                    format!(
                        "In {}, declare the fields in this order: {}.",
                        class(object),
                        order.join(", ")
                    )
                })
                .collect(),
        ),
        Part::EnumOrder => (
            format!(
                "Put the commonest values of {} first",
                listed(best.enums.keys().map(field_at))
            ),
            best.enums
                .iter()
                .map(|(pointer, values)| {
                    format!(
                        "List the values of {} in this order: {}.",
                        field_at(pointer),
                        listed(values.iter().map(ToString::to_string))
                    )
                })
                .collect(),
        ),
        Part::Descriptions => (
            format!("Describe {}", listed(best.descriptions.keys())),
            best.descriptions
                .iter()
                .map(|(field, text)| {
                    format!(
                        "Describe {field} as {text:?}, with Field(description=…) or .describe(…)."
                    )
                })
                .collect(),
        ),
        Part::Constraints => (
            format!(
                "Constrain {} as the labels are",
                listed(best.constraints.keys().map(field_at))
            ),
            best.constraints
                .iter()
                .map(|(pointer, keywords)| {
                    format!(
                        "Give {} {}, with Field(pattern=…, ge=…) or .regex(…) and .min(…).",
                        field_at(pointer),
                        serde_json::Value::from(keywords.clone())
                    )
                })
                .collect(),
        ),
        Part::FirstField => {
            let lead = best
                .lead
                .as_ref()
                .and_then(|lead| Some((lead, setup.places.object(&lead.object)?)));
            let step = lead.map(|(lead, object)| {
                format!(
                    "In {}, declare a first field {} whose schema is {}.",
                    class(&lead.object),
                    lead.name,
                    lead.schema(object)
                )
            });
            (
                format!(
                    "Add {} as the first field",
                    lead.map(|(lead, _)| lead.field()).unwrap_or_default()
                ),
                Vec::from_iter(step),
            )
        }
    }
}
