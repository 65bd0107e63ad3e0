//! Reads a provider's error and names its cause. Very different causes share a status,
//! so the wording decides where the status cannot.

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::run::{Blamed, Cause, Failure};
use crate::schema::text::shorten;
use crate::wire::codec::Fault;

const TIMED_OUT: &[&str] = &[
    "compilation timed out",
    "modeltimeoutexception",
    "timeout_error",
    "deadline_exceeded",
];
const BAD_KEY: &[&str] = &[
    "api_key_invalid",
    "api key not valid",
    "authentication_error",
];
const THROTTLED: &[&str] = &["throttlingexception", "rate_limit", "resource_exhausted"];
const NO_SUCH_FEATURE: &[&str] = &[
    "doesn't support the outputconfig",
    "output_config.format: extra inputs",
    "extraneous key [outputconfig]",
    "is not supported with this model",
    "does not support response format",
    "does not support structured output",
    "does not support output format",
    "response_format type is unavailable",
    "json mode is not enabled",
    "doesn't support tool",
    "on-demand throughput",
    "no endpoints found",
];
const NO_SUCH_MODEL: &[&str] = &["model_not_found", "model identifier is invalid"];
const BAD_SCHEMA: &[&str] = &[
    "schema",
    "grammar",
    "too many states",
    "invalid_function_parameters",
];
/// These come as a 429 or a 400 too, yet neither waiting nor another request helps.
const OUT_OF_CREDIT: &[&str] = &[
    "insufficient_quota",
    "spend_limit",
    "credit balance",
    "credit_balance",
    "credits are depleted",
    "insufficient credits",
    "insufficient balance",
    "billing_error",
    "billing_hard_limit",
    "api usage limits",
    "more credits",
    "budget_exceeded",
    "budget has been exceeded",
    "key limit exceeded",
];
const TOO_LONG: &[&str] = &[
    "context_length",
    "context length",
    "context window",
    "context size",
    "context_size",
    "prompt is too long",
    "input is too long",
    "input token count",
    "request_too_large",
    "too many input tokens",
];
/// As providers spell them. Each is given with the name that a request has for it.
const PARAMETERS: &[(&str, &str)] = &[
    ("temperature", "temperature"),
    ("top_p", "top_p"),
    ("topp", "top_p"),
    ("top_k", "top_k"),
    ("reasoning_effort", "reasoning_effort"),
    ("effort", "reasoning_effort"),
    ("thinking", "reasoning_effort"),
    ("thinkinglevel", "reasoning_effort"),
    ("thinking_level", "reasoning_effort"),
    ("max_tokens", "max_tokens"),
    ("max_completion_tokens", "max_completion_tokens"),
    ("max_output_tokens", "max_output_tokens"),
    ("maxtokens", "max_tokens"),
    ("maxoutputtokens", "max_tokens"),
    ("tool_choice", "tool_choice"),
    ("toolchoice", "tool_choice"),
    ("seed", "seed"),
    ("stop", "stop"),
    ("stop_sequences", "stop"),
    ("stream", "stream"),
    ("stream_options", "stream_options"),
    ("frequency_penalty", "frequency_penalty"),
    ("presence_penalty", "presence_penalty"),
    ("parallel_tool_calls", "parallel_tool_calls"),
];
/// An error that blames one of these is about the schema, the model or the messages, not about a setting.
const NOT_SETTINGS: &[&str] = &[
    "response_format",
    "text",
    "tools",
    "functions",
    "model",
    "messages",
    "input",
    "prompt",
];
const PASSING: &[&str] = &[
    "overloaded",
    "server_error",
    "api_error",
    "unavailable",
    "internal",
    "modelstreamerror",
];

