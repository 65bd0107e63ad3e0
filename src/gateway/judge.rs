//! The verdict on a reply: did it finish, does it parse, does it fit the schema, does it pass the rules.

use serde_json::Value;

use super::Call;
use crate::rules::Rules;
use crate::run::{Adaptation, Judgement, Run, Verdict};
use crate::schema::text::{Document, Syntax, SyntaxError, counted, shorten};
use crate::schema::{Schema, pointer};
use crate::wire::{FinishReason, Format, Reply};

/// This many repeats at the very end of an answer mean that it ran away.
const RUNAWAY_LENGTH: usize = 30;

pub(super) fn judge_run(run: &mut Run, call: &Call, output_limit: u32) -> Judgement {
    let (reply, request) = (&run.reply, &call.request);
    if let Some(judgement) = unfinished(reply, output_limit) {
        return judgement;
    }
    let called = reply.tool_calls.first().map(|called| {
        request
            .extras
            .tools
            .iter()
            .find(|tool| tool.name == called.name)
    });
    let schema = match (request.forced_tool(), called) {
        (Some(_), None) => {
            return malformed("The model answered in text, and did not call the function.");
        }
        (None, Some(Some(tool))) => Some(&tool.schema),
        _ => call.own_schema(),
    };
    if schema.is_none() && request.format == Format::Text {
        return Judgement::new(
            Verdict::Valid,
            "An ordinary completion, with no schema to check it against.",
            "Nothing to do.",
        );
    }
    let document = match parse(reply.answer()) {
        Ok(document) => document,
        Err(judgement) => return *judgement,
    };
    let adapted = call
        .adapted
        .as_ref()
        .filter(|_| request.answer_schema().map(|named| &named.schema) == schema);
    let Some((adapted, schema)) = adapted.zip(schema) else {
        return check(&document.value, &document, schema, &call.rules, &run.input);
    };
    let restored = adapted.restore(&document.value);
    run.adaptation = Some(Adaptation {
        changes: adapted.changes.clone(),
        restored: (restored.value != document.value).then(|| restored.value.to_string()),
        raw_violations: schema.validate(&document.value).unwrap_or_default(),
    });
    let mut judgement = check(
        &restored.value,
        &document,
        Some(schema),
        &call.rules,
        &run.input,
    );
    judgement.warnings.extend(
        restored
            .repeated_keys
            .iter()
            .map(|key| repeated(&format!("{key:?}"))),
    );
    judgement
}

/// The verdict on any JSON text, as if a model had given it and stopped normally.
pub fn judge_text(text: &str, schema: &Schema, rules: &Rules, input: &str) -> Judgement {
    match parse(text) {
        Ok(document) => check(&document.value, &document, Some(schema), rules, input),
        Err(judgement) => *judgement,
    }
}

fn unfinished(reply: &Reply, output_limit: u32) -> Option<Judgement> {
    let reason = reply.stop_reason.as_deref().unwrap_or_default();
    if let Some(words) = &reply.refusal {
        let next_step = "This is no parse error. Handle refusals in your code before parsing, or change the prompt.";
        return Some(Judgement::new(
            Verdict::Refused,
            format!("The model refused: {}", shorten(words, 600)),
            next_step,
        ));
    }
    match reply.finish_reason? {
        FinishReason::ContentFilter => {
            let explanation = format!("A content filter stopped the answer ({reason}).");
            Some(Judgement::new(
                Verdict::Filtered,
                explanation,
                "Change the input, or review the provider's filter settings.",
            ))
        }
        FinishReason::Length => Some(truncated(reply, output_limit)),
        _ if reply.broken => Some(malformed(&format!(
            "The provider reports broken output ({reason}), although finish_reason is stop."
        ))),
        _ => None,
    }
}

