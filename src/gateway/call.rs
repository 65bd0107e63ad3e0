//! The call itself, on whichever of the three back ends, under the time budget and the cancel button.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::{Gateway, OnProgress, Plan, Progress};
use crate::provider::keys::{Credentials, HIDDEN};
use crate::provider::local::{self, Job, Session};
use crate::provider::protocol::{self, Protocol};
use crate::provider::rehearsal::Performance;
use crate::provider::target::{SetupError, Target};
use crate::provider::transport::{ConnectClock, Post};
use crate::provider::{OnText, Received};
use crate::run::{Cause, Compile, Failure, Run, TracedToken, Wire, duration, millis};
use crate::store::lock;
use crate::wire::{BadRequest, FinishReason, Param, Usage};

/// After the process was suspended, how long a reply that is already here gets to be read.
const WAKING_GRACE: Duration = Duration::from_secs(1);

/// A back end that is ready to be called at once.
pub enum Ready<'a> {
    Http(&'static dyn Protocol, &'a Credentials),
    Rehearsal(&'static dyn Protocol),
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
    pub(super) async fn prepare<'a>(
        &self,
        target: &'a Target,
        plan: &mut Plan,
        on_progress: OnProgress<'_>,
    ) -> Result<Result<Ready<'a>, BadRequest>, SetupError> {
        Ok(Ok(
            match (protocol::of(target.route.wire), plan.job.take()) {
                (Some(protocol), _) if target.route.wire == Wire::Rehearsal => {
                    Ready::Rehearsal(protocol)
                }
                (Some(protocol), _) => {
                    // Builds the client now; if that fails, the call reports it.
                    let _ = self.transport.client(&plan.upstream.url);
                    Ready::Http(protocol, target.credentials().await?)
                }
                (None, job) => {
                    let job = job.expect("a plan with no protocol has a job");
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
                    Ready::Local(Box::new((session, job)))
                }
            },
        ))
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
        let credentials = if let Ready::Http(_, credentials) = &ready {
            Some(*credentials)
        } else {
            None
        };
        let mut received = Received::default();
        let connect_clock = ConnectClock::default();
        let on_text = &|text: &str| on_progress(Progress::Text(text));
        let request = &plan.request;
        let started = Instant::now();
        let calling = async {
            match ready {
                Ready::Http(protocol, credentials) => {
                    let (url, body) = (&plan.upstream.url, &plan.upstream.body);
                    let connect_clock = connect_clock.clone();
                    let post = Post {
                        wire: target.route.wire,
                        protocol,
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
                Ready::Rehearsal(protocol) => {
                    let (compile_time, input_tokens) = (target.compile_time, plan.quote.input);
                    self.rehearsal
                        .call(
                            Performance {
                                request,
                                protocol,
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
            tokio::time::sleep(limits.budget).await;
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
        (run.reply, run.raw_reply) = (received.reply, received.raw);
        let ended = match outcome {
            None => Ended::Cancelled,
            Some(Ok(compile)) => {
                run.timing.compile = compile;
                Ended::Replied
            }
            Some(Err(failure)) => {
                run.failure = Some(failure);
                Ended::Failed
            }
        };
        if let Some(credentials) = credentials {
            hide_secrets(run, credentials);
        }
        ended
    }
}

/// A key that was echoed in pieces, or escaped, shows only once the reply is put together.
fn hide_secrets(run: &mut Run, credentials: &Credentials) {
    let reply = &mut run.reply;
    let arguments = reply.tool_calls.iter_mut().map(|call| &mut call.arguments);
    let message = run.failure.iter_mut().map(|failure| &mut failure.message);
    for text in [&mut reply.text]
        .into_iter()
        .chain(&mut reply.refusal)
        .chain(arguments)
        .chain(message)
    {
        let hidden = credentials.hide(text);
        if hidden != *text {
            *text = hidden;
            run.raw_reply = "The raw reply is not kept, because it repeats the key.".into();
        }
    }
    if run.reply.answer().contains(HIDDEN) {
        run.notes.push(
            "The answer repeated the key, which was hidden before the answer was judged.".into(),
        );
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
        received.reply.text.push_str(piece);
        on_text(piece);
    };
    let generated = session.generate(job, &on_piece).await.map_err(|error| {
        let cause = if matches!(error, local::Error::Grammar(_)) {
            Cause::SchemaRejected
        } else {
            Cause::Other
        };
        Failure::new(cause, error.to_string())
    })?;
    let mut received = lock(&received);
    received.raw.clone_from(&generated.text);
    let reply = &mut received.reply;
    reply.text = generated.text;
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
