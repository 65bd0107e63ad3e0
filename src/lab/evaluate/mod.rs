//! Evaluations: running cases on one or several routes, scoring the answers, and comparing two such runs.

mod assessment;
mod changes;
mod comparison;
pub mod conditions;
pub mod examples;
mod fields;
pub mod rename;
mod results;
pub mod saved;
mod suite;

use std::cell::Cell;
use std::sync::Arc;

use futures_util::StreamExt;

use super::live::Live;
use super::runner::{Runner, Stop};
use crate::gateway::{Call, Sent};
use crate::history::History;
use crate::run::Attempt;
pub use assessment::{Assessment, Change, Judged, Summary, relabelled};
pub use comparison::{CaseChange, Comparison, Incomparable};
pub use fields::{FieldReport, Suggestion};
pub use results::{Findings, Results};
pub use suite::{Options, Suite, usual_jobs};

/// After this many lasting failures in a row, a route gets no more calls.
const MAX_LASTING_FAILURES: usize = 3;

pub async fn run(runner: &Runner, suite: &Suite, live: &Live<Results>) -> Findings {
    let history = &runner.gateway.history;
    let ids = begin(history, suite, live);
    let failures_in_a_row = vec![Cell::new(0); suite.routes.len()];
    let one = async |(case, route): (usize, usize)| {
        if live.get().stops[route].is_some() {
            return;
        }
        let prepared = &suite.routes[route];
        let call = Call {
            expectations: Some(suite.expectations.clone()),
            evaluation: ids[route].map(|id| (id, case)),
            ..prepared.with_case(&suite.cases[case])
        };
        let (Sent { run, number }, tries) =
            match runner.send_patiently(&prepared.target, &call).await {
                Ok(outcome) => outcome,
                // A route that cannot be set up does not concern the others.
                Err(stop @ Stop::Setup(_)) => {
                    return live.update(|results| results.stop_route(route, stop));
                }
                Err(stop) => return live.update(|results| results.stop_all(&stop)),
            };
        let failures = &failures_in_a_row[route];
        failures.set(
            if run
                .failure
                .as_ref()
                .is_some_and(|failure| failure.is_lasting())
            {
                failures.get() + 1
            } else {
                0
            },
        );
        live.update(|results| {
            results.take_remarks(&run);
            if failures.get() >= MAX_LASTING_FAILURES {
                let (label, judgement) = (run.route.label(), &run.judgement);
                results.stop_route(
                    route,
                    Stop::RouteFails(format!(
                        "{label} keeps failing. {} {}",
                        judgement.explanation, judgement.next_step
                    )),
                );
            }
            results.evaluations[route].attempts.push(Arc::new(Attempt {
                retries: tries - 1,
                run: number,
                ..run.attempt(case)
            }));
        });
    };
    let jobs = suite.options.jobs.unwrap_or(usual_jobs(
        suite.routes.iter().map(|route| route.target.route.backend),
    ));
    futures_util::stream::iter(suite.calls())
        .for_each_concurrent(jobs, &one)
        .await;
    let mut findings = Findings::of(live.get().clone());
    conclude(history, suite, &mut findings);
    findings
}

/// Stores each evaluation that is to be kept, and gives their ids.
fn begin(history: &History, suite: &Suite, live: &Live<Results>) -> Vec<Option<i64>> {
    let mut ids = Vec::new();
    for (route, (prepared, evaluation)) in suite.routes.iter().zip(&suite.evaluations).enumerate() {
        let stored = prepared
            .template
            .keep
            .then(|| history.begin(evaluation, &conditions::fingerprint(evaluation)))
            .transpose();
        live.update(|results| match &stored {
            Ok(id) => results.evaluations[route].id = *id,
            Err(error) => results.warn(format!("This evaluation is not kept. {error}")),
        });
        ids.push(stored.ok().flatten());
    }
    ids
}

fn conclude(history: &History, suite: &Suite, findings: &mut Findings) {
    for (prepared, assessment) in suite.routes.iter().zip(&mut findings.routes) {
        let concluded = assessment.evaluation.id.map_or(Ok(()), |id| {
            history.conclude(id, assessment.summary.tally.f1(), assessment.summary.passed)
        });
        if let Err(error) = concluded.and_then(|()| {
            changes::compare_and_keep(
                history,
                &suite.options.identity,
                prepared.template.keep,
                assessment,
            )
        }) {
            findings.warnings.push(format!(
                "This run cannot be compared with the one before or after it. {error}"
            ));
        }
    }
}
