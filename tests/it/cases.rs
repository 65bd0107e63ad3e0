//! `test`, and the files that cases come in.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use schemalab::run::Case;
use schemalab::workspace::cases::parse;
use serde_json::json;

use crate::support::{ANSWER, Ran, Reply, Sandbox, Server};

fn test(sandbox: &Sandbox, server: &Server, flags: &str) -> Ran {
    sandbox.json(&format!(
        "test weather.schema.json --cases cases.csv {} {flags}",
        server.flags("openai")
    ))
}

fn with_cases(count: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "cases.csv",
        (0..count).fold("input\n".to_owned(), |text, n| format!("{text}case {n}\n")),
    );
    sandbox
}

#[test]
fn files_as_spreadsheets_save_them_give_the_same_cases() {
    let clean = parse("input,expect.city\n\"a, b; c\",Lyon\n\"two\nlines\",\n").unwrap();
    assert_eq!(
        clean[0],
        Case {
            input: "a, b; c".into(),
            expect: json!({"city": "Lyon"}).as_object().unwrap().clone()
        }
    );
    for variant in [
        "input;expect.city\r\n\"a, b; c\";Lyon\r\n;\r\n\"two\r\nlines\";\r\n",
        "My cases\t\n\t\n Input \tEXPECT.city\tnote\na, b; c\t Lyon\tx\n\"two\nlines\"\n",
        "```csv\ninput,expect.city\n\"a, b; c\",Lyon\n\"two\nlines\",\n```\n",
        "sep=|\ninput|expect.city|\na, b; c|Lyon|\n\"two\nlines\"||\n",
        "expect.city,input\rLyon,\"a, b; c\"\r,\"two\nlines\"\r",
        "{\"input\":\"a, b; c\",\"expect.city\":\"Lyon\"}\r\n\r\n{\"Input\":\"two\\nlines\",\"expect\":{}}",
    ] {
        assert_eq!(parse(variant).as_ref(), Ok(&clean), "{variant}");
    }
    assert_eq!(
        parse("input\nhello, you; there\n").unwrap()[0].input,
        "hello, you; there"
    );
    let sandbox = Sandbox::new();
    sandbox.write(
        "cases.csv",
        "\u{feff}input\té\r\nZürich\tx\r\n"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>(),
    );
    assert_eq!(
        schemalab::workspace::cases::read(&sandbox.path("cases.csv")).unwrap()[0].input,
        "Zürich"
    );
}

#[test]
fn an_ambiguous_file_names_its_line_and_cause() {
    for (text, words) in [
        ("prompt,expect.a\nx,1", "no row has a column named input"),
        (
            "input,expected_a\nx,1",
            "name the column \"expected_a\" expect.FIELD",
        ),
        ("input,expect.a\nx,1\nx, y,1", "line 3: more cells"),
        ("input,expect.a,expect.a\nx,1,2", "appears twice"),
        ("input,expect.a\n,1", "line 2: the input is empty"),
        (
            "input,expect.a\n\"x,1\ny,2\n",
            "line 2: a cell starts with a quote",
        ),
        (
            "input\tnote\n\"Hello\t1\na 5\" disk\t2\n",
            "line 2: a cell starts with a quote",
        ),
        (
            "input\n\"Big\" problem\n",
            "line 2: a cell starts with a quote",
        ),
        (
            "{\"input\":\"a\"}\n{\"input\":",
            "line 2: not a JSON object",
        ),
    ] {
        assert!(
            parse(text).unwrap_err().to_string().contains(words),
            "{text}"
        );
    }
}

#[test]
fn a_cell_is_read_as_whatever_type_the_answer_has() {
    let answer = json!({"zip": "007", "n": 2, "ok": true, "none": null, "lines": [{"total": 1.5}], "tags": ["a"]});
    let misses = |field: &str, cell: &str| {
        Case {
            input: String::new(),
            expect: [(field.to_owned(), cell.into())].into_iter().collect(),
        }
        .misses(Some(&answer))
        .len()
    };
    for (field, cell) in [
        ("zip", "007"),
        ("n", "2.0"),
        ("OK", "TRUE"),
        ("none", "null"),
        ("lines.0.total", "1.50"),
        ("lines.0.total", "1,5"),
        ("tags", "[\"a\"]"),
    ] {
        assert_eq!(misses(field, cell), 0, "{field}");
    }
    for (field, cell) in [
        ("zip", "7"),
        ("n", "3"),
        ("absent", "null"),
        ("lines.1.total", "1.5"),
        ("lines.0.total", "1,500"),
    ] {
        assert_eq!(misses(field, cell), 1, "{field}");
    }
}

