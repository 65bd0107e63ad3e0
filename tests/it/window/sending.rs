//! The playground's main job.

use eframe::egui::{Key, Modifiers};
use serde_json::json;

use super::{Window, sending_to};
use crate::support::server::Ending;
use crate::support::{ANSWER, KEY, Reply, Sandbox, Server, body, object, wait_until};

#[test]
fn first_launch_has_the_examples_asks_before_downloading_and_then_rests() {
    let sandbox = Sandbox::new();
    let mut window = Window::open(&sandbox, None);
    for example in [
        "comment_tree",
        "invoice",
        "bug_report",
        "support_ticket",
        "weather_reading",
    ] {
        window.click(example).sees("✓ Local").sees("holds $");
    }
    window
        .click("Send")
        .sees("MB from huggingface.co")
        .click("Use rehearsal instead")
        .sees("Valid")
        .sees("simulated");
    assert!(!sandbox.path("models").exists());
    assert!(window.harness.run() <= 2, "it draws no frames at rest");
}

#[test]
fn a_send_shows_its_verdict_figures_and_ledger() {
    let server = Server::always(Reply::chat(ANSWER));
    let (_sandbox, mut window) = sending_to(&server);
    window
        .sees(&server.url[7..])
        .sees("not sent from here yet")
        .press(Modifiers::COMMAND, Key::Enter);
    window
        .sees("200 · finish_reason stop")
        .sees("100 + 20")
        .sees("needs two warm calls")
        .sees("\"celsius\": 21.5")
        .sees("$4.99")
        .sees("First sent just now");
    window
        .click("Raw")
        .sees("chat.completion")
        .click("Wallet")
        .sees("charge, weather on test · m, $0.0002");
    window
        .fill("New balance in dollars", "0")
        .click("Set balance")
        .click("Close")
        .click("Send")
        .sees("Not enough funds");
    assert_eq!(server.seen().len(), 1);
}

#[test]
fn each_violation_is_listed_and_can_be_chosen() {
    let server = Server::always(Reply::chat(r#"{"city":1,"celsius":"warm"}"#));
    let (_sandbox, mut window) = sending_to(&server);
    window
        .click("Send")
        .sees("breaks the schema in 2 places")
        .sees("✓ Parsed")
        .sees("✗ Breaks the schema")
        .click("/celsius, \"warm\" is not of type");
}

#[test]
fn the_answer_shows_as_it_streams_and_cancel_closes_the_connection() {
    let piece = json!(["", {"choices": [{"delta": {"content": "{\"city\":\"Ly"}}]}]);
    let server = Server::always(Reply {
        ending: Ending::Stall,
        ..crate::wires::streamed(&json!("chat"), &[piece])
    });
    let (_sandbox, mut window) = sending_to(&server);
    window
        .click("Settings")
        .click("stream")
        .tap("Send")
        .waits_for("\"city\": \"Ly")
        .click("Cancel")
        .sees("Cancelled")
        .lacks(" held");
    wait_until("the server sees the connection close", || {
        server.hung_up() == 1
    });
}

#[test]
fn the_form_and_the_body_are_two_views_of_one_request() {
    let server = Server::always(Reply::chat(ANSWER));
    let (sandbox, mut window) = sending_to(&server);
    window
        .click("Settings")
        .fill("Temperature", "0.5")
        .click("Body")
        .sees("\"temperature\": 0.5");
    let mut request = body(object(json!({"town": {"type": "string"}})));
    (request["top_p"], request["max_tokens"]) = (0.9.into(), 77.into());
    window
        .fill(
            "Request body",
            &request.to_string().replace("\"strict\"", "\"strikt\""),
        )
        .sees("`response_format.json_schema.strikt` is not a supported field");
    window
        .press(Modifiers::COMMAND, Key::Enter)
        .fill("Request body", &request.to_string())
        .click("Upstream")
        .sees("/chat/completions")
        .click("Form")
        .sees("77");
    assert!(window.schema().contains("town") && server.seen().is_empty());
    window.click("Send").press(Modifiers::COMMAND, Key::S);
    request["stream"] = false.into();
    assert_eq!(server.last().body, request);
    assert!(sandbox.read("weather.lab.json").contains("\"top_p\": 0.9"));
}

#[test]
fn a_provider_is_added_with_its_url_key_and_price() {
    let server = Server::new(|seen| {
        if seen.path == "/models" {
            Reply::json(200, &json!({"data": [{"id": "listed"}]}))
        } else {
            Reply::chat(ANSWER)
        }
    });
    let sandbox = Sandbox::new();
    let mut window = Window::open(&sandbox, None);
    window
        .command("providers")
        .click("Add a provider")
        .fill("Provider name", "team")
        .fill("Base URL", &server.url)
        .fill("Key", KEY);
    window
        .click("Test connection")
        .sees("the key lasts until you quit")
        .sees("it lists 1 model")
        .click("Use for weather_reading");
    window
        .click("Route")
        .click("Ask the provider for its list")
        .click("listed")
        .sees("What does listed cost?")
        .sees("dialect is unknown");
    window
        .fill("Input price", "1")
        .fill("Output price", "5")
        .click("Set price")
        .click("Send")
        .sees("$0.0002")
        .click("Upstream")
        .sees("Bearer [hidden]");
    assert_eq!(
        server.last().headers["authorization"],
        format!("Bearer {KEY}")
    );
    assert!(!window.text().contains(KEY));
    drop(window);
    assert!(sandbox.files_with("", KEY).is_empty());
}

#[test]
fn the_local_models_tokens_are_shown_beside_an_unconstrained_run() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("tiny")).unwrap();
    crate::tiny_model::write(&sandbox.path("tiny"));
    sandbox.write(
        "flag.schema.json",
        object(json!({"ok": {"type": "boolean"}})).to_string(),
    );
    let request = json!({"messages": [{"role": "user", "content": "hi"}], "max_tokens": 16});
    sandbox.write(
        "flag.lab.json",
        json!({"version": 1, "model": sandbox.path("tiny"), "request": request}).to_string(),
    );
    let mut window = Window::with(
        egui_kittest::Harness::builder().allow_missing_glyphs(),
        &sandbox,
        Some("flag.schema.json"),
    );
    window
        .click("Send")
        .sees("Valid")
        .sees("measured")
        .click("Tokens")
        .sees("forced by the grammar")
        .click("unconstrained")
        .sees("Unconstrained: ");
}

#[test]
fn a_rehearsed_run_is_listed_as_simulated_and_not_with_a_time() {
    let sandbox = Sandbox::new();
    let mut window = Window::open(&sandbox, None);
    window
        .click("Route")
        .click("Rehearsal")
        .click("sample")
        .click("Send")
        .sees("Lisbon")
        .sees("kept with the example");
    window
        .fill("Input text", "Oslo, -3 degrees.")
        .click("Send")
        .sees("no answer to the prompt");
    window
        .sees("Earlier runs of weather_reading")
        .sees("Valid, ")
        .sees(", simulated");
}
