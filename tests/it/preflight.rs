//! What is certain to fail costs nothing, and what did not do its job does not exit 0.

use serde_json::json;

use crate::support::{ANSWER, Reply, Sandbox, Server, body, object, weather};

#[test]
fn a_run_that_cannot_pass_is_refused_before_any_call() {
    let server = Server::always(Reply::chat(ANSWER));
    let dangling = object(json!({"city": {"$ref": "#/$defs/gone"}}));
    let listed = object(json!({"city": {"enum": ["Lyon", "Nice"]}}));
    for (schema, rule, cases, flags, words) in [
        (
            weather(),
            "answer.celsius >",
            "input\na",
            "",
            "answer.celsius >",
        ),
        (weather(), "", "input\na", "", "empty"),
        (dangling, "true", "input\na", "", "gone"),
        (listed, "true", "input,city\na,Paris", "", "Paris"),
        (weather(), "true", "input,expect.ctiy\na,Lyon", "", "ctiy"),
        (
            weather(),
            "true",
            "input\na",
            "--temperature 3",
            "temperature",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("weather.schema.json", schema.to_string());
        sandbox.lab(json!({"rules": [{"expression": rule}]}));
        sandbox.write("cases.csv", cases);
        for dry_run in ["", "--dry-run"] {
            sandbox
                .on(
                    &server,
                    "test",
                    &format!("--cases cases.csv {flags} {dry_run}"),
                )
                .refused(words);
        }
    }
    assert!(server.seen().is_empty());
}

#[test]
fn a_flag_or_key_is_honoured_or_refused() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat(ANSWER)));
    sandbox.on(&server, "shrink", "--adapt").refused("--adapt");
    sandbox.lab(json!({"request": {"time_budget_seconds": -1}}));
    sandbox
        .on(&server, "send", "--prompt hi")
        .refused("time_budget_seconds");
    sandbox.write(
        "body.json",
        body(weather()).to_string().replace("\"m\"", "\"refusal\""),
    );
    sandbox.write(
        "body.lab.json",
        r#"{"version": 1, "provider": "rehearsal"}"#,
    );
    sandbox
        .json("send body.json --compile-time 0")
        .has(1, json!({"verdict": "refused"}));
    sandbox.write(
        "tool.json",
        json!({"name": "w", "schema": weather()}).to_string(),
    );
    sandbox.write(
        "tool.lab.json",
        r#"{"version": 1, "request": {"strict": true}}"#,
    );
    sandbox
        .json(&format!(
            "send tool.json --prompt hi {}",
            server.flags("openai")
        ))
        .has(0, json!({}));
    assert_eq!(
        server.last().body["response_format"]["json_schema"]["strict"],
        true
    );
}

#[test]
fn an_experiment_that_fell_short_exits_1() {
    let sandbox = Sandbox::new();
    for model in ["refusal", "truncation"] {
        let line = format!(
            "matrix weather.schema.json --provider rehearsal --compile-time 0 --model {model}"
        );
        sandbox.json(&line).has(1, json!({"partial": true}));
    }
    let revoked = Server::new(|seen| match seen.number {
        0 => Reply::chat(ANSWER),
        _ => Reply::error(401, "Incorrect API key"),
    });
    sandbox
        .on(&revoked, "warm", "")
        .has(1, json!({"partial": true}));
    sandbox
        .on(
            &Server::always(Reply::chat(ANSWER)),
            "warm",
            "--max-spend 0.0008",
        )
        .has(1, json!({"partial": true}));
    sandbox
        .on(
            &Server::always(Reply::stall()),
            "shrink",
            "--time-budget 0.2",
        )
        .has(1, json!({"partial": true}));
}

#[test]
fn one_unusable_file_leaves_the_rest_of_a_folder_to_be_warmed() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat(ANSWER)));
    sandbox.write("loose.schema.json", weather().to_string());
    sandbox.write(
        "loose.lab.json",
        r#"{"version": 1, "request": {"format": "json_object"}}"#,
    );
    let ran = sandbox.json(&format!("warm . {}", server.flags("openai")));
    ran.has(
        1,
        json!({"partial": true, "files": [{"warmed": true}, {"warmed": false}]}),
    )
    .says("loose.schema.json");
}
