//! OpenAI Chat Completions, and every server compatible with it.

use serde_json::{Value, json};

use super::{
    Encoded, Flow, Protocol, Translation, add_arguments, add_refusal, items, openai_usage, stop,
    text_of, tool_call,
};
use crate::provider::failure;
use crate::run::Failure;
use crate::schema::view::rename_key;
use crate::wire::{BadRequest, Envelope, Reply, Request};

/// Finish reasons with which compatible servers report their own failure.
const FAILED: [&str; 4] = ["error", "abort", "aborted", "insufficient_system_resource"];

pub struct Chat;

impl Protocol for Chat {
    fn encode(&self, translation: &mut Translation) -> Result<Encoded, BadRequest> {
        let Translation {
            request,
            quirks,
            provider,
            ..
        } = *translation;
        translation.refuse_foreign_fields(Some(Envelope::Chat))?;
        if quirks.no_json_object {
            translation.refuse_json_object()?;
        }
        let mut sent = Request {
            envelope: Envelope::Chat,
            ..request.clone()
        };
        if quirks.legacy_limit && !request.extras.legacy_limit {
            translation.notes.push(format!(
                "Sent the output limit as max_tokens, the field that {provider} reads."
            ));
            sent.extras.legacy_limit = true;
        }
        let mut added = quirks.added_fields.clone();
        if request.stream && !quirks.streams_usage_unasked {
            added.insert("stream_options".into(), json!({"include_usage": true}));
        }
        for (key, value) in added {
            if !sent.extras.other.contains_key(&key) {
                translation.notes.push(format!("Added {key}: {value}."));
                sent.extras.other.insert(key, value);
            }
        }
        let mut body = sent.body();
        if let (Some(field), Some(members)) = (&quirks.seed_field, body.as_object_mut()) {
            rename_key(members, "seed", field);
        }
        Ok(Encoded {
            path: "/chat/completions".into(),
            body,
        })
    }

    fn decode(&self, body: &Value, reply: &mut Reply) -> Result<(), Failure> {
        read(body, "message", reply)?;
        if reply.finish_reason.is_none() && body["choices"][0]["message"].is_object() {
            reply.finish_reason = Some(crate::wire::FinishReason::Stop);
        }
        Ok(())
    }

    fn decode_event(&self, _name: &str, event: &Value, reply: &mut Reply) -> Result<Flow, Failure> {
        read(event, "delta", reply).map(|()| Flow::More)
    }

    /// Some servers close without `[DONE]`. The usage comes last, so it shows that nothing is missing.
    fn is_whole(&self, reply: &Reply) -> bool {
        reply.usage.is_some()
    }
}

fn read(body: &Value, part: &str, reply: &mut Reply) -> Result<(), Failure> {
    let choice = &body["choices"][0];
    if let Some(holder) = [body, choice, &body["x_groq"]]
        .into_iter()
        .find(|holder| !holder["error"].is_null())
    {
        return Err(failure::in_reply("", holder));
    }
    let message = &choice[part];
    reply.text.push_str(text_of(&message["content"]));
    for chunk in items(&message["content"]) {
        reply.text.push_str(text_of(&chunk["text"]));
        reply.reasoned |= chunk["type"] == "thinking";
    }
    reply.reasoned |= ["reasoning", "reasoning_content"]
        .iter()
        .any(|key| !text_of(&message[key]).is_empty());
    add_refusal(reply, &message["refusal"]);
    for call in items(&message["tool_calls"]) {
        let function = &call["function"];
        let continues = call["index"]
            .as_u64()
            .is_some_and(|index| index < reply.tool_calls.len() as u64);
        if part == "message" || !continues {
            reply
                .tool_calls
                .push(tool_call(&call["id"], &function["name"], String::new()));
        }
        match &function["arguments"] {
            parsed @ Value::Object(_) => add_arguments(reply, &parsed.to_string().into()),
            piece => add_arguments(reply, piece),
        }
    }
    if let Some(usage) = [&body["usage"], &body["x_groq"]["usage"]]
        .into_iter()
        .find(|usage| usage.is_object())
    {
        reply.usage = openai_usage(usage, "prompt_tokens", "completion_tokens");
    }
    match choice["finish_reason"].as_str() {
        Some(reason) if FAILED.contains(&reason) => {
            return Err(Failure::cut(format!(
                "The reply ended with finish_reason {reason}."
            )));
        }
        Some("") | None => {}
        Some(reason) => stop(reply, reason),
    }
    Ok(())
}
