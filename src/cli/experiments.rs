//! `warm`, `test`, `matrix` and `shrink`.

use std::fmt::Write;
use std::sync::Mutex;

use serde_json::{Value, json};

use super::arguments::{self, SpendFlags};
use super::input::Input;
use super::output::Output;
use super::{Error, Outcome, Session};
use crate::gateway::Call;
use crate::lab::cases::{self, Results, Suite};
use crate::lab::matrix::{self, CHECKS, Matrix};
use crate::lab::report::Subject;
use crate::lab::shrink::{self, Shrink};
use crate::lab::warm::{self, WarmUp};
use crate::lab::{self, Live, Runner, Stop, tables};
use crate::provider::target::Target;
use crate::run::{Money, duration};
use crate::schema::text::counted;
use crate::schema::{pointer, print};
use crate::store::{StoreError, lock};
use crate::workspace;

/// Says what the work can cost. Unless this is a dry run, checks the keys and gives the runner.
async fn begin(
    session: &Session,
    flags: &SpendFlags,
    routes: &[(Target, Call)],
    work: &str,
    most: Money,
) -> Result<Option<Runner>, Error> {
    let (out, max_spend) = (session.out, flags.max_spend.unwrap_or(lab::DEFAULT_MAX_SPEND));
    let mut hosts: Vec<String> = routes.iter().map(|route| route.0.route.host()).collect();
    hosts.dedup();
    let practice =
        if routes.iter().all(|route| route.0.route.wire.is_in_process()) { " of practice money" } else { "" };
    let plan = format!(
        "{work} to {}: at most {}{practice} (spending limit {max_spend}).",
        hosts.join(", "),
        most.min(max_spend)
    );
    if flags.dry_run {
        let document = json!({"dry_run": true, "worst_case_usd": most.usd(), "max_spend_usd": max_spend.usd(), "hosts": hosts});
        out.result(|| document, || format!("{plan} With no limit, {most}. Nothing was sent."));
        return Ok(None);
    }
    for (target, _) in routes {
        target.credentials().await?;
    }
    out.note(&plan);
    let preparing = out.preparing();
    Ok(Some(Runner::new(session.gateway.clone(), max_spend, session.cancel.clone(), move |stage| {
        stage.into_iter().for_each(&preparing)
    })))
}

/// Prints each new status once.
fn announcer(out: Output) -> impl Fn(&str) + Send + Sync {
    let last = Mutex::new(String::new());
    move |status| {
        if status.ends_with('…') && std::mem::replace(&mut *lock(&last), status.to_owned()) != status {
            out.progress(status, true);
        }
    }
}

fn could_run(stop: Option<&Stop>) -> Result<(), Error> {
    if let Some(Stop::Setup(why)) = stop { Err(Error::Usage(why.clone())) } else { Ok(()) }
}

fn needs_sent_schema(call: &Call) -> Result<(), Error> {
    call.sent_schema().map(drop).ok_or_else(|| {
        Error::Usage("This needs the format json_schema or tool, since the others send no schema.".into())
    })
}

