//! The small dialogs of the Evaluate screen.

use std::sync::Arc;

use eframe::egui::Ui;

use super::frame::{self, answer_buttons, finish};
use crate::lab::evaluate::conditions;
use crate::run::{Conditions, EVERY_FIELD, EvaluationId, Matchings};
use crate::schema::print;
use crate::ui::kit::{self, Diff};
use crate::ui::state::command::{Command, StoredChange};
use crate::ui::state::document::Document;
use crate::ui::state::edit::LabEdit;
use crate::ui::tasks::Derived;
use crate::ui::views::context::Cx;
use crate::ui::views::{experiment, routes};
use crate::workspace::LabFile;

fn done_button(ui: &mut Ui, cx: Cx) {
    if kit::line(ui, |ui| {
        kit::right(ui, |ui| ui.add(kit::primary(ui, "Done")))
    })
    .clicked()
    {
        cx.send(Command::CloseDialog);
    }
}

pub fn run_settings(ui: &mut Ui, cx: Cx, document: &Document) {
    routes::several(ui, cx, document);
    experiment::with_settings(cx, |settings| {
        ui.columns(2, |columns| {
            kit::optional_field(
                &mut columns[0],
                "Runs of each case",
                &mut settings.repeat,
                1,
            );
            kit::optional_field(
                &mut columns[1],
                "Calls at once",
                &mut settings.jobs,
                "4, and 12 on Local",
            );
        });
    });
    experiment::spending_limit(ui, cx);
    kit::caption(
        ui,
        "Each route makes an evaluation of its own, and any two can be compared.",
    );
    done_button(ui, cx);
}

pub fn matching(ui: &mut Ui, cx: Cx, document: &Document, field: &str) {
    let saved = document
        .lab()
        .matching
        .get(field)
        .copied()
        .unwrap_or_default();
    let mut matching = saved;
    kit::muted(
        ui,
        if field == EVERY_FIELD {
            "For every field.".into()
        } else {
            format!("For {field}, and all that is inside it.")
        },
    );
    ui.checkbox(&mut matching.ignore_case, "Ignore case and spacing");
    ui.checkbox(
        &mut matching.same_date,
        "The same date, however it is written",
    );
    ui.checkbox(&mut matching.any_order, "A list in any order");
    ui.checkbox(&mut matching.not_scored, "Not scored");
    ui.columns(2, |columns| {
        kit::optional_field(
            &mut columns[0],
            "Least similarity of texts, to 1",
            &mut matching.similarity,
            "such as 0.9",
        );
        kit::optional_field(
            &mut columns[1],
            "Tolerance of numbers",
            &mut matching.tolerance,
            "such as 0.01",
        );
    });
    matching
        .similarity
        .take_if(|least| !(*least > 0.0 && *least <= 1.0));
    matching
        .tolerance
        .take_if(|most| !(most.is_finite() && *most > 0.0));
    if matching != saved {
        cx.edit_lab(
            document,
            LabEdit::Matching(Matchings::from([(field.to_owned(), matching)])),
        );
    }
    done_button(ui, cx);
}

#[derive(Default)]
pub struct TitleDialog(Option<String>);

impl TitleDialog {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, id: EvaluationId, present: &str) {
        let title = self.0.get_or_insert_with(|| present.to_owned());
        let field = kit::text_field(ui, "Name", title, "Empty, it is listed with what changed");
        kit::focus_by_default(&field);
        if answer_buttons(ui, cx, "Name it", true) || kit::was_entered(&field) {
            finish(cx, Command::Stored(StoredChange::Title(id, title.clone())));
        }
    }
}

/// The differences in words, of the schema, and of all else.
#[derive(Default)]
pub struct ChangesDialog(Derived<(), (String, Diff, Diff)>);

impl ChangesDialog {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, both: &[Arc<Conditions>; 2]) {
        let found = self.0.refresh(cx.tasks, (), || {
            let [before, after] = both.clone();
            async move || {
                let diff =
                    |text: fn(&Conditions) -> String| Diff::new(&text(&before), &text(&after));
                (
                    conditions::headline(Some(&before), &after),
                    diff(|side| print::pretty(side.schema.value())),
                    diff(|side| {
                        LabFile {
                            matching: Matchings::new(),
                            ..conditions::lab_of(side)
                        }
                        .text()
                    }),
                )
            }
        });
        let Some((headline, schema, rest)) = found.as_deref() else {
            return;
        };
        ui.label(headline);
        let height = frame::height(ui, 600.0, 130.0)
            / if schema.is_empty() || rest.is_empty() {
                1.0
            } else {
                2.0
            };
        for (title, diff) in [
            ("Schema", schema),
            ("Route, messages, settings and rules", rest),
        ] {
            kit::caption(ui, title);
            diff.ui(ui, title, height);
        }
    }
}
