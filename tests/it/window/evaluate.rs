//! The Evaluate screen.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use eframe::egui::{Key, Modifiers};
use serde_json::{Value, json};

use super::{Window, route_to};
use crate::support::{Reply, Sandbox, Server, json_lines, object, town_reply, towns};

fn evaluating(server: &Server, cases: &str) -> (Sandbox, Window) {
    let sandbox = Sandbox::new();
    route_to(&sandbox, server);
    let messages = json!([{"role": "system", "content": "Read it."}]);
    sandbox.lab(
        json!({"provider": "test", "request": {"messages": messages}, "cases": json_lines(cases)}),
    );
    let mut window = Window::open(&sandbox, Some("weather.schema.json"));
    window.click("Evaluate");
    (sandbox, window)
}

fn lab(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read("weather.lab.json")).unwrap()
}

impl Window {
    fn key(&mut self, key: Key) -> &mut Self {
        self.press(Modifiers::NONE, key)
    }

    fn run_carefully(&mut self) -> &mut Self {
        self.click("Playground")
            .fill("System message", "Be careful.")
            .click("Evaluate")
            .click("Run the cases")
    }

    fn import(&mut self, sandbox: &Sandbox, name: &str) -> &mut Self {
        self.command("import cases")
            .fill("Path", sandbox.path(name).to_str().unwrap())
            .click("Open")
    }
}

#[test]
fn a_change_is_shown_to_be_better_and_both_are_found_after_a_restart() {
    let server = Server::new(town_reply);
    let (sandbox, mut window) = evaluating(&server, &towns(20));
    window
        .click("Run the cases")
        .sees("#1: 10 of 20 passed")
        .sees("city, 0.50, 10 wrong");
    window
        .run_carefully()
        .sees("#2 is better than #1")
        .sees("10 fixed, 0 broke")
        .sees("+0.50")
        .save();
    window
        .click("What changed")
        .sees("system message changed")
        .click("Close");
    window
        .command("name the evaluation")
        .write("careful")
        .key(Key::Enter)
        .command("pin as the baseline");
    drop(window);

    let mut window = Window::open(&sandbox, Some("weather.schema.json"));
    window
        .click("Evaluate")
        .click("Results")
        .sees("Evaluation #2, careful, F1 1.00")
        .sees("baseline");
    window
        .click("Evaluation #1, the first")
        .sees("#1 is worse than #2")
        .sees("Out of date: the messages changed.");
    window
        .command("restore its schema")
        .lacks("Out of date")
        .undo()
        .sees("Undid restoring #1.");
    window
        .command("delete the evaluation")
        .click("Erase")
        .lacks("Evaluation #1");
    assert_eq!(server.seen().len(), 40);
}

#[test]
fn a_field_filters_the_cases_and_a_setting_or_a_label_rescores_with_no_call() {
    let server = Server::new(town_reply);
    let (_sandbox, mut window) = evaluating(&server, &towns(4));
    window
        .click("Run the cases")
        .click("city, 0.50")
        .sees("2 cases")
        .sees("town 1, TOWN 1, 1")
        .lacks("1, town 0");
    window.key(Key::ArrowDown).sees("Case 2");
    window.find("city, \"town 1\", \"TOWN 1\"").hover();
    window
        .settle()
        .click("Use as label")
        .sees("3 of 4 passed")
        .undo()
        .sees("2 of 4 passed");
    window
        .click("Ignore case and spacing")
        .sees("4 of 4 passed")
        .sees("F1 1.00");
    assert_eq!(server.seen().len(), 4);
}

#[test]
fn unlabelled_answers_are_accepted_or_corrected_from_the_keyboard() {
    let server = Server::new(town_reply);
    let (sandbox, mut window) = evaluating(
        &server,
        "{\"input\": \"town 0\"}\n{\"input\": \"town 1\"}\n{\"input\": \"town 2\"}",
    );
    window
        .click("Run the cases")
        .sees("only validity was checked")
        .sees("town 0, no label");
    window
        .key(Key::A)
        .sees("Case 2")
        .key(Key::E)
        .key(Key::Tab)
        .write("warm")
        .key(Key::Enter)
        .sees("It expects celsius");
    window
        .fill("Expected celsius", "7")
        .key(Key::Enter)
        .sees("Case 3");
    window.click("Search the answered cases").key(Key::A).save();
    let expected =
        json!([{"city": "town 0", "celsius": 0}, {"city": "TOWN 1", "celsius": 7}, null]);
    assert_eq!(
        lab(&sandbox)["cases"]
            .as_array()
            .unwrap()
            .iter()
            .map(|case| case["expect"].clone())
            .collect::<Value>(),
        expected
    );
}