pub async fn warm(arguments: &arguments::Warm, session: &Session) -> Outcome {
    let (flags, out) = (&arguments.call, session.out);
    let is_folder = flags.file.is_dir();
    let files = if is_folder { workspace::schema_files(&flags.file)? } else { vec![flags.file.clone()] };
    if files.is_empty() {
        return Err(StoreError::content(&flags.file, "there is no *.schema.json in this folder").into());
    }
    let catalog = session.gateway.catalog()?;
    let options = warm::Options { repeat: arguments.repeat, deadline: arguments.deadline };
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
        let (target, mut call) =
            input.route(flags, &input.choice(&flags.request.route, None)?, &catalog).await?;
        needs_sent_schema(&call)?;
        call.time_budget = flags.time_budget.unwrap_or(warm::DEFAULT_TIME_BUDGET);
        let call = lab::with_some_prompt(lab::with_first_case(call, &input.lab));
        let call = if arguments.cold { warm::cold_variant(&call) } else { call };
        most = most + warm::most_cost_of(&target, &call, options)?;
        routes.push((target, call));
        readable.push(file);
    }
    let work = format!("Warming {}, sent", counted(routes.len(), "schema"));
    let Some(runner) = begin(session, &arguments.spend, &routes, &work, most).await? else { return Ok(true) };
    let mut all = Vec::new();
    for (target, call) in &routes {
        let announce = announcer(out);
        let live = Live::new(WarmUp::new(target, call), move |it: &WarmUp| {
            announce(&format!("{}: {}", it.name, it.status))
        });
        warm::run(&runner, target, call, options, &live).await;
        let mut warm_up = live.get().clone();
        could_run(warm_up.stop.as_ref())?;
        warm_up.notes.extend(arguments.cold.then(|| warm::COLD_NOTE.into()));
        all.push(warm_up);
    }
    let warmed = unreadable.is_empty() && all.iter().all(WarmUp::is_warmed);
    let document = || {
        let mut files: Vec<Value> =
            all.iter().zip(&readable).map(|(warm_up, file)| warm_document(warm_up, file)).collect();
        if !is_folder {
            return files.remove(0);
        }
        files.extend(
            unreadable.iter().map(|(file, error)| json!({"file": file, "warmed": false, "error": error})),
        );
        let timeouts: usize = all.iter().map(|warm_up| warm_up.timeouts).sum();
        json!({"warmed": warmed, "timeouts": timeouts, "first_use_ms": null, "steady_ms": null, "compile_ms": null, "files": files})
    };
    let skipped = unreadable.iter().map(|(_, error)| format!("Not warmed: {error}\n"));
    out.write_report(flags.report.as_deref(), || Subject::WarmUps(all.clone()))?;
    out.result(document, || all.iter().map(warm_for_people).chain(skipped).collect());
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
    line("route", format!("{} at {}", warm_up.route.label(), warm_up.route.host()));
    warm_up.schema.iter().for_each(|schema| line("sha256", schema.hash().to_owned()));
    if let Some(first) = warm_up.first_use_ms() {
        line(
            "first use",
            format!("{} ({basis}), after {}", duration(first), counted(warm_up.timeouts, "timeout")),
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
        line("compile", format!("{} ({})", warm_up.compile.figure(), warm_up.compile.caption()));
    }
    line("charged", warm_up.cost().to_string());
    if let Some(diagnosis) = &warm_up.diagnosis {
        let cause = diagnosis.cause.map_or("bad_request", |cause| cause.id());
        line(
            "cause",
            format!(
                "{cause}{}. {}",
                if diagnosis.inferred { " (inferred)" } else { "" },
                diagnosis.explanation
            ),
        );
    }
    warm_up.notes.iter().for_each(|note| line("note", note.clone()));
    text
}

pub async fn test(arguments: &arguments::Test, session: &Session) -> Outcome {
    let (flags, out) = (&arguments.call, session.out);
    let input = Input::read_schema(&flags.file)?;
    let cases =
        arguments.cases.as_deref().map_or_else(|| Ok(input.lab.cases.clone()), workspace::cases::read)?;
    let real = |path: &Option<std::path::PathBuf>| path.as_ref()?.canonicalize().ok();
    if real(&arguments.cases).is_some_and(|cases| {
        [&arguments.csv, &arguments.junit, &flags.report].map(real).contains(&Some(cases))
    }) {
        return Err(Error::Usage(
            "The results would overwrite the cases. Write them to another file.".into(),
        ));
    }
    if cases.is_empty() {
        return Err(Error::Usage(
            "There are no cases. Give them with --cases, or save some in the schema's .lab.json.".into(),
        ));
    }
    let suite = Suite {
        routes: input.routes(flags, &arguments.routes.others, session).await?,
        cases: cases.into(),
        repeat: arguments.repeat,
        jobs: arguments.jobs,
        identity: std::path::absolute(&flags.file).unwrap_or_default().display().to_string(),
        retain_runs: false,
    };
    let work = counted(suite.total(), "call");
    let Some(runner) = begin(session, &arguments.spend, &suite.routes, &work, suite.most_cost()?).await?
    else {
        return Ok(true);
    };
    let live = Live::new(Results::new(&suite), move |it: &Results| {
        let done = it.results.len();
        if done.is_multiple_of(it.total.div_ceil(100)) && done < it.total {
            out.progress(
                &format!("{done} of {}", it.total),
                it.total >= 100 && done.is_multiple_of(it.total.div_ceil(100) * 10),
            );
        }
    });
    cases::run(&runner, &suite, &live).await;
    let results = live.get();
    if results.results.is_empty() {
        could_run(results.stop.as_ref())?;
    }
    out.progress("", false);
    out.write_file(arguments.csv.as_deref(), || tables::csv(&results))?;
    out.write_file(arguments.junit.as_deref(), || tables::junit(&results))?;
    out.write_report(flags.report.as_deref(), || Subject::Cases(results.clone()))?;
    out.result(|| test_document(&results, runner.spent()), || test_for_people(&results));
    Ok(results.results.iter().filter(|result| result.passed()).count() == results.total)
}

