//! The editor, its helpers, and files.

use eframe::egui::{Event, Key, Modifiers};
use serde_json::{Value, json};

use super::Window;
use crate::support::{KEY, Sandbox, body, weather};

const NONE: Modifiers = Modifiers::NONE;
const CMD: Modifiers = Modifiers::COMMAND;

fn editing(text: &str) -> (Sandbox, Window) {
    let sandbox = Sandbox::new();
    sandbox.write("s.schema.json", text);
    let window = Window::open(&sandbox, Some("s.schema.json"));
    (sandbox, window)
}

#[test]
fn typing_indents_completes_keywords_and_locates_syntax_errors() {
    let (_sandbox, mut window) = editing("");
    window
        .click("Schema text")
        .write("{")
        .press(NONE, Key::Enter)
        .write("\"ty")
        .sees("the text does not parse")
        .sees("2:3");
    window
        .press(NONE, Key::Tab)
        .write("\"")
        .write("ob")
        .press(NONE, Key::Enter)
        .write(",")
        .press(NONE, Key::Enter)
        .write("\"prop")
        .press(NONE, Key::Tab);
    // Here a key is a field's name, and nothing is offered.
    window.write("\"ty").press(NONE, Key::Tab);
    assert_eq!(
        window.schema(),
        "{\n  \"type\": \"object\",\n  \"properties\": {\"ty  }"
    );
}

#[test]
fn a_fix_shows_its_diff_first_and_is_one_undo() {
    let sandbox = Sandbox::new();
    let mut window = Window::open(&sandbox, None);
    let before = window.click("support_ticket").sees("Bedrock 2").schema();
    window
        .click("Replace with enum [1, 2, 3]")
        .sees("keeps the meaning")
        .sees("-       \"minimum\": 1,");
    assert_eq!(window.schema(), before);
    window
        .click("Apply")
        .sees("✓ Bedrock")
        .click("Anthropic")
        .sees(" of 24")
        .click("invoice")
        .command("undo")
        .click("support_ticket")
        .sees("✓ Bedrock");
    assert_eq!(window.command("undo").sees("Bedrock 2").schema(), before);
}

#[test]
fn find_format_and_go_to_ref_move_through_the_text() {
    let (_sandbox, mut window) =
        editing("{\"items\":{\"$ref\":\"#/$defs/É\"}, // note\r\n\"$defs\":{\"É\":{}}}");
    window
        .command("format schema")
        .press(CMD, Key::F)
        .write("$REF")
        .sees("1 of 1")
        .press(NONE, Key::Escape)
        .press(NONE, Key::F12)
        .write("\"B\"");
    assert_eq!(
        window.schema(),
        "{\r\n  \"items\": { \"$ref\": \"#/$defs/É\" }, // note\r\n  \"$defs\": {\r\n    \"B\": {}\r\n  }\r\n}\r\n"
    );
}

#[test]
fn seeded_keystrokes_on_awkward_text_all_undo() {
    let original = "{\r\n\t\"naïve\": \"é\\\"\", /* a\r\n b */ \"long\": \"".to_owned()
        + &"wörd ".repeat(60)
        + "\"\r\n}\\";
    let (_sandbox, mut window) = editing(&original);
    window.click("Schema text");
    let keys = [
        Key::ArrowLeft,
        Key::ArrowRight,
        Key::ArrowUp,
        Key::ArrowDown,
        Key::Home,
        Key::End,
        Key::Backspace,
        Key::Delete,
        Key::Enter,
        Key::Tab,
        Key::PageUp,
    ];
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..150 {
        window.harness.key_press_modifiers(
            random
                .choice([NONE, NONE, Modifiers::SHIFT, Modifiers::ALT])
                .unwrap(),
            random.choice(keys).unwrap(),
        );
        window.harness.event(Event::Text(
            random
                .choice(["", "", "é", "\"", "}", "\\", "/*"])
                .unwrap()
                .into(),
        ));
        window.harness.step();
    }
    assert_ne!(window.schema(), original);
    while window.schema() != original {
        let before = window.schema();
        window.harness.key_press_modifiers(CMD, Key::Z);
        window.harness.step();
        assert!(
            window.schema() != before || random.u8(..) > 8,
            "undo ran out at {before:?}"
        );
    }
}

#[test]
fn fields_edit_the_same_text() {
    let (_sandbox, mut window) =
        editing("{\n  // kept\n  \"type\": \"object\",\n  \"properties\": {},\n  \"x-own\": 1\n}");
    window
        .click("Fields")
        .click("Add field")
        .fill("Field name", "size")
        .press(NONE, Key::Enter)
        .click("Field type")
        .click("enum");
    window
        .fill("Enum values", "S, M")
        .press(NONE, Key::Enter)
        .fill("Field description", "How large")
        .press(NONE, Key::Enter);
    let schema: Value = schemalab::schema::text::parse_value(&window.schema()).unwrap();
    assert_eq!(
        schema["properties"]["size"],
        json!({"type": "string", "enum": ["S", "M"], "description": "How large"})
    );
    assert!(window.schema().contains("// kept") && schema["x-own"] == 1);
}

#[test]
fn a_half_typed_field_is_saved_and_never_lands_in_another_schema() {
    let (sandbox, mut window) = editing("{\"type\": \"object\"}");
    window
        .click("Fields")
        .fill("Field description", "first")
        .press(CMD, Key::S);
    assert!(sandbox.read("s.schema.json").contains("first"));
    assert!(
        !window
            .fill("Field description", "second")
            .click("invoice")
            .schema()
            .contains("second")
    );
    assert!(window.click("s, •").schema().contains("second"));
    assert!(
        window
            .fill("Field description", "third")
            .click("JSON")
            .schema()
            .contains("third")
    );
}

