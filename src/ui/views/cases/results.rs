//! What a run of the cases found.

use eframe::egui::Ui;
use lucide_icons::Icon;

use crate::lab::cases::{Results, Summary};
use crate::run::{Route, duration};
use crate::schema::text::{counted, grouped};
use crate::ui::kit::{self, Cell, Column, Stat, Table, tokens};
use crate::ui::state::command::{Command, FileCommand, HistoryCommand};
use crate::ui::state::dialog::{Dialog, Export, Purpose};
use crate::ui::state::document::Document;
use crate::ui::state::jobs::{CaseFigures, Findings, Kind};
use crate::ui::state::layout::Spot;
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;
use crate::ui::views::experiment::{self, Found};

/// The rest are in the report.
const SHOWN_REMARKS: usize = 3;

#[derive(Default)]
pub struct ResultsTab {
    failures_only: bool,
}

impl ResultsTab {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document) {
        let found = Found::of(cx, document, Kind::Cases);
        let Some(
            found @ Found {
                findings: Findings::Cases(figures),
                ..
            },
        ) = &found
        else {
            let hint =
                "Run the cases to see the pass rate, each field's accuracy, latency and cost.";
            return kit::empty_state(ui, Icon::ListChecks, "Not run yet", hint);
        };
        cx.light(
            ui,
            Spot::Results,
            ui.available_rect_before_wrap().shrink(7.0),
        );
        kit::padded(ui, |ui| {
            found.mark_if_outdated(ui);
            let above = eframe::egui::ScrollArea::vertical()
                .id_salt("figures")
                .max_height(ui.available_height() * 0.6);
            above.show(ui, |ui| figures_ui(ui, figures, found));
            kit::line(ui, |ui| {
                ui.checkbox(&mut self.failures_only, "Failures and changes only");
                if !found.is_running {
                    kit::right(ui, |ui| export_buttons(ui, cx, document, figures));
                }
            });
            self.table(ui, cx, &figures.results, found.is_outdated());
        });
    }

    fn table(&self, ui: &mut Ui, cx: Cx, results: &Results, is_outdated: bool) {
        let colors = tokens(ui);
        let all = results.results.iter();
        let shown: Vec<_> = all
            .filter(|result| {
                !self.failures_only || !result.passed() || result.change_label().is_some()
            })
            .collect();
        let columns = [
            Column::fixed("Case", 54.0),
            Column::fixed("Result", 128.0),
            Column::fixed("Route", 140.0).only_if(results.routes.len() > 1),
            Column::flexible("Input", 1.0),
            Column::flexible("Answer or problem", 1.2),
            Column::right("Time", 70.0),
        ];
        Table::new("case results", &columns).show(ui, shown.len(), |row| {
            let result = shown[row.index];
            let detail = if result.passed() {
                &result.answer
            } else {
                &result.problem
            };
            let cells = [
                Cell::new((result.case + 1).to_string(), colors.muted),
                Cell::new(
                    result.outcome().label(),
                    colors.of(Tone::of(result.outcome()).unless(is_outdated)),
                ),
                Cell::new(results.routes[result.route].label(), colors.muted),
                Cell::new(&results.cases[result.case].input, colors.text),
                match result.change_label() {
                    Some(change) => Cell::new(change, colors.text).noting(detail),
                    None => Cell::new(detail, colors.muted),
                },
                Cell::new(
                    result.total_ms.map(duration).unwrap_or_default(),
                    colors.muted,
                ),
            ];
            if !row.fill(false, &cells).clicked() {
                return;
            }
            if let Some(run) = &result.run {
                cx.open(Dialog::Run(run.clone()));
            } else if let Some(number) = result.number {
                cx.send(Command::History(HistoryCommand::Open(number)));
            }
        });
    }
}

fn figures_ui(ui: &mut Ui, figures: &CaseFigures, found: &Found) {
    let results = &figures.results;
    if found.is_running {
        let (done, total) = (results.results.len(), results.total());
        kit::key_value(
            ui,
            "Running",
            format!("{} of {}", grouped(done), grouped(total)),
        );
        kit::bar(ui, done as f32 / total as f32, tokens(ui).accent);
    }
    for stop in results.stops() {
        kit::notice(
            ui,
            Tone::Warn,
            &format!("{stop} The results so far are kept."),
        );
    }
    for (route, summary) in results.routes.iter().zip(&figures.summaries) {
        summary_ui(ui, &results.name, route, summary, found.is_outdated());
    }
    for warning in results.warnings.iter().take(SHOWN_REMARKS) {
        kit::toned(ui, Tone::Warn, warning);
    }
    for note in results.notes.iter().take(SHOWN_REMARKS) {
        kit::caption(ui, note);
    }
}

fn export_buttons(ui: &mut Ui, cx: Cx, document: &Document, figures: &CaseFigures) {
    experiment::report_button(ui, cx, document, Kind::Cases);
    let results = &figures.results;
    for (label, extension, export) in [
        ("JUnit XML…", "xml", Export::Junit(results.clone())),
        ("CSV…", "csv", Export::Csv(results.clone())),
    ] {
        if kit::tab(ui, false, label).clicked() {
            let name = format!("{}-results.{extension}", results.name);
            cx.send(Command::Files(FileCommand::Ask(Purpose::Export(
                name, export,
            ))));
        }
    }
}

fn summary_ui(ui: &mut Ui, name: &str, route: &Route, summary: &Summary, is_outdated: bool) {
    kit::caption(ui, format!("{name} on {}", route.label()));
    let rate_name = if summary.is_partial() {
        "Pass rate so far"
    } else {
        "Pass rate"
    };
    let latency = match summary.latency_ms.map(|all| all.map(duration)) {
        Some([p50, p90, p99]) => Stat::new(
            "Median latency",
            p50,
            format!("{}; p90 {p90}, p99 {p99}", route.backend.time_basis().id()),
        ),
        None => Stat::new("Median latency", "–", ""),
    };
    let changes = match summary.changes {
        Some((better, worse)) => Stat::new(
            "Since the last run",
            format!("+{better}  −{worse}"),
            "newly passing, newly failing",
        ),
        None => Stat::new("Since the last run", "–", "no earlier run"),
    };
    let figures = [
        Stat::new(
            rate_name,
            format!("{}%", summary.passed * 100 / summary.finished.max(1)),
            summary.tally(),
        ),
        latency,
        Stat::new(
            route.backend.purse().cost_label(),
            summary.charged,
            counted(summary.finished, "call"),
        ),
        changes,
    ];
    kit::stats(ui, &figures);
    kit::badges(ui, |ui| {
        for (outcome, count) in summary.outcomes.iter().rev() {
            kit::badge(
                ui,
                Tone::of(*outcome).unless(is_outdated),
                &format!("{} {}", outcome.label(), grouped(count)),
            );
        }
        for (field, (met, all)) in &summary.fields {
            let tone = if met == all { Tone::Accent } else { Tone::Warn };
            kit::badge(
                ui,
                tone.unless(is_outdated),
                &format!("{field}: {}% right", met * 100 / all),
            );
        }
    });
}
