//! Lint against the model-labelled cases, and one check for each kind of fault beyond them.

use schemalab::schema::lint::{self, Effect, Finding};
use schemalab::schema::text::{Document, Syntax};
use schemalab::schema::{Dialect, pointer};
use serde_json::{Value, json};

use Dialect::{Anthropic, Bedrock, Gemini, Local, OpenAi};

pub fn cases() -> Vec<Value> {
    include_str!("../cases/lint.jsonl")
        .lines()
        .map(|line| line.parse().unwrap())
        .collect()
}

/// A closed object whose one required field is `x`.
pub fn holding(field: Value) -> Value {
    json!({ "type": "object", "properties": { "x": field }, "required": ["x"], "additionalProperties": false })
}

/// Forty definitions, each of which uses the next twice in the way that `level` writes it.
pub fn doubling(level: impl Fn(Value) -> Value) -> Value {
    let mut schema = holding(json!({ "$ref": "#/$defs/d0" }));
    for index in 0..40 {
        schema["$defs"][format!("d{index}")] =
            level(json!({ "$ref": format!("#/$defs/d{}", index + 1) }));
    }
    schema["$defs"]["d40"] = json!({ "type": "string" });
    schema
}

/// Schemas that stall or overflow anything that expands references.
pub fn explosive() -> Vec<Value> {
    let pair = |a: Value, b: Value| json!({ "type": "object", "properties": { "a": a, "b": b }, "required": ["a", "b"] });
    let mut looped = doubling(|next| pair(next.clone(), next));
    looped["$defs"]["d40"] = json!({ "$ref": "#/$defs/d0" });
    let mut chain = holding(json!({ "$ref": "#/$defs/d0" }));
    for index in 0..3000 {
        chain["$defs"][format!("d{index}")] =
            json!({ "type": "array", "items": { "$ref": format!("#/$defs/d{}", index + 1) } });
    }
    chain["$defs"]["d3000"] = json!({ "type": "string" });
    vec![
        doubling(|next| pair(next.clone(), next)),
        doubling(|next| json!({ "allOf": [next, next] })),
        doubling(|next| json!({ "anyOf": [next, next] })),
        doubling(|next| json!({ "type": "string", "oneOf": [next, next] })),
        doubling(|next| {
            pair(
                json!({ "allOf": [next, { "title": "a" }] }),
                json!({ "allOf": [next, { "minLength": 1 }] }),
            )
        }),
        doubling(|next| {
            pair(
                json!({ "$ref": next["$ref"], "minProperties": 1 }),
                json!({ "$ref": next["$ref"], "maxProperties": 5 }),
            )
        }),
        looped,
        chain,
        json!({ "$ref": "#" }),
    ]
}

fn findings(schema: &Value, dialect: Dialect) -> Vec<Finding> {
    lint::check(schema, &[dialect]).findings
}

#[track_caller]
fn expect(schema: Value, dialect: Dialect, effect: Effect, code: &str, pointer: &str) {
    let found = findings(&schema, dialect);
    assert!(
        found
            .iter()
            .any(|f| (f.effect, f.code.id(), &*f.pointer) == (effect, code, pointer)),
        "{found:#?}"
    );
}

#[test]
fn every_labelled_case_gets_its_verdict() {
    for case in cases() {
        let found = findings(
            &case["schema"],
            case["dialect"].as_str().unwrap().parse().unwrap(),
        );
        let worst = found
            .iter()
            .map(|finding| finding.effect)
            .min()
            .filter(|effect| *effect != Effect::Note);
        assert_eq!(
            worst.map_or("accepted", Effect::id),
            case["verdict"],
            "{}: {found:#?}",
            case["id"]
        );
        let wanted = case["pointer"].as_str().unwrap();
        let located = |f: &Finding| {
            Some(f.effect) == worst
                && (pointer::is_within(&f.pointer, wanted)
                    || pointer::is_within(wanted, &f.pointer))
        };
        assert!(
            worst.is_none() || found.iter().any(located),
            "{}: {found:#?}",
            case["id"]
        );
    }
}

#[test]
fn an_unsure_rule_says_so_and_names_its_source() {
    let schema =
        holding(json!({ "type": "array", "items": { "type": "string" }, "uniqueItems": true }));
    let [finding] = &findings(&schema, Bedrock)[..] else {
        panic!("one finding")
    };
    assert_eq!(finding.message, "Bedrock is likely to reject uniqueItems.");
    assert!(finding.source.unwrap().url.contains("aws.amazon.com"));
    let schema = holding(json!({ "type": "string", "pattern": "^a$" }));
    expect(
        schema,
        Bedrock,
        Effect::Note,
        "unsupported-keyword",
        "/properties/x/pattern",
    );
}

#[test]
fn a_plain_mistake_is_one_finding_for_all_dialects() {
    let mistakes = [
        (
            json!({ "type": "strng" }),
            "invalid-schema",
            "/properties/x/type",
        ),
        (
            json!({ "type": "string", "required": true }),
            "invalid-schema",
            "/properties/x/required",
        ),
        (
            json!({ "type": "string", "maxLenght": 3 }),
            "misspelt-keyword",
            "/properties/x/maxLenght",
        ),
        (
            json!({ "type": "string", "pattern": "(" }),
            "invalid-pattern",
            "/properties/x/pattern",
        ),
        (
            json!({ "$ref": "#/$defs/Gone" }),
            "dangling-ref",
            "/properties/x/$ref",
        ),
        (
            json!({ "$ref": "#/properties/x" }),
            "ref-loop",
            "/properties/x/$ref",
        ),
        (
            json!({ "type": "integer", "enum": (0..200).collect::<Vec<_>>() }),
            "wide-enum",
            "/properties/x/enum",
        ),
    ];
    for (field, code, pointer) in mistakes {
        let mut found = lint::check(&holding(field), &Dialect::ALL).findings;
        found.retain(|finding| finding.code.id() == code);
        assert_eq!(found.len(), 1, "{code}");
        assert_eq!(
            (&*found[0].pointer, &found[0].dialects[..]),
            (pointer, &Dialect::ALL[..])
        );
    }
    let schema = json!({ "type": "object", "properties": { "name": { "type": "string" } }, "required": ["nmae"] });
    expect(
        schema.clone(),
        OpenAi,
        Effect::Rejected,
        "undeclared-required",
        "/required/0",
    );
    expect(
        schema,
        Gemini,
        Effect::Note,
        "undeclared-required",
        "/required/0",
    );
}

