//! Files that hold a schema, and files that do not. Those in `cases/files` are model-labelled.

use serde_json::json;

use crate::support::{ANSWER, Reply, Sandbox, Server};

#[test]
fn a_file_that_holds_no_schema_is_refused_by_every_command() {
    let (sandbox, server) = (Sandbox::with_files(), Server::always(Reply::chat(ANSWER)));
    sandbox.lab(json!({"provider": "openai"}));
    sandbox.cases(1);
    sandbox.write("model.py", "class A: pass");
    let route = format!("{} --prompt '{{{{input}}}}'", server.flags("openai"));
    for (file, words) in [
        ("package.json", "package manifest"),
        ("wrong-answer.json", "JSON data"),
        ("weather.lab.json", "lab file"),
        ("evals-ideal.jsonl", "cases"),
        ("model.py", "model.py:Name"),
    ] {
        let before = sandbox.read(file);
        for line in [
            format!("lint {file}"),
            format!("fix {file} --dialect openai --write"),
            format!("validate {file} wrong-answer.json"),
            format!("export {file} --as zod"),
            format!("send {file} {route}"),
            format!("test {file} --cases cases.csv {route}"),
            format!("warm {file} {route}"),
            format!("matrix {file} {route}"),
            format!("shrink {file} {route}"),
        ] {
            sandbox.run(&line).refused(words);
        }
        assert_eq!(sandbox.read(file), before);
    }
    assert!(server.seen().is_empty());
}

#[test]
fn an_answer_is_checked_against_the_schema_inside_a_wrapper() {
    let sandbox = Sandbox::with_files();
    for file in [
        "mcp-tool.json",
        "request.curl",
        "image-request.json",
        "anthropic-body.json",
        "gemini-body.json",
        "converse-body.json",
    ] {
        sandbox
            .json(&format!("validate {file} wrong-answer.json"))
            .has(1, json!({"verdict": "invalid"}));
    }
}

#[test]
fn every_schema_in_a_file_is_linted_and_fixed() {
    let sandbox = Sandbox::with_files();
    for file in ["two-tools.json", "same-twice.json", "mcp-tool.json"] {
        assert_eq!(
            sandbox.run(&format!("lint {file} --dialect openai")).code,
            1,
            "{file}"
        );
        assert_eq!(
            sandbox
                .run(&format!("fix {file} --dialect openai --write"))
                .code,
            0,
            "{file}"
        );
        assert_eq!(
            sandbox.run(&format!("lint {file} --dialect openai")).code,
            0,
            "{file}"
        );
        assert!(sandbox.read(file).contains("additionalProperties"));
    }
    assert_eq!(
        sandbox
            .read("same-twice.json")
            .matches("additionalProperties")
            .count(),
        2
    );
}

#[test]
fn a_reference_to_another_file_survives_fix() {
    let sandbox = Sandbox::with_files();
    assert_eq!(
        sandbox
            .run("fix visit.schema.json --dialect openai --write")
            .code,
        0
    );
    assert!(
        sandbox
            .read("visit.schema.json")
            .contains("site.schema.json")
    );
}

#[test]
fn a_folder_is_linted_whole_and_what_is_skipped_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("team/a.schema.json", crate::support::weather().to_string());
    sandbox.write(
        "team/open.json",
        r#"{"type": "object", "properties": {"a": {"type": "string"}}}"#,
    );
    sandbox.write("team/package.json", r#"{"name": "x", "version": "1.0.0"}"#);
    sandbox.write("team/target/b.schema.json", "{}");
    sandbox
        .json("lint team --dialect openai")
        .has(1, json!({}))
        .says("open.json")
        .says("package.json")
        .says("target");
}

#[test]
fn a_misspelling_that_switches_a_check_off_earns_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("answer.json", "{}");
    for (schema, words) in [
        (json!({"type": "object", "requried": ["a"]}), "required"),
        (
            json!({"type": "object", "bird": {"type": "string"}}),
            "under properties",
        ),
        (
            json!({"properties": {"a": {"type": "string", "format": "datetime"}}}),
            "date-time",
        ),
        (
            json!({"$schema": "http://json-schema.org/draft-07/schema#", "prefixItems": [false]}),
            "prefixItems",
        ),
    ] {
        sandbox.write("s.schema.json", schema.to_string());
        let ran = sandbox.json("validate s.schema.json answer.json");
        assert!(
            ran.json["warnings"].to_string().contains(words),
            "{}",
            ran.out
        );
    }
}

#[test]
fn formats_hold_in_old_drafts_and_inexact_numbers_are_unchecked() {
    let sandbox = Sandbox::with_files();
    sandbox.write("answer.json", r#"{"id":"nope"}"#);
    sandbox
        .json("validate draft-7-uuid.schema.json answer.json")
        .has(1, json!({"verdict": "invalid"}));
    for (schema, answer) in [
        (
            r#"{"const": 12345678901234567890123}"#,
            "12345678901234567890999",
        ),
        (r#"{"type": "integer"}"#, "9007199254740992.5"),
        (r#"{"maximum": 5}"#, "1e400"),
    ] {
        sandbox.write("s.schema.json", schema);
        sandbox.write("answer.json", answer);
        sandbox
            .json("validate s.schema.json answer.json")
            .has(1, json!({"verdict": "unchecked"}));
    }
}

#[test]
fn a_lab_file_that_would_lose_rules_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("answer.json", ANSWER);
    let validate = || sandbox.run("validate weather.schema.json answer.json");
    sandbox.write("weather.schema.lab.json", r#"{"version": 1}"#);
    validate().refused("Rename it weather.lab.json");
    sandbox.write(
        "weather.lab.json",
        r#"{"version": 1, "rules": [{"expression": "false"}], "rules": []}"#,
    );
    validate().refused("rules");
}

#[test]
fn data_under_a_schemas_name_checks_nothing_and_is_not_fixed() {
    let sandbox = Sandbox::new();
    sandbox.write("answer.json", "5");
    for text in [
        ANSWER,
        r#"{"name": "x", "args": {"type": "object"}}"#,
        r#"{"$defs": {"a": {"type": "string"}}}"#,
    ] {
        sandbox.write("s.schema.json", text);
        sandbox
            .json("validate s.schema.json answer.json")
            .has(1, json!({"verdict": "unchecked"}));
        for line in [
            "fix s.schema.json --dialect openai --write",
            "send s.schema.json --prompt hi --provider rehearsal",
        ] {
            sandbox.run(line).refused("constrains nothing");
        }
    }
    sandbox.write("d.json", r#"{"type": "object", "id": "x", "count": 3}"#);
    sandbox
        .run("fix d.json --dialect openai --write")
        .refused("JSON data");
}
