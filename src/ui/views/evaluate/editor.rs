//! Editing one case: its input, its variables and its label.

use eframe::egui::{self, Ui};
use indexmap::IndexSet;
use lucide_icons::Icon;
use serde_json::Value;

use crate::run::{Case, template};
use crate::schema::text::shorten;
use crate::ui::kit;
use crate::ui::kit::editor::{Editor, Language, View};
use crate::ui::state::command::Action;
use crate::ui::state::document::Document;
use crate::ui::state::edit::LabEdit;
use crate::ui::state::input::InputSource;
use crate::ui::state::layout::{Cue, LayoutChange, Pane};
use crate::ui::views::context::Cx;
use crate::ui::views::label::{self, LabelForm};
use crate::wire::Role;

#[derive(Default)]
pub struct CaseEditor {
    index: Option<usize>,
    input: Editor,
    label: LabelForm,
}

impl CaseEditor {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document, index: usize) {
        let (number, saved) = (index + 1, &document.lab().cases[index]);
        if self.index.replace(index) != Some(index) {
            self.input = Editor::new(saved.input.clone());
            if saved.is_blank() {
                self.input.focus(ui);
            }
        }
        kit::header(ui, &format!("Case {number}"), |ui| {
            if kit::icon_button(ui, Icon::Trash, &format!("Remove case {number}")).clicked() {
                cx.edit_lab(document, LabEdit::RemoveCases(vec![index]));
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
        });
        let mut case = Case::clone(saved);
        kit::padded(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 4.0;
            let room = ui.available_height();
            egui::ScrollArea::vertical()
                .id_salt("context")
                .max_height(room * 0.25)
                .min_scrolled_height(0.0)
                .show(ui, |ui| context(ui, document, &mut case));
            kit::caption(ui, "Input");
            self.input.follow(&saved.input);
            let view = View {
                language: Language::Plain,
                hint: "The text to work on.",
                ..View::json("Input of the case")
            };
            let height = (self.input.height() + 24.0).clamp(room * 0.2, room * 0.55);
            if kit::well(ui, |ui| {
                kit::tall(ui, height, |ui| self.input.ui(ui, &view))
            })
            .is_changed
            {
                case.input = self.input.text().to_owned();
            }
            ui.add_space(6.0);
            kit::caption(ui, format!("Label. {}", label::HELP));
            egui::ScrollArea::vertical()
                .id_salt("label")
                .auto_shrink(false)
                .show(ui, |ui| {
                    for response in self.label.ui(ui, cx, document, &mut case.expect) {
                        kit::in_document(response);
                    }
                    let path = kit::committed(
                        ui,
                        "Another field",
                        "",
                        "Expect one nested value, such as lines.0.total",
                    );
                    if let Some(path) = path.filter(|path| !path.trim().is_empty()) {
                        case.expect.entry(path.trim()).or_insert(Value::Null);
                    }
                });
        });
        if case != **saved {
            cx.edit_lab(document, LabEdit::Case(index, case));
        }
    }
}

/// The turns before the input, and what fills each placeholder.
fn context(ui: &mut Ui, document: &Document, case: &mut Case) {
    for turn in &case.earlier {
        let speaker = match turn.role {
            Role::User => "User",
            Role::Assistant => "Assistant",
            _ => "System",
        };
        kit::caption(ui, format!("{speaker}: {}", shorten(&turn.text(), 2000)));
    }
    let unfilled = template::variables(&document.lab().request.messages)
        .into_iter()
        .filter(|name| template::first_unfilled(&format!("{{{{{name}}}}}"), case).is_some());
    let names: IndexSet<String> = case.variables.keys().cloned().chain(unfilled).collect();
    for name in names {
        let mut text = case.variables.get(&name).cloned().unwrap_or_default();
        let response = kit::field(ui, &format!("{{{{{name}}}}}"), |ui| {
            ui.add(kit::text_area(&mut text, "", 1))
        });
        if kit::in_document(response).changed() {
            case.variables.insert(name, text);
        }
    }
}
