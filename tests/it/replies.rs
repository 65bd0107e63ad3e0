//! Whole replies: every tool call, and each provider's ways of failing. `replies.jsonl` is model-labelled.

use serde_json::{Value, json};

use crate::support::{ANSWER, Ran, Reply, Sandbox, Server, body, json_lines, object, weather};

#[test]
fn every_labelled_reply_gets_its_verdict_cause_and_advice() {
    let sandbox = Sandbox::new();
    for case in json_lines(include_str!("../cases/replies.jsonl")) {
        let status = case["http_status"].as_u64().unwrap() as u16;
        let reply = match case["reply"].as_str() {
            Some(events) => Reply::new(status, "text/event-stream", vec![events.into()]),
            None => Reply::json(status, &case["reply"]),
        };
        let provider = case["wire"].as_str().unwrap().replace("chat", "openai");
        let mut flags: Vec<&str> = case["args"]
            .as_array()
            .into_iter()
            .flatten()
            .flat_map(Value::as_str)
            .collect();
        if case["stream"] == true {
            flags.push("--stream");
        }
        sandbox.write("sighting.schema.json", case["schema"].to_string());
        let route = Server::always(reply).flags(&provider);
        let ran = sandbox.json(&format!(
            "send sighting.schema.json --prompt heron {route} {}",
            flags.join(" ")
        ));
        for (key, expected) in case["expect"].as_object().unwrap() {
            let words = expected.as_str().unwrap_or_default();
            let holds = match key.as_str() {
                "verdict" if expected.is_array() => {
                    expected.as_array().unwrap().contains(&ran.json["verdict"])
                }
                "answer" => {
                    ran.json["answer"]
                        .as_str()
                        .unwrap()
                        .parse::<Value>()
                        .unwrap()
                        == *expected
                }
                "not_cause" => ran.json["cause"] != *expected,
                "says" => ran.out.contains(words),
                "advises" => ran.json["next_step"].as_str().unwrap().contains(words),
                "output_tokens" => ran.json["tokens"]["output"] == *expected,
                _ => ran.json[key] == *expected,
            };
            assert!(
                holds,
                "{}: {key} should be {expected}\n{}{}",
                case["id"], ran.out, ran.err
            );
        }
    }
}

fn with_two_tools(choice: Value, message: Value) -> Ran {
    let tool = |name, schema| json!({"type": "function", "function": {"name": name, "parameters": schema}});
    let tools = [
        tool("weather", weather()),
        tool("alarm", object(json!({"level": {"type": "integer"}}))),
    ];
    let request = json!({"model": "m", "messages": [{"role": "user", "content": "Lyon"}], "tools": tools, "tool_choice": choice});
    let mut reply = Reply::chat_body("", "tool_calls");
    if message["content"].is_string() {
        reply["choices"][0]["finish_reason"] = "stop".into();
    }
    reply["choices"][0]["message"] = message;
    Sandbox::new().send(
        &request,
        &Server::always(Reply::json(200, &reply)),
        "openai",
        "",
    )
}

fn calls(calls: &[(&str, &str)]) -> Value {
    let call = |(name, arguments): &(&str, &str)| json!({"id": name, "type": "function", "function": {"name": name, "arguments": arguments}});
    json!({"tool_calls": calls.iter().map(call).collect::<Vec<_>>()})
}

#[test]
fn each_call_is_judged_by_its_own_function_and_the_worst_wins() {
    let (required, forced) = (
        json!("required"),
        json!({"type": "function", "function": {"name": "weather"}}),
    );
    let alarm = ("alarm", r#"{"level":2}"#);
    with_two_tools(required.clone(), calls(&[("weather", ANSWER), alarm]))
        .has(0, json!({"verdict": "valid"}));
    with_two_tools(
        required.clone(),
        calls(&[("weather", ANSWER), ("alarm", ANSWER)]),
    )
    .has(1, json!({"verdict": "invalid"}));
    with_two_tools(
        required.clone(),
        calls(&[("alarm", "{}"), ("weather", "{not json")]),
    )
    .has(1, json!({"verdict": "malformed"}));
    with_two_tools(required.clone(), calls(&[alarm, ("siren", "{}")]))
        .has(1, json!({}))
        .says("siren");
    with_two_tools(forced, calls(&[alarm]))
        .has(1, json!({}))
        .says("alarm");
    with_two_tools(required, json!({"content": "It is warm."}))
        .has(1, json!({"verdict": "malformed"}));
}

#[test]
fn a_call_with_nothing_to_check_against_is_never_valid() {
    let request = json!({"model": "m", "messages": [{"role": "user", "content": "Hi"}]});
    let server = Server::always(Reply::chat("Hello"));
    Sandbox::new()
        .send(&request, &server, "openai", "")
        .has(1, json!({"verdict": "unchecked"}));
}

#[test]
fn a_refusal_that_mentions_the_schema_in_passing_does_not_blame_it() {
    for (status, message, cause) in [
        (
            400,
            "This model's maximum context length is 8192 tokens. Reduce the messages or the schemas.",
            None,
        ),
        (
            400,
            "'temperature' is not supported with this model.",
            Some("parameter_rejected"),
        ),
        (402, "Payment required", Some("out_of_credit")),
    ] {
        let ran = Sandbox::new().send(
            &body(weather()),
            &Server::always(Reply::error(status, message)),
            "openai",
            "",
        );
        assert_ne!(ran.json["cause"], "schema_rejected", "{message}");
        assert!(
            cause.is_none_or(|cause| ran.json["cause"] == cause),
            "{}",
            ran.out
        );
    }
}
