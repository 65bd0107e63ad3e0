//! Each document's calls and experiments: those under way, and their last results.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use tokio_util::sync::CancellationToken;

use super::snapshot::Snapshot;
use super::versions::Revision;
use crate::engine::Preparing;
use crate::lab::Stop;
use crate::lab::evaluate::Results;
use crate::lab::matrix::Matrix;
use crate::lab::report::Subject;
use crate::lab::shrink::Shrink;
use crate::lab::tune::Tuning;
use crate::lab::warm::WarmUp;
use crate::run::{Evaluation, Money, Run};

#[derive(Default)]
pub struct Jobs {
    pub exchange: Exchange,
    pub experiments: HashMap<Kind, Experiment>,
    /// The evaluations before the last that history does not have, oldest first.
    pub unstored: Vec<Arc<Evaluation>>,
}

impl Jobs {
    pub fn is_running(&self) -> bool {
        self.exchange.flight.is_some()
            || self
                .experiments
                .values()
                .any(|experiment| experiment.is_running)
    }

    /// This window's last run of the cases.
    pub fn last_run(&self) -> Option<&Arc<Results>> {
        match self.experiments.get(&Kind::Cases)?.findings.as_deref()? {
            Findings::Cases(results) => Some(results),
            _ => None,
        }
    }

    /// Sets the last run of the cases aside, keeping what history does not.
    pub fn shelve_last_run(&mut self) {
        let last = self
            .last_run()
            .into_iter()
            .flat_map(|results| &results.evaluations);
        for evaluation in last
            .filter(|evaluation| evaluation.id.is_none())
            .cloned()
            .collect::<Vec<_>>()
        {
            self.unstored
                .retain(|earlier| earlier.conditions.batch != evaluation.conditions.batch);
            self.unstored.push(Arc::new(evaluation));
        }
        self.experiments.remove(&Kind::Cases);
    }

    pub fn cancel(&self) {
        self.exchange.cancel();
        for experiment in self.experiments.values() {
            experiment.cancel.cancel();
        }
    }
}

/// The Playground's call in flight, and its last run.
#[derive(Default)]
pub struct Exchange {
    pub flight: Option<Flight>,
    pub answered: Option<Answered>,
    pub not_sent: Option<NotSent>,
}

impl Exchange {
    pub fn cancel(&self) {
        if let Some(flight) = &self.flight {
            flight.cancel.cancel();
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sending {
    Plain,
    /// The user has agreed to download the model first.
    AfterDownload,
    /// The same prompt with no grammar, to show beside the last run.
    Unconstrained,
}

pub struct Flight {
    pub basis: Snapshot,
    pub sending: Sending,
    pub cancel: CancellationToken,
    pub stage: Stage,
    pub text: String,
}

pub enum Stage {
    Starting,
    Preparing(Preparing),
    Sent { at: Instant, held: Money },
}

pub struct Answered {
    pub run: Arc<Run>,
    pub basis: Snapshot,
    pub unconstrained: Option<Arc<Run>>,
}

pub enum NotSent {
    Refused(String),
    /// The model has to be downloaded, and the user has not agreed to that yet.
    NeedsDownload {
        bytes: Option<u64>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    WarmUp,
    Cases,
    Tune,
    Matrix,
    Shrink,
    SideBySide,
}

impl Kind {
    pub fn has_several_routes(self) -> bool {
        matches!(self, Self::Cases | Self::Matrix | Self::SideBySide)
    }
}

pub struct Experiment {
    pub basis: Snapshot,
    pub cancel: CancellationToken,
    pub is_running: bool,
    /// The revision that taking its result made.
    pub accepted: Option<Revision>,
    pub preparing: Option<Preparing>,
    pub findings: Option<Arc<Findings>>,
}

/// An experiment's results at one moment.
pub enum Findings {
    WarmUp(WarmUp),
    Cases(Arc<Results>),
    Tune(Tuning),
    Matrix(Matrix),
    Shrink(Shrink),
    /// One for each route that has ended.
    SideBySide(Vec<Result<Arc<Run>, Stop>>),
}

impl Findings {
    /// A tuning has none: its confirmation is two evaluations.
    pub fn subject(&self) -> Option<Subject> {
        Some(match self {
            Self::Tune(_) => return None,
            Self::WarmUp(warm_up) => Subject::WarmUps {
                all: vec![warm_up.clone()],
                left_out: Vec::new(),
            },
            Self::Cases(results) => {
                Subject::Evaluation(crate::lab::evaluate::Findings::of(Results::clone(results)))
            }
            Self::Matrix(matrix) => Subject::Matrix(matrix.clone()),
            Self::Shrink(shrink) => Subject::Shrink(Box::new(shrink.clone())),
            Self::SideBySide(outcomes) => Subject::Runs(
                outcomes
                    .iter()
                    .flatten()
                    .map(|run| Run::clone(run))
                    .collect(),
            ),
        })
    }
}
