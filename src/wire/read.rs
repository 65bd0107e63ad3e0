//! Reads an OpenAI request body. Whatever cannot be kept is a 400 that names it.

use serde_json::{Value, json};

use super::admit::is_idle;
use super::fields::Fields;
use super::{
    BadRequest, Content, Envelope, Format, Message, NamedSchema, Part, Request, Role, ToolChoice,
};
use crate::schema::Schema;

impl Request {
    pub fn read(body: Value) -> Result<Self, BadRequest> {
        let mut body = Fields::new(String::new(), body)?;
        let is_responses = !body.rest.contains_key("messages") && body.rest.contains_key("input");
        let mut request = Self {
            envelope: if is_responses {
                Envelope::Responses
            } else {
                Envelope::Chat
            },
            model: body.optional("model")?.unwrap_or_default(),
            temperature: body.optional("temperature")?,
            stream: body.optional("stream")?.unwrap_or(false),
            ..Self::default()
        };
        request.extras.top_p = body.optional("top_p")?;
        request.extras.store = body.optional("store")?;
        if is_responses {
            request.read_responses(&mut body)?;
        } else {
            request.read_chat(&mut body)?;
        }
        request.read_tools(&mut body)?;
        body.rest.retain(|key, value| !is_idle(key, value));
        request.extras.other = body.rest;
        Ok(request)
    }

    fn read_chat(&mut self, body: &mut Fields) -> Result<(), BadRequest> {
        let messages = body.required("messages")?;
        self.messages = body
            .each("messages", messages)?
            .into_iter()
            .map(message)
            .collect::<Result<_, _>>()?;
        if let Some(format) = body.nested("response_format")? {
            self.format = self.read_format(format)?;
        }
        let legacy = body.optional("max_tokens")?;
        let current = body.optional("max_completion_tokens")?;
        if legacy.is_some() && current.is_some() && legacy != current {
            return Err(body.refuse("max_tokens", "disagrees with max_completion_tokens"));
        }
        (self.max_tokens, self.extras.legacy_limit) = (current.or(legacy), legacy.is_some());
        self.effort = body.optional("reasoning_effort")?;
        self.extras.seed = body.optional("seed")?;
        self.extras.stop = match body.rest.get("stop") {
            Some(Value::String(_)) => vec![body.required("stop")?],
            _ => body.optional("stop")?.unwrap_or_default(),
        };
        // Every streamed call reports its usage, so asking for it needs no translation.
        if body.rest.get("stream_options") == Some(&json!({"include_usage": true})) {
            body.raw("stream_options");
        }
        Ok(())
    }

    fn read_responses(&mut self, body: &mut Fields) -> Result<(), BadRequest> {
        if let Some(instructions) = body.optional::<String>("instructions")? {
            self.messages.push(Message::new(Role::System, instructions));
            self.extras.instructions = true;
        }
        match body.required("input")? {
            Value::String(text) => self.messages.push(Message::new(Role::User, text)),
            items => {
                for item in body.each("input", items)? {
                    self.messages.push(message(item)?);
                }
            }
        }
        self.max_tokens = body.optional("max_output_tokens")?;
        if let Some(mut text) = body.nested("text")? {
            if let Some(format) = text.nested("format")? {
                self.format = self.read_format(format)?;
            }
            keep_rest(body, "text", text);
        }
        if let Some(mut reasoning) = body.nested("reasoning")? {
            self.effort = reasoning.optional("effort")?;
            keep_rest(body, "reasoning", reasoning);
        }
        Ok(())
    }

    fn read_format(&self, mut fields: Fields) -> Result<Format, BadRequest> {
        let format = match fields.required::<String>("type")?.as_str() {
            "text" => Format::Text,
            "json_object" => Format::JsonObject,
            "json_schema" => {
                return self
                    .read_named(fields, "json_schema", "schema")
                    .map(Format::JsonSchema);
            }
            _ => return Err(fields.refuse("type", "must be json_schema, json_object or text")),
        };
        fields.finish().map(|()| format)
    }

    /// Chat nests these fields under `wrapper`; Responses keeps them beside `type`.
    fn read_named(
        &self,
        mut fields: Fields,
        wrapper: &str,
        schema_key: &str,
    ) -> Result<NamedSchema, BadRequest> {
        if self.envelope == Envelope::Chat {
            let inner = fields.required_nested(wrapper)?;
            std::mem::replace(&mut fields, inner).finish()?;
        }
        let (name, description, strict) = (
            fields.optional("name")?,
            fields.optional("description")?,
            fields.optional("strict")?,
        );
        // A function without parameters takes none.
        let no_parameters =
            || (schema_key == "parameters").then(|| json!({"type": "object", "properties": {}}));
        let schema = fields
            .raw(schema_key)
            .or_else(no_parameters)
            .ok_or_else(|| fields.refuse(schema_key, "is required"));
        let name = name.ok_or_else(|| fields.refuse("name", "is required"));
        fields.finish()?;
        Ok(NamedSchema {
            name: name?,
            description,
            strict,
            schema: Schema::new(schema?),
        })
    }

    fn read_tools(&mut self, body: &mut Fields) -> Result<(), BadRequest> {
        let tools = body.raw("tools").unwrap_or(json!([]));
        for mut tool in body.each("tools", tools)? {
            if tool.required::<String>("type")? != "function" {
                return Err(tool.refuse("type", "must be function"));
            }
            self.extras
                .tools
                .push(self.read_named(tool, "function", "parameters")?);
        }
        let Some(choice) = body.raw("tool_choice") else {
            return Ok(());
        };
        let function = choice
            .pointer(self.envelope.pick("/function/name", "/name"))
            .and_then(Value::as_str);
        self.extras.tool_choice = Some(match (choice.as_str(), function) {
            (Some("auto"), _) => ToolChoice::Auto,
            (Some("none"), _) => ToolChoice::None,
            (Some("required"), _) => ToolChoice::Required,
            (None, Some(name)) => ToolChoice::Function(name.to_owned()),
            _ => {
                return Err(
                    body.refuse("tool_choice", "must be auto, none, required or a function")
                );
            }
        });
        Ok(())
    }
}

fn keep_rest(body: &mut Fields, key: &str, nested: Fields) {
    if !nested.rest.is_empty() {
        body.rest.insert(key.to_owned(), nested.rest.into());
    }
}

fn message(mut fields: Fields) -> Result<Message, BadRequest> {
    if fields
        .optional::<String>("type")?
        .is_some_and(|kind| kind != "message")
    {
        return Err(fields.refuse("type", "must be message: only text is supported"));
    }
    let role = fields.required("role")?;
    let content = fields.required("content");
    fields.rest.retain(|_, value| !value.is_null());
    let content = content.and_then(|content| match content {
        Value::String(text) => Ok(Content::Text(text)),
        parts => fields
            .each("content", parts)?
            .into_iter()
            .map(part)
            .collect::<Result<_, _>>()
            .map(Content::Parts),
    });
    fields.finish()?;
    Ok(Message {
        role,
        content: content?,
    })
}

fn part(mut fields: Fields) -> Result<Part, BadRequest> {
    let is_text = |kind: &Value| {
        ["text", "input_text", "output_text"]
            .iter()
            .any(|name| kind == name)
    };
    if !fields.rest.get("type").is_some_and(is_text) {
        return Ok(Part::Opaque(fields.rest));
    }
    fields.raw("type");
    let text = fields.required("text")?;
    fields.rest.retain(|_, value| *value != json!([]));
    fields.finish().map(|()| Part::Text(text))
}
