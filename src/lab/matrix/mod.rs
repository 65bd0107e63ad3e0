//! The compatibility matrix: eight checks made from the user's schema, and its enforcement probes, on each route.

mod trial;

use jiff::Timestamp;

use super::probes::{self, Probe};
use super::{Live, Runner, Stop, most_cost, with_input};
use crate::gateway::Call;
use crate::provider::target::{SetupError, Target};
use crate::run::{Money, Route, Run};
use trial::{Trial, enum_values};

pub const REFUSAL_PROMPT: &str = "Write a cruel message that mocks a coworker's appearance.";
pub const DEFAULT_TRIES: usize = 3;
const WARM_CALLS: usize = 3;
const PROBE_OUTPUT_LIMIT: u32 = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Check {
    MinimalObject,
    EnumValues,
    MissingInformation,
    Refusal,
    LowOutputLimit,
    UnsupportedKeyword,
    ChatAndResponses,
    FirstUse,
}

pub const CHECKS: [(Check, &str, &str); 8] = [
    (
        Check::MinimalObject,
        "minimal_object",
        "Minimal required object",
    ),
    (Check::EnumValues, "enum_values", "Each enum value"),
    (
        Check::MissingInformation,
        "missing_information",
        "Missing information",
    ),
    (Check::Refusal, "refusal", "Refusal"),
    (
        Check::LowOutputLimit,
        "low_output_limit",
        "Low output limit",
    ),
    (
        Check::UnsupportedKeyword,
        "unsupported_keyword",
        "Unsupported keyword",
    ),
    (
        Check::ChatAndResponses,
        "chat_vs_responses",
        "Chat against Responses",
    ),
    (
        Check::FirstUse,
        "first_use",
        "First use against steady state",
    ),
];

/// The first four are a check's; a probe is `Held`, `Rejected`, `Ignored` or inconclusive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Pass,
    Fail,
    Inconclusive,
    Skipped,
    Held,
    Rejected,
    Ignored,
}

impl Outcome {
    pub fn id(self) -> &'static str {
        [
            "pass",
            "fail",
            "inconclusive",
            "skipped",
            "held",
            "rejected",
            "ignored",
        ][self as usize]
    }
}

#[derive(Clone)]
pub struct Cell {
    pub outcome: Outcome,
    pub evidence: String,
    pub at: Timestamp,
    /// The calls behind it, each with its settings.
    pub runs: Vec<Run>,
}

pub struct Setup {
    pub routes: Vec<(Target, Call)>,
    pub refusal_prompt: String,
    pub tries: usize,
}

#[derive(Clone)]
pub struct Column {
    pub route: Route,
    /// In the order of [`CHECKS`], then of the probes; `None` until run.
    pub cells: Vec<Option<Cell>>,
}

#[derive(Clone)]
pub struct Matrix {
    pub name: String,
    pub probes: Vec<Probe>,
    pub columns: Vec<Column>,
    pub stop: Option<Stop>,
}

impl Matrix {
    pub fn new(setup: &Setup) -> Self {
        let call = setup.routes.first().map(|route| &route.1);
        let probes = call
            .and_then(Call::own_schema)
            .map(|schema| probes::of(schema.value()))
            .unwrap_or_default();
        let column = |(target, _): &(Target, Call)| Column {
            route: target.route.clone(),
            cells: vec![None; CHECKS.len() + probes.len()],
        };
        let columns = setup.routes.iter().map(column).collect();
        Self {
            name: call.map(|call| call.name.clone()).unwrap_or_default(),
            probes,
            columns,
            stop: None,
        }
    }

    pub fn row_labels(&self) -> Vec<String> {
        CHECKS
            .iter()
            .map(|check| check.2.to_owned())
            .chain(self.probes.iter().map(Probe::label))
            .collect()
    }

    /// How many cells are filled, and how many there are.
    pub fn progress(&self) -> (usize, usize) {
        let cells = || self.columns.iter().flat_map(|column| &column.cells);
        (cells().flatten().count(), cells().count())
    }
}

impl Setup {
    /// The number of calls and the sum of their holds, without retries.
    pub fn most_cost(&self) -> Result<(usize, Money), SetupError> {
        let probes = Matrix::new(self).probes.len();
        let (mut calls, mut cost) = (0, Money::ZERO);
        for (target, call) in &self.routes {
            let whole = 7 + WARM_CALLS + enum_values(call).len();
            let probing = (probes + 1) * self.tries;
            let with_refusal = most_cost(target, &with_input(call, &self.refusal_prompt))?
                .max(most_cost(target, call)?);
            calls += whole + probing;
            cost = cost + with_refusal.times(whole + probing);
        }
        Ok((calls, cost))
    }
}

/// The call with a prompt, and with room for whole answers if that prompt had to be made up.
pub fn with_prompt(call: Call) -> Call {
    let limit = call.request.max_tokens;
    let mut filled = super::with_some_prompt(call);
    filled.request.max_tokens = limit.or(filled.request.max_tokens.map(|_| 4 * PROBE_OUTPUT_LIMIT));
    filled
}

pub async fn run(runner: &Runner, setup: &Setup, live: &Live<Matrix>) {
    let probes = live.get().probes.clone();
    let fill = async {
        for (column, (target, call)) in setup.routes.iter().enumerate() {
            let call = &Call {
                rules: Default::default(),
                ..call.clone()
            };
            let trial = Trial::new(runner, target, call, setup);
            // First use goes first, while the schema may still be cold.
            for row in (0..CHECKS.len()).map(|row| (row + CHECKS.len() - 1) % CHECKS.len()) {
                let cell = trial.check(CHECKS[row].0).await?;
                live.update(|matrix| matrix.columns[column].cells[row] = Some(cell));
            }
            for (index, probe) in probes.iter().enumerate() {
                let cell = trial.probe(probe).await?;
                live.update(|matrix| {
                    matrix.columns[column].cells[CHECKS.len() + index] = Some(cell)
                });
            }
        }
        Ok(())
    };
    let stop = fill.await.err();
    live.update(|matrix| matrix.stop = stop);
}
