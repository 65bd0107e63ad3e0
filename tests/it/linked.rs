//! Classes and linked schemas. A shell script stands in for Python; `.ci/check_sources.py` uses the real ones.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::Sandbox;

pub const MODEL: &str =
    "from pydantic import BaseModel\n\nclass Sighting(BaseModel):\n    bird: str\n";

/// Its interpreter notes its environment, and reports a field whose type is the last word of the model's file.
pub fn python_project(sandbox: &Sandbox) {
    sandbox.write("app/.git/HEAD", "");
    sandbox.write("app/models.py", format!("{MODEL}# string\n"));
    let report = r#"{"outcome": {"schema": {"type": "object", "properties": {"bird": {"type": "%s"}}}}, "files": []}"#;
    interpreter(
        sandbox,
        &format!("env > ran.txt\nprintf '{report}' $(tail -n 1 \"$2\" | cut -c3-) > \"$4\""),
    );
}

fn interpreter(sandbox: &Sandbox, script: &str) {
    sandbox.write(
        "app/.venv/bin/python",
        format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n"),
    );
    std::fs::set_permissions(
        sandbox.path("app/.venv/bin/python"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
}

#[test]
fn a_finding_points_at_the_class_and_says_what_to_change_there() {
    let sandbox = Sandbox::new();
    python_project(&sandbox);
    let findings = json!([{"file": "app/models.py", "line": 3, "schema": "Sighting"}, {"line": 4, "column": 5}]);
    sandbox
        .json("lint app/models.py:Sighting --dialect openai")
        .has(1, json!({"findings": findings}))
        .says("In Sighting.bird, remove the default");
    sandbox
        .json("lint app/models.py:Sighting --dialect openai --sdk openai")
        .has(0, json!({"findings": []}));
}

#[test]
fn code_gets_no_key_and_only_so_much_time() {
    let sandbox = Sandbox::new();
    python_project(&sandbox);
    let mut command = sandbox
        .command("send app/models.py:Sighting --provider rehearsal --prompt hi --key-env MINE");
    command
        .envs(
            [
                "OPENAI_API_KEY",
                "GROQ_API_KEY",
                "AWS_SECRET_ACCESS_KEY",
                "MINE",
            ]
            .map(|name| (name, "dummy-secret")),
        )
        .env("DATABASE", "kept")
        .output()
        .unwrap();
    let seen = sandbox.read("app/ran.txt");
    assert!(
        seen.contains("DATABASE=kept") && !seen.contains("dummy-secret"),
        "{seen}"
    );

    interpreter(&sandbox, "exec sleep 60");
    let output = sandbox
        .command("lint app/models.py:Sighting")
        .env("SCHEMALAB_CODE_SECONDS", "0.2")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("stopped after 0.2 s"));
}

#[test]
fn only_sync_runs_the_code_that_a_lab_file_names() {
    let sandbox = Sandbox::new();
    python_project(&sandbox);
    sandbox.json("sync app").refused("no linked schema");
    let schema = "app/schemas/bird.schema.json";
    sandbox
        .json(&format!("sync app/models.py:Sighting --to {schema}"))
        .has(0, json!({"updated": [schema]}));
    assert!(
        sandbox
            .read("app/schemas/bird.lab.json")
            .contains(r#""source": "../models.py:Sighting""#)
    );
    sandbox
        .json("sync app --check")
        .has(0, json!({"stale": [], "current": 1}));

    std::fs::remove_file(sandbox.path("app/ran.txt")).unwrap();
    sandbox
        .json("lint app --dialect openai")
        .says("In Sighting, add model_config");
    sandbox
        .json(&format!("fix {schema} --dialect openai --write"))
        .has(2, json!({}))
        .says("generated from");
    sandbox.json(&format!(
        "send {schema} --provider rehearsal --compile-time 0 --prompt hi"
    ));
    assert!(!sandbox.path("app/ran.txt").exists());

    sandbox.write("app/models.py", format!("{MODEL}# integer\n"));
    sandbox
        .json("sync app --check")
        .has(1, json!({"stale": [schema], "updated": []}));
    assert!(sandbox.read(schema).contains("string"));
    sandbox
        .json("sync app")
        .has(0, json!({"updated": [schema]}));
    assert!(sandbox.read(schema).contains("integer"));
}

#[test]
fn a_link_cannot_leave_the_project_and_a_new_one_replaces_nothing() {
    let sandbox = Sandbox::new();
    python_project(&sandbox);
    sandbox.write("app/Sighting.schema.json", "{}");
    sandbox
        .json("sync app/models.py:Sighting")
        .refused("there already");
    sandbox.write("other.py", MODEL);
    sandbox.write(
        "app/Sighting.lab.json",
        r#"{"version": 1, "source": "../other.py:Sighting"}"#,
    );
    sandbox.json("sync app").refused("out of the project");
    assert_eq!(sandbox.read("app/Sighting.schema.json"), "{}");
}

#[test]
fn a_link_never_replaces_a_file_that_is_not_named_as_a_schema() {
    let sandbox = Sandbox::new();
    sandbox.write("app/bird.yaml", "type: string\n");
    sandbox.write("app/package.json", r#"{"name": "app"}"#);
    sandbox.write(
        "app/package.lab.json",
        r#"{"version": 1, "source": "bird.yaml"}"#,
    );
    for path in ["app", "app/package.json"] {
        sandbox
            .json(&format!("sync {path}"))
            .has(2, json!({"updated": []}))
            .says("Rename it");
    }
    assert_eq!(sandbox.read("app/package.json"), r#"{"name": "app"}"#);
    assert!(!sandbox.path("app/package.schema.json").exists());
}
