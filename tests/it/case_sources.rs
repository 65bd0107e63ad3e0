//! Cases under the names that people use, with variables and conversations, and kept in a file of their own.

use std::sync::Arc;

use schemalab::run::Case;
use schemalab::schema::Schema;
use schemalab::workspace::merge::{Side, merge};
use schemalab::workspace::{Contents, Project};
use serde_json::{Value, json};

use crate::support::{ANSWER, Reply, Sandbox, Server, parse_cases, weather};

#[test]
fn common_names_for_the_input_and_the_label_are_understood() {
    let label = r#"{"city": "Lyon"}"#;
    let mut files = vec![
        json!([{"question": "x", "city": "Lyon"}]).to_string(),
        json!({"messages": [{"role": "user", "content": "x"}, {"role": "assistant", "content": label}]}).to_string(),
        "Text,Ground Truth\r\nx,\"{\"\"city\"\": \"\"Lyon\"\"}\"\r\n".into(),
    ];
    files.extend(
        ["expected", "expected_output", "ground_truth", "ideal"]
            .map(|name| json!({"prompt": "x", name: label}).to_string()),
    );
    for text in files {
        let cases = parse_cases(&text, &Schema::new(weather())).unwrap().cases;
        assert_eq!(
            json!(cases),
            json!([{"input": "x", "expect": {"city": "Lyon"}}]),
            "{text}"
        );
    }
}

#[test]
fn other_columns_fill_placeholders_and_any_can_be_given_a_role() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat(ANSWER)));
    sandbox.lab(json!({"request": {"messages": [{"role": "user", "content": "In {{ language }}: {{input}}"}]}}));
    sandbox.write(
        "cases.csv",
        "wording,Language,place\n{{language}},French,Lyon\n",
    );
    let mapped = "--cases cases.csv --column wording=input --column place=expect.city";
    let ran = sandbox.on(&server, "test", mapped);
    ran.has(0, json!({"checked": 1, "columns": {"wording": "input", "Language": "{{language}}", "place": "expect.city"}}));
    assert_eq!(server.last().prompt(), "In French: {{language}}");
    sandbox
        .run(&format!(
            "test weather.schema.json {} {mapped}",
            server.flags("openai")
        ))
        .says("place is the expected city");
    sandbox
        .on(&server, "test", &format!("{mapped} --column plcae=unused"))
        .refused("plcae");
    sandbox.write("cases.csv", "input\nx\n");
    sandbox
        .on(&server, "test", "--cases cases.csv")
        .refused("{{ language }}");
}

#[test]
fn a_conversation_is_sent_turn_by_turn() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat(ANSWER)));
    let turns = json!([{"role": "user", "content": "Lyon?"}, {"role": "assistant", "content": "Which day?"}, {"role": "user", "content": "Today."}]);
    sandbox.write(
        "cases.jsonl",
        json!({"input": turns, "city": "Lyon"}).to_string(),
    );
    sandbox
        .on(&server, "test", "--cases cases.jsonl")
        .has(0, json!({"checked": 1}));
    assert_eq!(server.last().body["messages"], turns);
}

/// The file after the second case is relabelled, the first removed and one added.
fn edited(name: &str, text: &[u8]) -> Result<String, String> {
    let sandbox = Sandbox::new();
    sandbox.write(name, text);
    sandbox.lab(json!({"case_file": name}));
    let (path, lab) = (
        sandbox.path("weather.schema.json"),
        sandbox.read("weather.lab.json"),
    );
    let project = Project::of(&path).unwrap();
    let opened = Contents::read(&project, &path).unwrap();
    let mut contents = opened.clone();
    Arc::make_mut(&mut contents.lab.cases[1])
        .expect
        .insert("city".into(), Value::from("Nice, FR"));
    contents.lab.cases.remove(0);
    contents.lab.cases.push(Arc::new(Case::new("new")));
    contents
        .write(&project, &path, Some(&opened))
        .map_err(|error| error.to_string())?;
    assert_eq!(sandbox.read("weather.lab.json"), lab);
    Ok(sandbox.read(name))
}

#[test]
fn a_case_file_is_changed_only_as_far_as_needed() {
    for (name, before, after) in [
        (
            "cases.csv",
            "\u{feff}Towns\r\ntext;city;note\r\na;Lyon;1\r\nb;Paris;keep\r\n\"c\";Metz;\r\n",
            "\u{feff}Towns\r\ntext;city;note\r\nb;Nice, FR;keep\r\n\"c\";Metz;\r\nnew;;\r\n",
        ),
        (
            "cases.jsonl",
            "{\"text\": \"a\"}\n{\"text\": \"b\", \"ideal\": {\"city\": \"Paris\"}, \"id\": 1.50}\n{ \"text\":\"c\" }\n",
            "{\"text\": \"b\", \"ideal\": {\"city\": \"Nice, FR\"}, \"id\": 1.50}\n{ \"text\":\"c\" }\n{ \"text\": \"new\" }\n",
        ),
    ] {
        assert_eq!(edited(name, before.as_bytes()).unwrap(), after);
    }
}

#[test]
fn a_case_file_is_run_and_has_to_be_inside_the_project() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat(ANSWER)));
    sandbox.write("sets/a.csv", "input,city\nx,Lyon\n");
    sandbox.lab(json!({"case_file": "sets/a.csv"}));
    sandbox
        .on(&server, "test", "")
        .has(0, json!({"checked": 1}));
    sandbox.write(".env", "input\nsecret\n");
    for name in [".env", "../a.csv", "sets/gone.csv"] {
        sandbox.lab(json!({"case_file": name}));
        assert_eq!(sandbox.on(&server, "test", "").code, 2, "{name}");
    }
    assert_eq!(server.seen().len(), 1);
}

#[test]
fn two_peoples_edits_join_row_by_row_and_two_labels_for_one_case_conflict() {
    let contents = |rows: &str| {
        let mut contents = Contents::default();
        contents.lab.cases = parse_cases(&format!("input,city\n{rows}"), &Schema::new(weather()))
            .unwrap()
            .cases;
        contents
    };
    let (base, ours) = (
        contents("a,Lyon\nb,Metz\nc,Pau"),
        contents("a,Nice\nb,Metz\nc2,Pau"),
    );
    assert_eq!(
        merge(&base, &ours, &contents("a,Lyon\nb2,Metz\nc,Pau"), None)
            .unwrap()
            .lab
            .cases
            .len(),
        3
    );
    assert_eq!(
        merge(
            &base,
            &contents("a,Nice\nb,Metz\nc,Pau"),
            &contents("a,Lyon\nb2,Metz\nc,Pau"),
            None
        ),
        Some(contents("a,Nice\nb2,Metz\nc,Pau"))
    );
    let theirs = contents("a,Caen\nb,Metz\nc,Pau");
    assert_eq!(merge(&base, &ours, &theirs, None), None);
    assert_eq!(
        merge(&base, &ours, &theirs, Some(Side::Theirs)),
        Some(contents("a,Caen\nb,Metz\nc2,Pau"))
    );
}
