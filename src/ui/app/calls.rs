//! The Playground's single call.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Instant;

use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use super::controller::Controller;
use crate::engine::Presence;
use crate::gateway::{Gateway, LocalOptions, OnProgress, Progress};
use crate::lab::Job;
use crate::run::Run;
use crate::ui::state::document::DocumentId;
use crate::ui::state::event::{CallEvent, Event};
use crate::ui::state::input::InputSource;
use crate::ui::state::jobs::{Answered, Flight, NotSent, Sending, Stage};
use crate::ui::state::layout::{Pane, RunTab};
use crate::ui::state::snapshot::Snapshot;
use crate::ui::tone::Tone;

pub const OWN_FAULT: &str = "It ended in a fault of Schemalab's own.";

impl Controller {
    pub fn send(&mut self, id: DocumentId, sending: Sending) {
        let Some(document) = self.session.documents.get(id) else {
            return;
        };
        let obstacle = match document.source() {
            InputSource::Case(index) if document.input().trim().is_empty() => {
                Some(format!("Case {} has an empty input.", index + 1))
            }
            _ if sending == Sending::Unconstrained && document.choice().provider != "local" => {
                Some("Only the local model can run a prompt with its grammar taken away.".into())
            }
            _ => document.blocked(),
        };
        if let Some(why) = obstacle {
            return self.session.say(Tone::Warn, why);
        }
        let (snapshot, cancel) = (document.snapshot(), CancellationToken::new());
        let exchange = &mut self.session.jobs.entry(id).or_default().exchange;
        if exchange.flight.is_some() {
            return;
        }
        exchange.not_sent = None;
        exchange.flight = Some(Flight {
            basis: snapshot.clone(),
            sending,
            cancel: cancel.clone(),
            stage: Stage::Starting,
            text: String::new(),
        });
        self.session.layout.show(Pane::Response);

        let outbox = self.outbox.clone();
        self.spawn(async move |gateway| {
            let on_progress = |progress: Progress| {
                let event = match progress {
                    Progress::Preparing(stage) => CallEvent::Stage(Stage::Preparing(stage)),
                    Progress::Sent { held } => CallEvent::Stage(Stage::Sent {
                        at: Instant::now(),
                        held,
                    }),
                    Progress::Text(text) => CallEvent::Text(text.to_owned()),
                };
                outbox.send_live(Event::Call(id, event));
            };
            let ended = AssertUnwindSafe(call(&gateway, &snapshot, sending, &on_progress, &cancel))
                .catch_unwind()
                .await;
            Event::Call(
                id,
                CallEvent::Ended(ended.unwrap_or_else(|_| Err(NotSent::Refused(OWN_FAULT.into())))),
            )
        });
    }

    pub fn cancel_all(&self) {
        for jobs in self.session.jobs.values() {
            jobs.cancel();
        }
    }

    pub fn take_in_call(&mut self, id: DocumentId, event: CallEvent) {
        let session = &mut self.session;
        // So that the wallet shows the hold, and later the charge.
        if matches!(
            event,
            CallEvent::Stage(Stage::Sent { .. }) | CallEvent::Ended(_)
        ) {
            session.stored_revision += 1;
        }
        let Some(exchange) = session.jobs.get_mut(&id).map(|jobs| &mut jobs.exchange) else {
            return;
        };
        let Some(flight) = &mut exchange.flight else {
            return;
        };
        let ended = match event {
            CallEvent::Stage(stage) => return flight.stage = stage,
            CallEvent::Text(text) => return flight.text.push_str(&text),
            CallEvent::Ended(ended) => ended,
        };
        let (basis, sending) = (flight.basis.clone(), flight.sending);
        exchange.flight = None;
        match (ended, &mut exchange.answered) {
            (Err(not_sent), _) => exchange.not_sent = Some(not_sent),
            (Ok(run), Some(answered))
                if sending == Sending::Unconstrained && !answered.run.trace.is_empty() =>
            {
                answered.unconstrained = Some(run);
                session.layout.run_tab = RunTab::Tokens;
            }
            (Ok(run), answered) => {
                if !run.outcome().is_pass() {
                    session.layout.run_tab = RunTab::Answer;
                }
                self.sent_from.insert(run.id.clone(), id);
                *answered = Some(Answered {
                    run,
                    basis,
                    unconstrained: None,
                });
            }
        }
    }
}

async fn call(
    gateway: &Arc<Gateway>,
    snapshot: &Snapshot,
    sending: Sending,
    on_progress: OnProgress<'_>,
    cancel: &CancellationToken,
) -> Result<Arc<Run>, NotSent> {
    let prepared = snapshot
        .prepare(gateway, &snapshot.choice(), Job::Send)
        .await
        .map_err(NotSent::Refused)?;
    let mut call = snapshot.single_call(&prepared).map_err(NotSent::Refused)?;
    let unconstrained = sending == Sending::Unconstrained;
    call.local = LocalOptions {
        trace: !unconstrained,
        unconstrained,
    };
    if sending != Sending::AfterDownload
        && let Presence::Missing { download_bytes } = gateway.presence(&prepared.target.route)
    {
        return Err(NotSent::NeedsDownload {
            bytes: download_bytes,
        });
    }
    match gateway
        .send(&prepared.target, &call, on_progress, cancel)
        .await
    {
        Ok(sent) => Ok(Arc::new(sent.run)),
        Err(error) => Err(NotSent::Refused(error.to_string())),
    }
}
