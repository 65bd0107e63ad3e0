//! An evaluation's scores. They are worked out from its cases and answers, with no call.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use indexmap::IndexMap;

use super::fields::{FieldReport, Fields, Suggestion};
use crate::lab::runner::Stop;
use crate::run::{
    Attempt, Case, Conditions, Evaluation, Matchings, Miss, Money, Outcome, Verdict, percentile,
};
use crate::schema::text::grouped;
use crate::score::statistics::{self, Share};
use crate::score::{Expectations, Scoring, Tally};

/// How a case fares against the last time that it was answered.
#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
pub enum Change {
    #[strum(to_string = "newly passing")]
    NewlyPassing,
    #[strum(to_string = "newly failing")]
    NewlyFailing,
}

/// One call, held to its case.
#[derive(Clone)]
pub struct Judged {
    pub attempt: Arc<Attempt>,
    pub outcome: Outcome,
    /// Why it did not pass.
    pub problem: String,
    /// By the field's index in [`Assessment::fields`].
    pub tallies: Vec<(usize, Tally)>,
    pub change: Option<Change>,
}

impl Judged {
    pub fn passed(&self) -> bool {
        self.outcome.is_pass()
    }

    pub fn is_answered(&self) -> bool {
        self.outcome.verdict.is_answered()
    }

    pub fn tally(&self) -> Tally {
        let mut all = Tally::default();
        for (_, tally) in &self.tallies {
            all += *tally;
        }
        all
    }
}

#[derive(Clone, Default)]
pub struct Summary {
    pub planned: usize,
    pub finished: usize,
    pub passed: usize,
    /// Calls that ended without the model's answer. They are in no score and no comparison.
    pub unanswered: usize,
    pub verdicts: BTreeMap<Verdict, usize>,
    pub outcomes: BTreeMap<Outcome, usize>,
    /// For each key of the cases' `expect`: how many were met, of how many.
    pub met: IndexMap<String, (usize, usize)>,
    pub tally: Tally,
    /// Of F1, at 95%.
    pub interval: Option<[f64; 2]>,
    /// The 50th, 90th and 99th percentiles of the answered calls.
    pub latency_ms: Option<[f64; 3]>,
    pub charged: Money,
    pub possibly_billed: Money,
    /// The cases newly passing and newly failing, if there was an earlier run.
    pub changes: Option<(usize, usize)>,
}

#[derive(Clone)]
pub struct Assessment {
    pub evaluation: Evaluation,
    /// In order of case.
    pub calls: Vec<Judged>,
    pub summary: Summary,
    pub fields: Vec<FieldReport>,
    pub suggestions: Vec<Suggestion>,
    /// `Err` if its labels cannot be read, as in a saved file that was edited. No call passes then.
    pub expectations: Result<Arc<Expectations>, String>,
    /// Why it got no more calls, where that is known.
    pub stop: Option<Stop>,
}

impl Assessment {
    pub fn new(mut evaluation: Evaluation) -> Self {
        evaluation.settle();
        let conditions = evaluation.conditions.clone();
        let expectations =
            Expectations::new(&evaluation.cases, &conditions.schema, &conditions.matching)
                .map(Arc::new)
                .map_err(|error| error.to_string());
        let (mut fields, mut met) = (
            Fields::new(&conditions),
            IndexMap::<String, (usize, usize)>::new(),
        );
        let mut calls = Vec::with_capacity(evaluation.attempts.len());
        for attempt in &evaluation.attempts {
            let case = &evaluation.cases[attempt.case];
            let mut scoring = Scoring::default();
            let mut tallies = Vec::new();
            match &expectations {
                _ if !attempt.verdict.is_answered() => {}
                Err(why) => scoring.incomparable = Some(why.clone()),
                Ok(expectations) => {
                    scoring = expectations.score(case, attempt);
                    tallies = fields.add(case, attempt, &scoring, expectations);
                    for key in case.expect.keys() {
                        let index = met
                            .get_index_of(key)
                            .unwrap_or_else(|| met.insert_full(key.clone(), (0, 0)).0);
                        met[index].0 +=
                            usize::from(scoring.misses.iter().all(|miss| miss.field != *key));
                        met[index].1 += 1;
                    }
                }
            }
            calls.push(judge(attempt, scoring, tallies));
        }
        let (fields, suggestions) = fields.finish();
        let mut assessment = Self {
            summary: Summary {
                met,
                ..Summary::default()
            },
            evaluation,
            calls,
            fields,
            suggestions,
            expectations,
            stop: None,
        };
        assessment.summary = Summary::of(std::slice::from_ref(&assessment));
        assessment
    }

