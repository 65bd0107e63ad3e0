//! Says what a report will hold before it is written.

use std::sync::Arc;

use eframe::egui::Ui;

use super::frame::{answer_buttons, finish};
use crate::lab::report::{Include, Subject};
use crate::ui::kit;
use crate::ui::state::command::{Command, FileCommand};
use crate::ui::state::dialog::{Export, Purpose};
use crate::ui::views::context::Cx;

pub struct ReportDialog {
    include: Include,
}

impl Default for ReportDialog {
    fn default() -> Self {
        Self {
            include: Include::ALL,
        }
    }
}

impl ReportDialog {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, subject: &Arc<Subject>) {
        kit::muted(ui, "One HTML file that opens anywhere and runs no script.");
        ui.checkbox(&mut self.include.schemas, "Include schemas");
        ui.checkbox(&mut self.include.prompts, "Include prompts and inputs");
        ui.checkbox(
            &mut self.include.answers,
            "Include answers, and explanations that may quote them",
        );
        ui.label(subject.contents(self.include));
        if answer_buttons(ui, cx, "Save report…", true) {
            let purpose = Purpose::Export(
                "schemalab-report.html".into(),
                Export::Report(subject.clone(), self.include),
            );
            finish(cx, Command::Files(FileCommand::Ask(purpose)));
        }
    }
}
