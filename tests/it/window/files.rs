//! The tree, what it does to files, and what it does when others change them.

use std::fs;

use eframe::egui::{Key, Modifiers};
use serde_json::{Value, json};

use super::Window;
use crate::support::{Sandbox, weather};

fn lab(input: &str, cases: &[&str]) -> String {
    let cases: Vec<Value> = cases.iter().map(|input| json!({"input": input})).collect();
    json!({"version": 1, "request": {"messages": [{"role": "user", "content": input}]}, "cases": cases}).to_string()
}

/// A folder with `ticket` at its top, and another `ticket` below.
fn project() -> (Sandbox, Window) {
    let sandbox = Sandbox::new();
    sandbox.write("team/ticket.schema.json", weather().to_string());
    sandbox.write("team/ticket.lab.json", lab("my prompt", &["one"]));
    sandbox.write("team/old/ticket.schema.json", r#"{"title": "older"}"#);
    let window = Window::open(&sandbox, Some("team"));
    (sandbox, window)
}

#[test]
fn a_schema_and_its_lab_file_are_moved_and_copied_together() {
    let (sandbox, mut window) = project();
    window
        .sees("old")
        .sees("Examples")
        .sees("support_ticket")
        .sees("my prompt");
    window
        .press(Modifiers::NONE, Key::F2)
        .fill("Folder", "old")
        .sees("is there already");
    window
        .fill("Folder", "new/deep")
        .fill("Name", "case")
        .press(Modifiers::NONE, Key::Enter)
        .sees("case.schema.json · saved");
    assert!(
        sandbox
            .read("team/new/deep/case.lab.json")
            .contains("my prompt")
    );
    assert!(
        !sandbox.path("team/ticket.schema.json").exists()
            && !sandbox.path("team/ticket.lab.json").exists()
    );

    window
        .command("duplicate")
        .click("Duplicate")
        .sees("case_copy.schema.json · saved");
    assert!(
        sandbox
            .read("team/new/deep/case_copy.lab.json")
            .contains("my prompt")
    );
    window
        .command("new file in the folder")
        .write("fresh")
        .press(Modifiers::NONE, Key::Enter)
        .sees("fresh.schema.json · saved");
    assert!(sandbox.read("team/fresh.schema.json").contains("answer"));
}

#[test]
fn saves_and_exports_start_in_the_project_and_make_their_folder() {
    let (sandbox, mut window) = project();
    window.click("Code").click("Save…").click("Save");
    assert!(sandbox.read("team/ticket.py").contains("BaseModel"));
    window
        .click("invoice")
        .save()
        .fill("Path", "billing/2027/bill")
        .click("Save")
        .sees("bill.schema.json · saved");
    assert!(sandbox.path("team/billing/2027/bill.lab.json").exists());
    window.click("invoice").sees("invoice · example");
}

#[test]
fn changes_to_different_parts_of_a_lab_file_are_merged() {
    let (sandbox, mut window) = project();
    window.fill("Input text", "my edit");
    sandbox.write(
        "team/ticket.lab.json",
        lab("my prompt", &["one", "the teammate's"]),
    );
    window
        .click("Evaluate")
        .waits_for("the teammate's")
        .lacks("changed on disk")
        .save();
    let saved = sandbox.read("team/ticket.lab.json");
    assert!(saved.contains("my edit") && saved.contains("the teammate's"));

    window
        .click("Playground")
        .fill("Input text", "mine again")
        .click("Evaluate");
    sandbox.write(
        "team/ticket.lab.json",
        lab("theirs", &["one", "the teammate's", "a third"]),
    );
    window
        .waits_for("changed on disk")
        .click("Keep mine")
        .sees("a third")
        .save();
    assert!(sandbox.read("team/ticket.lab.json").contains("mine again"));
}

#[test]
fn a_file_that_is_renamed_outside_is_followed() {
    let (sandbox, mut window) = project();
    fs::rename(
        sandbox.path("team/ticket.schema.json"),
        sandbox.path("team/issue.schema.json"),
    )
    .unwrap();
    window
        .waits_for("is now issue.schema.json")
        .sees("my prompt")
        .save();
    assert!(sandbox.read("team/issue.lab.json").contains("my prompt"));
    assert!(!sandbox.path("team/ticket.schema.json").exists());

    sandbox.write("team/old/deeper/arrival.schema.json", "{}");
    window.waits_for("arrival");
}

#[test]
fn a_deleted_file_says_so_and_is_never_saved_empty() {
    let (sandbox, mut window) = project();
    fs::remove_file(sandbox.path("team/ticket.schema.json")).unwrap();
    window
        .waits_for("was deleted or moved")
        .click("Save it again")
        .sees("· saved");
    assert_eq!(
        sandbox.read("team/ticket.schema.json"),
        weather().to_string()
    );

    fs::remove_file(sandbox.path("team/ticket.schema.json")).unwrap();
    window
        .waits_for("was deleted or moved")
        .click("Close it…")
        .click("Discard")
        .lacks("my prompt");
    assert!(sandbox.read("team/ticket.lab.json").contains("my prompt"));
}

#[test]
fn an_unreadable_lab_file_offers_ways_on_and_opens_once_it_is_mended() {
    let sandbox = Sandbox::new();
    sandbox.write("weather.lab.json", r#"{"version": 1, "promt": "x"}"#);
    let mut window = Window::open(&sandbox, Some("weather.schema.json"));
    window
        .sees("cannot be opened")
        .sees("promt")
        .save()
        .click("Open a copy of the schema alone")
        .sees("celsius");
    assert!(sandbox.read("weather.lab.json").contains("promt"));

    window.click("weather, !");
    sandbox.write("weather.lab.json", lab("mended", &[]));
    window.waits_for("mended");
}

#[test]
fn a_folder_that_was_open_is_offered_again() {
    let (sandbox, mut window) = project();
    sandbox.write("other/bill.schema.json", "{}");
    window
        .command("open folder")
        .fill("Path", sandbox.path("other").to_str().unwrap())
        .click("Open")
        .sees("bill.schema.json");
    window
        .command("open recent team")
        .sees("ticket.schema.json")
        .lacks("bill");
}
