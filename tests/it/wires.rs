//! One table of scenarios against every wire, with bytes split at awkward places.
//! `.ci/check_sdks.py` has the official SDKs read the same table.

use aws_smithy_types::event_stream::{Header, HeaderValue, Message};
use serde_json::{Value, json};

use crate::support::server::Ending;
use crate::support::{Reply, Sandbox, Server, body, contains, json_lines, weather};

const WIRES: [(&str, &str); 5] = [
    ("chat", "openai"),
    ("responses", "openai-responses"),
    ("bedrock", "bedrock"),
    ("anthropic", "anthropic"),
    ("gemini", "gemini"),
];

fn scenarios() -> Vec<Value> {
    json_lines(include_str!("../cases/wires.jsonl"))
}

pub fn scenario(name: &str, wire: &str) -> Value {
    scenarios()
        .into_iter()
        .find(|row| row["scenario"] == name && row["wire"] == wire)
        .unwrap()
}

fn provider(row: &Value) -> &'static str {
    WIRES.iter().find(|wire| row["wire"] == wire.0).unwrap().1
}

fn frame(wire: &Value, event: &Value) -> Vec<u8> {
    let (name, data) = (
        event[0].as_str().unwrap(),
        event[1]
            .as_str()
            .map_or(event[1].to_string(), str::to_owned),
    );
    if wire == "bedrock" {
        let kind = if name.ends_with("Exception") {
            "exception"
        } else {
            "event"
        };
        let header = |name: String, value: &str| {
            Header::new(name, HeaderValue::String(value.to_owned().into()))
        };
        let headers = vec![
            header(":message-type".into(), kind),
            header(format!(":{kind}-type"), name),
        ];
        let mut bytes = Vec::new();
        aws_smithy_eventstream::frame::write_message_to(
            &Message::new_from_parts(headers, data),
            &mut bytes,
        )
        .unwrap();
        return bytes;
    }
    match name {
        "unframed" => format!("{:#}\n", event[1]),
        "" => format!(": keep-alive\r\n\r\ndata: {data}\r\n\r\n"),
        _ => format!("event: {name}\ndata: {data}\n\n"),
    }
    .into()
}

/// Pieces of 1 to 7 bytes cut through characters, line ends and frame headers.
fn shredded(bytes: &[u8]) -> Vec<Vec<u8>> {
    let (mut random, mut rest, mut pieces) = (
        fastrand::Rng::with_seed(bytes.len() as u64),
        bytes,
        Vec::new(),
    );
    while !rest.is_empty() {
        let (piece, tail) = rest.split_at(random.usize(1..8).min(rest.len()));
        pieces.push(piece.to_vec());
        rest = tail;
    }
    pieces
}

pub fn streamed(wire: &Value, events: &[Value]) -> Reply {
    let kind = if wire == "bedrock" {
        "application/vnd.amazon.eventstream"
    } else {
        "text/event-stream"
    };
    Reply::new(
        200,
        kind,
        shredded(
            &events
                .iter()
                .flat_map(|event| frame(wire, event))
                .collect::<Vec<u8>>(),
        ),
    )
}

pub fn whole(row: &Value) -> Reply {
    let reply = Reply::new(
        row["status"].as_u64().unwrap_or(200) as u16,
        "application/json",
        shredded(row["body"].to_string().as_bytes()),
    );
    row["headers"]
        .as_object()
        .into_iter()
        .flatten()
        .fold(reply, |reply, (name, value)| {
            reply.header(name, value.as_str().unwrap())
        })
}

#[test]
fn every_scenario_ends_as_expected_whole_and_streamed() {
    let sandbox = Sandbox::new();
    for row in scenarios() {
        let streams = row["events"]
            .as_array()
            .map(|events| (streamed(&row["wire"], events), "--stream"));
        for (reply, stream) in row
            .get("body")
            .map(|_| (whole(&row), ""))
            .into_iter()
            .chain(streams)
        {
            let server = Server::always(reply);
            let format = if row["scenario"] == "tool" {
                "--format tool"
            } else {
                ""
            };
            let ran = sandbox.send(
                &body(weather()),
                &server,
                provider(&row),
                &format!("{stream} {format}"),
            );
            println!("{} on {} {stream}", row["scenario"], row["wire"]);
            ran.has(
                (row["expect"]["verdict"] != "valid").into(),
                row["expect"].clone(),
            );
            assert_eq!(server.seen().len(), 1, "a single send never retries");
            if row["expect"]["status"] == 200 {
                // However each wire counts them, these are the same tokens.
                ran.has(ran.code, json!({"tokens": {"input": 100, "output": 30, "cached": 40}, "wallet": {"charged_usd": 0.00025}}));
            } else {
                ran.has(1, json!({"wallet": {"charged_usd": 0}, "body": {"error": {"code": "UPSTREAM_PROVIDER_ERROR"}}}));
            }
            if row["scenario"] == "valid" {
                assert_eq!(
                    ran.json["timing"]["first_token_ms"].is_number(),
                    !stream.is_empty()
                );
            } else if row["scenario"] == "error in mid-stream" {
                assert!(
                    ran.json["provider_message"]
                        .as_str()
                        .unwrap()
                        .contains("The server had an error.")
                );
            }
        }
    }
    assert_eq!(sandbox.wallet()["held_usd"], 0.0);
}

