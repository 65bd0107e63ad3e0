//! The compatibility matrix: eight checks made from the user's schema, and its enforcement probes, on each route.

mod trial;

use jiff::Timestamp;

use super::probes::{self, Probe};
use super::{Live, NotReady, Prepared, Runner, Stop, most_cost};
use crate::gateway::Call;
use crate::run::{Cause, Money, Route, Run, Verdict};
use crate::schema::text::counted;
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
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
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
        self.into()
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
    pub routes: Vec<Prepared>,
    pub refusal_prompt: String,
    pub tries: usize,
}

#[derive(Clone)]
pub struct Column {
    pub route: Route,
    /// In the order of [`CHECKS`], then of the probes; `None` until run.
    pub cells: Vec<Option<Cell>>,
    pub stop: Option<Stop>,
}

impl Column {
    /// Why the column does not show what it was meant to, even if no cell in it failed.
    pub fn shortfall(&self) -> Option<String> {
        let label = self.route.label();
        if let Some(stop) = &self.stop {
            return Some(format!("{label} is partial. {stop}"));
        } else if self.cells.iter().any(Option::is_none) {
            return Some(format!("{label} is partial: it had not finished."));
        }
        let is_outage = |run: &Run| {
            run.cause()
                .is_some_and(|cause| cause != Cause::SchemaRejected)
        };
        let is_lost = |cell: &&Cell| {
            cell.outcome == Outcome::Inconclusive && cell.runs.last().is_some_and(is_outage)
        };
        let lost = self.cells.iter().flatten().filter(is_lost).count();
        let checks = self
            .cells
            .iter()
            .flatten()
            .zip(CHECKS)
            .filter(|(_, check)| check.0 != Check::UnsupportedKeyword);
        let mut runs = checks.flat_map(|(cell, _)| &cell.runs);
        if lost > 0 {
            Some(format!(
                "{label} is partial: {} got no answer.",
                counted(lost, "cell")
            ))
        } else if !runs.any(|run| run.verdict() == Verdict::Valid) {
            Some(format!(
                "{label} gave no valid answer, so nothing shows that the schema works there."
            ))
        } else {
            None
        }
    }
}

#[derive(Clone)]
pub struct Matrix {
    pub name: String,
    pub probes: Vec<Probe>,
    pub columns: Vec<Column>,
    pub notes: Vec<String>,
}

impl Matrix {
    pub fn new(setup: &Setup) -> Self {
        let call = setup.routes.first().map(|route| &route.template);
        let probes = call
            .and_then(Call::own_schema)
            .map(|schema| probes::of(schema.value()))
            .unwrap_or_default();
        let column = |prepared: &Prepared| Column {
            route: prepared.target.route.clone(),
            stop: None,
            cells: vec![None; CHECKS.len() + probes.len()],
        };
        let columns = setup.routes.iter().map(column).collect();
        Self {
            name: call.map(|call| call.name.clone()).unwrap_or_default(),
            probes,
            columns,
            notes: call.map(|call| call.notes.clone()).unwrap_or_default(),
        }
    }

    pub fn row_labels(&self) -> Vec<String> {
        CHECKS
            .iter()
            .map(|check| check.2.to_owned())
            .chain(self.probes.iter().map(Probe::label))
            .collect()
    }

    pub fn shortfalls(&self) -> Vec<String> {
        self.columns.iter().filter_map(Column::shortfall).collect()
    }

    /// Every route was checked to the end, and no check failed.
    pub fn is_success(&self) -> bool {
        let mut cells = self
            .columns
            .iter()
            .flat_map(|column| column.cells.iter().flatten());
        self.shortfalls().is_empty() && cells.all(|cell| cell.outcome != Outcome::Fail)
    }

    /// How many cells are filled, and how many there are.
    pub fn progress(&self) -> (usize, usize) {
        let cells = || self.columns.iter().flat_map(|column| &column.cells);
        (cells().flatten().count(), cells().count())
    }
}

impl Setup {
    /// The number of calls and the sum of their holds, without retries.
    pub fn most_cost(&self) -> Result<(usize, Money), NotReady> {
        let probes = Matrix::new(self).probes.len();
        let (mut calls, mut cost) = (0, Money::ZERO);
        for prepared in &self.routes {
            let (target, call) = (&prepared.target, &prepared.any_call());
            let whole = 7 + WARM_CALLS + enum_values(call).len();
            let probing = (probes + 1) * self.tries;
            let with_refusal = most_cost(target, &prepared.with_input(&self.refusal_prompt))?
                .max(most_cost(target, call)?);
            calls += whole + probing;
            cost = cost + with_refusal.times(whole + probing);
        }
        Ok((calls, cost))
    }
}

pub async fn run(runner: &Runner, setup: &Setup, live: &Live<Matrix>) {
    // One route's failure does not keep the others from being checked.
    for column in 0..setup.routes.len() {
        let stop = fill(runner, setup, column, live).await.err();
        live.update(|matrix| matrix.columns[column].stop = stop);
    }
}

async fn fill(
    runner: &Runner,
    setup: &Setup,
    column: usize,
    live: &Live<Matrix>,
) -> Result<(), Stop> {
    let probes = live.get().probes.clone();
    let trial = Trial::new(runner, &setup.routes[column], setup);
    // First use goes first, while the schema may still be cold.
    for row in (0..CHECKS.len()).map(|row| (row + CHECKS.len() - 1) % CHECKS.len()) {
        let cell = trial.check(CHECKS[row].0).await?;
        live.update(|matrix| matrix.columns[column].cells[row] = Some(cell));
    }
    for (index, probe) in probes.iter().enumerate() {
        let cell = trial.probe(probe).await?;
        live.update(|matrix| matrix.columns[column].cells[CHECKS.len() + index] = Some(cell));
    }
    Ok(())
}
