//! What history keeps, finds and erases.

use schemalab::history::{Filter, History};
use schemalab::run::{Cause, Verdict};
use serde_json::json;

use crate::support::{ANSWER, Reply, Sandbox, Server, body, weather};
use crate::wires::{scenario, whole};

#[test]
fn a_run_comes_back_whole_with_its_schema_stored_once() {
    let (sandbox, server) = (
        Sandbox::new(),
        Server::always(whole(&scenario("valid", "bedrock"))),
    );
    let mut schema = weather();
    schema["description"] = "long \"quoted\" ".repeat(20_000).into();
    let [.., printed] =
        [(); 5].map(|()| sandbox.send(&body(schema.clone()), &server, "bedrock", ""));
    let run = History::new(&sandbox.path("data"))
        .load(5)
        .unwrap()
        .unwrap();
    assert_eq!(
        (run.schema.as_ref().unwrap().value(), &run.body()),
        (&schema, &printed.json["body"])
    );
    assert_eq!(
        (run.request.parse().ok(), run.upstream.unwrap().body),
        (Some(body(schema)), server.last().text)
    );
    assert!(sandbox.path("data/history.db").metadata().unwrap().len() < 600_000);
}

#[test]
fn runs_are_searched_counted_apart_and_really_erased() {
    let sandbox = Sandbox::new();
    let send = |reply: Reply, flags: &str| {
        sandbox.send(&body(weather()), &Server::always(reply), "openai", flags)
    };
    send(Reply::chat(ANSWER), "--prompt 'a private 100% matter'");
    send(Reply::chat("prose"), "");
    send(Reply::stall(), "--time-budget 0.1");
    send(Reply::error(429, "Slow down"), "");
    send(Reply::chat(ANSWER), "--prompt unrecorded --no-history");
    sandbox.write(
        "data/settings.json",
        json!({"version": 1, "keep_history": false}).to_string(),
    );
    send(Reply::chat(ANSWER), "--prompt unrecorded");
    assert!(sandbox.files_with("data", "unrecorded").is_empty());

    let history = History::new(&sandbox.path("data"));
    let search = |text: &str, outcome| {
        history
            .search(
                &Filter {
                    text: text.into(),
                    outcome,
                    ..Filter::default()
                },
                50,
            )
            .unwrap()
    };
    let counts = search("", None).counts;
    assert_eq!(
        counts
            .iter()
            .map(|(outcome, count)| (outcome.label(), *count))
            .collect::<Vec<_>>(),
        [
            ("Valid", 1),
            ("Malformed", 1),
            ("Rate limited", 1),
            ("Timed out", 1)
        ]
    );
    assert_eq!(
        search("", Some(counts[3].0))
            .runs
            .iter()
            .map(|run| run.outcome.cause)
            .collect::<Vec<_>>(),
        [Some(Cause::Timeout)]
    );
    assert_eq!(
        [
            search("PRIVATE", None).runs.len(),
            search("0% m", None).runs.len(),
            search("p%e", None).runs.len(),
            search("'--", None).runs.len()
        ],
        [1, 1, 0, 0]
    );

    let private = &search("private", None).runs[0];
    assert!(
        private.outcome.verdict == Verdict::Valid
            && !sandbox.files_with("data", "private 100").is_empty()
    );
    history.delete(Some(&[private.number])).unwrap();
    assert!(
        sandbox.files_with("data", "private 100").is_empty() && search("", None).runs.len() == 3
    );
    history.delete(None).unwrap();
    assert!(sandbox.files_with("data", "celsius").is_empty());
}

#[test]
fn a_cache_lapses_from_first_use_on_bedrock_and_from_last_use_on_anthropic() {
    use schemalab::schema::Dialect;
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat(ANSWER)));
    (0..2).for_each(|_| drop(sandbox.send(&body(weather()), &server, "openai", "")));
    let history = History::new(&sandbox.path("data"));
    let [first, last] = [1, 2].map(|number| history.load(number).unwrap().unwrap());
    let seen = history
        .usage(&first.route, first.schema.as_ref().unwrap())
        .unwrap()
        .unwrap();
    let day = jiff::SignedDuration::from_hours(24);
    let lapses = [Dialect::Bedrock, Dialect::Anthropic, Dialect::OpenAi]
        .map(|dialect| seen.lapses(Some(dialect)));
    assert_eq!(
        lapses,
        [Some(first.started + day), Some(last.started + day), None]
    );
}
