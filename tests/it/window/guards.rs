//! The window passes nothing unchecked, loses no typing, and starts nothing on the wrong schema.

use eframe::egui::{Key, Modifiers};
use serde_json::json;

use super::{Window, route_to, sending_to};
use crate::support::{ANSWER, Reply, Sandbox, Server, weather};

fn server() -> Server {
    Server::always(Reply::chat(ANSWER))
}

#[test]
fn text_that_is_no_schema_is_neither_linted_nor_sent() {
    let (sandbox, server) = (Sandbox::new(), server());
    route_to(&sandbox, &server);
    sandbox.write("package.json", r#"{"name": "app", "version": "1.0.0"}"#);
    sandbox.write("package.lab.json", sandbox.read("weather.lab.json"));
    let mut window = Window::open(&sandbox, Some("package.json"));
    window
        .sees("package manifest")
        .press(Modifiers::COMMAND, Key::Enter);
    assert!(server.seen().is_empty() && !window.text().contains('✓'));
}

#[test]
fn a_file_of_several_tools_opens_them_all() {
    let sandbox = Sandbox::new();
    let tool = |name| json!({"name": name, "inputSchema": {"type": "object", "title": name}});
    sandbox.write(
        "tools.json",
        json!({"tools": [tool("first_tool"), tool("second_tool")]}).to_string(),
    );
    Window::open(&sandbox, Some("tools.json"))
        .sees("From tools.json:first_tool")
        .sees("first_tool")
        .sees("second_tool");
}

#[test]
fn a_half_typed_body_blocks_sending_and_outlives_edits_and_the_window() {
    let server = server();
    let (sandbox, mut window) = sending_to(&server);
    window.click("Body").fill("Request body", "{\"half typed");
    window.click("Form").press(Modifiers::COMMAND, Key::Enter);
    window.fill(
        "Schema text",
        &json!({"type": "object", "title": "edited"}).to_string(),
    );
    window
        .click("Body")
        .sees("half typed")
        .sees("cannot be sent");
    drop(window);
    let mut window = Window::open(&sandbox, None);
    window.click("Body").sees("half typed");
    assert!(server.seen().is_empty());
    window
        .click("Form")
        .click("Discard it")
        .press(Modifiers::COMMAND, Key::Enter);
    assert_eq!(server.last().schema()["title"], "edited");
}

#[test]
fn a_start_on_an_unreadable_schema_does_not_pass_to_the_next() {
    let (sandbox, server) = (Sandbox::new(), server());
    route_to(&sandbox, &server);
    sandbox.lab(json!({"provider": "test", "cases": [{"input": "Lyon"}]}));
    sandbox.write("broken.schema.json", weather().to_string());
    sandbox.write("broken.lab.json", "{");
    let mut window = Window::open(&sandbox, Some("."));
    window
        .click("broken")
        .click("Evaluate")
        .press(Modifiers::COMMAND, Key::Enter);
    window.click("weather").sees("Run the cases");
    assert!(server.seen().is_empty());
}

#[test]
fn saving_under_another_name_keeps_that_names_lab_file() {
    let (sandbox, mut window) = sending_to(&server());
    sandbox.write("invoice.schema.json", weather().to_string());
    let lab = json!({"version": 1, "cases": [{"input": "precious"}]}).to_string();
    sandbox.write("invoice.lab.json", &lab);
    window
        .command("save as")
        .fill("Path", sandbox.path("invoice.json").to_str().unwrap());
    window.press(Modifiers::NONE, Key::Enter).sees("Not saved");
    assert_eq!(sandbox.read("invoice.lab.json"), lab);
}

#[test]
fn a_broken_rule_stops_the_cases_before_any_call() {
    let (sandbox, server) = (Sandbox::new(), server());
    route_to(&sandbox, &server);
    sandbox.lab(json!({"provider": "test", "cases": [{"input": "Lyon"}], "rules": [{"expression": "answer.celsius >"}]}));
    let mut window = Window::open(&sandbox, Some("weather.schema.json"));
    window
        .click("Evaluate")
        .press(Modifiers::COMMAND, Key::Enter)
        .sees("answer.celsius >");
    assert!(server.seen().is_empty());
}

#[cfg(unix)]
#[test]
fn a_link_out_of_an_opened_folder_is_not_shown() {
    let sandbox = Sandbox::new();
    sandbox.write("team/keep", "");
    std::os::unix::fs::symlink("../weather.schema.json", sandbox.path("team/a.schema.json"))
        .unwrap();
    let mut window = Window::open(&sandbox, Some("team"));
    assert!(
        !window
            .sees("leads out of the project")
            .text()
            .contains("celsius")
    );
}