fn test_document(results: &Results, spent: Money) -> Value {
    let figures = |route| {
        let summary = results.summary(route);
        let fields =
            summary.fields.iter().map(|(field, (met, of))| (field.clone(), json!({"met": met, "of": of})));
        json!({
            "total": results.total / route.map_or(1, |_| results.routes.len()),
            "finished": summary.finished,
            "passed": summary.passed,
            "verdicts": summary.verdicts,
            "fields": fields.collect::<Value>(),
            "latency_ms": summary.latency_ms.map(|[p50, p90, p99]| json!({"p50": p50, "p90": p90, "p99": p99})),
            "charged_usd": summary.charged.usd(),
            "changes": summary.changes.map(|(better, worse)| json!({"newly_passing": better, "newly_failing": worse})),
            "route": route.map(|route: usize| results.routes[route].label()),
        })
    };
    let failures = results.results.iter().filter(|result| !result.passed()).map(|result| {
        json!({"case": result.case + 1, "route": result.route, "verdict": result.verdict, "problem": result.problem})
    });
    let mut document = figures(None);
    document["spent_usd"] = spent.usd().into();
    document["stopped"] = results.stop.as_ref().map(Stop::to_string).into();
    document["routes"] = (0..results.routes.len()).map(|route| figures(Some(route))).collect();
    document["failures"] = failures.collect();
    document
}

fn test_for_people(results: &Results) -> String {
    const SHOWN_FAILURES: usize = 20;
    let mut text = String::new();
    for (index, route) in results.routes.iter().enumerate() {
        let summary = results.summary(Some(index));
        let _ = writeln!(
            text,
            "{}: {} of {} passed",
            route.label(),
            summary.passed,
            results.total / results.routes.len()
        );
        let mut line = |label: &str, value: String| text.push_str(&format!("  {label:<9} {value}\n"));
        line(
            "verdicts",
            summary
                .verdicts
                .iter()
                .map(|(verdict, count)| format!("{count} {}", verdict.id()))
                .collect::<Vec<_>>()
                .join(", "),
        );
        summary.fields.iter().for_each(|(field, (met, of))| line("field", format!("{field}: {met} of {of}")));
        if let Some([p50, p90, p99]) = summary.latency_ms.map(|all| all.map(duration)) {
            line("latency", format!("p50 {p50}, p90 {p90}, p99 {p99} ({})", route.wire.time_basis().id()));
        }
        line("charged", format!("{} to the {}", summary.charged, route.wire.purse().label().to_lowercase()));
        summary.changes.iter().for_each(|(better, worse)| {
            line("changes", format!("{better} newly passing, {worse} newly failing"))
        });
        for result in results
            .results
            .iter()
            .filter(|result| result.route == index && !result.passed())
            .take(SHOWN_FAILURES)
        {
            line("failed", format!("case {} ({}): {}", result.case + 1, result.verdict.id(), result.problem));
        }
    }
    text + &results.stop.as_ref().map(Stop::to_string).unwrap_or_default()
}