#[test]
fn an_outage_is_continued_with_the_evaluations_own_messages() {
    let is_down = Arc::new(AtomicBool::new(true));
    let server = Server::new({
        let is_down = is_down.clone();
        move |seen| {
            if seen.number >= 4 && is_down.load(Ordering::SeqCst) {
                Reply::error(401, "No.")
            } else {
                town_reply(seen)
            }
        }
    });
    let (_sandbox, mut window) = evaluating(&server, &towns(20));
    window.click("Run the cases").sees("stopped at 4");
    is_down.store(false, Ordering::SeqCst);
    let before = server.seen().len();
    window
        .click("Playground")
        .fill("System message", "Be careful.")
        .click("Evaluate")
        .click("Continue")
        .sees("#1: 10 of 20 passed");
    assert_eq!(server.seen().len(), before + 16);
    window
        .command("run the failed cases again")
        .sees("#2: 10 of 10 passed")
        .sees("kept out of comparisons");
}

#[test]
fn with_history_off_evaluations_are_compared_and_nothing_is_written() {
    let server = Server::new(town_reply);
    let (sandbox, mut window) = evaluating(&server, &towns(20));
    window
        .command("switch history")
        .click("Run the cases")
        .run_carefully()
        .sees(" is better than ");
    assert_eq!(
        sandbox.files_with("data", "TOWN 1"),
        Vec::<std::path::PathBuf>::new()
    );
}

#[test]
fn an_import_shows_its_columns_and_adds_nothing_twice() {
    let (sandbox, mut window) = evaluating(&Server::new(town_reply), "");
    sandbox.write("towns.csv", "text,place\ntown 1,Lyon\ntown 2,Metz\n");
    window
        .import(&sandbox, "towns.csv")
        .sees("Lyon  ·  Metz")
        .sees("2 cases, 0 with a label");
    window
        .click("Column place")
        .click("the expected city")
        .sees("2 with a label")
        .click("Import")
        .sees("2 cases");
    window
        .import(&sandbox, "towns.csv")
        .sees("2 are here already")
        .click("Column place")
        .click("the expected city");
    window
        .click("Keep the cases in this file")
        .click("Import")
        .sees("cases from towns.csv")
        .sees("2 cases");
    window.fill("Expected city", "Nice").save();
    assert_eq!(
        sandbox.read("towns.csv"),
        "text,place\ntown 1,Nice\ntown 2,Metz\n"
    );
    assert_eq!(
        (
            &lab(&sandbox)["cases"],
            &lab(&sandbox)["case_file"]["columns"]
        ),
        (&Value::Null, &json!({"place": "expect.city"}))
    );
    sandbox.write(
        "towns.csv",
        "text,place\ntown 1,Nice\ntown 2,Metz\ntown 3,Pau\n",
    );
    window
        .waits_for("3 cases")
        .import(&sandbox, "weather.schema.json")
        .click("Import")
        .sees("3 cases");
}

#[test]
fn cases_are_searched_ticked_shown_as_examples_and_removed() {
    let server = Server::new(town_reply);
    let (_sandbox, mut window) = evaluating(&server, &towns(12));
    window
        .fill("Search the cases", "TOWN 1")
        .sees("3 of 12 cases")
        .click("Tick all")
        .click("Use as examples")
        .sees("Added 3 examples");
    window.click("Run the cases").sees("of 9 passed");
    assert_eq!(
        server.last().body["messages"][2]["content"],
        r#"{"city": "town 1", "celsius": 1}"#
    );
    window
        .click("Cases")
        .click("Remove them")
        .sees("0 of 9 cases")
        .undo()
        .sees("Undid removing 3 cases.");
}

#[test]
fn a_renamed_field_is_offered_to_the_labels() {
    let (sandbox, mut window) = evaluating(&Server::new(town_reply), &towns(2));
    let renamed = object(json!({"town": {"type": "string"}, "celsius": {"type": "number"}}));
    window
        .click("Playground")
        .fill("Schema text", &renamed.to_string())
        .click("Fields")
        .click("Rename it town")
        .lacks("Rename it")
        .save();
    assert_eq!(
        lab(&sandbox)["cases"][1]["expect"],
        json!({"town": "town 1", "celsius": 1})
    );
}

#[test]
fn the_playground_says_which_values_are_not_in_the_input() {
    let server = Server::always(Reply::chat(r#"{"city": "Town  1", "celsius": 30}"#));
    let (_sandbox, mut window) = evaluating(&server, &towns(2));
    window
        .click("Playground")
        .click("Next case")
        .click("Next case")
        .click("Send")
        .sees("Not in the input: celsius.")
        .sees("0 of 2 as expected");
}
