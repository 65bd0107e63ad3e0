//! Runs beside each other, and sending one request to several routes to get them.

use eframe::egui::{self, RichText, Ui};

use super::experiment::{Experiment, Recipe};
use crate::gateway::Call;
use crate::lab::report::Subject;
use crate::lab::{self, Job, Prepared, Stop};
use crate::provider::target::Target;
use crate::run::{Money, Run, duration, local_time};
use crate::schema::text::shorten;
use crate::ui::dialogs::{Dialog, ReportDialog};
use crate::ui::document::Document;
use crate::ui::run_view::{self, readable};
use crate::ui::shell::Shell;

use crate::ui::theme::{self, Tone};
use crate::ui::{routes, widgets as w};

const SHOWN_CHARACTERS: usize = 3000;

/// One column for each run.
pub fn columns(ui: &mut Ui, runs: &[&Run], with_answers: bool) {
    ui.columns(runs.len().max(1), |columns| {
        for (ui, run) in columns.iter_mut().zip(runs) {
            ui.vertical(|ui| {
                ui.add(egui::Label::new(w::strong(run.route.label())).truncate());
                w::caption(ui, format!("{} · {}", run.name, local_time(run.started)));
                run_view::verdict_card(ui, run, |_| {});
                let (compile, cost) = (&run.timing.compile, &run.cost);
                w::key_value(
                    ui,
                    "Time",
                    format!(
                        "{} ({})",
                        duration(run.timing.total_ms),
                        run.route.backend.time_basis().id()
                    ),
                );
                w::key_value(ui, "Compile", compile.to_string());
                w::key_value(
                    ui,
                    "Tokens",
                    cost.usage.map_or("–".into(), |it| {
                        format!("{} + {} ({})", it.input, it.output, cost.basis.id())
                    }),
                );
                w::key_value(
                    ui,
                    run.route.backend.purse().cost_label(),
                    cost.charged.to_string(),
                );
                if with_answers && !run.answer().is_empty() {
                    w::well(ui, |ui| {
                        ui.set_width(ui.available_width());
                        ui.label(
                            RichText::new(readable(&shorten(run.answer(), SHOWN_CHARACTERS)))
                                .font(theme::code()),
                        );
                    });
                }
            });
        }
    });
}

/// One for each route, once it has ended.
type Outcomes = Vec<Option<Result<Run, Stop>>>;

#[derive(Default)]
pub struct SideBySide {
    pub experiment: Experiment<Vec<(Target, Call)>, Outcomes>,
}

impl SideBySide {
    pub fn ui(&mut self, ui: &mut Ui, shell: &mut Shell, document: &mut Document) {
        ui.horizontal_top(|ui| {
            w::sized(ui, 300.0, |ui| {
                routes::list(ui, shell, document, true);
                ui.separator();
                self.launcher(ui, shell, document);
            });
            ui.add_space(8.0);
            ui.vertical(|ui| {
                let Some(live) = self.experiment.live(document) else {
                    return drop(w::muted(
                        ui,
                        format!(
                            "Sends the request of {} once to each route, and shows the runs side by side.",
                            document.name
                        ),
                    ));
                };
                let outcomes = live.get();
                let runs: Vec<&Run> = outcomes.iter().flatten().flatten().collect();
                outcomes
                    .iter()
                    .flatten()
                    .filter_map(|it| it.as_ref().err())
                    .for_each(|stop| drop(w::toned(ui, Tone::Bad, stop.to_string())));
                egui::ScrollArea::vertical()
                    .min_scrolled_height(460.0)
                    .max_height(460.0)
                    .show(ui, |ui| columns(ui, &runs, true));
                if !runs.is_empty()
                    && !self.experiment.control.is_running()
                    && ui.button("Export report…").clicked()
                {
                    shell.dialog = Some(Dialog::Report(ReportDialog::new(Subject::Runs(
                        runs.into_iter().cloned().collect(),
                    ))));
                }
            });
        });
    }

    fn launcher(&mut self, ui: &mut Ui, shell: &mut Shell, document: &Document) {
        let recipe = Recipe {
            action: "Send to all",
            several_routes: true,
            job: Job::Send,
            options: String::new(),
        };
        let build = |prepared: Vec<Prepared>| {
            let mut routes = Vec::new();
            for route in prepared {
                let call = route.single()?;
                routes.push((route.target, call));
            }
            let most = routes
                .iter()
                .map(|(target, call)| lab::most_cost(target, call))
                .sum::<Result<Money, _>>()?;
            Ok((routes, most))
        };
        if let Some(planned) = self
            .experiment
            .launcher(ui, shell, document, recipe, || build)
        {
            self.experiment.start(
                shell,
                planned,
                |routes| vec![None; routes.len()],
                async |runner, routes, live| {
                    let sends = routes
                        .iter()
                        .enumerate()
                        .map(async |(index, (target, call))| {
                            let outcome = runner.send(target, call).await.map(|sent| sent.run);
                            live.update(|outcomes| outcomes[index] = Some(outcome));
                        });
                    futures_util::future::join_all(sends).await;
                },
            );
        }
    }
}
