//! What the History screen is looking at.

use std::sync::Arc;

use crate::history::{Filter, History, Page, RunNumber};
use crate::run::Run;
use crate::ui::tasks::Derived;

const FIRST_PAGE: u32 = 500;

pub struct HistoryState {
    pub filter: Filter,
    /// How many rows to list.
    pub limit: u32,
    pub selected: Vec<RunNumber>,
    pub page: Derived<(Filter, u32, u64), Result<Page, String>>,
    pub loaded: Derived<Vec<RunNumber>, Loaded>,
}

impl Default for HistoryState {
    fn default() -> Self {
        Self {
            filter: Filter::default(),
            limit: FIRST_PAGE,
            selected: Vec::new(),
            page: Derived::default(),
            loaded: Derived::default(),
        }
    }
}

impl HistoryState {
    pub fn selected_runs(&self) -> &[Arc<Run>] {
        self.loaded.current().map_or(&[], |loaded| &loaded.runs)
    }
}

/// The selected runs, oldest first.
#[derive(Default)]
pub struct Loaded {
    pub runs: Vec<Arc<Run>>,
    /// Why some are not among them.
    pub problems: Vec<String>,
}

impl Loaded {
    pub fn from(history: &History, mut numbers: Vec<RunNumber>) -> Self {
        numbers.sort_unstable();
        let mut loaded = Self::default();
        for number in numbers {
            match history.load(number) {
                Ok(Some(run)) => loaded.runs.push(Arc::new(run)),
                Ok(None) => loaded
                    .problems
                    .push("That run is no longer in history.".into()),
                Err(error) => loaded.problems.push(error.to_string()),
            }
        }
        loaded
    }
}

/// Which runs to erase.
#[derive(Clone)]
pub enum Erasure {
    Runs(Vec<RunNumber>),
    Experiment(i64),
    All,
}
