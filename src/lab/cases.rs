//! Running a regression set on one or several routes.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use futures_util::StreamExt;
use indexmap::IndexMap;

use super::{Live, Runner, Stop, most_cost, with_input};
use crate::gateway::{Call, Sent};
use crate::history::RunNumber;
use crate::provider::target::{SetupError, Target};
use crate::run::{Case, Miss, Money, Route, Run, Verdict, percentile};
use crate::schema::sha256;
use crate::schema::text::shorten;

pub const DEFAULT_JOBS: usize = 4;
const KEPT_ANSWER_CHARACTERS: usize = 4000;

pub struct Suite {
    /// Each route with its call, which differs where the schema is adapted.
    pub routes: Vec<(Target, Call)>,
    pub cases: Arc<[Arc<Case>]>,
    pub repeat: usize,
    pub jobs: usize,
    /// Tells this set from others of the same name, to compare it with its own last run.
    pub identity: String,
    /// Keep in memory the runs that history does not keep.
    pub retain_runs: bool,
}

impl Suite {
    pub fn total(&self) -> usize {
        self.routes.len() * self.cases.len() * self.repeat
    }

    /// The sum of the holds, without retries. The longest input stands in for every case.
    pub fn most_cost(&self) -> Result<Money, SetupError> {
        let ceiling = |case: &&Arc<Case>| crate::schema::tokens::ceiling(&case.input);
        let longest = self
            .cases
            .iter()
            .max_by_key(ceiling)
            .map_or("", |case| &case.input);
        let each = self
            .routes
            .iter()
            .map(|(target, call)| most_cost(target, &with_input(call, longest)));
        Ok(each
            .sum::<Result<Money, _>>()?
            .times(self.cases.len() * self.repeat))
    }
}

#[derive(Clone)]
pub struct CaseResult {
    pub case: usize,
    pub route: usize,
    pub verdict: Verdict,
    pub misses: Vec<Miss>,
    pub answer: String,
    /// Why it did not pass.
    pub problem: String,
    pub total_ms: Option<f64>,
    pub charged: Money,
    pub attempts: u32,
    pub passed_before: Option<bool>,
    pub number: Option<RunNumber>,
    pub run: Option<Arc<Run>>,
}

impl CaseResult {
    pub fn passed(&self) -> bool {
        self.verdict == Verdict::Valid && self.misses.is_empty()
    }

    pub fn change(&self) -> Option<&'static str> {
        let changed = self.passed_before.filter(|before| *before != self.passed());
        changed.map(|passed_before| {
            if passed_before {
                "newly failing"
            } else {
                "newly passing"
            }
        })
    }
}

#[derive(Clone)]
pub struct Results {
    pub name: String,
    pub routes: Vec<Route>,
    pub cases: Arc<[Arc<Case>]>,
    pub total: usize,
    pub results: Vec<CaseResult>,
    pub stop: Option<Stop>,
}

#[derive(Clone, Default)]
pub struct Summary {
    pub finished: usize,
    pub passed: usize,
    pub verdicts: BTreeMap<Verdict, usize>,
    /// For each field with expectations: how many were met, of how many.
    pub fields: IndexMap<String, (usize, usize)>,
    /// The 50th, 90th and 99th percentiles of the answered calls.
    pub latency_ms: Option<[f64; 3]>,
    pub charged: Money,
    /// Newly passing and newly failing, if there was an earlier run.
    pub changes: Option<(usize, usize)>,
}

impl Results {
    pub fn new(suite: &Suite) -> Self {
        Self {
            name: suite
                .routes
                .first()
                .map(|route| route.1.name.clone())
                .unwrap_or_default(),
            routes: suite
                .routes
                .iter()
                .map(|route| route.0.route.clone())
                .collect(),
            cases: suite.cases.clone(),
            total: suite.total(),
            results: Vec::new(),
            stop: None,
        }
    }

