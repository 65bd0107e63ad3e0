//! The Evaluate screen: the cases, what their answers are held to, and the evaluations of them.

mod answer;
mod cases;
mod editor;
mod field;
mod launcher;
mod list;
mod marks;
mod matching;
mod overview;
mod results;
mod rules;
mod tune;

use eframe::egui::{Id, Ui, UiBuilder};

use super::context::Cx;
use super::stray;
use crate::ui::state::document::{Document, DocumentId};
use crate::ui::state::layout::EvaluateTab;

#[derive(Default)]
pub struct EvaluateScreen {
    document: Option<DocumentId>,
    cases: cases::CasesTab,
    rules: rules::RulesTab,
    results: results::ResultsTab,
    tune: tune::TuneTab,
}

impl EvaluateScreen {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document) {
        if self.document != Some(document.id) {
            *self = Self {
                document: Some(document.id),
                ..Self::default()
            };
        }
        launcher::header(ui, cx, document);
        launcher::notices(ui, cx, document);
        stray::ui(ui, cx, document);
        // With an id that does not depend on what came before, a notice that comes or goes takes no box's focus.
        let tab = UiBuilder::new().scope_id(Id::unique(("evaluate", document.id)));
        ui.scope_builder(tab, |ui| match cx.session.layout.evaluate_tab {
            EvaluateTab::Cases => self.cases.ui(ui, cx, document),
            EvaluateTab::Rules => self.rules.ui(ui, cx, document),
            EvaluateTab::Results => self.results.ui(ui, cx, document),
            EvaluateTab::Tune => self.tune.ui(ui, cx, document),
        });
    }
}
