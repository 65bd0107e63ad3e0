//! Running a regression set on one or several routes.

mod changes;
mod results;
mod suite;

use std::cell::Cell;
use std::sync::Arc;

use futures_util::StreamExt;

use super::{Live, Runner, Stop};
use crate::gateway::{Call, Sent};
use crate::run::{Miss, Verdict};
pub use results::{CaseResult, Change, Results, Summary};
pub use suite::{DEFAULT_JOBS, Options, Suite};

/// After this many lasting failures in a row, a route gets no more calls.
const MAX_LASTING_FAILURES: usize = 3;

pub async fn run(runner: &Runner, suite: &Suite, live: &Live<Results>) {
    let failures_in_a_row = vec![Cell::new(0); suite.routes.len()];
    let one = async |index: usize| {
        let call_number = index / suite.options.repeat;
        let (case, route) = (
            call_number / suite.routes.len(),
            call_number % suite.routes.len(),
        );
        if live.get().route_stops[route].is_some() {
            return;
        }
        let prepared = &suite.routes[route];
        let call = Call {
            case: Some((suite.cases[case].clone(), suite.expectations.clone())),
            ..prepared.with_input(&suite.cases[case].input)
        };
        let (sent, attempts) = match runner.send_patiently(&prepared.target, &call).await {
            Ok(outcome) => outcome,
            // A route that cannot be set up does not concern the others.
            Err(stop @ Stop::Setup(_)) => {
                return live.update(|results| results.stop_route(route, stop));
            }
            Err(stop) => return live.update(|results| results.stop_all(&stop)),
        };
        let run = &sent.run;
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
        {
            let mut results = live.get();
            results.take_remarks(run);
            if failures.get() >= MAX_LASTING_FAILURES {
                let (label, judgement) = (run.route.label(), &run.judgement);
                let why = format!(
                    "{label} keeps failing. {} {}",
                    judgement.explanation, judgement.next_step
                );
                results.stop_route(route, Stop::RouteFails(why));
            }
        }
        let result = result_of(sent, suite.options.retain_runs);
        live.update(|results| {
            results.results.push(CaseResult {
                case,
                route,
                attempts,
                ..result
            })
        });
    };
    futures_util::stream::iter(0..suite.total())
        .for_each_concurrent(suite.options.jobs.max(1), &one)
        .await;
    live.update(|results| {
        results
            .results
            .sort_by_key(|result| (result.case, result.route))
    });
    changes::compare_and_keep(&runner.gateway.history, suite, live);
}

fn result_of(Sent { run, number }: Sent, retain_run: bool) -> CaseResult {
    let mut verdict = run.verdict();
    let (misses, incomparable) = match &run.expected {
        Some(expected) => (expected.misses.clone(), expected.incomparable.clone()),
        None => (Vec::new(), None),
    };
    let problem = match (verdict, incomparable, run.judgement.problems().first()) {
        (Verdict::Valid, Some(why), _) => {
            verdict = Verdict::Unchecked;
            why
        }
        (Verdict::Valid, None, _) => misses
            .iter()
            .map(Miss::to_string)
            .collect::<Vec<_>>()
            .join("; "),
        (_, _, Some((pointer, message))) => format!("{pointer} {message}").trim_start().to_owned(),
        _ => run.judgement.explanation.clone(),
    };
    CaseResult {
        case: 0,
        route: 0,
        verdict,
        cause: run.cause(),
        misses,
        answer: run.answer().to_owned(),
        problem,
        total_ms: (verdict.is_answered() && !run.timing.late).then_some(run.timing.total_ms),
        charged: run.cost.charged,
        possibly_billed: run.cost.possibly_billed,
        attempts: 1,
        change: None,
        number,
        run: (retain_run && number.is_none()).then(|| Arc::new(run)),
    }
}