    /// The figures for one route, or for all.
    pub fn summary(&self, route: Option<usize>) -> Summary {
        let mut summary = Summary::default();
        let mut latencies = Vec::new();
        for result in self
            .results
            .iter()
            .filter(|result| route.is_none_or(|route| result.route == route))
        {
            summary.finished += 1;
            summary.passed += usize::from(result.passed());
            *summary.verdicts.entry(result.verdict).or_default() += 1;
            for field in self.cases[result.case].expect.keys() {
                let (met, all) = summary.fields.entry(field.clone()).or_default();
                *met += usize::from(result.misses.iter().all(|miss| miss.field != *field));
                *all += 1;
            }
            latencies.extend(result.total_ms);
            summary.charged = summary.charged + result.charged;
            if let Some(before) = result.passed_before {
                let (better, worse) = summary.changes.get_or_insert_default();
                *better += usize::from(!before && result.passed());
                *worse += usize::from(before && !result.passed());
            }
        }
        summary.latency_ms = (!latencies.is_empty())
            .then(|| [0.5, 0.9, 0.99].map(|share| percentile(&latencies, share).unwrap_or(0.0)));
        summary
    }
}

pub async fn run(runner: &Runner, suite: &Suite, live: &Live<Results>) {
    let history = &runner.gateway.history;
    let suite_key =
        |target: &Target| sha256(&format!("{}\n{}", suite.identity, target.route.key()));
    let case_key = |case: usize| sha256(&suite.cases[case].input)[..16].to_owned();
    // Without a readable history there is simply nothing to compare with.
    let earlier: Vec<HashMap<String, bool>> = suite
        .routes
        .iter()
        .map(|(target, _)| history.case_results(&suite_key(target)).unwrap_or_default())
        .collect();

    let one = |index: usize| {
        let (case, route) = (
            index / suite.repeat / suite.routes.len(),
            index / suite.repeat % suite.routes.len(),
        );
        let passed_before = earlier[route].get(&case_key(case)).copied();
        async move {
            if live.get().stop.is_some() {
                return;
            }
            let (target, call) = &suite.routes[route];
            match runner
                .send_patiently(target, &with_input(call, &suite.cases[case].input))
                .await
            {
                Ok((sent, attempts)) => {
                    let result = CaseResult {
                        route,
                        attempts,
                        passed_before,
                        ..result_of(sent, case, suite)
                    };
                    live.update(|results| results.results.push(result));
                }
                Err(stop) => {
                    live.update(|results| results.stop = results.stop.take().or(Some(stop)))
                }
            }
        }
    };
    futures_util::stream::iter(0..suite.total())
        .for_each_concurrent(suite.jobs.max(1), one)
        .await;

    live.update(|results| {
        results
            .results
            .sort_by_key(|result| (result.case, result.route))
    });
    for (route, ((target, call), mut passed)) in suite.routes.iter().zip(earlier).enumerate() {
        let mut now = HashMap::new();
        for result in live
            .get()
            .results
            .iter()
            .filter(|result| result.route == route)
        {
            *now.entry(case_key(result.case)).or_insert(true) &= result.passed();
        }
        passed.extend(now);
        if call.keep {
            // A failure here has already been reported with each run.
            let _ = history.save_case_results(&suite_key(target), &passed);
        }
    }
}

fn result_of(Sent { run, number }: Sent, case: usize, suite: &Suite) -> CaseResult {
    let answer = serde_json::from_str(run.answer())
        .ok()
        .filter(|_| run.verdict() > Verdict::Malformed);
    let misses = suite.cases[case].misses(answer.as_ref());
    let problem = match (run.verdict(), run.judgement.problems().first()) {
        (Verdict::Valid, _) => misses
            .iter()
            .map(Miss::to_string)
            .collect::<Vec<_>>()
            .join("; "),
        (_, Some((pointer, message))) => format!("{pointer} {message}").trim_start().to_owned(),
        _ => run.judgement.explanation.clone(),
    };
    CaseResult {
        case,
        route: 0,
        verdict: run.verdict(),
        misses,
        answer: shorten(run.answer(), KEPT_ANSWER_CHARACTERS),
        problem,
        total_ms: Some(run.timing.total_ms).filter(|_| run.status() == 200 && !run.timing.late),
        charged: run.cost.charged,
        attempts: 1,
        passed_before: None,
        number,
        run: (suite.retain_runs && number.is_none()).then(|| Arc::new(run)),
    }
}
