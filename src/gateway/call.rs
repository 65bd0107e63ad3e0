//! The call itself, on whichever of the three back ends, under the time budget and the cancel button.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::{Gateway, OnProgress, Plan, Progress};
use crate::engine::{self, Job, Session};
use crate::provider::keys::Credentials;

use crate::provider::rehearsal::RehearsalCall;
use crate::provider::target::{SetupError, Target};
use crate::provider::transport::{ConnectClock, Post};
use crate::provider::{OnText, Received};
use crate::run::{Backend, Cause, Compile, Failure, Run, TracedToken, duration, millis};
use crate::store::lock;
use crate::wire::{BadRequest, FinishReason, Param, Usage, Wire};

/// After the process was suspended, how long a reply that is already here gets to be read.
const WAKING_GRACE: Duration = Duration::from_secs(1);

/// A back end that is ready to be called at once.
pub enum Ready<'a> {
    Http(Wire, &'a Credentials),
    Rehearsal,
    Local(Box<(Session, Job)>),
}

pub struct Limits<'a> {
    pub budget: Duration,
    /// When the hold expires.
    pub deadline: Timestamp,
    pub cancel: &'a CancellationToken,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ended {
    Replied,
    Failed,
    Cancelled,
}

impl Gateway {
    pub(super) async fn get_ready<'a>(
        &self,
        target: &'a Target,
        plan: &mut Plan,
        on_progress: OnProgress<'_>,
    ) -> Result<Result<Ready<'a>, BadRequest>, SetupError> {
        match target.route.backend {
            Backend::Rehearsal => return Ok(Ok(Ready::Rehearsal)),
            Backend::Http(wire) => {
                self.transport.warm_up(&plan.upstream.url);
                return Ok(Ok(Ready::Http(wire, target.credentials().await?)));
            }
            Backend::Local => {}
        }
        let job = plan
            .job
            .take()
            .expect("a plan for the local model has a job");
        let session = self
            .engine
            .acquire(&target.route.model, &|stage| {
                on_progress(Progress::Preparing(stage))
            })
            .await?;
        let counts = match session.count(&job) {
            Ok(counts) => counts,
            Err(error) => {
                let why = format!(
                    "cannot be given to this model: {}",
                    error.to_string().trim_end_matches('.')
                );
                return Ok(Err(BadRequest::new(
                    plan.request.param(Param::Messages),
                    why,
                )));
            }
        };
        (plan.quote.input, plan.quote.schema) = (counts.input, counts.schema);
        plan.quote.input_ceiling = plan.quote.input_ceiling.max(counts.input);
        Ok(Ok(Ready::Local(Box::new((session, job)))))
    }

    /// Fills in the run's reply, failure and times.
    pub(super) async fn call(
        &self,
        ready: Ready<'_>,
        target: &Target,
        plan: &Plan,
        limits: Limits<'_>,
        run: &mut Run,
        on_progress: OnProgress<'_>,
    ) -> Ended {
        let mut received = Received::default();
        let connect_clock = ConnectClock::default();
        let on_text = &|text: &str| on_progress(Progress::Text(text));
        let request = &plan.request;
        let waited = match &ready {
            Ready::Local(local) => local.0.waited.clone(),
            _ => engine::Waited::default(),
        };
        let started = Instant::now();
        let calling = async {
            match ready {
                Ready::Http(wire, credentials) => {
                    let (url, body) = (&plan.upstream.url, &plan.upstream.body);
                    let connect_clock = connect_clock.clone();
                    let post = Post {
                        wire,
                        url,
                        body,
                        stream: request.stream,
                        credentials,
                        connect_clock,
                    };
                    self.transport
                        .post(post, &mut received, on_text)
                        .await
                        .map(|()| Compile::None)
                }
                Ready::Rehearsal => {
                    let (compile_time, input_tokens) = (target.compile_time, plan.quote.input);
                    self.rehearsal
                        .call(
                            RehearsalCall {
                                request,
                                compile_time,
                                input_tokens,
                            },
                            &mut received,
                            on_text,
                        )
                        .await
                }
                Ready::Local(local) => {
                    generate(local.0, local.1, &mut received, &mut run.trace, on_text).await
                }
            }
        };
        let out_of_time = async {
            while let Some(left) = (limits.budget + waited.so_far()).checked_sub(started.elapsed())
            {
                tokio::time::sleep(left).await;
            }
            if Timestamp::now() > limits.deadline {
                tokio::time::sleep(WAKING_GRACE).await;
            }
        };
        let outcome = tokio::select! {
            biased;
            outcome = calling => Some(outcome),
            () = limits.cancel.cancelled() => None,
            () = out_of_time => {
                let message = format!("No complete reply came within the time budget of {}.", duration(millis(limits.budget)));
                Some(Err(Failure::new(Cause::Timeout, message)))
            }
        };
        run.timing.call_ms = Some(millis(started.elapsed()));
        run.timing.connect_ms = millis(connect_clock.elapsed());
        run.timing.first_token_ms = received.first_token.map(|at| millis(at - started));
        run.notes.extend(received.note.map(str::to_owned));
        run.reply = received.reply;
        run.raw_reply = received.raw;
        match outcome {
            None => Ended::Cancelled,
            Some(Ok(compile)) => {
                run.timing.compile = compile;
                Ended::Replied
            }
            Some(Err(failure)) => {
                run.failure = Some(failure);
                Ended::Failed
            }
        }
    }
}

async fn generate(
    session: Session,
    job: Job,
    received: &mut Received,
    trace: &mut Vec<TracedToken>,
    on_text: OnText<'_>,
) -> Result<Compile, Failure> {
    // Written to as the text comes, so that a timeout or a cancel keeps what there is.
    let received = Mutex::new(received);
    let on_piece = |piece: &str| {
        let mut received = lock(&received);
        received.first_token.get_or_insert_with(Instant::now);
        received.reply.add_text(piece);
        on_text(piece);
    };
    let generated = session.generate(job, &on_piece).await.map_err(|error| {
        let cause = if matches!(error, engine::Error::Grammar(_)) {
            Cause::SchemaRejected
        } else {
            Cause::Other
        };
        Failure::new(cause, error.to_string())
    })?;
    let mut received = lock(&received);
    received.raw.clone_from(&generated.text);
    let reply = &mut received.reply;
    reply.clear_parts();
    reply.add_text(&generated.text);
    reply.finish_reason = Some(if generated.hit_limit {
        FinishReason::Length
    } else {
        FinishReason::Stop
    });
    reply.stop_reason = Some(
        if generated.hit_limit {
            "max_tokens"
        } else {
            "end_turn"
        }
        .into(),
    );
    reply.usage = Some(Usage {
        input: generated.input_tokens,
        output: generated.output_tokens,
        ..Usage::default()
    });
    trace.extend(generated.trace.into_iter().map(|it| TracedToken {
        text: it.text,
        forced: it.forced,
        blocked: it.blocked,
    }));
    Ok(generated
        .compile
        .map_or(Compile::None, |took| Compile::Measured {
            ms: millis(took),
            cached: generated.grammar_cached,
        }))
}
