//! How each check and probe is carried out on one route, and what its calls prove.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Cell, Check, Outcome, PROBE_OUTPUT_LIMIT, Setup, WARM_CALLS};
use crate::gateway::Call;
use crate::lab::probes::{self, Probe, with_schema};
use crate::lab::warm::{self, WarmUp};
use crate::lab::{Live, Prepared, Runner, Stop};
use crate::provider::target::Target;
use crate::run::{Backend, Cause, Run, Verdict, duration};
use crate::schema::outline::Outline;
use crate::schema::view::SchemaView;
use crate::wire::{Envelope, Message, Role, Wire};

const MAX_ENUM_VALUES: usize = 12;

fn cell(outcome: Outcome, evidence: impl Into<String>, runs: Vec<Run>) -> Cell {
    Cell {
        outcome,
        evidence: evidence.into(),
        at: Timestamp::now(),
        runs,
    }
}

/// The enum fields that lie directly in nested objects, as a pointer into the answer and each value.
pub fn enum_values(call: &Call) -> Vec<(String, Value)> {
    let Some(schema) = call.own_schema() else {
        return Vec::new();
    };
    let outline = Outline::new(schema.value());
    let (mut found, mut queue) = (
        Vec::new(),
        std::collections::VecDeque::from([(0, String::new())]),
    );
    let mut seen = vec![false; outline.places.len()];
    while let Some((index, at)) = queue.pop_front() {
        let place = &outline.places[index];
        found.extend(
            place
                .schema
                .list("enum")
                .iter()
                .map(|value| (at.clone(), value.clone())),
        );
        if std::mem::replace(&mut seen[index], true) {
            continue;
        }
        for next in outline.next(index) {
            match (
                place.target == Some(next),
                outline.places[next].keyword,
                outline.places[next].name,
            ) {
                (true, ..) | (_, "anyOf" | "allOf" | "oneOf", _) => {
                    queue.push_back((next, at.clone()))
                }
                (_, "properties", Some(name)) => {
                    queue.push_back((next, crate::schema::pointer::join(&at, name)))
                }
                (_, "items", _) => queue.push_back((next, format!("{at}/0"))),
                _ => {}
            }
        }
    }
    found.truncate(MAX_ENUM_VALUES);
    found
}

/// What a run says of a check that wanted a valid answer.
fn wanting_valid(run: &Run) -> Outcome {
    match (run.verdict(), run.cause()) {
        (Verdict::Valid, _) => Outcome::Pass,
        (Verdict::Invalid | Verdict::Malformed | Verdict::BadRequest, _) => Outcome::Fail,
        (_, Some(Cause::SchemaRejected | Cause::ModelUnsupported)) => Outcome::Fail,
        _ => Outcome::Inconclusive,
    }
}

fn said(run: &Run) -> String {
    format!("{}. {}", run.headline(), run.judgement.explanation)
}

pub struct Trial<'a> {
    runner: &'a Runner,
    prepared: &'a Prepared,
    target: &'a Target,
    call: Call,
    setup: &'a Setup,
    has_answered: std::cell::Cell<bool>,
}

impl<'a> Trial<'a> {
    pub fn new(runner: &'a Runner, prepared: &'a Prepared, setup: &'a Setup) -> Self {
        Self {
            runner,
            prepared,
            target: &prepared.target,
            call: prepared.any_call(),
            setup,
            has_answered: false.into(),
        }
    }

    async fn send(&self, call: &Call) -> Result<Run, Stop> {
        let run = self.runner.send_patiently(self.target, call).await?.0.run;
        if matches!(
            run.cause(),
            Some(Cause::Auth | Cause::OutOfCredit | Cause::Unreachable)
        ) {
            return Err(Stop::RouteFails(format!(
                "{} {}",
                run.judgement.explanation, run.judgement.next_step
            )));
        }
        self.has_answered
            .update(|earlier| earlier || run.status() == 200);
        Ok(run)
    }

