//! The Tune tab.

use serde_json::json;

use super::{Window, route_to};
use crate::support::{Sandbox, Server, json_lines, learning_reply, towns};

#[test]
fn a_tuned_version_changes_nothing_until_it_is_accepted_as_one_step() {
    let (sandbox, server) = (Sandbox::new(), Server::new(learning_reply));
    route_to(&sandbox, &server);
    sandbox.lab(json!({"provider": "test", "request": {"messages": [{"role": "system", "content": "Read it."}]}, "cases": json_lines(&towns(45))}));
    let mut window = Window::open(&sandbox, Some("weather.schema.json"));
    window
        .click("Evaluate")
        .click("Tune")
        .sees("Costs at most")
        .click("Start tuning")
        .sees("The tuned version is better")
        .sees("Show 8 cases as examples")
        .sees("· saved");
    window
        .click("Accept the changes")
        .sees("unsaved changes")
        .lacks("Out of date")
        .undo()
        .sees("Undid accepting the tuned version.")
        .sees("· saved");
    window.click("See the answers").sees("#2 is better than #1");

    window
        .click("Playground")
        .fill("System message", "Mine.")
        .click("Evaluate")
        .click("Tune")
        .sees("Out of date");
    window.click("Accept the changes").sees("Not accepted");
}
