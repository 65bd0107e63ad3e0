//! One module per wire protocol. They only encode and decode; the transport does the talking.

mod anthropic;
mod bedrock;
mod chat;
mod gemini;
mod quirks;
mod responses;
mod translation;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::{BadRequest, FinishReason, Reply, ToolCall, Usage};
pub use quirks::{Forcing, ModelQuirks, Quirks, ThinkingOff};
pub use translation::Translation;

/// The protocol that a provider speaks over HTTP.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wire {
    Chat,
    Responses,
    Bedrock,
    Anthropic,
    Gemini,
}

impl Wire {
    pub fn codec(self) -> &'static dyn Codec {
        match self {
            Self::Chat => &chat::Chat,
            Self::Responses => &responses::Responses,
            Self::Bedrock => &bedrock::Bedrock,
            Self::Anthropic => &anthropic::Anthropic,
            Self::Gemini => &gemini::Gemini,
        }
    }
}

/// Why a reply with a good status holds no whole answer.
#[derive(Debug)]
pub enum Fault {
    /// This body or event is the provider's error.
    Reported(Value),
    Cut(String),
}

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

pub trait Codec: Sync {
    fn encode(&self, translation: &mut Translation) -> Result<Encoded, BadRequest>;

    /// Reads a reply that came in one piece.
    fn decode(&self, body: &Value, reply: &mut Reply) -> Result<(), Fault>;

    /// Reads one event of a stream.
    fn decode_event(&self, name: &str, event: &Value, reply: &mut Reply) -> Result<Flow, Fault>;

    /// Whether a stream that closed without a last event is whole all the same.
    fn is_whole(&self, _reply: &Reply) -> bool {
        false
    }

    /// Reads an error body that is really about the answer, and says whether it was one.
    fn decode_error(&self, _body: &Value, _reply: &mut Reply) -> bool {
        false
    }

    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[]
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
    let mut counts = Usage {
        input: usage[input].as_u64()?,
        output: usage[output].as_u64()?,
        cache_read: detail(input, "cached_tokens")?,
        cache_write: detail(input, "cache_write_tokens")?,
        reasoning: detail(output, "reasoning_tokens")?,
    };
    // xAI leaves reasoning out of the output count, and bills it all the same. Its total gives that away.
    let with_reasoning = counts.output.checked_add(counts.reasoning)?;
    if usage["total_tokens"].as_u64() == Some(counts.input.checked_add(with_reasoning)?) {
        counts.output = with_reasoning;
    }
    Some(counts)
}

fn tool_call(id: &Value, name: &Value, arguments: String) -> ToolCall {
    ToolCall {
        id: text_of(id).to_owned(),
        name: text_of(name).to_owned(),
        arguments,
    }
}

/// Adds a streamed piece to the call that the wire numbers `index`.
fn add_arguments(reply: &mut Reply, index: &Value, piece: &Value) {
    if let Some(call) = reply.call_mut(index.as_u64()) {
        call.arguments.push_str(text_of(piece));
    }
}

/// A stream of Claude's sends no piece at all for a call without arguments.
fn close_calls(reply: &mut Reply) {
    if reply.finish_reason == Some(FinishReason::ToolCalls) {
        for call in reply.calls_mut().filter(|call| call.arguments.is_empty()) {
            call.arguments.push_str("{}");
        }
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
