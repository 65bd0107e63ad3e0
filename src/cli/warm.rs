//! `warm`.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde_json::{Value, json};

use super::arguments;
use super::experiment::begin;
use super::input::{Input, project_of};
use super::output::Output;
use super::session::Session;
use super::status::{Error, Outcome, Status};
use super::writes::{self, Delivery};
use crate::gateway::Call;
use crate::lab::report::Subject;
use crate::lab::warm::{self, Options, WarmUp};
use crate::lab::{Job, Live, NotReady, Stop};
use crate::provider::catalog::Catalog;
use crate::provider::target::Target;
use crate::run::{Money, duration};
use crate::schema::text::counted;

use crate::store::{StoreError, lock};
use crate::workspace::{self, Project, listing};

/// One file, ready to be warmed.
struct Planned {
    file: PathBuf,
    target: Target,
    call: Call,
    most: Money,
}

/// What FILE stands for.
#[derive(Default)]
struct Files {
    planned: Vec<Planned>,
    /// Each with the reason, which names the file.
    unusable: Vec<(PathBuf, String)>,
    notes: Vec<String>,
}

pub async fn run(arguments: &arguments::Warm, session: &Session) -> Outcome {
    let (flags, out) = (&arguments.call, session.out);
    let options = Options {
        repeat: arguments.repeat,
        deadline: arguments.deadline,
    };
    let Files {
        planned,
        unusable,
        mut notes,
    } = plan_all(arguments, &session.gateway.catalog()?, options).await?;
    let inputs: Vec<PathBuf> = planned
        .iter()
        .flat_map(|each| writes::inputs_of(&each.file))
        .collect();
    writes::check(flags.report.as_deref(), &inputs)?;
    if arguments.spend.dry_run
        && let Some((_, why)) = unusable.first()
    {
        return Err(Error::Usage(why.clone()));
    }
    let work = format!("Warming {}, sent", counted(planned.len(), "schema"));
    let targets: Vec<&Target> = planned.iter().map(|each| &each.target).collect();
    let most = planned.iter().map(|each| each.most).sum();
    let known: Vec<String> = notes
        .iter()
        .chain(planned.iter().flat_map(|each| &each.call.notes))
        .cloned()
        .collect();
    let Some(runner) = begin(session, &arguments.spend, &targets, &known, &work, most).await?
    else {
        return Ok(Status::Ok);
    };
    let mut all = Vec::new();
    for Planned { target, call, .. } in &planned {
        let announce = announcer(out);
        let live = Live::new(WarmUp::new(target, call), move |warm_up: &WarmUp| {
            announce(&format!("{}: {}", warm_up.name, warm_up.status))
        });
        warm::run(&runner, target, call, options, &live).await;
        all.push(live.get().clone());
    }

    let mut delivery = Delivery::new(session);
    for warm_up in &all {
        if let Some(Stop::Setup(why)) = &warm_up.stop {
            delivery.could_not_run(why.clone());
        }
    }
    let is_complete = unusable.is_empty() && all.iter().all(WarmUp::is_complete);
    notes.extend(unusable.iter().map(|(_, why)| format!("Not warmed: {why}")));
    delivery.report(flags.report.as_deref(), || Subject::WarmUps {
        all: all.clone(),
        left_out: notes.clone(),
    });
    let document = || {
        let mut files: Vec<Value> = all
            .iter()
            .zip(&planned)
            .map(|(warm_up, each)| warm_document(warm_up, &each.file))
            .collect();
        if !flags.file.is_dir() {
            return files.remove(0);
        }
        files.extend(unusable.iter().map(|(file, error)| json!({"file": file.display().to_string(), "warmed": false, "error": error})));
        json!({
            "warmed": unusable.is_empty() && all.iter().all(WarmUp::is_warmed),
            "partial": !is_complete,
            "timeouts": all.iter().map(|warm_up| warm_up.timeouts).sum::<usize>(),
            "first_use_ms": null,
            "steady_ms": null,
            "compile_ms": null,
            "files": files,
            "notes": notes,
        })
    };
    let for_people = || all.iter().map(warm_for_people).collect::<String>() + &notes.join("\n");
    delivery.print(Status::passed_if(is_complete), document, for_people)
}

