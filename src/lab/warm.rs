//! Warming a schema up: one first call, retried while it times out, then warm calls in sequence.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::probes::{trivial_schema, with_schema};
use super::{Live, NotReady, Runner, Stop, most_cost};
use crate::gateway::Call;
use crate::provider::target::Target;
use crate::run::{
    Cause, Compile, Money, Route, Run, SchemaUsage, Verdict, duration, local_time, median, millis,
    percentile,
};
use crate::schema::lint::{self};
use crate::schema::outline::Outline;
use crate::schema::view::SchemaView;
use crate::schema::{Schema, pointer};

pub const DEFAULT_REPEAT: usize = 5;

const MAX_FIRST_ATTEMPTS: usize = 20;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub struct Options {
    pub repeat: usize,
    /// How long to keep trying the first call. By default three time budgets, and at least 30 s.
    pub deadline: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// An attempt at the first answer that failed.
    Failed,
    First,
    Warm,
    /// A trivial schema, to tell a bad schema from a bad model.
    Control,
}

impl Step {
    pub fn label(self) -> &'static str {
        match self {
            Self::Failed => "failed attempt",
            Self::First => "first use",
            Self::Warm => "warm",
            Self::Control => "control",
        }
    }
}

#[derive(Clone)]
pub struct Diagnosis {
    pub cause: Option<Cause>,
    /// The provider named no cause; this one follows from the evidence in `explanation`.
    pub inferred: bool,
    pub explanation: String,
}

#[derive(Clone)]
pub struct WarmUp {
    pub name: String,
    pub route: Route,
    pub schema: Option<Schema>,
    pub calls: Vec<(Step, Run)>,
    pub timeouts: usize,
    pub compile: Compile,
    /// This computer had sent the schema here before, so the first call was no first use.
    pub was_sent_before: bool,
    /// Why the first call failed, the last time that it did.
    pub diagnosis: Option<Diagnosis>,
    pub notes: Vec<String>,
    pub status: String,
    pub stop: Option<Stop>,
}

impl WarmUp {
    pub fn new(target: &Target, call: &Call) -> Self {
        Self {
            name: call.name.clone(),
            route: target.route.clone(),
            schema: call.sent_schema().cloned(),
            calls: Vec::new(),
            timeouts: 0,
            compile: Compile::None,
            was_sent_before: false,
            diagnosis: None,
            notes: call.notes.clone(),
            status: String::new(),
            stop: None,
        }
    }

    pub fn runs(&self, step: Step) -> impl Iterator<Item = &Run> {
        self.calls
            .iter()
            .filter(move |call| call.0 == step)
            .map(|call| &call.1)
    }

    pub fn is_warmed(&self) -> bool {
        self.runs(Step::First).next().is_some()
    }

    /// Whether the warm calls were all made too.
    pub fn is_complete(&self) -> bool {
        self.is_warmed() && self.stop.is_none()
    }

    /// The wait for the first answer; after timeouts, counted from the first attempt.
    pub fn first_use_ms(&self) -> Option<f64> {
        let first = self.runs(Step::First).next()?;
        let began = match self.calls.first() {
            Some((_, attempt)) if self.timeouts > 0 => attempt.started,
            _ => first.started,
        };
        Some(first.started.duration_since(began).as_secs_f64() * 1000.0 + first.timing.wait_ms()?)
    }

    fn warm_waits(&self) -> Vec<f64> {
        self.runs(Step::Warm)
            .filter(|run| !run.timing.late)
            .filter_map(|run| run.timing.wait_ms())
            .collect()
    }

    pub fn steady_ms(&self) -> Option<f64> {
        median(&self.warm_waits())
    }

    /// The shortest and longest warm wait.
    pub fn spread_ms(&self) -> Option<(f64, f64)> {
        let waits = self.warm_waits();
        percentile(&waits, 0.0).zip(percentile(&waits, 1.0))
    }

    pub fn possibly_billed(&self) -> Money {
        self.calls
            .iter()
            .map(|call| call.1.cost.possibly_billed)
            .sum()
    }

    pub fn cost(&self) -> Money {
        self.calls.iter().map(|call| call.1.cost.charged).sum()
    }
}

/// The most that a warm-up can cost: every attempt, the control call and the warm calls at their holds.
pub fn most_cost_of(target: &Target, call: &Call, options: Options) -> Result<Money, NotReady> {
    Ok(most_cost(target, call)?.times(MAX_FIRST_ATTEMPTS + 1 + options.repeat))
}

const COLD_NOTE: &str = "Sent an equivalent schema with a different structure (one part moved behind a $ref \
    with a new name), so that no cache knows it. Your own schema is not warmed by this.";

