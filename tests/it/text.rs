//! Parsing with spans, formatting, and weighing JSON text.

use schemalab::schema::text::{self, Document, Position, Syntax};
use schemalab::schema::{print, tokens, weight};
use serde_json::json;

#[test]
fn strict_syntax_takes_only_json() {
    for relaxed in ["[1,]", "{} // note", "/* note */ 1"] {
        assert!(
            Document::parse(relaxed, Syntax::Strict).is_err(),
            "{relaxed}"
        );
        assert!(
            Document::parse(relaxed, Syntax::Relaxed)
                .unwrap()
                .relaxed_at
                .is_some(),
            "{relaxed}"
        );
    }
    for broken in [
        "",
        "{a: 1}",
        "['a']",
        "[1 2]",
        "NaN",
        "1e999",
        "01",
        "{} {}",
        "\"\\ud800\"",
    ] {
        assert!(text::parse_value(broken).is_err(), "{broken}");
    }
}

#[test]
fn strict_syntax_agrees_with_serde_on_awkward_characters() {
    for sample in [
        "\"a\nb\"",
        "\"a\tb\"",
        "\"\u{1}\"",
        "\u{a0}1",
        "[1,\u{c}2]",
        "\u{feff}1",
        "\"\u{2028}\"",
        "-",
        "1.",
        "\"\\/\"",
    ] {
        let expected = sample.parse::<serde_json::Value>().ok();
        assert_eq!(
            Document::parse(sample, Syntax::Strict)
                .ok()
                .map(|document| document.value),
            expected,
            "{sample:?}"
        );
    }
}

#[test]
fn an_error_is_placed_by_characters() {
    assert_eq!(
        text::parse_value("{\n \"é日\": ?}").unwrap_err().at,
        Position { line: 2, column: 8 }
    );
}

#[test]
fn nesting_stops_at_the_limit() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(text::parse_value(&nested(text::MAX_DEPTH)).is_ok());
    for depth in [text::MAX_DEPTH + 1, 100_000] {
        assert!(
            text::parse_value(&nested(depth))
                .unwrap_err()
                .fault
                .to_string()
                .contains("128")
        );
    }
}

#[test]
fn pointers_and_offsets_map_both_ways() {
    let text = r#"{"a/b": [10, {"é": true}]}"#;
    let document = Document::parse(text, Syntax::Strict).unwrap();
    assert_eq!(&text[document.whole_span("/a~1b/1/é")], r#""é": true"#);
    assert_eq!(document.pointer_at(text.find("true").unwrap()), "/a~1b/1/é");
}

#[test]
fn formatting_keeps_comments_and_digits() {
    let formatted = print::format("{\"a\":1.50, // price\n\"b\":{\"c\":[1,2]}}", "  ");
    assert_eq!(
        formatted,
        "{\n  \"a\": 1.50, // price\n  \"b\": {\n    \"c\": [1, 2]\n  }\n}"
    );
    assert_eq!(print::format(&formatted, "  "), formatted);
}

#[test]
fn weight_goes_to_the_field_that_holds_the_words() {
    let words = "Where the parcel goes, with the street, the town and the postal code. ".repeat(3);
    let schema = json!({ "properties": { "customer": { "properties": { "address": { "description": words } } } } });
    let weight = weight::measure(&schema);
    assert_eq!(
        (&*weight.rows[0].label, weight.rows[0].description),
        ("customer.address", tokens::estimate(&words))
    );
    assert_eq!(
        weight.rows.iter().map(|row| row.own).sum::<u64>(),
        weight.total
    );
}
