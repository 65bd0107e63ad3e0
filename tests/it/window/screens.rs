//! Warm-up, Cases, Matrix, History, shrinking and the tour.

use eframe::egui::{Key, Modifiers};
use serde_json::json;

use super::{Window, route_to, sending_to};
use crate::support::{ANSWER, Reply, Sandbox, Server, body, object, weather};

#[test]
fn a_warm_up_shows_its_cost_first_and_exports_a_report() {
    let server = Server::new(|seen| {
        Reply::chat("<img src=x>").after(if seen.number == 0 { 500 } else { 0 })
    });
    let (sandbox, mut window) = sending_to(&server);
    window
        .click("Warm-up")
        .sees("Costs about")
        .fill("Warm calls", "2")
        .click("Start warm-up")
        .sees("Warm.")
        .sees("estimated ±")
        .sees("3 calls");
    window.click("Measure cold again").sees("equivalent schema");
    assert!(server.seen().len() == 6 && *server.last().schema() != weather());
    window
        .click("Export report…")
        .click("Include schemas")
        .sees("prompts and answers")
        .click("Save report…");
    window
        .fill("Path", &sandbox.path("r.html").display().to_string())
        .click("Save");
    assert!(sandbox.read("r.html").contains("<svg") && !sandbox.read("r.html").contains("celsius"));
}

#[test]
fn a_spending_limit_counts_as_it_is_typed_and_results_stay_with_their_schema() {
    let server = Server::always(Reply::chat(ANSWER));
    let (_sandbox, mut window) = sending_to(&server);
    window
        .click("Warm-up")
        .fill("Spending limit in dollars", "0.000001")
        .press(Modifiers::COMMAND, Key::Enter)
        .sees("could pass the spending limit");
    assert!(server.seen().is_empty() && !window.click("invoice").text().contains("could pass"));
}

#[test]
fn cases_are_saved_from_runs_imported_edited_ruled_and_run() {
    let server = Server::always(Reply::chat(ANSWER));
    let (sandbox, mut window) = sending_to(&server);
    sandbox.write("more.csv", "Input;expect.city\nParis?;Paris\n");
    window
        .click("Send")
        .click("Save as a case")
        .command("import cases")
        .fill("Path", &sandbox.path("more.csv").display().to_string())
        .click("Open")
        .click("Import");
    window
        .sees("2 cases")
        .click("Run the cases")
        .sees("1 of 2 passed")
        .click("2, Paris?, 1 fault")
        .sees("city, \"Paris\", \"Lyon\"")
        .click("Raw")
        .sees("finish_reason stop")
        .click("Close");
    window
        .click("Rules")
        .click("Add a rule")
        .fill("Expression of rule 1", "answer.celsius <")
        .sees("column 17")
        .fill("Expression of rule 1", "answer.celsius < 0");
    window
        .sees("it does not hold")
        .click("Playground")
        .click("Send")
        .sees("Rule failed")
        .sees("✓ Fits the schema")
        .sees("✗ Breaks 1 rule");
}

#[test]
fn the_matrix_has_a_column_for_each_route_and_evidence_for_each_cell() {
    let server = Server::always(Reply::chat(ANSWER));
    let (_sandbox, mut window) = sending_to(&server);
    window
        .click("Matrix")
        .click("+ Add a route")
        .click("Run the matrix")
        .sees("skipped, The schema has no enum")
        .sees("held, Held in 3 of 3");
    window
        .click("ignored, It answered")
        .sees("Repeat this JSON exactly");
}

#[test]
fn shrinking_leads_to_the_place_in_the_editor() {
    let server = Server::new(|seen| {
        if seen.text.contains("celsius") {
            Reply::error(400, "Invalid schema.")
        } else {
            Reply::chat("{}")
        }
    });
    let (_sandbox, mut window) = sending_to(&server);
    window
        .click("Send")
        .sees("Schema rejected")
        .click("Shrink…")
        .press(Modifiers::COMMAND, Key::Enter)
        .sees("Look at /properties/celsius")
        .click("Show in the editor");
    assert!(!window.text().contains("smallest part"));
}

#[test]
fn history_has_the_command_lines_runs_and_compares_restores_and_erases() {
    let server = Server::new(|seen| {
        Reply::chat(if seen.number == 0 {
            r#"{"town":"Nice"}"#
        } else {
            ANSWER
        })
    });
    let sandbox = Sandbox::new();
    route_to(&sandbox, &server);
    sandbox.send(
        &body(object(json!({"town": {"type": "string"}}))),
        &server,
        "test",
        "",
    );
    let mut window = Window::open(&sandbox, Some("weather.schema.json"));
    window
        .click("Send")
        .click("History")
        .sees("All 2")
        .click(", weather, ");
    window.find(", body, ").click_modifiers(Modifiers::COMMAND);
    window
        .settle()
        .sees("-   \"town\": \"Nice\"")
        .sees("+     \"city\"")
        .fill("Search history", "nice")
        .sees("All 1")
        .click(", body, ")
        .click("Rerun");
    assert!(
        window.schema().contains("town")
            && server.last().schema() == server.seen()[0].schema()
            && server.seen().len() == 3
    );
    window
        .command("several routes")
        .click("+ Add a route")
        .click("Send to all")
        .sees("rehearsal · sample")
        .press(Modifiers::NONE, Key::Escape);
    window
        .click("History")
        .click("Delete all…")
        .click("Erase")
        .sees("All 0");
}
