//! The Matrix screen: checks and probes in rows, routes in columns, and the evidence for the chosen row.

use std::sync::Arc;

use eframe::egui::{Panel, Ui};
use lucide_icons::Icon;

use super::context::Cx;
use super::experiment::{self, Found};
use super::routes;
use crate::lab::matrix::{self, CHECKS, Matrix, Outcome};
use crate::run::local_time;
use crate::ui::kit::{self, Cell, Column, Table, tokens};
use crate::ui::state::dialog::Dialog;
use crate::ui::state::document::Document;
use crate::ui::state::edit::LabEdit;
use crate::ui::state::jobs::{Findings, Kind};
use crate::ui::state::layout::Spot;
use crate::ui::tone::Tone;

#[derive(Default)]
pub struct MatrixScreen {
    chosen_row: Option<usize>,
}

fn tone(outcome: Outcome) -> Tone {
    match outcome {
        Outcome::Pass | Outcome::Held => Tone::Good,
        Outcome::Fail | Outcome::Ignored => Tone::Bad,
        Outcome::Inconclusive | Outcome::Rejected => Tone::Warn,
        Outcome::Skipped => Tone::Quiet,
    }
}

impl MatrixScreen {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document) {
        experiment::side_panel(
            ui,
            cx,
            document,
            Kind::Matrix,
            &format!("Check {}", document.name),
            |ui| settings(ui, cx, document),
        );
        let found = Found::of(cx, document, Kind::Matrix);
        let Some(
            found @ Found {
                findings: Findings::Matrix(matrix),
                ..
            },
        ) = &found
        else {
            kit::header(ui, "Compatibility", |_| {});
            let hint = "A 200 does not prove that a route enforces your schema. This runs eight checks made from it, and asks the model to break each of its keywords.";
            return kit::empty_state(ui, Icon::Grid3x3, "What does this route really do?", hint);
        };
        kit::header(ui, &format!("Compatibility of {}", matrix.name), |ui| {
            if found.is_running {
                let (done, all) = matrix.progress();
                kit::muted(ui, format!("{done} of {all} cells"));
            } else {
                experiment::report_button(ui, cx, document, Kind::Matrix);
            }
        });
        let labels = matrix.row_labels();
        if let Some(row) = self.chosen_row.filter(|row| *row < labels.len()) {
            let panel = Panel::bottom("evidence")
                .resizable(true)
                .default_size(190.0)
                .min_size(110.0);
            panel.frame(kit::flat(tokens(ui).surface)).show(ui, |ui| {
                kit::scrolling(ui, "evidence", |ui| {
                    evidence(ui, cx, matrix, row, &labels[row], found.is_outdated())
                });
            });
        }
        cx.light(
            ui,
            Spot::Results,
            ui.available_rect_before_wrap().shrink(7.0),
        );
        kit::scrolling(ui, "matrix", |ui| {
            found.mark_if_outdated(ui);
            if !found.is_running {
                for shortfall in matrix.shortfalls() {
                    kit::notice(ui, Tone::Warn, &shortfall);
                }
            }
            self.grid(
                ui,
                matrix,
                "Check",
                0,
                &labels[..CHECKS.len()],
                found.is_outdated(),
            );
            self.grid(
                ui,
                matrix,
                "Is the keyword enforced?",
                CHECKS.len(),
                &labels[CHECKS.len()..],
                found.is_outdated(),
            );
            for note in &matrix.notes {
                kit::caption(ui, note);
            }
            kit::caption(ui, "Choose a row to see its evidence, settings and date.");
        });
    }

    fn grid(
        &mut self,
        ui: &mut Ui,
        matrix: &Matrix,
        title: &str,
        first_row: usize,
        labels: &[String],
        is_outdated: bool,
    ) {
        let colors = tokens(ui);
        let routes: Vec<String> = matrix
            .columns
            .iter()
            .map(|column| column.route.label())
            .collect();
        let mut columns = vec![Column::fixed(title, 204.0)];
        columns.extend(routes.iter().map(|route| Column::flexible(route, 1.0)));
        Table::new(title, &columns)
            .at_most(labels.len())
            .show(ui, labels.len(), |line| {
                let row = first_row + line.index;
                let mut cells = vec![Cell::new(&labels[line.index], colors.text)];
                cells.extend(matrix.columns.iter().map(|column| {
                    match &column.cells[row] {
                        Some(cell) => Cell::new(
                            cell.outcome.id(),
                            colors.of(tone(cell.outcome).unless(is_outdated)),
                        )
                        .noting(&cell.evidence),
                        None => Cell::new("…", colors.faint),
                    }
                }));
                if line.fill(self.chosen_row == Some(row), &cells).clicked() {
                    self.chosen_row = Some(row);
                }
            });
    }
}

fn settings(ui: &mut Ui, cx: Cx, document: &Document) {
    routes::several(ui, cx, document);
    let mut prompt = document
        .lab()
        .refusal_prompt
        .clone()
        .unwrap_or(matrix::REFUSAL_PROMPT.into());
    let field = kit::field(ui, "A request that should be refused", |ui| {
        ui.add(kit::text_area(&mut prompt, "", 2))
    });
    if kit::in_document(field).changed() {
        cx.edit_lab(
            document,
            LabEdit::RefusalPrompt((prompt != matrix::REFUSAL_PROMPT).then_some(prompt)),
        );
    }
    experiment::with_settings(cx, |settings| {
        kit::optional_field(
            ui,
            "Tries at breaking each keyword",
            &mut settings.tries,
            matrix::DEFAULT_TRIES,
        );
    });
}

fn evidence(ui: &mut Ui, cx: Cx, matrix: &Matrix, row: usize, label: &str, is_outdated: bool) {
    let colors = tokens(ui);
    ui.label(kit::strong(label));
    for (index, column) in matrix.columns.iter().enumerate() {
        let Some(cell) = &column.cells[row] else {
            continue;
        };
        ui.horizontal_wrapped(|ui| {
            kit::badge(
                ui,
                tone(cell.outcome).unless(is_outdated),
                cell.outcome.id(),
            );
            kit::caption(
                ui,
                format!(
                    "{} at {}, {}",
                    column.route.label(),
                    column.route.host(),
                    local_time(cell.at)
                ),
            );
        });
        ui.label(&cell.evidence);
        let columns = [
            Column::fixed("", 130.0),
            Column::flexible("", 1.0),
            Column::flexible("", 1.0),
        ];
        Table::new(&format!("runs {index}"), &columns)
            .at_most(cell.runs.len())
            .show(ui, cell.runs.len(), |line| {
                let run = &cell.runs[line.index];
                let cells = [
                    Cell::new(
                        run.headline(),
                        colors.of(Tone::of(run.outcome()).unless(is_outdated)),
                    ),
                    Cell::new(&run.input, colors.text),
                    Cell::new(run.answer(), colors.muted),
                ];
                if line.fill(false, &cells).clicked() {
                    cx.open(Dialog::Run(Arc::new(run.clone())));
                }
            });
    }
}