#[test]
fn a_stream_cut_at_any_event_is_a_502_and_possibly_billed() {
    let sandbox = Sandbox::new();
    for (wire, provider) in WIRES {
        let row = scenario("valid", wire);
        let events = row["events"].as_array().unwrap();
        // Chat's [DONE] follows the usage, which already shows that nothing is missing.
        let needed = events.len() - usize::from(wire == "chat");
        for (kept, ending) in (0..needed)
            .map(|kept| (kept, Ending::Clean))
            .chain([(needed - 1, Ending::Cut)])
        {
            let server = Server::always(Reply {
                ending,
                ..streamed(&row["wire"], &events[..kept])
            });
            let ran = sandbox.send(&body(weather()), &server, provider, "--stream");
            ran.has(
                1,
                json!({"status": 502, "answer": null, "wallet": {"charged_usd": 0}}),
            );
            assert!(ran.number("/wallet/possibly_billed_usd") > 0.0);
        }
    }
}

#[test]
fn every_stop_reason_has_its_finish_reason_and_verdict() {
    let table = [
        ("bedrock", "stop_sequence something_new", "stop", "valid"),
        (
            "bedrock",
            "model_context_window_exceeded",
            "length",
            "truncated",
        ),
        ("bedrock", "content_filtered", "content_filter", "filtered"),
        (
            "bedrock",
            "malformed_model_output malformed_tool_use",
            "stop",
            "malformed",
        ),
        (
            "anthropic",
            "stop_sequence pause_turn compaction",
            "stop",
            "valid",
        ),
        (
            "anthropic",
            "model_context_window_exceeded",
            "length",
            "truncated",
        ),
        (
            "anthropic",
            "schema_enforcement_failed",
            "stop",
            "malformed",
        ),
        ("gemini", "CONTINUATION", "length", "truncated"),
        (
            "gemini",
            "RECITATION LANGUAGE BLOCKLIST PROHIBITED_CONTENT SPII ESCALATION PUP_LIMITED_DISABLED MODEL_ARMOR IMAGE_SAFETY",
            "content_filter",
            "filtered",
        ),
        (
            "gemini",
            "MALFORMED_RESPONSE MALFORMED_FUNCTION_CALL UNEXPECTED_TOOL_CALL TOO_MANY_TOOL_CALLS",
            "stop",
            "malformed",
        ),
        ("gemini", "OTHER FINISH_REASON_UNSPECIFIED", "stop", "valid"),
        ("chat", "model_length", "length", "truncated"),
        ("chat", "repetition", "stop", "malformed"),
    ];
    let sandbox = Sandbox::new();
    for (wire, reasons, finish_reason, verdict) in table {
        let row = scenario("valid", wire);
        for reason in reasons.split(' ') {
            let changed = row["body"].to_string().replace(
                &row["expect"]["provider_stop_reason"].to_string(),
                &format!("\"{reason}\""),
            );
            let server = Server::always(Reply::json(200, &changed.parse().unwrap()));
            let ran = sandbox.send(&body(weather()), &server, provider(&row), "");
            ran.has(
                (verdict != "valid").into(),
                json!({"finish_reason": finish_reason, "verdict": verdict, "provider_stop_reason": reason}),
            );
            assert!(
                reason == finish_reason || !ran.json["body"].to_string().contains(reason),
                "the reply body gets no extensions"
            );
        }
    }
}

#[test]
fn the_envelope_changes_only_the_wrapper_on_every_wire() {
    let sandbox = Sandbox::new();
    let format =
        json!({"type": "json_schema", "name": "weather", "strict": true, "schema": weather()});
    let responses =
        json!({"model": "m", "input": "Lyon, 21.5 degrees.", "text": {"format": format}});
    for (wire, provider) in WIRES {
        let server = Server::always(whole(&scenario("valid", wire)));
        let answer = &scenario("valid", wire)["expect"]["answer"];
        sandbox.send(&body(weather()), &server, provider, "").has(
            0,
            json!({"body": {"choices": [{"message": {"content": answer}}]}}),
        );
        sandbox.send(&responses, &server, provider, "").has(
            0,
            json!({"body": {"status": "completed", "output": [{"content": [{"text": answer}]}]}}),
        );
        let seen = server.seen();
        assert_eq!(seen[0].text, seen[1].text, "{wire}");
    }
}

