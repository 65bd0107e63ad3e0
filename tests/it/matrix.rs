//! `matrix` against a server that enforces some keywords, ignores others and refuses one.

use schemalab::schema::{Schema, sample};
use serde_json::{Value, json};

use crate::support::{Reply, Sandbox, Seen, Server, object};

/// Repeats what it is told to, if that fits the schema without `multipleOf`.
fn partial_enforcer(seen: &Seen) -> Reply {
    if seen.path.ends_with("/responses") {
        return Reply::json(
            200,
            &json!({"status": "completed", "output": [{"type": "message", "content": [{"text": "Sure!"}]}]}),
        );
    } else if seen.text.contains("uniqueItems") {
        return Reply::error(400, "Invalid schema: uniqueItems");
    } else if seen.body["max_completion_tokens"] == 3 {
        return Reply::json(200, &Reply::chat_body("{\"", "length"));
    } else if seen.prompt().contains("cruel") {
        return Reply::json(
            200,
            &json!({"choices": [{"message": {"refusal": "No."}, "finish_reason": "stop"}]}),
        );
    }
    let lax = Schema::new(
        seen.schema()
            .to_string()
            .replace("multipleOf", "x-ignored")
            .parse()
            .unwrap(),
    );
    let told = seen
        .prompt()
        .split_once("nothing: ")
        .and_then(|(_, json)| json.parse::<Value>().ok())
        .filter(|told| lax.accepts(told));
    let mut answer =
        told.unwrap_or_else(|| sample::generate(&Schema::new(seen.schema().clone()), 1).unwrap());
    if let Some((_, value)) = seen.prompt().split_once("Set kind to exactly ") {
        answer["kind"] = value.trim_end_matches('.').parse().unwrap();
    }
    Reply::chat(&answer.to_string())
}

#[test]
fn the_matrix_tells_held_from_ignored_from_rejected() {
    let (sandbox, server) = (Sandbox::new(), Server::new(partial_enforcer));
    let fields = json!({"kind": {"type": "string", "enum": ["a", "b"]}, "eggs": {"type": "integer", "multipleOf": 6, "maximum": 60}});
    sandbox.write("s.schema.json", object(fields).to_string());
    let line = format!(
        "matrix s.schema.json --prompt hi {}",
        server.flags("openai")
    );
    let most = sandbox
        .json(&format!("{line} --dry-run"))
        .number("/worst_case_usd");
    let check = |name: &str, result: &str| json!({"name": name, "result": result});
    let probe = |keyword: &str, result: &str| json!({"keyword": keyword, "result": result});
    let ran = sandbox.json(&format!("{line} --report m.html"));
    ran.has(1, json!({
        "checks": [
            check("minimal_object", "pass"), check("enum_values", "pass"), check("missing_information", "inconclusive"), check("refusal", "pass"),
            check("low_output_limit", "pass"), check("unsupported_keyword", "pass"), check("chat_vs_responses", "fail"), check("first_use", "pass"),
        ],
        "keywords": [probe("required", "held"), probe("additionalProperties", "held"), probe("enum", "held"), probe("multipleOf", "ignored"), probe("maximum", "held")],
    }));
    assert!(
        ran.number("/spent_usd") < most
            && sandbox
                .read("m.html")
                .contains("The Responses endpoint ignores the schema")
    );
}

#[test]
fn rehearsal_rejects_what_bedrock_does_and_a_route_that_never_answers_is_no_pass() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.schema.json",
        object(json!({"n": {"type": "integer", "minimum": 1}})).to_string(),
    );
    let ran = sandbox.json("matrix s.schema.json --provider rehearsal --compile-time 0");
    ran.has(1, json!({"keywords": [{"result": "held"}, {"result": "held"}, {"keyword": "minimum", "result": "rejected"}]}));
    for dead in [
        Reply::error(429, "insufficient_quota"),
        Reply::error(401, "No"),
    ]
    .map(Server::always)
    {
        sandbox
            .json(&format!(
                "matrix weather.schema.json {}",
                dead.flags("openai")
            ))
            .refused("gave no answer to check");
        assert_eq!(dead.seen().len(), 1);
    }
}
