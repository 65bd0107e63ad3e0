//! The Cases screen: the regression set, its rules, and its results.

use std::time::Instant;

use eframe::egui::Ui;
use lucide_icons::Icon;

use super::case_table::CaseTable;
use super::experiment::{self, Experiment, Recipe};
use super::rules::RulesTab;
use crate::lab::cases::{self, Results, Suite, Summary};
use crate::lab::{Job, tables};
use crate::run::duration;
use crate::schema::text::{counted, grouped};
use crate::ui::dialogs::Dialog;
use crate::ui::document::Document;
use crate::ui::playground::LIVE_REFRESH;
use crate::ui::run_view::RunView;
use crate::ui::shell::Shell;

use crate::ui::tasks::Derived;
use crate::ui::theme::{Tone, tokens};
use crate::ui::widgets::{self as w, Cell};
use crate::ui::{files, routes};

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Cases,
    Rules,
    Results,
}

#[derive(Default)]
pub struct CasesScreen {
    pub experiment: Experiment<Suite, Results>,
    tab: Tab,
    table: CaseTable,
    rules: RulesTab,
    repeat: Option<usize>,
    jobs: Option<usize>,
    failures_only: bool,
    /// Counts the runs started, so that two of equal length are told apart.
    started: usize,
    figures: Derived<(usize, u64, bool), Figures>,
}

/// The rest are in the report.
const SHOWN_REMARKS: usize = 3;

/// The results at one moment, summed up for each route.
struct Figures {
    /// Which of the screen's runs they are from.
    started: usize,
    results: Results,
    summaries: Vec<Summary>,
}

impl Figures {
    fn of(results: Results, started: usize) -> Self {
        let summaries = (0..results.routes.len())
            .map(|route| results.summary(Some(route)))
            .collect();
        Self {
            started,
            results,
            summaries,
        }
    }
}

impl CasesScreen {
    pub fn ui(&mut self, ui: &mut Ui, shell: &mut Shell, document: &mut Document) {
        experiment::side_panel(ui, &format!("Test {}", document.name), |ui| {
            experiment::footer(ui, |ui| self.launcher(ui, shell, document));
            w::scrolling(ui, "case settings", |ui| {
                routes::list(ui, shell, document, true);
                ui.columns(2, |columns| {
                    w::optional_field(&mut columns[0], "Runs of each case", &mut self.repeat, "1");
                    w::optional_field(
                        &mut columns[1],
                        "Calls at once",
                        &mut self.jobs,
                        &cases::DEFAULT_JOBS.to_string(),
                    );
                });
                w::caption(
                    ui,
                    "Each input fills {{input}} in the Playground's messages, or is the user message. A case passes when it is valid and meets its expectations.",
                );
            });
        });
        w::header(ui, &counted(document.lab().cases.len(), "case"), |ui| {
            w::tabs(
                ui,
                &mut self.tab,
                &[
                    (Tab::Cases, "Inputs"),
                    (Tab::Rules, "Rules"),
                    (Tab::Results, "Results"),
                ],
            );
        });
        ui.push_id(document.id, |ui| match self.tab {
            Tab::Cases => self.table.ui(ui, shell, document),
            Tab::Rules => self.rules.ui(ui, shell, document),
            Tab::Results => w::padded(ui, |ui| self.results(ui, shell, document)),
        });
    }

    fn launcher(&mut self, ui: &mut Ui, shell: &mut Shell, document: &Document) {
        if document.lab().cases.is_empty() && !self.experiment.control.is_running() {
            self.experiment.control.wants_start = false;
            w::muted(ui, "Add a case to have something to run.");
            return;
        }
        let (repeat, jobs) = (
            self.repeat.unwrap_or(1).clamp(1, 1000),
            self.jobs.unwrap_or(cases::DEFAULT_JOBS).clamp(1, 256),
        );
        let recipe = Recipe {
            action: "Run the cases",
            several_routes: true,
            job: Job::Cases,
            options: format!("{repeat} {jobs}"),
        };
        let build = || {
            let cases = document.lab().cases.as_slice().into();
            let identity = document
                .path
                .as_ref()
                .map_or(document.name.clone(), |path| path.display().to_string());
            move |routes| {
                let options = cases::Options {
                    repeat,
                    jobs,
                    identity,
                    retain_runs: true,
                };
                let suite = Suite::new(routes, cases, options)?;
                suite.most_cost().map(|most| (suite, most))
            }
        };
        if let Some(planned) = self.experiment.launcher(ui, shell, document, recipe, build) {
            (self.tab, self.started) = (Tab::Results, self.started + 1);
            self.experiment
                .start(shell, planned, Results::new, async |runner, suite, live| {
                    cases::run(runner, suite, live).await
                });
        }
    }

