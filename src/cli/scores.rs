//! An evaluation's results, for programs and for people.

use serde_json::{Value, json};

use super::output::remarks;
use crate::lab::evaluate::{Assessment, Findings, Summary};
use crate::run::{Money, duration};
use crate::schema::text::shorten;
use crate::score::Tally;

const SHOWN_FAILURES: usize = 20;
const SHOWN_CHARACTERS: usize = 400;

fn figures(summary: &Summary, routes: &[Assessment]) -> Value {
    let fields: Value = summary
        .met
        .iter()
        .map(|(field, (met, of))| (field.clone(), json!({"met": met, "of": of})))
        .collect();
    let mut outcomes: indexmap::IndexMap<&str, Tally> = indexmap::IndexMap::new();
    for field in routes.iter().flat_map(|route| &route.fields) {
        *outcomes.entry(&field.name).or_default() += field.tally;
    }
    let outcomes: Value = outcomes
        .into_iter()
        .map(|(field, tally)| (field, json!(tally)))
        .collect();
    let tally = summary.tally;
    let score = json!({"f1": tally.f1(), "precision": tally.precision(), "recall": tally.recall(), "interval": summary.interval});
    let latency = summary
        .latency_ms
        .map(|[p50, p90, p99]| json!({"p50": p50, "p90": p90, "p99": p99}));
    let changes = summary
        .changes
        .map(|(better, worse)| json!({"newly_passing": better, "newly_failing": worse}));
    json!({
        "evaluation": routes[0].evaluation.id,
        "total": summary.planned,
        "finished": summary.finished,
        "partial": summary.is_partial(),
        "passed": summary.passed,
        "unanswered": summary.unanswered,
        "verdicts": summary.verdicts,
        "score": score,
        "outcomes": outcomes,
        "fields": fields,
        "latency_ms": latency,
        "charged_usd": summary.charged.usd(),
        "possibly_billed_usd": summary.possibly_billed.usd(),
        "changes": changes,
        "route": null,
    })
}

fn route_figures(route: &Assessment) -> Value {
    let mut figures = figures(&route.summary, std::slice::from_ref(route));
    figures["route"] = route.evaluation.conditions.route.label().into();
    figures["faults"] = route
        .fields
        .iter()
        .map(|field| (field.name.as_str(), json!(field.commonest_fault())))
        .collect();
    figures["suggestions"] = route
        .suggestions
        .iter()
        .map(|suggestion| json!({"finding": suggestion.finding, "matching": suggestion.matching}))
        .collect();
    figures
}

pub fn document(findings: &Findings) -> Value {
    let mut failures = Vec::new();
    for (index, route) in findings.routes.iter().enumerate() {
        failures.extend(
            route
                .calls
                .iter()
                .filter(|call| !call.passed())
                .map(|call| (call, index)),
        );
    }
    failures.sort_by_key(|(call, _)| call.attempt.case);
    let failures = failures.into_iter().map(|(call, route)| {
let outcome = call.outcome;
json!({"case": call.attempt.case + 1, "route": route, "verdict": outcome.verdict, "cause": outcome.cause, "problem": call.problem})
});
    let stops = Vec::from_iter(findings.stops());
    let mut document = figures(&findings.summary(), &findings.routes);
    document["checked"] = findings.routes[0].checked().into();
    document["warnings"] = findings.warnings.clone().into();
    document["notes"] = findings.notes.clone().into();
    document["stopped"] = (!stops.is_empty()).then(|| stops.join(" ")).into();
    document["routes"] = findings.routes.iter().map(route_figures).collect();
    document["failures"] = failures.collect();
    document
}

pub fn for_people(findings: &Findings) -> String {
    let routes: String = findings.routes.iter().map(route_for_people).collect();
    routes
        + &remarks(&findings.warnings, &findings.notes)
        + &Vec::from_iter(findings.stops()).join("\n")
}

fn route_for_people(assessment: &Assessment) -> String {
    let (summary, route) = (&assessment.summary, &assessment.evaluation.conditions.route);
    let mut text = format!("{}: {}\n", route.label(), summary.in_words());
    let mut line = |label: &str, value: String| text += &format!("  {label:<9} {value}\n");
    let failures = assessment.calls.iter().filter(|call| !call.passed());
    for call in failures.take(SHOWN_FAILURES) {
        let label = if call.is_answered() {
            "failed"
        } else {
            "no answer"
        };
        line(
            label,
            format!(
                "case {} ({}): {}",
                call.attempt.case + 1,
                call.outcome.verdict.id(),
                shorten(&call.problem, SHOWN_CHARACTERS)
            ),
        );
    }
    if let Some(more @ 1..) = (summary.finished - summary.passed).checked_sub(SHOWN_FAILURES) {
        line("", format!("and {more} more; --csv lists them all"));
    }
    let verdicts: Vec<String> = summary
        .verdicts
        .iter()
        .map(|(verdict, count)| format!("{count} {}", verdict.id()))
        .collect();
    line("verdicts", verdicts.join(", "));
    if let Some(score) = summary.score_in_words() {
        line("values", score);
    }
    let width = assessment
        .fields
        .iter()
        .map(|field| field.name.chars().count())
        .max()
        .unwrap_or(0);
    for field in &assessment.fields {
        let f1 = field
            .tally
            .f1()
            .map_or("   –".into(), |f1| format!("{f1:.2}"));
        line(
            "field",
            format!(
                "{:width$}  {f1}  {}",
                field.name,
                field.commonest_fault().unwrap_or_default()
            )
            .trim_end()
            .to_owned(),
        );
    }
    for suggestion in &assessment.suggestions {
        line(
            "matching",
            format!(
                "{}. To let those pass, put under \"matching\" in the lab file: {}",
                suggestion.finding,
                json!(suggestion.matching)
            ),
        );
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
    if let Some(id) = assessment.evaluation.id {
        let rest = if summary.is_partial() || summary.unanswered > 0 {
            "; --resume pays only for the rest"
        } else {
            ""
        };
        line("kept", format!("as evaluation {id}{rest}"));
    }
    text
}
