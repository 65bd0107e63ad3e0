//! Asks for a variant's answers to some cases, and never for the same request twice.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use indexmap::IndexMap;
use serde_json::json;

use super::progress::Tuning;
use super::setup::Setup;
use super::variant::Variant;
use crate::lab::evaluate::examples::on_one_line;
use crate::lab::prepare::{Job, Prepared, prepare_on};
use crate::lab::{Live, Runner, Stop};
use crate::run::{Case, Cause, Money, Run, Verdict};
use crate::schema::lint::{self, Finding};
use crate::schema::{sha256, tokens};
use crate::score::{Expectations, Tally};

/// A variant that can be sent.
pub struct Candidate {
    pub variant: Variant,
    pub prepared: Prepared,
    expectations: Expectations,
    /// Equal for those that make the same requests.
    pub key: String,
}

pub struct Answered {
    pub answer: String,
    pub fields: IndexMap<String, Tally>,
    pub tally: Tally,
    pub tokens: u64,
    pub charged: Money,
    pub ms: f64,
}

pub enum Trouble {
    /// The route will not take this candidate's request.
    Refused(String),
    Stopped(Stop),
}

impl Candidate {
    /// `Err` says why it can never be chosen.
    pub fn new(setup: &Setup, variant: Variant) -> Result<Self, String> {
        let spec = variant.spec(setup);
        let schema = spec.schema.clone().unwrap_or(setup.schema.clone());
        if schema != setup.schema {
            let [old, new] = [&setup.schema, &schema]
                .map(|schema| lint::rejections(schema.value(), &setup.dialects));
            let count = |all: &[Finding], like: &Finding| {
                all.iter()
                    .filter(|other| other.code == like.code && other.dialects == like.dialects)
                    .count()
            };
            if let Some(added) = new
                .iter()
                .find(|finding| count(&new, finding) > count(&old, finding))
            {
                return Err(added.message.clone());
            } else if !setup
                .answers
                .keys()
                .all(|index| schema.accepts(&variant.example_answer(setup, *index)))
            {
                return Err("It would forbid an answer that a case expects.".into());
            }
        }
        let mut prepared = prepare_on(setup.draft.target.clone(), &spec, Job::Cases)
            .map_err(|error| error.to_string())?;
        (prepared.template.time_budget, prepared.template.keep) =
            (setup.draft.template.time_budget, setup.draft.template.keep);
        let searched: Vec<Arc<Case>> = setup
            .searched
            .iter()
            .map(|index| setup.cases[*index].clone())
            .collect();
        Ok(Self {
            expectations: Expectations::new(&searched, &schema, &spec.lab.matching)
                .map_err(|error| error.to_string())?,
            key: sha256(&json!([schema.compact(), spec.lab.request.messages]).to_string()),
            variant,
            prepared,
        })
    }
}

pub struct Trials<'a> {
    runner: &'a Runner,
    setup: &'a Setup,
    live: &'a Live<Tuning>,
    /// By the candidate's key, and the case.
    known: RefCell<HashMap<(String, usize), Rc<Answered>>>,
}

impl<'a> Trials<'a> {
    pub fn new(runner: &'a Runner, setup: &'a Setup, live: &'a Live<Tuning>) -> Self {
        Self {
            runner,
            setup,
            live,
            known: RefCell::default(),
        }
    }

    pub fn answer(&self, candidate: &Candidate, case: usize) -> Option<Rc<Answered>> {
        self.known
            .borrow()
            .get(&(candidate.key.clone(), case))
            .cloned()
    }

    pub fn lacking(&self, candidate: &Candidate, cases: &[usize]) -> Vec<usize> {
        cases
            .iter()
            .copied()
            .filter(|case| self.answer(candidate, *case).is_none())
            .collect()
    }

    /// A case whose call gets no answer stays unknown, and so counts for nobody. When most get none, the route is down.
    pub async fn run(&self, candidate: &Candidate, cases: &[usize]) -> Result<(), Trouble> {
        let wanted = self.lacking(candidate, cases);
        let calls = stream::iter(&wanted)
            .map(async |case| self.ask(candidate, *case).await)
            .buffer_unordered(self.setup.jobs);
        // Each call runs to its end, or its hold would be left to expire.
        let outcomes: Vec<Result<Option<String>, Trouble>> = calls.collect().await;
        let failures: Vec<String> = outcomes
            .into_iter()
            .filter_map(Result::transpose)
            .collect::<Result<_, _>>()?;
        match failures.last() {
            Some(why) if failures.len() >= 3 && failures.len() * 2 > wanted.len() => {
                Err(Trouble::Stopped(Stop::RouteFails(format!(
                    "{} keeps failing. {why}",
                    self.setup.draft.target.route.label()
                ))))
            }
            _ => Ok(()),
        }
    }

    /// Gives why there was no answer, if there was none.
    async fn ask(&self, candidate: &Candidate, index: usize) -> Result<Option<String>, Trouble> {
        let case = &self.setup.cases[index];
        let mut call = candidate.prepared.with_case(case);
        call.keep = false;
        if self.setup.is_local() && self.setup.answers.contains_key(&index) {
            // A small model that starts to repeat itself would go on to the limit, and fail all the same.
            let enough = 3 * tokens::estimate(&on_one_line(
                &candidate.variant.example_answer(self.setup, index),
            )) as u32
                + 64;
            call.request.max_tokens = Some(
                call.request
                    .max_tokens
                    .map_or(enough, |limit| limit.min(enough)),
            );
        }
        let run = self
            .runner
            .send_patiently(&candidate.prepared.target, &call)
            .await
            .map_err(Trouble::Stopped)?
            .0
            .run;
        self.live.update(|tuning| tuning.calls += 1);
        if run.verdict() == Verdict::BadRequest || run.cause() == Some(Cause::SchemaRejected) {
            return Err(Trouble::Refused(run.judgement.explanation));
        } else if !run.verdict().is_answered() {
            return Ok(Some(run.judgement.explanation));
        }
        self.known.borrow_mut().insert(
            (candidate.key.clone(), index),
            Rc::new(scored(candidate, case, &run)),
        );
        Ok(None)
    }
}

fn scored(candidate: &Candidate, case: &Case, run: &Run) -> Answered {
    let (mut fields, mut tally) = (IndexMap::<String, Tally>::new(), Tally::default());
    for value in candidate.expectations.score(case, &run.attempt(0)).values {
        fields.entry(value.field).or_default().add(value.mark);
        tally.add(value.mark);
    }
    Answered {
        answer: run.answer().to_owned(),
        fields,
        tally,
        tokens: run
            .reply
            .usage
            .as_ref()
            .map_or(0, |usage| usage.input + usage.output),
        charged: run.cost.charged,
        ms: run.timing.total_ms,
    }
}