    fn results(&mut self, ui: &mut Ui, shell: &mut Shell, document: &Document) {
        let Some(live) = self.experiment.live(document) else {
            return w::empty_state(
                ui,
                Icon::ListChecks,
                "Not run yet",
                "Run the cases to see the pass rate, each field's accuracy, latency and cost.",
            );
        };
        let is_running = self.experiment.control.is_running();
        // Drawing works on a copy, so that it never waits for the run or holds it up.
        let stage = (self.started, live.changes(), is_running);
        let figures = self.figures.get(&shell.tasks, stage, || {
            let (live, started) = (live.clone(), self.started);
            async move || {
                let began = Instant::now();
                let results = live.get().clone();
                let figures = Figures::of(results, started);
                if is_running {
                    // Or summing up a large run would leave little time for the run.
                    tokio::time::sleep(LIVE_REFRESH.max(began.elapsed() * 10)).await;
                }
                figures
            }
        });
        let Some(figures) = figures.filter(|figures| figures.started == self.started) else {
            return;
        };
        let Figures {
            results, summaries, ..
        } = &*figures;
        let is_running = is_running || !self.figures.is_current();
        if is_running {
            let (done, total) = (results.results.len(), results.total());
            w::key_value(
                ui,
                "Running",
                format!("{} of {}", grouped(done), grouped(total)),
            );
            w::bar(ui, &[(done as f32 / total as f32, tokens(ui).accent)]);
        }
        for stop in results.stops() {
            w::notice(
                ui,
                Tone::Warn,
                &format!("{stop} The results so far are kept."),
                |_| {},
            );
        }
        for warning in results.warnings.iter().take(SHOWN_REMARKS) {
            w::toned(ui, Tone::Warn, warning);
        }
        for note in results.notes.iter().take(SHOWN_REMARKS) {
            w::caption(ui, note);
        }
        for (route, summary) in results.routes.iter().zip(summaries) {
            summary_ui(ui, &results.name, route, summary);
        }
        w::line(ui, |ui| {
            ui.checkbox(&mut self.failures_only, "Failures and changes only");
            w::right(ui, |ui| {
                if !is_running {
                    experiment::report_button(ui, shell);
                    for (label, extension, write) in [
                        ("JUnit XML…", "xml", tables::junit as fn(&Results) -> String),
                        ("CSV…", "csv", tables::csv),
                    ] {
                        if w::tab(ui, false, label).clicked() {
                            let live = live.clone();
                            files::save_text(
                                shell,
                                format!("{}-results.{extension}", results.name),
                                move || write(&live.get().clone()),
                            );
                        }
                    }
                }
            });
        });
        self.table_of(ui, shell, results);
    }

    fn table_of(&self, ui: &mut Ui, shell: &mut Shell, results: &Results) {
        let shown: Vec<_> = results
            .results
            .iter()
            .filter(|it| !self.failures_only || !it.passed() || it.change_label().is_some())
            .collect();
        let route_width = if results.routes.len() > 1 { 130.0 } else { 0.1 };
        w::table_header(
            ui,
            &[
                (50.0, "Case"),
                (108.0, "Result"),
                (route_width, "Route"),
                (0.0, "Input"),
                (0.0, "Answer or problem"),
                (-64.0, "Time"),
            ],
        );
        w::rows(
            ui,
            "case results",
            w::ROW_HEIGHT,
            shown.len(),
            |ui, index| {
                let (result, colors) = (shown[index], tokens(ui));
                let missed = result.verdict == crate::run::Verdict::Valid && !result.passed();
                let outcome = if result.passed() {
                    "Passed"
                } else if missed {
                    "Wrong value"
                } else {
                    result.verdict.headline(None)
                };
                let detail = if result.passed() {
                    &result.answer
                } else {
                    &result.problem
                };
                let detail = result
                    .change_label()
                    .map_or(detail.clone(), |change| format!("({change}) {detail}"));
                let texts = [
                    (result.case + 1).to_string(),
                    results.routes[result.route].label(),
                    result.total_ms.map(duration).unwrap_or_default(),
                ];
                let cells = [
                    Cell(50.0, &texts[0], colors.muted),
                    Cell(
                        108.0,
                        outcome,
                        if result.passed() {
                            colors.good
                        } else if result.verdict.is_answered() {
                            colors.bad
                        } else {
                            colors.warn
                        },
                    ),
                    Cell(route_width, &texts[1], colors.muted),
                    Cell(0.0, &results.cases[result.case].input, colors.text),
                    Cell(0.0, &detail, colors.muted),
                    Cell(-64.0, &texts[2], colors.muted),
                ];
                if w::row(ui, false, &cells).clicked() {
                    result
                        .number
                        .into_iter()
                        .for_each(|number| shell.open_run(number));
                    result.run.iter().for_each(|run| {
                        shell.dialog = Some(Dialog::Run(Box::new(RunView::new((**run).clone()))))
                    });
                }
            },
        );
    }
}

fn summary_ui(ui: &mut Ui, name: &str, route: &crate::run::Route, summary: &Summary) {
    w::caption(ui, format!("{name} on {}", route.label()));
    let basis = route.backend.time_basis().id();
    let latency = summary.latency_ms.map(|all| all.map(duration));
    let latency = latency.map_or(("–".into(), String::new()), |[p50, p90, p99]| {
        (p50, format!("{basis}; p90 {p90}, p99 {p99}"))
    });
    let changes = summary.changes.map_or(
        ("–".into(), "no earlier run".into()),
        |(better, worse)| {
            (
                format!("+{better}  −{worse}"),
                "newly passing, newly failing".into(),
            )
        },
    );
    let cost = route.backend.purse().cost_label();
    w::stats(
        ui,
        &[
            (
                if summary.is_partial() {
                    "Pass rate so far"
                } else {
                    "Pass rate"
                },
                format!("{}%", summary.passed * 100 / summary.finished.max(1)),
                summary.tally(),
            ),
            ("Median latency", latency.0, latency.1),
            (
                cost,
                summary.charged.to_string(),
                counted(summary.finished, "call"),
            ),
            ("Since the last run", changes.0, changes.1),
        ],
    );
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 5.0;
        for (verdict, count) in summary.verdicts.iter().rev() {
            w::badge(
                ui,
                w::tone_of(*verdict),
                &format!("{} {}", grouped(count), verdict.id()),
            );
        }
        for (field, (met, all)) in &summary.fields {
            w::badge(
                ui,
                if met == all { Tone::Accent } else { Tone::Warn },
                &format!("{field}: {}% right", met * 100 / all),
            );
        }
    });
}
