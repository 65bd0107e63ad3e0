//! The text of exported code. `.ci/check_exports.py` runs it.

use schemalab::schema::export::{self, Language};
use serde_json::{Value, json};

use crate::lint::{explosive, holding};

fn lost(field: Value, language: Language) -> Vec<String> {
    let code = export::code(&holding(field), "form", language, Vec::new());
    assert!(code.lost.iter().all(|lost| {
        code.text
            .contains(&format!("{} at {}", lost.keyword, lost.pointer))
    }));
    let in_the_field = code
        .lost
        .into_iter()
        .filter(|lost| !lost.pointer.is_empty());
    in_the_field.map(|lost| lost.keyword).collect()
}

#[test]
fn each_language_writes_the_same_model() {
    let schema = json!({
        "type": "object",
        "properties": { "class": { "enum": ["a", "b"] }, "next": { "$ref": "#" } },
        "required": ["class"],
        "additionalProperties": false,
    });
    let text = |language| export::code(&schema, "linked list", language, Vec::new()).text;
    assert!(text(Language::TypeScript).ends_with(
        "\nexport interface LinkedList {\n  class: \"a\" | \"b\";\n  next?: LinkedList;\n}\n"
    ));
    assert!(text(Language::Zod).contains("next: z.lazy((): z.ZodType => LinkedList).optional(),"));
    assert!(
        text(Language::Pydantic).contains("class_: Literal[\"a\", \"b\"] = Field(alias=\"class\")")
    );
}

#[test]
fn lost_constraints_are_named() {
    let list = json!({ "type": "array", "items": { "type": "integer", "minimum": 1 }, "uniqueItems": true });
    assert_eq!(lost(list.clone(), Language::Zod), ["type", "uniqueItems"]);
    assert_eq!(
        lost(list, Language::TypeScript),
        ["type", "minimum", "uniqueItems"]
    );
    assert_eq!(
        lost(
            json!({ "oneOf": [{ "type": "number" }, { "type": "integer" }] }),
            Language::Pydantic
        ),
        ["oneOf"]
    );
    assert_eq!(
        lost(
            json!({ "allOf": [{ "pattern": "a" }, { "pattern": "b" }] }),
            Language::Zod
        ),
        ["allOf", "type"]
    );
    assert!(
        lost(
            json!({ "allOf": [{ "type": "string" }, { "maxLength": 3 }] }),
            Language::Zod
        )
        .is_empty()
    );
}

#[test]
fn text_from_the_schema_stays_text() {
    let schema =
        json!({ "properties": { "a\nboom()": { "description": "*/\nboom()", "not": {} } } });
    for language in [Language::Pydantic, Language::Zod, Language::TypeScript] {
        let text = export::code(&schema, "x\nboom()", language, Vec::new()).text;
        assert!(
            !text.contains("\nboom") && !text.contains("*/ boom"),
            "{text}"
        );
    }
}

#[test]
fn references_that_double_or_loop_are_not_expanded() {
    for schema in explosive() {
        assert!(
            export::code(&schema, "big", Language::Zod, Vec::new())
                .text
                .len()
                < 1_000_000
        );
    }
}
