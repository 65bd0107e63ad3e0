//! `warm`.

use std::sync::Mutex;

use serde_json::{Value, json};

use super::experiment::{begin, could_run, needs_sent_schema};
use super::input::Input;
use super::output::Output;
use super::{Outcome, Session, arguments};
use crate::lab::report::Subject;
use crate::lab::warm::{self, WarmUp};
use crate::lab::{self, Live};
use crate::run::{Money, duration};
use crate::schema::text::counted;
use crate::store::{StoreError, lock};
use crate::workspace;

pub async fn run(arguments: &arguments::Warm, session: &Session) -> Outcome {
    let (flags, out) = (&arguments.call, session.out);
    let is_folder = flags.file.is_dir();
    let files = if is_folder {
        workspace::schema_files(&flags.file)?
    } else {
        vec![flags.file.clone()]
    };
    if files.is_empty() {
        return Err(
            StoreError::content(&flags.file, "there is no *.schema.json in this folder").into(),
        );
    }
    let catalog = session.gateway.catalog()?;
    let options = warm::Options {
        repeat: arguments.repeat,
        deadline: arguments.deadline,
    };
    let (mut routes, mut readable, mut unreadable, mut most) =
        (Vec::new(), Vec::new(), Vec::new(), Money::ZERO);
    for file in files {
        let input = match Input::read_schema(&file) {
            Ok(input) => input,
            // One broken file must not leave the others cold.
            Err(error) if is_folder => {
                unreadable.push((file, error.to_string()));
                continue;
            }
            Err(error) => return Err(error),
        };
        let (target, mut call) = input
            .route(flags, &input.choice(&flags.request.route, None)?, &catalog)
            .await?;
        needs_sent_schema(&call)?;
        call.time_budget = flags.time_budget.unwrap_or(warm::DEFAULT_TIME_BUDGET);
        let call = lab::with_some_prompt(lab::with_first_case(call, &input.lab));
        let call = if arguments.cold {
            warm::cold_variant(&call)
        } else {
            call
        };
        most = most + warm::most_cost_of(&target, &call, options)?;
        routes.push((target, call));
        readable.push(file);
    }
    let work = format!("Warming {}, sent", counted(routes.len(), "schema"));
    let Some(runner) = begin(session, &arguments.spend, &routes, &work, most).await? else {
        return Ok(true);
    };
    let mut all = Vec::new();
    for (target, call) in &routes {
        let announce = announcer(out);
        let live = Live::new(WarmUp::new(target, call), move |it: &WarmUp| {
            announce(&format!("{}: {}", it.name, it.status))
        });
        warm::run(&runner, target, call, options, &live).await;
        let mut warm_up = live.get().clone();
        could_run(warm_up.stop.as_ref())?;
        warm_up
            .notes
            .extend(arguments.cold.then(|| warm::COLD_NOTE.into()));
        all.push(warm_up);
    }
    let warmed = unreadable.is_empty() && all.iter().all(WarmUp::is_warmed);
    let document = || {
        let mut files: Vec<Value> = all
            .iter()
            .zip(&readable)
            .map(|(warm_up, file)| warm_document(warm_up, file))
            .collect();
        if !is_folder {
            return files.remove(0);
        }
        files.extend(
            unreadable
                .iter()
                .map(|(file, error)| json!({"file": file, "warmed": false, "error": error})),
        );
        let timeouts: usize = all.iter().map(|warm_up| warm_up.timeouts).sum();
        json!({"warmed": warmed, "timeouts": timeouts, "first_use_ms": null, "steady_ms": null, "compile_ms": null, "files": files})
    };
    let skipped = unreadable
        .iter()
        .map(|(_, error)| format!("Not warmed: {error}\n"));
    out.write_report(flags.report.as_deref(), || Subject::WarmUps(all.clone()))?;
    out.result(document, || {
        all.iter().map(warm_for_people).chain(skipped).collect()
    });
    Ok(warmed)
}

fn warm_document(warm_up: &WarmUp, file: &std::path::Path) -> Value {
    let diagnosis = warm_up.diagnosis.as_ref();
    json!({
        "file": file,
        "warmed": warm_up.is_warmed(),
        "timeouts": warm_up.timeouts,
        "first_use_ms": warm_up.first_use_ms(),
        "steady_ms": warm_up.steady_ms(),
        "steady_range_ms": warm_up.spread_ms(),
        "compile_ms": warm_up.compile.ms(),
        "compile": warm_up.compile,
        "within_noise": warm_up.compile.is_within_noise(),
        "cause": diagnosis.filter(|_| !warm_up.is_warmed()).and_then(|it| it.cause),
        "inferred": diagnosis.is_some_and(|it| it.inferred),
        "explanation": diagnosis.map(|it| &it.explanation),
        "status": warm_up.status,
        "notes": warm_up.notes,
        "host": warm_up.route.host(),
        "schema_sha256": warm_up.schema.as_ref().map(|schema| schema.hash()),
        "calls": warm_up.calls.len(),
        "charged_usd": warm_up.cost().usd(),
    })
}

fn warm_for_people(warm_up: &WarmUp) -> String {
    let mut text = format!("{}: {}\n", warm_up.name, warm_up.status);
    let mut line = |label: &str, value: String| text.push_str(&format!("  {label:<10} {value}\n"));
    let basis = warm_up.route.wire.time_basis().id();
    line(
        "route",
        format!("{} at {}", warm_up.route.label(), warm_up.route.host()),
    );
    warm_up
        .schema
        .iter()
        .for_each(|schema| line("sha256", schema.hash().to_owned()));
    if let Some(first) = warm_up.first_use_ms() {
        line(
            "first use",
            format!(
                "{} ({basis}), after {}",
                duration(first),
                counted(warm_up.timeouts, "timeout")
            ),
        );
        if let Some((steady, (low, high))) = warm_up.steady_ms().zip(warm_up.spread_ms()) {
            line(
                "steady",
                format!(
                    "median {}, from {} to {} ({basis})",
                    duration(steady),
                    duration(low),
                    duration(high)
                ),
            );
        }
        line("compile", warm_up.compile.to_string());
    }
    line("charged", warm_up.cost().to_string());
    if let Some(diagnosis) = &warm_up.diagnosis {
        let cause = diagnosis.cause.map_or("bad_request", |cause| cause.id());
        line(
            "cause",
            format!(
                "{cause}{}. {}",
                if diagnosis.inferred {
                    " (inferred)"
                } else {
                    ""
                },
                diagnosis.explanation
            ),
        );
    }
    warm_up
        .notes
        .iter()
        .for_each(|note| line("note", note.clone()));
    text
}

/// Prints each new status once.
fn announcer(out: Output) -> impl Fn(&str) + Send + Sync {
    let last = Mutex::new(String::new());
    move |status| {
        if status.ends_with('…')
            && std::mem::replace(&mut *lock(&last), status.to_owned()) != status
        {
            out.progress(status, true);
        }
    }
}