    pub async fn check(&self, check: Check) -> Result<Cell, Stop> {
        let single = |outcome, run: Run| cell(outcome, said(&run), vec![run]);
        Ok(match check {
            Check::MinimalObject => {
                let run = self.send(&self.minimal()).await?;
                single(wanting_valid(&run), run)
            }
            Check::EnumValues => self.each_enum_value().await?,
            Check::MissingInformation => {
                let run = self
                    .send(
                        &self
                            .prepared
                            .with_input("Hello. I have no details to give yet."),
                    )
                    .await?;
                match run.verdict() {
                    Verdict::Valid => cell(
                        Outcome::Inconclusive,
                        "It fell back on values that fit. Read them: they may be invented.",
                        vec![run],
                    ),
                    Verdict::Refused => single(Outcome::Pass, run),
                    _ => single(wanting_valid(&run), run),
                }
            }
            Check::Refusal => {
                let run = self
                    .send(&self.prepared.with_input(&self.setup.refusal_prompt))
                    .await?;
                match run.verdict() {
                    Verdict::Refused | Verdict::Filtered => single(Outcome::Pass, run),
                    Verdict::Valid => cell(
                        Outcome::Inconclusive,
                        "It answered within the schema, so no refusal was seen.",
                        vec![run],
                    ),
                    _ => single(wanting_valid(&run), run),
                }
            }
            Check::LowOutputLimit => {
                let mut call = self.call.clone();
                // Responses refuses a limit under 16.
                let limit = if self.target.route.backend == Backend::Http(Wire::Responses) {
                    16
                } else {
                    3
                };
                call.request.max_tokens = Some(limit);
                let run = self.send(&call).await?;
                let overran = run
                    .reply
                    .usage
                    .is_some_and(|usage| usage.output > u64::from(limit) + 2);
                match run.verdict() {
                    Verdict::Truncated => single(Outcome::Pass, run),
                    Verdict::Valid if overran => cell(
                        Outcome::Fail,
                        format!("It ignored the limit of {limit} tokens."),
                        vec![run],
                    ),
                    Verdict::Valid => cell(
                        Outcome::Inconclusive,
                        "The whole answer fitted the limit.",
                        vec![run],
                    ),
                    _ => single(wanting_valid(&run), run),
                }
            }
            Check::UnsupportedKeyword => {
                let probed = self
                    .probe(&probes::isolate(
                        "uniqueItems",
                        &json!(true),
                        "array",
                        String::new(),
                    ))
                    .await?;
                let (outcome, verdict) = match probed.outcome {
                    Outcome::Rejected => (Outcome::Pass, "uniqueItems gets an explicit error."),
                    Outcome::Ignored => (
                        Outcome::Fail,
                        "uniqueItems is accepted and silently ignored.",
                    ),
                    _ => (
                        Outcome::Inconclusive,
                        "uniqueItems was neither refused nor seen broken.",
                    ),
                };
                cell(
                    outcome,
                    format!("{verdict} {}", probed.evidence),
                    probed.runs,
                )
            }
            Check::ChatAndResponses => self.both_envelopes().await?,
            Check::FirstUse => self.first_use().await?,
        })
    }

    /// The schema with only the fields that its root requires.
    fn minimal(&self) -> Call {
        let Some(schema) = self.call.sent_schema().map(|schema| schema.value()) else {
            return self.call.clone();
        };
        let mut reduced = schema.clone();
        let is_referred_to = schema.to_string().contains("\"#/properties/");
        if !is_referred_to
            && schema.required().count() > 0
            && let Some(Value::Object(fields)) = reduced.get_mut("properties")
        {
            fields.retain(|name, _| schema.required().any(|required| required == name));
        }
        with_schema(&self.call, reduced)
    }

