//! What becomes of each value of an answer, and where it stands in the input.

use std::sync::Arc;

use schemalab::lab::evaluate::rename;
use schemalab::run::{Attempt, Case, Matchings, Verdict};
use schemalab::schema::Schema;
use schemalab::score::{Expectations, Grounder, Presence, Scoring, Tally};
use schemalab::workspace::LabFile;
use serde_json::{Value, from_value, json};

use crate::support::object;

fn schema() -> Schema {
    let (text, number) = (
        json!({"type": ["string", "null"]}),
        json!({"type": ["number", "null"]}),
    );
    let line =
        object(json!({"name": text, "count": number, "unit": {"enum": ["cup", "gram", null]}}));
    Schema::new(object(
        json!({"city": text, "day": text, "total": number, "lines": {"type": "array", "items": line}}),
    ))
}

fn case(expect: &Value) -> Arc<Case> {
    Arc::new(from_value(json!({"input": "x", "expect": expect})).unwrap())
}

fn scored(expect: &Value, answer: &Value, matching: Value, verdict: Verdict) -> Scoring {
    let (case, matching): (_, Matchings) = (case(expect), from_value(matching).unwrap());
    let expectations =
        Expectations::new(std::slice::from_ref(&case), &schema(), &matching).unwrap();
    expectations.score(
        &case,
        &Attempt {
            verdict,
            answer: answer.to_string(),
            ..Attempt::default()
        },
    )
}

fn exactly(expect: &Value, answer: &Value) -> Scoring {
    scored(expect, answer, json!({}), Verdict::Valid)
}

fn tally(scoring: &Scoring) -> Tally {
    let mut tally = Tally::default();
    for value in &scoring.values {
        tally.add(value.mark);
    }
    tally
}

fn lines(random: &mut fastrand::Rng, most: usize) -> Vec<Value> {
    (0..random.usize(..=most)).map(|_| json!({"name": random.choice(["a", "b", "c"]), "count": random.choice([None, Some(1), Some(2)]).unwrap()})).collect()
}

#[test]
fn each_value_has_one_of_five_outcomes() {
    for (expected, given, outcome) in [
        (json!("Lyon"), json!("Lyon"), "right"),
        (json!("Zu\u{308}rich"), json!("Zürich"), "right"),
        (json!("Lyon"), json!("lyon"), "wrong"),
        (json!("Lyon"), json!(""), "omitted"),
        (json!("Lyon"), json!(null), "omitted"),
        (json!(null), json!("Lyon"), "invented"),
        (json!(null), json!(""), "rightly absent"),
        (json!(""), json!(null), "rightly absent"),
    ] {
        let scoring = exactly(
            &json!({"city": expected}),
            &json!({"city": given, "total": 3}),
        );
        assert_eq!(
            scoring
                .values
                .iter()
                .map(|value| value.mark.label())
                .collect::<Vec<_>>(),
            [outcome],
            "{expected} and {given}"
        );
    }
    let label = json!({"city": "Lyon", "total": 3});
    assert_eq!(
        tally(&scored(&label, &label, json!({}), Verdict::Invalid)),
        Tally {
            omitted: 2,
            ..Tally::default()
        }
    );
}

#[test]
fn each_matching_setting_forgives_only_its_own_difference() {
    let two = [json!({"name": "a"}), json!({"name": "b"})];
    for (field, setting, expected, near, far) in [
        (
            "city",
            json!({"ignore_case": true}),
            json!("New York"),
            json!(" new  YORK"),
            json!("Newark"),
        ),
        (
            "city",
            json!({"similarity": 0.8}),
            json!("Marseille"),
            json!("Marseilles"),
            json!("Mars"),
        ),
        (
            "total",
            json!({"tolerance": 0.01}),
            json!(1.1),
            json!(1.11),
            json!(1.12),
        ),
        (
            "day",
            json!({"same_date": true}),
            json!("2026-03-14"),
            json!("March 14, 2026"),
            json!("March 15, 2026"),
        ),
        (
            "lines",
            json!({"any_order": true}),
            json!(two),
            json!([two[1], two[0]]),
            json!([two[1], two[1]]),
        ),
    ] {
        let passes = |given: &Value, matching: Value| {
            scored(
                &json!({field: expected}),
                &json!({field: given}),
                matching,
                Verdict::Valid,
            )
            .misses
            .is_empty()
        };
        let loose = json!({field: setting});
        assert!(
            !passes(&near, json!({})) && passes(&near, loose.clone()) && !passes(&far, loose),
            "{setting}"
        );
    }
}