/// The failure behind an HTTP error status.
pub fn from_status(status: u16, headers: &HeaderMap, text: &str) -> Failure {
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    let body: Value = serde_json::from_str(text).unwrap_or_default();
    let kind = header("x-amzn-errortype")
        .and_then(|kind| kind.split(':').next())
        .unwrap_or_default();
    let message = match header("location") {
        Some(location) if (300..400).contains(&status) => {
            format!("It redirects to {location}, and redirects are not followed.")
        }
        _ => words(&body).unwrap_or_else(|| unreadable(text)),
    };
    let mut failure = classify(Some(status), kind, &body, message);
    let seconds = |text: &str| {
        text.trim()
            .parse::<f64>()
            .ok()
            .map(|seconds| seconds * 1000.0)
    };
    let until = |date: &str| {
        let at = jiff::fmt::rfc2822::DateTimeParser::new()
            .parse_timestamp(date)
            .ok()?;
        Some(at.duration_since(jiff::Timestamp::now()).as_secs_f64() * 1000.0)
    };
    let details = body["error"]["details"].as_array().into_iter().flatten();
    let mut in_body =
        details.filter_map(|detail| seconds(detail["retryDelay"].as_str()?.trim_end_matches('s')));
    failure.retry_after_ms = (header("retry-after-ms")
        .or(header("x-amz-retry-after"))
        .and_then(|ms| ms.parse().ok()))
    .or_else(|| header("retry-after").and_then(|value| seconds(value).or_else(|| until(value))))
    .or_else(|| in_body.next())
    .map(|ms: f64| ms.ceil() as u64);
    failure.transient = header("x-should-retry")
        .and_then(|flag| flag.parse().ok())
        .unwrap_or(failure.transient);
    failure
}

pub fn too_large() -> Failure {
    Failure {
        transient: false,
        ..Failure::cut("The reply is larger than the limit of 32 MB.")
    }
}

pub fn from_fault(fault: Fault) -> Failure {
    match fault {
        Fault::Reported(body) => in_reply("", &body),
        Fault::Cut(message) => Failure::cut(message),
    }
}

/// An error inside a 200, or in the middle of a stream. `kind` is its type, where the framing gives one.
pub fn in_reply(kind: &str, body: &Value) -> Failure {
    let text = body.to_string();
    let status = body["error"]["code"]
        .as_u64()
        .and_then(|code| u16::try_from(code).ok())
        .filter(|code| *code >= 400);
    let message = words(body).unwrap_or_else(|| shorten(&text, 300));
    let failure = classify(status, kind, body, message);
    Failure {
        possibly_billed: !matches!(failure.cause, Cause::OutOfCredit | Cause::Auth),
        ..failure
    }
}

/// What to say of a reply that is not JSON.
pub fn unreadable(text: &str) -> String {
    let title = text
        .split_once("<title>")
        .and_then(|(_, rest)| rest.split_once("</title>"));
    match title {
        Some((title, _)) => format!(
            "The reply is an HTML page, titled {:?}.",
            shorten(title.trim(), 120)
        ),
        None if text.trim().is_empty() => "The reply is empty.".into(),
        None => shorten(text.trim(), 300),
    }
}

fn words(body: &Value) -> Option<String> {
    let places = [
        "/error/message",
        "/error",
        "/message",
        "/Message",
        "/detail",
        "/message/detail",
    ];
    let text = places.iter().find_map(|place| match body.pointer(place)? {
        Value::String(text) => Some(text.clone()),
        list @ Value::Array(_) => Some(list.to_string()),
        _ => None,
    })?;
    let Some(raw) = body["error"]["metadata"]["raw"].as_str() else {
        return Some(shorten(&text, 2000));
    };
    let inner = words(&wrapped_error(body)).unwrap_or_else(|| raw.to_owned());
    Some(shorten(&format!("{text}: {inner}"), 2000))
}

/// OpenRouter passes on the real provider's error as text inside its own.
fn wrapped_error(body: &Value) -> Value {
    let raw = body["error"]["metadata"]["raw"].as_str();
    raw.and_then(|raw| serde_json::from_str(raw).ok())
        .unwrap_or_default()
}

