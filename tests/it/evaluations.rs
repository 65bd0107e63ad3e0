//! Evaluations from the command line: scored, kept, resumed, compared and saved.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::support::{KEY, Reply, Sandbox, Server, object, town_reply, towns, wait_until};

const CASES: &str = "--cases towns.jsonl";
const CAREFUL: &str = "--cases towns.jsonl --system 'Be careful.'";

fn with_towns(count: usize) -> (Sandbox, Server) {
    let sandbox = Sandbox::new();
    sandbox.write("towns.jsonl", towns(count));
    (sandbox, Server::new(town_reply))
}

#[test]
fn scores_name_each_fields_fault_and_the_setting_that_forgives_it() {
    let (sandbox, server) = with_towns(20);
    let suggestion = json!({"finding": "10 misses differ only in case or spacing", "matching": {"city": {"ignore_case": true}}});
    sandbox.on(&server, "test", CASES).has(1, json!({
        "passed": 10,
        "score": {"f1": 0.75},
        "outcomes": {"city": {"right": 10, "wrong": 10}, "celsius": {"right": 20}},
        "routes": [{"faults": {"city": "10 wrong; 10 only in case or spacing", "celsius": null}, "suggestions": [suggestion]}],
    }));
    sandbox
        .on(&server, "test", &format!("{CASES} --min-f1 0.75"))
        .has(0, json!({}));
    sandbox
        .on(&server, "test", &format!("{CASES} --min-f1 0.76"))
        .has(1, json!({}));
    sandbox.lab(json!({"matching": suggestion["matching"]}));
    sandbox
        .on(&server, "test", CASES)
        .has(0, json!({"score": {"f1": 1}}));
    sandbox.lab(json!({"matching": {"ctiy": {"ignore_case": true}}}));
    sandbox.on(&server, "test", CASES).refused("ctiy");
}

#[test]
fn a_call_with_no_answer_is_in_no_score_and_meets_no_gate() {
    let (sandbox, _) = with_towns(4);
    let server = Server::new(|seen| {
        if seen.prompt() == "town 1" {
            Reply::error(400, "No.")
        } else {
            town_reply(seen)
        }
    });
    let ran = sandbox.on(&server, "test", &format!("{CAREFUL} --min-f1 0.5"));
    ran.has(1, json!({"unanswered": 1, "score": {"f1": 1}, "outcomes": {"city": {"right": 3, "omitted": 0}}}));
}

#[test]
fn evaluations_are_listed_with_what_changed_and_compared() {
    let (sandbox, server) = with_towns(20);
    for flags in [CASES, CAREFUL, CAREFUL] {
        sandbox.on(&server, "test", flags);
    }
    sandbox
        .json("evaluations --id 1 --name draft --pin")
        .has(0, json!({"passed": 10}));
    let listed = json!([{"id": 3, "changed": "the same again"}, {"changed": "+ system message", "f1": 1}, {"name": "draft", "baseline": true}]);
    sandbox
        .json("evaluations weather.schema.json")
        .has(0, json!({"evaluations": listed}));
    let fixed: Vec<usize> = (2..=20).step_by(2).collect();
    sandbox.json("compare 1 2").has(0, json!({"verdict": "better", "difference": 0.25, "fixed": fixed, "fields": {"city": {"difference": 0.5}}}));
    sandbox
        .json("compare 2 1")
        .has(1, json!({"verdict": "worse", "broke": fixed}));
    sandbox
        .json("compare 2 3")
        .has(0, json!({"verdict": "unclear"}));
    sandbox.json("compare 1 9").refused("no evaluation 9");

    sandbox
        .json("evaluations --id 1 --delete")
        .has(0, json!({}));
    sandbox.json("history").has(0, json!({"total": 40}));
    sandbox.json("history --prune").has(0, json!({}));
    sandbox
        .json("evaluations --id 2")
        .has(0, json!({"passed": 20}));
}

#[test]
fn cases_keep_their_identity_when_others_are_added_or_moved() {
    let (sandbox, server) = with_towns(20);
    sandbox.on(&server, "test", CASES);
    sandbox.write(
        "towns.jsonl",
        towns(30).lines().rev().collect::<Vec<_>>().join("\n"),
    );
    sandbox.on(&server, "test", CAREFUL);
    sandbox
        .json("compare 1 2")
        .has(0, json!({"verdict": "better", "cases": 20}));
    sandbox.write(
        "towns.jsonl",
        towns(40).lines().skip(30).collect::<Vec<_>>().join("\n"),
    );
    sandbox.on(&server, "test", CAREFUL);
    sandbox
        .json("compare 1 3")
        .refused("no answered case in common");
}

