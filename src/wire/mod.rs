//! The OpenAI request and reply, in both envelopes. No I/O, and no knowledge of other providers.

mod fields;
mod read;
mod reply;
mod write;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::schema::Schema;
pub use reply::{FinishReason, Reply, ToolCall, Usage, error_body};

pub const EFFORTS: [&str; 7] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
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

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Content {
    Text(String),
    Parts(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

    pub fn parts(&self) -> &[String] {
        match &self.content {
            Content::Text(text) => std::slice::from_ref(text),
            Content::Parts(parts) => parts,
        }
    }

    pub fn parts_mut(&mut self) -> &mut [String] {
        match &mut self.content {
            Content::Text(text) => std::slice::from_mut(text),
            Content::Parts(parts) => parts,
        }
    }

    pub fn text(&self) -> String {
        self.parts().join("\n")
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

    /// Checks what holds on every route.
    pub fn check(&self) -> Result<(), BadRequest> {
        let refuse = |param: String, why: &str| Err(BadRequest::new(param, why));
        if self.messages.is_empty() {
            return refuse(self.param(Param::Messages), "needs at least one message");
        }
        if self.max_tokens == Some(0) {
            return refuse(self.param(Param::Limit), "must be at least 1");
        }
        if self
            .temperature
            .is_some_and(|value| !(0.0..=2.0).contains(&value))
        {
            return refuse("temperature".into(), "must be between 0 and 2");
        }
        if self
            .extras
            .top_p
            .is_some_and(|value| !(0.0..=1.0).contains(&value))
        {
            return refuse("top_p".into(), "must be between 0 and 1");
        }
        if self
            .effort
            .as_ref()
            .is_some_and(|effort| !EFFORTS.contains(&effort.as_str()))
        {
            return refuse(
                self.param(Param::Effort),
                &format!("must be one of {}", EFFORTS.join(", ")),
            );
        }
        if let Some(ToolChoice::Function(name)) = &self.extras.tool_choice
            && self.forced_tool().is_none()
        {
            return refuse(
                "tool_choice".into(),
                &format!("names {name:?}, which is not among the tools"),
            );
        }
        let format = matches!(self.format, Format::JsonSchema(_)).then_some(Param::JsonSchema);
        let params = format
            .into_iter()
            .chain((0..self.extras.tools.len()).map(Param::Tool));
        for (named, param) in self.schemas().zip(params) {
            if named.name != safe_name(&named.name) {
                return refuse(
                    self.param(param) + ".name",
                    "must be 1 to 64 letters, digits, _ or -",
                );
            }
            if !named.schema.value().is_object() {
                let field = if matches!(param, Param::Tool(_)) {
                    ".parameters"
                } else {
                    ".schema"
                };
                return refuse(self.param(param) + field, "must be a JSON object");
            }
        }
        Ok(())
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
