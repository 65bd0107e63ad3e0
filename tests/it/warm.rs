//! `warm` against servers that compile slowly, and against a gateway that names no cause.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{ANSWER, Ran, Reply, Sandbox, Server, object, weather};

fn warm(sandbox: &Sandbox, server: &Server, flags: &str) -> Ran {
    sandbox.json(&format!(
        "warm weather.schema.json {} {flags}",
        server.flags("openai")
    ))
}

/// Compiles the weather schema for `ms` from its first sight, and gives up with a bare 502 after `patience`.
fn compiling(ms: u64, patience: u64) -> Server {
    let first_seen = OnceLock::new();
    Server::new(move |seen| {
        if *seen.schema() != weather() {
            return Reply::chat(ANSWER);
        }
        let left = Duration::from_millis(ms)
            .saturating_sub(first_seen.get_or_init(Instant::now).elapsed())
            .as_millis() as u64;
        if left > patience {
            Reply::error(502, "UPSTREAM_PROVIDER_ERROR").after(patience)
        } else {
            Reply::chat(ANSWER).after(left + 100)
        }
    })
}

#[test]
fn the_estimate_is_the_first_wait_less_the_warm_median() {
    let (sandbox, server) = (Sandbox::new(), compiling(2000, u64::MAX));
    let ran = warm(&sandbox, &server, "--repeat 4 --report warm.html");
    ran.has(0, json!({"warmed": true, "timeouts": 0, "within_noise": false, "schema_sha256": schemalab::schema::sha256(&weather().to_string())}));
    assert!(
        (ran.number("/first_use_ms") - ran.number("/steady_ms") - ran.number("/compile_ms")).abs()
            < 0.01
    );
    assert!(
        ran.number("/first_use_ms") >= 2000.0
            && ran.number("/steady_ms") >= 100.0
            && server.seen().len() == 5
    );
    assert!(sandbox.read("warm.html").contains("<svg"));
    assert!(
        warm(&sandbox, &server, "--repeat 1").json["notes"][0]
            .as_str()
            .unwrap()
            .contains("probably warm already")
    );
}

#[test]
fn timeouts_are_retried_until_warm_and_give_a_range() {
    let (sandbox, server) = (Sandbox::new(), compiling(2000, u64::MAX));
    let ran = warm(&sandbox, &server, "--repeat 2 --time-budget 0.9");
    ran.has(
        0,
        json!({"warmed": true, "compile": {"basis": "range"}, "charged_usd": 0.0006}),
    );
    assert!(
        ran.number("/timeouts") >= 1.0
            && ran.number("/compile/low_ms") < 2000.0
            && ran.number("/first_use_ms") >= 2000.0
    );
    warm(
        &sandbox,
        &Server::always(Reply::stall()),
        "--time-budget 0.2 --deadline 1",
    )
    .has(1, json!({"warmed": false, "cause": "timeout"}));
    assert_eq!(sandbox.wallet()["held_usd"], 0.0);
}

#[test]
fn a_rejected_schema_or_unsupported_model_stops_at_once() {
    for (message, cause) in [
        ("Invalid schema", "schema_rejected"),
        (
            "This model doesn't support the outputConfig field",
            "model_unsupported",
        ),
    ] {
        let server = Server::always(Reply::error(400, message));
        warm(&Sandbox::new(), &server, "").has(
            1,
            json!({"warmed": false, "cause": cause, "inferred": false, "timeouts": 0}),
        );
        assert_eq!(server.seen().len(), 1);
    }
}

#[test]
fn a_bare_502_has_its_cause_inferred() {
    let sandbox = Sandbox::new();
    let bare = || Reply::error(502, "UPSTREAM_PROVIDER_ERROR");
    assert!(
        warm(&sandbox, &compiling(3000, 1500), "--repeat 1")
            .has(0, json!({"warmed": true, "inferred": true}))
            .number("/timeouts")
            >= 1.0
    );
    assert!(sandbox.json("wallet").number("/possibly_billed_usd") > 0.0);
    warm(&sandbox, &Server::always(bare()), "").has(
        1,
        json!({"cause": "model_unsupported", "inferred": true, "calls": 2}),
    );
    sandbox.write(
        "weather.schema.json",
        object(json!({"n": {"type": "integer", "minimum": 1}})).to_string(),
    );
    let picky = Server::new(move |seen| {
        if seen.text.contains("minimum") {
            bare()
        } else {
            Reply::chat("{}").after(100)
        }
    });
    let ran = warm(&sandbox, &picky, "");
    assert!(
        ran.has(
            1,
            json!({"cause": "schema_rejected", "inferred": true, "calls": 2})
        )
        .out
        .contains("/properties/n/minimum")
    );
}

#[test]
fn prompt_caching_or_reasoning_makes_the_estimate_unknown() {
    for (details, field, first, later) in [
        ("prompt_tokens_details", "cached_tokens", 0, 90),
        ("completion_tokens_details", "reasoning_tokens", 19, 0),
    ] {
        let server = Server::new(move |seen| {
            let mut reply = Reply::chat_body(ANSWER, "stop");
            reply["usage"][details] = json!({field: if seen.number == 0 { first } else { later }});
            Reply::json(200, &reply).after(if seen.number == 0 { 200 } else { 0 })
        });
        warm(&Sandbox::new(), &server, "--repeat 2")
            .has(0, json!({"warmed": true, "compile_ms": null}));
    }
}

#[test]
fn measuring_cold_sends_a_different_but_equivalent_schema() {
    let server = Server::always(Reply::chat(ANSWER));
    assert!(
        warm(&Sandbox::new(), &server, "--cold --repeat 0")
            .has(0, json!({}))
            .out
            .contains("equivalent schema")
    );
    let sent = schemalab::schema::Schema::new(server.last().schema().clone());
    assert_ne!(*sent.value(), weather());
    assert!(
        sent.accepts(&json!({"city": "a", "celsius": 1}))
            && !sent.accepts(&json!({"city": 1, "celsius": 1}))
    );
}

#[test]
fn a_folder_is_reported_per_file_and_any_answer_counts_as_warm() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat("not JSON")));
    sandbox.write("set/a.schema.json", weather().to_string());
    sandbox.write("set/b.schema.json", "{ broken");
    sandbox.write("set/other.json", "[]");
    let line = format!("warm set --repeat 0 {}", server.flags("openai"));
    sandbox
        .json(&format!("{line} --dry-run"))
        .refused("b.schema.json");
    assert!(server.seen().is_empty());
    sandbox.json(&line).has(
        1,
        json!({"warmed": false, "files": [{"warmed": true, "host": server.url[7..]}, {"warmed": false}]}),
    );
    assert_eq!(server.last().body["max_completion_tokens"], 64);
    sandbox.run("warm set").refused("--provider");
}

#[test]
fn rehearsal_carries_on_compiling_after_a_timeout_and_then_caches() {
    let sandbox = Sandbox::new();
    let flags = "weather.schema.json --prompt hi --provider rehearsal --compile-time 1.5";
    sandbox
        .json(&format!("send {flags} --time-budget 0.1"))
        .has(1, json!({"cause": "timeout", "wallet": {"charged_usd": 0}}));
    assert!(
        sandbox
            .json(&format!("send {flags}"))
            .has(0, json!({}))
            .number("/timing/compile_ms")
            < 1450.0
    );
    sandbox.json(&format!("send {flags}")).has(
        0,
        json!({"timing": {"compile": {"basis": "simulated", "cached": true}}}),
    );
    sandbox
        .json(&format!("warm {flags} --cold"))
        .has(0, json!({"compile_ms": 1500}));
}
