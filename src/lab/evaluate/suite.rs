//! Cases, and the routes to run them on, checked before the first call.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use super::assessment::Assessment;
use super::conditions;
use crate::gateway::Call;
use crate::history::History;
use crate::lab::prepare::{NotReady, Prepared, check_filled, likely_cost, most_cost};
use crate::provider::keys::Secrets;
use crate::provider::target::Target;
use crate::run::{Backend, Batch, BatchKind, Case, Conditions, Evaluation, Money, template};
use crate::schema::text::{counted, grouped, listed};
use crate::schema::tokens;
use crate::score::Expectations;
use crate::store::StoreError;
use crate::wire::Message;

const HOSTED_JOBS: usize = 4;

/// How many calls to have under way at once.
pub fn usual_jobs(mut backends: impl Iterator<Item = Backend>) -> usize {
    if backends.all(|backend| backend == Backend::Local) {
        crate::engine::SEATS
    } else {
        HOSTED_JOBS
    }
}

pub struct Options {
    pub repeat: usize,
    /// `None` for as many as suit the routes.
    pub jobs: Option<usize>,
    /// Tells this set from others of the same name, to compare it with its own last run.
    pub identity: String,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            repeat: 1,
            jobs: None,
            identity: String::new(),
        }
    }
}

pub struct Suite {
    /// Never empty.
    pub routes: Vec<Prepared>,
    /// As they are sent. In the evaluations, any key in them is hidden.
    pub cases: Arc<[Arc<Case>]>,
    /// One for each route, as it stands before the first call.
    pub evaluations: Vec<Evaluation>,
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
        let call = &routes[0].template;
        let (messages, schema) = (
            &call.request.messages,
            call.own_schema().ok_or(NotReady::NoSchema)?,
        );
        check_cases(messages, &cases)?;
        let expectations = Expectations::new(&cases, schema, &routes[0].matching)?;
        let mut notes = call.notes.clone();
        let undeclared = expectations.undeclared_fields();
        if !undeclared.is_empty() {
            notes.push(format!(
                "Expected, but not named in the schema: {}.",
                listed(undeclared)
            ));
        }
        let (is_example, all) = (template::is_example_in(messages), &cases);
        let left_out: Vec<usize> = (0..cases.len())
            .filter(move |index| is_example(&all[*index]))
            .collect();
        if left_out.len() == cases.len() {
            return Err(NotReady::OnlyExamples);
        }
        if !left_out.is_empty() {
            notes.push(format!(
                "Left out {} that the messages show as examples.",
                counted(left_out.len(), "case")
            ));
        }
        let secrets = routes[0].target.secrets();
        let kept: Arc<[Arc<Case>]> = cases
            .iter()
            .map(|case| without_keys(case, &secrets))
            .collect();
        let evaluation = |route: &Prepared| {
            let conditions = Conditions {
                repeat: options.repeat,
                left_out: left_out.clone(),
                ..conditions::of(route, schema)
            };
            Evaluation {
                id: None,
                conditions: Arc::new(conditions),
                cases: kept.clone(),
                attempts: Vec::new(),
            }
        };
        let evaluations = routes.iter().map(evaluation).collect();
        Ok(Self {
            evaluations,
            routes,
            cases,
            options,
            notes,
            expectations: Arc::new(expectations),
        })
    }

    /// Makes it a check of the cases that did not pass in `earlier`.
    pub fn only_failed_in(&mut self, earlier: &Assessment) -> Result<(), NotReady> {
        let identities = Case::identities(&earlier.evaluation.cases);
        let failed: HashSet<&String> = earlier
            .calls
            .iter()
            .filter(|call| !call.passed())
            .map(|call| &identities[call.attempt.case])
            .collect();
        let own = Case::identities(&self.evaluations[0].cases);
        for evaluation in &mut self.evaluations {
            let conditions = Arc::make_mut(&mut evaluation.conditions);
            let is_left_out = |index: &usize| {
                !failed.contains(&own[*index]) || conditions.left_out.binary_search(index).is_ok()
            };
            conditions.left_out = (0..own.len()).filter(is_left_out).collect();
            conditions.is_check = true;
        }
        if self.total() == 0 {
            return Err(NotReady::NoneFailed);
        }
        self.notes.push("This is of only the cases that had failed. Some pass by chance, so this is kept out of comparisons.".into());
        Ok(())
    }

    /// Runs only the cases at these indexes.
    pub fn only(&mut self, indexes: &[usize]) {
        let wanted: HashSet<&usize> = indexes.iter().collect();
        for evaluation in &mut self.evaluations {
            Arc::make_mut(&mut evaluation.conditions).left_out = (0..self.cases.len())
                .filter(|index| !wanted.contains(index))
                .collect();
        }
    }

    /// Goes on from the newest unfinished evaluation that made the same calls, on each route that has one.
    pub fn resume(&mut self, history: &History) -> Result<(), StoreError> {
        for route in 0..self.routes.len() {
            let id = history.unfinished(&conditions::fingerprint(&self.evaluations[route]))?;
            match id.map(|id| history.evaluation(id)).transpose()?.flatten() {
                Some(earlier) => self.go_on_from(route, earlier),
                None => {
                    let label = self.routes[route].target.route.label();
                    self.notes.push(format!("There was nothing to resume on {label}: no unfinished evaluation has this schema, messages, settings and cases. Started a new one."));
                }
            }
        }
        Ok(())
    }

    /// `earlier` has to have the same fingerprint.
    pub fn go_on_from(&mut self, route: usize, mut earlier: Evaluation) {
        earlier
            .attempts
            .retain(|attempt| attempt.verdict.is_answered());
        let name = earlier
            .id
            .map_or("an evaluation".into(), |id| format!("evaluation {id}"));
        let had = grouped(earlier.attempts.len());
        self.notes.push(format!(
            "Resumed {name}, which had {had} of {}.",
            counted(earlier.planned(), "answer")
        ));
        let own = &mut self.evaluations[route];
        let conditions = Conditions {
            matching: own.conditions.matching.clone(),
            ..Conditions::clone(&earlier.conditions)
        };
        self.routes[route].template.batch = Some(Batch {
            kind: BatchKind::Cases,
            id: conditions.batch,
        });
        *own = Evaluation {
            conditions: Arc::new(conditions),
            cases: own.cases.clone(),
            ..earlier
        };
    }

    /// The case and route of each call to make, in order.
    pub(super) fn calls(&self) -> impl Iterator<Item = (usize, usize)> {
        let left: Vec<Vec<usize>> = self
            .evaluations
            .iter()
            .map(|evaluation| evaluation.calls_left(|_| true))
            .collect();
        let slots = (0..self.cases.len())
            .flat_map(|case| (0..self.routes.len()).map(move |route| (case, route)));
        slots.flat_map(move |(case, route)| std::iter::repeat_n((case, route), left[route][case]))
    }

    /// The calls that are still to be made.
    pub fn total(&self) -> usize {
        self.evaluations.iter().map(calls_to_make).sum()
    }

    /// A case of middling length stands in for every other.
    pub fn likely_cost(&self) -> Result<Money, NotReady> {
        let length = |case: &Arc<Case>| case.texts().map(str::len).sum::<usize>();
        let mean = self.cases.iter().map(length).sum::<usize>() / self.cases.len().max(1);
        self.cost(
            self.cases
                .iter()
                .min_by_key(|case| length(case).abs_diff(mean)),
            likely_cost,
        )
    }

    /// The sum of the holds, without retries. The longest case stands in for every other.
    pub fn most_cost(&self) -> Result<Money, NotReady> {
        self.cost(
            self.cases
                .iter()
                .max_by_key(|case| case.texts().map(tokens::ceiling).sum::<u64>()),
            most_cost,
        )
    }

    fn cost(
        &self,
        case: Option<&Arc<Case>>,
        of_call: fn(&Target, &Call) -> Result<Money, NotReady>,
    ) -> Result<Money, NotReady> {
        let case = case.cloned().unwrap_or_default();
        let each = self
            .routes
            .iter()
            .zip(&self.evaluations)
            .map(|(route, evaluation)| {
                Ok(of_call(&route.target, &route.with_case(&case))?
                    .times(calls_to_make(evaluation)))
            });
        each.sum()
    }
}

fn calls_to_make(evaluation: &Evaluation) -> usize {
    evaluation.planned() - evaluation.attempts.len()
}

fn check_cases(messages: &[Message], cases: &[Arc<Case>]) -> Result<(), NotReady> {
    let (takes_input, variables) = (
        template::any_takes_input(messages),
        template::variables(messages),
    );
    for (case, number) in cases.iter().zip(1..) {
        if case.is_blank()
            || (case.input.trim().is_empty() && (takes_input || variables.is_empty()))
        {
            return Err(NotReady::EmptyCase(number));
        }
        if !variables.is_empty() {
            check_filled(messages, case)?;
        }
    }
    Ok(())
}

/// Tables cut long inputs short, and would leave half a key for later hiding to miss.
fn without_keys(case: &Arc<Case>, secrets: &Secrets) -> Arc<Case> {
    let has_key = |text: &str| matches!(secrets.hide(text), Cow::Owned(_));
    let in_labels = || {
        !case.expect.is_empty()
            && serde_json::to_string(&case.expect).is_ok_and(|labels| has_key(&labels))
    };
    if case.texts().any(has_key) || in_labels() {
        Arc::new(conditions::hidden(&**case, secrets).unwrap_or_default())
    } else {
        case.clone()
    }
}
