//! Starting an experiment, and reporting its results as they grow.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use super::calls::OWN_FAULT;
use super::controller::{Controller, Outbox};
use crate::engine::Preparing;
use crate::lab::evaluate::{self, Results};
use crate::lab::matrix::{self, Matrix};
use crate::lab::shrink::{self, Shrink};
use crate::lab::tune::{self, Tuning};
use crate::lab::warm::{self, WarmUp};
use crate::lab::{Live, Runner};
use crate::run::Money;
use crate::store::blocking;
use crate::ui::state::dialog::Dialog;
use crate::ui::state::document::DocumentId;
use crate::ui::state::estimate::{self, Settings, Setup};
use crate::ui::state::event::{Event, ExperimentEvent};
use crate::ui::state::jobs::{Experiment, Findings, Kind};
use crate::ui::state::layout::EvaluateTab;
use crate::ui::state::snapshot::Snapshot;
use crate::ui::tasks::LIVE_REFRESH;
use crate::ui::tone::Tone;

impl Controller {
    pub fn start(&mut self, id: DocumentId, kind: Kind) {
        if let Some(document) = self.session.documents.get(id) {
            self.start_with(
                id,
                kind,
                document.snapshot(),
                self.session.experiment_settings.clone(),
                Ok,
            );
        }
    }

    pub fn measure_cold(&mut self, id: DocumentId) {
        let Some(document) = self.session.documents.get(id) else {
            return;
        };
        self.start_with(
            id,
            Kind::WarmUp,
            document.snapshot(),
            self.session.experiment_settings.clone(),
            |setup| {
                Ok(match setup {
                    Setup::WarmUp(target, call, options) => {
                        Setup::WarmUp(target, warm::cold_variant(&call), options)
                    }
                    other => other,
                })
            },
        );
    }

    /// `adjust` gets the experiment before its first call.
    pub fn start_with(
        &mut self,
        id: DocumentId,
        kind: Kind,
        snapshot: Snapshot,
        settings: Settings,
        adjust: impl FnOnce(Setup) -> Result<Setup, String> + Send + 'static,
    ) {
        let Some(document) = self.session.documents.get(id) else {
            return;
        };
        if let Some(why) = document.blocked() {
            return self.session.say(Tone::Warn, why);
        } else if self
            .session
            .experiment(id, kind)
            .is_some_and(|experiment| experiment.is_running)
        {
            return;
        }
        if kind == Kind::Cases {
            self.make_way_for_evaluation(id);
        }
        let cancel = CancellationToken::new();
        let experiment = Experiment {
            basis: snapshot.clone(),
            cancel: cancel.clone(),
            is_running: true,
            accepted: None,
            preparing: None,
            findings: None,
        };
        self.session
            .jobs
            .entry(id)
            .or_default()
            .experiments
            .insert(kind, experiment);

        let reporter = Reporter {
            outbox: self.outbox.clone(),
            id,
            kind,
        };
        self.spawn(async move |gateway| {
            let work = async {
                let (setup, estimate) =
                    estimate::set_up(&gateway, &snapshot, kind, &settings).await?;
                let runner = Runner::new(
                    gateway.clone(),
                    estimate.limit.unwrap_or(Money::MAX),
                    cancel,
                    reporter.on_preparing(),
                );
                run(&runner, adjust(setup)?, &reporter).await;
                Ok(())
            };
            let ended = AssertUnwindSafe(work)
                .catch_unwind()
                .await
                .unwrap_or_else(|_| Err(OWN_FAULT.to_owned()));
            Event::Experiment(id, kind, ExperimentEvent::Ended(ended.err()))
        });
    }

    fn make_way_for_evaluation(&mut self, id: DocumentId) {
        self.session.jobs.entry(id).or_default().shelve_last_run();
        self.session.layout.evaluate_tab = EvaluateTab::Results;
        if let Some(document) = self.session.documents.get_mut(id) {
            document.review.show(None);
            document.review.filter = Default::default();
        }
    }

    pub fn cancel(&mut self, id: DocumentId, kind: Kind) {
        if let Some(experiment) = self.session.experiment(id, kind) {
            experiment.cancel.cancel();
        }
    }

    pub fn report(&mut self, id: DocumentId, kind: Kind) {
        match self
            .session
            .experiment(id, kind)
            .and_then(|experiment| experiment.findings.as_ref()?.subject())
        {
            Some(subject) => self.session.open_dialog(Dialog::Report(Arc::new(subject))),
            None => self.session.say(
                Tone::Accent,
                "There is nothing to report on this screen yet.",
            ),
        }
    }

