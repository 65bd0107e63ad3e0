//! One turn of a conversation.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    System,
    Developer,
    User,
    Assistant,
}

impl Role {
    pub fn is_instruction(self) -> bool {
        matches!(self, Self::System | Self::Developer)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Part {
    Text(String),
    /// A part that we do not interpret, such as an image, as its body wrote it. No route takes one.
    Opaque(Map<String, Value>),
}

/// A message is written back in the form that it came in.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Content {
    Text(String),
    Parts(Vec<Part>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Message {
    pub role: Role,
    pub content: Content,
}

impl Message {
    pub fn new(role: Role, text: impl Into<String>) -> Self {
        Self {
            role,
            content: Content::Text(text.into()),
        }
    }

    pub fn texts(&self) -> Vec<&str> {
        match &self.content {
            Content::Text(text) => vec![text],
            Content::Parts(parts) => parts
                .iter()
                .filter_map(|part| match part {
                    Part::Text(text) => Some(text.as_str()),
                    Part::Opaque(_) => None,
                })
                .collect(),
        }
    }

    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        match &mut self.content {
            Content::Text(text) => vec![text],
            Content::Parts(parts) => parts
                .iter_mut()
                .filter_map(|part| match part {
                    Part::Text(text) => Some(text),
                    Part::Opaque(_) => None,
                })
                .collect(),
        }
    }

    pub fn text(&self) -> String {
        self.texts().join("\n")
    }

    /// The position and type of its first part that is not text.
    pub fn first_opaque(&self) -> Option<(usize, &str)> {
        let Content::Parts(parts) = &self.content else {
            return None;
        };
        parts
            .iter()
            .enumerate()
            .find_map(|(index, part)| match part {
                Part::Text(_) => None,
                Part::Opaque(fields) => Some((
                    index,
                    fields
                        .get("type")
                        .and_then(Value::as_str)
                        .unwrap_or("missing"),
                )),
            })
    }

    pub fn is_blank(&self) -> bool {
        self.first_opaque().is_none() && self.texts().iter().all(|text| text.is_empty())
    }
}
