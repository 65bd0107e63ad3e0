//! `validate`, `lint`, `fix` and `export` as commands.

use std::io::Write;

use serde_json::json;

use crate::support::{ANSWER, Ran, Reply, Sandbox, Server, body, object, weather};

const RANGE: &str = "{\n  \"type\": \"object\",\n  \"properties\": {\n    // how urgent\n    \"é\": { \"type\": \"integer\", \"minimum\": 1, \"maximum\": 3 }\n  },\n  \"required\": [\"é\"],\n  \"additionalProperties\": false\n}\n";

#[test]
fn validate_lists_every_violation_and_reads_standard_input() {
    let sandbox = Sandbox::new();
    let mut child = sandbox
        .command("validate weather.schema.json - --json")
        .stdin(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(b"\xef\xbb\xbf{\"city\": 1, \"a/b\": 2}")
        .unwrap();
    let ran = Ran::from(child.wait_with_output().unwrap());
    let mut pointers: Vec<_> = ran.has(1, json!({"verdict": "invalid"})).json["problems"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["pointer"].as_str().unwrap())
        .collect();
    pointers.sort_unstable();
    assert_eq!(pointers, ["", "/a~1b", "/city"]);
    sandbox.write("a.json", ANSWER);
    sandbox
        .json("validate weather.schema.json a.json")
        .has(0, json!({"verdict": "valid", "problems": []}));
    sandbox
        .run("validate nowhere.json a.json")
        .refused("nowhere.json");
}

#[test]
fn lint_locates_findings_and_only_a_rejection_fails() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "set/range.schema.json",
        RANGE.replace("    // how urgent\n", "\n"),
    );
    let finding = |column: u32| json!({"dialect": "bedrock", "effect": "rejected", "line": 5, "column": column});
    sandbox
        .json("lint set --dialect bedrock")
        .has(1, json!({"findings": [finding(31), finding(45)]}));
    assert!(
        sandbox
            .run("lint set")
            .out
            .contains("range.schema.json:5:31")
    );
    sandbox.write(
        "set/range.lab.json",
        r#"{"version": 1, "dialects": ["openai", "gemini"]}"#,
    );
    sandbox.json("lint set").has(0, json!({"findings": []}));
    sandbox.write("broken.json", "{\n  \"type\" \"object\"}");
    sandbox
        .json("lint broken.json --dialect openai")
        .has(1, json!({"findings": [{"code": "syntax", "line": 2}]}));
}

#[test]
fn fix_keeps_comments_and_writes_only_when_asked() {
    let sandbox = Sandbox::new();
    sandbox.write("range.schema.json", RANGE);
    let expected = json!({"schema": object(json!({"é": {"enum": [1, 2, 3]}})), "changes": [{"meaning": "keeps"}]});
    sandbox
        .json("fix range.schema.json --dialect bedrock --dialect anthropic")
        .has(0, expected);
    assert_eq!(sandbox.read("range.schema.json"), RANGE);
    sandbox.run("fix range.schema.json --dialect bedrock --write");
    assert_eq!(
        sandbox.read("range.schema.json"),
        RANGE.replace("\"minimum\": 1, \"maximum\": 3", "\"enum\": [1, 2, 3]")
    );
}

#[test]
fn lint_and_fix_find_the_schema_inside_a_request_body() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "body.json",
        format!(
            "{:#}",
            body(object(json!({"n": {"type": "integer", "maximum": 3}})))
        ),
    );
    sandbox.json("lint body.json --dialect bedrock").has(
        1,
        json!({"findings": [{"pointer": "/properties/n/maximum"}]}),
    );
    sandbox.run("fix body.json --dialect bedrock --write");
    sandbox
        .json("lint body.json --dialect bedrock")
        .has(0, json!({}));
    assert!(sandbox.read("body.json").contains("Lyon, 21.5 degrees."));
}

#[test]
fn a_file_that_is_no_plain_schema_is_never_passed_unread_or_overwritten() {
    let (sandbox, open) = (
        Sandbox::new(),
        json!({"type": "object", "properties": {"a": {"type": "string"}}}),
    );
    let tool = |name: &str, schema: &serde_json::Value| json!({"type": "function", "function": {"name": name, "parameters": schema}});
    let forced = json!({"messages": [], "tools": [tool("a", &weather()), tool("b", &open)], "tool_choice": {"type": "function", "function": {"name": "b"}}});
    let in_a_string = json!({"name": "a", "schema": open.to_string()});
    for holder in [
        json!({"name": "a", "input_schema": open}),
        forced,
        in_a_string,
    ] {
        sandbox.write("held.json", holder.to_string());
        assert!(
            sandbox
                .json("lint held.json --dialect openai")
                .has(1, json!({}))
                .out
                .contains("/properties/a")
        );
        sandbox
            .json("fix --dialect openai bedrock held.json")
            .has(0, json!({"schema": {"additionalProperties": false}}));
    }
    assert_eq!(
        sandbox.run("fix held.json --dialect openai --write").code,
        0
    );
    let held: serde_json::Value = sandbox.read("held.json").parse().unwrap();
    assert!(
        held["schema"]
            .as_str()
            .unwrap()
            .contains("additionalProperties")
    );
    for other in [
        json!({"version": 1, "request": {}}),
        json!({"messages": []}),
    ] {
        sandbox.write("other.json", other.to_string());
        sandbox
            .run("fix other.json --dialect openai --write")
            .refused("other.json");
        assert_eq!(sandbox.read("other.json"), other.to_string());
    }
    sandbox.run("lint other.json").refused("holds no schema");
}

#[cfg(unix)]
#[test]
fn an_exported_curl_command_keeps_text_as_text_and_imports_again() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat(ANSWER)));
    let prompt = "it's $(touch pwned) `touch pwned` \"quoted\" \\n";
    let export = format!(
        "export weather.schema.json --as curl --prompt {} {}",
        shlex::try_quote(prompt).unwrap(),
        server.flags("openai")
    );
    let command = sandbox.run(&export).out;
    let script = format!("curl() {{ for last; do :; done; printf %s \"$last\"; }}\n{command}");
    let shown = Ran::from(
        std::process::Command::new("sh")
            .args(["-c", &script])
            .current_dir(sandbox.path(""))
            .output()
            .unwrap(),
    );
    assert!(shown.json["messages"][0]["content"] == prompt && !sandbox.path("pwned").exists());
    sandbox.write("request.sh", command);
    sandbox
        .json(&format!("send request.sh {}", server.flags("openai")))
        .has(0, json!({}));
    assert_eq!(server.last().body, shown.json);
}

#[test]
fn both_envelopes_export_the_same_schema() {
    let sandbox = Sandbox::new();
    sandbox.run("export weather.schema.json --as chat").has(
        0,
        json!({"response_format": {"json_schema": {"name": "weather", "strict": true, "schema": weather()}}}),
    );
    sandbox
        .run("export weather.schema.json --as responses")
        .has(
            0,
            json!({"text": {"format": {"name": "weather", "schema": weather()}}}),
        );
}

#[cfg(target_os = "linux")]
#[test]
fn the_window_says_what_it_needs_when_there_is_no_display() {
    Sandbox::new().run("").refused("It needs a display");
    Sandbox::new()
        .run("sned")
        .refused("neither a command nor a file");
}
