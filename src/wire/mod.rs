//! Requests and replies in OpenAI's terms, and their codec for each provider's wire. No I/O.

mod admit;
mod body;
pub mod codec;
mod fields;
mod message;
mod read;
mod reply;
mod write;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::schema::Schema;
pub use body::error_body;
pub use codec::Wire;
pub use message::{Content, Message, Part, Role};
pub use reply::{FinishReason, Output, Reply, ReplyAnswer, ToolCall, Usage};

pub const EFFORTS: [&str; 7] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Envelope {
    #[default]
    Chat,
    Responses,
}

impl Envelope {
    /// This envelope's name for a field, given both.
    pub fn pick<T>(self, chat: T, responses: T) -> T {
        if self == Self::Chat { chat } else { responses }
    }
}

/// A schema with the labels that `json_schema` and function tools both give it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedSchema {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strict: Option<bool>,
    pub schema: Schema,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Format {
    #[default]
    Text,
    JsonObject,
    JsonSchema(NamedSchema),
}

impl Format {
    pub fn named(&self) -> Option<&NamedSchema> {
        if let Self::JsonSchema(named) = self {
            Some(named)
        } else {
            None
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolChoice {
    Auto,
    None,
    Required,
    Function(String),
}

/// The parts of a request that have no control of their own in the builder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Extras {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_p: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stop: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub store: Option<bool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<NamedSchema>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_choice: Option<ToolChoice>,
    /// The limit was written as Chat's older `max_tokens`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub legacy_limit: bool,
    /// The first message was written as Responses' `instructions`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub instructions: bool,
    /// Fields that we do not interpret. Only a wire of the same envelope can take them.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub other: Map<String, Value>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    pub envelope: Envelope,
    pub model: String,
    pub messages: Vec<Message>,
    pub format: Format,
    pub max_tokens: Option<u32>,
    pub temperature: Option<f64>,
    pub effort: Option<String>,
    pub stream: bool,
    pub extras: Extras,
}

impl Request {
    /// The schema that the answer is asked to fit: that of a forced function call, or else the format's.
    pub fn answer_schema(&self) -> Option<&NamedSchema> {
        self.forced_tool()
            .map(|index| &self.extras.tools[index])
            .or(self.format.named())
    }

    pub fn answer_schema_mut(&mut self) -> Option<&mut NamedSchema> {
        match (self.forced_tool(), &mut self.format) {
            (Some(index), _) => Some(&mut self.extras.tools[index]),
            (None, Format::JsonSchema(named)) => Some(named),
            _ => None,
        }
    }

    /// The index of the one tool that the model has to call.
    pub fn forced_tool(&self) -> Option<usize> {
        match self.extras.tool_choice.as_ref()? {
            ToolChoice::Function(name) => {
                self.extras.tools.iter().position(|tool| tool.name == *name)
            }
            ToolChoice::Required => (self.extras.tools.len() == 1).then_some(0),
            ToolChoice::Auto | ToolChoice::None => None,
        }
    }

    /// The format's schema and every tool's.
    pub fn schemas(&self) -> impl Iterator<Item = &NamedSchema> {
        self.format.named().into_iter().chain(&self.extras.tools)
    }

    pub fn schemas_mut(&mut self) -> impl Iterator<Item = &mut NamedSchema> {
        let format = match &mut self.format {
            Format::JsonSchema(named) => Some(named),
            _ => None,
        };
        format.into_iter().chain(&mut self.extras.tools)
    }

    /// The text of the last user message.
    pub fn input(&self) -> String {
        self.messages
            .iter()
            .rfind(|message| message.role == Role::User)
            .map(Message::text)
            .unwrap_or_default()
    }

    pub fn param(&self, field: Param) -> String {
        let pick = |chat: &str, responses: &str| self.envelope.pick(chat, responses).to_owned();
        match field {
            Param::Messages => pick("messages", "input"),
            Param::Format => pick("response_format", "text.format"),
            Param::JsonSchema => pick("response_format.json_schema", "text.format"),
            Param::Limit if self.extras.legacy_limit => pick("max_tokens", "max_output_tokens"),
            Param::Limit => pick("max_completion_tokens", "max_output_tokens"),
            Param::Effort => pick("reasoning_effort", "reasoning.effort"),
            Param::Tool(index) => format!("tools[{index}]{}", pick(".function", "")),
        }
    }
}

/// A field whose name depends on the envelope.
#[derive(Clone, Copy)]
pub enum Param {
    Messages,
    Format,
    JsonSchema,
    Limit,
    Effort,
    Tool(usize),
}

/// `name` in the form that OpenAI demands of a schema's name.
pub fn safe_name(name: &str) -> String {
    let allowed = |c: char| {
        if c.is_ascii_alphanumeric() || c == '-' {
            c
        } else {
            '_'
        }
    };
    if name.is_empty() {
        "answer".into()
    } else {
        name.chars().map(allowed).take(64).collect()
    }
}

/// A 400, naming the field at fault.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("`{param}` {why}.")]
pub struct BadRequest {
    pub param: String,
    pub why: String,
}

impl BadRequest {
    pub fn new(param: impl Into<String>, why: impl Into<String>) -> Self {
        Self {
            param: param.into(),
            why: why.into(),
        }
    }
}

/// Builds a JSON object in order, leaving out members that are null.
pub fn object<const N: usize>(members: [(&str, Value); N]) -> Value {
    members
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(key, value)| (key.to_owned(), value))
        .collect()
}

/// The value, or null where it is an empty list or object, so that [`object`] leaves it out.
pub fn unless_empty(value: impl Into<Value>) -> Value {
    match value.into() {
        Value::Array(items) if items.is_empty() => Value::Null,
        Value::Object(members) if members.is_empty() => Value::Null,
        value => value,
    }
}
