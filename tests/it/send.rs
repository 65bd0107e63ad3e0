//! The rows of the gateway's contract, through the real binary.

use serde_json::{Value, json};

use crate::support::{ANSWER, Reply, Sandbox, Server, body, contains, object, weather};
use crate::wires::{scenario, whole};

fn bedrock() -> Server {
    Server::always(whole(&scenario("valid", "bedrock")))
}

fn with(changes: Value) -> Value {
    let mut request = body(weather());
    changes
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(key, value)| request[key] = value.clone());
    request
}

#[test]
fn the_schema_goes_to_bedrock_once_compactly_in_the_users_key_order() {
    let (sandbox, server) = (Sandbox::new(), bedrock());
    sandbox.write(
        "my reading.schema.json",
        "\u{feff}{\r\n  \"type\": \"object\", // open\r\n  \"properties\": {\"z\": {}, \"a\": {},},\r\n}",
    );
    let flags = server
        .flags("bedrock")
        .replace("--model m", "--model us.model:0/x");
    let ran = sandbox.json(&format!(
        "send 'my reading.schema.json' --prompt hi {flags}"
    ));
    ran.has(0, json!({"notes": ["Added an output limit of 4096 tokens, since the hold needs one."], "route": {"dialect": null}}));
    let schema = json!({"name": "my_reading", "schema": r#"{"type":"object","properties":{"z":{},"a":{}}}"#});
    let expected = json!({
        "messages": [{"role": "user", "content": [{"text": "hi"}]}],
        "inferenceConfig": {"maxTokens": 4096},
        "outputConfig": {"textFormat": {"type": "json_schema", "structure": {"jsonSchema": schema}}},
    });
    assert_eq!(
        (server.last().body, server.last().path.as_str()),
        (expected, "/model/us.model%3A0%2Fx/converse")
    );
}

#[test]
fn strict_changes_nothing_on_bedrock_and_goes_as_written_to_openai() {
    let (sandbox, bedrock, openai) = (
        Sandbox::new(),
        bedrock(),
        Server::always(Reply::chat(ANSWER)),
    );
    for strict in [json!(true), json!(false), Value::Null] {
        let mut request = body(weather());
        request["response_format"]["json_schema"]["strict"] = strict.clone();
        sandbox
            .send(&request, &bedrock, "bedrock", "")
            .has(0, json!({}));
        sandbox
            .send(&request, &openai, "openai", "")
            .has(0, json!({}));
        assert_eq!(bedrock.last().text, bedrock.seen()[0].text);
        assert_eq!(
            openai.last().body["response_format"]["json_schema"]["strict"],
            strict
        );
    }
}

#[test]
fn what_a_route_cannot_honour_is_a_400_that_names_it_before_any_hold_or_call() {
    let tool = json!([{"type": "function", "function": {"name": "f", "strict": false, "parameters": weather()}}]);
    let image = json!([{"role": "user", "content": [{"type": "text", "text": "a"}, {"type": "image_url", "image_url": {}}]}]);
    let named =
        |fields: Value| json!({"response_format": {"type": "json_schema", "json_schema": fields}});
    let table = [
        (
            "bedrock",
            named(json!({"name": "a", "schema": {}, "extra": 1})),
            "response_format.json_schema.extra",
        ),
        (
            "openai",
            named(json!({"name": "a", "schema": {}, "extra": null})),
            "response_format.json_schema.extra",
        ),
        (
            "openai",
            named(json!({"schema": {}})),
            "response_format.json_schema.name",
        ),
        (
            "openai",
            named(json!({"name": "a b", "schema": {}})),
            "response_format.json_schema.name",
        ),
        (
            "bedrock",
            json!({"response_format": {"type": "json_object"}}),
            "response_format",
        ),
        (
            "anthropic",
            json!({"response_format": {"type": "json_object"}}),
            "response_format",
        ),
        (
            "bedrock",
            json!({"tools": tool}),
            "tools[0].function.strict",
        ),
        ("gemini", json!({"tools": tool}), "tools[0].function.strict"),
        ("openai", json!({"n": 2}), "n"),
        (
            "openai",
            json!({"messages": image}),
            "messages[0].content[1].type",
        ),
        ("openai", json!({"messages": []}), "messages"),
        ("openai", json!({"logprobs": true}), "logprobs"),
        ("openai", json!({"max_tokens": -1}), "max_tokens"),
        ("bedrock", json!({"seed": 1}), "seed"),
        ("bedrock", json!({"temperature": 1.5}), "temperature"),
        (
            "bedrock",
            json!({"frequency_penalty": 1}),
            "frequency_penalty",
        ),
        ("anthropic", json!({"temperature": 0}), "temperature"),
        ("openai-responses", json!({"stop": "x"}), "stop"),
    ];
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::stall()));
    for (provider, changes, param) in table {
        let expected = json!({"status": 400, "verdict": "bad_request", "body": {"error": {"param": param}}, "wallet": {"held_usd": 0}});
        sandbox
            .send(&with(changes), &server, provider, "")
            .has(1, expected);
    }
    assert!(server.seen().is_empty());
    for provider in ["local", "rehearsal"] {
        for (changes, param) in [
            (json!({"tools": tool}), "tools[0].function.strict"),
            (
                json!({"response_format": {"type": "json_object"}}),
                "response_format",
            ),
        ] {
            sandbox.write("body.json", with(changes).to_string());
            sandbox
                .json(&format!("send body.json --provider {provider}"))
                .has(1, json!({"body": {"error": {"param": param}}}));
        }
    }
}

