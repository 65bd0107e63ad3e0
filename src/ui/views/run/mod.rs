//! One run, shown in full: in the response pane, under History, and in a dialog.

mod answer;
mod grounds;
mod raw;
mod summary;
mod timeline;
mod token_trace;

use std::sync::Arc;

use eframe::egui::Ui;
use strum::VariantArray;

use super::context::Cx;
use crate::run::Run;
use crate::ui::kit;
use crate::ui::state::command::{Command, RunAction};
use crate::ui::state::document::Document;
use crate::ui::state::layout::{LayoutChange, RunTab};
pub use grounds::Grounds;
pub use raw::{readable, upstream_text};
pub use summary::verdict_card;

/// A run with what is around it.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub run: &'a Arc<Run>,
    /// The document that it is the latest run of. Without one, the view shows the run's input too.
    pub document: Option<&'a Document>,
    /// Why it no longer speaks for that document.
    pub outdated: Option<&'a str>,
    pub unconstrained: Option<&'a Run>,
}

impl<'a> Shown<'a> {
    pub fn past(run: &'a Arc<Run>) -> Self {
        Self {
            run,
            document: None,
            outdated: None,
            unconstrained: None,
        }
    }
}

#[derive(Default)]
pub struct RunView {
    run_id: String,
    answer: answer::AnswerTab,
    raw: raw::RawTab,
}

fn tabs_of(run: &Run) -> Vec<RunTab> {
    let has = |tab: &RunTab| match tab {
        RunTab::Timeline => run.timing.call_ms.is_some(),
        RunTab::Tokens => !run.trace.is_empty(),
        RunTab::Answer | RunTab::Raw => true,
    };
    RunTab::VARIANTS.iter().copied().filter(has).collect()
}

fn current_tab(cx: Cx, run: &Run) -> RunTab {
    let chosen = cx.session.layout.run_tab;
    if tabs_of(run).contains(&chosen) {
        chosen
    } else {
        RunTab::Answer
    }
}

pub fn tabs(ui: &mut Ui, cx: Cx, run: &Run) {
    if let Some(tab) = kit::tabs(ui, current_tab(cx, run), &tabs_of(run)) {
        cx.arrange(LayoutChange::RunTab(tab));
    }
}

/// What can be done with any past run.
pub fn action_buttons(ui: &mut Ui, cx: Cx, run: &Arc<Run>) {
    let actions = [
        (
            "Restore",
            "Open its schema, request and rules as a new document",
            RunAction::Restore,
        ),
        ("Rerun", "Restore it and send it again", RunAction::Rerun),
        (
            "Save as a case",
            "Add its input and answer to the schema's cases",
            RunAction::SaveAsCase,
        ),
    ];
    for (label, help, action) in actions {
        if ui.button(label).on_hover_text(help).clicked() {
            cx.send(Command::Run(run.clone(), action));
        }
    }
}

impl RunView {
    /// `next_steps` go in the verdict's card, and `below` under the answer.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        cx: Cx,
        shown: Shown,
        next_steps: impl FnOnce(&mut Ui),
        below: impl FnOnce(&mut Ui),
    ) {
        let run = shown.run;
        if self.run_id != run.id {
            *self = Self {
                run_id: run.id.clone(),
                ..Self::default()
            };
        }
        let height = ui.available_height();
        match current_tab(cx, run) {
            RunTab::Answer => kit::scrolling(ui, ("answer", &run.id), |ui| {
                ui.spacing_mut().item_spacing.y = 9.0;
                self.answer.ui(ui, cx, shown, height, next_steps);
                below(ui);
            }),
            RunTab::Timeline => kit::scrolling(ui, "timeline", |ui| timeline::ui(ui, run)),
            RunTab::Tokens => kit::scrolling(ui, "tokens", |ui| token_trace::ui(ui, cx, shown)),
            RunTab::Raw => kit::padded(ui, |ui| self.raw.ui(ui, cx, run)),
        }
    }
}
