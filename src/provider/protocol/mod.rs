//! One module per wire protocol. They only encode and decode; the transport does the talking.

mod anthropic;
mod bedrock;
mod chat;
mod gemini;
mod responses;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::presets::Quirks;
use crate::run::{Failure, Wire};
use crate::wire::{
    BadRequest, Envelope, FinishReason, Format, Message, Param, Reply, Request, Role, ToolCall,
    Usage,
};

pub struct Encoded {
    /// Follows the base URL.
    pub path: String,
    pub body: Value,
}

/// Whether a stream has more to say.
#[derive(PartialEq)]
pub enum Flow {
    More,
    Done,
}

pub trait Protocol: Sync {
    fn encode(&self, translation: &mut Translation) -> Result<Encoded, BadRequest>;

    /// Reads a reply that came in one piece.
    fn decode(&self, body: &Value, reply: &mut Reply) -> Result<(), Failure>;

    /// Reads one event of a stream.
    fn decode_event(&self, name: &str, event: &Value, reply: &mut Reply) -> Result<Flow, Failure>;

    /// Whether a stream that closed without a last event is whole all the same.
    fn is_whole(&self, _reply: &Reply) -> bool {
        false
    }

    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }
}

/// Rehearsal plays Bedrock. The local model has no wire.
pub fn of(wire: Wire) -> Option<&'static dyn Protocol> {
    match wire {
        Wire::Local => None,
        Wire::Chat => Some(&chat::Chat),
        Wire::Responses => Some(&responses::Responses),
        Wire::Bedrock | Wire::Rehearsal => Some(&bedrock::Bedrock),
        Wire::Anthropic => Some(&anthropic::Anthropic),
        Wire::Gemini => Some(&gemini::Gemini),
    }
}

/// A request on its way to one provider, with the list of what is added, left out or changed.
pub struct Translation<'a> {
    pub request: &'a Request,
    pub quirks: &'a Quirks,
    /// The provider's name, for messages.
    pub provider: &'a str,
    pub notes: Vec<String>,
}

impl<'a> Translation<'a> {
    /// A 400 for `param` if it is `present`.
    pub fn refuse_if(&self, present: bool, param: &str) -> Result<(), BadRequest> {
        if present {
            Err(BadRequest::new(
                param,
                format!("is not supported by {}", self.provider),
            ))
        } else {
            Ok(())
        }
    }

    /// Refuses what only a wire of the request's own envelope could take.
    pub fn refuse_foreign_fields(&self, wire: Option<Envelope>) -> Result<(), BadRequest> {
        let extras = &self.request.extras;
        self.refuse_if(wire.is_none() && extras.store == Some(true), "store")?;
        let foreign = extras
            .other
            .iter()
            .next()
            .filter(|_| wire != Some(self.request.envelope));
        foreign.map_or(Ok(()), |(key, value)| {
            let is_shared = ["text", "reasoning"].contains(&key.as_str());
            let inner = value
                .as_object()
                .and_then(|members| members.keys().next())
                .filter(|_| is_shared);
            self.refuse_if(
                true,
                &inner.map_or(key.clone(), |inner| format!("{key}.{inner}")),
            )
        })
    }

    pub fn refuse_json_object(&self) -> Result<(), BadRequest> {
        if self.request.format != Format::JsonObject {
            return Ok(());
        }
        let why = format!(
            "is json_object, a mode that {} does not have. Imitating it would change your prompt or your schema, so use json_schema",
            self.provider
        );
        Err(BadRequest::new(self.request.param(Param::Format), why))
    }

    pub fn refuse_tool_strict(&self) -> Result<(), BadRequest> {
        let strict = self
            .request
            .extras
            .tools
            .iter()
            .position(|tool| tool.strict.is_some());
        strict.map_or(Ok(()), |index| {
            self.refuse_if(true, &(self.request.param(Param::Tool(index)) + ".strict"))
        })
    }