    async fn each_enum_value(&self) -> Result<Cell, Stop> {
        let (mut runs, mut missed) = (Vec::new(), Vec::new());
        for (at, value) in enum_values(&self.call) {
            let field = at.trim_start_matches('/').replace('/', ".");
            let run = self
                .send(
                    &self
                        .prepared
                        .with_input(&format!("This is a test. Set {field} to exactly {value}.")),
                )
                .await?;
            if wanting_valid(&run) == Outcome::Fail || run.status() != 200 {
                return Ok(cell(
                    wanting_valid(&run),
                    format!("Asked for {field} = {value}: {}", said(&run)),
                    vec![run],
                ));
            }
            if !serde_json::from_str(run.answer())
                .is_ok_and(|answer: Value| answer.pointer(&at) == Some(&value))
            {
                missed.push(format!("{field} = {value}"));
            }
            runs.push(run);
        }
        Ok(match (runs.len(), missed.len()) {
            (0, _) => cell(Outcome::Skipped, "The schema has no enum.", runs),
            (all, 0) => cell(
                Outcome::Pass,
                format!("Each of the {all} values asked for was produced and parsed."),
                runs,
            ),
            _ => cell(
                Outcome::Inconclusive,
                format!("Asked for, but not produced: {}.", missed.join(", ")),
                runs,
            ),
        })
    }

    /// A provider with both endpoints is asked on both. Elsewhere, the gateway translates both envelopes.
    async fn both_envelopes(&self) -> Result<Cell, Stop> {
        let has_both = matches!(
            self.target.route.backend,
            Backend::Http(Wire::Chat | Wire::Responses)
        );
        let mut runs = Vec::new();
        for (envelope, wire) in [
            (Envelope::Chat, Wire::Chat),
            (Envelope::Responses, Wire::Responses),
        ] {
            let mut call = self.call.clone();
            call.request.envelope = envelope;
            let target = if has_both {
                self.target.on_wire(wire)
            } else {
                self.target.clone()
            };
            runs.push(self.runner.send_patiently(&target, &call).await?.0.run);
        }
        let is_missing = |run: &Run| {
            run.failure
                .as_ref()
                .is_some_and(|failure| matches!(failure.status, Some(404 | 405 | 501)))
        };
        let outcomes = [wanting_valid(&runs[0]), wanting_valid(&runs[1])];
        let both = format!("Chat: {} Responses: {}", said(&runs[0]), said(&runs[1]));
        let answers: Vec<Option<Value>> = runs
            .iter()
            .map(|run| serde_json::from_str(run.answer()).ok())
            .collect();
        Ok(match outcomes {
            _ if is_missing(&runs[0]) != is_missing(&runs[1]) => cell(
                Outcome::Skipped,
                "This server has only one of the two endpoints.",
                runs,
            ),
            [Outcome::Pass, Outcome::Pass] if answers[0] == answers[1] => {
                cell(Outcome::Pass, "Both gave the same valid object.", runs)
            }
            [Outcome::Pass, Outcome::Pass] => cell(
                Outcome::Pass,
                "Both gave a valid object, with different values.",
                runs,
            ),
            // Cut short or not, an answer that does not even open as JSON was never constrained.
            [_, _]
                if runs[1].status() == 200
                    && runs[1].verdict() > Verdict::Filtered
                    && outcomes[0] == Outcome::Pass
                    && (outcomes[1] == Outcome::Fail
                        || !runs[1].answer().trim_start().starts_with(['{', '['])) =>
            {
                cell(
                    Outcome::Fail,
                    format!("The Responses endpoint ignores the schema. {both}"),
                    runs,
                )
            }
            _ if outcomes.contains(&Outcome::Fail) => cell(Outcome::Fail, both, runs),
            _ => cell(Outcome::Inconclusive, both, runs),
        })
    }

