//! Says what a report will hold before it is written.

use std::sync::Arc;

use eframe::egui::Ui;

use super::answer_buttons;
use crate::lab::report::{self, Include, Subject};
use crate::ui::shell::Shell;
use crate::ui::{files, widgets as w};

pub struct ReportDialog {
    subject: Arc<Subject>,
    include: Include,
}

impl ReportDialog {
    pub fn new(subject: Subject) -> Self {
        Self {
            subject: Arc::new(subject),
            include: Include::ALL,
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, shell: &mut Shell) -> bool {
        w::muted(ui, "One HTML file that opens anywhere and runs no script.");
        ui.checkbox(&mut self.include.schemas, "Include schemas");
        ui.checkbox(&mut self.include.prompts, "Include prompts and inputs");
        ui.checkbox(
            &mut self.include.answers,
            "Include answers, and explanations that may quote them",
        );
        ui.label(self.subject.contents(self.include));
        let answer = answer_buttons(ui, "Save report…", true);
        if answer == Some(true) {
            let (subject, include) = (self.subject.clone(), self.include);
            files::save_text(shell, "schemalab-report.html", move || {
                report::html(&subject, include)
            });
        }
        answer.is_some()
    }
}
