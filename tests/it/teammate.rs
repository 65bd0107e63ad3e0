//! A folder that somebody else wrote can spend no more than it says, and reach nothing outside itself.

use serde_json::json;

use crate::support::{ANSWER, Reply, Sandbox, Server};

#[test]
fn extras_cannot_change_what_was_held_for() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat(ANSWER)));
    sandbox.cases(1);
    for (key, value) in [
        ("model", json!("dear")),
        ("n", json!(3)),
        ("max_completion_tokens", json!(100_000)),
        ("messages", json!([])),
        ("best_of", json!(20)),
    ] {
        sandbox.lab(json!({"request": {"extras": {"other": {key: value}}}}));
        sandbox
            .on(
                &server,
                "test",
                "--cases cases.csv --max-spend 0.01 --max-tokens 100",
            )
            .refused(key);
        assert_ne!(sandbox.on(&server, "send", "--prompt hi").code, 0);
    }
    assert!(server.seen().is_empty());
    sandbox.lab(json!({"request": {"extras": {"other": {"repetition_penalty": 1.1}}}}));
    sandbox.on(&server, "send", "--prompt hi").has(0, json!({}));
    assert_eq!(server.last().body["repetition_penalty"], 1.1);
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_folder_is_neither_read_nor_written() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat(ANSWER)));
    let private = json!({"type": "object", "description": "private words"}).to_string();
    sandbox.write("outside/private.json", &private);
    sandbox.write("team/.hidden.json", &private);
    sandbox.write(
        "team/own.schema.json",
        crate::support::weather().to_string(),
    );
    let link = |to: &str, name: &str| std::os::unix::fs::symlink(to, sandbox.path(name)).unwrap();
    link("../outside/private.json", "team/a.schema.json");
    link(".hidden.json", "team/b.schema.json");
    link("own.schema.json", "team/inside.schema.json");
    link("../outside/private.json", "team/report.html");
    let route = server.flags("openai");
    let warmed = sandbox.json(&format!("warm team {route}"));
    warmed.has(1, json!({"files": [{"warmed": true}, {"warmed": true}, {"warmed": false}, {"warmed": false}]}));
    sandbox
        .run(&format!("send team/a.schema.json --prompt hi {route}"))
        .refused("leads out of the project");
    sandbox
        .run("fix team/a.schema.json --dialect openai --write")
        .refused("leads out of the project");
    assert_eq!(
        sandbox
            .run(&format!(
                "send team/own.schema.json --prompt hi --report team/report.html {route}"
            ))
            .code,
        2
    );
    assert!(
        server
            .seen()
            .iter()
            .all(|seen| !seen.text.contains("private words"))
    );
    assert_eq!(sandbox.read("outside/private.json"), private);
}

#[cfg(unix)]
#[test]
fn a_pipe_in_a_folder_is_reported_and_not_waited_for() {
    let sandbox = Sandbox::new();
    let made = std::process::Command::new("mkfifo")
        .arg(sandbox.path("pipe.schema.json"))
        .status();
    assert!(made.unwrap().success());
    sandbox.run("lint .").refused("not a regular file");
}

#[test]
fn a_lab_file_cannot_name_a_model_folder_outside_its_project() {
    let sandbox = Sandbox::new();
    sandbox.write("outside/config.json", "{}");
    sandbox.write("team/a.schema.json", crate::support::weather().to_string());
    let lab = json!({"version": 1, "provider": "local", "model": sandbox.path("outside")});
    sandbox.write("team/a.lab.json", lab.to_string());
    sandbox
        .run("send team/a.schema.json --prompt hi")
        .refused("outside its project");
}

#[test]
fn a_merge_keeps_every_case_that_either_side_added_and_none_that_either_removed() {
    use schemalab::workspace::{Contents, merge::merge};
    let mut random = fastrand::Rng::with_seed(8);
    let contents = |numbers: &[u8]| {
        let mut contents = Contents::default();
        contents.lab.cases = numbers
            .iter()
            .map(|number| {
                schemalab::run::Case {
                    input: number.to_string(),
                    ..Default::default()
                }
                .into()
            })
            .collect();
        contents
    };
    for _ in 0..300 {
        let [base, ours, theirs] =
            [(); 3].map(|()| (0..8).filter(|_| random.bool()).collect::<Vec<u8>>());
        let is_kept = |number: &u8| {
            let (in_ours, in_theirs) = (ours.contains(number), theirs.contains(number));
            if base.contains(number) {
                in_ours && in_theirs
            } else {
                in_ours || in_theirs
            }
        };
        let mut merged =
            merge(&contents(&base), &contents(&ours), &contents(&theirs), None).unwrap();
        merged.lab.cases.sort_by(|a, b| a.input.cmp(&b.input));
        assert_eq!(
            merged,
            contents(&(0..8).filter(is_kept).collect::<Vec<_>>())
        );
    }
}
