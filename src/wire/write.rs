//! Writes a request as an OpenAI body.

use serde_json::{Value, json};

use super::{
    Content, Envelope, Format, Message, NamedSchema, Param, Part, Request, Role, ToolChoice,
    object, unless_empty,
};

impl Request {
    /// The body for a provider. It always says whether to stream, since some gateways do unless told not to.
    pub(super) fn upstream_body(&self) -> Value {
        let mut body = self.body();
        body["stream"] = self.stream.into();
        body
    }

    pub fn body(&self) -> Value {
        let envelope = self.envelope;
        let extras = &self.extras;
        let as_instructions = envelope == Envelope::Responses && extras.instructions;
        let instructions = self
            .messages
            .first()
            .filter(|first| as_instructions && first.role == Role::System);
        let messages = self
            .messages
            .iter()
            .skip(instructions.is_some().into())
            .map(|each| message(each, envelope));
        let format = match &self.format {
            Format::Text => Value::Null,
            Format::JsonObject => json!({"type": "json_object"}),
            Format::JsonSchema(named) => wrapped(named, envelope, "json_schema", "schema"),
        };
        let effort = Value::from(self.effort.clone());
        let tools = extras
            .tools
            .iter()
            .map(|tool| wrapped(tool, envelope, "function", "parameters"));
        let mut body = object([
            ("model", self.model.as_str().into()),
            ("instructions", instructions.map(Message::text).into()),
            (envelope.pick("messages", "input"), messages.collect()),
            match envelope {
                Envelope::Chat => ("response_format", format),
                Envelope::Responses => ("text", unless_empty(object([("format", format)]))),
            },
            ("tools", unless_empty(tools.collect::<Value>())),
            (
                "tool_choice",
                extras
                    .tool_choice
                    .as_ref()
                    .map(|choice| tool_choice(choice, envelope))
                    .into(),
            ),
            (&self.param(Param::Limit), self.max_tokens.into()),
            ("temperature", self.temperature.into()),
            ("top_p", extras.top_p.into()),
            ("stop", unless_empty(extras.stop.clone())),
            ("seed", extras.seed.into()),
            match envelope {
                Envelope::Chat => ("reasoning_effort", effort),
                Envelope::Responses => ("reasoning", unless_empty(object([("effort", effort)]))),
            },
            ("store", extras.store.into()),
            ("stream", self.stream.then_some(true).into()),
        ]);
        // What we wrote always stands, since the hold was worked out from it.
        for (key, value) in &extras.other {
            match (&mut body[key], value) {
                (Value::Object(ours), Value::Object(theirs)) => {
                    for (inner, value) in theirs {
                        ours.entry(inner).or_insert_with(|| value.clone());
                    }
                }
                (slot @ Value::Null, _) => *slot = value.clone(),
                _ => {}
            }
        }
        body
    }
}

fn message(message: &Message, envelope: Envelope) -> Value {
    let kind = envelope.pick(
        "text",
        if message.role == Role::Assistant {
            "output_text"
        } else {
            "input_text"
        },
    );
    let content = match &message.content {
        Content::Text(text) => text.as_str().into(),
        Content::Parts(parts) => parts
            .iter()
            .map(|part| match part {
                Part::Text(text) => json!({"type": kind, "text": text}),
                Part::Opaque(fields) => fields.clone().into(),
            })
            .collect(),
    };
    object([("role", json!(message.role)), ("content", content)])
}

fn wrapped(named: &NamedSchema, envelope: Envelope, kind: &str, schema_key: &str) -> Value {
    let fields = object([
        ("type", envelope.pick(Value::Null, kind.into())),
        ("name", named.name.as_str().into()),
        ("description", named.description.clone().into()),
        ("strict", named.strict.into()),
        (schema_key, named.schema.value().clone()),
    ]);
    if envelope == Envelope::Chat {
        object([("type", kind.into()), (kind, fields)])
    } else {
        fields
    }
}

fn tool_choice(choice: &ToolChoice, envelope: Envelope) -> Value {
    match choice {
        ToolChoice::Function(name) => envelope.pick(
            json!({"type": "function", "function": {"name": name}}),
            json!({"type": "function", "name": name}),
        ),
        mode => json!(mode),
    }
}
