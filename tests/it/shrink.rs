//! `shrink` against providers that reject a schema without saying where.

use serde_json::{Value, json};

use crate::support::{Ran, Reply, Sandbox, Seen, Server, object};

fn shrink(
    schema: &Value,
    script: impl Fn(&Seen) -> Reply + Send + Sync + 'static,
    flags: &str,
) -> (Ran, Server) {
    let (sandbox, server) = (Sandbox::new(), Server::new(script));
    sandbox.write("s.schema.json", schema.to_string());
    (
        sandbox.json(&format!(
            "shrink s.schema.json {} {flags}",
            server.flags("openai")
        )),
        server,
    )
}

fn sixty(bad_at: usize, bad: Value) -> Value {
    object(
        (0..60)
            .map(|n| {
                (
                    format!("f{n}"),
                    if n == bad_at {
                        bad.clone()
                    } else {
                        json!({"type": "string", "description": "Fine"})
                    },
                )
            })
            .collect(),
    )
}

fn rejecting(word: &'static str, error: Reply) -> impl Fn(&Seen) -> Reply + Send + Sync {
    move |seen| {
        if seen.schema().to_string().contains(word) {
            error.clone()
        } else {
            Reply::chat("{}").after(40)
        }
    }
}

#[test]
fn one_bad_field_among_sixty_takes_at_most_25_well_formed_calls() {
    for bad_at in [0, 17, 31, 59] {
        let schema = sixty(
            bad_at,
            json!({"type": "string", "description": "Fine", "format": "email"}),
        );
        let (ran, server) = shrink(
            &schema,
            rejecting("email", Reply::error(400, "Invalid schema.")),
            "",
        );
        ran.has(
            0,
            json!({"pointers": [format!("/properties/f{bad_at}/format")], "calls": server.seen().len()}),
        );
        assert_eq!(
            ran.json["schema"],
            object(json!({format!("f{bad_at}"): {"type": "string", "format": "email"}}))
        );
        assert!(server.seen().len() <= 25);
        assert!(
            server
                .seen()
                .iter()
                .all(|seen| *seen.schema() == object(seen.schema()["properties"].clone()))
        );
    }
}

#[test]
fn lints_suspects_go_first_even_behind_a_reference() {
    let mut schema = sixty(40, json!({"$ref": "#/$defs/Inner"}));
    schema["$defs"] = json!({"Inner": object(json!({"ok": {"type": "string"}, "n": {"type": "integer", "multipleOf": 2}})), "Unused": {"type": "string"}});
    let (ran, _) = shrink(
        &schema,
        rejecting("multipleOf", Reply::error(400, "Invalid schema.")),
        "--dialect bedrock",
    );
    assert!(
        ran.has(
            0,
            json!({"pointers": ["/$defs/Inner/properties/n/multipleOf"]})
        )
        .number("/calls")
            <= 5.0
    );
}

#[test]
fn a_rejection_that_names_no_cause_is_told_apart_by_a_control_call() {
    for error in [
        Reply::error(400, "Bad request."),
        Reply::error(502, "UPSTREAM_PROVIDER_ERROR"),
    ] {
        shrink(
            &sixty(9, json!({"type": "number"})),
            rejecting("number", error),
            "",
        )
        .0
        .has(0, json!({"pointers": ["/properties/f9"]}));
    }
}

#[test]
fn a_timeout_or_throttling_is_never_a_rejection() {
    let schema = sixty(44, json!({"type": "number"}));
    shrink(&schema, |_| Reply::stall(), "--time-budget 0.2")
        .0
        .has(1, json!({"schema": null, "calls": 1}));
    shrink(&schema, |_| Reply::chat("{}"), "")
        .0
        .has(0, json!({"schema": null, "calls": 1}));
    let picky = rejecting("number", Reply::error(400, "Invalid schema."));
    let busy = move |seen: &Seen| {
        if seen.number % 3 == 1 {
            Reply::error(429, "Slow down").header("retry-after-ms", "1")
        } else {
            picky(seen)
        }
    };
    shrink(&schema, busy, "")
        .0
        .has(0, json!({"pointers": ["/properties/f44"]}));
    shrink(&schema, |_| Reply::error(401, "No"), "")
        .0
        .refused("no verdict on the schema");
}