/// By trying every pairing.
fn most_right(expected: &[Value], given: &[Value]) -> u32 {
    let Some((first, rest)) = expected.split_first() else {
        return 0;
    };
    let paired = (0..given.len()).map(|index| {
        let same = ["name", "count"]
            .iter()
            .filter(|key| !first[key].is_null() && first[key] == given[index][key])
            .count();
        same as u32 + most_right(rest, &[&given[..index], &given[index + 1..]].concat())
    });
    paired.max().unwrap_or(0).max(most_right(rest, given))
}

#[test]
fn list_items_are_paired_to_give_the_most_right_values() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..300 {
        let (expected, given) = (lines(&mut random, 5), lines(&mut random, 5));
        let tally = tally(&exactly(
            &json!({"lines": expected}),
            &json!({"lines": given}),
        ));
        let values = |items: &[Value]| {
            items
                .iter()
                .map(|item| 1 + u32::from(!item["count"].is_null()))
                .sum::<u32>()
        };
        let found = (
            tally.right,
            tally.right + tally.wrong + tally.omitted,
            tally.right + tally.wrong + tally.invented,
        );
        assert_eq!(
            found,
            (
                most_right(&expected, &given),
                values(&expected),
                values(&given)
            ),
            "{expected:?} {given:?}"
        );
    }
}

#[test]
fn five_hundred_shuffled_items_are_paired() {
    let expected: Vec<Value> = (0..500)
        .map(|number| json!({"name": format!("item {number}"), "count": number % 7}))
        .collect();
    let mut given = expected[1..].to_vec();
    given[0]["count"] = 99.into();
    fastrand::Rng::with_seed(4).shuffle(&mut given);
    let tally = tally(&exactly(
        &json!({"lines": expected}),
        &json!({"lines": given}),
    ));
    assert_eq!(
        tally,
        Tally {
            right: 997,
            wrong: 1,
            omitted: 2,
            ..Tally::default()
        }
    );
}

#[test]
fn using_each_given_value_as_the_label_ends_with_no_fault() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..100 {
        let (mut label, answer) = (
            json!({"city": "Paris", "lines": lines(&mut random, 3)}),
            json!({"city": null, "lines": lines(&mut random, 3)}),
        );
        for corrections in 0.. {
            let scoring = exactly(&label, &answer);
            let Some(fault) = scoring.values.iter().find(|value| value.mark.is_fault()) else {
                break;
            };
            assert!(corrections < 12, "{label} {answer}");
            label = scoring
                .corrected(&case(&label), fault)
                .unwrap()
                .expect
                .into();
        }
    }
}

#[test]
fn values_are_found_in_the_input_whatever_their_case_and_spacing() {
    let (input, schema) = (
        "Send two crates to NEW\n york by 3 March, for $1,250.50, at the Grill.",
        schema(),
    );
    for (answer, place) in [
        (json!({"city": "New York"}), Some("NEW\n york")),
        (json!({"total": 1250.5}), Some("1,250.50")),
        (json!({"total": 2}), Some("two")),
        (json!({"total": 25}), None),
        (json!({"city": "IL"}), None),
        (json!({"day": "2026-03-03"}), Some("")),
        (json!({"lines": [{"unit": "cup"}]}), Some("")),
        (
            json!({"city": "a long summary of it all, in the model's very own words"}),
            Some(""),
        ),
    ] {
        let found = match &Grounder::new(Some(&schema)).all(input, &answer.to_string())[0].1 {
            Presence::At(span) => Some(&input[span.clone()]),
            Presence::Exempt => Some(""),
            Presence::Missing => None,
        };
        assert_eq!(found, place, "{answer}");
    }
}

#[test]
fn a_renamed_field_is_followed_in_labels_rules_matching_and_examples() {
    let lab = |top: &str, inner: &str| -> LabFile {
        let example = format!(r#"{{"{top}": "Lyon", "lines": [{{"{inner}": 1}}]}}"#);
        from_value(json!({
            "request": {"messages": [{"role": "user", "content": "town"}, {"role": "assistant", "content": example}]},
            "rules": [{"expression": format!("answer.{top} != 'answer.town' && answer.lines.all(line, line.{inner} > 0)")}],
            "matching": {top: {"ignore_case": true}, format!("lines[].{inner}"): {"tolerance": 1}},
            "cases": [{"input": "a", "expect": {top: "town", "lines": [{inner: 1}]}}, {"input": "b", "expect": {format!("lines.0.{inner}"): 2}}],
        }))
        .unwrap()
    };
    let mut renamed = lab("town", "amount");
    for (old, new) in [("town", "city"), ("amount", "count")] {
        let stray = rename::stray(&schema(), &renamed).unwrap();
        assert!(
            stray.name == old && stray.candidates.contains(&new.to_owned()),
            "{}",
            stray.name
        );
        stray.rename(&mut renamed, new);
    }
    assert_eq!(renamed, lab("city", "count"));
    assert!(rename::stray(&schema(), &renamed).is_none());
}
