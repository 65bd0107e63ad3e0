//! Verdicts on model answers. The cases in `answers.jsonl` are model-labelled.

use schemalab::judge::Standard;
use schemalab::judge::rules::Rules;
use schemalab::run::Verdict;
use schemalab::schema::Schema;
use serde_json::{Value, json};

use crate::support::{Reply, Sandbox, Server, body, json_lines};

#[test]
fn every_labelled_answer_gets_its_verdict_and_its_reason() {
    let reasons = [
        ("markdown-fence", "fenced"),
        ("fence-with-lead-in", "fenced"),
        ("trailing-prose", "followed by prose"),
        ("two-documents", "more than one"),
        ("empty-content", "empty"),
        ("endless-whitespace", "Whitespace ran away"),
        ("cut-mid-string", "longer than the output limit"),
        ("refusal-null-content", "not something I can help with"),
        ("duplicate-key-both-allowed", "its last value counts"),
        ("integer-beyond-64-bits", "123456789012345678901234567"),
    ];
    let sandbox = Sandbox::new();
    for case in json_lines(include_str!("../cases/answers.jsonl")) {
        let mut reply = Reply::chat_body("", case["finish_reason"].as_str().unwrap());
        reply["choices"][0]["message"] =
            json!({"content": case["content"], "refusal": case["refusal"]});
        let ran = sandbox.send(
            &body(case["schema"].clone()),
            &Server::always(Reply::json(200, &reply)),
            "openai",
            "",
        );
        ran.has(
            (case["outcome"] != "valid").into(),
            json!({"verdict": case["outcome"]}),
        );
        for (_, words) in reasons.iter().filter(|reason| case["id"] == reason.0) {
            assert!(ran.out.contains(words), "{}", ran.out);
        }
    }
}

#[test]
fn truncation_says_whether_digits_or_reasoning_used_the_limit() {
    let sandbox = Sandbox::new();
    for (content, reasoning, words) in [
        (format!("{{\"id\":{}", "0".repeat(50)), 0, "Digits ran away"),
        (String::new(), 20, "Reasoning used 20"),
    ] {
        let mut reply = Reply::chat_body(&content, "length");
        reply["usage"]["completion_tokens_details"] = json!({"reasoning_tokens": reasoning});
        let ran = sandbox.send(
            &body(json!({})),
            &Server::always(Reply::json(200, &reply)),
            "openai",
            "",
        );
        assert!(
            ran.json["explanation"].as_str().unwrap().starts_with(words),
            "{}",
            ran.out
        );
    }
}

fn verdict(schema: Value, answer: &str) -> Verdict {
    let (schema, rules) = (Schema::new(schema), Rules::default());
    Standard::new(Some(&schema), &rules, None, &|| false)
        .judge(answer)
        .verdict
}

#[test]
fn only_strict_json_parses() {
    for answer in [
        "{\"a\":1,}",
        "{'a':1}",
        "{\"a\":NaN}",
        "{\"a\":01}",
        "// c\n{}",
        "{\"a\":\"line\nbreak\"}",
    ] {
        assert_eq!(verdict(json!({}), answer), Verdict::Malformed, "{answer}");
    }
}

#[test]
fn what_cannot_be_checked_is_never_valid() {
    let slow = json!({"type": "string", "pattern": "^(a+)+\\1(?=b)$"});
    let many = format!("\"{}\"", "a".repeat(60));
    for (schema, answer) in [
        (json!({"type": "strnig"}), "1"),
        (json!({"$ref": "http://127.0.0.1:9/remote.json"}), "1"),
        (json!({"$ref": "#"}), "1"),
        (slow.clone(), &many),
        (json!({"anyOf": [slow, {"type": "null"}]}), &many),
    ] {
        assert_eq!(
            verdict(schema.clone(), answer),
            Verdict::Unchecked,
            "{schema}"
        );
    }
}

#[test]
fn validation_follows_the_draft_and_asserts_formats() {
    assert_eq!(
        verdict(json!({"format": "date"}), "\"tomorrow\""),
        Verdict::Invalid
    );
    let draft4 = json!({"$schema": "http://json-schema.org/draft-04/schema#", "maximum": 3, "exclusiveMaximum": true});
    assert_eq!(
        [verdict(draft4.clone(), "2"), verdict(draft4, "3")],
        [Verdict::Valid, Verdict::Invalid]
    );
}
