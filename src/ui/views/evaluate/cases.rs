//! The Cases tab: the list of a document's cases, beside the one that is being edited.

use std::sync::Arc;

use eframe::egui::{self, Response, Ui};
use lucide_icons::Icon;

use super::editor::CaseEditor;
use crate::schema::text::{counted, grouped};
use crate::ui::kit::{self, Cell, Column, Part, Split, Table, tokens};
use crate::ui::state::command::{Action, Command, EvaluateAction, FileCommand};
use crate::ui::state::dialog::Purpose;
use crate::ui::state::document::Document;
use crate::ui::state::edit::LabEdit;
use crate::ui::state::layout::Cue;
use crate::ui::tasks::Derived;
use crate::ui::views::context::Cx;

const TICK_WIDTH: f32 = 26.0;

pub struct CasesTab {
    split: Split<2>,
    search: String,
    /// The indexes of the cases that the search finds, by the lab file's revision.
    found: Derived<(u64, String), Vec<usize>>,
    editor: CaseEditor,
}

impl Default for CasesTab {
    fn default() -> Self {
        Self {
            split: Split::new([0.45, 0.55]),
            search: String::new(),
            found: Derived::default(),
            editor: CaseEditor::default(),
        }
    }
}

impl CasesTab {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document) {
        let Self {
            split,
            search,
            found,
            editor,
        } = self;
        let wanted = search.trim().to_lowercase();
        let found = found.refresh(cx.tasks, (document.revision().lab, wanted.clone()), || {
            let version = document.version().clone();
            async move || {
                version
                    .lab()
                    .cases
                    .iter()
                    .enumerate()
                    .filter(|(_, case)| case.mentions(&wanted))
                    .map(|(index, _)| index)
                    .collect()
            }
        });
        let found = found.unwrap_or_default();
        // Until the search is done again, it may name cases that have gone.
        let found = &found[..found.partition_point(|index| *index < document.lab().cases.len())];
        split.show(ui, [Part::Open; 2], |ui, pane| match (pane, document.review.edited_of(document.lab().cases.len())) {
            (0, _) => list(ui, cx, document, search, found),
            (_, Some(index)) => editor.ui(ui, cx, document, index),
            (_, None) => {
                let hint = "Import a spreadsheet, CSV or JSON file, add one here, or save a run as a case. They need no labels to start.";
                kit::empty_state(ui, Icon::ListChecks, "No cases yet", hint);
            }
        });
    }
}

fn list(ui: &mut Ui, cx: Cx, document: &Document, search: &mut String, found: &[usize]) {
    let (cases, review) = (&document.lab().cases, &document.review);
    let title = if search.trim().is_empty() {
        counted(cases.len(), "case")
    } else {
        format!(
            "{} of {}",
            grouped(found.len()),
            counted(cases.len(), "case")
        )
    };
    kit::header(ui, &title, |ui| {
        if kit::tab(ui, false, "Import…").clicked() {
            cx.send(Command::Files(FileCommand::Ask(Purpose::ImportCases(
                document.id,
            ))));
        }
        if kit::tab(ui, false, "Add a case").clicked() {
            cx.edit_lab(document, LabEdit::AddCases(vec![Arc::default()]));
            search.clear();
        }
    });
    if let Some(file) = &document.lab().case_file {
        kit::footer(ui, |ui| {
            kit::line(ui, |ui| {
                let is_workbook = file.path.to_lowercase().ends_with(".xlsx");
                kit::caption(
                    ui,
                    format!(
                        "Kept in {}{}",
                        file.path,
                        if is_workbook {
                            ", which is only read."
                        } else {
                            ". Save writes changes there."
                        }
                    ),
                );
                if kit::link(ui, "Copy into the lab file").clicked() {
                    cx.edit_lab(document, LabEdit::CaseFile(None));
                }
            });
        });
    }
    if cases.is_empty() {
        return;
    }
    kit::padded(ui, |ui| {
        let field = ui
            .add(kit::text_box(search, "Search inputs and labels"))
            .accessible_name("Search the cases");
        if cx.has_cue(&Cue::Find) {
            field.request_focus();
        }
        ticked_actions(ui, cx, document, found);
        let (colors, edited) = (tokens(ui), review.edited_of(cases.len()));
        let columns = [
            Column::fixed("", TICK_WIDTH),
            Column::right("", 50.0),
            Column::flexible("", 1.0),
            Column::right("", 74.0),
        ];
        let edited_row = edited.and_then(|index| found.binary_search(&index).ok());
        Table::new("cases", &columns)
            .following(ui, edited_row)
            .show(ui, found.len(), |row| {
                let index = found[row.index];
                let (case, is_ticked) = (&cases[index], review.ticked.contains(&index));
                let cells = [
                    Cell::new(
                        if is_ticked {
                            Icon::SquareCheck
                        } else {
                            Icon::Square
                        }
                        .unicode()
                        .to_string(),
                        if is_ticked {
                            colors.accent
                        } else {
                            colors.faint
                        },
                    ),
                    Cell::new((index + 1).to_string(), colors.muted),
                    Cell::new(case.title(), colors.text),
                    Cell::new(
                        if case.expect.is_empty() {
                            "no label".into()
                        } else {
                            counted(case.expect.len(), "field")
                        },
                        colors.muted,
                    ),
                ];
                let response = row.fill(edited == Some(index), &cells);
                if response.clicked() {
                    choose(cx, document, found, index, &response);
                }
            });
    });
}

fn ticked_actions(ui: &mut Ui, cx: Cx, document: &Document, found: &[usize]) {
    let ticked = &document.review.ticked;
    kit::line(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 10.0;
        let mut has_ticks = !ticked.is_empty();
        let label = if has_ticks {
            format!("{} ticked", grouped(ticked.len()))
        } else {
            "Tick all".into()
        };
        if ui.add(egui::Checkbox::new(&mut has_ticks, label)).changed() {
            cx.review(document, |review| {
                review.ticked = Arc::new(if has_ticks {
                    found.iter().copied().collect()
                } else {
                    Default::default()
                })
            });
        }
        if ticked.is_empty() {
            return;
        }
        let chosen = || document.review.chosen(document.lab().cases.len());
        if kit::link(ui, "Use as examples").clicked() {
            cx.act(
                document,
                Action::Evaluate(EvaluateAction::AddExamples(chosen())),
            );
        }
        if kit::link(ui, "Remove them").clicked() {
            cx.edit_lab(document, LabEdit::RemoveCases(chosen()));
        }
    });
}

/// Its box or Ctrl ticks one, and Shift all from the one that is open.
fn choose(cx: Cx, document: &Document, found: &[usize], index: usize, response: &Response) {
    let is_on_box = response
        .interact_pointer_pos()
        .is_some_and(|at| at.x < response.rect.left() + TICK_WIDTH);
    let modifiers = response.ctx.input(|input| input.modifiers);
    cx.review(document, |review| {
        let range = review.edited.min(index)..=review.edited.max(index);
        let ticked = Arc::make_mut(&mut review.ticked);
        if modifiers.shift {
            ticked.extend(found.iter().filter(|other| range.contains(other)));
        } else if (is_on_box || modifiers.command) && !ticked.remove(&index) {
            ticked.insert(index);
        }
        review.edited = index;
    });
}
