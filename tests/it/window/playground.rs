//! The input apart from the instruction, results that go out of date, and runs that come back whole.

use eframe::egui::{Key, Modifiers};
use serde_json::{Value, json};

use super::{Window, route_to, sending_to};
use crate::support::{ANSWER, Reply, Sandbox, Server, object};

const CMD: Modifiers = Modifiers::COMMAND;

fn with_lab(server: &Server, mut lab: Value) -> (Sandbox, Window) {
    let sandbox = Sandbox::new();
    route_to(&sandbox, server);
    lab["provider"] = "test".into();
    sandbox.lab(lab);
    let window = Window::open(&sandbox, Some("weather.schema.json"));
    (sandbox, window)
}

fn last_message(server: &Server) -> Value {
    server.last().body["messages"]
        .as_array()
        .unwrap()
        .last()
        .unwrap()["content"]
        .clone()
}

fn template_with_cases() -> Value {
    let cases = json!([{"input": "Lyon", "expect": {"city": "Lyon"}}, {"input": "Paris", "expect": {"city": "Paris"}}]);
    json!({"request": {"messages": [{"role": "user", "content": "Read: {{input}}"}]}, "cases": cases})
}

#[test]
fn the_input_on_screen_is_the_one_that_is_sent() {
    let server = Server::always(Reply::chat(ANSWER));
    let (sandbox, mut window) = with_lab(&server, template_with_cases());
    window
        .sees("case 1 of 2")
        .click("Send")
        .sees("1 of 1 as expected");
    assert_eq!(last_message(&server), "Read: Lyon");

    window
        .press(CMD, Key::CloseBracket)
        .sees("the input changed")
        .click("Send");
    window
        .sees("Wrong value")
        .sees("expected \"Paris\"")
        .lacks("Out of date");
    assert_eq!(last_message(&server), "Read: Paris");

    window
        .press(CMD, Key::I)
        .press(CMD, Key::End)
        .write(" {{input}}")
        .sees("your own")
        .press(CMD, Key::Enter)
        .save();
    assert_eq!(last_message(&server), "Read: Paris {{input}}");
    let saved: Value = sandbox.read("weather.lab.json").parse().unwrap();
    assert_eq!(saved["cases"], template_with_cases()["cases"]);
    assert_eq!(saved["input"], "Paris {{input}}");
}

#[test]
fn an_empty_input_never_falls_back_to_a_case() {
    let server = Server::always(Reply::chat(ANSWER));
    let (_sandbox, mut window) = with_lab(&server, template_with_cases());
    window
        .click("Previous case")
        .sees("Write an input")
        .click("Send")
        .sees("Nothing was sent");
    window
        .command("add a case")
        .click("Next case")
        .click("Next case")
        .click("Next case")
        .click("Send")
        .sees("Case 3 has an empty input");
    assert!(server.seen().is_empty());
}

#[test]
fn an_instruction_goes_around_the_input_and_can_be_taken_away() {
    let server = Server::always(Reply::chat(ANSWER));
    let (_sandbox, mut window) = sending_to(&server);
    window.click("System message").write("B").write("e brief.");
    window
        .click("+ Instruction")
        .fill("Instruction text", "<{{input}}>")
        .click("Send");
    assert_eq!(
        server.last().body["messages"],
        json!([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "<Lyon>"}])
    );
    window.click("Remove the instruction").click("Send");
    assert_eq!(last_message(&server), "Lyon");
}

#[test]
fn an_instruction_in_the_inputs_place_is_pointed_out_before_the_cases_run() {
    let server = Server::always(Reply::chat(ANSWER));
    let request = json!({"messages": [{"role": "user", "content": "Extract the reading."}]});
    let (_sandbox, mut window) = with_lab(
        &server,
        json!({"request": request, "cases": [{"input": "Lyon"}]}),
    );
    window
        .click("Evaluate")
        .sees("No instruction is sent")
        .sees("Extract the reading.");
}

