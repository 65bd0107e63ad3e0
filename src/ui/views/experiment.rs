//! What every experiment has in the window: its cost shown first, a start button, cancel, and a mark once it is out of date.

use eframe::egui::{self, Panel, Ui};

use super::context::Cx;
use super::menu;
use crate::engine::{Preparing, Presence};
use crate::run::Purse;
use crate::ui::kit::{self, tokens};
use crate::ui::state::command::{Action, Command};
use crate::ui::state::dialog::Dialog;
use crate::ui::state::document::Document;
use crate::ui::state::estimate::{Estimate, Settings};
use crate::ui::state::jobs::{Findings, Kind};
use crate::ui::tone::Tone;

/// An experiment's results, and how they stand to its document.
pub struct Found<'a> {
    pub findings: &'a Findings,
    pub is_running: bool,
    pub outdated: Option<String>,
}

impl<'a> Found<'a> {
    pub fn of(cx: Cx<'a>, document: &Document, kind: Kind) -> Option<Self> {
        let experiment = cx.session.experiment(document.id, kind)?;
        Some(Self {
            findings: experiment.findings.as_deref()?,
            is_running: experiment.is_running,
            outdated: experiment.basis.outdated_by(&document.snapshot()),
        })
    }

    pub fn is_outdated(&self) -> bool {
        self.outdated.is_some()
    }

    pub fn mark_if_outdated(&self, ui: &mut Ui) {
        if let Some(why) = &self.outdated {
            kit::notice(
                ui,
                Tone::Warn,
                &format!("{why} What follows is from before that."),
            );
        }
    }
}

pub fn download_size(bytes: Option<u64>) -> String {
    bytes.map_or("a size that is shown when it starts".into(), |bytes| {
        format!("{} MB", bytes / 1_000_000)
    })
}

pub fn preparing_ui(ui: &mut Ui, stage: &Preparing) {
    let text = match stage {
        Preparing::Downloading { done, total } => format!(
            "Downloading the model: {} of {} MB",
            done / 1_000_000,
            total / 1_000_000
        ),
        Preparing::Converting => "Preparing the model for this computer, once…".into(),
        Preparing::Loading => "Loading the model…".into(),
        Preparing::Queued => "Waiting for the model, which is busy…".into(),
    };
    ui.label(text);
    if let Preparing::Downloading { done, total } = stage {
        kit::bar(ui, *done as f32 / (*total).max(1) as f32, tokens(ui).accent);
        kit::caption(ui, "If you cancel, the next call carries on from here.");
    }
}

/// Lets `edit` change a copy of the experiments' settings.
pub fn with_settings(cx: Cx, edit: impl FnOnce(&mut Settings)) {
    let mut settings = cx.session.experiment_settings.clone();
    edit(&mut settings);
    if settings != cx.session.experiment_settings {
        cx.send(Command::Experiments(Box::new(settings)));
    }
}

/// The panel on an experiment's left: its settings above its launcher.
pub fn side_panel(
    ui: &mut Ui,
    cx: Cx,
    document: &Document,
    kind: Kind,
    title: &str,
    settings: impl FnOnce(&mut Ui),
) {
    let width = if ui.available_width() < 1100.0 {
        280.0
    } else {
        340.0
    };
    Panel::left("experiment")
        .resizable(false)
        .exact_size(width)
        .frame(egui::Frame::NONE)
        .show(ui, |ui| {
            kit::header(ui, title, |_| {});
            kit::footer(ui, |ui| launcher(ui, cx, document, kind));
            kit::scrolling(ui, "settings", settings);
        });
}

pub fn launcher(ui: &mut Ui, cx: Cx, document: &Document, kind: Kind) {
    ui.spacing_mut().item_spacing.y = 4.0;
    if ui.available_width() < 640.0 {
        let can_start = ui.vertical(|ui| outlook(ui, cx, document, kind)).inner;
        spending_limit(ui, cx);
        return start_or_cancel(ui, cx, document, kind, can_start);
    }
    ui.horizontal_top(|ui| {
        let can_start = kit::sized(ui, ui.available_width() - 420.0, |ui| {
            outlook(ui, cx, document, kind)
        });
        kit::sized(ui, 180.0, |ui| {
            ui.add_space(3.0);
            spending_limit(ui, cx);
        });
        kit::sized(ui, ui.available_width(), |ui| {
            start_or_cancel(ui, cx, document, kind, can_start)
        });
    });
}

