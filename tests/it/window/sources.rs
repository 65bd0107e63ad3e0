//! Schemas that live in other files, and in code.

use serde_json::json;

use super::Window;
use crate::support::{Sandbox, object};

#[test]
fn a_file_with_several_schemas_is_a_list_that_follows_it() {
    let sandbox = Sandbox::new();
    let api = |kind: &str| {
        format!(
            "openapi: 3.1.0\ncomponents:\n  schemas:\n    Site: {{type: {kind}}}\n    Visit:\n      properties:\n        site: {{$ref: '#/components/schemas/Site'}}\n"
        )
    };
    sandbox.write("team/api.yaml", api("string"));
    sandbox.write("team/package.json", r#"{"name": "a", "version": "1"}"#);
    let mut window = Window::open(&sandbox, Some("team"));
    window
        .sees("api.yaml")
        .lacks("package")
        .click("Visit")
        .sees("From api.yaml:Visit");
    assert!(window.schema().contains("string"));
    window.command("format schema").sees("Change it there");
    sandbox.write("team/api.yaml", api("5"));
    window.waits_for("type must be");
    assert_eq!(sandbox.read("team/api.yaml"), api("5"));
}

#[test]
fn a_change_to_a_file_that_is_referred_to_shows() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "team/a.schema.json",
        object(json!({"site": {"$ref": "site.schema.json"}})).to_string(),
    );
    let mut window = Window::open(&sandbox, Some("team"));
    window.sees("site.schema.json cannot be resolved");
    sandbox.write(
        "team/site.schema.json",
        r#"{"type": "string", "maxLength": 3}"#,
    );
    window
        .waits_for("In site.schema.json:")
        .settle()
        .lacks("cannot be resolved");
}

#[cfg(unix)]
#[test]
fn code_runs_once_its_folder_is_trusted_and_again_when_it_is_saved() {
    use crate::linked::{MODEL, python_project};
    let sandbox = Sandbox::new();
    python_project(&sandbox);
    let mut window = Window::open(&sandbox, Some("app"));
    window.sees("models.py").sees("not trusted yet");
    assert!(!sandbox.path("app/ran.txt").exists());
    window
        .click("Trust this folder…")
        .click("Trust")
        .waits_for("In Sighting, add model_config");
    window
        .click("As OpenAI's SDK sends it")
        .lacks("add model_config");

    window
        .save()
        .press(eframe::egui::Modifiers::NONE, eframe::egui::Key::Enter)
        .sees("Sighting.schema.json · saved");
    assert!(
        sandbox
            .read("app/Sighting.lab.json")
            .contains(r#""source": "models.py:Sighting""#)
    );
    drop(window);

    let mut window = Window::open(&sandbox, Some("app/Sighting.schema.json"));
    window.lacks("not trusted").sees("From models.py:Sighting");
    sandbox.write("app/models.py", format!("{MODEL}# strin\n"));
    window
        .waits_for("type must be")
        .sees("Sighting.schema.json · saved");
    assert!(
        sandbox
            .read("app/Sighting.schema.json")
            .contains("\"strin\"")
    );
}

#[test]
fn references_follow_a_file_that_moves() {
    use eframe::egui::{Key, Modifiers};
    let sandbox = Sandbox::new();
    sandbox.write(
        "team/a.schema.json",
        object(json!({"b": {"$ref": "common/b.yaml"}})).to_string(),
    );
    sandbox.write(
        "team/common/b.yaml",
        "type: array # of a\nitems: {$ref: '../a.schema.json#'} # back\n",
    );
    let mut window = Window::open(&sandbox, Some("team"));
    window
        .press(Modifiers::NONE, Key::F2)
        .fill("Folder", "new")
        .press(Modifiers::NONE, Key::Enter);
    window
        .waits_for("../common/b.yaml")
        .settle()
        .lacks("cannot be resolved");
    assert_eq!(
        sandbox.read("team/common/b.yaml"),
        "type: array # of a\nitems: {$ref: \"../new/a.schema.json#\"} # back\n"
    );
}