#[test]
fn results_stay_with_their_document_and_go_out_of_date() {
    let server = Server::always(Reply::chat(ANSWER));
    let (_sandbox, mut window) = with_lab(&server, template_with_cases());
    window
        .click("Send")
        .click("Warm-up")
        .click("Start warm-up")
        .click("Evaluate")
        .click("Run the cases")
        .sees("1 of 2 passed");
    window
        .click("invoice")
        .sees("Not run yet")
        .click("weather")
        .sees("1 of 2 passed")
        .lacks("Out of date");

    window
        .click("Playground")
        .command("format schema")
        .lacks("Out of date");
    window.fill(
        "Schema text",
        &object(json!({"town": {"type": "string"}})).to_string(),
    );
    for screen in ["Playground", "Warm-up", "Evaluate"] {
        window
            .click(screen)
            .sees("Out of date: the schema changed.");
    }
    window
        .undo()
        .lacks("Out of date")
        .command("add a rule")
        .sees("the rules changed")
        .undo();
    window
        .click("Route")
        .click("Rehearsal")
        .click("sample")
        .sees("the route changed");
}

#[test]
fn a_rerun_brings_back_the_rules_the_input_and_the_expected_values() {
    let server = Server::always(Reply::chat(ANSWER));
    let mut lab = template_with_cases();
    lab["rules"] = json!([{"name": "not the input", "expression": "answer.city != input"}]);
    let (_sandbox, mut window) = with_lab(&server, lab);
    window
        .click("Send")
        .sees("Rule failed")
        .click("History")
        .click(", weather, ")
        .sees("The run's input")
        .click("Rerun");
    window
        .sees("weather2")
        .sees("Rule failed")
        .sees("1 of 1 as expected")
        .lacks("Out of date");
    assert_eq!(server.seen().len(), 2);
    assert_eq!(server.seen()[0].body, server.last().body);
}

#[test]
fn a_run_becomes_a_case_of_the_schema_that_sent_it() {
    let server = Server::always(Reply::chat(ANSWER));
    let (sandbox, mut window) = sending_to(&server);
    window
        .command("duplicate")
        .fill("Name", "first")
        .click("Duplicate")
        .click("Send");
    window
        .command("rename")
        .fill("Name", "renamed")
        .click("Rename")
        .click("weather");
    window
        .click("History")
        .click(", first, ")
        .click("Save as a case")
        .sees("Added case 1 to renamed");
    assert!(sandbox.path("renamed.lab.json").exists());
}

#[test]
fn history_has_one_row_for_an_experiment_and_searches_and_compares_messages() {
    let server = Server::always(Reply::chat(ANSWER));
    let (_sandbox, mut window) = with_lab(&server, template_with_cases());
    window
        .click("Evaluate")
        .click("Run the cases")
        .click("Playground")
        .click("Send");
    window
        .fill("System message", "Answer in Finnish.")
        .click("Settings")
        .fill("Temperature", "0.5")
        .click("Send");
    window
        .click("History")
        .sees("All 4")
        .click("Cases · 2 calls")
        .sees("Wrong value, weather, Paris")
        .click("All runs");
    window
        .fill("Search history", "finnish")
        .sees("All 1")
        .click("Valid, weather, Lyon");

    window.fill("Search history", "weather");
    window.find("Valid, weather, Lyon").click_modifiers(CMD);
    window
        .settle()
        .sees("+ Answer in Finnish.")
        .sees("+ temperature: 0.5")
        .sees("The schemas and answers are the same.");
}

#[test]
fn panes_fold_enlarge_and_take_the_focus_from_the_keyboard() {
    let (_sandbox, mut window) = sending_to(&Server::always(Reply::chat(ANSWER)));
    window
        .click("Fold Schema")
        .lacks("Schema text")
        .sees("Input text")
        .click("Unfold Schema")
        .sees("Schema text");
    window
        .press(CMD, Key::I)
        .press(CMD, Key::M)
        .lacks("Schema text")
        .lacks("Nothing sent yet")
        .write("x");
    assert!(window.value("Input text").contains('x'));
    window
        .press(Modifiers::SHIFT, Key::F6)
        .sees("Schema text")
        .lacks("Input text")
        .press(CMD, Key::M)
        .sees("Input text");
}