#[test]
fn reasoning_effort_reaches_each_wire_or_is_a_400() {
    let sandbox = Sandbox::new();
    let sent = [
        json!({"reasoning_effort": "low"}),
        json!({"reasoning": {"effort": "low"}, "store": false}),
        json!({"outputConfig": {"effort": "low"}}),
        json!({"output_config": {"effort": "low"}}),
        json!({"generationConfig": {"thinkingConfig": {"thinkingLevel": "LOW"}}}),
    ];
    for ((wire, provider), expected) in WIRES.into_iter().zip(sent) {
        let server = Server::always(whole(&scenario("valid", wire)));
        sandbox
            .send(
                &body(weather()),
                &server,
                provider,
                "--reasoning-effort low",
            )
            .has(0, json!({}));
        assert!(
            contains(&server.last().body, &expected),
            "{}",
            server.last().text
        );
    }
    let server = Server::always(Reply::stall());
    sandbox
        .send(&body(weather()), &server, "gemini", "--effort max")
        .has(1, json!({"body": {"error": {"param": "reasoning_effort"}}}));
}

#[test]
fn presets_differ_only_by_their_quirks() {
    let (sandbox, server) = (
        Sandbox::new(),
        Server::always(Reply::chat(crate::support::ANSWER)),
    );
    let mut request = body(weather());
    (request["seed"], request["max_completion_tokens"]) = (7.into(), 50.into());
    let expected = [
        ("vllm", json!({"max_completion_tokens": 50, "seed": 7})),
        ("groq", json!({"max_completion_tokens": 50})),
        ("ollama", json!({"max_tokens": 50})),
        ("llama-server", json!({"max_tokens": 50})),
        ("lm-studio", json!({"max_tokens": 50})),
        ("mistral", json!({"max_tokens": 50, "random_seed": 7})),
        (
            "openrouter",
            json!({"provider": {"require_parameters": true}}),
        ),
    ];
    for (provider, fields) in expected {
        sandbox
            .send(&request, &server, provider, "")
            .has(0, json!({}));
        assert!(
            contains(&server.last().body, &fields),
            "{provider}: {}",
            server.last().text
        );
    }
    sandbox
        .send(&request, &server, "azure", "--key-env OPENAI_API_KEY")
        .has(0, json!({}));
    assert_eq!(server.last().headers["api-key"], crate::support::KEY);
    sandbox
        .send(&request, &server, "lm-studio", "--format json_object")
        .has(1, json!({"status": 400}));
}

#[test]
fn model_lists_are_read_to_their_last_page() {
    let server = Server::new(|seen| {
        let is_second = ["after_id=a", "pageToken=t", "nextToken=t"]
            .iter()
            .any(|cursor| seen.path.contains(cursor));
        let (id, next) = if is_second {
            ("b", None)
        } else {
            ("a", Some("t"))
        };
        Reply::json(
            200,
            &json!({
                "data": [{"id": id}], "has_more": !is_second, "last_id": id,
                "models": [{"name": format!("models/{id}")}, {"name": "models/embed", "supportedGenerationMethods": ["embedContent"]}], "nextPageToken": next,
                "modelSummaries": [{"modelId": "a"}], "inferenceProfileSummaries": [{"inferenceProfileId": id}], "nextToken": next,
            }),
        )
    });
    for provider in ["anthropic", "gemini", "bedrock"] {
        Sandbox::new()
            .json(&format!("models {}", server.flags(provider)))
            .has(0, json!({"models": ["a", "b"]}));
    }
    let refusing = Server::always(Reply::error(401, "Wrong key."));
    Sandbox::new()
        .run(&format!("models {}", refusing.flags("openai")))
        .refused("Check the key in OPENAI_API_KEY");
}

#[test]
fn refreshed_prices_are_used_with_their_cache_and_long_context_rates() {
    let entry = json!({
        "litellm_provider": "groq", "mode": "chat", "input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6,
        "cache_read_input_token_cost": 1e-7, "input_cost_per_token_above_200k_tokens": 3e-6,
    });
    let prices = Server::always(Reply::json(
        200,
        &json!({"sample_spec": {"mode": "chat"}, "groq/m": entry, "other": {"alias_of": "m"}}),
    ));
    let (sandbox, server) = (
        Sandbox::new(),
        Server::always(whole(&scenario("valid", "chat"))),
    );
    let send = format!(
        "send weather.schema.json --prompt hi --provider groq --model m --base-url {}",
        server.url
    );
    sandbox.json(&send).refused("price");
    let table = sandbox.json(&format!("prices --refresh {}", prices.url));
    table.has(0, json!({"prices": {"groq": {"m": {"long_context": {"above_tokens": 200_000, "input": 3}}}, "openai": {"gpt-6-luna": {"input": 0.1}}}}));
    sandbox
        .json(&send)
        .has(0, json!({"wallet": {"charged_usd": 0.000124}}));
}
