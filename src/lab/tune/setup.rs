//! What a search starts from, checked before its first call.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::labels::Labels;
use super::places::Places;
use crate::lab::evaluate::{self, Suite};
use crate::lab::prepare::{NotReady, Prepared, Spec, most_cost};
use crate::provider::target::Target;
use crate::run::{Backend, Case, Money, template};
use crate::schema::shape::Shape;
use crate::schema::{Dialect, Schema};
use crate::score::Expectations;

pub const MOST_WRITER_CALLS: usize = 3;
const LEAST_CASES: usize = 18;
const LEAST_CALLS: usize = 60;
const MOST_HELD_OUT: usize = 150;
/// The search chooses its examples from, and scores on, no more cases than this.
const MOST_SEARCHED: usize = 400;
/// The usual number of calls is what this many bytes of inputs and answers make. It bounds the time on the local model.
const USUAL_BYTES: usize = 220_000;
const MOST_USUAL_CALLS: usize = 1800;
/// The most that examples add to a prompt.
pub const MOST_EXAMPLE_BYTES: usize = 10_000;
/// The most that descriptions, an instruction and a first field add.
const MOST_OTHER_BYTES: usize = 8000;

#[derive(Default)]
pub struct Options {
    pub max_calls: Option<usize>,
    pub seed: u64,
    pub jobs: Option<usize>,
    pub writer: Option<Target>,
}

pub struct Setup {
    pub draft: Prepared,
    pub writer: Option<Target>,
    pub max_calls: usize,
    pub notes: Vec<String>,
    pub(super) seed: u64,
    pub(super) jobs: usize,
    /// With the messages as they are sent, and no cases.
    pub(super) spec: Spec,
    pub(super) schema: Schema,
    pub(super) dialects: Vec<Dialect>,
    pub(super) cases: Arc<[Arc<Case>]>,
    /// Indexes of cases. Nothing but the confirmation looks at those that are held out.
    pub(super) searched: Vec<usize>,
    pub(super) held_out: Vec<usize>,
    /// Of the searched cases whose label is a whole valid answer, and so can be an example.
    pub(super) answers: BTreeMap<usize, Value>,
    pub(super) places: Places,
    pub(super) labels: Labels,
}

impl Setup {
    pub fn new(
        mut spec: Spec,
        draft: Prepared,
        cases: Arc<[Arc<Case>]>,
        options: Options,
    ) -> Result<Self, NotReady> {
        let schema = draft
            .template
            .own_schema()
            .ok_or(NotReady::NoSchema)?
            .clone();
        let notes = Suite::new(
            vec![draft.clone()],
            cases.clone(),
            evaluate::Options::default(),
        )?
        .notes;
        spec.lab
            .request
            .messages
            .clone_from(&draft.template.request.messages);
        (spec.prompt, spec.lab.cases) = (None, Vec::new());

        // In the order of their hashes, so that the same cases are held out whatever the seed, and when it is tuned again.
        let is_example = template::is_example_in(&draft.template.request.messages);
        let usable = Case::identities(&cases).into_iter().zip(0..).filter(
            |(identity, index): &(String, usize)| {
                !identity.contains(' ')
                    && !cases[*index].expect.is_empty()
                    && !is_example(&cases[*index])
            },
        );
        let mut held_out: Vec<usize> = usable.collect::<BTreeMap<_, _>>().into_values().collect();
        drop(is_example);
        if held_out.len() < LEAST_CASES {
            return Err(NotReady::TooFewLabels {
                least: LEAST_CASES,
                found: held_out.len(),
            });
        }
        let size = |index: &usize| {
            cases[*index].text().len() + Value::from(cases[*index].expect.clone()).to_string().len()
        };
        let usual = USUAL_BYTES * held_out.len() / held_out.iter().map(size).sum::<usize>();
        let max_calls = options
            .max_calls
            .unwrap_or(usual.clamp(5 * LEAST_CALLS, MOST_USUAL_CALLS));
        if max_calls < LEAST_CALLS {
            return Err(NotReady::TooFewCalls(LEAST_CALLS));
        }
        let third = (held_out.len() / 3).min(MOST_HELD_OUT);
        let mut searched = held_out.split_off(third);
        held_out.truncate(max_calls / 6);
        searched.truncate(MOST_SEARCHED);

        let expectations = Expectations::new(&cases, &schema, &draft.matching)?;
        let order = Shape::new(&schema).top_fields();
        let mut answers: BTreeMap<usize, Value> = searched
            .iter()
            .filter_map(|index| Some((*index, expectations.answer_of(&cases[*index], &order)?)))
            .collect();
        let labels = Labels::of(
            &schema,
            answers
                .iter()
                .map(|(index, answer)| (cases[*index].text().into_owned(), answer)),
        );
        answers.retain(|index, answer| cases[*index].earlier.is_empty() && schema.accepts(answer));

        let mut dialects = if spec.lab.dialects.is_empty() {
            Dialect::USUAL.to_vec()
        } else {
            spec.lab.dialects.clone()
        };
        dialects.extend(
            draft
                .target
                .route
                .dialect
                .filter(|dialect| !dialects.contains(dialect)),
        );
        let mut setup = Self {
            jobs: options.jobs.unwrap_or(evaluate::usual_jobs(
                [draft.target.route.backend].into_iter(),
            )),
            places: Places::of(schema.value()),
            writer: options.writer,
            seed: options.seed,
            draft,
            max_calls,
            notes,
            spec,
            schema,
            dialects,
            cases,
            searched,
            held_out,
            answers,
            labels,
        };
        if setup.answers.is_empty() {
            setup.notes.push(
                "No label is a whole valid answer, so no case can be shown as an example.".into(),
            );
        }
        Ok(setup)
    }

    pub(super) fn is_local(&self) -> bool {
        self.draft.target.route.backend == Backend::Local
    }

    /// As if every call had the longest input behind the most that the search may add.
    pub fn most_cost(&self) -> Result<Money, NotReady> {
        let longest = self
            .cases
            .iter()
            .max_by_key(|case| case.text().len())
            .cloned()
            .unwrap_or_default();
        let padded = Arc::new(Case {
            input: longest.input.clone() + &"1".repeat(MOST_EXAMPLE_BYTES + MOST_OTHER_BYTES),
            ..Case::clone(&longest)
        });
        let call = self.draft.with_case(&padded);
        let of_writer = self
            .writer
            .as_ref()
            .map(|writer| most_cost(writer, &call))
            .transpose()?
            .unwrap_or_default();
        Ok(most_cost(&self.draft.target, &call)?.times(self.max_calls)
            + of_writer.times(MOST_WRITER_CALLS))
    }
}
