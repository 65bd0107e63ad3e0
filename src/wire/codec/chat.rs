//! OpenAI Chat Completions, and every server compatible with it.

use serde_json::{Value, json};

use super::{
    Codec, Encoded, Fault, Flow, Forcing, Translation, add_refusal, items, openai_usage, stop,
    text_of, tool_call,
};
use crate::schema::view::rename_key;
use crate::wire::{BadRequest, Envelope, FinishReason, Reply, Request, ToolCall, ToolChoice};

/// Finish reasons with which compatible servers report their own failure.
const FAILED: [&str; 4] = ["error", "abort", "aborted", "insufficient_system_resource"];

pub struct Chat;

impl Codec for Chat {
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
        adjust_tools(&mut sent, translation);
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
        let mut body = sent.upstream_body();
        if let (Some(field), Some(members)) = (&quirks.seed_field, body.as_object_mut()) {
            rename_key(members, "seed", field);
        }
        Ok(Encoded {
            path: "/chat/completions".into(),
            body,
        })
    }

    fn decode(&self, body: &Value, reply: &mut Reply) -> Result<(), Fault> {
        read(body, "message", reply)?;
        if reply.finish_reason.is_none() && body["choices"][0]["message"].is_object() {
            reply.finish_reason = Some(FinishReason::Stop);
        }
        Ok(())
    }

    fn decode_event(&self, _name: &str, event: &Value, reply: &mut Reply) -> Result<Flow, Fault> {
        read(event, "delta", reply).map(|()| Flow::More)
    }

    fn decode_error(&self, body: &Value, reply: &mut Reply) -> bool {
        let error = &body["error"];
        let code = text_of(&error["code"]);
        // Azure refuses a filtered prompt with a 400.
        if code == "content_filter" {
            stop(reply, code);
            return true;
        }
        // Groq checks the answer after writing it, and returns one that fails inside a 400.
        let Some(generated) = error["failed_generation"].as_str() else {
            return false;
        };
        reply.clear_parts();
        match serde_json::from_str::<Value>(generated) {
            Ok(call) if code == "tool_use_failed" && call["name"].is_string() => {
                reply.start_call(
                    None,
                    tool_call(&Value::Null, &call["name"], arguments_of(&call)),
                );
            }
            _ => reply.start_text(generated),
        }
        stop(reply, code);
        reply.broken = true;
        true
    }

    /// Some servers close without `[DONE]`. The usage comes last, so it shows that nothing is missing.
    fn is_whole(&self, reply: &Reply) -> bool {
        reply.usage.is_some()
    }
}

fn adjust_tools(sent: &mut Request, translation: &mut Translation) {
    let (provider, notes) = (translation.provider, &mut translation.notes);
    if translation.model.chat_tools_need_no_reasoning
        && !sent.extras.tools.is_empty()
        && sent.effort.is_none()
    {
        notes.push(format!(
            "Added reasoning_effort: none, since Chat refuses tools while {} reasons.",
            sent.model
        ));
        sent.effort = Some("none".into());
    }
    match (translation.quirks.forcing, sent.extras.tool_choice.clone()) {
        (Forcing::RequiredOnly, Some(ToolChoice::Function(name))) => {
            notes.push(format!("Sent {name} as the only tool, with tool_choice: required, since {provider} cannot force a function by name."));
            sent.extras.tools.retain(|tool| tool.name == name);
            sent.extras.tool_choice = Some(ToolChoice::Required);
        }
        (Forcing::Never, Some(ToolChoice::Function(_) | ToolChoice::Required)) => {
            notes.push(format!("{provider} ignores tool_choice, so the call is not forced. The format json_schema is enforced there."));
        }
        _ => {}
    }
}

/// Some servers send the arguments parsed.
fn arguments_of(function: &Value) -> String {
    match &function["arguments"] {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        parsed => parsed.to_string(),
    }
}

/// Adds a streamed piece to its call. Some servers send no index, and some number every call 0.
fn read_call_piece(piece: &Value, reply: &mut Reply) {
    let (index, id) = (piece["index"].as_u64(), text_of(&piece["id"]));
    let function = &piece["function"];
    let (name, arguments) = (text_of(&function["name"]), arguments_of(function));
    let has_known_id = index.is_none() && reply.tool_calls().any(|call| call.id == id);
    let earlier = if has_known_id {
        reply.calls_mut().find(|call| call.id == id)
    } else {
        reply.call_mut(index)
    };
    let is_another = |call: &ToolCall| match id {
        "" => index.is_none(),
        id => id != call.id,
    };
    match earlier.filter(|call| name.is_empty() || call.name.is_empty() || !is_another(call)) {
        Some(call) => {
            if call.name != name {
                call.name.push_str(name);
            }
            call.arguments.push_str(&arguments);
        }
        None => reply.start_call(index, tool_call(&piece["id"], &function["name"], arguments)),
    }
}

fn read(body: &Value, part: &str, reply: &mut Reply) -> Result<(), Fault> {
    let choice = &body["choices"][0];
    if let Some(holder) = [body, choice, &body["x_groq"]]
        .into_iter()
        .find(|holder| !holder["error"].is_null())
    {
        if Chat.decode_error(holder, reply) {
            return Ok(());
        }
        return Err(Fault::Reported(holder.clone()));
    }
    if items(&body["choices"]).len() > 1 || choice["index"].as_u64() > Some(0) {
        return Err(Fault::Cut(
            "The reply holds several choices, and one was asked for.".into(),
        ));
    }
    let message = &choice[part];
    reply.add_text(text_of(&message["content"]));
    for chunk in items(&message["content"]) {
        reply.add_text(text_of(&chunk["text"]));
        reply.reasoned |= chunk["type"] == "thinking";
    }
    reply.reasoned |= ["reasoning", "reasoning_content"]
        .iter()
        .any(|key| !text_of(&message[key]).is_empty());
    add_refusal(reply, &message["refusal"]);
    for call in items(&message["tool_calls"]) {
        let function = &call["function"];
        if part == "message" {
            reply.start_call(
                None,
                tool_call(&call["id"], &function["name"], arguments_of(function)),
            );
        } else {
            read_call_piece(call, reply);
        }
    }
    if let Some(usage) = [&body["usage"], &body["x_groq"]["usage"]]
        .into_iter()
        .find(|usage| usage.is_object())
    {
        reply.usage = openai_usage(usage, "prompt_tokens", "completion_tokens");
        reply.billed_usd = usage["cost"].as_f64();
    }
    match choice["finish_reason"].as_str() {
        Some(reason) if FAILED.contains(&reason) => {
            return Err(Fault::Cut(format!(
                "The reply ended with finish_reason {reason}."
            )));
        }
        Some("") | None => {}
        Some(reason) => stop(reply, reason),
    }
    Ok(())
}
