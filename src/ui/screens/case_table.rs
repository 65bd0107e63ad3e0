//! Editing cases in a table: an input, and a column for each expected field.

use eframe::egui::{self, Ui};
use indexmap::IndexSet;
use lucide_icons::Icon;
use serde_json::Value;

use crate::run::Case;
use crate::schema::view::SchemaView;
use crate::ui::command::Command;
use crate::ui::document::Document;
use crate::ui::shell::Shell;
use crate::ui::widgets as w;

const ROW_HEIGHT: f32 = 32.0;
const FIELD_WIDTH: f32 = 116.0;
const NUMBER_WIDTH: f32 = 40.0;

#[derive(Default)]
pub struct CaseTable {
    /// The document and its number of cases when the columns were last gathered.
    gathered: (u64, usize),
    columns: IndexSet<String>,
}

impl CaseTable {
    pub fn ui(&mut self, ui: &mut Ui, shell: &mut Shell, document: &mut Document) {
        let count = document.lab().cases.len();
        if self.gathered.0 != document.id {
            self.columns.clear();
        }
        if std::mem::replace(&mut self.gathered, (document.id, count)) != (document.id, count) {
            self.columns.extend(
                document
                    .lab()
                    .cases
                    .iter()
                    .flat_map(|case| case.expect.keys())
                    .collect::<IndexSet<_>>()
                    .into_iter()
                    .cloned(),
            );
        }
        w::padded(ui, |ui| {
            self.toolbar(ui, shell, document);
            if count == 0 {
                let hint = "Add one here, save a run as a case, or import a file with a column input and any number of expect.FIELD columns.";
                return w::empty_state(ui, Icon::ListChecks, "No cases yet", hint);
            }
            let input_width = (ui.available_width()
                - NUMBER_WIDTH
                - 44.0
                - self.columns.len() as f32 * FIELD_WIDTH)
                .max(220.0);
            egui::ScrollArea::horizontal().show(ui, |ui| {
                ui.set_width(
                    NUMBER_WIDTH + input_width + self.columns.len() as f32 * FIELD_WIDTH + 44.0,
                );
                let fields = self
                    .columns
                    .iter()
                    .map(|field| (FIELD_WIDTH, field.as_str()));
                w::table_header(
                    ui,
                    &[(NUMBER_WIDTH, ""), (input_width, "Input")]
                        .into_iter()
                        .chain(fields)
                        .collect::<Vec<_>>(),
                );
                let mut removed = None;
                w::rows(ui, "cases", ROW_HEIGHT, count, |ui, index| {
                    let mut case = Case::clone(&document.lab().cases[index]);
                    if self.row(ui, index, &mut case, input_width) {
                        removed = Some(index);
                    } else if case != *document.lab().cases[index] {
                        document.edit_lab(|lab| lab.cases[index] = case.into());
                    }
                });
                removed
                    .into_iter()
                    .for_each(|index| document.edit_lab(|lab| drop(lab.cases.remove(index))));
            });
        });
    }

    fn toolbar(&mut self, ui: &mut Ui, shell: &mut Shell, document: &mut Document) {
        w::line(ui, |ui| {
            if ui.button("Add a case").clicked() {
                document.edit_lab(|lab| lab.cases.insert(0, Default::default()));
            }
            if ui.button("Import…").clicked() {
                shell.commands.push(Command::ImportCases);
            }
            let fields = document.parsed().map(|parsed| {
                parsed
                    .document
                    .value
                    .properties()
                    .map(|field| field.0.clone())
                    .collect::<Vec<_>>()
            });
            egui::Popup::menu(&ui.button("Expect a field"))
                .close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside)
                .show(|ui| {
                    let unused = fields
                        .into_iter()
                        .flatten()
                        .filter(|field| !self.columns.contains(field))
                        .take(30);
                    let clicked: Vec<String> =
                        unused.filter(|field| ui.button(field).clicked()).collect();
                    let typed = w::sized(ui, 200.0, |ui| {
                        w::committed(ui, "Another field", "", "Or a path, such as lines.0.total")
                    });
                    for field in clicked.into_iter().chain(typed) {
                        self.columns.insert(field.trim().to_owned());
                        ui.close();
                    }
                });
            w::caption(ui, "An empty cell expects nothing.");
        });
    }

    /// Gives true if the case is to be removed.
    fn row(&self, ui: &mut Ui, index: usize, case: &mut Case, input_width: f32) -> bool {
        let number = index + 1;
        let shown = ui.allocate_ui_with_layout(
            egui::vec2(ui.available_width(), ROW_HEIGHT),
            egui::Layout::left_to_right(egui::Align::Center),
            |ui| {
                ui.spacing_mut().item_spacing.x = 4.0;
                ui.add_sized(
                    [NUMBER_WIDTH - 4.0, ROW_HEIGHT],
                    egui::Label::new(egui::RichText::new(number.to_string()).small().weak()),
                );
                // One line on screen, with a mark for each line break.
                let mut input = case.input.replace('\n', "⏎");
                if ui
                    .add_sized([input_width - 4.0, 28.0], w::text_box(&mut input, "Input"))
                    .accessible_name(format!("Input of case {number}"))
                    .changed()
                {
                    case.input = input.replace('⏎', "\n");
                }
                for field in &self.columns {
                    let mut cell = case
                        .expect
                        .get(field)
                        .map(|value| {
                            value
                                .as_str()
                                .map_or_else(|| value.to_string(), str::to_owned)
                        })
                        .unwrap_or_default();
                    if ui
                        .add_sized([FIELD_WIDTH - 4.0, 28.0], w::text_box(&mut cell, ""))
                        .accessible_name(format!("{field} of case {number}"))
                        .changed()
                    {
                        if cell.is_empty() {
                            case.expect.shift_remove(field)
                        } else {
                            case.expect.insert(field.clone(), Value::String(cell))
                        };
                    }
                }
                w::icon_button(ui, Icon::Trash, &format!("Remove case {number}")).clicked()
            },
        );
        shown.inner
    }
}
