//! The Cases screen: the regression set, its rules, and its results.

mod inputs;
mod results;
mod rules;

use eframe::egui::Ui;
use strum::VariantArray;

use super::context::Cx;
use super::{experiment, routes};
use crate::lab::cases::DEFAULT_JOBS;
use crate::schema::text::{counted, shorten};
use crate::ui::kit;
use crate::ui::state::document::Document;
use crate::ui::state::input;
use crate::ui::state::jobs::Kind;
use crate::ui::state::layout::{CasesTab, LayoutChange};

#[derive(Default)]
pub struct CasesScreen {
    inputs: inputs::InputsTab,
    rules: rules::RulesTab,
    results: results::ResultsTab,
}

impl CasesScreen {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document) {
        let tab = cx.session.layout.cases_tab;
        kit::header(
            ui,
            &format!(
                "{} of {}",
                counted(document.lab().cases.len(), "case"),
                document.name
            ),
            |ui| {
                if let Some(tab) = kit::tabs(ui, tab, CasesTab::VARIANTS) {
                    cx.arrange(LayoutChange::CasesTab(tab));
                }
                ui.add_space(10.0);
                kit::sized(ui, 250.0, |ui| routes::own(ui, cx, document));
            },
        );
        kit::footer(ui, |ui| {
            experiment::launcher(ui, cx, document, Kind::Cases);
            replaced_input(ui, document);
        });
        ui.push_id(document.id, |ui| match tab {
            CasesTab::Inputs => kit::padded(ui, |ui| self.inputs.ui(ui, cx, document)),
            CasesTab::Rules => self.rules.ui(ui, cx, document),
            CasesTab::Results => self.results.ui(ui, cx, document),
            CasesTab::Settings => kit::scrolling(ui, "settings", |ui| {
                kit::sized(ui, 420.0, |ui| settings(ui, cx, document))
            }),
        });
    }
}

/// An instruction that was typed as the input would be sent with no case.
fn replaced_input(ui: &mut Ui, document: &Document) {
    let lab = document.lab();
    let own = input::own(lab);
    if !lab.cases.is_empty()
        && !own.trim().is_empty()
        && input::instructions(lab)
            .iter()
            .all(crate::wire::Message::is_blank)
    {
        let own = shorten(&own, 60);
        let warning = format!(
            "No instruction is sent: each case takes the place of the input, \"{own}\". If that is an instruction, move it to System."
        );
        kit::toned(ui, crate::ui::tone::Tone::Warn, warning);
    }
}

fn settings(ui: &mut Ui, cx: Cx, document: &Document) {
    routes::several(ui, cx, document);
    experiment::with_settings(cx, |settings| {
        ui.columns(2, |columns| {
            kit::optional_field(
                &mut columns[0],
                "Runs of each case",
                &mut settings.repeat,
                1,
            );
            kit::optional_field(
                &mut columns[1],
                "Calls at once",
                &mut settings.jobs,
                DEFAULT_JOBS,
            );
        });
    });
    kit::caption(
        ui,
        "Each case takes the place of the Playground's input. It passes when its answer is valid and holds the values that it expects.",
    );
}
