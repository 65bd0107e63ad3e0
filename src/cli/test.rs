//! `test`.

use std::path::Path;

use serde_json::{Value, json};

use super::arguments;
use super::experiment::begin;
use super::input::{Input, project_of};
use super::output::remarks;
use super::session::Session;
use super::status::{Error, Outcome, Status};
use super::writes::{self, Delivery};
use crate::lab::cases::{self, Options, Results, Suite};
use crate::lab::report::Subject;
use crate::lab::{Job, Live, NotReady, Stop, tables};
use crate::run::{Money, duration};
use crate::schema::text::counted;
use crate::store::{self, Access};
use crate::workspace;

const SHOWN_FAILURES: usize = 20;

pub async fn run(arguments: &arguments::Test, session: &Session) -> Outcome {
    let flags = &arguments.many.call;
    let mut inputs = writes::inputs_of(&flags.file).to_vec();
    inputs.extend(arguments.cases.clone());
    let [csv, junit, report] =
        [&arguments.csv, &arguments.junit, &flags.report].map(Option::as_deref);
    writes::check_distinct(
        &[csv, junit, report]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>(),
    )?;
    writes::check(junit, &inputs)?;
    let junit = if arguments.many.spend.dry_run {
        None
    } else {
        junit
    };
    // CI reads this file however we end, so an earlier pass must not be left in it.
    mark_unfinished(junit, "The run did not finish.")?;
    let outcome = async {
        writes::check(csv, &inputs)?;
        writes::check(report, &inputs)?;
        test(arguments, session).await
    };
    let outcome = outcome.await;
    if let Err(error) = &outcome
        && !matches!(error, Error::Stdout(_))
    {
        mark_unfinished(junit, &session.gateway.secrets().hide(&error.to_string()))?;
    }
    outcome
}

fn mark_unfinished(junit: Option<&Path>, why: &str) -> Result<(), Error> {
    if let Some(path) = junit {
        store::write_atomic(path, tables::unfinished_junit(why), Access::Usual)?;
    }
    Ok(())
}

async fn test(arguments: &arguments::Test, session: &Session) -> Outcome {
    let (flags, out) = (&arguments.many.call, session.out);
    let (suite, unused_columns) = suite(arguments, session).await?;
    let (work, most) = (counted(suite.total(), "call"), suite.most_cost()?);
    let (targets, empty): (Vec<_>, _) = (
        suite.routes.iter().map(|route| &route.target).collect(),
        Results::new(&suite),
    );
    let known: Vec<String> = empty.warnings.iter().chain(&empty.notes).cloned().collect();
    let Some(runner) = begin(
        session,
        &arguments.many.spend,
        &targets,
        &known,
        &work,
        most,
    )
    .await?
    else {
        return Ok(Status::Ok);
    };
    let (total, step) = (suite.total(), suite.total().div_ceil(100));
    let live = Live::new(empty, move |results: &Results| {
        let done = results.results.len();
        if done.is_multiple_of(step) && (1..total).contains(&done) {
            out.progress(
                &format!("{done} of {total}"),
                total >= 100 && done.is_multiple_of(step * 10),
            );
        }
    });
    cases::run(&runner, &suite, &live).await;

    let results = live.get();
    let mut delivery = Delivery::new(session);
    for stop in results.route_stops.iter().flatten() {
        if let Stop::Setup(why) = stop {
            delivery.could_not_run(why.clone());
        }
    }
    delivery.write(arguments.csv.as_deref(), || tables::csv(&results));
    delivery.write(arguments.junit.as_deref(), || tables::junit(&results));
    delivery.report(flags.report.as_deref(), || Subject::Cases(results.clone()));
    let status = Status::passed_if(results.summary(None).all_passed());
    delivery.print(
        status,
        || document(&results, runner.spent(), &unused_columns),
        || for_people(&results),
    )
}

/// Also gives the columns of the case file that were not used.
async fn suite(
    arguments: &arguments::Test,
    session: &Session,
) -> Result<(Suite, Vec<String>), Error> {
    let flags = &arguments.many.call;
    let input = Input::read(
        &project_of(&flags.file)?,
        &flags.file,
        &flags.request,
        Job::Cases,
    )?;
    let routes = input
        .routes(flags, &arguments.many.others, session, Job::Cases)
        .await?;
    let schema = routes[0].template.own_schema().ok_or(NotReady::NoSchema)?;
    let (cases, notes, unused_columns) = match &arguments.cases {
        Some(path) => {
            let imported = workspace::cases::read(&project_of(path)?, path, schema)?;
            let notes = imported.notes();
            (imported.cases, notes, imported.unused_columns)
        }
        None => (input.spec.lab.cases, Vec::new(), Vec::new()),
    };
    if cases.is_empty() {
        return Err(Error::Usage(
            "There are no cases. Give them with --cases, or save some in the schema's .lab.json."
                .into(),
        ));
    }
    let identity = std::path::absolute(&flags.file)
        .unwrap_or_default()
        .display()
        .to_string();
    let options = Options {
        repeat: arguments.repeat,
        jobs: arguments.jobs,
        identity,
        retain_runs: false,
    };
    let mut suite = Suite::new(routes, cases.into(), options)?;
    suite.notes.extend(notes);
    Ok((suite, unused_columns))
}

