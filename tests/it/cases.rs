//! `test`: its figures, retries and stops.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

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
    sandbox.cases(count);
    sandbox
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
        json!({"total": 8, "passed": 4, "changes": {"newly_passing": 1, "newly_failing": 0}}),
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
    test(&sandbox, &server, "--csv cases.csv").refused("would overwrite");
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

#[test]
fn a_lasting_failure_stops_the_run_and_marks_it_partial_everywhere() {
    for reply in [
        Reply::error(401, "Incorrect API key"),
        Reply::error(402, "Insufficient credits"),
        Reply::error(400, "Budget has been exceeded!"),
        Reply::error(404, "Not found"),
        Reply::error(429, "insufficient_quota"),
        Reply::error(400, "Invalid schema for response_format"),
    ] {
        let (sandbox, server) = (with_cases(50), Server::always(reply));
        test(
            &sandbox,
            &server,
            "--jobs 2 --report r.html --csv r.csv --junit r.xml",
        )
        .has(1, json!({"partial": true, "total": 50}));
        assert!(server.seen().len() < 8, "{} calls", server.seen().len());
        assert!(sandbox.read("r.html").to_lowercase().contains("partial"));
        assert!(sandbox.read("r.csv").contains("not_run"));
        assert!(!sandbox.read("r.xml").contains("tests=\"0\""));
    }
}

#[test]
fn equal_runs_report_no_change_even_when_answers_vary_or_inputs_repeat() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "cases.csv",
        "input,city\nsame,Lyon\nsame,Paris\nflaky,Lyon\n",
    );
    let flaky_calls = AtomicUsize::new(0);
    let server = Server::new(move |seen| {
        let slips = seen.prompt() == "flaky" && flaky_calls.fetch_add(1, Ordering::SeqCst) % 3 == 1;
        Reply::chat(if slips { "{}" } else { ANSWER })
    });
    test(&sandbox, &server, "--repeat 3").has(1, json!({"passed": 5}));
    test(&sandbox, &server, "--repeat 3").has(
        1,
        json!({"passed": 5, "changes": {"newly_passing": 0, "newly_failing": 0}}),
    );
}

#[test]
fn an_outage_is_no_wrong_answer_and_leaves_the_baseline() {
    let sandbox = Sandbox::new();
    sandbox.write("cases.csv", "input,city\na,Lyon\nb,Lyon\n");
    let server = Server::new(|seen| match seen.number {
        2 => Reply::error(400, "Something odd"),
        _ => Reply::chat(ANSWER),
    });
    let unchanged = json!({"newly_passing": 0, "newly_failing": 0});
    test(&sandbox, &server, "").has(0, json!({"passed": 2}));
    test(&sandbox, &server, "").has(
        1,
        json!({"passed": 1, "fields": {"city": {"met": 1, "of": 1}}, "changes": unchanged}),
    );
    test(&sandbox, &server, "").has(0, json!({"changes": unchanged}));
}

#[test]
fn with_nothing_expected_the_result_says_what_was_checked() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat(ANSWER)));
    sandbox.write("cases.csv", "input,author\na,b\n");
    test(&sandbox, &server, "")
        .has(0, json!({"unused_columns": ["author"]}))
        .says("only validity was checked");
}

#[test]
fn a_locked_history_enters_no_timing() {
    let (sandbox, server) = (with_cases(4), Server::always(Reply::chat(ANSWER)));
    test(&sandbox, &server, "").has(0, json!({"passed": 4}));
    let history = rusqlite::Connection::open(sandbox.path("data/history.db")).unwrap();
    history.execute_batch("BEGIN IMMEDIATE").unwrap();
    let line = format!(
        "test weather.schema.json --cases cases.csv --jobs 4 --time-budget 2 --json {}",
        server.flags("openai")
    );
    let child = sandbox.command(&line).spawn().unwrap();
    crate::support::wait_until("every call is made while history is locked", || {
        server.seen().len() == 8
    });
    std::thread::sleep(std::time::Duration::from_millis(2500));
    history.execute_batch("COMMIT").unwrap();
    Ran::from(child.wait_with_output().unwrap()).has(0, json!({"passed": 4}));
}
