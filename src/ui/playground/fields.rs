//! The schema as a tree of fields. Every change is an edit to the same text.

use std::sync::Arc;

use eframe::egui::{self, Ui};
use lucide_icons::Icon;

use crate::schema::fields::{self, Edit, Kind, Row};
use crate::schema::{pointer, text};
use crate::ui::analysis::Parsed;
use crate::ui::document::Document;
use crate::ui::shell::Shell;
use crate::ui::tasks::Derived;
use crate::ui::theme::tokens;
use crate::ui::widgets::{self as w, Cell};

#[derive(Default)]
pub struct FieldsTab {
    rows: Derived<u64, Vec<Row>>,
    /// The pointer of the field whose details are open.
    selected: String,
    /// A field was added under this pointer, and is to be selected once it shows.
    adding: Option<(u64, String)>,
}

impl FieldsTab {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        shell: &mut Shell,
        document: &mut Document,
        revision: u64,
        parsed: Arc<Parsed>,
    ) {
        let Some(rows) = self.rows.get(&shell.tasks, revision, || {
            async move || fields::rows(&parsed.document.value)
        }) else {
            return;
        };
        if let Some((_, parent)) = self
            .adding
            .take_if(|adding| adding.0 != revision && self.rows.is_current())
        {
            let prefix = format!("{parent}/properties/");
            let added = rows.iter().rfind(|row| {
                row.pointer
                    .strip_prefix(&prefix)
                    .is_some_and(|name| !name.contains('/'))
            });
            self.selected = added.map_or(parent, |row| row.pointer.clone());
        }
        let Some(selected) = rows
            .iter()
            .find(|row| row.pointer == self.selected)
            .or(rows.first())
        else {
            return;
        };
        let mut edit = None;
        egui::Panel::bottom("field details")
            .frame(egui::Frame::NONE)
            .show(ui, |ui| {
                edit = ui
                    .push_id((document.id, &selected.pointer), |ui| {
                        w::padded(ui, |ui| details(ui, selected))
                    })
                    .inner;
            });
        document.half_typed = None;
        if let Some((edit, is_final)) = edit {
            let at = selected.pointer.clone();
            match &edit {
                Edit::Add => self.adding = Some((revision, at.clone())),
                Edit::Rename(name) if is_final => {
                    self.selected =
                        pointer::join(at.rsplit_once('/').map_or("", |(parent, _)| parent), name);
                }
                _ => {}
            }
            let rewrite = move |text: &str, parsed: &text::Document| {
                fields::apply(text, parsed, &at, &edit).map_err(|error| error.to_string())
            };
            if is_final {
                document.rewrite(rewrite)
            } else {
                document.half_typed = Some((Box::new(rewrite), true))
            }
        }
        egui::Frame::NONE.inner_margin(6).show(ui, |ui| {
            w::rows(ui, "fields", w::ROW_HEIGHT, rows.len(), |ui, index| {
                let (row, colors) = (&rows[index], tokens(ui));
                let name = row.name.as_deref().unwrap_or(if index == 0 {
                    "(root)"
                } else {
                    "(each item)"
                });
                let kind = format!(
                    "{}{}",
                    row.kind.label(),
                    if row.nullable { " or null" } else { "" }
                );
                let cells = [
                    Cell(0.01 + row.depth.min(10) as f32 * 14.0, "", colors.text),
                    Cell(
                        0.0,
                        name,
                        if row.name.is_some() {
                            colors.json_key
                        } else {
                            colors.muted
                        },
                    ),
                    Cell(120.0, &kind, colors.text),
                    Cell(
                        -56.0,
                        if row.required == Some(false) {
                            "optional"
                        } else {
                            ""
                        },
                        colors.muted,
                    ),
                ];
                if w::row(ui, row.pointer == selected.pointer, &cells).clicked() {
                    self.selected.clone_from(&row.pointer);
                }
            });
        });
    }
}

/// The edit that the user is making, and whether it is finished.
fn details(ui: &mut Ui, row: &Row) -> Option<(Edit, bool)> {
    let (mut written, mut clicked) = (None, None);
    let mut write = |typed: Option<w::Typed>, edit: &dyn Fn(String) -> Edit| {
        written = written
            .take()
            .or(typed.map(|typed| (edit(typed.text), typed.is_final)));
    };
    let mut propose = |proposed: Option<Edit>| clicked = clicked.take().or(proposed);
    w::line(ui, |ui| {
        if let Some(name) = &row.name {
            write(
                w::sized(ui, ui.available_width() - 132.0, |ui| {
                    w::typed(ui, "Field name", name, "Name")
                }),
                &Edit::Rename,
            );
        }
        let mut kind = row.kind.clone();
        w::sized(ui, 124.0, |ui| {
            w::menu(ui, "Field type", row.kind.label(), |ui| {
                Kind::CHOICES.iter().for_each(|choice| {
                    drop(ui.selectable_value(&mut kind, choice.clone(), choice.label()))
                });
            })
        });
        propose((kind != row.kind).then_some(Edit::SetKind(kind)));
    });
    write(
        w::typed(
            ui,
            "Field description",
            &row.description,
            "Description, for the model",
        ),
        &Edit::SetDescription,
    );
    if row.kind == Kind::Enum {
        // Values that hold a comma are listed with another mark between them.
        let mark = [',', ';', '|', '¦']
            .into_iter()
            .find(|mark| !row.options.iter().any(|option| option.contains(*mark)))
            .unwrap_or('\u{241e}');
        let typed = w::typed(
            ui,
            "Enum values",
            &row.options.join(&format!("{mark} ")),
            "Values, with commas between",
        );
        let split = |text: String| {
            text.split(mark)
                .map(str::trim)
                .filter(|value| !value.is_empty())
                .map(str::to_owned)
                .collect()
        };
        write(typed, &|text| Edit::SetOptions(split(text)));
    }
    w::line(ui, |ui| {
        if let Some(mut required) = row.required {
            propose(
                ui.checkbox(&mut required, "required")
                    .changed()
                    .then_some(Edit::SetRequired(required)),
            );
        }
        let mut nullable = row.nullable;
        if !row.pointer.is_empty() {
            propose(
                ui.checkbox(&mut nullable, "nullable")
                    .changed()
                    .then_some(Edit::SetNullable(nullable)),
            );
        }
        w::right(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            let named = [
                (Icon::Trash, "Remove field", Edit::Remove),
                (Icon::ArrowDown, "Move down", Edit::MoveDown),
                (Icon::ArrowUp, "Move up", Edit::MoveUp),
            ];
            for (icon, name, action) in named.into_iter().filter(|_| row.name.is_some()) {
                propose(w::icon_button(ui, icon, name).clicked().then_some(action));
            }
            propose((row.can_add && ui.button("Add field").clicked()).then_some(Edit::Add));
        });
    });
    if !row.other_keywords.is_empty() {
        w::caption(
            ui,
            format!(
                "Also has {}, which stay as written.",
                row.other_keywords.join(", ")
            ),
        );
    }
    written.or(clicked.map(|edit| (edit, true)))
}
