//! Fixes, one by one and as properties of random schemas.

use fastrand::Rng;
use schemalab::schema::fix::{self, Fixed, Meaning};
use schemalab::schema::text::{self, Document, Syntax};
use schemalab::schema::{Dialect, Schema, lint, print, sample};
use serde_json::{Value, json};

use crate::lint::{cases, explosive, holding};
use Dialect::{Anthropic, Bedrock, Gemini, OpenAi};

fn parse(text: &str) -> Document {
    Document::parse(text, Syntax::Relaxed).unwrap()
}

fn fix_all(schema: &Value, dialects: &[Dialect]) -> Fixed {
    let text = print::pretty(schema);
    fix::all(&text, &parse(&text), dialects)
}

#[track_caller]
fn check(dialect: Dialect, before: Value, after: Value, meaning: Meaning) {
    let fixed = fix_all(&holding(before), &[dialect]);
    assert_eq!(fixed.value["properties"]["x"], after);
    assert_eq!(
        fixed.changes.iter().map(|change| change.meaning).max(),
        Some(meaning)
    );
}

/// A schema that mixes most of what providers refuse. It may refer to `#/$defs/A` and `#/$defs/B`.
pub fn random_schema(rng: &mut Rng) -> Value {
    let mut root = if rng.u8(..4) == 0 {
        random_part(rng, 3)
    } else {
        random_object(rng, 3)
    };
    root["$defs"] = json!({ "A": random_object(rng, 2), "B": random_object(rng, 1) });
    if rng.u8(..4) == 0 {
        root["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    }
    root
}

fn random_object(rng: &mut Rng, depth: u8) -> Value {
    let names: Vec<&str> = ["a", "b/c", "type", "é"]
        .into_iter()
        .filter(|name| *name == "a" || rng.bool())
        .collect();
    let properties: Value = names
        .iter()
        .map(|name| (*name, random_part(rng, depth - 1)))
        .collect();
    let required: Vec<&str> = names.into_iter().filter(|_| rng.u8(..3) == 0).collect();
    let mut object = json!({ "type": "object", "properties": properties, "required": required });
    if rng.bool() {
        object["additionalProperties"] = false.into();
    }
    object
}

fn random_part(rng: &mut Rng, depth: u8) -> Value {
    let inner = |rng: &mut Rng| random_part(rng, depth - 1);
    match rng.u8(..if depth == 0 { 14 } else { 25 }) {
        0 => json!({ "type": "string", "minLength": rng.u8(..3), "description": "Text" }),
        1 => {
            json!({ "type": "integer", "minimum": rng.i8(-3..3), "exclusiveMaximum": rng.u8(4..40) })
        }
        2 => json!({ "type": ["integer", "null"], "minimum": 0, "maximum": 12, "multipleOf": 3 }),
        3 => json!({ "type": "number", "maximum": 5, "default": 1 }),
        4 => json!({ "type": ["string", "null"], "enum": ["p", "q", null] }),
        5 => json!({ "enum": [1, "one", true] }),
        6 => json!({ "const": rng.u8(..2) }),
        7 => json!({}),
        8 => json!({ "type": "object" }),
        9 => json!({ "type": "string", "format": "uri" }),
        10 => json!({ "$ref": "#/$defs/A" }),
        11 => json!({ "$ref": "#/$defs/B", "description": "Bee" }),
        12 => json!({ "$ref": "#/$defs/B", "required": ["a"] }),
        13 => json!({ "type": "array", "items": { "$ref": "#/$defs/B/properties/a" } }),
        14 => {
            json!({ "type": "array", "items": inner(rng), "maxItems": 2, "uniqueItems": rng.bool() })
        }
        15 => json!({ "type": "object", "additionalProperties": inner(rng) }),
        16 => json!({ "anyOf": [inner(rng), inner(rng)] }),
        17 => json!({ "oneOf": [inner(rng), inner(rng)] }),
        18 => json!({ "allOf": [random_object(rng, depth), random_object(rng, depth)] }),
        19 => json!({ "allOf": [inner(rng), inner(rng)] }),
        20 => json!({ "type": "object", "anyOf": [random_object(rng, depth), inner(rng)] }),
        21 => json!({ "type": "array", "prefixItems": [inner(rng), inner(rng)] }),
        22 => json!({ "type": ["object", "string"], "patternProperties": { "^k": inner(rng) } }),
        _ => random_object(rng, depth),
    }
}

fn samples(schema: &Schema) -> impl Iterator<Item = Value> {
    (0..4).map_while(|seed| sample::generate(schema, seed))
}

const SEEDS: u64 = 60;

#[test]
fn fixes_settle_after_one_pass() {
    let targets: [&[Dialect]; 6] = [
        &[OpenAi],
        &[Anthropic],
        &[Bedrock],
        &[Gemini],
        &[OpenAi, Anthropic],
        &Dialect::ALL,
    ];
    for seed in 0..SEEDS {
        let schema = random_schema(&mut Rng::with_seed(seed));
        let dialects = targets[seed as usize % targets.len()];
        let fixed = fix_all(&schema, dialects);
        assert!(
            fixed.remaining.is_empty(),
            "seed {seed}: {schema}\n{:?}",
            fixed.remaining
        );
        assert_eq!(
            text::parse_value(&fixed.text).unwrap(),
            fixed.value,
            "seed {seed}"
        );
        let again = fix::all(&fixed.text, &parse(&fixed.text), dialects);
        assert_eq!(
            (again.changes, again.text),
            (Vec::new(), fixed.text),
            "seed {seed}"
        );
    }
}

#[test]
fn keeps_the_meaning_is_true() {
    let mut compared = 0;
    for seed in 0..SEEDS {
        let before = Schema::new(random_schema(&mut Rng::with_seed(seed)));
        let (text, document) = (before.compact(), parse(before.compact()));
        let known: Vec<Value> = samples(&before).collect();
        let mut findings = lint::check(before.value(), &[OpenAi, Anthropic, Gemini]).findings;
        findings.retain(|finding| {
            finding
                .fix
                .as_ref()
                .is_some_and(|offer| offer.meaning == Meaning::Keeps)
        });
        findings.dedup_by(|a, b| a.fix == b.fix);
        for finding in findings.iter().filter(|_| !known.is_empty()) {
            let after = Schema::new(fix::one(text, &document, finding).value);
            for value in samples(&after).chain(known.clone()) {
                assert_eq!(
                    before.accepts(&value),
                    after.accepts(&value),
                    "seed {seed}: {finding:?}\n{before:?}\n{after:?}\n{value}"
                );
                compared += 1;
            }
        }
    }
    assert!(compared > 500, "{compared}");
}

#[test]
fn every_labelled_case_can_be_fixed() {
    // Only the author knows what a reference that leads nowhere stood for.
    let is_fixable = |case: &Value| {
        !["dangling-ref", "external-ref"]
            .iter()
            .any(|kind| case["id"].as_str().unwrap().contains(kind))
    };
    for case in cases().into_iter().filter(is_fixable) {
        let fixed = fix_all(
            &case["schema"],
            &[case["dialect"].as_str().unwrap().parse().unwrap()],
        );
        assert!(
            fixed.remaining.is_empty(),
            "{}: {:?}",
            case["id"],
            fixed.remaining
        );
        assert_eq!(
            fixed.changes.is_empty(),
            case["verdict"] == "accepted",
            "{}: {:?}",
            case["id"],
            fixed.changes
        );
    }
}

#[test]
fn each_fix_prefers_to_keep_the_meaning() {
    use Meaning::{Keeps, Loosens, Reshapes};
    let string = json!({ "type": "string" });
    let range = json!({ "type": "integer", "minimum": 1, "maximum": 3 });
    check(
        Anthropic,
        range,
        json!({ "type": "integer", "enum": [1, 2, 3] }),
        Keeps,
    );
    check(
        Gemini,
        json!({ "const": "v2" }),
        json!({ "enum": ["v2"] }),
        Keeps,
    );
    check(
        OpenAi,
        json!({ "oneOf": [string, { "type": "null" }] }),
        json!({ "anyOf": [string, { "type": "null" }] }),
        Keeps,
    );
    check(
        OpenAi,
        json!({ "allOf": [string, { "minLength": 2 }] }),
        json!({ "type": "string", "minLength": 2 }),
        Keeps,
    );
    let long = json!({ "type": "string", "description": "Title", "maxLength": 60 });
    check(
        Bedrock,
        long,
        json!({ "type": "string", "description": "Title (maxLength: 60)" }),
        Loosens,
    );
    let text = json!({ "type": "string", "description": "(an object written as JSON text)" });
    check(OpenAi, json!({ "type": "object" }), text, Reshapes);
}

#[test]
fn an_optional_field_becomes_nullable_unless_it_has_a_default() {
    let schema = json!({ "type": "object", "properties": { "a": { "type": "string" }, "b": { "type": "integer", "default": 1 } } });
    let fixed = fix_all(&schema, &[OpenAi]).value;
    assert_eq!(fixed["required"], json!(["a", "b"]));
    assert_eq!(
        fixed["properties"],
        json!({ "a": { "type": ["string", "null"] }, "b": { "type": "integer", "default": 1 } })
    );
}

#[test]
fn comments_layout_and_order_survive() {
    let before = "// Orders\n{\n\t\"properties\": {\n\t\t\"z\": {\"type\": \"integer\", \"minimum\": 1, \"maximum\": 2}, // stars\n\t\t/* first */ \"a\": {\"type\": \"number\", \"default\": 1.50}\n\t},\n\t\"type\": \"object\"\n}\n";
    let after = "// Orders\n{\n\t\"properties\": {\n\t\t\"z\": {\"type\": \"integer\", \"enum\": [1, 2]}, // stars\n\t\t/* first */ \"a\": {\"type\": \"number\", \"default\": 1.50}\n\t},\n\t\"type\": \"object\",\n\t\"additionalProperties\": false\n}\n";
    assert_eq!(fix::all(before, &parse(before), &[Anthropic]).text, after);
}

#[test]
fn one_fix_leaves_the_other_findings() {
    let text =
        r#"{"type": "object", "properties": {"a": {"type": "string", "maxLength": 3,}}} // end"#;
    let document = parse(text);
    let findings = lint::check_document(&document, &[Anthropic]).findings;
    let fixed = |code| {
        fix::one(
            text,
            &document,
            findings
                .iter()
                .find(|finding| finding.code.id() == code)
                .unwrap(),
        )
    };
    assert_eq!(
        fixed("open-object")
            .remaining
            .iter()
            .map(|finding| finding.code.id())
            .collect::<Vec<_>>(),
        ["unsupported-keyword"]
    );
    assert_eq!(
        fixed("relaxed-json").text,
        r#"{"type": "object", "properties": {"a": {"type": "string", "maxLength": 3}}}"#
    );
}

#[test]
fn recursion_is_unrolled_to_the_stated_depth() {
    let list = json!({ "type": "object", "properties": { "n": { "type": "integer" }, "next": { "$ref": "#" } } });
    let unrolled = Schema::new(fix_all(&list, &[Anthropic]).value);
    let nested = |depth| (1..depth).fold(json!({ "n": 1 }), |next, _| json!({ "next": next }));
    assert!(unrolled.accepts(&nested(fix::UNROLL_DEPTH)));
    assert!(!unrolled.accepts(&nested(fix::UNROLL_DEPTH + 1)));
}

#[test]
fn a_new_reference_resolves_below_an_inner_id() {
    let list = |items| json!({ "type": "array", "items": items });
    let mut schema = holding((0..12).fold(json!({ "type": "string" }), |items, _| list(items)));
    schema["properties"]["x"]["$id"] = "https://example.com/lists".into();
    let fixed = Schema::new(fix_all(&schema, &[OpenAi]).value);
    assert!(fixed.value()["$defs"].is_object() && fixed.accepts(&json!({ "x": [[]] })));
}

#[test]
fn an_adapted_answer_maps_back() {
    let item = json!({ "type": "object", "properties": {
        "stock": { "type": "object", "additionalProperties": { "$ref": "#/$defs/Any" } },
        "note": { "type": "string" },
        "seen": { "type": ["string", "null"] },
    } });
    let original = Schema::new(
        json!({ "type": "array", "items": { "anyOf": [{ "type": "integer" }, item] }, "$defs": { "Any": {} } }),
    );
    let adapted = fix::adapt(&original, &[OpenAi]);
    let answer = json!({ "value": [3, { "stock": [{ "key": "a", "value": "[1]" }], "note": null, "seen": null }] });
    assert!(adapted.schema.accepts(&answer) && !original.accepts(&answer));
    assert_eq!(
        adapted.restore(&answer).value,
        json!([3, { "stock": { "a": [1] }, "seen": null }])
    );
    assert_eq!(adapted.restore(&json!("unexpected")).value, "unexpected");
}

#[test]
fn restored_answers_fit_the_original_unless_a_change_loosened_it() {
    let mut restored = 0;
    for seed in 0..SEEDS * 4 {
        let original = Schema::new(random_schema(&mut Rng::with_seed(seed)));
        let adapted = fix::adapt(&original, &[OpenAi]);
        if adapted
            .changes
            .iter()
            .all(|change| change.meaning != Meaning::Loosens)
        {
            for answer in samples(&adapted.schema) {
                assert!(
                    original.accepts(&adapted.restore(&answer).value),
                    "seed {seed}: {original:?}\n{:?}\n{answer}",
                    adapted.schema
                );
                restored += 1;
            }
        }
    }
    assert!(restored > 30, "{restored}");
}

#[test]
fn references_that_double_or_loop_are_not_expanded() {
    for schema in explosive() {
        let fixed = fix_all(&schema, &[OpenAi, Anthropic]);
        assert!(fixed.value.to_string().len() < 1_000_000);
        assert_eq!(text::parse_value(&fixed.text).unwrap(), fixed.value);
    }
}