    /// The calls of each case that has any.
    pub fn by_case(&self) -> impl Iterator<Item = &[Judged]> {
        self.calls.chunk_by(|a, b| a.attempt.case == b.attempt.case)
    }

    pub fn calls_of(&self, case: usize) -> &[Judged] {
        let [start, end] = [case, case + 1]
            .map(|case| self.calls.partition_point(|call| call.attempt.case < case));
        &self.calls[start..end]
    }

    /// Each value of one call.
    pub fn scoring(&self, call: &Judged) -> Scoring {
        match &self.expectations {
            Ok(expectations) if call.is_answered() => {
                expectations.score(&self.evaluation.cases[call.attempt.case], &call.attempt)
            }
            _ => Scoring::default(),
        }
    }

    /// How many of its cases expect a value.
    pub fn checked(&self) -> usize {
        self.evaluation
            .own_cases()
            .filter(|(_, case)| !case.expect.is_empty())
            .count()
    }

    /// The case of each call that was never made.
    pub fn not_run(&self) -> impl Iterator<Item = usize> {
        self.evaluation
            .calls_left(|_| true)
            .into_iter()
            .enumerate()
            .flat_map(|(case, left)| std::iter::repeat_n(case, left))
    }
}

fn judge(attempt: &Arc<Attempt>, scoring: Scoring, tallies: Vec<(usize, Tally)>) -> Judged {
    let (verdict, problem) = match (attempt.verdict, scoring.incomparable) {
        (Verdict::Valid, Some(why)) => (Verdict::Unchecked, why),
        (Verdict::Valid, None) => (
            Verdict::Valid,
            scoring
                .misses
                .iter()
                .map(Miss::to_string)
                .collect::<Vec<_>>()
                .join("; "),
        ),
        (other, _) => (other, attempt.problem.clone()),
    };
    let outcome = Outcome {
        verdict,
        cause: attempt.cause,
        missed: verdict == Verdict::Valid && !scoring.misses.is_empty(),
    };
    Judged {
        attempt: attempt.clone(),
        outcome,
        problem,
        tallies,
        change: None,
    }
}

/// One case's part of F1, as the mean of its answered repeats.
pub(super) fn f1_share(repeats: &[Judged]) -> Option<Share> {
    mean_share(repeats, |call| call.tally().f1_share())
}

pub(super) fn mean_share(repeats: &[Judged], share: impl Fn(&Judged) -> Share) -> Option<Share> {
    let answered: Vec<Share> = repeats
        .iter()
        .filter(|call| call.is_answered())
        .map(share)
        .collect();
    let mean = |of: fn(&Share) -> f64| answered.iter().map(of).sum::<f64>() / answered.len() as f64;
    (!answered.is_empty()).then(|| Share {
        part: mean(|share| share.part),
        whole: mean(|share| share.whole),
    })
}

