//! A tuning as it goes on, and once it has ended.

use std::sync::Arc;

use super::proposal::Proposal;
use super::setup::Setup;
use crate::lab::Stop;
use crate::lab::evaluate::Comparison;
use crate::run::EvaluationId;
use crate::schema::text::counted;
use crate::score::statistics::Standing;

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Searching,
    Confirming,
    Ended,
}

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Fate {
    Kept,
    Dropped,
    /// A provider would refuse it, or it would forbid a label.
    Unusable,
}

#[derive(Clone)]
pub struct Tried {
    pub what: String,
    pub fate: Fate,
    /// In F1, over the best until then, on so many cases.
    pub gain: Option<f64>,
    pub cases: usize,
    /// Of the whole search by then: its calls, and the F1 of its best.
    pub calls: usize,
    pub best: f64,
}

pub struct Confirmation {
    pub comparison: Comparison,
    /// Of the draft and of the winner, if history keeps them.
    pub evaluations: [Option<EvaluationId>; 2],
    pub batches: [i64; 2],
}

#[derive(Clone)]
pub struct Tuning {
    pub stage: Stage,
    pub calls: usize,
    pub max_calls: usize,
    /// What is being tried now.
    pub trying: String,
    /// The draft's F1 on the first cases of the search.
    pub start: Option<f64>,
    pub tried: Vec<Tried>,
    /// The best so far, once that is not the draft.
    pub proposal: Option<Arc<Proposal>>,
    pub confirmation: Option<Arc<Confirmation>>,
    pub stop: Option<Stop>,
    pub notes: Vec<String>,
}

impl Tuning {
    pub fn new(setup: &Setup) -> Self {
        Self {
            stage: Stage::Searching,
            calls: 0,
            max_calls: setup.max_calls,
            trying: "the draft".into(),
            start: None,
            tried: Vec::new(),
            proposal: None,
            confirmation: None,
            stop: None,
            notes: setup.notes.clone(),
        }
    }

    /// Only the held-out cases can say so.
    pub fn is_better(&self) -> bool {
        let comparison = self
            .confirmation
            .as_ref()
            .map(|confirmation| &confirmation.comparison);
        comparison.is_some_and(|comparison| {
            comparison.difference.standing == Standing::Better && !comparison.is_less_valid
        })
    }

    /// A headline, and what it rests on.
    pub fn verdict_in_words(&self) -> (&'static str, String) {
        let Some(confirmation) = &self.confirmation else {
            return match (&self.proposal, &self.stop) {
                (Some(_), _) => (
                    "Not confirmed",
                    "This is the best so far, and only the cases that chose it speak for it."
                        .into(),
                ),
                (None, Some(_)) => (
                    "Nothing was found",
                    "It stopped before any change beat the draft.".into(),
                ),
                (None, None) => (
                    "Nothing was found",
                    format!(
                        "None of {} beat the draft.",
                        counted(self.tried.len(), "change")
                    ),
                ),
            };
        };
        let (difference, cases) = (
            confirmation.comparison.difference,
            counted(confirmation.comparison.cases.len(), "case"),
        );
        let ([low, high], before, after) =
            (difference.interval, difference.before, difference.after);
        let figures = format!(
            "F1 {before:.2} to {after:.2} on {cases} that the search never saw; the gain's 95% interval is {low:+.2} to {high:+.2}."
        );
        match difference.cases_to_settle {
            _ if self.is_better() => ("The tuned version is better", figures),
            Some(count) => (
                "It is unclear whether this is better",
                format!("{figures} About {count} would settle it."),
            ),
            None => ("This is not shown to be better", figures),
        }
    }
}
