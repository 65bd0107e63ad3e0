//! A run of cases on one route, as it is kept. It holds no score: those are derived from it.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::case::{Case, Matchings, Rule};
use super::money::Money;
use super::route::Route;
use super::verdict::{Cause, Verdict};
use crate::schema::Schema;
use crate::wire::Message;

/// An evaluation's place in history.
pub type EvaluationId = i64;

/// All that the cases were run with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Conditions {
    /// The schema's name.
    pub name: String,
    #[serde(skip)]
    pub file: Option<PathBuf>,
    pub started: Timestamp,
    /// The id of the batch that its calls are in. An evaluation that is not stored has one too.
    pub batch: i64,
    pub route: Route,
    pub schema: Schema,
    /// With their placeholders.
    pub messages: Vec<Message>,
    /// A lab file's `request`, without its messages.
    pub settings: Value,
    pub rules: Vec<Rule>,
    pub matching: Matchings,
    pub repeat: usize,
    /// The indexes of the cases that it does not run, in order: examples, and in a check those that had passed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<usize>,
    /// It ran only cases that had failed, so it would flatter any comparison.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_check: bool,
}

/// How one call for a case ended.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempt {
    /// Its index among the evaluation's cases.
    pub case: usize,
    pub verdict: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    pub answer: String,
    /// Where the model called the function several times, the other calls' arguments.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_answers: Vec<String>,
    /// Why it is not valid.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub problem: String,
    pub total_ms: Option<f64>,
    pub charged: Money,
    pub possibly_billed: Money,
    /// How often it was sent again after a passing fault.
    #[serde(skip)]
    pub retries: u32,
    /// Its run's place in history.
    #[serde(skip)]
    pub run: Option<i64>,
}

#[derive(Clone, Debug)]
pub struct Evaluation {
    /// `None` unless it is in history.
    pub id: Option<EvaluationId>,
    pub conditions: Arc<Conditions>,
    pub cases: Arc<[Arc<Case>]>,
    /// At most `repeat` for each case.
    pub attempts: Vec<Arc<Attempt>>,
}

impl Evaluation {
    pub fn planned(&self) -> usize {
        self.cases
            .len()
            .saturating_sub(self.conditions.left_out.len())
            * self.conditions.repeat
    }

    /// The cases that it runs, with their indexes.
    pub fn own_cases(&self) -> impl Iterator<Item = (usize, &Arc<Case>)> {
        self.cases
            .iter()
            .enumerate()
            .filter(|(index, _)| self.conditions.left_out.binary_search(index).is_err())
    }

    /// For each case, how many more of its calls there would be if all that `counts` stood.
    pub fn calls_left(&self, counts: impl Fn(&Attempt) -> bool) -> Vec<usize> {
        let mut left = vec![0; self.cases.len()];
        for (index, _) in self.own_cases() {
            left[index] = self.conditions.repeat;
        }
        for attempt in self.attempts.iter().filter(|attempt| counts(attempt)) {
            left[attempt.case] = left[attempt.case].saturating_sub(1);
        }
        left
    }

    /// Puts the attempts in order of case. An answer takes the place of a call that got none, and a later such call that of an earlier one.
    pub fn settle(&mut self) {
        self.attempts.reverse();
        self.attempts
            .sort_by_key(|attempt| (attempt.case, !attempt.verdict.is_answered()));
        let mut room = self.calls_left(|_| false);
        self.attempts
            .retain(|attempt| match room.get_mut(attempt.case) {
                Some(left @ 1..) => {
                    *left -= 1;
                    true
                }
                _ => false,
            });
    }
}
