//! Compares each case with the last time that it was answered on the same route.

use std::collections::HashMap;

use super::results::{CaseResult, Change, Results};
use super::suite::Suite;
use crate::history::History;
use crate::lab::live::Live;
use crate::schema::sha256;

/// The results have to be in order of case and route.
pub fn compare_and_keep(history: &History, suite: &Suite, live: &Live<Results>) {
    let keys = case_keys(suite);
    for (route, prepared) in suite.routes.iter().enumerate() {
        let suite_key = sha256(&format!(
            "{}\n{}",
            suite.options.identity,
            prepared.target.route.key()
        ));
        let kept = history.case_results(&suite_key).and_then(|mut passed| {
            live.update(|results| {
                compare(
                    &mut results.results,
                    route,
                    suite.options.repeat,
                    &keys,
                    &mut passed,
                )
            });
            if prepared.template.keep {
                history.save_case_results(&suite_key, &passed)
            } else {
                Ok(())
            }
        });
        if let Err(error) = kept {
            live.update(|results| {
                results.warn(format!(
                    "This run cannot be compared with the one before or after it. {error}"
                ))
            });
        }
    }
}

/// A hash of each case's input. Cases that share an input are numbered, so that none stands in for another.
fn case_keys(suite: &Suite) -> Vec<String> {
    let mut seen: HashMap<&str, usize> = HashMap::new();
    let key = |input| {
        let count = seen
            .entry(input)
            .and_modify(|count| *count += 1)
            .or_insert(1);
        let hash = &sha256(input)[..16];
        if *count == 1 {
            hash.to_owned()
        } else {
            format!("{hash} {count}")
        }
    };
    suite
        .cases
        .iter()
        .map(|case| case.input.as_str())
        .map(key)
        .collect()
}

/// A case passes if all its repeats do. One that lacks an answer keeps its earlier standing.
fn compare(
    results: &mut [CaseResult],
    route: usize,
    repeat: usize,
    keys: &[String],
    passed: &mut HashMap<String, bool>,
) {
    for repeats in results.chunk_by_mut(|a, b| (a.case, a.route) == (b.case, b.route)) {
        let is_whole =
            repeats.len() == repeat && repeats.iter().all(|result| result.verdict.is_answered());
        if repeats[0].route != route || !is_whole {
            continue;
        }
        let passes = repeats.iter().all(CaseResult::passed);
        let change = passed
            .insert(keys[repeats[0].case].clone(), passes)
            .map(|before| match (before, passes) {
                (false, true) => Change::NewlyPassing,
                (true, false) => Change::NewlyFailing,
                _ => Change::Same,
            });
        for result in repeats {
            result.change = change;
        }
    }
}