    /// The effort, if it is one of `levels`.
    pub fn effort(&self, levels: &[&str]) -> Result<Option<&'a str>, BadRequest> {
        match self.request.effort.as_deref() {
            Some(effort) if !levels.contains(&effort) => {
                let why = format!(
                    "is {effort}, and {} takes {}",
                    self.provider,
                    levels.join(", ")
                );
                Err(BadRequest::new(self.request.param(Param::Effort), why))
            }
            effort => Ok(effort),
        }
    }

    /// Notes the labels of `json_schema` that this wire has no place for.
    pub fn leave_out_labels(&mut self) {
        if let Format::JsonSchema(named) = &self.request.format {
            let labels = if named.description.is_some() {
                "name and description"
            } else {
                "name"
            };
            self.notes.push(format!(
                "Left out the schema's {labels}: {} has no such field.",
                self.provider
            ));
        }
    }

    /// The texts of the system and developer messages, and the other messages, for wires that keep them apart.
    pub fn split_messages(&mut self) -> (Vec<&'a str>, Vec<&'a Message>) {
        let messages = &self.request.messages;
        let (system, turns): (Vec<_>, Vec<_>) = messages
            .iter()
            .partition(|message| message.role.is_instruction());
        if messages
            .iter()
            .skip_while(|message| message.role.is_instruction())
            .any(|later| later.role.is_instruction())
        {
            self.notes.push(format!(
                "Moved a system message to the front: {} takes them only there.",
                self.provider
            ));
        }
        if system.iter().any(|message| message.role == Role::Developer) {
            self.notes
                .push("Sent the developer message as a system message.".into());
        }
        (
            system
                .iter()
                .flat_map(|message| message.parts())
                .map(String::as_str)
                .collect(),
            turns,
        )
    }
}

fn path_segment(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'-')
        .remove(b'.')
        .remove(b'_')
        .remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}

fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A count that may be left out. `None` if it is there and no count, such as a negative number.
fn optional_count(value: &Value) -> Option<u64> {
    if value.is_null() {
        Some(0)
    } else {
        value.as_u64()
    }
}

/// Usage from a wire whose input count leaves out the cached tokens.
fn usage_with_cache_added(
    input: &Value,
    output: &Value,
    read: &Value,
    write: &Value,
) -> Option<Usage> {
    let (cache_read, cache_write) = (optional_count(read)?, optional_count(write)?);
    let input = input
        .as_u64()?
        .checked_add(cache_read)?
        .checked_add(cache_write)?;
    Some(Usage {
        input,
        output: output.as_u64()?,
        cache_read,
        cache_write,
        reasoning: 0,
    })
}

/// Usage in OpenAI's form, whose two totals are called `input` and `output`.
fn openai_usage(usage: &Value, input: &str, output: &str) -> Option<Usage> {
    let detail = |total: &str, name: &str| optional_count(&usage[format!("{total}_details")][name]);
    Some(Usage {
        input: usage[input].as_u64()?,
        output: usage[output].as_u64()?,
        cache_read: detail(input, "cached_tokens")?,
        cache_write: detail(input, "cache_write_tokens")?,
        reasoning: detail(output, "reasoning_tokens")?,
    })
}

fn tool_call(id: &Value, name: &Value, arguments: String) -> ToolCall {
    ToolCall {
        id: id.as_str().unwrap_or("call_0").to_owned(),
        name: text_of(name).to_owned(),
        arguments,
    }
}

fn add_arguments(reply: &mut Reply, piece: &Value) {
    if let Some(call) = reply.tool_calls.last_mut() {
        call.arguments.push_str(text_of(piece));
    }
}

fn add_refusal(reply: &mut Reply, piece: &Value) {
    if let Some(piece) = piece.as_str().filter(|piece| !piece.is_empty()) {
        reply.refusal.get_or_insert_default().push_str(piece);
    }
}

/// Records why the model stopped. The wires' words do not clash, so one table serves them all;
/// a word that is not in it counts as `stop`.
fn stop(reply: &mut Reply, reason: &str) {
    let word = reason.to_ascii_lowercase();
    reply.finish_reason = Some(match word.as_str() {
        "length"
        | "model_length"
        | "max_tokens"
        | "max_output_tokens"
        | "model_context_window_exceeded"
        | "continuation" => FinishReason::Length,
        "content_filter"
        | "content_filtered"
        | "guardrail_intervened"
        | "refusal"
        | "safety"
        | "recitation"
        | "language"
        | "blocklist"
        | "prohibited_content"
        | "spii"
        | "escalation"
        | "model_armor"
        | "pup_limited_disabled" => FinishReason::ContentFilter,
        image if image.starts_with("image_") => FinishReason::ContentFilter,
        "tool_calls" | "tool_use" | "function_call" => FinishReason::ToolCalls,
        _ => FinishReason::Stop,
    });
    let broken = [
        "schema_enforcement_failed",
        "repetition",
        "unexpected_tool_call",
        "too_many_tool_calls",
    ];
    reply.broken = word.starts_with("malformed_") || broken.contains(&word.as_str());
    reply.stop_reason = Some(reason.to_owned());
}
