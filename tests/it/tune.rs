//! `tune`, against servers that reward one kind of change.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::support::{Ran, Reply, Sandbox, Seen, Server, learning_reply, object, towns, weather};

fn with_towns() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("towns.jsonl", towns(60));
    sandbox
}

fn tune(sandbox: &Sandbox, server: &Server, flags: &str) -> Ran {
    sandbox.on(
        server,
        "tune",
        &format!("--cases towns.jsonl --max-spend 4 {flags}"),
    )
}

/// As [`learning_reply`], but right when `helps` says so.
fn rewarding(helps: impl Fn(&Seen) -> bool + Send + Sync + 'static) -> Server {
    Server::new(move |seen| {
        let mut seen = seen.clone();
        let example = if helps(&seen) { "assistant" } else { "system" };
        seen.body["messages"] =
            json!([{"role": example, "content": ""}, {"role": "user", "content": seen.prompt()}]);
        learning_reply(&seen)
    })
}

#[test]
fn a_gain_is_confirmed_on_cases_that_the_search_never_saw_and_written_only_when_asked() {
    let (sandbox, server) = (with_towns(), Server::new(learning_reply));
    let before = sandbox.read("weather.schema.json");
    let ran = tune(&sandbox, &server, "--max-calls 200");
    ran.has(0, json!({"verdict": "better", "before": 0.5, "after": 1, "cases": 20, "path": null, "changes": [{"kind": "examples"}]}));
    assert!(
        sandbox.read("weather.schema.json") == before && !sandbox.path("weather.lab.json").exists()
    );

    let seen = server.seen();
    assert!(seen.len() <= 200 && seen.len() as f64 == ran.number("/calls"));
    assert_eq!(
        seen.iter()
            .map(|request| &request.text)
            .collect::<HashSet<_>>()
            .len(),
        seen.len(),
        "a request was paid for twice"
    );
    let (search, confirmation) = seen.split_at(seen.len() - 40);
    for held_out in confirmation {
        assert!(
            search
                .iter()
                .all(|request| !request.text.contains(&format!("\"{}\"", held_out.prompt())))
        );
    }

    tune(&sandbox, &server, "--max-calls 200 --out tuned").has(
        0,
        json!({"changes": [{"diff": ran.json["changes"][0]["diff"]}]}),
    );
    sandbox
        .json(&format!(
            "test tuned/weather.schema.json --cases towns.jsonl {}",
            server.flags("openai")
        ))
        .has(0, json!({}));
    let calls = server.seen().len();
    tune(&sandbox, &server, "--out tuned").refused("weather.schema.json");
    assert_eq!(server.seen().len(), calls);
    tune(&sandbox, &server, "--max-calls 200 --write")
        .has(0, json!({"path": "weather.schema.json"}));
    assert_eq!(
        sandbox.read("weather.lab.json"),
        sandbox.read("tuned/weather.lab.json")
    );
}

#[test]
fn the_schemas_structure_is_searched_and_its_text_keeps_its_layout() {
    let (sandbox, server) = (
        with_towns(),
        rewarding(|seen| {
            seen.schema()["properties"]
                .as_object()
                .unwrap()
                .keys()
                .next()
                .unwrap()
                == "celsius"
        }),
    );
    let text = serde_json::to_string_pretty(&weather())
        .unwrap()
        .replace("  ", "\t");
    sandbox.write("weather.schema.json", &text);
    tune(&sandbox, &server, "--max-calls 400 --write").has(
        0,
        json!({"verdict": "better", "changes": [{"kind": "field_order"}]}),
    );
    let tuned = sandbox.read("weather.schema.json");
    assert!(
        tuned.find("celsius") < tuned.find("city") && tuned.len() == text.len(),
        "{tuned}"
    );
}

