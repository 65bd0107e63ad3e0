//! The guided tour.

use eframe::egui::{Key, Modifiers};
use serde_json::json;

use super::sending_to;
use crate::support::{ANSWER, Reply, Server};

const NONE: Modifiers = Modifiers::NONE;

#[test]
fn each_step_shows_its_point_and_nothing_of_the_users_is_touched() {
    let server = Server::always(Reply::chat(ANSWER));
    let (sandbox, mut window) = sending_to(&server);
    window
        .click("Tour")
        .sees("\"city\": \"Lisbon\"")
        .sees("Simulated")
        .lacks("weather.schema.json");
    let lessons = [
        "502 · timeout",
        "simulated, cached",
        "502 · schema_rejected",
        "-       \"minimum\": 1,",
        "Priority 3 needs a human: ",
        "7 of 8 passed",
        "Bad request",
        "reports broken output",
        "Held in 3 of 3",
        "Per 1,000 calls",
    ];
    for (lesson, key) in lessons
        .into_iter()
        .zip([Key::ArrowRight, Key::PageDown].into_iter().cycle())
    {
        window
            .press(NONE, key)
            .sees(lesson)
            .lacks("no answer to the prompt");
    }
    window
        .press(NONE, Key::ArrowRight)
        .sees("11 of 11")
        .press(NONE, Key::ArrowLeft)
        .sees("10 of 11");
    window
        .click("End tour")
        .sees("weather.schema.json · saved")
        .lacks("Kept");
    window.click("History").sees("All 0");
    sandbox
        .json("wallet --practice")
        .has(0, json!({"spent_usd": 0}));
}

#[test]
fn a_step_shows_the_same_when_the_one_before_was_hurried() {
    let (_sandbox, mut window) = sending_to(&Server::always(Reply::chat(ANSWER)));
    window
        .click("Tour")
        .tap("Next")
        .waits_for("2 of 11")
        .click("Next");
    window
        .sees("simulated, cached")
        .click("Timeline")
        .lacks("first use");
}

#[test]
fn what_the_user_makes_during_it_is_kept() {
    let (_sandbox, mut window) = sending_to(&Server::always(Reply::chat(ANSWER)));
    window
        .click("Tour")
        .command("new schema")
        .fill("Schema text", r#"{"title": "made on tour"}"#);
    window
        .click("Next")
        .click("End tour")
        .sees("Kept untitled")
        .click("untitled, •");
    assert!(window.schema().contains("made on tour"));
}
