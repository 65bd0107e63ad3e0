//! One answer, value by value, beside its label and the answer that it is compared with.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::scored::Shown;
use crate::lab::evaluate::Judged;
use crate::schema::shape::WHOLE_ANSWER;
use crate::schema::{pointer, text};
use crate::score::{self, Grounder, Input, Mark, Presence, Scored, Scoring};

/// A value with what became of it. One that no label speaks of has no mark.
pub struct Given {
    pub value: Value,
    pub mark: Option<Mark>,
}

pub struct Line {
    /// As in `lines[2].total`.
    pub place: String,
    /// As in `lines[].total`.
    pub field: String,
    pub scored: Option<Scored>,
    pub given: Given,
    pub before: Option<Given>,
    pub presence: Presence,
}

pub struct AnswerSheet {
    pub case: usize,
    pub input: String,
    pub lines: Vec<Line>,
    pub scoring: Scoring,
}

/// Each plain value of the answer, labelled or not.
fn values_of(call: &Judged, scoring: &Scoring) -> Vec<(String, String, Option<Scored>, Given)> {
    let marked = |scored: &Scored| {
        (
            scored.at.clone(),
            scored.field.clone(),
            Some(scored.clone()),
            Given {
                value: scored.given.clone(),
                mark: Some(scored.mark),
            },
        )
    };
    let mut values: Vec<_> = scoring.values.iter().map(marked).collect();
    let covered: HashSet<&str> = scoring
        .values
        .iter()
        .map(|scored| scored.at.as_str())
        .collect();
    if let Ok(answer) = text::parse_value(&call.attempt.answer) {
        score::each_leaf(&answer, "", "", &mut |field, at, value| {
            if !covered.contains(at) {
                values.push((
                    at.to_owned(),
                    field.to_owned(),
                    None,
                    Given {
                        value: value.clone(),
                        mark: None,
                    },
                ));
            }
        });
    }
    values
}

impl AnswerSheet {
    pub fn new(shown: &Shown, call: &Judged) -> Self {
        let (assessment, case) = (&shown.assessment, call.attempt.case);
        let text = assessment.evaluation.cases[case].text().into_owned();
        let scoring = assessment.scoring(call);
        let earlier =
            shown
                .against
                .as_ref()
                .zip(shown.comparison())
                .and_then(|(against, comparison)| {
                    let call = against
                        .assessment
                        .calls_of(comparison.cases.get(&case)?.0)
                        .first()?;
                    Some(values_of(call, &against.assessment.scoring(call)))
                });
        let mut earlier = earlier.unwrap_or_default();

        let (grounder, input) = (
            Grounder::new(Some(&assessment.evaluation.conditions.schema)),
            Input::new(&text),
        );
        let mut lines = Vec::new();
        for (at, field, scored, given) in values_of(call, &scoring) {
            // In a list, two answers may give the same expected value at different places.
            let expected = scored.as_ref().map(|scored| &scored.expected);
            let is_twin = |other_field: &String, other: &Option<Scored>| {
                *other_field == field && other.as_ref().map(|other| &other.expected) == expected
            };
            let at_same_place = earlier
                .iter()
                .position(|(other_at, other_field, other, _)| {
                    *other_at == at && is_twin(other_field, other)
                });
            let twin = at_same_place.or_else(|| {
                earlier.iter().position(|(_, other_field, other, _)| {
                    expected.is_some() && is_twin(other_field, other)
                })
            });
            let before = twin.map(|index| earlier.remove(index).3);
            lines.push(Line {
                place: pointer::dotted(&at),
                presence: grounder.find(&input, &field, &given.value),
                field,
                scored,
                given,
                before,
            });
        }
        Self {
            case,
            input: text,
            lines,
            scoring,
        }
    }
}

/// The label that the whole of an answer would make. `None` if it is not JSON.
pub fn label_of(answer: &str) -> Option<Map<String, Value>> {
    Some(
        match text::Document::parse(answer, text::Syntax::Strict)
            .ok()?
            .into_exact_value()
        {
            Value::Object(members) => members,
            other => Map::from_iter([(WHOLE_ANSWER.to_owned(), other)]),
        },
    )
}
