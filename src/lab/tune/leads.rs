//! A field that goes before the others of its object, so that the model has written something that helps it with them.

use serde_json::{Map, Value, json};

use super::places::Object;
use crate::schema::text::Span;
use crate::schema::view::unused_name;
use crate::score::{self, Grounder, Input};

/// A longer line is quoted only from the first value on it to the last.
const LONGEST_LINE: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// In a list's item: the line that it is from.
    Quote,
    /// The words of the input that the values are from.
    Quotes,
    /// The names of the fields that the input states, which is a way to say that the others are not.
    Stated,
    Reasoning,
}

#[derive(Clone, PartialEq)]
pub struct Lead {
    pub kind: Kind,
    /// The object's field.
    pub object: String,
    pub name: String,
}

impl Lead {
    pub fn new(kind: Kind, object: &Object) -> Self {
        let wanted = match kind {
            Kind::Quote => "quote",
            Kind::Quotes => "quotes",
            Kind::Stated => "stated",
            Kind::Reasoning => "reasoning",
        };
        Self {
            kind,
            object: object.field.clone(),
            name: unused_name(wanted, |name| {
                object.members.iter().any(|member| member == name)
            }),
        }
    }

    pub fn field(&self) -> String {
        score::member_name(&self.object, &self.name)
    }

    pub fn schema(&self, object: &Object) -> Value {
        match self.kind {
            Kind::Quote => {
                json!({"type": "string", "description": "The line of the text that this is from"})
            }
            Kind::Quotes => {
                json!({"type": "array", "items": {"type": "string"}, "description": "The words of the text that the other fields are from"})
            }
            Kind::Stated => {
                json!({"type": "array", "items": {"type": "string", "enum": object.members}, "description": "The fields that the text states"})
            }
            Kind::Reasoning => {
                json!({"type": "string", "description": "A few sentences on what the text says of each field"})
            }
        }
    }

    /// Its value in an example. `line` is where the item before it was found, and becomes where this one is.
    pub fn value(
        &self,
        members: &Map<String, Value>,
        text: &str,
        line: &mut Option<usize>,
    ) -> Value {
        let words = || spans(members, text).into_iter().map(|span| &text[span]);
        match self.kind {
            Kind::Stated => members
                .iter()
                .filter(|(_, value)| !score::is_none(value))
                .map(|(name, _)| name.as_str())
                .collect(),
            Kind::Quotes => words().collect(),
            Kind::Reasoning => {
                format!("The text says: {}.", words().collect::<Vec<_>>().join("; ")).into()
            }
            Kind::Quote => {
                let rank = |(index, own): &(usize, &str)| {
                    let found: usize = spans(members, own).iter().map(|span| span.len()).sum();
                    (found, Some(*index) > *line, std::cmp::Reverse(*index))
                };
                let (index, own) = text
                    .lines()
                    .enumerate()
                    .max_by_key(rank)
                    .unwrap_or_default();
                *line = Some(index);
                match &spans(members, own)[..] {
                    found @ [first, ..] if own.len() > LONGEST_LINE => own
                        [first.start..found.iter().map(|span| span.end).max().unwrap_or(first.end)]
                        .into(),
                    _ => own.trim().into(),
                }
            }
        }
    }
}

/// Where the values stand in `text`, in its order.
fn spans(members: &Map<String, Value>, text: &str) -> Vec<Span> {
    let (grounder, input, mut found) = (Grounder::new(None), Input::new(text), Vec::new());
    for member in members.values() {
        score::each_value(member, "", "", &mut |field, _, value| {
            found.extend(grounder.find(&input, field, value).span())
        });
    }
    found.sort_by_key(|span| span.start);
    found.dedup();
    found
}