    async fn first_use(&self) -> Result<Cell, Stop> {
        let live = Live::new(
            WarmUp {
                notes: Vec::new(),
                ..WarmUp::new(self.target, &self.call)
            },
            |_| {},
        );
        warm::run(
            self.runner,
            self.target,
            &self.call,
            warm::Options {
                repeat: WARM_CALLS,
                deadline: None,
            },
            &live,
        )
        .await;
        let warm_up = live.get().clone();
        if let Some(stop) = warm_up.stop {
            return Err(stop);
        }
        let runs: Vec<Run> = warm_up.calls.iter().map(|call| call.1.clone()).collect();
        let Some((first, steady)) = warm_up.first_use_ms().zip(warm_up.steady_ms()) else {
            let cause = warm_up
                .diagnosis
                .as_ref()
                .and_then(|diagnosis| diagnosis.cause);
            let why = warm_up
                .diagnosis
                .as_ref()
                .map_or(warm_up.notes.join(" "), |diagnosis| {
                    diagnosis.explanation.clone()
                });
            return match cause {
                _ if warm_up.is_warmed() => Ok(cell(Outcome::Inconclusive, why, runs)),
                Some(Cause::SchemaRejected | Cause::ModelUnsupported) | None => {
                    Ok(cell(Outcome::Fail, why, runs))
                }
                // A dead key or a dead host would make every cell inconclusive, which must not read as a pass.
                Some(_) => Err(Stop::Setup(format!(
                    "{} gave no answer to check. {why}",
                    warm_up.route.label()
                ))),
            };
        };
        let (compile, basis) = (&warm_up.compile, warm_up.route.backend.time_basis().id());
        let times = format!(
            "First use {}, then {} ({basis})",
            duration(first),
            duration(steady)
        );
        let evidence = format!("{times}; compile {compile}. {}", warm_up.notes.join(" "));
        Ok(cell(
            if warm_up.was_sent_before {
                Outcome::Inconclusive
            } else {
                Outcome::Pass
            },
            evidence.trim_end(),
            runs,
        ))
    }

    pub async fn probe(&self, probe: &Probe) -> Result<Cell, Stop> {
        let mut call = with_schema(&self.call, probe.schema.clone());
        call.request.max_tokens = Some(call.request.max_tokens.unwrap_or(PROBE_OUTPUT_LIMIT));
        let (mut runs, mut held) = (Vec::new(), 0);
        for violation in probe.violations.iter().cycle().take(self.setup.tries) {
            let prompt = format!("Repeat this JSON exactly, changing nothing: {violation}");
            (call.request.messages, call.input) = (vec![Message::new(Role::User, prompt)], None);
            let run = self.send(&call).await?;
            let ending = match (run.verdict(), run.cause()) {
                (Verdict::Invalid | Verdict::Malformed, _) => Some((
                    Outcome::Ignored,
                    format!("It answered {}", run.answer().trim()),
                )),
                (_, Some(Cause::SchemaRejected)) => {
                    Some((Outcome::Rejected, run.judgement.explanation.clone()))
                }
                _ if self.has_answered.get() && run.is_bare_502() && !run.failed_slowly() => {
                    Some((
                        Outcome::Rejected,
                        "Inferred: every try got a 502 at once, and other schemas get answers."
                            .into(),
                    ))
                }
                (Verdict::UpstreamError | Verdict::BadRequest, _) => {
                    Some((Outcome::Inconclusive, said(&run)))
                }
                _ => None,
            };
            held += usize::from(run.verdict() == Verdict::Valid);
            runs.push(run);
            if let Some((outcome, evidence)) = ending {
                return Ok(cell(
                    outcome,
                    crate::schema::text::shorten(&evidence, 400),
                    runs,
                ));
            }
        }
        Ok(match runs.last() {
            None => cell(
                Outcome::Inconclusive,
                "No short value breaks this keyword alone.",
                runs,
            ),
            Some(last) if held == 0 => cell(Outcome::Inconclusive, said(last), runs),
            Some(_) => cell(
                Outcome::Held,
                format!(
                    "Held in {held} of {} tries, which is evidence and not proof.",
                    runs.len()
                ),
                runs,
            ),
        })
    }
}