/// The call with an equivalent schema that no provider has seen.
pub fn cold_variant(call: &Call) -> Call {
    let Some(mut schema) = call
        .sent_schema()
        .map(|schema| schema.value().clone())
        .filter(Value::is_object)
    else {
        return call.clone();
    };
    let outline = Outline::new(&schema);
    let targets: Vec<&str> = outline
        .places
        .iter()
        .filter_map(|place| Some(outline.places[place.target?].pointer.as_str()))
        .collect();
    let movable = outline
        .children(0, "properties")
        .map(|index| &outline.places[index])
        .find(|place| {
            !place.schema.has("$ref")
                && !targets
                    .iter()
                    .any(|target| pointer::is_within(target, &place.pointer))
        });
    let at = movable.map(|place| place.pointer.clone());
    let name = format!("cold_{:08x}", fastrand::u32(..));
    let section = if schema.has("definitions") {
        "definitions"
    } else {
        "$defs"
    };
    let reference = json!({"$ref": format!("#/{section}/{name}")});
    let moved = at.and_then(|at| Some(std::mem::replace(schema.pointer_mut(&at)?, reference)));
    if schema[section].is_null() || schema[section].is_object() {
        schema[section][name] = moved.unwrap_or(json!({"type": "boolean"}));
    }
    let mut cold = with_schema(call, schema);
    cold.notes.push(COLD_NOTE.into());
    cold
}

pub async fn run(
    runner: &Runner,
    target: &Target,
    call: &Call,
    options: Options,
    live: &Live<WarmUp>,
) {
    let stop = measure(runner, target, call, options, live).await.err();
    live.update(|warm_up| {
        warm_up.status = match (&stop, &warm_up.diagnosis) {
            (Some(stop), _) if warm_up.is_warmed() => {
                format!("Partial: the first call was answered, but not every warm one. {stop}")
            }
            (Some(stop), _) => format!("Not warmed. {stop}"),
            _ if warm_up.is_warmed() => "Warm.".into(),
            (
                _,
                Some(Diagnosis {
                    cause: Some(Cause::Timeout),
                    ..
                }),
            ) => "Not warm by the deadline.".into(),
            _ => "Not warmed.".into(),
        };
        warm_up.stop = stop;
    });
}

async fn measure(
    runner: &Runner,
    target: &Target,
    call: &Call,
    options: Options,
    live: &Live<WarmUp>,
) -> Result<(), Stop> {
    let earlier = call
        .sent_schema()
        .and_then(|schema| runner.gateway.history.usage(&target.route, schema).ok()?);
    if let Some(earlier) =
        earlier.filter(|earlier| earlier.is_answered() && !target.route.backend.is_in_process())
    {
        let note = format!(
            "This computer first sent this schema here at {}, so it was probably warm already.",
            local_time(earlier.first_sent)
        );
        live.update(|warm_up| {
            warm_up.was_sent_before = true;
            warm_up.notes.push(note);
        });
    }
    let mut uses = None;
    if !first_answer(runner, target, call, options, live, &mut uses).await? {
        return Ok(());
    }
    for number in 1..=options.repeat {
        live.update(|warm_up| {
            warm_up.status = format!("Warm call {number} of {}…", options.repeat)
        });
        let run = runner.send_patiently(target, call).await?.0.run;
        if run.status() != 200 {
            let judgement = &run.judgement;
            return Err(Stop::RouteFails(format!(
                "warm call {number} failed. {} {}",
                judgement.explanation, judgement.next_step
            )));
        }
        note(live, &mut uses, Step::Warm, run);
    }
    Ok(())
}

fn note(live: &Live<WarmUp>, uses: &mut Option<SchemaUsage>, step: Step, run: Run) {
    live.update(|warm_up| {
        let timed_out = warm_up
            .diagnosis
            .as_ref()
            .is_some_and(|diagnosis| diagnosis.cause == Some(Cause::Timeout));
        if step != Step::Failed || timed_out {
            let uses = uses.get_or_insert_with(|| SchemaUsage::starting(run.started));
            uses.record(&run, 0, usize::MAX);
            warm_up.timeouts += usize::from(step == Step::Failed);
            // A provider in this process knows its own compile time, unless that ran on between attempts.
            if !run.route.backend.is_in_process() || warm_up.timeouts > 0 {
                warm_up.compile = uses.estimate();
            } else if step == Step::First {
                warm_up.compile = run.timing.compile.clone();
            }
        }
        warm_up.calls.push((step, run));
    });
}

