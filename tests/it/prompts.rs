//! Placeholders, and where an input goes.

use schemalab::run::{Case, template};
use serde_json::json;

use crate::support::{ANSWER, Reply, Sandbox, Server};

fn asking(message: &str) -> (Sandbox, Server) {
    let sandbox = Sandbox::new();
    sandbox.lab(json!({"request": {"messages": [{"role": "user", "content": message}]}}));
    sandbox.write("cases.csv", "input\nsay {{input}} or {{place}}\n");
    (sandbox, Server::always(Reply::chat(ANSWER)))
}

#[test]
fn a_placeholder_takes_any_spacing_and_case_and_an_input_is_only_text() {
    for placeholder in [
        "{{input}}",
        "{{ input }}",
        "{{INPUT}}",
        "{input}",
        "{ Input }",
    ] {
        let (sandbox, server) = asking(&format!("Read {placeholder} as {{\"city\": 1}}"));
        sandbox
            .on(&server, "test", "--cases cases.csv")
            .has(0, json!({"passed": 1}));
        assert_eq!(
            server.last().prompt(),
            "Read say {{input}} or {{place}} as {\"city\": 1}"
        );
    }
}

#[test]
fn a_placeholder_that_nothing_fills_is_an_error() {
    let (sandbox, server) = asking("{{input}} near {{place}}");
    sandbox
        .on(&server, "test", "--cases cases.csv")
        .refused("{{place}}");
    let (sandbox, _) = asking("Read {{input}}");
    sandbox.on(&server, "send", "").refused("Nothing fills");
    assert!(server.seen().is_empty());
}

#[test]
fn a_prompt_fills_the_template_and_a_replaced_message_is_reported() {
    let (sandbox, server) = asking("Classify: {{input}}");
    sandbox
        .on(&server, "send", "--prompt rain")
        .has(0, json!({}));
    assert_eq!(server.last().prompt(), "Classify: rain");
    let (sandbox, server) = asking("Name the city in French");
    sandbox
        .on(&server, "test", "--cases cases.csv")
        .says("replaced the last user message");
    sandbox
        .on(&server, "test", "--cases cases.csv --prompt 'In French'")
        .refused("prompt's place");
}

#[test]
fn any_text_survives_escaping_and_filling() {
    let mut random = fastrand::Rng::with_seed(2);
    let pieces = [
        "{",
        "}",
        "{{",
        "}}",
        "input",
        "place",
        " ",
        "\\",
        "é",
        "{{input}}",
        "{input}",
    ];
    for _ in 0..5000 {
        let text: String = (0..random.usize(..9))
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect();
        let escaped = template::escape(&text);
        assert_eq!(
            template::first_unfilled(&escaped, &Case::default()),
            None,
            "{text}"
        );
        assert_eq!(template::fill(&escaped, &Case::new("X")), text);
        assert_eq!(
            template::fill("<{{input}}>", &Case::new(&text)),
            format!("<{text}>")
        );
    }
}

#[test]
fn an_input_with_no_user_message_is_sent_as_one() {
    let sandbox = Sandbox::new();
    sandbox.lab(json!({"input": "hello"}));
    let ran = sandbox.json("export weather.schema.json --as chat");
    let body: serde_json::Value = ran.json["text"].as_str().unwrap().parse().unwrap();
    assert_eq!(
        body["messages"],
        json!([{"role": "user", "content": "hello"}])
    );
}
