//! Plain words, and a next step, for the runs that got no answer.

use crate::provider::models::ListError;
use crate::provider::target::{KeySource, Target};
use crate::run::{Cause, Failure, Judgement, Money, Purse, Verdict};
use crate::wire::Request;

pub fn cancelled(was_sent: bool) -> Judgement {
    let explanation = if was_sent {
        "Stopped after sending, so an estimate of the work done was charged."
    } else {
        "Stopped before anything was sent or held."
    };
    Judgement::new(
        Verdict::Cancelled,
        explanation,
        "Send again when you are ready.",
    )
}

pub fn no_funds(needed: Money, available: Money, purse: Purse) -> Judgement {
    let wallet = purse.label().to_lowercase();
    let explanation = format!(
        "This call could cost {needed}, and the {wallet} has {available} available. Nothing was sent."
    );
    let top_up = if purse == Purse::Real {
        "raise the balance under Wallet or with `schemalab wallet set`"
    } else {
        "refill it under Wallet"
    };
    Judgement::new(
        Verdict::NoFunds,
        explanation,
        format!("Lower the output limit, or {top_up}."),
    )
}

pub fn upstream_error(failure: &Failure, target: &Target, request: &Request) -> Judgement {
    let (explanation, general) = explain_failure(failure, target);
    let next_step = match failure.cause {
        Cause::Timeout if request.answer_schema().is_some() && !target.route.wire.is_in_process() => FIRST_USE.into(),
        Cause::ModelUnsupported if request.forced_tool().is_none() && request.answer_schema().is_some() => {
            "Choose a model that has structured output, or send the schema as a forced tool call (format: tool).".into()
        }
        _ => general,
    };
    Judgement::new(
        Verdict::UpstreamError,
        format!("{explanation} The hold was released and nothing was charged."),
        next_step,
    )
}

const FIRST_USE: &str = "This does not mean that the schema is broken: a new one can take minutes to compile. \
    Send again, warm it up first, or raise the time budget.";

/// Why a provider's models could not be listed, and what to do about it.
pub fn explain_listing(error: &ListError, target: &Target) -> String {
    match error {
        ListError::Setup(error) => error.to_string(),
        ListError::Upstream(failure) => {
            let (what, next_step) = explain_failure(failure, target);
            format!("{what} {next_step}")
        }
    }
}

/// What went wrong and what to do about it.
fn explain_failure(failure: &Failure, target: &Target) -> (String, String) {
    let host = target.route.host();
    let said = failure.message.trim();
    let stop = if said.ends_with(['.', '!', '?']) {
        ""
    } else {
        "."
    };
    let explanation = match (failure.status, failure.cause) {
        (Some(status), _) if target.route.wire.is_in_process() => {
            format!("The simulated provider answered {status}: {said}{stop}")
        }
        (Some(status), _) => format!("{host} answered {status}: {said}{stop}"),
        (None, Cause::Unreachable) => format!("{host} cannot be reached: {said}{stop}"),
        (None, _) => format!("{said}{stop}"),
    };
    let next_step = match (failure.cause, &target.key) {
        (Cause::Timeout, _) if target.route.wire == crate::run::Wire::Rehearsal => FIRST_USE.into(),
        (Cause::Timeout, _) => "Raise the time budget, or lower the output limit.".into(),
        (Cause::SchemaRejected, _) => "Look at the lint findings for this dialect and fix them, or shrink the schema to find the part at fault.".into(),
        (Cause::ModelUnsupported, _) => "Check the model's id, or choose another.".into(),
        (Cause::Auth, KeySource::None) => "No key was sent to this host. Save one for it under Providers, or pass --key-env.".into(),
        (Cause::Auth, KeySource::Variable(name)) => format!("Check the key in {name}, and that it may use this model."),
        (Cause::Auth, _) => "Check the credentials, and that they may use this model.".into(),
        (Cause::RateLimited, _) if !failure.transient => "The account is out of credit or over its spending limit; waiting will not help.".into(),
        (Cause::RateLimited, _) => match failure.retry_after_ms {
            Some(ms) => format!("Wait {} and send again.", crate::run::duration(ms as f64)),
            None => "Wait a little and send again.".into(),
        },
        (Cause::Unreachable, _) => "Check the base URL, that the server is running, and any proxy.".into(),
        (Cause::Other, _) if failure.status == Some(404) => "Check the base URL; OpenAI and Gemini URLs end in a version such as /v1.".into(),
        (Cause::Other, _) if failure.is_bare() => "Send again. If a gateway hides the cause, a warm-up infers the likely one.".into(),
        (Cause::Other, _) => "Read the raw reply, then send again.".into(),
    };
    (explanation, next_step)
}