impl Summary {
    pub(super) fn of(routes: &[Assessment]) -> Self {
        let mut summary = Self::default();
        let mut latencies = Vec::new();
        // Several routes' answers to one case are no more independent than its repeats are.
        let mut shares = vec![Share::default(); routes[0].evaluation.cases.len()];
        for route in routes {
            summary.planned += route.evaluation.planned();
            for call in &route.calls {
                summary.count(call);
                latencies.extend(call.attempt.total_ms);
            }
            for repeats in route.by_case() {
                let share = &mut shares[repeats[0].attempt.case];
                for call in repeats {
                    *share = share.plus(call.tally().f1_share());
                }
            }
            for (key, (met, all)) in &route.summary.met {
                let sums = summary.met.entry(key.clone()).or_default();
                *sums = (sums.0 + met, sums.1 + all);
            }
            if let Some((better, worse)) = route.summary.changes {
                let sums = summary.changes.get_or_insert_default();
                *sums = (sums.0 + better, sums.1 + worse);
            }
        }
        summary.interval = statistics::interval(&shares);
        if !latencies.is_empty() {
            summary.latency_ms =
                Some([0.5, 0.9, 0.99].map(|share| percentile(&latencies, share).unwrap_or(0.0)));
        }
        summary
    }

    fn count(&mut self, call: &Judged) {
        self.finished += 1;
        self.passed += usize::from(call.passed());
        self.unanswered += usize::from(!call.is_answered());
        *self.verdicts.entry(call.outcome.verdict).or_default() += 1;
        *self.outcomes.entry(call.outcome).or_default() += 1;
        self.tally += call.tally();
        self.charged = self.charged + call.attempt.charged;
        self.possibly_billed = self.possibly_billed + call.attempt.possibly_billed;
    }

    pub fn is_partial(&self) -> bool {
        self.finished < self.planned
    }

    pub fn all_passed(&self) -> bool {
        self.passed == self.planned
    }

    /// Whether every call was answered, and the estimate of F1 is `least` or more. With no value expected or given, each has to pass.
    pub fn reaches(&self, least: f64) -> bool {
        !self.is_partial()
            && self.unanswered == 0
            && self
                .tally
                .f1()
                .map_or(self.all_passed(), |f1| f1 >= least - 1e-12)
    }

    /// "3 of 50 passed (partial: 34 not run)".
    pub fn in_words(&self) -> String {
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

    /// "F1 0.68 (95% interval 0.63 to 0.73), precision 0.70, recall 0.66".
    pub fn score_in_words(&self) -> Option<String> {
        let (f1, [low, high]) = self.tally.f1().zip(self.interval)?;
        let figure = |share: Option<f64>| share.map_or("–".into(), |share| format!("{share:.2}"));
        Some(format!(
            "F1 {f1:.2} (95% interval {low:.2} to {high:.2}), precision {}, recall {}",
            figure(self.tally.precision()),
            figure(self.tally.recall())
        ))
    }
}

/// `evaluation` under these labels and this matching. It keeps its own where they do not fit its schema, as after a field was renamed.
pub fn relabelled(
    evaluation: &Evaluation,
    cases: &[Arc<Case>],
    matching: &Matchings,
) -> Evaluation {
    let newer: HashMap<String, &Arc<Case>> =
        Case::identities(cases).into_iter().zip(cases).collect();
    let own = Case::identities(&evaluation.cases)
        .into_iter()
        .zip(evaluation.cases.iter());
    let labelled: Arc<[Arc<Case>]> = own
        .map(|(identity, case)| newer.get(&identity).copied().unwrap_or(case).clone())
        .collect();
    let conditions = &evaluation.conditions;
    let undeclared = |cases: &[Arc<Case>], matching: &Matchings| {
        Expectations::new(cases, &conditions.schema, matching)
            .ok()
            .map(|read| read.undeclared_fields().len())
    };
    let fitting = |field: &(&String, &crate::run::Matching)| {
        undeclared(&[], &Matchings::from([(field.0.clone(), *field.1)])).is_some()
    };
    let matching: Matchings = matching
        .iter()
        .filter(fitting)
        .map(|(field, own)| (field.clone(), *own))
        .collect();
    let fits = labelled == evaluation.cases
        || undeclared(&labelled, &matching).is_some_and(|count| {
            count == 0 || Some(count) <= undeclared(&evaluation.cases, &matching)
        });
    Evaluation {
        cases: if fits {
            labelled
        } else {
            evaluation.cases.clone()
        },
        conditions: Arc::new(Conditions {
            matching,
            ..Conditions::clone(conditions)
        }),
        ..evaluation.clone()
    }
}