/// Tries until the schema gets an answer, and says whether it did.
async fn first_answer(
    runner: &Runner,
    target: &Target,
    call: &Call,
    options: Options,
    live: &Live<WarmUp>,
    uses: &mut Option<SchemaUsage>,
) -> Result<bool, Stop> {
    let deadline = options
        .deadline
        .unwrap_or((call.time_budget * 3).max(Duration::from_secs(30)));
    let (started, mut pause, mut control) = (Instant::now(), FIRST_PAUSE, None);
    for attempt in 1..=MAX_FIRST_ATTEMPTS {
        live.update(|warm_up| {
            warm_up.status = if attempt == 1 {
                "First call…".into()
            } else {
                format!("Attempt {attempt}…")
            }
        });
        // No attempt may run on past the deadline, but a deadline of zero only forbids a second one.
        let left = deadline.saturating_sub(started.elapsed());
        let time_budget = if deadline.is_zero() {
            call.time_budget
        } else {
            call.time_budget.min(left)
        };
        let run = runner
            .send(
                target,
                &Call {
                    time_budget,
                    ..call.clone()
                },
            )
            .await?
            .run;
        if run.status() == 200 {
            note(live, uses, Step::First, run);
            return Ok(true);
        }
        let mut new_control = None;
        let diagnosis = match &run.failure {
            Some(failure) if failure.is_bare() => {
                if control.is_none() {
                    live.update(|warm_up| {
                        warm_up.status = "The error names no cause. Trying a trivial schema…".into()
                    });
                    new_control = Some(
                        runner
                            .send(target, &with_schema(call, trivial_schema()))
                            .await?
                            .run,
                    );
                    control.clone_from(&new_control);
                }
                infer(&run, control.as_ref().unwrap_or(&run), call)
            }
            _ => {
                let explanation =
                    format!("{} {}", run.judgement.explanation, run.judgement.next_step);
                Diagnosis {
                    cause: run.cause(),
                    inferred: false,
                    explanation,
                }
            }
        };
        // With no finding to back it, an inferred rejection may have been a passing fault: try once more.
        let is_doubtful = diagnosis.cause == Some(Cause::SchemaRejected)
            && attempt == 1
            && suspect(call, &run).is_none();
        let is_passing = run
            .failure
            .as_ref()
            .is_some_and(|failure| failure.transient && (is_doubtful || !diagnosis.inferred));
        let try_again = diagnosis.cause == Some(Cause::Timeout) || is_passing;
        let wait = run
            .failure
            .as_ref()
            .and_then(|failure| failure.retry_after_ms)
            .map_or(pause, Duration::from_millis);
        live.update(|warm_up| warm_up.diagnosis = Some(diagnosis));
        note(live, uses, Step::Failed, run);
        live.update(|warm_up| {
            warm_up
                .calls
                .extend(new_control.map(|run| (Step::Control, run)))
        });
        if !try_again || started.elapsed() + wait > deadline {
            break;
        }
        live.update(|warm_up| {
            warm_up.status = format!(
                "No answer yet; the hold was released. Trying again in {}…",
                duration(millis(wait))
            )
        });
        runner.pause(wait).await?;
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
    Ok(false)
}

/// Lint's first objection. Behind an unknown gateway it asks Bedrock's rules, the narrowest.
fn suspect(call: &Call, run: &Run) -> Option<String> {
    let dialect = run.route.dialect.unwrap_or(crate::schema::Dialect::Bedrock);
    let first = lint::rejections(call.sent_schema()?.value(), &[dialect])
        .into_iter()
        .next()?;
    Some(format!(
        "Lint for {} objects at {}: {}",
        dialect.label(),
        pointer::display(&first.pointer),
        first.message
    ))
}

/// The likely cause of a 502 that names none.
pub(super) fn infer(failed: &Run, control: &Run, call: &Call) -> Diagnosis {
    let (took, control_took) = (
        failed.timing.call_ms.unwrap_or(0.0),
        control.timing.call_ms.unwrap_or(0.0),
    );
    let control_passed = control.verdict() != Verdict::UpstreamError;
    let is_slow = if control_passed {
        took > (2.0 * control_took + 200.0).min(5000.0)
    } else {
        failed.failed_slowly()
    };
    let after = duration(took);
    let (cause, explanation) = if is_slow {
        (
            Cause::Timeout,
            format!(
                "It failed only after {after}, and refusals come at once. The schema is probably still compiling, not broken."
            ),
        )
    } else if control_passed || control.failed_slowly() || control.cause() == Some(Cause::Timeout) {
        let lint = suspect(call, failed)
            .unwrap_or("Lint sees nothing wrong; shrink can find the part at fault.".into());
        (
            Cause::SchemaRejected,
            format!("It failed after {after}, and a trivial schema was not refused. {lint}"),
        )
    } else {
        (
            Cause::ModelUnsupported,
            format!(
                "It failed after {after}, and so did a trivial schema. The model probably has no structured output, or the gateway is down."
            ),
        )
    };
    Diagnosis {
        cause: Some(cause),
        inferred: true,
        explanation,
    }
}
