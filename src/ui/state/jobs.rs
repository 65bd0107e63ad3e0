//! Each document's calls and experiments: those under way, and their last results.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use tokio_util::sync::CancellationToken;

use super::snapshot::{Inputs, Snapshot};
use crate::engine::Preparing;
use crate::lab::Stop;
use crate::lab::cases::{Results, Summary};
use crate::lab::matrix::Matrix;
use crate::lab::report::Subject;
use crate::lab::shrink::Shrink;
use crate::lab::warm::WarmUp;
use crate::run::{Money, Run};

#[derive(Default)]
pub struct Jobs {
    pub exchange: Exchange,
    pub experiments: HashMap<Kind, Experiment>,
}

impl Jobs {
    pub fn is_running(&self) -> bool {
        self.exchange.flight.is_some()
            || self
                .experiments
                .values()
                .any(|experiment| experiment.is_running)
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
    Matrix,
    Shrink,
    SideBySide,
}

impl Kind {
    pub fn has_several_routes(self) -> bool {
        matches!(self, Self::Cases | Self::Matrix | Self::SideBySide)
    }

    pub fn inputs(self) -> Inputs {
        if self == Self::Cases {
            Inputs::AllCases
        } else {
            Inputs::Chosen
        }
    }
}

pub struct Experiment {
    pub basis: Snapshot,
    pub cancel: CancellationToken,
    pub is_running: bool,
    pub preparing: Option<Preparing>,
    pub findings: Option<Arc<Findings>>,
}

/// An experiment's results at one moment.
pub enum Findings {
    WarmUp(WarmUp),
    Cases(CaseFigures),
    Matrix(Matrix),
    Shrink(Shrink),
    /// One for each route that has ended.
    SideBySide(Vec<Result<Arc<Run>, Stop>>),
}

pub struct CaseFigures {
    pub results: Arc<Results>,
    /// One for each route.
    pub summaries: Vec<Summary>,
}

impl Findings {
    pub fn of_cases(results: Results) -> Self {
        let summaries = (0..results.routes.len())
            .map(|route| results.summary(Some(route)))
            .collect();
        Self::Cases(CaseFigures {
            results: Arc::new(results),
            summaries,
        })
    }

    pub fn subject(&self) -> Subject {
        match self {
            Self::WarmUp(warm_up) => Subject::WarmUps {
                all: vec![warm_up.clone()],
                left_out: Vec::new(),
            },
            Self::Cases(figures) => Subject::Cases(Results::clone(&figures.results)),
            Self::Matrix(matrix) => Subject::Matrix(matrix.clone()),
            Self::Shrink(shrink) => Subject::Shrink(shrink.clone()),
            Self::SideBySide(outcomes) => Subject::Runs(
                outcomes
                    .iter()
                    .flatten()
                    .map(|run| Run::clone(run))
                    .collect(),
            ),
        }
    }
}