/// Says what a start would cost, or why there can be none. Gives whether there can.
fn outlook(ui: &mut Ui, cx: Cx, document: &Document, kind: Kind) -> bool {
    let experiment = cx.session.experiment(document.id, kind);
    if let Some(stage) = experiment.and_then(|experiment| experiment.preparing.as_ref()) {
        preparing_ui(ui, stage);
        return false;
    } else if let Some(why) = document.blocked() {
        kit::toned(ui, Tone::Bad, why);
        return false;
    }
    match estimate_of(cx, document, kind) {
        Some(Ok(estimate)) => {
            estimate_ui(ui, estimate);
            true
        }
        Some(Err(why)) => {
            kit::toned(ui, Tone::Bad, why);
            if kit::link(ui, "Providers and prices…").clicked() {
                cx.open(Dialog::Providers(document.id));
            }
            false
        }
        None => false,
    }
}

pub fn estimate_of<'a>(
    cx: Cx<'a>,
    document: &Document,
    kind: Kind,
) -> Option<&'a Result<Estimate, String>> {
    let estimated = cx.session.estimate.latest()?;
    (estimated.of == (document.id, kind)).then_some(&estimated.estimate)
}

pub fn cost_in_words(estimate: &Estimate) -> String {
    let most = estimate.purse.show(estimate.most.rough_ceiling());
    match estimate.likely {
        Some(likely) => format!(
            "Costs about {}, at most {most}",
            likely.min(estimate.most).rough_ceiling()
        ),
        None => format!("Costs at most {most}"),
    }
}

pub fn download_warning(estimate: &Estimate) -> Option<String> {
    let Presence::Missing { download_bytes } = estimate.model else {
        return None;
    };
    Some(format!(
        "First it downloads the model: {}.",
        download_size(download_bytes)
    ))
}

fn estimate_ui(ui: &mut Ui, estimate: &Estimate) {
    ui.label(cost_in_words(estimate));
    kit::caption(ui, format!("Goes to {}", estimate.hosts));
    if let Some(warning) = download_warning(estimate) {
        kit::toned(ui, Tone::Warn, warning);
    }
}

pub fn spending_limit(ui: &mut Ui, cx: Cx) {
    kit::line(ui, |ui| {
        kit::muted(ui, "Spending limit");
        with_settings(cx, |settings| {
            let estimate = cx
                .session
                .estimate
                .latest()
                .and_then(|estimated| estimated.estimate.as_ref().ok());
            let usual = crate::lab::limit_for(
                None,
                estimate.map_or(Purse::Real, |estimate| estimate.purse),
            )
            .map_or("none".into(), |limit| limit.to_string());
            let field = kit::text_box(&mut settings.spending_limit, &usual);
            kit::right(ui, |ui| {
                kit::sized(ui, 80.0, |ui| {
                    ui.add(field).accessible_name("Spending limit in dollars")
                })
            });
        });
    });
}

fn start_or_cancel(ui: &mut Ui, cx: Cx, document: &Document, kind: Kind, can_start: bool) {
    let label = match kind {
        Kind::WarmUp => "Start warm-up",
        Kind::Cases => "Run the cases",
        Kind::Tune => "Start tuning",
        Kind::Matrix => "Run the matrix",
        Kind::Shrink => "Shrink",
        Kind::SideBySide => "Send to all",
    };
    if cx
        .session
        .experiment(document.id, kind)
        .is_some_and(|experiment| experiment.is_running)
    {
        if kit::cancel_button(ui).clicked() {
            cx.act(document, Action::Cancel(kind));
        }
    } else if kit::run_button(ui, label, &ui.ctx().format_shortcut(&menu::RUN), can_start).clicked()
    {
        cx.act(document, Action::Start(kind));
    }
}

pub fn report_button(ui: &mut Ui, cx: Cx, document: &Document, kind: Kind) {
    if kit::tab(ui, false, "Export report…").clicked() {
        cx.act(document, Action::Report(kind));
    }
}
