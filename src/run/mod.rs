//! Plain shared data: where a call goes, what it cost, how it ended. No I/O.

mod batch;
mod case;
mod compile;
mod evaluation;
mod money;
mod route;
mod statistics;
pub mod template;
mod verdict;

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::schema::Schema;
use crate::schema::fix::Change;
use crate::schema::validate::Violation;
use crate::wire::{self, FinishReason, Reply, Request, Usage};
pub use batch::{Batch, BatchKind};
pub use case::{Case, EVERY_FIELD, Expected, Matching, Matchings, Miss, Rule};
pub use compile::{Compile, Sample, SchemaUsage, duration};
pub use evaluation::{Attempt, Conditions, Evaluation, EvaluationId};
pub use money::{LongContext, Money, MoneyError, Price, Purse};
pub use route::{Backend, Route};
pub use statistics::{median, percentile, t_quantile};
pub use verdict::{Blamed, Cause, Failure, Judgement, Outcome, RuleResult, Verdict};

/// A refusal comes at once. A failure that took this long was waiting for something.
const SLOW_FAILURE_MS: f64 = 900.0;

/// Everything known about one call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub id: String,
    pub started: Timestamp,
    /// The schema's name.
    pub name: String,
    /// The schema's file, which tells it from others of that name. History stores it apart.
    #[serde(skip)]
    pub file: Option<PathBuf>,
    pub route: Route,
    /// The user's own schema, which the answer was checked against. History stores it apart.
    #[serde(skip)]
    pub schema: Option<Schema>,
    /// The OpenAI body as the user wrote it, as compact JSON.
    pub request: String,
    /// The last user message.
    pub input: String,
    /// The text of the messages, with what the input put there taken out. History stores it apart, for searching.
    #[serde(skip)]
    pub prompt: Vec<String>,
    /// What the input put into the messages. History stores a long text once, however many runs have it.
    #[serde(skip)]
    pub input_texts: Vec<String>,
    /// The rules that the answer was held to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<Rule>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_budget_seconds: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batch: Option<Batch>,
    pub upstream: Option<Upstream>,
    /// What the gateway added, left out or changed.
    pub notes: Vec<String>,
    /// The reply, or as much of it as arrived.
    pub reply: Reply,
    /// The provider's own bytes.
    pub raw_reply: String,
    pub failure: Option<Failure>,
    /// The field that a 400 names.
    pub param: Option<String>,
    pub judgement: Judgement,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<Expected>,
    pub adaptation: Option<Adaptation>,
    pub cost: Cost,
    pub timing: Timing,
    /// How the local model came by each token. Not kept in history.
    #[serde(skip)]
    pub trace: Vec<TracedToken>,
}

/// The request as the provider gets it, keys hidden.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Upstream {
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Adaptation {
    pub changes: Vec<Change>,
    /// The answer mapped back to the user's schema.
    pub restored: Option<String>,
    /// How the answer as it came fares against the user's schema.
    pub raw_violations: Vec<Violation>,
}

#[derive(Clone, Debug)]
pub struct TracedToken {
    pub text: String,
    pub forced: bool,
    /// The likeliest tokens that the grammar blocked, with their probabilities.
    pub blocked: Vec<(String, f32)>,
}

/// Where a figure comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Measured,
    Reported,
    #[default]
    Estimated,
    Simulated,
}

