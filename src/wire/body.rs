//! Writes a reply or an error as an OpenAI body.

use serde_json::{Value, json};

use super::{Envelope, FinishReason, Reply, Request, object, unless_empty};

impl Reply {
    /// The reply body, in the envelope of `request`.
    pub fn body(&self, request: &Request, id: &str, created: i64) -> Value {
        match request.envelope {
            Envelope::Chat => self.chat_body(request, id, created),
            Envelope::Responses => self.responses_body(request, id, created),
        }
    }

    fn has_text(&self) -> bool {
        !self.text().is_empty() || (self.refusal.is_none() && self.tool_calls().next().is_none())
    }

    fn chat_body(&self, request: &Request, id: &str, created: i64) -> Value {
        let calls = self.tool_calls().map(
            |call| json!({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}),
        );
        let content = self.has_text().then_some(self.text());
        let mut message = json!({"role": "assistant", "content": content, "refusal": self.refusal});
        if self.tool_calls().next().is_some() {
            message["tool_calls"] = calls.collect();
        }
        let usage = self.usage.map(|usage| {
            json!({
                "prompt_tokens": usage.input,
                "completion_tokens": usage.output,
                "total_tokens": usage.input.saturating_add(usage.output),
                "prompt_tokens_details": {"cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write},
                "completion_tokens_details": {"reasoning_tokens": usage.reasoning},
            })
        });
        object([
            ("id", format!("chatcmpl-{id}").into()),
            ("object", "chat.completion".into()),
            ("created", created.into()),
            ("model", request.model.as_str().into()),
            (
                "choices",
                json!([{"index": 0, "message": message, "finish_reason": self.finish_reason}]),
            ),
            ("usage", usage.into()),
        ])
    }

    fn responses_body(&self, request: &Request, id: &str, created: i64) -> Value {
        let incomplete = match self.finish_reason {
            Some(FinishReason::Length) => Some("max_output_tokens"),
            Some(FinishReason::ContentFilter) => Some("content_filter"),
            _ => None,
        };
        let status = if incomplete.is_some() {
            "incomplete"
        } else {
            "completed"
        };
        let text = self
            .has_text()
            .then(|| json!({"type": "output_text", "text": self.text(), "annotations": []}));
        let refusal = self
            .refusal
            .as_ref()
            .map(|words| json!({"type": "refusal", "refusal": words}));
        let content = unless_empty(text.into_iter().chain(refusal).collect::<Value>());
        let message = (!content.is_null()).then(
            || json!({"type": "message", "id": format!("msg_{id}"), "role": "assistant", "status": status, "content": content}),
        );
        let calls = self.tool_calls().map(|call| {
            json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments, "status": status})
        });
        let usage = self.usage.map(|usage| {
            json!({
                "input_tokens": usage.input,
                "input_tokens_details": {"cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write},
                "output_tokens": usage.output,
                "output_tokens_details": {"reasoning_tokens": usage.reasoning},
                "total_tokens": usage.input.saturating_add(usage.output),
            })
        });
        // A Responses reply repeats these fields of its request.
        let asked = request.body();
        let echo = |key: &str, default: Value| asked.get(key).cloned().unwrap_or(default);
        json!({
            "id": format!("resp_{id}"),
            "object": "response",
            "created_at": created,
            "model": request.model,
            "status": status,
            "error": null,
            "incomplete_details": incomplete.map(|reason| json!({"reason": reason})),
            "output": message.into_iter().chain(calls).collect::<Value>(),
            "parallel_tool_calls": echo("parallel_tool_calls", true.into()),
            "tool_choice": echo("tool_choice", "auto".into()),
            "tools": echo("tools", json!([])),
            "usage": usage,
        })
    }
}

/// OpenAI's error body for one of the gateway's statuses.
pub fn error_body(status: u16, message: &str, param: Option<&str>) -> Value {
    let (kind, code) = match status {
        400 => ("invalid_request_error", "BAD_REQUEST"),
        402 => ("insufficient_quota", "INSUFFICIENT_FUNDS"),
        499 => ("cancelled", "CANCELLED"),
        _ => ("api_error", "UPSTREAM_PROVIDER_ERROR"),
    };
    json!({"error": {"message": message, "type": kind, "code": code, "param": param}})
}