    pub fn take_in_experiment(&mut self, id: DocumentId, kind: Kind, event: ExperimentEvent) {
        if matches!(event, ExperimentEvent::Ended(_)) {
            self.session.stored_revision += 1;
        }
        let jobs = self.session.jobs.get_mut(&id);
        let Some(experiment) = jobs.and_then(|jobs| jobs.experiments.get_mut(&kind)) else {
            return;
        };
        match event {
            ExperimentEvent::Preparing(stage) => experiment.preparing = stage,
            ExperimentEvent::Found(findings) => experiment.findings = Some(findings.into()),
            ExperimentEvent::Ended(error) => {
                experiment.is_running = false;
                experiment.preparing = None;
                if let Some(why) = error {
                    self.session.say(Tone::Warn, format!("Not started. {why}"));
                }
            }
        }
    }
}

async fn run(runner: &Runner, setup: Setup, reporter: &Reporter) {
    match setup {
        Setup::WarmUp(target, call, options) => {
            let work =
                async |live: &Live<_>| warm::run(runner, &target, &call, options, live).await;
            reporter
                .watch(WarmUp::new(&target, &call), Findings::WarmUp, work)
                .await;
        }
        Setup::Cases(suite) => {
            // The window scores the answers itself, under the labels as they stand.
            let work = async |live: &Live<_>| drop(evaluate::run(runner, &suite, live).await);
            reporter
                .watch(
                    Results::new(&suite),
                    |results| Findings::Cases(Arc::new(results)),
                    work,
                )
                .await;
        }
        Setup::Tune(setup) => {
            let work = async |live: &Live<_>| tune::run(runner, &setup, live).await;
            reporter
                .watch(Tuning::new(&setup), Findings::Tune, work)
                .await;
        }
        Setup::Matrix(setup) => {
            let work = async |live: &Live<_>| matrix::run(runner, &setup, live).await;
            reporter
                .watch(Matrix::new(&setup), Findings::Matrix, work)
                .await;
        }
        Setup::Shrink(target, call) => {
            let work = async |live: &Live<_>| shrink::run(runner, &target, &call, live).await;
            reporter
                .watch(Shrink::new(&target, &call), Findings::Shrink, work)
                .await;
        }
        Setup::SideBySide(calls) => {
            let work = async |live: &Live<Vec<Option<_>>>| {
                let sends = calls
                    .iter()
                    .enumerate()
                    .map(async |(index, (target, call))| {
                        let outcome = runner
                            .send(target, call)
                            .await
                            .map(|sent| Arc::new(sent.run));
                        live.update(|outcomes| outcomes[index] = Some(outcome));
                    });
                futures_util::future::join_all(sends).await;
            };
            let ended = |outcomes: Vec<Option<_>>| {
                Findings::SideBySide(outcomes.into_iter().flatten().collect())
            };
            reporter.watch(vec![None; calls.len()], ended, work).await;
        }
    }
}

#[derive(Clone)]
struct Reporter {
    outbox: Outbox,
    id: DocumentId,
    kind: Kind,
}

impl Reporter {
    fn send(&self, event: ExperimentEvent) {
        self.outbox
            .send_live(Event::Experiment(self.id, self.kind, event));
    }

    /// These run for minutes, and each frame takes time from the embedded model.
    fn pause(&self) -> Duration {
        if matches!(self.kind, Kind::Cases | Kind::Tune) {
            LIVE_REFRESH * 8
        } else {
            LIVE_REFRESH
        }
    }

    fn on_preparing(&self) -> impl Fn(Option<Preparing>) + Send + Sync + 'static {
        let (reporter, has_begun) = (self.clone(), AtomicBool::new(false));
        move |stage| {
            let is_under_way = has_begun.fetch_or(stage.is_none(), Ordering::Relaxed);
            // Once its calls are under way, they wait only for each other, which is no news.
            if !is_under_way || stage != Some(Preparing::Queued) {
                reporter.send(ExperimentEvent::Preparing(stage));
            }
        }
    }

    /// Runs `work`, and sends copies of its results, so that drawing never waits for it or holds it up.
    async fn watch<R: Clone + Send + 'static>(
        &self,
        start: R,
        findings: fn(R) -> Findings,
        work: impl AsyncFnOnce(&Live<R>),
    ) {
        let live = Live::new(start, |_| {});
        let report = async || {
            let live = live.clone();
            let found = blocking(move || {
                let copy = live.get().clone();
                findings(copy)
            });
            self.send(ExperimentEvent::Found(Box::new(found.await)));
        };
        let reporting = async {
            let mut reported = None;
            loop {
                let (began, changes) = (Instant::now(), Some(live.changes()));
                if reported != changes {
                    reported = changes;
                    report().await;
                }
                // Or summing up a large run would leave little time for the run.
                tokio::time::sleep(self.pause().max(began.elapsed() * 10)).await;
            }
        };
        tokio::select! {
            () = work(&live) => {}
            () = reporting => {}
        }
        report().await;
    }
}
