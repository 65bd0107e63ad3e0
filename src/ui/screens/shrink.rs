//! Shrinking a rejected schema, in a dialog over the editor in which it marks what it finds.

use eframe::egui::Ui;

use super::experiment::{Experiment, Recipe};
use crate::gateway::Call;
use crate::lab::report::Subject;
use crate::lab::shrink::{self, Shrink};
use crate::lab::{Job, Prepared};
use crate::provider::target::Target;
use crate::schema::text::counted;
use crate::schema::{pointer, print};
use crate::ui::command::{Command, Screen};
use crate::ui::dialogs::{Dialog, ReportDialog};
use crate::ui::document::Document;
use crate::ui::editor::{Language, View, Viewer};
use crate::ui::shell::Shell;
use crate::ui::{routes, widgets as w};

#[derive(Default)]
pub struct ShrinkPanel {
    pub experiment: Experiment<(Target, Call), Shrink>,
    viewer: Viewer<(usize, usize)>,
    started: usize,
    /// The document to mark once the search ends.
    marks: Option<u64>,
}

impl ShrinkPanel {
    /// Gives true when the dialog should close.
    pub fn ui(&mut self, ui: &mut Ui, shell: &mut Shell, document: &mut Document) -> bool {
        w::muted(
            ui,
            "When a provider rejects a schema without saying where, this sends ever smaller parts of it to find the place.",
        );
        routes::list(ui, shell, document, false);
        let mut closes = false;
        if let Some(found) = self.experiment.results(document) {
            ui.label(w::strong(format!(
                "{} ({})",
                found.status,
                counted(found.calls, "call")
            )));
            for note in &found.notes {
                w::caption(ui, note);
            }
            if let Some(schema) = found.schema.clone() {
                self.viewer
                    .update(&shell.tasks, (self.started, found.calls), || {
                        move || print::pretty(&schema)
                    });
                self.viewer.ui(
                    ui,
                    &View::read_only("Smallest rejected schema", Language::Json),
                    220.0,
                );
                w::caption(ui, format!("The provider says: {}", found.message));
            }
            if !self.experiment.control.is_running() && !found.pointers.is_empty() {
                if self.marks.take() == Some(document.id) {
                    document.mark(&found.pointers);
                }
                found
                    .pointers
                    .iter()
                    .take(3)
                    .for_each(|at| drop(ui.label(format!("Look at {}", pointer::display(at)))));
                w::buttons(ui, |ui| {
                    if ui.button("Show in the editor").clicked() {
                        document.mark(&found.pointers);
                        shell.commands.push(Command::Show(Screen::Playground));
                        closes = true;
                    }
                    if ui.button("Export report…").clicked() {
                        shell.dialog = Some(Dialog::Report(ReportDialog::new(Subject::Shrink(
                            found.clone(),
                        ))));
                    }
                });
            }
        }
        ui.separator();
        let recipe = Recipe {
            action: "Shrink",
            several_routes: false,
            job: Job::Shrink,
            options: String::new(),
        };
        let build = |mut routes: Vec<Prepared>| {
            let route = routes.remove(0);
            let (call, target) = (route.any_call(), route.target);
            shrink::most_cost_of(&target, &call).map(|most| ((target, call), most))
        };
        if let Some(planned) = self
            .experiment
            .launcher(ui, shell, document, recipe, || build)
        {
            (self.started, self.marks) = (self.started + 1, Some(document.id));
            let begin = |(target, call): &(Target, Call)| Shrink::new(target, call);
            self.experiment.start(
                shell,
                planned,
                begin,
                async |runner, (target, call), live| shrink::run(runner, target, call, live).await,
            );
        }
        closes
    }
}
