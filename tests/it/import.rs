//! Recognising pasted text, and inferring a schema from samples.

use schemalab::schema::{Dialect, Schema, infer, lint, text};
use schemalab::source::{self, Kind};
use serde_json::json;

#[test]
fn a_schema_with_suggestive_property_names_is_a_schema() {
    let schemas = [
        r#"{"properties": {"messages": {}, "schema": {}}}"#,
        r#"{"type": "object", "messages": []}"#,
        "{} // empty",
        "true",
    ];
    for schema in schemas {
        assert_eq!(
            source::read(schema, "a.schema.json").unwrap().kind,
            Kind::Schema,
            "{schema}"
        );
    }
    for other in [
        "",
        "hello",
        "[1]",
        r#"{"type": "obj"#,
        "curl https://example.com",
        "{'a': call()}",
    ] {
        assert!(source::read(other, "").is_err(), "{other}");
    }
}

#[test]
fn every_wrapper_gives_up_its_schema() {
    let schema = json!({ "type": "object" });
    let inner = json!({ "name": "a", "strict": true, "schema": schema });
    let flat = json!({ "type": "json_schema", "name": "a", "strict": true, "schema": schema });
    let wrappers = [
        json!({ "type": "json_schema", "json_schema": inner }),
        json!({ "response_format": { "type": "json_schema", "json_schema": inner } }),
        json!({ "text": { "format": flat } }),
        json!({ "type": "function", "function": { "name": "a", "strict": true, "parameters": schema } }),
        inner,
        flat,
    ];
    for wrapper in wrappers {
        let source = source::read(&wrapper.to_string(), "a.schema.json").unwrap();
        let found = source.choose(None).unwrap();
        assert_eq!(
            (found.name.as_deref(), found.strict, found.schema.value()),
            (Some("a"), Some(true), &schema),
            "{wrapper}"
        );
    }
}

#[test]
fn a_curl_command_gives_only_its_body() {
    let body = json!({ "model": "m", "input": "it's" });
    let endings = [
        r#"-d '{"model": "m", "input": "it'\''s"}'"#,
        r#"--data-raw="{\"model\": \"m\", \"input\": \"it's\"}" | jq ."#,
        r#"--data-raw $'{"model": "m", "input": "it\'s"}'"#,
        "-d @- <<'EOF'\n{\"model\": \"m\", \"input\": \"it's\"}\nEOF",
    ];
    for ending in endings {
        let command = format!(
            "curl https://example.com/v1 \\\r\n  -H \"Authorization: Bearer secret\" \\\n  {ending}"
        );
        assert_eq!(
            source::read(&command, "").unwrap().value(),
            &body,
            "{command}"
        );
    }
}

#[test]
fn a_python_dict_is_converted() {
    let python = "schema = {\n 'a': True, # it's\n \"b\": (None, 1_000),\n 'c': ('x\\'' \"True\"), 'd': r'\\d', 'e': ('y',),\n}";
    let json = source::python_dict_to_json(python).unwrap();
    assert_eq!(
        text::parse_value(&json).unwrap(),
        json!({ "a": true, "b": [null, 1000], "c": "x'True", "d": "\\d", "e": ["y"] })
    );
}

#[test]
fn mangled_pastes_never_panic_and_a_converted_dict_is_json() {
    let seeds = [
        r#"schema = {'a': (1, 2.5e3, None), "b": r'\d\'', 'é': '''x\u00e9\n''', 'c': [True,], } # note"#,
        "curl -d $'{\"model\": \"m\", \"input\": \"it\\'s \\x41\"}' -H 'x: é' --data-raw='{\"b\": 1}' <<EOF\n{\"c\": 2}\nEOF",
    ];
    let (mut random, mut understood) = (fastrand::Rng::with_seed(11), 0);
    for round in 0..6000 {
        let pasted = crate::support::mangled(seeds[round % 2], &mut random);
        let converted = source::python_dict_to_json(&pasted);
        understood += usize::from(converted.is_some() || source::read(&pasted, "").is_ok());
        if let Some(json) = converted {
            text::parse_value(&json).unwrap();
        }
    }
    assert!(understood > 1000);
}

#[test]
fn an_inferred_schema_is_strict_and_takes_its_samples() {
    let samples = [
        json!({ "n": 1, "on": "2026-01-02", "tags": [], "who": null, "mixed": [1, "a"] }),
        json!({ "n": 1.5, "on": "2026-03-04", "tags": [], "who": { "name": "Ada" }, "mixed": [null] }),
    ];
    let schema =
        Schema::new(infer::schema(&format!("{}\n\n{}\n", samples[0], samples[1])).unwrap());
    assert!(samples.iter().all(|sample| schema.accepts(sample)));
    assert_eq!(
        schema.value()["properties"]["on"],
        json!({ "type": "string", "format": "date" })
    );
    assert!(
        lint::check(schema.value(), &Dialect::USUAL)
            .findings
            .is_empty()
    );
}

#[test]
fn inference_keeps_a_missing_key_optional_and_places_errors() {
    assert_eq!(
        infer::schema("{\"a\": 1, \"b\": 1}\n{\"a\": 2}").unwrap()["required"],
        json!(["a"])
    );
    assert_eq!(infer::schema("{}\n{}\n{oops}").unwrap_err().at.line, 3);
}
