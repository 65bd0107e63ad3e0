//! Cases, and the routes to run them on, checked before the first call.

use std::sync::Arc;

use crate::lab::prepare::{NotReady, Prepared, likely_cost, most_cost};
use crate::run::{Case, Money};
use crate::schema::text::listed;
use crate::schema::tokens;
use crate::score::Expectations;

pub const DEFAULT_JOBS: usize = 4;

pub struct Options {
    pub repeat: usize,
    pub jobs: usize,
    /// Tells this set from others of the same name, to compare it with its own last run.
    pub identity: String,
    /// Keep in memory the runs that history does not keep.
    pub retain_runs: bool,
}

pub struct Suite {
    /// Never empty.
    pub routes: Vec<Prepared>,
    pub cases: Arc<[Arc<Case>]>,
    pub options: Options,
    /// What the result should say of its cases and messages.
    pub notes: Vec<String>,
    pub(super) expectations: Arc<Expectations>,
}

impl Suite {
    pub fn new(
        routes: Vec<Prepared>,
        cases: Arc<[Arc<Case>]>,
        options: Options,
    ) -> Result<Self, NotReady> {
        if let Some(index) = cases.iter().position(|case| case.input.trim().is_empty()) {
            return Err(NotReady::EmptyCase(index + 1));
        }
        let call = &routes[0].template;
        let expectations = Expectations::new(&cases, call.own_schema().ok_or(NotReady::NoSchema)?)?;
        let mut notes = call.notes.clone();
        let undeclared = expectations.undeclared_fields();
        if !undeclared.is_empty() {
            notes.push(format!(
                "Expected, but not named in the schema: {}.",
                listed(undeclared)
            ));
        }
        Ok(Self {
            routes,
            cases,
            options,
            notes,
            expectations: Arc::new(expectations),
        })
    }

    pub fn total(&self) -> usize {
        self.routes.len() * self.cases.len() * self.options.repeat
    }

    /// An input of middling length stands in for every case.
    pub fn likely_cost(&self) -> Result<Money, NotReady> {
        let mean = self
            .cases
            .iter()
            .map(|case| case.input.len())
            .sum::<usize>()
            / self.cases.len().max(1);
        let typical = self
            .cases
            .iter()
            .min_by_key(|case| case.input.len().abs_diff(mean));
        let typical = typical.map_or("", |case| &case.input);
        let each = self
            .routes
            .iter()
            .map(|route| likely_cost(&route.target, &route.with_input(typical)));
        Ok(each
            .sum::<Result<Money, _>>()?
            .times(self.cases.len() * self.options.repeat))
    }

    /// The sum of the holds, without retries. The longest input stands in for every case.
    pub fn most_cost(&self) -> Result<Money, NotReady> {
        let longest = self
            .cases
            .iter()
            .max_by_key(|case| tokens::ceiling(&case.input));
        let longest = longest.map_or("", |case| &case.input);
        let each = self
            .routes
            .iter()
            .map(|route| most_cost(&route.target, &route.with_input(longest)));
        Ok(each
            .sum::<Result<Money, _>>()?
            .times(self.cases.len() * self.options.repeat))
    }
}