pub async fn matrix(arguments: &arguments::Matrix, session: &Session) -> Outcome {
    let (flags, out) = (&arguments.call, session.out);
    let input = Input::read_schema(&flags.file)?;
    let mut routes = input.routes(flags, &arguments.routes.others, session).await?;
    for (_, call) in &mut routes {
        needs_sent_schema(call)?;
        *call = matrix::with_prompt(lab::with_first_case(call.clone(), &input.lab));
    }
    let refusal_prompt = arguments
        .refusal_prompt
        .clone()
        .or(input.lab.refusal_prompt)
        .unwrap_or(matrix::REFUSAL_PROMPT.into());
    let setup = matrix::Setup { routes, refusal_prompt, tries: arguments.tries };
    let (calls, most) = setup.most_cost()?;
    let work = format!("Up to {} and their retries", counted(calls, "call"));
    let Some(runner) = begin(session, &arguments.spend, &setup.routes, &work, most).await? else {
        return Ok(true);
    };
    let live = Live::new(Matrix::new(&setup), move |it: &Matrix| {
        out.progress(&format!("{} of {} cells", it.progress().0, it.progress().1), false)
    });
    matrix::run(&runner, &setup, &live).await;
    let matrix = live.get();
    could_run(matrix.stop.as_ref())?;
    let cells = || {
        matrix.columns.iter().flat_map(|column| {
            column.cells.iter().enumerate().map(move |(row, cell)| (row, &column.route, cell.as_ref()))
        })
    };
    let document = || {
        let (mut checks, mut keywords) = (Vec::new(), Vec::new());
        for (row, route, cell) in cells() {
            let result = cell.map_or(matrix::Outcome::Skipped, |cell| cell.outcome).id();
            let (evidence, date, route) =
                (cell.map(|cell| &cell.evidence), cell.map(|cell| cell.at), route.label());
            match row.checked_sub(CHECKS.len()).map(|index| &matrix.probes[index]) {
                None => checks.push(json!({"name": CHECKS[row].1, "result": result, "evidence": evidence, "route": route, "date": date})),
                Some(probe) => keywords.push(json!({
                    "keyword": probe.keyword, "result": result, "on": probe.kind, "pointer": probe.pointer,
                    "evidence": evidence, "route": route, "date": date,
                })),
            }
        }
        json!({"checks": checks, "keywords": keywords, "stopped": matrix.stop.as_ref().map(Stop::to_string), "spent_usd": runner.spent().usd()})
    };
    out.progress("", false);
    out.write_report(flags.report.as_deref(), || Subject::Matrix(matrix.clone()))?;
    out.result(document, || {
        let labels = matrix.row_labels();
        let lines = cells().map(|(row, route, cell)| {
            let heading =
                if row == 0 { format!("{} at {}\n", route.label(), route.host()) } else { String::new() };
            let (result, evidence) = cell.map_or(("not run", ""), |cell| (cell.outcome.id(), &cell.evidence));
            format!("{heading}  {:<32} {result:<13} {}\n", labels[row], evidence.replace('\n', " "))
        });
        lines.collect::<String>() + &matrix.stop.as_ref().map(Stop::to_string).unwrap_or_default()
    });
    Ok(matrix.stop.is_none()
        && cells().all(|(_, _, cell)| cell.is_none_or(|cell| cell.outcome != matrix::Outcome::Fail)))
}

pub async fn shrink(arguments: &arguments::Shrink, session: &Session) -> Outcome {
    let (flags, out) = (&arguments.call, session.out);
    let input = Input::read_schema(&flags.file)?;
    let routes = input.routes(flags, &[], session).await?;
    let (target, call) = (&routes[0].0, &lab::with_some_prompt(routes[0].1.clone()));
    needs_sent_schema(call)?;
    let work = format!("Up to {} calls", shrink::MAX_CALLS);
    let Some(runner) =
        begin(session, &arguments.spend, &routes, &work, shrink::most_cost_of(target, call)?).await?
    else {
        return Ok(true);
    };
    let live = Live::new(Shrink::new(target, call), move |it: &Shrink| out.progress(&it.status, false));
    shrink::run(&runner, target, call, &live).await;
    let found = live.get();
    if found.schema.is_none() {
        could_run(found.stop.as_ref())?;
    }
    out.progress("", false);
    out.write_report(flags.report.as_deref(), || Subject::Shrink(found.clone()))?;
    out.result(
        || json!({"schema": found.schema, "calls": found.calls, "pointers": found.pointers, "message": found.message, "status": found.status}),
        || {
            let schema = found.schema.as_ref().map(|schema| format!("{}\n\nThe provider says: {}\n", print::pretty(schema), found.message));
            let marks: String = found.pointers.iter().map(|at| format!("Look at {}\n", pointer::display(at))).collect();
            format!("{}{marks}{} ({})", schema.unwrap_or_default(), found.status, counted(found.calls, "call"))
        },
    );
    Ok(found.stop.is_none())
}
