//! What is written: it replaces nothing of the user's, is exact, and holds no key.

use serde_json::json;

use crate::support::{ANSWER, KEY, Reply, Sandbox, Server};

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat(ANSWER)));
    sandbox.lab(json!({"cases": [{"input": "a"}]}));
    sandbox.cases(2);
    sandbox.write("notes.md", "# Notes");
    sandbox.write("pom.xml", "<?xml version=\"1.0\"?><project/>");
    std::fs::hard_link(
        sandbox.path("weather.schema.json"),
        sandbox.path("twin.html"),
    )
    .unwrap();
    let files =
        || ["weather.schema.json", "weather.lab.json", "cases.csv"].map(|name| sandbox.read(name));
    let before = files();
    for flags in [
        "--report weather.schema.json",
        "--report twin.html",
        "--csv weather.lab.json",
        "--csv other.lab.json",
        "--csv cases.csv",
        "--cases cases.csv --junit ./cases.csv",
        "--csv out --junit ./out",
        "--csv -",
        "--csv notes.md",
        "--report notes.md",
        "--junit pom.xml",
    ] {
        assert_eq!(sandbox.on(&server, "test", flags).code, 2, "{flags}");
    }
    assert!(files() == before && server.seen().is_empty());
    for _ in 0..2 {
        sandbox
            .on(&server, "test", "--csv o.csv --junit o.xml --report o.html")
            .has(0, json!({}));
    }
}

#[test]
fn results_are_printed_when_a_write_fails_after_the_calls() {
    let sandbox = Sandbox::new();
    sandbox.cases(1);
    sandbox.write("out/keep", "");
    let folder = sandbox.path("out");
    let server = Server::new(move |_| {
        std::fs::remove_dir_all(&folder).unwrap();
        std::fs::write(&folder, "").unwrap();
        Reply::chat(ANSWER)
    });
    sandbox
        .on(
            &server,
            "test",
            "--cases cases.csv --csv out/r.csv --junit r.xml",
        )
        .has(2, json!({"passed": 1}));
    assert!(sandbox.read("r.xml").contains("failures=\"0\""));
}

#[test]
fn a_route_that_fails_leaves_the_others_results() {
    let server = Server::new(|seen| match seen.body["model"].as_str() {
        Some("m") => Reply::chat(ANSWER),
        _ => Reply::error(401, "Incorrect API key"),
    });
    let sandbox = Sandbox::new();
    let ran = sandbox.on(
        &server,
        "matrix",
        "--also openai:gpt-6.2-sol --max-spend 5 --report m.html",
    );
    assert!(
        ran.code != 0 && ran.json["checks"][0]["result"] == "pass",
        "{}{}",
        ran.out,
        ran.err
    );
    assert!(sandbox.read("m.html").contains("openai"));
}

#[test]
fn an_old_passing_junit_file_does_not_outlive_a_run_that_could_not_start() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat(ANSWER)));
    sandbox.cases(1);
    sandbox
        .on(&server, "test", "--cases cases.csv --junit r.xml")
        .has(0, json!({}));
    sandbox.lab(json!({"rules": [{"expression": "1 >"}]}));
    assert_eq!(
        sandbox
            .on(&server, "test", "--cases cases.csv --junit r.xml")
            .code,
        2
    );
    assert!(sandbox.read("r.xml").contains("<error"));
}

#[test]
fn exported_text_and_long_answers_are_exact() {
    let sandbox = Sandbox::with_files();
    for kind in ["zod", "pydantic", "schema", "chat", "curl"] {
        let prompt = if ["chat", "curl"].contains(&kind) {
            "--prompt hi"
        } else {
            ""
        };
        let ran = sandbox.run(&format!("export ascii.schema.json --as {kind} {prompt}"));
        let keeps_the_range = ran.out.contains('\u{7f}') || ran.out.to_lowercase().contains("7f");
        assert!(
            ran.code == 0 && keeps_the_range && !ran.out.contains('\u{fffd}'),
            "{kind}: {}{}",
            ran.out,
            ran.err
        );
    }
    let city = "x".repeat(9000);
    let server = Server::always(Reply::chat(
        &json!({"city": city, "celsius": 1}).to_string(),
    ));
    sandbox.cases(1);
    sandbox
        .on(&server, "test", "--cases cases.csv --csv r.csv")
        .has(0, json!({}));
    assert!(sandbox.read("r.csv").contains(&city));
}

#[cfg(target_os = "linux")]
#[test]
fn a_failed_write_to_standard_output_is_exit_2() {
    let sandbox = Sandbox::new();
    for line in [
        "fix weather.schema.json --dialect openai",
        "export weather.schema.json --as zod",
        "lint weather.schema.json --json",
    ] {
        let full = std::fs::File::create("/dev/full").unwrap();
        assert_eq!(
            sandbox
                .command(line)
                .stdout(full)
                .output()
                .unwrap()
                .status
                .code(),
            Some(2),
            "{line}"
        );
    }
}

#[test]
fn a_key_in_a_prompt_or_a_case_reaches_no_file() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat(ANSWER)));
    sandbox.write("cases.csv", format!("input\nmy key is {KEY}\n"));
    sandbox.write("out/keep", "");
    sandbox
        .on(
            &server,
            "send",
            &format!("--prompt 'use {KEY}' --report out/s.html"),
        )
        .has(0, json!({}));
    sandbox
        .on(
            &server,
            "test",
            "--cases cases.csv --report out/t.html --csv out/t.csv --junit out/t.xml",
        )
        .has(0, json!({}));
    assert!(server.last().prompt().contains(KEY));
    for folder in ["data", "out"] {
        assert_eq!(
            sandbox.files_with(folder, &KEY[..20]),
            Vec::<std::path::PathBuf>::new()
        );
    }
}
