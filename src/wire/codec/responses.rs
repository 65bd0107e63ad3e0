//! OpenAI Responses.

use serde_json::Value;

use super::{
    Codec, Encoded, Fault, Flow, Translation, add_arguments, add_refusal, items, openai_usage,
    stop, text_of, tool_call,
};
use crate::wire::{BadRequest, Envelope, FinishReason, Reply, Request};

pub struct Responses;

impl Codec for Responses {
    fn encode(&self, translation: &mut Translation) -> Result<Encoded, BadRequest> {
        let request = translation.request;
        translation.refuse_foreign_fields(Some(Envelope::Responses))?;
        translation.refuse_if(!request.extras.stop.is_empty(), "stop")?;
        translation.refuse_if(request.extras.seed.is_some(), "seed")?;
        let mut sent = Request {
            envelope: Envelope::Responses,
            ..request.clone()
        };
        if sent.extras.store.is_none() {
            translation
                .notes
                .push("Added store: false, so that the provider does not keep this call.".into());
            sent.extras.store = Some(false);
        }
        // A Chat function that says nothing is not strict, and here the field is required.
        for tool in sent
            .extras
            .tools
            .iter_mut()
            .filter(|tool| tool.strict.is_none() && request.envelope == Envelope::Chat)
        {
            translation.notes.push(format!(
                "Added strict: false to {}, which is Chat's default.",
                tool.name
            ));
            tool.strict = Some(false);
        }
        Ok(Encoded {
            path: "/responses".into(),
            body: sent.upstream_body(),
        })
    }

    fn decode(&self, body: &Value, reply: &mut Reply) -> Result<(), Fault> {
        let status = text_of(&body["status"]);
        if !body["error"].is_null() {
            return Err(Fault::Reported(body.clone()));
        } else if !["completed", "incomplete", ""].contains(&status) {
            return Err(Fault::Cut(format!("The response has the status {status}.")));
        }
        // The last event of a stream repeats the whole output, and is the one to trust.
        if !items(&body["output"]).is_empty() {
            reply.clear_parts();
            reply.refusal = None;
        }
        for item in items(&body["output"])
            .iter()
            .filter(|item| item["phase"] != "commentary")
        {
            match text_of(&item["type"]) {
                "message" => {
                    for part in items(&item["content"]) {
                        reply.add_text(text_of(&part["text"]));
                        add_refusal(reply, &part["refusal"]);
                    }
                }
                "function_call" => {
                    reply.start_call(
                        None,
                        tool_call(
                            &item["call_id"],
                            &item["name"],
                            text_of(&item["arguments"]).into(),
                        ),
                    );
                }
                kind => reply.reasoned |= kind == "reasoning",
            }
        }
        reply.usage = openai_usage(&body["usage"], "input_tokens", "output_tokens");
        if !status.is_empty() {
            stop(
                reply,
                body["incomplete_details"]["reason"]
                    .as_str()
                    .unwrap_or(status),
            );
        }
        if reply.finish_reason == Some(FinishReason::Stop) {
            reply.broken = status == "incomplete";
            if reply.tool_calls().next().is_some() {
                reply.finish_reason = Some(FinishReason::ToolCalls);
            }
        }
        Ok(())
    }

    fn decode_error(&self, body: &Value, reply: &mut Reply) -> bool {
        super::chat::Chat.decode_error(body, reply)
    }

    fn decode_event(&self, name: &str, event: &Value, reply: &mut Reply) -> Result<Flow, Fault> {
        let item = &event["item"];
        match event["type"].as_str().unwrap_or(name) {
            "response.output_text.delta" => reply.add_text(text_of(&event["delta"])),
            "response.refusal.delta" => add_refusal(reply, &event["delta"]),
            "response.output_item.added" if item["type"] == "function_call" => {
                reply.start_call(
                    event["output_index"].as_u64(),
                    tool_call(&item["call_id"], &item["name"], String::new()),
                );
            }
            "response.function_call_arguments.delta" => {
                add_arguments(reply, &event["output_index"], &event["delta"])
            }
            "response.completed" | "response.incomplete" | "response.failed" => {
                return self.decode(&event["response"], reply).map(|()| Flow::Done);
            }
            kind if kind == "error" || event["error"].is_object() => {
                return Err(Fault::Reported(event.clone()));
            }
            _ => {}
        }
        Ok(Flow::More)
    }
}
