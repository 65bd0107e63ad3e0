//! One document's call in flight, and its last run.

use std::sync::Arc;
use std::time::{Duration, Instant};

use eframe::egui::Ui;
use tokio_util::sync::CancellationToken;

use crate::gateway::{LocalOptions, Progress, Sent};
use crate::lab::{self, Live};
use crate::provider::local::Preparing;
use crate::run::Money;
use crate::ui::editor::Viewer;
use crate::ui::run_view::{RunView, Tab};
use crate::ui::shell::Shell;
use crate::ui::snapshot::Snapshot;
use crate::ui::tasks::Job;
use crate::ui::theme::tokens;
use crate::ui::widgets as w;

/// Often enough to read as live, and seldom enough to leave the processor to the model.
pub const LIVE_REFRESH: Duration = Duration::from_millis(80);

#[derive(Default)]
pub struct Arrived {
    pub preparing: Option<Preparing>,
    pub sent: Option<(Instant, Money)>,
    pub text: String,
}

pub struct Flight {
    pub live: Live<Arrived>,
    pub answer: Viewer<usize>,
    cancel: CancellationToken,
    job: Job<Result<Sent, Halt>>,
    local: LocalOptions,
}

/// Why there is no run.
pub enum Halt {
    Setup(String),
    /// The model has to be downloaded, and the user has not agreed to that yet.
    Download(Option<u64>),
}

#[derive(Default)]
pub struct Exchange {
    pub flight: Option<Flight>,
    pub view: Option<RunView>,
    pub halt: Option<Halt>,
    pub may_download: bool,
}

impl Exchange {
    pub fn is_running(&self) -> bool {
        self.flight.is_some()
    }

    pub fn cancel(&self) {
        self.flight.iter().for_each(|flight| flight.cancel.cancel());
    }

    pub fn send(&mut self, shell: &Shell, snapshot: Snapshot, local: LocalOptions) {
        if self.is_running() {
            return;
        }
        let ctx = shell.tasks.ctx.clone();
        let (live, cancel) = (
            Live::new(Arrived::default(), move |_| {
                ctx.request_repaint_after(LIVE_REFRESH)
            }),
            CancellationToken::new(),
        );
        let (gateway, outbox, arrived, token) = (
            shell.gateway.clone(),
            shell.outbox.clone(),
            live.clone(),
            cancel.clone(),
        );
        let may_download = std::mem::take(&mut self.may_download);
        let job = shell.tasks.spawn(async move || {
            let prepared = snapshot
                .prepare(&gateway, &snapshot.choice, lab::Job::Send)
                .await
                .map_err(Halt::Setup)?;
            let mut call = prepared
                .single()
                .map_err(|error| Halt::Setup(error.to_string()))?;
            call.local = local;
            let target = prepared.target;
            if !may_download && let Some(download_bytes) = gateway.pending_download(&target.route) {
                return Err(Halt::Download(download_bytes));
            }
            let on_progress = |progress: Progress| {
                arrived.update(|arrived| match progress {
                    Progress::Preparing(stage) => arrived.preparing = Some(stage),
                    Progress::Sent { held } => {
                        (arrived.preparing, arrived.sent) = (None, Some((Instant::now(), held)));
                        // So that the wallet shows the hold.
                        let _ = outbox.send(Box::new(|bench| bench.shell.stamp += 1));
                    }
                    Progress::Text(text) => arrived.text.push_str(text),
                });
            };
            gateway
                .send(&target, &call, &on_progress, &token)
                .await
                .map_err(|error| Halt::Setup(error.to_string()))
        });
        (self.flight, self.halt) = (
            Some(Flight {
                live,
                answer: Viewer::default(),
                cancel,
                job,
                local,
            }),
            None,
        );
    }

    pub fn update(&mut self, shell: &mut Shell) {
        let Some(flight) = &mut self.flight else {
            return;
        };
        let outcome = flight.job.take();
        let Some(flight) = self.flight.take_if(|flight| !flight.job.is_running()) else {
            return;
        };
        shell.stamp += 1;
        match (outcome, &mut self.view) {
            (Some(Ok(sent)), Some(view))
                if flight.local.unconstrained && !view.run.trace.is_empty() =>
            {
                (view.unconstrained, view.tab) = (Some(Arc::new(sent.run)), Tab::Tokens);
            }
            (Some(Ok(sent)), earlier) => {
                let mut view = RunView::new(sent.run);
                view.tab = earlier
                    .as_ref()
                    .map(|view| view.tab)
                    .filter(|_| view.run.status() == 200)
                    .unwrap_or_default();
                *earlier = Some(view);
            }
            (Some(Err(halt)), _) => self.halt = Some(halt),
            (None, _) => {
                self.halt = Some(Halt::Setup(
                    "The call ended in a fault of Schemalab's own.".into(),
                ))
            }
        }
    }
}

pub fn preparing_ui(ui: &mut Ui, stage: &Preparing) {
    match stage {
        Preparing::Downloading { done, total } => {
            ui.label(format!(
                "Downloading the model: {} of {} MB",
                done / 1_000_000,
                total / 1_000_000
            ));
            w::bar(
                ui,
                &[(*done as f32 / (*total).max(1) as f32, tokens(ui).accent)],
            );
            w::caption(ui, "If you cancel, the next Send carries on from here.");
        }
        Preparing::Converting => drop(ui.label("Preparing the model for this computer, once…")),
        Preparing::Loading => drop(ui.label("Loading the model…")),
        Preparing::Queued => drop(ui.label("Waiting for the model, which is busy…")),
    }
}
