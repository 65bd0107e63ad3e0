//! Anthropic Messages.

use serde_json::{Value, json};

use super::{
    Codec, Encoded, Fault, Flow, Translation, add_arguments, close_calls, items, optional_count,
    stop, text_of, tool_call, usage_with_cache_added,
};
use crate::wire::{BadRequest, Format, Reply, ToolChoice, Usage, object, unless_empty};

pub struct Anthropic;

impl Codec for Anthropic {
    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[("anthropic-version", "2026-10-21")]
    }

    fn encode(&self, translation: &mut Translation) -> Result<Encoded, BadRequest> {
        let request = translation.request;
        let extras = &request.extras;
        translation.refuse_json_object()?;
        translation.refuse_foreign_fields(None)?;
        // This version of the API has no sampling settings.
        translation.refuse_if(request.temperature.is_some(), "temperature")?;
        translation.refuse_if(extras.top_p.is_some(), "top_p")?;
        translation.refuse_if(extras.seed.is_some(), "seed")?;
        let effort = translation.effort(&["none", "low", "medium", "high", "xhigh", "max"])?;
        let thinking = translation.thinking()?;
        translation.refuse_forced_tool_if_unsupported()?;
        translation.leave_out_labels();
        let (system, turns) = translation.split_messages();
        let messages = turns
            .iter()
            .map(|turn| json!({"role": turn.role, "content": content(&turn.texts)}));
        let format = match &request.format {
            Format::JsonSchema(named) => json!({"type": "json_schema", "schema": named.schema}),
            _ => Value::Null,
        };
        let tools = extras.tools.iter().map(|tool| {
            object([
                ("name", tool.name.as_str().into()),
                ("description", tool.description.clone().into()),
                ("strict", tool.strict.into()),
                ("input_schema", tool.schema.value().clone()),
            ])
        });
        let tool_choice = extras.tool_choice.as_ref().map(|choice| match choice {
            ToolChoice::Function(name) => json!({"type": "tool", "name": name}),
            ToolChoice::Required => json!({"type": "any"}),
            ToolChoice::Auto | ToolChoice::None => json!({"type": choice}),
        });
        let output = object([
            ("format", format),
            ("effort", effort.filter(|level| *level != "none").into()),
        ]);
        let body = object([
            ("model", request.model.as_str().into()),
            ("max_tokens", request.max_tokens.into()),
            ("system", unless_empty(content(&system))),
            ("messages", messages.collect()),
            ("output_config", unless_empty(output)),
            ("thinking", thinking),
            ("tools", unless_empty(tools.collect::<Value>())),
            ("tool_choice", tool_choice.into()),
            ("stop_sequences", unless_empty(extras.stop.clone())),
            ("stream", request.stream.into()),
        ]);
        Ok(Encoded {
            path: "/v1/messages".into(),
            body,
        })
    }

    fn decode(&self, body: &Value, reply: &mut Reply) -> Result<(), Fault> {
        if body["type"] == "error" {
            return Err(Fault::Reported(body.clone()));
        }
        for block in items(&body["content"]) {
            start_block(None, block, block["input"].to_string(), reply);
        }
        reply.usage = usage(&body["usage"], None);
        read_stop(body, reply);
        Ok(())
    }

    fn decode_event(&self, name: &str, event: &Value, reply: &mut Reply) -> Result<Flow, Fault> {
        let delta = &event["delta"];
        match event["type"].as_str().unwrap_or(name) {
            "message_start" => reply.usage = usage(&event["message"]["usage"], None),
            "content_block_start" => start_block(
                event["index"].as_u64(),
                &event["content_block"],
                String::new(),
                reply,
            ),
            "content_block_delta" => {
                reply.add_text(text_of(&delta["text"]));
                add_arguments(reply, &event["index"], &delta["partial_json"]);
            }
            "message_delta" => {
                reply.usage = usage(&event["usage"], reply.usage);
                read_stop(delta, reply);
            }
            "message_stop" => return Ok(Flow::Done),
            "error" => return Err(Fault::Reported(event.clone())),
            _ => {}
        }
        Ok(Flow::More)
    }
}

fn content(parts: &[&str]) -> Value {
    match parts {
        [text] => (*text).into(),
        _ => parts
            .iter()
            .map(|text| json!({"type": "text", "text": text}))
            .collect(),
    }
}

fn start_block(index: Option<u64>, block: &Value, arguments: String, reply: &mut Reply) {
    match text_of(&block["type"]) {
        "text" => reply.start_text(text_of(&block["text"])),
        "tool_use" => reply.start_call(index, tool_call(&block["id"], &block["name"], arguments)),
        kind => reply.reasoned |= kind.ends_with("thinking"),
    }
}

fn read_stop(holder: &Value, reply: &mut Reply) {
    let Some(reason) = holder["stop_reason"].as_str() else {
        return;
    };
    stop(reply, reason);
    close_calls(reply);
    if reason == "refusal" {
        let words = [
            text_of(&holder["stop_details"]["explanation"]),
            reply.text(),
            "The model declined to answer.",
        ];
        let refusal = words
            .into_iter()
            .find(|words| !words.is_empty())
            .map(str::to_owned);
        reply.refusal = refusal;
    }
}

/// A stream's counts are cumulative: one that is given replaces the earlier one, and the rest stand.
fn usage(counts: &Value, earlier: Option<Usage>) -> Option<Usage> {
    let count = |name: &str, before: fn(Usage) -> u64| match &counts[name] {
        Value::Null => earlier.map(before).into(),
        given => given.clone(),
    };
    let usage = usage_with_cache_added(
        &count("input_tokens", |usage| {
            usage.input - usage.cache_read - usage.cache_write
        }),
        &counts["output_tokens"],
        &count("cache_read_input_tokens", |usage| usage.cache_read),
        &count("cache_creation_input_tokens", |usage| usage.cache_write),
    )?;
    Some(Usage {
        reasoning: optional_count(&counts["output_tokens_details"]["thinking_tokens"])?,
        ..usage
    })
}
