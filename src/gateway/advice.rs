//! Plain words, and a next step, for the runs that got no answer.

use crate::provider::target::{KeySource, Target};
use crate::run::{
    Backend, Blamed, Cause, Cost, Failure, Judgement, Money, Purse, Verdict, duration,
};
use crate::wire::{BadRequest, Request};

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

pub fn bad_request(refusal: &BadRequest) -> Judgement {
    Judgement::new(
        Verdict::BadRequest,
        refusal.to_string(),
        "Change or remove that field. Nothing was sent or held.",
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

pub fn upstream_error(
    failure: &Failure,
    target: &Target,
    request: &Request,
    cost: &Cost,
) -> Judgement {
    let has_schema = request.answer_schema().is_some();
    let next_step = match failure.cause {
        Cause::Timeout if has_schema && target.route.backend != Backend::Local => FIRST_USE.into(),
        Cause::ModelUnsupported if has_schema && failure.blamed.is_none() && request.forced_tool().is_none() => {
            "Choose a model that has structured output, or send the schema as a forced tool call (format: tool).".into()
        }
        Cause::ParameterRejected if failure.message.contains("/v1/responses") => {
            "Set reasoning_effort to none, or use the provider openai-responses, where a model may reason and call tools.".into()
        }
        _ => remedy(failure, target),
    };
    let money = match cost.possibly_billed {
        Money::ZERO => "The hold was released and nothing was charged.".to_owned(),
        amount => format!("The hold was released, but the provider may still bill about {amount}."),
    };
    Judgement::new(
        Verdict::UpstreamError,
        format!("{} {money}", what_happened(failure, target)),
        next_step,
    )
}

const FIRST_USE: &str = "This does not mean that the schema is broken: a new one can take minutes to compile. \
    Send again, warm it up first, or raise the time budget.";

/// Why a provider's models could not be listed, and what to do about it.
pub fn explain_listing(failure: &Failure, target: &Target) -> String {
    let next_step = match failure.status {
        Some(405 | 501) => "It does not list its models, and may still answer a call.".into(),
        _ => remedy(failure, target),
    };
    format!("{} {next_step}", what_happened(failure, target))
}

fn what_happened(failure: &Failure, target: &Target) -> String {
    let host = target.route.host();
    let said = failure.message.trim();
    let stop = if said.ends_with(['.', '!', '?']) {
        ""
    } else {
        "."
    };
    match (failure.status, failure.cause) {
        (Some(status), _) if target.route.backend.is_in_process() => {
            format!("The simulated provider answered {status}: {said}{stop}")
        }
        (Some(status), _) => format!("{host} answered {status}: {said}{stop}"),
        (None, Cause::Unreachable) => format!("{host} cannot be reached: {said}{stop}"),
        (None, _) => format!("{said}{stop}"),
    }
}

fn remedy(failure: &Failure, target: &Target) -> String {
    match &failure.blamed {
        Some(Blamed::Parameter(name)) => {
            return format!(
                "Remove {name} from the request, or give it a value that this model takes."
            );
        }
        Some(Blamed::ModelName) => {
            return "Check the model's id against the provider's list.".into();
        }
        Some(Blamed::InputLength) => {
            return "The request does not fit the model's context. Shorten the input, lower the output limit, or choose a model with more room.".into();
        }
        None => {}
    }
    match failure.cause {
        Cause::Timeout => "Raise the time budget, or lower the output limit.".into(),
        Cause::SchemaRejected => "Look at the lint findings for this dialect and fix them, or shrink the schema to find the part at fault.".into(),
        Cause::ModelUnsupported => "Check the model's id, or choose another.".into(),
        Cause::Auth => match &target.key {
            KeySource::None => "No key was sent to this host. Save one for it under Providers, or pass --key-env.".into(),
            KeySource::Variable(name) => format!("Check the key in {name}, and that it may use this model."),
            _ => "Check the credentials, and that they may use this model.".into(),
        },
        Cause::OutOfCredit => "Add credit to the account at the provider, or raise its spending limit there. Waiting will not help.".into(),
        Cause::RateLimited => match failure.retry_after_ms {
            Some(ms) => format!("Wait {} and send again.", duration(ms as f64)),
            None => "Wait a little and send again.".into(),
        },
        Cause::Unreachable => "Check the base URL, that the server is running, and any proxy.".into(),
        _ if failure.status == Some(404) => "Check the base URL; OpenAI and Gemini URLs end in a version such as /v1.".into(),
        _ if failure.is_bare() => "Send again. If a gateway hides the cause, a warm-up infers the likely one.".into(),
        _ if failure.transient => "Send again.".into(),
        _ => "Read the raw reply: the same request would most likely fail again.".into(),
    }
}
