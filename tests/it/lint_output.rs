//! `lint` in a team's CI: folders, excerpts, SARIF and annotations.

use serde_json::{Value, json};

use crate::support::{Sandbox, object};

const OPEN: &str = "{\n  \"type\": \"object\",\n  \"properties\": {\"a\\n::stop\": {\"type\": \"string\", \"maxLength\": 3}},\n  \"additionalProperties\": false\n}";

#[test]
fn a_folder_is_walked_by_its_ignore_files_and_a_bad_file_stops_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("team/.gitignore", "build/\n");
    sandbox.write("team/.schemalabignore", "old.json\n");
    for file in ["build/a.schema.json", "old.json", "good.json"] {
        sandbox.write(&format!("team/{file}"), OPEN);
    }
    sandbox.write("team/bad.schema.json", [0xff, 0x00, 0xfd]);
    sandbox.write("team/ci.yml", "on: push\n");
    sandbox.write("team/tsconfig.json", "{}");
    sandbox
        .json("lint team")
        .has(
            2,
            json!({"checked": 1, "skipped": [{"path": "team/ci.yml"}, {"path": "team/tsconfig.json"}]}),
        )
        .says("bad.schema.json");
    sandbox.json("lint team/ci.yml").refused("not a schema");
    sandbox
        .json("lint team/ci.yml --skip-others")
        .has(0, json!({"checked": 0}));
}

#[test]
fn each_format_has_the_place() {
    let sandbox = Sandbox::new();
    sandbox.write("my, a.json", OPEN);
    let printed = |format: &str| {
        let output = sandbox
            .command(&format!("lint --dialect anthropic,groq --format {format}"))
            .arg("my, a.json")
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stdout).unwrap()
    };
    let text = printed("text");
    let lines: Vec<&str> = text.lines().collect();
    let carets = lines
        .iter()
        .position(|line| line.contains("^^^ anthropic"))
        .unwrap();
    assert_eq!(
        lines[carets].find('^'),
        lines[carets - 1].find("\"maxLength\""),
        "{text}"
    );
    assert!(text.contains("my, a.json:3:50"), "{text}");

    let github = printed("github");
    assert!(
        github.contains(
            "::error file=my%2C a.json,line=3,col=50,title=unsupported-keyword::Anthropic rejects"
        ),
        "{github}"
    );
    assert_eq!(github.lines().count(), 3);

    let sarif: Value = printed("sarif").parse().unwrap();
    let place = &sarif["runs"][0]["results"][1]["locations"][0]["physicalLocation"];
    assert_eq!(
        *place,
        json!({"artifactLocation": {"uri": "my%2C%20a.json"}, "region": {"startLine": 3, "startColumn": 50, "endLine": 3, "endColumn": 61}})
    );
}

#[test]
fn each_newer_dialect_has_its_own_rules_and_fixes() {
    let sandbox = Sandbox::new();
    for (dialect, field, code, effect) in [
        ("groq", json!({"type": "object"}), "open-object", "rejected"),
        (
            "azure",
            json!({"type": "integer", "minimum": 1}),
            "unsupported-keyword",
            "rejected",
        ),
        ("azure", json!({"type": "array"}), "no-items", "rejected"),
        (
            "llama-cpp",
            json!({"type": "string", "pattern": "a+"}),
            "unanchored-pattern",
            "rejected",
        ),
        (
            "llama-cpp",
            json!({"type": "string", "pattern": "^\\d{3}$"}),
            "shorthand-class",
            "ignored",
        ),
        (
            "llama-cpp",
            json!({"type": "number", "minimum": 1}),
            "number-bound",
            "ignored",
        ),
        (
            "vllm",
            json!({"type": "array", "uniqueItems": true}),
            "unsupported-keyword",
            "rejected",
        ),
        (
            "openai",
            json!({"type": "string", "pattern": "^[\\p{L}]+$"}),
            "unicode-property",
            "rejected",
        ),
    ] {
        sandbox.write("a.json", object(json!({"x": field})).to_string());
        let lint = format!("lint a.json --dialect {dialect}");
        sandbox.json(&lint).has(
            (effect == "rejected").into(),
            json!({"findings": [{"code": code, "effect": effect, "dialect": dialect}]}),
        );
        sandbox.json(&format!("fix a.json --write --dialect {dialect}"));
        sandbox.json(&lint).has(0, json!({"findings": []}));
    }
}

#[test]
fn only_a_tools_parameters_are_held_to_the_rule_for_names() {
    let sandbox = Sandbox::new();
    let schema = object(json!({"filter[kind]": {"type": "string"}}));
    sandbox.write("answer.json", schema.to_string());
    sandbox.write(
        "tool.json",
        json!({"name": "list", "input_schema": schema}).to_string(),
    );
    sandbox
        .json("lint answer.json --dialect anthropic")
        .has(0, json!({"findings": []}));
    sandbox.write(
        "answer.lab.json",
        r#"{"version": 1, "request": {"format": "tool"}}"#,
    );
    sandbox
        .json("lint answer.json --dialect anthropic")
        .has(1, json!({}));
    sandbox.json("lint tool.json --dialect anthropic").has(
        1,
        json!({"findings": [{"pointer": "/properties/filter[kind]"}]}),
    );
}

#[test]
fn too_many_optional_fields_for_the_local_grammar_are_refused_by_a_stated_limit() {
    let sandbox = Sandbox::new();
    let fields: Value = (0..2001)
        .map(|n| (format!("f{n}"), json!({"type": "string"})))
        .collect();
    sandbox.write(
        "wide.json",
        json!({"type": "object", "properties": fields}).to_string(),
    );
    sandbox
        .json("lint wide.json --dialect local")
        .has(1, json!({}))
        .says("more than 2000 optional");
}