#[test]
fn a_saved_evaluation_is_a_gate_on_another_computer() {
    let (sandbox, server) = with_towns(20);
    sandbox
        .on(
            &server,
            "test",
            &format!("{CAREFUL} --no-history --save good.json"),
        )
        .has(0, json!({"evaluation": null}));
    sandbox
        .json("evaluations")
        .has(0, json!({"evaluations": []}));
    let saved = sandbox.read("good.json");
    assert!(
        !saved.contains(&server.url)
            && !saved.contains(KEY)
            && !saved.contains(sandbox.path("").to_str().unwrap())
    );

    let (other, _) = with_towns(20);
    other.write("good.json", &saved);
    other.on(&server, "test", &format!("{CASES} --save new.json"));
    other.json("compare good.json new.json").has(
        1,
        json!({"verdict": "worse", "changed": ["− system message"]}),
    );
    let down = Server::new(|seen| {
        if seen.number < 3 {
            town_reply(seen)
        } else {
            Reply::error(400, "No.")
        }
    });
    other.on(&down, "test", &format!("{CAREFUL} --save part.json"));
    other
        .json("compare good.json part.json")
        .has(1, json!({"verdict": "unclear"}))
        .says("lacks half");
    other
        .on(&down, "test", &format!("{CAREFUL} --save good.json"))
        .refused("left as it is");
    assert_eq!(other.read("good.json"), saved);
    other.write("cut.json", &saved[..saved.len() / 2]);
    for wrong in ["cut.json", "weather.schema.json"] {
        other
            .json(&format!("compare {wrong} new.json"))
            .refused("not a whole saved evaluation");
    }
    assert_eq!(
        other
            .on(&server, "test", &format!("{CASES} --save towns.jsonl"))
            .code,
        2
    );
    assert_eq!(other.read("towns.jsonl"), towns(20));
}

#[test]
fn after_a_kill_only_the_rest_is_paid_for() {
    let (sandbox, _) = with_towns(30);
    let stalls = Arc::new(AtomicBool::new(true));
    let server = Server::new({
        let stalls = stalls.clone();
        move |seen| {
            if seen.number >= 10 && stalls.load(Ordering::SeqCst) {
                Reply::stall()
            } else {
                town_reply(seen)
            }
        }
    });
    let line = format!(
        "test weather.schema.json {} {CAREFUL} --jobs 2",
        server.flags("openai")
    );
    let mut child = sandbox.command(&line).spawn().unwrap();
    wait_until("two calls are in flight", || server.seen().len() == 12);
    child.kill().unwrap();
    child.wait().unwrap();
    sandbox.json("evaluations").has(
        0,
        json!({"evaluations": [{"answered": 10, "unfinished": true}]}),
    );

    stalls.store(false, Ordering::SeqCst);
    sandbox
        .json(&format!("{line} --resume"))
        .has(0, json!({"evaluation": 1, "passed": 30}));
    assert_eq!(server.seen().len(), 12 + 20);
    sandbox
        .json(&format!("{line} --resume"))
        .has(0, json!({"evaluation": 2}))
        .says("nothing to resume");
}

#[test]
fn failed_cases_run_again_alone_as_a_check() {
    let (sandbox, server) = with_towns(10);
    sandbox
        .on(&server, "test", &format!("{CASES} --failed"))
        .refused("no evaluation yet");
    sandbox.on(&server, "test", CASES);
    sandbox
        .on(&server, "test", &format!("{CAREFUL} --failed"))
        .has(0, json!({"total": 5, "passed": 5}));
    sandbox
        .json("compare 1 2")
        .refused("only cases that had failed");
}

#[test]
fn a_case_that_is_shown_as_an_example_is_not_scored() {
    let (sandbox, server) = with_towns(3);
    let messages =
        json!([{"role": "user", "content": "town 1"}, {"role": "assistant", "content": "{}"}]);
    sandbox.lab(json!({"request": {"messages": messages}}));
    sandbox
        .on(&server, "test", CASES)
        .has(0, json!({"total": 2}))
        .says("Left out 1 case");
}

#[test]
fn exports_carry_the_scores_and_whole_answers() {
    let (sandbox, server) = with_towns(2);
    sandbox.on(
        &server,
        "test",
        &format!("{CASES} --system '<b>Be brief.' --csv out.csv --junit out.xml --report out.html"),
    );
    for (name, score) in [
        ("out.csv", "wrong"),
        ("out.xml", "0.75"),
        ("out.html", "0.75"),
    ] {
        let text = sandbox.read(name);
        assert!(
            text.contains(score) && text.contains("TOWN 1") && text.matches("celsius").count() >= 2,
            "{text}"
        );
    }
    let report = sandbox.read("out.html");
    assert!(report.contains("&lt;b&gt;Be brief.") && report.contains("additionalProperties"));
}

#[test]
fn a_cases_text_is_stored_once_however_often_it_runs() {
    let (sandbox, server) = with_towns(0);
    let mut random = fastrand::Rng::with_seed(2);
    let mut long = |number| {
        format!(
            "{}\n",
            json!({"input": format!("town {number} {}", (0..20_000).map(|_| random.alphanumeric()).collect::<String>())})
        )
    };
    sandbox.write("towns.jsonl", (0..50).map(&mut long).collect::<String>());
    let sizes = [(); 2].map(|()| {
        sandbox.on(&server, "test", CASES).has(0, json!({}));
        sandbox.json("history").number("/bytes")
    });
    assert!(sizes[0] < 1.6e6 && sizes[1] - sizes[0] < 0.4e6, "{sizes:?}");
}

#[test]
fn answers_that_turn_malformed_close_the_gate_even_where_only_nulls_are_expected() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "weather.schema.json",
        object(json!({"city": {"type": ["string", "null"]}})).to_string(),
    );
    sandbox.write(
        "cases.csv",
        (0..12).fold("input,city\nfirst,Lyon\n".to_owned(), |rows, number| {
            format!("{rows}{number},null\n")
        }),
    );
    for answer in [r#"{"city": null}"#, "sorry"] {
        let server = Server::new(move |seen| {
            Reply::chat(if seen.prompt() == "first" {
                r#"{"city": "Lyon"}"#
            } else {
                answer
            })
        });
        sandbox.on(&server, "test", "--cases cases.csv");
    }
    sandbox
        .json("compare 1 2")
        .has(1, json!({"difference": 0}))
        .says("are valid");
}
