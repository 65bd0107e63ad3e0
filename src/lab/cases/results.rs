//! What a run of cases found, and its figures.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::suite::Suite;
use crate::history::RunNumber;
use crate::lab::runner::Stop;
use crate::provider::keys::Secrets;
use crate::run::{Case, Cause, Miss, Money, Outcome, Route, Run, Verdict, percentile};
use crate::schema::Schema;
use crate::schema::text::{counted, grouped};

use crate::wire::Message;

const MAX_REMARKS: usize = 20;

/// How a case fares against the last time that it was answered.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Same,
    NewlyPassing,
    NewlyFailing,
}

#[derive(Clone)]
pub struct CaseResult {
    pub case: usize,
    pub route: usize,
    pub verdict: Verdict,
    pub cause: Option<Cause>,
    pub misses: Vec<Miss>,
    pub answer: String,
    /// Why it did not pass.
    pub problem: String,
    pub total_ms: Option<f64>,
    pub charged: Money,
    pub possibly_billed: Money,
    pub attempts: u32,
    /// The same for each repeat of a case. `None` where there is nothing to compare.
    pub change: Option<Change>,
    pub number: Option<RunNumber>,
    pub run: Option<Arc<Run>>,
}

impl CaseResult {
    pub fn outcome(&self) -> Outcome {
        Outcome {
            verdict: self.verdict,
            cause: self.cause,
            missed: self.verdict == Verdict::Valid && !self.misses.is_empty(),
        }
    }

    pub fn passed(&self) -> bool {
        self.outcome().is_pass()
    }

    pub fn change_label(&self) -> Option<&'static str> {
        match self.change? {
            Change::Same => None,
            Change::NewlyPassing => Some("newly passing"),
            Change::NewlyFailing => Some("newly failing"),
        }
    }
}

#[derive(Clone)]
pub struct Results {
    pub name: String,
    pub schema: Option<Schema>,
    /// With their placeholders.
    pub messages: Vec<Message>,
    pub routes: Vec<Route>,
    /// With any key hidden.
    pub cases: Arc<[Arc<Case>]>,
    pub repeat: usize,
    pub results: Vec<CaseResult>,
    /// Why each route got no more calls, if it did not.
    pub route_stops: Vec<Option<Stop>>,
    pub notes: IndexSet<String>,
    pub warnings: IndexSet<String>,
}

#[derive(Clone, Default)]
pub struct Summary {
    pub planned: usize,
    pub finished: usize,
    pub passed: usize,
    /// Calls that ended without the model's answer. They are in no field's figures and no change.
    pub unanswered: usize,
    pub verdicts: BTreeMap<Verdict, usize>,
    pub outcomes: BTreeMap<Outcome, usize>,
    /// For each field with expectations: how many were met, of how many.
    pub fields: IndexMap<String, (usize, usize)>,
    /// The 50th, 90th and 99th percentiles of the answered calls.
    pub latency_ms: Option<[f64; 3]>,
    pub charged: Money,
    pub possibly_billed: Money,
    /// The cases newly passing and newly failing, if there was an earlier run.
    pub changes: Option<(usize, usize)>,
}

impl Summary {
    pub fn is_partial(&self) -> bool {
        self.finished < self.planned
    }

    pub fn all_passed(&self) -> bool {
        self.passed == self.planned
    }

    /// "3 of 50 passed (partial: 34 not run)".
    pub fn tally(&self) -> String {
        let mut text = format!(
            "{} of {} passed",
            grouped(self.passed),
            grouped(self.planned)
        );
        if self.unanswered > 0 {
            text += &format!(", {} got no answer", grouped(self.unanswered));
        }
        if self.is_partial() {
            text += &format!(
                " (partial: {} not run)",
                grouped(self.planned - self.finished)
            );
        }
        text
    }
}

impl Results {
    pub fn new(suite: &Suite) -> Self {
        let first = &suite.routes[0];
        let secrets = first.target.secrets();
        let mut results = Self {
            name: first.template.name.clone(),
            schema: first.template.own_schema().cloned(),
            messages: first.template.request.messages.clone(),
            routes: suite
                .routes
                .iter()
                .map(|route| route.target.route.clone())
                .collect(),
            cases: suite
                .cases
                .iter()
                .map(|case| without_keys(case, &secrets))
                .collect(),
            repeat: suite.options.repeat,
            results: Vec::new(),
            route_stops: vec![None; suite.routes.len()],
            notes: suite.notes.iter().cloned().collect(),
            warnings: IndexSet::new(),
        };
        let rules = first.template.rules.names().len();
        let checks = if rules == 0 {
            "validity was".into()
        } else {
            format!("validity and {} were", counted(rules, "rule"))
        };
        match suite.cases.len() - results.checked() {
            0 => {}
            all if all == suite.cases.len() => results.warn(format!(
                "No case expects a value, so only {checks} checked."
            )),
            some => results.warn(format!(
                "For {} with no expected value, only {checks} checked.",
                counted(some, "case")
            )),
        }
        results
    }

