//! What every experiment has in the window: its cost shown first, a start button, live results, and cancel.

use std::sync::Arc;

use eframe::egui::{self, Panel, Ui};
use tokio_util::sync::CancellationToken;

use crate::gateway::Gateway;
use crate::lab::{self, Live, NotReady, Prepared, Runner};
use crate::provider::local::Preparing;

use crate::run::{Money, Purse};
use crate::ui::command::Command;
use crate::ui::document::Document;
use crate::ui::playground::{LIVE_REFRESH, megabytes, preparing_ui};
use crate::ui::shell::Shell;
use crate::ui::snapshot::Snapshot;
use crate::ui::tasks::{Derived, Job};
use crate::ui::theme::{Tone, tokens};
use crate::ui::widgets as w;

/// An experiment that is ready to start.
pub struct Planned<P> {
    pub setup: P,
    most: Money,
    hosts: String,
    /// The practice wallet only if it pays for every route.
    purse: Purse,
    download: Option<Option<u64>>,
}

/// The part that does not depend on the kind of experiment.
#[derive(Default)]
pub struct Control {
    pub cancel: CancellationToken,
    /// A start that waits for its plan.
    pub wants_start: bool,
    /// Whether its launcher was drawn in the last frame, and for which document.
    is_shown: bool,
    shown_for: u64,
    job: Job<()>,
    preparing: Option<Live<Option<Preparing>>>,
}

impl Control {
    pub fn is_running(&self) -> bool {
        self.job.is_running()
    }

    /// A start is for the document that was on screen when it was asked for, and for no other.
    fn show_for(&mut self, document: u64) {
        self.is_shown = true;
        if std::mem::replace(&mut self.shown_for, document) != document {
            self.wants_start = false;
        }
    }

    /// Once a frame, after drawing: a start does not wait behind another screen.
    pub fn forget_hidden_start(&mut self) {
        self.wants_start &= std::mem::take(&mut self.is_shown);
    }

    pub fn start_for(&mut self, document: u64) {
        self.shown_for = document;
        self.wants_start = true;
    }

    pub fn update(&mut self, shell: &mut Shell) {
        shell.stamp += u64::from(self.job.take().is_some());
    }
}

/// `P` is what it needs to run, and `R` its results.
pub struct Experiment<P, R> {
    pub control: Control,
    /// The last results, and the document that they are about.
    live: Option<Live<R>>,
    document: u64,
    planned: Derived<String, Result<Planned<P>, String>>,
}

impl<P, R> Default for Experiment<P, R> {
    fn default() -> Self {
        Self {
            control: Control::default(),
            live: None,
            document: 0,
            planned: Derived::default(),
        }
    }
}

async fn plan<P>(
    gateway: &Gateway,
    snapshot: Snapshot,
    others: Vec<crate::provider::catalog::Choice>,
    build: impl FnOnce(Vec<Prepared>) -> Result<(P, Money), NotReady>,
    job: lab::Job,
) -> Result<Planned<P>, String> {
    let mut routes = Vec::new();
    for choice in std::iter::once(&snapshot.choice).chain(&others) {
        routes.push(snapshot.prepare(gateway, choice, job).await?);
    }
    let targets = || routes.iter().map(|route| &route.target.route);
    let hosts: indexmap::IndexSet<String> = targets().map(|route| route.host()).collect();
    let purse = if targets().all(|route| route.backend.is_in_process()) {
        Purse::Practice
    } else {
        Purse::Real
    };
    let download = targets().find_map(|route| gateway.pending_download(route));
    let (setup, most) = build(routes).map_err(|error| error.to_string())?;
    Ok(Planned {
        setup,
        most,
        hosts: crate::schema::text::listed(hosts),
        purse,
        download,
    })
}

/// How an experiment is planned.
pub struct Recipe<'a> {
    /// The start button's label.
    pub action: &'a str,
    pub several_routes: bool,
    pub job: lab::Job,
    /// The screen's own settings, so that a change plans it again.
    pub options: String,
}

impl<P: Send + Sync + 'static, R: Clone + Send + 'static> Experiment<P, R> {
    pub fn live(&self, document: &Document) -> Option<Live<R>> {
        self.live.clone().filter(|_| self.document == document.id)
    }

    pub fn results(&self, document: &Document) -> Option<R> {
        self.live(document).map(|live| live.get().clone())
    }

