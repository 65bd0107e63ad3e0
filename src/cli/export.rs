//! `export`.

use serde_json::{Value, json};

use super::arguments::{self, RequestFlags};
use super::input::{Input, project_of};
use super::session::Session;
use super::status::{Outcome, Status};
use crate::lab::Job;
use crate::lab::export::{self, FALLBACK_PROVIDER, Kind};
use crate::schema::text::listed;

pub async fn run(arguments: &arguments::Export, session: &Session) -> Outcome {
    let (path, flags, out) = (&arguments.file, &arguments.request, session.out);
    let mut input = Input::read(&project_of(path)?, path, flags, Job::Export)?;
    if arguments.kind.is_request() {
        input.require_request(path)?;
    } else {
        input.require_schema(path)?;
    }
    let choice = input.choice(&flags.route, Some(FALLBACK_PROVIDER))?;
    let code = export::export(
        arguments.kind,
        &session.gateway.catalog()?,
        &input.spec,
        &choice,
    )
    .await?;
    let mut notes = input.notes().to_vec();
    let unused = unused_flags(arguments.kind, flags);
    if !unused.is_empty() {
        notes.push(format!(
            "Did not use {}, which this kind of export has no place for.",
            listed(unused)
        ));
    }
    for lost in &code.lost {
        out.note(&format!("lost: {lost}"));
    }
    for note in &notes {
        out.note(&format!("note: {note}"));
    }
    let lost: Value = code
        .lost
        .iter()
        .map(|lost| json!({"pointer": lost.pointer, "keyword": lost.keyword, "how": lost.how}))
        .collect();
    out.file(
        || json!({"text": code.text, "lost": lost, "notes": notes}),
        &code.text,
    )?;
    Ok(Status::Ok)
}

fn unused_flags(kind: Kind, flags: &RequestFlags) -> Vec<&'static str> {
    let (is_code, is_curl) = (!kind.is_request(), kind == Kind::Curl);
    let route = &flags.route;
    let all = [
        ("--prompt", is_code && flags.prompt.is_some()),
        ("--system", is_code && flags.system.is_some()),
        ("--max-tokens", is_code && flags.max_tokens.is_some()),
        ("--temperature", is_code && flags.temperature.is_some()),
        (
            "--reasoning-effort",
            is_code && flags.reasoning_effort.is_some(),
        ),
        ("--stream", is_code && flags.stream),
        ("--model", is_code && route.model.is_some()),
        ("--envelope", !is_curl && flags.envelope.is_some()),
        ("--base-url", !is_curl && route.base_url.is_some()),
        ("--key-env", !is_curl && route.key_env.is_some()),
        ("--dialect", !flags.adapt && route.dialect.is_some()),
        ("--price", route.price.is_some()),
        ("--compile-time", route.compile_time.is_some()),
    ];
    all.into_iter()
        .filter(|(_, is_unused)| *is_unused)
        .map(|(flag, _)| flag)
        .collect()
}
