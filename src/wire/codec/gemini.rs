//! Google Gemini's generateContent.

use serde_json::{Value, json};

use super::{
    Codec, Encoded, Fault, Flow, Translation, items, optional_count, path_segment, stop, text_of,
    tool_call,
};
use crate::wire::{
    BadRequest, FinishReason, Format, Reply, Role, ToolChoice, Usage, object, unless_empty,
};

pub struct Gemini;

impl Codec for Gemini {
    fn encode(&self, translation: &mut Translation) -> Result<Encoded, BadRequest> {
        let request = translation.request;
        let extras = &request.extras;
        translation.refuse_tool_strict()?;
        translation.refuse_foreign_fields(None)?;
        let effort = translation.effort(&["minimal", "low", "medium", "high", "xhigh"])?;
        translation.leave_out_labels();
        if request.temperature.is_some() || extras.top_p.is_some() {
            translation
                .notes
                .push("Sent the sampling settings, which Gemini has deprecated.".into());
        }
        let (system, turns) = translation.split_messages();
        let contents = turns.iter().map(|turn| {
            let role = if turn.role == Role::Assistant { "model" } else { "user" };
            json!({"role": role, "parts": turn.texts.iter().map(|text| json!({"text": text})).collect::<Value>()})
        });
        let system = unless_empty(
            system
                .iter()
                .map(|text| json!({"text": text}))
                .collect::<Value>(),
        );
        let schema = request
            .format
            .named()
            .map_or(Value::Null, |named| named.schema.value().clone());
        let config = object([
            ("maxOutputTokens", request.max_tokens.into()),
            ("temperature", request.temperature.into()),
            ("topP", extras.top_p.into()),
            ("seed", extras.seed.into()),
            ("stopSequences", unless_empty(extras.stop.clone())),
            (
                "responseMimeType",
                (request.format != Format::Text)
                    .then_some("application/json")
                    .into(),
            ),
            ("responseJsonSchema", schema),
            (
                "thinkingConfig",
                effort
                    .map(|level| json!({"thinkingLevel": level.to_uppercase()}))
                    .into(),
            ),
        ]);
        let functions = extras.tools.iter().map(|tool| {
            object([
                ("name", tool.name.as_str().into()),
                ("description", tool.description.clone().into()),
                ("parametersJsonSchema", tool.schema.value().clone()),
            ])
        });
        let tools = (!extras.tools.is_empty())
            .then(|| json!([{"functionDeclarations": functions.collect::<Value>()}]));
        let calling = extras.tool_choice.as_ref().map(|choice| match choice {
            ToolChoice::Function(name) => json!({"mode": "ANY", "allowedFunctionNames": [name]}),
            ToolChoice::Required => json!({"mode": "ANY"}),
            ToolChoice::Auto => json!({"mode": "AUTO"}),
            ToolChoice::None => json!({"mode": "NONE"}),
        });
        let body = object([
            (
                "systemInstruction",
                unless_empty(object([("parts", system)])),
            ),
            ("contents", contents.collect()),
            ("tools", tools.into()),
            (
                "toolConfig",
                calling
                    .map(|config| json!({"functionCallingConfig": config}))
                    .into(),
            ),
            ("generationConfig", config),
        ]);
        let model = path_segment(request.model.trim_start_matches("models/"));
        let method = if request.stream {
            "streamGenerateContent?alt=sse"
        } else {
            "generateContent"
        };
        Ok(Encoded {
            path: format!("/models/{model}:{method}"),
            body,
        })
    }

    fn decode(&self, body: &Value, reply: &mut Reply) -> Result<(), Fault> {
        if !body["error"].is_null() {
            return Err(Fault::Reported(body.clone()));
        }
        let candidate = &body["candidates"][0];
        for part in items(&candidate["content"]["parts"]) {
            if part["thought"] == true {
                reply.reasoned = true;
            } else if let Some(call) = part.get("functionCall") {
                let arguments = call.get("args").map_or("{}".into(), Value::to_string);
                reply.start_call(None, tool_call(&call["id"], &call["name"], arguments));
            } else {
                reply.add_text(text_of(&part["text"]));
            }
        }
        if let Some(counts) = body.get("usageMetadata") {
            reply.usage = usage(counts);
        }
        if let Some(reason) = body["promptFeedback"]["blockReason"].as_str() {
            stop(reply, reason);
            reply.finish_reason = Some(FinishReason::ContentFilter);
        } else if let Some(reason) = candidate["finishReason"].as_str() {
            stop(reply, reason);
            if reason == "STOP" && reply.tool_calls().next().is_some() {
                reply.finish_reason = Some(FinishReason::ToolCalls);
            }
        }
        Ok(())
    }

    fn decode_event(&self, _name: &str, event: &Value, reply: &mut Reply) -> Result<Flow, Fault> {
        self.decode(event, reply).map(|()| Flow::More)
    }

    /// There is no closing event: the finish reason is the only sign of the end.
    fn is_whole(&self, _reply: &Reply) -> bool {
        true
    }
}

fn usage(counts: &Value) -> Option<Usage> {
    let count = |name: &str| optional_count(&counts[name]);
    let reasoning = count("thoughtsTokenCount")?;
    Some(Usage {
        input: counts["promptTokenCount"]
            .as_u64()?
            .checked_add(count("toolUsePromptTokenCount")?)?,
        output: count("candidatesTokenCount")?.checked_add(reasoning)?,
        cache_read: count("cachedContentTokenCount")?,
        cache_write: 0,
        reasoning,
    })
}
