//! A model's reply in OpenAI's terms, whatever the provider spoke.

use crate::schema::tokens;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FinishReason {
    Stop,
    Length,
    ContentFilter,
    ToolCalls,
}

impl FinishReason {
    pub fn id(self) -> &'static str {
        self.into()
    }
}

/// Token counts as OpenAI gives them: the details are parts of the two totals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub reasoning: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Output {
    Text(String),
    ToolCall(ToolCall),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
struct ReplyPart {
    /// The number by which a stream's later events refer to it.
    #[serde(skip)]
    index: Option<u64>,
    output: Output,
}

impl ReplyPart {
    fn call_mut(&mut self) -> Option<&mut ToolCall> {
        match &mut self.output {
            Output::ToolCall(call) => Some(call),
            Output::Text(_) => None,
        }
    }
}

/// One thing to judge: a function call's arguments, or the message's text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReplyAnswer<'a> {
    pub function: Option<&'a str>,
    pub text: &'a str,
}

/// Filled in piece by piece while a reply streams.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredReply")]
pub struct Reply {
    parts: Vec<ReplyPart>,
    pub refusal: Option<String>,
    pub finish_reason: Option<FinishReason>,
    /// The provider's own word for why it stopped. It never enters the reply body.
    pub stop_reason: Option<String>,
    /// The stop reason says that the output is broken, whatever it looks like.
    pub broken: bool,
    /// The model has sent reasoning, counted or not.
    pub reasoned: bool,
    pub usage: Option<Usage>,
    /// What the provider says that the call cost.
    pub billed_usd: Option<f64>,
}

/// A reply in history. Version 1 has `text` and `tool_calls` in place of `parts`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredReply {
    parts: Vec<ReplyPart>,
    text: String,
    tool_calls: Vec<ToolCall>,
    refusal: Option<String>,
    finish_reason: Option<FinishReason>,
    stop_reason: Option<String>,
    broken: bool,
    reasoned: bool,
    usage: Option<Usage>,
    billed_usd: Option<f64>,
}

impl From<StoredReply> for Reply {
    fn from(stored: StoredReply) -> Self {
        let mut reply = Self {
            parts: stored.parts,
            refusal: stored.refusal,
            finish_reason: stored.finish_reason,
            stop_reason: stored.stop_reason,
            broken: stored.broken,
            reasoned: stored.reasoned,
            usage: stored.usage,
            billed_usd: stored.billed_usd,
        };
        reply.add_text(&stored.text);
        for call in stored.tool_calls {
            reply.start_call(None, call);
        }
        reply
    }
}

impl Reply {
    /// The message's text. Where a provider sends it in several blocks, the answer is the last.
    pub fn text(&self) -> &str {
        let texts = self.parts.iter().rev().find_map(|part| match &part.output {
            Output::Text(text) => Some(text.as_str()),
            Output::ToolCall(_) => None,
        });
        texts.unwrap_or_default()
    }

    pub fn tool_calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.parts.iter().filter_map(|part| match &part.output {
            Output::ToolCall(call) => Some(call),
            Output::Text(_) => None,
        })
    }

    /// Each function call, or the text if there is none. Never empty.
    pub fn answers(&self) -> Vec<ReplyAnswer<'_>> {
        let mut answers: Vec<_> = self
            .tool_calls()
            .map(|call| ReplyAnswer {
                function: Some(&call.name),
                text: &call.arguments,
            })
            .collect();
        if answers.is_empty() {
            answers.push(ReplyAnswer {
                function: None,
                text: self.text(),
            });
        }
        answers
    }

    /// The answer that is shown while the reply arrives.
    pub fn first_answer(&self) -> &str {
        self.tool_calls()
            .next()
            .map_or(self.text(), |call| &call.arguments)
    }

    /// All that the model wrote.
    pub fn written(&self) -> impl Iterator<Item = &String> {
        let parts = self.parts.iter().flat_map(|part| match &part.output {
            Output::Text(text) => vec![text],
            Output::ToolCall(call) => vec![&call.name, &call.arguments],
        });
        parts.chain(&self.refusal)
    }

    pub fn written_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let parts = self
            .parts
            .iter_mut()
            .flat_map(|part| match &mut part.output {
                Output::Text(text) => vec![text],
                Output::ToolCall(call) => vec![&mut call.name, &mut call.arguments],
            });
        parts.chain(&mut self.refusal)
    }

    pub fn part_count(&self) -> usize {
        self.parts.len()
    }

    pub fn estimated_tokens(&self) -> u64 {
        self.written().map(|text| tokens::estimate(text)).sum()
    }

    /// Whether the model reasoned and the usage does not say how much, as on Bedrock.
    pub fn has_uncounted_reasoning(&self) -> bool {
        self.reasoned && self.usage.is_none_or(|usage| usage.reasoning == 0)
    }

    /// The reported count, or else the output tokens that what was written does not account for.
    pub fn reasoning_tokens(&self) -> u64 {
        let usage = self.usage.unwrap_or_default();
        if self.has_uncounted_reasoning() {
            usage.output.saturating_sub(self.estimated_tokens())
        } else {
            usage.reasoning
        }
    }

    pub fn start_text(&mut self, text: &str) {
        self.parts.push(ReplyPart {
            index: None,
            output: Output::Text(text.to_owned()),
        });
    }

    /// Continues the last text.
    pub fn add_text(&mut self, piece: &str) {
        if piece.is_empty() {
            return;
        }
        for part in self.parts.iter_mut().rev() {
            if let Output::Text(text) = &mut part.output {
                return text.push_str(piece);
            }
        }
        self.start_text(piece);
    }

    /// A call that comes without an id gets one that no other call of this reply has.
    pub fn start_call(&mut self, index: Option<u64>, mut call: ToolCall) {
        if call.id.is_empty() {
            call.id = format!("call_{}", self.parts.len());
        }
        self.parts.push(ReplyPart {
            index,
            output: Output::ToolCall(call),
        });
    }

    /// The latest call with this index; with no index, the latest of all.
    pub fn call_mut(&mut self, index: Option<u64>) -> Option<&mut ToolCall> {
        let mut candidates = self
            .parts
            .iter_mut()
            .rev()
            .filter(|part| index.is_none() || part.index.is_none() || part.index == index);
        candidates.find_map(ReplyPart::call_mut)
    }

    pub fn calls_mut(&mut self) -> impl Iterator<Item = &mut ToolCall> {
        self.parts.iter_mut().filter_map(ReplyPart::call_mut)
    }

    pub fn clear_parts(&mut self) {
        self.parts.clear();
    }
}