#[test]
fn openai_gets_json_mode_strict_tools_and_its_own_fields_as_written() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat("[1]")));
    let tools = json!([{"type": "function", "function": {"name": "f", "strict": true, "parameters": weather()}}]);
    let request = with(
        json!({"response_format": {"type": "json_object"}, "frequency_penalty": 0.5, "tools": tools, "max_tokens": 9, "stream": false}),
    );
    sandbox
        .send(&request, &server, "openai", "")
        .has(1, json!({"verdict": "unchecked", "notes": []}));
    assert_eq!(server.last().body, request);
}

#[test]
fn text_is_unchecked_unless_there_is_a_schema_to_compare_with() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat("Sunny.")));
    sandbox
        .send(
            &with(json!({"response_format": null})),
            &server,
            "openai",
            "",
        )
        .has(1, json!({"verdict": "unchecked"}));
    sandbox
        .send(&body(weather()), &server, "openai", "--format text")
        .has(1, json!({"verdict": "malformed"}));
    assert!(server.last().body.get("response_format").is_none());
}

#[test]
fn labels_that_a_wire_has_no_place_for_are_listed() {
    let (sandbox, server) = (
        Sandbox::new(),
        Server::always(whole(&scenario("valid", "anthropic"))),
    );
    let mut request = with(json!({"max_tokens": 50}));
    request["response_format"]["json_schema"]["description"] = "A reading".into();
    let notes = ["Left out the schema's name and description: Anthropic has no such field."];
    sandbox
        .send(&request, &server, "anthropic", "")
        .has(0, json!({"notes": notes}));
}

#[test]
fn a_schema_outside_the_subset_is_sent_anyway_and_adapted_only_on_request() {
    let schema =
        json!({"type": "object", "additionalProperties": {"type": "integer", "maximum": 9}});
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat(r#"{"a":12}"#)));
    let ran = sandbox.send(&body(schema.clone()), &server, "openai", "--dialect openai");
    ran.has(1, json!({"verdict": "invalid", "problems": [{"pointer": "/a", "schema_pointer": "/additionalProperties/maximum"}]}));
    assert_eq!(*server.last().schema(), schema);
    sandbox
        .send(&body(schema.clone()), &server, "openai", "--adapt")
        .refused("--dialect");

    let sampling = Server::new(|seen| {
        Reply::chat(
            &schemalab::schema::sample::generate(
                &schemalab::schema::Schema::new(seen.schema().clone()),
                1,
            )
            .unwrap()
            .to_string(),
        )
    });
    let ran = sandbox.send(
        &body(schema.clone()),
        &sampling,
        "openai",
        "--adapt --dialect openai",
    );
    ran.has(
        0,
        json!({"verdict": "valid", "adapted": {"raw_verdict": "invalid"}}),
    );
    assert_ne!(*sampling.last().schema(), schema);
    let twice = Server::always(Reply::chat(
        r#"{"value":[{"key":"x","value":1},{"key":"x","value":2}]}"#,
    ));
    let warnings = ["The key \"x\" is repeated; its last value counts."];
    sandbox
        .send(&body(schema), &twice, "openai", "--adapt --dialect openai")
        .has(0, json!({"answer": "{\"x\":2}", "warnings": warnings}));
}

#[test]
fn a_timeout_releases_the_hold_closes_the_connection_and_is_possibly_billed() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::stall()));
    let ran = sandbox.send(&body(weather()), &server, "bedrock", "--time-budget 0.3");
    ran.has(1, json!({"status": 502, "cause": "timeout", "finish_reason": null, "tokens": {"input": null}, "wallet": {"charged_usd": 0}}));
    assert!(ran.number("/wallet/held_usd") > 0.0);
    let expected = json!({"available_usd": 5, "held_usd": 0, "spent_usd": 0, "possibly_billed_usd": ran.number("/wallet/possibly_billed_usd")});
    assert!(
        contains(&sandbox.wallet(), &expected) && ran.number("/wallet/possibly_billed_usd") > 0.0
    );
}

