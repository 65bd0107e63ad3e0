//! Amazon Bedrock's Converse and ConverseStream.

use serde_json::{Value, json};

use super::{
    Codec, Encoded, Fault, Flow, Translation, add_arguments, close_calls, items, path_segment,
    stop, text_of, tool_call, usage_with_cache_added,
};
use crate::wire::{BadRequest, Format, Reply, ToolChoice, object, unless_empty};

pub struct Bedrock;

impl Codec for Bedrock {
    fn encode(&self, translation: &mut Translation) -> Result<Encoded, BadRequest> {
        let request = translation.request;
        let extras = &request.extras;
        translation.refuse_json_object()?;
        translation.refuse_tool_strict()?;
        translation.refuse_foreign_fields(None)?;
        translation.refuse_if(extras.seed.is_some(), "seed")?;
        translation.refuse_if(extras.tool_choice == Some(ToolChoice::None), "tool_choice")?;
        if request
            .temperature
            .is_some_and(|temperature| temperature > 1.0)
        {
            return Err(BadRequest::new(
                "temperature",
                format!("must be at most 1 on {}", translation.provider),
            ));
        }
        translation.refuse_forced_tool_if_unsupported()?;
        // Converse has no effort `none`, but hands Claude's own setting on to it.
        let thinking = match translation.model.thinking_off {
            Some(_) => translation.thinking()?,
            None => Value::Null,
        };
        let effort = match thinking {
            Value::Null => translation.effort(&["low", "medium", "high", "xhigh", "max"])?,
            _ => None,
        };
        let (system, turns) = translation.split_messages();
        let messages = turns.iter().map(|turn| {
            json!({"role": turn.role, "content": turn.texts.iter().map(|text| json!({"text": text})).collect::<Value>()})
        });
        let text_format = match &request.format {
            Format::JsonSchema(named) => {
                let schema = object([
                    ("name", named.name.as_str().into()),
                    ("description", named.description.clone().into()),
                    ("schema", named.schema.compact().into()),
                ]);
                json!({"type": "json_schema", "structure": {"jsonSchema": schema}})
            }
            _ => Value::Null,
        };
        let tools = extras.tools.iter().map(|tool| {
            let input = json!({"json": tool.schema});
            let name = tool.name.as_str().into();
            json!({"toolSpec": object([("name", name), ("description", tool.description.clone().into()), ("inputSchema", input)])})
        });
        let tool_choice = extras.tool_choice.as_ref().map(|choice| match choice {
            ToolChoice::Function(name) => json!({"tool": {"name": name}}),
            ToolChoice::Required => json!({"any": {}}),
            ToolChoice::Auto | ToolChoice::None => json!({"auto": {}}),
        });
        let inference = object([
            ("maxTokens", request.max_tokens.into()),
            ("temperature", request.temperature.into()),
            ("topP", extras.top_p.into()),
            ("stopSequences", unless_empty(extras.stop.clone())),
        ]);
        let tool_config = object([
            ("tools", unless_empty(tools.collect::<Value>())),
            ("toolChoice", tool_choice.into()),
        ]);
        let body = object([
            (
                "system",
                unless_empty(
                    system
                        .iter()
                        .map(|text| json!({"text": text}))
                        .collect::<Value>(),
                ),
            ),
            ("messages", messages.collect()),
            ("inferenceConfig", inference),
            ("toolConfig", unless_empty(tool_config)),
            (
                "additionalModelRequestFields",
                unless_empty(object([("thinking", thinking)])),
            ),
            (
                "outputConfig",
                unless_empty(object([
                    ("textFormat", text_format),
                    ("effort", effort.into()),
                ])),
            ),
        ]);
        let operation = if request.stream {
            "converse-stream"
        } else {
            "converse"
        };
        Ok(Encoded {
            path: format!("/model/{}/{operation}", path_segment(&request.model)),
            body,
        })
    }

    fn decode(&self, body: &Value, reply: &mut Reply) -> Result<(), Fault> {
        for block in items(&body["output"]["message"]["content"]) {
            read_block(block, reply);
            if let Some(call) = block.get("toolUse") {
                reply.start_call(
                    None,
                    tool_call(&call["toolUseId"], &call["name"], call["input"].to_string()),
                );
            }
        }
        read_ending(body, reply);
        Ok(())
    }

    fn decode_event(&self, name: &str, event: &Value, reply: &mut Reply) -> Result<Flow, Fault> {
        let index = &event["contentBlockIndex"];
        if let Some(call) = event["start"].get("toolUse") {
            reply.start_call(
                index.as_u64(),
                tool_call(&call["toolUseId"], &call["name"], String::new()),
            );
        }
        read_block(&event["delta"], reply);
        add_arguments(reply, index, &event["delta"]["toolUse"]["input"]);
        read_ending(event, reply);
        Ok(if name == "metadata" && reply.finish_reason.is_some() {
            Flow::Done
        } else {
            Flow::More
        })
    }

    fn is_whole(&self, reply: &Reply) -> bool {
        reply.usage.is_some()
    }
}

fn read_block(block: &Value, reply: &mut Reply) {
    reply.add_text(text_of(&block["text"]));
    reply.reasoned |= block.get("reasoningContent").is_some();
}

fn read_ending(body: &Value, reply: &mut Reply) {
    if let Some(reason) = body["stopReason"].as_str() {
        stop(reply, reason);
        close_calls(reply);
    }
    if let Some(usage) = body.get("usage") {
        let (read, write) = (
            &usage["cacheReadInputTokens"],
            &usage["cacheWriteInputTokens"],
        );
        reply.usage =
            usage_with_cache_added(&usage["inputTokens"], &usage["outputTokens"], read, write);
    }
}