/// The setting that an error blames: the one in its `param`, or else the first that its words name.
fn blamed_parameter(body: &Value, message: &str) -> Option<String> {
    let wrapped = wrapped_error(body);
    if let Some(param) = [body, &wrapped]
        .iter()
        .find_map(|holder| holder["error"]["param"].as_str())
        .filter(|param| !param.is_empty())
    {
        let top = param.split(['.', '[']).next().unwrap_or(param);
        return (!NOT_SETTINGS.contains(&top)).then(|| shorten(param, 60));
    }
    let message = message.to_lowercase();
    // A schema's field may well be called `temperature`.
    if BAD_SCHEMA.iter().any(|fragment| message.contains(fragment)) {
        return None;
    }
    let mut words = message.split(|c: char| !c.is_alphanumeric() && c != '_');
    words
        .find_map(|word| PARAMETERS.iter().find(|(theirs, _)| *theirs == word))
        .map(|(_, ours)| (*ours).to_owned())
}

fn classify(status: Option<u16>, kind: &str, body: &Value, message: String) -> Failure {
    let text = format!("{kind} {message} {body}").to_lowercase();
    let says = |fragments: &[&str]| fragments.iter().any(|fragment| text.contains(fragment));
    let is_about_the_request = matches!(status, Some(400 | 413 | 422) | None);
    let is_too_long = status == Some(413) || (is_about_the_request && says(TOO_LONG));
    let parameter = match status {
        Some(400 | 422) => blamed_parameter(body, &message),
        _ => None,
    };
    let cause = match status {
        Some(408 | 504 | 524) => Cause::Timeout,
        _ if says(TIMED_OUT) => Cause::Timeout,
        Some(402) => Cause::OutOfCredit,
        Some(400 | 403 | 429) | None if says(OUT_OF_CREDIT) => Cause::OutOfCredit,
        Some(401 | 403) => Cause::Auth,
        Some(429) => Cause::RateLimited,
        // Such an error may list what counts towards the length, schemas included.
        _ if is_too_long => Cause::Other,
        _ if parameter.is_some() => Cause::ParameterRejected,
        Some(400 | 404 | 422) | None if says(NO_SUCH_FEATURE) || says(NO_SUCH_MODEL) => {
            Cause::ModelUnsupported
        }
        Some(404) if text.contains("model") => Cause::ModelUnsupported,
        Some(400) | None if says(BAD_KEY) => Cause::Auth,
        None if says(THROTTLED) => Cause::RateLimited,
        // Groq's way of saying that the answer, not the schema, was at fault.
        Some(400) if says(&["json_validate_failed", "tool_use_failed"]) => Cause::Other,
        _ if is_about_the_request && says(BAD_SCHEMA) => Cause::SchemaRejected,
        // vLLM and llama-server report a grammar that they cannot build as a fault of their own.
        Some(500)
            if says(&[
                "grammar error",
                "schema conversion failed",
                "failed to parse grammar",
            ]) =>
        {
            Cause::SchemaRejected
        }
        _ => Cause::Other,
    };
    let blamed = match cause {
        Cause::ParameterRejected => parameter.map(Blamed::Parameter),
        Cause::Other if is_too_long => Some(Blamed::InputLength),
        Cause::ModelUnsupported if !says(NO_SUCH_FEATURE) => Some(Blamed::ModelName),
        _ => None,
    };
    let transient = match (cause, status) {
        (Cause::RateLimited, _) => true,
        (Cause::Other, _) if is_too_long => false,
        (Cause::Other, Some(status)) => status == 409 || (status >= 500 && status != 501),
        (Cause::Other, None) => says(PASSING),
        _ => false,
    };
    let message = if kind.is_empty() {
        message
    } else {
        format!("{kind}: {message}")
    };
    Failure {
        status,
        transient,
        blamed,
        ..Failure::new(cause, message)
    }
}