    /// Draws the cost and the button. Gives the plan when the experiment is to start.
    pub fn launcher<B>(
        &mut self,
        ui: &mut Ui,
        shell: &mut Shell,
        document: &Document,
        recipe: Recipe,
        build: impl FnOnce() -> B,
    ) -> Option<Arc<Result<Planned<P>, String>>>
    where
        B: FnOnce(Vec<Prepared>) -> Result<(P, Money), NotReady> + Send + 'static,
    {
        self.control.show_for(document.id);
        if let Some(why) = document.blocked().filter(|_| !self.control.is_running()) {
            self.control.wants_start = false;
            w::toned(ui, Tone::Bad, why);
            return None;
        }
        let others = if recipe.several_routes {
            shell.other_routes.clone()
        } else {
            Vec::new()
        };
        let key = format!(
            "{:?} {} {others:?} {}",
            document.revision(),
            shell.stamp,
            recipe.options
        );
        let planned = self.planned.get(&shell.tasks, key, || {
            let (gateway, snapshot, build, job) = (
                shell.gateway.clone(),
                document.snapshot(),
                build(),
                recipe.job,
            );
            async move || plan(&gateway, snapshot, others, build, job).await
        });
        ui.spacing_mut().item_spacing.y = 4.0;
        match planned.as_deref() {
            Some(Ok(planned)) => {
                w::key_value(
                    ui,
                    "Costs at most",
                    planned.purse.show(planned.most.min(shell.max_spend)),
                );
                w::key_value(ui, "Goes to", &planned.hosts);
                planned.download.iter().for_each(|size| {
                    drop(w::toned(
                        ui,
                        Tone::Warn,
                        format!("First it downloads the model: {}.", megabytes(*size)),
                    ))
                });
            }
            Some(Err(why)) => {
                w::toned(ui, Tone::Bad, why);
                if w::link(ui, "Providers and prices…").clicked() {
                    shell.commands.push(Command::Providers);
                }
            }
            None => {}
        }
        w::line(ui, |ui| {
            w::muted(ui, "Spending limit");
            let typed = w::right(ui, |ui| {
                w::sized(ui, 90.0, |ui| {
                    w::typed(
                        ui,
                        "Spending limit in dollars",
                        &shell.max_spend.to_string(),
                        "",
                    )
                })
            });
            // It counts at once, since a shortcut can start the work while the box still has the focus.
            match typed.map(|typed| (typed.text.parse(), typed.is_final)) {
                Some((Ok(limit), _)) => shell.max_spend = limit,
                Some((Err(error), true)) => shell.say(Tone::Warn, error),
                Some((Err(_), false)) => self.control.wants_start = false,
                None => {}
            }
        });
        ui.add_space(3.0);
        if self.control.is_running() {
            self.control
                .preparing
                .iter()
                .filter_map(|live| live.get().clone())
                .for_each(|stage| preparing_ui(ui, &stage));
            if ui
                .add_sized(
                    [ui.available_width(), 34.0],
                    egui::Button::new(w::strong("Cancel")),
                )
                .clicked()
            {
                self.control.cancel.cancel();
            }
            self.control.wants_start = false;
            return None;
        }
        let can_start = matches!(planned.as_deref(), Some(Ok(_)));
        self.control.wants_start |= ui
            .add_enabled_ui(can_start, |ui| w::run_button(ui, recipe.action))
            .inner
            .clicked();
        let starts = planned.filter(|_| {
            self.planned.is_current() && std::mem::take(&mut self.control.wants_start)
        })?;
        self.document = if starts.is_ok() {
            document.id
        } else {
            self.document
        };
        Some(starts)
    }

    pub fn start(
        &mut self,
        shell: &Shell,
        planned: Arc<Result<Planned<P>, String>>,
        begin: impl FnOnce(&P) -> R,
        run: impl AsyncFnOnce(&Runner, &P, &Live<R>) + Send + 'static,
    ) {
        let Ok(Planned { setup, .. }) = &*planned else {
            return;
        };
        let wake = || {
            let ctx = shell.tasks.ctx.clone();
            move || ctx.request_repaint_after(LIVE_REFRESH)
        };
        let (wake_results, wake_stage) = (wake(), wake());
        let (live, preparing) = (
            Live::new(begin(setup), move |_| wake_results()),
            Live::new(None, move |_| wake_stage()),
        );
        (self.live, self.control.preparing, self.control.cancel) = (
            Some(live.clone()),
            Some(preparing.clone()),
            CancellationToken::new(),
        );
        let runner = Runner::new(
            shell.gateway.clone(),
            shell.max_spend,
            self.control.cancel.clone(),
            move |stage| preparing.update(|now| *now = stage),
        );
        self.control.job = shell.tasks.spawn(async move || {
            if let Ok(planned) = &*planned {
                run(&runner, &planned.setup, &live).await;
            }
        });
        shell.tasks.ctx.request_repaint();
    }
}

/// The panel on an experiment's left. `contents` draws the footer first, then the settings.
pub fn side_panel(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) {
    let width = if ui.available_width() < 1100.0 {
        310.0
    } else {
        360.0
    };
    Panel::left("experiment")
        .resizable(false)
        .exact_size(width)
        .frame(egui::Frame::NONE)
        .show(ui, |ui| {
            w::header(ui, title, |_| {});
            contents(ui);
        });
}

pub fn footer<T>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> T) -> T {
    Panel::bottom("launcher")
        .frame(w::flat(tokens(ui).surface))
        .show(ui, |ui| w::padded(ui, contents))
        .inner
}

pub fn report_button(ui: &mut Ui, shell: &mut Shell) {
    if w::tab(ui, false, "Export report…").clicked() {
        shell.commands.push(Command::ExportReport);
    }
}