#[test]
fn an_unfinished_body_stays_with_its_schema() {
    let (_sandbox, mut window) = editing("{}");
    window
        .click("Body")
        .fill("Request body", "{\"seed\": 42 oops")
        .press(CMD, Key::S)
        .sees("42 oops")
        .sees("not part of what was saved");
    assert!(!window.click("invoice").text().contains("42 oops"));
    window.click("s, •").sees("42 oops");
}

#[test]
fn taking_the_disks_side_keeps_what_was_not_in_conflict() {
    let (sandbox, mut window) = editing("{}");
    window
        .fill("Schema text", "{\"title\": \"mine\"}")
        .fill("Input text", "my prompt");
    sandbox.write("s.schema.json", "{\"title\": \"theirs\"}");
    assert!(
        window
            .waits_for("changed on disk")
            .click("Take the disk's")
            .sees("my prompt")
            .schema()
            .contains("theirs")
    );
}

#[test]
fn weight_code_and_scratch_follow_the_schema() {
    let (_sandbox, mut window) = editing(&weather().to_string());
    window
        .click("Weight")
        .sees("Per 1,000 calls")
        .sees("celsius")
        .click("Code")
        .sees("class S(BaseModel)");
    window
        .click("Scratch")
        .click("Fill with a sample")
        .sees("Valid.")
        .fill("JSON to check", "{\"city\": 1}")
        .sees("in 2 places");
}

#[test]
fn a_pasted_curl_command_loses_its_key_and_a_python_dict_gets_an_offer() {
    let (sandbox, mut window) = editing("{}");
    window
        .fill(
            "Schema text",
            &format!(
                "curl https://host.example -H 'Authorization: Bearer {KEY}' -d '{}'",
                body(weather())
            ),
        )
        .sees("Lyon, 21.5 degrees.");
    assert_eq!(window.schema().parse::<Value>().unwrap(), weather());
    window
        .fill(
            "Schema text",
            "{'type': 'object', 'additionalProperties': False}",
        )
        .click("Convert to JSON");
    assert_eq!(
        window.schema().parse::<Value>().unwrap()["additionalProperties"],
        false
    );
    window
        .command("new from sample")
        .event(Event::Paste("{\"age\": 3}".into()))
        .click("Create");
    assert_eq!(
        window.schema().parse::<Value>().unwrap()["properties"]["age"]["type"],
        "integer"
    );
    drop(window);
    assert!(sandbox.files_with("", KEY).is_empty());
}

#[test]
fn a_change_on_disk_is_followed_and_a_conflict_overwrites_neither_side() {
    let (sandbox, mut window) = editing("{\"title\": \"one\"}");
    sandbox.write("s.schema.json", "{\"title\": \"second\"}");
    window
        .waits_for("second")
        .fill("Schema text", "{\"title\": \"mine\"}");
    sandbox.write("s.schema.json", "{\"title\": \"theirs\"}");
    window
        .press(CMD, Key::S)
        .sees("changed on disk while you were editing");
    assert!(sandbox.read("s.schema.json").contains("theirs") && window.schema().contains("mine"));
    window
        .click("Compare…")
        .sees("- {\"title\": \"theirs\"}")
        .click("Close")
        .click("Keep mine")
        .press(CMD, Key::S)
        .sees("· saved");
    assert!(sandbox.read("s.schema.json").contains("mine") && !sandbox.path("s.lab.json").exists());
}

#[test]
fn unsaved_edits_come_back_once_and_not_from_a_window_that_is_still_open() {
    let (sandbox, mut first) = editing("{}");
    first.fill("Schema text", "{\"title\": \"unsaved\"}");
    assert!(
        !sandbox.files_with("data", "unsaved\\\"").is_empty(),
        "they are on disk before the window closes"
    );
    assert!(!Window::open(&sandbox, None).text().contains("Brought back"));
    drop(first);
    let mut next = Window::open(&sandbox, None);
    assert!(
        next.sees("Brought back unsaved edits to 1 schema")
            .schema()
            .contains("unsaved")
            && sandbox.read("s.schema.json") == "{}"
    );
    next.command("discard").click("Discard");
    drop(next);
    assert!(!Window::open(&sandbox, None).text().contains("Brought back"));
}

#[test]
fn an_example_is_saved_by_a_typed_path_and_a_folder_shows_a_broken_file_as_one_item() {
    let sandbox = Sandbox::new();
    sandbox.write("set/broken.schema.json", b"\xff\xfe\x00\xd8");
    let mut window = Window::open(&sandbox, None);
    window
        .click("support_ticket")
        .press(CMD, Key::S)
        .sees("Type the path instead")
        .fill("Path", &sandbox.path("set/ticket").display().to_string())
        .click("Save");
    assert!(
        sandbox.read("set/ticket.schema.json") == window.schema()
            && sandbox
                .read("set/ticket.lab.json")
                .starts_with("{\n  \"version\": 1,")
    );
    window
        .command("open folder")
        .fill("Path", &sandbox.path("set").display().to_string())
        .click("Open")
        .click("broken")
        .sees("not UTF-8")
        .click("ticket")
        .sees("Bedrock 2");
}
