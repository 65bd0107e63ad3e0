//! Business rules.

use schemalab::judge::Standard;
use schemalab::judge::rules::Rules;
use schemalab::run::Rule;
use schemalab::run::Verdict;
use schemalab::schema::Schema;
use serde_json::json;

use crate::support::{ANSWER, Sandbox};

fn rule(expression: &str) -> [Rule; 1] {
    [Rule {
        name: String::new(),
        expression: expression.into(),
    }]
}

fn judge(expression: &str, answer: &str) -> Verdict {
    let schema = Schema::new(json!({"type": "object"}));
    let rules = Rules::new(&rule(expression), Some(&schema)).unwrap();
    Standard::new(Some(&schema), &rules, Some("refund please"), &|| false)
        .judge(answer)
        .verdict
}

const TICKET: &str =
    r#"{"priority": 3, "total": 2.5, "human": false, "tags": ["a", "bc"], "one": 1.0}"#;

#[test]
fn numbers_behave_as_they_do_in_json() {
    for holds in [
        "7 / 8 == 0.875",
        "2 * 1.5 == 3",
        "0.1 + 0.2 == 0.3",
        "answer.priority - 1 == 2",
        "answer.total * answer.priority == 7.5",
        "answer.priority % 2 == 1",
        "answer.tags[answer.priority - 2] == 'bc'",
        "answer.tags[answer.one] == 'bc'",
        "size(answer.tags) / 4 == 0.5",
        "double(answer.priority) / 2.0 == 1.5",
        "int(7 / 2) == 3",
        "-answer.total < 0",
        "input.contains('refund')",
        "answer.tags.all(t, size(t) < 3)",
    ] {
        assert_eq!(judge(holds, TICKET), Verdict::Valid, "{holds}");
    }
}

#[test]
fn arithmetic_does_not_depend_on_how_a_number_is_written() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..200 {
        let (cents, count) = (random.i64(-99_999..99_999), random.i64(1..500));
        let written = |cents: i64| {
            format!(
                "{}{}.{:02}",
                if cents < 0 { "-" } else { "" },
                cents.abs() / 100,
                cents.abs() % 100
            )
        };
        let point = if random.bool() { ".0" } else { "" };
        let answer = format!(
            r#"{{"price": {}, "count": {count}{point}, "total": {}}}"#,
            written(cents),
            written(cents * count)
        );
        let sums = "answer.price * answer.count == answer.total && answer.total / answer.count == answer.price";
        assert_eq!(judge(sums, &answer), Verdict::Valid, "{answer}");
        assert_eq!(
            judge(
                "answer.price * answer.count + 0.01 == answer.total",
                &answer
            ),
            Verdict::RuleFailed,
            "{answer}"
        );
    }
}

#[test]
fn rules_run_after_validation_and_fail_when_they_cannot_be_evaluated() {
    for fails in [
        "answer.priority < 3 || answer.human",
        "answer.missing == 1",
        "answer.priority",
        "1 / 0 == 1",
        "answer.tags[0.5] == 'a'",
    ] {
        assert_eq!(judge(fails, TICKET), Verdict::RuleFailed, "{fails}");
    }
    assert_eq!(judge("false", "[]"), Verdict::Invalid);
}

#[test]
fn a_rule_that_can_never_run_is_refused() {
    let deep = format!("{}true{}", "(".repeat(3000), ")".repeat(3000));
    for broken in ["answer.(", " ", "anwser.total > 1", &deep] {
        assert!(Rules::new(&rule(broken), None).is_err(), "{broken}");
    }
}

#[test]
fn validate_runs_the_rules_that_need_no_input_and_names_the_others() {
    let sandbox = Sandbox::new();
    sandbox.write("answer.json", ANSWER);
    let quoted = json!({"name": "city is quoted", "expression": "input.contains(answer.city)"});
    sandbox.lab(json!({"rules": [quoted, {"expression": "answer.celsius < 20"}]}));
    sandbox
        .json("validate weather.schema.json answer.json")
        .has(1, json!({"verdict": "rule_failed"}))
        .says("city is quoted");
}