fn truncated(reply: &Reply, limit: u32) -> Judgement {
    let answer = reply.answer();
    let ends_in =
        |class: fn(&char) -> bool| answer.chars().rev().take_while(class).count() >= RUNAWAY_LENGTH;
    let reasoning = reply
        .usage
        .filter(|usage| usage.reasoning * 2 > usage.output)
        .map(|usage| usage.reasoning);
    let (explanation, next_step) = if ends_in(|c| c.is_whitespace()) {
        (
            "Whitespace ran away until the output limit.".to_owned(),
            "A higher limit will not help. Ask for JSON in the prompt, or try another model.",
        )
    } else if ends_in(char::is_ascii_digit) {
        (
            "Digits ran away until the output limit.".to_owned(),
            "A higher limit will not help. Bound the number, or let the field be null.",
        )
    } else if reasoning.is_some() || (reply.reasoned && answer.is_empty()) {
        let share = reasoning.map_or("all".into(), |tokens| tokens.to_string());
        (
            format!("Reasoning used {share} of the {limit} output tokens."),
            "Lower the reasoning effort, or raise the output limit.",
        )
    } else if reply
        .stop_reason
        .as_deref()
        .is_some_and(|reason| reason.starts_with("model_"))
    {
        (
            "The answer was long enough to fill the model's context.".to_owned(),
            "Shorten the prompt, or ask for less.",
        )
    } else {
        (
            format!("The answer was longer than the output limit of {limit} tokens."),
            "Raise the output limit, or ask for less.",
        )
    };
    Judgement::new(Verdict::Truncated, explanation, next_step)
}

fn repeated(key: &str) -> String {
    format!("The key {key} is repeated; its last value counts.")
}

fn malformed(explanation: &str) -> Judgement {
    Judgement::new(
        Verdict::Malformed,
        explanation,
        "Parse defensively and retry in your code. If it repeats, this route does not enforce the schema.",
    )
}

fn parse(text: &str) -> Result<Document, Box<Judgement>> {
    Document::parse(text, Syntax::Strict)
        .map_err(|error| malformed(&name_fault(text, &error)).into())
}

fn name_fault(text: &str, error: &SyntaxError) -> String {
    let mut documents =
        serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    let starts_as_json = text.trim_start().starts_with(['{', '[']);
    match (documents.next(), documents.next()) {
        (None, _) => "The answer is empty.".into(),
        _ if !starts_as_json && text.contains("```") => "The JSON is fenced in Markdown.".into(),
        (Some(Ok(_)), Some(Ok(_))) if starts_as_json => {
            "The answer holds more than one JSON document.".into()
        }
        (Some(Ok(_)), Some(Err(_))) if starts_as_json => "The JSON is followed by prose.".into(),
        (Some(Err(_)), _) if !starts_as_json && text.contains('{') => {
            "Prose comes before the JSON.".into()
        }
        (Some(Err(_)), _) if !starts_as_json => "The answer is prose, not JSON.".into(),
        _ => format!("The answer is not valid JSON at {error}."),
    }
}

/// Checks `value`, which is the value of `document` or was restored from it.
fn check(
    value: &Value,
    document: &Document,
    schema: Option<&Schema>,
    rules: &Rules,
    input: &str,
) -> Judgement {
    let mut judgement = match schema.map(|schema| schema.validate(value)) {
        Some(Err(why)) => Judgement::new(
            Verdict::Unchecked,
            format!("{why}."),
            "Mend the schema: until then the answer is not known to be valid.",
        ),
        Some(Ok(violations)) if !violations.is_empty() => {
            let explanation = format!(
                "The answer breaks the schema in {}.",
                counted(violations.len(), "place")
            );
            let next_step = "Check whether this route enforces those keywords, and validate in your own code too.";
            Judgement {
                violations,
                ..Judgement::new(Verdict::Invalid, explanation, next_step)
            }
        }
        _ => {
            let rules = rules.check(value, input);
            let failed = rules.iter().filter(|rule| rule.problem.is_some()).count();
            let fits = if schema.is_some() {
                "Matches the schema"
            } else {
                "Parses as JSON"
            };
            let judgement = match (failed, rules.len()) {
                (0, 0) => Judgement::new(
                    Verdict::Valid,
                    format!("{fits}."),
                    "Valid is not the same as right: try it on more cases.",
                ),
                (0, all) => Judgement::new(
                    Verdict::Valid,
                    format!("{fits} and passes {}.", counted(all, "rule")),
                    "Try it on more cases.",
                ),
                _ => Judgement::new(
                    Verdict::RuleFailed,
                    format!("{fits}, but fails {}.", counted(failed, "rule")),
                    "A schema cannot enforce this. State it in the prompt, and keep the check in your code.",
                ),
            };
            Judgement { rules, ..judgement }
        }
    };
    let repeated = document
        .repeated_keys
        .iter()
        .map(|key| repeated(&key.pointer));
    let rounded = document.rounded_numbers.iter().map(|number| {
        format!(
            "The number at {} is too long for 64 bits, and was checked rounded.",
            pointer::display(&number.pointer)
        )
    });
    judgement.warnings = repeated.chain(rounded).collect();
    judgement
}
