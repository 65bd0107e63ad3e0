//! Editing cases in a table: an input, and a column for each expected field.

use std::sync::Arc;

use eframe::egui::{self, RichText, Ui};
use indexmap::IndexSet;
use lucide_icons::Icon;
use serde_json::Value;

use crate::run::Case;
use crate::schema::view::SchemaView;
use crate::ui::kit::{self, tokens};
use crate::ui::state::command::{Action, Command, FileCommand};
use crate::ui::state::dialog::Purpose;
use crate::ui::state::document::{Document, DocumentId};
use crate::ui::state::edit::LabEdit;
use crate::ui::state::input::InputSource;
use crate::ui::state::layout::{Cue, LayoutChange, Pane};
use crate::ui::views::context::Cx;

const ROW_HEIGHT: f32 = 32.0;
const FIELD_WIDTH: f32 = 112.0;
const NUMBER_WIDTH: f32 = 40.0;
const BUTTONS_WIDTH: f32 = 64.0;
const GAP: f32 = 4.0;

#[derive(Default)]
pub struct InputsTab {
    /// The document and its number of cases when the columns were last gathered.
    gathered: Option<(DocumentId, usize)>,
    columns: IndexSet<String>,
    scrolls_to_end: bool,
}

impl InputsTab {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document) {
        let cases = &document.lab().cases;
        self.gather_columns(document);
        let scrolls_to_end = std::mem::take(&mut self.scrolls_to_end);
        self.toolbar(ui, cx, document);
        if cases.is_empty() {
            let hint = "Add one here, save a run as a case, or import a file with a column input and any number of expect.FIELD columns.";
            return kit::empty_state(ui, Icon::ListChecks, "No cases yet", hint);
        }
        let others = NUMBER_WIDTH
            + BUTTONS_WIDTH
            + 2.0 * GAP
            + self.columns.len() as f32 * (FIELD_WIDTH + GAP);
        let input_width = (ui.available_width() - others).max(220.0);
        egui::ScrollArea::horizontal().show(ui, |ui| {
            ui.set_width(others + input_width);
            ui.spacing_mut().item_spacing = egui::vec2(GAP, 0.0);
            self.titles(ui, input_width);
            let mut area = egui::ScrollArea::vertical().auto_shrink(false);
            if scrolls_to_end {
                area = area.vertical_scroll_offset(
                    (cases.len() as f32 * ROW_HEIGHT - ui.available_height()).max(0.0),
                );
            }
            area.show_rows(ui, ROW_HEIGHT, cases.len(), |ui, visible| {
                for index in visible {
                    let layout = egui::Layout::left_to_right(egui::Align::Center);
                    let size = egui::vec2(ui.available_width(), ROW_HEIGHT);
                    ui.push_id(index, |ui| {
                        ui.allocate_ui_with_layout(size, layout, |ui| {
                            self.row(ui, cx, document, index, input_width)
                        })
                    });
                }
            });
        });
    }

    fn gather_columns(&mut self, document: &Document) {
        let cases = &document.lab().cases;
        let before = self.gathered.replace((document.id, cases.len()));
        if before.is_none_or(|(id, _)| id != document.id) {
            self.columns.clear();
        }
        if before != self.gathered {
            let fields: IndexSet<&String> =
                cases.iter().flat_map(|case| case.expect.keys()).collect();
            self.columns.extend(fields.into_iter().cloned());
        }
    }

    fn toolbar(&mut self, ui: &mut Ui, cx: Cx, document: &Document) {
        kit::line(ui, |ui| {
            if ui.button("Add a case").clicked() {
                cx.edit_lab(document, LabEdit::AddCases(vec![Arc::default()]));
                self.scrolls_to_end = true;
            }
            if ui.button("Import…").clicked() {
                cx.send(Command::Files(FileCommand::Ask(Purpose::ImportCases(
                    document.id,
                ))));
            }
            let menu = egui::Popup::menu(&ui.button("Expect a field"))
                .close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
            menu.show(|ui| {
                let fields = document
                    .parsed()
                    .into_iter()
                    .flat_map(|parsed| parsed.document.value.properties());
                let mut chosen = None;
                for (field, _) in fields
                    .filter(|(field, _)| !self.columns.contains(*field))
                    .take(30)
                {
                    if ui.button(field).clicked() {
                        chosen = Some(field.clone());
                    }
                }
                let typed = kit::sized(ui, 200.0, |ui| {
                    kit::committed(ui, "Another field", "", "Or a path, such as lines.0.total")
                });
                if let Some(field) = chosen.or(typed) {
                    self.columns.insert(field.trim().to_owned());
                    ui.close();
                }
            });
            kit::caption(ui, "An empty cell expects nothing.");
        });
    }

    fn titles(&self, ui: &mut Ui, input_width: f32) {
        let fields = self
            .columns
            .iter()
            .map(|field| (FIELD_WIDTH, field.as_str()));
        ui.horizontal(|ui| {
            for (width, title) in [(NUMBER_WIDTH, ""), (input_width, "Input")]
                .into_iter()
                .chain(fields)
            {
                kit::sized(ui, width, |ui| {
                    kit::truncated(ui, RichText::new(title).small().color(tokens(ui).muted))
                });
            }
        });
    }

    fn row(&self, ui: &mut Ui, cx: Cx, document: &Document, index: usize, input_width: f32) {
        let (number, saved) = (index + 1, &document.lab().cases[index]);
        let mut case = Case::clone(saved);
        let cell = |ui: &mut Ui, text: &mut String, width: f32, name: &str| {
            let response = ui.add_sized([width, 28.0], kit::text_box(text, ""));
            kit::in_document(response)
                .accessible_name(format!("{name} of case {number}"))
                .changed()
        };
        ui.add_sized(
            [NUMBER_WIDTH, ROW_HEIGHT],
            egui::Label::new(RichText::new(number.to_string()).small().weak()),
        );
        // One line on screen, with a mark for each line break.
        let mut input = case.input.replace('\n', "⏎");
        if cell(ui, &mut input, input_width, "Input") {
            case.input = input.replace('⏎', "\n");
        }
        for field in &self.columns {
            let mut text = match case.expect.get(field) {
                Some(Value::String(text)) => text.clone(),
                other => other.map(Value::to_string).unwrap_or_default(),
            };
            if !cell(ui, &mut text, FIELD_WIDTH, field) {
                continue;
            } else if text.is_empty() {
                case.expect.shift_remove(field);
            } else {
                case.expect.insert(field.clone(), Value::String(text));
            }
        }
        if case != **saved {
            cx.edit_lab(document, LabEdit::Case(index, case));
        }
        if kit::icon_button(
            ui,
            Icon::Play,
            &format!("Try case {number} in the Playground"),
        )
        .clicked()
        {
            cx.act(document, Action::UseInput(InputSource::Case(index)));
            cx.arrange(LayoutChange::Cue(Cue::Focus(Pane::Request)));
        }
        if kit::icon_button(ui, Icon::Trash, &format!("Remove case {number}")).clicked() {
            cx.edit_lab(document, LabEdit::RemoveCase(index));
        }
    }
}