fn figures(results: &Results, route: Option<usize>) -> Value {
    let summary = results.summary(route);
    let fields: Value = summary
        .fields
        .iter()
        .map(|(field, (met, of))| (field.clone(), json!({"met": met, "of": of})))
        .collect();
    json!({
        "total": summary.planned,
        "finished": summary.finished,
        "partial": summary.is_partial(),
        "passed": summary.passed,
        "unanswered": summary.unanswered,
        "verdicts": summary.verdicts,
        "fields": fields,
        "latency_ms": summary.latency_ms.map(|[p50, p90, p99]| json!({"p50": p50, "p90": p90, "p99": p99})),
        "charged_usd": summary.charged.usd(),
        "possibly_billed_usd": summary.possibly_billed.usd(),
        "changes": summary.changes.map(|(better, worse)| json!({"newly_passing": better, "newly_failing": worse})),
        "route": route.map(|route| results.routes[route].label()),
    })
}

fn document(results: &Results, spent: Money, unused_columns: &[String]) -> Value {
    let failures = results.results.iter().filter(|result| !result.passed()).map(|result| {
        json!({"case": result.case + 1, "route": result.route, "verdict": result.verdict, "cause": result.cause, "problem": result.problem})
    });
    let stops = Vec::from_iter(results.stops());
    let mut document = figures(results, None);
    document["checked"] = results.checked().into();
    document["unused_columns"] = unused_columns.into();
    document["warnings"] = results.warnings.iter().cloned().collect();
    document["notes"] = results.notes.iter().cloned().collect();
    document["spent_usd"] = spent.usd().into();
    document["stopped"] = (!stops.is_empty()).then(|| stops.join(" ")).into();
    document["routes"] = (0..results.routes.len())
        .map(|route| figures(results, Some(route)))
        .collect();
    document["failures"] = failures.collect();
    document
}

fn for_people(results: &Results) -> String {
    let mut text = String::new();
    for (index, route) in results.routes.iter().enumerate() {
        let summary = results.summary(Some(index));
        text += &format!("{}: {}\n", route.label(), summary.tally());
        let mut line = |label: &str, value: String| text += &format!("  {label:<9} {value}\n");
        let verdicts: Vec<String> = summary
            .verdicts
            .iter()
            .map(|(verdict, count)| format!("{count} {}", verdict.id()))
            .collect();
        line("verdicts", verdicts.join(", "));
        for (field, (met, of)) in &summary.fields {
            line("field", format!("{field}: {met} of {of}"));
        }
        if let Some([p50, p90, p99]) = summary.latency_ms.map(|all| all.map(duration)) {
            line(
                "latency",
                format!(
                    "p50 {p50}, p90 {p90}, p99 {p99} ({})",
                    route.backend.time_basis().id()
                ),
            );
        }
        let mut charged = format!(
            "{} to the {}",
            summary.charged,
            route.backend.purse().label().to_lowercase()
        );
        if summary.possibly_billed > Money::ZERO {
            charged += &format!("; about {} more possibly billed", summary.possibly_billed);
        }
        line("charged", charged);
        if let Some((better, worse)) = summary.changes {
            line(
                "changes",
                format!("{better} newly passing, {worse} newly failing"),
            );
        }
        let failures = results
            .results
            .iter()
            .filter(|result| result.route == index && !result.passed());
        for result in failures.take(SHOWN_FAILURES) {
            let label = if result.verdict.is_answered() {
                "failed"
            } else {
                "no answer"
            };
            line(
                label,
                format!(
                    "case {} ({}): {}",
                    result.case + 1,
                    result.verdict.id(),
                    result.problem
                ),
            );
        }
        if let Some(more @ 1..) = (summary.finished - summary.passed).checked_sub(SHOWN_FAILURES) {
            line("", format!("and {more} more; --csv lists them all"));
        }
    }
    text += &remarks(&results.warnings, &results.notes);
    text + &Vec::from_iter(results.stops()).join("\n")
}
