//! The verdicts that follow from how a reply ended, before its answer is looked at.

use crate::run::{Judgement, Verdict};
use crate::schema::text::shorten;
use crate::wire::{FinishReason, Reply};

/// This many repeats at the very end of an answer mean that it ran away.
const RUNAWAY_LENGTH: usize = 30;

pub(super) fn unfinished(reply: &Reply, output_limit: u32) -> Option<Judgement> {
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
        _ => None,
    }
}

fn truncated(reply: &Reply, limit: u32) -> Judgement {
    let answer = reply.answers().last().map_or("", |answer| answer.text);
    let ends_in =
        |class: fn(&char) -> bool| answer.chars().rev().take_while(class).count() >= RUNAWAY_LENGTH;
    let reasoning = reply.reasoning_tokens();
    let is_mostly_reasoning = reply
        .usage
        .is_some_and(|usage| reasoning > usage.output / 2);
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
    } else if is_mostly_reasoning || (reply.reasoned && answer.is_empty()) {
        let share = match (reply.has_uncounted_reasoning(), answer.is_empty()) {
            (false, _) => reasoning.to_string(),
            (true, false) => format!("about {reasoning}"),
            (true, true) => "all".into(),
        };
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

/// Some proxies say `stop` of an answer that the limit cut. The count of its tokens gives that away.
pub(super) fn cut_at_the_limit(reply: &Reply, limit: u32) -> Option<Judgement> {
    let output = reply.usage?.output;
    if output < u64::from(limit) {
        return None;
    }
    let explanation = format!(
        "The answer breaks off, and its {output} tokens reach the output limit of {limit}, although the provider does not say so."
    );
    Some(Judgement::new(
        Verdict::Truncated,
        explanation,
        "Raise the output limit, or ask for less.",
    ))
}