impl Basis {
    pub fn id(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cost {
    pub held: Money,
    pub charged: Money,
    /// Not charged here, yet the provider may bill it.
    pub possibly_billed: Money,
    /// The tokens that were charged for.
    pub usage: Option<Usage>,
    pub basis: Basis,
    pub schema_tokens: Option<u64>,
}

impl Cost {
    /// What counts against a spending limit.
    pub fn exposure(&self) -> Money {
        self.charged + self.possibly_billed
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Timing {
    pub translate_ms: f64,
    pub hold_ms: f64,
    /// Opening a connection; part of `call_ms`.
    pub connect_ms: f64,
    pub first_token_ms: Option<f64>,
    /// From sending to the reply's end. `None` if nothing was sent.
    pub call_ms: Option<f64>,
    pub settle_ms: f64,
    pub judge_ms: f64,
    /// Translating and calling. Our own storage and judging are no part of it.
    pub total_ms: f64,
    pub compile: Compile,
    /// The schema had not been sent on this route from this computer, or its cache had lapsed.
    pub first_use: bool,
    /// The reply came after its hold expired, so these times say nothing about the provider.
    pub late: bool,
}

impl Timing {
    /// The wait for the first token (the whole reply, when not streamed), less connection set-up.
    pub fn wait_ms(&self) -> Option<f64> {
        self.first_token_ms
            .or(self.call_ms)
            .map(|wait| (wait - self.connect_ms).max(0.0))
    }
}

impl Run {
    pub fn verdict(&self) -> Verdict {
        self.judgement.verdict
    }

    pub fn cause(&self) -> Option<Cause> {
        self.failure.as_ref().map(|failure| failure.cause)
    }

    /// Whether it ended in a nameless server error after a wait, as when a gateway gives up on a compile.
    pub fn failed_slowly(&self) -> bool {
        self.failure.as_ref().is_some_and(Failure::is_bare)
            && self.timing.call_ms.is_some_and(|ms| ms >= SLOW_FAILURE_MS)
    }

    /// Whether it got the 502 that a company gateway gives for every cause.
    pub fn is_bare_502(&self) -> bool {
        self.failure
            .as_ref()
            .is_some_and(|failure| failure.is_bare() && failure.status == Some(502))
    }

    pub fn status(&self) -> u16 {
        self.verdict().status()
    }

    /// `None` unless the reply is whole.
    pub fn finish_reason(&self) -> Option<FinishReason> {
        if self.status() == 200 {
            self.reply.finish_reason
        } else {
            None
        }
    }

    /// The text that was judged: the answer, mapped back if the schema was adapted.
    pub fn answer(&self) -> &str {
        let restored = self
            .adaptation
            .as_ref()
            .and_then(|adaptation| adaptation.restored.as_deref());
        let answers = self.reply.answers();
        restored.unwrap_or(
            answers
                .get(self.judgement.answer_index)
                .unwrap_or(&answers[0])
                .text,
        )
    }

    /// As the call for the case at `case` of an evaluation.
    pub fn attempt(&self, case: usize) -> Attempt {
        let verdict = self.verdict();
        let problem = match self.judgement.problems().first() {
            _ if verdict == Verdict::Valid => String::new(),
            Some((pointer, message)) => format!("{pointer} {message}").trim_start().to_owned(),
            None => self.judgement.explanation.clone(),
        };
        let answers = if self.adaptation.is_some() {
            Vec::new()
        } else {
            self.reply.answers()
        };
        let others = answers
            .iter()
            .enumerate()
            .filter(|(index, _)| *index != self.judgement.answer_index);
        Attempt {
            case,
            verdict,
            cause: self.cause(),
            answer: self.answer().to_owned(),
            other_answers: others.map(|(_, other)| other.text.to_owned()).collect(),
            problem,
            total_ms: (verdict.is_answered() && !self.timing.late).then_some(self.timing.total_ms),
            charged: self.cost.charged,
            possibly_billed: self.cost.possibly_billed,
            retries: 0,
            run: None,
        }
    }

    pub fn outcome(&self) -> Outcome {
        let has_misses = self
            .expected
            .as_ref()
            .is_some_and(|expected| !expected.misses.is_empty());
        Outcome {
            verdict: self.verdict(),
            cause: self.cause(),
            missed: has_misses && self.verdict() == Verdict::Valid,
        }
    }

    pub fn headline(&self) -> String {
        let outcome = self.outcome();
        if outcome.is_pass() && self.adaptation.is_some() {
            return "Valid after adapting".into();
        }
        outcome.label().into()
    }

    pub fn parsed_request(&self) -> Option<Request> {
        Request::read(crate::schema::text::parse_value(&self.request).ok()?).ok()
    }

    /// The OpenAI reply or error body.
    pub fn body(&self) -> Value {
        match self.parsed_request() {
            Some(request) if self.status() == 200 => {
                self.reply
                    .body(&request, &self.id, self.started.as_second())
            }
            _ => wire::error_body(
                self.status(),
                &self.judgement.explanation,
                self.param.as_deref(),
            ),
        }
    }
}

/// A moment in this computer's time zone, to the second.
pub fn local_time(at: Timestamp) -> String {
    at.to_zoned_datetime(jiff::tz::TimeZone::system())
        .strftime("%Y-%m-%d %H:%M:%S")
        .to_string()
}

pub fn millis(duration: std::time::Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}
