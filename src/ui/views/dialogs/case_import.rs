//! Shows how each column of a file of cases was understood, and lets the user change that.

use std::path::Path;

use eframe::egui::{self, RichText, Ui};

use super::frame::{self, answer_buttons, finish};
use crate::schema::text::{counted, grouped};
use crate::ui::kit::{self, tokens};
use crate::ui::state::case_import::{CaseImport, Plan};
use crate::ui::state::command::{Action, Command};
use crate::ui::state::document::Document;
use crate::ui::state::edit::Edit;
use crate::ui::state::layout::{EvaluateTab, LayoutChange};
use crate::ui::tasks::Derived;
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;
use crate::workspace::cases::{Mapping, Role, Understood};

const NAME_WIDTH: f32 = 150.0;
const ROLE_WIDTH: f32 = 220.0;

#[derive(Default)]
pub struct CaseImportDialog {
    mapping: Mapping,
    import: Derived<Mapping, Result<CaseImport, String>>,
    keeps_file: bool,
    takes_labels: bool,
}

impl CaseImportDialog {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document, path: &Path) {
        let import = self.import.refresh(cx.tasks, self.mapping.clone(), || {
            let (snapshot, path, mapping) =
                (document.snapshot(), path.to_owned(), self.mapping.clone());
            async move || CaseImport::new(&snapshot, &path, &mapping)
        });
        let plan = match import.as_deref() {
            None => {
                kit::muted(ui, "Reading the file…");
                return;
            }
            Some(Err(why)) => Err(why),
            Some(Ok(import)) => {
                let area = egui::ScrollArea::vertical().max_height(frame::height(ui, 420.0, 260.0));
                area.show(ui, |ui| {
                    for column in &import.columns {
                        self.column(ui, column, &import.roles);
                    }
                });
                import.plan.as_ref()
            }
        };
        let plan = match plan {
            Ok(plan) => plan,
            Err(why) => {
                kit::notice(ui, Tone::Bad, why);
                answer_buttons(ui, cx, "Import", false);
                return;
            }
        };
        self.outlook(ui, plan);
        let keeps_file = self.keeps_file && plan.case_file.is_ok();
        let changes_something = keeps_file
            || !plan.added.is_empty()
            || !plan.labelled.is_empty()
            || (self.takes_labels && !plan.relabelled.is_empty());
        if answer_buttons(
            ui,
            cx,
            "Import",
            changes_something && self.import.is_current(),
        ) {
            finish(
                cx,
                Command::On(
                    document.id,
                    Action::Edit(Edit::Lab(plan.edit(keeps_file, self.takes_labels))),
                ),
            );
            cx.send(Command::Say(
                Tone::Good,
                format!(
                    "Added {} to {}.",
                    counted(plan.added.len(), "case"),
                    document.name
                ),
            ));
            cx.arrange(LayoutChange::EvaluateTab(EvaluateTab::Cases));
        }
    }

    fn column(&mut self, ui: &mut Ui, column: &Understood, roles: &[Role]) {
        let words: Vec<String> = roles.iter().map(Role::in_words).collect();
        let options: Vec<(Option<Role>, &str)> = roles
            .iter()
            .cloned()
            .map(Some)
            .zip(words.iter().map(String::as_str))
            .collect();
        let understood = self
            .mapping
            .get(&column.name)
            .or(column.role.as_ref().ok())
            .cloned();
        let mut role = understood.clone();
        kit::line(ui, |ui| {
            kit::sized(ui, NAME_WIDTH, |ui| {
                ui.add_space(6.0);
                kit::truncated(ui, kit::strong(&column.name))
            });
            let shown = understood.as_ref().map_or("choose…".into(), Role::in_words);
            kit::sized(ui, ROLE_WIDTH, |ui| {
                kit::menu(
                    ui,
                    &format!("Column {}", column.name),
                    &mut role,
                    &shown,
                    &options,
                )
            });
            let samples = column
                .samples
                .iter()
                .map(|cell| cell.split_whitespace().collect::<Vec<_>>().join(" "))
                .collect::<Vec<_>>()
                .join("  ·  ");
            kit::truncated(ui, RichText::new(samples).color(tokens(ui).muted));
        });
        if role != understood
            && let Some(role) = role
        {
            self.mapping.insert(column.name.clone(), role);
        }
    }

    fn outlook(&mut self, ui: &mut Ui, plan: &Plan) {
        let cases = &plan.imported.cases;
        let labelled = cases.iter().filter(|case| !case.expect.is_empty()).count();
        let mut text = format!(
            "The file has {}, {} with a label.",
            counted(cases.len(), "case"),
            grouped(labelled)
        );
        if plan.unchanged() > 0 {
            text += &format!(
                " {} here already, and not added again.",
                match plan.unchanged() {
                    1 => "1 is".into(),
                    count => format!("{} are", grouped(count)),
                }
            );
        }
        if !plan.labelled.is_empty() {
            text += &format!(
                " It labels {} that had no label.",
                counted(plan.labelled.len(), "case")
            );
        }
        ui.label(text);
        for note in plan.imported.notes().iter().chain(&plan.objection) {
            kit::toned(ui, Tone::Warn, note);
        }
        if !plan.relabelled.is_empty() {
            ui.checkbox(
                &mut self.takes_labels,
                format!(
                    "Take the file's label for {} labelled otherwise here",
                    counted(plan.relabelled.len(), "case")
                ),
            );
        }
        let keep = egui::Checkbox::new(
            &mut self.keeps_file,
            "Keep the cases in this file, and save changes to them there",
        );
        ui.add_enabled(plan.case_file.is_ok(), keep);
        if let Err(why) = plan.case_file {
            kit::caption(ui, why);
        }
    }
}
