//! `compare`.

use std::path::Path;

use serde_json::{Value, json};

use super::input::project_of;
use super::output::remarks;
use super::session::Session;
use super::status::{Error, Outcome, Status};
use super::{arguments, evaluations};
use crate::lab::evaluate::{Assessment, CaseChange, Comparison, conditions, relabelled, saved};
use crate::run::{Evaluation, duration};
use crate::schema::text::counted;
use crate::score::statistics::Standing;

const SHOWN_CASES: usize = 20;

pub fn run(arguments: &arguments::Compare, session: &Session) -> Outcome {
    let (before, after) = (
        load(&arguments.before, session)?,
        load(&arguments.after, session)?,
    );
    let before = Assessment::new(relabelled(
        &before,
        &after.cases,
        &after.conditions.matching,
    ));
    let after = Assessment::new(after);
    let mut warnings = Vec::new();
    for (name, side) in [(&arguments.before, &before), (&arguments.after, &after)] {
        if let Err(why) = &side.expectations {
            return Err(Error::Usage(format!("{name} cannot be scored. {why}")));
        }
        let missing = side.summary.planned - side.summary.finished + side.summary.unanswered;
        if missing > 0 {
            warnings.push(format!(
                "{name} lacks {} of its {}, so those are not compared.",
                counted(missing, "answer"),
                side.summary.planned
            ));
        }
    }
    let comparison = Comparison::of(&before, &after).map_err(|why| {
        Error::Usage(format!(
            "{} and {} cannot be compared: {why}.",
            arguments.before, arguments.after
        ))
    })?;
    // Or an outage would open the gate.
    let is_mostly_answered =
        (after.summary.finished - after.summary.unanswered) * 2 > after.summary.planned;
    if !is_mostly_answered {
        warnings.push(format!(
            "This does not pass, since {} lacks half of its answers or more.",
            arguments.after
        ));
    }
    if comparison.is_less_valid {
        warnings.push(format!(
            "This does not pass, since fewer of the answers in {} are valid.",
            arguments.after
        ));
    }
    let changed =
        conditions::differences(&before.evaluation.conditions, &after.evaluation.conditions);
    let for_people = || {
        let verdict = comparison.verdict_in_words(&arguments.before, &arguments.after);
        format!(
            "{}: {verdict}. {}\n{}{}",
            comparison.difference.standing,
            comparison.figures_in_words(),
            details(&comparison, &changed),
            remarks(&warnings, [])
        )
    };
    session
        .out
        .result(|| document(&comparison, &changed, &warnings), for_people)?;
    Ok(Status::passed_if(
        comparison.difference.standing != Standing::Worse
            && is_mostly_answered
            && !comparison.is_less_valid,
    ))
}

fn load(named: &str, session: &Session) -> Result<Evaluation, Error> {
    match named.trim_start_matches('#').parse() {
        Ok(id) => evaluations::load(id, session),
        Err(_) => Ok(saved::read(
            &project_of(Path::new(named))?,
            Path::new(named),
        )?),
    }
}

fn numbers(comparison: &Comparison, change: CaseChange) -> Vec<usize> {
    comparison.cases_that(change).map(|case| case + 1).collect()
}

fn document(comparison: &Comparison, changed: &[String], warnings: &[String]) -> Value {
    let difference = &comparison.difference;
    let fields = comparison.fields.iter().map(|(field, [before, after])| {
(field.as_str(), json!({"before": before.f1(), "after": after.f1(), "difference": comparison.change_in(field)}))
});
    let ([cost_before, cost_after], [time_before, time_after]) =
        (comparison.cost.map(|cost| cost.usd()), comparison.median_ms);
    json!({
        "verdict": difference.standing,
        "measure": if comparison.is_of_values { "f1" } else { "pass_rate" },
        "before": difference.before,
        "after": difference.after,
        "difference": difference.size(),
        "interval": difference.interval,
        "cases": comparison.cases.len(),
        "cases_to_settle": difference.cases_to_settle,
        "fields": fields.collect::<Value>(),
        "fixed": numbers(comparison, CaseChange::Fixed),
        "broke": numbers(comparison, CaseChange::Broke),
        "usd_per_call": {"before": cost_before, "after": cost_after},
        "median_ms": {"before": time_before, "after": time_after},
        "changed": changed,
        "warnings": warnings,
    })
}

fn details(comparison: &Comparison, changed: &[String]) -> String {
    let mut text = String::new();
    let mut line = |label: &str, value: String| text += &format!("  {label:<8} {value}\n");
    if !changed.is_empty() {
        line("changed", changed.join(", "));
    }
    let figure = |f1: Option<f64>| f1.map_or("   –".into(), |f1| format!("{f1:.2}"));
    let width = comparison
        .fields
        .keys()
        .map(|field| field.chars().count())
        .max()
        .unwrap_or(0);
    for (field, [before, after]) in &comparison.fields {
        line(
            "field",
            format!(
                "{field:width$}  {} to {}",
                figure(before.f1()),
                figure(after.f1())
            ),
        );
    }
    for change in [CaseChange::Fixed, CaseChange::Broke] {
        let all = numbers(comparison, change);
        let shown: Vec<String> = all.iter().take(SHOWN_CASES).map(usize::to_string).collect();
        if !all.is_empty() {
            line(
                change.into(),
                format!(
                    "{}: {}{}",
                    counted(all.len(), "case"),
                    shown.join(", "),
                    if all.len() > SHOWN_CASES { ", …" } else { "" }
                ),
            );
        }
    }
    let [before, after] = comparison.cost.map(|cost| cost.times(1000).in_cents());
    line("cost", format!("{before} to {after} per 1,000 calls"));
    if let [Some(before), Some(after)] = comparison.median_ms.map(|ms| ms.map(duration)) {
        line("latency", format!("median {before} to {after}"));
    }
    text
}