async fn plan_all(
    arguments: &arguments::Warm,
    catalog: &Catalog,
    options: Options,
) -> Result<Files, Error> {
    let path = &arguments.call.file;
    let project = project_of(path)?;
    let mut files = Files::default();
    if !path.is_dir() {
        files
            .planned
            .push(plan(&project, path, arguments, catalog, options).await?);
        return Ok(files);
    }
    let listing = listing::list(path);
    let (schemas, others): (Vec<_>, Vec<_>) = listing
        .files
        .into_iter()
        .partition(|file| workspace::is_named_schema(file));
    if schemas.is_empty() {
        return Err(StoreError::content(path, "there is no *.schema.json in this folder").into());
    }
    files.unusable.extend(
        listing
            .errors
            .iter()
            .map(|error| (path.clone(), error.to_string())),
    );
    files.notes.extend(
        listing
            .skipped
            .iter()
            .map(|(folder, why)| format!("Skipped {}: {why}.", folder.display())),
    );
    if !others.is_empty() {
        files.notes.push(format!(
            "Skipped {} not named *.schema.json.",
            counted(others.len(), "JSON file")
        ));
    }
    let mut setup_error = None;
    for file in schemas {
        // One broken file must not leave the others cold.
        match plan(&project, &file, arguments, catalog, options).await {
            Ok(planned) => files.planned.push(planned),
            Err(Error::Store(error)) => files.unusable.push((file, error.to_string())),
            Err(error) => {
                files
                    .unusable
                    .push((file.clone(), format!("{}: {error}", file.display())));
                setup_error = setup_error.or(matches!(
                    error,
                    Error::Usage(_) | Error::NotReady(NotReady::Setup(_))
                )
                .then_some(error));
            }
        }
    }
    if files.planned.is_empty() {
        let reasons: Vec<String> = files.unusable.into_iter().map(|(_, why)| why).collect();
        return Err(setup_error.unwrap_or(Error::Usage(reasons.join("\n"))));
    }
    Ok(files)
}

async fn plan(
    project: &Project,
    file: &Path,
    arguments: &arguments::Warm,
    catalog: &Catalog,
    options: Options,
) -> Result<Planned, Error> {
    let flags = &arguments.call;
    let input = Input::read(project, file, &flags.request, Job::Warm)?;
    let prepared = input
        .prepare(
            flags,
            &input.choice(&flags.request.route, None)?,
            catalog,
            Job::Warm,
        )
        .await?;
    let call = if arguments.cold {
        warm::cold_variant(&prepared.any_call())
    } else {
        prepared.any_call()
    };
    let most = warm::most_cost_of(&prepared.target, &call, options)?;
    Ok(Planned {
        file: file.to_owned(),
        target: prepared.target,
        call,
        most,
    })
}

fn warm_document(warm_up: &WarmUp, file: &Path) -> Value {
    let diagnosis = warm_up.diagnosis.as_ref();
    json!({
        "file": file.display().to_string(),
        "warmed": warm_up.is_warmed(),
        "partial": !warm_up.is_complete(),
        "stopped": warm_up.stop.as_ref().map(Stop::to_string),
        "timeouts": warm_up.timeouts,
        "first_use_ms": warm_up.first_use_ms(),
        "steady_ms": warm_up.steady_ms(),
        "steady_range_ms": warm_up.spread_ms(),
        "compile_ms": warm_up.compile.ms(),
        "compile": warm_up.compile,
        "compile_note": warm_up.compile.caption(),
        "within_noise": warm_up.compile.is_within_noise(),
        "cause": if warm_up.is_warmed() { None } else { diagnosis.and_then(|it| it.cause) },
        "inferred": diagnosis.is_some_and(|it| it.inferred),
        "explanation": diagnosis.map(|it| &it.explanation),
        "status": warm_up.status,
        "notes": warm_up.notes,
        "host": warm_up.route.host(),
        "schema_sha256": warm_up.schema.as_ref().map(|schema| schema.hash()),
        "calls": warm_up.calls.len(),
        "charged_usd": warm_up.cost().usd(),
        "possibly_billed_usd": warm_up.possibly_billed().usd(),
    })
}

fn warm_for_people(warm_up: &WarmUp) -> String {
    let mut text = format!("{}: {}\n", warm_up.name, warm_up.status);
    let mut line = |label: &str, value: String| text.push_str(&format!("  {label:<10} {value}\n"));
    let basis = warm_up.route.backend.time_basis().id();
    line(
        "route",
        format!("{} at {}", warm_up.route.label(), warm_up.route.host()),
    );
    if let Some(schema) = &warm_up.schema {
        line("sha256", schema.hash().to_owned());
    }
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
    let mut charged = warm_up.route.backend.purse().show(warm_up.cost());
    if warm_up.possibly_billed() > Money::ZERO {
        charged += &format!("; about {} more possibly billed", warm_up.possibly_billed());
    }
    line("charged", charged);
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
    for note in &warm_up.notes {
        line("note", note.clone());
    }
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
