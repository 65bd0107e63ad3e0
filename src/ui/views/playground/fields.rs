//! The schema as a tree of fields. Every change is an edit to the same text.

use std::sync::Arc;

use eframe::egui::{self, Ui};
use lucide_icons::Icon;

use crate::schema::fields::{self, Edit, Kind, Row};
use crate::ui::kit::{self, Cell, Column, Table, Typed, tokens};
use crate::ui::state::analysis::Parsed;
use crate::ui::state::command::Action;
use crate::ui::state::document::Document;
use crate::ui::state::rewrite::Rewrite;
use crate::ui::tasks::Derived;
use crate::ui::views::context::Cx;
use crate::ui::views::stray;

#[derive(Default)]
pub struct FieldsTab {
    rows: Derived<u64, Vec<Row>>,
}

/// The edits that the details asked for in one frame.
#[derive(Default)]
struct Asked {
    finished: Vec<Edit>,
    half_typed: Option<Edit>,
}

impl Asked {
    fn text(&mut self, typed: Option<Typed>, edit: impl FnOnce(String) -> Edit) {
        match typed {
            Some(Typed {
                text,
                is_final: true,
            }) => self.finished.push(edit(text)),
            Some(Typed {
                text,
                is_final: false,
            }) => self.half_typed = Some(edit(text)),
            None => {}
        }
    }
}

impl FieldsTab {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        cx: Cx,
        document: &Document,
        revision: u64,
        parsed: &Arc<Parsed>,
    ) {
        let parsed = parsed.clone();
        let Some(rows) = self.rows.refresh(cx.tasks, revision, || {
            async move || fields::rows(&parsed.document.value)
        }) else {
            return;
        };
        let Some(selected) = rows
            .iter()
            .find(|row| row.pointer == document.selected_field)
            .or(rows.first())
        else {
            return;
        };

        stray::ui(ui, cx, document);
        let mut asked = Asked::default();
        egui::Panel::bottom("field details")
            .frame(egui::Frame::NONE)
            .show(ui, |ui| {
                ui.push_id((document.id, &selected.pointer), |ui| {
                    kit::padded(ui, |ui| details(ui, selected, &mut asked))
                });
            });
        let rewrite = |edit| Rewrite::Field(selected.pointer.clone(), edit);
        for edit in asked.finished {
            cx.act(document, Action::Rewrite(rewrite(edit)));
        }
        let half_typed = asked.half_typed.map(rewrite);
        if !document.rewrites.knows(half_typed.as_ref()) {
            cx.act(document, Action::HalfTyped(half_typed));
        }

        let colors = tokens(ui);
        let columns = [
            Column::flexible("", 3.0),
            Column::flexible("", 2.0),
            Column::right("", 66.0).only_if(ui.available_width() > 330.0),
        ];
        egui::Frame::NONE.inner_margin(6).show(ui, |ui| {
            Table::new("fields", &columns).show(ui, rows.len(), |line| {
                let row = &rows[line.index];
                let name = match &row.name {
                    Some(name) => Cell::new(name, colors.json_key),
                    None => Cell::new(
                        if line.index == 0 {
                            "(root)"
                        } else {
                            "(each item)"
                        },
                        colors.muted,
                    ),
                };
                let kind = format!(
                    "{}{}",
                    row.kind.label(),
                    if row.nullable { " or null" } else { "" }
                );
                let optional = if row.required == Some(false) {
                    "optional"
                } else {
                    ""
                };
                let cells = [
                    name.indented(row.depth),
                    Cell::new(kind, colors.text),
                    Cell::new(optional, colors.muted),
                ];
                if line.fill(row.pointer == selected.pointer, &cells).clicked() {
                    cx.act(document, Action::SelectField(row.pointer.clone()));
                }
            });
        });
    }
}

fn details(ui: &mut Ui, row: &Row, asked: &mut Asked) {
    kit::line(ui, |ui| {
        if let Some(name) = &row.name {
            let typed = kit::sized(ui, ui.available_width() - 122.0, |ui| {
                kit::typed(ui, "Field name", name, "Name")
            });
            asked.text(typed, Edit::Rename);
        }
        let mut kind = row.kind.clone();
        let kinds: Vec<_> = Kind::CHOICES
            .iter()
            .map(|choice| (choice.clone(), choice.label()))
            .collect();
        kit::sized(ui, 114.0, |ui| {
            kit::menu(ui, "Field type", &mut kind, row.kind.label(), &kinds)
        });
        if kind != row.kind {
            asked.finished.push(Edit::SetKind(kind));
        }
    });
    asked.text(
        kit::typed(
            ui,
            "Field description",
            &row.description,
            "Description, for the model",
        ),
        Edit::SetDescription,
    );
    if row.kind == Kind::Enum {
        enum_values(ui, row, asked);
    }
    ui.horizontal_wrapped(|ui| switches(ui, row, asked));
    if !row.other_keywords.is_empty() {
        kit::caption(
            ui,
            format!(
                "Also has {}, which stay as written.",
                row.other_keywords.join(", ")
            ),
        );
    }
}

fn enum_values(ui: &mut Ui, row: &Row, asked: &mut Asked) {
    // Values that hold a comma are listed with another mark between them.
    let is_free = |mark: &char| !row.options.iter().any(|option| option.contains(*mark));
    let mark = [',', ';', '|', '¦']
        .into_iter()
        .find(is_free)
        .unwrap_or('\u{241e}');
    let typed = kit::typed(
        ui,
        "Enum values",
        &row.options.join(&format!("{mark} ")),
        "Values, with commas between",
    );
    asked.text(typed, |text| {
        let values = text
            .split(mark)
            .map(str::trim)
            .filter(|value| !value.is_empty());
        Edit::SetOptions(values.map(str::to_owned).collect())
    });
}

fn switches(ui: &mut Ui, row: &Row, asked: &mut Asked) {
    if let Some(mut required) = row.required
        && ui.checkbox(&mut required, "required").changed()
    {
        asked.finished.push(Edit::SetRequired(required));
    }
    let mut nullable = row.nullable;
    if !row.pointer.is_empty() && ui.checkbox(&mut nullable, "nullable").changed() {
        asked.finished.push(Edit::SetNullable(nullable));
    }
    ui.spacing_mut().item_spacing.x = 2.0;
    if row.name.is_some() {
        let buttons = [
            (Icon::ArrowUp, "Move up", Edit::MoveUp),
            (Icon::ArrowDown, "Move down", Edit::MoveDown),
            (Icon::Trash, "Remove field", Edit::Remove),
        ];
        for (icon, name, edit) in buttons {
            if kit::icon_button(ui, icon, name).clicked() {
                asked.finished.push(edit);
            }
        }
    }
    if row.can_add
        && ui
            .add(egui::Button::new("Add field").wrap_mode(egui::TextWrapMode::Extend))
            .clicked()
    {
        asked.finished.push(Edit::Add);
    }
}
