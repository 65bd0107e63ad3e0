//! One history for all of a document's edits.

use eframe::egui::{Key, Modifiers};
use serde_json::{Value, json};

use super::Window;
use crate::support::{Sandbox, body, object, weather};

fn opened() -> (Sandbox, Window) {
    let sandbox = Sandbox::new();
    let messages =
        json!([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Lyon"}]);
    let rules = json!([{"name": "mild", "expression": "answer.celsius < 40"}]);
    sandbox.lab(json!({"request": {"messages": messages}, "rules": rules, "cases": [{"input": "first"}, {"input": "second"}]}));
    let window = Window::open(&sandbox, Some("weather.schema.json"));
    (sandbox, window)
}

#[test]
fn a_removed_message_comes_back_wherever_the_focus_is() {
    let (_sandbox, mut window) = opened();
    window
        .fill("Schema text", r#"{"title": "pasted"}"#)
        .click("Remove the system message")
        .lacks("Be brief.");
    window
        .click("Input text")
        .undo()
        .sees("Undid removing the system message.");
    assert_eq!(
        [window.value("System message"), window.value("Input text")],
        ["Be brief.", "Lyon"]
    );
    assert!(window.schema().contains("pasted"));

    window
        .click("System message")
        .undo()
        .sees("Undid a cut or paste in the schema.")
        .sees("· saved");
    window
        .undo()
        .sees("nothing to undo")
        .press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z)
        .sees("Redid a cut or paste");
}

#[test]
fn rules_cases_and_settings_are_undone_in_order() {
    let (_sandbox, mut window) = opened();
    window
        .click("Settings")
        .click("stream")
        .click("Evaluate")
        .click("Remove case 1")
        .click("Rules")
        .click("Remove rule 1");
    window
        .undo()
        .sees("Undid removing rule 1.")
        .sees("answer.celsius < 40");
    window
        .undo()
        .sees("Undid removing case 1.")
        .click("Cases")
        .sees("2 cases");
    window
        .undo()
        .sees("Undid the change of settings.")
        .sees("· saved");
}

#[test]
fn a_pasted_request_is_one_step_with_its_prompt() {
    let (_sandbox, mut window) = opened();
    let request = body(object(json!({"town": {"type": "string"}})));
    window
        .fill("Schema text", &request.to_string())
        .sees("Lyon, 21.5 degrees.")
        .lacks("Be brief.");
    window
        .undo()
        .sees("Undid pasting the request.")
        .sees("Be brief.");
    assert_eq!(window.schema().parse::<Value>().unwrap(), weather());
}

#[test]
fn a_discarded_body_and_discarded_changes_come_back() {
    let (_sandbox, mut window) = opened();
    window
        .click("Body")
        .fill("Request body", "{\"half typed")
        .click("Form")
        .click("Discard it")
        .sees("· saved");
    window.undo().click("Mend it").sees("half typed");
    window
        .command("discard unsaved")
        .click("Discard")
        .lacks("half typed")
        .undo()
        .sees("half typed");
}

#[test]
fn a_box_that_is_no_part_of_the_document_keeps_its_own_undo() {
    let (_sandbox, mut window) = opened();
    window
        .fill("Input text", "Oslo")
        .click("Scratch")
        .fill("JSON to check", "{\"city\": 1}")
        .undo()
        .lacks("Undid");
    assert_eq!(
        [window.value("Input text"), window.value("JSON to check")],
        ["Oslo", ""]
    );
}
