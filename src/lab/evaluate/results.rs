//! The evaluations of one run, one for each route: as they grow, and once they are scored.

use indexmap::IndexSet;

use super::assessment::{Assessment, Summary};
use super::suite::Suite;
use crate::lab::runner::Stop;
use crate::run::{Case, Evaluation, Run};
use crate::schema::text::counted;
use crate::score::matching_of;

const MAX_REMARKS: usize = 20;

#[derive(Clone)]
pub struct Results {
    pub evaluations: Vec<Evaluation>,
    /// Why each route got no more calls, if it did not.
    pub stops: Vec<Option<Stop>>,
    pub notes: IndexSet<String>,
    pub warnings: IndexSet<String>,
    /// The one of them that is on cases with no label.
    pub unlabelled: Option<String>,
}

impl Results {
    pub fn new(suite: &Suite) -> Self {
        let first = &suite.evaluations[0];
        let mut results = Self {
            evaluations: suite.evaluations.clone(),
            stops: vec![None; suite.routes.len()],
            notes: suite.notes.iter().cloned().collect(),
            warnings: IndexSet::new(),
            unlabelled: None,
        };
        let rules = suite.routes[0].template.rules.names().len();
        let checks = if rules == 0 {
            "validity was".into()
        } else {
            format!("validity and {} were", counted(rules, "rule"))
        };
        let is_unchecked = |case: &Case| {
            case.expect.keys().all(|key| {
                matching_of(
                    &suite.expectations.field_of(key),
                    &first.conditions.matching,
                )
                .not_scored
            })
        };
        match first
            .own_cases()
            .filter(|(_, case)| is_unchecked(case))
            .count()
        {
            0 => {}
            all if all == first.own_cases().count() => results.warn(format!(
                "No case expects a value, so only {checks} checked."
            )),
            some => results.warn(format!(
                "For {} with no expected value, only {checks} checked.",
                counted(some, "case")
            )),
        }
        results.unlabelled = results.warnings.first().cloned();
        results
    }

    pub fn done(&self) -> usize {
        self.evaluations
            .iter()
            .map(|evaluation| evaluation.attempts.len())
            .sum()
    }

    pub(super) fn stop_route(&mut self, route: usize, stop: Stop) {
        self.stops[route].get_or_insert(stop);
    }

    pub(super) fn stop_all(&mut self, stop: &Stop) {
        for route in 0..self.stops.len() {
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
}

/// What is printed, exported and reported.
#[derive(Clone, Default)]
pub struct Findings {
    /// Never empty. They have the same cases, schema and messages.
    pub routes: Vec<Assessment>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Findings {
    pub fn of(results: Results) -> Self {
        let assess = |(evaluation, stop)| Assessment {
            stop,
            ..Assessment::new(evaluation)
        };
        Self {
            routes: results
                .evaluations
                .into_iter()
                .zip(results.stops)
                .map(assess)
                .collect(),
            notes: results.notes.into_iter().collect(),
            warnings: results.warnings.into_iter().collect(),
        }
    }

    pub fn of_one(assessment: Assessment) -> Self {
        Self {
            routes: vec![assessment],
            ..Self::default()
        }
    }

    pub fn name(&self) -> &str {
        &self.routes[0].evaluation.conditions.name
    }

    /// Over all its routes.
    pub fn summary(&self) -> Summary {
        Summary::of(&self.routes)
    }

    /// The different reasons for which calls were left unmade.
    pub fn stops(&self) -> IndexSet<String> {
        self.routes
            .iter()
            .filter(|route| route.summary.is_partial())
            .filter_map(|route| route.stop.as_ref())
            .map(Stop::to_string)
            .collect()
    }
}
