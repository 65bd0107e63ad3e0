//! `test`.

use std::fmt::Write;

use serde_json::{Value, json};

use super::experiment::{begin, could_run};
use super::input::Input;
use super::{Error, Outcome, Session, arguments};
use crate::lab::cases::{self, Results, Suite};
use crate::lab::report::Subject;
use crate::lab::{Live, Stop, tables};
use crate::run::{Money, duration};
use crate::schema::text::counted;
use crate::workspace;

pub async fn run(arguments: &arguments::Test, session: &Session) -> Outcome {
    let (flags, out) = (&arguments.many.call, session.out);
    let input = Input::read_schema(&flags.file)?;
    let cases = arguments
        .cases
        .as_deref()
        .map_or_else(|| Ok(input.lab.cases.clone()), workspace::cases::read)?;
    let real = |path: &Option<std::path::PathBuf>| path.as_ref()?.canonicalize().ok();
    if real(&arguments.cases).is_some_and(|cases| {
        [&arguments.csv, &arguments.junit, &flags.report]
            .map(real)
            .contains(&Some(cases))
    }) {
        return Err(Error::Usage(
            "The results would overwrite the cases. Write them to another file.".into(),
        ));
    }
    if cases.is_empty() {
        return Err(Error::Usage(
            "There are no cases. Give them with --cases, or save some in the schema's .lab.json."
                .into(),
        ));
    }
    let suite = Suite {
        routes: input.routes(flags, &arguments.many.others, session).await?,
        cases: cases.into(),
        repeat: arguments.repeat,
        jobs: arguments.jobs,
        identity: std::path::absolute(&flags.file)
            .unwrap_or_default()
            .display()
            .to_string(),
        retain_runs: false,
    };
    let work = counted(suite.total(), "call");
    let Some(runner) = begin(
        session,
        &arguments.many.spend,
        &suite.routes,
        &work,
        suite.most_cost()?,
    )
    .await?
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
    out.result(
        || test_document(&results, runner.spent()),
        || test_for_people(&results),
    );
    Ok(results
        .results
        .iter()
        .filter(|result| result.passed())
        .count()
        == results.total)
}

fn test_document(results: &Results, spent: Money) -> Value {
    let figures = |route| {
        let summary = results.summary(route);
        let fields = summary
            .fields
            .iter()
            .map(|(field, (met, of))| (field.clone(), json!({"met": met, "of": of})));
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
    document["routes"] = (0..results.routes.len())
        .map(|route| figures(Some(route)))
        .collect();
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
        let mut line =
            |label: &str, value: String| text.push_str(&format!("  {label:<9} {value}\n"));
        line(
            "verdicts",
            summary
                .verdicts
                .iter()
                .map(|(verdict, count)| format!("{count} {}", verdict.id()))
                .collect::<Vec<_>>()
                .join(", "),
        );
        summary
            .fields
            .iter()
            .for_each(|(field, (met, of))| line("field", format!("{field}: {met} of {of}")));
        if let Some([p50, p90, p99]) = summary.latency_ms.map(|all| all.map(duration)) {
            line(
                "latency",
                format!(
                    "p50 {p50}, p90 {p90}, p99 {p99} ({})",
                    route.wire.time_basis().id()
                ),
            );
        }
        line(
            "charged",
            format!(
                "{} to the {}",
                summary.charged,
                route.wire.purse().label().to_lowercase()
            ),
        );
        summary.changes.iter().for_each(|(better, worse)| {
            line(
                "changes",
                format!("{better} newly passing, {worse} newly failing"),
            )
        });
        for result in results
            .results
            .iter()
            .filter(|result| result.route == index && !result.passed())
            .take(SHOWN_FAILURES)
        {
            line(
                "failed",
                format!(
                    "case {} ({}): {}",
                    result.case + 1,
                    result.verdict.id(),
                    result.problem
                ),
            );
        }
    }
    text + &results
        .stop
        .as_ref()
        .map(Stop::to_string)
        .unwrap_or_default()
}