#[test]
fn the_text_adds_spans_and_its_own_findings() {
    let text = "{ // é\n \"type\": \"string\", \"type\": \"integer\", \"maximum\": 123456789012345678901234 }";
    let report = lint::check_document(
        &Document::parse(text, Syntax::Relaxed).unwrap(),
        &[Anthropic],
    );
    let seen: Vec<_> = report
        .findings
        .iter()
        .map(|finding| (finding.code.id(), &text[finding.span.clone()]))
        .collect();
    let wanted = [
        ("root-not-object", "{"),
        ("relaxed-json", "// é"),
        ("repeated-key", "\"type\""),
        ("unsupported-keyword", "\"maximum\""),
        ("rounded-number", "123456789012345678901234"),
    ];
    assert_eq!(seen, wanted);
}

#[test]
fn a_cycle_is_reported_at_every_ref_on_it() {
    let mut schema = holding(json!({ "$ref": "#/$defs/A" }));
    schema["$defs"] = json!({ "A": holding(json!({ "$ref": "#/$defs/B" })), "B": holding(json!({ "$ref": "#/$defs/A" })) });
    let pointers: Vec<_> = findings(&schema, Anthropic)
        .into_iter()
        .map(|finding| finding.pointer)
        .collect();
    assert_eq!(
        pointers,
        ["/$defs/A/properties/x/$ref", "/$defs/B/properties/x/$ref"]
    );
}

#[test]
fn limits_are_gauged_and_hold_exactly() {
    for (levels, findings) in [(10, 0), (11, 1)] {
        let schema = (0..levels).fold(json!({ "type": "string" }), |inner, _| holding(inner));
        let report = lint::check(&schema, &[OpenAi]);
        let gauge = report
            .gauges
            .iter()
            .find(|gauge| gauge.name == "levels of nesting")
            .unwrap();
        assert_eq!((gauge.used, gauge.limit), (levels, 10));
        assert_eq!(
            report
                .findings
                .iter()
                .filter(|finding| finding.effect == Effect::Rejected)
                .count(),
            findings
        );
    }
    let long: Vec<_> = (0..251).map(|index| format!("{index:060}")).collect();
    expect(
        holding(json!({ "type": "string", "enum": long })),
        OpenAi,
        Effect::Rejected,
        "limit",
        "/properties/x/enum",
    );
}

#[test]
fn pattern_features_are_read_past_escapes_and_classes() {
    let with = |pattern: &str| holding(json!({ "type": "string", "pattern": pattern }));
    for harmless in [r"^\(?=a$", r"^[(?=\b]$", r"^a\\b$", r"^(?<year>\d{4})$"] {
        assert!(
            findings(&with(harmless), Anthropic).is_empty(),
            "{harmless}"
        );
    }
    expect(
        with(r"(a)\1"),
        Anthropic,
        Effect::Rejected,
        "backreference",
        "/properties/x/pattern",
    );
    expect(
        with(r"\bword"),
        Anthropic,
        Effect::Rejected,
        "word-boundary",
        "/properties/x/pattern",
    );
}

#[test]
fn an_optional_field_before_a_required_one_loses_its_place() {
    let mut schema = holding(json!({ "type": "string" }));
    schema["properties"] = json!({ "reason": { "type": "string" }, "x": { "type": "string" } });
    expect(
        schema,
        Anthropic,
        Effect::Note,
        "key-order",
        "/properties/reason",
    );
}

#[test]
fn the_local_grammar_is_compiled_and_its_refusals_located() {
    let refused = [
        (
            json!({ "type": "array", "uniqueItems": true }),
            "uniqueItems",
        ),
        (json!({ "type": "string", "format": "colour" }), "format"),
        (
            json!({ "type": "string", "minLength": 1, "pattern": "^(?!a)b$" }),
            "pattern",
        ),
        (
            json!({ "oneOf": [{ "type": "string" }, { "minLength": 2 }] }),
            "oneOf",
        ),
    ];
    for (field, keyword) in refused {
        expect(
            holding(field),
            Local,
            Effect::Rejected,
            "grammar",
            &format!("/properties/x/{keyword}"),
        );
    }
    for fine in [
        json!(true),
        holding(json!({ "oneOf": [{ "type": "string" }, { "type": "null" }] })),
    ] {
        assert!(findings(&fine, Local).is_empty());
    }
    expect(json!(false), Local, Effect::Rejected, "grammar", "");
}

#[test]
fn references_that_double_or_loop_cost_no_more_than_their_text() {
    for schema in explosive() {
        let report = lint::check(&schema, &Dialect::ALL);
        assert!(report.findings.len() < schema.to_string().len(), "{schema}");
    }
}

#[test]
fn dialect_names_take_any_letter_case() {
    assert_eq!("OpenAI".parse(), Ok(OpenAi));
    assert_eq!(json!(OpenAi), "openai");
    assert!(
        "claude"
            .parse::<Dialect>()
            .unwrap_err()
            .to_string()
            .contains("gemini, local, groq")
    );
}
