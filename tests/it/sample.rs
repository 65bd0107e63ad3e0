//! Sample values fit their schema, vary with the seed and give up where nothing fits.

use std::collections::HashSet;

use schemalab::schema::{Schema, sample};
use serde_json::json;

use crate::lint::{explosive, holding};

#[test]
fn each_kind_of_constraint_is_met() {
    let mut fields = vec![
        json!({ "type": "string", "pattern": "^[A-Z]{2}-\\d{3,5}(x|y)?$" }),
        json!({ "type": "string", "pattern": "^(?!admin)[a-z]+$", "minLength": 12 }),
        json!({ "type": "string", "minLength": 70, "maxLength": 72 }),
        json!({ "type": "integer", "minimum": 1000, "exclusiveMaximum": 1100, "multipleOf": 7 }),
        json!({ "type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 0.001 }),
        json!({ "type": "number", "maximum": -500, "multipleOf": 0.25 }),
        json!({ "type": "array", "items": { "enum": [1, 2, 3] }, "minItems": 3, "uniqueItems": true }),
        json!({ "type": "array", "prefixItems": [{ "type": "null" }, { "const": 4 }], "items": false, "minItems": 2 }),
        json!({ "type": "object", "patternProperties": { "^k\\d$": { "type": "boolean" } }, "additionalProperties": false, "minProperties": 1 }),
        json!({ "allOf": [{ "type": "number", "minimum": 3 }, { "type": "integer", "maximum": 3 }] }),
        json!({ "oneOf": [{ "$ref": "#" }, { "type": "array", "items": { "$ref": "#" } }] }),
    ];
    fields.extend(
        schemalab::schema::keywords::FORMATS
            .map(|format| json!({ "type": "string", "format": format })),
    );
    for field in fields {
        let schema = Schema::new(holding(field));
        for seed in 0..10 {
            assert!(
                sample::generate(&schema, seed).is_some_and(|value| schema.accepts(&value)),
                "{schema:?} {seed}"
            );
        }
    }
}

#[test]
fn the_seed_decides_the_value() {
    let schema = Schema::new(holding(json!({ "type": "integer" })));
    assert_eq!(sample::generate(&schema, 7), sample::generate(&schema, 7));
    assert!(
        (0..20)
            .map(|seed| sample::generate(&schema, seed))
            .collect::<HashSet<_>>()
            .len()
            > 8
    );
}

#[test]
fn it_gives_up_on_what_has_no_small_value() {
    let hopeless = [
        json!(false),
        holding(json!({ "$ref": "#" })),
        json!({ "type": "string", "minLength": 4_000_000_000_u64 }),
        json!({ "type": "array", "minItems": 4_000_000_000_u64 }),
        json!({ "type": "string", "pattern": "^(a{1000}){1000}$" }),
        explosive().remove(0),
    ];
    for schema in hopeless {
        assert_eq!(sample::generate(&Schema::new(schema), 1), None);
    }
}