    pub fn total(&self) -> usize {
        self.routes.len() * self.cases.len() * self.repeat
    }

    /// How many cases expect a value.
    pub fn checked(&self) -> usize {
        self.cases
            .iter()
            .filter(|case| !case.expect.is_empty())
            .count()
    }

    /// The different reasons for which calls were left unmade.
    pub fn stops(&self) -> IndexSet<String> {
        if self.results.len() == self.total() {
            return IndexSet::new();
        }
        let stops = self.route_stops.iter().flatten();
        stops.map(Stop::to_string).collect()
    }

    pub(super) fn stop_route(&mut self, route: usize, stop: Stop) {
        self.route_stops[route].get_or_insert(stop);
    }

    pub(super) fn stop_all(&mut self, stop: &Stop) {
        for route in 0..self.routes.len() {
            self.stop_route(route, stop.clone());
        }
    }

    pub(super) fn warn(&mut self, warning: String) {
        if self.warnings.len() < MAX_REMARKS {
            self.warnings.insert(warning);
        }
    }

    /// Keeps each different note and warning once.
    pub(super) fn take_remarks(&mut self, run: &Run) {
        for warning in &run.judgement.warnings {
            self.warn(warning.clone());
        }
        let room = MAX_REMARKS.saturating_sub(self.notes.len());
        self.notes.extend(run.notes.iter().take(room).cloned());
    }

    /// The case and route of each call that was never made.
    pub fn not_run(&self) -> Vec<(usize, usize)> {
        let mut made = vec![0; self.cases.len() * self.routes.len()];
        for result in &self.results {
            made[result.case * self.routes.len() + result.route] += 1;
        }
        let missing = made.into_iter().enumerate().map(|(slot, made)| {
            std::iter::repeat_n(
                (slot / self.routes.len(), slot % self.routes.len()),
                self.repeat - made,
            )
        });
        missing.flatten().collect()
    }

    /// The figures for one route, or for all.
    pub fn summary(&self, route: Option<usize>) -> Summary {
        let routes = if route.is_some() {
            1
        } else {
            self.routes.len()
        };
        let mut summary = Summary {
            planned: routes * self.cases.len() * self.repeat,
            ..Summary::default()
        };
        let (mut latencies, mut compared) = (Vec::new(), HashSet::new());
        for result in self
            .results
            .iter()
            .filter(|result| route.is_none_or(|route| result.route == route))
        {
            summary.finished += 1;
            summary.passed += usize::from(result.passed());
            *summary.verdicts.entry(result.verdict).or_default() += 1;
            *summary.outcomes.entry(result.outcome()).or_default() += 1;
            summary.charged = summary.charged + result.charged;
            summary.possibly_billed = summary.possibly_billed + result.possibly_billed;
            if !result.verdict.is_answered() {
                summary.unanswered += 1;
                continue;
            }
            for field in self.cases[result.case].expect.keys() {
                let (met, all) = summary.fields.entry(field.clone()).or_default();
                *met += usize::from(result.misses.iter().all(|miss| miss.field != *field));
                *all += 1;
            }
            latencies.extend(result.total_ms);
            if let Some(change) = result.change
                && compared.insert((result.case, result.route))
            {
                let (better, worse) = summary.changes.get_or_insert_default();
                *better += usize::from(change == Change::NewlyPassing);
                *worse += usize::from(change == Change::NewlyFailing);
            }
        }
        if !latencies.is_empty() {
            summary.latency_ms =
                Some([0.5, 0.9, 0.99].map(|share| percentile(&latencies, share).unwrap_or(0.0)));
        }
        summary
    }
}

/// Tables cut long inputs short, and would leave half a key for later hiding to miss.
fn without_keys(case: &Arc<Case>, secrets: &Secrets) -> Arc<Case> {
    match secrets.hide(&case.input) {
        std::borrow::Cow::Borrowed(_) => case.clone(),
        std::borrow::Cow::Owned(input) => Arc::new(Case {
            input,
            expect: case.expect.clone(),
        }),
    }
}