#[test]
fn results_count_verdicts_fields_and_changes_and_export_safely() {
    let sandbox = Sandbox::new();
    let messages = json!([{"role": "user", "content": "Read: {{input}}."}]);
    sandbox.write("weather.lab.json", json!({"version": 1, "request": {"messages": messages}, "rules": [{"expression": "input != 'ruled'"}]}).to_string());
    sandbox.write(
        "cases.csv",
        "input,expect.city\ngood,Lyon\nwrong,Paris\n=cmd<&>,Lyon\nruled,\n",
    );
    let server = Server::new(|seen| {
        Reply::chat(if seen.prompt() == "Read: =cmd<&>." && seen.number < 4 {
            "@SUM(1)<script>\u{1}"
        } else {
            ANSWER
        })
    });
    let ran = test(
        &sandbox,
        &server,
        "--csv out.csv --junit out.xml --report out.html",
    );
    let verdicts = json!({"valid": 2, "malformed": 1, "rule_failed": 1});
    ran.has(1, json!({"total": 4, "passed": 1, "verdicts": verdicts, "fields": {"city": {"met": 1, "of": 3}}, "charged_usd": 0.0008, "changes": null}));
    assert!(
        sandbox.read("out.csv").contains("\"'=cmd<&>\"")
            && sandbox.read("out.csv").contains("\"'@SUM(1)")
    );
    let (xml, html) = (sandbox.read("out.xml"), sandbox.read("out.html"));
    assert!(
        xml.contains("tests=\"4\" failures=\"3\"")
            && xml.contains("=cmd&lt;&amp;&gt;")
            && !xml.contains('\u{1}')
    );
    assert!(html.contains("&lt;script&gt;") && !html.contains("<script"));
    test(&sandbox, &server, "--repeat 2").has(
        1,
        json!({"total": 8, "passed": 4, "changes": {"newly_passing": 2, "newly_failing": 0}}),
    );
}

#[test]
fn only_throttling_and_passing_faults_are_retried_after_the_providers_delay() {
    let sandbox = with_cases(1);
    let server = Server::new(|seen| {
        [
            Reply::error(429, "Slow down").header("retry-after", "1"),
            Reply::error(503, "Busy"),
            Reply::chat(ANSWER),
        ][seen.number]
            .clone()
    });
    let started = std::time::Instant::now();
    test(&sandbox, &server, "").has(0, json!({"passed": 1, "charged_usd": 0.0002}));
    assert!(started.elapsed().as_secs() >= 1);
    for reply in [
        Reply::error(400, "Invalid schema"),
        Reply::error(401, "No"),
        Reply::error(429, "insufficient_quota"),
        Reply::stall(),
    ] {
        let server = Server::always(reply);
        test(&sandbox, &server, "--time-budget 0.5")
            .has(1, json!({"verdicts": {"upstream_error": 1}}));
        assert_eq!(server.seen().len(), 1);
    }
}

#[test]
fn concurrency_is_bounded_and_several_routes_each_get_every_case() {
    let (now, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen_most = most.clone();
    let server = Server::new(move |_| {
        seen_most.fetch_max(now.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
        std::thread::sleep(std::time::Duration::from_millis(150));
        now.fetch_sub(1, Ordering::SeqCst);
        Reply::chat(ANSWER)
    });
    let sandbox = with_cases(6);
    test(&sandbox, &server, "--also openai:unpriced").refused("price of unpriced");
    test(&sandbox, &server, "--csv cases.csv").refused("overwrite the cases");
    test(&sandbox, &server, "--junit nowhere/out.xml").refused("folder that exists");
    let routes =
        json!([{"passed": 6, "charged_usd": 0.0012}, {"passed": 6, "charged_usd": 0.0024}]);
    test(&sandbox, &server, "--jobs 3 --also openai:gpt-6.2-sol")
        .has(0, json!({"total": 12, "routes": routes}));
    assert!((2..=3).contains(&most.load(Ordering::SeqCst)));
}

#[test]
fn running_out_of_funds_or_of_the_limit_stops_cleanly_and_keeps_the_results() {
    let (sandbox, server) = (with_cases(40), Server::always(Reply::chat(ANSWER)));
    let limited = test(
        &sandbox,
        &server,
        "--jobs 8 --max-tokens 20 --max-spend 0.003",
    );
    assert!(
        limited.has(1, json!({"total": 40})).number("/spent_usd") <= 0.003
            && limited.number("/passed") >= 10.0
    );
    sandbox.run("wallet set 0.003");
    let broke = test(&sandbox, &server, "--jobs 8 --max-tokens 20");
    assert!(
        broke
            .has(1, json!({"passed": limited.number("/passed")}))
            .json["stopped"]
            .as_str()
            .unwrap()
            .contains("available")
    );
    sandbox.run("wallet set 5");
    // What may have been billed counts too.
    let stalling = Server::always(Reply::stall());
    test(
        &sandbox,
        &stalling,
        "--jobs 1 --max-tokens 20 --time-budget 0.2 --max-spend 0.001",
    )
    .has(1, json!({"passed": 0}));
    assert!(stalling.seen().len() < 5);
}
