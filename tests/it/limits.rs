//! Answers and rules that could cost without bound.

use serde_json::{Value, json};

use crate::support::{ANSWER, Ran, Reply, Sandbox, Server, body, object, wait_until, weather};

#[test]
fn a_wrong_answer_to_a_recursive_union_is_explained_at_any_depth() {
    let sandbox = Sandbox::new();
    let told_apart = ["neg", "abs", "sin"].map(|op| json!({"const": op}));
    let alike = [1, 2, 3].map(|length| json!({"type": "string", "minLength": length}));
    for ops in [told_apart, alike] {
        let mut branches = vec![json!({"type": "number"})];
        branches.extend(ops.map(|op| object(json!({"op": op, "arg": {"$ref": "#/$defs/e"}}))));
        sandbox.write(
            "e.schema.json",
            json!({"$defs": {"e": {"anyOf": branches}}, "$ref": "#/$defs/e"}).to_string(),
        );
        for depth in [12, 60] {
            let answer = (0..depth).fold(json!("bad"), |arg, _| json!({"op": "neg", "arg": arg}));
            sandbox.write("answer.json", answer.to_string());
            let ran = sandbox.json("validate e.schema.json answer.json");
            assert!(ran.has(1, json!({"verdict": "invalid"})).out.len() < 50_000);
        }
    }
}

#[test]
fn the_violations_listed_are_capped() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.schema.json",
        json!({"type": "array", "items": {"type": "string"}}).to_string(),
    );
    sandbox.write("answer.json", Value::from(vec![1; 200_000]).to_string());
    let ran = sandbox.json("validate s.schema.json answer.json");
    assert_eq!(
        ran.has(1, json!({"verdict": "invalid"})).json["problems"]
            .as_array()
            .unwrap()
            .len(),
        100
    );
}

/// A rule that would take hours, and a server whose answer sets it off.
fn with_a_slow_rule() -> (Sandbox, Server) {
    let sandbox = Sandbox::new();
    sandbox.write(
        "weather.schema.json",
        object(json!({"a": {"type": "array"}})).to_string(),
    );
    sandbox.lab(json!({"rules": [{"expression": "answer.a.all(x, answer.a.all(y, answer.a.all(z, x + y + z >= 0)))"}]}));
    let answer = json!({"a": (0..6000).collect::<Vec<_>>()});
    (sandbox, Server::always(Reply::chat(&answer.to_string())))
}

#[test]
fn a_slow_rule_ends_with_the_time_budget() {
    let (sandbox, server) = with_a_slow_rule();
    sandbox
        .on(&server, "send", "--prompt hi --time-budget 1")
        .has(1, json!({"verdict": "unchecked"}));
}

#[cfg(unix)]
#[test]
fn a_slow_rule_can_be_interrupted() {
    let (sandbox, server) = with_a_slow_rule();
    let line = format!(
        "send weather.schema.json --prompt hi --json --time-budget 3600 {}",
        server.flags("openai")
    );
    let mut child = sandbox
        .command(&line)
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    wait_until("the call is made", || !server.seen().is_empty());
    std::thread::sleep(std::time::Duration::from_millis(300));
    std::process::Command::new("kill")
        .args(["-INT", &child.id().to_string()])
        .status()
        .unwrap();
    wait_until("it ends", || child.try_wait().unwrap().is_some());
    assert_eq!(Ran::from(child.wait_with_output().unwrap()).code, 1);
}

#[test]
fn a_streams_limit_counts_its_answer_and_not_its_framing() {
    let event = |delta: Value, finish: Value| {
        let choice = json!({"index": 0, "delta": delta, "finish_reason": finish});
        format!(
            "data: {}\n\n",
            json!({"id": "x".repeat(4000), "choices": [choice]})
        )
        .into_bytes()
    };
    let mut pieces = vec![event(json!({"content": " "}), Value::Null); 9000];
    pieces.push(event(json!({"content": ANSWER}), "stop".into()));
    pieces.push(b"data: [DONE]\n\n".into());
    let server = Server::always(Reply::new(200, "text/event-stream", pieces));
    Sandbox::new()
        .send(&body(weather()), &server, "openai", "--stream")
        .has(0, json!({"verdict": "valid"}));
}