#[test]
fn the_hold_covers_the_schema_and_a_402_sends_nothing() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat(ANSWER)));
    let mut large = weather();
    large["description"] = "word ".repeat(2000).into();
    let [small, big] = [weather(), large.clone()].map(|schema| {
        sandbox
            .send(&body(schema), &server, "openai", "--max-tokens 100")
            .number("/wallet/held_usd")
    });
    assert!(big - small >= 2000.0 / 1e6 && small >= 100.0 * 5.0 / 1e6);
    sandbox
        .json(&format!("wallet set {}", big - 1e-9))
        .has(0, json!({"spent_usd": 0.0004}));
    sandbox
        .send(&body(large), &server, "openai", "--max-tokens 100")
        .has(
            1,
            json!({"status": 402, "verdict": "no_funds", "wallet": {"held_usd": 0}}),
        );
    assert_eq!(server.seen().len(), 2);
}

#[test]
fn usage_is_charged_whatever_the_verdict_and_estimated_when_not_believable() {
    let sandbox = Sandbox::new();
    let charge = |usage: Value| {
        let mut reply = Reply::chat_body("not JSON", "stop");
        reply["usage"] = usage;
        sandbox.send(
            &body(weather()),
            &Server::always(Reply::json(200, &reply)),
            "openai",
            "--max-tokens 10",
        )
    };
    for usage in [
        Value::Null,
        json!({"prompt_tokens": -5, "completion_tokens": 1}),
        json!({"prompt_tokens": 1, "completion_tokens": u64::MAX}),
        json!({"prompt_tokens": 9_000_000, "completion_tokens": 1}),
    ] {
        let ran = charge(usage);
        ran.has(
            1,
            json!({"verdict": "malformed", "tokens": {"basis": "estimated"}}),
        );
        assert!(
            (1e-9..=ran.number("/wallet/held_usd")).contains(&ran.number("/wallet/charged_usd"))
        );
    }
    // Above the hold it is charged in full, and the debt then refuses priced calls only.
    sandbox.run("wallet set 0.002");
    charge(json!({"prompt_tokens": 5000, "completion_tokens": 0}))
        .has(1, json!({"wallet": {"charged_usd": 0.005}}));
    assert_eq!(sandbox.wallet()["available_usd"], -0.003);
    charge(Value::Null).has(1, json!({"status": 402}));
    let free = Server::always(Reply::chat(ANSWER));
    sandbox
        .json(&format!(
            "send body.json --provider ollama --base-url {}",
            free.url
        ))
        .has(0, json!({"wallet": {"charged_usd": 0}}));
}

#[test]
fn what_cannot_run_is_status_2_and_says_why() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat(ANSWER)));
    let send = |flags: &str| sandbox.json(&format!("send weather.schema.json {flags}"));
    send(&format!(
        "--prompt hi --provider openai --model m --base-url {}",
        server.url
    ))
    .refused("--price");
    send("--provider rehearsal").refused("--prompt");
    send("--prompt hi --provider groq").refused("GROQ_API_KEY");
    send(&format!("--prompt hi --base-url {}", server.url)).refused("runs in this process");
    sandbox.write(
        "weather.lab.json",
        r#"{"version": 1, "provider": "theirs"}"#,
    );
    send("--prompt hi").refused("No provider is called \"theirs\"");
    sandbox.write(
        "weather.lab.json",
        r#"{"version": 1, "base_url": "http://127.0.0.1:9"}"#,
    );
    send("--prompt hi").refused("unknown field `base_url`");
    sandbox.write("weather.lab.json", r#"{"version": 2, "future": true}"#);
    send("--prompt hi").refused("newer Schemalab");
    assert!(server.seen().is_empty());
}

