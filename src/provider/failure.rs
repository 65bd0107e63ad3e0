//! Reads a provider's error and names its cause. Very different causes share a status,
//! so the wording decides where the status cannot.

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::run::{Cause, Failure};
use crate::schema::text::shorten;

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
    "model identifier is invalid",
    "on-demand throughput",
    "model_not_found",
    "no endpoints found",
];
const BAD_SCHEMA: &[&str] = &[
    "schema",
    "grammar",
    "too many states",
    "invalid_function_parameters",
];
/// These come as a 429, yet waiting does not help.
const OUT_OF_CREDIT: &[&str] = &["insufficient_quota", "enforced_spend_limit_reached"];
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
    let mut failure = classify(Some(status), kind, text, message);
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

/// An error inside a 200, or in the middle of a stream. `kind` is its type, where the framing gives one.
pub fn in_reply(kind: &str, body: &Value) -> Failure {
    let text = body.to_string();
    let status = body["error"]["code"]
        .as_u64()
        .and_then(|code| u16::try_from(code).ok())
        .filter(|code| *code >= 400);
    let message = words(body).unwrap_or_else(|| shorten(&text, 300));
    Failure {
        possibly_billed: true,
        ..classify(status, kind, &text, message)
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
    Some(shorten(&text, 2000))
}

fn classify(status: Option<u16>, kind: &str, body: &str, message: String) -> Failure {
    let text = format!("{kind} {message} {body}").to_lowercase();
    let says = |fragments: &[&str]| fragments.iter().any(|fragment| text.contains(fragment));
    let cause = match status {
        Some(408 | 504 | 524) => Cause::Timeout,
        _ if says(TIMED_OUT) => Cause::Timeout,
        Some(401 | 403) => Cause::Auth,
        Some(429) => Cause::RateLimited,
        Some(400 | 404 | 422) | None if says(NO_SUCH_FEATURE) => Cause::ModelUnsupported,
        Some(404) if text.contains("model") => Cause::ModelUnsupported,
        Some(400) | None if says(BAD_KEY) => Cause::Auth,
        None if says(THROTTLED) => Cause::RateLimited,
        // Groq's way of saying that the answer, not the schema, was at fault.
        Some(400) if text.contains("json_validate_failed") => Cause::Other,
        Some(400 | 422) | None if says(BAD_SCHEMA) => Cause::SchemaRejected,
        _ => Cause::Other,
    };
    let transient = match (cause, status) {
        (Cause::RateLimited, _) => !says(OUT_OF_CREDIT),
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
        ..Failure::new(cause, message)
    }
}