#[test]
fn a_first_field_in_a_lists_items_is_shown_in_examples_and_is_not_scored() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "weather.schema.json",
        object(json!({"days": {"type": "array", "items": weather()}})).to_string(),
    );
    let day = |number: usize| json!({"city": format!("town {number}"), "celsius": number});
    let case = |number| {
        json!({"input": format!("at {number}\nin town {number} today"), "expect": {"days": [day(number)]}}).to_string()
    };
    sandbox.write(
        "towns.jsonl",
        (0..60).map(case).collect::<Vec<_>>().join("\n"),
    );
    let server = Server::new(move |seen| {
        let mut item = day(seen
            .prompt()
            .split_whitespace()
            .nth(1)
            .unwrap()
            .parse()
            .unwrap());
        match (
            seen.text.contains("assistant"),
            seen.text.contains("\"quote\""),
        ) {
            (true, true) => item["quote"] = "anything".into(),
            (true, false) => item["city"] = "somewhere".into(),
            _ => return Reply::chat(r#"{"days": []}"#),
        }
        Reply::chat(&json!({"days": [item]}).to_string())
    });
    tune(&sandbox, &server, "--max-calls 300 --write").has(
        0,
        json!({"after": 1, "changes": [{"kind": "first_field"}, {"kind": "examples"}]}),
    );
    assert!(
        sandbox
            .read("weather.lab.json")
            .contains(r#"{\"quote\": \"in town "#)
    );
    sandbox
        .on(&server, "test", "--cases towns.jsonl")
        .has(0, json!({"score": {"f1": 1}}));
}

#[test]
fn where_nothing_helps_nothing_is_claimed_or_written() {
    let (sandbox, server) = (with_towns(), rewarding(|_| false));
    tune(&sandbox, &server, "--max-calls 120 --write").has(
        0,
        json!({"verdict": "unclear", "changes": [], "path": null}),
    );
    assert!(server.seen().len() <= 120 && !sandbox.path("weather.lab.json").exists());
}

#[test]
fn a_change_that_a_dialect_rejects_is_never_sent() {
    let sandbox = with_towns();
    let mut schema = weather();
    schema["properties"]["celsius"] = json!({"type": "integer"});
    sandbox.write("weather.schema.json", schema.to_string());
    sandbox.write("towns.jsonl", towns(61).split_once('\n').unwrap().1);
    sandbox.lab(json!({"dialects": ["anthropic"]}));
    let server = rewarding(|seen| seen.text.contains("minimum"));
    let ran = tune(&sandbox, &server, "--max-calls 300");
    ran.has(0, json!({"verdict": "unclear"}))
        .says("\"fate\":\"unusable\"");
    assert!(
        server
            .seen()
            .iter()
            .all(|request| !request.text.contains("minimum"))
    );
}

#[test]
fn an_outage_stops_it_with_the_best_so_far_and_drops_nothing() {
    let sandbox = with_towns();
    let server = Server::new(|seen| {
        if seen.number < 60 {
            learning_reply(seen)
        } else {
            Reply::error(401, "No.")
        }
    });
    let ran = tune(&sandbox, &server, "--max-calls 300 --write");
    ran.has(
        1,
        json!({"verdict": "unclear", "changes": [{"kind": "examples"}], "path": null}),
    )
    .says("keeps failing");
    let dropped = ran.json["tried"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|tried| tried["fate"] == "dropped");
    assert!(dropped.map(|tried| &tried["gain"]).all(|gain| *gain == 0.0));
}

#[test]
fn a_writer_is_shown_failures_and_its_instruction_is_tried() {
    let sandbox = with_towns();
    let server = Server::new(|seen| {
        if seen.body["model"] == "m" {
            let mut seen = seen.clone();
            let example = if seen.text.contains("Copy the {{town}}.") {
                "assistant"
            } else {
                "system"
            };
            seen.body["messages"] =
                json!([{"role": example}, {"role": "user", "content": seen.prompt()}]);
            return learning_reply(&seen);
        }
        assert!(seen.prompt().contains("somewhere"));
        Reply::chat(&json!({"descriptions": {"city": "", "celsius": ""}, "instruction": "Copy the {{town}}."}).to_string())
    });
    sandbox.write(
        "data/settings.json",
        json!({"version": 1, "prices": {"openai": {"large": {"input": 1, "output": 1}}}})
            .to_string(),
    );
    tune(&sandbox, &server, "--max-calls 300 --writer openai:large").has(
        0,
        json!({"verdict": "better", "changes": [{"kind": "instruction"}]}),
    );
}

#[test]
fn what_cannot_be_tuned_is_refused_before_any_call() {
    let (sandbox, server) = (with_towns(), Server::new(learning_reply));
    tune(&sandbox, &server, "--max-calls 10").refused("at least 60 calls");
    assert!(tune(&sandbox, &server, "--dry-run").json["worst_case_usd"] != Value::Null);
    sandbox.write("towns.jsonl", towns(10).repeat(3));
    tune(&sandbox, &server, "").refused("there are 10");
    assert!(server.seen().is_empty());
}