#[test]
fn compile_latency_is_unknown_until_two_warm_calls_with_the_same_settings() {
    let server =
        Server::new(|seen| Reply::chat(ANSWER).after(if seen.number == 0 { 600 } else { 0 }));
    let sandbox = Sandbox::new();
    let send = |flags| sandbox.send(&body(weather()), &server, "openai", flags);
    send("").has(
        0,
        json!({"timing": {"compile_ms": null, "first_use": true}}),
    );
    send("--max-tokens 77").has(
        0,
        json!({"timing": {"compile_ms": null, "first_use": false}}),
    );
    send("").has(
        0,
        json!({"timing": {"compile": {"why": "needs two warm calls"}}}),
    );
    for _ in 0..3 {
        send("");
    }
    assert!(
        send("")
            .has(0, json!({"timing": {"compile": {"basis": "estimated"}}}))
            .number("/timing/compile_ms")
            > 300.0
    );
}

#[test]
fn rehearsal_ends_as_its_model_name_says_and_pays_from_the_practice_wallet() {
    let sandbox = Sandbox::new();
    let send = |flags: &str| {
        sandbox.json(&format!(
            "send weather.schema.json --prompt hi --provider rehearsal --compile-time 0 {flags}"
        ))
    };
    let endings = [
        ("refusal", json!({"verdict": "refused"})),
        ("truncation", json!({"verdict": "truncated"})),
        ("filtered", json!({"verdict": "filtered"})),
        (
            "malformed",
            json!({"verdict": "malformed", "finish_reason": "stop"}),
        ),
        ("violation", json!({"verdict": "invalid"})),
        ("throttled", json!({"cause": "rate_limited"})),
        ("unsupported", json!({"cause": "model_unsupported"})),
    ];
    for (model, expected) in endings {
        send(&format!("--model {model}")).has(1, expected);
    }
    assert!(
        send("--model unsupported").json["next_step"]
            .as_str()
            .unwrap()
            .contains("tool call")
    );
    send("--model unsupported --format tool").has(0, json!({"finish_reason": "tool_calls"}));
    assert_eq!(
        send("")
            .has(0, json!({"tokens": {"basis": "simulated"}}))
            .json["answer"],
        send("").json["answer"]
    );
    sandbox.write(
        "weather.schema.json",
        object(json!({"n": {"type": "integer", "minimum": 1}})).to_string(),
    );
    send("").has(1, json!({"cause": "schema_rejected"}));
    assert!(
        sandbox.wallet()["spent_usd"] == 0.0
            && sandbox.json("wallet --practice").number("/spent_usd") > 0.0
    );
}

#[test]
fn the_local_model_answers_within_the_schema_and_measures_its_compile() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("tiny")).unwrap();
    crate::tiny_model::write(&sandbox.path("tiny"));
    sandbox.write(
        "flag.schema.json",
        object(json!({"ok": {"type": "boolean"}})).to_string(),
    );
    let send = || sandbox.json("send flag.schema.json --prompt hi --model ./tiny --max-tokens 40");
    assert!(
        send()
            .has(
                0,
                json!({"finish_reason": "stop", "timing": {"compile": {"basis": "measured"}}})
            )
            .number("/timing/compile_ms")
            > 0.0
    );
    sandbox.write(
        "flag.schema.json",
        object(json!({"all": {"type": "array", "uniqueItems": true}})).to_string(),
    );
    send().has(
        1,
        json!({"cause": "schema_rejected", "wallet": {"charged_usd": 0}}),
    );
}

#[test]
fn a_models_text_cannot_drive_the_terminal() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat("\u{1b}[2Jgone")));
    let ran = sandbox.run(&format!(
        "send weather.schema.json --prompt hi {}",
        server.flags("openai")
    ));
    assert!(ran.out.contains("gone") && !ran.out.contains('\u{1b}'));
}
