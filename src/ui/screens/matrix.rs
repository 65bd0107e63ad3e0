//! The Matrix screen: checks and probes in rows, routes in columns, and the evidence for the chosen cell.

use eframe::egui::{self, Ui};
use lucide_icons::Icon;

use super::experiment::{self, Experiment, Recipe};
use crate::lab::Job;
use crate::lab::matrix::{self, CHECKS, Matrix, Outcome, Setup};
use crate::run::local_time;
use crate::ui::dialogs::Dialog;
use crate::ui::document::Document;
use crate::ui::routes;
use crate::ui::run_view::RunView;
use crate::ui::shell::Shell;
use crate::ui::theme::{Tone, tokens};
use crate::ui::widgets::{self as w, Cell};

const LABEL_WIDTH: f32 = 230.0;

#[derive(Default)]
pub struct MatrixScreen {
    pub experiment: Experiment<Setup, Matrix>,
    tries: Option<usize>,
    /// A row and a column.
    chosen: Option<(usize, usize)>,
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
    pub fn ui(&mut self, ui: &mut Ui, shell: &mut Shell, document: &mut Document) {
        let saved_prompt = document
            .lab()
            .refusal_prompt
            .clone()
            .unwrap_or(matrix::REFUSAL_PROMPT.into());
        experiment::side_panel(ui, &format!("Check {}", document.name), |ui| {
            experiment::footer(ui, |ui| {
                self.launcher(ui, shell, document, saved_prompt.clone())
            });
            w::scrolling(ui, "matrix settings", |ui| {
                routes::list(ui, shell, document, true);
                let mut prompt = saved_prompt;
                if w::field(ui, "A request that should be refused", |ui| {
                    ui.add(w::text_area(&mut prompt, "", 2))
                })
                .changed()
                {
                    document.edit_lab(|lab| {
                        lab.refusal_prompt =
                            Some(prompt).filter(|prompt| prompt != matrix::REFUSAL_PROMPT)
                    });
                }
                w::optional_field(
                    ui,
                    "Tries at breaking each keyword",
                    &mut self.tries,
                    &matrix::DEFAULT_TRIES.to_string(),
                );
            });
        });
        let is_running = self.experiment.control.is_running();
        let Some(live) = self.experiment.live(document) else {
            w::header(ui, "Compatibility", |_| {});
            let hint = "A 200 does not prove that a route enforces your schema. This runs eight checks made from it, and asks the model to break each of its keywords.";
            return w::empty_state(ui, Icon::Grid3x3, "What does this route really do?", hint);
        };
        let matrix = live.get();
        w::header(
            ui,
            &format!("Compatibility of {}", matrix.name),
            |ui| match matrix.progress() {
                (done, all) if is_running => drop(w::muted(ui, format!("{done} of {all} cells"))),
                _ => experiment::report_button(ui, shell),
            },
        );
        egui::Panel::bottom("evidence")
            .resizable(true)
            .default_size(190.0)
            .min_size(120.0)
            .frame(w::flat(tokens(ui).surface))
            .show(ui, |ui| {
                w::scrolling(ui, "evidence", |ui| self.evidence(ui, shell, &matrix));
            });
        w::scrolling(ui, "matrix", |ui| {
            if !is_running {
                for shortfall in matrix.shortfalls() {
                    w::notice(ui, Tone::Warn, &shortfall, |_| {});
                }
            }
            for note in &matrix.notes {
                w::caption(ui, note);
            }
            self.grid(ui, &matrix);
        });
    }

    fn launcher(
        &mut self,
        ui: &mut Ui,
        shell: &mut Shell,
        document: &Document,
        refusal_prompt: String,
    ) {
        let tries = self.tries.unwrap_or(matrix::DEFAULT_TRIES).clamp(1, 20);
        let recipe = Recipe {
            action: "Run the matrix",
            several_routes: true,
            job: Job::Matrix,
            options: tries.to_string(),
        };
        let build = move |routes| {
            let setup = Setup {
                routes,
                refusal_prompt,
                tries,
            };
            setup.most_cost().map(|(_, most)| (setup, most))
        };
        if let Some(planned) = self
            .experiment
            .launcher(ui, shell, document, recipe, || build)
        {
            self.chosen = None;
            self.experiment
                .start(shell, planned, Matrix::new, async |runner, setup, live| {
                    matrix::run(runner, setup, live).await
                });
        }
    }

    fn grid(&mut self, ui: &mut Ui, matrix: &Matrix) {
        ui.spacing_mut().item_spacing = egui::Vec2::ZERO;
        let routes: Vec<String> = matrix
            .columns
            .iter()
            .map(|column| column.route.label())
            .collect();
        let width = (ui.available_width() - LABEL_WIDTH) / routes.len() as f32;
        for (row, label) in matrix.row_labels().iter().enumerate() {
            if row == 0 || row == CHECKS.len() {
                ui.add_space(if row == 0 { 0.0 } else { 12.0 });
                let title = (
                    LABEL_WIDTH,
                    if row == 0 {
                        "Check"
                    } else {
                        "Is the keyword enforced?"
                    },
                );
                w::table_header(
                    ui,
                    &std::iter::once(title)
                        .chain(routes.iter().map(|route| (width, route.as_str())))
                        .collect::<Vec<_>>(),
                );
            }
            w::line(ui, |ui| {
                if w::sized(ui, LABEL_WIDTH, |ui| {
                    w::row(ui, false, &[Cell(0.0, label, tokens(ui).text)])
                })
                .clicked()
                {
                    self.chosen = Some((row, 0));
                }
                for (index, column) in matrix.columns.iter().enumerate() {
                    let cell = column.cells[row].as_ref();
                    let (result, color) = cell.map_or(("…", tokens(ui).faint), |cell| {
                        (cell.outcome.id(), tone(cell.outcome).color(ui))
                    });
                    let cells = [
                        Cell(96.0, result, color),
                        Cell(
                            0.0,
                            cell.map_or("", |cell| &cell.evidence),
                            tokens(ui).muted,
                        ),
                    ];
                    if w::sized(ui, width, |ui| {
                        w::row(ui, self.chosen == Some((row, index)), &cells)
                    })
                    .clicked()
                    {
                        self.chosen = Some((row, index));
                    }
                }
            });
        }
    }

    fn evidence(&self, ui: &mut Ui, shell: &mut Shell, matrix: &Matrix) {
        let chosen = self.chosen.and_then(|(row, column)| {
            Some((
                row,
                &matrix.columns[column],
                matrix.columns[column].cells[row].as_ref()?,
            ))
        });
        let Some((row, column, cell)) = chosen else {
            return drop(w::muted(
                ui,
                "Choose a cell to see its evidence, settings and date.",
            ));
        };
        ui.horizontal_wrapped(|ui| {
            ui.label(w::strong(&matrix.row_labels()[row]));
            w::badge(ui, tone(cell.outcome), cell.outcome.id());
            w::caption(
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
        ui.spacing_mut().item_spacing.y = 0.0;
        for run in &cell.runs {
            let (headline, colors) = (run.headline(), tokens(ui));
            let cells = [
                Cell(130.0, &headline, w::tone_of(run.verdict()).color(ui)),
                Cell(0.0, &run.input, colors.text),
                Cell(0.0, run.answer(), colors.muted),
            ];
            if w::row(ui, false, &cells)
                .on_hover_text("Open the run, with its settings")
                .clicked()
            {
                shell.dialog = Some(Dialog::Run(Box::new(RunView::new(run.clone()))));
            }
        }
    }
}
